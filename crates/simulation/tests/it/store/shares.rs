//! One share's slow transactions leave connections for the others.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use futures_util::future::try_join_all;
use kwit_store::{ConnectionShare, Tx, testing::Database};

use super::*;

kwit_store::on_both_engines!(slow_reads_do_not_take_every_reader);

async fn slow_reads_do_not_take_every_reader(database: Database) {
    let world = world_at(&database.location).await;
    let (gate, begun) = (Arc::new(tokio::sync::Semaphore::new(0)), Arc::new(AtomicUsize::new(0)));
    let slow = |_| {
        let (gate, begun) = (gate.clone(), begun.clone());
        world.store().read(move |_: &mut Tx<'_>| {
            begun.fetch_add(1, Ordering::Relaxed);
            while !gate.is_closed() {
                std::thread::sleep(Duration::from_millis(5));
            }
            Ok::<_, kwit_store::Error>(())
        })
    };
    let searches =
        ConnectionShare::Requests(Some("acme".parse().unwrap())).apply(try_join_all((0..20).map(slow)));
    let meanwhile = async {
        let (_node, id) = (world.start(), world.submit("1", Mode::Online).await);
        finish(&world, &[id], false).await;
    };
    let bounded = async {
        let done = tokio::time::timeout(Duration::from_secs(120), meanwhile).await;
        let begun = begun.load(Ordering::Relaxed);
        gate.close();
        (done, begun)
    };
    let (searched, (done, begun)) = tokio::join!(biased; searches, bounded);
    assert_eq!((searched.unwrap().len(), done, begun), (20, Ok(()), 2));
}
