//! ZIPs and JSON Lines.

use std::io::{Cursor, Write};

use kwit_core::Environment;
use kwit_engine::{Config, Upload};
use kwit_simulation::{fa3, nip};
use kwit_store::testing::Database;
use serde_json::{Value, json};
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::rig::{Answer, Rig};

fn zip<N: AsRef<str>>(entries: impl IntoIterator<Item = (N, Vec<u8>)>) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        let method =
            if bytes.is_empty() { zip::CompressionMethod::Stored } else { zip::CompressionMethod::Deflated };
        zip.start_file(name.as_ref(), SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn positions(bytes: &[u8], part: &[u8]) -> Vec<usize> {
    (0..bytes.len()).filter(|&at| bytes[at..].starts_with(part)).collect()
}

/// Changes what the directory says that an entry unpacks to.
fn declare_size(zip: &mut [u8], entry: usize, size: u32) {
    let at = positions(zip, b"PK\x01\x02")[entry] + 24;
    zip[at..at + 4].copy_from_slice(&size.to_le_bytes());
}

fn rename(zip: &mut [u8], from: &[u8], to: &[u8]) {
    positions(zip, from).into_iter().for_each(|at| zip[at..at + to.len()].copy_from_slice(to));
}

/// `new`, `repeated` or the problem's slug, for each entry.
fn outcomes(answer: &Answer) -> Vec<String> {
    let outcome = |item: &Value| match item["problem"]["type"].as_str() {
        Some(kind) => kind.rsplit('/').next().unwrap().to_owned(),
        None if item["repeated"] == true => "repeated".to_owned(),
        None => "new".to_owned(),
    };
    assert_eq!(answer.status, 200, "{}", answer.text());
    answer.json()["items"].as_array().unwrap().iter().map(outcome).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn each_entry_of_a_zip_has_its_own_result() {
    let rig = Rig::new().await;
    let archive = zip([
        ("grudzień/", Vec::new()),
        ("grudzień/a.xml", rig.xml("FV/1")),
        ("__MACOSX/grudzień/._a.xml", b"junk".to_vec()),
        (".DS_Store", b"junk".to_vec()),
        ("./b.json", rig.json("FV/2").to_string().into_bytes()),
        ("scan.pdf", b"%PDF-1.7".to_vec()),
        ("huge.xml", vec![b' '; 10_000_001]),
        ("copy.xml", rig.xml("FV/1")),
        ("clash.xml", rig.xml("FV/2")),
    ]);
    let taken = rig.operator.post("/invoices/bulk?metadata[month]=12", archive.clone()).await;
    let rest = ["invalid-invoice", "payload-too-large", "repeated", "duplicate-number"];
    assert_eq!(outcomes(&taken), [&["new", "new"][..], &rest].concat());
    assert_eq!(
        taken.each("name"),
        ["grudzień/a.xml", "./b.json", "scan.pdf", "huge.xml", "copy.xml", "clash.xml"]
    );
    assert!(taken.each("problem")[2]["findings"][0]["message"].as_str().unwrap().contains("PDF"));

    let stored = rig.operator.get(&format!("/invoices?upload_id={}", taken.field("upload_id"))).await;
    assert_eq!(stored.each("external_id"), ["./b.json", "grudzień/a.xml"]);
    assert_eq!(stored.each("metadata")[0], json!({"month": "12"}));
    let again = rig.operator.post("/invoices/bulk", archive).await;
    assert_eq!(outcomes(&again), [&["repeated", "repeated"][..], &rest].concat());

    let _node = rig.world.start();
    rig.operator.until("/summary", |it| it.json()["states"]["accepted"] == 2).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn odd_names_and_untrue_sizes_lose_no_entry() {
    let rig = Rig::new().await;
    let names = ["twin-1.xml", "twin-2.xml", "legacy-?.xml", "under.xml", "over.xml"];
    let mut entries: Vec<_> = names.iter().map(|&name| (name, rig.xml(name))).collect();
    entries[3].1 = vec![b' '; 6_000_000];
    let mut archive = zip(entries);
    rename(&mut archive, b"twin-2.xml", b"twin-1.xml");
    rename(&mut archive, b"legacy-?", b"legacy-\xBE");
    declare_size(&mut archive, 3, 100);
    declare_size(&mut archive, 4, 100_000);
    let taken = rig.operator.post("/invoices/bulk", archive).await;
    assert_eq!(outcomes(&taken), ["new", "new", "new", "invalid-archive", "invalid-archive"]);
    assert_eq!(taken.each("name")[..3], ["twin-1.xml", "twin-1.xml", "legacy-\u{fffd}.xml"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_archive_that_is_refused_stores_nothing() {
    let rig = Rig::new().await;
    let good = || ("good.xml".to_owned(), rig.xml("FV/1"));
    let crowded = zip([good()].into_iter().chain((0..10_000).map(|it| (format!("{it}.xml"), Vec::new()))));
    let mut vast = zip([good(), ("vast.xml".to_owned(), b"x".to_vec())]);
    declare_size(&mut vast, 1, 500_000_000);
    let long = format!("{}\n{}", rig.json("FV/1"), "{}\n".repeat(10_000)).into_bytes();
    for body in [crowded, vast, long] {
        rig.operator.post("/invoices/bulk", body).await.problem(413, "payload-too-large");
    }

    let whole = zip([good()]);
    for (body, named) in [
        (whole[..whole.len() - 30].to_vec(), "cut short"),
        (zip([("empty/", Vec::new())]), "no invoices"),
        (Vec::new(), "no invoices"),
        (rig.xml("FV/1"), "single XML"),
        (json!([rig.json("FV/1")]).to_string().into_bytes(), "JSON array"),
        (format!("{:#}", rig.json("FV/1")).into_bytes(), "several lines"),
        (b"\xFF\xFE{\0}\0".to_vec(), "UTF-16"),
        (b"--boundary\r\n".to_vec(), "a form"),
    ] {
        let detail = rig.operator.post("/invoices/bulk", body).await.problem(422, "invalid-archive");
        assert!(detail.contains(named), "{detail}");
    }
    rig.operator.post("/invoices/bulk?client=typo", whole).await.problem(422, "unknown-client");
    assert!(rig.operator.list("/invoices", "id").await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn json_lines_are_read_as_people_save_them() {
    let rig = Rig::new().await;
    let (first, last, long) = (rig.json("FV/1"), rig.json("FV/2"), "x".repeat(10_000_010));
    let taken =
        rig.operator.post("/invoices/bulk", format!("\u{feff}{first}\r\n\r\n{{oops\n{long}\n{last}")).await;
    assert_eq!(outcomes(&taken), ["new", "invalid-invoice", "payload-too-large", "new"]);
    assert_eq!(taken.each("name"), ["line 1", "line 3", "line 4", "line 5"]);
    assert_eq!(taken.each("invoice")[0]["external_id"], Value::Null);
}

kwit_store::on_both_engines!(a_dry_run_sees_across_chunks_and_stores_nothing);

async fn a_dry_run_sees_across_chunks_and_stores_nothing(database: Database) {
    let rig = Rig::with(database, Config::new(Environment::Sandbox), false).await;
    let (original, mut clash, mut correction) = (rig.json("FV/1"), rig.json("FV/1"), rig.json("KOR/1"));
    clash["lines"][0]["quantity"] = json!("3");
    (correction["type"], correction["corrects"]) = (json!("correction"), json!([{"number": "FV/1"}]));
    let filler = "{}\n".repeat(Upload::CHUNK_INVOICES);
    let lines = format!("{original}\n{filler}{original}\n{clash}\n{correction}\n{filler}{correction}\n");

    let dry = rig.operator.post("/invoices/bulk?dry_run", lines.clone()).await;
    let mut telling = outcomes(&dry);
    telling.retain(|outcome| outcome != "invalid-invoice");
    assert_eq!(telling, ["new", "repeated", "duplicate-number", "new", "repeated"]);
    assert_eq!(dry.json()["dry_run"], true);
    assert!(rig.operator.list("/invoices", "id").await.is_empty());
    assert_eq!(rig.operator.get("/summary").await.json()["states"]["queued"], 0);

    assert_eq!(outcomes(&rig.operator.post("/invoices/bulk?dry_run=false", lines).await), outcomes(&dry));
    assert_eq!(rig.operator.list("/invoices", "number").await, ["KOR/1", "FV/1"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_operator_routes_entries_by_their_sellers() {
    let rig = Rig::new().await;
    for (index, name) in ["first", "second"].into_iter().enumerate() {
        let client = json!({"name": name, "tax_ids": [format!("PL{}", nip(index))]});
        rig.operator.post_json("/clients", &client).await.expect(201);
    }
    let archive = zip((0..3).map(|it| (format!("{it}.xml"), fa3(&nip(it), "FV/1", rig.world.today()))));
    let taken = rig.operator.post("/invoices/bulk?route=seller", archive).await;
    assert_eq!(outcomes(&taken), ["new", "new", "unknown-client"]);
    assert_eq!(rig.operator.list("/invoices", "client").await, ["second", "first"]);
}
