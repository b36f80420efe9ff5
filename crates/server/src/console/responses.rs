//! Answers and payments: their lists on an invoice's page, reporting a payment, and deciding on one that is stuck.

use axum::{
    Router,
    extract::Path,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use kwit_core::{BuyerAnswer, Id, Invoice, InvoiceId, InvoiceResponse, ResponseState, State};
use kwit_engine::{NewPayment, Scope};
use maud::{Markup, html};

use super::{
    Result, inbox, invoices, parse_id,
    session::PageRequest,
    ui::{self, Done, Failure, Input, Screen, Tone, fact, time, words},
};
use crate::App;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(
            "/console/responses/{id}",
            get(async |request: PageRequest, Path(id): Path<String>| {
                screen(&request, parse_id(&id, "response")?).await
            })
            .post(decide),
        )
        .route("/console/invoices/{id}/payments", post(add_payment))
}

fn address(id: Id) -> String {
    format!("/console/responses/{id}")
}

pub(super) fn answer_name(answer: BuyerAnswer) -> &'static str {
    match answer {
        BuyerAnswer::Accepted => t!("answer::Accepted"),
        BuyerAnswer::Disputed => t!("Disputed"),
        BuyerAnswer::Refused => t!("answer::Refused"),
        BuyerAnswer::Paid => t!("Paid"),
    }
}

fn title(it: &InvoiceResponse) -> String {
    match (it.status, it.amount) {
        (Some(answer), _) => t!("Answer: {answer}", answer = answer_name(answer).to_lowercase()),
        (None, amount) => {
            t!(
                "Payment of {amount}",
                amount = words::money(amount.unwrap_or_default(), it.currency.as_deref().unwrap_or_default())
            )
        }
    }
}

/// With the number of its invoice.
pub(super) fn link(it: &InvoiceResponse) -> Markup {
    html! { a .button.small href=(address(it.id)) { (it.number.as_deref().unwrap_or(t!("No number"))) " · " (title(it)) } }
}

fn state(state: ResponseState) -> Markup {
    let (tone, name) = match state {
        ResponseState::Recorded => (Tone::Plain, t!("Recorded, not sent")),
        ResponseState::Queued => (Tone::Info, t!("Waiting")),
        ResponseState::Sending => (Tone::Info, t!("Sending")),
        ResponseState::Submitted => (Tone::Info, t!("Awaiting verdict")),
        ResponseState::Reconciling => (Tone::Info, t!("Being checked")),
        ResponseState::Accepted => (Tone::Good, t!("Sent")),
        ResponseState::Rejected => (Tone::Bad, t!("Rejected by the network")),
        ResponseState::Blocked => (Tone::Bad, t!("Blocked")),
        ResponseState::Cancelled => (Tone::Plain, t!("Cancelled")),
        ResponseState::Resolved => (Tone::Plain, t!("Handled elsewhere")),
    };
    ui::badge(tone, name)
}

pub(super) fn list(responses: &[InvoiceResponse], if_none: &str) -> Markup {
    let rows = responses.iter().map(|it| {
        [
            html! { a .title href=(address(it.id)) { (title(it)) } @if let Some(words) = it.reference.as_ref().or(it.reason.as_ref()) { small { (words) } } },
            it.date.map_or_else(|| time::moment(it.created_at), time::day),
            state(it.state),
        ]
    });
    if responses.is_empty() {
        html! { p .quiet { (if_none) } }
    } else {
        ui::table([(t!("What"), "text"), (t!("When"), ""), (t!("State"), "")], rows)
    }
}

/// The card on a sent invoice's page. It is shown once the invoice is accepted, or has a payment.
pub(super) async fn payments(request: &PageRequest, invoice: &Invoice) -> Result<Markup> {
    let payments = request.engine.responses(request.tenant(Scope::Read)?).payments(invoice.id).await?;
    let is_open = invoice.state == State::Accepted && request.may(Scope::Submit);
    if payments.is_empty() && !is_open {
        return Ok(Markup::default());
    }
    let form = &request.form;
    let content = html! {
        (list(&payments, t!("None has been reported.")))
        @if is_open {
            details .choice open[form.has("reference")] {
                summary { (t!("Report a payment")) }
                form .stack method="post" action={ (invoices::address(invoice.id)) "/payments" } {
                    (request.token())
                    (Input::new("amount", t!("Amount, with VAT")).required().hint(t!("Money that you have paid back is negative.")).kept(form))
                    (Input::new("date", t!("Received on")).kind("date").required().kept(form))
                    (Input::new("reference", t!("Reference")).required().hint(t!("Such as the bank's id. The same reference is never reported twice.")).kept(form))
                    (Input::new("payment_note", t!("Note")).hint(t!("A negative amount needs one.")).kept(form))
                    p { (t!("In France this goes to the platform, and cannot be taken back. On other channels it is only recorded.")) }
                    button { (t!("Report the payment")) }
                }
            }
        }
    };
    Ok(ui::card(t!("Payments"), content))
}

async fn add_payment(request: PageRequest, Path(id): Path<String>) -> Result<Response> {
    let (id, form, tenant): (InvoiceId, _, _) =
        (parse_id(&id, "invoice")?, &request.form, request.tenant(Scope::Submit)?);
    let added = async {
        let new = NewPayment {
            reference: form.text("reference").unwrap_or_default(),
            amount: form.amount("amount")?.ok_or_else(|| form.refuse("amount", t!("This is needed.")))?,
            date: form
                .date("date")?
                .ok_or_else(|| form.refuse("date", t!("Give the day on which the money came.")))?,
            note: form.text("payment_note"),
        };
        Result::Ok(request.engine.responses(tenant).add_payment(id, new, &request.decision().actor).await?)
    };
    let message = match added.await {
        Ok(added) if !added.is_new => t!("The invoice has that payment already."),
        Ok(added) if added.item.state == ResponseState::Recorded => {
            t!("The payment is recorded. This channel takes no report of it.")
        }
        Ok(_) => t!("The payment is queued to be reported."),
        Err(failure) => return Ok(invoices::screen(&request, id).await?.after(failure).into_response()),
    };
    Ok(Done::new(invoices::address(id), message).into_response())
}

async fn screen(request: &PageRequest, id: Id) -> Result<Screen> {
    let it = request.engine.responses(request.tenant(Scope::Read)?).get(id).await?;
    let invoice = it.received_invoice.map(inbox::address).or(it.invoice.map(invoices::address));
    let attempts = html! { @for attempt in &it.attempts { p { (time::exact(attempt.started_at)) small { (invoices::outcome_name(attempt.outcome)) } } } };
    let facts = html! {
        dl {
            (fact(t!("Invoice"), invoice.map(|address| html! { a href=(address) { (it.number.as_deref().unwrap_or(t!("No number"))) } })))
            (fact(t!("Received on"), it.date.map(time::day)))
            (fact(t!("Reference"), it.reference.as_ref()))
            (fact(t!("Reason"), it.reason_code.as_ref()))
            (fact(t!("In words"), it.reason.as_ref()))
            (fact(t!("Network's code"), it.code.as_ref()))
            (fact(t!("Network's id"), it.network_id.as_ref()))
            (fact(t!("Given"), Some(html! { (time::exact(it.created_at)) small { (it.actor) } })))
            (fact(t!("Attempts"), (!it.attempts.is_empty()).then_some(attempts)))
            (fact(t!("Decided by"), it.decided_by.as_ref().map(|who| html! { (who) small { (it.decision_note.as_deref().unwrap_or_default()) } })))
            (fact(t!("Kwit's id"), Some(html! { code { (it.id) } })))
        }
    };
    let body = html! {
        @if let Some(problem) = &it.problem {
            (ui::notice(if it.state.is_under_way() { Tone::Warn } else { Tone::Bad }, ui::problem(problem)))
        }
        div .columns {
            div .stack { (ui::card(t!("Details"), facts)) }
            div .stack { @if request.may(Scope::Admin) { (choices(request, &it)) } }
        }
    };
    Ok(Screen::new(title(&it), body).lead(state(it.state)).refreshed(it.state.is_under_way().then_some(3)))
}

fn choices(request: &PageRequest, it: &InvoiceResponse) -> Markup {
    let is_stuck = matches!(it.state, ResponseState::Blocked | ResponseState::Rejected);
    let is_unknown =
        it.state == ResponseState::Blocked && (it.is_unsettled() || it.care_code() == "restored-backup");
    let may_cancel =
        !is_unknown && (is_stuck || matches!(it.state, ResponseState::Queued | ResponseState::Recorded));
    let all = [
        (
            is_stuck,
            "retry",
            t!("Retry"),
            t!("If an earlier try may have arrived, Kwit only asks about that."),
        ),
        (is_unknown, "sent", t!("It was sent"), t!("You have seen it at the network.")),
        (
            is_unknown,
            "not_sent",
            t!("It was not sent"),
            t!("Kwit sends it again. If the first did arrive, it counts twice."),
        ),
        (is_stuck, "elsewhere", t!("Handled elsewhere"), t!("You have told the other party in another way.")),
        (may_cancel, "cancelled", t!("Cancel it"), t!("It has not reached the network, and never will.")),
    ];
    let content = html! {
        @for (_, action, name, meaning) in all.iter().filter(|it| it.0) {
            details .choice {
                summary { (name) }
                form .stack method="post" action=(address(it.id)) {
                    (request.token())
                    input type="hidden" name="version" value=(it.version);
                    p { (meaning) }
                    (Input::new("note", t!("Note")))
                    button name="action" value=(action) { (name) }
                }
            }
        }
    };
    html! { @if all.iter().any(|it| it.0) { (ui::card(t!("What you can do"), content)) } }
}

async fn decide(request: PageRequest, Path(id): Path<String>) -> Result<Response> {
    let (id, responses) =
        (parse_id(&id, "response")?, request.engine.responses(request.tenant(Scope::Admin)?));
    let (version, decision) = (request.form.parse("version")?, request.decision());
    let decided = match request.form.get("action") {
        Some("retry") => responses.retry(id, version, decision).await,
        _ => {
            responses
                .resolve(
                    id,
                    version,
                    request
                        .form
                        .parse("action")?
                        .ok_or_else(|| Failure::invalid(t!("Choose what to do.")))?,
                    decision,
                )
                .await
        }
    };
    Ok(match decided {
        Ok(_) => Done::new(address(id), t!("Your decision is recorded.")).into_response(),
        Err(error) => screen(&request, id).await?.after(error.into()).into_response(),
    })
}
