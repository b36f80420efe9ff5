//! Posting one signed message. It is a port, since a simulation's clock cannot wait for a socket.

use async_trait::async_trait;
use http::{Request, header};
use kwit_outbound::{AddressPolicy, HttpWire, Wire, WireError};

use super::address::{PRIVATE, check_url};

/// One signed message. The last three fields are its `webhook-` headers.
#[derive(Clone)]
pub struct WebhookRequest {
    pub url: String,
    pub body: String,
    pub id: String,
    pub timestamp: i64,
    pub signature: String,
}

/// All that Kwit takes from a receiver's answer.
#[derive(Debug, Clone)]
pub struct WebhookResponse {
    pub status: u16,
    pub retry_after: Option<String>,
}

/// The way to the receivers.
#[async_trait]
pub trait WebhookTransport: Send + Sync {
    /// The error says why there was no answer, for the delivery log. The caller times it out.
    async fn post(&self, request: WebhookRequest) -> Result<WebhookResponse, String>;
}

/// Real HTTP.
pub(crate) struct HttpWebhookTransport {
    allow_private: bool,
    wire: HttpWire,
}

impl HttpWebhookTransport {
    pub fn new(allow_private: bool) -> Self {
        let address_policy = if allow_private { AddressPolicy::Anywhere } else { AddressPolicy::Public };
        Self { allow_private, wire: HttpWire::for_webhooks(address_policy) }
    }
}

#[async_trait]
impl WebhookTransport for HttpWebhookTransport {
    async fn post(&self, request: WebhookRequest) -> Result<WebhookResponse, String> {
        let request = Request::post(check_url(&request.url, self.allow_private)?.as_str())
            .header(header::CONTENT_TYPE, "application/json")
            .header("webhook-id", request.id)
            .header("webhook-timestamp", request.timestamp)
            .header("webhook-signature", request.signature)
            .body(request.body.into())
            .map_err(|error| error.to_string())?;
        let response = self.wire.exchange(request).await.map_err(|error| match error {
            error if error.is_private_address() => PRIVATE.to_owned(),
            WireError::Unreachable(cause) | WireError::Broken(cause) => cause,
        })?;
        let retry_after = response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok());
        Ok(WebhookResponse {
            status: response.status().as_u16(),
            retry_after: retry_after.map(str::to_owned),
        })
    }
}
