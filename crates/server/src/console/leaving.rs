//! A client's whole export, and its erasure.

use std::time::Duration;

use axum::{
    Router,
    body::Body,
    extract::Path,
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use futures_util::TryStreamExt;
use kwit_core::ClientId;
use kwit_engine::{EraseRequest, ErasurePlan, Scope};
use maud::{Markup, html};

use super::{
    Result,
    admin::CLIENTS,
    invoices, parse_id,
    session::PageRequest,
    ui::{self, Done, Failure, Input, Screen, Tone, words},
};
use crate::App;

/// The page waits this long for an erasure to end.
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/console/clients/{name}/leaving", get(show))
        .route("/console/clients/{name}/export", get(export))
        .route("/console/clients/{name}/erase", post(erase))
}

pub(super) fn address(name: &ClientId) -> String {
    format!("{CLIENTS}/{name}/leaving")
}

async fn show(request: PageRequest, Path(name): Path<String>) -> Result<Screen> {
    screen(&request, &parse_id(&name, "client")?).await
}

async fn screen(request: &PageRequest, name: &ClientId) -> Result<Screen> {
    let clients = request.engine.clients(request.tenant(Scope::Admin)?);
    let plan = match request.is_operator() && *name != ClientId::local() {
        true => Some(clients.erasure_plan(name.clone()).await?),
        false => clients.get(name.clone()).await.map(|_| None)?,
    };
    let export = html! {
        p { (t!("One ZIP has every invoice that it has sent or received, with receipts, history, answers, payments, tables and its settings without their secrets. A list of hashes proves that nothing has changed, and the file LEFT-OUT.txt says if anything is still to come.")) }
        @if request.may(Scope::Read) {
            p { a .button href={ (CLIENTS) "/" (name) "/export" } { (t!("Download everything")) } }
        } @else {
            p { (ui::sentence(t!("To download it, sign in with a key that also has the scope “Read”."))) }
        }
    };
    let body = html! {
        div .narrow.stack {
            @if !plan.as_ref().is_some_and(|plan| plan.begun) { (ui::card(t!("Export"), export)) }
            @if let Some(plan) = &plan { (ui::card(t!("Erase"), erasure(request, name, plan))) }
        }
    };
    Ok(Screen::new(name.as_str(), body)
        .lead(if plan.is_some() { t!("Export and erase") } else { t!("Export") })
        .at(address(name)))
}

fn erasure(request: &PageRequest, name: &ClientId, plan: &ErasurePlan) -> Markup {
    let (held, may_begin) = (plan.holdings, plan.check(true).is_ok());
    html! {
        @if plan.begun {
            (ui::notice(Tone::Info, html! { p { (t!("Its erasure has begun, and it can no longer be used. If that was cut short, confirm again to finish it.")) } }))
        }
        p {
            (t!(
                "This removes {sent} sent {sent:invoice|invoices} and {received} received {received:invoice|invoices}, with their receipts, and the client's keys, credentials and webhooks. It cannot be undone, so check the export first.",
                sent = words::number(held.sent), received = words::number(held.received)
            ))
        }
        @if plan.needing_care > 0 {
            (ui::notice(Tone::Warn, html! { p { (t!("Still on the care list, and erased with the rest: {invoices}.", invoices = words::invoices(plan.needing_care))) } }))
        }
        @if plan.check(false).is_err() {
            h3 { (t!("Still under way")) }
            @for obstacle in &plan.obstacles { (ui::notice(Tone::Warn, ui::problem(obstacle))) }
        }
        @if may_begin {
            form .stack method="post" action={ (CLIENTS) "/" (name) "/erase" } {
                (request.token())
                @if plan.waits_only_for_receipts() {
                    (ui::checkbox(&request.form, "give_up_receipts", "yes", t!("Give up these receipts"), t!("Kwit stops asking for them, and no export will have them.")))
                }
                (Input::new("confirm", &t!("To confirm, type {name}", name)).required())
                div .row { button .danger { (t!("Erase this client for good")) } }
            }
        }
    }
}

async fn export(request: PageRequest, Path(name): Path<String>) -> Result<Response> {
    let tenant = request.tenant(Scope::Admin).and_then(|_| request.tenant(Scope::Read))?;
    let export = request.engine.clients(tenant).export(parse_id(&name, "client")?).await?;
    let name = export.zip_name();
    let pieces = export.into_zip().inspect_err(|error| tracing::error!(%error, "an export was cut short"));
    Ok(invoices::attachment(&name, "application/zip", Body::from_stream(pieces)))
}

async fn erase(request: PageRequest, Path(name): Path<String>) -> Result<Response> {
    let (name, form): (ClientId, _) = (parse_id(&name, "client")?, &request.form);
    let clients = request.engine.clients(request.tenant(Scope::Admin)?);
    let asked =
        EraseRequest { confirm: form.text("confirm"), give_up_receipts: form.has("give_up_receipts") };
    let erased =
        async { clients.begin_erasure(name.clone(), asked).await?.finish_in_background(PATIENCE).await };
    Ok(match erased.await {
        Ok(true) => Done::new(CLIENTS, t!("The client is erased.")).into_response(),
        Ok(false) => {
            Done::new(CLIENTS, t!("The client is being erased. It leaves this list once its rows are gone."))
                .into_response()
        }
        // The page lists the work itself.
        Err(error) if error.slug() == "work-under-way" => {
            let failure = Failure::new(
                StatusCode::CONFLICT,
                t!("The client has work under way, so nothing was erased."),
            );
            screen(&request, &name).await?.after(failure).into_response()
        }
        Err(error) => screen(&request, &name).await?.after(error.into()).into_response(),
    })
}
