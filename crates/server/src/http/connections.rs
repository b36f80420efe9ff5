//! Accepting connections, and seeing that none can hold the server up.

use std::{pin::pin, time::Duration};

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    io::AsyncWriteExt,
    net::{TcpListener, TcpStream},
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_io_timeout::TimeoutStream;
use tokio_util::sync::CancellationToken;

pub(super) const MAX_CONNECTIONS: usize = 4096;
/// Bounds a request's head, and what a connection buffers.
const BUFFER: usize = 128 * 1024;
/// For a request's head to arrive, and so for an idle connection. It outlasts the 60 s of common
/// proxies, so that they never reuse a connection that is being closed.
const HEAD_PATIENCE: Duration = Duration::from_secs(75);
/// For a client that has stopped reading its reply.
const WRITE_PATIENCE: Duration = Duration::from_secs(30);
const LINGER: Duration = Duration::from_secs(10);
/// What calls under way have left once the server is told to stop.
const GRACE: Duration = Duration::from_secs(8);

pub async fn accept(listener: TcpListener, router: Router, stop: CancellationToken) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            () = stop.cancelled() => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((stream, _)) => drop(connections.spawn(converse(stream, router.clone(), stop.child_token()))),
                Err(error) => {
                    // Most likely the process is out of descriptors, which takes a moment to pass.
                    tracing::warn!(%error, "a connection could not be accepted");
                    sleep(Duration::from_millis(100)).await;
                }
            },
        }
    }
    drop(listener);
    if timeout(GRACE, async { while connections.join_next().await.is_some() {} }).await.is_err() {
        tracing::warn!(connections = connections.len(), "cut off by the shutdown");
        connections.shutdown().await;
    }
}

async fn converse(mut stream: TcpStream, router: Router, stop: CancellationToken) {
    let _ = stream.set_nodelay(true);
    {
        let mut guarded = TimeoutStream::new(&mut stream);
        guarded.set_write_timeout(Some(WRITE_PATIENCE));
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEAD_PATIENCE)
            .max_buf_size(BUFFER)
            .serve_connection(TokioIo::new(Box::pin(guarded)), TowerToHyperService::new(router));
        let mut connection = pin!(connection);
        if stop.run_until_cancelled(connection.as_mut()).await.is_none() {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    }
    // Closing on unread bytes resets the connection, and a client that is still sending its body
    // would never see the 401, 413 or 429 that refused it.
    let _ = stream.shutdown().await;
    let mut nowhere = tokio::io::sink();
    stop.run_until_cancelled(timeout(LINGER, tokio::io::copy(&mut stream, &mut nowhere))).await;
}
