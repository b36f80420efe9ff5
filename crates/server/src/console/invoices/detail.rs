//! One invoice: its state, what to do about it, its files and its history.

use axum::extract::Path;
use kwit_core::{FilingCheck, Invoice, InvoiceId, Proof, Sha256, State, spec::ChannelSpec};
use kwit_engine::{Scope, WaitReason, Waiting};
use maud::{Markup, html};

use super::{PATH, address, badges, decisions, parse_id, timeline};
use crate::console::{
    Result, admin, form, overview,
    session::PageRequest,
    ui::{self, Screen, fact, time, words},
    upload,
};

pub(super) async fn show(request: PageRequest, Path(id): Path<String>) -> Result<Screen> {
    screen(&request, parse_id(&id)?).await
}

pub(in crate::console) async fn screen(request: &PageRequest, id: InvoiceId) -> Result<Screen> {
    let invoices = request.engine.invoices(request.tenant(Scope::Read)?);
    let (detail, choices) = (invoices.get(id).await?, invoices.choices(id).await?);
    let invoice = &detail.invoice;
    let spec = request.engine.spec(invoice.channel)?;
    let body = html! {
        @if let Some(sale) = invoice.copy_of {
            (ui::notice(ui::Tone::Plain, html! { p {
                "This is the buyer's copy by " (spec.title) ". The sale is filed, and counted, as "
                a href=(address(sale)) { "invoice " (invoice.number) } "."
            } }))
        }
        (state_card(request, spec, invoice, detail.waiting.as_ref()))
        @if invoice.state.is_under_way() { @for delay in delays(request, invoice).await? { (delay) } }
        div .columns {
            div .stack {
                (decisions::offer(request, invoice, choices))
                @if !invoice.warnings.is_empty() { (ui::card("Worth a look", ui::findings(&invoice.warnings))) }
                (crate::console::copies::card(request, invoice))
                (crate::console::responses::payments(request, invoice).await?)
                (ui::card("Timeline", timeline::show(&request.engine, &detail)))
            }
            div .stack {
                (ui::card("Invoice", facts(invoice)))
                (ui::card("Downloads", downloads(invoice)))
            }
        }
    };
    let refresh = match invoice.state {
        state if state.is_under_way() || awaits_receipt(invoice) => Some(2),
        _ if invoice.copies.iter().any(|it| it.state.is_under_way()) => Some(3),
        State::Blocked => Some(10),
        State::Resolved | State::Accepted if choices.may_be_filed => Some(10),
        _ => None,
    };
    Ok(Screen::new(&invoice.number, body).lead(badges(invoice, request.now)).refreshed(refresh))
}

/// What its network has in store for it: outages, an open breaker, its seller's pauses.
async fn delays(request: &PageRequest, invoice: &Invoice) -> Result<Vec<Markup>> {
    let monitoring = request.engine.monitoring(request.tenant(Scope::Read)?);
    let mut status =
        monitoring.seller_status(Some(invoice.client.clone()), invoice.seller.tax_id.clone()).await?;
    let mut outages = request.engine.outages().await?;
    // The seller's own are under the context that it logs in with, which may be another taxpayer.
    status.quotas.retain(|it| {
        it.channel == invoice.channel && it.context.is_some() && invoice.seller.tax_id.is_some()
    });
    status.breakers.retain(|it| it.channel == invoice.channel);
    outages.retain(|it| it.channel == invoice.channel);
    Ok(overview::delays(request, &status, &outages))
}

fn awaits_receipt(invoice: &Invoice) -> bool {
    invoice.state == State::Accepted && !invoice.receipt_ready && invoice.proof != Some(Proof::Operator)
}

fn needs_technical_correction(invoice: &Invoice) -> bool {
    let is_refused = invoice.state == State::Rejected || invoice.has_number_clash();
    is_refused && invoice.issued_offline && invoice.qr.invoice.is_some()
}

/// The first thing on the page: what has become of it, and what a person should do.
fn state_card(
    request: &PageRequest,
    spec: &ChannelSpec,
    invoice: &Invoice,
    waiting: Option<&Waiting>,
) -> Markup {
    let network = spec.title;
    let summary = match invoice.state {
        State::Queued => format!("Waiting to go to {network}. It goes by itself."),
        State::Sending => format!("Being handed to {network} now."),
        State::Submitted => format!("{network} has it and has not decided yet."),
        State::Reconciling => {
            format!("Kwit is asking {network} what became of it before sending anything again.")
        }
        State::Accepted if invoice.proof == Some(Proof::Operator) => {
            let checked = match invoice.filing_check {
                Some(FilingCheck::Confirmed) => format!("{network} has confirmed that."),
                Some(FilingCheck::Equivalent) => format!("{network} has the same invoice, as another file."),
                Some(FilingCheck::Pending) => format!("Kwit checks that as soon as {network} answers."),
                Some(FilingCheck::Impossible) | None => "Kwit cannot check that.".to_owned(),
            };
            format!("A person recorded that {network} has it. {checked}")
        }
        State::Accepted => match invoice.proof.and_then(|proof| spec.meaning_of(proof)) {
            Some(meaning) => meaning.to_owned(),
            None => format!("Accepted by {network}."),
        },
        State::Rejected => format!("{network} rejected it."),
        State::Blocked => "It cannot go on until the cause is put right.".to_owned(),
        State::DeadLetter => "Every try has failed. It waits for your decision.".to_owned(),
        State::Cancelled => format!("Cancelled before it reached {network}."),
        State::Resolved => "Dealt with outside Kwit. Kwit will not send it.".to_owned(),
    };
    let content = html! {
        @match &invoice.problem {
            Some(problem) => {
                (ui::problem(problem))
                @if let Some(seller) = &invoice.seller.tax_id {
                    div .row {
                        (admin::credential_remedy(request, &problem.code, &invoice.client, invoice.channel, seller).unwrap_or_default())
                        @if needs_technical_correction(invoice) && request.may(Scope::Submit) {
                            a .button.small href=(upload::correcting(invoice)) { "Upload a technical correction" }
                        }
                    }
                }
            }
            None => p { strong { (summary) } },
        }
        @if let Some(number) = &invoice.network_id { p { (network) " number: " code .selectable { (number) } } }
        @if let Some(waiting) = waiting.filter(|it| it.reason != WaitReason::Verdict) {
            p { (waiting.message) @if let Some(at) = waiting.until { " Next try: " (time::near(at, request.now)) "." } }
        }
    };
    let is_in_doubt = invoice.problem.is_some() || invoice.filing_check == Some(FilingCheck::Pending);
    match invoice.state {
        State::Accepted if is_in_doubt => ui::notice(ui::Tone::Warn, content),
        state => ui::notice(words::state_tone(state), content),
    }
}

fn facts(invoice: &Invoice) -> Markup {
    let corrects = html! {
        @for original in &invoice.corrects {
            p { a href=(form::link(PATH, &[("q", &original.number), ("client", invoice.client.as_str())])) {
                (original.number)
            } }
        }
    };
    let offline = match (invoice.issued_offline, invoice.marked_offline) {
        (true, _) => Some("Issued offline"),
        (false, true) => Some("Marked offline, as it arrived after its issue day"),
        (false, false) => None,
    };
    let extended = |at| html! { (time::deadline(at)) small { "After an announced outage" } };
    let replaced = |hash: Sha256| match invoice.technical_correction_of {
        Some(id) => html! { a href=(address(id)) { "An offline invoice that was not filed" } },
        None => html! { "An offline file with the hash " code { (hash) } },
    };
    html! {
        dl {
            (fact("Total", Some(html! { strong { (words::money(invoice.total, &invoice.currency)) } })))
            (fact("Seller", Some(words::party(&invoice.seller))))
            (fact("Buyer", Some(words::party(&invoice.buyer))))
            (fact("Type", Some(&invoice.kind)))
            (fact("Corrects", (!invoice.corrects.is_empty()).then_some(corrects)))
            (fact("Replaces", invoice.replaces_sha256.map(replaced)))
            (fact("Issued", Some(time::day(invoice.issue_date))))
            (fact("Deadline", invoice.deadline_at.map(time::deadline)))
            (fact("Extended to", invoice.extended_deadline_at.map(extended)))
            (fact("Accepted", invoice.accepted_at.map(time::exact)))
            (fact("Offline", offline))
            (fact("Client", Some(invoice.client.as_str())))
            (fact("Your reference", invoice.external_id.as_ref()))
            @for (name, value) in &invoice.metadata { (fact(name, Some(value))) }
        }
        details {
            summary { "References for support" }
            dl {
                (fact("Kwit's id", Some(html! { code { (invoice.id) } })))
                (fact("Channel", Some(invoice.channel.as_str())))
                (fact("SHA-256", invoice.sha256.map(|hash| html! { code { (hash) } })))
            }
        }
    }
}

fn downloads(invoice: &Invoice) -> Markup {
    let written = invoice.sha256.is_some();
    let for_buyer =
        invoice.state == State::Accepted || invoice.codes_lead_somewhere() && invoice.qr.invoice.is_some();
    let copy =
        if for_buyer { "To print, or to send to the buyer" } else { "For your own use: it is not filed" };
    let files = [
        (written, "pdf", "Readable copy (PDF)", copy),
        (written, "pdf?language=pl", "Readable copy in Polish (PDF)", ""),
        (written, "pdf?language=en", "Readable copy in English (PDF)", ""),
        (written, "document", "Invoice file", "The exact file that the network gets"),
        (
            invoice.receipt_ready,
            "receipt",
            "Official receipt",
            "The network's proof for this invoice, such as the UPO",
        ),
        (
            invoice.receipt_ready && invoice.proof != Some(Proof::Operator),
            "session-receipt",
            "Session receipt",
            "Its proof for all that was sent together",
        ),
        (true, "evidence", "Evidence (ZIP)", "Document, receipts, attempts and history, for an audit"),
    ];
    html! {
        ul .stack {
            @for (_, file, name, about) in files.into_iter().filter(|(ready, ..)| *ready) {
                li { a .title href={ (address(invoice.id)) "/" (file) } { (name) } small { (about) } }
            }
            @if awaits_receipt(invoice) {
                li {
                    a .title href={ (address(invoice.id)) "/receipt" } { "Ask for the official receipt" }
                    small { "Kwit has not fetched it yet. Asking puts it first in line." }
                }
            }
        }
    }
}
