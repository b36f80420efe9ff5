//! Retry waits, the budget and the breaker.

use kwit_core::{breaker::Access, waits::between};
use kwit_engine::Action;
use tokio::time::sleep;

use super::*;

#[tokio::test(start_paused = true)]
async fn five_waits_lead_to_a_dead_letter_and_a_retry_starts_them_anew() {
    let world = world().await;
    world.sandbox.script(Fault::new(KsefEffect::InvoiceStatus { code: 550 }).times(7)).unwrap();
    let (_node, id) = (world.start(), world.submit("FV/1", Mode::Online).await);
    let dead = world.verdict(id, HOUR * 3).await;
    assert_eq!((dead.invoice.state, dead.attempts.len()), (State::DeadLetter, 6));
    for (pair, seconds) in dead.attempts.windows(2).zip([30, 120, 600, 1800, 3600]) {
        let (waited, least) = (between(pair[0].settled_at.unwrap(), pair[1].started_at), SECOND * seconds);
        assert!(least <= waited && waited <= least * 11 / 10 + SECOND, "{waited:?} for {least:?}");
    }

    sleep(HOUR * 24).await;
    assert_eq!(taken_in(&world).len(), 6);
    world.engine.invoices(ALL).retry(id, decision()).await.unwrap();
    assert_eq!(accepted_within(&world, id, SECOND * 40).await.attempts.len(), 8);
}

#[tokio::test(start_paused = true)]
async fn a_spent_budget_blocks_and_the_end_of_the_pause_resumes() {
    let world = world_with_budget(MINUTE * 10).await;
    script_once(&world, Effect::Throttle { retry_after: 3000 }, Route::SendInvoice);
    let (_node, id) = (world.start(), world.submit("FV/1", Mode::Online).await);
    sleep(MINUTE * 9).await;
    assert_eq!(state_and_code(&world, id).await, (State::Queued, "throttled".into()));
    sleep(MINUTE * 2).await;
    assert_eq!(state_and_code(&world, id).await, (State::Blocked, "budget-spent".into()));

    sleep(MINUTE * 41).await;
    let detail = accepted_within(&world, id, SECOND).await;
    assert_eq!(detail.history.iter().filter(|entry| entry.action == Action::Resumed).count(), 1);
    assert_eq!(world.sandbox.totals().unwrap().throttled, 1);
}

#[tokio::test(start_paused = true)]
async fn a_budget_spent_on_an_unknown_outcome_ends_by_asking_and_not_by_sending() {
    let world = world_with_budget(MINUTE * 10).await;
    script_once(&world, Effect::LoseReply, Route::SendInvoice);
    script(&world, Effect::Refuse, Route::SessionStatus);
    let (_node, id) = (world.start(), world.submit("FV/1", Mode::Online).await);
    sleep(MINUTE * 11).await;
    assert_eq!(state_and_code(&world, id).await, (State::Blocked, "budget-spent".into()));

    world.sandbox.clear_faults().unwrap();
    sleep(MINUTE * 10).await;
    assert_eq!(accepted_within(&world, id, SECOND).await.attempts.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn neither_the_limiter_nor_slow_processing_spends_the_budget() {
    let world = world_with_budget(MINUTE).await;
    let scarce = KsefEffect::LowerLimits {
        group: Some(kwit_sandbox::Group::InvoiceSend),
        per_second: None,
        per_minute: None,
        per_hour: Some(2),
    };
    world.sandbox.script(Fault::new(scarce)).unwrap();
    script_once(&world, Effect::SlowProcessing { duration: HOUR.try_into().unwrap() }, Route::SendInvoice);
    let ids = [world.submit("FV/1", Mode::Online).await, world.submit("FV/2", Mode::Online).await];
    let _node = world.start();
    sleep(MINUTE * 50).await;
    assert_eq!(state_and_code(&world, ids[0]).await, (State::Submitted, String::new()));
    assert_eq!(state_and_code(&world, ids[1]).await, (State::Queued, String::new()));
    for id in ids {
        accepted_within(&world, id, MINUTE * 30).await;
    }
}

#[tokio::test(start_paused = true)]
async fn an_open_breaker_lets_one_probe_through_for_all_taxpayers_and_spares_reads() {
    let world = world().await;
    let _node = world.start();
    script_once(
        &world,
        Effect::SlowProcessing { duration: (MINUTE * 2).try_into().unwrap() },
        Route::SendInvoice,
    );
    let pending = world.submit("FV/0", Mode::Online).await;
    sleep(SECOND).await;

    script(&world, Effect::Refuse, Route::SendInvoice);
    let mut ids = Vec::new();
    for seller in (0..3).map(kwit_simulation::nip) {
        ids.push(submit_for(&world, &seller, "FV/1").await);
    }
    sleep(SECOND * 10).await;
    let open: Vec<_> = world
        .engine
        .monitoring(ALL)
        .status(None)
        .await
        .unwrap()
        .breakers
        .iter()
        .map(|it| it.access)
        .collect();
    assert_eq!(open, [Access::Dispatch]);
    let before = calls(&world, Route::SendInvoice).len();
    sleep(MINUTE * 10).await;
    let probes = &calls(&world, Route::SendInvoice)[before..];
    assert!(probes.len() >= 15 && probes.windows(2).all(|pair| between(pair[0], pair[1]) >= SECOND * 30));
    assert_eq!(state(&world, pending).await, State::Accepted);

    world.sandbox.clear_faults().unwrap();
    for id in ids {
        accepted_within(&world, id, MINUTE).await;
    }
    assert!(world.engine.monitoring(ALL).status(None).await.unwrap().breakers.is_empty());
}
#[tokio::test(start_paused = true)]
async fn a_crash_just_after_the_budget_is_spent_does_not_stop_the_resuming() {
    let world = world_with_budget(MINUTE * 10).await;
    script_once(&world, Effect::Throttle { retry_after: 3000 }, Route::SendInvoice);
    let (node, id) = (world.start(), world.submit("FV/1", Mode::Online).await);
    sleep(MINUTE).await;
    let throttled_at = world.invoice(id).await.attempts[0].settled_at.unwrap();
    sleep(between(world.now(), throttled_at + MINUTE * 10)).await;
    // No time passes here, so the node is caught between that commit and giving its lease back.
    let mut looks = 0..100;
    while state(&world, id).await != State::Blocked {
        looks.next().unwrap();
    }
    drop(node);

    let _node = world.start();
    sleep(MINUTE * 45).await;
    accepted_within(&world, id, SECOND).await;
}
