//! The console's sections. A key sees those that its scopes open.

use kwit_engine::Scope::{self, Admin, Read, Submit};
use maud::{Markup, html};

use super::Frame;
use crate::console::{HOME, books, care, inbox, invoices, session::PageRequest};

struct Section {
    path: &'static str,
    label: &'static str,
    scope: Scope,
    /// An SVG path on a grid of 20 by 20.
    icon: &'static str,
}

fn section(path: &'static str, label: &'static str, scope: Scope, icon: &'static str) -> Section {
    Section { path, label, scope, icon }
}

fn daily() -> Vec<Section> {
    vec![
        section(HOME, t!("Overview"), Read, "M3 17h14M5 14v-4M10 14V4M15 14V7"),
        section(care::PATH, t!("Care list"), Read, "M5 18V3M5 4h11l-3 3.5 3 3.5H5"),
        section("/console/invoices", t!("Invoices"), Read, "M5 2.5h7l3 3v12H5zM8 9h4M8 13h4"),
        section(inbox::PATH, t!("Inbox"), Read, "M3 11l2.5-7h9l2.5 7v6H3zM3 11h4l1 2.5h4l1-2.5h4"),
        section(
            "/console/payments",
            t!("Payments"),
            Read,
            "M2.5 5.5h15v9h-15zM12 10a2 2 0 1 1-4 0 2 2 0 0 1 4 0",
        ),
        section(
            books::PATH,
            t!("Month end"),
            Read,
            "M3 4.5h14v13H3zM3 8h14M7 2.5v3M13 2.5v3M7.5 12.5l2 2 3-3.5",
        ),
        section("/console/upload", t!("Upload"), Submit, "M10 13V3M6 7l4-4 4 4M3 13v4h14v-4"),
        section("/console/folders", t!("Folders"), Read, "M2.5 4.5h5l2 2h8v9h-15z"),
        section("/console/stripe", "Stripe", Read, "M2.5 5h15v10h-15zM2.5 8.5h15M5.5 12h3"),
        section("/console/alerts", t!("Alerts"), Read, "M4 14h12l-1.5-2.5V8a4.5 4.5 0 0 0-9 0v3.5zM8.5 17h3"),
    ]
}

fn setup() -> Vec<Section> {
    vec![
        section("/console/clients", t!("Clients"), Admin, "M4 17V3h8v14M12 8h4v9M2 17h16M7 7h2M7 11h2"),
        section(
            "/console/credentials",
            t!("Credentials"),
            Admin,
            "M10 2l6 2v6c0 4-3 6-6 8-3-2-6-4-6-8V4zM7.5 10l2 2 3-4",
        ),
        section(
            "/console/keys",
            t!("API keys"),
            Admin,
            "M9 10a3.5 3.5 0 1 1-7 0 3.5 3.5 0 0 1 7 0h9v3M14 10v3",
        ),
        section("/console/webhooks", t!("Webhooks"), Admin, "M3 9l14-6-6 14-2-6zM9 11l8-8"),
    ]
}

/// Where a key starts.
pub(in crate::console) fn first_open_to(request: &PageRequest) -> Option<&'static str> {
    daily().into_iter().chain(setup()).find(|section| request.may(section.scope)).map(|section| section.path)
}

pub(super) fn menu(frame: &Frame<'_>) -> Markup {
    let is_current = |section: &Section| match section.path {
        HOME => frame.path == HOME,
        invoices::PATH if frame.path.starts_with("/console/copies") => true,
        path => frame.path.starts_with(path),
    };
    html! {
        nav .sections aria-label=(t!("Sections")) {
            @for group in [daily(), setup()] {
                ul {
                    @for section in group.iter().filter(|section| frame.request.may(section.scope)) {
                        li { a href=(section.path) aria-current=[is_current(section).then_some("page")] {
                            svg viewBox="0 0 20 20" aria-hidden="true" { path d=(section.icon) {} }
                            (section.label)
                            @if section.path == care::PATH {
                                span #waiting .count { (frame.waiting.as_deref().unwrap_or_default()) }
                            }
                        } }
                    }
                }
            }
        }
    }
}
