//! Calls to the platform on behalf of one account.

use bytes::Bytes;
use http::{Method, Request, header};
use jiff::Timestamp;
use kwit_core::{
    Id, Problem, TaxId,
    breaker::Access,
    connector::{Account, Halt, Meter, Permit},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    FrPaSettings, credential::Credential, flows::names_duplicate, logins::Logins, paging::Results, problems,
    token,
};
use crate::{
    Transport,
    oauth::{Style, Token},
    saved::{decode_or_new, encode},
    transport::{Failure, QuotaCharge, Reply, unreachable},
};

pub struct Route {
    pub name: &'static str,
    group: &'static str,
    access: Access,
}

pub const TOKEN: Route = Route { name: "fr-pa token", group: "token", access: Access::Write };
pub const UPLOAD: Route = Route { name: "fr-pa upload", group: "flows", access: Access::Dispatch };
pub const SEARCH: Route = Route { name: "fr-pa search", group: "flows", access: Access::Read };
pub const FLOW: Route = Route { name: "fr-pa flow", group: "flows", access: Access::Read };

impl Route {
    /// No limit is standardised, so calls are not counted. A 429 pauses the whole Flow API.
    pub fn meter(&self, seller: &TaxId) -> Meter {
        Meter { access: Some(self.access), ..Meter::new(seller.as_str(), self.group) }
    }
}

/// A request to the Flow API: a POST if it has a body, and else a GET.
pub struct Call {
    pub route: &'static Route,
    pub path: String,
    pub body: Option<(String, Bytes)>,
}

impl Call {
    pub fn search(query: &Value) -> Self {
        let body = Some(("application/json".to_owned(), query.to_string().into()));
        Self { route: &SEARCH, path: "/flows/search".to_owned(), body }
    }
}

const EXISTS: [&str; 5] = ["already", "duplicate", "déjà", "deja", "doublon"];

/// A 4xx in the platform's own words.
pub struct PlatformError {
    pub status: u16,
    pub code: String,
    message: String,
    request_id: String,
}

impl PlatformError {
    fn read(reply: &Reply, request_id: &str) -> Option<Self> {
        let body: Value = serde_json::from_slice(reply.body()).unwrap_or_default();
        let status = reply.status().as_u16();
        // A gateway in front of the platform may give these two with no body of the contract's.
        let code = body["errorCode"].as_str().map(str::to_owned);
        let code = code.or_else(|| matches!(status, 401 | 413).then(|| format!("HTTP {status}")))?;
        let message = body["errorMessage"].as_str().unwrap_or_default().to_owned();
        Some(Self { status, code, message, request_id: request_id.to_owned() })
    }

    /// Some platforms use one code for every upload that they turn down, and say the rest in words.
    pub fn is_duplicate(&self) -> bool {
        let words = self.message.to_lowercase();
        names_duplicate(&self.code)
            || (self.code == "CREATE_ERROR" && EXISTS.iter().any(|it| words.contains(it)))
    }

    fn halt(self, call: &Call) -> Halt {
        match self.status {
            // One flow that is withheld says nothing about the credential.
            401 | 403 if call.body.is_some() => problems::halt(self.behind(problems::no_access())),
            _ => Halt::Unavailable(Box::new(self.behind(problems::read_refused()))),
        }
    }

    pub fn behind(self, problem: Problem) -> Problem {
        Problem { trace_id: Some(self.request_id), ..problem.quoting(self.code, self.message) }
    }
}

/// Losing it costs a login.
#[derive(Default, Serialize, Deserialize)]
struct State {
    /// The credential and addresses that the rest belongs to, so no token reaches another platform.
    stamp: String,
    token: Option<Token>,
    style: Style,
    /// The Flow API has answered a search.
    checked: bool,
}

/// One step's view of an account. Steps run side by side, so whoever changes the state first takes the
/// account's lock in [`Logins`], and reads the state afresh.
pub struct Client<'a> {
    pub transport: &'a Transport,
    pub token_url: &'a str,
    url: &'a str,
    logins: &'a Logins,
    pub account: Account<'a>,
    pub credential: Credential,
    state: State,
}

impl<'a> Client<'a> {
    pub fn new(
        transport: &'a Transport,
        settings: &'a FrPaSettings,
        logins: &'a Logins,
        account: Account<'a>,
    ) -> Result<Self, Halt> {
        let (Some(token_url), Some(url)) = (&settings.token_url, &settings.url) else {
            return Err(problems::halt(problems::platform_not_set()));
        };
        let credential =
            Credential::read(account.credential).map_err(|flaw| problems::halt(problems::unusable(flaw)))?;
        let stamp = format!("{} {token_url} {url}", account.credential_stamp);
        let (url, state) = (url.trim_end_matches('/'), State { stamp, ..State::default() });
        let mut client = Self { transport, token_url, url, logins, account, credential, state };
        client.reload().map(|()| client)
    }

    pub async fn log_in(&mut self) -> Result<(), Halt> {
        let (token, style) = token::fetch(self, self.state.style).await?;
        (self.state.token, self.state.style) = (Some(token), style);
        self.save().await
    }

    /// Gets a token and, before the first upload, makes sure that a lost answer could be looked up.
    pub async fn get_ready(&mut self) -> Result<(), Halt> {
        self.renew_if_due().await?;
        if self.state.checked { Ok(()) } else { self.check_access().await }
    }

    pub async fn check_access(&mut self) -> Result<(), Halt> {
        let query = json!({"limit": 1, "where": {"updatedAfter": self.account.now()}});
        self.call(&Call::search(&query), Results::read).await?;
        let _lock = self.logins.lock(self.account).await;
        self.reload()?;
        self.state.checked = true;
        self.save().await
    }

    /// Makes a call that changes nothing, and halts if it is refused.
    pub async fn call<T>(&mut self, call: &Call, read: impl Fn(&Reply) -> Option<T>) -> Result<T, Halt> {
        self.ask(call, read).await?.map_err(|refusal| refusal.halt(call))
    }

    /// Makes a call that changes nothing. A token that is refused is renewed, once.
    pub async fn ask<T>(
        &mut self,
        call: &Call,
        read: impl Fn(&Reply) -> Option<T>,
    ) -> Result<Result<T, PlatformError>, Halt> {
        let meter = call.route.meter(self.account.seller);
        self.renew_if_due().await?;
        let mut answer = self.exchange(QuotaCharge::Take(meter.clone()), call, &read).await?;
        if answer.as_ref().is_err_and(|refusal| refusal.status == 401) {
            self.renew().await?;
            answer = self.exchange(QuotaCharge::Take(meter), call, &read).await?;
        }
        Ok(answer)
    }

    /// Makes the irreversible call: once, and at once, with the token that preparing left.
    pub async fn commit<T>(
        &mut self,
        permit: Permit,
        call: &Call,
        read: impl FnOnce(&Reply) -> Option<T>,
    ) -> Result<Result<T, PlatformError>, Failure> {
        let answer = self.exchange(QuotaCharge::Granted(permit.into_grant()), call, read).await?;
        if answer.as_ref().is_err_and(|refusal| refusal.status == 401) {
            // The answer is evidence even if the lease has gone, and the next call finds this out again.
            self.retire_token().await.ok();
        }
        Ok(answer)
    }

    async fn renew_if_due(&mut self) -> Result<(), Halt> {
        match &self.state.token {
            Some(token) if self.account.now() < token.renew_at => Ok(()),
            _ => self.renew().await,
        }
    }

    /// Replaces this step's token. Of the steps that need a new one, the first logs in for all.
    async fn renew(&mut self) -> Result<(), Halt> {
        let mut failure = self.logins.lock(self.account).await;
        if self.reload_is_news()?
            && self.state.token.as_ref().is_some_and(|it| self.account.now() < it.renew_at)
        {
            return Ok(());
        }
        if let Some(halt) = &*failure {
            return Err(halt.clone());
        }
        let renewed = self.log_in().await;
        *failure = renewed.clone().err().filter(|halt| !matches!(halt, Halt::Interrupted));
        renewed
    }

    /// Has the next step log in, unless another has done so since this one's token was refused.
    async fn retire_token(&mut self) -> Result<(), Halt> {
        let _lock = self.logins.lock(self.account).await;
        if self.reload_is_news()? {
            return Ok(());
        }
        self.state.token.iter_mut().for_each(|token| token.renew_at = Timestamp::UNIX_EPOCH);
        self.state.checked = false;
        self.save().await
    }

    /// Reloads the state, and says whether another step has replaced or retired the token.
    fn reload_is_news(&mut self) -> Result<bool, Halt> {
        let own = self.state.token.take();
        self.reload()?;
        let name = |token: &Token| (token.value.expose().clone(), token.renew_at);
        Ok(own.as_ref().map(name) != self.state.token.as_ref().map(name))
    }

    fn reload(&mut self) -> Result<(), Halt> {
        let saved: State = decode_or_new(&self.account.journal.state())?;
        if saved.stamp == self.state.stamp {
            self.state = saved;
        }
        Ok(())
    }

    async fn save(&self) -> Result<(), Halt> {
        self.account.journal.save_state(encode(&self.state)).await
    }

    async fn exchange<T>(
        &self,
        charge: QuotaCharge,
        call: &Call,
        read: impl FnOnce(&Reply) -> Option<T>,
    ) -> Result<Result<T, PlatformError>, Failure> {
        let request_id = Id::new(self.account.now(), self.account.random).to_string();
        let mut request =
            Request::builder().uri(format!("{}{}", self.url, call.path)).header("request-id", &request_id);
        if let Some(token) = &self.state.token {
            request = request.header(header::AUTHORIZATION, format!("Bearer {}", token.value.expose()));
        }
        if let Some(company) = &self.credential.organization_id {
            request = request.header("organization-id", company);
        }
        let request = match &call.body {
            Some((media_type, body)) => {
                request.method(Method::POST).header(header::CONTENT_TYPE, media_type).body(body.clone())
            }
            None => request.body(Bytes::new()),
        };
        let mut request = request.map_err(|error| unreachable(&error.to_string()))?;
        request.headers_mut().extend(self.credential.header.clone());
        let read = |reply: &Reply| {
            if reply.status().is_success() {
                read(reply).map(Ok)
            } else {
                PlatformError::read(reply, &request_id).map(Err)
            }
        };
        self.transport.call(call.route.name, self.account.quota, charge, request, read).await
    }
}
