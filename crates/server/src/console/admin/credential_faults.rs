//! Why a credential's form was refused: every fault at once, each at its field and in the form's own words.

use kwit_core::spec::{ChannelSpec, Field};
use kwit_engine::{Credential, Error};
use maud::html;
use serde_json::{Map, Value};

use super::credential_form::{has, in_use};
use crate::console::{
    form::Form,
    ui::{self, Failure},
};

/// The engine's refusal. It marks the first field that it names, if that has been filled in.
pub(super) fn refusal(spec: &ChannelSpec, form: &Form, error: Error) -> Failure {
    let (message, explanation) = match &error {
        Error::CredentialRefused(problem) => (&problem.message, ui::problem_of(Some(spec), problem)),
        Error::Invalid { message, .. } => (message, html! { p { (ui::prose_of(Some(spec), message)) } }),
        _ => return error.into(),
    };
    let inputs = in_use(&spec.credential, form);
    let named = message
        .split('`')
        .skip(1)
        .step_by(2)
        .find_map(|name| inputs.iter().find(|(field, _)| field.name == name));
    if let Some((_, input)) = named.filter(|(_, input)| form.has(input) || form.files(input).next().is_some())
    {
        form.refuse(input, ui::prose_of(Some(spec), message));
    }
    Failure::from(error).explained_by(explanation)
}

/// The engine stops at the first fault. This marks all others that can be seen from a field alone.
pub(super) fn with_others(
    failure: Failure,
    spec: &ChannelSpec,
    form: &Form,
    given: &Map<String, Value>,
    stored: Option<&Credential>,
) -> Failure {
    let names_seller = spec.credential.seller_fields().any(|field| given.contains_key(field.name));
    let is_missing = |field: &Field| {
        let is_needed = field.required || field.name == spec.credential.seller.name && !names_seller;
        is_needed && !stored.is_some_and(|it| has(it, field) || field.name == spec.credential.seller.name)
    };
    // The engine lists every way to log in when one is incomplete, which says less than the marks do.
    let is_vague = failure.is_invalid() && !form.has_faults();
    let mut others = Vec::new();
    for (field, input) in
        in_use(&spec.credential, form).into_iter().filter(|(_, input)| form.fault(input).is_none())
    {
        let fault = match given.get(field.name).and_then(Value::as_str).map(str::trim) {
            Some(value) => field.check_value(value).err().map(|why| ui::prose_of(Some(spec), &why)),
            None => is_missing(field).then(|| html! { (t!("This is needed.")) }),
        };
        if let Some(fault) = fault {
            form.refuse(&input, fault);
            others.push(t!("“{name}”", name = ui::label(field.label)));
        }
    }
    let explanation = html! {
        @if !is_vague || others.is_empty() { (failure.explanation) }
        @if !others.is_empty() { p { (t!("Fields to check: {fields}.", fields = others.join(", "))) } }
    };
    failure.explained_by(explanation)
}
