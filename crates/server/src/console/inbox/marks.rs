//! Marking the invoices that are ticked in the list.

use axum::response::{IntoResponse, Response};
use kwit_engine::{BulkMarks, Error, InboxFilter, Marked, Scope};
use maud::{Markup, html};

use super::{PATH, search};
use crate::console::{
    Result,
    session::PageRequest,
    ui::{self, Done, Failure, words},
};

pub(super) fn form(request: &PageRequest, rows: Markup) -> Markup {
    let marks = [
        ("booked", t!("Mark as booked")),
        ("paid", t!("Mark as paid")),
        ("not-booked", t!("button::Not booked")),
        ("not-paid", t!("button::Not paid")),
    ];
    html! {
        form .card method="post" action=(PATH) {
            (request.token())
            (search::view(&request.form).hidden())
            (rows)
            (ui::bulk_bar(html! { @for (mark, name) in marks { button .small name="mark" value=(mark) { (name) } } }))
        }
    }
}

pub(super) async fn save(request: PageRequest) -> Result<Response> {
    request.tenant(Scope::Submit)?;
    Ok(match mark(&request).await {
        Ok(message) => Done::new(search::view(&request.form).link(PATH), message).into_response(),
        Err(failure) => search::show(request).await?.after(failure).into_response(),
    })
}

async fn mark(request: &PageRequest) -> Result<String> {
    let (ids, mark) = (request.form.parse_all("invoice")?, request.form.get("mark").unwrap_or_default());
    let (booked, paid) = match mark {
        _ if ids.is_empty() => return Err(Failure::invalid(t!("Tick at least one invoice."))),
        "booked" | "not-booked" => (Some(mark == "booked"), None),
        "paid" | "not-paid" => (None, Some(mark == "paid")),
        _ => return Err(Failure::invalid(t!("Choose a mark."))),
    };
    let done = set(request, BulkMarks { ids, booked, paid, ..BulkMarks::default() }).await?;
    let invoices = words::invoices(done.marked);
    let message = match (booked, paid) {
        (Some(true), _) => t!("Marked as booked: {invoices}.", invoices),
        (Some(false), _) => t!("Marked as not booked: {invoices}.", invoices),
        (_, Some(true)) => t!("Marked as paid: {invoices}.", invoices),
        _ => t!("Marked as not paid: {invoices}.", invoices),
    };
    Ok(message + &along(&done))
}

pub(super) async fn set(request: &PageRequest, marks: BulkMarks) -> Result<Marked> {
    let done =
        request.engine.payments(request.tenant(Scope::Submit)?).mark(marks, InboxFilter::default()).await?;
    if done.marked == 0 { Err(Error::NotFound("invoice").into()) } else { Ok(done) }
}

/// A sentence to follow another, or nothing.
pub(super) fn along(done: &Marked) -> String {
    match done.also_marked.len() {
        0 => String::new(),
        count => format!(
            " {}",
            t!("The same goes for {count} {count:correction or copy|corrections or copies}.", count)
        ),
    }
}
