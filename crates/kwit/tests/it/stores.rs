//! Every release's stores must open whole. `tests/stores/README.md` says how one is kept.

use std::{fs::File, io::Write, path::Path};

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Map, Value, json};

use crate::{
    postgres::Cluster,
    site::{Process, SELLER, Site, fa3, repository},
};

const RELEASES: &[&str] = &["0.1.0", "0.2.0"];
const SECRET_KEY: &str = "a3dpdC1maXh0dXJlLWtleS1hbmQtbm90LXNlY3JldCE=";
/// What the API said of the store when it was made, and the key to ask again with.
const RECORD: &str = "record.json";
const DUMP: &str = "postgres.sql";
const EMPTY: &str = "DROP SCHEMA public CASCADE; CREATE SCHEMA public";
/// These follow the clock, or the workers' rounds.
const MOVING: &[&str] = &["last_used_at", "checked_at"];

/// A site on SQLite, or on the cluster.
fn site(cluster: Option<&Cluster>) -> Site {
    let url = cluster.map(Cluster::url).unwrap_or_default();
    let site = Site::new().with("KWIT_SECRET_KEY", SECRET_KEY).with("KWIT_API__BUDGETS", "off");
    site.with("KWIT_DATABASE_URL", &url)
}

fn archive_name(release: &str, cluster: Option<&Cluster>) -> String {
    let engine = if cluster.is_some() { "postgres" } else { "sqlite" };
    repository(&format!("crates/kwit/tests/stores/{release}-{engine}.zip"))
}

fn run(site: &Site, program: &str, arguments: &[&str]) {
    let output = site.command(program).args(arguments).output().unwrap();
    assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
}

/// Some of everything that a store holds.
async fn fill(site: &Site) {
    let example = |name: &str| repository(&format!("examples/{name}"));
    site.kwit(&format!("clients create acme --tax-id PL{SELLER}")).exits(0);
    site.write("token", "any");
    site.kwit(&format!("credentials add --client acme --nip {SELLER} --token-file token")).exits(0);
    for name in ["fa3", "json/01-domestic.json", "ro", "fr", "peppol", "de"] {
        let client = if matches!(name, "fa3" | "json/01-domestic.json") { "acme" } else { "local" };
        site.kwit_with(&["send", &example(name), "--client", client, "--receipts", "receipts"]).exits(0);
    }
    let goods = std::fs::read_to_string(example("peppol/services.json")).unwrap();
    site.write("nobody.json", goods.replace("0208:0888888895", "0088:0000000000000").replace("0518", "1"));
    site.kwit("send nobody.json").exits(1).says("buyer-not-registered");

    let sandbox = site.sandbox();
    for name in ["tax-rate", "invoice"] {
        let object = std::fs::read_to_string(example(&format!("stripe/{name}.json"))).unwrap();
        assert!(sandbox.post("/sandbox/stripe", object).await.0 < 300);
    }
    site.kwit_with(&["stripe", "connect", &example("stripe/settings.json")]).exits(0);
    site.kwit("stripe catch-up").exits(0);
    site.kwit("credentials add --nip 1111111111 --token-file token --sync").exits(0);
    site.kwit("inbox").exits(0);

    site.kwit("clients update acme --alert-email office@acme.example --alert-language pl").exits(0);
    site.kwit_with(&["clients", "update", "acme", "--logo", &example("copies/logo.png")]).exits(0);
    site.kwit_with(&[
        "send",
        &example("copies/consumer.json"),
        &example("copies/belgium.json"),
        "--client",
        "acme",
    ])
    .exits(0);
    site.kwit_with(&["send", &example("factur-x/france.json")]).exits(0);
    site.kwit_with(&["inbox", "add", &example("de/by-mail.xml")]).exits(0);

    site.write("withdrawn.xml", fa3(SELLER, "withdrawn"));
    let withdrawn = site.kwit("send --json --no-wait --client acme withdrawn.xml").exits(3).row();
    site.kwit(&format!("cancel {} --note mistyped", withdrawn["id"].as_str().unwrap())).exits(0);
}

/// A reply as JSON, or a file in Base64.
async fn ask(server: &Process, path: &str) -> Value {
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let reply = client.get(format!("{}{path}", server.url)).bearer_auth(&server.key).send().await.unwrap();
    assert_eq!(reply.status(), 200, "{path}");
    let is_file = path.ends_with("/document") || path.ends_with("/receipt");
    if is_file { STANDARD.encode(reply.bytes().await.unwrap()).into() } else { reply.json().await.unwrap() }
}

async fn answers(server: &Process) -> Map<String, Value> {
    let mut paths = vec!["/clients/local/stripe".to_owned()];
    for (list, id, files) in [
        ("/invoices", "id", &["/document", "/receipt"][..]),
        ("/inbox", "id", &["/document"]),
        ("/clients", "name", &[]),
        ("/credentials", "id", &[]),
        ("/webhooks", "id", &[]),
        ("/copies", "id", &[]),
        ("/responses", "id", &[]),
        ("/clients/local/stripe/documents", "id", &[]),
    ] {
        let items = ask(server, list).await["items"].as_array().unwrap().clone();
        assert!(!items.is_empty(), "{list} is empty");
        for item in &items {
            let path = format!("{list}/{}", item[id].as_str().unwrap());
            let has = |file: &&&str| **file != "/receipt" || item["state"] == "accepted";
            paths.extend(files.iter().filter(has).map(|file| format!("{path}{file}")));
            paths.push(path);
        }
    }
    let mut answers = Map::new();
    for path in paths {
        let mut answer = ask(server, &path).await;
        // A credential's warnings are not stored, but worked out from the date.
        if path.starts_with("/credentials/") {
            answer.as_object_mut().unwrap().remove("warnings");
        }
        answers.insert(path, answer);
    }
    answers
}

/// Fills a store with this build, and packs it with its record.
async fn make(cluster: Option<&Cluster>, to: &Path) {
    let site = site(cluster);
    fill(&site).await;
    let mut server = site.serve();
    let hook = json!({ "url": "https://billing.example/kwit", "disabled": true });
    assert_eq!(server.post("/webhooks", hook).await.0, 201);
    let received = format!("/inbox/{}", server.get("/inbox").await["items"][0]["id"].as_str().unwrap());
    assert_eq!(server.post(&format!("{received}/responses"), json!({ "status": "accepted" })).await.0, 201);
    let marks = json!({ "ids": [&received["/inbox/".len()..]], "booked": true, "note": "Account 6100" });
    assert_eq!(server.post("/inbox/marks", marks).await.0, 200);
    let answers = answers(&server).await;
    let key = server.key.clone();
    server.signal("TERM");
    assert_eq!(server.wait(), Some(0));

    site.write("queued.xml", fa3(SELLER, "queued"));
    let queued = site.kwit("send --json --no-wait --client acme queued.xml").exits(3).row();
    site.write(RECORD, json!({ "key": key, "queued": queued["id"], "answers": answers }).to_string());
    if let Some(cluster) = cluster {
        run(&site, "pg_dump", &["--no-owner", "--file", DUMP, &cluster.url()]);
    }
    // It holds only the path of this temporary store.
    std::fs::remove_file(site.path("data/last-store")).unwrap();
    let data = std::fs::read_dir(site.path("data")).unwrap();
    let data = data.map(|file| format!("data/{}", file.unwrap().file_name().display()));
    let mut archive = zip::ZipWriter::new(File::create(to).unwrap());
    for name in data.chain([RECORD.to_owned()]).chain(cluster.map(|_| DUMP.to_owned())) {
        archive.start_file(&name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(&std::fs::read(site.path(&name)).unwrap()).unwrap();
    }
    archive.finish().unwrap();
}

/// Later releases may add fields, and lists may grow at their end.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (name, value) in then.iter().filter(|(name, _)| !MOVING.contains(&name.as_str())) {
                let place = format!("{place} {name}");
                assert_holds(now.get(name).unwrap_or_else(|| panic!("{place} is gone")), value, &place);
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() >= then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then, place));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

/// A site with the store of an archive.
fn unpacked(cluster: Option<&Cluster>, archive: &Path) -> Site {
    let site = site(cluster);
    zip::ZipArchive::new(File::open(archive).unwrap()).unwrap().extract(site.path("")).unwrap();
    if let Some(cluster) = cluster {
        run(&site, "psql", &["-v", "ON_ERROR_STOP=1", "-c", EMPTY, "-f", DUMP, &cluster.url()]);
    }
    site
}

/// A site with the store of release 0.1, and `copies` more invoices in it.
pub fn of_first_release(cluster: Option<&Cluster>, copies: usize) -> Site {
    let site = unpacked(cluster, archive_name(RELEASES[0], cluster).as_ref());
    if copies > 0 {
        let sql = include_str!("../stores/copies.sql").replace("COPIES", &copies.to_string());
        match cluster {
            Some(cluster) => run(&site, "psql", &["-v", "ON_ERROR_STOP=1", "-c", &sql, &cluster.url()]),
            None => {
                rusqlite::Connection::open(site.path("data/kwit.db")).unwrap().execute_batch(&sql).unwrap()
            }
        }
    }
    site
}

/// The store says all that its record has, and delivers the invoice that was left queued.
pub async fn assert_whole(site: &Site) {
    let record: Value = serde_json::from_slice(&std::fs::read(site.path(RECORD)).unwrap()).unwrap();
    let mut server = site.serve();
    server.key = record["key"].as_str().unwrap().to_owned();
    for (path, then) in record["answers"].as_object().unwrap() {
        assert_holds(&ask(&server, path).await, then, path);
    }
    // A register goes by what an upgrade has read from the documents.
    let sales = server.get("/register?client=acme&month=2026-12&limit=1000").await;
    let mut sold = sales["items"].as_array().unwrap().iter().map(|it| &it["jpk"]);
    assert!(sold.any(|it| it["DataSprzedazy"] == "2026-12-18" && it["K_20"] == "356.50"));
    // This needs the sealed credential, and the old number must still be known.
    server.once(&json!({ "id": record["queued"] }), "accepted").await;
    let other = fa3(SELLER, "FV/101/12/2026") + "\n";
    assert_eq!(server.post("/invoices/xml?client=acme", other).await.0, 409);
}

async fn every_store_opens_whole(cluster: Option<&Cluster>) {
    let folder = tempfile::tempdir().unwrap();
    let (version, own) = (env!("CARGO_PKG_VERSION"), folder.path().join("own.zip"));
    make(cluster, &own).await;
    assert_whole(&unpacked(cluster, &own)).await;
    if std::env::var_os("KWIT_RELEASE").is_some() {
        assert!(!RELEASES.contains(&version), "{version} is released, and its stores stay as they are");
        std::fs::copy(own, archive_name(version, cluster)).unwrap();
    }
    for release in RELEASES {
        assert_whole(&unpacked(cluster, archive_name(release, cluster).as_ref())).await;
    }
}

#[tokio::test]
async fn on_sqlite() {
    every_store_opens_whole(None).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL's server programs, found through pg_config"]
async fn on_postgresql() {
    every_store_opens_whole(Some(&Cluster::new())).await;
}
