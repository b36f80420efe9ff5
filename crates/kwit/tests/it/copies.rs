//! Copies for buyers and alerts by mail through the binary, and against an independent relay.

use std::process::{Command, Stdio};

use kwit_core::Sha256;
use serde_json::{Value, json};

use crate::{
    routes::Peer,
    site::{KWIT, SELLER, Site, eventually, fa3, repository},
};

const PASSWORD: &str = "gehéim wort";

fn example(name: &str) -> String {
    std::fs::read_to_string(repository(&format!("examples/{name}"))).unwrap()
}

fn column(rows: &[Value], name: &str) -> Value {
    rows.iter().map(|row| row[name].clone()).collect()
}

#[test]
fn the_manuals_page_sends_each_kind_of_copy() {
    let site = Site::new();
    site.follows(include_str!("../../../../docs/tasks/copies.md"));

    let copies = site.kwit("copies --json").exits(0).rows();
    assert_eq!(column(&copies, "state"), json!(vec!["sent"; 5]));
    assert_eq!(copies.iter().filter(|it| it["channel"].is_string()).count(), 2);
    // Three copies, and the XRechnung.
    assert_eq!(site.path("mails").read_dir().unwrap().count(), 4);
    assert_eq!(site.kwit("export --format csv -o -").exits(0).out.lines().count(), 1 + 4);
}

#[test]
fn the_manuals_steps_mail_a_test_of_the_alerts() {
    let (site, page) = (Site::new(), include_str!("../../../../docs/tasks/operations.md"));
    site.follows(page.split_once("### By mail").unwrap().1.split_once("\n## ").unwrap().0);
    let mails = site.kwit("sandbox mails mails --json").exits(0).rows();
    assert_eq!(column(&mails, "to"), json!(["operator@example.com", "office@acme.example"]));
}

#[test]
fn hybrids_are_made_from_json_and_a_users_own_goes_to_a_german_business() {
    let site = Site::new();
    site.follows(include_str!("../../../../docs/reference/factur-x.md"));
    let sent = site.kwit("send examples/factur-x/germany.json --json").exits(0).row();
    site.kwit(&format!("pdf {} -o own.pdf", sent["id"].as_str().unwrap())).exits(0);
    assert_eq!(sent["sha256"], Sha256::of(&std::fs::read(site.path("own.pdf")).unwrap()).to_string());

    site.kwit("clients create other").exits(0);
    site.kwit("send own.pdf --client other").exits(1).says("channel");
    let own = site
        .kwit("send own.pdf --client other --channel DE-XRECHNUNG --copy-to-email buyer --json")
        .exits(0)
        .row();
    assert_eq!(
        json!([own["proof"], own["sha256"], own["copies"][0]["problem"]["code"]]),
        json!(["mail_relay", sent["sha256"], "already-mailed"])
    );
    let cancellation = json!({"number": "GS-1", "issue_date": own["issue_date"], "corrects": [{"id": own["id"]}], "correction": {"cancel": true}});
    site.write("cancel.json", cancellation.to_string());
    site.kwit("send cancel.json --client other --channel DE-XRECHNUNG").exits(0);
}

#[tokio::test]
async fn a_fault_of_kwits_own_does_not_make_it_forget_that_a_mail_may_have_gone() {
    for doubt in [
        "state = 'sending', copy = json_set(copy, '$.state', 'sending')",
        "state = 'queued', copy = json_set(copy, '$.state', 'queued'), maybe_sent = 1",
    ] {
        let site = Site::new().with("KWIT_RETRY__WAITS", "1s,1s,1s");
        site.write("a.json", example("copies/consumer.json"));
        site.kwit("send a.json").exits(0);
        let store = rusqlite::Connection::open(site.path("data/kwit.db")).unwrap();
        let document: Vec<u8> = store.query_row("SELECT bytes FROM documents", [], |row| row.get(0)).unwrap();
        let unreadable = kwit_store::Packed::of(b"no invoice").unwrap();
        store.execute("UPDATE documents SET bytes = ?1", [unreadable.frame()]).unwrap();
        store.execute(&format!("UPDATE copies SET {doubt}, due_at = 1"), []).unwrap();

        let _server = site.serve();
        let failed = || store.query_row("SELECT code FROM copies", [], |row| row.get::<_, String>(0)).ok();
        eventually("the copy's failure", async || failed()).await;
        store.execute("UPDATE documents SET bytes = ?1", [document]).unwrap();
        let state = || site.kwit("copies --json").exits(0).row()["state"].clone();
        let end = eventually("the copy's end", async || Some(state()).filter(|it| it != "queued")).await;
        assert_eq!(end, "blocked", "{doubt}");
    }
}

#[test]
fn outside_the_sandbox_a_copy_says_what_it_lacks_and_its_invoice_is_filed() {
    let network = Site::new();
    let ksef = network.sandbox();
    let site = Site::new().in_test(&ksef);
    site.write("token", "good");
    site.write("a.json", example("copies/consumer.json"));
    site.kwit("clients create acme").exits(0);
    site.kwit(&format!("credentials add --client acme --nip {SELLER} --token-file token")).exits(0);
    let problem = |site: &Site| {
        let invoice = site.kwit("send a.json --client acme --json").exits(1).row();
        assert_eq!(json!([invoice["state"], invoice["problem"]]), json!(["accepted", null]));
        let id = invoice["copies"][0]["id"].as_str().unwrap();
        site.kwit(&format!("copies retry {id} --json")).exits(1).row()["problem"]["code"].clone()
    };
    assert_eq!(problem(&site), "no-relay");

    let mut relay = network.command(KWIT);
    let mut relay =
        Peer::start(relay.args("sandbox --json --listen 127.0.0.1:0 --smtp 127.0.0.1:0".split(' ')));
    let port = relay.next()["smtp"].as_str().unwrap().rsplit(':').next().unwrap().to_owned();
    let site = site
        .with("KWIT_MAIL__SMTP_HOST", "127.0.0.1")
        .with("KWIT_MAIL__SMTP_PORT", &port)
        .with("KWIT_MAIL__SMTP_TLS", "off");
    site.kwit("copies").exits(2).says("mail.from");
    let site = site.with("KWIT_MAIL__FROM", "kwit@office.example");
    assert_eq!(problem(&site), "no-sender");
    site.kwit("clients update acme --mail-from faktury@acme.example").exits(0);
    assert_eq!(problem(&site), "recipient-not-allowed");
}

#[test]
fn mistakes_in_mail_settings_name_their_cause() {
    let site = Site::new();
    site.write("a.xml", fa3(SELLER, "A"));
    site.write("logo.svg", "<svg xmlns='http://www.w3.org/2000/svg'/>");
    site.kwit("send a.xml --copy-to-email a@b.example,c@d.example").exits(2).says("--copy-to-email");
    site.kwit("send a.xml --copy-to-channel PEPPOL").exits(1).says("JSON");
    site.kwit("clients create acme --logo logo.svg").says("PNG");
    site.kwit("clients create acme --alert-email office").exits(2).says("--alert-email");
    site.kwit("alerts test").says("`alerts.emails`");
    assert_eq!(site.kwit("clients --json").exits(0).rows().len(), 1);
}

#[tokio::test]
#[ignore = "needs the Python peers"]
async fn aiosmtpd_receives_copies_and_alerts_and_the_log_has_nothing_of_them() {
    let site = Site::new();
    let mut python = Command::new("python3");
    python.arg("-B").arg(repository("peers/mail_relay.py")).arg(site.path("")).args(["starttls", "PLAIN"]);
    let mut relay = Peer::start(python.stderr(Stdio::null()));
    site.write(
        "kwit.toml",
        format!(
            "[api]\npublic_url = 'https://kwit.office.example/'\n[alerts]\nemails = ['operator@office.example']\n\
             [mail]\nfrom = 'kwit@office.example'\nsmtp_host = 'localhost'\nsmtp_port = {}\nsmtp_user = 'acme'\n\
             allowed_recipients = ['example.com', 'office.example']",
            relay.next()
        ),
    );
    let site = site
        .with("SSL_CERT_FILE", "ca.pem")
        .with("KWIT_MAIL__SMTP_PASSWORD", PASSWORD)
        .with("KWIT_LOG__LEVEL", "trace");
    site.kwit("clients create acme --mail-from faktury@acme.example").exits(0);
    let (seller, number) =
        ("Żółć \"&\" <Syn>, =?x?= sp. z o.o.", "FV/7 Bcc: x@y.example, z długim numerem dla nagłówka");
    let mut invoice: Value = serde_json::from_str(&example("copies/belgium.json")).unwrap();
    (invoice["seller"]["name"], invoice["number"], invoice["copy_to_channel"]) =
        (json!(seller), json!(number), Value::Null);
    let mut server = site.serve();

    let (_, taken) =
        server.post("/invoices?client=acme&copy_to_email=compta@example.com&copy_lang=fr", &invoice).await;
    let (invoice, mail) = (server.once(&taken, "accepted").await, relay.next());
    site.kwit(&format!("pdf {} --lang fr -o copy.pdf", invoice["id"].as_str().unwrap())).exits(0);
    let pdf = Sha256::of(&std::fs::read(site.path("copy.pdf")).unwrap());
    assert_eq!(
        json!([mail["from"], mail["to"], mail["defects"], mail["sender_name"], mail["headers"]["Subject"]]),
        json!([
            "faktury@acme.example",
            ["compta@example.com"],
            [],
            seller,
            format!("[TEST] Facture {number} – {seller}")
        ])
    );
    let files = mail["attachments"].as_array().unwrap().iter().map(|it| json!([it[1], it[2]]));
    assert_eq!(
        json!(Vec::from_iter(files)),
        json!([["application/pdf", pdf], ["application/xml", invoice["sha256"]]])
    );
    for fact in
        [&invoice["network_id"], &invoice["qr"]["invoice"], &json!("2\u{a0}520,00 EUR"), &invoice["due_date"]]
    {
        assert!(mail["text"].as_str().unwrap().contains(fact.as_str().unwrap()), "{mail}");
    }
    let sent =
        async || Some(server.get("/copies").await["items"][0].take()).filter(|it| it["state"] == "sent");
    assert_eq!(eventually("sent", sent).await["network_id"], mail["headers"]["Message-ID"]);

    let (_, refused) = server
        .post("/invoices/xml?client=acme&copy_to_email=x@elsewhere.example", fa3(SELLER, "HIDDEN/1"))
        .await;
    server.once(&refused, "accepted").await;
    let alert = relay.next();
    let text = alert["text"].as_str().unwrap();
    assert_eq!(
        json!([alert["from"], alert["to"], alert["defects"]]),
        json!(["kwit@office.example", ["operator@office.example"], []])
    );
    assert!(text.contains("Next step: ") && text.contains("https://kwit.office.example/console/"), "{text}");

    server.signal("TERM");
    assert_eq!(server.wait(), Some(0));
    for marker in ["HIDDEN", "FV/7", "compta@", "elsewhere.example", "Fikcyjna", PASSWORD] {
        assert!(!server.log().contains(marker) && !alert.to_string().contains(marker), "{marker} has leaked");
    }
}
