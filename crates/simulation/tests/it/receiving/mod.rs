//! Receiving on every channel, the check before paying, and answering.

mod answers;
mod checks;
mod forwarded;
mod gaps;
mod payments;
mod ways;

use std::time::Duration;

use bytes::Bytes;
use kwit_core::{BuyerAnswer, Id, InvoiceId, InvoiceResponse, ResponseState, Sha256, State};
use kwit_engine::{
    AlertFilter, AlertKind, CareFilter, Decision, Error, EventFilter, EventKind, NewAnswer, Paging,
    ReceivedInvoice, SyncOptions, TenantScope,
};
use kwit_sandbox::{Effect, Fault};
use kwit_simulation::{Setup, Trade, Way, World};
use tokio::time::sleep;

const ALL: &TenantScope = &TenantScope::Operator;
const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(24 * 3600);

async fn world() -> World {
    World::new(Setup::default()).await
}

/// The next envelope that phoss AP would post.
async fn next_forward(world: &World) -> Option<Bytes> {
    let request = http::Request::post("http://127.0.0.1:9090/sandbox/phoss/next").body(Bytes::new()).unwrap();
    Some(world.sandbox.call(request).await.unwrap().into_body()).filter(|body| !body.is_empty())
}

/// Lets what is on its way arrive, for both clients.
async fn exchange(trade: Trade<'_>) {
    let inbox = trade.world.engine.inbox(ALL);
    sleep(MINUTE * 2).await;
    while trade.way == Way::Phoss
        && let Some(envelope) = next_forward(trade.world).await
    {
        inbox.take_forwarded(None, envelope).await.unwrap();
    }
    inbox.sync_now(None, SyncOptions::default()).await.unwrap();
    sleep(MINUTE * 20).await;
}

/// One invoice, as its seller and its buyer have it.
async fn traded(trade: Trade<'_>, number: &str) -> (InvoiceId, ReceivedInvoice) {
    let sold = trade.sell(number).await;
    assert_eq!(trade.world.verdict(sold, HOUR).await.invoice.state, State::Accepted);
    exchange(trade).await;
    (sold, trade.received().await.pop().unwrap())
}

async fn answer(trade: Trade<'_>, id: Id, status: BuyerAnswer) -> Result<InvoiceResponse, Error> {
    let objects = matches!(status, BuyerAnswer::Disputed | BuyerAnswer::Refused);
    let reason_code = trade.way.reason_code().filter(|_| objects).map(str::to_owned);
    let new =
        NewAnswer { status, reason_code, reason: objects.then(|| "Line 1 is <wrong> & too dear".to_owned()) };
    trade.world.engine.responses(ALL).answer(id, new, "buyer").await.map(|it| it.item)
}

async fn response(world: &World, of: &InvoiceResponse) -> InvoiceResponse {
    world.engine.responses(ALL).get(of.id).await.unwrap()
}

/// The codes of the statuses in the invoice's history, without those of the platform itself.
async fn heard(world: &World, id: InvoiceId) -> Vec<String> {
    let codes = world.invoice(id).await.history.into_iter().filter_map(|step| Some(step.status?.code));
    codes.filter(|code| code != "200").collect()
}

async fn care_codes(world: &World) -> Vec<String> {
    let entries = world.engine.care(ALL).list(CareFilter::default(), Paging::default()).await.unwrap().items;
    entries.into_iter().map(|entry| entry.code).collect()
}

async fn events(world: &World, kind: EventKind) -> usize {
    let filter = EventFilter { kind: Some(kind), ..EventFilter::default() };
    world.engine.webhooks(ALL).events(filter, Paging::first(1000)).await.unwrap().items.len()
}

async fn gap_alerts(world: &World) -> Vec<String> {
    let filter = AlertFilter { kind: Some(AlertKind::InboxIncomplete), ..AlertFilter::default() };
    let alerts = world.engine.monitoring(ALL).alerts(filter, Paging::default()).await.unwrap().items;
    alerts.into_iter().filter_map(|alert| alert.about.code).collect()
}

fn warnings(invoice: &ReceivedInvoice) -> Vec<&str> {
    invoice.particulars.warnings.iter().map(|it| &*it.rule).collect()
}

fn decision() -> Decision {
    Decision { actor: "operator".to_owned(), note: None }
}
