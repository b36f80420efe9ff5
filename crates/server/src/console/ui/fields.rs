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
    fault: Option<Markup>,
    /// It was filled in, in a form that was refused, and cannot be shown again.
    was_emptied: bool,
}

impl<'a> Input<'a> {
    pub fn new(name: &'a str, label: &'a str) -> Self {
        Self {
            name,
            label,
            kind: "text",
            hint: "",
            autocomplete: "off",
            value: None,
            required: false,
            fault: None,
            was_emptied: false,
        }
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
        Self { value: form.get(self.name), fault: form.fault(self.name), ..self }
    }

    /// For a secret or a file, which is never sent back to the browser.
    pub fn not_kept(self, form: &Form) -> Self {
        let was_emptied = form.has(self.name) || form.files(self.name).next().is_some();
        Self { was_emptied, fault: form.fault(self.name), ..self }
    }

    /// `new-password` keeps a browser from filling in the API key that it saved at sign-in.
    pub fn secret(self, form: &Form) -> Self {
        self.kind("password").autocomplete("new-password").not_kept(form)
    }
}

impl Render for Input<'_> {
    fn render(&self) -> Markup {
        html! {
            label .field {
                span { (self.label) }
                input type=(self.kind) name=(self.name) value=[self.value] autocomplete=(self.autocomplete)
                    required[self.required] aria-invalid=[self.fault.as_ref().map(|_| "true")];
                @if let Some(fault) = &self.fault { small .fault { (fault) } }
                @if self.was_emptied { small .again { (t!("Give this again: Kwit never sends a secret or a file back to the browser.")) } }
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
            select name=(name) aria-invalid=[form.fault(name).map(|_| "true")] {
                @for (value, text) in options {
                    option value=(value.as_ref()) selected[value.as_ref() == chosen] { (text) }
                }
            }
            @if let Some(fault) = form.fault(name) { small .fault { (fault) } }
        }
    }
}

/// Nothing for a key that has no choice. `none` names the choice of no client, if there is one.
pub(in crate::console) fn client_select(form: &Form, clients: &[ClientId], none: Option<&str>) -> Markup {
    let named = clients.iter().map(|client| (client.as_str(), client.as_str()));
    let options = none.map(|label| ("", label)).into_iter().chain(named);
    html! { @if !clients.is_empty() { (select(form, "client", t!("Client"), options)) } }
}

pub(in crate::console) fn checkbox(form: &Form, name: &str, value: &str, label: &str, hint: &str) -> Markup {
    html! {
        label .check {
            input type="checkbox" name=(name) value=(value) checked[form.all(name).any(|it| it == value)];
            span { (label) @if !hint.is_empty() { small { (hint) } } }
        }
    }
}
