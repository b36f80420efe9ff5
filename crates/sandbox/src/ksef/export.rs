//! Asynchronous exports. A package is made when it is asked for, and shown once its time has come.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::auth::Context;
use super::batch::Compression;
use super::packing::{self, Part};
use super::query::{DateType, Filters, Found, MAX_RESULTS};
use super::refusal::{Answer, Refusal, refused};
use super::session::Encryption;
use super::visit::Visit;
use super::{calendar, ids, links, words};
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;
use crate::{Effect, wire};

const MAX_RUNNING: u32 = 10;
/// The contract's 50 MB, less room for the padding.
const PART_BYTES: usize = 49_999_984;
const PACKAGE_LIFE: SignedDuration = SignedDuration::from_hours(3 * 24);
const STATUS_LIFE: SignedDuration = SignedDuration::from_hours(7 * 24);
const LINK_LIFE: SignedDuration = SignedDuration::from_hours(1);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    encryption: Encryption,
    filters: Filters,
    only_metadata: Option<bool>,
    compression_type: Option<Compression>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Export {
    id: i64,
    reference: String,
    pub context: Context,
    ready_at: Moment,
    /// Or else the status that it ends with.
    package: Result<Package, u16>,
}

#[derive(Serialize, Deserialize)]
struct Package {
    /// The contract's `InvoicePackage`, without its parts.
    summary: Value,
    parts: Vec<Part>,
}

impl Export {
    pub fn find(tx: &Tx, reference: &str) -> Result<Option<Self>> {
        let Some(id) = ids::row(reference) else { return Ok(None) };
        Ok(tx.get::<Self>("ksef_exports", id)?.filter(|export| export.reference == reference))
    }

    fn expires_at(&self) -> Moment {
        self.ready_at + PACKAGE_LIFE
    }
}

pub(super) fn start(visit: &mut Visit) -> Answer {
    let request: Request = visit.body()?;
    let (tx, context) = (visit.tx, visit.context()?.clone());
    let running = "SELECT count(*) FROM ksef_exports WHERE context = ? AND ready_at > ?";
    if tx.value::<u32>(running, (&context.value, visit.now))? >= Some(MAX_RUNNING) {
        return Err(refused(21182));
    }
    let cipher = request.encryption.cipher(visit)?;
    let found = request.filters.find(visit)?;
    let scripted = visit.faults.fire(|effect| match effect {
        Effect::ExportStatus { code } => Some(*code),
        _ => None,
    });
    let delay = visit.faults.fire(|effect| match effect {
        Effect::SlowExport { duration } => Some(*duration),
        _ => None,
    });

    let id = tx.next_id("ksef_exports")?;
    let package = match (scripted, cipher, found) {
        (Some(code), ..) => Err(code),
        (_, None, _) => Err(415),
        (_, _, None) => Err(420),
        (None, Some(cipher), Some(found)) => Ok(pack(visit, id, &request, &cipher, found)?),
    };
    let reference = ids::reference(tx, "EH", visit.now, id);
    let export = Export { id, reference, context, ready_at: visit.now + delay.unwrap_or_default(), package };
    let record = serde_json::to_string(&export).map_err(crate::Error::from)?;
    tx.execute(
        "INSERT INTO ksef_exports VALUES (?, ?, ?, ?)",
        (id, &export.context.value, export.ready_at, record),
    )?;
    tx.execute(
        "DELETE FROM ksef_export_parts WHERE export IN (SELECT id FROM ksef_exports WHERE ready_at <= ?)",
        [visit.now + -PACKAGE_LIFE],
    )?;
    Ok(wire::json(201, json!({ "referenceNumber": export.reference })))
}

fn pack(
    visit: &mut Visit,
    id: i64,
    request: &Request,
    cipher: &super::crypto::Cipher,
    found: Found,
) -> Result<Package> {
    let caps = visit.faults.fire(|effect| match effect {
        Effect::SmallExports { invoices, part_bytes } => Some((*invoices, *part_bytes)),
        _ => None,
    });
    let (most, part_bytes) = caps.unwrap_or_default();
    let taken = &found.invoices[..found.invoices.len().min(most.unwrap_or(usize::MAX)).min(MAX_RESULTS)];
    let compression = request.compression_type.unwrap_or(Compression::Zip);
    let mut parts = Vec::new();
    if !taken.is_empty() {
        let ids: Vec<_> = taken.iter().map(|&(_, id)| id).collect();
        let archive = packing::archive(visit, &ids, compression, request.only_metadata != Some(true))?;
        parts =
            packing::split(visit.tx, id, archive, cipher, part_bytes.unwrap_or(PART_BYTES).min(PART_BYTES))?;
    }

    let last = taken.last().filter(|_| taken.len() < found.invoices.len()).map(|&(date, _)| date);
    let last_by = |kind| last.filter(|_| request.filters.date_type() == kind);
    let summary = json!({
        "invoiceCount": taken.len(),
        "size": parts.iter().map(|part| part.size).sum::<usize>(),
        "isTruncated": last.is_some(),
        "lastIssueDate": last_by(DateType::Issue).map(calendar::day),
        "lastInvoicingDate": last_by(DateType::Invoicing).map(Moment::timestamp),
        "lastPermanentStorageDate": last_by(DateType::PermanentStorage).map(Moment::timestamp),
        "permanentStorageHwmDate": found.mark.map(Moment::timestamp),
        "compressionType": compression,
    });
    Ok(Package { summary, parts })
}

pub(super) fn status(visit: &mut Visit) -> Answer {
    let context = visit.context()?;
    let export = Export::find(visit.tx, visit.target.ids[0])?;
    let export = export.filter(|export| export.context == *context).ok_or(refused(21175))?;
    if export.ready_at + STATUS_LIFE <= visit.now {
        return Err(Refusal::Gone);
    }
    let (code, package) = match &export.package {
        _ if visit.now < export.ready_at => (100, None),
        Err(code) => (*code, None),
        Ok(_) if export.expires_at() <= visit.now => (210, None),
        Ok(package) => (200, Some(show(visit, &export, package))),
    };
    Ok(wire::json(
        200,
        json!({
            "status": { "code": code, "description": words::export(code) },
            "completedDate": (code != 100).then(|| visit.stamp(export.ready_at)),
            "packageExpirationDate": matches!(code, 200 | 210).then(|| visit.stamp(export.expires_at())),
            "package": package,
        }),
    ))
}

/// Each showing has new links.
fn show(visit: &Visit, export: &Export, package: &Package) -> Value {
    let until = export.expires_at().min(visit.now + LINK_LIFE);
    let part = |(part, ordinal): (&Part, u32)| {
        json!({
            "ordinalNumber": ordinal,
            "partName": format!("{}-{ordinal:03}.aes", export.reference),
            "method": "GET",
            "url": links::sign(visit, &format!("/storage/exports/{}/{ordinal}", export.reference), until),
            "partSize": part.size,
            "partHash": part.hash,
            "encryptedPartSize": part.encrypted_size,
            "encryptedPartHash": part.encrypted_hash,
            "expirationDate": visit.stamp(until),
        })
    };
    let mut shown = package.summary.clone();
    shown["parts"] = package.parts.iter().zip(1..).map(part).collect();
    shown
}

pub(super) fn part(visit: &mut Visit) -> Answer {
    links::check(visit)?;
    if visit.faults.fires(&Effect::ExpireLink) {
        return Err(links::DENIED);
    }
    let [reference, ordinal] = visit.target.ids;
    let export = Export::find(visit.tx, reference)?.ok_or(links::DENIED)?;
    let sql = "SELECT body FROM ksef_export_parts WHERE export = ? AND ordinal = ?";
    let body: Vec<u8> = visit.tx.value(sql, (export.id, ordinal))?.ok_or(links::DENIED)?;
    Ok(wire::content(200, "application/octet-stream", body))
}
