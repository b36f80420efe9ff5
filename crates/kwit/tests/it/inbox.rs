//! `kwit inbox`.

use serde_json::json;

use crate::site::{SELLER, Site, eventually, fa3};

const ADD: &str = "credentials add --nip 1111111111 --sync";

#[test]
fn what_is_sent_in_the_sandbox_is_saved_to_its_buyers_folder_once() {
    let site = Site::new().with("KWIT_TOKEN", "any");
    site.kwit("inbox in").exits(2).says("credentials add --sync");
    site.write("one.xml", fa3(SELLER, "../FV/1"));
    site.kwit("send one.xml").exits(0);
    site.kwit(ADD).exits(0);

    let saved = site.kwit("inbox in --pdf --json").exits(0).says("1 new").row();
    let file = site.path(saved["file"].as_str().unwrap());
    assert_eq!(std::fs::read_to_string(&file).unwrap(), fa3(SELLER, "../FV/1"));
    assert!(file.parent() == Some(&site.path("in")) && file.with_extension("pdf").exists());
    assert_eq!(site.kwit("inbox in").exits(0).says("0 saved, 1 there already").out, "");
    site.kwit("inbox --no-sync --month 2026-12").exits(0).says("../FV/1");
    assert_eq!(site.kwit("inbox --no-sync --csv --total-to -1").exits(1).out, "");
}

#[tokio::test]
async fn a_killed_server_loses_nothing_and_logs_nothing_private() {
    let network = Site::new();
    let ksef = network.sandbox();
    let supplied = ksef.post("/sandbox/invoices?count=60&ago=1h&every=1s", fa3(SELLER, "PRIVATE/{n}")).await;
    assert_eq!(supplied.0, 204, "{supplied:?}");
    ksef.script(json!({"effect": {"small_exports": {"invoices": 25}}})).await;
    ksef.script(json!({"effect": "lose_reply", "route": "export_part", "count": 1})).await;
    let hang = json!({"hang": {"duration": "10m"}});
    ksef.script(json!({"effect": hang, "route": "export_part", "skip": 1, "count": 1})).await;
    let site = Site::new().in_test(&ksef).with("KWIT_TOKEN", "any").with("KWIT_WORKER__LEASE", "2s");
    let site = site.with("KWIT_LOG__LEVEL", "debug");
    site.kwit(ADD).exits(0);

    let mut server = site.serve();
    eventually("the hang", async || (ksef.get("/sandbox/faults").await[2]["fired"] == 1).then_some(())).await;
    assert_eq!(server.get("/inbox").await["items"].as_array().unwrap().len(), 25);
    server.signal("KILL");
    server.wait();
    let log = server.log();
    assert!(log.contains("export-part") && !log.contains("PRIVATE") && !log.contains("/storage/"), "{log}");

    site.kwit("inbox in").exits(0).says("60 saved");
    assert_eq!(ksef.numbers_taken_once().await.len(), 60);
}
