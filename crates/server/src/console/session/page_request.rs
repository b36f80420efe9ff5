//! One request from someone who is signed in.

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, request::Parts},
};
use jiff::Timestamp;
use kwit_core::{ClientId, Sha256};
use kwit_engine::{ApiKey, Decision, Engine, Error, Paging, Scope, TenantScope};
use maud::{Markup, html};

use crate::console::{Result, form::Form, ui::Failure};

const PAGE_SIZE: u32 = 50;
const TOKEN_FIELD: &str = "csrf";

#[derive(Clone)]
pub(in crate::console) struct PageRequest {
    pub engine: Engine,
    pub key: ApiKey,
    /// The query of a `GET`, or the body of a `POST`.
    pub form: Form,
    pub now: Timestamp,
    tenant: TenantScope,
    /// Proves that a form came from one of this session's own pages.
    form_token: String,
}

impl PageRequest {
    pub(super) fn new(engine: Engine, key: ApiKey, session: &str) -> Self {
        Self {
            tenant: TenantScope::of(&key),
            now: engine.now(),
            form: Form::default(),
            form_token: Sha256::of(format!("form:{session}").as_bytes()).to_string(),
            engine,
            key,
        }
    }

    /// The engine does nothing without a tenant, and a handler gets one only by naming the scope that it
    /// needs.
    pub fn tenant(&self, scope: Scope) -> Result<&TenantScope> {
        if self.may(scope) {
            return Ok(&self.tenant);
        }
        let message = format!("This needs a key with the `{scope}` scope. Sign in with one that has it.");
        Err(Failure::new(StatusCode::FORBIDDEN, message))
    }

    pub fn may(&self, scope: Scope) -> bool {
        self.key.scopes.contains(&scope)
    }

    pub fn is_operator(&self) -> bool {
        self.tenant == TenantScope::Operator
    }

    /// How the key is named on the page and in an invoice's history.
    pub fn name(&self) -> String {
        match &self.key.label {
            Some(label) => format!("{label} ({}…)", self.key.prefix),
            None => format!("{}…", self.key.prefix),
        }
    }

    pub fn decision(&self) -> Decision {
        Decision { actor: self.name(), note: self.form.text("note") }
    }

    pub fn paging(&self) -> Paging {
        Paging { cursor: self.form.text("cursor"), limit: Some(PAGE_SIZE) }
    }

    /// The clients that the operator can choose between. A bound key has no choice.
    pub async fn client_choices(&self) -> Result<Vec<ClientId>> {
        let (mut names, mut paging) = (Vec::new(), Paging::first(Paging::MAX_LIMIT));
        while self.is_operator() {
            let page = self.engine.clients(&self.tenant).list(paging.clone()).await?;
            names.extend(page.items.into_iter().map(|client| client.name));
            let Some(next) = page.next else { break };
            paging.cursor = Some(next);
        }
        Ok(names)
    }

    /// Goes into every form that is posted.
    pub fn token(&self) -> Markup {
        html! { input type="hidden" name=(TOKEN_FIELD) value=(self.form_token); }
    }

    /// Compares hashes, so that the time taken says nothing about the token.
    /// The token leaves the form, so that no link made from the form carries it.
    pub(super) fn take_own_token(&mut self) -> bool {
        let sent = self.form.take(TOKEN_FIELD).unwrap_or_default();
        Sha256::of(sent.as_bytes()) == Sha256::of(self.form_token.as_bytes())
    }
}

impl<S: Sync> FromRequestParts<S> for PageRequest {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        parts.extensions.remove().ok_or_else(|| Error::Internal("a console route is outside the gate").into())
    }
}
