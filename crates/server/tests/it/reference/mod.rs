//! The API's description of itself.

pub mod conformance;
mod events;
mod examples;
mod generators;

use std::collections::BTreeSet;

use kwit_simulation::SELLER;
use serde_json::{Value, json};

use crate::{
    rig::{OPENAPI, Rig, resolve},
    walls::operations,
};

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs");

#[tokio::test(flavor = "multi_thread")]
async fn the_openapi_document_is_the_one_in_the_manual() {
    let rig = Rig::new().await;
    let url = format!("http://{}/openapi.json", rig.server.address);
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let served = http.get(url).send().await.unwrap().text().await.unwrap();
    let path = format!("{DOCS}/openapi.json");
    if std::env::var_os("KWIT_UPDATE").is_some() {
        std::fs::write(&path, &served).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == served, "the API has changed; run with KWIT_UPDATE=1");
}

#[test]
fn every_reference_in_it_leads_somewhere() {
    fn walk(value: &Value) {
        assert!(!resolve(value).is_null() || value.is_null());
        value.as_array().into_iter().flatten().for_each(walk);
        value.as_object().into_iter().flat_map(|it| it.values()).for_each(walk);
    }
    walk(&OPENAPI);
    let ids: BTreeSet<_> = operations().map(|(_, _, about)| about["operationId"].as_str().unwrap()).collect();
    assert_eq!(ids.len(), operations().count());
}

#[test]
fn the_manual_has_every_route() {
    let manual = std::fs::read_to_string(format!("{DOCS}/reference/api.md")).unwrap();
    for (method, path, _) in operations() {
        assert!(manual.contains(&format!("`{method} {path}`")), "{method} {path}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_page_shows_every_route_and_needs_nothing_from_elsewhere() {
    let rig = Rig::new().await;
    let anyone = rig.operator.with_key("");
    let page = anyone.get("/docs").await.expect(200).text();
    for (_, _, about) in operations() {
        assert!(page.contains(&format!("<section id={}>", about["operationId"])), "{}", about["operationId"]);
    }
    assert!(
        page.contains("<section id=\"receive_event\">") && page.contains("<code>invoice.dead_letter</code>")
    );
    assert!(page.contains("&lt;Faktura"), "the XML example is shown as text");
    assert!(!page.contains("<script") && !page.contains(" src=") && !page.contains("url("));
    for link in page.split("href=\"").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        match link.strip_prefix('#') {
            Some(id) => assert!(page.contains(&format!("id=\"{id}\"")), "{link}"),
            None => assert!(link.starts_with('/') && !link.starts_with("//"), "{link}"),
        }
    }
    assert_eq!(anyone.get("/invoice.schema.json").await.json(), kwit_engine::json_schema());
    assert_eq!(anyone.get("/").await.expect(303).header("location"), "/console");
}

/// Every reply that generated requests can draw fits the document, and none is a 5xx.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Python with schemathesis"]
async fn schemathesis_finds_no_reply_outside_the_document() {
    let rig = Rig::new().await;
    let (api, _node) = (&rig.operator, rig.world.start());
    let path = rig.submit(api, "FV/1").await;
    let id = api.get(&format!("{path}?wait=60")).await.field("id");
    api.post_json("/credentials", &json!({"channel": "PL-KSEF", "nip": SELLER, "token": "t"}))
        .await
        .expect(201);

    // Made-up ids name nothing, so the invoice routes are given one that does.
    let folder = tempfile::tempdir().unwrap();
    let settings = format!(
        "[[operations]]\ninclude-path-regex = '^/invoices/.id'\nparameters = {{ 'path.id' = '{id}' }}\n"
    );
    std::fs::write(folder.path().join("schemathesis.toml"), settings).unwrap();
    let checks = "not_a_server_error,status_code_conformance,content_type_conformance,\
        response_headers_conformance,response_schema_conformance";
    let examples = std::env::var("KWIT_ROUNDS").unwrap_or_else(|_| "5".to_owned());
    let run = tokio::process::Command::new("python3")
        .args(["-m", "schemathesis.cli", "run", &format!("http://{}/openapi.json", rig.server.address)])
        .args(["--header", &format!("Authorization: Bearer {}", api.key), "--checks", checks])
        .args(["--phases", "fuzzing", "--max-examples", &examples, "--seed", "1", "--max-redirects", "0"])
        .args(["--suppress-health-check", "all", "--no-color"])
        // It would make up addresses for Kwit to call.
        .args(["--exclude-operation-id", "create_webhook", "--exclude-operation-id", "replace_webhook"])
        .env("NO_PROXY", "127.0.0.1")
        .current_dir(folder.path())
        .output();
    let run = run.await.unwrap();
    let report = format!("{}{}", String::from_utf8_lossy(&run.stdout), String::from_utf8_lossy(&run.stderr));
    println!("{report}");
    assert!(run.status.success() && report.contains("passed"));
}
