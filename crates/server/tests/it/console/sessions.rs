//! Signing in and out, and forms that come from somewhere else.

use kwit_core::{Environment, State};
use kwit_engine::{ClientSettings, Scope, TenantScope};
use kwit_simulation::{Setup, World};
use kwit_store::testing::Database;

use super::rig::{Rig, Visitor, serve, setup};

kwit_store::on_both_engines!(a_session_holds_on_every_node_until_its_key_goes);

async fn a_session_holds_on_every_node_until_its_key_goes(database: Database) {
    let rig = Rig::new(Setup { location: database.location.clone(), ..setup(Environment::Sandbox) }).await;
    let (engine, key) = (&rig.world.engine, rig.key(Some("acme"), Scope::ALL).await);
    let mut visitor = Visitor::signed_in(&rig.url, &key).await;
    visitor.url = serve(rig.world.another_engine(), false).await;
    visitor.get("/console").await.has(200, "Overview");

    for (disabled, status) in [(true, 303), (false, 200)] {
        let settings = ClientSettings { disabled: Some(disabled), ..ClientSettings::default() };
        engine.clients(&TenantScope::Operator).update("acme".parse().unwrap(), settings).await.unwrap();
        assert_eq!(visitor.get("/console").await.status, status);
    }

    let mut leaver = Visitor::signed_in(&rig.url, &key).await;
    let kept = leaver.cookies.clone();
    leaver.submit("/console/sign-out", &[]).await.has(200, "Sign in");
    leaver.cookies = kept;
    assert_eq!(leaver.get("/console").await.status, 303, "a copied cookie outlived signing out");
    assert_eq!(visitor.get("/console").await.status, 200);

    engine.keys(&TenantScope::Operator).remove(key.about.id).await.unwrap();
    assert_eq!(visitor.get("/console").await.header("location"), "/console/sign-in");
}

#[tokio::test(start_paused = true)]
async fn a_session_ends_after_twelve_hours() {
    let engine = World::new(Setup::default()).await.engine;
    let new = kwit_engine::NewKey { client: None, scopes: vec![Scope::Read], label: None };
    let key = engine.keys(&TenantScope::Operator).create(new).await.unwrap().about;
    let token = engine.open_session(&key).await.unwrap();
    for (seconds, expected) in [(12 * 3600 - 1, Some(key)), (1, None)] {
        tokio::time::advance(std::time::Duration::from_secs(seconds)).await;
        assert_eq!(engine.session(token.expose()).await.unwrap(), expected);
    }
}

#[tokio::test]
async fn the_cookie_is_not_the_key_and_scripts_cannot_read_it() {
    let rig = Rig::sandbox().await;
    let (key, mut visitor) = (rig.key(None, Scope::ALL).await, Visitor::new(&rig.url));
    let secret = key.key.expose();
    visitor.post("/console/sign-in", &[("key", "kwit_wrong")]).await.has(401, "does not work here");
    assert!(visitor.cookies.is_empty());

    let pasted = format!(" {secret}\n");
    let request = visitor.form("/console/sign-in", &[("key", &pasted)]).header("x-forwarded-proto", "https");
    let answer = visitor.send(request).await;
    let cookie = answer.header("set-cookie");
    assert!(cookie.ends_with("; Path=/console; HttpOnly; SameSite=Lax; Secure"), "{cookie}");
    assert!(!cookie.contains(&secret[5..]));
    let token = &visitor.cookies["kwit_sandbox_session"];
    assert_eq!(rig.world.engine.authenticate(token).await.unwrap(), None);
}

#[tokio::test]
async fn signing_in_leads_back_to_the_page_wanted_and_never_off_the_console() {
    let rig = Rig::sandbox().await;
    let (key, mut visitor) = (rig.key(None, Scope::ALL).await, Visitor::new(&rig.url));
    let sent_to = visitor.get("/console/invoices?state=blocked").await;
    visitor.get(sent_to.header("location")).await.has(200, "value=\"/console/invoices?state=blocked\"");
    for (next, expected) in
        [("/console/care", "/console/care"), ("//example.invalid", "/console"), ("/console/\nx", "/console")]
    {
        let answer = visitor.post("/console/sign-in", &[("key", key.key.expose()), ("next", next)]).await;
        assert_eq!(answer.header("location"), expected);
    }
}

#[tokio::test]
async fn only_the_sandbox_takes_a_link_and_every_page_names_its_environment() {
    for &environment in Environment::ALL {
        let rig = Rig::new(setup(environment)).await;
        let (key, mut visitor) = (rig.key(None, Scope::ALL).await, Visitor::new(&rig.url));
        let band = format!("class=\"environment {environment}\"");
        visitor.get("/console/sign-in").await.has(200, &band);

        let answer = visitor.get(&format!("/console/sign-in?key={}", key.key.expose())).await;
        assert!(!answer.text.contains(key.key.expose()));
        let works = environment == Environment::Sandbox;
        assert_eq!(answer.status, if works { 303 } else { 403 });
        assert_eq!(visitor.get("/console").await.status, if works { 200 } else { 303 });

        let mut operator = rig.operator().await;
        operator.get("/console").await.has(200, &band);
        operator.get("/console/invoices/1").await.has(404, &band);
    }
}

#[tokio::test]
async fn a_form_needs_its_own_sessions_token_and_site() {
    let rig = Rig::sandbox().await;
    let (mut visitor, other) = (rig.operator().await, rig.operator().await);
    let id = rig.invoice("local", "FV/1").await;
    let (path, cancel) = (format!("/console/invoices/{id}"), [("decision", "cancel")]);

    let own = visitor.token.clone();
    for wrong in [String::new(), other.token] {
        visitor.token = wrong;
        for path in [&path, "/console/care", "/console/keys", "/console/webhooks", "/console/sign-out"] {
            visitor.post(path, &cancel).await.has(403, "Nothing was changed");
        }
        visitor.upload(&[], &[("a.xml", b"<a/>")]).await.has(403, "Nothing was changed");
    }
    visitor.token = own;
    let key = rig.key(None, Scope::ALL).await;
    for (name, value) in
        [("sec-fetch-site", "same-site"), ("origin", "http://example.invalid"), ("origin", "null")]
    {
        visitor.send(visitor.form(&path, &cancel).header(name, value)).await.has(403, "another site");
        let sign_in = visitor.form("/console/sign-in", &[("key", key.key.expose())]);
        visitor.send(sign_in.header(name, value)).await.has(403, "another site");
    }
    visitor.get(&format!("{path}?decision=cancel&csrf={}", visitor.token)).await.has(200, "FV/1");
    assert_eq!(rig.world.invoice(id).await.invoice.state, State::Queued);

    visitor.send(visitor.form(&path, &cancel).header("origin", &rig.url)).await.has(303, "");
    assert_eq!(rig.world.invoice(id).await.invoice.state, State::Cancelled);
}
