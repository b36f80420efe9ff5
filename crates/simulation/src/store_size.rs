//! What claiming, lists and the summary cost with 10,000 and with a million invoices stored.
//!
//! One invoice goes through real intake. The rest are copies of its row under new ids and numbers,
//! accepted, spread over 20 clients and a year, with the last 200 left queued.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::ToSpan;
use kwit_core::{Environment, InvoiceId, State, connector::Load};
use kwit_engine::{
    Config, Engine, Format, InvoiceFilter, Networks, Paging, Submission, SystemClock, SystemRandom,
    TenantScope,
};
use kwit_networks::{Links, TcpDial, Transport};
use kwit_outbound::HttpWire;
use kwit_store::{AccountName, InvoiceRecord, SecretKey, Store, Tx, testing::Database};

const QUEUED: usize = 200;
const CLIENTS: usize = 20;
const ROUNDS: usize = 301;

/// Prints the table. This one runs in real time, on a real database.
#[tokio::main]
pub async fn measure(postgres: bool) {
    let open = || {
        if postgres { Database::postgres() } else { Database::sqlite() }
    };
    let databases = [open(), open()];
    let stores = [filled(&databases[0], 10_000).await, filled(&databases[1], 1_000_000).await];

    println!("{:24} {:>10} {:>10}  ratio", "median of 301", "10,000", "1,000,000");
    compare("claim, plan, pick", &stores, async |(store, _)| store.write(claim).await.unwrap()).await;
    compare("summary", &stores, async |(_, engine)| {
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
        ("list by issue date", InvoiceFilter { issued_to: "2026-06-30".parse().ok(), ..all() }),
        ("list by update", InvoiceFilter { updated_since: Some(jiff::Timestamp::UNIX_EPOCH), ..all() }),
    ];
    for (name, filter) in lists {
        let list = async |(_, engine): &(Store, Engine)| {
            assert!(
                !engine
                    .invoices(&TenantScope::Operator)
                    .list(filter.clone(), Paging::default())
                    .await
                    .unwrap()
                    .items
                    .is_empty()
            );
        };
        compare(name, &stores, list).await;
    }
}

/// The two sizes take turns, so that a busy moment slows both.
async fn compare(name: &str, stores: &[(Store, Engine); 2], work: impl AsyncFn(&(Store, Engine))) {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (store, times) in stores.iter().zip(&mut times) {
            let start = Instant::now();
            work(store).await;
            times.push(start.elapsed());
        }
    }
    let [small, large] = times.map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
    println!("{name:24} {small:>10.0?} {large:>10.0?}  {:.2}", large.div_duration_f64(small));
}

/// The queries with which a worker finds its next shipment.
fn claim(tx: &mut Tx<'_>) -> kwit_store::Result<()> {
    let account = tx.claim_due_account("default", Duration::from_secs(60))?.unwrap();
    let key = account.lease.account;
    tx.end_retry_waits(key)?;
    let lots = tx.piles(key)?.iter().map(|pile| pile.lot).collect();
    assert!(
        !tx.pick(key, &Load { method: "batch", lots, max_invoices: 10_000, max_bytes: u64::MAX })?.is_empty()
    );
    tx.release(&account, Some(tx.now()))
}

async fn filled(database: &Database, count: usize) -> (Store, Engine) {
    let (environment, key) = (Environment::Sandbox, SecretKey::generate().unwrap());
    let store = Store::open(&database.location, environment, &key, Arc::new(SystemClock)).await.unwrap();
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
            let first = tx.invoice(id)?.unwrap();
            (from..count.min(from + 10_000)).try_for_each(|at| copy(tx, first.clone(), at, count))
        };
        store.write(copy_chunk).await.unwrap();
    }
    (store, engine)
}

fn copy(tx: &mut Tx<'_>, mut record: InvoiceRecord, at: usize, count: usize) -> kwit_store::Result<()> {
    let it = &mut record.invoice;
    it.id = InvoiceId::new(tx.now(), &SystemRandom);
    it.client = format!("client-{}", at % CLIENTS).parse().unwrap();
    (it.number, it.external_id) = (format!("FV/{at}"), Some(format!("{at}.xml")));
    it.issue_date = jiff::civil::date(2026, 1, 1) + ((at * 365 / count) as i64).days();
    it.state = if at + QUEUED < count { State::Accepted } else { State::Queued };
    let name = AccountName {
        client: it.client.clone(),
        channel: it.channel,
        seller: it.seller.tax_id.clone().unwrap(),
    };
    if at <= CLIENTS {
        tx.ensure_client(&name.client)?;
    }
    record.account = tx.lock_account(&name)?;
    if record.invoice.state == State::Queued {
        tx.wake_account(record.account, tx.now())?;
    }
    tx.add_invoice(&mut record, None, None)
}
