//! Calls to an outside service: timed out, sorted, and logged without content.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use http::{Request, Response, StatusCode};
use jiff::Timestamp;
use kwit_core::{Problem, billing::Stop, waits::after};
use kwit_outbound::{Wire, retry_after};
use tokio::time::Instant;

use crate::Result;

/// The pause after a 429 that names none, as Stripe's do not.
const DEFAULT_PAUSE: Duration = Duration::from_secs(10);

/// A way to reach the services.
#[derive(Clone)]
pub struct ServiceClient {
    wire: Arc<dyn Wire>,
    timeout: Duration,
}

/// The time during a piece of work that began at a known instant.
#[derive(Clone, Copy)]
pub(crate) struct Stopwatch(Timestamp, Instant);

impl Stopwatch {
    pub fn start(now: Timestamp) -> Self {
        Self(now, Instant::now())
    }

    pub fn now(self) -> Timestamp {
        after(self.0, self.1.elapsed())
    }
}

impl ServiceClient {
    pub fn new(wire: Arc<dyn Wire>, timeout: Duration) -> Self {
        Self { wire, timeout }
    }

    /// Gives any reply but a 429 or a 5xx.
    pub(crate) async fn call(
        &self,
        service: &'static str,
        request: http::Result<Request<Bytes>>,
        clock: Stopwatch,
    ) -> Result<Response<Bytes>> {
        let request = request.map_err(|_| fault(service, "the request could not be made"))?;
        let exchanged = tokio::time::timeout(self.timeout, self.wire.exchange(request)).await;
        let reply = exchanged
            .map_err(|_| fault(service, "no reply in time"))?
            .map_err(|error| fault(service, &error.to_string()))?;
        match reply.status() {
            StatusCode::TOO_MANY_REQUESTS => {
                let asked = retry_after(reply.headers(), clock.now());
                let pause = asked.unwrap_or(DEFAULT_PAUSE).max(Duration::from_secs(1));
                tracing::warn!(service, status = 429, pause_s = pause.as_secs(), "throttled");
                Err(Stop::Throttled(after(clock.now(), pause)))
            }
            status if status.is_server_error() => Err(fault(service, &format!("HTTP {}", status.as_u16()))),
            _ => Ok(reply),
        }
    }
}

pub(crate) fn fault(service: &'static str, cause: &str) -> Stop {
    tracing::warn!(service, cause, "call failed");
    Stop::Later(Box::new(Problem::new(
        "source-unavailable",
        format!("{service} gave no usable answer ({cause})."),
        "Kwit keeps trying. If it lasts, check this server's internet connection.",
    )))
}
