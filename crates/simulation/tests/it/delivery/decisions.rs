//! Cancel, retry and resolve, above all while an attempt is unsettled.

use kwit_engine::{Action, AttemptOutcome, AttemptReason, Resolution};
use kwit_simulation::Node;
use tokio::time::sleep;

use super::*;

/// An invoice that met `effect` as it was sent, is blocked, and cannot be asked about.
async fn in_doubt(effect: Effect) -> (World, Node, InvoiceId) {
    let world = world_with_budget(MINUTE).await;
    script_once(&world, effect, Route::SendInvoice);
    script(&world, Effect::Refuse, Route::SessionStatus);
    let (node, id) = (world.start(), world.submit("FV/1", Mode::Online).await);
    sleep(MINUTE * 2).await;
    assert_eq!(state(&world, id).await, State::Blocked);
    (world, node, id)
}

#[tokio::test(start_paused = true)]
async fn a_cancel_at_any_moment_either_stops_the_invoice_or_is_refused() {
    for mode in [Mode::Online, Mode::Batch] {
        let mut outcomes = std::collections::BTreeSet::new();
        for millis in (0..400).step_by(50) {
            let world = world().await;
            let (_node, id) = (world.start(), world.submit("FV/1", mode).await);
            sleep(Duration::from_millis(millis)).await;
            let cancelled = world.engine.invoices(ALL).cancel(id, decision()).await.is_ok();
            sleep(MINUTE).await;
            let expected = if cancelled { (State::Cancelled, 0) } else { (State::Accepted, 1) };
            assert_eq!((state(&world, id).await, taken_in(&world).len()), expected, "{mode} at {millis} ms");
            outcomes.insert(cancelled);
        }
        assert_eq!(outcomes.len(), 2);
    }
}

#[tokio::test(start_paused = true)]
async fn after_a_failure_only_proof_allows_a_cancel() {
    for (code, refusal) in [(550, None), (500, Some("not-cancellable"))] {
        let world = world().await;
        script_once(&world, KsefEffect::InvoiceStatus { code }, Route::SendInvoice);
        let (_node, id) = (world.start(), world.submit("FV/1", Mode::Online).await);
        sleep(SECOND * 10).await;
        assert_eq!(state(&world, id).await, State::Queued);
        assert_eq!(
            world.engine.invoices(ALL).cancel(id, decision()).await.err().map(|error| error.slug()),
            refusal
        );
    }
}

#[tokio::test(start_paused = true)]
async fn with_an_unsettled_attempt_a_cancel_is_refused_and_a_retry_only_asks() {
    let (world, _node, id) = in_doubt(Effect::LoseReply).await;
    assert_eq!(
        world.engine.invoices(ALL).cancel(id, decision()).await.unwrap_err().slug(),
        "not-cancellable"
    );
    world.sandbox.clear_faults().unwrap();
    assert_eq!(world.engine.invoices(ALL).retry(id, decision()).await.unwrap().state, State::Reconciling);
    accepted_within(&world, id, MINUTE).await;
    assert_eq!(calls(&world, Route::SendInvoice).len(), 1);

    assert_eq!(world.engine.invoices(ALL).retry(id, decision()).await.unwrap_err().slug(), "not-retryable");
    let undone = world.engine.invoices(ALL).resolve(id, Resolution::NotFiled, decision()).await;
    assert_eq!(undone.unwrap_err().slug(), "not-resolvable");
}

#[tokio::test(start_paused = true)]
async fn a_persons_word_is_on_record_and_outlasts_the_proof_that_nothing_arrived() {
    let (world, _node, id) = in_doubt(Effect::LoseRequest).await;
    world.engine.invoices(ALL).resolve(id, Resolution::Elsewhere, decision()).await.unwrap();
    world.sandbox.clear_faults().unwrap();
    sleep(HOUR).await;

    let InvoiceDetail { invoice, attempts, history, .. } = world.invoice(id).await;
    assert_eq!((invoice.state, attempts[0].outcome), (State::Resolved, AttemptOutcome::Failed));
    let step = history.iter().find(|step| step.action == Action::Resolved).unwrap();
    assert_eq!((&step.actor, &step.note), (&Some(decision().actor), &decision().note));
    assert!(taken_in(&world).is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_wrong_not_filed_is_caught_as_a_duplicate() {
    let (world, _node, id) = in_doubt(Effect::LoseReply).await;
    world.sandbox.clear_faults().unwrap();
    let resolved = world.engine.invoices(ALL).resolve(id, Resolution::NotFiled, decision()).await.unwrap();
    assert_eq!(resolved.state, State::Queued);

    let detail = accepted_within(&world, id, MINUTE * 2).await;
    assert_eq!(detail.attempts[1].reason, AttemptReason::Decision);
    assert_eq!(detail.invoice.network_id, world.sandbox.ledger().unwrap().copies[0].ksef_number);
}

#[tokio::test(start_paused = true)]
async fn nothing_is_decided_while_the_call_is_under_way() {
    let world = world().await;
    script_once(&world, Effect::SlowReply { by: (SECOND * 20).try_into().unwrap() }, Route::SendInvoice);
    let (_node, id) = (world.start(), world.submit("FV/1", Mode::Online).await);
    sleep(SECOND * 10).await;
    let refusals = [
        world.engine.invoices(ALL).cancel(id, decision()).await,
        world.engine.invoices(ALL).retry(id, decision()).await,
        world.engine.invoices(ALL).resolve(id, Resolution::NotFiled, decision()).await,
    ];
    assert_eq!(
        refusals.map(|it| it.unwrap_err().slug()),
        ["not-cancellable", "not-retryable", "not-resolvable"]
    );
    assert_eq!(accepted_within(&world, id, MINUTE).await.attempts.len(), 1);
}
