//! 429s that are not Kwit's doing. Every scenario checks that it earns none itself.

use kwit_core::Mode;

use super::prelude::*;

const LONG_PAUSE: Effect = Throttle { retry_after: 3000 };

fn throttled(run: &Run) -> usize {
    run.ledger.calls.iter().filter(|call| call.throttle.is_some()).count()
}

#[test]
fn a_long_retry_after_is_waited_out_in_full() {
    let run = send(Mode::Online, 3).with(once(LONG_PAUSE, SendInvoice)).run();
    run.accepted().attempts(&[Throttled, Accepted]).calls(SendInvoice, 4).took(seconds(3000)..seconds(3010));
}

#[test]
fn a_pause_on_any_route_is_heeded() {
    for route in [Challenge, Redeem, OpenOnline, Route::InvoiceStatus] {
        let run = online().with(once(LONG_PAUSE, route)).run();
        run.accepted().attempts(&[Accepted]).copies(&[200]).took(seconds(3000)..seconds(3010));
    }
    for route in [OpenBatch, CloseBatch, SessionStatus] {
        let run = batch().with(once(LONG_PAUSE, route)).run();
        run.accepted()
            .attempts(&[Accepted])
            .copies(&[200])
            .calls(UploadPart, 1)
            .took(seconds(3000)..hours(2));
    }
}

#[test]
fn auto_goes_by_batch_while_sending_online_is_paused() {
    let run = send(Mode::Auto, 1).with(once(LONG_PAUSE, SendInvoice)).run();
    run.accepted().attempts(&[Throttled, Accepted]).calls(CloseBatch, 1).took(..seconds(2));
}

#[test]
fn lowered_limits_cost_one_429_and_are_then_kept() {
    let lower = LowerLimits {
        group: Some(Group::InvoiceSend),
        per_second: None,
        per_minute: Some(4),
        per_hour: None,
    };
    let run = send(Mode::Online, 15).after_another(minutes(2)).with(always(lower)).run();
    run.accepted().calls(RateLimits, 1).expect(throttled(&run) == 1, "one 429");
}

#[test]
fn limits_lowered_beforehand_cost_none() {
    let lower = LowerLimits { group: None, per_second: Some(1), per_minute: Some(3), per_hour: None };
    let run = send(Mode::Online, 8).with(always(lower)).run();
    run.accepted().expect(throttled(&run) == 0, "no 429");
}

#[test]
fn other_software_using_up_the_hour_delays_and_loses_nothing() {
    let run = send(Mode::Online, 3).with(once(OthersTraffic { calls: 180 }, SendInvoice)).run();
    run.accepted().copies(&[200]).expect(throttled(&run) == 1, "one 429");
}

#[test]
fn a_backlog_past_the_hourly_limit_earns_no_429() {
    send(Mode::Online, 170).run().accepted().calls(OpenOnline, 2).took(hours(1)..minutes(62));
}

#[test]
fn limits_that_cannot_be_read_stop_nothing() {
    for effect in [error(500, false), exception(21405), FirewallPage { after_effect: false }] {
        let broken = |route| always(effect.clone()).on(route);
        let run = send(Mode::Online, 7).with(broken(RateLimits)).with(broken(ContextLimits)).run();
        run.accepted().calls(RateLimits, 1).took(..seconds(2));
    }
}
