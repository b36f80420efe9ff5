//! Large bodies, slow clients and the shutdown, over plain sockets.

use std::time::Duration;

use futures_util::future::select_all;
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

#[tokio::test(flavor = "multi_thread")]
async fn a_body_past_the_limit_is_a_413_however_it_is_sent() {
    let rig = Rig::new().await;
    let announced =
        begin(&rig, "POST /invoices/bulk", "Content-Length: 100000001\r\nExpect: 100-continue").await;

    // Many clients write all of the body before they read anything.
    let mut eager = begin(&rig, "POST /invoices/xml", "Content-Length: 20000000").await;
    eager.write_all(&vec![b' '; 20_000_000]).await.unwrap();

    let mut chunked = begin(&rig, "POST /validate", "Transfer-Encoding: chunked").await;
    chunked.write_all(format!("{:x}\r\n{}\r\n", 5_000_001, " ".repeat(5_000_001)).as_bytes()).await.unwrap();

    for stream in [announced, eager, chunked] {
        let reply = rest(stream).await;
        assert!(reply.starts_with("HTTP/1.1 413") && reply.contains("/payload-too-large"), "{reply}");
    }
    rig.operator.post("/invoices/xml", vec![b' '; 5_000_000]).await.problem(422, "invalid-invoice");
}

#[tokio::test(flavor = "multi_thread")]
async fn bodies_past_the_nodes_memory_are_a_503_until_the_others_end() {
    let rig = Rig::new().await;
    // Each lacks its last byte, so it is held. 51 of them fit.
    let (body, mut held) = (vec![b' '; 4_999_999], Vec::new());
    for _ in 0..52 {
        let mut stream = begin_body(&rig, body.len() + 1).await;
        stream.write_all(&body).await.unwrap();
        held.push(stream);
    }
    let (_, first, _) =
        select_all(held.iter().map(|stream| Box::pin(async { stream.peek(&mut [0]).await }))).await;
    let reply = rest(held.swap_remove(first)).await;
    assert!(reply.starts_with("HTTP/1.1 503") && reply.contains("/busy"), "{reply}");
    assert!(reply.contains("retry-after: 1\r\n"), "{reply}");

    for mut stream in held {
        stream.shutdown().await.unwrap();
        rest(stream).await;
    }
    rig.operator.post("/invoices/xml", body).await.problem(422, "invalid-invoice");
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
