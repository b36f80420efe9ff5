//! The history, attempts and events of a batch's members, whether they keep with it or not.

use jiff::SignedDuration;
use kwit_core::{AttemptOutcome, State};
use kwit_engine::{Decision, EventFilter, InvoiceFilter, Paging, Resolution};
use kwit_sandbox::{Effect, Fault, KsefEffect, KsefRoute};
use kwit_store::{on_both_engines, testing::Database};
use serde_json::{Value, json};

use super::*;

async fn steps(world: &World, id: InvoiceId) -> Vec<String> {
    let detail = world.invoice(id).await;
    assert_eq!(detail.history.last().unwrap().at, detail.invoice.updated_at);
    detail.history.iter().map(|step| format!("{} {} {}", step.version, step.action, step.state)).collect()
}

async fn as_json(world: &World, id: InvoiceId) -> Value {
    json!(world.invoice(id).await.invoice)
}

/// Each with its id, its type and its data.
async fn events(world: &World, id: InvoiceId) -> Vec<(String, String, Value)> {
    let page = world.engine.webhooks(ALL).events(EventFilter::default(), Paging::default()).await.unwrap();
    let events = page
        .items
        .into_iter()
        .map(|it| (it.id, it.kind.to_string(), serde_json::from_str(it.data.get()).unwrap()));
    events.filter(|(.., data): &(_, _, Value)| data["id"] == json!(id)).collect()
}

fn decision() -> Decision {
    Decision { actor: "accountant".to_owned(), note: None }
}

on_both_engines!(
    members_that_go_their_own_way_keep_their_own_steps,
    an_event_keeps_its_data_whatever_follows
);

async fn members_that_go_their_own_way_keep_their_own_steps(database: Database) {
    let world = world_at(&database.location).await;
    let slow = Effect::SlowProcessing { duration: SignedDuration::from_secs(4) };
    world.sandbox.script(Fault::new(slow)).unwrap();
    world.sandbox.script(Fault::new(KsefEffect::InvoiceStatus { code: 450 }).for_invoice("FV/1")).unwrap();
    let ids = upload(&world, 4).await;
    let [usual, rejected, offline, resolved] = ids[..] else { unreachable!() };
    let _node = world.start();
    while world.invoice(usual).await.invoice.state != State::Submitted {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let invoices = world.engine.invoices(ALL);
    let submitted = InvoiceFilter { state: Some(State::Submitted), ..InvoiceFilter::default() };
    assert_eq!(invoices.list(submitted, Paging::default()).await.unwrap().items.len(), 4);
    assert_eq!(world.invoice(usual).await.attempts[0].outcome, AttemptOutcome::Pending);
    invoices.resolve(resolved, Resolution::Elsewhere, decision()).await.unwrap();
    world
        .store()
        .write(move |tx| {
            let mut record = tx.lock_invoice(offline)?.unwrap();
            tx.change_invoice(&mut record, State::Submitted, kwit_engine::Action::IssuedOffline)
        })
        .await
        .unwrap();
    finish(&world, &ids, true).await;

    let start = ["1 received queued", "2 attempted sending", "3 answered submitted"];
    for (id, rest, outcome) in [
        (usual, &["4 answered accepted", "5 receipt_archived accepted"][..], AttemptOutcome::Accepted),
        (rejected, &["4 answered rejected"], AttemptOutcome::Rejected),
        (
            offline,
            &["4 issued_offline submitted", "5 answered accepted", "6 receipt_archived accepted"],
            AttemptOutcome::Accepted,
        ),
        (
            resolved,
            &["4 resolved resolved", "5 answered accepted", "6 receipt_archived accepted"],
            AttemptOutcome::Accepted,
        ),
    ] {
        assert_eq!(steps(&world, id).await, [&start, rest].concat());
        let detail = world.invoice(id).await;
        let verdict =
            detail.history.iter().rfind(|step| step.action == kwit_engine::Action::Answered).unwrap();
        let attempts: Vec<_> =
            detail.attempts.iter().map(|it| (it.outcome, it.started_at, it.settled_at)).collect();
        assert_eq!(attempts, [(outcome, detail.history[1].at, Some(verdict.at))]);
    }
    let states = world.engine.monitoring(ALL).summary(None, false).await.unwrap().states;
    let counted: Vec<_> = states.into_iter().filter(|&(_, count)| count > 0).collect();
    assert_eq!(counted, [(State::Accepted, 3), (State::Rejected, 1)]);
}

async fn an_event_keeps_its_data_whatever_follows(database: Database) {
    let world = world_at(&database.location).await;
    let down = Effect::HttpError { status: 404, html: false, after_effect: false };
    // The first download is the session's own receipt.
    world.sandbox.script(Fault::new(down.clone()).on(KsefRoute::UpoLink).skip(1)).unwrap();
    world.sandbox.script(Fault::new(down).on(KsefRoute::InvoiceUpoByNumber)).unwrap();
    let ids = upload(&world, 2).await;
    let (id, _node) = (ids[0], world.start());
    finish(&world, &ids, false).await;
    let accepted = (format!("{id}-4"), "invoice.accepted".to_owned(), as_json(&world, id).await);
    assert_eq!(accepted.2["receipt_ready"], false);
    assert_eq!(events(&world, id).await, std::slice::from_ref(&accepted));

    world.sandbox.clear_faults().unwrap();
    finish(&world, &ids, true).await;
    let both = [accepted, (format!("{id}-5"), "invoice.receipt_ready".to_owned(), as_json(&world, id).await)];
    assert_eq!(events(&world, id).await, both);

    let warn = move |tx: &mut kwit_store::Tx<'_>| {
        let mut record = tx.lock_invoice(id)?.unwrap();
        record.invoice.warnings.push(kwit_core::Finding::warning("later", "This came afterwards."));
        tx.save_details(&record)?;
        record.invoice.network_id = Some("another".to_owned());
        tx.change_invoice(&mut record, State::Accepted, kwit_engine::Action::Checked)
    };
    world.store().write(warn).await.unwrap();
    assert_eq!(as_json(&world, id).await["version"], 6);
    assert_eq!(events(&world, id).await, both);
}
