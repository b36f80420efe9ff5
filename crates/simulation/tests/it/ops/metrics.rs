use std::{collections::BTreeSet, process::Command};

use kwit_sandbox::KsefRoute as Route;
use serde_json::json;
use tracing::{Dispatch, Level, subscriber::NoSubscriber};

use super::*;

const RULES: &str = include_str!("../../../../../deploy/prometheus/alerts.yml");

/// A morning with a little of everything.
async fn eventful_metrics() -> String {
    let world = world().await;
    let node = world.start();
    let send = |effect| world.sandbox.script(Fault::new(effect).on(Route::SendInvoice).once()).unwrap();
    script_for(&world, "copy", Effect::AlreadyFiled { same_bytes: true });
    script_for(&world, "clash", Effect::AlreadyFiled { same_bytes: false });
    script_for(&world, "550", KsefEffect::InvoiceStatus { code: 550 });
    for number in ["copy", "clash", "550"] {
        world.verdict(world.submit(number, Mode::Online).await, HOUR).await;
    }
    for (number, effect) in [("429", Effect::Throttle { retry_after: 40 }), ("lost", Effect::LoseReply)] {
        send(effect);
        world.verdict(world.submit(number, Mode::Online).await, HOUR).await;
    }
    world.sandbox.script(Fault::new(Effect::FirewallBlock)).unwrap();
    submit(&world, "local", "late", days_ago(&world, 9)).await;
    sleep(SECOND * 20).await;
    node.stop().await;
    submit(&world, "local", "due tonight", days_ago(&world, 1)).await;
    sleep(SECOND * 20).await;
    world.engine.monitoring(ALL).metrics().await.unwrap()
}

/// The sum of the samples of `name` whose labels hold all of `labels`.
fn sum(metrics: &str, name: &str, labels: &[&str]) -> f64 {
    let lines = metrics.lines().filter(|line| line.starts_with(&format!("{name}{{")));
    let chosen = lines.filter(|line| labels.iter().all(|label| line.contains(label)));
    chosen.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
}

#[tokio::test(start_paused = true)]
async fn metrics_say_what_happened() {
    let metrics = eventful_metrics().await;
    let exactly: &[(&str, &[&str], f64)] = &[
        ("kwit_invoices", &["\"accepted\""], 4.0),
        ("kwit_care_entries", &[], 2.0),
        ("kwit_deadlines_missed", &[], 1.0),
        ("kwit_deadlines_at_risk", &["\"24h\""], 1.0),
        ("kwit_deadlines_at_risk", &["\"6h\""], 0.0),
        ("kwit_queue_length", &["\"send\""], 1.0),
        ("kwit_queue_length", &["\"status\""], 1.0),
        ("kwit_queue_age_seconds", &["\"send\""], 20.0),
        ("kwit_quota_limit", &["invoiceSend", "window=\"3600\""], 180.0),
        (
            "kwit_network_calls_total",
            &["environment=\"sandbox\"", SELLER, "egress=\"default\"", "throttled"],
            1.0,
        ),
        ("kwit_retry_after_seconds_sum", &[], 40.0),
        ("kwit_retry_after_seconds_bucket", &["le=\"30\""], 0.0),
        ("kwit_verdict_seconds_count", &[], 5.0),
        ("kwit_outcomes_total", &["\"550\""], 1.0),
        ("kwit_outcomes_total", &["\"refused\"", "\"440\""], 1.0),
        ("kwit_outcomes_total", &["\"duplicate\""], 1.0),
        ("kwit_breaker_open", &[], 2.0),
    ];
    for (name, labels, expected) in exactly {
        assert_eq!(sum(&metrics, name, labels), *expected, "{name} {labels:?} in\n{metrics}");
    }
    let some = [
        ("kwit_outcomes_total", "\"pending\""),
        ("kwit_outcomes_total", "\"unknown\""),
        ("kwit_refused_calls_total", "\"breaker\""),
        ("kwit_limits_age_seconds", SELLER),
    ];
    for (name, label) in some {
        assert!(sum(&metrics, name, &[label]) > 0.0, "{name} {label} in\n{metrics}");
    }
}

#[tokio::test(start_paused = true)]
async fn among_many_sellers_the_fullest_and_the_paused_keep_their_series() {
    let world = world().await;
    let _node = world.start();
    let send = async |seller: &str, number: u32| {
        let options = IntakeOptions { mode: Some(Mode::Online), ..IntakeOptions::default() };
        world.hand_in(fa3(seller, &number.to_string(), world.today()), options).await.unwrap().invoice.id
    };
    let mut sellers: Vec<_> = (0..90).map(kwit_simulation::nip).collect();
    sellers.sort();
    for seller in &sellers {
        world.verdict(send(seller, 0).await, HOUR).await;
    }
    let [.., busy, paused] = &sellers[..] else { unreachable!() };
    for number in 1..9 {
        world.verdict(send(busy, number).await, HOUR).await;
    }
    let throttle = Fault::new(Effect::Throttle { retry_after: 900 });
    world.sandbox.script(throttle.on(Route::SendInvoice).once()).unwrap();
    send(paused, 1).await;
    sleep(MINUTE).await;

    let monitoring = world.engine.monitoring(ALL);
    let (metrics, status) = (monitoring.metrics().await.unwrap(), monitoring.status(None).await.unwrap());
    let series = |name: &str| metrics.lines().filter(|line| line.starts_with(name)).count();
    assert!(status.quotas.len() > 350 && status.quotas_left_out == 0, "{}", status.quotas.len());
    assert_eq!(series("kwit_quota_pause_seconds"), 300);
    assert_eq!(sum(&metrics, "kwit_quota_used", &[busy, "invoiceSend", "window=\"3600\""]), 9.0);
    assert!(sum(&metrics, "kwit_quota_pause_seconds", &[paused]) > 800.0);
    assert!(sum(&metrics, "kwit_backlog_drain_seconds", &[paused]) > 800.0);
    assert_eq!(sum(&metrics, "kwit_network_calls_total", &["invoiceSend"]), 99.0);
    assert_eq!(sum(&metrics, "kwit_network_calls_total", &["context=\"other\"", "throttled"]), 1.0);

    let seller = format!("PL{busy}");
    let own = monitoring.seller_status(None, Some(kwit_core::TaxId::new(busy))).await.unwrap();
    let contexts: BTreeSet<_> = own.quotas.iter().map(|it| it.context.as_ref()).collect();
    assert_eq!((contexts, own.backlogs.len()), (BTreeSet::from([None, Some(&seller)]), 0));
}

#[tokio::test(start_paused = true)]
async fn every_metric_that_the_rules_name_exists() {
    let world = world().await;
    let metrics = world.engine.monitoring(ALL).metrics().await.unwrap();
    let words = RULES.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let names = Vec::from_iter(words.filter(|word| word.starts_with("kwit_")));
    assert!(names.len() > 10);
    for name in names {
        assert!(metrics.contains(&format!("# TYPE {} ", name.trim_end_matches("_bucket"))), "{name}");
    }
    let client = TenantScope::Client(ClientId::local());
    assert_eq!(world.engine.monitoring(&client).metrics().await.unwrap_err().slug(), "forbidden");
}

#[tokio::test(start_paused = true)]
#[ignore = "needs promtool"]
async fn promtool_takes_the_metrics_and_the_rules() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, eventful_metrics().await).unwrap();
    run(Command::new("promtool").args(["check", "metrics"]).stdin(file.reopen().unwrap()));
    run(Command::new("promtool").args(["check", "rules", "deploy/prometheus/alerts.yml"]));
    run(Command::new("promtool").args(["test", "rules", "deploy/prometheus/alerts.test.yml"]));
}

#[tokio::test(start_paused = true)]
async fn no_content_or_secret_reaches_a_log_or_a_metric() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let logger = tracing_subscriber::fmt().with_max_level(Level::TRACE).with_writer(file.reopen().unwrap());
    // With one dispatcher only, a line that another test's thread reaches first is switched off.
    let _second = Dispatch::new(NoSubscriber::new());
    let _logging = tracing::subscriber::set_default(logger.finish());

    let (world, receivers) = (world().await, Receivers::default());
    receivers.answer(|_| status(500));
    let _node = (world.start(), Attendant::start(&world.engine, &receivers));
    let secret = hook(&world, "MARKER-path", "*").await.secret;
    let credential = json!({"channel": "PL-KSEF", "nip": SELLER, "token": "MARKER-token"});
    world.engine.credentials(ALL).put(None, serde_json::from_value(credential).unwrap()).await.unwrap();
    script_for(&world, "MARKER/1", KsefEffect::InvoiceStatus { code: 450 });
    script_for(&world, "MARKER/2", Effect::AlreadyFiled { same_bytes: false });
    world.sandbox.script(Fault::new(Effect::LoseReply).on(Route::SendInvoice).once()).unwrap();
    for (place, mode) in [Mode::Online, Mode::Online, Mode::Batch].into_iter().enumerate() {
        let xml = String::from_utf8(fa3(SELLER, &format!("MARKER/{}", place + 1), world.today())).unwrap();
        let xml = xml.replace("<Nazwa>", "<Nazwa>MARKER ").replace("<P_7>", "<P_7>MARKER ");
        world
            .hand_in(xml.into(), IntakeOptions { mode: Some(mode), ..IntakeOptions::default() })
            .await
            .unwrap();
    }
    sleep(HOUR).await;

    let written =
        std::fs::read_to_string(&file).unwrap() + &world.engine.monitoring(ALL).metrics().await.unwrap();
    for expected in ["number-clash", "alert raised", "a webhook post failed"] {
        assert!(written.contains(expected), "{expected} in\n{written}");
    }
    for marker in ["MARKER", &secret.expose()[6..], "/storage/"] {
        assert_eq!(written.lines().find(|line| line.contains(marker)), None);
    }
}
