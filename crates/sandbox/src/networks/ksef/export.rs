//! Asynchronous exports. A package is made when it is asked for, and shown once its time has come.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::auth::Context;
use super::batch::Compression;
use super::handler::Handler;
use super::packing::{self, Part};
use super::query::{DateType, Filters, Found, MAX_RESULTS};
use super::refusal::{HandlerResult, KsefRefusal, refused};
use super::session::Encryption;
use super::{KsefEffect, calendar, descriptions, ids, links};
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;
use crate::wire;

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
    /// The package, or the failure status that the export ends with.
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

pub(super) fn start(handler: &mut Handler) -> HandlerResult {
    let request: Request = handler.body()?;
    let (tx, context) = (handler.tx, handler.context()?.clone());
    let running = "SELECT count(*) FROM ksef_exports WHERE context = ? AND ready_at > ?";
    if tx.value::<u32>(running, (&context.value, handler.now))? >= Some(MAX_RUNNING) {
        return Err(refused(21182));
    }
    let cipher = request.encryption.cipher(handler)?;
    let found = request.filters.find(handler)?;
    let scripted = handler.faults.fire(|effect| match effect {
        KsefEffect::ExportStatus { code } => Some(*code),
        _ => None,
    });
    let delay = handler.faults.fire(|effect| match effect {
        KsefEffect::SlowExport { duration } => Some(*duration),
        _ => None,
    });

    let id = tx.next_id("ksef_exports")?;
    let package = match (scripted, cipher, found) {
        (Some(code), ..) => Err(code),
        (_, None, _) => Err(415),
        (_, _, None) => Err(420),
        (None, Some(cipher), Some(found)) => Ok(pack(handler, id, &request, &cipher, found)?),
    };
    let reference = ids::reference(tx, "EH", handler.now, id);
    let export =
        Export { id, reference, context, ready_at: handler.now + delay.unwrap_or_default(), package };
    let record = serde_json::to_string(&export).map_err(crate::Error::from)?;
    tx.execute(
        "INSERT INTO ksef_exports VALUES (?, ?, ?, ?)",
        (id, &export.context.value, export.ready_at, record),
    )?;
    tx.execute(
        "DELETE FROM ksef_export_parts WHERE export IN (SELECT id FROM ksef_exports WHERE ready_at <= ?)",
        [handler.now + -PACKAGE_LIFE],
    )?;
    Ok(wire::json(201, json!({ "referenceNumber": export.reference })))
}

fn pack(
    handler: &mut Handler,
    id: i64,
    request: &Request,
    cipher: &super::crypto::Cipher,
    found: Found,
) -> Result<Package> {
    let sizes = handler.faults.fire(|effect| match effect {
        KsefEffect::SmallExports { invoices, part_bytes } => Some((*invoices, *part_bytes)),
        _ => None,
    });
    let (most, part_bytes) = sizes.unwrap_or_default();
    let taken = &found.invoices[..found.invoices.len().min(most.unwrap_or(usize::MAX)).min(MAX_RESULTS)];
    let compression = request.compression_type.unwrap_or(Compression::Zip);
    let mut parts = Vec::new();
    if !taken.is_empty() {
        let ids: Vec<_> = taken.iter().map(|&(_, id)| id).collect();
        let archive = packing::archive(handler, &ids, compression, request.only_metadata != Some(true))?;
        parts = packing::split(
            handler.tx,
            id,
            archive,
            cipher,
            part_bytes.unwrap_or(PART_BYTES).min(PART_BYTES),
        )?;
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

pub(super) fn status(handler: &mut Handler) -> HandlerResult {
    let context = handler.context()?;
    let export = Export::find(handler.tx, handler.target.ids[0])?;
    let export = export.filter(|export| export.context == *context).ok_or(refused(21175))?;
    if export.ready_at + STATUS_LIFE <= handler.now {
        return Err(KsefRefusal::Gone);
    }
    let (code, package) = match &export.package {
        _ if handler.now < export.ready_at => (100, None),
        Err(code) => (*code, None),
        Ok(_) if export.expires_at() <= handler.now => (210, None),
        Ok(package) => (200, Some(show(handler, &export, package))),
    };
    Ok(wire::json(
        200,
        json!({
            "status": { "code": code, "description": descriptions::export(code) },
            "completedDate": (code != 100).then(|| handler.reported_time(export.ready_at)),
            "packageExpirationDate": matches!(code, 200 | 210).then(|| handler.reported_time(export.expires_at())),
            "package": package,
        }),
    ))
}

/// The links to the parts are signed anew each time.
fn show(handler: &Handler, export: &Export, package: &Package) -> Value {
    let until = export.expires_at().min(handler.now + LINK_LIFE);
    let part = |(part, ordinal): (&Part, u32)| {
        json!({
            "ordinalNumber": ordinal,
            "partName": format!("{}-{ordinal:03}.aes", export.reference),
            "method": "GET",
            "url": links::sign(handler, &format!("/storage/exports/{}/{ordinal}", export.reference), until),
            "partSize": part.size,
            "partHash": part.hash,
            "encryptedPartSize": part.encrypted_size,
            "encryptedPartHash": part.encrypted_hash,
            "expirationDate": handler.reported_time(until),
        })
    };
    let mut shown = package.summary.clone();
    shown["parts"] = package.parts.iter().zip(1..).map(part).collect();
    shown
}

pub(super) fn part(handler: &mut Handler) -> HandlerResult {
    links::check(handler)?;
    if handler.faults.fires(&KsefEffect::ExpireLink) {
        return Err(links::DENIED);
    }
    let [reference, ordinal] = handler.target.ids;
    let export = Export::find(handler.tx, reference)?.ok_or(links::DENIED)?;
    let sql = "SELECT body FROM ksef_export_parts WHERE export = ? AND ordinal = ?";
    let body: Vec<u8> = handler.tx.value(sql, (export.id, ordinal))?.ok_or(links::DENIED)?;
    Ok(wire::content(200, "application/octet-stream", body))
}
