//! Invoices that wait for a credential.

use kwit_core::Environment;
use kwit_engine::{Credential, CredentialStatus};
use kwit_simulation::{SELLER, token_credential};
use tokio::time::sleep;

use super::*;

/// Outside the sandbox environment, no credential stands in.
async fn bare_world() -> World {
    let mut setup = Setup::default();
    setup.config.environment = Environment::Test;
    World::new(setup).await
}

async fn add_credential(world: &World) -> Credential {
    world.engine.credentials(ALL).put(None, token_credential(SELLER)).await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn an_invoice_with_no_credential_goes_once_there_is_one() {
    let world = bare_world().await;
    let (_node, id) = (world.start(), world.submit("FV/1", Mode::Auto).await);
    sleep(HOUR).await;
    assert_eq!(state_and_code(&world, id).await, (State::Blocked, "no-credential".into()));
    assert_eq!(world.engine.invoices(ALL).retry(id, decision()).await.unwrap_err().slug(), "no-credential");
    assert_eq!(world.sandbox.totals().unwrap().calls, 0);

    add_credential(&world).await;
    accepted_within(&world, id, SECOND * 2).await;
}

#[tokio::test(start_paused = true)]
async fn a_dead_holders_credential_is_left_alone_until_it_is_replaced() {
    let world = bare_world().await;
    let credential = add_credential(&world).await;
    script_once(&world, Effect::LoginStatus { code: 470 }, Route::TokenLogin);
    let (_node, first) = (world.start(), world.submit("FV/1", Mode::Auto).await);
    sleep(HOUR * 24).await;
    let ids = [first, world.submit("FV/2", Mode::Auto).await];
    for id in ids {
        assert_eq!(state_and_code(&world, id).await, (State::Blocked, "credential-refused".into()));
    }
    assert_eq!(
        world.engine.credentials(ALL).get(credential.id).await.unwrap().status,
        CredentialStatus::Refused
    );
    assert_eq!(calls(&world, Route::TokenLogin).len(), 2);

    assert_eq!(add_credential(&world).await.id, credential.id);
    for id in ids {
        assert_eq!(accepted_within(&world, id, SECOND * 2).await.attempts.len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn an_unsettled_attempt_outlives_its_credential() {
    let world = bare_world().await;
    let credential = add_credential(&world).await;
    script_once(&world, Effect::LoseReply, Route::SendInvoice);
    script(&world, Effect::ListEmpty, Route::SessionInvoices);
    let (_node, id) = (world.start(), world.submit("FV/1", Mode::Online).await);
    sleep(MINUTE).await;
    world.engine.credentials(ALL).remove(credential.id).await.unwrap();
    world.sandbox.clear_faults().unwrap();
    sleep(HOUR).await;
    assert_eq!(state_and_code(&world, id).await, (State::Blocked, "no-credential".into()));

    add_credential(&world).await;
    assert_eq!(accepted_within(&world, id, SECOND * 2).await.attempts.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_reply_that_comes_after_the_credential_has_gone_leaves_the_invoice_blocked() {
    let world = bare_world().await;
    let credential = add_credential(&world).await;
    let hang = Effect::Hang { duration: (SECOND * 20).try_into().unwrap(), after_effect: false };
    script_once(&world, hang, Route::SendInvoice);
    let (_node, id) = (world.start(), world.submit("FV/1", Mode::Online).await);
    sleep(SECOND * 10).await;
    world.engine.credentials(ALL).remove(credential.id).await.unwrap();
    sleep(MINUTE).await;
    assert_eq!(state_and_code(&world, id).await, (State::Blocked, "no-credential".into()));

    add_credential(&world).await;
    accepted_within(&world, id, MINUTE).await;
    assert_eq!(taken_in(&world).len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_login_that_someone_revoked_is_no_verdict_on_the_credential() {
    let world = bare_world().await;
    add_credential(&world).await;
    world.sandbox.script(Fault::new(Effect::LoginStatus { code: 425 }).once()).unwrap();
    let (_node, id) = (world.start(), world.submit("FV/1", Mode::Online).await);
    sleep(MINUTE).await;
    assert_eq!(state_and_code(&world, id).await, (State::Blocked, "credential-refused".into()));
    sleep(MINUTE * 10).await;
    assert_eq!(state(&world, id).await, State::Accepted);
}

#[tokio::test(start_paused = true)]
async fn a_retry_that_is_cancelled_still_frees_the_other_invoices() {
    let world = bare_world().await;
    add_credential(&world).await;
    script_once(&world, Effect::LoginStatus { code: 470 }, Route::TokenLogin);
    let ids = [world.submit("FV/1", Mode::Auto).await, world.submit("FV/2", Mode::Auto).await];
    let node = world.start();
    sleep(HOUR).await;
    node.stop().await;
    assert_eq!(state_and_code(&world, ids[1]).await, (State::Blocked, "credential-refused".into()));

    world.engine.invoices(ALL).retry(ids[0], decision()).await.unwrap();
    world.engine.invoices(ALL).cancel(ids[0], decision()).await.unwrap();
    let _node = world.start();
    sleep(MINUTE).await;
    assert_eq!(state(&world, ids[1]).await, State::Accepted);
    assert_eq!(taken_in(&world), ["FV/2"]);
}
