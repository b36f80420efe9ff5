//! The documents that need a person, and the alerts that are owed about them.

use jiff::Timestamp;
use kwit_core::{CareKind, ClientId};

use super::{LinkName, SourceDocument, SourceRecord};
use crate::{CareFilter, Result, Tx, monitoring};

/// The last alert that a document in care is owed. `?1` is now.
const STAGE: &str = "CASE WHEN deadline_at <= ?1 THEN 2 ELSE 1 END";

/// Documents that one alert can tell of.
#[derive(Debug, Clone)]
pub struct SourceAlarm {
    pub link: LinkName,
    pub code: String,
    pub is_late: bool,
    pub deadline_at: Option<Timestamp>,
}

impl Tx<'_> {
    /// By deadline and then by their negated keys, which sets them apart from invoices in a cursor.
    pub fn source_documents_in_care(
        &mut self,
        filter: &CareFilter,
        after: Option<(i64, i64)>,
        limit: usize,
    ) -> Result<Vec<SourceRecord>> {
        if filter.kind.is_some_and(|kind| kind != CareKind::Source) {
            return Ok(Vec::new());
        }
        let (urgency, key) = after.unwrap_or((i64::MIN, 0));
        self.source_records(
            &format!(
                "care_at <= ?1 AND client = COALESCE(?2, client) AND code = COALESCE(?3, code)
                 AND ({by_deadline}, -key) > (?4, ?5) ORDER BY {by_deadline}, -key LIMIT ?6",
                by_deadline = monitoring::urgency("deadline_at")
            ),
            params![self.now(), filter.client, filter.code, urgency, key, limit],
        )
    }

    /// A link's documents that are on the care list, or whose invoices are. An invoice that is only
    /// slow does not count, since it needs no decision.
    pub fn source_documents_needing_care(&mut self, name: &LinkName) -> Result<Vec<SourceDocument>> {
        let found = self.source_records(
            "client = ?1 AND source = ?2 AND key IN (
                 SELECT key FROM source_documents WHERE care_at <= ?3
                 UNION SELECT d.key FROM outbox u JOIN invoices i ON i.key = u.invoice
                     JOIN source_documents d ON d.invoice = i.id WHERE u.client = ?1 AND u.care_kind NOT IN (?4, ?5)
             ) ORDER BY key",
            params![name.client, name.source, self.now(), CareKind::Late, CareKind::Undecided],
        )?;
        Ok(found.into_iter().map(|record| record.document).collect())
    }

    /// Those that have yet to become an invoice, earliest deadline first.
    pub fn source_documents_by_deadline(
        &mut self,
        only: Option<&ClientId>,
        limit: usize,
    ) -> Result<Vec<SourceDocument>> {
        let condition = "care_at IS NOT NULL AND deadline_at IS NOT NULL AND client = COALESCE(?1, client)
                         ORDER BY deadline_at, key LIMIT ?2";
        Ok(self.source_records(condition, params![only, limit])?.into_iter().map(|it| it.document).collect())
    }

    pub(crate) fn source_care_counts(
        &mut self,
        only: Option<&ClientId>,
    ) -> Result<Vec<(ClientId, CareKind, u64)>> {
        self.rows(
            "SELECT client, COUNT(*) FROM source_documents WHERE care_at <= ?1 AND client = COALESCE(?2, client)
             GROUP BY 1",
            params![self.now(), only],
            |row| Ok((row.take()?, CareKind::Source, row.take()?)),
        )
    }

    pub fn source_alarms(&mut self) -> Result<Vec<SourceAlarm>> {
        let sql = format!(
            "SELECT client, source, code, {STAGE}, MIN(deadline_at) FROM source_documents
             WHERE care_at <= ?1 AND told < {STAGE} GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4"
        );
        self.rows(&sql, params![self.now()], |row| {
            Ok(SourceAlarm {
                link: LinkName { client: row.take()?, source: row.take()? },
                code: row.take()?,
                is_late: row.take::<i64>()? == 2,
                deadline_at: row.take()?,
            })
        })
    }

    /// Says how many documents it tells of.
    pub fn mark_alarm_told(&mut self, alarm: &SourceAlarm) -> Result<u64> {
        let sql = format!(
            "UPDATE source_documents SET told = ?5 WHERE care_at <= ?1 AND client = ?2 AND source = ?3 AND code = ?4
             AND told < ?5 AND {STAGE} = ?5 RETURNING key"
        );
        let SourceAlarm { link, code, is_late, .. } = alarm;
        let stage = 1 + i64::from(*is_late);
        Ok(self.column::<i64>(&sql, params![self.now(), link.client, link.source, code, stage])?.len() as u64)
    }
}
