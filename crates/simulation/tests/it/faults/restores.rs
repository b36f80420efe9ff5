//! A store that is put back after the one it was copied from has filed its invoices.

use std::time::Duration;

use kwit_core::Mode;
use kwit_sandbox::{Outcome, ThrottleCause};
use kwit_simulation::{Setup, World};
use tokio::time::{Instant, sleep};

use super::prelude::*;

/// Gives how long the restored store took, and whether it earned a 429.
async fn restore(mode: Mode, count: usize, is_marked: bool) -> (Duration, bool) {
    let original = World::new(Setup::default()).await;
    let restored = original.with_another_store().await;
    let (first, second) =
        (upload(&original, mode, "FV", count).await, upload(&restored, mode, "FV", count).await);
    let node = original.start();
    let filed = settle(&original, &first, false).await;
    drop(node);

    if is_marked {
        restored.engine.note_restore(None).await.unwrap();
    }
    let (began, _node) = (Instant::now(), restored.start());
    for (filed, again) in filed.iter().zip(settle(&restored, &second, true).await) {
        assert_eq!(again.invoice.state, State::Accepted, "{again:#?}");
        assert_eq!(again.invoice.network_id, filed.invoice.network_id);
    }
    let ledger = original.sandbox.ledger().unwrap();
    assert_eq!(ledger.copies.iter().filter(|copy| copy.outcome == Outcome::Accepted).count(), count);
    let mut throttles = ledger.calls.iter().filter_map(|call| call.throttle);
    (began.elapsed(), throttles.any(|throttle| throttle.cause == ThrottleCause::Earned))
}

#[tokio::test(start_paused = true)]
async fn invoices_keep_their_first_numbers_and_no_429_is_earned() {
    for mode in [Mode::Online, Mode::Batch] {
        let (took, earned) = restore(mode, 25, true).await;
        assert!(!earned && took < Duration::from_secs(2 * 3600), "{mode}: {took:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn without_the_marker_a_429_is_earned() {
    assert!(restore(Mode::Online, 25, false).await.1);
}

#[tokio::test(start_paused = true)]
async fn quota_is_free_at_once_if_the_lost_store_has_long_been_down() {
    let world = World::new(Setup::default()).await;
    let ids = upload(&world, Mode::Online, "FV", 1).await;
    let down_since = world.now();
    sleep(Duration::from_secs(3601)).await;
    world.engine.note_restore(Some(down_since)).await.unwrap();
    let _node = world.start();
    assert_eq!(world.verdict(ids[0], Duration::from_secs(30)).await.invoice.state, State::Accepted);
}
