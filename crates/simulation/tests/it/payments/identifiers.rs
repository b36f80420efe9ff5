//! One transfer for several invoices. The sandbox makes a new identifier for every request that reaches it.

use std::time::Duration;

use jiff::SignedDuration;
use kwit_core::{BuyerAnswer, Environment, Id};
use kwit_engine::{BulkMarks, ClientSettings, Engine, NewCredential, Paging, PaymentIdentifier, TenantScope};
use kwit_sandbox::{Effect, Fault, Grant, Group, KsefEffect, KsefRoute as Route, Permission};
use kwit_simulation::{SELLER, Setup, nip, token_credential};
use kwit_store::{on_both_engines, testing::Database};
use tokio::time::{sleep, timeout};

use super::{ACCOUNT, ALL, BUYER, OTHER_ACCOUNT, Office, correction, invoice, text, warns};

const MINUTE: Duration = Duration::from_secs(60);

impl Office {
    async fn with_invoices(&self, count: usize) -> Vec<Id> {
        let fetched = self.fetch((0..count).map(|n| invoice(&format!("A{n:03}"), 100))).await;
        fetched.iter().map(|it| it.id).collect()
    }

    async fn identify(&self, ids: &[Id]) -> kwit_engine::Result<PaymentIdentifier> {
        Ok(self.world.engine.payments(ALL).identifier(ids.to_vec()).await?.item)
    }

    /// As a person does who is told to come back.
    async fn insist(engine: &Engine, ids: &[Id]) -> String {
        for _ in 0..300 {
            match engine.payments(ALL).identifier(ids.to_vec()).await {
                Ok(added) => return added.item.identifier,
                Err(error) => assert_eq!(error.slug(), "network-unavailable", "{error}"),
            }
            sleep(MINUTE / 3).await;
        }
        panic!("there is still no identifier");
    }

    /// How many identifiers KSeF has made. The last part of each before its checksum ends in its serial.
    async fn made_before_another(&self, ids: &[Id]) -> usize {
        usize::from_str_radix(&Self::insist(&self.world.engine, ids).await[24..32], 16).unwrap() - 1
    }

    fn calls(&self, route: Route) -> usize {
        self.world.sandbox.ledger().unwrap().calls.iter().filter(|it| it.route == route).count()
    }
}

on_both_engines!(the_same_invoices_and_amounts_have_one_identifier);

async fn the_same_invoices_and_amounts_have_one_identifier(database: Database) {
    let office = Office::on(&database).await;
    let fetched =
        office.fetch([invoice("A", 20_000).split(), invoice("B", 100), correction("K", -50, &["B"])]).await;
    let [a, b, k] = [0, 1, 2].map(|place| fetched[place].id);
    let (one_way, another) = ([a, b], [k, b, a]);
    let (first, rival) = tokio::join!(office.identify(&one_way), office.identify(&another));
    let first = first.unwrap();
    assert_eq!((&first, office.calls(Route::MakeIdentifier)), (&rival.unwrap(), 1));
    assert_eq!(text(first.transfer.amount), "24661.50");
    assert_eq!(
        text(first.transfer.title.as_ref()),
        format!("/VAT/4611,50/IDC/{SELLER}/INV/{}", first.identifier)
    );
    assert!(office.everything().await.iter().all(|it| it.identifier.as_ref() == Some(&first.identifier)));

    office.add(correction("K2", -10, &["B"])).await;
    assert!(warns(&office.everything().await[1], "identifier-outdated"));
    let second = office.identify(&[a, b]).await.unwrap();
    assert!(second.identifier != first.identifier && second.warnings[0].message.contains(&first.identifier));

    let ids = office.everything().await.into_iter().flat_map(|it| it.settles).collect();
    office.mark(BulkMarks { ids, paid: Some(true), ..BulkMarks::default() }).await;
    assert!(office.summary().await.is_empty());
    let again = office.identify(&[b, a]).await.unwrap();
    assert_eq!((again.identifier, again.transfer.title), (second.identifier, None));
}

#[tokio::test(start_paused = true)]
async fn no_fault_leads_to_a_second_identifier() {
    let seconds = SignedDuration::from_secs;
    let mut effects = vec![Effect::LoseReply, Effect::LoseRequest, Effect::Refuse, Effect::TruncateReply];
    effects.extend([Effect::LateRequest { by: seconds(50) }, Effect::Throttle { retry_after: 90 }]);
    for after_effect in [false, true] {
        effects.push(Effect::Hang { duration: seconds(600), after_effect });
        effects.push(Effect::HttpError { status: 502, html: true, after_effect });
        effects.push(Effect::FirewallPage { after_effect });
        effects.push(Effect::Exception { code: 29999, after_effect });
    }
    for effect in effects {
        let office = Office::new().await;
        let ids = office.with_invoices(3).await;
        office.world.sandbox.script(Fault::new(effect.clone()).on(Route::MakeIdentifier).times(1)).unwrap();
        // The first search after the fault fails too.
        office
            .world
            .sandbox
            .script(Fault::new(Effect::LoseReply).on(Route::IdentifiersOfInvoice).skip(1).times(1))
            .unwrap();
        Office::insist(&office.world.engine, &ids[..2]).await;
        sleep(20 * MINUTE).await;
        assert_eq!(office.made_before_another(&ids).await, 1, "{effect:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_reply_is_mended_within_the_request_and_no_lookalike_is_taken() {
    let office = Office::new().await;
    let ids = office.with_invoices(14).await;
    let mut others = vec![office.identify(&ids[..2]).await.unwrap().identifier];
    office.add(correction("K", -1, &["A001"])).await;
    for &third in &ids[2..] {
        others.push(office.identify(&[ids[0], ids[1], third]).await.unwrap().identifier);
    }
    office.world.sandbox.script(Fault::new(Effect::LoseReply).on(Route::MakeIdentifier).times(1)).unwrap();
    let found = office.identify(&ids[..2]).await.unwrap();
    assert!(!others.contains(&found.identifier));
    assert_eq!(office.calls(Route::MakeIdentifier), others.len() + 1);

    // The seller reads it off a statement, where the bank has broken the line.
    let title = format!("zapłata {} {}", &found.identifier[..20], found.identifier[20..].to_lowercase());
    let quoted = office.world.engine.payments(ALL).look_up(None, &title).await.unwrap();
    let mut amounts: Vec<_> = quoted.iter().map(|it| text(it.amount)).collect();
    amounts.sort();
    assert_eq!(amounts, ["121.77", "123.00"]);
}

#[tokio::test(start_paused = true)]
async fn a_crash_at_any_moment_and_a_restored_store_make_no_second_one() {
    let latency = Duration::from_millis(50);
    let mut cut_short = 0;
    for step in 0.. {
        let office = Office::of(Setup { latency, ..Setup::default() }).await;
        let ids = office.with_invoices(3).await;
        let finished = timeout(latency * step + latency / 2, office.identify(&ids[..2])).await.is_ok();
        let identifier = Office::insist(&office.world.another_engine(), &ids[..2]).await;
        assert_eq!(office.made_before_another(&ids).await, 1, "{step}");
        if !finished {
            cut_short += 1;
            continue;
        }
        let restored = Office { world: office.world.with_another_store().await };
        let credential = NewCredential { sync: Some(true), ..token_credential(BUYER) };
        restored.world.engine.credentials(ALL).put(None, credential).await.unwrap();
        let ids = restored.with_invoices(0).await;
        assert_eq!(restored.identify(&ids[..2]).await.unwrap().identifier, identifier);
        break;
    }
    assert!(cut_short > 8, "{cut_short}");
}

#[tokio::test(start_paused = true)]
async fn two_nodes_earn_no_429_even_under_lowered_limits() {
    let office = Office::new().await;
    let group = Some(Group::CollectiveIdentifier);
    let lower =
        KsefEffect::LowerLimits { group, per_second: Some(3), per_minute: Some(10), per_hour: Some(30) };
    office.world.sandbox.script(Fault::new(lower)).unwrap();
    let (ids, other) = (office.with_invoices(40).await, office.world.another_engine());
    let all = async |engine: &Engine, ids: &[Id]| {
        for pair in ids.chunks(2) {
            Office::insist(engine, pair).await;
        }
    };
    tokio::join!(all(&office.world.engine, &ids[..20]), all(&other, &ids[20..]));
    assert_eq!(office.calls(Route::MakeIdentifier), 20);
    assert!(office.world.sandbox.ledger().unwrap().calls.iter().all(|it| it.throttle.is_none()));
}

#[tokio::test(start_paused = true)]
async fn five_hundred_invoices_are_the_most() {
    let office = Office::new().await;
    let ids = office.with_invoices(501).await;
    assert_eq!(office.identify(&ids).await.unwrap_err().slug(), "too-many-invoices");
    office.world.sandbox.script(Fault::new(Effect::LoseReply).on(Route::MakeIdentifier).times(2)).unwrap();
    // The second search has to read two pages.
    for some in [&ids[..499], &ids[..500]] {
        let total = super::money(12_300 * some.len() as i64);
        assert_eq!(text(office.identify(some).await.unwrap().transfer.amount), total);
    }
    assert_eq!(office.calls(Route::MakeIdentifier), 2);
}

#[tokio::test(start_paused = true)]
async fn what_one_transfer_cannot_pay_is_refused_before_ksef_is_asked() {
    let office = Office::new().await;
    let documents = [
        invoice("A", 100),
        invoice("B", 100).with(SELLER, &nip(1)),
        invoice("C", 100).in_euro("99.00"),
        invoice("D", 100).with(ACCOUNT, OTHER_ACCOUNT),
        invoice("E", 100),
        invoice("F", 100),
        correction("K", -1, &["A"]),
        correction("L", -200, &["gone"]),
    ];
    let ids: Vec<_> = office.fetch(documents).await.iter().map(|it| it.id).collect();
    let [a, seller, euro, account, paid, disputed, own_correction, credit] = ids[..] else { panic!() };
    office.pay(paid, true).await;
    office.answer(disputed, BuyerAnswer::Disputed).await;
    office.answer(account, BuyerAnswer::Accepted).await;
    let (by_hand, other) =
        (office.add(invoice("G", 100)).await, "other".parse::<kwit_core::ClientId>().unwrap());
    let engine = &office.world.engine;
    engine.clients(ALL).create(other.clone(), ClientSettings::default()).await.unwrap();
    let theirs = engine.inbox(ALL).add(Some(other.clone()), invoice("H", 1).0.into()).await.unwrap().item.id;
    for (second, slug) in [
        (a, "too-few-invoices"),
        (own_correction, "too-few-invoices"),
        (seller, "mixed-sellers"),
        (euro, "mixed-currencies"),
        (account, "mixed-accounts"),
        (theirs, "mixed-clients"),
        (by_hand, "no-network-number"),
        (paid, "not-payable"),
        (disputed, "not-payable"),
        (credit, "nothing-due"),
    ] {
        assert_eq!(office.identify(&[a, second]).await.unwrap_err().slug(), slug);
    }
    let walled = engine.payments(&TenantScope::Client(other)).identifier(vec![a, theirs]).await;
    assert_eq!(walled.unwrap_err().slug(), "not-found");
    assert_eq!(office.calls(Route::IdentifiersOfInvoice) + office.calls(Route::MakeIdentifier), 0);
}

#[tokio::test(start_paused = true)]
async fn a_refusal_names_its_cause_and_leaves_nothing_to_wait_for() {
    let mut setup = Setup::default();
    setup.config.environment = Environment::Test;
    let office = Office::of(setup).await;
    let (ids, sandbox) = (office.with_invoices(3).await, &office.world.sandbox);
    let grant = |permission| Grant {
        context: BUYER.into(),
        holder: "sandbox".into(),
        permissions: vec![permission],
        valid_to: None,
    };
    sandbox.grant(grant(Permission::Introspection)).unwrap();
    let error = office.identify(&ids).await.unwrap_err();
    assert!(
        error.slug() == "credential-refused" && error.to_string().contains("collective identifiers"),
        "{error}"
    );

    sandbox.grant(grant(Permission::CollectiveIdentifierManage)).unwrap();
    let refusal = Effect::Exception { code: 71002, after_effect: false };
    sandbox.script(Fault::new(refusal).on(Route::MakeIdentifier).times(1)).unwrap();
    assert_eq!(office.identify(&ids).await.unwrap_err().slug(), "identifier-refused");
    office.identify(&ids).await.unwrap();

    let credentials = office.world.engine.credentials(ALL);
    credentials.remove(credentials.list(None, Paging::default()).await.unwrap().items[0].id).await.unwrap();
    assert_eq!(office.identify(&ids[1..]).await.unwrap_err().slug(), "no-credential");
}
