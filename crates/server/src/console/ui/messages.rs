//! The engine's causes, next steps and findings, in the reader's language and with the console's names for things.

use kwit_core::{Finding, Problem, spec::ChannelSpec};
use kwit_translation::{Passage, message, message_text};
use maud::{Markup, html};

use super::{Tone, badge, names, time};
use crate::console::reader::locale;

/// One of the engine's messages, as a sentence.
pub(in crate::console) fn prose(english: &str) -> Markup {
    prose_of(None, english)
}

/// The same for one about a credential, whose fields it calls by their labels.
pub(in crate::console) fn prose_of(credential: Option<&ChannelSpec>, english: &str) -> Markup {
    let field = |name: &str| credential?.credential.fields().into_iter().find(|it| it.name == name);
    let name = |quoted: &str| {
        field(quoted).map(|it| label(it.label)).or_else(|| names::of_quoted(quoted).map(str::to_owned))
    };
    translated(message(locale(), english), true, &name)
}

/// The same without the code that it ends in, which is for programs and for support.
pub(in crate::console) fn prose_without(english: &str, code: Option<&str>) -> Markup {
    let Some(code) = code.filter(|code| english.ends_with(&format!(": {code}."))) else {
        return prose(english);
    };
    let shortened = |it: Passage| Passage {
        text: it.text.replace(&format!(": {code}"), "").replace(&format!(" ({code})"), ""),
        ..it
    };
    translated(message(locale(), english).into_iter().map(shortened).collect(), true, &|_| None)
}

/// One of the engine's messages, to go inside a sentence.
pub(in crate::console) fn clause(english: &str) -> Markup {
    translated(message(locale(), english), false, &|_| None)
}

/// One of the console's own phrases, with what it has in backticks set as code.
pub(in crate::console) fn sentence(text: &str) -> Markup {
    set_out(text, &|_| None)
}

/// One of the engine's short texts, such as the label of a credential's field.
pub(in crate::console) fn label(english: &str) -> String {
    message_text(locale(), english)
}

fn translated(passages: Vec<Passage>, is_sentence: bool, name: &dyn Fn(&str) -> Option<String>) -> Markup {
    html! {
        @for (index, passage) in passages.into_iter().enumerate() {
            @let text = if index == 0 && is_sentence { capitalised(&passage.text) } else { passage.text };
            @if index > 0 { " " }
            @if passage.is_translated { (set_out(&text, name)) } @else { span lang="en" { (set_out(&text, name)) } }
        }
    }
}

/// What is in backticks is set as code, unless the console has a `name` for it.
fn set_out(text: &str, name: &dyn Fn(&str) -> Option<String>) -> Markup {
    let paired = text.matches('`').count().is_multiple_of(2);
    html! {
        @for (index, piece) in text.split(|letter| paired && letter == '`').enumerate() {
            @if index % 2 == 0 { (time::in_message(piece)) }
            @else if let Some(name) = name(piece) { (t!("“{name}”", name)) }
            @else { code { (piece) } }
        }
    }
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub(in crate::console) fn problem(problem: &Problem) -> Markup {
    problem_of(None, problem)
}

pub(in crate::console) fn problem_of(credential: Option<&ChannelSpec>, problem: &Problem) -> Markup {
    html! {
        p { strong { (prose_of(credential, &problem.message)) } }
        (network_says(problem.network_message.as_deref()))
        p { (t!("What to do:")) " " (prose_of(credential, &problem.next_step)) }
        p .reference {
            (t!("For support:")) " " (problem.code)
            @if let Some(code) = &problem.network_code { " · " (t!("network code {code}", code)) }
            @if let Some(trace) = &problem.trace_id { " · " (t!("trace {trace}", trace)) }
        }
    }
}

pub(in crate::console) fn network_says(words: Option<&str>) -> Markup {
    html! { @if let Some(words) = words { p { (t!("The network says: “{words}”", words)) } } }
}

pub(in crate::console) fn findings(findings: &[Finding]) -> Markup {
    html! {
        @if !findings.is_empty() {
            ul .findings {
                @for finding in findings {
                    li {
                        @if finding.is_doubt() { (badge(Tone::Bad, t!("Doubt"))) " " }
                        @else if !finding.is_error() { (badge(Tone::Warn, t!("Warning"))) " " }
                        (translated(message(locale(), finding.bare_message()), true, &|_| None))
                        small {
                            @if let Some(line) = finding.line { (t!("Line {line}", line)) " · " }
                            @if !finding.path.is_empty() { (finding.path) " · " }
                            (finding.rule)
                        }
                    }
                }
            }
        }
    }
}
