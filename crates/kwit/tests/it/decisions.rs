//! A person's decisions and an outage's requests, through the API of a running server.

use serde_json::{Value, json};

use crate::site::{Process, SELLER, Site, eventually, fa3, repository};

struct Office {
    sandbox: Process,
    server: Process,
    _site: Site,
}

impl Office {
    async fn meeting(fault: Value) -> Self {
        let site = Site::new();
        let sandbox = site.sandbox();
        sandbox.script(fault).await;
        Self { sandbox, server: site.serve(), _site: site }
    }

    /// Hands an invoice in, and gives it once it is in `state`.
    async fn hand_in(&self, query: &str, document: String, state: &str) -> Value {
        let (status, invoice) = self.server.post(&format!("/invoices/xml?{query}"), document).await;
        assert_eq!(status, 202, "{invoice}");
        self.server.once(&invoice, state).await
    }

    async fn decide(&self, invoice: &Value, decision: &str, body: Value) -> (u16, Value) {
        self.server.post(&format!("/invoices/{}/{decision}", invoice["id"].as_str().unwrap()), body).await
    }
}

fn clash() -> Value {
    json!({"effect": {"already_filed": {"same_bytes": false}}, "invoice_number": "FV/1"})
}

fn slow_verdict(duration: &str) -> Value {
    json!({"effect": {"slow_processing": {"duration": duration}}, "invoice_number": "FV/1"})
}

fn lost_mail_reply() -> Value {
    json!({"effect": "lose_reply", "route": "smtp_dot"})
}

fn mailed_invoice() -> String {
    std::fs::read_to_string(repository("examples/de/by-mail.xml")).unwrap()
}

#[tokio::test]
async fn another_sellers_number_is_not_taken_for_filed() {
    let office = Office::meeting(clash()).await;
    let blocked = office.hand_in("", fa3(SELLER, "FV/1"), "blocked").await;
    let others = office.hand_in("", fa3("5265877635", "FV/2"), "accepted").await;
    let word = json!({"outcome": "filed", "network_id": others["network_id"]});
    let (status, problem) = office.decide(&blocked, "resolve", word).await;
    assert_eq!((status, &problem["type"]), (422, &json!("/problems/wrong-network-id")));
}

#[tokio::test]
async fn of_two_people_who_saw_one_doubt_only_the_first_sends_the_mail_again() {
    let office = Office::meeting(lost_mail_reply()).await;
    let seen = office.hand_in("", mailed_invoice(), "blocked").await;
    let word = json!({"outcome": "not_filed", "version": seen["version"]});
    assert_eq!(office.decide(&seen, "resolve", word.clone()).await.0, 200);
    office.server.once(&seen, "blocked").await;
    assert_eq!(office.decide(&seen, "resolve", word).await.0, 409);
    assert_eq!(office.sandbox.get("/sandbox/ledger").await["mails"].as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn one_clients_doubt_does_not_hold_anothers_number() {
    let office = Office::meeting(json!({"effect": "lose_reply", "route": "smtp_dot", "count": 1})).await;
    office.hand_in("", mailed_invoice(), "blocked").await;
    assert_eq!(office.server.post("/clients", json!({"name": "second"})).await.0, 201);
    office.hand_in("client=second", mailed_invoice(), "accepted").await;
}

#[tokio::test]
async fn an_acceptance_after_handled_elsewhere_reaches_the_care_list() {
    let office = Office::meeting(slow_verdict("5s")).await;
    let held = office.hand_in("", fa3(SELLER, "FV/1"), "submitted").await;
    let (_, resolved) = office.decide(&held, "resolve", json!({"outcome": "elsewhere"})).await;
    assert_eq!(resolved["warnings"][0]["rule"], "may-be-filed", "{resolved}");
    let first_entry = async || office.server.get("/care").await["items"].get(0).cloned();
    office.server.once(&held, "accepted").await;
    assert_eq!(eventually("an entry", first_entry).await["code"], "accepted-after-decision");
}

#[tokio::test]
async fn a_clash_is_not_retried_and_can_have_a_technical_correction() {
    let office = Office::meeting(clash()).await;
    let blocked = office.hand_in("issued_offline=true", fa3(SELLER, "FV/1"), "blocked").await;
    assert_eq!(office.server.post("/care/retry", "{}").await.1, json!({"retried": 0, "skipped": 1}));
    let replacing = format!("technical_correction_of={}", blocked["id"].as_str().unwrap());
    let mended = office.hand_in(&replacing, fa3(SELLER, "FV/1a"), "accepted").await;
    assert_eq!(mended["replaces_sha256"], blocked["sha256"]);
}

#[tokio::test]
async fn an_invoice_that_ksef_sits_on_gets_its_codes_and_its_correction_says_why_it_has_none() {
    let office = Office::meeting(slow_verdict("5h")).await;
    office.hand_in("", fa3(SELLER, "FV/1"), "submitted").await;
    let again = "/invoices/xml?issued_offline=true&external_id=other";
    let (status, repeat) = office.server.post(again, fa3(SELLER, "FV/1")).await;
    assert!(status == 200 && repeat["qr"]["certificate"].is_string(), "{repeat}");
    assert_eq!(repeat["warnings"][0]["rule"], "options-ignored");

    let correction = json!({
        "number": "K/1", "issue_date": repeat["issue_date"], "issued_offline": true,
        "corrects": [{"number": "FV/1"}], "correction": {"cancel": true, "reason": "Zwrot"},
    });
    let (_, waiting) = office.server.post("/invoices", correction).await;
    assert_eq!(waiting["warnings"][0]["rule"], "offline-codes-pending", "{waiting}");
}
