use kwit_core::{Environment, State};
use kwit_engine::{CareKind, Config};
use kwit_sandbox::KsefRoute as Route;
use serde_json::json;

use super::*;

fn told(alerts: &[Alert]) -> u64 {
    alerts.iter().map(|alert| alert.about.count).sum()
}

#[tokio::test(start_paused = true)]
async fn each_stage_of_a_deadline_is_told_once_and_on_time_by_three_nodes() {
    let world = drowsy_world().await;
    let _nodes = [(); 3].map(|()| Attendant::alone(&world.another_engine()));
    let id = world.submit("A", Mode::Auto).await;
    sleep(HOUR * 48).await;

    // Issued on the 2nd and due by the end of the 3rd, in Warsaw: 48 hours.
    let stages = [
        (AlertKind::DeadlineHalf, "2027-02-02T23:00:0"),
        (AlertKind::DeadlineNear, "2027-02-03T13:24:0"),
        (AlertKind::DeadlinePassed, "2027-02-03T23:00:0"),
    ];
    for (kind, at) in stages {
        let [alert] = &alerts(&world, kind).await[..] else { panic!("one {kind}") };
        assert!(alert.raised_at.to_string().starts_with(at), "{alert:?}");
        assert_eq!(alert.about.invoices, [id]);
    }
    assert_eq!(care(&world).await[0].kind, CareKind::Late);
}

#[tokio::test(start_paused = true)]
async fn many_late_invoices_are_one_alert_and_a_later_one_is_not_silent() {
    let world = world().await;
    let _duties = Attendant::alone(&world.engine);
    // More than the scan takes in one transaction.
    upload(&world, 2100, days_ago(&world, 9), Mode::Auto).await;
    sleep(SECOND * 13).await;
    let straggler = submit(&world, "local", "late too", days_ago(&world, 9)).await;
    sleep(SECOND * 13).await;

    let [many, one] = &alerts(&world, AlertKind::DeadlinePassed).await[..] else { panic!("two alerts") };
    assert_eq!((many.about.count, many.about.invoices.len()), (2100, 20));
    assert_eq!(one.about.invoices, [straggler]);
    assert!(alerts(&world, AlertKind::DeadlineHalf).await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_trickle_is_told_less_and_less_often_but_in_full() {
    let world = world().await;
    let _duties = Attendant::alone(&world.engine);
    for number in 0..150 {
        submit(&world, "local", &number.to_string(), days_ago(&world, 9)).await;
        sleep(SECOND * 4).await;
    }
    sleep(MINUTE * 11).await;
    let raised = alerts(&world, AlertKind::DeadlinePassed).await;
    assert_eq!(told(&raised), 150);
    assert!(raised.len() <= 10, "{}", raised.len());
}

#[tokio::test(start_paused = true)]
async fn what_is_delivered_at_once_troubles_nobody() {
    let world = world().await;
    let (_node, _duties) = (world.start(), Attendant::alone(&world.engine));
    submit(&world, "local", "A", days_ago(&world, 9)).await;
    world.submit("B", Mode::Batch).await;
    sleep(HOUR).await;
    assert_eq!(world.engine.monitoring(ALL).summary(None, false).await.unwrap().states[&State::Accepted], 2);
    let raised =
        world.engine.monitoring(ALL).alerts(AlertFilter::default(), Paging::default()).await.unwrap();
    assert_eq!(raised.items, []);
}

#[tokio::test(start_paused = true)]
async fn a_rejected_invoice_is_told_of_within_seconds_and_again_at_its_deadline() {
    let world = drowsy_world().await;
    let (_node, _duties) = (world.start(), Attendant::alone(&world.engine));
    script_for(&world, "A", KsefEffect::InvoiceStatus { code: 450 });
    let id = world.submit("A", Mode::Online).await;
    world.verdict(id, HOUR).await;
    sleep(SECOND * 2).await;
    assert_eq!(alerts(&world, AlertKind::CareNeeded).await[0].about.invoices, [id]);

    sleep(HOUR * 40).await;
    assert_eq!(alerts(&world, AlertKind::DeadlinePassed).await[0].about.invoices, [id]);
    assert_eq!(alerts(&world, AlertKind::CareNeeded).await.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn each_client_hears_only_of_its_own() {
    let world = World::new(Setup { config: Config::new(Environment::Test), ..Setup::default() }).await;
    let _duties = Attendant::alone(&world.engine);
    let acme = new_client(&world, "acme").await;
    let own = submit(&world, "acme", "A", world.today()).await;
    submit(&world, "local", "B", world.today()).await;
    sleep(SECOND * 2).await;

    assert_eq!(alerts(&world, AlertKind::CareNeeded).await.len(), 2);
    let seen = world
        .engine
        .monitoring(&TenantScope::Client(acme))
        .alerts(AlertFilter::default(), Paging::default())
        .await;
    let [alert] = &seen.unwrap().items[..] else { panic!("one alert") };
    assert_eq!((alert.about.code.as_deref(), &alert.about.invoices[..]), (Some("no-credential"), &[own][..]));
}

#[tokio::test(start_paused = true)]
async fn another_node_takes_the_scan_over_after_a_crash() {
    let world = World::new(Setup { config: Config::new(Environment::Test), ..Setup::default() }).await;
    let first = Attendant::alone(&world.engine);
    sleep(SECOND).await;
    let _second = Attendant::alone(&world.another_engine());
    drop(first);
    world.submit("A", Mode::Auto).await;
    sleep(SECOND * 5).await;
    assert_eq!(alerts(&world, AlertKind::CareNeeded).await, [], "the duty is still the first node's");
    sleep(SECOND * 9).await;
    assert_eq!(alerts(&world, AlertKind::CareNeeded).await.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_long_retry_after_and_then_a_spent_budget_are_told() {
    let mut setup = Setup::default();
    setup.config.retry_budget = MINUTE * 10;
    let world = World::new(setup).await;
    let (_node, _duties) = (world.start(), Attendant::alone(&world.engine));
    world
        .sandbox
        .script(Fault::new(Effect::Throttle { retry_after: 3000 }).on(Route::SendInvoice).once())
        .unwrap();
    world.submit("A", Mode::Online).await;
    sleep(SECOND * 5).await;
    assert!(alerts(&world, AlertKind::Throttled).await[0].message.contains("3000 s"));
    sleep(MINUTE * 11).await;
    assert_eq!(alerts(&world, AlertKind::CareNeeded).await[0].about.code.as_deref(), Some("budget-spent"));
}

#[tokio::test(start_paused = true)]
async fn short_retry_afters_are_told_only_when_they_repeat() {
    for (times, expected) in [(2, 0), (5, 1)] {
        let world = world().await;
        let _node = world.start();
        let fault = Fault::new(Effect::Throttle { retry_after: 2 }).on(Route::SendInvoice).times(times);
        world.sandbox.script(fault).unwrap();
        world.verdict(world.submit("A", Mode::Online).await, HOUR).await;
        assert_eq!(alerts(&world, AlertKind::Throttled).await.len(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn an_outage_is_one_breaker_alert() {
    let world = world().await;
    let _nodes = (world.start(), kwit_simulation::Node::start(world.another_engine()));
    world.sandbox.script(Fault::new(Effect::Refuse)).unwrap();
    world.submit("A", Mode::Online).await;
    sleep(HOUR).await;
    let [alert] = &alerts(&world, AlertKind::BreakerOpen).await[..] else { panic!("one alert") };
    assert_eq!(alert.about.client, None);
}

#[tokio::test(start_paused = true)]
async fn a_quota_is_told_of_before_it_is_full() {
    let world = world().await;
    let _node = world.start();
    upload(&world, 90, world.today(), Mode::Online).await;
    sleep(MINUTE * 10).await;
    let raised = alerts(&world, AlertKind::QuotaFilling).await;
    let sends = Vec::from_iter(raised.iter().filter(|it| it.about.code.as_deref() == Some("invoiceSend")));
    assert!(matches!(sends[..], [alert] if alert.message.starts_with("81 of the 162")), "{raised:?}");
}

#[tokio::test(start_paused = true)]
async fn only_a_backlog_that_will_miss_its_own_deadline_is_told_of() {
    // Half an hour before yesterday's invoices are due, with 162 online sends an hour.
    let setup = Setup { start: "2027-02-02T22:30:00Z".parse().unwrap(), ..Setup::default() };
    let world = World::new(setup).await;
    let _duties = Attendant::alone(&world.engine);
    upload(&world, 170, world.today(), Mode::Online).await;
    submit(&world, "local", "goes first", days_ago(&world, 1)).await;
    sleep(MINUTE * 3).await;
    assert_eq!(alerts(&world, AlertKind::BacklogAtRisk).await, []);

    upload(&world, 170, days_ago(&world, 1), Mode::Online).await;
    sleep(MINUTE * 10).await;
    let [alert] = &alerts(&world, AlertKind::BacklogAtRisk).await[..] else { panic!("one alert") };
    assert_eq!((alert.about.count, alert.about.deadline_at), (171, "2027-02-02T23:00:00Z".parse().ok()));
}

#[tokio::test(start_paused = true)]
async fn verdicts_that_pile_up_are_told_of() {
    let world = world().await;
    let (_node, _duties) = (world.start(), Attendant::alone(&world.engine));
    world.sandbox.script(Fault::new(Effect::SlowProcessing { duration: HOUR.try_into().unwrap() })).unwrap();
    world.submit("alone", Mode::Online).await;
    sleep(MINUTE * 10).await;
    assert_eq!(alerts(&world, AlertKind::StatusQueueGrowing).await, []);
    upload(&world, 3, world.today(), Mode::Online).await;
    sleep(MINUTE * 20).await;
    assert_eq!(told(&alerts(&world, AlertKind::StatusQueueGrowing).await), 4);
}

#[tokio::test(start_paused = true)]
async fn a_certificate_is_told_of_as_it_nears_expiry_and_then_needs_care() {
    let world = drowsy_world().await;
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
    let mut params = rcgen::CertificateParams::default();
    params.not_after = rcgen::date_time_ymd(2027, 2, 11);
    params.distinguished_name.push(rcgen::DnType::CustomDnType(vec![2, 5, 4, 97]), format!("VATPL-{SELLER}"));
    let certificate = params.self_signed(&key).unwrap().pem();
    let new = json!({"channel": "PL-KSEF", "nip": SELLER, "certificate": certificate, "private_key": key.serialize_pem()});
    world.engine.credentials(ALL).put(None, serde_json::from_value(new).unwrap()).await.unwrap();
    let _duties = Attendant::alone(&world.engine);
    sleep(HOUR * 24 * 8).await;
    assert!(care(&world).await.is_empty());
    sleep(HOUR * 24).await;

    let raised = alerts(&world, AlertKind::CredentialExpiring).await;
    let days = Vec::from_iter(raised.iter().map(|it| it.raised_at.to_string()[..10].to_owned()));
    assert_eq!(days, ["2027-02-02", "2027-02-04", "2027-02-10", "2027-02-11"]);
    assert_eq!(care(&world).await[0].code, "credential-expired");
}
