//! Carries one request and its reply, and nothing more: no retry, no redirect.

use std::{
    error::Error,
    net::IpAddr,
    sync::{Arc, OnceLock},
    time::Duration,
};

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::{Client, Url};

use crate::{
    address::{AddressPolicy, PRIVATE, PublicResolver, is_public, names_private_address},
    pinned_proxy::PinnedProxy,
    tls_config,
};

pub(crate) const AGENT: &str = concat!("kwit/", env!("CARGO_PKG_VERSION"));

/// The largest reply expected is a part of an export, of 50 MB.
const MAX_REPLY_BYTES: usize = 64_000_000;
/// From a stranger, a few thousand are expected.
const MAX_PUBLIC_REPLY_BYTES: usize = 2_000_000;
/// Shorter than the usual call timeout, so that a dead host is known to have received nothing.
pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A connection that the server has just dropped leaves a write's outcome unknown, so idle ones
/// are given up before the server is likely to.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);

/// A webhook's receiver or a buyer's access point can be any server, and some drop idle connections
/// after five seconds.
const STRANGER_IDLE_TIMEOUT: Duration = Duration::from_secs(4);
/// A receiver's body is of no interest. One this short is read all the same, for at most this long,
/// so that the connection can be used again.
const DRAINED_BYTES: u64 = 16_384;
const DRAIN_TIMEOUT: Duration = Duration::from_millis(200);

/// A way to reach a network: real HTTP, or a simulation's router.
#[async_trait]
pub trait Wire: Send + Sync {
    async fn exchange(&self, request: Request<Bytes>) -> Result<Response<Bytes>, WireError>;
}

/// On a request that holds no secret and whose reply is signed, such as a revocation list. It may go by
/// plain HTTP.
#[derive(Clone, Copy)]
pub struct SignedReply;

/// Why there is no reply. The text is logged, so it must not hold the request's address.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum WireError {
    /// No connection was made, so nothing was sent.
    #[error("no connection: {0}")]
    Unreachable(String),
    /// The request may have been written.
    #[error("connection broken: {0}")]
    Broken(String),
}

impl WireError {
    /// Whether the call was not made because its address is private or local.
    pub fn is_private_address(&self) -> bool {
        matches!(self, Self::Unreachable(cause) if cause == PRIVATE)
    }
}

/// Real HTTP. Its rules also apply to the links that a network hands out.
pub struct HttpWire {
    address_policy: AddressPolicy,
    peer: Peer,
    /// Those that the environment names.
    proxies: Arc<Matcher>,
    /// One for each [`Path`], made on first use, since loading the system's roots is slow.
    clients: [OnceLock<Result<Client, String>>; 3],
    pinned: OnceLock<Result<PinnedProxy, String>>,
}

/// Who is at the other end.
#[derive(Clone, Copy, PartialEq)]
enum Peer {
    /// A network or another service, whose reply is read.
    Service,
    /// A webhook's receiver. It may use plain HTTP.
    Webhook,
}

#[derive(Clone, Copy)]
enum Path {
    /// Plain HTTP on this machine, which needs no root certificates.
    Plain,
    Direct,
    /// By its name, through the proxy that the environment names, if any.
    Proxied,
}

impl HttpWire {
    pub fn new(address_policy: AddressPolicy) -> Self {
        let (proxies, clients, pinned) = (Arc::new(Matcher::from_env()), Default::default(), OnceLock::new());
        Self { address_policy, peer: Peer::Service, proxies, clients, pinned }
    }

    /// Its replies have a status and headers, but no body.
    pub fn for_webhooks(address_policy: AddressPolicy) -> Self {
        Self { peer: Peer::Webhook, ..Self::new(address_policy) }
    }

    /// Says why `url` would be refused, so that a bad setting is caught at start.
    pub fn check(&self, url: &str) -> Result<(), String> {
        let url = Url::parse(url).map_err(|error| format!("it is not a URL ({error})"))?;
        self.path_to(&url, false).map(drop)
    }

    fn path_to(&self, url: &Url, is_signed: bool) -> Result<Path, String> {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let loopback = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        if self.address_policy == AddressPolicy::Public && (loopback || names_private_address(url)) {
            return Err(PRIVATE.to_owned());
        }
        let may_be_plain = is_signed || self.peer == Peer::Webhook;
        match url.scheme() {
            "http" | "https" if !loopback && self.address_policy == AddressPolicy::Loopback => {
                Err("the sandbox contacts no address outside this machine".to_owned())
            }
            "http" if loopback => Ok(Path::Plain),
            "http" if !may_be_plain => Err("plain HTTP is allowed on loopback only; use https".to_owned()),
            "http" | "https" if loopback || self.address_policy == AddressPolicy::Public => Ok(Path::Direct),
            "http" | "https" => Ok(Path::Proxied),
            _ => Err("it must start with https://".to_owned()),
        }
    }

    fn client(&self, path: Path) -> Result<&Client, String> {
        let build = || {
            let mut builder = Client::builder()
                .user_agent(AGENT)
                .redirect(reqwest::redirect::Policy::none())
                .retry(reqwest::retry::never());
            if self.peer == Peer::Service {
                builder = builder.connect_timeout(CONNECT_TIMEOUT);
            }
            let is_stranger = self.peer == Peer::Webhook || self.address_policy == AddressPolicy::Public;
            builder =
                builder.pool_idle_timeout(if is_stranger { STRANGER_IDLE_TIMEOUT } else { IDLE_TIMEOUT });
            let tls = || tls_config().map_err(|error| error.to_string());
            builder = match path {
                Path::Plain => builder.no_proxy().tls_certs_only([]),
                Path::Direct => builder.no_proxy().tls_backend_preconfigured(tls()?),
                Path::Proxied => builder.tls_backend_preconfigured(tls()?),
            };
            if self.address_policy == AddressPolicy::Public {
                builder = builder.dns_resolver(PublicResolver);
            }
            builder.build().map_err(cause)
        };
        self.clients[path as usize].get_or_init(build).as_ref().map_err(String::clone)
    }

    async fn send(&self, request: Request<Bytes>) -> Result<reqwest::Response, WireError> {
        let url =
            Url::parse(&request.uri().to_string()).map_err(|it| WireError::Unreachable(it.to_string()))?;
        let is_signed = request.extensions().get::<SignedReply>().is_some();
        let path = self.path_to(&url, is_signed).map_err(WireError::Unreachable)?;
        if self.address_policy == AddressPolicy::Public && self.proxies.intercept(request.uri()).is_some() {
            let new = || PinnedProxy::new(self.proxies.clone(), is_public, STRANGER_IDLE_TIMEOUT);
            let pinned = self.pinned.get_or_init(|| new().map_err(|error| error.to_string()));
            return pinned
                .as_ref()
                .map_err(|cause| WireError::Unreachable(cause.clone()))?
                .send(request)
                .await;
        }
        let request = reqwest::Request::try_from(request).map_err(cause).map_err(WireError::Unreachable)?;
        self.client(path).map_err(WireError::Unreachable)?.execute(request).await.map_err(|error| {
            if error.is_connect() {
                WireError::Unreachable(cause(error))
            } else {
                WireError::Broken(cause(error))
            }
        })
    }

    async fn read_body(&self, mut reply: reqwest::Response) -> Result<Bytes, WireError> {
        if self.peer == Peer::Webhook {
            if reply.content_length().is_some_and(|length| length <= DRAINED_BYTES) {
                let _ = tokio::time::timeout(DRAIN_TIMEOUT, reply.bytes()).await;
            }
            return Ok(Bytes::new());
        }
        let most = if self.address_policy == AddressPolicy::Public {
            MAX_PUBLIC_REPLY_BYTES
        } else {
            MAX_REPLY_BYTES
        };
        // Growing by steps would leave the smaller buffers behind in the allocator.
        let mut body = Vec::with_capacity(reply.content_length().unwrap_or(0).min(most as u64) as usize);
        while let Some(chunk) = reply.chunk().await.map_err(cause).map_err(WireError::Broken)? {
            if body.len() + chunk.len() > most {
                return Err(WireError::Broken(format!("the reply is over {most} bytes")));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body.into())
    }
}

#[async_trait]
impl Wire for HttpWire {
    async fn exchange(&self, request: Request<Bytes>) -> Result<Response<Bytes>, WireError> {
        let mut reply = self.send(request).await?;
        let (status, headers) = (reply.status(), std::mem::take(reply.headers_mut()));
        let mut response = Response::new(self.read_body(reply).await?);
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        Ok(response)
    }
}

/// The innermost cause. The outer error would quote the URL, which may be a signed link.
fn cause(error: reqwest::Error) -> String {
    innermost(&error.without_url())
}

pub(crate) fn innermost(mut cause: &dyn Error) -> String {
    while let Some(deeper) = cause.source() {
        cause = deeper;
    }
    cause.to_string()
}

#[cfg(test)]
mod tests {
    use tokio::{
        io::{AsyncReadExt, AsyncWriteExt},
        net::TcpListener,
    };

    use super::*;

    /// Answers one request with `reply` and hangs up.
    async fn exchange_with(reply: &'static str) -> Result<Response<Bytes>, WireError> {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/upo?sig=hidden", listener.local_addr().unwrap());
        tokio::spawn(async move {
            let (mut socket, _) = listener.accept().await.unwrap();
            assert!(socket.read(&mut [0; 2048]).await.unwrap() > 0);
            socket.write_all(reply.as_bytes()).await.unwrap();
        });
        HttpWire::new(AddressPolicy::Loopback).exchange(Request::get(url).body(Bytes::new()).unwrap()).await
    }

    #[test]
    fn plain_http_stays_on_loopback_and_so_does_the_sandbox() {
        let allowed = |address_policy, url| HttpWire::new(address_policy).check(url).is_ok();
        for url in
            ["http://127.0.0.1:9090/v2", "http://localhost/v2", "http://[::1]:1/", "https://localhost/"]
        {
            assert!(allowed(AddressPolicy::Loopback, url), "{url}");
        }
        assert!(allowed(AddressPolicy::Anywhere, "https://ksef.example/v2"));
        assert!(!allowed(AddressPolicy::Loopback, "https://ksef.example/v2"));
        for url in
            ["http://ksef.example/", "http://127.0.0.1.example/", "http://localhost@ksef.example/", "v2"]
        {
            assert!(!allowed(AddressPolicy::Anywhere, url), "{url}");
        }
    }

    #[test]
    fn a_signed_reply_may_come_by_plain_http_but_not_into_the_sandbox() {
        let url = Url::parse("http://lists.example/ca.crl").unwrap();
        let allowed = |policy, is_signed| HttpWire::new(policy).path_to(&url, is_signed).is_ok();
        assert!(allowed(AddressPolicy::Anywhere, true));
        assert!(!allowed(AddressPolicy::Anywhere, false) && !allowed(AddressPolicy::Loopback, true));
    }

    #[tokio::test]
    async fn a_strangers_address_cannot_lead_to_this_machine() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (wire, port) = (HttpWire::new(AddressPolicy::Public), listener.local_addr().unwrap().port());
        for host in ["http://127.0.0.1", "https://localhost", "https://0x7f.1", "https://[::ffff:127.0.0.1]"]
        {
            let request = Request::get(format!("{host}:{port}/")).body(Bytes::new()).unwrap();
            assert_eq!(wire.exchange(request).await.unwrap_err(), WireError::Unreachable(PRIVATE.to_owned()));
        }
        // Past the check of the URL, as a name is that only turns out to be local.
        let resolved = wire.client(Path::Direct).unwrap().get(format!("https://localhost:{port}/")).send();
        assert_eq!(cause(resolved.await.unwrap_err()), PRIVATE);
        assert!(listener.accept().is_err());
    }

    #[tokio::test]
    async fn a_redirect_is_returned_with_its_headers() {
        let reply =
            exchange_with("HTTP/1.1 307 X\r\nlocation: /next\r\ncontent-length: 2\r\n\r\nhi").await.unwrap();
        assert_eq!((reply.status().as_u16(), &reply.body()[..]), (307, &b"hi"[..]));
        assert_eq!(reply.headers()["location"], "/next");
    }

    #[tokio::test]
    async fn a_hang_up_is_broken_and_does_not_quote_the_link() {
        for reply in ["", "HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nhalf"] {
            let error = exchange_with(reply).await.unwrap_err();
            assert!(matches!(&error, WireError::Broken(text) if !text.contains("hidden")), "{error}");
        }
    }

    #[tokio::test]
    async fn a_refused_connection_sent_nothing() {
        // Bound but not listening, so the port stays ours and refuses.
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let request = Request::get(format!("http://{}/", socket.local_addr().unwrap()));
        let result =
            HttpWire::new(AddressPolicy::Loopback).exchange(request.body(Bytes::new()).unwrap()).await;
        assert!(matches!(result, Err(WireError::Unreachable(_))));
    }
}
