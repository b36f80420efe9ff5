//! Watched folders, used as a billing program and its people use them.

use std::{
    collections::BTreeSet,
    fs,
    io::Write,
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    time::Duration,
};

use kwit_store::testing::Database;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::site::{Process, SELLER, Site, eventually, fa3, repository};

const SETTINGS: &str = "[[watch]]\npath = \"in\"\nsettle = \"100ms\"\n";

/// `more` goes into the folder's table.
fn watching(site: Site, more: &str) -> Site {
    site.write("kwit.toml", format!("{SETTINGS}{more}"));
    fs::create_dir_all(site.path("in")).unwrap();
    site.with("KWIT_API__BUDGETS", "off").with("KWIT_WORKER__LEASE", "2s")
}

/// With a network that outlives the server.
fn with_network(site: Site, ksef: &Process) -> Site {
    site.with("KWIT_KSEF__URL", &format!("{}/v2", ksef.url))
}

fn invoice(number: &str) -> String {
    fa3(SELLER, number)
}

fn invalid(number: &str) -> String {
    invoice(number).replace("<KodWaluty>PLN", "<KodWaluty>ZLOTY")
}

fn json_invoice(number: &str) -> Value {
    let mut invoice: Value = serde_json::from_str(include_str!("../cases/original-net.json")).unwrap();
    invoice["number"] = number.into();
    invoice
}

fn zip(entries: &[(&str, String)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in entries {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn names(site: &Site, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(site.path(folder)).into_iter().flatten();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}

async fn file(site: &Site, path: &str) -> Vec<u8> {
    eventually(path, async || fs::read(site.path(path)).ok()).await
}

async fn text(site: &Site, path: &str) -> String {
    String::from_utf8(file(site, path).await).unwrap()
}

async fn gone(site: &Site, path: &str) {
    eventually(path, async || site.path(path).symlink_metadata().is_err().then_some(())).await;
}

/// The result under `name`, once it says `state` of the invoice `number`.
async fn result(site: &Site, name: &str, state: &str, number: impl Into<Value>) -> Value {
    let (path, number) = (site.path(&format!("in/results/{name}.result.json")), number.into());
    eventually(&format!("{name} {state} {number}"), async || {
        // Never in part.
        let result: Value = serde_json::from_slice(&fs::read(&path).ok()?).unwrap();
        (result["state"] == state && result["number"] == number).then_some(result)
    })
    .await
}

/// The care list, once its codes are these.
async fn care(server: &Process, codes: &[&str]) -> Vec<Value> {
    eventually(&format!("care for {codes:?}"), async || {
        let mut items = server.get("/care").await["items"].as_array().unwrap().clone();
        items.sort_by_key(|it| it["code"].to_string());
        items.iter().map(|it| &it["code"]).eq(codes).then_some(items)
    })
    .await
}

async fn alert(server: &Process, code: &str) -> Value {
    eventually(&format!("an alert of {code}"), async || {
        server.get("/alerts").await["items"].as_array().unwrap().iter().find(|it| it["code"] == code).cloned()
    })
    .await
}

async fn numbers(server: &Process) -> Vec<String> {
    let page = server.get("/invoices?limit=1000").await;
    let mut numbers: Vec<_> = page["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["number"].as_str().unwrap().to_owned())
        .collect();
    numbers.sort();
    numbers
}

/// Returns once the watcher has been round since the call, and has had time for all that was there.
async fn after_a_round(site: &Site, number: &str) {
    site.write(&format!("in/{number}.xml"), invoice(number));
    file(site, &format!("in/results/{number}.xml.receipt.xml")).await;
}

#[tokio::test]
async fn a_file_moves_aside_and_its_results_appear_once_under_its_name() {
    let site = watching(Site::new(), "metadata = { source = \"erp\" }");
    fs::set_permissions(site.path("in"), fs::Permissions::from_mode(0o1770)).unwrap();
    let server = site.serve();
    site.write("in/FV 1.XML", invoice("FV/1"));

    let accepted = result(&site, "FV 1.XML", "accepted", "FV/1").await;
    assert_eq!(
        (&accepted["external_id"], &accepted["metadata"]["source"]),
        (&json!("FV 1.XML"), &json!("erp"))
    );
    let number = fs::read_to_string(site.path("in/results/FV 1.XML.number.txt")).unwrap();
    assert!(accepted["network_id"] == number && number.starts_with(SELLER));
    assert!(fs::read(site.path("in/results/FV 1.XML.pdf")).unwrap().starts_with(b"%PDF-"));
    assert!(text(&site, "in/results/FV 1.XML.receipt.xml").await.contains(&number));
    assert_eq!(text(&site, "in/taken/FV 1.XML").await, invoice("FV/1"));
    assert_eq!(names(&site, "in"), [".kwit", "refused", "results", "taken"]);
    let mode = |path| fs::metadata(site.path(path)).unwrap().permissions().mode() & 0o7777;
    assert_eq!((mode("in/results"), mode("in/results/FV 1.XML.pdf")), (0o770, 0o660));

    fs::remove_dir_all(site.path("in/results")).unwrap();
    drop(server);
    let server = site.serve();
    after_a_round(&site, "next").await;
    assert!(names(&site, "in/results").iter().all(|name| name.starts_with("next.xml.")));

    // A program that asks again is answered again, about the same invoice.
    site.write("in/FV 1.XML", invoice("FV/1"));
    assert_eq!(result(&site, "FV 1.XML", "accepted", "FV/1").await["id"], accepted["id"]);
    assert_eq!(numbers(&server).await, ["FV/1", "next"]);
}

#[tokio::test]
async fn every_kind_of_file_and_name_is_taken_as_send_takes_it() {
    let site = watching(Site::new(), "");
    let utf16 = format!("\u{feff}{}", invoice("utf16").replace("UTF-8", "UTF-16"));
    let long = format!("{}.xml", "ż".repeat(125));
    site.write("in/bom.xml", format!("\u{feff}{}", invoice("bom")));
    site.write("in/utf16.xml", utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    site.write("in/-a\n*.Json", json_invoice("json").to_string());
    site.write(&format!("in/{long}"), invoice("long"));
    fs::write(site.path("in").join(std::ffi::OsStr::from_bytes(b"\xbf.xml")), invoice("cp1250")).unwrap();
    site.write("in/l.jsonl", format!("{}\n{}", json_invoice("line1"), json_invoice("line2")));
    site.write("in/z.zip", zip(&[("../a/b.xml", invoice("zip1")), ("../a_b.xml", invoice("zip2"))]));
    let left_alone = [".hidden.xml", "a.xml.part", "a.xml.tmp", "b.tmp.xml", "~$a.xml"];
    left_alone.iter().for_each(|name| site.write(&format!("in/{name}"), invoice("never")));
    site.write("in/notes.txt", "Call the buyer.");
    site.write("in/plain.pdf", "%PDF-1.4\n%%EOF\n");
    let server = site.serve();

    result(&site, "-a\n*.Json", "accepted", "json").await;
    result(&site, "l.jsonl/line 2", "accepted", "line2").await;
    result(&site, "z.zip/_a_b.xml", "accepted", "zip1").await;
    result(&site, "z.zip/_a_b.xml~2", "accepted", "zip2").await;
    file(&site, &format!("in/taken/{long}")).await;
    let has_number = |name: &&String| name.ends_with(".number.txt");
    eventually("all numbers", async || {
        (names(&site, "in/results").iter().filter(has_number).count() == 5).then_some(())
    })
    .await;
    assert!(site.path("in/results").join(std::ffi::OsStr::from_bytes(b"\xbf.xml.number.txt")).exists());
    assert_eq!(
        numbers(&server).await,
        ["bom", "cp1250", "json", "line1", "line2", "long", "utf16", "zip1", "zip2"]
    );
    assert!(left_alone.iter().all(|name| site.path("in").join(name).exists()));
    site.kwit("folders").exits(0).says("Left alone: notes.txt.").says("Left alone: plain.pdf.");

    fs::rename(site.path("in/a.xml.part"), site.path("in/a.xml")).unwrap();
    result(&site, "a.xml", "accepted", "never").await;
}

#[tokio::test]
async fn a_file_that_stops_halfway_stays_is_told_of_and_is_taken_when_it_is_whole() {
    let site = watching(Site::new(), "");
    let server = site.serve();
    let (whole, mut open) = (invoice("slow"), fs::File::create(site.path("in/slow.xml")).unwrap());
    let (first, rest) = whole.as_bytes().split_at(whole.find("<FaWiersz>").unwrap());
    open.write_all(first).unwrap();

    let entry = care(&server, &["file-unfinished"]).await.remove(0);
    assert!(entry["file"]["number"] == "slow" && entry["deadline_at"].is_string(), "{entry}");
    assert!(text(&site, "in/slow.xml.reasons.txt").await.contains("stops before its end"));
    after_a_round(&site, "other").await;
    for piece in rest.chunks(300) {
        fs::OpenOptions::new().append(true).open(site.path("in/slow.xml")).unwrap().write_all(piece).unwrap();
        sleep(Duration::from_millis(150)).await;
    }
    result(&site, "slow.xml", "accepted", "slow").await;
    care(&server, &[]).await;
    gone(&site, "in/slow.xml.reasons.txt").await;

    // JSON Lines look whole after every line.
    let mut lines = fs::File::create(site.path("in/l.jsonl")).unwrap();
    writeln!(lines, "{}", json_invoice("line1")).unwrap();
    file(&site, "in/taken/l.jsonl").await;
    writeln!(lines, "{}", json_invoice("line2")).unwrap();
    result(&site, "l.jsonl/line 2", "accepted", "line2").await;
    assert_eq!(numbers(&server).await, ["line1", "line2", "other", "slow"]);
}

#[tokio::test]
async fn a_name_that_is_used_again_belongs_to_the_latest_file_and_loses_nothing() {
    let site = watching(Site::new(), "");
    let server = site.serve();
    site.write("in/export.xml", invoice("first"));
    let first = result(&site, "export.xml", "accepted", "first").await;
    for (content, number) in [(invalid("second"), json!("second")), ("no XML".to_owned(), Value::Null)] {
        site.write("in/export.xml", content);
        result(&site, "export.xml", "refused", number).await;
        assert_eq!(names(&site, "in/results"), ["earlier", "export.xml.result.json"]);
    }
    site.write("in/export.xml", invoice("third"));
    result(&site, "export.xml", "accepted", "third").await;
    after_a_round(&site, "next").await;

    let earlier = names(&site, "in/results/earlier").remove(0);
    assert_eq!(
        first["network_id"],
        text(&site, &format!("in/results/earlier/{earlier}/export.xml.number.txt")).await
    );
    file(&site, &format!("in/results/earlier/{earlier}/export.xml.receipt.xml")).await;
    assert_eq!(text(&site, &format!("in/taken/earlier/{earlier}/export.xml")).await, invoice("first"));
    // Neither refused file has been mended by another invoice under its name.
    let entries = care(&server, &["invalid-invoice"; 2]).await;
    let second = entries.iter().find(|it| it["file"]["number"] == "second").unwrap();
    let path = second["file"]["path"].as_str().unwrap();
    assert_eq!(fs::read_to_string(path).unwrap(), invalid("second"));

    fs::write(path, invoice("second")).unwrap();
    care(&server, &["invalid-invoice"]).await;
    after_a_round(&site, "last").await;
    assert_eq!(numbers(&server).await, ["first", "last", "next", "second", "third"]);
    result(&site, "export.xml", "accepted", "third").await;
}

#[tokio::test]
async fn a_file_that_is_replaced_while_it_is_read_keeps_its_own_results() {
    let site = watching(Site::new(), "");
    let _server = site.serve();
    for number in 0..6 {
        site.write("in/export.xml", invoice(&number.to_string()));
        while site.path("in/export.xml").exists() {
            sleep(Duration::from_millis(1)).await;
        }
    }
    result(&site, "export.xml", "accepted", "5").await;
    let earlier = names(&site, "in/taken/earlier");
    assert_eq!(earlier.len(), 5);
    for (number, id) in earlier.iter().enumerate() {
        result(&site, &format!("earlier/{id}/export.xml"), "accepted", number.to_string()).await;
        assert_eq!(
            text(&site, &format!("in/taken/earlier/{id}/export.xml")).await,
            invoice(&number.to_string())
        );
    }
}

async fn refused_files_need_care_until_they_are_mended(site: Site) {
    let site = watching(site, "");
    let ways = ["api", "deleted", "dismissed", "edited", "renamed", "same"];
    ways.iter().for_each(|name| site.write(&format!("in/{name}.xml"), invalid(name)));
    site.write("in/garbage.xml", "a;b;c");
    let server = site.serve();

    let refused = result(&site, "same.xml", "refused", "same").await;
    assert_eq!(refused["findings"][0]["path"], "/Faktura/Fa/KodWaluty");
    let reasons = text(&site, "in/refused/same.xml.reasons.txt").await;
    assert!(reasons.contains("KodWaluty") && reasons.contains("Deadline: "), "{reasons}");
    let entries = care(&server, &["invalid-invoice"; 7]).await;
    site.kwit("care --kind file").exits(0).says("in/refused/same.xml").says("KodWaluty");
    eventually("an alert with the deadline", async || {
        let alerts = server.get("/alerts").await;
        let tells = |it: &Value| it["code"] == "invalid-invoice" && it["deadline_at"].is_string();
        alerts["items"].as_array().unwrap().iter().any(tells).then_some(())
    })
    .await;

    // Refused again, it is still one entry.
    site.write("in/same.xml", invalid("same").replace("ZLOTY", "ZL"));
    eventually("the first try replaced", async || {
        (server.get("/folders/files?state=replaced").await["items"][0]["name"] == "same.xml").then_some(())
    })
    .await;
    care(&server, &["invalid-invoice"; 7]).await;

    let id = entries.iter().find(|it| it["file"]["name"] == "dismissed.xml").unwrap()["file"]["id"]
        .as_str()
        .unwrap();
    site.kwit(&format!("folders dismiss {id} --note draft")).exits(0);
    site.kwit(&format!("folders retry {id}")).exits(1).says("drop it again");
    assert_eq!(server.post("/invoices/xml", invoice("api")).await.0, 202);
    fs::remove_file(site.path("in/refused/deleted.xml")).unwrap();
    site.write("in/refused/edited.xml", invoice("edited"));
    site.write("in/renamed (2).xml", invoice("renamed"));
    site.write("in/same.xml", invoice("same"));
    site.write("in/garbage.xml", invoice("garbage"));

    care(&server, &[]).await;
    for name in ["edited", "same", "garbage"] {
        result(&site, &format!("{name}.xml"), "accepted", name).await;
    }
    assert_eq!(numbers(&server).await, ["api", "edited", "garbage", "renamed", "same"]);
    eventually("a tidy folder", async || (names(&site, "in/refused") == ["closed", "earlier"]).then_some(()))
        .await;
    let dismissed = site.kwit("folders files --state dismissed --json").exits(0).row();
    assert_eq!(fs::read_to_string(dismissed["path"].as_str().unwrap()).unwrap(), invalid("dismissed"));
    assert_eq!(site.kwit("folders files --state removed --json").exits(0).row()["name"], "deleted.xml");
}

#[tokio::test]
async fn refused_files_need_care_until_they_are_mended_on_sqlite() {
    refused_files_need_care_until_they_are_mended(Site::new()).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL, named by KWIT_TEST_POSTGRES"]
async fn refused_files_need_care_until_they_are_mended_on_postgres() {
    let database = Database::postgres();
    refused_files_need_care_until_they_are_mended(Site::on(&database)).await;
}

#[tokio::test]
async fn an_archive_is_refused_only_for_its_bad_entries() {
    let site = watching(Site::new(), "");
    let server = site.serve();
    let batch = |b: String, c: String| zip(&[("a.xml", invoice("a")), ("b.xml", b), ("c.xml", c)]);
    site.write("in/z.zip", batch(invalid("b"), "no XML".to_owned()));
    let first = result(&site, "z.zip/a.xml", "accepted", "a").await;
    result(&site, "z.zip/b.xml", "refused", "b").await;
    assert!(text(&site, "in/refused/z.zip.reasons.txt").await.contains("z.zip, c.xml, was refused."));
    care(&server, &["invalid-invoice"; 2]).await;

    site.write("in/z.zip", batch(invoice("b"), invoice("c")));
    result(&site, "z.zip/c.xml", "accepted", "c").await;
    assert_eq!(result(&site, "z.zip/a.xml", "accepted", "a").await["id"], first["id"]);
    care(&server, &[]).await;
}

#[tokio::test]
async fn a_correction_meets_its_original_and_a_pdf_gives_way_to_its_twin() {
    let site = watching(Site::new(), "");
    let pdf = fs::read(repository("crates/kwit/tests/cases/zugferd-german-seller-en16931.pdf")).unwrap();
    let inside = kwit_documents::embedded_invoice(&pdf).unwrap();
    let number = kwit_documents::routing(&pdf).unwrap().number;
    site.write("in/a-correction.json", include_str!("../cases/correction-first.json"));
    site.write("in/b-original.json", include_str!("../cases/original-net.json"));
    site.write("in/twin.pdf", &pdf);
    site.write("in/twin.xml", &inside);
    let _server = site.serve();

    let original = text(&site, "in/results/b-original.json.number.txt").await;
    file(&site, "in/results/a-correction.json.number.txt").await;
    assert!(text(&site, "in/results/a-correction.json.result.json").await.contains(&original));
    site.write("in/later.pdf", &pdf);
    for name in ["twin.pdf", "later.pdf"] {
        let skipped = result(&site, name, "skipped", number.as_str()).await;
        assert_eq!(skipped["problem"]["message"], "It holds the same invoice as twin.xml.");
    }
}

#[tokio::test]
async fn what_cannot_be_taken_is_never_silent_and_no_link_is_followed() {
    let site = watching(Site::new(), "");
    site.write("elsewhere/secret.xml", invoice("secret"));
    std::os::unix::fs::symlink(site.path("elsewhere/secret.xml"), site.path("in/link.xml")).unwrap();
    site.write("in/2026/12/a.xml", invoice("nested"));
    site.write("in/invoice.txt", invoice("misnamed"));
    site.write("in/empty.xml", "");
    site.write("in/huge.xml", "<a>".repeat(3_400_000));
    let server = site.serve();
    let codes =
        ["file-is-a-link", "file-misnamed", "file-unfinished", "files-in-subfolder", "payload-too-large"];
    care(&server, &codes).await;

    ["link.xml", "invoice.txt", "empty.xml", "refused/huge.xml", "2026/12/a.xml"]
        .iter()
        .for_each(|name| fs::remove_file(site.path("in").join(name)).unwrap());
    care(&server, &[]).await;
    assert_eq!(numbers(&server).await, [""; 0]);

    // With a link where the results belong, invoices are still filed.
    drop(server);
    fs::remove_dir_all(site.path("in/results")).unwrap();
    std::os::unix::fs::symlink(site.path("elsewhere"), site.path("in/results")).unwrap();
    let server = site.serve();
    site.write("in/a.xml", invoice("a"));
    care(&server, &["folder-failing"]).await;
    eventually("staged results", async || (names(&site, "in/.kwit/staged").len() == 4).then_some(())).await;
    assert_eq!(names(&site, "elsewhere"), ["secret.xml"]);

    // They have been noted as written, and still arrive after a kill.
    drop(server);
    fs::remove_file(site.path("in/results")).unwrap();
    let server = site.serve();
    result(&site, "a.xml", "accepted", "a").await;
    care(&server, &[]).await;
}

#[tokio::test]
async fn a_missing_folder_needs_care_until_it_is_back() {
    let site = watching(Site::new(), "");
    fs::remove_dir(site.path("in")).unwrap();
    site.kwit("doctor").exits(1).says("There is no folder at");
    let server = site.serve();
    assert_eq!(care(&server, &["folder-missing"]).await[0]["kind"], "folder");
    assert_eq!(alert(&server, "folder-missing").await["kind"], "care_needed");
    site.kwit("folders").exits(1).says("[folder-missing]");

    site.write("in/bad.xml", invalid("bad"));
    care(&server, &["invalid-invoice"]).await;
    file(&site, "in/refused/bad.xml").await;
    // As when a share is unmounted, which leaves an empty folder. The refused file has not been removed.
    fs::rename(site.path("in"), site.path("away")).unwrap();
    fs::create_dir(site.path("in")).unwrap();
    care(&server, &["folder-replaced", "invalid-invoice"]).await;
    fs::rename(site.path("in"), site.path("bare")).unwrap();
    fs::rename(site.path("away"), site.path("in")).unwrap();
    after_a_round(&site, "back").await;
    care(&server, &["invalid-invoice"]).await;
    assert_eq!(server.get("/folders").await["items"].as_array().unwrap().len(), 1);

    drop(server);
    let site = site.with("KWIT_ENVIRONMENT", "test").with("KWIT_DATA_DIR", "other");
    site.write("in/real.xml", invoice("real"));
    let server = site.with("KWIT_KSEF__URL", "http://127.0.0.1:9/v2");
    care(&server.serve(), &["folder-of-other-environment"]).await;
    assert!(server.path("in/real.xml").exists());
}

#[tokio::test]
async fn a_disabled_client_only_delays_its_files() {
    let site = watching(
        Site::new(),
        "client = \"acme\"\n[[watch]]\npath = \"office\"\nsettle = \"100ms\"\nroute = \"seller\"",
    );
    site.kwit(&format!("clients create acme --tax-id PL{SELLER}")).exits(0);
    site.kwit("clients disable acme").exits(0);
    site.write("in/own.xml", invoice("own"));
    site.write("office/routed.xml", invoice("routed"));
    site.write("office/stranger.xml", fa3("2222222222", "stranger"));
    let server = site.serve();
    let entries = care(&server, &["client-disabled", "client-disabled", "unknown-client"]).await;
    assert_eq!(Vec::from_iter(entries.iter().map(|it| &it["client"])), ["acme", "acme", "local"]);
    assert!(site.path("in/own.xml").exists() && !site.path("office/refused/routed.xml").exists());

    site.kwit("clients enable acme").exits(0);
    result(&site, "own.xml", "accepted", "own").await;
    file(&site, "office/results/routed.xml.number.txt").await;
    site.kwit("clients create other --tax-id PL2222222222").exits(0);
    site.kwit("retry --all").exits(0).says("1 retried");
    file(&site, "office/results/stranger.xml.number.txt").await;
    care(&server, &[]).await;

    // In the wrong client's folder, whose people must not learn of the other.
    site.write("in/wrong.xml", fa3("2222222222", "wrong"));
    let reasons = text(&site, "in/refused/wrong.xml.reasons.txt").await;
    assert!(reasons.contains("wrong folder") && !reasons.contains("`other`"), "{reasons}");
}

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

#[tokio::test]
async fn a_claim_that_a_kill_left_behind_does_not_bring_back_a_cancelled_invoice() {
    let network = Site::new();
    let ksef = network.sandbox();
    // With no credential, the invoice stays where it can be cancelled.
    let site = watching(Site::new(), "").in_test(&ksef);
    let claim = "in/.kwit/taking/019b0000-0000-7000-8000-000000000000/a.json";
    site.write(claim, json_invoice("a").to_string());
    let server = site.serve();
    let id = result(&site, "a.json", "blocked", "a").await["id"].as_str().unwrap().to_owned();

    // As if it was killed between storing the invoice and recording the file.
    drop(server);
    site.write(claim, json_invoice("a").to_string());
    let store = rusqlite::Connection::open(site.path("data/kwit.db")).unwrap();
    assert_eq!(store.execute("DELETE FROM watched_files", []).unwrap(), 1);
    site.kwit(&format!("cancel {id}")).exits(0);
    let server = site.serve();
    assert_eq!(result(&site, "a.json", "cancelled", "a").await["id"], id);
    assert_eq!(numbers(&server).await, ["a"]);
}

/// Files keep coming and results are collected, while `nodes` servers are killed at random.
async fn kills_lose_and_repeat_nothing(site: Site, nodes: usize) {
    let network = Site::new();
    let ksef = network.sandbox();
    let site = with_network(watching(site, "mode = \"batch\""), &ksef);
    let mut servers: Vec<_> = (0..nodes).map(|_| site.serve()).collect();
    let (mut random, mut dropped, mut collected) =
        (fastrand::Rng::with_seed(1), BTreeSet::new(), BTreeSet::new());
    let mut collect = || {
        for name in names(&site, "in/results") {
            fs::remove_file(site.path("in/results").join(&name)).unwrap();
            assert!(collected.insert(name.clone()), "{name} came back");
        }
        collected.len()
    };
    for round in 0..12 {
        for at in 0..5 {
            let number = format!("{round}-{at}");
            match at % 2 {
                0 => site.write(&format!("in/{number}.json"), json_invoice(&number).to_string()),
                _ => site.write(&format!("in/{number}.xml"), invoice(&number)),
            }
            dropped.insert(number);
        }
        // The kill falls soon after the first of them has been claimed.
        while site.path(&format!("in/{round}-0.json")).exists() {
            collect();
            sleep(Duration::from_millis(2)).await;
        }
        sleep(Duration::from_millis(random.u64(0..20 << (round % 6)))).await;
        drop(servers.remove(0));
        collect();
        servers.push(site.serve());
    }
    eventually("four results for each", async || (collect() == dropped.len() * 4).then_some(())).await;
    assert_eq!(ksef.numbers_taken_once().await, dropped);
    assert_eq!(numbers(&servers[0]).await, Vec::from_iter(dropped.clone()));
    assert_eq!(names(&site, "in/taken").len(), dropped.len());
    assert_eq!(names(&site, "in/refused"), [""; 0]);
}

#[tokio::test]
async fn kills_lose_and_repeat_nothing_on_one_node() {
    kills_lose_and_repeat_nothing(Site::new(), 1).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL, named by KWIT_TEST_POSTGRES"]
async fn kills_lose_and_repeat_nothing_on_two_nodes() {
    let database = Database::postgres();
    kills_lose_and_repeat_nothing(Site::on(&database), 2).await;
}

#[tokio::test]
async fn many_files_at_once_are_one_upload_and_one_batch() {
    let network = Site::new();
    let ksef = network.sandbox();
    let site = with_network(watching(Site::new(), ""), &ksef);
    (0..600).for_each(|at| site.write(&format!("in/{at}.xml"), invoice(&at.to_string())));
    let server = site.serve();
    let accepted = result(&site, "0.xml", "accepted", "0").await;
    let upload = server
        .get(&format!("/invoices?limit=1000&upload_id={}", accepted["upload_id"].as_str().unwrap()))
        .await;
    assert_eq!(upload["items"].as_array().unwrap().len(), 600);
    let ledger = ksef.get("/sandbox/ledger").await;
    let calls =
        |route: &str| ledger["calls"].as_array().unwrap().iter().filter(|it| it["route"] == route).count();
    assert_eq!((calls("close_batch"), calls("send_invoice")), (1, 0));
}

#[test]
fn bad_settings_stop_the_server_and_fail_the_doctor() {
    let site = watching(Site::new(), "");
    std::os::unix::fs::symlink("in", site.path("link")).unwrap();
    for (more, words) in [
        ("clinet = \"a\"", "Did you mean `client`?"),
        ("environment = \"sandbox\"", "Other settings go above"),
        ("client = \"nobody\"", "kwit clients create nobody"),
        ("client = \"a\"\nroute = \"seller\"", "not both"),
        ("channel = \"ksef2\"", "`channel`: "),
        ("allow = [\"total-vat\", \"everything\"]", "`everything` is not one of"),
        ("metadata = { a = \"\\n\" }", "no control characters"),
        ("[[watch]]\nmode = \"batch\"", "number 2: it needs a `path`"),
        ("[[watch]]\npath = \"./in/\"", "is the same as"),
        ("[[watch]]\npath = \"link\"", "is the same as"),
        ("[[watch]]\npath = \"in/results\"", "lies within"),
        ("[[watches]]\npath = \"other\"", "Did you mean `[[watch]]`?"),
    ] {
        site.write("kwit.toml", format!("{SETTINGS}{more}"));
        site.kwit("serve --listen 127.0.0.1:0").exits(2).says(words);
        assert_ne!(site.kwit("doctor").says(words).code, 0);
    }
    site.write("kwit.toml", "[watch]\npath = \"in\"");
    site.kwit("serve --listen 127.0.0.1:0").exits(2).says("begins with `[[watch]]`");
    site.write("kwit.toml", SETTINGS);
    site.kwit("doctor").exits(0).says("in can be read and written");
}

#[tokio::test]
async fn a_file_cannot_choose_another_client() {
    let site = watching(Site::new(), "");
    site.kwit(&format!("clients create acme --tax-id PL{SELLER}")).exits(0);
    for (name, field, value) in
        [("named", "client", "acme"), ("routed", "route", "seller"), ("own", "client", "local")]
    {
        let mut invoice = json_invoice(name);
        invoice[field] = value.into();
        invoice["allow"] = json!(["seller-of-other-client"]);
        site.write(&format!("in/{name}.json"), invoice.to_string());
    }
    let server = site.serve();
    assert_eq!(result(&site, "own.json", "accepted", "own").await["client"], "local");
    let entries = care(&server, &["other-client", "other-client"]).await;
    assert!(entries.iter().all(|it| it["client"] == "local"));
    assert_eq!(numbers(&server).await, ["own"]);
}
