//! The one way to call a network: metered, timed out, classified and logged without content.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use http::{Request, Response, StatusCode};
use jiff::Timestamp;
use kwit_core::{
    Problem,
    connector::{Answer, Grant, Halt, Meter, Outcome, Quota},
    waits::after,
};
use kwit_outbound::{Wire, WireError, retry_after};

/// The pause after a 429 that names none.
const DEFAULT_PAUSE: Duration = Duration::from_secs(60);
/// An upload or a download gets the timeout once more for each this many bytes.
const BYTES_PER_TIMEOUT: usize = 2_000_000;

/// The problem's code after a 403 that is not in the network's own words.
pub(crate) const SHUT_OUT: &str = "address-blocked";

pub(crate) type Reply = Response<Bytes>;

/// Makes calls for every connector.
#[derive(Clone)]
pub struct Transport {
    wire: Arc<dyn Wire>,
    timeout: Duration,
    reads_faults: bool,
}

/// On a request for a signed link: how large a file it leads to.
#[derive(Clone, Copy)]
pub(crate) struct ExpectedBytes(pub usize);

/// How a call is charged to its quota.
pub(crate) enum QuotaCharge {
    Take(Meter),
    /// Taken already, as the attempts were recorded.
    Granted(Grant),
}

/// A call that brought no answer from the network itself.
#[derive(Debug, Clone)]
pub enum Failure {
    /// The limiter stopped it, or the network answered 429. It had no effect.
    Halted(Halt),
    /// No connection was made. It had no effect.
    Unreachable(Box<Problem>),
    /// It may or may not have had its effect.
    Unclear(Box<Problem>),
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Halted(halt) => halt,
            Failure::Unreachable(problem) | Failure::Unclear(problem) => Self::Unavailable(problem),
        }
    }
}

/// What became of an attempt whose call was [halted](Failure::Halted). Only a 429 is the network's
/// doing.
pub(crate) fn halted_outcome(halt: Halt) -> Outcome {
    match halt {
        Halt::Throttled(_) => Outcome::Throttled,
        Halt::Unavailable(problem) | Halt::Credential { problem, .. } => Outcome::NotSent(*problem),
        _ => Outcome::NotSent(Problem::new(
            "held-up",
            "Kwit was held up just before the call, and did not make it.",
            "Nothing: it goes again. If this recurs, look for an overloaded host or database.",
        )),
    }
}

impl Transport {
    pub fn new(wire: Arc<dyn Wire>, timeout: Duration) -> Self {
        Self { wire, timeout, reads_faults: false }
    }

    /// For a protocol whose own answers may come with a 5xx, which `read` then sees too.
    pub(crate) fn reading_faults(self) -> Self {
        Self { reads_faults: true, ..self }
    }

    /// Waits `times` as long for a reply. The limiter does not reckon with that, so it is for calls
    /// that are not counted.
    pub(crate) fn with_patience(&self, times: u32) -> Self {
        Self { timeout: self.timeout.saturating_mul(times), ..self.clone() }
    }

    /// The same, for a protocol that gives its peers `least` to answer.
    pub(crate) fn waiting_at_least(&self, least: Duration) -> Self {
        Self { timeout: self.timeout.max(least), ..self.clone() }
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.timeout
    }

    /// Makes one metered call. `read` returns `None` for a reply that is not the network's own,
    /// such as a firewall's page. It never sees a 429 or a 5xx.
    pub(crate) async fn call<T>(
        &self,
        route: &'static str,
        quota: &dyn Quota,
        charge: QuotaCharge,
        request: Request<Bytes>,
        read: impl FnOnce(&Reply) -> Option<T>,
    ) -> Result<T, Failure> {
        let grant = match charge {
            QuotaCharge::Take(meter) => quota.take(meter).await.map_err(Failure::Halted)?,
            QuotaCharge::Granted(grant) => grant,
        };
        quota.confirm(&grant).await.map_err(Failure::Halted)?;
        let (answer, result) = self.exchange(route, request, grant.granted_at, read).await;
        match quota.settle(grant, answer).await {
            Some(until) if matches!(answer, Answer::Throttled(_)) => {
                Err(Failure::Halted(Halt::Throttled(until)))
            }
            _ => result,
        }
    }

    /// Follows a signed link, which no quota covers and no breaker should hear of.
    pub(crate) async fn follow<T>(
        &self,
        route: &'static str,
        now: Timestamp,
        request: Request<Bytes>,
        read: impl FnOnce(&Reply) -> Option<T>,
    ) -> Result<T, Failure> {
        self.exchange(route, request, now, read).await.1
    }

    async fn exchange<T>(
        &self,
        route: &'static str,
        request: Request<Bytes>,
        now: Timestamp,
        read: impl FnOnce(&Reply) -> Option<T>,
    ) -> (Answer, Result<T, Failure>) {
        // Metered calls keep to the plain timeout, which the limiter reckons with.
        let bytes = match request.extensions().get() {
            Some(ExpectedBytes(bytes)) => *bytes,
            None if request.method() == http::Method::PUT => request.body().len(),
            None => 0,
        };
        let rounds = bytes / BYTES_PER_TIMEOUT;
        let timeout = self.timeout.saturating_mul(1 + rounds as u32);
        let exchanged = tokio::time::timeout(timeout, self.wire.exchange(request)).await;
        let reply =
            match exchanged.unwrap_or_else(|_| Err(WireError::Broken(format!("no reply in {timeout:?}")))) {
                Ok(reply) => reply,
                Err(error) => {
                    tracing::warn!(route, %error, "call failed");
                    return match error {
                        WireError::Unreachable(cause) => (Answer::Unreachable, Err(unreachable(&cause))),
                        WireError::Broken(cause) => (Answer::Silence, Err(silence(&cause))),
                    };
                }
            };

        let (status, trace_id) = (reply.status(), trace_id(&reply));
        if let Some(warning) = header(&reply, "x-system-warning") {
            tracing::warn!(route, warning, "the network sent a warning");
        }
        if status == StatusCode::TOO_MANY_REQUESTS {
            let pause =
                retry_after(reply.headers(), now).unwrap_or(DEFAULT_PAUSE).max(Duration::from_secs(1));
            tracing::warn!(route, status = 429, trace_id, pause_s = pause.as_secs(), "throttled");
            return (Answer::Throttled(pause), Err(Failure::Halted(Halt::Throttled(after(now, pause)))));
        }
        if let Some(value) = (self.reads_faults || !status.is_server_error()).then(|| read(&reply)).flatten()
        {
            tracing::debug!(route, status = status.as_u16(), trace_id, "call answered");
            return (Answer::Replied, Ok(value));
        }
        tracing::warn!(route, status = status.as_u16(), trace_id, "unusable reply");
        let (answer, problem) = if status == StatusCode::FORBIDDEN {
            (Answer::ShutOut, shut_out())
        } else {
            (Answer::Fault, fault(status))
        };
        let network_code = Some(format!("HTTP {}", status.as_u16()));
        (answer, Err(Failure::Unclear(Box::new(Problem { network_code, trace_id, ..problem }))))
    }
}

pub(crate) fn header<'a>(reply: &'a Reply, name: &str) -> Option<&'a str> {
    std::str::from_utf8(reply.headers().get(name)?.as_bytes()).ok()
}

pub(crate) fn is_html(reply: &Reply) -> bool {
    header(reply, "content-type").is_some_and(|it| it.contains("html"))
}

/// From an error's problem details.
pub(crate) fn trace_id(reply: &Reply) -> Option<String> {
    #[derive(serde::Deserialize)]
    struct Traced {
        #[serde(rename = "traceId")]
        trace_id: String,
    }
    if reply.status().is_success() {
        return None;
    }
    serde_json::from_slice(reply.body()).ok().map(|traced: Traced| traced.trace_id)
}

pub(crate) fn unreachable(cause: &str) -> Failure {
    Failure::Unreachable(Box::new(Problem::new(
        "network-unreachable",
        format!("Kwit could not connect to the network ({cause})."),
        "Kwit keeps trying. If it lasts, check this server's internet connection and the network's address in the settings.",
    )))
}

fn silence(cause: &str) -> Failure {
    Failure::Unclear(Box::new(Problem::new(
        "no-reply",
        format!("The network's answer did not arrive ({cause})."),
        "Nothing to do. Kwit asks what became of the call before it sends anything again.",
    )))
}

fn fault(status: StatusCode) -> Problem {
    let message = if status.is_server_error() {
        "The network reported a fault on its side."
    } else {
        "The answer was not one that the network gives. A proxy or firewall may have answered in its place."
    };
    Problem::new("network-fault", message, "Kwit keeps trying. If it lasts, look for an announced outage.")
}

fn shut_out() -> Problem {
    Problem::new(
        SHUT_OUT,
        "A firewall refuses calls from this server's address. The credential is not at fault.",
        "Kwit keeps trying. If it lasts, ask the network's support to unblock the address.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Canned(u16, &'static [(&'static str, &'static str)], &'static str);

    #[async_trait::async_trait]
    impl Wire for Canned {
        async fn exchange(&self, _: Request<Bytes>) -> Result<Reply, WireError> {
            if self.0 == 0 {
                std::future::pending::<()>().await;
            }
            let reply =
                self.1.iter().fold(Response::builder(), |reply, (name, value)| reply.header(*name, *value));
            Ok(reply.status(self.0).body(self.2.into()).unwrap())
        }
    }

    async fn answer(wire: Canned) -> Answer {
        let transport = Transport::new(Arc::new(wire), Duration::from_millis(1));
        let read = |reply: &Reply| reply.body().starts_with(b"{").then_some(());
        transport.exchange("test", Request::default(), Timestamp::UNIX_EPOCH, read).await.0
    }

    #[tokio::test]
    async fn only_the_networks_own_words_count_as_a_reply() {
        assert_eq!(answer(Canned(200, &[], "{}")).await, Answer::Replied);
        assert_eq!(answer(Canned(403, &[], "{}")).await, Answer::Replied);
        assert_eq!(answer(Canned(500, &[], "{}")).await, Answer::Fault);
        assert_eq!(answer(Canned(200, &[], "<html>")).await, Answer::Fault);
        assert_eq!(answer(Canned(403, &[], "<html>")).await, Answer::ShutOut);
        assert_eq!(answer(Canned(0, &[], "")).await, Answer::Silence);
    }

    #[tokio::test]
    async fn retry_after_is_taken_whole_in_either_form() {
        let pause = |seconds| Answer::Throttled(Duration::from_secs(seconds));
        assert_eq!(answer(Canned(429, &[("retry-after", "3000")], "")).await, pause(3000));
        assert_eq!(answer(Canned(429, &[], "")).await, pause(60));
        let dated =
            &[("date", "Fri, 25 Dec 2026 10:00:00 GMT"), ("retry-after", "Fri, 25 Dec 2026 10:02:00 GMT")];
        assert_eq!(answer(Canned(429, dated, "")).await, pause(120));
    }
}
