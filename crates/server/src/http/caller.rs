//! Who is calling, whether they may, and whose budget pays.

use std::marker::PhantomData;

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, header, request::Parts},
};
use kwit_core::ClientId;
use kwit_engine::{ApiBudget, ApiKey, Decision, Scope, TenantScope};

use super::{
    ApiError, Reply,
    query::{FromQuery, OfClient, Query},
    store_share,
};
use crate::App;

/// What a route asks of a key.
pub trait Need {
    const SCOPE: Scope;
    const BUDGET: ApiBudget;
    const IS_FREE: bool = false;
}

macro_rules! needs {
    ($($name:ident: $scope:ident,)+) => {$(
        pub struct $name;

        impl Need for $name {
            const SCOPE: Scope = Scope::$scope;
            const BUDGET: ApiBudget = ApiBudget::$name;
        }
    )+};
}

needs! {
    Submit: Submit,
    Read: Read,
    Admin: Admin,
    Care: Read,
    Export: Read,
    Lookup: Read,
}

/// An access point that hands over what it has received. It would take a 429 for a failure.
pub struct Forward;

impl Need for Forward {
    const SCOPE: Scope = Scope::Submit;
    const BUDGET: ApiBudget = ApiBudget::Submit;
    const IS_FREE: bool = true;
}

/// A caller whose key has the scope and whose budget has paid, with the route's parameters.
pub struct Caller<N, Q = ()> {
    pub tenant: TenantScope,
    pub query: Q,
    key: ApiKey,
    need: PhantomData<fn() -> N>,
}

/// A caller on a route whose body or path may name the client. The operator's key has not paid yet.
pub struct Unnamed<N, Q = ()> {
    caller: Caller<N, Q>,
    paid: bool,
}

impl<N, Q> Caller<N, Q> {
    /// For a route that needs a second scope.
    pub fn require(&self, scope: Scope) -> Reply<()> {
        require(&self.key, scope)
    }

    /// For the history, which names the key that decided.
    pub fn decision(&self, note: Option<String>) -> Decision {
        let ApiKey { prefix, label, .. } = &self.key;
        let actor =
            label.as_ref().map_or_else(|| format!("key {prefix}"), |it| format!("key {prefix} ({it})"));
        Decision { actor, note }
    }
}

impl<N, Q> Caller<N, (OfClient, Q)> {
    /// The key's tenant, narrowed to the `client` parameter.
    pub fn within(&self) -> Reply<TenantScope> {
        Ok(self
            .tenant
            .narrow(self.query.0.client.clone())?
            .map_or(TenantScope::Operator, TenantScope::Client))
    }
}

impl<N: Need, Q> Unnamed<N, Q> {
    pub async fn naming(self, app: &App, client: impl FnOnce() -> Option<ClientId>) -> Reply<Caller<N, Q>> {
        if !self.paid {
            spend(app, client().unwrap_or_else(ClientId::local), N::BUDGET).await?;
        }
        Ok(self.caller)
    }
}

impl<N: Need, Q: FromQuery + Send> FromRequestParts<App> for Unnamed<N, Q> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Reply<Self> {
        let key = authorise::<N>(parts, app).await?;
        let query = Query::of(parts);
        let paid = match key.client.clone().or_else(|| query.client()) {
            _ if !app.settings.budgets || N::IS_FREE => true,
            Some(payer) => spend(app, payer, N::BUDGET).await.map(|()| true)?,
            None => false,
        };
        let tenant = TenantScope::of(&key);
        let payer = tenant.acting_for(query.client().as_ref());
        let caller = Caller { tenant, query: query.read()?, key, need: PhantomData };
        app.shares.enter(parts, payer).await?;
        Ok(Self { caller, paid })
    }
}

impl<N: Need, Q: FromQuery + Send> FromRequestParts<App> for Caller<N, Q> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Reply<Self> {
        Unnamed::from_request_parts(parts, app).await?.naming(app, || None).await
    }
}

/// A caller on a route that is paid for only when its answer is not stored.
pub struct Owing<N> {
    payer: ClientId,
    need: PhantomData<fn() -> N>,
}

impl<N: Need> Owing<N> {
    pub async fn pay(self, app: &App) -> Reply<()> {
        if app.settings.budgets { spend(app, self.payer, N::BUDGET).await } else { Ok(()) }
    }
}

impl<N: Need> FromRequestParts<App> for Owing<N> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Reply<Self> {
        let key = authorise::<N>(parts, app).await?;
        let OfClient { client } = Query::of(parts).read()?;
        Ok(Self { payer: TenantScope::of(&key).owner(client)?, need: PhantomData })
    }
}

async fn authorise<N: Need>(parts: &Parts, app: &App) -> Reply<ApiKey> {
    let key = authenticate(parts, app).await?;
    require(&key, N::SCOPE)?;
    store_share::claim(key.client.clone().or_else(|| Query::of(parts).client()), N::BUDGET);
    Ok(key)
}

fn require(key: &ApiKey, scope: Scope) -> Reply<()> {
    let lacks =
        || ApiError::new(StatusCode::FORBIDDEN, "forbidden", format!("This key lacks the `{scope}` scope."));
    key.scopes.contains(&scope).then_some(()).ok_or_else(lacks)
}

async fn authenticate(parts: &Parts, app: &App) -> Reply<ApiKey> {
    let refuse = |detail| ApiError::new(StatusCode::UNAUTHORIZED, "unauthorized", detail);
    let given = parts.headers.get(header::AUTHORIZATION).and_then(|it| it.to_str().ok()?.split_once(' '));
    let Some((_, key)) = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
        return Err(refuse("Send an API key in the header `Authorization: Bearer KEY`."));
    };
    let found = app.engine.authenticate(key.trim()).await?;
    found.ok_or_else(|| refuse("The key is unknown or removed, or its client is disabled."))
}

pub async fn spend(app: &App, payer: ClientId, budget: ApiBudget) -> Reply<()> {
    match app.engine.count_api_call(payer, budget).await {
        Ok(None) => Ok(()),
        Ok(Some(spent)) => {
            let (calls, seconds) = (spent.window.calls, spent.window.seconds);
            let detail = format!("The client's `{budget}` budget of {calls} calls in {seconds} s is spent.");
            Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, "rate-limited", detail).retry_after(spent.wait))
        }
        // With the disk full, invoices and receipts can still be read.
        Err(error) => {
            tracing::warn!(%error, "a call was not counted");
            Ok(())
        }
    }
}
