//! `kwit move`, and what happens to those who change `database_url` without it.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::{
    postgres::Cluster,
    site::{SELLER, Site, fa3, repository},
    stores::{assert_whole, of_first_release},
};

const OTHER: &str = "sqlite://other.db";

fn at(site: Site, url: &str) -> Site {
    site.with("KWIT_DATABASE_URL", url)
}

fn sql(site: &Site, file: &str, statements: &str) {
    rusqlite::Connection::open(site.path(file)).unwrap().execute_batch(statements).unwrap();
}

#[tokio::test]
#[ignore = "needs PostgreSQL's server programs, found through pg_config"]
async fn the_released_stores_move_from_one_engine_to_the_other() {
    let cluster = Cluster::new();
    let site = of_first_release(None, 0);
    site.kwit(&format!("move --to {}", cluster.url()))
        .exits(0)
        .says("16 sent invoices, 13 receipts and 3 received");
    site.kwit("status").exits(2).says("has been moved to postgres://127.0.0.1");
    assert_whole(&at(site, &cluster.url())).await;

    let site = of_first_release(Some(&cluster), 0);
    let server = site.serve();
    site.kwit(&format!("move --to {OTHER}")).exits(2).says("another Kwit process is using postgres://");
    drop(server);
    let site = of_first_release(Some(&cluster), 0);
    site.kwit(&format!("move --to {OTHER}")).exits(0);
    site.kwit("status").exits(2).says("has been moved to sqlite:///");
    assert_whole(&at(site, OTHER)).await;
}

/// An attempt whose reply is lost is still reconciled, nothing is delivered twice, and cursors lead on.
async fn work_goes_on_after_a_move(url: &str) {
    let site = Site::new().with("KWIT_API__BUDGETS", "off");
    let peppol = repository("examples/peppol");
    site.kwit_with(&["send", &peppol]).exits(0);
    site.sandbox()
        .script(json!({"effect": {"slow_reply": {"by": "60s"}}, "route": "send_invoice", "count": 1}))
        .await;
    let server = site.serve();
    let (_, unsettled) = server.post("/invoices/xml", fa3(SELLER, "unsettled")).await;
    server.once(&unsettled, "sending").await;
    let sandbox = site.sandbox();
    let is_there = async || sandbox.numbers_taken_once().await.contains("unsettled").then_some(());
    crate::site::eventually("the call", is_there).await;
    let (page, events, key) =
        (server.get("/invoices?limit=1").await, server.get("/events").await, server.key.clone());
    site.kwit(&format!("move --to {url}")).exits(2).says("another Kwit process is using");
    drop(server);
    // The events are pruned, and the dead worker's lease has run out.
    sql(&site, "data/kwit.db", "DELETE FROM events; UPDATE accounts SET due_at = 0 WHERE leased = 1");

    site.kwit(&format!("move --to {url}")).exits(0);
    let site = at(site, url);
    let mut server = site.serve();
    server.key = key;
    let attempts = server.once(&unsettled, "accepted").await["attempts"].take();
    assert_eq!(attempts.as_array().unwrap().len(), 1);
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let rest = server.get(&format!("/invoices?cursor={}", text(&page["next"]))).await;
    assert_eq!(rest["items"].as_array().unwrap().len(), 2);
    let news = server.get(&format!("/events?type=invoice.accepted&cursor={}", text(&events["cursor"]))).await;
    assert_eq!(news["items"][0]["data"]["id"], unsettled["id"]);
    site.kwit_with(&["send", &peppol]).exits(0).says("2 handed in before");
    assert_eq!(sandbox.numbers_taken_once().await.len(), 1);
    assert_eq!(sandbox.get("/sandbox/ledger").await["peppol"].as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn work_goes_on_after_a_move_to_sqlite() {
    work_goes_on_after_a_move(OTHER).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL's server programs, found through pg_config"]
async fn work_goes_on_after_a_move_to_postgresql() {
    work_goes_on_after_a_move(&Cluster::new().url()).await;
}

#[test]
fn an_empty_database_is_refused_beside_a_store() {
    let site = Site::new();
    site.kwit("move").exits(2).says("give another database with `--to`");
    site.kwit(&format!("move --to {OTHER}")).exits(2).says("there is nothing to move");
    site.write("a.xml", fa3(SELLER, "FV/1"));
    site.kwit("send --no-wait a.xml").exits(3);
    let refusal = site.kwit("move --to mysql://user:hush@host").exits(2).says("postgres://");
    assert!(!refusal.err.contains("hush"));

    let site = at(site, OTHER);
    for command in ["send a.xml", "status", "doctor", "serve --listen 127.0.0.1:0"] {
        site.kwit(command).exits(2).says("has never been moved. Run `kwit move`");
    }
    assert!(!site.path("other.db").exists());
    assert!(site.kwit("move --json").exits(0).row()["to"].as_str().unwrap().ends_with("/other.db"));
    site.kwit("send a.xml").exits(0).says("1 handed in before");
    site.kwit("move").exits(0).says("already");
    assert_eq!(site.path("other.db").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    site.kwit("move --to sqlite://data/kwit.db").exits(2).says("has the old copy");
    site.kwit("move --to sqlite://data/../other.db").exits(2).says("has a store in it already");
    site.kwit("move --to sqlite://missing/new.db").exits(2).says("missing/new.db cannot be used");

    // The old store is deleted, and a script lacks the setting.
    std::fs::remove_file(site.path("data/kwit.db")).unwrap();
    let site = at(site, "");
    site.kwit("send a.xml").exits(2).says("other.db. Check `database_url`");
    at(site, "sqlite://mistyped.db").kwit("status").exits(2).says("other.db. Check `database_url`");
}

#[test]
fn a_store_that_was_left_behind_is_not_merged_and_the_doctor_names_it() {
    let site = at(Site::new(), OTHER);
    site.kwit("clients create later").exits(0);
    let site = at(site, "");
    site.kwit("clients create earlier").exits(2).says("has had one at sqlite:///");
    std::fs::remove_file(site.path("data/last-store")).unwrap();
    site.kwit("clients create earlier").exits(0);
    site.kwit(&format!("move --to {OTHER}")).exits(2).says("other.db has a store in it already");
    site.kwit("clients list").exits(0).says("earlier");
    at(site, OTHER).kwit("doctor").says("has a store that was never moved");
}

/// At no point may both stores open, and the same command finishes the move.
#[tokio::test]
async fn a_move_that_is_cut_short_is_finished_by_running_it_again() {
    let site = of_first_release(None, 0);
    let status_at = |url: &str| {
        let mut status = site.command(crate::site::KWIT);
        String::from_utf8(status.env("KWIT_DATABASE_URL", url).arg("status").output().unwrap().stderr)
            .unwrap()
    };
    // An empty store elsewhere, which loses a row or refuses a write when it is told to.
    let mut create = site.command(crate::site::KWIT);
    assert!(
        create
            .env("KWIT_DATABASE_URL", OTHER)
            .args(["status", "--data-dir", "elsewhere"])
            .output()
            .unwrap()
            .status
            .success()
    );
    let sabotage =
        |trigger: &str| sql(&site, "other.db", &format!("DROP TRIGGER IF EXISTS fault; {trigger}"));
    let move_on = || site.kwit(&format!("move --to {OTHER}"));

    sabotage(
        "CREATE TRIGGER fault AFTER INSERT ON receipts BEGIN UPDATE receipts SET bytes = x'00' WHERE invoice = 2; END",
    );
    move_on().exits(2).says("the copy of the table `receipts` differs");
    assert_eq!(status_at(""), "");
    assert!(status_at(OTHER).contains("has not finished"));

    let is_last_step = "old.name = 'arriving_by' AND EXISTS (SELECT 1 FROM invoices)";
    sabotage(&format!(
        "CREATE TRIGGER fault BEFORE DELETE ON settings WHEN {is_last_step} BEGIN SELECT RAISE(ABORT, 'cut'); END"
    ));
    move_on().exits(2).says("run `kwit move` again");
    assert!(status_at("").contains("has been moved"));
    assert!(status_at(OTHER).contains("has not finished"));

    sabotage("");
    move_on().exits(0).says("is finished");
    assert_whole(&at(site, OTHER)).await;
}

#[test]
fn a_target_is_a_file_whatever_its_name() {
    let site = Site::new();
    site.kwit("clients create acme").exits(0);
    site.kwit("move --to sqlite://:memory:").exits(0);
    at(site, "sqlite://:memory:").kwit("clients list").exits(0).says("acme");
}

#[test]
fn a_store_that_has_only_invoices_added_by_hand_is_not_empty() {
    let (source, target) = (Site::new(), Site::new());
    for site in [&source, &target] {
        site.kwit_with(&["inbox", "add", &repository("examples/fa3/domestic.xml")]).exits(0);
    }
    let taken = source.kwit(&format!("move --to sqlite://{}", target.path("data/kwit.db").display()));
    assert_ne!(taken.code, 0, "{}", taken.err);
    source.kwit("move --to sqlite://new.db").exits(0);
    at(source, "sqlite://new.db").kwit("inbox --no-sync").exits(0).says("FV/101/12/2026");
}

#[test]
fn a_store_that_has_gone_is_not_replaced_by_an_empty_one() {
    let site = Site::new();
    site.kwit("clients create acme").exits(0);
    std::fs::remove_file(site.path("data/kwit.db")).unwrap();
    for _ in 0..2 {
        site.kwit("status").exits(2).says("restore a backup");
    }
    std::fs::remove_file(site.path("data/last-store")).unwrap();
    site.kwit("status").exits(0);
    // One that nothing was put in is no loss.
    at(site, OTHER).kwit("status").exits(0);
}
