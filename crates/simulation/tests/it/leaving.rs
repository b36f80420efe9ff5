//! A client's whole export, and its erasure.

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

on_both_engines!(
    every_table_is_erased_or_declared_free_of_clients,
    nothing_of_the_client_is_left_and_its_neighbour_is_untouched,
    what_races_with_an_erasure_is_either_finished_or_refused,
);

/// In real time.
async fn world_on(database: &Database) -> World {
    let mut setup =
        Setup { location: database.location.clone(), start: Timestamp::now(), ..Setup::default() };
    (setup.config.idle_poll, setup.latency) = (Duration::from_millis(50), Duration::ZERO);
    World::new(setup).await
}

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

/// By another process, since closing a file here would release SQLite's locks on it.
fn sqlite_files(location: &Location) -> Option<Vec<u8>> {
    let Location::Sqlite(path) = location else { return None };
    let read =
        std::process::Command::new("cat").arg(path).arg(path.with_extension("db-wal")).output().unwrap();
    assert!(read.status.success());
    Some(read.stdout)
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
    let stripe = serde_json::from_str(include_str!("../../templates/stripe/settings.json")).unwrap();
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

async fn every_table_is_erased_or_declared_free_of_clients(database: Database) {
    let world = world_on(&database).await;
    let free: BTreeSet<_> = FREE_OF_CLIENTS.iter().map(|&(table, _)| table).collect();
    assert!(free.is_disjoint(&erased_tables()));
    let (known, present) = (&free | &erased_tables(), dump(&world).await);
    let present: BTreeSet<_> = present.keys().map(String::as_str).collect();
    let undecided: Vec<_> = present.symmetric_difference(&known).collect();
    assert!(
        undecided.is_empty(),
        "say in store/src/leaving/tables.rs how a client is erased from {undecided:?}"
    );
}

async fn nothing_of_the_client_is_left_and_its_neighbour_is_untouched(database: Database) {
    let world = world_on(&database).await;
    let everyone = WebhookSettings {
        client: Some(Audience::All),
        url: "http://127.0.0.1/all".into(),
        ..Default::default()
    };
    world.engine.webhooks(ALL).create(everyone).await.unwrap();
    let (stayer, _) = furnish(&world, "stayer", &nip(1)).await;
    let (before, exported) = (dump(&world).await, export(&world, &stayer).await);
    let (leaver, own) = furnish(&world, "zzleaver", &nip(2)).await;

    let stored =
        world.store().read(move |tx| tx.invoice(own).and_then(|it| tx.packed_files(it.unwrap().key)));
    let frames = stored.await.unwrap().map(|packed| packed.unwrap().frame().to_vec());
    let texts = [leaver.to_string(), "zzleaver/own".to_owned(), nip(2), own.to_string()];
    let traces = texts.iter().map(String::as_bytes).chain(frames.iter().map(|frame| &frame[..48]));
    let found_in_files = || {
        let files = sqlite_files(&database.location)?;
        Some(traces.clone().filter(|trace| files.windows(trace.len()).any(|it| it == *trace)).count())
    };
    assert!(found_in_files().is_none_or(|count| count == 6));

    erase(&world, &leaver).await.unwrap();
    assert!(found_in_files().is_none_or(|count| count == 0));
    let after = dump(&world).await;
    texts.iter().for_each(|text| assert_eq!(rows_with(&after, text), [""; 0]));
    for (table, rows) in &before {
        match table.as_str() {
            "answers" | "duties" | "nodes" | "settings" | "grants" | "quotas" | "network_limits" => {}
            // A server has been at work on these meanwhile.
            "accounts" | "credentials" | "webhooks" => assert_eq!(after[table].len(), rows.len(), "{table}"),
            _ => assert_eq!(&after[table], rows, "{table}"),
        }
    }
    assert!(
        !rows_with(&after, &format!("context=PL{SELLER}")).is_empty(),
        "the shared quota is still in use"
    );
    let invoices =
        |files: BTreeMap<String, _>| Vec::from_iter(files.into_iter().filter(|(name, _)| name.contains('/')));
    assert_eq!(invoices(export(&world, &stayer).await), invoices(exported));
    let next = sell(&world, &stayer, "next").await.unwrap();
    assert_eq!(served(&world, world.verdict(next, MINUTE)).await.invoice.state, State::Accepted);
}

async fn what_races_with_an_erasure_is_either_finished_or_refused(database: Database) {
    let world = world_on(&database).await;
    let leaver = &create(&world, "zzleaver").await;
    let sending = async {
        let mut taken = BTreeSet::new();
        for round in 0.. {
            match sell(&world, leaver, &format!("FV/{round}")).await {
                Ok(_) => taken.insert(format!("FV/{round}")),
                Err(error) => return (taken, error.slug()),
            };
            // It hands in the next one at the very moment at which the erasure may begin.
            while world
                .engine
                .clients(ALL)
                .erasure_plan(leaver.clone())
                .await
                .is_ok_and(|it| it.check(false).is_err())
            {
                sleep(Duration::from_millis(5)).await;
            }
            sleep(Duration::from_millis(round * 50)).await;
        }
        unreachable!()
    };
    let receiving = async |lane: usize| {
        for round in 0.. {
            let file = fa3(&nip(lane), &format!("IN/{round}"), world.today());
            if let Err(error) = world.engine.inbox(ALL).add(Some(leaver.clone()), file.into()).await {
                return error.slug();
            }
        }
        unreachable!()
    };
    let erasing = async {
        while obstacles(&world, leaver).await.is_empty() {
            sleep(Duration::from_millis(5)).await;
        }
        while let Err(error) = erase(&world, leaver).await {
            assert_eq!(error.slug(), "work-under-way", "{error}");
            sleep(Duration::from_millis(5)).await;
        }
    };
    let all = async { tokio::join!(sending, receiving(1), receiving(2), erasing) };
    let ((taken, refusal), first, second, ()) = served(&world, all).await;
    assert!([refusal, first, second].iter().all(|slug| ["unknown-client", "client-erased"].contains(slug)));
    let filed: BTreeSet<_> =
        world.sandbox.ledger().unwrap().copies.into_iter().filter_map(|it| it.number).collect();
    assert!(!taken.is_empty() && filed == taken, "{taken:?} were taken in, and {filed:?} filed");
    assert_eq!(tables_in_use(&dump(&world).await), [""; 0]);
}

/// Those that have rows although only `local` exists, apart from the calls that still count.
fn tables_in_use(dump: &Dump) -> Vec<String> {
    let is_left = |table: &str, row: &String| match table {
        "clients" => !row.starts_with("name=local "),
        "quotas" | "network_limits" => !row.contains("context= ") && !row.contains("context=#"),
        "capped_calls" => !row.contains("cap=#"),
        "grants" => !row.contains("client= "),
        "host_circuits" => !row.contains("host= "),
        _ => true,
    };
    let left = erased_tables()
        .into_iter()
        .flat_map(|table| Some((table, dump[table].iter().find(|row| is_left(table, row))?)));
    left.map(|(table, row)| format!("{table}: {row}")).collect()
}

#[tokio::test(start_paused = true)]
async fn on_every_network_both_sides_are_exported_and_leave_nothing() {
    let mut filled = BTreeSet::new();
    for way in Way::FETCHED {
        let world = World::new(Setup::default()).await;
        let (trade, engine) = (Trade::open(&world, way).await, &world.engine);
        let node = world.start();
        let sold = trade.sell("A-1").await;
        assert_eq!(world.verdict(sold, HOUR).await.invoice.state, State::Accepted);
        trade.supply(trade.document("B-{n}"), 1, MINUTE);
        sleep(MINUTE * 2).await;
        engine.inbox(ALL).sync_now(None, SyncOptions::default()).await.unwrap();
        sleep(MINUTE * 20).await;
        let bought = trade.received().await.pop().unwrap();
        let answer = NewAnswer { status: BuyerAnswer::Accepted, reason_code: None, reason: None };
        engine.responses(ALL).answer(bought.id, answer, "buyer").await.unwrap();
        let payment = NewPayment {
            reference: "bank-1".into(),
            amount: "1.00".parse().unwrap(),
            date: world.today(),
            note: None,
        };
        engine.responses(ALL).add_payment(sold, payment, "seller").await.unwrap();
        if way.carries_answers() {
            assert!(obstacles(&world, &Trade::buyer()).await.contains(&"responses-under-way".to_owned()));
        }
        sleep(HOUR).await;

        let (seller, buyer) = (export(&world, &Trade::seller()).await, export(&world, &Trade::buyer()).await);
        assert_eq!(only(&seller, "sent/accepted/", &format!("{sold}.xml")), trade.document("A-1").as_bytes());
        assert_eq!(
            parsed(only(&seller, "sent/", &format!("{sold}.json")))["responses"][0]["reference"],
            "bank-1"
        );
        assert_eq!(seller.keys().filter(|name| name.contains(".receipt.")).count(), 1, "{way:?}");
        assert_eq!(Sha256::of(only(&buyer, "received/", &format!("{}.xml", bought.id))), bought.sha256);
        let has = |part| buyer.keys().any(|name| name.contains(&format!("{}.{part}", bought.id)));
        assert_eq!(
            (has("envelope-1"), has("response-1")),
            (bought.has_envelope, way.carries_answers()),
            "{way:?}"
        );
        assert!(!buyer.keys().any(|name| name.starts_with("sent/")));

        filled.extend(
            dump(&world).await.into_iter().filter(|(_, rows)| !rows.is_empty()).map(|(table, _)| table),
        );
        for client in [Trade::seller(), Trade::buyer()] {
            erase(&world, &client).await.unwrap();
        }
        sleep(HOUR * 50).await;
        node.stop().await;
        assert_eq!(tables_in_use(&dump(&world).await), [""; 0], "{way:?}");
        engine.carry_on_erasures().await;
        let left = dump(&world).await;
        assert_eq!([rows_with(&left, "context=#"), rows_with(&left, "cap=#")], [[""; 0]; 2], "{way:?}");
    }
    let of_other_networks = "capped_calls inbox_envelopes inbox_items keychains lifecycle_feeds lifecycle_messages lifecycle_notices";
    of_other_networks
        .split(' ')
        .for_each(|table| assert!(filled.contains(table), "{table} was never filled"));
}

#[tokio::test(start_paused = true)]
async fn an_export_has_all_of_one_client_and_no_secret() {
    let world = World::new(Setup::default()).await;
    furnish(&world, "stayer", &nip(1)).await;
    let (leaver, own) = furnish(&world, "zzleaver", &nip(2)).await;
    let files = export(&world, &leaver).await;

    let invoices = world.engine.invoices(ALL);
    assert_eq!(
        only(&files, "sent/accepted/2027-02/", &format!("{own}.xml")),
        invoices.document(own).await.unwrap().1
    );
    assert_eq!(
        only(&files, "sent/", &format!("{own}.receipt.xml")),
        invoices.receipt(own).await.unwrap().bytes
    );
    assert_eq!(parsed(only(&files, "sent/", ".source.json"))["invoice"]["number"], "zzleaver/own");
    let record = parsed(only(&files, "sent/rejected/", ".json"));
    assert_eq!(record["attempts"][0]["outcome"], "rejected");
    assert_eq!(record["history"].as_array().unwrap().last().unwrap()["state"], "rejected");
    assert_eq!(only(&files, "sent/cancelled/", ".xml"), fa3(SELLER, "zzleaver/cancelled", world.today()));
    let record = parsed(only(&files, "received/", ".json"));
    assert_eq!([&record["note"], &record["responses"][0]["status"]], ["zzleaver's note", "accepted"]);
    let lines = |name: &str| files[name].iter().filter(|&&byte| byte == b'\n').count();
    assert_eq!(["sent.csv", "received.csv", "stripe.jsonl"].map(lines), [5, 2, 1]);
    let (summary, settings) = (parsed(&files["export.json"]), parsed(&files["settings.json"]));
    assert_eq!([&summary["sent"], &summary["received"], &summary["responses"]], [4, 1, 1]);
    assert_eq!(settings["credentials"][0]["secrets"], json!(["token"]));
    assert_eq!(settings["webhooks"][0]["origin"], "http://127.0.0.1");
    assert!(settings["sources"]["stripe"].is_object() && !files.contains_key("LEFT-OUT.txt"));
    let key = world
        .engine
        .keys(ALL)
        .list(Some(leaver.clone()), Paging::default())
        .await
        .unwrap()
        .items
        .remove(0)
        .prefix;
    for (name, bytes) in &files {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
        assert!(name.chars().all(is_plain) && !name.contains(".."), "{name}");
        let text = String::from_utf8_lossy(bytes);
        for foreign in ["stayer", &nip(1), "hook-secret", "whsec_", "rk_test", &key, "\"sandbox\""] {
            assert!(!text.contains(foreign), "{name} has {foreign}");
        }
    }

    served(&world, sleep(HOUR)).await;
    let session = invoices.session_receipt(own).await.unwrap().bytes;
    let later = export(&world, &leaver).await;
    let sessions: Vec<_> =
        later.iter().filter(|(name, _)| name.starts_with("sent/session-receipts/")).collect();
    assert!(sessions.len() == 2 && sessions.iter().any(|(_, bytes)| **bytes == session));
}

#[tokio::test(start_paused = true)]
async fn an_export_says_what_it_lacks_and_fails_if_an_erasure_overtakes_it() {
    let world = World::new(Setup::default()).await;
    let (client, clients) = (create(&world, "acme").await, world.engine.clients(ALL));
    let sold = sell(&world, &client, "FV/1").await.unwrap();
    let mut export = clients.export(client.clone()).await.unwrap();
    while !export.next_parts().await.unwrap().unwrap().iter().any(|part| part.name == "sent.csv") {}
    let late = sell(&world, &client, "FV/2").await.unwrap();
    while export.next_parts().await.unwrap().is_some() {}
    let missing = export.summary().missing;
    assert_eq!((missing.verdicts, missing.added_meanwhile, missing.notes().len()), (1, 1, 2));

    for id in [sold, late] {
        world.engine.invoices(ALL).cancel(id, decision()).await.unwrap();
    }
    let mut export = clients.export(client.clone()).await.unwrap();
    export.next_parts().await.unwrap();
    erase(&world, &client).await.unwrap();
    create(&world, "acme").await;
    assert_eq!(export.next_parts().await.unwrap_err().slug(), "client-erased");
}

#[tokio::test(start_paused = true)]
async fn each_kind_of_work_refuses_an_erasure_until_it_is_dealt_with() {
    let world = World::new(Setup::default()).await;
    let (engine, client) = (&world.engine, &create(&world, "acme").await);
    let tenant = &TenantScope::Client(client.clone());
    let refuses = async |codes: &[&str], advice: &str| {
        let before = dump(&world).await;
        assert_eq!(obstacles(&world, client).await, codes);
        let refusal = erase(&world, client).await.unwrap_err();
        assert!(refusal.slug() == "work-under-way" && refusal.to_string().contains(advice), "{refusal}");
        assert_eq!(dump(&world).await["clients"], before["clients"]);
    };

    let upload = engine.intake(tenant).begin_upload(false);
    let bytes = fa3(SELLER, "FV/1", world.today());
    let file =
        Submission { format: Format::of(&bytes), bytes, options: IntakeOptions::default(), name: None };
    let queued =
        upload.store(upload.check(vec![file]).await.unwrap()).await.unwrap().remove(0).unwrap().invoice.id;
    refuses(&["invoices-under-way", "upload-open"], "1 queued").await;
    engine.invoices(ALL).cancel(queued, decision()).await.unwrap();
    refuses(&["upload-open"], "Wait for it to end").await;
    upload.finish().await.unwrap();

    let webhook = WebhookSettings { url: "http://127.0.0.1/hook".into(), ..WebhookSettings::default() };
    let webhook = engine.webhooks(tenant).create(webhook).await.unwrap().about.id;
    engine.inbox(tenant).add(None, fa3(&nip(1), "IN/1", world.today()).into()).await.unwrap();
    refuses(&["events-unsent"], &webhook.to_string()).await;
    engine
        .webhooks(ALL)
        .update(webhook, WebhookChanges { disabled: Some(true), ..Default::default() })
        .await
        .unwrap();

    let key = rcgen::KeyPair::generate().unwrap();
    let certificate = rcgen::CertificateParams::default().self_signed(&key).unwrap().pem();
    let credential = |fields: Value| serde_json::from_value::<NewCredential>(fields).unwrap();
    let own = json!({"channel": "PL-KSEF", "nip": SELLER, "certificate": certificate, "private_key": key.serialize_pem()});
    let lender = engine.credentials(tenant).put(None, credential(own)).await.unwrap().id;
    let borrowed = json!({"channel": "PL-KSEF", "client": "other", "nip": nip(3), "uses": lender});
    engine.credentials(ALL).put(None, credential(borrowed)).await.unwrap();
    refuses(&["credential-lent"], "of `other`").await;
    erase(&world, &"other".parse().unwrap()).await.unwrap();
    assert_eq!(engine.credentials(ALL).test(lender).await.unwrap().status.as_str(), "working");

    world
        .sandbox
        .script(Fault::new(KsefEffect::SlowEnrollment { duration: HOUR.try_into().unwrap() }).once())
        .unwrap();
    engine.credentials(ALL).enroll(Some(lender), credential(json!({})), Default::default()).await.unwrap();
    refuses(&["enrollment-pending"], "--clear enrollment").await;
    engine.credentials(ALL).put(Some(lender), credential(json!({"enrollment": null}))).await.unwrap();

    for route in [KsefRoute::InvoiceUpoByNumber, KsefRoute::UpoLink] {
        world.sandbox.script(Fault::new(Effect::TruncateReply).on(route)).unwrap();
    }
    let sold = sell(&world, client, "FV/2").await.unwrap();
    assert_eq!(served(&world, world.verdict(sold, HOUR)).await.invoice.state, State::Accepted);
    refuses(&["receipts-wanted"], "--give-up-receipts").await;
    assert!(
        String::from_utf8_lossy(&export(&world, client).await["LEFT-OUT.txt"])
            .starts_with("Receipts that have not been archived yet: 1.")
    );
    let request = EraseRequest { give_up_receipts: true, ..confirmed(client) };
    engine.clients(ALL).begin_erasure(client.clone(), request).await.unwrap().finish(|_| {}).await.unwrap();
    assert_eq!(tables_in_use(&dump(&world).await), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_sync_in_mid_run_refuses_an_erasure_until_its_client_is_disabled() {
    let world = World::new(Setup::default()).await;
    let (trade, buyer) = (Trade::open(&world, Way::Anaf).await, Trade::buyer());
    trade.supply(trade.document("B-{n}"), 200, HOUR);
    world.sandbox.script(Fault::new(Effect::TruncateReply).on(AnafRoute::AnafDownload).skip(50)).unwrap();
    let _node = world.start();
    while trade.received().await.is_empty() {
        sleep(Duration::from_millis(20)).await;
    }
    assert!(trade.received().await.len() < 200, "the sync has ended");
    assert!(erase(&world, &buyer).await.unwrap_err().to_string().contains("kwit clients disable buyer"));
    let disabled = ClientSettings { disabled: Some(true), ..ClientSettings::default() };
    world.engine.clients(ALL).update(buyer.clone(), disabled).await.unwrap();
    erase(&world, &buyer).await.unwrap();
    sleep(HOUR).await;
    let left = dump(&world).await;
    assert!(
        rows_with(&left, "8888888886").is_empty()
            && left["inbox"].is_empty()
            && left["inbox_items"].is_empty()
    );
}

#[tokio::test(start_paused = true)]
async fn an_erasure_that_is_cut_short_leaves_the_client_unusable_and_is_carried_on() {
    let world = World::new(Setup::default()).await;
    let (engine, (client, own)) = (&world.engine, furnish(&world, "zzleaver", &nip(2)).await);
    let (clients, tenant) = (engine.clients(ALL), &TenantScope::Client(client.clone()));
    let cursor =
        engine.webhooks(ALL).events(EventFilter::default(), Paging::first(1000)).await.unwrap().cursor;
    let stale = clients.begin_erasure(client.clone(), confirmed(&client)).await.unwrap();

    let key = NewKey { client: None, scopes: vec![Scope::Read], label: None };
    let refusals = [
        sell(&world, &client, "FV/9").await.map(drop),
        engine.inbox(tenant).add(None, fa3(&nip(1), "IN/9", world.today()).into()).await.map(drop),
        engine.invoices(ALL).retry(own, decision()).await.map(drop),
        engine.keys(tenant).create(key).await.map(drop),
        engine.credentials(tenant).put(None, token_credential(SELLER)).await.map(drop),
        clients
            .update(client.clone(), ClientSettings { disabled: Some(false), ..Default::default() })
            .await
            .map(drop),
        clients.create(client.clone(), ClientSettings::default()).await.map(drop),
        clients.export(client.clone()).await.map(drop),
    ];
    let slugs = refusals.map(|refusal| refusal.unwrap_err().slug());
    assert_eq!((&slugs[..2], &slugs[2..]), (&["unknown-client"; 2][..], &["client-erased"; 6][..]));

    // Each attempt is killed after its first piece, and every list must still be readable.
    let mut kills = 0;
    while clients.get(client.clone()).await.is_ok_and(|it| it.erasing) {
        engine.invoices(ALL).list(InvoiceFilter::default(), Paging::default()).await.unwrap();
        engine.inbox(ALL).list(InboxFilter::default(), Paging::default()).await.unwrap();
        engine.care(ALL).list(Default::default(), Paging::default()).await.unwrap();
        engine.webhooks(ALL).events(EventFilter::default(), Paging::default()).await.unwrap();
        let (again, killed) = (
            clients.begin_erasure(client.clone(), confirmed(&client)).await.unwrap(),
            CancellationToken::new(),
        );
        killed.run_until_cancelled(again.finish(|_| killed.cancel())).await;
        kills += 1;
    }
    assert!(kills > 8, "{kills}");
    assert_eq!(tables_in_use(&dump(&world).await), [""; 0]);

    // The new client inherits nothing, and the first erasure, which only now goes on, takes nothing of it.
    create(&world, "zzleaver").await;
    let new = hand_in(&world, &client, json_invoice(&world, &nip(2), "other content"), Some("zzleaver"))
        .await
        .unwrap();
    engine.invoices(ALL).cancel(new, decision()).await.unwrap();
    stale.finish(|_| {}).await.unwrap();
    assert_eq!(world.invoice(new).await.history.len(), 2);
    let events =
        engine.webhooks(ALL).events(EventFilter::default(), Paging { cursor: Some(cursor), limit: None });
    assert_eq!(events.await.unwrap().items.len(), 1);

    drop(clients.begin_erasure(client.clone(), confirmed(&client)).await.unwrap());
    served(&world, sleep(MINUTE)).await;
    assert_eq!(rows_with(&dump(&world).await, "zzleaver"), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_taxpayer_that_comes_back_at_once_earns_no_429() {
    let world = World::new(Setup::default()).await;
    let _node = world.start();
    for round in 0..2 {
        let (client, mut last) = (create(&world, "acme").await, None);
        for serial in 0..150 {
            last = sell(&world, &client, &format!("FV/{round}/{serial}")).await.ok();
        }
        assert_eq!(world.verdict(last.unwrap(), HOUR * 3).await.invoice.state, State::Accepted);
        sleep(MINUTE).await;
        let calls = world.sandbox.ledger().unwrap().calls;
        assert_eq!(calls.iter().filter(|call| call.throttle.is_some()).count(), 0, "429s");
        let request = EraseRequest { give_up_receipts: true, ..confirmed(&client) };
        world.engine.clients(ALL).begin_erasure(client, request).await.unwrap().finish(|_| {}).await.unwrap();
        assert_eq!(rows_with(&dump(&world).await, SELLER), [""; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_limit_on_one_subject_still_counts_after_its_client_is_removed() {
    const LIMIT: &str = "RO-EFACTURA list 8888888886";
    let world = World::new(Setup::default()).await;
    Trade::open(&world, Way::Anaf).await;
    let calls = async || world.store().write(|tx| tx.lock_subject_limit(LIMIT)).await.unwrap().0.len();
    world.store().write(|tx| tx.add_subject_call(LIMIT, Some(tx.now()), tx.now() + HOUR)).await.unwrap();
    let before = calls().await;
    world.engine.clients(ALL).remove(Trade::buyer()).await.unwrap();
    assert_eq!((rows_with(&dump(&world).await, "8888888886"), calls().await), (vec![], before));
}
