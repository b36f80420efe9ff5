//! Watched folders, used as a billing program and its people use them.

mod kills;
mod results;
mod taking;
mod trouble;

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
    let mut invoice: Value = serde_json::from_str(include_str!("../../cases/original-net.json")).unwrap();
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
