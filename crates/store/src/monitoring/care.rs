//! What needs a person. The list is read from the records themselves, so it is never behind them.

use jiff::Timestamp;
use kwit_core::{CareKind, ClientId, InvoiceResponse};

use crate::{
    AccountKey, CopyRecord, Credential, CredentialStatus, Error, FileRecord, FolderRecord, InvoiceKey,
    InvoiceRecord, Page, Paging, Result, SourceRecord, Tx,
};

stored_as_text!(CareKind);

/// Which entries are meant. All that is given must match.
#[derive(Debug, Clone, Default)]
pub struct CareFilter {
    pub client: Option<ClientId>,
    pub kind: Option<CareKind>,
    pub code: Option<String>,
}

/// What an entry points at.
#[derive(Debug, Clone)]
pub enum CareSubject {
    Credential(Box<Credential>),
    Invoice(Box<InvoiceRecord>),
    Source(Box<SourceRecord>),
    Response(Box<InvoiceResponse>),
    Copy(Box<CopyRecord>),
    File(Box<FileRecord>),
    Folder(Box<FolderRecord>),
}

#[derive(Debug, Clone)]
pub struct CareRecord {
    pub kind: CareKind,
    pub code: String,
    pub since: Timestamp,
    pub subject: CareSubject,
    cursor: String,
}

/// Added to a response's key, which puts it after all invoices.
const RESPONSES_LAST: i64 = 1 << 62;
/// Added to a copy's key, which puts it between invoices and responses.
const COPIES_NEXT: i64 = 1 << 61;
/// Added to a dropped file's key, which puts it before all else that has the same deadline.
const FILES_FIRST: i64 = -(1 << 62);
/// Stands for a folder's deadline, which puts it right after the credentials.
const FOLDERS_FIRST: i64 = i64::MIN + 1;

/// In these, `?1` is now and `?2` to `?4` are the filter.
const KIND: &str =
    "CASE WHEN care_kind = 'undecided' AND open_deadline_at <= ?1 THEN 'late' ELSE care_kind END";

fn matching() -> String {
    format!(
        "FROM outbox WHERE care_at <= ?1 AND client = COALESCE(?2, client)
         AND {KIND} = COALESCE(?3, {KIND}) AND COALESCE(care_code, {KIND}) = COALESCE(?4, care_code, {KIND})"
    )
}

/// An invoice with no deadline comes last.
pub(crate) fn urgency(deadline_column: &str) -> String {
    format!("COALESCE({deadline_column}, {})", i64::MAX)
}

impl Tx<'_> {
    /// Credentials and folders first, since each holds up many invoices, and then the earliest deadline.
    pub fn care(&mut self, filter: &CareFilter, paging: &Paging) -> Result<Page<CareRecord>> {
        let cursor = paging.after_text();
        let (mut records, (urgency, key)) = match cursor.split_once('_') {
            Some((urgency, key)) => (
                Vec::new(),
                urgency.parse::<i64>().ok().zip(key.parse::<i64>().ok()).ok_or(Error::BadCursor)?,
            ),
            None if cursor.is_empty() || cursor.parse::<kwit_core::Id>().is_ok() => {
                (self.credentials_in_care(filter)?, (i64::MIN, 0))
            }
            None => return Err(Error::BadCursor),
        };
        records.retain(|record| *record.cursor > *cursor);

        let by_deadline = self::urgency("open_deadline_at");
        let sql = format!(
            "SELECT {by_deadline}, invoice, {KIND}, COALESCE(care_code, {KIND}), care_at {}
             AND ({by_deadline}, invoice) > (?5, ?6) ORDER BY 1, 2 LIMIT ?7",
            matching()
        );
        let found: Vec<(i64, InvoiceKey, CareKind, String, Timestamp)> = self.rows(
            &sql,
            params![self.now(), filter.client, filter.kind, filter.code, urgency, key, paging.rows()],
            |row| Ok((row.take()?, row.take()?, row.take()?, row.take()?, row.take()?)),
        )?;
        let mut dated = Vec::new();
        for record in self.source_documents_in_care(filter, Some((urgency, key)), paging.rows())? {
            let place = (record.deadline_at.map_or(i64::MAX, |at| at.as_microsecond()), -record.key);
            let (code, since) = (record.document.code().to_owned(), record.care_at.unwrap_or(self.now()));
            dated.push((place, CareKind::Source, code, since, CareSubject::Source(Box::new(record))));
        }
        let mut invoices = self.invoices_at(&found.iter().map(|it| it.1).collect::<Vec<_>>())?;
        for (urgency, key, kind, code, since) in found {
            let record = invoices.remove(&key).ok_or(Error::Corrupt("an invoice's key"))?;
            let since = since.max(record.invoice.created_at);
            dated.push(((urgency, key.0), kind, code, since, CareSubject::Invoice(Box::new(record))));
        }
        let after = |offset| if urgency == i64::MAX { key.saturating_sub(offset) } else { 0 };
        for record in self.copies_in_care(filter, after(COPIES_NEXT), paging.rows())? {
            let (code, since) =
                (record.code().unwrap_or_default().to_owned(), record.care_at().unwrap_or(self.now()));
            let place = (i64::MAX, COPIES_NEXT + record.key);
            dated.push((place, CareKind::Copy, code, since, CareSubject::Copy(Box::new(record))));
        }
        for record in self.responses_in_care(filter, after(RESPONSES_LAST), paging.rows())? {
            let (place, it) = ((i64::MAX, RESPONSES_LAST + record.key), record.response);
            let (code, since) = (it.care_code().to_owned(), it.care_at().unwrap_or(self.now()));
            dated.push((place, CareKind::Response, code, since, CareSubject::Response(Box::new(it))));
        }
        for record in
            self.files_in_care(filter, Some((urgency, key.saturating_sub(FILES_FIRST))), paging.rows())?
        {
            let it = &record.file;
            let place = (it.deadline_at.map_or(i64::MAX, |at| at.as_microsecond()), FILES_FIRST + record.key);
            let code = it.problem.as_ref().map(|problem| problem.code.clone()).unwrap_or_default();
            dated.push((place, CareKind::File, code, it.created_at, CareSubject::File(Box::new(record))));
        }
        for record in self.folders_in_care(filter)? {
            let (place, code) = ((FOLDERS_FIRST, record.key), record.code().to_owned());
            if place > (urgency, key) {
                dated.push((
                    place,
                    CareKind::Folder,
                    code,
                    record.care_at,
                    CareSubject::Folder(Box::new(record)),
                ));
            }
        }
        dated.sort_by_key(|entry| entry.0);
        for ((urgency, key), kind, code, since, subject) in dated {
            records.push(CareRecord { kind, code, since, subject, cursor: format!("{urgency}_{key}") });
        }
        Ok(paging.page(records, |record| record.cursor.clone()))
    }

    /// In the order of their ids.
    pub fn credentials_in_care(&mut self, filter: &CareFilter) -> Result<Vec<CareRecord>> {
        let now = self.now();
        let records = self.credentials_needing_care(filter.client.as_ref(), now)?.into_iter().map(|it| {
            let (code, since) = match &it.problem {
                Some(problem) if it.status == CredentialStatus::Refused => {
                    (problem.code.clone(), it.updated_at)
                }
                _ => ("credential-expired".to_owned(), it.expires_at.unwrap_or(now)),
            };
            let cursor = it.id.to_string();
            let subject = CareSubject::Credential(Box::new(it));
            CareRecord { kind: CareKind::Credential, code, since, subject, cursor }
        });
        let wanted = |it: &CareRecord| {
            filter.kind.is_none_or(|kind| kind == it.kind)
                && filter.code.as_ref().is_none_or(|code| *code == it.code)
        };
        Ok(records.filter(wanted).collect())
    }

    /// How many entries each client has of each kind.
    pub fn care_counts(&mut self, only: Option<&ClientId>) -> Result<Vec<(ClientId, CareKind, u64)>> {
        let sql = format!(
            "SELECT client, {KIND}, COUNT(*) FROM outbox WHERE care_at <= ?1 AND client = COALESCE(?2, client)
             GROUP BY 1, 2"
        );
        let mut counts =
            self.rows(&sql, params![self.now(), only], |row| Ok((row.take()?, row.take()?, row.take()?)))?;
        let credentials = self.credentials_needing_care(only, self.now())?;
        counts.extend(credentials.into_iter().map(|it| (it.client, CareKind::Credential, 1)));
        counts.extend(self.source_care_counts(only)?);
        counts.extend(self.copy_troubles(only)?.into_iter().map(|it| (it.client, CareKind::Copy, it.count)));
        counts.extend(self.file_care_counts(only)?);
        let folders = self.folders_in_care(&CareFilter { client: only.cloned(), ..CareFilter::default() })?;
        counts.extend(folders.into_iter().map(|it| (it.folder.client, CareKind::Folder, 1)));
        counts.extend(
            self.response_troubles(only)?.into_iter().map(|it| (it.client, CareKind::Response, it.count)),
        );
        Ok(counts)
    }

    /// The invoices that match, by account.
    pub fn invoices_in_care(&mut self, filter: &CareFilter) -> Result<Vec<(AccountKey, InvoiceKey)>> {
        self.rows(
            &format!("SELECT account, invoice {} ORDER BY 1, 2", matching()),
            params![self.now(), filter.client, filter.kind, filter.code],
            |row| Ok((row.take()?, row.take()?)),
        )
    }

    pub fn is_in_care(&mut self, filter: &CareFilter, invoice: InvoiceKey) -> Result<bool> {
        self.any(
            &format!("SELECT 1 {} AND invoice = ?5", matching()),
            params![self.now(), filter.client, filter.kind, filter.code, invoice],
        )
    }
}
