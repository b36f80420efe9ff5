//! RO e-Factura through the binary, and its sandbox against a client that others wrote.

use std::{
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use serde_json::{Value, json};

use crate::site::{KWIT, Site, repository};

const CIF: &str = "9999999994";
const EXAMPLE: &str = include_str!("../../../../examples/ro/domestic.xml");

fn send(site: &Site, file: &str) -> Value {
    let row = site.kwit_with(&["send", "--json", "--receipts", "receipts", file]).exits(0).row();
    assert_eq!((&row["state"], &row["channel"]), (&json!("accepted"), &json!("RO-EFACTURA")), "{row}");
    let receipt = std::fs::read_dir(site.path("receipts")).unwrap().next().unwrap().unwrap().path();
    assert_eq!(receipt.extension().unwrap(), "zip");
    assert!(std::fs::read(receipt).unwrap().starts_with(b"PK"));
    row
}

#[test]
fn the_example_is_accepted_in_the_embedded_sandbox() {
    let row = send(&Site::new(), &repository("examples/ro/domestic.xml"));
    // Five working days after 22 December, past Christmas, end with the 30th.
    assert_eq!(row["deadline_at"], "2026-12-30T22:00:00Z");
}

#[tokio::test]
async fn a_guided_login_files_for_two_sellers() {
    let network = Site::new();
    let sandbox = network.sandbox();
    let site = Site::new()
        .with("KWIT_ENVIRONMENT", "test")
        .with("KWIT_ANAF__URL", &format!("{}/anaf/FCTEL/rest", sandbox.url))
        .with("KWIT_CLIENT_SECRET", "marker-secret");
    let mut login = site
        .command(KWIT)
        .args("credentials login --json --cif RO7770000005 --client-id app --redirect-uri https://localhost/back".split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut said = BufReader::new(login.stderr.take().unwrap()).lines().map(Result::unwrap);
    let page = said.find(|line| line.starts_with("http")).unwrap();
    assert!(page.starts_with(&sandbox.url) && !page.contains("marker"), "{page}");
    let browser =
        reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build().unwrap();
    let reply = browser.get(page).send().await.unwrap();
    write!(login.stdin.take().unwrap(), " {}\r\n", reply.headers()["location"].to_str().unwrap()).unwrap();
    let output = login.wait_with_output().unwrap();
    assert!(output.status.success(), "{:?}", said.collect::<Vec<_>>());
    let lender: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&lender["status"], &lender["seller"]), (&json!("working"), &json!("RO7770000005")));

    let add = format!("credentials add --json --cif {CIF} --uses {}", lender["id"].as_str().unwrap());
    let borrower = site.kwit(&add).exits(0).row();
    assert!(borrower["expires_at"].is_string() && borrower["expires_at"] == lender["expires_at"]);
    site.write("invoice.xml", EXAMPLE);
    let row = send(&site, "invoice.xml");
    assert_eq!(row["network_id"], sandbox.get("/sandbox/ledger").await["anaf"][0]["index"].to_string());
}

#[test]
fn a_login_names_what_it_lacks() {
    let login = "credentials login --cif 124 --client-id app --redirect-uri https://localhost/back";
    Site::new().kwit(login).exits(2).says("--client-secret-file");
    Site::new().with("KWIT_CLIENT_SECRET", "s").kwit(login).exits(2).says("no address or code");
    // A mistyped CIF is found before the person is sent to a browser.
    Site::new().kwit(&login.replace("124", "123")).exits(1).says("not a valid CIF");
}

#[test]
fn a_wait_shorter_than_the_lists_lag_is_refused_outside_the_sandbox() {
    let site = Site::new().with("KWIT_ENVIRONMENT", "test").with("KWIT_ANAF__RESEND_AFTER", "5m");
    site.kwit("credentials list").exits(2).says("30m or more");
}

#[test]
#[ignore = "needs ../shared"]
fn the_valid_romanian_samples_are_accepted() {
    let mut sent = 0;
    for syntax in ["ubl", "cii"] {
        let folder = repository(&format!("../shared/samples/en16931/{syntax}"));
        for line in std::fs::read_to_string(format!("{folder}/expected.tsv")).unwrap().lines() {
            if let [file, "cius-ro", "valid", ..] = line.split('\t').collect::<Vec<_>>()[..] {
                // A site for each, since some share a seller and a number.
                send(&Site::new(), &format!("{folder}/{file}"));
                sent += 1;
            }
        }
    }
    assert!(sent >= 3, "{sent}");
}

#[test]
#[ignore = "needs anafpy in the Python at $KWIT_TEST_PYTHON312"]
fn anafpy_works_against_the_sandbox() {
    let python = std::env::var("KWIT_TEST_PYTHON312").expect("KWIT_TEST_PYTHON312 names a Python 3.12");
    let site = Site::new();
    let sandbox = site.sandbox();
    let arguments = [
        &repository("peers/anaf_client.py"),
        &sandbox.url,
        CIF,
        "8888888886",
        &repository("examples/ro/domestic.xml"),
    ];
    let output = site.command(&python).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let seen: Value = serde_json::from_slice(&output.stdout).unwrap();
    let has = |value: &Value, words: &str| assert!(value.as_str().unwrap().contains(words), "{value}");

    let (first, copy) = (&seen["first"], &seen["copy"]);
    assert_eq!(
        (&first["state"], &first["content"], &first["signed"]),
        (&json!("ok"), &json!(EXAMPLE), &json!(true))
    );
    assert_eq!(copy["state"], "nok");
    has(&copy["content"], &format!("transmisa anterior cu index={}", first["index"].as_str().unwrap()));
    has(&seen["refusal"][0], "Fisierul transmis nu este valid.");
    has(&seen["unknown_index"], "Nu exista factura");
    has(&seen["spent_token"], "invalid_grant");
    assert_eq!(seen["listed"], json!([first["index"], copy["index"]]));
    assert_eq!(seen["listed_for_a_stranger"], json!([]));
    assert_eq!(seen["received"], json!([[CIF, "8888888886", EXAMPLE, true]]));
}

#[tokio::test]
async fn send_waits_for_a_receipt_that_anaf_would_delete() {
    let site = Site::new();
    site.write("a.xml", include_str!("../../../../examples/ro/domestic.xml"));
    let lost = serde_json::json!({"effect": "lose_reply", "route": "anaf_download", "count": 2});
    site.sandbox().script(lost).await;
    assert_eq!(site.kwit("send --json a.xml").exits(0).row()["receipt_ready"], true);
}
