//! The copies that need a person.

use jiff::Timestamp;
use kwit_core::{CareKind, ClientId};

use super::CopyRecord;
use crate::{CareFilter, Result, Tx};

/// The copies of one client that need a person for the same cause.
pub struct CopyTrouble {
    pub client: ClientId,
    pub code: String,
    pub count: u64,
    pub latest: Timestamp,
}

impl Tx<'_> {
    /// In the order of their keys, from after `key` on.
    pub fn copies_in_care(&mut self, filter: &CareFilter, key: i64, limit: usize) -> Result<Vec<CopyRecord>> {
        if filter.kind.is_some_and(|kind| kind != CareKind::Copy) {
            return Ok(Vec::new());
        }
        self.copies_where(
            "care_at <= ?1 AND client || '' = COALESCE(?2, client) AND code = COALESCE(?3, code) AND key + 0 > ?4
             ORDER BY key + 0 LIMIT ?5",
            params![self.now(), filter.client, filter.code, key, limit],
        )
    }

    pub fn copy_troubles(&mut self, only: Option<&ClientId>) -> Result<Vec<CopyTrouble>> {
        self.rows(
            "SELECT client || '', code, COUNT(*), MAX(care_at) FROM copies
             WHERE care_at <= ?1 AND client || '' = COALESCE(?2, client) GROUP BY 1, 2",
            params![self.now(), only],
            |row| {
                Ok(CopyTrouble {
                    client: row.take()?,
                    code: row.take()?,
                    count: row.take()?,
                    latest: row.take()?,
                })
            },
        )
    }
}
