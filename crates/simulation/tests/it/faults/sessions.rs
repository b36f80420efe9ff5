//! Online sessions that misbehave.

use kwit_core::Mode;
use kwit_engine::TenantScope;
use kwit_simulation::{Setup, World};
use tokio::time::sleep;

use super::prelude::*;

#[test]
fn a_list_that_lags_proves_nothing() {
    let run = online().with(once(LoseReply, SendInvoice)).with(always(ListLags { by: minutes(10) })).run();
    run.accepted().attempts(&[Accepted]).copies(&[200]).took(minutes(10)..minutes(25));
}

#[test]
fn an_empty_list_proves_nothing() {
    let run = online().with(once(LoseReply, SendInvoice)).with(always(ListEmpty).lasting(hours(2))).run();
    run.accepted().attempts(&[Accepted]).copies(&[200]).calls_at_most(SessionInvoices, 35);
}

#[test]
fn a_list_that_stays_empty_ends_on_the_care_list_unsent() {
    let run = online().with(once(LoseReply, SendInvoice)).with(always(ListEmpty)).run();
    run.first_ends(State::Blocked, "budget-spent").attempts(&[Unknown]).copies(&[200]);
}

#[test]
fn no_such_session_on_sending() {
    online()
        .with(once(exception(21173), SendInvoice))
        .run()
        .accepted()
        .attempts(&[NotSent, Accepted])
        .copies(&[200]);
}

#[test]
fn a_session_is_not_tried_again_after_a_batch_in_between() {
    let run = send(Mode::Auto, 1)
        .with(once(Throttle { retry_after: 20 }, SendInvoice))
        .with(always(BatchFails { code: 405, listed: true }).once())
        .run();
    run.accepted().attempts(&[Throttled, Failed, Accepted]).calls(OpenBatch, 1).calls(OpenOnline, 2);
}

#[test]
fn a_new_session_is_waited_for_while_it_is_denied() {
    let denied = |route| always(exception(21173)).on(route).lasting(seconds(20));
    let run = online().with(denied(SendInvoice)).with(denied(SessionStatus)).run();
    run.accepted().attempts(&[NotSent, Accepted]).copies(&[200]).calls(OpenOnline, 2).took(..seconds(40));
}

#[test]
fn no_such_session_on_asking_gives_no_verdict() {
    let denied = |route| always(exception(21173)).on(route).lasting(seconds(20));
    online().with(denied(Route::InvoiceStatus)).run().accepted().attempts(&[Accepted]).copies(&[200]);
    let run = online().with(once(LoseReply, SendInvoice)).with(denied(SessionStatus)).run();
    run.accepted().attempts(&[Accepted]).copies(&[200]);
}

#[test]
fn a_session_that_is_denied_for_good_goes_to_a_person() {
    let run =
        online().with(once(LoseReply, SendInvoice)).with(always(exception(21173)).on(SessionStatus)).run();
    run.first_ends(State::Blocked, "session-lost").copies(&[200]).took(hours(13)..hours(14));
}

#[test]
fn a_session_in_state_415_is_replaced_under_a_fresh_key() {
    let run = online().with(always(SessionKeyRejected).once()).run();
    run.accepted().attempts(&[NotSent, Accepted]).copies(&[200]).calls(PublicKeys, 2);
}

#[test]
fn a_suspended_closed_or_expired_session_is_replaced_at_once() {
    for effect in [SuspendSession, CloseSessionEarly, ExpireSession] {
        let run = online().after_another(seconds(5)).with(once(effect, SendInvoice)).run();
        run.accepted().attempts(&[NotSent, Accepted]).copies(&[200]).calls(OpenOnline, 1).took(..seconds(2));
    }
}

#[test]
fn a_session_is_reused_until_it_has_idled_for_five_minutes() {
    online().after_another(minutes(4)).run().accepted().calls(OpenOnline, 0);
    let run = online().after_another(minutes(6)).watched_for(hours(5)).run();
    run.accepted().calls(OpenOnline, 1).calls(CloseOnline, 1).calls(UpoLink, 2);
    let [first, .., last] = &run.ledger.calls[..] else { panic!("no calls") };
    run.expect(last.at.duration_since(first.at) < minutes(6), "an idle account to make no calls");
}

/// An invoice's own status has no code for a missing session, only 21405.
#[test]
fn a_session_that_is_lost_after_the_send_was_answered_goes_to_a_person() {
    let invalid = || always(exception(21405)).on(Route::InvoiceStatus);
    let run = online().with(invalid()).with(always(exception(21173)).on(SessionStatus)).run();
    run.first_ends(State::Blocked, "session-lost").copies(&[200]).took(hours(13)..hours(14));
    online().with(invalid().lasting(hours(14))).run().accepted().copies(&[200]);
}

#[test]
fn a_session_that_is_closed_to_this_credential_goes_to_a_person() {
    for scenario in [online(), send(Mode::Batch, 1)] {
        let forbidden =
            Detour::answering(403, r#"{"reasonCode": "insufficient-resource-access"}"#, |request| {
                request.method() == http::Method::GET && request.uri().path().starts_with("/v2/sessions/")
            });
        let run = scenario.by_way_of(forbidden).run();
        run.first_ends(State::Blocked, "session-lost").copies(&[200]).took(seconds(0)..seconds(60));
    }
}

/// As when `kwit send` runs once a week: one run leaves the session open, the next closes it and
/// is gone before the receipt is ready.
#[tokio::test(start_paused = true)]
async fn a_session_left_behind_gets_its_receipt_however_late_a_node_comes() {
    let world = World::new(Setup::default()).await;
    world.sandbox.script(always(Refuse).on(SessionStatus)).unwrap();
    let id = world.submit("FV/1", Mode::Online).await;
    let mut ready = Vec::new();
    for visit in 0..3 {
        if visit == 2 {
            world.sandbox.clear_faults().unwrap();
        }
        let node = world.start();
        sleep(seconds(2).unsigned_abs()).await;
        node.stop().await;
        ready.push(world.engine.invoices(&TenantScope::Operator).session_receipt(id).await.is_ok());
        sleep(hours(7 * 24).unsigned_abs()).await;
    }
    assert_eq!(ready, [false, false, true]);
}
