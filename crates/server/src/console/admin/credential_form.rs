//! The form for a credential, which is made from its channel's description.

use base64::{Engine as _, engine::general_purpose::STANDARD};
use kwit_core::{
    Id,
    spec::{Borrowing, CredentialSpec, Field, FieldKind, LoginMethod},
};
use kwit_engine::Credential;
use maud::{Markup, html};
use serde_json::{Map, Value};

use super::edits;
use crate::console::{
    Result,
    form::Form,
    ui::{self, Input},
};

/// The radio buttons that choose a login method.
const METHOD: &str = "way";
/// The login method that every channel has: `uses` names another credential.
const BORROW: &str = "borrow";
/// The ticks that remove an optional field. A blank input keeps what is stored.
const REMOVE: &str = "remove";

/// The form of a stored credential, with its way to log in and its settings filled in.
pub(super) fn filled(spec: &CredentialSpec, stored: &Credential) -> Form {
    let setting = |field: &Field| stored.settings.as_ref()?.get(field.name).map(String::as_str);
    let is_in_use = |method: &&LoginMethod| match method.selector {
        Some((field, value)) => setting(&field).is_some_and(|it| it.eq_ignore_ascii_case(value)),
        None => method.required_fields().all(|field| has(stored, field)),
    };
    let method = spec.methods.iter().filter(is_in_use).max_by_key(|method| method.selector.is_some());
    let way = if stored.uses.is_some() { Some(BORROW) } else { method.map(|method| method.id) };
    let roles = stored.sync_roles.iter().map(|role| ("sync_roles", role.as_str()));
    let form =
        inputs(spec).fold(Form::from_iter(roles), |form, (field, name)| form.with(&name, setting(field)));
    let form = form
        .with(spec.seller.name, Some(spec.seller_value(&stored.seller)))
        .with(METHOD, way)
        .with("uses", stored.uses.map(|id| id.to_string()).as_deref());
    edits::as_shown(form, remembered(spec).iter().map(String::as_str))
}

/// `lenders` are the credentials whose login may be borrowed, and `stored` is the one being changed.
pub(super) fn show(
    spec: &CredentialSpec,
    form: &Form,
    lenders: &[Credential],
    stored: Option<&Credential>,
) -> Markup {
    let show_field = |field: &Field, method: Option<&str>| {
        let is_stored = stored.is_some_and(|it| has(it, field));
        let is_optional = !field.required && field.name != spec.seller.name && field.flag_requires.is_none();
        html! {
            (show_input(field, method, form, is_stored))
            @if is_stored && is_optional {
                (ui::checkbox(form, REMOVE, &input_name(field, method), &t!("Remove: {field}", field = ui::label(field.label)), ""))
            }
        }
    };
    let is_borrower = stored.is_some_and(|it| it.uses.is_some());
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
        (edits::remember(form, remembered(spec).iter().map(String::as_str)))
        (show_field(&spec.seller, None))
        fieldset .ways {
            legend { (t!("How Kwit logs in")) }
            @for it in spec.methods {
                (method(it.id, &ui::label(it.title), html! { @for field in it.fields { (show_field(field, Some(it.id))) } }))
            }
            @if !lenders.is_empty() || is_borrower {
                (method(BORROW, t!("Borrow a login that is already here"), html! {
                    @if !lenders.is_empty() { (ui::select(form, "uses", t!("Whose login"), lenders.iter().map(lender))) }
                    @for field in borrowers_fields(spec) { (show_field(field, Some(BORROW))) }
                    small { (t!("The seller must have authorised its holder. Renew it once, and all who borrow it follow.")) }
                }))
            }
        }
        @if more_options(spec).next().is_some() {
            details open[more_options(spec).any(|field| form.has(field.name) || stored.is_some_and(|it| has(it, field)))] {
                summary { (t!("More options")) }
                div .stack { @for field in more_options(spec) { (show_field(field, None)) } }
            }
        }
    }
}

/// The lender that is chosen, if that or the way to log in has been edited.
pub(super) fn lender(form: &Form) -> Result<Option<Option<Id>>> {
    if form.get(METHOD) == Some(BORROW) {
        let is_edited = edits::is_edited(form, METHOD) || edits::is_edited(form, "uses");
        return Ok(form.parse("uses")?.filter(|_| is_edited).map(Some));
    }
    Ok(edits::replaces_shown(form, METHOD).then_some(None))
}

/// The fields that were edited or removed. What was typed under a login method that is not chosen is left out.
pub(super) fn read(spec: &CredentialSpec, form: &Form) -> Result<Map<String, Value>> {
    let chosen = spec.methods.iter().find(|method| form.get(METHOD) == Some(method.id));
    let mut values = Map::new();
    for (field, name) in in_use(spec, form) {
        if form.all(REMOVE).any(|it| it == name) {
            values.insert(field.name.to_owned(), Value::Null);
        } else if !field.is_shown() || edits::is_edited(form, &name) {
            values.extend(read_field(field, &name, form)?.map(|value| (field.name.to_owned(), value.into())));
        }
    }
    if let Some(chosen) = chosen.filter(|_| edits::replaces_shown(form, METHOD)) {
        // Choosing another way gives up what only the other ways have, even if nothing is typed in its place.
        let others = spec.methods.iter().flat_map(LoginMethod::all_fields);
        let given_up = others.filter(|field| chosen.all_fields().all(|own| own.name != field.name));
        values.extend(given_up.map(|field| (field.name.to_owned(), Value::Null)));
    }
    let selector = chosen.and_then(|method| method.selector).filter(|_| edits::is_edited(form, METHOD));
    values.extend(selector.map(|(field, value)| (field.name.to_owned(), value.into())));
    Ok(values)
}

/// The fields that go with the chosen way to log in, each with the name of its input.
pub(super) fn in_use<'a>(spec: &'a CredentialSpec, form: &Form) -> Vec<(&'a Field, String)> {
    let way = form.get(METHOD);
    let login = match spec.methods.iter().find(|method| way == Some(method.id)) {
        Some(method) => method.fields.iter().collect(),
        None => borrowers_fields(spec),
    };
    let common = [&spec.seller].into_iter().chain(more_options(spec)).map(|field| (field, None));
    common
        .chain(login.into_iter().map(|field| (field, way)))
        .map(|(field, method)| (field, input_name(field, method)))
        .collect()
}

pub(super) fn has(stored: &Credential, field: &Field) -> bool {
    stored.settings.as_ref().is_some_and(|settings| settings.contains_key(field.name))
        || stored.secrets.iter().flatten().any(|name| name == field.name)
}

/// Each input that shows a stored value, with its name.
fn inputs(spec: &CredentialSpec) -> impl Iterator<Item = (&Field, String)> {
    let common = [&spec.seller].into_iter().chain(more_options(spec)).map(|field| (field, None));
    let logins =
        spec.methods.iter().flat_map(|method| method.fields.iter().map(|field| (field, Some(method.id))));
    let borrowed = borrowers_fields(spec).into_iter().map(|field| (field, Some(BORROW)));
    let shown = common.chain(logins).chain(borrowed).filter(|(field, _)| field.is_shown());
    shown.map(|(field, method)| (field, input_name(field, method)))
}

/// The inputs whose first values the form carries along.
fn remembered(spec: &CredentialSpec) -> Vec<String> {
    inputs(spec).map(|(_, name)| name).chain([METHOD, "uses", "sync_roles"].map(str::to_owned)).collect()
}

/// The login methods' fields that a borrower may have its own of.
fn borrowers_fields(spec: &CredentialSpec) -> Vec<&Field> {
    let is_of_method =
        |field: &&Field| spec.methods.iter().flat_map(|it| it.fields).any(|it| it.name == field.name);
    spec.fields()
        .into_iter()
        .filter(is_of_method)
        .filter(|field| field.borrowing != Borrowing::Lent)
        .collect()
}

/// The fields that few people need.
pub(super) fn more_options(spec: &CredentialSpec) -> impl Iterator<Item = &Field> {
    spec.options.iter().chain(spec.seller_alternatives)
}

/// The name begins with the login method's id, because two methods may have the same field.
fn input_name(field: &Field, method: Option<&str>) -> String {
    input_name_of(field.name, method)
}

fn input_name_of(field: &str, method: Option<&str>) -> String {
    method.map_or_else(|| field.to_owned(), |method| format!("{method}.{field}"))
}

pub(super) fn show_input(field: &Field, method: Option<&str>, form: &Form, is_stored: bool) -> Markup {
    let (name, label, help) =
        (input_name(field, method), ui::label(field.label), ui::label(field.help).replace('`', ""));
    let hint = match is_stored && !field.is_shown() {
        true => t!("One is stored, and stays if you leave this empty. {help}", help),
        false => help,
    };
    let input = Input::new(&name, &label).hint(&hint);
    html! { @if let Some((page, query)) = field.obtained_at {
        @let inputs = Vec::from_iter(query.iter().map(|name| input_name_of(name, method)));
        @let typed: Form = query.iter().zip(&inputs).filter_map(|(name, input)| Some((*name, form.get(input)?))).collect();
        a .button href={ (page) (typed.link("").replacen('?', "&", 1)) } target="_blank" rel="noreferrer" data-query=(inputs.join(" ")) {
            (t!("Log in on the network's own page"))
        }
    } @match field.kind {
        FieldKind::PemFile | FieldKind::BinaryFile => (input.kind("file").not_kept(form)),
        _ if field.secret => (input.secret(form)),
        _ => (input.kept(form)),
    } }
}

fn read_field(field: &Field, name: &str, form: &Form) -> Result<Option<String>> {
    let file = form.files(name).next().map(|file| file.bytes.to_vec());
    let not_pem = |_| {
        form.refuse(
            name,
            t!(
                "“{field}” must be a PEM file: text that starts with -----BEGIN.",
                field = ui::label(field.label)
            ),
        )
    };
    Ok(match field.kind {
        FieldKind::PemFile => file.map(String::from_utf8).transpose().map_err(not_pem)?,
        FieldKind::BinaryFile => file.map(|bytes| STANDARD.encode(bytes)),
        // A secret is not trimmed, since a password may begin or end with a space.
        _ if field.secret => form.all(name).find(|value| !value.is_empty()).map(str::to_owned),
        _ => form.text(name),
    })
}
