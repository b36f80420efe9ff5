//! Cards, notices, badges and the like. All text goes through maud, which escapes it.

use maud::{Markup, Render, html};

use crate::console::session::PageRequest;

/// How much something should catch the eye. Words always say the same, for those who see no colour.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::console) enum Tone {
    Good,
    Info,
    Warn,
    Bad,
    Plain,
}

impl Render for Tone {
    fn render_to(&self, class: &mut String) {
        class.push_str(match self {
            Self::Good => "good",
            Self::Info => "info",
            Self::Warn => "warn",
            Self::Bad => "bad",
            Self::Plain => "plain",
        });
    }
}

pub(in crate::console) fn badge(tone: Tone, text: impl Render) -> Markup {
    html! { span .badge.(tone) { (text) } }
}

pub(in crate::console) fn notice(tone: Tone, content: Markup) -> Markup {
    html! { div .notice.(tone) { (content) } }
}

pub(in crate::console) fn card(title: &str, content: Markup) -> Markup {
    html! { section .card { h2 { (title) } (content) } }
}

pub(in crate::console) fn empty(text: impl Render) -> Markup {
    html! { p .empty { (text) } }
}

/// One line of a `dl`, left out if there is nothing to say.
pub(in crate::console) fn fact(name: &str, value: Option<impl Render>) -> Markup {
    html! { @if let Some(value) = value { div { dt { (name) } dd { (value) } } } }
}

/// A step that cannot be undone: it unfolds to say what it does before it offers its button.
pub(in crate::console) fn confirmed(
    request: &PageRequest,
    action: &str,
    name: &str,
    warning: &str,
) -> Markup {
    confirmed_with(request, action, name, warning, Markup::default())
}

/// The same, with fields of its own.
pub(in crate::console) fn confirmed_with(
    request: &PageRequest,
    action: &str,
    name: &str,
    warning: &str,
    fields: Markup,
) -> Markup {
    let mut letters = name.chars();
    let step: String = letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect();
    html! {
        details .choice {
            summary { (name) }
            form .stack method="post" action=(action) {
                (request.token())
                p { (warning) }
                (fields)
                button .danger { (t!("Yes, {step}", step)) }
            }
        }
    }
}

pub(in crate::console) fn decided_by(actor: Option<&str>, note: Option<&str>) -> Markup {
    html! {
        @if let Some(actor) = actor {
            p .quiet { (t!("Last decided by {actor}", actor)) @if let Some(note) = note { ": " (note) } }
        }
    }
}
