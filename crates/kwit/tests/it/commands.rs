//! The smaller commands.

use kwit_store::{on_both_engines, testing::Database};
use serde_json::json;

use crate::site::{SELLER, Site, fa3};

on_both_engines!(a_person_cancels_retries_and_resolves, reset_empties_the_sandbox_and_its_store);

async fn a_person_cancels_retries_and_resolves(database: Database) {
    let site = Site::on(&database).with("KWIT_RETRY__WAITS", "0");
    let id = |row: serde_json::Value| row["id"].as_str().unwrap().to_owned();
    site.write("one.xml", fa3(SELLER, "FV/1"));
    let cancelled = id(site.kwit("send --json --no-wait one.xml").exits(3).row());
    site.kwit(&format!("cancel {cancelled} --note typo")).exits(0).says("cancelled");
    site.kwit(&format!("status {cancelled}")).exits(1).says("typo");

    assert_eq!(id(site.kwit("send --json one.xml").exits(1).says("--again").row()), cancelled);
    site.kwit("send --dry-run one.xml").exits(1).says("known");

    let sandbox = site.sandbox();
    sandbox.script(json!({"effect": {"invoice_status": {"code": 550}}, "count": 2})).await;
    let failed = id(site.kwit("send --json --again one.xml").exits(1).says("dead_letter").row());
    assert_ne!(failed, cancelled);
    site.kwit("care").exits(0).says(&failed);
    site.kwit("retry --all --kind blocked").exits(0).says("0 retried");
    site.kwit(&format!("retry {failed}")).exits(0).says("queued");
    site.kwit("send one.xml").exits(0);
    site.kwit(&format!("cancel {failed}")).exits(1).says("cannot be withdrawn");

    site.write("two.xml", fa3(SELLER, "FV/2"));
    sandbox
        .script(json!({"effect": {"already_filed": {"same_bytes": false}}, "invoice_number": "FV/2"}))
        .await;
    let clashed = id(site.kwit("send --json two.xml").exits(1).says("number-clash").row());
    site.kwit(&format!("resolve {clashed}")).exits(2);
    site.kwit(&format!("resolve {clashed} --filed KSEF-1")).exits(1).says("not a KSeF number");
    site.kwit(&format!("retry {clashed}")).exits(1).says("A retry cannot help");
    site.kwit("retry --all").exits(0).says("0 retried, 1 that a retry cannot help");
    site.kwit(&format!("resolve {clashed} --elsewhere --if-version 1")).exits(1).says("has changed since");
    site.kwit(&format!("resolve {clashed} --elsewhere")).exits(0).says("resolved");
    site.kwit(&format!("reopen {clashed} {failed} --if-version 1")).exits(2);
    site.kwit(&format!("reopen {clashed}")).exits(0).says("number-clash");

    site.write("three.xml", fa3(SELLER, "FV/3"));
    let caught = id(site.kwit("send --json --no-wait three.xml").exits(3).row());
    site.kwit("send --no-wait --mode batch three.xml").exits(3).says("Ignored: `mode`");
    site.kwit(&format!("offline {caught}")).exits(0).says("/certificate/Nip/");
    site.kwit(&format!("offline {failed}")).exits(1).says("needs no offline codes");
}

async fn reset_empties_the_sandbox_and_its_store(database: Database) {
    let site = Site::on(&database);
    site.write("one.xml", fa3(SELLER, "FV/1"));
    site.kwit("keys create --scopes read --client acme").exits(0);
    site.kwit("send --client acme one.xml").exits(0);
    site.kwit("sandbox reset").exits(0);
    site.kwit("status").says("Invoices: none");
    site.write("one.xml", fa3(SELLER, "FV/1").replace("Gdańsk", "Gdynia"));
    site.kwit("send one.xml").exits(0);
}

#[test]
fn a_month_is_exported() {
    let site = Site::new();
    site.write("in/1.xml", fa3(SELLER, "=December"));
    site.write("in/2.xml", fa3(SELLER, "November").replace("<P_1>2026-12", "<P_1>2026-11"));
    site.kwit("send in --receipts out").exits(0);
    let table =
        site.kwit("export --client local --month 2026-12 --format csv -o -").exits(0).says("'=December");
    assert!(!table.out.contains("November"));
    site.kwit("export --client locl").exits(1);

    let pipe = site.path("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn(|| std::fs::read_to_string(pipe).unwrap());
    site.kwit("export --client local --month 2026-12 --format csv -o pipe").exits(0);
    assert!(!site.path("pipe").is_file());
    assert_eq!(reader.join().unwrap(), table.out);

    let name = site.kwit("export --month 2026-11").exits(0).out;
    let mut zip = zip::ZipArchive::new(std::fs::File::open(site.path(name.trim())).unwrap()).unwrap();
    let files: Vec<_> =
        (0..zip.len()).map(|at| std::io::read_to_string(zip.by_index(at).unwrap()).unwrap()).collect();
    assert!(files.contains(&std::fs::read_to_string(site.path("in/2.xml")).unwrap()));
    assert!(files.iter().any(|file| file.contains("<Potwierdzenie")));
}

#[test]
fn reset_leaves_any_other_store_alone() {
    let site = Site::bare();
    site.kwit("clients create acme --environment production").exits(0);
    site.kwit("sandbox reset").exits(2);
    site.kwit("clients --environment production").says("acme");
}

#[test]
fn examples_are_new_and_valid_and_need_no_store() {
    let site = Site::bare();
    let (xml, json) = (site.kwit("example").exits(0).out, site.kwit("example --format json").exits(0).out);
    assert_ne!(xml, site.kwit("example").out);
    site.write("a.xml", xml);
    site.write("b.json", json);
    site.write("c.xml", "%PDF-1.7");
    let rows = site.kwit("validate --json a.xml b.json").exits(0).rows();
    assert_eq!(rows[1], json!({"file": "b.json", "valid": true, "channel": "PL-KSEF", "findings": []}));
    site.kwit("validate a.xml c.xml").exits(1).says("PDF");
    site.kwit("pdf b.json --lang en").exits(0);
    assert!(std::fs::read(site.path("b.pdf")).unwrap().starts_with(b"%PDF"));
    assert!(!site.path("data").exists());
}

#[test]
fn a_repeat_names_the_format_and_language_that_it_cannot_change() {
    let site = Site::new();
    site.write("a.json", include_str!("../../../../examples/peppol/services.json"));
    for _ in 0..2 {
        let run = site.kwit("send a.json --no-wait --format ubl --copy-lang fr").exits(3);
        assert!(!run.out.contains("options-ignored"));
    }
    site.kwit("send a.json --no-wait --format cii --copy-lang de").says("Ignored: `format`, `copy_lang`.");
}

#[test]
fn a_pdf_replaces_only_a_copy_that_kwit_made() {
    let site = Site::new();
    site.write("a.xml", fa3(SELLER, "FV/1"));
    for language in ["pl", "en"] {
        assert_eq!(site.kwit(&format!("pdf a.xml --lang {language}")).exits(0).out.trim(), "a.pdf");
    }
    site.write("a.pdf", "%PDF-1.7 of the billing program");
    assert_eq!(site.kwit("pdf a.xml").exits(0).out.trim(), "a.copy.pdf");
    assert_eq!(std::fs::read(site.path("a.pdf")).unwrap(), b"%PDF-1.7 of the billing program");
    site.write("a.copy.pdf", "%PDF-1.7 of somebody else");
    assert_ne!(site.kwit("pdf a.xml").says("name a file with -o").code, 0);
}

#[test]
fn a_key_is_printed_alone_and_once() {
    let site = Site::new();
    let key = site.kwit("keys create --scopes submit,read --client acme").exits(0).out;
    assert!(key.starts_with("kwit_") && key.lines().count() == 1 && !key.contains(' '));
    let listed = site.kwit("keys list --json").exits(0);
    assert!(listed.row()["client"] == "acme" && !listed.out.contains(key.trim()));
    site.kwit(&format!("keys remove {}", listed.row()["id"].as_str().unwrap())).exits(0);
    site.kwit("keys create --scopes write").exits(2);
}
