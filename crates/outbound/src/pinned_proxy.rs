//! Calls to a stranger's address through the operator's proxy.
//!
//! A proxy that is given a name resolves it by itself, and so could be led into the operator's own
//! network. So Kwit resolves and checks the name, and asks the proxy for a tunnel to that IP address.

use std::{
    net::{IpAddr, SocketAddr},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use bytes::Bytes;
use http::{HeaderValue, Request, Uri, header::USER_AGENT};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::{
    client::{
        legacy::{
            Client,
            connect::{HttpConnector, proxy::Tunnel},
        },
        proxy::matcher::Matcher,
    },
    rt::{TokioExecutor, TokioTimer},
};
use reqwest::Body;
use tower_service::Service;

use crate::{
    WireError,
    address::{BoxError, resolve},
    tls_config,
    wire::{AGENT, CONNECT_TIMEOUT, innermost},
};

type ToProxy = HttpsConnector<HttpConnector>;

pub(crate) struct PinnedProxy(Client<HttpsConnector<Pinning>, Body>);

impl PinnedProxy {
    pub fn new(
        proxies: Arc<Matcher>,
        is_allowed: fn(IpAddr) -> bool,
        idle_timeout: Duration,
    ) -> Result<Self, rustls::Error> {
        let tls = || {
            tls_config()
                .map(|it| HttpsConnectorBuilder::new().with_tls_config(it).https_or_http().enable_http1())
        };
        // TLS runs inside the tunnel, so the certificate is still checked against the name.
        let connector = tls()?.wrap_connector(Pinning { proxies, is_allowed, to_proxy: tls()?.build() });
        let mut builder = Client::builder(TokioExecutor::new());
        builder.retry_canceled_requests(false).pool_timer(TokioTimer::new()).pool_idle_timeout(idle_timeout);
        Ok(Self(builder.build(connector)))
    }

    pub async fn send(&self, mut request: Request<Bytes>) -> Result<reqwest::Response, WireError> {
        request.headers_mut().entry(USER_AGENT).or_insert(HeaderValue::from_static(AGENT));
        match self.0.request(request.map(Body::from)).await {
            Ok(reply) => Ok(reply.map(Body::wrap).into()),
            Err(error) if error.is_connect() => Err(WireError::Unreachable(innermost(&error))),
            Err(error) => Err(WireError::Broken(innermost(&error))),
        }
    }
}

#[derive(Clone)]
struct Pinning {
    proxies: Arc<Matcher>,
    is_allowed: fn(IpAddr) -> bool,
    to_proxy: ToProxy,
}

type Stream = <ToProxy as Service<Uri>>::Response;

impl Pinning {
    async fn connect(self, target: Uri) -> Result<Stream, BoxError> {
        let proxy = self.proxies.intercept(&target).ok_or("no proxy serves this address")?;
        let mut tunnel = Tunnel::new(proxy.uri().clone(), self.to_proxy);
        if let Some(login) = proxy.basic_auth() {
            tunnel = tunnel.with_auth(login.clone());
        }
        let port = target.port_u16().unwrap_or(if target.scheme_str() == Some("http") { 80 } else { 443 });
        let mut addresses = resolve(target.host().unwrap_or_default(), self.is_allowed).await?;
        // Many proxies have no route for IPv6.
        addresses.sort_by_key(SocketAddr::is_ipv6);
        let mut cause = String::new();
        for address in addresses.into_iter().take(2) {
            let pinned = format!("https://{}", SocketAddr::new(address.ip(), port)).parse()?;
            match tokio::time::timeout(CONNECT_TIMEOUT / 2, tunnel.call(pinned)).await {
                Ok(Ok(stream)) => return Ok(stream),
                Ok(Err(error)) => cause = innermost(&error),
                Err(_) => cause = "no answer".to_owned(),
            }
        }
        Err(format!("the proxy opened no tunnel to its IP address and port {port} ({cause})").into())
    }
}

impl Service<Uri> for Pinning {
    type Response = Stream;
    type Error = BoxError;
    type Future = Pin<Box<dyn Future<Output = Result<Stream, BoxError>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, target: Uri) -> Self::Future {
        Box::pin(self.clone().connect(target))
    }
}

#[cfg(test)]
mod tests {
    use tokio::{
        io::{AsyncReadExt, AsyncWriteExt},
        net::TcpListener,
    };

    use super::*;
    use crate::is_public;

    fn through(proxy: SocketAddr, is_allowed: fn(IpAddr) -> bool) -> PinnedProxy {
        let proxies = Matcher::builder().all(format!("http://kwit:hush@{proxy}")).build();
        PinnedProxy::new(Arc::new(proxies), is_allowed, Duration::ZERO).unwrap()
    }

    fn hook(port: u16) -> Request<Bytes> {
        Request::post(format!("http://localhost:{port}/hook")).body("event".into()).unwrap()
    }

    #[tokio::test]
    async fn the_proxy_is_given_the_approved_address_and_the_receiver_its_name() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let proxy = tokio::spawn(async move {
            let (mut socket, mut heard) = (listener.accept().await.unwrap().0, Vec::new());
            for reply in ["HTTP/1.1 200 OK\r\n\r\n", "HTTP/1.1 202 OK\r\ncontent-length: 2\r\n\r\nhi"] {
                let mut bytes = [0; 2048];
                let length = socket.read(&mut bytes).await.unwrap();
                heard.push(String::from_utf8_lossy(&bytes[..length]).to_lowercase());
                socket.write_all(reply.as_bytes()).await.unwrap();
            }
            heard
        });
        let reply = through(address, |ip| ip.is_loopback()).send(hook(address.port())).await.unwrap();
        assert_eq!((reply.status().as_u16(), &*reply.text().await.unwrap()), (202, "hi"));

        let heard = proxy.await.unwrap();
        assert!(heard[0].starts_with(&format!("connect {address} ")), "{heard:?}");
        assert!(heard[0].contains("proxy-authorization: basic") && !heard[1].contains("proxy-auth"));
        assert!(heard[1].starts_with("post /hook ") && heard[1].contains("host: localhost:"), "{heard:?}");
    }

    #[tokio::test]
    async fn a_name_that_is_local_never_reaches_the_proxy() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let address = listener.local_addr().unwrap();
        let error = through(address, is_public).send(hook(address.port())).await.unwrap_err();
        assert!(error.is_private_address() && listener.accept().is_err(), "{error}");
    }
}
