//! Crashes, and services that fail.

use std::{collections::BTreeSet, time::Duration};

use jiff::SignedDuration;
use kwit_engine::SourceState::*;
use kwit_sandbox::{Effect, Fault, NbpRoute, Network, Route, StripeRoute, ThrottleCause};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{Shop, objects::*, serve, stopped, with};

/// Two pages of lines, a tax rate and an exchange rate.
fn demanding(id: &str) -> Value {
    with(
        invoice(id, vec![line(1, 10_000, tax("pl23", 2300)); 11], 110_000, 25_300),
        json!({"currency": "eur"}),
    )
}

async fn each_is_filed_once_and_numbered(shop: &Shop, mut ids: Vec<String>) {
    for id in &ids {
        let document = shop.until(id, |it| it.written_back).await;
        let number = shop.world.invoice(document.invoice_id.unwrap()).await.invoice.network_id.unwrap();
        let list = if document.original.is_some() { "credit_notes" } else { "invoices" };
        shop.world.sandbox.clear_faults().unwrap();
        assert_eq!(shop.metadata(&format!("{list}/{id}")).await["ksef_number"], number);
    }
    ids.sort();
    assert_eq!(shop.sent(), ids);
    assert!(shop.care().await.is_empty());
}

/// A call takes 70 ms and has its effect after 60, so steps of 35 ms fall on both sides of each.
#[tokio::test(start_paused = true)]
async fn a_crash_at_any_step_loses_and_repeats_nothing() {
    let shop = Shop::open(json!({"write_back": true})).await;
    let (mut ids, mut died_in) = (Vec::new(), BTreeSet::new());
    for step in 0..50 {
        let (invoice, note) = (format!("in_{step}"), format!("cn_{step}"));
        let events = [demanding(&invoice), with(half_back(&note, &invoice), json!({"currency": "eur"}))];
        let events = events.map(|object| shop.put(object).unwrap());
        shop.deliver(&events[1]).await;
        shop.deliver(&events[0]).await;
        let node = shop.serve();
        sleep(Duration::from_millis(5 + step * 35)).await;
        drop(node);
        let (first, second) = (shop.document(&invoice).await, shop.document(&note).await);
        died_in.insert((first.state, second.state, first.written_back));

        let _successor = serve(shop.world.another_engine());
        shop.deliver(&events[0]).await;
        shop.until(&invoice, |it| it.written_back).await;
        shop.until(&note, |it| it.written_back).await;
        sleep(Duration::from_secs(20 * 60)).await;
        ids.extend([invoice, note]);
    }
    let stages = [
        (Pending, Pending, false),
        (Taken, Pending, false),
        (Taken, Waiting, false),
        (Taken, Taken, false),
        (Taken, Taken, true),
    ];
    assert_eq!(died_in, stages.into());
    each_is_filed_once_and_numbered(&shop, ids).await;
}

#[tokio::test(start_paused = true)]
async fn every_fault_on_every_route_only_delays() {
    let shop = Shop::open(json!({"write_back": true})).await;
    let (_node, sandbox) = (shop.serve(), &shop.world.sandbox);
    let effects = [
        Effect::Refuse,
        Effect::LoseReply,
        Effect::TruncateReply,
        Effect::FirewallBlock,
        Effect::FirewallPage { after_effect: false },
        Effect::HttpError { status: 503, html: true, after_effect: false },
        Effect::Hang { duration: SignedDuration::from_secs(90), after_effect: true },
    ];
    let routes: [Route; 5] = [
        StripeRoute::StripeDocument.into(),
        StripeRoute::StripeLines.into(),
        StripeRoute::StripeTaxRate.into(),
        NbpRoute::ExchangeRates.into(),
        StripeRoute::StripeUpdate.into(),
    ];
    let mut ids = Vec::new();
    for (day, effect) in (1..).zip(effects) {
        let faults = routes.map(|route| sandbox.script(Fault::new(effect.clone()).on(route).once()).unwrap());
        let id = format!("in_{day}");
        shop.issue(with(demanding(&id), json!({"metadata": {"kwit_tax_point": format!("2027-01-1{day}")}})))
            .await;
        shop.until(&id, |it| it.written_back).await;
        assert_eq!(faults.map(|fault| sandbox.fired(fault).unwrap()), [1; 5]);
        ids.push(id);
    }
    each_is_filed_once_and_numbered(&shop, ids).await;
}

#[tokio::test(start_paused = true)]
async fn a_429_pauses_every_node_and_a_long_outage_is_shown() {
    let shop = Shop::open(json!({})).await;
    let (_nodes, sandbox) = ([shop.serve(), serve(shop.world.another_engine())], &shop.world.sandbox);
    sandbox.script(Fault::new(Effect::Throttle { retry_after: 300 }).at(Network::STRIPE).once()).unwrap();
    shop.deliver(&shop.put(plain("a")).unwrap()).await;
    shop.file(plain("b")).await;
    let throttles: Vec<_> =
        sandbox.ledger().unwrap().calls.iter().filter_map(|call| Some(call.throttle?.cause)).collect();
    assert_eq!(throttles, [ThrottleCause::Scripted]);

    sandbox
        .script(Fault::new(Effect::Refuse).at(Network::STRIPE).lasting(SignedDuration::from_hours(2)))
        .unwrap();
    shop.deliver(&shop.put(plain("c")).unwrap()).await;
    sleep(Duration::from_secs(3700)).await;
    stopped(shop.care().await[0].source_document.as_ref().unwrap(), Pending, "source-unavailable");
    shop.accepted(&shop.read("c").await).await;
    assert_eq!((shop.care().await.len(), shop.sent().concat().as_str()), (0, "abc"));
}

#[tokio::test(start_paused = true)]
async fn a_void_that_comes_while_the_invoice_is_being_read_wins() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    let slow = Effect::SlowReply { by: SignedDuration::from_secs(20) };
    shop.world.sandbox.script(Fault::new(slow).on(StripeRoute::StripeTaxRate).once()).unwrap();
    shop.deliver(&shop.put(plain("in_1")).unwrap()).await;
    sleep(Duration::from_secs(10)).await;
    assert_eq!(shop.calls(StripeRoute::StripeTaxRate), 1);
    stopped(&shop.issue(with(plain("in_1"), json!({"status": "void"}))).await, Skipped, "voided");
    assert_eq!(shop.document("in_1").await.invoice_id, None);
}
