//! The engine's own rules, in virtual time. What each fault of the network leads to is in `faults`.

mod credentials;
mod decisions;
mod neighbours;
mod nodes;
mod order;
mod saved_state;
mod waits;

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{InvoiceId, Mode, State};
use kwit_engine::{Decision, IntakeOptions, InvoiceDetail, TenantScope};
use kwit_sandbox::{Effect, Fault, KsefEffect, KsefRoute as Route};
use kwit_simulation::{Setup, World, fa3};

const ALL: &TenantScope = &TenantScope::Operator;
const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);

async fn world() -> World {
    World::new(Setup::default()).await
}

async fn world_with_budget(budget: Duration) -> World {
    let mut setup = Setup::default();
    setup.config.retry_budget = budget;
    World::new(setup).await
}

fn online() -> IntakeOptions {
    IntakeOptions { mode: Some(Mode::Online), ..IntakeOptions::default() }
}

async fn submit_for(world: &World, seller: &str, number: &str) -> InvoiceId {
    world.hand_in(fa3(seller, number, world.today()), online()).await.unwrap().invoice.id
}

fn script(world: &World, effect: Effect, route: Route) {
    world.sandbox.script(Fault::new(effect).on(route)).unwrap();
}

fn script_once(world: &World, effect: impl Into<Effect>, route: Route) {
    world.sandbox.script(Fault::new(effect).on(route).once()).unwrap();
}

fn decision() -> Decision {
    Decision { actor: "operator".to_owned(), note: Some("Checked by phone.".to_owned()) }
}

async fn state(world: &World, id: InvoiceId) -> State {
    world.invoice(id).await.invoice.state
}

/// The invoice's state and its problem's code.
async fn state_and_code(world: &World, id: InvoiceId) -> (State, String) {
    let invoice = world.invoice(id).await.invoice;
    (invoice.state, invoice.problem.map(|problem| problem.code).unwrap_or_default())
}

async fn accepted_within(world: &World, id: InvoiceId, patience: Duration) -> InvoiceDetail {
    let detail = world.verdict(id, patience).await;
    assert_eq!(detail.invoice.state, State::Accepted, "{detail:#?}");
    detail
}

/// When the sandbox was called on `route`.
fn calls(world: &World, route: Route) -> Vec<Timestamp> {
    world
        .sandbox
        .ledger()
        .unwrap()
        .calls
        .iter()
        .filter(|call| call.route == route)
        .map(|call| call.at)
        .collect()
}

/// The numbers that the sandbox took in, in order.
fn taken_in(world: &World) -> Vec<String> {
    world.sandbox.ledger().unwrap().copies.into_iter().filter_map(|copy| copy.number).collect()
}
