//! A copy under each fault of the relay, and of Kwit's own.

use jiff::SignedDuration;
use kwit_engine::{AlertFilter, CareKind, CopyOutcome};

use super::*;

#[tokio::test(start_paused = true)]
async fn whatever_passes_before_the_dot_ends_in_one_mail() {
    for step in [SmtpConnect, SmtpHello, SmtpMail, SmtpRecipient, SmtpData] {
        let scene = Scene::new().await;
        scene.script(refusal(step, 451).once());
        scene.script(Fault::new(Effect::LoseReply).on(step).once());
        scene.script(refusal(SmtpDot, 451).once());
        let _node = scene.world.start();
        let copy = scene.copy_after(HOUR, scene.mailed("FV/1").await).await;
        assert_eq!((standing(&copy), scene.mails().len()), (SENT, 1), "{step:?}");
        assert!(scene.world.sandbox.faults().unwrap().iter().all(|it| it.fired == 1));
    }
}

#[tokio::test(start_paused = true)]
async fn a_refusal_is_on_the_care_list_and_leaves_the_invoice_as_it_was() {
    let scene = Scene::new().await;
    let _node = scene.serve();
    scene.script(refusal(SmtpRecipient, 550).once());
    let (refused, plain) = (scene.mailed("FV/1").await, scene.sell(Consumer, "FV/2", json!({})).await);
    let (invoice, plain) = (scene.after(HOUR, refused).await, scene.after(MINUTE, plain).await);
    assert_eq!((invoice.state, &invoice.problem, invoice.version), (State::Accepted, &None, plain.version));
    let [entry] = &scene.care().await[..] else { panic!() };
    assert_eq!(
        (entry.kind, &*entry.code, entry.copy.as_ref()),
        (CareKind::Copy, "refused-by-relay", invoice.copies.first())
    );
    assert_eq!(entry.references.network_code.as_deref(), Some("550"));
    let alerts = scene
        .world
        .engine
        .monitoring(ALL)
        .alerts(AlertFilter::default(), Paging::default())
        .await
        .unwrap()
        .items;
    assert_eq!(Vec::from_iter(alerts.iter().map(|it| it.about.code.as_deref())), [Some("refused-by-relay")]);

    assert_eq!(
        scene.world.engine.care(ALL).retry(CareFilter::default(), decision()).await.unwrap().retried,
        1
    );
    assert_eq!((standing(&scene.copy_after(MINUTE, refused).await), scene.care().await.len()), (SENT, 0));
}

#[tokio::test(start_paused = true)]
async fn a_mail_that_is_deferred_for_good_goes_to_a_person() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    scene.script(refusal(SmtpRecipient, 450));
    let copy = scene.copy_after(6 * HOUR, scene.mailed("FV/1").await).await;
    assert_eq!(
        (standing(&copy), scene.world.sandbox.faults().unwrap()[0].fired),
        ((CopyState::Blocked, "relay-busy"), 6)
    );
}

#[tokio::test(start_paused = true)]
async fn after_a_lost_answer_or_a_crash_at_the_dot_only_a_person_sends_it_again() {
    for (fault, has_arrived) in [
        (Effect::LoseReply, true),
        (Effect::LoseRequest, false),
        (Effect::SlowReply { by: SignedDuration::from_mins(5) }, true),
    ] {
        let scene = Scene::new().await;
        scene.script(Fault::new(fault).on(SmtpDot).once());
        let (node, id) = (scene.world.start(), scene.mailed("FV/1").await);
        sleep(MINUTE).await;
        drop(node);
        let _node = scene.world.start();
        let copy = scene.copy_after(HOUR, id).await;
        assert_eq!(
            (standing(&copy), scene.mails().len()),
            ((CopyState::Blocked, "mail-unconfirmed"), usize::from(has_arrived))
        );

        let (copies, seen) = (scene.world.engine.copies(ALL), (copy.id, Some(copy.version)));
        assert_eq!(copies.retry(seen, None, decision()).await.unwrap_err().slug(), "not-retryable");
        assert_eq!(
            scene.world.engine.care(ALL).retry(CareFilter::default(), decision()).await.unwrap().retried,
            0
        );
        let word = if has_arrived { CopyOutcome::Sent } else { CopyOutcome::NotSent };
        copies.resolve(seen, word, decision()).await.unwrap();
        assert_eq!(copies.resolve(seen, word, decision()).await.unwrap_err().slug(), "changed-meanwhile");
        let settled = scene.copy_after(HOUR, id).await;
        assert_eq!(
            (standing(&settled), &settled.network_id, scene.mails().len()),
            (SENT, &copy.network_id, 1)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_relay_that_is_down_for_hours_is_told_of_and_costs_no_copy() {
    let scene = Scene::new().await;
    scene.script(Fault::new(Effect::Refuse).at(Network::SMTP).lasting(SignedDuration::from_hours(6)));
    let _node = scene.world.start();
    let ids = [scene.mailed("1").await, scene.mailed("2").await, scene.mailed("3").await];
    let on_peppol = scene.sell(Belgian, "4", json!({})).await;
    assert_eq!(standing(&scene.copy_after(30 * MINUTE, on_peppol).await), SENT);
    assert!(scene.care().await.is_empty());
    sleep(HOUR).await;
    assert_eq!(Vec::from_iter(scene.care().await.into_iter().map(|it| it.code)), ["relay-unreachable"; 3]);
    sleep(5 * HOUR).await;
    for id in ids {
        assert_eq!(standing(&scene.copy_after(Duration::ZERO, id).await), SENT);
    }
    assert!(scene.mails().len() == 3 && scene.world.sandbox.faults().unwrap()[0].fired < 90);
}

#[tokio::test(start_paused = true)]
async fn a_restored_backup_sends_no_copy_that_may_have_gone() {
    let scene = Scene::new().await;
    let (mailed, on_peppol) = (scene.mailed("1").await, scene.sell(Belgian, "2", json!({})).await);
    scene.world.engine.note_restore(Some(scene.world.now())).await.unwrap();
    let _node = scene.world.start();
    assert_eq!(standing(&scene.copy_after(3 * HOUR, mailed).await), (CopyState::Blocked, "restored-backup"));
    assert_eq!(scene.copy_after(MINUTE, on_peppol).await.state, CopyState::Blocked);
    let ledger = scene.world.sandbox.ledger().unwrap();
    assert_eq!((ledger.mails.len(), ledger.peppol.len()), (0, 0));
}
