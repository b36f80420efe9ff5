//! Upgrading a store of release 0.1, also when that is cut short.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::{
    postgres::Cluster,
    site::{KWIT, Process, SELLER, Site, eventually, fa3},
    stores::{assert_whole, of_first_release},
};

/// Enough for three chunks.
const COPIES: usize = 4500;

fn format_of(site: &Site, folder: &str) -> i64 {
    let store = rusqlite::Connection::open(site.path(folder).join("kwit.db")).unwrap();
    store.query_row("SELECT MAX(version) FROM migrations", [], |row| row.get(0)).unwrap()
}

async fn each(server: &Process, path: &str, field: &str) -> Vec<Value> {
    let items = server.get(path).await["items"].take();
    items.as_array().unwrap().iter().map(|item| item.pointer(field).unwrap().clone()).collect()
}

async fn assert_all_are_there(site: &Site) {
    assert_whole(site).await;
    let server = site.serve();
    assert_eq!(server.get("/summary").await["states"]["accepted"], 14 + COPIES);
    let (mut copies, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = server.get(&format!("/invoices?q=copy/&limit=1000{cursor}")).await;
        copies.extend(
            page["items"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| (it["number"].clone(), it["amounts"]["vat"].clone())),
        );
        let Some(next) = page["next"].as_str() else { break };
        cursor = format!("&cursor={next}");
    }
    let expected = (1000..1000 + COPIES).rev().map(|n| (json!(format!("COPY/{n}")), json!("369.10")));
    assert!(copies.into_iter().eq(expected));
    // A new invoice comes after them all.
    assert_eq!(server.post("/invoices/xml", fa3(SELLER, "new")).await.0, 422);
    assert_eq!(server.post("/invoices/xml?client=acme", fa3(SELLER, "new")).await.0, 202);
    assert_eq!(each(&server, "/invoices?limit=1", "/number").await, ["new"]);
}

async fn earlier_invoices_get_what_is_new(cluster: Option<&Cluster>) {
    let site = of_first_release(cluster, 0);
    site.kwit("status").exits(0).says("Upgrading the store: 0 of 19 invoices").says("19 of 19");
    assert_eq!(site.kwit("status").exits(0).err, "");
    let server = site.serve();
    for list in ["/invoices", "/inbox"] {
        assert_eq!(each(&server, list, "/amounts/gross").await, each(&server, list, "/total").await);
        let found = format!("{list}?buyer=111-111-11-11&number=FV/101/12/2026");
        let amounts = json!({
            "net": "800.00", "vat": "184.00", "gross": "984.00", "due": "984.00", "exchange_rate": null,
            "by_rate": [{"category": "standard", "rate": "23", "net": "800.00", "vat": "184.00"}],
        });
        assert_eq!(each(&server, &found, "/amounts").await, [amounts]);
        assert_eq!(each(&server, &found, "/due_date").await, ["2027-01-04"]);
    }
    assert_eq!(each(&server, "/invoices?q=KAWIARNIA&state=cancelled", "/number").await, ["withdrawn"]);
    assert_eq!(each(&server, "/inbox?q=przykladowa+palarnia", "/total").await, ["984.00"]);
    assert_eq!(each(&server, "/care?kind=blocked", "/code").await, ["buyer-not-registered"]);
}

#[tokio::test]
async fn earlier_invoices_get_what_is_new_on_sqlite() {
    earlier_invoices_get_what_is_new(None).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL's server programs, found through pg_config"]
async fn earlier_invoices_get_what_is_new_on_postgresql() {
    earlier_invoices_get_what_is_new(Some(&Cluster::new())).await;
}

#[tokio::test]
async fn an_upgrade_that_is_killed_carries_on() {
    let site = of_first_release(None, COPIES);
    let mut upgrading = site.command(KWIT).arg("status").stderr(Stdio::null()).spawn().unwrap();
    let store = rusqlite::Connection::open(site.path("data/kwit.db")).unwrap();
    let left = || store.query_row("SELECT COUNT(*) FROM old_invoices", [], |row| row.get::<_, i64>(0)).ok();
    eventually("the first chunk", async || left().filter(|&left| left < COPIES as i64)).await;
    upgrading.kill().unwrap();
    upgrading.wait().unwrap();
    assert!(left().is_some_and(|left| left > 0), "it had finished");
    drop(store);
    assert_all_are_there(&site).await;
}

#[tokio::test]
async fn an_upgrade_that_fills_the_disk_carries_on() {
    let site = of_first_release(None, COPIES);
    // A limit on file size fails writes as a full disk does. The first stops the change of tables, and the
    // second a chunk.
    for (blocks, format) in [(100, 9), (4000, 13)] {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" status");
        let cramped = site.command("sh").args(["-c", &script, KWIT]).output().unwrap();
        let said = String::from_utf8_lossy(&cramped.stderr);
        assert!(cramped.status.code() == Some(2) && said.contains("carries on from there"), "{said}");
        assert_eq!(format_of(&site, "data"), format);
    }
    assert_all_are_there(&site).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL's server programs, found through pg_config"]
async fn two_nodes_upgrade_together_and_outlast_a_crash_of_postgresql() {
    let cluster = Cluster::new();
    let site = of_first_release(Some(&cluster), COPIES);
    let start =
        || site.command(KWIT).arg("status").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut first = start();
    let is_under_way = "SELECT 1 FROM verdicts LIMIT 1";
    let ask =
        || site.command("psql").args(["-At", "-c", is_under_way, &cluster.url()]).output().unwrap().stdout;
    eventually("the first chunk", async || (ask() == b"1\n").then_some(())).await;
    assert!(cluster.crash());
    assert_eq!(first.wait().unwrap().code(), Some(2));
    cluster.start();
    assert_eq!([start(), start()].map(|mut node| node.wait().unwrap().code()), [Some(0); 2]);
    assert_all_are_there(&site).await;
}

#[test]
fn a_wrong_key_or_environment_leaves_the_store_as_it_was() {
    for (name, value) in
        [("KWIT_ENVIRONMENT", "test"), ("KWIT_SECRET_KEY", "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=")]
    {
        let site = of_first_release(None, 0).with(name, value);
        site.kwit("status").exits(2);
        assert_eq!(format_of(&site, "data"), 9);
    }
}

#[test]
fn nothing_is_upgraded_under_a_running_node_or_by_a_backup_or_a_failed_move() {
    let site = of_first_release(None, 0);
    site.kwit("backup kept").exits(0);
    site.kwit("move --to sqlite://data").exits(2).says("cannot be used");
    let store = rusqlite::Connection::open(site.path("data/kwit.db")).unwrap();
    for (at_work, gone) in [
        ("UPDATE nodes SET serves = 1, seen_at = unixepoch() * 1000000", "UPDATE nodes SET serves = 0"),
        (
            "UPDATE accounts SET leased = 1, due_at = (unixepoch() + 60) * 1000000",
            "UPDATE accounts SET due_at = 0",
        ),
    ] {
        store.execute(at_work, []).unwrap();
        site.kwit("status").exits(2).says("an earlier Kwit is still working on it");
        store.execute(gone, []).unwrap();
    }
    assert_eq!([format_of(&site, "data"), format_of(&site, "kept")], [9, 9]);
    site.kwit("status").exits(0);

    // The backup knows that it is one, so its queued invoice may be filed by now.
    let record: Value = serde_json::from_slice(&std::fs::read(site.path("record.json")).unwrap()).unwrap();
    let cancel = format!("cancel {}", record["queued"].as_str().unwrap());
    site.kwit(&format!("{cancel} --data-dir kept")).exits(1);
    site.kwit(&cancel).exits(0);
}

#[tokio::test]
async fn later_formats_are_not_upgraded_under_a_running_node_either() {
    let site = Site::new();
    let _server = site.serve();
    let store = rusqlite::Connection::open(site.path("data/kwit.db")).unwrap();
    eventually("its report", async || store.query_row("SELECT 1 FROM nodes", [], |_| Ok(())).ok()).await;
    store
        .execute("DELETE FROM migrations WHERE version = (SELECT MAX(version) FROM migrations)", [])
        .unwrap();
    site.kwit("status").exits(2).says("an earlier Kwit is still working on it");
}
