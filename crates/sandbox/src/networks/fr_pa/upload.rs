//! `POST /flows`. A flow's acknowledgement and statuses are all settled as it is taken in.

use std::convert::Infallible;

use bytes::Bytes;
use futures_util::{FutureExt, stream};
use jiff::SignedDuration;
use serde_json::json;

use super::cdar::Status;
use super::document::Invoice;
use super::flow::{Flow, Info, hash};
use super::handler::Handler;
use super::refusal::{FrPaRefusal, HandlerResult, refusal};
use super::{FlowCopy, FlowOutcome, FrPaEffect, StatusSent, incoming};
use crate::Effect;
use crate::error::Result;
use crate::moment::Moment;
use crate::wire::{self, Incoming};

const MAX_FILE_BYTES: usize = 100_000_000;
const PROFILES: &[&str] = &["Basic", "CIUS", "Extended-CTC-FR"];
const RULES: &[&str] =
    &["B2B", "B2BInt", "B2C", "B2G", "B2GInt", "OutOfScope", "B2GOutOfScope", "ArchiveOnly", "NotApplicable"];

pub(super) fn receive(handler: &mut Handler) -> HandlerResult {
    let (info, file) = form(handler.request)?;
    check(&info, &file)?;
    let company = handler.company()?;
    if info.flow_syntax == "CDAR" {
        return Ok(taken(&incoming::take_status(handler, &company, info, &file)?));
    }
    let invoice = Invoice::read(&info.flow_syntax, &file);
    if let Some(invoice) = &invoice {
        plant(handler, &company, &info, invoice, &file)?;
        refuse_copy(handler, invoice)?;
    }

    let mut flow = Flow::new(handler.tx, handler.tx.next_id("fr_pa_flows")?, &company, info, handler.now);
    flow.invoice = invoice;
    let slow = handler.faults.fire(|effect| match effect {
        Effect::SlowProcessing { duration } => Some(*duration),
        _ => None,
    });
    flow.final_at = handler.now + slow.unwrap_or_default();
    let (outcome, statuses) = judge(handler, &mut flow, &file)?;
    let statuses = announce(handler, &flow, statuses)?;
    flow.copy = Some(FlowCopy { outcome, statuses, ..copy(&flow, &file) });
    flow.save(handler.tx, &file)?;
    incoming::pass_on(handler.tx, &flow, &file)?;
    Ok(taken(&flow))
}

fn taken(flow: &Flow) -> wire::Reply {
    let mut reply = json!(flow.info);
    reply["flowId"] = json!(flow.id);
    reply["submittedAt"] = json!(flow.submitted_at.timestamp());
    wire::json(202, reply)
}

pub(super) fn number_being_sent(request: &Incoming) -> Option<String> {
    let (info, file) = form(request).ok()?;
    Invoice::read(&info.flow_syntax, &file).map(|it| it.number).or_else(|| incoming::number_in_status(&file))
}

/// The parts may come in either order, and with any media type or none.
fn form(request: &Incoming) -> Result<(Info, Bytes), FrPaRefusal> {
    let parts = async {
        let boundary = multer::parse_boundary(request.header("content-type").unwrap_or_default())?;
        let body = stream::iter([Ok::<_, Infallible>(request.body.clone())]);
        let (mut form, mut info, mut file) = (multer::Multipart::new(body, boundary), None, None);
        while let Some(part) = form.next_field().await? {
            match part.name() {
                Some("flowInfo") => info = Some(part.bytes().await?),
                Some("file") => file = Some(part.bytes().await?),
                _ => {}
            }
        }
        Ok::<_, multer::Error>(info.zip(file))
    };
    // The whole body is at hand, so the parser never has to wait.
    let Some(Ok(Some((info, file)))) = parts.now_or_never() else {
        return Err(invalid("The body must be multipart/form-data with `file` and `flowInfo`."));
    };
    Ok((serde_json::from_slice(&info).map_err(|error| invalid(format!("flowInfo: {error}")))?, file))
}

fn invalid(message: impl Into<String>) -> FrPaRefusal {
    refusal(400, "MISSING_REQUIRED_FIELD", message)
}

fn check(info: &Info, file: &[u8]) -> Result<(), FrPaRefusal> {
    let among = |value: &Option<String>, list: &[&str]| value.as_deref().is_none_or(|it| list.contains(&it));
    let is_hash =
        |text: &str| text.len() == 64 && text.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
    let fields = [
        ("name", (1..=255).contains(&info.name.chars().count())),
        ("flowSyntax", ["UBL", "CII", "Factur-X", "CDAR", "FRR"].contains(&info.flow_syntax.as_str())),
        ("flowProfile", among(&info.flow_profile, PROFILES)),
        ("processingRule", among(&info.processing_rule, RULES)),
        ("trackingId", info.tracking_id.as_ref().is_none_or(|id| id.chars().count() <= 36)),
        ("sha256", info.sha256.as_deref().is_none_or(is_hash)),
    ];
    if let Some((name, _)) = fields.iter().find(|(_, valid)| !valid) {
        Err(invalid(format!("flowInfo: `{name}` is not valid.")))
    } else if info.flow_syntax == "FRR" {
        Err(refusal(422, "UNPROCESSABLE_ENTITY", "The sandbox takes invoices and statuses only."))
    } else if file.len() > MAX_FILE_BYTES {
        Err(refusal(413, "FILE_SIZE_EXCEEDED", "The file is over 100 MB."))
    } else {
        Ok(())
    }
}

/// Files the number as the company's other software would have, a minute ago.
fn plant(handler: &mut Handler, company: &str, info: &Info, invoice: &Invoice, file: &[u8]) -> Result<()> {
    if Flow::original_of(handler.tx, invoice, handler.now)?.is_some() {
        return Ok(());
    }
    let same_bytes = handler.faults.fire(|effect| match effect {
        Effect::AlreadyFiled { same_bytes } => Some(*same_bytes),
        _ => None,
    });
    let Some(same_bytes) = same_bytes else { return Ok(()) };
    let body = [file, if same_bytes { b"" } else { b"\n" }].concat();
    let info = Info { name: "export".to_owned(), flow_syntax: info.flow_syntax.clone(), ..Info::default() };
    let at = handler.now + SignedDuration::from_mins(-1);
    let mut flow = Flow::new(handler.tx, handler.tx.next_id("fr_pa_flows")?, company, info, at);
    flow.invoice = Some(invoice.clone());
    flow.copy = Some(FlowCopy { planted: true, ..copy(&flow, &body) });
    flow.save(handler.tx, &body)
}

fn refuse_copy(handler: &mut Handler, invoice: &Invoice) -> Result<(), FrPaRefusal> {
    let Some(original) = Flow::original_of(handler.tx, invoice, handler.now)? else { return Ok(()) };
    let usual = || format!("The invoice already exists (id {}).", original.id);
    let message = handler.faults.fire(|effect| match effect {
        FrPaEffect::DuplicateByError { message } => Some(message.clone().unwrap_or_else(usual)),
        _ => None,
    });
    message.map_or(Ok(()), |message| Err(refusal(400, "CREATE_ERROR", message)))
}

/// Sets the flow's acknowledgement, and gives the truth and the statuses that follow.
fn judge(handler: &mut Handler, flow: &mut Flow, file: &[u8]) -> Result<(FlowOutcome, Vec<Status>)> {
    let scripted = handler.faults.fire(|effect| match effect {
        FrPaEffect::FlowError { reason } => Some(reason.clone()),
        _ => None,
    });
    let checks = [
        ("EmptyFlow", file.is_empty()),
        ("ChecksumMismatch", flow.info.sha256.as_ref().is_some_and(|told| *told != hash(file))),
        ("InvalidSchema", flow.invoice.is_none()),
    ];
    flow.error = scripted.or_else(|| checks.iter().find(|(_, found)| *found).map(|(code, _)| (*code).into()));
    let (Some(invoice), None) = (&flow.invoice, &flow.error) else {
        return Ok((FlowOutcome::Failed, Vec::new()));
    };

    let status = |code, reason, after| Status { code, reason, at: flow.final_at + after };
    if let Some(original) = Flow::original_of(handler.tx, invoice, handler.now)? {
        let rejection = handler.faults.fire(|effect| match effect {
            FrPaEffect::DuplicateByStatus { reason } => Some(status(
                213,
                Some(reason.as_deref().unwrap_or("DOUBLON").to_owned()),
                SignedDuration::ZERO,
            )),
            _ => None,
        });
        flow.error = rejection.is_none().then(|| "AlreadyExistingFlow".to_owned());
        return Ok((FlowOutcome::Duplicate { original: original.id }, Vec::from_iter(rejection)));
    }
    let scripted = handler.faults.fire_each(|effect| match effect {
        FrPaEffect::LifecycleStatus { code, reason, after } => Some(status(*code, reason.clone(), *after)),
        _ => None,
    });
    let deposited = status(200, None, SignedDuration::ZERO);
    Ok((FlowOutcome::Accepted, [deposited].into_iter().chain(scripted).collect()))
}

/// Stores a lifecycle message for each status, in the rows after the flow's own.
fn announce(handler: &mut Handler, about: &Flow, statuses: Vec<Status>) -> Result<Vec<StatusSent>> {
    let Some(invoice) = about.invoice.as_ref().filter(|_| !statuses.is_empty()) else {
        return Ok(Vec::new());
    };
    let step = handler.faults.fire(|effect| match effect {
        FrPaEffect::CoarseStamps { step } => i64::try_from(step.as_millis()).ok(),
        _ => None,
    });
    let step = step.unwrap_or(1).max(1);
    let mut sent = Vec::new();
    for (row, mut status) in (about.row + 1..).zip(statuses) {
        status.at = Moment(status.at.0.saturating_add(status.at.0.saturating_neg().rem_euclid(step)));
        let info =
            Info { name: format!("cdar-{row}.xml"), flow_syntax: "CDAR".to_owned(), ..Info::default() };
        let message = Flow {
            invoice: Some(invoice.clone()),
            ..Flow::new(handler.tx, row, &about.company, info, status.at)
        };
        message.save(handler.tx, status.cdar(&message.id, invoice, about.submitted_at).as_bytes())?;
        sent.push(StatusSent { flow_id: message.id, code: status.code, at: status.at.timestamp() });
    }
    Ok(sent)
}

pub(super) fn copy(flow: &Flow, file: &[u8]) -> FlowCopy {
    FlowCopy {
        flow_id: flow.id.clone(),
        tracking_id: flow.info.tracking_id.clone(),
        company: flow.company.clone(),
        syntax: flow.info.flow_syntax.clone(),
        hash: hash(file),
        number: flow.invoice.as_ref().map(|invoice| invoice.number.clone()),
        seller: flow.invoice.as_ref().map(|invoice| invoice.seller.clone()),
        taken_at: flow.submitted_at.timestamp(),
        outcome: FlowOutcome::Accepted,
        final_at: flow.final_at.timestamp(),
        statuses: Vec::new(),
        planted: false,
        given: Vec::new(),
    }
}
