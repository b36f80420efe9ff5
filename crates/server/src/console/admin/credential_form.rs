//! The form for a credential, which is made from its channel's description.

use base64::{Engine as _, engine::general_purpose::STANDARD};
use kwit_core::spec::{CredentialSpec, Field, FieldKind};
use kwit_engine::Credential;
use maud::{Markup, html};
use serde_json::{Map, Value};

use crate::console::{
    Result,
    form::Form,
    ui::{self, Failure, Input},
};

/// The radio buttons that choose a login method.
const METHOD: &str = "way";
/// The login method that every channel has: `uses` names another credential.
const BORROW: &str = "borrow";

/// `lenders` are the credentials whose certificate may be borrowed.
pub(super) fn show(spec: &CredentialSpec, form: &Form, lenders: &[Credential]) -> Markup {
    let first = spec.methods.first().map_or(BORROW, |method| method.id);
    let chosen = form.get(METHOD).unwrap_or(first);
    let method = |id: &str, title: &str, fields: Markup| {
        html! {
            div .way {
                label .check { input type="radio" name=(METHOD) value=(id) checked[id == chosen]; span { (title) } }
                div .stack { (fields) }
            }
        }
    };
    let lender = |it: &Credential| (it.id.to_string(), format!("{} ({})", it.client, it.seller));
    html! {
        (show_field(&spec.seller, None, form))
        fieldset .ways {
            legend { "How Kwit logs in" }
            @for it in spec.methods {
                (method(it.id, it.title, html! { @for field in it.fields { (show_field(field, Some(it.id), form)) } }))
            }
            @if !lenders.is_empty() {
                (method(BORROW, "Borrow a certificate that is already here", html! {
                    (ui::select(form, "uses", "Whose certificate", lenders.iter().map(lender)))
                    small { "The seller must have authorised its holder. Renew it once, and all who borrow it follow." }
                }))
            }
        }
        @if more_options(spec).next().is_some() {
            details open[more_options(spec).any(|field| form.has(field.name))] {
                summary { "More options" }
                div .stack { @for field in more_options(spec) { (show_field(field, None, form)) } }
            }
        }
    }
}

/// Whether the form has been sent, as opposed to being shown for the first time.
pub(super) fn is_submitted(form: &Form) -> bool {
    form.has(METHOD)
}

pub(super) fn borrows(form: &Form) -> bool {
    form.get(METHOD) == Some(BORROW)
}

/// The credential's fields. What was typed under a login method that is not chosen is left out.
pub(super) fn read(spec: &CredentialSpec, form: &Form) -> Result<Map<String, Value>> {
    let chosen = spec.methods.iter().find(|method| form.get(METHOD) == Some(method.id));
    let common = [&spec.seller].into_iter().chain(more_options(spec)).map(|field| (field, None));
    let login = chosen.iter().flat_map(|method| method.fields.iter().map(|field| (field, Some(method.id))));
    let mut values = Map::new();
    for (field, method) in common.chain(login) {
        values.extend(read_field(field, method, form)?.map(|value| (field.name.to_owned(), value.into())));
    }
    let selector = chosen.and_then(|method| method.selector);
    values.extend(selector.map(|(field, value)| (field.name.to_owned(), value.into())));
    Ok(values)
}

/// The fields that few people need.
fn more_options(spec: &CredentialSpec) -> impl Iterator<Item = &Field> {
    spec.options.iter().chain(spec.seller_alternatives)
}

/// The name begins with the login method's id, because two methods may have the same field.
fn input_name(field: &Field, method: Option<&str>) -> String {
    method.map_or_else(|| field.name.to_owned(), |method| format!("{method}.{}", field.name))
}

fn show_field(field: &Field, method: Option<&str>, form: &Form) -> Markup {
    let (name, hint) = (input_name(field, method), field.help.replace('`', ""));
    let input = Input::new(&name, field.label).hint(&hint);
    html! { @match field.kind {
        FieldKind::PemFile | FieldKind::BinaryFile => (input.kind("file")),
        // `new-password` keeps a browser from filling in the API key that it saved at sign-in.
        _ if field.secret => (input.kind("password").autocomplete("new-password")),
        _ => (input.kept(form)),
    } }
}

fn read_field(field: &Field, method: Option<&str>, form: &Form) -> Result<Option<String>> {
    let name = input_name(field, method);
    let file = form.files(&name).next().map(|file| file.bytes.to_vec());
    let not_pem = |_| {
        Failure::invalid(format!("“{}” must be a PEM file: text that starts with -----BEGIN.", field.label))
    };
    Ok(match field.kind {
        FieldKind::PemFile => file.map(String::from_utf8).transpose().map_err(not_pem)?,
        FieldKind::BinaryFile => file.map(|bytes| STANDARD.encode(bytes)),
        // A secret is not trimmed, since a password may begin or end with a space.
        _ if field.secret => form.all(&name).find(|value| !value.is_empty()).map(str::to_owned),
        _ => form.text(&name),
    })
}
