//! Stripe, by the steps of the manual.

use reqwest::Method;
use serde_json::{Value, json};

use crate::site::{Process, Site, eventually, repository};

const DOCUMENT: &str = "/clients/local/stripe/documents/in_example";

fn example(name: &str) -> String {
    std::fs::read_to_string(repository(&format!("examples/stripe/{name}.json"))).unwrap()
}

/// Gives the event's signature and body.
async fn put(sandbox: &Process, object: String) -> (String, String) {
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let reply = client.post(format!("{}/sandbox/stripe", sandbox.url)).body(object).send().await.unwrap();
    let signature = reply.headers().get("stripe-signature").map(|it| it.to_str().unwrap().to_owned());
    (signature.unwrap_or_default(), reply.text().await.unwrap())
}

async fn post_event(server: &Process, client: &str, signature: &str, body: &str) -> u16 {
    let request = reqwest::Client::builder()
        .no_proxy()
        .build()
        .unwrap()
        .post(format!("{}/stripe/{client}", server.url));
    request
        .header("stripe-signature", signature)
        .body(body.to_owned())
        .send()
        .await
        .unwrap()
        .status()
        .as_u16()
}

async fn written_back(server: &Process) -> Value {
    eventually("the write-back", async || {
        Some(server.get(DOCUMENT).await).filter(|it| it["written_back"] == true)
    })
    .await
}

#[tokio::test(flavor = "multi_thread")]
async fn an_answered_event_survives_a_kill_and_is_filed_once() {
    let site = Site::new().with("KWIT_WORKER__LEASE", "2s");
    let (sandbox, server) = (site.sandbox(), site.serve());
    let (status, settings) = server.call(Method::PUT, "/clients/local/stripe", example("settings")).await;
    assert_eq!((status, &settings["write_back"]), (200, &json!(true)), "{settings}");
    assert!(!settings.to_string().contains("_sandbox"));
    assert_eq!(server.call(Method::PUT, "/clients/local/stripe", &settings).await, (200, settings));

    put(&sandbox, example("tax-rate")).await;
    let (signature, event) = put(&sandbox, example("invoice")).await;
    assert_eq!(post_event(&server, "local", "", &event).await, 400);
    assert_eq!(post_event(&server, "local", &signature, &format!("{event} ")).await, 400);
    assert_eq!(post_event(&server, "nobody", &signature, &event).await, 404);
    assert_eq!(server.get("/clients/local/stripe/documents").await["items"], json!([]));
    assert_eq!(post_event(&server, "local", &signature, &event).await, 200);
    drop(server);

    let server = site.serve();
    let document = written_back(&server).await;
    assert_eq!(document["events"], json!([serde_json::from_str::<Value>(&event).unwrap()]));
    assert_eq!(post_event(&server, "local", &signature, &event).await, 200);
    assert_eq!(server.once(&json!({"id": document["invoice_id"]}), "accepted").await["total"], "110.70");
    assert_eq!(Vec::from_iter(sandbox.numbers_taken_once().await), ["PRZ-0001"]);
    for private in ["_sandbox", "Nabywca", "1111111111"] {
        assert!(!server.log().contains(private), "{private}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn catching_up_needs_no_server() {
    let site = Site::new();
    let sandbox = site.sandbox();
    site.kwit("stripe catch-up").exits(2).says("kwit stripe connect");
    site.write("stripe.json", format!("\u{feff}{}", example("settings").replace('\n', "\r\n")));
    site.kwit("stripe connect stripe.json").exits(0);
    let wrong = example("invoice")
        .replace("in_example", "in_wrong")
        .replace("0001", "0002")
        .replace("11070", "11071");
    for object in [example("tax-rate"), example("invoice"), example("credit-note")] {
        put(&sandbox, object).await;
    }
    site.kwit("stripe catch-up --dry-run").exits(0).says("would be filed").says("would follow its original");
    assert!(site.kwit("stripe list --json").exits(0).rows().is_empty());

    let rows = site.kwit("stripe catch-up --json").exits(0).rows();
    let seen = |row: &Value| {
        json!([row["number"], row["invoice"]["state"], row["invoice"]["total"], row["written_back"]])
    };
    assert_eq!(
        Vec::from_iter(rows.iter().map(seen)),
        [
            json!(["PRZ-0001", "accepted", "110.70", true]),
            json!(["PRZ-0001-CN-01", "accepted", "-55.35", true])
        ]
    );

    put(&sandbox, wrong).await;
    site.kwit("stripe catch-up").exits(1).says("totals-differ").says("1 found, 2 known");
    site.kwit("stripe catch-up").exits(1).says("totals-differ").says("0 found, 3 known");
    site.kwit("care").exits(0).says("in_wrong");
    site.kwit("stripe resolve in_wrong --note mine").exits(0);
    site.kwit("stripe catch-up").exits(0);
    site.kwit("stripe retry in_wrong").exits(1).says("twice");
    assert_eq!(sandbox.numbers_taken_once().await.len(), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_company_with_no_tax_id_is_held_up_until_it_is_given_one() {
    let site = Site::new();
    let sandbox = site.sandbox();
    site.kwit_with(&["stripe", "connect", &repository("examples/stripe/settings.json")]).exits(0);
    let mut invoice: Value =
        serde_json::from_str(include_str!("../cases/stripe-company-without-tax-id.json")).unwrap();
    put(&sandbox, example("tax-rate")).await;
    put(&sandbox, invoice.to_string()).await;
    for flags in [" --dry-run", "", "", " --dry-run", " --full"] {
        let run = site.kwit(&format!("stripe catch-up{flags}")).exits(1).says("1 held up");
        run.says("business-without-tax-id").says("kwit_buyer_tax_id").says("kwit_consumer");
    }
    assert_eq!(site.kwit("care --json").exits(0).row()["code"], "business-without-tax-id");
    assert!(sandbox.numbers_taken_once().await.is_empty());

    invoice["metadata"] = json!({"kwit_buyer_tax_id": "PL1111111111"});
    put(&sandbox, invoice.to_string()).await;
    site.kwit("stripe retry in_b2b").exits(0);
    let row = site.kwit("stripe catch-up --json").exits(0).row();
    assert_eq!(row["invoice"]["state"], "accepted");
    assert!(row["invoice"]["buyer"]["tax_id"].as_str().unwrap().ends_with("1111111111"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_catch_up_fails_while_an_earlier_invoice_needs_a_person() {
    let site = Site::new();
    let sandbox = site.sandbox();
    site.kwit_with(&["stripe", "connect", &repository("examples/stripe/settings.json")]).exits(0);
    put(&sandbox, example("tax-rate")).await;
    put(&sandbox, example("invoice")).await;
    sandbox.script(json!({"effect": {"invoice_status": {"code": 450}}, "count": 1})).await;
    for flags in ["", "", " --dry-run"] {
        site.kwit(&format!("stripe catch-up{flags}")).exits(1).says("PRZ-0001  rejected").says("1 held up");
    }
    let row = site.kwit("stripe catch-up --json --dry-run").exits(1).row();
    site.kwit(&format!("resolve {} --elsewhere", row["invoice"]["id"].as_str().unwrap())).exits(0);
    site.kwit("stripe catch-up --dry-run").exits(0);
    site.kwit("stripe catch-up").exits(0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dry_run_foresees_an_invoice_that_would_be_blocked() {
    let network = Site::new();
    let sandbox = network.sandbox();
    let site = Site::new().in_test(&sandbox).with("KWIT_STRIPE__URL", &format!("{}/stripe/v1", sandbox.url));
    site.kwit_with(&["stripe", "connect", &repository("examples/stripe/settings.json")]).exits(0);
    put(&sandbox, example("tax-rate")).await;
    put(&sandbox, example("invoice").replace("\"eur\"", "\"pln\"")).await;
    for flags in [" --dry-run", "", " --dry-run"] {
        site.kwit(&format!("stripe catch-up{flags}")).exits(1).says("no-credential");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_doubt_holds_a_document_up_until_the_client_allows_it() {
    let site = Site::new();
    let sandbox = site.sandbox();
    site.kwit_with(&["stripe", "connect", &repository("examples/stripe/settings.json")]).exits(0);
    let mut invoice: Value = serde_json::from_str(&example("invoice")).unwrap();
    invoice["metadata"] = json!({"kwit_exchange_rate": "1"});
    put(&sandbox, example("tax-rate")).await;
    put(&sandbox, invoice.to_string()).await;
    for flags in [" --dry-run", ""] {
        let run = site.kwit(&format!("stripe catch-up{flags}")).exits(1).says("[doubt]");
        assert!(!run.says("`exchange-rate` to `kwit_allow`").out.contains("--allow"));
    }
    assert_eq!(site.kwit("care --json").exits(0).row()["code"], "doubt");

    let allowed = site.serve().call(Method::PUT, "/clients/local", json!({"allow": ["exchange-rate"]})).await;
    assert_eq!(allowed.0, 200, "{}", allowed.1);
    site.kwit("stripe retry in_example").exits(0);
    let row = site.kwit("stripe catch-up --json").exits(0).row();
    assert_eq!(row["invoice"]["warnings"][0]["rule"], "exchange-rate");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Python with stripe"]
async fn stripes_own_library_signs_the_events_and_reads_the_sandbox() {
    let site = Site::new();
    let (sandbox, server) = (site.sandbox(), site.serve());
    assert_eq!(server.call(Method::PUT, "/clients/local/stripe", example("settings")).await.0, 200);
    put(&sandbox, example("tax-rate")).await;
    put(&sandbox, example("invoice")).await;

    let run = site
        .command("python3")
        .args([&repository("peers/stripe_library.py"), &server.url, &sandbox.url])
        .output();
    let run = run.unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    let statuses =
        json!({"other_secret": 400, "altered": 400, "old": 400, "ahead": 400, "good": 200, "repeated": 200});
    assert_eq!(
        serde_json::from_slice::<Value>(&run.stdout).unwrap(),
        json!({"statuses": statuses, "verified": "invoice.finalized", "lines": 25, "metadata": {"a": "b & c"}})
    );
    written_back(&server).await;
    assert_eq!(Vec::from_iter(sandbox.numbers_taken_once().await), ["PRZ-0001"]);
}
