//! Hours in which nothing works, and none of them is held against an invoice or a credential.

use kwit_core::Mode;

use super::prelude::*;

fn rides_out(outage: &Fault) {
    for scenario in [send(Mode::Online, 7), batch()] {
        let run = scenario.after_another(seconds(5)).with(outage.clone().lasting(hours(6))).run();
        run.accepted().copies(&[200]).took(hours(6)..hours(6) + minutes(20));
        let unanswered = run.ledger.calls.iter().filter(|call| !call.faults.is_empty()).count();
        run.expect(unanswered < 6 * 60 * 8, &format!("a few calls a minute, not {unanswered} in all"));
    }
}

#[test]
fn six_hours_without_a_connection() {
    rides_out(&always(Refuse));
}

#[test]
fn six_hours_of_503() {
    rides_out(&always(error(503, false)));
}

#[test]
fn six_hours_of_silence() {
    rides_out(&always(Hang { duration: minutes(5), after_effect: false }));
}

#[test]
fn six_hours_in_which_only_writes_fail() {
    rides_out(&always(error(503, false)).on_writes());
}

#[test]
fn six_hours_behind_a_firewall() {
    rides_out(&always(FirewallBlock));
}

#[test]
fn two_hours_in_which_only_the_irreversible_call_fails() {
    for (scenario, route) in [(online(), SendInvoice), (batch(), CloseBatch)] {
        let run = scenario.with(always(error(503, false)).on(route).lasting(hours(2))).run();
        run.accepted().copies(&[200]).took(hours(2)..hours(2) + minutes(20));
    }
}

#[test]
fn a_firewall_at_the_login_is_not_a_bad_credential_and_opens_the_breaker_at_once() {
    let run = online().with(always(FirewallBlock).lasting(seconds(20))).run();
    run.accepted().attempts(&[Accepted]).calls(Challenge, 2).took(seconds(30)..minutes(2));
}
