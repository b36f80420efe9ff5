//! What claiming, lists and the summary cost with 10,000 and with a million invoices stored.
//!
//! One invoice goes through real intake. The rest are copies of its row under new ids and numbers,
//! accepted, spread over 20 clients, 5,000 buyers and a year, with the last 200 left queued.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::ToSpan;
use kwit_core::{Environment, InvoiceId, State, TaxId, connector::Load};
use kwit_engine::{
    Config, Engine, Format, InvoiceFilter, Networks, Paging, Submission, SystemClock, SystemRandom,
    TenantScope,
};
use kwit_networks::{Links, TcpDial, Transport};
use kwit_outbound::HttpWire;
use kwit_store::{AccountKey, AccountName, InvoiceRecord, SecretKey, Store, Tx, testing::Database};

const QUEUED: usize = 200;
const CLIENTS: usize = 20;
const BUYERS: usize = 5000;
const ROUNDS: usize = 301;

/// A hundred times the invoices may take this many times as long.
const WORST_RATIO: f64 = 2.0;

/// Prints the table, and says whether every ratio is met. This one runs in real time, on a real database.
#[tokio::main]
pub async fn measure(postgres: bool) -> bool {
    let open = || {
        if postgres { Database::postgres() } else { Database::sqlite() }
    };
    let databases = [open(), open()];
    let stores = [filled(&databases[0], 10_000).await, filled(&databases[1], 1_000_000).await];

    println!("{:24} {:>10} {:>10}  ratio", "median of 301", "10,000", "1,000,000");
    let mut is_met =
        compare("claim, plan, pick", &stores, async |(store, _)| store.write(claim).await.unwrap()).await;
    is_met &= compare("summary", &stores, async |(_, engine)| {
        drop(engine.monitoring(&TenantScope::Operator).summary(None, true).await.unwrap())
    })
    .await;
    let all = InvoiceFilter::default;
    let lists = [
        ("list", all()),
        ("list by state", InvoiceFilter { state: Some(State::Queued), ..all() }),
        (
            "list by client",
            InvoiceFilter { client: "client-7".parse().ok(), state: Some(State::Accepted), ..all() },
        ),
        ("list by number", InvoiceFilter { number: Some("FV/5000".to_owned()), ..all() }),
        ("list by external id", InvoiceFilter { external_id: Some("5000.xml".to_owned()), ..all() }),
        ("list by buyer", InvoiceFilter { buyer: Some(TaxId::new("1000000007")), ..all() }),
        ("list by issue date", InvoiceFilter { issued_to: "2026-06-30".parse().ok(), ..all() }),
        ("list by update", InvoiceFilter { updated_since: Some(jiff::Timestamp::UNIX_EPOCH), ..all() }),
    ];
    for (name, filter) in lists {
        // As many as the smaller store has of one buyer, so that both read as many.
        let paging = if filter.buyer.is_some() { Paging::first(2) } else { Paging::default() };
        let list = async |(_, engine): &(Store, Engine)| assert!(found(engine, &filter, &paging).await > 0);
        is_met &= compare(name, &stores, list).await;
    }

    // A search for part of a text has to look at every invoice, so it has no ratio to meet.
    println!("\n{:24} {:>10} {:>10}", "median of 11", "10,000", "1,000,000");
    for (name, text, expected) in [
        ("q, no match", "nowhere", 0),
        ("q, the oldest", "fv/101/12", 1),
        ("q, every invoice", "fv/", 100),
        ("q, a whole id", "5000.XML", 1),
    ] {
        let filter = InvoiceFilter { text: Some(text.to_owned()), ..all() };
        let search = async |(_, engine): &(Store, Engine)| {
            assert_eq!(found(engine, &filter, &Paging::default()).await, expected)
        };
        let [small, large] = medians(&stores, 11, search).await;
        println!("{name:24} {small:>10.0?} {large:>10.0?}");
    }
    is_met
}

async fn found(engine: &Engine, filter: &InvoiceFilter, paging: &Paging) -> usize {
    engine.invoices(&TenantScope::Operator).list(filter.clone(), paging.clone()).await.unwrap().items.len()
}

/// Prints a row, and says whether its ratio is met.
async fn compare(name: &str, stores: &[(Store, Engine); 2], work: impl AsyncFn(&(Store, Engine))) -> bool {
    let [small, large] = medians(stores, ROUNDS, work).await;
    let ratio = large.div_duration_f64(small);
    let is_met = ratio <= WORST_RATIO;
    println!("{name:24} {small:>10.0?} {large:>10.0?}  {ratio:.2}{}", if is_met { "" } else { "  missed" });
    is_met
}

/// The two sizes take turns, so that a busy moment slows both.
async fn medians(
    stores: &[(Store, Engine); 2],
    rounds: usize,
    work: impl AsyncFn(&(Store, Engine)),
) -> [Duration; 2] {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..rounds {
        for (store, times) in stores.iter().zip(&mut times) {
            let start = Instant::now();
            work(store).await;
            times.push(start.elapsed());
        }
    }
    times.map(|mut times| *times.select_nth_unstable(rounds / 2).1)
}

/// The queries with which a worker finds its next shipment.
fn claim(tx: &mut Tx<'_>) -> kwit_store::Result<()> {
    let account = tx.claim_due_account(&kwit_store::Claimable::default(), Duration::from_secs(60))?.unwrap();
    let key = account.lease.account;
    tx.end_retry_waits(key)?;
    let lots = tx.piles(key)?.iter().map(|pile| pile.lot).collect();
    assert!(
        !tx.pick(key, &Load { method: "batch", lots, max_invoices: 10_000, max_bytes: u64::MAX }, &[])?
            .is_empty()
    );
    tx.release(&account, Some(tx.now()))
}

async fn filled(database: &Database, count: usize) -> (Store, Engine) {
    let (environment, key) = (Environment::Sandbox, SecretKey::generate().unwrap());
    let store = Store::open(
        &database.location,
        environment,
        &key,
        Arc::new(SystemClock),
        kwit_store::testing::NO_UPGRADE,
    )
    .await
    .unwrap();
    // Nothing is delivered, so no connector is asked to call anyone.
    let address_policy = kwit_outbound::AddressPolicy::Loopback;
    let transport = Transport::new(Arc::new(HttpWire::new(address_policy)), Duration::ZERO);
    let links = Links {
        environment,
        guarded: transport.clone(),
        transport,
        dial: &|allow_private| Arc::new(TcpDial { address_policy, allow_private }),
    };
    let connectors = kwit_simulation::Setup::default().networks.connect(&links).connectors;
    let networks = Networks { connectors, ..Networks::default() };
    let engine = Engine::new(store.clone(), Config::new(environment), networks, Arc::new(SystemRandom));

    let bytes = include_bytes!("../templates/fa3/domestic.xml").to_vec();
    let submission = Submission { bytes, format: Format::Xml, options: Default::default(), name: None };
    let id = engine.intake(&TenantScope::Operator).submit(submission, None).await.unwrap().invoice.id;
    for from in (1..count).step_by(10_000) {
        let copy_chunk = move |tx: &mut Tx<'_>| {
            let (first, mut accounts) = (tx.invoice(id)?.unwrap(), BTreeMap::new());
            tx.expect_new_invoices(10_000)?;
            (from..count.min(from + 10_000))
                .try_for_each(|at| copy(tx, &mut accounts, first.clone(), at, count))
        };
        store.write(copy_chunk).await.unwrap();
    }
    (store, engine)
}

fn copy(
    tx: &mut Tx<'_>,
    accounts: &mut BTreeMap<AccountName, AccountKey>,
    mut record: InvoiceRecord,
    at: usize,
    count: usize,
) -> kwit_store::Result<()> {
    let it = &mut record.invoice;
    it.id = InvoiceId::new(tx.now(), &SystemRandom);
    it.client = format!("client-{}", at % CLIENTS).parse().unwrap();
    (it.number, it.external_id) = (format!("FV/{at}"), Some(format!("{at}.xml")));
    let buyer = at % BUYERS;
    it.buyer.tax_id = Some(TaxId::new(&format!("PL{}", 1_000_000_000 + buyer)));
    it.buyer.name = Some(format!("Przykładowa Hurtownia {buyer} sp. z o.o."));
    it.issue_date = jiff::civil::date(2026, 1, 1) + ((at * 365 / count) as i64).days();
    it.state = if at + QUEUED < count { State::Accepted } else { State::Queued };
    let name = AccountName {
        client: it.client.clone(),
        channel: it.channel,
        seller: it.seller.tax_id.clone().unwrap(),
    };
    record.account = match accounts.get(&name) {
        Some(&account) => account,
        None => {
            tx.ensure_client(&name.client)?;
            *accounts.entry(name.clone()).or_insert(tx.lock_account(&name)?)
        }
    };
    if record.invoice.state == State::Queued {
        tx.wake_account(record.account, tx.now())?;
    }
    tx.add_invoice(&mut record, None, None)
}
