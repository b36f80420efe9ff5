//! Paying purchases: the `list`, one transfer for several invoices, and a seller's look-up of a title.

mod identifier;
mod list;
mod lookup;

use axum::{
    Router,
    body::Body,
    response::{IntoResponse, Response},
    routing::get,
};
use kwit_core::Id;
use kwit_engine::{BulkMarks, InboxFilter, PaymentFilter, Scope, Transfer};
use maud::{Markup, html};

use super::{
    Result,
    form::Form,
    invoices::attachment,
    parse_id,
    session::PageRequest,
    ui::{Done, Failure, words},
};
use crate::App;

const PATH: &str = "/console/payments";
const EXPORT: &str = "/console/payments/export";
const LOOKUP: &str = "/console/payments/lookup";
/// The fields that say which page of the list is shown.
const VIEW: [&str; 5] = ["client", "state", "seller", "due_to", "cursor"];

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(PATH, get(|request| async move { list::screen(&request).await }).post(act))
        .route(EXPORT, get(export))
        .route(LOOKUP, get(lookup::show))
}

fn filter(form: &Form) -> Result<PaymentFilter> {
    Ok(PaymentFilter {
        client: form.parse("client")?,
        state: form.parse("state")?.unwrap_or_default(),
        seller: form.text("seller").map(Into::into),
        due_to: form.date("due_to")?,
    })
}

fn view(form: &Form) -> Form {
    form.only(VIEW)
}

/// What a ticked row settled when the page was drawn.
fn settles_field(id: Id, settles: &[Id]) -> Markup {
    let ids: Vec<_> = settles.iter().map(Id::to_string).collect();
    html! { input type="hidden" name={ "settles-" (id) } value=(ids.join(" ")); }
}

async fn act(request: PageRequest) -> Result<Response> {
    request.tenant(Scope::Submit)?;
    let done = async {
        let ticked: Vec<Id> = request.form.parse_all("invoice")?;
        match request.form.get("action") {
            _ if ticked.is_empty() => Err(Failure::invalid(t!("Tick at least one invoice."))),
            Some("identifier") => Ok(identifier::make(&request, ticked).await?.into_response()),
            Some(mark @ ("paid" | "booked")) => {
                Ok(mark_ticked(&request, &ticked, mark).await?.into_response())
            }
            _ => Err(Failure::invalid(t!("Choose what to do with them."))),
        }
    };
    match done.await {
        Err(failure) => Ok(list::screen(&request).await?.after(failure).into_response()),
        done => done,
    }
}

/// Exactly what the page showed is marked, so a correction that has come since stays open.
async fn mark_ticked(request: &PageRequest, ticked: &[Id], mark: &str) -> Result<Done> {
    let mut ids = ticked.to_vec();
    for id in ticked {
        for settled in request.form.get(&format!("settles-{id}")).unwrap_or_default().split_whitespace() {
            ids.push(parse_id(settled, "invoice")?);
        }
    }
    let set = |name| (mark == name).then_some(true);
    let marks =
        BulkMarks { ids, exact: true, paid: set("paid"), booked: set("booked"), ..BulkMarks::default() };
    let done =
        request.engine.payments(request.tenant(Scope::Submit)?).mark(marks, InboxFilter::default()).await?;
    if done.marked == 0 {
        return Err(kwit_engine::Error::NotFound("invoice").into());
    }
    let count = words::number(done.marked);
    let message = match mark {
        "paid" => {
            t!("Marked as paid: {count} {count:document|documents}, counting corrections and copies.", count)
        }
        _ => t!(
            "Marked as booked: {count} {count:document|documents}, counting corrections and copies.",
            count
        ),
    };
    Ok(Done::new(view(&request.form).link(PATH), message))
}

async fn export(request: PageRequest) -> Result<Response> {
    let (payments, format) =
        (request.engine.payments(request.tenant(Scope::Read)?), request.form.parse("format")?);
    let file = payments.table(filter(&request.form)?, format.unwrap_or_default()).await?;
    Ok(attachment(&file.file_name, file.media_type, Body::from_stream(file.pieces)))
}

fn amount(it: &Transfer) -> Markup {
    let money = |amount| words::money(amount, it.currency.as_deref().unwrap_or_default());
    html! {
        @if let Some(amount) = it.amount { strong { (money(amount)) } } @else { span .quiet { (t!("Unknown")) } }
        @if let Some(vat) = &it.vat_transfer { small { (t!("and {vat} of VAT", vat = words::money(vat.amount, &vat.currency))) } }
        @else if let Some(vat) = it.vat.filter(|_| it.split_payment) { small { (t!("with {vat} of VAT", vat = money(vat))) } }
    }
}

/// Text to paste into the bank's form. `name` is unique on the page.
fn copyable(name: &str, what: &str, text: &str) -> Markup {
    html! {
        div .copyable {
            code .selectable id=(name) { (text) }
            button .small type="button" data-copy=(name) data-done=(t!("Copied")) aria-label=(t!("Copy: {what}", what)) hidden { (t!("Copy")) }
        }
    }
}
