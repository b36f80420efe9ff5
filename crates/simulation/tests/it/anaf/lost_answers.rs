//! Uploads whose outcome is unknown.

use kwit_engine::Resolution;
use kwit_networks::AnafSettings;
use kwit_sandbox::AnafEffect::*;

use super::*;

fn resending() -> Setup {
    let mut setup = Setup::default();
    setup.networks.get_mut::<AnafSettings>().resend_after = Some(HOUR);
    setup
}

#[tokio::test(start_paused = true)]
async fn an_upload_that_arrived_is_found_however_its_answer_was_lost() {
    for effect in [
        Effect::LoseReply,
        Effect::TruncateReply,
        Effect::Hang { duration: signed(HOUR), after_effect: true },
        Effect::LateRequest { by: signed(5 * MINUTE) },
        Effect::FirewallPage { after_effect: true },
        Effect::HttpError { status: 500, html: false, after_effect: true },
        Effect::Exception { code: 1, after_effect: true },
    ] {
        let world = world([on_upload(effect)]).await;
        let detail = send_one(&world).await;
        assert_filed_once(&world, &detail);
        assert!(detail.history.iter().any(|entry| entry.state == State::Reconciling));
        assert_eq!((uploads(&world).len(), detail.invoice.receipt_ready), (1, true));
    }
}

#[tokio::test(start_paused = true)]
async fn it_is_found_behind_a_lag_slow_processing_other_bytes_or_a_wrong_clock() {
    let lag = || Fault::new(Effect::ListLags { by: signed(15 * MINUTE) });
    for faults in [
        vec![lag()],
        vec![Fault::new(Effect::SlowProcessing { duration: signed(90 * MINUTE) })],
        vec![own(RewrittenCopy)],
        vec![lag(), Fault::new(Effect::ClockSkew { by: -signed(5 * MINUTE) })],
        vec![own(DailyCap).on(Route::AnafList)],
        vec![lag(), own(DailyCap).on(Route::AnafPagedList).once()],
    ] {
        let world = world(faults.into_iter().chain([on_upload(Effect::LoseReply)])).await;
        assert_filed_once(&world, &send_one(&world).await);
        assert_eq!(uploads(&world).len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn among_many_pages_only_unclaimed_files_are_opened_and_each_once() {
    let lost = |skip| Fault::new(Effect::LoseReply).on(Route::AnafUpload).for_invoice(format!("A-{skip}"));
    let lag = Fault::new(Effect::ListLags { by: signed(10 * MINUTE) });
    let world = world([lost(0), lost(250), lost(509), lag]).await;
    let mut ids = Vec::new();
    for number in 0..510 {
        ids.push(submit(&world, &format!("A-{number}")).await);
    }
    let _node = world.start();
    sleep(HOUR).await;
    for place in [0, 250, 509] {
        assert_filed_once(&world, &world.invoice(ids[place]).await);
    }
    assert_eq!((uploads(&world).len(), calls(&world, Route::AnafDownload).len()), (510, 513));
}

#[tokio::test(start_paused = true)]
async fn an_upload_that_is_never_listed_waits_for_a_person() {
    let world = world([on_upload(Effect::LoseRequest)]).await;
    let detail = send_one(&world).await;
    let (id, _node) = (detail.invoice.id, world.start());
    assert_stopped(&detail, State::Blocked, "outcome-unprovable");
    assert!(world.engine.invoices(ALL).cancel(id, decision()).await.is_err());
    world.engine.invoices(ALL).retry(id, decision()).await.unwrap();
    sleep(DAY).await;
    assert_stopped(&world.invoice(id).await, State::Blocked, "outcome-unprovable");
    assert_eq!(uploads(&world), []);

    world.engine.invoices(ALL).resolve(id, Resolution::NotFiled, decision()).await.unwrap();
    assert_filed_once(&world, &world.verdict(id, MINUTE).await);
}

#[tokio::test(start_paused = true)]
async fn one_that_outlasts_the_search_is_found_by_a_retry_or_named_by_a_person() {
    for by_retry in [true, false] {
        let slow = Fault::new(Effect::SlowProcessing { duration: signed(5 * HOUR) });
        let world = world([on_upload(Effect::LoseReply), slow]).await;
        let detail = send_one(&world).await;
        assert_stopped(&detail, State::Blocked, "outcome-unprovable");
        let (id, _node) = (detail.invoice.id, world.start());
        sleep(5 * HOUR).await;
        let filed = Resolution::Filed { network_id: uploads(&world)[0].index.to_string() };
        match by_retry {
            true => world.engine.invoices(ALL).retry(id, decision()).await.unwrap(),
            false => world.engine.invoices(ALL).resolve(id, filed, decision()).await.unwrap(),
        };
        sleep(MINUTE).await;
        let detail = world.invoice(id).await;
        assert_filed_once(&world, &detail);
        assert!(detail.invoice.receipt_ready);
    }
}

#[tokio::test(start_paused = true)]
async fn a_failure_that_may_be_ours_is_shown_and_not_believed() {
    let world = world([on_upload(Effect::LoseReply), own(Invalid { reason: "BR-RO-010".to_owned() })]).await;
    let words = assert_stopped(&send_one(&world).await, State::Blocked, "outcome-unprovable");
    assert_eq!(words, format!("{}: BR-RO-010", uploads(&world)[0].index));
    assert_eq!(calls(&world, Route::AnafDownload).len(), 1);
}

#[tokio::test(start_paused = true)]
async fn the_setting_resends_after_its_wait_and_only_once() {
    let world = world_with(resending(), [on_upload(Effect::LoseRequest)]).await;
    let detail = send_one(&world).await;
    assert_filed_once(&world, &detail);
    assert!(detail.attempts[1].started_at > detail.attempts[0].started_at + HOUR);

    let world = world_with(resending(), [Fault::new(Effect::LoseRequest).for_invoice("A-1")]).await;
    let detail = send_one(&world).await;
    assert_stopped(&detail, State::Blocked, "outcome-unprovable");
    assert_eq!(detail.attempts.len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_list_that_fails_never_leads_to_a_resend() {
    let failing = Fault::new(Effect::Exception { code: 1, after_effect: false }).on(Route::AnafPagedList);
    let world = world_with(resending(), [on_upload(Effect::LoseRequest), failing]).await;
    let detail = send_one(&world).await;
    assert_stopped(&detail, State::Blocked, "budget-spent");
    assert_eq!(detail.attempts.len(), 1);
}

/// The second is the risk for which resending is off by default.
#[tokio::test(start_paused = true)]
async fn a_resent_copy_is_settled_if_anaf_catches_it_and_filed_twice_if_not() {
    let faults =
        || [on_upload(Effect::LoseReply), on_upload(Effect::SlowProcessing { duration: signed(5 * HOUR) })];
    let world = world_with(resending(), faults()).await;
    let detail = send_one(&world).await;
    assert_filed_once(&world, &detail);
    assert_eq!((detail.attempts.len(), uploads(&world).len()), (2, 2));

    let filed = |world: &World| uploads(world).iter().filter(|it| it.outcome == AnafOutcome::Filed).count();
    let world = world_with(resending(), faults().into_iter().chain([own(DuplicateMissed)])).await;
    send_one(&world).await;
    assert_eq!(filed(&world), 2);

    let world = world_with(Setup::default(), faults()).await;
    world.sandbox.script(own(DuplicateMissed)).unwrap();
    let (_node, _) = (world.start(), submit(&world, "A-1").await);
    sleep(DAY).await;
    assert_eq!(filed(&world), 1);
}

#[tokio::test(start_paused = true)]
async fn an_outage_of_six_hours_leaves_one_invoice_in_doubt_at_most() {
    let error = Effect::HttpError { status: 503, html: true, after_effect: false };
    for (effect, in_doubt) in [(error, 1), (Effect::Refuse, 0)] {
        let world = world([Fault::new(effect).on_writes().lasting(signed(6 * HOUR))]).await;
        for number in 0..20 {
            submit(&world, &format!("A-{number}")).await;
        }
        let _node = world.start();
        sleep(7 * HOUR).await;
        let states = world.engine.monitoring(ALL).summary(None, false).await.unwrap().states;
        assert_eq!((states[&State::Accepted], states[&State::Blocked]), (20 - in_doubt, in_doubt));
    }
}

#[tokio::test(start_paused = true)]
async fn a_front_end_that_bars_an_empty_upload_does_not_stop_the_seller() {
    for (status, page) in [(411, ""), (200, "<html>Request Rejected</html>")] {
        let barred = Detour::answering(status, page, |request| {
            request.uri().path().ends_with("/upload") && request.body().is_empty()
        });
        let world = world_with(by_way_of(barred), [on_upload(Effect::LoseReply)]).await;
        let (_node, _, next) = (world.start(), submit(&world, "A-1").await, submit(&world, "A-2").await);
        assert_filed_once(&world, &world.verdict(next, MINUTE).await);
        assert_eq!(uploads(&world).len(), 2);
    }
}

#[tokio::test(start_paused = true)]
async fn a_file_that_anaf_does_not_know_ends_with_a_person_and_never_in_a_resend() {
    let invalid = own(Invalid { reason: "BR-RO-010".to_owned() });
    for (fault, code) in
        [(on_upload(Effect::LoseReply), "outcome-unprovable"), (invalid, "reasons-unavailable")]
    {
        let answer = r#"{"eroare": "Pentru id=1 nu exista inregistrata nici o factura"}"#;
        let unknown = Detour::answering(200, answer, |request| request.uri().path().ends_with("/descarcare"));
        let world = world_with(Setup { detour: Some(unknown), ..resending() }, [fault]).await;
        let detail = send_one(&world).await;
        assert_stopped(&detail, State::Blocked, code);
        assert!(detail.invoice.updated_at > detail.invoice.created_at + HOUR, "it may be late, and no more");
        assert_eq!(uploads(&world).len(), 1);
    }
}
