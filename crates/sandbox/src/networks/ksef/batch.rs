//! Batch sessions: an archive is declared, uploaded in encrypted parts, and taken in on closing.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::archive::{self, ArchiveError};
use super::crypto::Hash;
use super::document::{self, FormCode, InvoiceFailure};
use super::handler::Handler;
use super::intake::{self, IncomingDocument};
use super::refusal::{HandlerResult, KsefRefusal, exception, invalid, refused};
use super::session::{Encryption, Session};
use super::session_limits::SessionLimits;
use super::{KsefEffect, SessionKind, links};
use crate::error::Result;
use crate::moment::Moment;
use crate::wire;

/// 100,000,000 bytes and a block of padding.
const MAX_ENCRYPTED_PART: u64 = 100_000_016;
const _: () = assert!(MAX_ENCRYPTED_PART <= crate::server::MAX_REQUEST_BYTES);
const MAX_PARTS: usize = 50;
const MAX_ARCHIVE: u64 = 5_000_000_000;
const MAX_FILE_NAME: usize = 128;
const MINUTES_A_PART: i64 = 20;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Package {
    pub file: BatchFile,
    offline: bool,
    links_expired: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct BatchFile {
    pub file_size: u64,
    pub file_hash: Hash,
    pub compression_type: Option<Compression>,
    pub file_parts: Vec<Part>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Compression {
    Zip,
    TarGz,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Part {
    pub ordinal_number: u32,
    file_size: u64,
    pub file_hash: Hash,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OpenRequest {
    form_code: FormCode,
    encryption: Encryption,
    batch_file: BatchFile,
    offline_mode: Option<bool>,
}

pub(super) fn open(handler: &mut Handler) -> HandlerResult {
    let request: OpenRequest = handler.body()?;
    let mut file = request.batch_file;
    file.file_parts.sort_by_key(|part| part.ordinal_number);
    check_declaration(&file)?;
    let parts = file.file_parts.len();
    let package = Package { file, offline: request.offline_mode.unwrap_or(false), links_expired: false };
    let session = Session::open(handler, &request.form_code, &request.encryption, Some(package))?;
    let until: Moment = handler.now + SignedDuration::from_mins(MINUTES_A_PART * parts as i64);
    let uploads = (1..=parts).map(|ordinal| {
        json!({
            "ordinalNumber": ordinal,
            "method": "PUT",
            "url": links::sign(handler, &format!("/storage/parts/{}/{ordinal}", session.reference), until),
            "headers": { "x-ms-blob-type": "BlockBlob" },
        })
    });
    Ok(wire::json(
        201,
        json!({ "referenceNumber": session.reference, "partUploadRequests": uploads.collect::<Vec<_>>() }),
    ))
}

fn check_declaration(file: &BatchFile) -> Result<(), KsefRefusal> {
    let parts = &file.file_parts;
    if parts.len() > MAX_PARTS {
        Err(refused(21161))
    } else if parts.iter().any(|part| !(1..=MAX_ENCRYPTED_PART).contains(&part.file_size)) {
        Err(refused(21157))
    } else if parts.is_empty() || parts.iter().zip(1..).any(|(part, ordinal)| part.ordinal_number != ordinal)
    {
        Err(invalid("'fileParts' must be numbered from 1, without gaps."))
    } else if !(1..=MAX_ARCHIVE).contains(&file.file_size) {
        Err(invalid("'fileSize' is outside its range."))
    } else {
        Ok(())
    }
}

pub(super) fn upload(handler: &mut Handler) -> HandlerResult {
    links::check(handler)?;
    let [reference, ordinal] = handler.target.ids;
    let ordinal: u32 = ordinal.parse().map_err(|_| links::DENIED)?;
    let mut session = Session::find(handler.tx, reference)?
        .filter(|session| session.ended(handler.now).is_none())
        .ok_or(links::DENIED)?;
    let package = session.package.as_mut().filter(|package| !package.links_expired).ok_or(links::DENIED)?;
    if handler.faults.fires(&KsefEffect::ExpireLink) {
        package.links_expired = true;
        session.save(handler.tx)?;
        return Err(links::DENIED);
    }
    if handler.request.header("x-ms-blob-type") != Some("BlockBlob") {
        return Err(KsefRefusal::Storage { status: 400, code: "MissingRequiredHeader" });
    }
    handler.tx.execute(
        "INSERT OR REPLACE INTO ksef_parts VALUES (?, ?, ?)",
        (session.id, ordinal, handler.request.body.as_ref()),
    )?;
    Ok(wire::empty(201))
}

pub(super) fn close(handler: &mut Handler) -> HandlerResult {
    let mut session = Session::for_writing(handler, SessionKind::Batch)?;
    let package = session
        .package
        .clone()
        .filter(|_| session.closed.is_none() && session.failure.is_none())
        .ok_or(refused(21180))?;
    if !session.is_open(handler.now) {
        return Err(refused(21208));
    }
    for part in &package.file.file_parts {
        let (sql, ordinal) =
            ("SELECT length(body) FROM ksef_parts WHERE session = ? AND ordinal = ?", part.ordinal_number);
        match handler.tx.value::<u32>(sql, (session.id, ordinal))? {
            None => return Err(exception(21205, format!("Part {ordinal} has not been uploaded."))),
            Some(size) if u64::from(size) != part.file_size => {
                return Err(exception(21157, format!("Part {ordinal} has {size} bytes.")));
            }
            Some(_) => {}
        }
    }
    session.closed = Some(handler.now);
    process(handler, &mut session, package.offline)?;
    session.save(handler.tx)?;
    Ok(wire::empty(204))
}

fn process(handler: &mut Handler, session: &mut Session, offline: bool) -> Result<()> {
    let scripted = handler.faults.fire(|effect| match effect {
        KsefEffect::BatchFails { code, listed } => Some((*code, *listed)),
        _ => None,
    });
    session.failure = scripted.map(|(code, _)| code);
    if scripted.is_some_and(|(_, listed)| !listed) {
        return Ok(());
    }
    let (tx, as_closed) = (handler.tx, session.clone());
    let limits = SessionLimits::load(tx, &session.context, SessionKind::Batch)?;
    // All files are read before any is taken in, since a bad archive fails as a whole.
    let mut documents = Vec::new();
    let read = archive::read(tx, &as_closed, limits.most_bytes(), |entry| {
        if documents.len() >= limits.invoices as usize {
            return Err(ArchiveError::Status(420));
        }
        let content = match entry.name.chars().count() {
            ..=MAX_FILE_NAME => document::inspect(entry.bytes, as_closed.form, limits),
            _ => Err(InvoiceFailure(430, "The file's name is too long.".into())),
        };
        let file_name = Some(entry.name.chars().take(MAX_FILE_NAME).collect());
        documents.push(IncomingDocument { hash: entry.hash, file_name, content, offline, corrects: None });
        Ok(true)
    });
    match read {
        Err(ArchiveError::Internal(error)) => return Err(error),
        Err(ArchiveError::Status(code)) => session.failure = Some(code),
        Ok(()) => {
            for (incoming, ordinal) in documents.into_iter().zip(1..) {
                intake::receive(handler, session, incoming, || archive::extract(tx, &as_closed, ordinal))?;
            }
        }
    }
    Ok(())
}
