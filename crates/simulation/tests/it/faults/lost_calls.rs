//! Requests and replies that go astray, online.

use super::prelude::*;

#[test]
fn with_no_fault_nothing_is_wasted() {
    let run = online().run();
    run.accepted().attempts(&[Accepted]).copies(&[200]).took(..seconds(1));
    run.calls(Route::InvoiceStatus, 1).calls(UpoLink, 1).calls(SessionStatus, 0).calls(CloseOnline, 0);
}

#[test]
fn a_send_that_took_effect_is_found_in_the_open_session() {
    for effect in unclear_ends(true).into_iter().chain([TruncateReply, SlowReply { by: minutes(1) }]) {
        let run = online().with(once(effect, SendInvoice)).run();
        run.accepted().through(State::Reconciling).attempts(&[Accepted]).copies(&[200]).calls(CloseOnline, 0);
    }
}

#[test]
fn a_send_that_never_arrived_is_repeated_only_after_the_fence() {
    for effect in unclear_ends(false) {
        let run = online().after_another(seconds(5)).with(once(effect, SendInvoice)).run();
        run.accepted().attempts(&[Failed, Accepted]).copies(&[200]).calls(CloseOnline, 1).took(seconds(30)..);
    }
}

#[test]
fn a_session_that_ends_empty_proves_absence() {
    online()
        .with(once(LoseRequest, SendInvoice))
        .run()
        .accepted()
        .attempts(&[Failed, Accepted])
        .copies(&[200]);
}

#[test]
fn a_request_that_arrives_after_the_fence_is_refused() {
    let run = online().with(once(LateRequest { by: seconds(45) }, SendInvoice)).run();
    run.accepted().attempts(&[Failed, Accepted]).copies(&[200]);
    let late = run.calls_to(SendInvoice).find(|call| call.late);
    run.expect(late.is_some_and(|call| call.true_status == Some(400)), "the late request to be refused");
}

#[test]
fn a_request_that_arrives_just_before_the_fence_is_found() {
    let run = online()
        .with(once(LateRequest { by: seconds(35) }, SendInvoice))
        .with(once(SlowReply { by: seconds(10) }, SessionInvoices))
        .run();
    run.accepted().attempts(&[Accepted]).copies(&[200]).calls(CloseOnline, 1);
}

#[test]
fn a_refused_connection_needs_no_reconciling() {
    let run = online().with(once(Refuse, SendInvoice)).run();
    run.accepted().attempts(&[NotSent, Accepted]).copies(&[200]).calls(SessionInvoices, 0).took(..seconds(2));
}

#[test]
fn an_unlisted_error_code_is_reconciled() {
    let run = online().with(once(Exception { code: 29999, after_effect: true }, SendInvoice)).run();
    run.accepted().through(State::Reconciling).copies(&[200]);
}

#[test]
fn a_fault_on_any_other_route_costs_no_attempt() {
    let routes =
        [PublicKeys, Challenge, TokenLogin, Route::LoginStatus, Redeem, OpenOnline, Route::InvoiceStatus];
    for route in routes {
        let faults = unclear_ends(false).into_iter().chain(unclear_ends(true));
        let run = faults.fold(online(), |scenario, effect| scenario.with(once(effect, route))).run();
        run.accepted().attempts(&[Accepted]).copies(&[200]);
    }
}

#[test]
fn a_fault_while_reconciling_gives_no_verdict() {
    for route in [SessionStatus, SessionInvoices, CloseOnline] {
        for after_effect in [false, true] {
            let run = online()
                .after_another(seconds(5))
                .with(once(LoseRequest, SendInvoice))
                .with(once(error(500, after_effect), route))
                .run();
            run.accepted().attempts(&[Failed, Accepted]).copies(&[200]);
        }
    }
}

#[test]
fn shipments_in_one_session_share_its_fence() {
    let run =
        send(kwit_core::Mode::Online, 6).with(always(LoseRequest).on(SendInvoice).skip(2).times(4)).run();
    run.accepted().calls(CloseOnline, 1).calls_at_most(SessionInvoices, 5);
}
