//! The first thing on an invoice's page: what has become of it, what that is worth, and what a person should do.

use kwit_core::{FilingCheck, Invoice, Problem, Proof, State, spec::ChannelSpec};
use kwit_engine::{InvoiceDetail, Related, Scope, WaitReason};
use maud::{Markup, html};

use super::{address, link};
use crate::console::{
    Result, admin,
    session::PageRequest,
    ui::{self, Tone, time, words},
    upload,
};

pub(super) async fn notices(
    request: &PageRequest,
    detail: &InvoiceDetail,
    related: &Related,
) -> Result<Markup> {
    let (invoice, spec) = (&detail.invoice, request.engine.spec(detail.invoice.channel)?);
    if let Some(successor) = &related.successor {
        let successor = html! { (link(successor)) " " (words::invoice_state(successor)) };
        return Ok(ui::notice(
            Tone::Plain,
            html! {
                p { strong { (t!("This one was not filed, and needs nothing more.")) } }
                p { (rich!("Its place has been taken by {successor}", successor)) }
            },
        ));
    }
    let content = html! {
        @match &invoice.problem {
            Some(problem) => {
                (ui::problem_of(admin::spec_behind(request, &problem.code, invoice.channel), problem))
                div .row {
                    @if let Some(seller) = &invoice.seller.tax_id {
                        (admin::credential_remedy(request, &problem.code, &invoice.client, invoice.channel, seller).unwrap_or_default())
                    }
                    (upload::again(request, invoice))
                }
            }
            None if objection(detail).is_some() => p { strong { (t!("The buyer's objection stands. Someone has seen to it, so it is not on the care list.")) } },
            None => p { strong { (summary(spec, invoice)) } },
        }
        (mailed_to(request, detail).await?)
        @if let Some(id) = &invoice.network_id { p { (words::id_label(&request.engine, invoice.channel)) ": " code .selectable { (id) } } }
        @if let Some(waiting) = detail.waiting.as_ref().filter(|it| it.reason != WaitReason::Verdict) {
            p {
                (ui::prose(waiting.message))
                @if let Some(at) = waiting.until { " " (rich!("Next try: {time}.", time = time::near(at, request.now))) }
            }
        }
    };
    Ok(html! {
        @if let Some(sale) = invoice.copy_of {
            (ui::notice(Tone::Plain, html! { p {
                (rich!("This is the buyer's copy by {network}. The sale is filed, and counted, as {invoice}.",
                    network = spec.title, invoice = html! { a href=(address(sale)) { (invoice.number) } }))
            } }))
        }
        (ui::notice(if objection(detail).is_some() { Tone::Warn } else { words::standing(invoice).0 }, content))
    })
}

fn summary(spec: &ChannelSpec, invoice: &Invoice) -> Markup {
    let network = spec.title;
    let text = match invoice.state {
        State::Queued => t!("Waiting to go to {network}. It goes by itself.", network),
        State::Sending => t!("Being handed to {network} now.", network),
        State::Submitted => t!("{network} has it and has not decided yet.", network),
        State::Reconciling => {
            t!("Kwit is asking {network} what became of it before sending anything again.", network)
        }
        State::Accepted => match invoice.proof.and_then(|proof| spec.meaning_of(proof)) {
            Some(worth) => return ui::prose(worth),
            None => match invoice.filing_check {
                Some(FilingCheck::Confirmed) => {
                    t!("A person recorded it as filed, and {network} has confirmed that.", network)
                }
                Some(FilingCheck::Equivalent) => t!(
                    "A person recorded it as filed. {network} has the same invoice, as another file.",
                    network
                ),
                Some(FilingCheck::Pending) => t!(
                    "A person recorded it as filed. Kwit checks that as soon as {network} answers.",
                    network
                ),
                Some(FilingCheck::Impossible) | None => {
                    t!("A person recorded that {network} has it. Kwit cannot check that.", network)
                }
            },
        },
        State::Rejected => t!("{network} rejected it.", network),
        State::Blocked => t!("It cannot go on until the cause is put right.").to_owned(),
        State::DeadLetter => t!("Every try has failed. It waits for your decision.").to_owned(),
        State::Cancelled => t!("Cancelled before it reached {network}.", network),
        State::Resolved => t!("Dealt with outside Kwit. Kwit will not send it.").to_owned(),
    };
    html! { (text) }
}

async fn mailed_to(request: &PageRequest, detail: &InvoiceDetail) -> Result<Markup> {
    let invoice = &detail.invoice;
    if !is_mailed(invoice) {
        return Ok(Markup::default());
    }
    Ok(match request.engine.invoices(request.tenant(Scope::Read)?).mailbox(invoice.id).await? {
        Some(address) => html! { p { (t!("Addressed to:")) " " code .selectable { (address) } } },
        None => {
            html! { p { (t!("The invoice names no mailbox, so it was addressed to the federal portal's mailbox from the credential.")) } }
        }
    })
}

/// Whether it went by mail, or may have.
pub(super) fn is_mailed(invoice: &Invoice) -> bool {
    invoice.proof == Some(Proof::MailRelay)
        || invoice.problem.as_ref().is_some_and(|it| it.code == Problem::MAIL_UNCONFIRMED)
}

/// A buyer's objection that a person has taken off the care list. It stands all the same.
pub(super) fn objection(detail: &InvoiceDetail) -> Option<&'static str> {
    let last = detail.history.iter().rev().find(|step| step.status.is_some())?;
    let stands = detail.invoice.problem.is_none() && last.problem.as_ref().is_some_and(Problem::is_dispute);
    stands.then(|| match last.problem.as_ref().is_some_and(|it| it.code == Problem::REFUSED_BY_BUYER) {
        true => t!("Refused by the buyer"),
        false => t!("Disputed"),
    })
}
