//! Backups, and stores that are put back behind the network.

use std::{collections::BTreeMap, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};

use crate::{
    postgres::Cluster,
    site::{KWIT, SELLER, Site, fa3, repository},
};

/// Spares these tests the wait for quota, which the simulation checks.
const NO_WAIT: &str = "--down-since 2020-01-01T00:00:00Z";

fn queue(site: &Site) {
    (0..20).for_each(|at| site.write(&format!("in/{at:02}.xml"), fa3(SELLER, &format!("FV/{at}"))));
    site.kwit("send --no-wait in").exits(3);
}

fn deliver(site: &Site, flags: &str) -> Vec<Value> {
    let rows = site.kwit(&format!("send --json in{flags}")).exits(0).rows();
    rows.iter().map(|row| json!([row["id"], row["state"], row["network_id"]])).collect()
}

#[tokio::test]
async fn what_was_queued_at_the_backup_ends_under_its_first_number() {
    let network = Site::new();
    let ksef = network.sandbox();
    let site = Site::new().with("KWIT_KSEF__URL", &format!("{}/v2", ksef.url));
    queue(&site);
    site.kwit("backup copy").exits(0);
    let filed = deliver(&site, "");
    site.write("later.xml", fa3(SELLER, "later"));
    let later = site.kwit("send --json later.xml").exits(0).row();

    site.kwit("doctor --data-dir copy").exits(0).says("is a backup from");
    let id = filed[0][0].as_str().unwrap();
    site.kwit(&format!("cancel {id} --data-dir copy")).exits(1).says("may have reached the network");
    site.kwit(&format!("restored --data-dir copy {NO_WAIT}")).exits(0);
    assert_eq!(deliver(&site, " --data-dir copy --receipts receipts"), filed);
    let again = site.kwit("send --json later.xml --data-dir copy").exits(0).row();
    assert!(again["id"] != later["id"] && again["network_id"] == later["network_id"], "{again}");

    let ledger = ksef.get("/sandbox/ledger").await;
    let copies = ledger["copies"].as_array().unwrap();
    assert_eq!((copies.len(), copies.iter().filter(|it| it["outcome"] == "accepted").count()), (42, 21));
}

#[tokio::test]
async fn a_backup_made_while_serving_holds_all_that_was_acknowledged() {
    let site = Site::new().with("KWIT_API__BUDGETS", "off");
    let server = site.serve();
    let hand_in = async |at: u64| server.post("/invoices/xml", fa3(SELLER, &format!("FV/{at}"))).await.0;
    for at in 0..30 {
        assert_eq!(hand_in(at).await, 202);
    }
    let mut command = site.command(KWIT);
    let mut backup = command.args(["backup", "copy"]).stdout(std::process::Stdio::null()).spawn().unwrap();
    let mut handed_in = 30;
    while backup.try_wait().unwrap().is_none() {
        assert_eq!(hand_in(handed_in).await, 202);
        handed_in += 1;
    }
    assert!(backup.wait().unwrap().success());

    let files = std::fs::read_dir(site.path("copy")).unwrap().map(Result::unwrap);
    let modes: BTreeMap<_, _> =
        files.map(|file| (file.file_name(), file.metadata().unwrap().permissions().mode() & 0o777)).collect();
    assert_eq!(modes, ["kwit.db", "sandbox.db", "secret.key"].map(|name| (name.into(), 0o600)).into());
    let states = site.kwit("status --json --data-dir copy").exits(0).row()["states"].clone();
    let counted: u64 = states.as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum();
    let listed = site.kwit("export --format csv -o - --data-dir copy").exits(0).out.lines().count() - 1;
    assert!((30..=handed_in).contains(&counted) && counted == listed as u64, "{counted} and {listed}");
}

#[test]
fn a_network_that_would_file_a_copy_is_not_sent_one() {
    let site = Site::new();
    let file = repository("examples/ro/domestic.xml");
    site.kwit_with(&["send", "--no-wait", &file]).exits(3);
    site.kwit("backup copy").exits(0);
    site.kwit(&format!("restored --data-dir copy {NO_WAIT}")).exits(0);
    site.kwit_with(&["send", "--data-dir", "copy", &file]).exits(1).says("restored-backup");
    site.kwit_with(&["send", &file]).exits(0);
}

#[test]
fn what_a_restored_store_will_send_is_listed_and_can_be_withdrawn() {
    let site = Site::new();
    site.write("a.xml", fa3(SELLER, "FV/1"));
    site.kwit_with(&["send", "--no-wait", "a.xml", &repository("examples/ro/domestic.xml")]).exits(3);
    site.kwit("backup copy").exits(0);

    let listed = site.kwit("restored --json --data-dir copy").exits(0).says("--elsewhere").row();
    assert_eq!(listed["number"], "FV/1");
    site.kwit(&format!("resolve {} --elsewhere --data-dir copy", listed["id"].as_str().unwrap())).exits(0);
    assert_eq!(site.kwit("restored --data-dir copy").exits(0).out, "");
}

fn copy_folder(site: &Site, from: &str, to: &str) {
    assert!(site.command("cp").args(["-a", from, to]).status().unwrap().success());
}

#[test]
fn a_copied_store_is_noticed_and_holds_only_what_it_had_yet_to_send() {
    let site = Site::new();
    let [queued, later] =
        ["goods.xml", "services.json"].map(|name| repository(&format!("examples/peppol/{name}")));
    site.write("ksef.xml", fa3(SELLER, "FV/1"));
    site.kwit_with(&["send", "--no-wait", &queued, "ksef.xml"]).exits(3);
    copy_folder(&site, "data", "copy");

    site.kwit_with(&["send", "--data-dir", "copy", &queued])
        .exits(1)
        .says("is a copy")
        .says("restored-backup");
    let rest =
        site.kwit_with(&["send", "--data-dir", "copy", "--timeout", "1m", "ksef.xml", &later]).exits(0);
    assert!(!rest.err.contains("is a copy"));

    std::fs::rename(site.path("data"), site.path("renamed")).unwrap();
    site.kwit("move --data-dir renamed --to sqlite://moved.db").exits(0);
    let site = site.with("KWIT_DATABASE_URL", "sqlite://moved.db");
    site.kwit_with(&["send", "--data-dir", "renamed", &queued]).exits(0);
}

#[test]
#[ignore = "needs PostgreSQL's server programs, found through pg_config"]
fn a_restored_dump_is_noticed() {
    let cluster = Cluster::new();
    let url = cluster.url();
    let (site, file) = (Site::new().with("KWIT_DATABASE_URL", &url), repository("examples/peppol/goods.xml"));
    site.kwit_with(&["send", "--no-wait", &file]).exits(3);
    let run = |line: String| assert!(site.command("sh").args(["-c", &line]).status().unwrap().success());
    run(format!("pg_dump --format=custom --file kwit.dump {url}"));
    site.kwit_with(&["send", &file]).exits(0);
    run(format!("pg_restore --clean --exit-on-error --dbname {url} kwit.dump"));
    site.kwit_with(&["send", &file]).exits(1).says("restored-backup");
}

#[test]
fn a_backup_replaces_nothing_and_is_never_of_nothing() {
    let site = Site::new();
    site.kwit("backup copy").exits(2).says("there is no store");
    site.kwit("status").exits(0);
    site.kwit("backup data").exits(2).says("is not empty");
    site.write("file", "");
    site.kwit("backup file").exits(2);

    let keyed = Site::new().with("KWIT_SECRET_KEY", &format!("{}=", "A".repeat(43)));
    keyed.kwit("status").exits(0);
    keyed.kwit("backup copy").exits(0).says("is not in the backup");
    assert!(!keyed.path("copy/secret.key").exists());
    keyed.kwit("status --data-dir copy").exits(0);
}

#[test]
#[ignore = "needs PostgreSQL's server programs, found through pg_config"]
fn the_manuals_steps_restore_postgresql() {
    let (cluster, site) = (Cluster::new(), Site::new());
    let (lost, restored) = (cluster.url(), format!("{}_restored", cluster.url()));
    let site = site.with("KWIT_DATABASE_URL", &lost);
    let run = |site: &Site, line: String| {
        assert!(site.command("sh").args(["-c", &line]).status().unwrap().success(), "{line}");
    };
    queue(&site);
    site.kwit("backup copy").exits(2).says("pg_dump");
    run(&site, format!("pg_dump --format=custom --file kwit.dump {lost}"));
    let filed = deliver(&site, "");

    run(&site, format!("createdb --maintenance-db {lost} postgres_restored"));
    run(&site, format!("pg_restore --no-owner --exit-on-error --dbname {restored} kwit.dump"));
    let site = site.with("KWIT_DATABASE_URL", &restored);
    site.kwit(&format!("restored {NO_WAIT}")).exits(0);
    site.kwit(&format!("cancel {}", filed[0][0].as_str().unwrap())).exits(1);
    assert_eq!(deliver(&site, ""), filed);
}
