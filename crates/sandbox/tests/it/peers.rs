//! The sandbox against clients that others wrote, and against the official contract.

use std::path::{Path, PathBuf};
use std::process::Output;

use kwit_sandbox::{Effect, Exchange, Fault, KsefEffect, KsefRoute, Options, Sandbox, SessionKind, Supply};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::process::Command;

use crate::client::*;
use crate::exports;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

async fn served() -> (Sandbox, String) {
    let sandbox = Sandbox::new(Options { record_exchanges: true, ..Options::default() }).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, server) = (format!("http://{}", listener.local_addr().unwrap()), sandbox.clone());
    tokio::spawn(async move { server.serve(listener, std::future::pending()).await });
    (sandbox, url)
}

/// The peers run by the wall clock, which may be any day.
fn folder_of_invoices(count: usize) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (index, xml) in invoices(count).iter().enumerate() {
        std::fs::write(folder.path().join(format!("{index}.xml")), xml.replace("2026-12-21", "2025-01-02"))
            .unwrap();
    }
    folder
}

async fn run(program: &str, arguments: &[&str]) -> Output {
    Command::new(program)
        .args(arguments)
        .current_dir(root())
        .env("NO_PROXY", "127.0.0.1")
        .output()
        .await
        .unwrap()
}

#[track_caller]
fn stdout(output: Output) -> String {
    let stdout = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{stdout}{}", String::from_utf8_lossy(&output.stderr));
    stdout
}

async fn check_contract(exchanges: &[Exchange]) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, serde_json::to_vec(exchanges).unwrap()).unwrap();
    run("python3", &["peers/check_openapi.py", "../shared/contracts/ksef", file.path().to_str().unwrap()])
        .await
}

#[tokio::test]
#[ignore = "needs ../shared and the Python peers"]
async fn the_python_client_logs_in_every_way_and_gets_its_receipts() {
    let ((sandbox, url), folder) = (served().await, folder_of_invoices(3));
    let mut filed = Vec::new();
    for (index, login) in ["token", "rsa", "ecdsa"].into_iter().enumerate() {
        let file = folder.path().join(format!("{index}.xml"));
        let printed =
            stdout(run("python3", &["peers/ksef_online.py", &url, NIP, login, file.to_str().unwrap()]).await);
        filed.push((hash(std::fs::read(file).unwrap()), Some(printed.trim().to_owned())));
    }
    let ledger = sandbox.ledger().unwrap();
    assert_eq!(
        ledger.copies.into_iter().map(|copy| (copy.hash, copy.ksef_number)).collect::<Vec<_>>(),
        filed
    );
    assert_eq!(ledger.calls.iter().filter(|call| call.route == KsefRoute::XadesLogin).count(), 2);
    assert!(stdout(check_contract(&sandbox.exchanges().unwrap()).await).contains(" 6 UPOs"));
}

#[tokio::test]
#[ignore = "needs ../shared and the Python peers"]
async fn the_python_client_enrolls_certificates_and_logs_in_with_one() {
    let (sandbox, url) = served().await;
    let serials = stdout(run("python3", &["peers/ksef_enroll.py", &url, NIP]).await);
    assert_eq!(serials.lines().map(str::len).collect::<Vec<_>>(), [16, 16]);
    stdout(check_contract(&sandbox.exchanges().unwrap()).await);
}

#[tokio::test]
#[ignore = "needs ../shared and the npm and Python peers"]
async fn the_typescript_client_completes_a_batch() {
    for compression in ["Zip", "TarGz"] {
        let ((sandbox, url), folder) = (served().await, folder_of_invoices(25));
        let printed = stdout(
            run("node", &["peers/ksef_batch.mjs", &url, NIP, folder.path().to_str().unwrap(), compression])
                .await,
        );
        let result: Value = serde_json::from_str(&printed).unwrap();
        assert_eq!([&result["accepted"], &result["failed"]], [25, 0]);
        let copies = sandbox.ledger().unwrap().copies;
        assert_eq!(
            copies
                .iter()
                .filter(|copy| copy.kind == SessionKind::Batch && copy.ksef_number.is_some())
                .count(),
            25
        );
        stdout(check_contract(&sandbox.exchanges().unwrap()).await);
    }
}

#[tokio::test]
#[ignore = "needs ../shared and the npm and Python peers"]
async fn the_typescript_client_gets_every_invoice_out_of_cut_exports() {
    let ((sandbox, url), folder) = (served().await, folder_of_invoices(5));
    stdout(run("node", &["peers/ksef_batch.mjs", &url, NIP, folder.path().to_str().unwrap()]).await);
    let earlier = Supply { count: 12, ago: seconds(600), every: seconds(1), ..Supply::of(invoice("S/{n}")) };
    sandbox.supply(&earlier).unwrap();
    sandbox
        .script(Fault::new(KsefEffect::SmallExports { invoices: Some(10), part_bytes: Some(900) }))
        .unwrap();
    let copies = sandbox.ledger().unwrap().copies;
    let filed: Value =
        copies.into_iter().map(|copy| (copy.ksef_number.unwrap() + ".xml", copy.hash)).collect();

    for compression in ["Zip", "TarGz"] {
        let printed = stdout(run("node", &["peers/ksef_export.mjs", &url, OTHER_NIP, compression]).await);
        let got: Value = serde_json::from_str(&printed).unwrap();
        assert_eq!(got["files"], filed);
        let rows = got["rows"].as_array().unwrap();
        let listed: Value =
            rows.iter().map(|row| (text(&row["ksefNumber"]) + ".xml", text(&row["invoiceHash"]))).collect();
        assert_eq!(listed, filed);
    }
    stdout(check_contract(&sandbox.exchanges().unwrap()).await);
}

/// Every route of the API, and each kind of refusal in both formats.
async fn tour() -> Vec<Exchange> {
    let sandbox = Sandbox::new(Options { record_exchanges: true, ..options() }).unwrap();
    let mut client = Client::logged_in(&sandbox, NIP).await;
    client.login_status(&client.post("/auth/ksef-token", client.token_request(NIP, "bad").await).await).await;
    client.refresh().await;
    let online = client.open().await;
    let row = client.file(&online, invoice("A &amp; B")).await;
    let number = text(&row["ksefNumber"]);
    client.file(&online, invoice("A &amp; B")).await;
    client.close(&online).await;
    client.script(Fault::new(Effect::SlowProcessing { duration: seconds(60) }).once());
    client.file(&client.open().await, invoice("slow")).await;
    let batch = client.batch(&tar_gz(&[invoices(11), vec!["junk".into()]].concat())).await;
    let page = client.session(&batch).await["upo"]["pages"][0].take();
    client.follow(&page["downloadUrl"]).await;
    let range = json!({ "dateType": "PermanentStorage", "from": START });
    client.post("/invoices/query/metadata", json!({ "subjectType": "Subject1", "dateRange": range })).await;
    let unfinished =
        [KsefEffect::SlowExport { duration: seconds(60) }, KsefEffect::ExportStatus { code: 210 }];
    for effect in
        unfinished.into_iter().chain([KsefEffect::SmallExports { invoices: Some(2), part_bytes: None }])
    {
        client.script(Fault::new(effect).once());
        let started = exports::export(&client, json!({ "from": START })).await;
        assert_eq!(exports::status(&client, &started).await.status, 200);
    }
    client.post("/testdata/attachment/revoke", json!({ "nip": NIP })).await;
    for path in [
        format!("/sessions/{batch}/invoices"),
        format!("/sessions/{batch}/invoices/failed"),
        format!("/sessions/{batch}/upo/{}", text(&page["referenceNumber"])),
        format!("/sessions/{online}/invoices/{}/upo", text(&row["referenceNumber"])),
        format!("/sessions/{online}/invoices/ksef/{number}/upo"),
        format!("/invoices/ksef/{number}"),
        "/sessions?sessionType=Online".into(),
        "/limits/context".into(),
        "/permissions/attachments/status".into(),
    ] {
        assert_eq!(client.get(&path).await.status, 200, "{path}");
    }
    let mut limits = client.get("/rate-limits").await.json;
    limits
        .as_object_mut()
        .unwrap()
        .retain(|group, _| !group.ends_with("Close") && group != "anonymous" && group != "global");
    client.post("/testdata/rate-limits", json!({ "rateLimits": limits })).await;
    client.post("/testdata/rate-limits/production", Value::Null).await;
    client.post("/testdata/attachment", json!({ "nip": NIP })).await;
    client.cap_invoices(5).await;
    for path in
        ["/v2/testdata/rate-limits", "/v2/testdata/limits/context/session", "/v2/auth/sessions/current"]
    {
        client.call("DELETE", path, Value::Null).await.unwrap();
    }
    client.script(Fault::new(Effect::Throttle { retry_after: 5 }).on(KsefRoute::RateLimits));
    for client in [client.with_header("x-error-format", "problem-details"), client] {
        assert_eq!([client.close(&online).await.status, client.get("/rate-limits").await.status], [400, 429]);
    }
    assert_eq!(Client::anonymous(&sandbox).get("/rate-limits").await.status, 401);
    sandbox.exchanges().unwrap()
}

#[tokio::test]
#[ignore = "needs ../shared and the Python peers"]
async fn replies_and_receipts_follow_the_official_contract() {
    assert!(stdout(check_contract(&tour().await).await).contains(" 4 UPOs"));
}

#[tokio::test]
#[ignore = "needs ../shared and the Python peers"]
async fn the_contract_check_can_fail() {
    assert!(!check_contract(&[]).await.status.success());
    let tour = tour().await;
    let spoiled = |path: &str, from: &str, to: &str| {
        let exchange = tour.iter().find(|exchange| exchange.path.ends_with(path)).unwrap();
        serde_json::from_str::<Exchange>(&serde_json::to_string(exchange).unwrap().replace(from, to)).unwrap()
    };
    let cases = [
        (spoiled("/online", "publicKeyId", "keyId"), "'keyId'"),
        (spoiled("/online", "validUntil", "validTo"), "'validUntil' is a required"),
        (spoiled("/online", "/online", "/offline"), "no such route"),
        (spoiled("/online", ":201", ":200"), "status 200"),
        (spoiled("/challenge", "T10:", " at 10:"), "date-time"),
        (spoiled("/sessions", "=Online", "=Online&size=5"), "parameter size"),
        (spoiled("/upo", ">Online<", ">Sideways<"), "Sideways"),
    ];
    let output = check_contract(&cases.each_ref().map(|(exchange, _)| exchange.clone())).await;
    let findings = String::from_utf8(output.stdout).unwrap();
    assert!(!output.status.success());
    for (_, finding) in cases {
        assert!(findings.contains(finding), "{finding} is not in: {findings}");
    }
}
