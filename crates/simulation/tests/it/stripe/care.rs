//! What needs a person, and how it leaves the list.

use std::time::Duration;

use kwit_core::{ClientId, Mode};
use kwit_engine::{AlertKind, CareFilter, CareKind, Paging, SourceState::*};
use kwit_sandbox::{Effect, Fault, StripeRoute as Route};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{ALL, STRIPE, Shop, decision, objects::*, shows, stopped, with};

#[tokio::test(start_paused = true)]
async fn a_held_document_raises_alerts_and_goes_after_a_fix() {
    let shop = Shop::open(json!({})).await;
    let (_node, engine) = (shop.serve(), &shop.world.engine);
    let bare = |id| invoice(id, vec![line(1, 100, Value::Null)], 100, 0);
    for id in ["a", "b", "c"] {
        shop.issue(bare(id)).await;
    }
    let (mut ids, mut cursor) = (Vec::new(), None);
    for _ in 0..3 {
        let mut page =
            engine.care(ALL).list(CareFilter::default(), Paging { cursor, limit: Some(1) }).await.unwrap();
        let entry = page.items.remove(0);
        assert_eq!((entry.kind, entry.deadline_at), (CareKind::Source, "2027-02-03T23:00:00Z".parse().ok()));
        ids.push(entry.source_document.unwrap().id);
        cursor = page.next;
    }
    assert_eq!((ids.concat().as_str(), cursor), ("cba", None));

    sleep(Duration::from_secs(40 * 3600)).await;
    let alerts = engine.monitoring(ALL).alerts(Default::default(), Default::default()).await.unwrap().items;
    let told: Vec<_> = alerts.iter().map(|it| (it.kind, it.about.count)).collect();
    assert_eq!(told, [(AlertKind::DeadlinePassed, 3), (AlertKind::CareNeeded, 3)]);

    shop.put(with(bare("a"), json!({"metadata": {"kwit_vat_category": "Out of scope"}})));
    assert_eq!(engine.care(ALL).retry(CareFilter::default(), decision()).await.unwrap().retried, 3);
    shows(&shop.accepted(&shop.read("a").await).await, "P_12=np I");
    stopped(&shop.read("b").await, Blocked, "tax-unclear");

    engine.sources(ALL).resolve(ClientId::local(), STRIPE, "c".to_owned(), decision()).await.unwrap();
    shop.connect(json!({"untaxed": {"poland": "zero"}})).await.unwrap();
    shows(&shop.accepted(&shop.read("b").await).await, "P_12=0 KR");
    let refused = engine.sources(ALL).retry(ClientId::local(), STRIPE, "c".to_owned(), decision()).await;
    assert_eq!(refused.unwrap_err().slug(), "not-retryable");
    assert_eq!((shop.care().await.len(), shop.sent().concat().as_str()), (0, "ab"));
}

#[tokio::test(start_paused = true)]
async fn voiding_what_was_filed_needs_a_person() {
    let shop = Shop::open(json!({})).await;
    let (node, engine) = (shop.serve(), &shop.world.engine);
    let void = |object| with(object, json!({"status": "void"}));
    for object in [plain("in_1"), half_back("cn_1", "in_1")] {
        shop.file(object.clone()).await;
        let id = shop.issue(void(object)).await.id;
        stopped(&shop.retry(&id).await, Blocked, "voided-after-filing");
        assert_eq!(shop.care().await.len(), 1);
        engine.sources(ALL).resolve(ClientId::local(), STRIPE, id, decision()).await.unwrap();
    }

    // With nobody delivering, the invoice has not left and can still be cancelled.
    drop(node);
    let steps = async {
        let invoice = shop.issue(plain("in_2")).await.invoice_id.unwrap();
        stopped(&shop.issue(void(plain("in_2"))).await, Blocked, "voided-after-filing");
        engine.invoices(ALL).cancel(invoice, decision()).await.unwrap();
        stopped(&shop.retry("in_2").await, Skipped, "voided");
    };
    tokio::select! { () = engine.follow_sources() => unreachable!(), () = steps => {} }
    assert_eq!(shop.sent(), ["cn_1", "in_1"]);
}

#[tokio::test(start_paused = true)]
async fn voiding_what_was_filed_some_other_way_needs_a_person_too() {
    let shop = Shop::open(json!({})).await;
    let (_node, engine) = (shop.serve(), &shop.world.engine);
    let void = |object| with(object, json!({"status": "void"}));
    let resolve =
        |id: &str| engine.sources(ALL).resolve(ClientId::local(), STRIPE, id.to_owned(), decision());

    shop.world.submit("handed_in", Mode::Auto).await;
    for object in [plain("handed_in"), with(plain("numbered"), json!({"metadata": {"ksef_number": "x"}}))] {
        assert_eq!(shop.issue(object.clone()).await.state, Blocked);
        stopped(&shop.issue(void(object)).await, Blocked, "voided-after-filing");
    }

    shop.issue(with(plain("by_hand"), json!({"total": 1}))).await;
    resolve("by_hand").await.unwrap();
    shop.issue(void(plain("by_hand"))).await;
    stopped(&shop.until("by_hand", |it| it.problem.is_some()).await, Resolved, "voided-after-filing");

    // None of them leaves the list unseen.
    shop.connect(json!({})).await.unwrap();
    engine.care(ALL).retry(CareFilter::default(), decision()).await.unwrap();
    sleep(Duration::from_secs(60)).await;
    assert_eq!(shop.care().await.len(), 3);
    assert!(shop.care().await.iter().all(|it| it.deadline_at.is_none()));
    resolve("by_hand").await.unwrap();
    assert_eq!(shop.care().await.len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_revision_is_filed_only_on_a_persons_word() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    let revision = |id, of, metadata| {
        with(plain(id), json!({"from_invoice": {"action": "revision", "invoice": of}, "metadata": metadata}))
    };
    stopped(&shop.issue(revision("in_2", "in_1", json!({}))).await, Blocked, "revised-invoice");
    let word = json!({"kwit_replaces": "in_1"});
    shop.put(revision("in_2", "in_1", word.clone()));
    shop.accepted(&shop.retry("in_2").await).await;
    stopped(&shop.issue(revision("in_3", "in_2", word)).await, Blocked, "revised-invoice");
}

#[tokio::test(start_paused = true)]
async fn a_restored_store_does_not_call_a_voided_invoice_unfiled() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    shop.world.engine.note_restore(Some(shop.world.now())).await.unwrap();
    let void = |id| with(plain(id), json!({"status": "void"}));
    stopped(&shop.issue(void("lost")).await, Blocked, "voided-after-filing");
    sleep(Duration::from_secs(2 * 24 * 3600)).await;
    stopped(&shop.issue(void("later")).await, Skipped, "voided");
}

#[tokio::test(start_paused = true)]
async fn a_number_that_was_handed_in_by_hand_is_not_filed_again() {
    let shop = Shop::open(json!({})).await;
    let _node = shop.serve();
    shop.world.submit("in_1", Mode::Auto).await;
    stopped(&shop.issue(plain("in_1")).await, Blocked, "duplicate-number");
}

#[tokio::test(start_paused = true)]
async fn a_key_that_may_not_write_holds_up_only_the_write_back() {
    let shop = Shop::open(json!({"write_back": true})).await;
    let _node = shop.serve();
    let forbid = |route| Fault::new(Effect::Exception { code: 403, after_effect: false }).on(route).once();
    shop.world.sandbox.script(forbid(Route::StripeList)).unwrap();
    assert_eq!(shop.connect(json!({})).await.unwrap_err().slug(), "credential-refused");

    shop.world.sandbox.script(forbid(Route::StripeUpdate)).unwrap();
    shop.file(with(plain("in_1"), json!({"metadata": {"order": "7"}}))).await;
    stopped(&shop.until("in_1", |it| it.problem.is_some()).await, Taken, "stripe-key-refused");
    assert_eq!(shop.care().await.len(), 1);
    shop.retry("in_1").await;
    shop.until("in_1", |it| it.written_back).await;
    assert_eq!(shop.metadata("invoices/in_1").await["order"], "7");
    assert_eq!((shop.care().await.len(), shop.sent().len()), (0, 1));
}

#[tokio::test(start_paused = true)]
async fn a_persons_number_is_not_written_back_until_ksef_bears_it_out() {
    let shop = Shop::open(json!({"write_back": true})).await;
    let _node = shop.serve();
    let outage = Fault::new(Effect::Refuse).on(kwit_sandbox::KsefRoute::Challenge);
    shop.world.sandbox.script(outage).unwrap();
    let id = shop.issue(plain("in_1")).await.invoice_id.unwrap();
    let network_id = kwit_simulation::invented_ksef_number(kwit_simulation::SELLER, shop.world.today());
    let invoices = shop.world.engine.invoices(ALL);
    invoices.resolve(id, kwit_engine::Resolution::Filed { network_id }, decision()).await.unwrap();
    sleep(Duration::from_secs(3600)).await;
    assert_eq!(shop.metadata("invoices/in_1").await.get("ksef_number"), None);

    shop.world.sandbox.clear_faults().unwrap();
    invoices.reopen(id, decision()).await.unwrap();
    invoices.retry(id, decision()).await.unwrap();
    shop.until("in_1", |it| it.written_back).await;
    let filed = shop.world.invoice(id).await.invoice;
    assert_eq!(shop.metadata("invoices/in_1").await["ksef_number"], filed.network_id.unwrap());
}
