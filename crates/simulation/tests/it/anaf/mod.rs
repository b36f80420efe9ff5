//! RO e-Factura's faults against the real engine, judged by the sandbox's ledger.

mod decisions;
mod duplicates;
mod limits;
mod logins;
mod lost_answers;
mod restores;
mod uploads;

use std::time::Duration;

use jiff::SignedDuration;
use kwit_core::{InvoiceId, State};
use kwit_engine::{Decision, IntakeOptions, InvoiceDetail, TenantScope};
use kwit_sandbox::{
    AnafEffect, AnafOutcome, AnafRoute as Route, AnafUpload, Call, Effect, Fault, ThrottleCause,
};
use kwit_simulation::{Detour, Setup, World, romanian};
use tokio::time::sleep;

const SELLER: &str = "9999999994";
const ALL: &TenantScope = &TenantScope::Operator;
const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(86_400);

fn signed(duration: Duration) -> SignedDuration {
    duration.try_into().unwrap()
}

fn own(effect: AnafEffect) -> Fault {
    Fault::new(effect)
}

fn on_upload(effect: Effect) -> Fault {
    Fault::new(effect).on(Route::AnafUpload).once()
}

fn decision() -> Decision {
    Decision { actor: "operator".to_owned(), note: None }
}

async fn world_with(setup: Setup, faults: impl IntoIterator<Item = Fault>) -> World {
    let world = World::new(setup).await;
    for fault in faults {
        world.sandbox.script(fault).unwrap();
    }
    world
}

fn by_way_of(detour: Detour) -> Setup {
    Setup { detour: Some(detour), ..Setup::default() }
}

async fn world(faults: impl IntoIterator<Item = Fault>) -> World {
    world_with(Setup::default(), faults).await
}

fn xml(world: &World, number: &str) -> String {
    romanian::invoice(SELLER, number, world.today())
}

async fn hand_in(world: &World, xml: String) -> InvoiceId {
    world.hand_in(xml.into_bytes(), IntakeOptions::default()).await.unwrap().invoice.id
}

async fn submit(world: &World, number: &str) -> InvoiceId {
    hand_in(world, xml(world, number)).await
}

/// One invoice, once it has a verdict or needs a person.
async fn send_one(world: &World) -> InvoiceDetail {
    let _node = world.start();
    let id = submit(world, "A-1").await;
    let detail = world.verdict(id, 3 * DAY).await;
    sleep(MINUTE).await;
    for fault in world.sandbox.faults().unwrap() {
        assert!(fault.fired > 0, "never fired: {fault:?}");
    }
    world.invoice(detail.invoice.id).await
}

fn uploads(world: &World) -> Vec<AnafUpload> {
    world.sandbox.ledger().unwrap().anaf
}

fn calls(world: &World, route: Route) -> Vec<Call> {
    world.sandbox.ledger().unwrap().calls.into_iter().filter(|call| call.route == route).collect()
}

/// It is accepted under the index of the one copy that ANAF has filed, and no limit was broken.
#[track_caller]
fn assert_filed_once(world: &World, detail: &InvoiceDetail) {
    let (invoice, ledger) = (&detail.invoice, world.sandbox.ledger().unwrap());
    assert_eq!(invoice.state, State::Accepted, "{detail:#?}");
    let filed = ledger.anaf.iter().filter(|it| {
        it.number == invoice.number
            && it.cif == invoice.seller.tax_id.as_ref().unwrap().national()
            && it.outcome == AnafOutcome::Filed
    });
    assert_eq!(
        filed.map(|it| it.index.to_string()).collect::<Vec<_>>(),
        [invoice.network_id.clone().unwrap()]
    );
    assert_no_limit_broken(&ledger.calls);
}

#[track_caller]
fn assert_no_limit_broken(calls: &[Call]) {
    assert_eq!(
        calls.iter().find(|call| call.throttle.is_some_and(|it| it.cause == ThrottleCause::Earned)),
        None
    );
}

/// Gives the network's words.
#[track_caller]
fn assert_stopped(detail: &InvoiceDetail, state: State, code: &str) -> String {
    let problem = detail.invoice.problem.as_ref();
    assert_eq!(
        (detail.invoice.state, problem.map(|it| it.code.as_str())),
        (state, Some(code)),
        "{detail:#?}"
    );
    problem.unwrap().network_message.clone().unwrap_or_default()
}
