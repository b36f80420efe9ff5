//! What a handler answers with.

use axum::{
    Extension,
    http::StatusCode,
    response::{IntoResponse, Redirect, Response},
};
use maud::{Markup, Render, html};

use super::{Failure, Tone, notice};

/// A page's own content. The gate puts the frame around it.
#[derive(Clone)]
pub(in crate::console) struct Screen {
    pub(super) status: StatusCode,
    title: String,
    lead: Option<Markup>,
    tools: Markup,
    body: Markup,
    failure: Option<Markup>,
    refresh_seconds: Option<u32>,
    pub(super) address: Option<String>,
    secret: Markup,
}

impl Screen {
    pub fn new(title: impl Into<String>, body: Markup) -> Self {
        let (status, title, tools) = (StatusCode::OK, title.into(), Markup::default());
        Self {
            status,
            title,
            lead: None,
            tools,
            body,
            failure: None,
            refresh_seconds: None,
            address: None,
            secret: Markup::default(),
        }
    }

    /// The line under the title.
    pub fn lead(self, lead: impl Render) -> Self {
        Self { lead: Some(lead.render()), ..self }
    }

    /// The buttons beside the title.
    pub fn tools(self, tools: Markup) -> Self {
        Self { tools, ..self }
    }

    /// Shown again because what was sent from it failed.
    pub fn after(self, failure: Failure) -> Self {
        Self { status: failure.status, failure: Some(failure.explanation), refresh_seconds: None, ..self }
    }

    /// The script keeps it up to date while nobody is working in it.
    pub fn refreshed(self, seconds: Option<u32>) -> Self {
        Self { refresh_seconds: seconds, ..self }
    }

    /// Where this page is found, if that is not where its request went. The script puts that in the address bar.
    pub fn at(self, address: String) -> Self {
        Self { address: Some(address), ..self }
    }

    /// A secret that is shown this once. It is in the answer to its own form, so that it passes through no address
    /// or cookie, and outside what is refreshed.
    pub fn with_secret(self, heading: &str, secret: &str) -> Self {
        let content = html! {
            p { strong { (heading) } " " (t!("Kwit will not show it again.")) }
            div .row {
                code #secret .secret { (secret) }
                button .small type="button" data-copy="secret" data-done=(t!("Copied")) hidden { (t!("Copy")) }
            }
        };
        Self { secret: notice(Tone::Good, content), ..self }
    }

    pub(super) fn title(&self) -> &str {
        &self.title
    }
}

impl Render for Screen {
    fn render(&self) -> Markup {
        html! {
            (self.secret)
            div #screen data-refresh=[self.refresh_seconds] data-address=[&self.address] {
                header .heading {
                    div {
                        h1 { (self.title) }
                        @if let Some(lead) = &self.lead { p .lead { (lead) } }
                    }
                    div .tools { (self.tools) }
                }
                @if let Some(failure) = &self.failure { div .notice.bad role="alert" { (failure) } }
                (self.body)
            }
        }
    }
}

impl IntoResponse for Screen {
    fn into_response(self) -> Response {
        Extension(self).into_response()
    }
}

/// A change was made: the browser goes on to a page, which says so once.
#[derive(Clone)]
pub(in crate::console) struct Done {
    address: String,
    pub message: String,
}

impl Done {
    pub fn new(address: impl Into<String>, message: impl Into<String>) -> Self {
        Self { address: address.into(), message: message.into() }
    }
}

impl IntoResponse for Done {
    fn into_response(self) -> Response {
        let redirect = Redirect::to(&self.address);
        (Extension(self), redirect).into_response()
    }
}
