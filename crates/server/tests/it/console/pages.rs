//! What the pages show and do, with no script to help them.

use std::io::{Cursor, Write};

use kwit_core::{Environment, Proof, State};
use kwit_engine::{InvoiceFilter, Paging, Scope, TenantScope};
use kwit_sandbox::{Fault, KsefEffect};
use kwit_simulation::{SELLER, fa3};
use serde_json::json;
use zip::{ZipWriter, write::SimpleFileOptions};

use super::rig::{PATIENCE, Rig, Visitor, setup};

const MARKUP: &str = "<i>\"&";
const ESCAPED: &str = "&lt;i&gt;&quot;&amp;";

#[tokio::test]
async fn peoples_text_stays_text_on_every_page() {
    // With no credential the invoice is blocked, and so is on the overview and the care list.
    let rig = Rig::new(setup(Environment::Test)).await;
    let mut visitor = rig.operator().await;
    let xml = String::from_utf8(fa3(SELLER, ESCAPED, rig.world.today())).unwrap();
    let xml = xml.replace("<Nazwa>", &format!("<Nazwa>{ESCAPED}"));
    let mut pages =
        vec![visitor.upload(&[], &[("<i>.xml", xml.as_bytes()), ("<i>.json", b"{\"<i>\": 1}")]).await];
    let listed = rig
        .world
        .engine
        .invoices(&TenantScope::Operator)
        .list(InvoiceFilter::default(), Paging::default())
        .await;
    let invoice = format!("/console/invoices/{}", listed.unwrap().items[0].id);

    for path in ["/console", "/console/care", "/console/invoices", "/console/invoices?q=%3Ci%3E%22%26"] {
        pages.push(visitor.get(path).await);
    }
    pages.push(visitor.submit(&invoice, &[("decision", "elsewhere"), ("note", MARKUP)]).await);
    pages
        .push(visitor.post("/console/keys", &[("client", "*"), ("label", MARKUP), ("scopes", "read")]).await);
    pages.push(visitor.post("/console/clients", &[("client_name", MARKUP)]).await);
    pages.push(
        visitor.submit("/console/clients/local", &[("tax_id", "PL9999999999"), ("name", MARKUP)]).await,
    );
    pages.push(visitor.get("/console/sign-in?next=%3Ci%3E%22%26").await);
    for page in pages {
        assert!(page.text.contains(ESCAPED) && !page.text.contains("<i>"), "{}", page.text);
        assert!(page.header("content-security-policy").starts_with("default-src 'none'; script-src 'self';"));
        assert!(!page.header("content-security-policy").contains("unsafe"));
        assert_eq!(page.header("cache-control"), "no-store");
    }
    let document = visitor.get(&format!("{invoice}/document")).await;
    assert_eq!(document.header("content-disposition"), "attachment; filename=\"_i___.xml\"");
}

#[tokio::test]
async fn an_accepted_invoice_is_found_by_any_number_and_its_papers_are_attachments() {
    let rig = Rig::sandbox().await;
    let (_node, mut visitor) = (rig.world.start(), rig.operator().await);
    let id = rig.invoice("local", "FV/7/A").await;
    let mut watch = rig.world.engine.watch(&[id], true).await.unwrap();
    tokio::time::timeout(PATIENCE, async {
        while watch.left() > 0 {
            watch.advance().await.unwrap()
        }
    })
    .await
    .unwrap();
    let (path, network_id) =
        (format!("/console/invoices/{id}"), rig.world.invoice(id).await.invoice.network_id.unwrap());

    for query in ["+FV/7/A+", "fv/7/a", &network_id, "999-999-99-99"] {
        visitor.get(&format!("/console/invoices?q={query}")).await.has(200, &path);
    }
    assert_eq!(visitor.get(&format!("/console/invoices?q={id}")).await.header("location"), path);
    visitor.get("/console/invoices?issued_from=31.12.2026").await.has(400, "year-month-day");
    let page = visitor.get(&path).await;
    page.has(200, &network_id).has(200, "Attempt 1: sent to KSeF").has(200, "end of Wed 3 Feb 2027");
    assert!(!page.text.contains("name=\"decision\""));

    let files = [("document", "<Faktura"), ("pdf", "%PDF"), ("receipt", &network_id), ("evidence", "PK")];
    let files = files.map(|(file, holds)| (format!("{path}/{file}"), holds));
    let exports = [("csv", "FV/7/A"), ("zip", "PK")]
        .map(|(it, holds)| (format!("/console/export?q=fv/7/a&format={it}"), holds));
    for (path, holds) in files.into_iter().chain(exports) {
        let file = visitor.get(&path).await;
        assert!(file.has(200, holds).header("content-disposition").starts_with("attachment;"));
        assert_eq!(file.header("content-security-policy"), "sandbox; default-src 'none'");
        assert_eq!(file.header("x-content-type-options"), "nosniff");
    }
}

#[tokio::test]
async fn an_upload_reports_on_each_file_and_a_check_stores_nothing() {
    let rig = Rig::sandbox().await;
    let mut visitor = rig.operator().await;
    let invoice = |number| fa3(SELLER, number, rig.world.today());
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in [("b.xml", invoice("FV/2")), ("broken.xml", b"<Faktura>".to_vec())] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    let (xml, zip) = (invoice("FV/1"), zip.finish().unwrap().into_inner());
    let json = include_bytes!("../../../../../examples/json/01-domestic.json");
    let files = [("a.xml", &xml[..]), ("month.zip", &zip), ("c.json", json), ("cut.zip", &zip[..40])];

    let checked = visitor.upload(&[("check", "yes")], &files).await;
    checked.has(200, "3 invoices ready to send, 2 refused.");
    visitor.get("/console/invoices").await.has(200, "No invoices yet");

    let sent = visitor.upload(&[], &files).await;
    sent.has(200, "3 invoices taken in, 2 refused.")
        .has(200, "month.zip: broken.xml")
        .has(200, "damaged or cut short");
    visitor.upload(&[], &files).await.has(200, "0 invoices taken in, 3 already here, 2 refused.");
    visitor.upload(&[], &[]).await.has(400, "Choose at least one file");
    visitor.upload(&[], &[("big.xml", &vec![b' '; 10_000_001])]).await.has(200, "at most 10 MB");
}

#[tokio::test]
async fn a_doubt_is_offered_for_allowing_once_an_upload_has_met_it() {
    let rig = Rig::sandbox().await;
    let mut visitor = rig.operator().await;
    let json = include_str!("../../../../../examples/json/01-domestic.json");
    let mut invoice: serde_json::Value = serde_json::from_str(json).unwrap();
    invoice["lines"] = json!([{"name": "A", "amount": "100", "vat_rate": "22"}]);
    invoice["totals"] = json!(null);
    let mut numbered = |number: &str| {
        invoice["number"] = number.into();
        invoice.to_string()
    };
    let (first, second, offer) = (numbered("1"), numbered("2"), "Allow: The VAT rate was no longer in force");
    let (first, second) = ([("a.json", first.as_bytes())], [("b.json", second.as_bytes())]);

    visitor.upload(&[], &first).await.has(200, "1 refused").has(200, offer);
    let allowed = visitor.upload(&[("allow", "vat-rate-expired")], &first).await;
    assert!(!allowed.has(200, "1 invoice taken in").text.contains(offer));

    visitor.upload(&[], &second).await.has(200, "1 refused");
    visitor.post("/console/clients/local", &[("allow", "vat-rate")]).await.has(400, "Check “vat-rate”");
    visitor.submit("/console/clients/local", &[("allow", "vat-rate-expired"), ("allow", "total-vat")]).await;
    visitor.upload(&[], &second).await.has(200, "1 invoice taken in");
}

#[tokio::test]
async fn overriding_kwit_needs_a_note_and_is_recorded() {
    let rig = Rig::new(setup(Environment::Test)).await;
    let key = rig.key(None, Scope::ALL).await;
    let (mut visitor, id) = (Visitor::signed_in(&rig.url, &key).await, rig.invoice("local", "FV/1").await);
    let path = format!("/console/invoices/{id}");
    let number = kwit_simulation::invented_ksef_number(kwit_simulation::SELLER, rig.world.today());
    let filed = [("decision", "filed"), ("network_id", &number), ("note", "Seen there")];
    visitor.post(&path, &filed[..2]).await.has(400, "Add a note").has(400, &format!("value=\"{number}\""));
    visitor.submit(&path, &filed).await.has(200, "is recorded as filed").has(200, "Seen there");
    let page = visitor.get(&path).await;
    assert!(!page.text.contains("is recorded as filed"), "the message is shown once");
    assert!(!page.text.contains("notice good"), "a number that is still to be checked is not shown as done");

    let detail = rig.world.invoice(id).await;
    assert_eq!((detail.invoice.state, detail.invoice.proof), (State::Accepted, Some(Proof::Operator)));
    assert!(detail.history.last().unwrap().actor.as_ref().unwrap().contains(&key.about.prefix));
    visitor.post(&path, &[("decision", "cancel")]).await.has(409, "cannot be withdrawn");
}

#[tokio::test]
async fn the_care_list_acts_on_several_at_once() {
    let rig = Rig::sandbox().await;
    let mut visitor = rig.operator().await;
    let mut ids = Vec::new();
    for (number, code) in [("FV/1", 450), ("FV/2", 450), ("FV/3", 410), ("FV/4", 410)] {
        rig.world
            .sandbox
            .script(Fault::new(KsefEffect::InvoiceStatus { code }).for_invoice(number).once())
            .unwrap();
        ids.push(rig.invoice("local", number).await);
    }
    let _node = rig.world.start();
    let states = async || {
        let mut states = Vec::new();
        for &id in &ids {
            states.push(rig.world.verdict(id, PATIENCE).await.invoice.state);
        }
        states
    };
    assert_eq!(states().await, [State::Rejected, State::Rejected, State::Blocked, State::Blocked]);
    assert_eq!(
        visitor.get("/console/care").await.text.matches("What to do").count(),
        2,
        "one for each cause"
    );

    let text: Vec<_> = ids.iter().map(ToString::to_string).collect();
    let on = |action, one: usize, other: usize| {
        [("action", action), ("note", "Why"), ("invoice", &*text[one]), ("invoice", &*text[other])]
    };
    visitor.post("/console/care", &on("elsewhere", 0, 2)).await.has(400, "FV/3 is not rejected");
    visitor.submit("/console/care", &on("retry", 0, 2)).await.has(200, "1 retried. 1 left as before");
    visitor.submit("/console/care", &on("elsewhere", 0, 1)).await.has(200, "2 marked");
    visitor.submit("/console/care", &[("action", "retry-all")]).await.has(200, "1 retried.");
    assert_eq!(states().await, [State::Resolved, State::Resolved, State::Accepted, State::Accepted]);
}

#[tokio::test]
async fn an_xrechnung_credential_takes_both_routes_and_keeps_the_sellers_country() {
    let rig = Rig::new(setup(Environment::Test)).await;
    let mut visitor = rig.operator().await;
    let fields = [
        ("channel", "DE-XRECHNUNG"),
        ("tax_id", "de 999 999 995"),
        ("way", "peppyrus"),
        ("peppyrus.api_key", "MARKER"),
        ("peppyrus.smtp_host", "relay.example"),
        ("peppyrus.mail_from", "out@verkauf.example"),
        ("smtp_tls", "off"),
    ];
    let stored = visitor.submit("/console/credentials/new", &fields).await;
    assert!(!stored.has(200, "Peppyrus + e-mail").text.contains("MARKER"));
    let all = rig
        .world
        .engine
        .credentials(&kwit_engine::TenantScope::Operator)
        .list(None, Default::default())
        .await;
    let page = format!("/console/credentials/{}", all.unwrap().items[0].id);
    visitor.get(&page).await.has(200, "value=\"DE999999995\"");
}

#[tokio::test]
async fn a_refused_credential_is_explained_and_its_secret_is_not_shown() {
    let rig = Rig::new(setup(Environment::Test)).await;
    let mut visitor = rig.operator().await;
    let fields = [
        ("nip", "999-999-99-99"),
        ("way", "token"),
        ("token.token", "bad-MARKER"),
        ("pkcs12.password", "MARKER"),
    ];
    let refused = visitor.post("/console/credentials/new", &fields).await;
    assert!(!refused.has(422, "What to do").has(422, "value=\"999-999-99-99\"").text.contains("MARKER"));
}

#[tokio::test]
async fn saving_a_client_keeps_the_details_that_the_form_does_not_show() {
    let rig = Rig::sandbox().await;
    let (engine, mut visitor) = (&rig.world.engine, rig.operator().await);
    let accounts = json!([{"number": "PL73111111111111111111111111"}]);
    let defaults = Some(json!({"tax_id": "PL9999999999", "accounts": accounts}));
    let settings = kwit_engine::ClientSettings { seller_defaults: defaults, ..Default::default() };
    let name =
        engine.clients(&TenantScope::Operator).create("acme".parse().unwrap(), settings).await.unwrap().name;

    let fields = [("tax_ids", "999-999-99-99; RO124"), ("tax_id", "PL9999999999"), ("name", "Acme")];
    visitor.submit("/console/clients/acme", &fields).await.has(200, "value=\"PL9999999999, RO124\"");
    let stored = engine.clients(&TenantScope::Operator).get(name).await.unwrap().seller_defaults.unwrap();
    assert_eq!((&stored["name"], &stored["accounts"][0]["number"]), (&json!("Acme"), &accounts[0]["number"]));
}
