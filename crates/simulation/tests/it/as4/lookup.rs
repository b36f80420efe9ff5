use kwit_core::Channel;
use kwit_networks::PeppolSettings;
use kwit_sandbox::PeppolEffect::*;

use super::*;

#[tokio::test(start_paused = true)]
async fn an_unregistered_buyer_blocks_its_own_invoice_alone() {
    let scene = Scene::new([]).await;
    let (lost, fine) = (scene.submit("1", "0088:0000000000000").await, scene.submit("2", BUYER).await);
    assert_eq!(state_and_code(&scene.after(MINUTE, fine).await), ACCEPTED);
    let lost = scene.world.invoice(lost).await;
    assert_eq!((state_and_code(&lost), lost.attempts.len()), ((State::Blocked, "buyer-not-registered"), 0));
    scene.world.engine.invoices(ALL).cancel(lost.invoice.id, decision()).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn nothing_goes_on_an_answer_that_says_no_or_cannot_be_trusted_and_a_retry_asks_afresh() {
    for (effect, code, words) in [
        (NotRegistered, "buyer-not-registered", BUYER),
        (TypeNotSupported, "document-type-not-supported", "Invoice-2::Invoice"),
        (EndpointExpired, "document-type-not-supported", "in service"),
        (SmpTampered, "smp-untrusted", "for other content"),
        (SmpUntrusted, "smp-untrusted", "not from a trusted CA"),
        (SmpOtherParticipant, "smp-untrusted", "another participant"),
        (SmpRedirect, "smp-untrusted", "more than once"),
        (CertificateExpired, "access-point-untrusted", "has expired"),
    ] {
        let scene = Scene::new([peppol(effect)]).await;
        let detail = scene.outcome().await;
        assert_eq!((state_and_code(&detail), scene.calls(Route::As4Message)), ((State::Blocked, code), 0));
        assert!(detail.invoice.problem.unwrap().message.contains(words), "{words}");
        scene.world.sandbox.clear_faults().unwrap();
        assert_eq!(state_and_code(&scene.retry(detail.invoice.id).await), ACCEPTED, "{code}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_fault_in_the_directory_is_waited_out_and_costs_no_attempt() {
    let on = |route, effect| Fault::new(effect).on(route).times(3);
    for fault in [
        peppol(DnsFailure).times(8),
        peppol(SmpRedirect).once(),
        on(Route::Sml, Effect::Hang { duration: jiff::SignedDuration::from_mins(5), after_effect: false }),
        on(Route::Sml, Effect::TruncateReply),
        on(Route::SmpService, Effect::FirewallPage { after_effect: false }),
        on(Route::SmpService, Effect::HttpError { status: 503, html: true, after_effect: false }),
        on(Route::SmpService, Effect::Throttle { retry_after: 600 }),
    ] {
        let scene = Scene::new([fault.clone()]).await;
        let detail = scene.outcome().await;
        assert_eq!((state_and_code(&detail), detail.attempts.len()), (ACCEPTED, 1), "{fault:?}");
        assert!(detail.history.iter().all(|step| step.state != State::Blocked));
        assert!(scene.world.sandbox.totals().unwrap().throttled <= 3);
    }
}

#[tokio::test(start_paused = true)]
async fn a_directory_that_stays_down_is_reported_as_that() {
    let scene = Scene::new([peppol(DnsFailure)]).await;
    let id = scene.submit("1", BUYER).await;
    assert_eq!(state_and_code(&scene.after(23 * HOUR, id).await), (State::Queued, "dns-failed"));
    assert_eq!(state_and_code(&scene.after(2 * HOUR, id).await), (State::Blocked, "dns-failed"));
}

#[tokio::test(start_paused = true)]
async fn a_backlog_does_not_flood_a_directory_that_is_down() {
    let scene = Scene::new([peppol(DnsFailure).lasting(jiff::SignedDuration::from_mins(2))]).await;
    for number in 0..20 {
        scene.submit(&number.to_string(), BUYER).await;
    }
    sleep(HOUR).await;
    assert_eq!(scene.delivered(), 20);
    assert!(scene.calls(Route::Sml) <= 5, "{}", scene.calls(Route::Sml));
}

#[tokio::test(start_paused = true)]
async fn an_answer_serves_for_an_hour_and_a_no_for_five_minutes() {
    let scene = Scene::new([]).await;
    for (number, wait, asked) in [("1", MINUTE, 1), ("2", HOUR, 1), ("3", MINUTE, 2)] {
        assert_eq!(state_and_code(&scene.after(wait, scene.submit(number, BUYER).await).await), ACCEPTED);
        assert_eq!([Route::Sml, Route::SmpService].map(|route| scene.calls(route)), [asked; 2]);
    }
    let (engine, nobody) = (&scene.world.engine, "0088:0000000000000");
    assert!(!engine.look_up(Channel::Peppol, nobody).await.unwrap().registered);
    for is_kept in [true, false] {
        sleep(3 * MINUTE).await;
        assert_eq!(engine.known_participant(Channel::Peppol, nobody).await.unwrap().is_some(), is_kept);
    }
}

/// The simulation's wire leads to the sandbox whatever the host, and opens no socket.
#[tokio::test(start_paused = true)]
async fn outside_the_sandbox_a_signed_answer_cannot_lead_to_this_machine() {
    for (host, expected) in [("127.0.0.1", (State::Blocked, "address-refused")), ("ap.example", ACCEPTED)] {
        let mut setup = Setup::default();
        setup.networks.get_mut::<PeppolSettings>().directory.allow_private = false;
        let smp = SmpAt { url: "https://smp.example/peppol/smp".to_owned() };
        let access_point = AccessPointAt { url: format!("https://{host}/peppol/as4"), certificate: None };
        assert_eq!(
            state_and_code(&Scene::with(setup, [smp, access_point].map(peppol)).await.outcome().await),
            expected
        );
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_goes_to_a_revoked_certificate_or_on_its_word() {
    for (effect, code) in [(CertificateRevoked, "access-point-untrusted"), (SmpRevoked, "smp-untrusted")] {
        let scene = Scene::new([peppol(effect)]).await;
        let detail = scene.outcome().await;
        assert_eq!((state_and_code(&detail), scene.calls(Route::As4Message)), ((State::Blocked, code), 0));
        assert!(detail.invoice.problem.unwrap().message.contains("is revoked"));
    }
}

#[tokio::test(start_paused = true)]
async fn invoices_wait_while_there_is_no_list_to_go_by() {
    let down = Fault::new(Effect::Refuse).on(Route::RevocationList);
    for (fault, words) in
        [(down, "reached"), (peppol(ListStale), "out of date"), (peppol(ListForged), "not signed")]
    {
        let scene = Scene::new([fault]).await;
        let held = scene.outcome().await;
        assert_eq!((state_and_code(&held), held.attempts.len()), ((State::Queued, "revocation-unknown"), 0));
        assert!(held.invoice.problem.unwrap().message.contains(words), "{words}");
        scene.world.sandbox.clear_faults().unwrap();
        assert_eq!(state_and_code(&scene.after(2 * HOUR, held.invoice.id).await), ACCEPTED);
    }
}

#[tokio::test(start_paused = true)]
async fn a_list_is_fetched_anew_within_hours_and_serves_no_longer_than_it_says() {
    let send = async |scene: &Scene, wait, number| {
        sleep(wait).await;
        let detail = scene.after(2 * MINUTE, scene.submit(number, BUYER).await).await;
        state_and_code(&detail).1.to_owned()
    };
    let scene = Scene::new([]).await;
    assert_eq!([send(&scene, MINUTE, "1").await, send(&scene, 5 * HOUR, "2").await], ["", ""]);
    assert_eq!(scene.calls(Route::RevocationList), 2);
    scene.world.sandbox.script(peppol(CertificateRevoked)).unwrap();
    assert_eq!(send(&scene, 57 * MINUTE, "3").await, "access-point-untrusted");

    let scene = Scene::new([Fault::new(Effect::Refuse).on(Route::RevocationList).skip(2)]).await;
    assert_eq!([send(&scene, MINUTE, "1").await, send(&scene, 6 * 24 * HOUR, "2").await], ["", ""]);
    assert_eq!(send(&scene, 24 * HOUR, "3").await, "revocation-unknown");
}
