//! Closing a month. Unless a test runs in real time, today is 2 February 2027 and January is being closed.

mod leaving;
mod month_end;
mod register;
mod replacements;

use std::time::Duration;

use jiff::civil::Date;
use kwit_core::{ClientId, InvoiceId, Month, State};
use kwit_engine::{
    ClientSettings, Decision, IntakeOptions, MonthEnd, NewCredential, Paging, RegisterPage, RegisterQuery,
    Side, TenantScope,
};
use kwit_sandbox::Supply;
use kwit_simulation::{SELLER, Setup, World, fa3, token_credential};
use kwit_store::testing::Database;
use tokio::time::sleep;

const ALL: &TenantScope = &TenantScope::Operator;
const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);

/// The client `acme`, with a KSeF credential.
async fn office(setup: Setup) -> World {
    let world = World::new(setup).await;
    world.engine.clients(ALL).create(acme(), ClientSettings::default()).await.unwrap();
    world.engine.credentials(ALL).put(None, credential()).await.unwrap();
    world
}

fn in_real_time(database: &Database) -> Setup {
    let mut setup =
        Setup { location: database.location.clone(), start: jiff::Timestamp::now(), ..Setup::default() };
    setup.config.idle_poll = Duration::from_millis(50);
    setup
}

fn acme() -> ClientId {
    "acme".parse().unwrap()
}

fn credential() -> NewCredential {
    NewCredential { client: Some(acme()), ..token_credential(SELLER) }
}

fn month(world: &World) -> Month {
    Month::of(world.today()).previous()
}

fn day(world: &World) -> Date {
    month(world).last_day()
}

/// For 800.00 net and 184.00 VAT.
fn invoice(world: &World, number: &str) -> String {
    String::from_utf8(fa3(SELLER, number, day(world))).unwrap()
}

async fn hand_in(world: &World, document: impl Into<Vec<u8>>) -> InvoiceId {
    let options = IntakeOptions { client: Some(acme()), ..IntakeOptions::default() };
    world.hand_in(document.into(), options).await.unwrap().invoice.id
}

async fn deliver(world: &World, document: impl Into<Vec<u8>>) -> InvoiceId {
    let id = hand_in(world, document).await;
    assert_eq!(world.verdict(id, 2 * MINUTE).await.invoice.state, State::Accepted);
    id
}

fn file_elsewhere(world: &World, document: String) {
    world.sandbox.supply(&Supply::of(document)).unwrap();
}

fn decision(note: &str) -> Decision {
    Decision { actor: "test".to_owned(), note: Some(note.to_owned()) }
}

async fn report(world: &World) -> MonthEnd {
    world.engine.books(ALL).known_month_end(Some(acme()), month(world)).await.unwrap()
}

/// The report once the network has been asked.
async fn checked(world: &World) -> MonthEnd {
    world.engine.books(ALL).check_month(Some(acme()), month(world)).await.unwrap();
    settled(world).await
}

async fn settled(world: &World) -> MonthEnd {
    for round in 1..400 {
        sleep(Duration::from_millis(20) * round).await;
        let report = report(world).await;
        if !report.checking {
            return report;
        }
    }
    panic!("it is still checking: {:#?}", report(world).await);
}

fn reasons(report: &MonthEnd) -> Vec<&str> {
    assert_eq!(report.complete, report.reasons.is_empty());
    report.reasons.iter().map(|it| it.code.as_str()).collect()
}

fn query(world: &World, side: Side) -> RegisterQuery {
    RegisterQuery {
        client: Some(acme()),
        month: month(world),
        side,
        taxpayer: None,
        numbered_after: None,
        apart: false,
    }
}

async fn page(world: &World, query: RegisterQuery) -> RegisterPage {
    world.engine.books(ALL).register(query, Paging::default()).await.unwrap()
}

async fn sales(world: &World) -> RegisterPage {
    page(world, query(world, Side::Sales)).await
}

fn numbers(page: &RegisterPage) -> Vec<&str> {
    page.items.iter().map(|it| it.number.as_deref().unwrap()).collect()
}

async fn turn_sync_on(world: &World) {
    let syncing = NewCredential { sync: Some(true), ..credential() };
    world.engine.credentials(ALL).put(None, syncing).await.unwrap();
}
