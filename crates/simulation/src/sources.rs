//! The clock, randomness and wire that a world passes in.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};
use jiff::{SignedDuration, Timestamp};
use kwit_core::{Clock, Random};
use kwit_networks::{Dial, DialError, MailStream};
use kwit_outbound::{Wire, WireError};
use kwit_sandbox::{Dropped, Sandbox};
use tokio::time::Instant;

/// Follows the runtime's time, paused or not.
#[derive(Clone, Copy)]
pub(crate) struct RuntimeClock {
    pub start: Timestamp,
    pub started: Instant,
}

impl Clock for RuntimeClock {
    fn now(&self) -> Timestamp {
        self.start + self.started.elapsed()
    }
}

/// Kwit's own clock, which can be set while the networks' runs on.
pub(crate) struct SettableClock {
    pub truth: RuntimeClock,
    pub lead: Mutex<SignedDuration>,
}

impl Clock for SettableClock {
    fn now(&self) -> Timestamp {
        self.truth.now() + *self.lead.lock().unwrap()
    }

    fn steady(&self) -> Duration {
        self.truth.started.elapsed()
    }
}

pub(crate) struct Seeded(pub Mutex<fastrand::Rng>);

impl Random for Seeded {
    fn fill(&self, bytes: &mut [u8]) {
        self.0.lock().unwrap().fill(bytes);
    }
}

/// Stands before the sandbox, for what a contract allows and the sandbox never does. It may change
/// a request, or answer in the sandbox's place.
#[derive(Clone)]
pub struct Detour(Arc<Handler>);

type Handler = dyn Fn(&mut Request<Bytes>) -> Option<Response<Bytes>> + Send + Sync;

impl Detour {
    pub fn new(
        handle: impl Fn(&mut Request<Bytes>) -> Option<Response<Bytes>> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(handle))
    }

    /// Gives one answer to every request that `selects`.
    pub fn answering(
        status: u16,
        body: &'static str,
        selects: impl Fn(&Request<Bytes>) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self::new(move |request| selects(request).then(|| Self::reply(status, body)))
    }

    pub fn reply(status: u16, body: &'static str) -> Response<Bytes> {
        Response::builder().status(status).body(body.into()).unwrap()
    }
}

pub(crate) struct SandboxWire {
    pub sandbox: Sandbox,
    pub detour: Option<Detour>,
    /// Each way.
    pub latency: std::time::Duration,
}

#[async_trait]
impl Wire for SandboxWire {
    async fn exchange(&self, mut request: Request<Bytes>) -> Result<Response<Bytes>, WireError> {
        tokio::time::sleep(self.latency).await;
        let reply = match self.detour.as_ref().and_then(|Detour(handle)| handle(&mut request)) {
            Some(reply) => Ok(reply),
            None => self.sandbox.call(request).await,
        };
        tokio::time::sleep(self.latency).await;
        reply.map_err(|dropped| match dropped {
            Dropped::Refused => WireError::Unreachable("connection refused".to_owned()),
            Dropped::Reset => WireError::Broken("connection reset".to_owned()),
        })
    }
}

/// Whatever the host, the relay is the sandbox's.
pub(crate) struct SandboxDial(pub Sandbox);

#[async_trait]
impl Dial for SandboxDial {
    async fn dial(&self, _: &str, port: u16, _: bool) -> Result<Box<dyn MailStream>, DialError> {
        Ok(Box::new(self.0.connect_mail(port)))
    }
}
