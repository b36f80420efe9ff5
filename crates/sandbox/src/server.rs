//! The sandbox over real HTTP. It is plain hyper because a fault must be able to drop a connection.

use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::{Dropped, Sandbox, wire};

/// The largest body that any network accepts: 100 MB, and one block of padding if it is encrypted.
pub(crate) const MAX_REQUEST_BYTES: u64 = 100_000_016;

impl Sandbox {
    /// Serves until `shutdown` completes, then drops the connections that are left.
    pub async fn serve(&self, listener: TcpListener, shutdown: impl Future<Output = ()>) {
        let mut shutdown = pin!(shutdown);
        let mut connections = JoinSet::new();
        loop {
            let accepted = tokio::select! {
                () = &mut shutdown => return,
                Some(_) = connections.join_next() => continue,
                accepted = listener.accept() => accepted,
            };
            match accepted.and_then(|(stream, peer)| stream.set_nodelay(true).map(|()| (stream, peer))) {
                Ok((stream, peer)) => {
                    let sandbox = self.calling_from(peer.ip());
                    let service = service_fn(move |request| answer(sandbox.clone(), request));
                    connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
                }
                Err(error) => {
                    tracing::warn!(%error, "the sandbox could not accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }
}

/// An error makes hyper close the connection without a reply.
async fn answer(sandbox: Sandbox, request: Request<Incoming>) -> Result<Response<Full<Bytes>>, Dropped> {
    let too_large =
        || Ok(wire::problem(413, "The request is larger than the largest batch part.").map(Full::new));
    let (head, body) = request.into_parts();
    if body.size_hint().lower() > MAX_REQUEST_BYTES {
        return too_large();
    }
    match Limited::new(body, MAX_REQUEST_BYTES as usize).collect().await {
        Ok(body) => Ok(sandbox.call(Request::from_parts(head, body.to_bytes())).await?.map(Full::new)),
        Err(error) if error.is::<LengthLimitError>() => too_large(),
        Err(_) => Err(Dropped::Reset),
    }
}
