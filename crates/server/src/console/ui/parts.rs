//! Cards, tables, notices and the like. All text goes through maud, which escapes it.

use kwit_core::{Finding, Problem};
use maud::{Markup, Render, html};

use super::time;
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

/// `columns` are headings with their classes. Each cell repeats its heading, for a phone to show.
pub(in crate::console) fn table<const N: usize>(
    columns: [(&str, &str); N],
    rows: impl IntoIterator<Item = [Markup; N]>,
) -> Markup {
    html! {
        table {
            thead { tr { @for (heading, class) in columns { th scope="col" class=(class) { (heading) } } } }
            tbody {
                @for row in rows {
                    tr { @for ((heading, class), cell) in columns.iter().zip(row) {
                        td class=(class) data-label=(heading) { div { (cell) } }
                    } }
                }
            }
        }
    }
}

pub(in crate::console) fn pager(request: &PageRequest, path: &str, next: Option<&str>) -> Markup {
    let link = |cursor| request.form.with("cursor", cursor).link(path);
    html! {
        @if next.is_some() || request.form.has("cursor") {
            nav .pager aria-label="Pages" {
                @if request.form.has("cursor") { a .button href=(link(None)) { "First page" } }
                @if next.is_some() { a .button rel="next" href=(link(next)) { "Next page" } }
            }
        }
    }
}

/// A step that cannot be undone: it unfolds to say what it does before it offers its button.
pub(in crate::console) fn confirmed(
    request: &PageRequest,
    action: &str,
    name: &str,
    warning: &str,
) -> Markup {
    html! {
        details .choice {
            summary { (name) }
            form .stack method="post" action=(action) {
                (request.token())
                p { (warning) }
                button .danger { "Yes, " (name.to_lowercase()) }
            }
        }
    }
}

/// One of the engine's messages as a sentence, with what it quotes in backticks set as code.
pub(in crate::console) fn prose(message: &str) -> Markup {
    let mut letters = message.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    let sentence: String = first.chain(letters).collect();
    let paired = sentence.matches('`').count().is_multiple_of(2);
    html! {
        @for (index, piece) in sentence.split(|letter| paired && letter == '`').enumerate() {
            @if index % 2 == 1 { code { (piece) } } @else { (time::localised(piece)) }
        }
    }
}

pub(in crate::console) fn problem(problem: &Problem) -> Markup {
    html! {
        p { strong { (prose(&problem.message)) } }
        @if let Some(words) = &problem.network_message { p { "The network says: “" (words) "”" } }
        p { "What to do: " (prose(&problem.next_step)) }
        p .reference {
            "For support: " (problem.code)
            @if let Some(code) = &problem.network_code { " · network code " (code) }
            @if let Some(trace) = &problem.trace_id { " · trace " (trace) }
        }
    }
}

pub(in crate::console) fn findings(findings: &[Finding]) -> Markup {
    html! {
        @if !findings.is_empty() {
            ul .findings {
                @for finding in findings {
                    li {
                        @if !finding.is_error() { (badge(Tone::Warn, "Warning")) " " }
                        (prose(&finding.message))
                        small {
                            @if let Some(line) = finding.line { "Line " (line) " · " }
                            @if !finding.path.is_empty() { (finding.path) " · " }
                            (finding.rule)
                        }
                    }
                }
            }
        }
    }
}
