//! One request from someone who is signed in.

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, request::Parts},
};
use jiff::Timestamp;
use kwit_core::{ClientId, Sha256};
use kwit_engine::{ApiKey, Decision, Engine, Error, Paging, Scope, TenantScope, all_pages};
use maud::{Markup, html};

use crate::console::{
    Result,
    form::Form,
    ui::{Failure, names},
};

const PAGE_SIZE: u32 = 50;
const TOKEN_FIELD: &str = "csrf";
const ONCE_FIELD: &str = "once";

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
        let message = t!(
            "This needs a key with the scope “{scope}”. Sign in with one that has it.",
            scope = names::scope(scope).0
        );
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
        if !self.is_operator() {
            return Ok(Vec::new());
        }
        let all = all_pages(|paging| self.engine.clients(&self.tenant).list(paging)).await?;
        Ok(all.into_iter().filter(|client| !client.erasing).map(|client| client.name).collect())
    }

    /// Goes into a form that makes a secret. Its answer cannot be a redirect, so a reload would send it again.
    pub fn once(&self) -> Markup {
        html! { input type="hidden" name=(ONCE_FIELD) value=(self.engine.new_form_id()); }
    }

    pub async fn refuse_repeat(&self) -> Result<()> {
        match self.form.parse(ONCE_FIELD)? {
            Some(form) if !self.engine.is_first_use(form).await? => {
                let message = t!(
                    "That form has been sent already, so nothing was done this time. A secret is shown only once."
                );
                Err(Failure::new(StatusCode::CONFLICT, message))
            }
            _ => Ok(()),
        }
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
