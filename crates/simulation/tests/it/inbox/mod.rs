//! The inbox, judged by the sandbox's ledger.

mod faults;
mod schedule;
mod search;
mod seeds;

use std::{collections::BTreeMap, time::Duration};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use jiff::{SignedDuration, Timestamp};
use kwit_core::Sha256;
use kwit_engine::{
    AlertFilter, AlertKind, EventFilter, EventKind, InboxFilter, NewCredential, Paging, ReceivedInvoice,
    SyncOptions, SyncState, SyncStatus, TenantScope,
};
use kwit_sandbox::{Effect, Fault, KsefEffect, KsefRoute as Route, Supply, ThrottleCause};
use kwit_simulation::{SELLER, Setup, World, fa3, token_credential};
use tokio::time::sleep;

const ALL: &TenantScope = &TenantScope::Operator;
/// Of every invoice that [`fa3`] makes.
const BUYER: &str = "1111111111";
const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(24 * 3600);

fn span(duration: Duration) -> SignedDuration {
    duration.try_into().unwrap()
}

fn syncing(nip: &str) -> NewCredential {
    NewCredential { sync: Some(true), ..token_credential(nip) }
}

async fn world() -> World {
    world_of(Setup::default()).await
}

async fn world_of(setup: Setup) -> World {
    let world = World::new(setup).await;
    world.engine.credentials(ALL).put(None, syncing(BUYER)).await.unwrap();
    world
}

fn document(world: &World, number: &str) -> String {
    String::from_utf8(fa3(SELLER, number, world.today())).unwrap()
}

/// `count` invoices, spread evenly from `ago` until now.
fn supply(world: &World, series: &str, count: u32, ago: Duration) {
    let document = document(world, &format!("{series}/{{n}}"));
    world
        .sandbox
        .supply(&Supply { count, ago: span(ago), every: span(ago / count), ..Supply::of(document) })
        .unwrap();
}

async fn received(world: &World) -> Vec<ReceivedInvoice> {
    let page =
        world.engine.inbox(ALL).list(InboxFilter::default(), Paging::first(Paging::MAX_LIMIT)).await.unwrap();
    assert_eq!(page.next, None);
    page.items
}

async fn status(world: &World) -> SyncStatus {
    world.engine.inbox(ALL).sync_statuses(None, Paging::default()).await.unwrap().items.remove(0)
}

/// Once the first feed is no longer running.
async fn settled(world: &World) -> SyncStatus {
    for wait in (1..200).map(|round| SECOND / 10 * round) {
        sleep(wait).await;
        let status = status(world).await;
        if status.state != SyncState::Running {
            return status;
        }
    }
    panic!("it is still running: {:#?}", status(world).await);
}

fn since(day: jiff::civil::Date) -> SyncOptions {
    SyncOptions { since: Some(day), ..SyncOptions::default() }
}

async fn sync_now(world: &World) -> SyncStatus {
    world.engine.inbox(ALL).sync_now(None, SyncOptions::default()).await.unwrap();
    settled(world).await
}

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

async fn alerts(world: &World) -> Vec<String> {
    let filter = AlertFilter { kind: Some(AlertKind::InboxIncomplete), ..AlertFilter::default() };
    let alerts = world.engine.monitoring(ALL).alerts(filter, Paging::default()).await.unwrap().items;
    alerts.into_iter().filter_map(|alert| alert.about.code).collect()
}

fn small_exports(invoices: usize) -> Fault {
    Fault::new(KsefEffect::SmallExports { invoices: Some(invoices), part_bytes: Some(8000) })
}

/// The inbox has each accepted invoice once, byte for byte and with one event, and no 429 was earned.
async fn assert_complete(world: &World) {
    let ledger = world.sandbox.ledger().unwrap();
    let filed = ledger.copies.into_iter().filter_map(|copy| Some((copy.ksef_number?, copy.hash)));
    let (filed, received) = (filed.collect::<BTreeMap<_, _>>(), received(world).await);
    assert_eq!(received.len(), filed.len(), "{:#?}", status(world).await);
    for invoice in &received {
        let (_, bytes) = world.engine.inbox(ALL).document(invoice.id).await.unwrap();
        assert_eq!(BASE64_STANDARD.encode(Sha256::of(&bytes).0), filed[invoice.network_id.as_ref().unwrap()]);
    }
    let filter = EventFilter { kind: Some(EventKind::InboxReceived), ..EventFilter::default() };
    let events = world.engine.webhooks(ALL).events(filter, Paging::first(Paging::MAX_LIMIT)).await.unwrap();
    assert_eq!(events.items.len(), filed.len());
    let causes = ledger.calls.iter().filter_map(|call| Some(call.throttle?.cause));
    assert_eq!(
        causes.filter(|it| matches!(it, ThrottleCause::Earned | ThrottleCause::DuringPause)).count(),
        0
    );
}
