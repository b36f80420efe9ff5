//! Copies for the buyer: their card on an invoice's page, asking for one, and deciding on one that is stuck.

use axum::{
    Router,
    extract::Path,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use kwit_core::{CopyState, Id, Invoice, InvoiceCopy, InvoiceId, Language};
use kwit_engine::{NewCopy, Scope};
use maud::{Markup, html};

use super::{
    Result,
    form::Form,
    invoices, parse_id,
    session::PageRequest,
    ui::{self, Done, Failure, Input, Screen, Tone, fact, time, words},
};
use crate::App;

pub(super) fn routes() -> Router<App> {
    let show =
        async |request: PageRequest, Path(id): Path<String>| screen(&request, parse_id(&id, "copy")?).await;
    Router::new()
        .route("/console/copies/{id}", get(show).post(decide))
        .route("/console/invoices/{id}/copies", post(request_copy))
}

/// One that is on its second channel has the page of an invoice.
fn address(it: &InvoiceCopy) -> String {
    it.delivery.map_or_else(|| format!("/console/copies/{}", it.id), invoices::address)
}

fn title(request: &PageRequest, it: &InvoiceCopy) -> String {
    match (it.channel, &it.email) {
        (Some(channel), _) => t!("Copy by {network}", network = words::network(&request.engine, channel)),
        (None, Some(email)) => t!("Copy to {email}", email),
        (None, None) => t!("Copy by mail").to_owned(),
    }
}

/// With the number of its invoice.
pub(super) fn link(request: &PageRequest, it: &InvoiceCopy) -> Markup {
    html! { a .button.small href=(address(it)) { (it.number) " · " (title(request, it)) } }
}

fn state(it: &InvoiceCopy) -> Markup {
    let (tone, name) = match it.state {
        CopyState::Waiting => (Tone::Plain, t!("Not yet")),
        CopyState::Queued => (Tone::Info, t!("Waiting")),
        CopyState::Sending => (Tone::Info, t!("Sending")),
        CopyState::Sent if it.problem.is_some() => (Tone::Warn, t!("Sent, with a problem")),
        CopyState::Sent if it.channel.is_none() => (Tone::Plain, t!("Handed to the relay")),
        // It may have gone by mail all the same, which its own page says.
        CopyState::Sent => (Tone::Plain, t!("Sent")),
        CopyState::Blocked => (Tone::Bad, t!("Blocked")),
        CopyState::Cancelled => (Tone::Plain, t!("Cancelled")),
        CopyState::Resolved => (Tone::Plain, t!("Handled elsewhere")),
    };
    ui::badge(tone, name)
}

pub(super) fn language_select(form: &Form, name: &str) -> Markup {
    let named = Language::ALL.iter().map(|&it| (it.as_str(), language_name(it)));
    ui::select(form, name, t!("Language"), [("", t!("The buyer's"))].into_iter().chain(named))
}

pub(super) fn language_name(language: Language) -> &'static str {
    match language {
        Language::Polish => t!("Polish"),
        Language::English => t!("English"),
        Language::German => t!("German"),
        Language::French => t!("French"),
        Language::Romanian => t!("Romanian"),
    }
}

/// The card on an invoice's page.
pub(super) fn card(request: &PageRequest, invoice: &Invoice) -> Markup {
    let is_open = !invoice.state.is_given_up()
        && invoice.copy_of.is_none()
        && invoice.sha256.is_some()
        && request.may(Scope::Submit);
    let rows = invoice.copies.iter().map(|it| {
        [
            html! {
                a href=(address(it)) { (title(request, it)) }
                @if let Some(problem) = &it.problem { small { (ui::prose(&problem.message)) } }
            },
            html! { @if let Some(at) = it.sent_at { (time::moment(at)) } },
            state(it),
        ]
    });
    let form = &request.form;
    let content = html! {
        @if invoice.copies.is_empty() { p .quiet { (t!("None has been asked for.")) } }
        @else { (ui::table([(t!("noun::Copy"), "text"), (t!("column::Sent"), ""), (t!("State"), "")], rows)) }
        @if is_open {
            details .choice open[form.has("email")] {
                summary { (t!("Mail a copy")) }
                form .stack method="post" action={ (invoices::address(invoice.id)) "/copies" } {
                    (request.token())
                    (Input::new("email", t!("To")).kind("email").hint(t!("Leave it empty for the buyer's address on the invoice.")).kept(form))
                    (language_select(form, "lang"))
                    (ui::checkbox(form, "again", "yes", t!("Even if that address has had it"), ""))
                    p { (t!("It goes once the invoice is accepted, and cannot be taken back.")) }
                    button { (t!("Mail the copy")) }
                }
            }
        }
    };
    html! { @if is_open || !invoice.copies.is_empty() { (ui::card(t!("Copies for the buyer"), content)) } }
}

async fn request_copy(request: PageRequest, Path(id): Path<String>) -> Result<Response> {
    let (id, form, tenant): (InvoiceId, _, _) =
        (parse_id(&id, "invoice")?, &request.form, request.tenant(Scope::Submit)?);
    let added = async {
        let email = form.parse("email")?.unwrap_or(kwit_core::CopyRecipient::Buyer);
        let new = NewCopy { email, lang: form.parse("lang")?, again: form.has("again") };
        Result::Ok(request.engine.copies(tenant).request(id, new, request.decision()).await?)
    };
    let message = match added.await {
        Ok(added) if !added.is_new => {
            t!("The invoice has a copy to that address already, so no other was made.")
        }
        Ok(added) if added.item.state == CopyState::Waiting => {
            t!("The copy goes once the invoice is accepted.")
        }
        Ok(added) if added.item.state == CopyState::Blocked => {
            t!("The copy cannot go yet. The cause is below.")
        }
        Ok(_) => t!("The copy is queued."),
        Err(failure) => return Ok(invoices::screen(&request, id).await?.after(failure).into_response()),
    };
    Ok(Done::new(invoices::address(id), message).into_response())
}

async fn screen(request: &PageRequest, id: Id) -> Result<Screen> {
    let it = request.engine.copies(request.tenant(Scope::Read)?).get(id).await?;
    let facts = html! {
        dl {
            (fact(t!("Invoice"), Some(html! { a href=(invoices::address(it.invoice)) { (it.number) } })))
            (fact(t!("Delivery"), it.delivery.map(|id| html! { a href=(invoices::address(id)) { (t!("Its attempts and receipt")) } })))
            (fact(t!("Language"), it.lang.map(language_name)))
            (fact(t!("column::Sent"), it.sent_at.map(time::exact)))
            (fact(t!("Offline"), it.sent_offline.then_some(t!("With the two offline codes, before the invoice had its number"))))
            (fact("Message-ID", it.network_id.as_ref().map(|id| html! { code { (id) } })))
            (fact(t!("The relay said"), it.relay_reply.as_ref()))
            (fact(t!("Decided by"), it.decided_by.as_ref().map(|who| html! { (who) small { (it.decision_note.as_deref().unwrap_or_default()) } })))
            (fact(t!("Kwit's id"), Some(html! { code { (it.id) } })))
        }
    };
    let body = html! {
        @match (&it.problem, it.state) {
            (Some(problem), state) => (ui::notice(if state == CopyState::Blocked { Tone::Bad } else { Tone::Warn }, ui::problem(problem))),
            (None, CopyState::Waiting) => (ui::notice(Tone::Plain, html! { p { (t!("It goes by itself once its invoice is accepted.")) } })),
            (None, CopyState::Sent) if it.channel.is_none() => (ui::notice(Tone::Plain, html! {
                p { (t!("Your mail relay has taken it. That is no proof that the buyer has it: a bounce goes to the sender's mailbox.")) }
            })),
            _ => {},
        }
        div .columns {
            div .stack { (ui::card(t!("Details"), facts)) }
            div .stack { @if request.may(Scope::Admin) && it.delivery.is_none() { (choices(request, &it)) } }
        }
    };
    Ok(Screen::new(title(request, &it), body)
        .lead(state(&it))
        .refreshed(it.state.is_under_way().then_some(3))
        .at(format!("/console/copies/{id}")))
}

fn choices(request: &PageRequest, it: &InvoiceCopy) -> Markup {
    let is_open = it.state.is_open();
    let is_held_up = is_open && it.state != CopyState::Waiting && it.problem.is_some();
    let all = [
        (is_held_up && !it.is_in_doubt(), "retry", t!("Retry"), t!("Kwit tries again now.")),
        (
            it.is_mailed(),
            "retry",
            t!("It went to a wrong address"),
            t!("Kwit mails the invoice and its corrections to the right one, and nothing more to this one."),
        ),
        (
            it.is_in_doubt(),
            "sent",
            t!("It was sent"),
            t!("You have found it in the relay's log, or the buyer has it."),
        ),
        (
            it.is_in_doubt(),
            "not_sent",
            t!("It was not sent"),
            t!("Kwit sends it again. If the first did arrive, the buyer has two."),
        ),
        (is_open, "elsewhere", t!("Handled elsewhere"), t!("The buyer has got the invoice in another way.")),
        (
            is_open,
            "cancelled",
            t!("Cancel it"),
            t!("Kwit does not send it. The invoice itself is not affected."),
        ),
    ];
    let content = html! {
        @for (_, action, name, meaning) in all.iter().filter(|it| it.0) {
            details .choice {
                summary { (name) }
                form .stack method="post" action=(address(it)) {
                    (request.token())
                    input type="hidden" name="version" value=(it.version);
                    p { (meaning) }
                    @if *action == "retry" && it.channel.is_none() {
                        (Input::new("email", t!("Another address")).kind("email").hint(t!("Only if the present one is wrong.")).kept(&request.form))
                    }
                    (Input::new("note", t!("Note")))
                    button name="action" value=(action) { (name) }
                }
            }
        }
    };
    html! { @if is_open || it.is_mailed() { (ui::card(t!("What you can do"), content)) } }
}

async fn decide(request: PageRequest, Path(id): Path<String>) -> Result<Response> {
    let (id, form, copies) =
        (parse_id(&id, "copy")?, &request.form, request.engine.copies(request.tenant(Scope::Admin)?));
    let decided = async {
        let (seen, decision) = ((id, form.parse("version")?), request.decision());
        if form.get("action") == Some("retry") {
            return Ok(copies.retry(seen, form.parse("email")?, decision).await?);
        }
        let outcome = form.parse("action")?.ok_or_else(|| Failure::invalid(t!("Choose what to do.")))?;
        Result::Ok(copies.resolve(seen, outcome, decision).await?)
    };
    Ok(match decided.await {
        Ok(it) => Done::new(address(&it), t!("Your decision is recorded.")).into_response(),
        Err(failure) => screen(&request, id).await?.after(failure).into_response(),
    })
}
