//! PostgreSQL on another machine, and with several writers at once.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
    mpsc,
};

use kwit_core::{AttemptOutcome, Secret, State};
use kwit_engine::{InvoiceFilter, Paging};
use kwit_sandbox::{Fault, KsefEffect};
use kwit_store::{Action, Tx, testing::Database};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

use super::*;

/// A proxy that holds each request back for a millisecond. It counts the round trips: the times that a client
/// writes after it has heard from the server.
async fn behind_a_proxy(database: &Database) -> (Location, Arc<AtomicUsize>) {
    let url = database.url();
    let server = url.split_once('@').unwrap().1.split_once('/').unwrap().0.to_owned();
    let (listener, trips) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::new(AtomicUsize::new(0)));
    let location =
        Location::Postgres(Secret::new(url.replace(&server, &listener.local_addr().unwrap().to_string())));
    let counted = Arc::clone(&trips);
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            tokio::spawn(relay(client, TcpStream::connect(&server).await.unwrap(), Arc::clone(&counted)));
        }
    });
    (location, trips)
}

async fn relay(mut client: TcpStream, mut server: TcpStream, trips: Arc<AtomicUsize>) -> std::io::Result<()> {
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let (mut request, mut reply, mut has_heard) = (vec![0; 1 << 20], vec![0; 1 << 20], true);
    loop {
        tokio::select! {
            read = client.read(&mut request) => {
                let length @ 1.. = read? else { return Ok(()) };
                if std::mem::take(&mut has_heard) {
                    trips.fetch_add(1, Ordering::Relaxed);
                    tokio::time::sleep(Duration::from_millis(1)).await;
                }
                server.write_all(&request[..length]).await?;
            }
            read = server.read(&mut reply) => {
                let length @ 1.. = read? else { return Ok(()) };
                has_heard = true;
                client.write_all(&reply[..length]).await?;
            }
        }
    }
}

/// A commit that outlives its grant shows as an attempt that was not sent.
async fn full_batch(fault: Option<Fault>, expected: &[AttemptOutcome]) {
    const FULL: usize = 10_000;
    let database = Database::postgres();
    let (location, trips) = behind_a_proxy(&database).await;
    let mut setup = Setup { location, start: Timestamp::now(), ..Setup::default() };
    setup.config.retry_waits = vec![Duration::from_millis(1)];
    let world = World::new(setup).await;
    // A quiet time comes first, after which PostgreSQL knows the outbox to be empty.
    let (node, first) = (world.start(), world.submit("first", Mode::Batch).await);
    finish(&world, &[first], true).await;
    psql(&database, "VACUUM ANALYZE outbox, wanted_receipts, verdicts, invoices, attempts");
    for _ in 0..40 {
        world.invoice(first).await;
    }
    node.stop().await;
    if let Some(fault) = fault {
        world.sandbox.script(fault).unwrap();
    }
    let ids = upload(&world, FULL).await;
    let node = world.start();
    finish(&world, &ids, false).await;
    node.stop().await;
    let trips = trips.load(Ordering::Relaxed);

    assert_eq!(
        world.engine.monitoring(ALL).summary(None, false).await.unwrap().states[&State::Accepted],
        FULL as u64 + 1
    );
    for id in [ids[0], ids[FULL - 1]] {
        let outcomes: Vec<_> =
            world.invoice(id).await.attempts.iter().map(|attempt| attempt.outcome).collect();
        assert_eq!(outcomes, expected);
    }
    assert!(trips < FULL / 2, "{trips} round trips, so some step makes one for each invoice");

    // A connection reports what it has read when it ends, at the latest.
    drop(world);
    let read = "SELECT SUM(idx_tup_read) FROM pg_stat_user_indexes WHERE schemaname = current_schema()";
    let read: usize = psql(&database, read).trim().parse().unwrap();
    let most = "SELECT indexrelname, idx_scan, idx_tup_read FROM pg_stat_user_indexes
                WHERE schemaname = current_schema() ORDER BY 3 DESC LIMIT 3";
    assert!(
        (FULL..500 * FULL).contains(&read),
        "{read} index entries were read, so some query scans a table for each row:\n{}",
        psql(&database, most)
    );
}

fn psql(database: &Database, sql: &str) -> String {
    let output =
        std::process::Command::new("psql").args(["-At", "-c", sql, &database.url()]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL at $KWIT_TEST_POSTGRES"]
async fn a_full_batch_goes_within_its_grant() {
    full_batch(None, &[AttemptOutcome::Accepted]).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL at $KWIT_TEST_POSTGRES"]
async fn so_does_one_that_has_failed_before() {
    let fails = Fault::new(KsefEffect::BatchFails { code: 430, listed: false }).once();
    full_batch(Some(fails), &[AttemptOutcome::Failed, AttemptOutcome::Accepted]).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL at $KWIT_TEST_POSTGRES"]
async fn updated_since_skips_no_change_that_commits_late() {
    let database = Database::postgres();
    let world = world_at(&database.location).await;
    let slow = world.submit("slow", Mode::Auto).await;
    let mut since = world.invoice(slow).await.invoice.updated_at;
    let mut follow = async || {
        let filter = InvoiceFilter { updated_since: Some(since), ..InvoiceFilter::default() };
        let found = world.engine.invoices(ALL).list(filter, Paging::default()).await.unwrap().items;
        since = found.last().map_or(since, |it| it.updated_at);
        found.into_iter().map(|it| format!("{} {}", it.number, it.state)).collect::<Vec<_>>()
    };

    let ((has_begun, begun), (release, released)) = (tokio::sync::oneshot::channel(), mpsc::channel::<()>());
    let cancel = world.store().write(move |tx: &mut Tx<'_>| {
        let mut record = tx.lock_invoice(slow)?.unwrap();
        tx.change_invoice(&mut record, State::Cancelled, Action::Cancelled)?;
        has_begun.send(()).unwrap();
        released.recv().unwrap();
        Ok::<_, kwit_store::Error>(())
    });
    let meanwhile = async {
        begun.await.unwrap();
        let other_seller = fa3(&kwit_simulation::nip(1), "quick", world.today());
        world.hand_in(other_seller, IntakeOptions::default()).await.unwrap();
        let seen = follow().await;
        release.send(()).unwrap();
        seen
    };
    let (cancelled, seen) = tokio::join!(cancel, meanwhile);
    cancelled.unwrap();
    assert_eq!(seen, ["slow queued"]);
    assert_eq!(follow().await, ["slow cancelled", "quick queued"]);
}
