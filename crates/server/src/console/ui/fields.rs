//! Form fields, each inside its label.

use kwit_core::ClientId;
use maud::{Markup, Render, html};

use crate::console::form::Form;

/// A labelled `input`.
pub(in crate::console) struct Input<'a> {
    name: &'a str,
    label: &'a str,
    kind: &'a str,
    hint: &'a str,
    autocomplete: &'a str,
    value: Option<&'a str>,
    required: bool,
}

impl<'a> Input<'a> {
    pub fn new(name: &'a str, label: &'a str) -> Self {
        Self { name, label, kind: "text", hint: "", autocomplete: "off", value: None, required: false }
    }

    pub fn kind(self, kind: &'a str) -> Self {
        Self { kind, ..self }
    }

    pub fn hint(self, hint: &'a str) -> Self {
        Self { hint, ..self }
    }

    pub fn autocomplete(self, autocomplete: &'a str) -> Self {
        Self { autocomplete, ..self }
    }

    pub fn required(self) -> Self {
        Self { required: true, ..self }
    }

    /// Keeps what was typed, so that a refused form need not be filled in again.
    pub fn kept(self, form: &'a Form) -> Self {
        Self { value: form.get(self.name), ..self }
    }
}

impl Render for Input<'_> {
    fn render(&self) -> Markup {
        html! {
            label .field {
                span { (self.label) }
                input type=(self.kind) name=(self.name) value=[self.value] autocomplete=(self.autocomplete)
                    required[self.required];
                @if !self.hint.is_empty() { small { (self.hint) } }
            }
        }
    }
}

/// `options` are values with their labels.
pub(in crate::console) fn select<V: AsRef<str>, L: Render>(
    form: &Form,
    name: &str,
    label: &str,
    options: impl IntoIterator<Item = (V, L)>,
) -> Markup {
    let chosen = form.get(name).unwrap_or_default();
    html! {
        label .field {
            span { (label) }
            select name=(name) {
                @for (value, text) in options {
                    option value=(value.as_ref()) selected[value.as_ref() == chosen] { (text) }
                }
            }
        }
    }
}

/// Nothing for a key that has no choice. `none` names the choice of no client, if there is one.
pub(in crate::console) fn client_select(form: &Form, clients: &[ClientId], none: Option<&str>) -> Markup {
    let named = clients.iter().map(|client| (client.as_str(), client.as_str()));
    let options = none.map(|label| ("", label)).into_iter().chain(named);
    html! { @if !clients.is_empty() { (select(form, "client", "Client", options)) } }
}

pub(in crate::console) fn checkbox(form: &Form, name: &str, value: &str, label: &str, hint: &str) -> Markup {
    html! {
        label .check {
            input type="checkbox" name=(name) value=(value) checked[form.all(name).any(|it| it == value)];
            span { (label) @if !hint.is_empty() { small { (hint) } } }
        }
    }
}
