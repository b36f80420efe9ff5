//! Marking the invoices that are ticked in the list.

use axum::response::{IntoResponse, Response};
use kwit_engine::{BulkMarks, Error, InboxFilter, Marked, Scope};
use maud::{Markup, html};

use super::{PATH, search};
use crate::console::{
    Result,
    form::Form,
    session::PageRequest,
    ui::{Done, Failure, words},
};

/// The fields that say which page of the list is shown.
fn view(form: &Form) -> impl Iterator<Item = (&str, &str)> {
    search::FILTERS.into_iter().chain(["cursor"]).filter_map(|name| Some((name, form.get(name)?)))
}

pub(super) fn form(request: &PageRequest, rows: Markup) -> Markup {
    html! {
        form .card method="post" action=(PATH) {
            (request.token())
            @for (name, value) in view(&request.form) { input type="hidden" name=(name) value=(value); }
            (rows)
            div .row {
                button type="button" data-tick-all { "Tick all" }
                button name="mark" value="booked" { "Mark as booked" }
                button name="mark" value="paid" { "Mark as paid" }
                button name="mark" value="not booked" { "Not booked" }
                button name="mark" value="not paid" { "Not paid" }
            }
        }
    }
}

pub(super) async fn save(request: PageRequest) -> Result<Response> {
    request.tenant(Scope::Submit)?;
    Ok(match mark(&request).await {
        Ok(message) => Done::new(Form::from_iter(view(&request.form)).link(PATH), message).into_response(),
        Err(failure) => search::show(request).await?.after(failure).into_response(),
    })
}

async fn mark(request: &PageRequest) -> Result<String> {
    let (ids, mark) = (request.form.parse_all("invoice")?, request.form.get("mark").unwrap_or_default());
    let (booked, paid) = match mark {
        _ if ids.is_empty() => return Err(Failure::invalid("Tick at least one invoice.")),
        "booked" | "not booked" => (Some(mark == "booked"), None),
        "paid" | "not paid" => (None, Some(mark == "paid")),
        _ => return Err(Failure::invalid("Choose a mark.")),
    };
    let done = set(request, BulkMarks { ids, booked, paid, ..BulkMarks::default() }).await?;
    Ok(format!("Marked as {mark}: {}.{}", words::count(done.marked as u64, "invoice"), along(&done)))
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
        1 => " The same goes for 1 correction or copy.".to_owned(),
        count => format!(" The same goes for {count} corrections or copies."),
    }
}
