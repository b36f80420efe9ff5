//! Posting one signed message. It is a port, since a simulation's clock cannot wait for a socket.

use std::{error::Error as _, sync::OnceLock, time::Duration};

use async_trait::async_trait;
use kwit_guard::PublicResolver;
use reqwest::{Client, header};

use super::address::{PRIVATE, check_url};

/// A short body is read, so that the connection can be used again. A longer one is not worth it.
const DRAINED_BYTES: u64 = 16_384;
const DRAIN_PATIENCE: Duration = Duration::from_millis(200);

const IDLE_TIMEOUT: Duration = Duration::from_secs(4);

/// One signed message. The last three fields are its `webhook-` headers.
#[derive(Clone)]
pub struct Letter {
    pub url: String,
    pub body: String,
    pub id: String,
    pub timestamp: i64,
    pub signature: String,
}

/// All that Kwit takes from a receiver's answer.
#[derive(Debug, Clone)]
pub struct PostReply {
    pub status: u16,
    pub retry_after: Option<String>,
}

/// The way to the receivers.
#[async_trait]
pub trait Post: Send + Sync {
    /// The error says why there was no answer, for the delivery log. The caller times it out.
    async fn post(&self, letter: Letter) -> Result<PostReply, String>;
}

/// Real HTTP, with no redirects and no proxy, since either would go round the guard.
pub(crate) struct HttpPost {
    allow_private: bool,
    /// For plain HTTP, which must work on a host with no certificates, and for TLS.
    clients: [OnceLock<Result<Client, String>>; 2],
}

impl HttpPost {
    pub fn new(allow_private: bool) -> Self {
        Self { allow_private, clients: Default::default() }
    }

    fn client(&self, tls: bool) -> Result<&Client, String> {
        let build = || {
            let builder = Client::builder()
                .user_agent(concat!("kwit/", env!("CARGO_PKG_VERSION")))
                .redirect(reqwest::redirect::Policy::none())
                .retry(reqwest::retry::never())
                .no_proxy()
                .pool_idle_timeout(IDLE_TIMEOUT);
            let builder = if tls { builder } else { builder.tls_certs_only([]) };
            let builder = if self.allow_private {
                builder
            } else {
                builder.dns_resolver(PublicResolver { refusal: PRIVATE })
            };
            builder.build().map_err(cause)
        };
        self.clients[usize::from(tls)].get_or_init(build).as_ref().map_err(String::clone)
    }
}

#[async_trait]
impl Post for HttpPost {
    async fn post(&self, letter: Letter) -> Result<PostReply, String> {
        let url = check_url(&letter.url, self.allow_private)?;
        let request = self
            .client(url.scheme() == "https")?
            .post(url)
            .header(header::CONTENT_TYPE, "application/json")
            .header("webhook-id", letter.id)
            .header("webhook-timestamp", letter.timestamp)
            .header("webhook-signature", letter.signature)
            .body(letter.body);
        let response = request.send().await.map_err(cause)?;
        let retry_after = response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok());
        let reply =
            PostReply { status: response.status().as_u16(), retry_after: retry_after.map(str::to_owned) };
        if response.content_length().is_some_and(|length| length <= DRAINED_BYTES) {
            let _ = tokio::time::timeout(DRAIN_PATIENCE, response.bytes()).await;
        }
        Ok(reply)
    }
}

/// The innermost cause, which is the one that says something.
fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let innermost = std::iter::successors(error.source(), |&cause| cause.source()).last();
    innermost.map_or_else(|| error.to_string(), ToString::to_string)
}
