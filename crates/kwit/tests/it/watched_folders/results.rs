//! Result files follow their invoices.

use super::*;

#[tokio::test]
async fn results_follow_the_invoice_through_rejection_retry_and_a_restart() {
    let network = Site::new();
    let ksef = network.sandbox();
    for (number, code) in [("rejected", 450), ("failed", 550)] {
        ksef.script(
            json!({"effect": {"invoice_status": {"code": code}}, "invoice_number": number, "count": 2}),
        )
        .await;
    }
    let site =
        with_network(watching(Site::new(), "mode = \"online\""), &ksef).with("KWIT_RETRY__WAITS", "10ms");
    let server = site.serve();
    ["rejected", "failed"].iter().for_each(|name| site.write(&format!("in/{name}.xml"), invoice(name)));
    assert_eq!(result(&site, "rejected.xml", "rejected", "rejected").await["problem"]["network_code"], "450");
    let failed = result(&site, "failed.xml", "dead_letter", "failed").await;
    assert_eq!(names(&site, "in/results"), ["failed.xml.result.json", "rejected.xml.result.json"]);

    // The verdict comes while no server runs.
    drop(server);
    site.kwit(&format!("retry {}", failed["id"].as_str().unwrap())).exits(0);
    site.kwit("send in/taken/failed.xml").exits(0);
    let _server = site.serve();
    let accepted = result(&site, "failed.xml", "accepted", "failed").await;
    assert_eq!(accepted["network_id"], text(&site, "in/results/failed.xml.number.txt").await);
}

#[tokio::test]
async fn an_offline_invoice_has_its_pdf_before_its_verdict_and_loses_it_when_rejected() {
    let network = Site::new();
    let ksef = network.sandbox();
    ksef.script(json!({"effect": {"invoice_status": {"code": 450}}, "invoice_number": "offline"})).await;
    let site = with_network(watching(Site::new(), "issued_offline = true"), &ksef);
    let _server = site.serve();
    ksef.signal("STOP");
    site.write("in/a.xml", invoice("offline"));
    assert!(result(&site, "a.xml", "queued", "offline").await["qr"]["certificate"].is_string());
    assert_eq!(names(&site, "in/results"), ["a.xml.pdf", "a.xml.result.json"]);
    ksef.signal("CONT");
    result(&site, "a.xml", "rejected", "offline").await;
    assert_eq!(names(&site, "in/results"), ["a.xml.result.json"]);
}
