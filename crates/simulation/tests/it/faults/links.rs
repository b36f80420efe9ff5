//! A 429 on a signed link, which no published limit covers.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use http::Method;
use kwit_core::Mode;

use super::prelude::*;

/// Asks for 50 minutes' wait on the first link that is called with `method`, and counts them all.
fn throttle_first(method: Method) -> (Detour, Arc<AtomicUsize>) {
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = calls.clone();
    let detour = Detour::new(move |request| {
        let is_link = request.uri().path().starts_with("/storage") && request.method() == method;
        (is_link && counted.fetch_add(1, Relaxed) == 0).then(|| {
            http::Response::builder().status(429).header("retry-after", 3000).body("".into()).unwrap()
        })
    });
    (detour, calls)
}

#[test]
fn receipts_keep_off_the_links_while_those_are_paused() {
    let (detour, calls) = throttle_first(Method::GET);
    batch().by_way_of(detour).run().accepted().calls(InvoiceUpoByNumber, 5).took(..seconds(2));
    assert_eq!(calls.load(Relaxed), 1);
}

#[test]
fn no_batch_is_opened_while_uploads_are_paused() {
    let run = batch().by_way_of(throttle_first(Method::PUT).0).run();
    run.accepted().attempts(&[Accepted]).calls(OpenBatch, 2).took(seconds(3000)..seconds(3010));
}

#[tokio::test(start_paused = true)]
async fn a_new_arrival_does_not_cut_the_pause_short() {
    let (detour, calls) = throttle_first(Method::PUT);
    let setup = kwit_simulation::Setup { detour: Some(detour), ..Default::default() };
    let world = kwit_simulation::World::new(setup).await;
    let _node = world.start();
    for series in ["A", "B"] {
        upload(&world, Mode::Batch, series, 2).await;
        tokio::time::sleep(minutes(10).unsigned_abs()).await;
    }
    let opened = world.sandbox.ledger().unwrap().calls.iter().filter(|call| call.route == OpenBatch).count();
    assert_eq!((calls.load(Relaxed), opened), (1, 1));
}
