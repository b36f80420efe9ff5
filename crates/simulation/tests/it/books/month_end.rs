//! The report on a month, and the alert on what was filed behind the office's back.

use kwit_core::connector::InboxRole;
use kwit_engine::{Acceptance, AlertFilter, AlertKind, InboxFilter, Origin, Resolution};
use kwit_sandbox::{Effect, Fault, Grant, KsefEffect, KsefRoute, Permission, ThrottleCause};
use kwit_store::on_both_engines;
use tokio_util::sync::CancellationToken;

use super::*;

const NONE: [&str; 0] = [];

async fn alerts(world: &World) -> Vec<(AlertKind, u64)> {
    let all =
        world.engine.monitoring(ALL).alerts(AlertFilter::default(), Paging::default()).await.unwrap().items;
    let is_about_reading = |kind| matches!(kind, AlertKind::FiledElsewhere | AlertKind::InboxIncomplete);
    all.into_iter().rev().filter(|it| is_about_reading(it.kind)).map(|it| (it.kind, it.about.count)).collect()
}

async fn accept(world: &World, item: &str, accepted: bool) -> kwit_engine::Result<MonthEnd> {
    let acceptance = Acceptance { items: vec![item.to_owned()], accepted, decision: decision("On paper") };
    world.engine.books(ALL).accept(Some(acme()), month(world), acceptance).await
}

on_both_engines!(a_month_is_complete_once_each_open_item_is_dealt_with);

async fn a_month_is_complete_once_each_open_item_is_dealt_with(database: Database) {
    let world = office(in_real_time(&database)).await;
    let cancelled = hand_in(&world, invoice(&world, "A-2")).await;
    world.engine.invoices(ALL).cancel(cancelled, decision("Withdrawn")).await.unwrap();
    let ids = [hand_in(&world, invoice(&world, "A-1")).await, hand_in(&world, invoice(&world, "A-4")).await];
    let before = report(&world).await;
    assert_eq!(reasons(&before), ["undelivered", "number-gaps", "not-checked"]);
    assert_eq!((before.counts.undelivered, before.checked_until, before.number_gaps[0].count), (2, None, 2));

    let _node = world.start();
    for id in ids {
        world.verdict(id, MINUTE).await;
    }
    file_elsewhere(&world, invoice(&world, "A-3"));
    let found = checked(&world).await;
    assert_eq!(reasons(&found), ["filed-elsewhere", "number-gaps"]);
    assert_eq!((found.counts.delivered, found.filed_elsewhere.len()), (2, 1));
    assert_eq!((&*found.number_gaps[0].first, found.number_gaps[0].count), ("A-2", 1));
    assert_eq!(alerts(&world).await, [(AlertKind::FiledElsewhere, 1)]);
    assert!(
        world
            .engine
            .inbox(ALL)
            .list(InboxFilter::default(), Paging::default())
            .await
            .unwrap()
            .items
            .is_empty()
    );
    assert!(world.engine.inbox(ALL).sync_statuses(None, Paging::default()).await.unwrap().items.is_empty());

    assert_eq!(accept(&world, "A-1", true).await.unwrap_err().slug(), "invalid-items");
    assert_eq!(reasons(&accept(&world, " a-2", true).await.unwrap()), ["filed-elsewhere"]);
    let foreign = &found.filed_elsewhere[0].network_id;
    let closed = accept(&world, foreign, true).await.unwrap();
    assert_eq!(
        (reasons(&closed), &*closed.filed_elsewhere[0].accepted.as_ref().unwrap().note),
        (vec![], "On paper")
    );
    assert_eq!(reasons(&accept(&world, foreign, false).await.unwrap()), ["filed-elsewhere"]);

    let register = sales(&world).await;
    assert_eq!(
        (numbers(&register), register.items[2].origin),
        (vec!["A-1", "A-4", "A-3"], Origin::FiledElsewhere)
    );
    assert_eq!((register.totals.sums.vat.to_string().as_str(), register.totals.apart), ("552.00", 1));
}

#[tokio::test(start_paused = true)]
async fn old_knowledge_is_never_complete_and_reading_the_report_renews_it() {
    let world = office(Setup::default()).await;
    let _node = world.start();
    deliver(&world, invoice(&world, "A-1")).await;
    assert_eq!(reasons(&checked(&world).await), NONE);

    file_elsewhere(&world, invoice(&world, "A-2"));
    sleep(HOUR * 3).await;
    let stale = world.engine.books(ALL).month_end(Some(acme()), month(&world)).await.unwrap();
    assert_eq!((reasons(&stale), stale.waits_for_network()), (vec!["not-checked"], true));
    assert_eq!(reasons(&settled(&world).await), ["filed-elsewhere"]);

    let running = world.engine.books(ALL).month_end(Some(acme()), Month::of(world.today())).await.unwrap();
    assert_eq!(reasons(&running), ["month-not-over"]);
}

#[tokio::test(start_paused = true)]
async fn a_network_that_lags_behind_the_months_end_or_leaves_an_invoice_out_proves_nothing() {
    let start = "2027-01-31T23:10:00Z".parse().unwrap();
    let world = office(Setup { start, ..Setup::default() }).await;
    let _node = world.start();
    world.sandbox.script(Fault::new(KsefEffect::StorageLags { by: "30m".parse().unwrap() }).once()).unwrap();
    assert_eq!(reasons(&checked(&world).await), ["not-checked"]);
    assert_eq!(reasons(&checked(&world).await), NONE);

    let world = office(Setup::default()).await;
    let _node = world.start();
    let supply = Supply { count: 8, ago: "5h".parse().unwrap(), ..Supply::of(invoice(&world, "A-{n}")) };
    world.sandbox.supply(&supply).unwrap();
    world.sandbox.script(Fault::new(KsefEffect::OmitFromExport).once()).unwrap();
    assert!(reasons(&checked(&world).await).contains(&"not-checked"));
    let whole = checked(&world).await;
    assert_eq!((reasons(&whole), whole.counts.filed_elsewhere), (vec!["filed-elsewhere"], 8));
    assert_eq!(alerts(&world).await, [], "they were filed before Kwit had a login");
}

#[tokio::test(start_paused = true)]
async fn an_earlier_month_is_unknown_until_the_network_has_been_read_back_to_it() {
    let world = office(Setup::default()).await;
    let (_node, books) = (world.start(), world.engine.books(ALL));
    let old = String::from_utf8(fa3(SELLER, "B-1", "2026-06-10".parse().unwrap())).unwrap();
    world.sandbox.supply(&Supply { ago: "5640h".parse().unwrap(), ..Supply::of(old) }).unwrap();
    assert_eq!(reasons(&checked(&world).await), NONE);

    let june = "2026-06".parse().unwrap();
    for _ in 0..2000 {
        let report = books.month_end(Some(acme()), june).await.unwrap();
        assert!(!report.complete);
        if !report.checking {
            assert_eq!(reasons(&report), ["filed-elsewhere"]);
            return;
        }
        sleep(Duration::from_millis(5)).await;
    }
    panic!("June was never read");
}

#[tokio::test(start_paused = true)]
async fn a_server_finds_filings_by_itself_and_tells_of_each_once() {
    let world = office(Setup::default()).await;
    let (_node, engine) = (world.start(), world.engine.clone());
    let jobs = tokio::spawn(async move { engine.run_background_jobs(&CancellationToken::new()).await });
    deliver(&world, invoice(&world, "A-1")).await;
    sleep(HOUR).await;
    assert_eq!((reasons(&report(&world).await), alerts(&world).await), (vec![], vec![]));

    world.sandbox.supply(&Supply { count: 300, ..Supply::of(invoice(&world, "X/{n}")) }).unwrap();
    sleep(HOUR * 30).await;
    assert_eq!(alerts(&world).await, [(AlertKind::FiledElsewhere, 300)]);
    let found = report(&world).await;
    assert_eq!((reasons(&found), found.filed_elsewhere.len()), (vec!["filed-elsewhere"], 100));

    let settings = ClientSettings { other_software: Some(true), ..ClientSettings::default() };
    world.engine.clients(ALL).update(acme(), settings).await.unwrap();
    file_elsewhere(&world, invoice(&world, "Y/1"));
    sleep(HOUR * 2).await;
    let quiet = report(&world).await;
    assert_eq!((reasons(&quiet), quiet.counts.filed_elsewhere, alerts(&world).await.len()), (vec![], 301, 1));
    let calls = world.sandbox.ledger().unwrap().calls;
    assert!(calls.iter().all(|call| call.throttle.is_none_or(|it| it.cause != ThrottleCause::Earned)));
    jobs.abort();
}

#[tokio::test(start_paused = true)]
async fn kwits_own_invoice_is_not_foreign_while_its_verdict_is_unknown_or_once_it_is_handed_in() {
    let world = office(Setup::default()).await;
    let _node = world.start();
    world.sandbox.script(Fault::new(Effect::LoseReply).on(KsefRoute::SendInvoice).once()).unwrap();
    world
        .sandbox
        .script(Fault::new(Effect::Throttle { retry_after: 900 }).on(KsefRoute::SessionInvoices).once())
        .unwrap();
    let lost = hand_in(&world, invoice(&world, "A-1")).await;
    sleep(Duration::from_secs(40)).await;
    let during = checked(&world).await;
    assert_eq!((reasons(&during), world.sandbox.ledger().unwrap().copies.len()), (vec!["undelivered"], 1));
    assert_eq!(world.verdict(lost, HOUR).await.invoice.state, State::Accepted);
    assert_eq!((reasons(&checked(&world).await), alerts(&world).await), (vec![], vec![]));

    file_elsewhere(&world, invoice(&world, "A-2"));
    assert_eq!(reasons(&checked(&world).await), ["filed-elsewhere"]);
    deliver(&world, invoice(&world, "A-2")).await;
    assert_eq!((reasons(&report(&world).await), sales(&world).await.totals.invoices), (vec![], 2));
}

#[tokio::test(start_paused = true)]
async fn a_sale_that_was_dealt_with_elsewhere_or_fetched_back_counts_once() {
    let world = office(Setup::default()).await;
    let roles = Some(vec![InboxRole::Buyer, InboxRole::Seller]);
    let syncing = NewCredential { sync: Some(true), sync_roles: roles, ..credential() };
    world.engine.credentials(ALL).put(None, syncing).await.unwrap();
    let resolved = hand_in(&world, invoice(&world, "A-1")).await;
    world
        .engine
        .invoices(ALL)
        .resolve(resolved, Resolution::Elsewhere, decision("In the portal"))
        .await
        .unwrap();
    file_elsewhere(&world, invoice(&world, "A-1"));
    let _node = world.start();
    deliver(&world, invoice(&world, "A-2")).await;
    sleep(HOUR).await;

    let inbox = world.engine.inbox(ALL).list(InboxFilter::default(), Paging::default()).await.unwrap();
    assert_eq!((inbox.items.len(), report(&world).await.counts.filed_elsewhere), (2, 1));
    checked(&world).await;
    let register = sales(&world).await;
    assert_eq!((numbers(&register), register.totals.apart), (vec!["A-2", "A-1"], 1));
    assert_eq!(page(&world, query(&world, Side::Purchases)).await.totals.invoices, 0);
}

#[tokio::test(start_paused = true)]
async fn a_login_that_may_not_read_leaves_the_month_open_and_the_sending_alone() {
    let world = office(Setup::default()).await;
    let grant = |permissions| Grant {
        context: SELLER.to_owned(),
        holder: "sandbox".to_owned(),
        permissions,
        valid_to: None,
    };
    world.sandbox.grant(grant(vec![Permission::InvoiceWrite])).unwrap();
    world.engine.credentials(ALL).put(None, credential()).await.unwrap();
    let _node = world.start();
    let blind = checked(&world).await;
    assert_eq!((reasons(&blind), blind.waits_for_network()), (vec!["not-checked"], false));
    assert!(blind.reasons[0].next_step.contains("InvoiceRead"), "{:?}", blind.reasons);
    deliver(&world, invoice(&world, "A-1")).await;
    assert_eq!(alerts(&world).await, []);

    world.sandbox.grant(grant(vec![Permission::InvoiceWrite, Permission::InvoiceRead])).unwrap();
    assert_eq!(reasons(&checked(&world).await), NONE);
}

#[tokio::test(start_paused = true)]
async fn purchases_that_are_not_fetched_and_clients_that_nothing_is_known_of_are_not_complete() {
    let world = office(Setup::default()).await;
    turn_sync_on(&world).await;
    world.engine.clients(ALL).create("new".parse().unwrap(), ClientSettings::default()).await.unwrap();
    assert_eq!(reasons(&report(&world).await), ["not-checked", "purchases-not-fetched"]);
    let _node = world.start();
    checked(&world).await;
    let all = world.engine.books(ALL).month_ends(month(&world), Paging::default()).await.unwrap().items;
    let rows: Vec<_> = all.iter().map(|it| (it.client.as_str(), reasons(it))).collect();
    assert_eq!(rows, [("acme", vec![]), ("new", vec!["nothing-known"])]);
}

#[tokio::test(start_paused = true)]
async fn a_fresh_answer_is_not_enough_while_the_network_has_more() {
    let world = office(Setup::default()).await;
    let (ago, every) = ("50m".parse().unwrap(), "1m".parse().unwrap());
    world.sandbox.supply(&Supply { count: 30, ago, every, ..Supply::of(invoice(&world, "A-{n}")) }).unwrap();
    // An hour's exports then do not bring them all.
    world
        .sandbox
        .script(Fault::new(KsefEffect::SmallExports { invoices: Some(2), part_bytes: None }))
        .unwrap();
    let _node = world.start();
    world.engine.books(ALL).check_month(Some(acme()), month(&world)).await.unwrap();
    sleep(20 * MINUTE).await;
    let part = report(&world).await;
    assert!(part.checked_until.unwrap() > world.now() - 2 * HOUR && part.counts.filed_elsewhere < 30);
    assert_eq!(reasons(&part), ["filed-elsewhere", "not-checked"]);

    sleep(HOUR).await;

    let whole = settled(&world).await;
    assert_eq!((reasons(&whole), whole.counts.filed_elsewhere), (vec!["filed-elsewhere"], 30));
}
