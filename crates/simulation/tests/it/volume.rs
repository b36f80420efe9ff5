//! Small versions of `cargo run --release -p kwit-simulation -- volume`.

use std::time::Duration;

use kwit_simulation::volume::{self, Shape};

#[test]
fn an_endless_backlog_gets_fifty_batches_an_hour() {
    // More than a minute's online quota, so that only batches can carry it.
    let depth = 28;
    let backlog = volume::endless_backlog(depth, 1);
    assert!(backlog.accepted[0] >= 50 * depth, "{:?}", backlog.accepted);
    assert_eq!(backlog.throttled, 0);
}

#[test]
fn arrivals_are_handed_over_in_time() {
    for (per_hour, shape, hours) in [(10, Shape::Steady, 3), (99, Shape::Bursty, 2), (300, Shape::Steady, 1)]
    {
        let waits = volume::arrivals(per_hour, shape, hours);
        assert!(waits.p99 <= volume::promised_wait(per_hour), "{per_hour} an hour, {shape:?}: {waits}");
        assert_eq!(waits.throttled, 0);
    }
}

#[test]
fn a_backlog_holds_up_no_other_taxpayer() {
    let waits = volume::beside_a_backlog(40, 300);
    assert!(waits.most <= Duration::from_secs(5), "{waits}");
    assert_eq!((waits.invoices, waits.throttled), (39, 0));
}
