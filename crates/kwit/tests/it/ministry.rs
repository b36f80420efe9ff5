//! Against the Ministry's own files: its example invoices and its OpenAPI contract.

use std::process::Command;

use kwit_store::testing::Database;
use reqwest::Method;
use serde_json::json;

use crate::site::{SELLER, Site, fa3, repository};

fn example(number: u32) -> String {
    let read = |folder| {
        std::fs::read_to_string(repository(&format!("../shared/samples/{folder}/mf-example-{number:02}.xml")))
    };
    read("fa3").or_else(|_| read("more/fa3")).unwrap()
}

/// The examples share their numbers, so each gets its own.
pub fn examples(prefix: &str) -> Vec<String> {
    (1..=26).map(|at| example(at).replace("<P_2>", &format!("<P_2>{prefix}{at}/"))).collect()
}

/// Under their own numbers, so that each correction is held against its original.
#[test]
#[ignore = "needs ../shared"]
fn its_corrections_fit_its_originals() {
    let sales: [&[u32]; 7] =
        [&[1, 2, 5, 6], &[1, 3], &[1, 5], &[1, 7], &[10, 11, 12], &[10, 11, 13], &[10, 11, 14, 18]];
    for sale in sales {
        let site = Site::bare();
        sale.iter().for_each(|at| site.write(&format!("in/{at}.xml"), example(*at)));
        site.kwit("send --sandbox in").exits(0).says(&format!("{} accepted", sale.len()));
    }
}

#[tokio::test]
#[ignore = "needs ../shared and PostgreSQL at $KWIT_TEST_POSTGRES"]
async fn its_examples_are_accepted_through_the_command_line_and_the_api() {
    for database in [Database::sqlite(), Database::postgres()] {
        let site = Site::on(&database).with("KWIT_API__BUDGETS", "off");
        examples("C").iter().enumerate().for_each(|(at, text)| site.write(&format!("in/{at}.xml"), text));
        site.kwit("send in --receipts out").exits(0).says("26 accepted");
        assert_eq!(site.path("out").read_dir().unwrap().count(), 26);

        let server = site.serve();
        for text in examples("A") {
            let (status, invoice) = server.post("/invoices/xml", &text).await;
            assert_eq!(status, 202, "{invoice}");
            server.once(&invoice, "accepted").await;
            assert_eq!(
                server.get(&format!("/invoices/{}/document", invoice["id"].as_str().unwrap())).await,
                text
            );
        }
        assert_eq!(site.sandbox().numbers_taken_once().await.len(), 52);
    }
}

#[tokio::test]
#[ignore = "needs ../shared, openssl and the Python peers"]
async fn kwit_s_requests_keep_to_its_contract() {
    let network = Site::new();
    let ksef = network.sandbox();
    ksef.call(Method::PUT, "/sandbox/recording", json!({"enabled": true})).await;
    let site = Site::new().in_test(&ksef).with("KWIT_TOKEN", "a-token");
    let request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=Seal/organizationIdentifier=VATPL-9999999999";
    assert!(site.command("openssl").args(request.split(' ')).output().unwrap().status.success());

    // Faults make it refresh, list, fence and settle a duplicate too.
    for (effect, route) in [
        ("expire_access_token", "send_invoice"),
        ("lose_request", "send_invoice"),
        ("lose_reply", "close_batch"),
    ] {
        ksef.script(json!({"effect": effect, "route": route, "count": 1})).await;
    }
    ksef.script(json!({"effect": {"already_filed": {"same_bytes": true}}, "invoice_number": "batch/0"}))
        .await;
    let site = site.with("KWIT_RETRY__WAITS", "0,0");
    for (at, login) in ["", " --certificate cert.pem --private-key key.pem"].into_iter().enumerate() {
        site.kwit(&format!("credentials add --nip {SELLER}{login}")).exits(0);
        for mode in ["online", "batch"] {
            site.write("one.xml", fa3(SELLER, &format!("{mode}/{at}")));
            site.kwit(&format!("send one.xml --receipts out --mode {mode}{}", ["", " --issued-offline"][at]))
                .exits(0);
        }
    }

    let exchanges = ksef.get("/sandbox/exchanges").await.to_string();
    for path in [
        "/auth/ksef-token",
        "/auth/xades-signature",
        "/auth/token/refresh",
        "/sessions/batch",
        "/close",
        "/rate-limits",
    ] {
        assert!(exchanges.contains(path), "{path} was never called");
    }
    site.write("exchanges.json", exchanges);
    let mut check = Command::new("python3");
    check
        .args([repository("peers/check_openapi.py"), repository("../shared/contracts/ksef")])
        .arg(site.path("exchanges.json"));
    assert!(check.status().unwrap().success());
}
