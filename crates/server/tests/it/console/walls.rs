//! A session can do what its key can, and no more.

use kwit_core::{Environment, State};
use kwit_engine::{
    Paging,
    Scope::{self, Admin, Read, Submit},
    TenantScope,
};
use kwit_simulation::{SELLER, fa3};

use super::rig::{Rig, Visitor, serve, setup};

#[tokio::test]
async fn each_page_and_action_needs_its_scope() {
    let rig = Rig::sandbox().await;
    let id = rig.invoice("local", "FV/1").await;
    let invoice = format!("/console/invoices/{id}");
    let pages = [
        ("/console/care", Read),
        ("/console/alerts", Read),
        ("/console/invoices", Read),
        ("/console/export", Read),
        ("/console/inbox", Read),
        ("/console/inbox/export", Read),
        (&invoice, Read),
        (&format!("{invoice}/document"), Read),
        (&format!("{invoice}/evidence"), Read),
        ("/console/upload", Submit),
        ("/console/inbox/add", Submit),
        ("/console/clients", Admin),
        ("/console/clients/local", Admin),
        ("/console/clients/local/mail", Admin),
        ("/console/credentials", Admin),
        ("/console/credentials/new", Admin),
        ("/console/credentials/signed", Admin),
        ("/console/clients/local/stripe", Admin),
        ("/console/example", Submit),
        ("/console/keys", Admin),
        ("/console/webhooks", Admin),
    ];
    let actions: [(&str, &[_], _); 9] = [
        (&invoice, &[("decision", "cancel")], Submit),
        (&invoice, &[("decision", "retry")], Admin),
        (&invoice, &[("decision", "elsewhere"), ("note", "x")], Admin),
        ("/console/care", &[("action", "retry-all")], Admin),
        ("/console/upload", &[], Submit),
        ("/console/clients", &[("client_name", "acme")], Admin),
        ("/console/credentials/new", &[("nip", SELLER), ("way", "token"), ("token.token", "x")], Admin),
        ("/console/keys", &[("client", "*"), ("scopes", "admin")], Admin),
        ("/console/webhooks", &[("client", "*"), ("url", "http://127.0.0.1:1/")], Admin),
    ];
    for (scope, start) in [(Read, ""), (Submit, "/console/upload"), (Admin, "/console/clients")] {
        let mut visitor = rig.visitor(None, &[scope]).await;
        assert_eq!(visitor.get("/console").await.header("location"), start);
        for (path, needed) in pages {
            assert_eq!(
                visitor.get(path).await.status,
                if needed == scope { 200 } else { 403 },
                "{scope} {path}"
            );
        }
        for (path, fields, _) in actions.iter().filter(|(.., needed)| *needed != scope) {
            visitor.post(path, fields).await.has(403, "scope");
        }
        let menu = visitor.get("/console/nowhere").await;
        assert_eq!(menu.text.contains("href=\"/console/keys\""), scope == Admin);
    }
    assert_eq!(rig.world.invoice(id).await.history.len(), 1);
}

#[tokio::test]
async fn one_client_sees_and_changes_nothing_of_anothers() {
    let rig = Rig::new(setup(Environment::Test)).await;
    let engine = &rig.world.engine;
    let their_key = rig.key(Some("theirs"), Scope::ALL).await;
    let (mut them, mut us) =
        (Visitor::signed_in(&rig.url, &their_key).await, rig.visitor(Some("ours"), Scope::ALL).await);
    let (id, _) = (rig.invoice("theirs", "THEIRS/1").await, rig.invoice("ours", "OURS/1").await);
    let login = [("nip", "1111111111"), ("way", "token"), ("token.token", "good")];
    them.submit("/console/credentials/new", &login).await.has(200, "PL1111111111");
    let credential =
        engine.credentials(&TenantScope::Operator).list(None, Paging::default()).await.unwrap().items[0].id;
    let created = them.post("/console/webhooks", &[("url", "https://theirs.invalid/")]).await;
    let webhook = format!(
        "/console/webhooks/{}",
        created.between("action=\"/console/webhooks/", "\"").split('/').next().unwrap()
    );

    for list in [
        "",
        "/care",
        "/alerts",
        "/invoices",
        "/export",
        "/clients",
        "/credentials",
        "/keys",
        "/webhooks",
        "/upload",
    ] {
        let page = us.get(&format!("/console{list}")).await;
        assert!(!page.has(200, "").text.to_lowercase().contains("theirs"), "{list}: {}", page.text);
        assert!(!page.text.contains(&their_key.about.prefix) && !page.text.contains(&credential.to_string()));
    }
    us.get("/console/care").await.has(200, "OURS/1");
    us.get("/console/invoices?q=THEIRS/1").await.has(200, "No invoice matches");
    us.get(&format!("/console/invoices?q={id}")).await.has(200, "No invoice matches");
    for named in ["invoices", "care", "export"] {
        us.get(&format!("/console/{named}?client=theirs")).await.has(403, "another client");
    }

    let (invoice, credential) =
        (format!("/console/invoices/{id}"), format!("/console/credentials/{credential}"));
    for file in ["", "/document", "/pdf", "/receipt", "/session-receipt", "/evidence"] {
        us.get(&format!("{invoice}{file}")).await.has(404, "no such invoice");
    }
    for page in [&credential, &webhook, "/console/clients/theirs", "/console/clients/theirs/stripe"] {
        us.get(page).await.has(404, "no such");
    }
    let mut actions = vec![invoice, format!("/console/keys/{}/remove", their_key.about.id)];
    actions.extend(
        ["", "/test", "/discard", "/switch", "/enroll", "/give-up", "/remove"]
            .map(|action| format!("{credential}{action}")),
    );
    actions.extend(["", "/rotate", "/replay", "/remove"].map(|action| format!("{webhook}{action}")));
    actions.extend(["", "/remove", "/stripe"].map(|action| format!("/console/clients/theirs{action}")));
    for action in actions {
        us.post(&action, &[("decision", "cancel"), ("url", "https://ours.invalid/")])
            .await
            .has(404, "no such");
    }
    us.post("/console/care", &[("action", "retry"), ("invoice", &id.to_string())]).await.has(404, "no such");
    us.post("/console/keys", &[("client", "theirs"), ("scopes", "read")]).await.has(403, "another client");
    let file = fa3(SELLER, "OURS/2", rig.world.today());
    us.upload(&[("client", "theirs")], &[("a.xml", &file)]).await.has(403, "another client");
    assert_eq!(rig.world.invoice(id).await.invoice.state, State::Blocked);
}

#[tokio::test]
async fn a_clients_budget_holds_in_the_console_too() {
    let rig = Rig::sandbox().await;
    let url = serve(rig.world.another_engine(), true).await;
    for (client, last) in [(Some("local"), 429), (None, 200)] {
        let (mut visitor, mut status) = (Visitor::signed_in(&url, &rig.key(client, &[Read]).await).await, 0);
        for _ in 0..11 {
            status = visitor.get("/console/export").await.status;
        }
        assert_eq!(status, last);
    }
}
