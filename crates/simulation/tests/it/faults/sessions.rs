//! Online sessions that misbehave.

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
