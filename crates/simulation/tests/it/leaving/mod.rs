//! A client that leaves, and what its export and erasure share.

mod erasure;
mod export;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::{BuyerAnswer, ClientId, InvoiceId, Mode, Sha256, State, TaxId};
use kwit_engine::{
    ApiBudget, Audience, ClientSettings, Decision, EraseRequest, EventFilter, Format, InboxFilter,
    IntakeOptions, InvoiceFilter, NewAnswer, NewCredential, NewKey, NewMarks, NewPayment, Paging, Scope,
    Submission, SyncOptions, TenantScope, WebhookChanges, WebhookRequest, WebhookResponse, WebhookSettings,
    WebhookTransport,
};
use kwit_sandbox::{AnafRoute, Effect, Fault, KsefEffect, KsefRoute};
use kwit_simulation::{SELLER, Setup, Trade, Way, World, fa3, nip, token_credential};
use kwit_store::{FREE_OF_CLIENTS, Location, erased_tables, on_both_engines, testing::Database};
use serde_json::{Value, json};
use tokio::{task::JoinSet, time::sleep};
use tokio_util::sync::CancellationToken;

const ALL: &TenantScope = &TenantScope::Operator;
const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);

type Dump = BTreeMap<String, Vec<String>>;

struct Receiver;

#[async_trait]
impl WebhookTransport for Receiver {
    async fn post(&self, _: WebhookRequest) -> Result<WebhookResponse, String> {
        Ok(WebhookResponse { status: 204, retry_after: None })
    }
}

/// Runs a server during `work`, and lets it finish its turns.
async fn served<T>(world: &World, work: impl Future<Output = T>) -> T {
    let (node, stop, mut jobs) = (world.start(), CancellationToken::new(), JoinSet::new());
    let (engine, stopped) = (world.engine.clone(), stop.clone());
    jobs.spawn(async move { engine.run_background_jobs_with(&Receiver, &stopped).await });
    let result = work.await;
    stop.cancel();
    node.stop().await;
    jobs.join_all().await;
    result
}

async fn create(world: &World, name: &str) -> ClientId {
    world.engine.clients(ALL).create(name.parse().unwrap(), ClientSettings::default()).await.unwrap().name
}

async fn hand_in(
    world: &World,
    client: &ClientId,
    bytes: Vec<u8>,
    key: Option<&str>,
) -> kwit_engine::Result<InvoiceId> {
    let options = IntakeOptions { mode: Some(Mode::Online), ..IntakeOptions::default() };
    let submission = Submission { format: Format::of(&bytes), bytes, options, name: None };
    let tenant = TenantScope::Client(client.clone());
    Ok(world.engine.intake(&tenant).submit(submission, key.map(str::to_owned)).await?.invoice.id)
}

async fn sell(world: &World, client: &ClientId, number: &str) -> kwit_engine::Result<InvoiceId> {
    hand_in(world, client, fa3(SELLER, number, world.today()), None).await
}

fn decision() -> Decision {
    Decision { actor: "operator".to_owned(), note: None }
}
fn confirmed(client: &ClientId) -> EraseRequest {
    EraseRequest { confirm: Some(client.to_string()), give_up_receipts: false }
}

async fn erase(world: &World, client: &ClientId) -> kwit_engine::Result<()> {
    world.engine.clients(ALL).begin_erasure(client.clone(), confirmed(client)).await?.finish(|_| {}).await
}

async fn obstacles(world: &World, client: &ClientId) -> Vec<String> {
    let plan = world.engine.clients(ALL).erasure_plan(client.clone()).await.unwrap();
    plan.obstacles.into_iter().map(|it| it.code).collect()
}

async fn until_idle(world: &World, client: &ClientId) {
    for _ in 0..1200 {
        if obstacles(world, client).await.is_empty() {
            return;
        }
        sleep(Duration::from_millis(100)).await;
    }
    panic!("{client} still has {:?}", obstacles(world, client).await);
}

async fn dump(world: &World) -> Dump {
    world.store().read(|tx| tx.dump()).await.unwrap()
}

fn rows_with(dump: &Dump, text: &str) -> Vec<String> {
    let rows = dump.iter().flat_map(|(table, rows)| rows.iter().map(move |row| format!("{table}: {row}")));
    rows.filter(|row| row.to_lowercase().contains(&text.to_lowercase())).collect()
}

/// Its files, after checking them against the list of hashes.
async fn export(world: &World, client: &ClientId) -> BTreeMap<String, Vec<u8>> {
    let (mut export, mut files) =
        (world.engine.clients(ALL).export(client.clone()).await.unwrap(), BTreeMap::new());
    while let Some(parts) = export.next_parts().await.unwrap() {
        parts.into_iter().for_each(|part| files.entry(part.name).or_insert_with(Vec::new).extend(part.bytes));
    }
    let sums = String::from_utf8(files.remove("SHA256SUMS").unwrap()).unwrap();
    let expected: BTreeSet<_> =
        files.iter().map(|(name, bytes)| format!("{}  {name}", Sha256::of(bytes))).collect();
    assert_eq!((sums.lines().count(), sums.lines().map(str::to_owned).collect()), (files.len(), expected));
    files
}

fn only<'a>(files: &'a BTreeMap<String, Vec<u8>>, start: &str, end: &str) -> &'a [u8] {
    let found: Vec<_> =
        files.iter().filter(|(name, _)| name.starts_with(start) && name.ends_with(end)).collect();
    assert_eq!(found.len(), 1, "{start}…{end} in {:#?}", files.keys());
    found[0].1
}

fn parsed(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap()
}

fn json_invoice(world: &World, seller: &str, number: &str) -> Vec<u8> {
    let address =
        json!({"street": "Testowa 1", "postal_code": "00-001", "city": "Warszawa", "country": "PL"});
    let invoice = json!({
        "channel": "PL-KSEF", "number": number, "issue_date": world.today(), "currency": "PLN",
        "seller": {"name": "Fikcyjny Sprzedawca", "tax_id": format!("PL{seller}"), "address": address},
        "buyer": {"name": "Fikcyjny Nabywca", "tax_id": "PL1111111111", "address": address},
        "lines": [{"name": "Usługa", "quantity": "2", "unit_price": "100.00", "vat_rate": "23"}],
    });
    invoice.to_string().into()
}

/// A client with some of everything. Each of its texts has its name in it. It files for [`SELLER`] and for `own_nip`.
async fn furnish(world: &World, name: &str, own_nip: &str) -> (ClientId, InvoiceId) {
    let (engine, client) = (&world.engine, name.parse::<ClientId>().unwrap());
    let settings = ClientSettings {
        tax_ids: Some(vec![TaxId::new(&format!("PL{own_nip}"))]),
        seller_defaults: Some(
            json!({"tax_id": format!("PL{own_nip}"), "name": name, "email": format!("{name}@firm.example")}),
        ),
        ..ClientSettings::default()
    };
    engine.clients(ALL).create(client.clone(), settings).await.unwrap();
    let tenant = &TenantScope::Client(client.clone());
    let key = NewKey { client: None, scopes: vec![Scope::Read], label: Some(name.to_owned()) };
    let key = engine.keys(tenant).create(key).await.unwrap().about;
    let session = Sha256::of(name.as_bytes());
    world.store().write(move |tx| tx.add_session(session, key.id, tx.now() + HOUR)).await.unwrap();
    engine.count_api_call(client.clone(), ApiBudget::Read).await.unwrap();
    let webhook =
        WebhookSettings { url: format!("http://127.0.0.1/hook-secret-{name}"), ..WebhookSettings::default() };
    engine.webhooks(tenant).create(webhook).await.unwrap();
    for seller in [SELLER, own_nip] {
        engine.credentials(tenant).put(None, token_credential(seller)).await.unwrap();
    }
    let stripe = serde_json::from_str(include_str!("../../../templates/stripe/settings.json")).unwrap();
    engine.sources(ALL).connect(client.clone(), "stripe", stripe).await.unwrap();
    let draft = json!({"id": format!("in_{name}"), "object": "invoice", "number": format!("{name}-1"), "status": "open",
        "created": world.now().as_second(), "status_transitions": {"finalized_at": world.now().as_second()}});
    let event = world.sandbox.put_in_stripe(draft).unwrap().unwrap();
    let signature = event.signature(world.now());
    engine.receive_event(client.clone(), "stripe", &signature, event.body.as_bytes()).await.unwrap();
    assert!(obstacles(world, &client).await.contains(&"source-unfinished".to_owned()));
    engine.sources(ALL).resolve(client.clone(), "stripe", format!("in_{name}"), decision()).await.unwrap();

    let file = fa3(&nip(9), &format!("../../{name}/bought"), world.today());
    let bought = engine.inbox(tenant).add(None, file.into()).await.unwrap().item.id;
    let marks = NewMarks { paid: Some(true), note: Some(format!("{name}'s note")), booked: None };
    engine.inbox(tenant).mark(bought, marks).await.unwrap();
    let answer = NewAnswer { status: BuyerAnswer::Accepted, reason_code: None, reason: None };
    engine.responses(tenant).answer(bought, answer, name).await.unwrap();

    let cancelled = sell(world, &client, &format!("{name}/cancelled")).await.unwrap();
    engine.invoices(tenant).cancel(cancelled, decision()).await.unwrap();
    let refused = format!("{name}/rejected");
    world
        .sandbox
        .script(Fault::new(KsefEffect::InvoiceStatus { code: 450 }).for_invoice(&refused).once())
        .unwrap();
    let rejected = sell(world, &client, &refused).await.unwrap();
    sell(world, &client, &format!("{name}/shared")).await.unwrap();
    let own = hand_in(world, &client, json_invoice(world, own_nip, &format!("{name}/own")), Some(name))
        .await
        .unwrap();
    served(world, async {
        assert_eq!(world.verdict(rejected, MINUTE).await.invoice.state, State::Rejected);
        while rows_with(&dump(world).await, &format!("client={name} kind=care_needed")).is_empty() {
            sleep(Duration::from_millis(100)).await;
        }
        until_idle(world, &client).await;
    })
    .await;
    (client, own)
}
