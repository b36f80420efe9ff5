//! An invoice that an outage has caught gets its QR codes, and a repeat says what it ignored.

use kwit_engine::{Format, Submission};

use super::*;

fn has_codes(invoice: &Invoice) -> bool {
    invoice.issued_offline && invoice.qr.certificate.is_some() && invoice.codes_lead_somewhere()
}

#[tokio::test(start_paused = true)]
async fn in_an_outage_it_gets_its_codes_on_request_or_by_a_repeat_and_is_then_flagged() {
    let scene = Scene::running().await;
    scene.script(Fault::new(Effect::Refuse));
    let ids = [scene.submit("FV/1").await, scene.submit("FV/2").await, scene.submit("FV/3").await];
    sleep(MINUTE * 10).await;

    let asked = scene.invoices().issue_offline(ids[0], decision()).await.unwrap();
    let repeated = scene.world.hand_in(scene.xml("FV/2"), offline()).await.unwrap();
    assert!(has_codes(&asked) && has_codes(&repeated.invoice) && repeated.repeated);
    assert_eq!(warnings(&repeated.invoice), [""; 0]);
    assert_eq!(scene.invoices().issue_offline(ids[0], decision()).await.unwrap(), asked);

    scene.mend();
    assert_eq!(scene.after(HOUR, ids[0]).await.qr, asked.qr);
    let mut flags: Vec<_> =
        scene.copies().into_iter().map(|copy| (copy.number.unwrap(), copy.offline)).collect();
    flags.sort();
    assert_eq!(flags, [("FV/1".into(), true), ("FV/2".into(), true), ("FV/3".into(), false)]);
    let states = scene.world.engine.monitoring(ALL).summary(None, false).await.unwrap().states;
    assert_eq!((states[&State::Accepted], states[&State::Queued]), (3, 0));
}

#[tokio::test(start_paused = true)]
async fn at_any_moment_before_its_attempt_it_is_sent_flagged() {
    for mode in [Mode::Online, Mode::Batch] {
        let mut seen = std::collections::BTreeSet::new();
        for millis in (0..400).step_by(20) {
            let scene = Scene::running().await;
            let id = scene.world.submit("FV/1", mode).await;
            sleep(Duration::from_millis(millis)).await;
            let Ok(issued) = scene.invoices().issue_offline(id, decision()).await else { continue };
            let was_unsent = issued.state == State::Queued;
            assert_eq!(scene.after(MINUTE, id).await.state, State::Accepted);
            let flags: Vec<_> = scene.copies().iter().map(|copy| copy.offline).collect();
            assert_eq!(flags, [was_unsent], "{mode} at {millis} ms");
            seen.insert(was_unsent);
        }
        assert_eq!(seen.len(), 2);
    }
}

#[tokio::test(start_paused = true)]
async fn one_that_is_stuck_at_ksef_gets_codes_and_is_not_sent_again() {
    let scene = Scene::running().await;
    let id = scene.pending("FV/1", Mode::Online).await;
    assert!(has_codes(&scene.invoices().issue_offline(id, decision()).await.unwrap()));
    assert_eq!((scene.after(HOUR * 3, id).await.state, scene.copies().len()), (State::Accepted, 1));
}

#[tokio::test(start_paused = true)]
async fn none_are_given_where_they_are_needless_or_would_lead_nowhere() {
    let scene = Scene::running().await;
    let german = kwit_simulation::peppol::xrechnung("DE999999995", "RE-1", scene.world.today());
    let german = scene.world.hand_in(german.into(), IntakeOptions::default()).await.unwrap().invoice.id;
    refusal(scene.invoices().issue_offline(german, decision()).await, "no-offline-codes");
    let accepted = scene.submit("FV/1").await;
    let rejected = scene.rejected("FV/2", IntakeOptions::default()).await.id;
    for id in [accepted, rejected, scene.clashing("FV/3", IntakeOptions::default()).await.id] {
        refusal(scene.invoices().issue_offline(id, decision()).await, "no-offline-codes");
    }
    let repeat = scene.world.hand_in(scene.xml("FV/1"), offline()).await.unwrap();
    let message = &repeat.ignored_options().unwrap().message;
    assert!(
        !repeat.invoice.issued_offline && message.contains("`issued_offline`. The invoice is accepted"),
        "{message}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_repeat_names_the_options_that_it_could_not_change() {
    let scene = Scene::stopped().await;
    let first = IntakeOptions { external_id: Some("order-1".into()), mode: Some(Mode::Batch), ..offline() };
    let id = scene.world.hand_in(scene.xml("FV/1"), first.clone()).await.unwrap().invoice.id;
    let ignored = async |options: IntakeOptions, key: Option<&str>| {
        let name = Some("another name.xml".to_owned());
        let submission = Submission { bytes: scene.xml("FV/1"), format: Format::Xml, options, name };
        let taken = scene.world.engine.intake(ALL).submit(submission, key.map(str::to_owned)).await.unwrap();
        taken.ignored_options().map(|it| it.message.split_once("Ignored: ").unwrap().1.to_owned())
    };
    assert_eq!(ignored(first, None).await, None);
    assert_eq!(ignored(IntakeOptions::default(), Some("key")).await, None);
    let other = IntakeOptions {
        mode: Some(Mode::Online),
        issued_offline: Some(false),
        external_id: Some("order-2".into()),
        metadata: Some([("shop".into(), "north".into())].into()),
        technical_correction_of: Some(kwit_core::Replaced::Invoice(id)),
        ..IntakeOptions::default()
    };
    let all = "`mode`, `issued_offline`, `external_id`, `metadata`, `technical_correction_of`.";
    for key in [None, Some("key")] {
        assert_eq!(ignored(other.clone(), key).await.as_deref(), Some(all));
    }
    let stored = scene.world.invoice(id).await.invoice;
    assert_eq!((stored.version, warnings(&stored)), (1, vec![]));
}

#[tokio::test(start_paused = true)]
async fn an_offline_correction_says_that_it_waits_for_its_originals_number() {
    let scene = Scene::running().await;
    for original in ["FV/1", "FV/2"] {
        scene.pending(original, Mode::Online).await;
    }
    let waiting = scene.cancellation("FV/1", offline()).await;
    let warning = waiting.warnings.iter().find(|it| it.rule == "offline-codes-pending").unwrap();
    assert!(warning.message.contains("invoice FV/1") && waiting.qr.invoice.is_none());
    let online = scene.cancellation("FV/2", IntakeOptions::default()).await.id;
    assert!(
        refusal(scene.invoices().issue_offline(online, decision()).await, "document-pending")
            .contains("FV/2")
    );

    let written = scene.after(HOUR * 3, waiting.id).await;
    assert!(has_codes(&written) && !warnings(&written).contains(&"offline-codes-pending"), "{written:?}");
}
