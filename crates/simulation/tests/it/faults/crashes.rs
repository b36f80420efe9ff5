//! A node that dies at each point of a delivery, and another that takes over.

use std::{collections::BTreeSet, time::Duration};

use kwit_core::Mode;
use kwit_simulation::{Node, Setup, World};
use tokio::time::sleep;

use super::prelude::*;

/// Each way on the wire takes 10 ms, so steps of 10 ms fall before and after every call's effect.
async fn crash_at_every_step(mode: Mode) {
    let world = World::new(Setup::default()).await;
    let (mut invoices, mut died_in) = (Vec::new(), BTreeSet::new());
    for step in 0..45 {
        let ids = upload(&world, mode, &format!("FV-{step}"), 2).await;
        let node = world.start();
        sleep(Duration::from_millis(5 + step * 10)).await;
        drop(node);
        died_in.insert(world.invoice(ids[0]).await.invoice.state);

        let successor = Node::start(world.another_engine());
        invoices.extend(settle(&world, &ids, true).await.into_iter().map(|detail| detail.invoice));
        // Long enough for the session to close and the token to run out.
        sleep(Duration::from_secs(20 * 60)).await;
        successor.stop().await;
    }

    assert_eq!(died_in, [State::Queued, State::Sending, State::Submitted, State::Accepted].into());
    assert!(invoices.iter().all(|invoice| invoice.state == State::Accepted));
    let ledger = world.sandbox.ledger().unwrap();
    assert_eq!(ledger.copies.len(), invoices.len());
    judge(&ledger, invoices.iter());
}

#[tokio::test(start_paused = true)]
async fn online_survives_a_crash_at_any_step() {
    crash_at_every_step(Mode::Online).await;
}

#[tokio::test(start_paused = true)]
async fn a_batch_survives_a_crash_at_any_step() {
    crash_at_every_step(Mode::Batch).await;
}
