//! Tokens that rotate. The sandbox kills a refresh token as it is used, so a lost or raced one
//! shows as a refused login.

use jiff::Timestamp;
use kwit_core::Environment;
use kwit_engine::{Credential, CredentialStatus, NewCredential};
use kwit_networks::AnafSettings;
use kwit_simulation::Node;
use kwit_store::{on_both_engines, testing::Database};
use serde_json::{Value, json};

use super::*;

/// No seller has a stand-in here.
fn in_test() -> Setup {
    let mut setup = Setup::default();
    setup.config.environment = Environment::Test;
    setup.config.idle_poll = 6 * HOUR;
    setup
}

/// The address that a browser would end on, for a person with rights for these CIFs.
async fn browser(world: &World, cifs: &[&str]) -> String {
    let mut url = world.setup.networks.get::<AnafSettings>().authorize_url("app", "https://localhost/back");
    url.extend(cifs.iter().map(|cif| format!("&cif={cif}")));
    let reply = world.sandbox.call(http::Request::get(url).body(Default::default()).unwrap()).await.unwrap();
    reply.headers()["location"].to_str().unwrap().to_owned()
}

fn new(mut fields: Value) -> NewCredential {
    fields["channel"] = "RO-EFACTURA".into();
    serde_json::from_value(fields).unwrap()
}

fn with_code(cif: &str, code: &str) -> NewCredential {
    new(
        json!({"cif": cif, "client_id": "app", "client_secret": "secret", "redirect_uri": "https://localhost/back", "code": code}),
    )
}

async fn put(world: &World, credential: NewCredential) -> Credential {
    world.engine.credentials(ALL).put(None, credential).await.unwrap()
}

async fn log_in(world: &World) -> Credential {
    put(world, with_code(SELLER, &browser(world, &[]).await)).await
}

async fn days_left(world: &World, credential: &Credential) -> i64 {
    let expires_at = world.engine.credentials(ALL).get(credential.id).await.unwrap().expires_at.unwrap();
    (expires_at.duration_since(world.now()).as_secs_f64() / 86_400.0).round() as i64
}

fn token_answers(world: &World) -> Vec<u16> {
    calls(world, Route::AnafToken).iter().filter_map(|call| call.true_status).collect()
}

async fn files(world: &World, cif: &str, number: &str) {
    let id = hand_in(world, romanian::invoice(cif, number, world.today())).await;
    assert_filed_once(world, &world.verdict(id, HOUR).await);
}

on_both_engines!(sellers_nodes_and_trials_that_share_a_login_renew_it_once);

async fn sellers_nodes_and_trials_that_share_a_login_renew_it_once(database: Database) {
    let mut setup = Setup { location: database.location.clone(), start: Timestamp::now(), ..in_test() };
    setup.config.idle_poll = Duration::from_millis(50);
    let world = World::new(setup).await;
    let lender = log_in(&world).await;
    let cifs: Vec<_> = (0..4).map(romanian::cif).collect();
    let mut ids = Vec::new();
    for cif in &cifs {
        let borrower = put(&world, new(json!({"cif": cif, "uses": lender.id}))).await;
        assert_eq!(borrower.expires_at, lender.expires_at);
        ids.push(hand_in(&world, romanian::invoice(cif, "A-1", world.today())).await);
    }
    world.sandbox.script(Fault::new(Effect::ExpireAccessToken).once()).unwrap();
    let slow = Effect::SlowReply { by: SignedDuration::from_millis(500) };
    world.sandbox.script(Fault::new(slow).on(Route::AnafToken)).unwrap();
    world.sandbox.script(on_upload(Effect::LoseReply).for_invoice("A-2")).unwrap();

    let _nodes = [world.start(), Node::start(world.another_engine())];
    assert_eq!(
        world.engine.credentials(ALL).test(lender.id).await.unwrap().status,
        CredentialStatus::Working
    );
    for id in ids {
        assert_filed_once(&world, &world.verdict(id, 2 * MINUTE).await);
    }
    assert_eq!(token_answers(&world), [200, 200]);

    let renewed = log_in(&world).await;
    assert_eq!((renewed.id, days_left(&world, &renewed).await), (lender.id, 365));
    files(&world, &cifs[0], "A-2").await;
    assert_eq!(token_answers(&world), [200, 200, 200]);
}

#[tokio::test(start_paused = true)]
async fn a_trial_that_is_refused_for_its_cif_does_not_spend_the_login() {
    let world = world_with(in_test(), []).await;
    let code = browser(&world, &[SELLER]).await;
    let refused = world.engine.credentials(ALL).put(None, with_code("1234565", &code)).await.unwrap_err();
    assert!(
        matches!(refused, kwit_engine::Error::CredentialRefused(problem) if problem.code == "no-permission")
    );
    sleep(HOUR).await;
    assert_eq!(put(&world, with_code(SELLER, &code)).await.status, CredentialStatus::Working);
    assert_eq!(token_answers(&world), [200]);
}

#[tokio::test(start_paused = true)]
async fn a_caller_who_hangs_up_during_a_rotation_loses_nothing() {
    let world = world_with(in_test(), []).await;
    let credential = log_in(&world).await;
    world.sandbox.script(Fault::new(Effect::ExpireAccessToken).once()).unwrap();
    world
        .sandbox
        .script(Fault::new(Effect::SlowReply { by: signed(MINUTE / 6) }).on(Route::AnafToken).once())
        .unwrap();
    let test = world.engine.credentials(ALL).test(credential.id);
    assert!(tokio::time::timeout(Duration::from_secs(1), test).await.is_err());
    let _node = world.start();
    files(&world, SELLER, "A-1").await;
    assert_eq!(token_answers(&world), [200, 200]);
}

#[tokio::test(start_paused = true)]
async fn a_stale_code_is_refused() {
    let world = world_with(in_test(), []).await;
    let code = browser(&world, &[]).await;
    sleep(2 * MINUTE).await;
    let refused = world.engine.credentials(ALL).put(None, with_code(SELLER, &code)).await.unwrap_err();
    assert!(
        matches!(refused, kwit_engine::Error::CredentialRefused(problem) if problem.code == "credential-refused")
    );
}

#[tokio::test(start_paused = true)]
async fn an_idle_login_is_kept_alive_past_its_year() {
    let world = world_with(in_test(), []).await;
    let (credential, _node) = (log_in(&world).await, world.start());
    assert_eq!(days_left(&world, &credential).await, 365);
    sleep(400 * DAY).await;
    // Renewed every 60 days, last on day 360.
    assert_eq!((token_answers(&world), days_left(&world, &credential).await), (vec![200; 7], 325));
    files(&world, SELLER, "A-1").await;
}

#[tokio::test(start_paused = true)]
async fn a_lost_rotation_shows_in_the_expiry_while_invoices_still_go() {
    let world = world_with(in_test(), []).await;
    let (credential, _node) = (log_in(&world).await, world.start());
    world.sandbox.script(Fault::new(Effect::LoseReply).on(Route::AnafToken).once()).unwrap();
    sleep(61 * DAY).await;
    assert_eq!(days_left(&world, &credential).await, 29);
    files(&world, SELLER, "A-1").await;
}

#[tokio::test(start_paused = true)]
async fn a_rotation_that_outlasts_the_timeout_is_waited_for() {
    let world = world_with(in_test(), []).await;
    let (credential, _node) = (log_in(&world).await, world.start());
    let slow = Effect::SlowReply { by: signed(world.setup.config.network_timeout * 2) };
    world.sandbox.script(Fault::new(slow).on(Route::AnafToken).once()).unwrap();
    sleep(61 * DAY).await;
    assert_eq!((token_answers(&world), days_left(&world, &credential).await), (vec![200; 2], 364));
}

#[tokio::test(start_paused = true)]
async fn a_dead_refresh_token_blocks_until_a_person_logs_in() {
    let world = world_with(in_test(), []).await;
    let (credential, _node) = (log_in(&world).await, world.start());
    world.sandbox.script(Fault::new(Effect::RevokeLogin).once()).unwrap();
    let id = submit(&world, "A-1").await;
    assert_eq!(
        assert_stopped(&world.verdict(id, HOUR).await, State::Blocked, "credential-refused"),
        "invalid_grant"
    );
    assert_eq!(days_left(&world, &credential).await, 0);
    log_in(&world).await;
    assert_filed_once(&world, &world.verdict(id, HOUR).await);
}

#[tokio::test(start_paused = true)]
async fn a_login_server_that_is_down_refuses_nothing() {
    let down = Effect::HttpError { status: 503, html: true, after_effect: false };
    let world = world([Fault::new(down).on(Route::AnafToken).lasting(signed(HOUR))]).await;
    let detail = send_one(&world).await;
    assert_filed_once(&world, &detail);
    assert!(detail.history.iter().all(|entry| entry.state != State::Blocked));
}
