//! `kwit send`.

use std::io::Write;

use kwit_store::{on_both_engines, testing::Database};
use serde_json::{Value, json};

use crate::site::{KWIT, SELLER, Site, eventually, fa3, repository, signal};

on_both_engines!(
    the_examples_get_their_numbers_and_a_second_run_sends_nothing,
    corrections_wait_for_their_originals,
    a_correction_follows_the_original_that_replaces_a_rejected_one,
    an_invoice_with_no_credential_goes_when_one_is_added,
    a_rejected_offline_invoice_is_corrected_technically,
);

async fn the_examples_get_their_numbers_and_a_second_run_sends_nothing(database: Database) {
    let site = Site::on(&database);
    let send = [
        "send",
        "--json",
        "--receipts",
        "out",
        &repository("examples/fa3"),
        &repository("examples/attachment"),
    ];
    let first = site.kwit_with(&send).exits(0).rows();
    assert_eq!(first.len(), 4);
    for row in &first {
        let number = row["network_id"].as_str().unwrap();
        assert_eq!(
            (&row["state"], &row["proof"], number.len()),
            (&json!("accepted"), &json!("clearance"), 35)
        );
        assert!(row["file"].as_str().unwrap().ends_with(row["external_id"].as_str().unwrap()));
        assert!(std::fs::read_to_string(site.path(&format!("out/{number}.xml"))).unwrap().contains(number));
    }

    assert_eq!(site.kwit_with(&send).exits(0).rows(), first);
    let printed = site.kwit_with(&["send", &repository("examples/fa3")]).exits(0).says("3 accepted");
    assert!(!printed.out.contains("deadline"), "{}", printed.out);
    assert_eq!(site.sandbox().numbers_taken_once().await.len(), 4);
}

async fn corrections_wait_for_their_originals(database: Database) {
    let site = Site::on(&database);
    let send = ["send", "--json", &repository("examples/json")];
    let rows = site.kwit_with(&send).exits(0).rows();
    let number_of =
        |number: &Value| rows.iter().find(|row| row["number"] == *number).map(|row| &row["network_id"]);
    let corrected: Vec<_> = rows.iter().flat_map(|row| row["corrects"].as_array().unwrap()).collect();
    let ours: Vec<_> =
        corrected.iter().filter_map(|it| Some((number_of(&it["number"])?, &it["network_id"]))).collect();
    assert!(ours.len() >= 3 && ours.iter().all(|(original, quoted)| original == quoted), "{corrected:?}");

    site.kwit_with(&send).exits(0).says("22 handed in before");
    assert_eq!(site.sandbox().numbers_taken_once().await.len(), rows.len());
}

async fn a_correction_follows_the_original_that_replaces_a_rejected_one(database: Database) {
    let site = Site::on(&database);
    let read =
        |name: &str| std::fs::read_to_string(repository(&format!("examples/json/{name}.json"))).unwrap();
    let correction: Value = serde_json::from_str(&read("19-correction-before-and-after")).unwrap();
    site.write("original.json", read("01-domestic"));
    site.write("mended.json", read("01-domestic").replace("Kraków", "Gdynia"));
    site.write("correction.json", correction.to_string());
    site.sandbox().script(json!({"effect": {"invoice_status": {"code": 450}}, "count": 1})).await;

    let rows = site.kwit("send --json original.json correction.json").exits(1).rows();
    assert_eq!(rows[0]["state"], "rejected");
    assert_eq!(
        (&rows[1]["problem"]["code"], &rows[1]["sha256"]),
        (&json!("original-not-accepted"), &Value::Null)
    );

    let rows = site.kwit("send --json mended.json correction.json").exits(0).rows();
    assert_eq!(rows[1]["corrects"][0]["network_id"], rows[0]["network_id"]);
}

async fn an_invoice_with_no_credential_goes_when_one_is_added(database: Database) {
    let network = Site::new();
    let ksef = network.sandbox();
    let site = Site::on(&database).in_test(&ksef);
    site.write("one.xml", fa3(SELLER, "FV/1"));
    site.write("bad", "bad-token\n");
    site.write("good", "\u{feff}a-token\r\n");

    site.kwit("send one.xml").exits(1).says("no-credential");
    site.kwit("credentials add --nip 9999999999 --token-file bad").exits(1);
    assert_eq!(site.kwit("credentials list --json").exits(0).rows(), Vec::<Value>::new());
    let added = site.kwit("credentials add --json --nip 999-999-99-99 --token-file good").exits(0);
    assert!(added.row()["status"] == "working" && !added.out.contains("a-token"));
    assert_eq!(site.kwit("status --json").row()["states"]["queued"], 1);
    site.kwit("send one.xml").exits(0).says("accepted").says("past its deadline");
}

async fn a_rejected_offline_invoice_is_corrected_technically(database: Database) {
    let site = Site::on(&database);
    site.write("one.xml", fa3(SELLER, "FV/1"));
    site.write("mended.xml", fa3(SELLER, "FV/1").replace("09:30:00Z", "09:31:00Z"));
    let sandbox = site.sandbox();
    sandbox.script(json!({"effect": {"invoice_status": {"code": 450}}, "count": 1})).await;

    let queued =
        site.kwit("send --json --issued-offline --no-wait one.xml").exits(3).says("no `kwit serve`").row();
    assert!(queued["qr"]["invoice"].is_string() && queued["qr"]["certificate"].is_string(), "{queued}");
    let correct =
        format!("send --json mended.xml --technical-correction-of {}", queued["id"].as_str().unwrap());
    site.kwit(&correct).exits(1).says("duplicate-number");
    site.kwit("send one.xml").exits(1).says("rejected");

    assert_eq!(site.kwit(&correct).exits(0).row()["issued_offline"], true);
    let copies = &sandbox.get("/sandbox/ledger").await["copies"];
    assert_eq!((&copies[1]["corrects"], &copies[1]["offline"]), (&copies[0]["hash"], &json!(true)));
}

#[test]
fn each_file_gets_its_own_result_and_bad_ones_store_nothing() {
    let site = Site::new();
    site.write("in/1.xml", fa3(SELLER, "FV/1"));
    site.write("in/2 same, with a mark.XML", format!("\u{feff}{}", fa3(SELLER, "FV/1")));
    site.write("in/3.xml", fa3(SELLER, "FV/1").replace("Gdańsk", "Gdynia"));
    site.write("in/4.xml", fa3("9999999998", "FV/4").replace("<P_1>2026", "<P_1>2049"));
    site.write("in/5.xml", "");
    site.write("in/notes.txt", "passed over");
    site.write("in/.hidden/6.xml", "passed over");
    let mut zip = zip::ZipWriter::new(std::fs::File::create(site.path("in/7.zip")).unwrap());
    zip.start_file("month/7.xml", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(fa3(SELLER, "FV/7").as_bytes()).unwrap();
    zip.finish().unwrap();

    site.kwit("send --dry-run in").exits(1).says("2 new");
    site.kwit("status").says("Invoices: none");

    let rows = site.kwit("send --json --metadata run=december in").exits(1).rows();
    let fates: Vec<_> =
        rows.iter().map(|row| row["state"].as_str().or(row["problem"]["code"].as_str()).unwrap()).collect();
    assert_eq!(
        fates,
        ["accepted", "accepted", "duplicate-number", "invalid-invoice", "invalid-invoice", "accepted"]
    );
    assert_eq!((&rows[0]["id"], &rows[0]["metadata"]), (&rows[1]["id"], &json!({"run": "december"})));
    let lines: Vec<_> =
        rows[3]["findings"].as_array().unwrap().iter().map(|it| it["line"].as_u64().unwrap()).collect();
    assert_eq!(lines, [10, 34]);
    assert_eq!(rows[5]["file"], "in/7.zip:month/7.xml");
    site.kwit("status").says("Invoices: 2 accepted\n");
}

#[test]
fn a_typo_makes_no_client_and_the_seller_can_pick_one() {
    let site = Site::new();
    site.write("one.xml", fa3(SELLER, "FV/1"));
    site.write("other.xml", fa3("1111111111", "FV/1"));
    site.kwit("send missing.xml one.xml").exits(2).says("missing.xml");
    site.kwit("send --client acme one.xml").exits(1).says("unknown-client");
    site.kwit("clients create acme --tax-id 999-999-99-99").exits(0);
    let rows = site.kwit("send --json --route seller one.xml other.xml").exits(1).rows();
    assert_eq!((&rows[0]["client"], &rows[1]["problem"]["code"]), (&json!("acme"), &json!("unknown-client")));
}

#[tokio::test]
async fn interrupted_and_run_again_it_sends_nothing_twice() {
    for name in ["INT", "KILL"] {
        let site = Site::new().with("KWIT_WORKER__LEASE", "1s");
        site.write("one.xml", fa3(SELLER, "FV/1"));
        let sandbox = site.sandbox();
        sandbox
            .script(json!({"effect": {"slow_reply": {"by": "3s"}}, "route": "send_invoice", "count": 1}))
            .await;

        let mut send =
            site.command(KWIT).args(["send", "one.xml"]).stdout(std::process::Stdio::null()).spawn().unwrap();
        eventually("the send", async || (sandbox.numbers_taken_once().await.len() == 1).then_some(())).await;
        signal(&send, name);
        send.wait().unwrap();

        site.kwit("send one.xml").exits(0);
        assert_eq!(sandbox.numbers_taken_once().await.len(), 1);
    }
}

#[tokio::test]
async fn a_timeout_leaves_the_invoice_under_way() {
    let site = Site::new();
    site.write("one.xml", fa3(SELLER, "FV/1"));
    site.sandbox().script(json!({"effect": {"slow_processing": {"duration": "5h"}}})).await;
    let row = site.kwit("send --json --timeout 1s one.xml").exits(3).row();
    site.kwit(&format!("status {}", row["id"].as_str().unwrap())).exits(3);
}

#[test]
fn old_events_are_pruned_where_no_server_ever_runs() {
    let site = Site::new();
    site.write("a.xml", fa3(SELLER, "FV/1"));
    site.write("b.xml", fa3(SELLER, "FV/2"));
    site.kwit("send a.xml --receipts receipts").exits(0);
    let store = rusqlite::Connection::open(site.path("data/kwit.db")).unwrap();
    let a_month_earlier = "UPDATE events SET at = at - 31 * 86400000000";
    assert_eq!(store.execute(a_month_earlier, []), Ok(2));
    site.kwit("send b.xml --receipts receipts").exits(0);
    let left =
        store.query_row("SELECT MIN(key), COUNT(*) FROM events", [], |row| Ok((row.get(0)?, row.get(1)?)));
    assert_eq!(left, Ok((3, 2)));
}
