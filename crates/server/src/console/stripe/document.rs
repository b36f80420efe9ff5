//! One of Stripe's documents, and deciding on it.

use axum::extract::Path;
use kwit_core::State;
use kwit_engine::{Scope, SourceState};
use maud::html;

use super::{STRIPE, address, settings_address, state};
use crate::console::{
    Result, admin, invoices, parse_id,
    session::PageRequest,
    ui::{self, Done, Input, Screen, Tone, fact, time, words},
};

type Address = Path<(String, String)>;

pub(super) async fn show(request: PageRequest, Path((client, id)): Address) -> Result<Screen> {
    let (engine, tenant) = (&request.engine, request.tenant(Scope::Read)?);
    let (it, _) = engine.sources(tenant).document(parse_id(&client, "client")?, STRIPE, id).await?;
    let invoice = invoices::current(&request, Vec::from_iter(it.invoice_id)).await?.into_values().next();
    let is_unfiled =
        invoice.as_ref().is_some_and(|it| matches!(it.state, State::Rejected | State::Cancelled));
    let may_resolve = request.may(Scope::Admin) && it.problem.is_some();
    let may_run =
        request.may(Scope::Admin) && it.state != SourceState::Resolved && (may_resolve || is_unfiled);
    let body = html! {
        @if let Some(problem) = &it.problem {
            (ui::notice(if it.state == SourceState::Blocked { Tone::Bad } else { Tone::Warn }, ui::problem(problem)))
        }
        @if let Some((invoice, problem)) = invoice.as_ref().and_then(|it| Some((it, it.problem.as_ref()?))) {
            (ui::notice(words::standing(invoice).0, ui::problem(problem)))
        }
        section .card.narrow {
            dl {
                (fact(t!("Its invoice"), invoice.as_ref().map(|it| html! { (invoices::link(it)) " " (words::invoice_state(it)) })))
                (fact(t!("Issued"), it.issue_date.map(time::day)))
                (fact(t!("Deadline"), engine.source_deadline(&it).map(|(channel, at)| time::deadline(engine, Some(channel), at))))
                (fact(t!("Client"), Some(it.client.as_str())))
                (fact(t!("Stripe's id"), Some(html! { code { (it.id) } })))
            }
            (ui::decided_by(it.decided_by.as_deref(), it.note.as_deref()))
            @if may_run {
                (ui::confirmed(&request, &format!("{}/retry", address(&it)), t!("Run again"),
                    t!("If nothing stands in its way any more it is filed, which cannot be undone.")))
            }
            @if may_resolve {
                (ui::confirmed_with(&request, &format!("{}/resolve", address(&it)), t!("Mark as handled elsewhere"),
                    t!("Kwit will do nothing more about it. This cannot be undone."), html! { (Input::new("note", t!("Note")).required()) }))
            }
        }
    };
    let tools = html! {
        @if may_resolve {
            a .button href=(settings_address(&it.client)) { (t!("Stripe settings")) }
            a .button href=(admin::client_address(&it.client)) { (t!("Doubts to allow")) }
        }
    };
    let title = it.number.as_ref().unwrap_or(&it.id);
    Ok(Screen::new(title, body).lead(state(&request, &it, invoice.as_ref())).tools(tools).refreshed(Some(3)))
}

pub(super) async fn retry(request: PageRequest, Path((client, id)): Address) -> Result<Done> {
    let (tenant, client) = (request.tenant(Scope::Admin)?, parse_id(&client, "client")?);
    let document = request.engine.sources(tenant).retry(client, STRIPE, id, request.decision()).await?;
    Ok(Done::new(address(&document), t!("Kwit tries it again.")))
}

pub(super) async fn resolve(request: PageRequest, Path((client, id)): Address) -> Result<Done> {
    let (tenant, client) = (request.tenant(Scope::Admin)?, parse_id(&client, "client")?);
    let document = request.engine.sources(tenant).resolve(client, STRIPE, id, request.decision()).await?;
    Ok(Done::new(address(&document), t!("It is marked as handled elsewhere.")))
}
