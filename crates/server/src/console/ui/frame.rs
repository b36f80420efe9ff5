//! What surrounds a screen: the environment, the navigation, and who is signed in.

use axum::response::{Html, IntoResponse, Response};
use kwit_core::{Environment, Locale};
use maud::{DOCTYPE, Markup, html};

use super::{Screen, navigation, time};
use crate::console::{
    HOME, assets, form, reader,
    session::{LANGUAGE, PageRequest},
};

pub(in crate::console) struct Frame<'a> {
    pub request: &'a PageRequest,
    pub path: &'a str,
    /// Where the switch of languages leads back to.
    pub address: &'a str,
    /// What the request before this one did.
    pub message: Option<&'a str>,
    /// How many entries the care list has, as text.
    pub waiting: Option<String>,
}

impl Screen {
    pub fn framed(&self, frame: &Frame<'_>) -> Response {
        let request = frame.request;
        let body = html! {
            div .frame {
                aside .side {
                    (brand())
                    (navigation::menu(frame))
                    (self.languages(frame.address))
                    form .who method="post" action="/console/sign-out" {
                        (request.token())
                        p {
                            strong { @match &request.key.client { Some(client) => (client), None => (t!("All clients")) } }
                            span { (request.name()) }
                        }
                        button .small { (t!("Sign out")) }
                    }
                }
                main #main tabindex="-1" {
                    div #stale .notice.warn role="alert" hidden {
                        (t!("This page cannot be refreshed, so it may be out of date."))
                    }
                    @if let Some(message) = frame.message { div #message .notice.info role="status" { (message) } }
                    (self)
                    footer #clock {
                        (rich!("Times are those of {city}. Shown as of {now}.", city = time::city(&reader::zone()), now = time::moment(request.now)))
                    }
                }
            }
        };
        self.document(request.engine.config().environment, &body)
    }

    /// For someone who is not signed in.
    pub fn alone(&self, environment: Environment, address: &str) -> Response {
        self.document(
            environment,
            &html! { main #main .alone { (brand()) div .card { (self) } (self.languages(address)) } },
        )
    }

    fn languages(&self, address: &str) -> Markup {
        let next = self.address.as_deref().unwrap_or(address);
        html! {
            nav .languages aria-label=(t!("Language")) {
                @for (locale, name) in [(Locale::Polish, "Polski"), (Locale::English, "English")] {
                    a href=(form::link(LANGUAGE, &[("to", locale.as_str()), ("next", next)])) lang=(locale)
                        aria-current=[(locale == reader::locale()).then_some("true")] { (name) }
                }
            }
        }
    }

    fn document(&self, environment: Environment, body: &Markup) -> Response {
        let (name, meaning) = match environment {
            Environment::Sandbox => (t!("Sandbox"), t!("Simulated. Nothing reaches a tax office.")),
            Environment::Test => {
                (t!("Test"), t!("The networks' test systems. Invoices have no legal effect."))
            }
            Environment::Demo => {
                (t!("Demo"), t!("The networks' demo systems. Invoices have no legal effect."))
            }
            Environment::Production => (t!("Production"), t!("Invoices sent from here are real.")),
        };
        let page = html! {
            (DOCTYPE)
            html lang=(reader::locale()) {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title()) " · Kwit · " (name) }
                    link rel="icon" href=(assets::address("icon.svg"));
                    link rel="stylesheet" href=(assets::address("console.css"));
                    script defer src=(assets::address("console.js")) {}
                }
                body {
                    a .skip href="#main" { (t!("Skip to the content")) }
                    header .environment.(environment) { strong { (name) } " " (meaning) }
                    (body)
                }
            }
        };
        (self.status, Html(page.into_string())).into_response()
    }
}

fn brand() -> Markup {
    html! { a .brand href=(HOME) { img src=(assets::address("icon.svg")) alt="" width="28" height="28"; "Kwit" } }
}
