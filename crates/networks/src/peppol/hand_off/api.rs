//! Calls to an access point that takes its key in a header.

use bytes::Bytes;
use http::{HeaderValue, Method, Request, header};
use kwit_core::{
    Problem, Secret,
    connector::{Account, Halt, Meter, Outcome, Permit, Receipt},
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;

use super::problems;
use crate::{
    Transport,
    peppol::{carrier::Via, credential::Credential, lookup, problems::halt},
    transport::{Failure, QuotaCharge, Reply, halted_outcome},
};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
const MOST_WORDS: usize = 2000;

pub struct Api<'a> {
    transport: &'a Transport,
    account: Account<'a>,
    via: Via,
    base: &'a str,
    key: (&'static str, Secret<String>),
}

impl<'a> Api<'a> {
    pub fn new(
        transport: &'a Transport,
        account: Account<'a>,
        via: Via,
        base: &'a str,
        key_header: &'static str,
    ) -> Result<Self, Halt> {
        Ok(Self { transport, account, via, base, key: (key_header, Credential::of(account)?.api_key) })
    }

    /// The breaker hears of hand-overs alone: each one that fails unclearly may need a person.
    pub fn hand_over_meter(&self) -> Meter {
        self.via.dispatch_meter(self.account.seller, lookup::host(self.base))
    }

    pub async fn get<T>(
        &self,
        route: &'static str,
        path: &str,
        read: impl FnOnce(&Reply) -> Option<T>,
    ) -> Result<T, Halt> {
        self.repeatable(Method::GET, route, path, read).await
    }

    /// A call with no body, which may be made any number of times.
    pub async fn repeatable<T>(
        &self,
        method: Method,
        route: &'static str,
        path: &str,
        read: impl FnOnce(&Reply) -> Option<T>,
    ) -> Result<T, Halt> {
        let charge = QuotaCharge::Take(self.via.meter(self.account.seller));
        let request = self.request(method, path).body(Bytes::new());
        self.call(route, charge, request, read).await?.map_err(|refusal| halt(*refusal))
    }

    /// The irreversible call. An error is the outcome of one that `read` had no word on.
    pub async fn hand_over<T>(
        &self,
        route: &'static str,
        permit: Permit,
        path: &str,
        (media_type, body): (&'static str, Bytes),
        read: impl FnOnce(&Reply) -> Option<T>,
    ) -> Result<T, Box<Outcome>> {
        let request = self.request(Method::POST, path).header(header::CONTENT_TYPE, media_type).body(body);
        // Whoever says one of these has not taken the document, be it the access point or its proxy.
        let read = |reply: &Reply| match reply.status().as_u16() {
            403 => Some(Err(quoting(problems::refused(), reply))),
            413 => Some(Err(problems::too_large())),
            _ => read(reply).map(Ok),
        };
        let outcome = match self.call(route, QuotaCharge::Granted(permit.into_grant()), request, read).await {
            Ok(Ok(Ok(answer))) => return Ok(answer),
            Ok(Ok(Err(problem))) => Outcome::Refused(problem),
            Ok(Err(problem)) | Err(Failure::Unreachable(problem)) => Outcome::NotSent(*problem),
            Err(Failure::Halted(halt)) => halted_outcome(halt),
            Err(Failure::Unclear(problem)) => Outcome::Unknown(*problem),
        };
        Err(Box::new(outcome))
    }

    fn request(&self, method: Method, path: &str) -> http::request::Builder {
        let mut key = HeaderValue::from_str(self.key.1.expose()).unwrap_or(HeaderValue::from_static(""));
        key.set_sensitive(true);
        Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.base))
            .header(self.key.0, key)
            .header(header::ACCEPT, "application/json")
    }

    /// The inner error is a refusal of the key.
    async fn call<T>(
        &self,
        route: &'static str,
        charge: QuotaCharge,
        request: http::Result<Request<Bytes>>,
        read: impl FnOnce(&Reply) -> Option<T>,
    ) -> Result<Result<T, Box<Problem>>, Failure> {
        let request = request.map_err(|error| crate::transport::unreachable(&error.to_string()))?;
        let read = |reply: &Reply| match reply.status().as_u16() {
            401 => Some(Err(Box::new(quoting(problems::key_refused(), reply)))),
            _ => read(reply).map(Ok),
        };
        self.transport.call(route, self.account.quota, charge, request, read).await
    }
}

/// As one segment of a path, or one value of a query.
pub fn escape(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub fn json<T: DeserializeOwned>(reply: &Reply) -> Option<T> {
    serde_json::from_slice(reply.body()).ok()
}

pub fn receipt(bytes: Bytes) -> Receipt {
    Receipt { media_type: "application/json".to_owned(), bytes }
}

/// Adds the reply's status and words.
pub fn quoting(problem: Problem, reply: &Reply) -> Problem {
    let words = json(reply).unwrap_or_else(|| String::from_utf8_lossy(reply.body()).into_owned());
    problem.quoting(format!("HTTP {}", reply.status().as_u16()), shortened(&words))
}

pub fn shortened(words: &str) -> &str {
    &words[..words.floor_char_boundary(MOST_WORDS)]
}
