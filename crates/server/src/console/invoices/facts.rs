//! An invoice's facts, and its files.

use kwit_core::{Channel, Invoice, Problem, Proof, Sha256, State};
use kwit_engine::{Choices, Related};
use maud::{Markup, html};

use super::{PATH, address};
use crate::console::{
    form,
    session::PageRequest,
    stripe,
    ui::{fact, names, time, words},
};

pub(super) fn list(request: &PageRequest, invoice: &Invoice, related: &Related) -> Markup {
    let deadline = |at| time::deadline(&request.engine, Some(invoice.channel), at);
    let corrects = html! {
        @for original in &invoice.corrects {
            p { a href=(form::link(PATH, &[("q", &original.number), ("client", invoice.client.as_str())])) {
                (original.number)
            } }
        }
    };
    let offline = match (invoice.issued_offline, invoice.marked_offline) {
        (true, _) => Some(t!("Issued offline")),
        (false, true) => Some(t!("Marked offline, as it arrived after its issue day")),
        (false, false) => None,
    };
    let extended = |at| html! { (deadline(at)) small { (t!("After an announced outage")) } };
    let replaced = |hash: Sha256| match invoice.technical_correction_of {
        Some(id) => html! { a href=(address(id)) { (t!("An offline invoice that was not filed")) } },
        None => rich!("An offline file with the hash {hash}", hash = html! { code { (hash) } }),
    };
    html! {
        dl {
            (fact(t!("Total"), Some(html! { strong { (words::money(invoice.total, &invoice.currency)) } })))
            (fact(t!("Seller"), Some(words::party(&invoice.seller))))
            (fact(t!("Buyer"), Some(words::party(&invoice.buyer))))
            (fact(t!("Type"), Some(names::invoice_type(&invoice.kind))))
            (fact(t!("Corrects"), (!invoice.corrects.is_empty()).then_some(corrects)))
            (fact(t!("Replaces"), invoice.replaces_sha256.map(replaced)))
            (fact(t!("Issued"), Some(time::day(invoice.issue_date))))
            (fact(t!("Deadline"), invoice.deadline_at.map(deadline)))
            (fact(t!("Extended to"), invoice.extended_deadline_at.map(extended)))
            (fact(words::standing(invoice).1, invoice.accepted_at.filter(|_| invoice.problem.is_none()).map(time::exact)))
            (fact(t!("Offline"), offline))
            (fact(t!("Network"), Some(words::network(&request.engine, invoice.channel))))
            (fact(t!("From Stripe"), related.source.as_ref().map(stripe::link)))
            (fact(t!("Client"), Some(invoice.client.as_str())))
            (fact(t!("Your reference"), invoice.external_id.as_ref()))
            @for (name, value) in invoice.metadata.iter().filter(|(name, _)| related.source.is_none() || *name != "source") { (fact(name, Some(value))) }
        }
        details {
            summary { (t!("References for support")) }
            dl {
                (fact(t!("Kwit's id"), Some(html! { code { (invoice.id) } })))
                (fact(t!("Type's code"), Some(&invoice.kind)))
                (fact(t!("Channel"), Some(invoice.channel.as_str())))
                (fact("SHA-256", invoice.sha256.map(|hash| html! { code { (hash) } })))
            }
        }
    }
}

pub(super) fn awaits_receipt(invoice: &Invoice) -> bool {
    let is_lost = invoice.warnings.iter().any(|it| it.rule == Problem::RECEIPT_LOST);
    invoice.state == State::Accepted
        && !invoice.receipt_ready
        && invoice.proof != Some(Proof::Operator)
        && !is_lost
}

/// What its receipt is called, and what that is worth.
pub(super) fn receipt_words(invoice: &Invoice) -> (&'static str, &'static str) {
    match invoice.proof {
        Some(Proof::Clearance) if invoice.channel != Channel::PlKsef => {
            (t!("Official receipt"), t!("The tax office's proof for this invoice"))
        }
        Some(Proof::Clearance) => {
            (t!("Official receipt"), t!("The UPO: the tax office's proof for this invoice"))
        }
        Some(Proof::Platform) => (t!("The platform's answer"), t!("Not signed, and not from the tax office")),
        Some(Proof::AccessPoint) => (
            t!("The access point's receipt"),
            t!("It shows the delivery, and not that the buyer has read it"),
        ),
        Some(Proof::MailRelay) => {
            (t!("The mail relay's answer"), t!("It shows only that your own relay took the mail"))
        }
        Some(Proof::Operator) | None => {
            (t!("The network's receipt"), t!("What the network has for this invoice"))
        }
    }
}

pub(super) fn downloads(invoice: &Invoice, choices: Choices, related: &Related) -> Markup {
    let (written, (receipt, worth)) = (invoice.sha256.is_some(), receipt_words(invoice));
    let copy = match invoice.state {
        State::Accepted => t!("To print, or to send to the buyer"),
        _ if invoice.codes_lead_somewhere() && invoice.qr.invoice.is_some() => {
            t!("To print, or to send to the buyer")
        }
        _ if choices.may_be_filed => t!("For your own use: whether it has arrived is not known yet"),
        _ => t!("For your own use: it is not filed"),
    };
    let files = [
        (written, "pdf", t!("Readable copy (PDF)"), copy),
        (written, "pdf?language=pl", t!("Readable copy in Polish (PDF)"), ""),
        (written, "pdf?language=en", t!("Readable copy in English (PDF)"), ""),
        (written, "document", t!("Invoice file"), t!("The exact file that the network gets")),
        (invoice.receipt_ready, "receipt", receipt, worth),
        (
            awaits_receipt(invoice),
            "receipt",
            t!("Ask for its receipt"),
            t!("Kwit has not fetched it yet. Asking puts it first in line."),
        ),
        (
            related.has_session_receipt,
            "session-receipt",
            t!("Session receipt"),
            t!("KSeF's proof for all that was sent together"),
        ),
        (
            true,
            "evidence",
            t!("Evidence (ZIP)"),
            t!("Document, receipts, attempts and history, for an audit"),
        ),
    ];
    let is_of_session = invoice.channel == Channel::PlKsef && invoice.proof == Some(Proof::Clearance);
    html! {
        ul .stack {
            @for (_, file, name, about) in files.into_iter().filter(|(ready, ..)| *ready) {
                li { a .title href={ (address(invoice.id)) "/" (file) } { (name) } small { (about) } }
            }
        }
        @if is_of_session && !related.has_session_receipt {
            small { (t!("KSeF gives a receipt for a whole session only after it is closed, and Kwit keeps a session open for further invoices. The invoice's own receipt is full proof.")) }
        }
    }
}
