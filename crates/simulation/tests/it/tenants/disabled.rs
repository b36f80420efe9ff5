//! Nothing is fetched or tested for a disabled client, and nothing is lost.

use kwit_engine::{ClientSettings, InboxFilter, SyncState};
use kwit_sandbox::Supply;
use kwit_simulation::fa3;

use super::*;

const BUYER: &str = "1111111111";

async fn set_disabled(world: &World, client: &str, disabled: bool) {
    let settings = ClientSettings { disabled: Some(disabled), ..ClientSettings::default() };
    world.engine.clients(ALL).update(client.parse().unwrap(), settings).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_disabled_clients_inbox_waits_and_then_catches_up() {
    let world = world().await;
    let (inbox, _node) = (world.engine.inbox(ALL), world.start());
    add(&world, json!({"client": "acme", "nip": BUYER, "token": "any", "sync": true})).await;
    sleep(HOUR).await;
    set_disabled(&world, "acme", true).await;
    sleep(MINUTE).await;
    let exports = calls(&world, Route::StartExport);
    let document = String::from_utf8(fa3(SELLER, "A/{n}", world.today())).unwrap();
    world.sandbox.supply(&Supply { count: 2, ..Supply::of(document) }).unwrap();

    let named = inbox.sync_now(Some("acme".parse().unwrap()), Default::default()).await.unwrap_err();
    assert_eq!(named.slug(), "client-disabled");
    let status = inbox.sync_now(None, Default::default()).await.unwrap().remove(0);
    assert_eq!((status.state, &*status.problem.unwrap().code), (SyncState::Paused, "client-disabled"));
    sleep(30 * 24 * HOUR).await;
    let received = async || inbox.list(InboxFilter::default(), Paging::default()).await.unwrap().items.len();
    assert_eq!((calls(&world, Route::StartExport), received().await), (exports, 0));

    set_disabled(&world, "acme", false).await;
    sleep(MINUTE).await;
    assert_eq!(received().await, 2);
}

#[tokio::test(start_paused = true)]
async fn a_disabled_clients_refused_credential_is_left_alone_until_it_is_enabled() {
    let world = world().await;
    let credential = add(&world, json!({"token": "any"})).await;
    world.sandbox.script(Fault::new(Effect::LoginStatus { code: 415 }).once()).unwrap();
    world.engine.credentials(ALL).test(credential.id).await.unwrap();
    set_disabled(&world, "local", true).await;
    let (_node, _alerts) = (world.start(), watch(&world));
    sleep(24 * HOUR).await;
    assert_eq!(
        (calls(&world, Route::TokenLogin), alerts(&world, AlertKind::CredentialRefused).await.len()),
        (2, 0)
    );

    set_disabled(&world, "local", false).await;
    sleep(MINUTE).await;
    assert_eq!(now(&world, &credential).await.status, CredentialStatus::Working);
}

#[tokio::test(start_paused = true)]
async fn what_a_disabled_client_handed_in_is_delivered_even_after_a_refusal() {
    let world = world().await;
    add(&world, json!({"token": "any"})).await;
    let id = world.submit("FV/1", Mode::Online).await;
    set_disabled(&world, "local", true).await;
    world.sandbox.script(Fault::new(Effect::LoginStatus { code: 415 }).once()).unwrap();
    let _node = world.start();
    sleep(HOUR).await;
    assert_eq!(world.invoice(id).await.invoice.state, State::Accepted);
}
