//! Closing a month: the `office`'s list of clients, one client's `report`, and its `register`s.

mod office;
mod register;
mod report;

use axum::{
    Router,
    body::Body,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use kwit_core::{ClientId, Month, Problem};
use kwit_engine::{MonthEnd, Scope, TableFile};
use kwit_translation::notation;
use maud::{Markup, html};

use super::{
    Result, form,
    invoices::attachment,
    reader,
    session::PageRequest,
    ui::{self, Tone, time},
};
use crate::App;

pub(super) const PATH: &str = "/console/month-end";
const REGISTER: &str = "/console/month-end/register";
const CHECK: &str = "/console/month-end/check";
const ACCEPT: &str = "/console/month-end/accept";

/// How often a page is read again while a network is being asked.
const REFRESH_SECONDS: u32 = 3;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(PATH, get(show))
        .route(REGISTER, get(register::show))
        .route(CHECK, post(report::check))
        .route(ACCEPT, post(report::accept))
}

async fn show(request: PageRequest) -> Result<Response> {
    let (tenant, month) = (request.tenant(Scope::Read)?, month(&request)?);
    let (books, client) = (request.engine.books(tenant), tenant.narrow(request.form.parse("client")?)?);
    if let Some(format) = request.form.parse("format")? {
        return Ok(download(books.month_end_table(
            month,
            &books.all_month_ends(client, month).await?,
            format,
        )?));
    }
    Ok(match client {
        Some(client) => report::screen(&request, &books.month_end(Some(client), month).await?),
        None => office::screen(&request, month, &books.month_ends(month, request.paging()).await?),
    }
    .into_response())
}

/// The one that is asked for, or else the last one that has ended.
fn month(request: &PageRequest) -> Result<Month> {
    Ok(request.form.parse("month")?.unwrap_or_else(|| this_month(request).previous()))
}

fn this_month(request: &PageRequest) -> Month {
    Month::of(time::local(request.now).date())
}

fn month_name(month: Month) -> String {
    notation::month(reader::locale(), month.first_day())
}

/// A list, since not every browser has an input for months.
fn month_select(request: &PageRequest, chosen: Month) -> Markup {
    let recent = std::iter::successors(Some(this_month(request)), |it| Some(it.previous())).take(24);
    let mut months: Vec<_> = recent.chain([chosen]).collect();
    months.sort_by(|one, other| other.cmp(one));
    months.dedup();
    let options = months.into_iter().map(|month| (month.to_string(), month_name(month)));
    ui::select(&request.form.with("month", Some(&chosen.to_string())), "month", t!("Month of issue"), options)
}

fn address(path: &str, client: &ClientId, month: Month, more: &[(&str, &str)]) -> String {
    form::link(path, &[&[("client", client.as_str()), ("month", &month.to_string())], more].concat())
}

fn badge(report: &MonthEnd) -> Markup {
    html! {
        @if report.complete && report.checks.is_empty() { (ui::badge(Tone::Plain, t!("Complete in Kwit"))) }
        @else if report.complete { (ui::badge(Tone::Good, t!("Complete"))) }
        @else if report.waits_for_network() { (ui::badge(Tone::Info, t!("Checking"))) }
        @else { (ui::badge(Tone::Warn, t!("Not complete"))) }
    }
}

fn notice(about: &Problem) -> Markup {
    ui::notice(
        Tone::Warn,
        html! { p { strong { (ui::prose(&about.message)) } } p { (ui::prose(&about.next_step)) } },
    )
}

fn download(file: TableFile) -> Response {
    attachment(&file.file_name, file.media_type, Body::from_stream(file.pieces))
}
