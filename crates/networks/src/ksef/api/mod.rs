//! Calls to KSeF on behalf of one account.

mod refusal;
pub mod replies;
pub mod routes;

use std::collections::BTreeMap;

use bytes::Bytes;
use http::{Request, header};
use jiff::Timestamp;
use kwit_core::{
    Environment, Secret, TaxId,
    connector::{Account, Answer, Grant, Halt, Permit},
    waits::between,
};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::refusal::{CallError, KsefError, code};
use self::{
    replies::{Page, Row, Session},
    routes::Route,
};
use super::{
    Ksef,
    auth::{self, credential::Context},
    problems,
    state::State,
};
use crate::{
    Transport,
    credential_values::CredentialValues,
    saved::{decode_or_new, encode},
    transport::{Failure, QuotaCharge, Reply, unreachable},
};

const PAGE_SIZE: u32 = 1000;
/// Ten pages hold a full session. A list that goes on past this is going round in circles.
const MAX_PAGES: usize = 100;

/// A request, apart from its host and token.
pub struct Call {
    route: &'static Route,
    path: String,
    body: Option<(&'static str, Bytes)>,
    continuation: Option<String>,
}

impl Call {
    pub fn to(route: &'static Route, path: impl Into<String>) -> Self {
        Self { route, path: path.into(), body: None, continuation: None }
    }

    pub fn json(self, body: &Value) -> Self {
        self.json_text(body.to_string())
    }

    /// For a body with amounts, which a `Value` would hold as floats.
    pub fn json_text(self, body: String) -> Self {
        Self { body: Some(("application/json", body.into())), ..self }
    }

    pub fn continuing(self, continuation: Option<String>) -> Self {
        Self { continuation, ..self }
    }

    pub fn xml(self, body: String) -> Self {
        Self { body: Some(("application/xml", body.into())), ..self }
    }
}

/// Reads a JSON reply.
pub fn json<T: DeserializeOwned>(reply: &Reply) -> Option<T> {
    serde_json::from_slice(reply.body()).ok()
}

/// Reads a reply whose status says it all.
pub fn empty(_: &Reply) -> Option<()> {
    Some(())
}

/// Which of a session's invoices to list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum List {
    All,
    Failed,
}

/// One step's view of an account.
pub struct Client<'a> {
    pub transport: &'a Transport,
    pub url: &'a str,
    environment: Environment,
    pub account: Account<'a>,
    /// The taxpayer that its calls are counted for.
    pub context: TaxId,
    pub state: State,
    saved: Secret<Vec<u8>>,
}

impl<'a> Client<'a> {
    pub fn new(
        Ksef { transport, url, environment, .. }: &'a Ksef,
        account: Account<'a>,
    ) -> Result<Self, Halt> {
        let mut state: State = decode_or_new(&account.journal.state())?;
        state.adopt(account.credential_stamp, account.now());
        // A credential that cannot be read is refused at its login.
        let context = Context::read(CredentialValues(account.credential));
        let context = context.map_or_else(|_| account.seller.clone(), |it| it.taxpayer);
        Ok(Self { transport, url, environment: *environment, account, context, saved: encode(&state), state })
    }

    pub fn now(&self) -> Timestamp {
        self.account.now()
    }

    /// Makes the state durable, if it has changed.
    pub async fn save(&mut self) -> Result<(), Halt> {
        let encoded = encode(&self.state);
        if encoded != self.saved {
            self.account.journal.save_state(encoded.clone()).await?;
            self.saved = encoded;
        }
        Ok(())
    }

    /// Ends a step. What it learnt is kept even if it was halted.
    pub async fn finish<T>(&mut self, result: Result<T, Halt>) -> Result<T, Halt> {
        if matches!(result, Err(Halt::Credential { .. })) {
            // A token carries the permissions of its login, so mended ones need a new login.
            self.state.tokens = None;
        }
        self.save().await?;
        result
    }

    /// Makes a call as the account. A token that is refused is renewed, once.
    pub async fn call<T>(&mut self, call: &Call, read: impl Fn(&Reply) -> Option<T>) -> Result<T, CallError> {
        let token = auth::access_token(self).await?;
        match self.call_with(Some(&token), call, &read).await {
            Err(error) if error.is_status(401) => self.state.expire_access_token(),
            result => return result,
        }
        let token = auth::access_token(self).await?;
        let result = self.call_with(Some(&token), call, &read).await;
        if result.as_ref().is_err_and(|error| error.is_status(401)) {
            self.state.tokens = None;
        }
        result
    }

    /// Makes a call with the given token, or none.
    pub async fn call_with<T>(
        &self,
        token: Option<&Secret<String>>,
        call: &Call,
        read: impl FnOnce(&Reply) -> Option<T>,
    ) -> Result<T, CallError> {
        self.exchange(QuotaCharge::Take(call.route.meter(&self.context)), token, call, read).await
    }

    /// Makes the irreversible call: once, and at once, with the token that preparing left.
    pub async fn commit<T>(
        &mut self,
        permit: Permit,
        call: &Call,
        read: impl FnOnce(&Reply) -> Option<T>,
    ) -> Result<T, CallError> {
        self.call_once(permit.into_grant(), call, read).await
    }

    /// Makes a call whose grant has been taken, and neither logs in nor repeats it.
    pub async fn call_once<T>(
        &mut self,
        grant: Grant,
        call: &Call,
        read: impl FnOnce(&Reply) -> Option<T>,
    ) -> Result<T, CallError> {
        let token = self.state.tokens.as_ref().map(|tokens| &tokens.access);
        let result = self.exchange(QuotaCharge::Granted(grant), token, call, read).await;
        if result.as_ref().is_err_and(|error| error.is_status(401)) {
            self.state.expire_access_token();
        }
        result
    }

    /// Follows a signed link. Links come by the thousand and are not counted, so none takes a grant,
    /// which is a write to the store. A 429 still pauses them all, for every node.
    pub async fn follow<T>(
        &self,
        route: &'static Route,
        request: Request<Bytes>,
        read: impl FnOnce(&Reply) -> Option<T>,
    ) -> Result<T, Failure> {
        let (quota, meter, now) = (self.account.quota, route.meter(&self.context), self.now());
        if let Some(until) = quota.outlook(&meter).await.map_err(Failure::Halted)?.paused_until {
            return Err(Failure::Halted(Halt::WaitUntil(until)));
        }
        match self.transport.follow(route.name, now, request, read).await {
            Err(Failure::Halted(Halt::Throttled(until))) => {
                let grant = Grant { meter, entry: None, subject_entry: None, granted_at: now };
                let stored = quota.settle(grant, Answer::Throttled(between(now, until))).await;
                Err(Failure::Halted(Halt::Throttled(stored.unwrap_or(until))))
            }
            result => result,
        }
    }

    async fn exchange<T>(
        &self,
        charge: QuotaCharge,
        token: Option<&Secret<String>>,
        call: &Call,
        read: impl FnOnce(&Reply) -> Option<T>,
    ) -> Result<T, CallError> {
        let mut request = Request::builder()
            .method(call.route.method.clone())
            .uri(format!("{}{}", self.url, call.path))
            .header("x-error-format", "problem-details");
        if let Some(token) = token {
            request = request.header(header::AUTHORIZATION, format!("Bearer {}", token.expose()));
        }
        // Production always checks the ids in an invoice. The test system does so only when asked.
        if self.environment == Environment::Test
            && ["/sessions/online", "/sessions/batch"].contains(&&*call.path)
        {
            request = request.header("x-ksef-feature", "subject-identifier-validation");
        }
        if let Some(continuation) = &call.continuation {
            request = request.header("x-continuation-token", continuation);
        }
        let request = match &call.body {
            Some((media_type, body)) => request.header(header::CONTENT_TYPE, *media_type).body(body.clone()),
            // Some front ends answer 411 to a POST that states no length.
            None if call.route.method == http::Method::POST => {
                request.header(header::CONTENT_LENGTH, 0).body(Bytes::new())
            }
            None => request.body(Bytes::new()),
        };
        let request = request.map_err(|error| CallError::Failed(unreachable(&error.to_string())))?;
        let read = |reply: &Reply| {
            if reply.status() == call.route.success {
                read(reply).map(Ok)
            } else {
                KsefError::read(reply).map(Err)
            }
        };
        let answer = self.transport.call(call.route.name, self.account.quota, charge, request, read).await;
        answer.map_err(CallError::Failed)?.map_err(CallError::Refused)
    }

    pub async fn session(&mut self, session: &str) -> Result<Session, CallError> {
        self.call(&Call::to(&routes::SESSION_STATUS, format!("/sessions/{session}")), json).await
    }

    /// One page of a session's invoices. Its token is `None` on the last.
    pub async fn page(&mut self, session: &str, list: List, from: Option<String>) -> Result<Page, CallError> {
        let which = if list == List::Failed { "/failed" } else { "" };
        let path = format!("/sessions/{session}/invoices{which}?pageSize={PAGE_SIZE}");
        let call = Call::to(&routes::SESSION_INVOICES, path).continuing(from.clone());
        let mut page: Page = self.call(&call, json).await?;
        page.continuation_token.take_if(|next| next.is_empty() || from.as_ref() == Some(next));
        Ok(page)
    }

    /// All of a session's invoices, each once, even if the pages shifted as they were read.
    pub async fn rows(&mut self, session: &str) -> Result<Vec<Row>, CallError> {
        let (mut rows, mut from) = (BTreeMap::new(), None);
        for _ in 0..MAX_PAGES {
            let page = self.page(session, List::All, from).await?;
            rows.extend(page.invoices.into_iter().map(|row| (row.reference_number.clone(), row)));
            from = page.continuation_token;
            if from.is_none() {
                return Ok(rows.into_values().collect());
            }
        }
        Err(problems::unavailable(problems::senseless("the session's list of invoices does not end")).into())
    }
}
