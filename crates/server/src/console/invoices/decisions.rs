//! What a person can decide about an invoice, each with what it means spelled out.

use axum::{
    extract::Path,
    response::{IntoResponse, Response},
};
use kwit_core::{FilingCheck, Invoice, InvoiceId, State};
use kwit_engine::{Choices, Resolution, Scope, SeenInvoice};
use maud::{Markup, html};

use super::{address, detail, parse_id, standing};
use crate::console::{
    Result,
    form::Form,
    session::PageRequest,
    ui::{self, Done, Failure, Input, Tone},
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Choice {
    Retry,
    Offline,
    /// Closes the notice on an accepted invoice.
    Acknowledge,
    Elsewhere,
    Filed,
    NotFiled,
    Reopen,
    Cancel,
}

struct Wording {
    value: &'static str,
    name: &'static str,
    when: &'static str,
    meaning: &'static str,
    button: &'static str,
}

impl Choice {
    const ALL: [Self; 8] = [
        Self::Retry,
        Self::Offline,
        Self::Acknowledge,
        Self::Elsewhere,
        Self::Filed,
        Self::NotFiled,
        Self::Reopen,
        Self::Cancel,
    ];

    fn wording(self) -> Wording {
        match self {
            Self::Retry => Wording {
                value: "retry",
                name: t!("Retry"),
                when: t!("The cause has been put right"),
                meaning: t!(
                    "This is safe. If an earlier try may have arrived, Kwit asks the network before it \
                          sends anything again."
                ),
                button: t!("Retry now"),
            },
            Self::Offline => Wording {
                value: "offline",
                name: t!("Issue it offline"),
                when: t!("The buyer cannot wait for the network"),
                meaning: t!(
                    "The invoice gets both QR codes now, so that you can print it. Kwit still sends it, \
                          flagged as offline. Once the buyer has it, it must be filed. This cannot be undone."
                ),
                button: t!("Give it QR codes"),
            },
            Self::Acknowledge => Wording {
                value: "acknowledge",
                name: t!("Resolve: I have seen to it"),
                when: t!("Nothing is wrong, or you have issued the correction"),
                meaning: t!("The invoice stays accepted, and leaves the care list."),
                button: t!("Take it off the care list"),
            },
            Self::Elsewhere => Wording {
                value: "elsewhere",
                name: t!("Resolve: handled elsewhere"),
                when: t!("It was issued again, or the sale is already on another invoice"),
                meaning: t!(
                    "Kwit will never send this invoice and stops watching its deadline. Nothing changes \
                          at the network."
                ),
                button: t!("Mark as handled elsewhere"),
            },
            Self::Filed => Wording {
                value: "filed",
                name: t!("Resolve: it is filed"),
                when: t!("You have seen this very invoice at the network"),
                meaning: t!(
                    "Kwit checks the number, with the network too where it can, and then shows the invoice \
                          as accepted. If what you saw is another invoice, this one stays unfiled."
                ),
                button: t!("Record as filed"),
            },
            Self::NotFiled => Wording {
                value: "not-filed",
                name: t!("Resolve: not filed, send again"),
                when: t!("You have checked that the network does not have it"),
                meaning: t!(
                    "Kwit stops asking and sends it again on your word. If the earlier try did arrive, a \
                          network that does not recognise copies will file it twice."
                ),
                button: t!("Send it again"),
            },
            Self::Reopen => Wording {
                value: "reopen",
                name: t!("Take the decision back"),
                when: t!("It was a mistake"),
                meaning: t!(
                    "The invoice no longer counts as filed or handled, and its deadline is watched again. \
                          Kwit asks about a try that may have arrived. Otherwise it waits for your next decision."
                ),
                button: t!("Take it back"),
            },
            Self::Cancel => Wording {
                value: "cancel",
                name: t!("Cancel"),
                when: t!("It should not be sent at all"),
                meaning: t!(
                    "Kwit withdraws it and frees its number. If the buyer already has the invoice, you may \
                          still have to file and correct it. This cannot be undone."
                ),
                button: t!("Cancel this invoice"),
            },
        }
    }

    /// A mail has no network to look it up at.
    fn wording_for_mail(self) -> Wording {
        match self {
            Self::Filed => Wording {
                name: t!("It was sent"),
                when: t!("You have found it in the relay's log, or the buyer has it."),
                meaning: t!("Kwit shows it as sent on your word, and does not send it again."),
                button: t!("Record as sent"),
                ..self.wording()
            },
            Self::NotFiled => Wording {
                name: t!("It was not sent"),
                when: t!("The relay's log does not have it, and neither has the buyer."),
                meaning: t!("Kwit sends it again. If the first did arrive, the buyer has two."),
                ..self.wording()
            },
            _ => self.wording(),
        }
    }

    fn scope(self) -> Scope {
        if matches!(self, Self::Cancel | Self::Offline) { Scope::Submit } else { Scope::Admin }
    }

    fn suits(self, invoice: &Invoice, choices: Choices) -> bool {
        // One word is taken back before another is given, so that the page offers one thing at a time.
        let is_decided = invoice.has_notice() || choices.reopen;
        match self {
            Self::Retry => choices.retry,
            Self::Offline => choices.offline,
            Self::Acknowledge => invoice.has_notice(),
            Self::Elsewhere => choices.elsewhere && !is_decided,
            Self::Filed => choices.filed && !is_decided,
            Self::NotFiled => choices.not_filed && !is_decided,
            Self::Reopen => choices.reopen,
            Self::Cancel => choices.cancel && !invoice.has_number_clash(),
        }
    }

    /// Overriding Kwit needs a reason on record.
    fn needs_note(self) -> bool {
        !matches!(self, Self::Retry | Self::Offline | Self::Cancel)
    }

    /// What has come of it, judged by the invoice afterwards.
    fn done(self, invoice: &Invoice) -> &'static str {
        match (self, invoice.state) {
            (Self::Retry | Self::NotFiled, State::Queued) => {
                t!("The invoice is in the queue, and goes in its turn.")
            }
            (Self::Retry | Self::NotFiled, State::Blocked) => {
                t!("The invoice cannot go yet. The cause is below.")
            }
            (Self::Retry | Self::NotFiled, _) => {
                t!("Kwit asks the network about it again, and sends nothing meanwhile.")
            }
            (Self::Offline, _) if invoice.qr.certificate.is_some() => {
                t!("The invoice has its QR codes. Download its PDF.")
            }
            (Self::Offline, _) => {
                t!("The invoice has only its first QR code. The second needs an offline certificate.")
            }
            (Self::Acknowledge, _) => t!("The invoice is off the care list."),
            (Self::Elsewhere, _) => t!("The invoice is marked as handled elsewhere."),
            (Self::Filed, _) if invoice.filing_check == Some(FilingCheck::Pending) => {
                t!(
                    "The invoice is recorded as filed. The network has not answered, so Kwit checks the number later."
                )
            }
            (Self::Filed, _) => t!("The invoice is recorded as filed."),
            (Self::Reopen, _) => t!("The decision is taken back."),
            (Self::Cancel, _) => t!("The invoice is cancelled."),
        }
    }
}

pub(super) fn offer(request: &PageRequest, invoice: &Invoice, choices: Choices) -> Markup {
    let offered: Vec<_> =
        Choice::ALL.into_iter().filter(|it| request.may(it.scope()) && it.suits(invoice, choices)).collect();
    let forms = html! { @for &choice in &offered { (form(request, invoice, choices, choice)) } };
    html! {
        @if offered.is_empty() {
        } @else if invoice.state.is_under_way() {
            details .card open[request.form.has("decision")] {
                summary { (t!("Step in yourself")) }
                div .stack { (forms) }
            }
        } @else {
            (ui::card(t!("Your decision"), forms))
        }
    }
}

fn form(request: &PageRequest, invoice: &Invoice, choices: Choices, choice: Choice) -> Markup {
    let is_mailed = standing::is_mailed(invoice);
    let words = if is_mailed { choice.wording_for_mail() } else { choice.wording() };
    let is_safe = matches!(choice, Choice::Retry | Choice::Acknowledge);
    let (tried, blank) = (request.form.get("decision") == Some(words.value), Form::default());
    let typed = if tried { &request.form } else { &blank };
    let note = Input::new("note", if choice.needs_note() { t!("Note") } else { t!("Note (optional)") })
        .hint(t!("Kept in the timeline and the evidence."))
        .kept(typed);
    html! {
        details .choice open[tried] {
            summary { (words.name) small { (words.when) } }
            form .stack method="post" action=(address(invoice.id)) {
                (request.token())
                input type="hidden" name="decision" value=(words.value);
                input type="hidden" name="version" value=(invoice.version);
                (ui::notice(if is_safe { Tone::Plain } else { Tone::Warn }, html! { (words.meaning) }))
                @if choice == Choice::Elsewhere && choices.may_be_filed {
                    (ui::notice(Tone::Bad, html! {
                        strong { (t!("The network may have this invoice, and may yet accept it.")) }
                        " " (t!("The sale would then be filed twice. Where Kwit can ask, it keeps asking and tells you."))
                    }))
                }
                @if choice == Choice::Filed {
                    (Input::new("network_id", if is_mailed { "Message-ID" } else { t!("Its number at the network, such as the KSeF number") }).required().kept(typed))
                }
                (if choice.needs_note() { note.required() } else { note })
                button .(if is_safe { "primary" } else { "danger" }) { (words.button) }
            }
        }
    }
}

pub(super) async fn decide(request: PageRequest, Path(id): Path<String>) -> Result<Response> {
    let id = parse_id(&id)?;
    Ok(match carry_out(&request, id).await {
        Ok(done) => Done::new(address(id), done).into_response(),
        Err(failure) => detail::screen(&request, id).await?.after(failure).into_response(),
    })
}

async fn carry_out(request: &PageRequest, id: InvoiceId) -> Result<&'static str> {
    let choice = Choice::ALL.into_iter().find(|it| request.form.get("decision") == Some(it.wording().value));
    let choice = choice.ok_or_else(|| Failure::invalid(t!("Choose what to do with the invoice.")))?;
    let (invoices, decision) = (request.engine.invoices(request.tenant(choice.scope())?), request.decision());
    if choice.needs_note() && decision.note.is_none() {
        return Err(request
            .form
            .refuse("note", t!("Add a note that says why. It is kept with the invoice.")));
    }
    let seen = SeenInvoice { id, version: request.form.parse("version")? };
    let invoice = match choice {
        Choice::Retry => invoices.retry(seen, decision).await,
        Choice::Offline => invoices.issue_offline(seen, decision).await,
        Choice::Cancel => invoices.cancel(seen, decision).await,
        Choice::Reopen => invoices.reopen(seen, decision).await,
        Choice::Elsewhere | Choice::Acknowledge => {
            invoices.resolve(seen, Resolution::Elsewhere, decision).await
        }
        Choice::NotFiled => invoices.resolve(seen, Resolution::NotFiled, decision).await,
        Choice::Filed => {
            let network_id = request.form.text("network_id").unwrap_or_default();
            invoices.resolve(seen, Resolution::Filed { network_id }, decision).await
        }
    }?;
    Ok(choice.done(&invoice))
}
