use jiff::SignedDuration;
use kwit_core::Proof;
use kwit_networks::PeppolSettings;
use kwit_sandbox::PeppolEffect::*;

use super::*;

fn on_message(effect: Effect) -> Fault {
    Fault::new(effect).on(Route::As4Message).once()
}

fn error(code: u16, detail: &str, status: u16) -> Fault {
    peppol(Error { code, detail: detail.to_owned(), status: Some(status) }).once()
}

#[tokio::test(start_paused = true)]
async fn a_lost_receipt_is_followed_by_the_very_same_bytes() {
    for effect in [
        Effect::LoseReply,
        Effect::TruncateReply,
        Effect::HttpError { status: 504, html: true, after_effect: true },
        Effect::LateRequest { by: SignedDuration::from_mins(2) },
    ] {
        let scene = Scene::new([on_message(effect)]).await;
        let detail = scene.outcome().await;
        assert_eq!((state_and_code(&detail), detail.invoice.proof), (ACCEPTED, Some(Proof::AccessPoint)));
        let [first, again] = &scene.messages()[..] else { panic!("{:?}", scene.messages()) };
        assert_eq!(
            (&first.request_hash, scene.delivered(), detail.attempts.len()),
            (&again.request_hash, 1, 1)
        );
        assert_eq!(detail.invoice.network_id.as_ref(), Some(&first.message_id));
        assert_eq!(detail.invoice.warnings.last().unwrap().rule, "sent-twice");
        let receipt = scene.world.engine.invoices(ALL).receipt(detail.invoice.id).await.unwrap().bytes;
        assert!(str::from_utf8(&receipt).unwrap().contains(&format!("RefToMessageId>{}<", first.message_id)));
    }
}

#[tokio::test(start_paused = true)]
async fn what_is_no_proof_either_way_goes_to_a_person_and_is_never_a_rejection() {
    let lost = || on_message(Effect::LoseReply);
    for (faults, code, delivered) in [
        (vec![lost(), peppol(DuplicateError)], "duplicate-unverified", 1),
        (vec![error(4, "Rejecting duplicate InstanceIdentifier", 200)], "duplicate-unverified", 0),
        (vec![peppol(WrongDigest)], "receipt-invalid", 1),
        (vec![peppol(WrongSigner)], "receipt-invalid", 1),
        (vec![error(4, "The database is down.", 500)], "access-point-error", 0),
        // On a first try this would prove that nothing arrived.
        (vec![lost(), error(4, "PEPPOL:NOT_SERVICED", 200).skip(1)], "receipt-missing", 1),
        (vec![Fault::new(Effect::LoseReply).on(Route::As4Message)], "receipt-missing", 1),
    ] {
        let scene = Scene::new(faults).await;
        let (detail, calls) = (scene.outcome().await, scene.calls(Route::As4Message));
        assert_eq!((state_and_code(&detail), scene.delivered()), ((State::Blocked, code), delivered));
        assert!(!detail.invoice.receipt_ready && calls <= 2);

        // The receiver has forgotten the id by now.
        scene.world.sandbox.clear_faults().unwrap();
        assert!(scene.world.engine.invoices(ALL).retry(detail.invoice.id, decision()).await.is_err());
        assert_eq!(scene.after(MINUTE, detail.invoice.id).await.invoice.state, State::Blocked);
        assert!(scene.world.engine.invoices(ALL).cancel(detail.invoice.id, decision()).await.is_err());
        assert_eq!(scene.calls(Route::As4Message), calls);
    }
}

#[tokio::test(start_paused = true)]
async fn after_a_crash_the_stored_message_goes_again_only_while_it_is_remembered() {
    for (down, expected, calls) in
        [(MINUTE, ACCEPTED, 2), (11 * MINUTE, (State::Blocked, "receipt-missing"), 1)]
    {
        let slow = on_message(Effect::SlowReply { by: SignedDuration::from_secs(20) });
        let crashed = Scene::new([slow]).await;
        let id = crashed.submit("1", BUYER).await;
        assert_eq!(crashed.after(MINUTE / 6, id).await.invoice.state, State::Sending);
        drop(crashed.node);
        sleep(down).await;
        let scene = Scene { node: Node::start(crashed.world.another_engine()), world: crashed.world };
        assert_eq!(state_and_code(&scene.after(HOUR, id).await), expected);
        assert_eq!((scene.calls(Route::As4Message), scene.delivered()), (calls, 1));
    }
}

/// The lost store may have found that this message never left, and sent another.
#[tokio::test(start_paused = true)]
async fn a_restored_store_repeats_nothing() {
    let stuck = on_message(Effect::Hang { duration: SignedDuration::from_secs(20), after_effect: false });
    let lost = Scene::new([stuck]).await;
    let id = lost.submit("1", BUYER).await;
    assert_eq!(lost.after(MINUTE / 6, id).await.invoice.state, State::Sending);
    drop(lost.node);
    lost.world.engine.note_restore(None).await.unwrap();
    let scene = Scene { node: Node::start(lost.world.another_engine()), world: lost.world };
    assert_eq!(state_and_code(&scene.after(HOUR, id).await), (State::Blocked, "receipt-missing"));
    assert_eq!((scene.calls(Route::As4Message), scene.delivered()), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn only_turning_repeats_off_is_safe_with_a_receiver_that_misses_copies() {
    for (resend_within, delivered) in [(Some(5 * MINUTE), 2), (None, 1)] {
        let mut setup = Setup::default();
        setup.networks.get_mut::<PeppolSettings>().as4.resend_within = resend_within;
        let scene = Scene::with(setup, [on_message(Effect::LoseReply), peppol(DuplicateMissed)]).await;
        scene.after(HOUR, scene.submit("1", BUYER).await).await;
        assert_eq!(scene.delivered(), delivered);
    }
}

#[tokio::test(start_paused = true)]
async fn a_buyer_that_has_moved_is_looked_up_again() {
    for fault in
        [error(4, "PEPPOL:NOT_SERVICED", 200), error(4, "PEPPOL:NOT_SERVICED", 500), error(102, "", 400)]
    {
        let scene = Scene::new([fault]).await;
        let detail = scene.outcome().await;
        assert_eq!((state_and_code(&detail), scene.calls(Route::Sml), scene.delivered()), (ACCEPTED, 2, 1));
        assert_eq!(scene.messages()[0].instance_id, detail.invoice.id.to_string());
    }
}

#[tokio::test(start_paused = true)]
async fn a_refusal_keeps_the_receivers_words_and_can_be_retried() {
    for (number, code) in [(101, "certificate-refused"), (10, "message-refused")] {
        let scene = Scene::new([error(number, "No <such> thing", 200)]).await;
        let detail = scene.outcome().await;
        assert_eq!(state_and_code(&detail), (State::Blocked, code));
        assert_eq!(detail.invoice.problem.unwrap().network_message.unwrap(), "No <such> thing");
        assert_eq!(state_and_code(&scene.retry(detail.invoice.id).await), ACCEPTED);
    }
}

#[tokio::test(start_paused = true)]
async fn six_hours_without_an_access_point_use_up_no_invoices_tries() {
    let down = |route| Fault::new(Effect::Refuse).on(route).lasting(SignedDuration::from_hours(6));
    let scene = Scene::new([Route::As4Message, Route::As4Probe].map(down)).await;
    let ids = [scene.submit("1", BUYER).await, scene.submit("2", BUYER).await];
    assert_eq!(
        state_and_code(&scene.after(5 * HOUR, ids[1]).await),
        (State::Queued, "access-point-unavailable")
    );
    for id in ids {
        assert_eq!(state_and_code(&scene.after(2 * HOUR, id).await), ACCEPTED);
    }
    assert_eq!((scene.calls(Route::As4Message), scene.delivered()), (3, 2));
}

#[tokio::test(start_paused = true)]
async fn a_receiver_that_never_answers_the_probe_is_not_shunned_for_good() {
    let scene =
        Scene::new([on_message(Effect::LoseReply), Fault::new(Effect::LoseRequest).on(Route::As4Probe)])
            .await;
    assert_eq!(state_and_code(&scene.after(MINUTE, scene.submit("1", BUYER).await).await), ACCEPTED);
    assert_eq!(state_and_code(&scene.after(3 * HOUR, scene.submit("2", BUYER).await).await), ACCEPTED);
}

#[tokio::test(start_paused = true)]
async fn one_access_points_pause_is_kept_and_holds_up_no_other() {
    let url = "https://other.example/peppol/as4".to_owned();
    let elsewhere = peppol(AccessPointAt { url, certificate: None }).for_context("9915:other");
    let scene = Scene::new([on_message(Effect::Throttle { retry_after: 3000 }), elsewhere]).await;
    let (first, second) = (scene.submit("1", BUYER).await, scene.submit("2", BUYER).await);
    let other = scene.submit("3", "9915:other").await;
    assert_eq!(state_and_code(&scene.after(MINUTE, other).await), ACCEPTED);
    assert_eq!(scene.after(45 * MINUTE, second).await.invoice.state, State::Queued);
    assert_eq!(state_and_code(&scene.after(5 * MINUTE, first).await), ACCEPTED);
    assert_eq!((scene.delivered(), scene.world.sandbox.totals().unwrap().throttled), (3, 1));
}

#[tokio::test(start_paused = true)]
async fn a_message_is_not_repeated_once_its_invoice_is_dealt_with_elsewhere() {
    let scene = Scene::new([Fault::new(Effect::LoseRequest).on(Route::As4Message)]).await;
    let id = scene.submit("1", BUYER).await;
    assert_eq!(scene.after(MINUTE / 12, id).await.invoice.state, State::Reconciling);
    scene
        .world
        .engine
        .invoices(ALL)
        .resolve(id, kwit_engine::Resolution::Elsewhere, decision())
        .await
        .unwrap();
    scene.world.sandbox.clear_faults().unwrap();
    assert_eq!((scene.after(HOUR, id).await.invoice.state, scene.delivered()), (State::Resolved, 0));
}

#[tokio::test(start_paused = true)]
async fn a_receiver_has_two_minutes_and_the_one_repeat_still_fits_after_them() {
    for (seconds, calls) in [(115, 1), (130, 2)] {
        let scene =
            Scene::new([on_message(Effect::SlowReply { by: SignedDuration::from_secs(seconds) })]).await;
        let detail = scene.outcome().await;
        assert_eq!((state_and_code(&detail), scene.calls(Route::As4Message)), (ACCEPTED, calls));
        assert_eq!(detail.attempts[0].problem.is_some(), calls == 2);
    }
}

#[tokio::test(start_paused = true)]
async fn a_crash_in_the_repeat_leads_to_no_third_copy_and_a_refused_connection_is_no_repeat() {
    let slow = on_message(Effect::SlowReply { by: SignedDuration::from_secs(60) });
    let crashed = Scene::new([on_message(Effect::LoseReply), slow]).await;
    let id = crashed.submit("1", BUYER).await;
    sleep(MINUTE / 2).await;
    drop(crashed.node);
    let scene = Scene { node: Node::start(crashed.world.another_engine()), world: crashed.world };
    let problem = scene.after(HOUR, id).await.invoice.problem.unwrap();
    assert!(problem.message.contains("went twice") && scene.calls(Route::As4Message) == 2, "{problem:?}");

    let refused = Fault::new(Effect::Refuse).on(Route::As4Message).times(3);
    let scene = Scene::new([on_message(Effect::LoseReply), refused]).await;
    assert_eq!((state_and_code(&scene.outcome().await), scene.messages().len()), (ACCEPTED, 2));
}
