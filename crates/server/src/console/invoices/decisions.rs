//! What a person can decide about an invoice, each with what it means spelled out.

use axum::{
    extract::Path,
    response::{IntoResponse, Response},
};
use kwit_core::{InvoiceId, State};
use kwit_engine::{AttemptOutcome, InvoiceDetail, Resolution, Scope};
use maud::{Markup, html};

use super::{address, detail, parse_id};
use crate::console::{
    Result,
    form::Form,
    session::PageRequest,
    ui::{self, Done, Failure, Input, Tone},
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Choice {
    Retry,
    Elsewhere,
    Filed,
    NotFiled,
    Cancel,
}

struct Wording {
    value: &'static str,
    name: &'static str,
    when: &'static str,
    meaning: &'static str,
    button: &'static str,
    done: &'static str,
}

impl Choice {
    const ALL: [Self; 5] = [Self::Retry, Self::Elsewhere, Self::Filed, Self::NotFiled, Self::Cancel];

    fn wording(self) -> Wording {
        match self {
            Self::Retry => Wording {
                value: "retry",
                name: "Retry",
                when: "The cause has been put right",
                meaning: "This is safe. If an earlier try may have arrived, Kwit asks the network before it \
                          sends anything again.",
                button: "Retry now",
                done: "The invoice is on its way again.",
            },
            Self::Elsewhere => Wording {
                value: "elsewhere",
                name: "Resolve: handled elsewhere",
                when: "It was issued again, or the sale is already on another invoice",
                meaning: "Kwit will never send this invoice and stops watching its deadline. Nothing changes \
                          at the network. This cannot be undone.",
                button: "Mark as handled elsewhere",
                done: "The invoice is marked as handled elsewhere.",
            },
            Self::Filed => Wording {
                value: "filed",
                name: "Resolve: it is filed",
                when: "You have seen this very invoice at the network",
                meaning: "Kwit takes your word, shows it as accepted and will hold no receipt. If what you saw \
                          is another invoice with the same number, this one stays unfiled. This cannot be undone.",
                button: "Record as filed",
                done: "The invoice is recorded as filed.",
            },
            Self::NotFiled => Wording {
                value: "not-filed",
                name: "Resolve: not filed, send again",
                when: "You have checked that the network does not have it",
                meaning: "Kwit stops asking and sends it again on your word. If the earlier try did arrive, a \
                          network that does not recognise copies will file it twice.",
                button: "Send it again",
                done: "The invoice will be sent again.",
            },
            Self::Cancel => Wording {
                value: "cancel",
                name: "Cancel",
                when: "It should not be sent at all",
                meaning: "Kwit withdraws it and frees its number. If the buyer already has the invoice, you may \
                          still have to file and correct it. This cannot be undone.",
                button: "Cancel this invoice",
                done: "The invoice is cancelled.",
            },
        }
    }

    fn scope(self) -> Scope {
        if self == Self::Cancel { Scope::Submit } else { Scope::Admin }
    }

    /// Only what makes sense is offered. The engine has the last word on what is allowed.
    fn suits(self, InvoiceDetail { invoice, attempts, .. }: &InvoiceDetail) -> bool {
        use AttemptOutcome::{Doubtful, Pending, Sending, Unknown};
        let state = invoice.state;
        let in_doubt =
            attempts.last().is_some_and(|it| matches!(it.outcome, Sending | Pending | Unknown | Doubtful));
        let clash = invoice.problem.as_ref().is_some_and(|problem| problem.is_number_clash());
        let stuck = matches!(state, State::Blocked | State::DeadLetter);
        let unsure = matches!(state, State::Submitted | State::Reconciling);
        match self {
            Self::Retry => (stuck || unsure || state == State::Queued && invoice.problem.is_some()) && !clash,
            Self::Elsewhere | Self::Filed => {
                let doubted = state == State::Accepted && invoice.problem.is_some();
                stuck || unsure || doubted || matches!(state, State::Queued | State::Rejected)
            }
            Self::NotFiled => (stuck || unsure) && in_doubt,
            Self::Cancel => state.may_become(State::Cancelled) && !in_doubt && !clash,
        }
    }

    /// Overriding Kwit needs a reason on record.
    fn needs_note(self) -> bool {
        matches!(self, Self::Elsewhere | Self::Filed | Self::NotFiled)
    }
}

pub(super) fn offer(request: &PageRequest, detail: &InvoiceDetail) -> Markup {
    let offered: Vec<_> =
        Choice::ALL.into_iter().filter(|it| request.may(it.scope()) && it.suits(detail)).collect();
    let forms = html! { @for &choice in &offered { (form(request, detail.invoice.id, choice)) } };
    html! {
        @if offered.is_empty() {
        } @else if detail.invoice.state.is_under_way() {
            details .card open[request.form.has("decision")] {
                summary { "Step in yourself" }
                div .stack { (forms) }
            }
        } @else {
            (ui::card("Your decision", forms))
        }
    }
}

fn form(request: &PageRequest, id: InvoiceId, choice: Choice) -> Markup {
    let words = choice.wording();
    let (tried, blank) = (request.form.get("decision") == Some(words.value), Form::default());
    let typed = if tried { &request.form } else { &blank };
    let note = Input::new("note", if choice.needs_note() { "Note" } else { "Note (optional)" })
        .hint("Kept in the timeline and the evidence.")
        .kept(typed);
    html! {
        details .choice open[tried] {
            summary { (words.name) small { (words.when) } }
            form .stack method="post" action=(address(id)) {
                (request.token())
                input type="hidden" name="decision" value=(words.value);
                (ui::notice(if choice == Choice::Retry { Tone::Plain } else { Tone::Warn }, html! { (words.meaning) }))
                @if choice == Choice::Filed {
                    (Input::new("network_id", "Its number at the network, such as the KSeF number").required().kept(typed))
                }
                (if choice.needs_note() { note.required() } else { note })
                button .(if choice == Choice::Retry { "primary" } else { "danger" }) { (words.button) }
            }
        }
    }
}

pub(super) async fn decide(request: PageRequest, Path(id): Path<String>) -> Result<Response> {
    let id = parse_id(&id)?;
    Ok(match carry_out(&request, id).await {
        Ok(choice) => Done::new(address(id), choice.wording().done).into_response(),
        Err(failure) => detail::screen(&request, id).await?.after(failure).into_response(),
    })
}

async fn carry_out(request: &PageRequest, id: InvoiceId) -> Result<Choice> {
    let choice = Choice::ALL.into_iter().find(|it| request.form.get("decision") == Some(it.wording().value));
    let choice = choice.ok_or_else(|| Failure::invalid("Choose what to do with the invoice."))?;
    let (engine, tenant, decision) = (&request.engine, request.tenant(choice.scope())?, request.decision());
    if choice.needs_note() && decision.note.is_none() {
        return Err(Failure::invalid("Add a note that says why. It is kept with the invoice."));
    }
    match choice {
        Choice::Retry => engine.invoices(tenant).retry(id, decision).await,
        Choice::Cancel => engine.invoices(tenant).cancel(id, decision).await,
        Choice::Elsewhere => engine.invoices(tenant).resolve(id, Resolution::Elsewhere, decision).await,
        Choice::NotFiled => engine.invoices(tenant).resolve(id, Resolution::NotFiled, decision).await,
        Choice::Filed => {
            let network_id = request.form.text("network_id").unwrap_or_default();
            engine.invoices(tenant).resolve(id, Resolution::Filed { network_id }, decision).await
        }
    }?;
    Ok(choice)
}
