//! `kwit doctor --trial`.

use serde_json::json;

use crate::site::{Run, Site};

fn checks(run: &Run, status: &str) -> Vec<String> {
    run.rows()
        .iter()
        .filter(|row| row["status"] == status)
        .map(|row| row["check"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn it_runs_only_in_test() {
    for environment in ["sandbox", "demo", "production"] {
        let site = Site::bare().with("KWIT_KSEF__URL", "http://127.0.0.1:1/v2");
        site.kwit(&format!("doctor --trial --environment {environment}")).exits(2).says("--environment test");
    }
}

#[tokio::test]
async fn the_sandbox_confirms_all_and_the_report_names_nobody() {
    let network = Site::new();
    let ksef = network.sandbox();
    let site = Site::new().in_test(&ksef);
    let run = site.kwit("doctor --trial --json").exits(0);
    assert_eq!(checks(&run, "confirmed").len(), 15);
    let longest_number = run.out.split(|c: char| !c.is_ascii_digit()).map(str::len).max();
    assert!(
        longest_number == Some(5) && !run.out.contains("127.0.0.1") && run.err.is_empty(),
        "{}{}",
        run.out,
        run.err
    );
    assert!(!site.path("data").exists());

    drop(ksef);
    assert_eq!(checks(&site.kwit("doctor --trial --json").exits(3).says("no reply"), "untested").len(), 15);
}

#[tokio::test]
async fn what_a_network_does_otherwise_is_refuted() {
    let network = Site::new();
    let ksef = network.sandbox();
    let refusal = json!({"exception": {"code": 21405}});
    for fault in [
        json!({"effect": refusal, "route": "close_batch", "skip": 1, "count": 1}),
        json!({"effect": {"invoice_status": {"code": 450}}, "invoice_number": "TRIAL/K/1"}),
        json!({"effect": {"firewall_page": {}}, "route": "upload_part", "skip": 1, "count": 1}),
        json!({"effect": "lose_request", "invoice_number": "TRIAL/4", "count": 1}),
        json!({"effect": {"enrollment_status": {"code": 400}}}),
    ] {
        ksef.script(fault).await;
    }
    let run = Site::new().in_test(&ksef).kwit("doctor --trial --json").exits(1).says("KSeF's code 450");
    assert_eq!(checks(&run, "refuted"), ["close-again", "correction", "enrollment"]);
    assert_eq!(checks(&run, "untested"), ["upload-again", "lost-reply"]);
}
