//! PostgreSQL stops answering, loses a reply, or keeps a lock.

use std::{
    io::Write,
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex},
};

use kwit_store::testing::Database;
use reqwest::Method;
use serde_json::Value;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

use crate::site::{Process, SELLER, Site, eventually, fa3};

/// What a proxy does. A connection that it has stopped forwarding stays open and silent for good.
#[derive(Default)]
struct Orders {
    accepted: usize,
    /// Connections are numbered from 0, and those below this are stopped.
    stopped_below: usize,
    /// Stops the first connection that sends this text, just as its commit is confirmed.
    lose_commit_of: Option<&'static str>,
}

struct Proxied {
    orders: Arc<Mutex<Orders>>,
    site: Site,
    _database: Database,
}

impl Proxied {
    async fn new() -> Self {
        let (database, listener) = (Database::postgres(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let (url, orders) = (database.url(), Arc::<Mutex<Orders>>::default());
        let server = url.split(['@', '/']).nth(3).unwrap().to_owned();
        let url = url.replace(&server, &listener.local_addr().unwrap().to_string());
        let shared = orders.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, TcpStream::connect(&server).await.unwrap(), shared.clone()));
            }
        });
        Self {
            orders,
            site: Site::new().with("KWIT_DATABASE_URL", &url).with("KWIT_WORKER__LEASE", "10s"),
            _database: database,
        }
    }

    fn stop_all(&self) {
        self.orders.lock().unwrap().stopped_below = usize::MAX;
    }

    fn stop_only_open_connections(&self) {
        let mut orders = self.orders.lock().unwrap();
        orders.stopped_below = orders.accepted;
    }
}

async fn relay(
    mut client: TcpStream,
    mut server: TcpStream,
    orders: Arc<Mutex<Orders>>,
) -> std::io::Result<()> {
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let number = orders.lock().map(|mut it| (it.accepted, it.accepted += 1).0).unwrap();
    let has = |bytes: &[u8], text: &str| bytes.windows(text.len()).any(|it| it == text.as_bytes());
    let (mut request, mut reply, mut loses_commit) = (vec![0; 1 << 16], vec![0; 1 << 16], false);
    loop {
        let (bytes, to) = tokio::select! {
            read = client.read(&mut request) => (&request[..read?], &mut server),
            read = server.read(&mut reply) => (&reply[..read?], &mut client),
        };
        let is_stopped = {
            let mut orders = orders.lock().unwrap();
            loses_commit |= orders.lose_commit_of.take_if(|text| has(bytes, text)).is_some();
            number < orders.stopped_below || loses_commit && has(bytes, "C\0\0\0\x0bCOMMIT")
        };
        if is_stopped {
            return std::future::pending().await;
        } else if bytes.is_empty() {
            return Ok(());
        }
        to.write_all(bytes).await?;
    }
}

async fn hand_in(server: &Process, number: &str) -> (u16, Value) {
    server.post("/invoices/xml", fa3(SELLER, number)).await
}

async fn delivers(server: &Process, number: &str) {
    let taken = async || Some(hand_in(server, number).await).filter(|it| it.0 != 503);
    server.once(&eventually("an invoice is taken", taken).await.1, "accepted").await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL at $KWIT_TEST_POSTGRES"]
async fn a_silent_server_gives_503_and_stalled_connections_are_replaced() {
    let proxied = Proxied::new().await;
    let mut server = proxied.site.serve();
    delivers(&server, "before").await;

    proxied.stop_all();
    let calls = (0..40).map(|_| server.call(Method::GET, "/invoices", ""));
    let (read, written) = tokio::join!(futures_util::future::join_all(calls), hand_in(&server, "during"));
    assert!(read.iter().chain([&written]).all(|it| it.0 == 503), "{read:?} {written:?}");
    proxied.stop_only_open_connections();
    delivers(&server, "after").await;

    // Now the server answers new connections all along.
    proxied.stop_only_open_connections();
    delivers(&server, "later").await;
    assert_eq!(proxied.site.sandbox().numbers_taken_once().await.len(), 3);

    proxied.stop_all();
    server.signal("TERM");
    assert_eq!(server.wait(), Some(0));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL at $KWIT_TEST_POSTGRES"]
async fn a_commit_whose_reply_is_lost_files_nothing_twice() {
    let proxied = Proxied::new().await;
    let server = proxied.site.serve();
    proxied.orders.lock().unwrap().lose_commit_of = Some("LOST/1");
    assert_eq!(hand_in(&server, "LOST/1").await.0, 503);
    let (status, invoice) = hand_in(&server, "LOST/1").await;
    assert_eq!(status, 200, "it was stored all the same");
    server.once(&invoice, "accepted").await;

    // This is the commit that records an attempt.
    proxied.orders.lock().unwrap().lose_commit_of = Some("INSERT INTO shipments");
    drop(server);
    let server = proxied.site.serve();
    let invoice = server.post("/invoices/xml", fa3("1111111111", "LOST/2")).await.1;
    let attempts = server.once(&invoice, "accepted").await["attempts"].clone();
    assert_eq!(attempts.as_array().unwrap().len(), 2, "{attempts}");
    assert_eq!(proxied.site.sandbox().numbers_taken_once().await.len(), 2);
}

/// A session that has locked every account there is, and then runs `sql`.
struct LockHolder(Child);

impl LockHolder {
    fn new(database: &Database, application: &str, sql: &str) -> Self {
        let mut psql = Command::new("psql");
        psql.args(["-qAt", &database.url()]).env("PGAPPNAME", application);
        let mut child =
            psql.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let lock = "SET client_connection_check_interval = 100; BEGIN; SELECT 1 FROM accounts FOR UPDATE;";
        writeln!(child.stdin.as_ref().unwrap(), "{lock}\n{sql}").unwrap();
        std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
        Self(child)
    }
}

impl Drop for LockHolder {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL at $KWIT_TEST_POSTGRES"]
async fn a_lock_is_waited_for_only_while_its_holder_is_at_work() {
    let database = Database::postgres();
    let site = Site::on(&database);
    let server = site.serve();
    delivers(&server, "first").await;

    let _at_work = LockHolder::new(&database, "psql", "SELECT pg_sleep(6); COMMIT;");
    assert_eq!(hand_in(&server, "patient").await.0, 202);

    // It stands for a server that hangs on its disk.
    let stuck = LockHolder::new(&database, "psql", "SELECT pg_sleep(40); COMMIT;");
    assert_eq!(hand_in(&server, "impatient").await.0, 503);
    drop(stuck);

    // It stands for a node that froze in the middle of sending a statement.
    let _frozen = LockHolder::new(&database, "kwit", "COPY signs FROM STDIN;");
    delivers(&server, "freed").await;

    let idle = LockHolder::new(&database, "psql", "");
    assert_eq!(hand_in(&server, "refused").await.0, 503);
    drop(idle);
    delivers(&server, "refused").await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL at $KWIT_TEST_POSTGRES"]
async fn writers_that_wait_for_one_account_leave_room_for_other_clients() {
    let database = Database::postgres();
    let site = Site::on(&database).with("KWIT_API__BUDGETS", "off");
    site.kwit("clients create other").exits(0);
    let server = site.serve();
    let first = server.once(&hand_in(&server, "first").await.1, "accepted").await;

    let holder = LockHolder::new(&database, "psql", "SELECT pg_sleep(600);");
    let cancel = format!("/invoices/{}/cancel", first["id"].as_str().unwrap());
    let waiting = futures_util::future::join_all((0..12).map(|_| server.post(&cancel, "{}")));
    let meanwhile = async {
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        let (_, invoice) = server.post("/invoices/xml?client=other", fa3("1111111111", "1")).await;
        server.once(&invoice, "accepted").await;
        drop(holder);
    };
    let (answers, (status, _), ()) = tokio::join!(waiting, hand_in(&server, "second"), meanwhile);
    // On a slow machine they may have been given up on meanwhile.
    let is_answered = answers.iter().all(|it| matches!(it.0, 409 | 503));
    assert!(matches!(status, 202 | 503) && is_answered, "{status} {answers:?}");
}
