//! Large bodies, slow clients and the shutdown, over plain sockets.

use std::time::Duration;

use kwit_engine::Scope;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::rig::Rig;

/// Connects and sends a request's head.
async fn begin(rig: &Rig, request: &str, header: &str) -> TcpStream {
    let mut stream = TcpStream::connect(rig.server.address).await.unwrap();
    let key = &rig.operator.key;
    let head = format!("{request} HTTP/1.1\r\nHost: kwit\r\nAuthorization: Bearer {key}\r\n{header}\r\n\r\n");
    stream.write_all(head.as_bytes()).await.unwrap();
    stream
}

/// Returns once the handler is reading the body.
async fn begin_body(rig: &Rig, length: usize) -> TcpStream {
    let header = format!("Content-Length: {length}\r\nExpect: 100-continue");
    let (mut stream, mut reply) = (begin(rig, "POST /invoices/xml", &header).await, [0; 25]);
    stream.read_exact(&mut reply).await.unwrap();
    assert_eq!(&reply, b"HTTP/1.1 100 Continue\r\n\r\n");
    stream
}

async fn rest(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).await.unwrap();
    text
}

/// The reply to a request that is waiting for its client's turn.
async fn after_its_wait(stream: TcpStream) -> String {
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(21)).await;
    tokio::time::resume();
    rest(stream).await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_body_past_the_limit_is_a_413_however_it_is_sent() {
    let rig = Rig::new().await;
    let announced =
        begin(&rig, "POST /invoices/bulk", "Content-Length: 100000001\r\nExpect: 100-continue").await;

    // Many clients write all of the body before they read anything.
    let mut eager = begin(&rig, "POST /invoices/xml", "Content-Length: 20000000").await;
    eager.write_all(&vec![b' '; 20_000_000]).await.unwrap();

    let mut chunked = begin(&rig, "POST /validate", "Transfer-Encoding: chunked").await;
    chunked
        .write_all(format!("{:x}\r\n{}\r\n", 10_000_001, " ".repeat(10_000_001)).as_bytes())
        .await
        .unwrap();

    for stream in [announced, eager, chunked] {
        let reply = rest(stream).await;
        assert!(reply.starts_with("HTTP/1.1 413") && reply.contains("/payload-too-large"), "{reply}");
    }
    rig.operator.post("/invoices/xml", vec![b' '; 10_000_000]).await.problem(422, "invalid-invoice");
    rig.operator.post("/invoices", vec![b' '; 5_000_001]).await.problem(413, "payload-too-large");
}

#[tokio::test]
async fn a_clients_slow_bodies_fill_only_its_own_share_of_memory() {
    let rig = Rig::new().await;
    let slow = [begin_body(&rig, 5_000_000).await, begin_body(&rig, 5_000_000).await];
    let large = [rig.xml("FV/1"), vec![b'\n'; 500_000]].concat();
    let third = begin(&rig, "POST /invoices/xml", "Content-Length: 500000\r\nExpect: 100-continue").await;

    rig.submit(&rig.operator, "FV/2").await;
    let other = rig.caller(Some("other"), Scope::ALL).await;
    other.post("/invoices/xml", large.clone()).await.expect(202);

    // It was never asked for its body.
    let reply = after_its_wait(third).await;
    assert!(reply.starts_with("HTTP/1.1 503") && reply.contains("/busy"), "{reply}");
    assert!(reply.contains("retry-after: 1\r\n"), "{reply}");
    drop(slow);
    rig.operator.post("/invoices/xml", large).await.expect(202);
}

#[tokio::test]
async fn a_body_of_unknown_length_waits_for_room_once_it_proves_large() {
    let rig = Rig::new().await;
    let _slow = begin_body(&rig, 10_000_000).await;
    let chunked = async |length: usize| {
        let header = "Transfer-Encoding: chunked\r\nConnection: close";
        let mut stream = begin(&rig, "POST /invoices/xml", header).await;
        stream
            .write_all(format!("{length:x}\r\n{}\r\n0\r\n\r\n", " ".repeat(length)).as_bytes())
            .await
            .unwrap();
        stream
    };
    let (large, small) = (chunked(110_000).await, chunked(1000).await);
    assert!(rest(small).await.starts_with("HTTP/1.1 422"));
    assert!(after_its_wait(large).await.starts_with("HTTP/1.1 503"));
}

#[tokio::test]
async fn files_that_a_client_does_not_read_hold_only_its_own_seats() {
    let rig = Rig::new().await;
    // More than the sockets' buffers take.
    let mut large = kwit_simulation::peppol::xrechnung("DE999999995", "RE-1", rig.world.today());
    large.push_str(&"\n".repeat(9_900_000));
    let taken = rig.operator.post("/invoices/xml", large.clone()).await.expect(202);
    let path = format!("{}/document", taken.header("location"));
    let (request, mut unread) = (format!("GET {path}"), Vec::new());
    for _ in 0..3 {
        let stream = begin(&rig, &request, "Accept: */*").await;
        stream.readable().await.unwrap();
        unread.push(stream);
    }
    let fourth = begin(&rig, &request, "Connection: close").await;

    let owner = rig.caller(Some("local"), Scope::ALL).await;
    assert!(owner.get(&path).await.expect(200).bytes == large);
    assert!(after_its_wait(fourth).await.starts_with("HTTP/1.1 503"));
}

#[tokio::test]
async fn a_body_that_stalls_is_given_up() {
    let rig = Rig::new().await;
    let stalled = begin_body(&rig, 1000).await;
    tokio::time::pause();
    let reply = rest(stalled).await;
    assert!(reply.starts_with("HTTP/1.1 408") && reply.contains("/request-timeout"), "{reply}");
}

#[tokio::test]
async fn a_client_that_stops_reading_is_dropped() {
    let rig = Rig::new().await;
    let mut deaf = TcpStream::connect(rig.server.address).await.unwrap();
    let (asked, mut replies) = (500, Vec::new());
    deaf.write_all("GET /openapi.json HTTP/1.1\r\nHost: kwit\r\n\r\n".repeat(asked).as_bytes())
        .await
        .unwrap();
    deaf.readable().await.unwrap();
    tokio::time::pause();
    tokio::time::sleep(Duration::from_secs(60)).await;
    tokio::time::resume();
    let _ = deaf.read_to_end(&mut replies).await;
    let answered = String::from_utf8_lossy(&replies).matches("HTTP/1.1 200").count();
    assert!((1..asked).contains(&answered), "{answered}");
}

#[tokio::test]
async fn the_shutdown_ends_waits_finishes_calls_and_outlasts_no_stalled_client() {
    let rig = Rig::new().await;
    let path = rig.submit(&rig.operator, "FV/1").await;
    let waiting = begin(&rig, &format!("GET {path}?wait=300"), "Accept: */*").await;
    let invoice = rig.xml("FV/2");
    let (mut under_way, stalled) = (begin_body(&rig, invoice.len()).await, begin_body(&rig, 1000).await);

    rig.server.stop.cancel();
    let reply = rest(waiting).await;
    assert!(reply.starts_with("HTTP/1.1 200") && reply.contains("\"queued\""), "{reply}");
    under_way.write_all(&invoice).await.unwrap();
    assert!(rest(under_way).await.starts_with("HTTP/1.1 202"));

    tokio::time::pause();
    tokio::time::timeout(Duration::from_secs(10), rig.server.task).await.unwrap().unwrap().unwrap();
    assert_eq!(rest(stalled).await, "");
}
