//! The French channel through the binary, and its sandbox against an independent client.

use std::process::Command;

use serde_json::{Value, json};

use crate::site::{Site, eventually, repository};

const EXAMPLE: &str = include_str!("../../../../examples/fr/services.xml");

#[tokio::test]
async fn a_credential_needs_a_platform_and_then_gets_an_invoice_its_receipt() {
    let (network, site) = (Site::new(), Site::new().with("KWIT_ENVIRONMENT", "test"));
    let platform = network.sandbox();
    site.write("a.xml", EXAMPLE);
    site.write("secret", "hush\n");
    let add = "credentials add --siren 999999998 --client-id acme --client-secret-file secret";
    let refused = site.kwit(add).says("fr_pa.token_url");
    assert_ne!(refused.code, 0);

    let site = site
        .with("KWIT_KSEF__URL", &format!("{}/v2", platform.url))
        .with("KWIT_FR_PA__TOKEN_URL", &format!("{}/fr-pa/oauth2/token", platform.url))
        .with("KWIT_FR_PA__URL", &format!("{}/fr-pa/afnor-flow/v1", platform.url));
    site.kwit(add).exits(0).says("working");
    let sent = site.kwit("send a.xml --json --receipts out").exits(0).row();
    assert_eq!((&sent["state"], &sent["proof"]), (&json!("accepted"), &json!("platform")));
    let receipt = site.path("out").read_dir().unwrap().next().unwrap().unwrap().path();
    assert_eq!(receipt.extension().unwrap(), "json");
    let receipt: Value = serde_json::from_slice(&std::fs::read(receipt).unwrap()).unwrap();
    assert_eq!(receipt["flowId"], sent["network_id"]);
}

#[tokio::test]
async fn a_buyers_refusal_shows_in_the_api() {
    let site = Site::new();
    site.sandbox().script(json!({"effect": {"lifecycle_status": {"code": 210, "after": "1s"}}})).await;
    let server = site.serve();
    let (_, invoice) = server.post("/invoices/xml", EXAMPLE).await;
    let history = server.once(&invoice, "rejected").await["history"].take();
    assert_eq!(history.as_array().unwrap().last().unwrap()["status"]["name"], "Refusée");
    let entry = eventually("care", async || server.get("/care").await["items"].get(0).cloned()).await;
    assert_eq!(entry["code"], "refused-by-buyer");
}

#[test]
#[ignore = "needs ../shared"]
fn the_valid_french_samples_are_accepted() {
    let site = Site::new();
    let mut samples = 0;
    for folder in ["ubl", "cii"].map(|name| repository(&format!("../shared/samples/en16931/{name}"))) {
        for row in std::fs::read_to_string(format!("{folder}/expected.tsv")).unwrap().lines() {
            if let [file, "fr-br", "valid", ..] = row.split('\t').collect::<Vec<_>>()[..] {
                site.write(&format!("in/{file}"), std::fs::read(format!("{folder}/{file}")).unwrap());
                samples += 1;
            }
        }
    }
    assert!(samples > 0);
    site.kwit("send --sandbox --channel FR-PA in").exits(0).says(&format!("{samples} accepted"));
}

#[tokio::test]
#[ignore = "needs ../shared and the Python peers"]
async fn pyfrctc_files_an_invoice_in_the_sandbox_and_reads_valid_statuses() {
    let site = Site::new();
    let platform = site.sandbox();
    for code in 201..=212 {
        platform.script(json!({"effect": {"lifecycle_status": {"code": code}}})).await;
    }
    platform.script(json!({"effect": {"lifecycle_status": {"code": 213, "after": "1h"}}})).await;
    let [script, file, schemas] =
        ["peers/fr_pa_client.py", "examples/fr/services.xml", "../shared/contracts/fr-pa/cdar-xsd"]
            .map(repository);
    let run = || {
        let mut python = Command::new("python3");
        let output = python
            .args([&script, &platform.url, &file, &schemas])
            .env("NO_PROXY", "127.0.0.1")
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice::<Value>(&output.stdout).unwrap()
    };

    let seen = run();
    let ledger = platform.get("/sandbox/ledger").await;
    assert_eq!(seen["flows"][0], json!([ledger["fr_pa"][0]["flow_id"], "done", null]));
    assert_eq!(seen["received"], json!([EXAMPLE]));
    assert!(seen["flows"][1][2].as_str().unwrap().contains("AlreadyExistingFlow"));
    let codes: Vec<_> =
        seen["statuses"].as_array().unwrap().iter().map(|it| it[1].as_str().unwrap()).collect();
    assert_eq!(codes, (200..=212).map(|code| code.to_string()).collect::<Vec<_>>());
    assert_eq!(seen["statuses"][10], json!(["FA-2026-0412", "210", ["CALCUL_ERR"]]));

    platform.script(json!({"effect": {"duplicate_by_status": {}}})).await;
    let seen = run();
    assert_eq!(
        (&seen["flows"][0][1], &seen["statuses"][13]),
        (&json!("done"), &json!(["FA-2026-0412", "213", ["DOUBLON"]]))
    );
}

#[tokio::test]
async fn the_month_end_reads_the_statuses_when_no_server_does() {
    let site = Site::new();
    site.sandbox().script(json!({"effect": {"lifecycle_status": {"code": 213, "after": "3s"}}})).await;
    site.write("a.xml", EXAMPLE);
    site.kwit("send a.xml");
    tokio::time::sleep(std::time::Duration::from_secs(4)).await;
    site.kwit("month-end --month 2026-12").exits(1).says("rejected-by-platform");
}
