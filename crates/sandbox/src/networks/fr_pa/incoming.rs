//! What reaches the other party: an accepted invoice, and the statuses that buyer and seller give.

use jiff::civil::Date;
use roxmltree::{Document, Node};

use super::document::{Invoice, text};
use super::flow::{ADDRESSED, Flow, Info};
use super::handler::Handler;
use super::refusal::{FrPaRefusal, refusal};
use super::{FlowCopy, FlowOutcome, FrPaEffect, StatusGiven, upload};
use crate::Effect;
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;
use crate::supply::refused;

/// Shows an accepted invoice to its buyer or, if the buyer has issued it, to its seller.
pub(super) fn pass_on(tx: &Tx, sent: &Flow, file: &[u8]) -> Result<()> {
    let is_accepted = sent.copy.as_ref().is_some_and(|it| it.outcome == FlowOutcome::Accepted);
    let Some(invoice) = sent.invoice.as_ref().filter(|_| is_accepted) else { return Ok(()) };
    let (receiver, kind) = match invoice.is_self_billed() {
        true => (Some(&invoice.seller), "CustomerInvoice"),
        false => (invoice.buyer.as_ref(), "SupplierInvoice"),
    };
    receiver.map_or(Ok(()), |siren| arrive(tx, &format!("{ADDRESSED}{siren}"), kind, sent, file))
}

fn arrive(tx: &Tx, company: &str, kind: &str, sent: &Flow, file: &[u8]) -> Result<()> {
    let info = Info { tracking_id: None, ..sent.info.clone() };
    let flow = Flow::new(tx, tx.next_id("fr_pa_flows")?, company, info, sent.final_at);
    Flow { invoice: sent.invoice.clone(), kind: Some((kind.to_owned(), "In".to_owned())), ..flow }
        .save(tx, file)
}

pub(super) fn supply(tx: &Tx, at: Moment, file: &[u8]) -> Result<()> {
    let read = ["UBL", "CII"].into_iter().find_map(|syntax| Some((syntax, Invoice::read(syntax, file)?)));
    let (syntax, invoice) =
        read.ok_or_else(|| refused("the document is no UBL or CII invoice with its seller's SIREN"))?;
    let info = Info { name: "export".to_owned(), flow_syntax: syntax.to_owned(), ..Info::default() };
    let mut flow = Flow::new(tx, tx.next_id("fr_pa_flows")?, &invoice.seller.clone(), info, at);
    flow.invoice = Some(invoice);
    flow.copy = Some(FlowCopy { planted: true, ..upload::copy(&flow, file) });
    flow.save(tx, file)?;
    pass_on(tx, &flow, file)
}

/// What the platform reads of a lifecycle message.
struct Message {
    seller: String,
    number: String,
    issue_date: Date,
    is_from_buyer: bool,
    given: StatusGiven,
}

impl Message {
    fn read(file: &[u8]) -> Option<Self> {
        let document = Document::parse(std::str::from_utf8(file).ok()?).ok()?;
        let about = document.descendants().find(|it| it.has_tag_name("ReferenceReferencedDocument"))?;
        let amount = |it: Node| text(it, &["ValuePercent"]).zip(text(it, &["ValueAmount"]));
        Some(Self {
            seller: text(about, &["IssuerTradeParty", "GlobalID"])?,
            number: text(about, &["IssuerAssignedID"])?,
            issue_date: text(about, &["FormattedIssueDateTime", "DateTimeString"])?.parse().ok()?,
            is_from_buyer: text(
                document.root_element(),
                &["ExchangedDocument", "IssuerTradeParty", "RoleCode"],
            )? == "BY",
            given: StatusGiven {
                tracking_id: None,
                code: text(about, &["ProcessConditionCode"])?.parse().ok()?,
                reason_code: text(about, &["SpecifiedDocumentStatus", "ReasonCode"]),
                amounts: about.descendants().filter_map(amount).collect(),
            },
        })
    }
}

pub(super) fn number_in_status(file: &[u8]) -> Option<String> {
    Message::read(file).map(|it| it.number)
}

/// Takes a company's status, and passes it on. Two equal ones count twice.
pub(super) fn take_status(
    handler: &mut Handler,
    company: &str,
    info: Info,
    file: &[u8],
) -> Result<Flow, FrPaRefusal> {
    let (tx, now) = (handler.tx, handler.now);
    let message = Message::read(file)
        .ok_or_else(|| refusal(400, "CREATE_ERROR", "The lifecycle message cannot be read."))?;
    let Message { seller, number, issue_date, is_from_buyer, given } = message;
    let named = Invoice { number, issue_date, type_code: String::new(), seller, buyer: None };
    let original = Flow::original_of(tx, &named, now)?.filter(|it| it.final_at <= now);
    let mut original = original.ok_or_else(|| refusal(400, "CREATE_ERROR", "no matching invoices found"))?;

    let mut flow = Flow::new(tx, tx.next_id("fr_pa_flows")?, company, info, now);
    let slow = handler
        .faults
        .fire(|effect| if let Effect::SlowProcessing { duration } = effect { Some(*duration) } else { None });
    flow.final_at = now + slow.unwrap_or_default();
    flow.error = handler.faults.fire(|effect| {
        if let FrPaEffect::FlowError { reason } = effect { Some(reason.clone()) } else { None }
    });
    let [own, other] = if is_from_buyer {
        ["SupplierInvoiceLC", "CustomerInvoiceLC"]
    } else {
        ["CustomerInvoiceLC", "SupplierInvoiceLC"]
    };
    (flow.invoice, flow.kind) = (original.invoice.clone(), Some((own.to_owned(), "Out".to_owned())));
    flow.save(tx, file)?;
    if flow.error.is_some() {
        return Ok(flow);
    }
    let buyer =
        original.invoice.as_ref().and_then(|it| it.buyer.as_ref()).map(|siren| format!("{ADDRESSED}{siren}"));
    if let Some(receiver) = if is_from_buyer { Some(original.company.clone()) } else { buyer } {
        arrive(tx, &receiver, other, &flow, file)?;
    }
    original.copy.iter_mut().for_each(|copy| {
        copy.given.push(StatusGiven { tracking_id: flow.info.tracking_id.clone(), ..given.clone() })
    });
    let record = serde_json::to_string(&original).map_err(crate::Error::from)?;
    tx.execute("UPDATE fr_pa_flows SET record = ? WHERE id = ?", (record, original.row))?;
    Ok(flow)
}
