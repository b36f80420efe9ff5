//! A credential's upkeep, and the certificates that are being obtained for it.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{Channel, Id, Problem, Secret, connector::CertificatePurpose, waits::after, words};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{AddedBy, credentials::IS_NEEDED};
use crate::{Error, Result, Tx, db::Json};

words! {
    /// Why a credential does not have its new certificates yet.
    pub enum EnrollmentStatus {
        /// The network has not finished, or has given no answer. Kwit keeps asking.
        Pending = "pending",
        /// It needs a person.
        Refused = "refused",
    }
}

/// Certificates that Kwit is obtaining. Until they work, the credential keeps what it has.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Enrollment {
    pub status: EnrollmentStatus,
    /// Those that are still to come.
    pub purposes: Vec<CertificatePurpose>,
    pub since: Timestamp,
    pub problem: Option<Problem>,
    /// Whose key asked. A renewal counts as the operator's.
    pub asked_by: AddedBy,
    /// Whether it runs under a login request that a person has signed.
    pub signed: bool,
    /// The credential's `version` that it is for. A login that a person gives meanwhile ends it.
    pub version: u32,
}

/// The sole right to do a credential's upkeep.
#[derive(Debug, Clone, Copy)]
pub struct UpkeepLock {
    pub credential: Id,
    turn: i64,
}

const PURPOSE: &str = "credential enrollment";

impl Tx<'_> {
    /// The longest overdue first.
    pub fn credentials_due_for_upkeep(&mut self, channel: Channel, most: u32) -> Result<Vec<Id>> {
        let sql = format!(
            "SELECT id FROM credentials WHERE channel = ?1 AND upkeep_at <= ?2 AND upkeep_locked_until <= ?2 AND {IS_NEEDED}
             ORDER BY enrollment IS NULL, upkeep_at, id LIMIT ?3"
        );
        self.rows(&sql, params![channel, self.now(), most], |row| row.take())
    }

    pub fn schedule_upkeep(&mut self, credential: Id, at: Timestamp) -> Result<()> {
        self.run("UPDATE credentials SET upkeep_at = ?2 WHERE id = ?1", params![credential, at])
    }

    /// `None` while another holds it.
    pub fn lock_upkeep(&mut self, credential: Id, length: Duration) -> Result<Option<UpkeepLock>> {
        let turn = self.value(
            "UPDATE credentials SET upkeep_locked_until = ?3, upkeep_turn = upkeep_turn + 1
             WHERE id = ?1 AND upkeep_locked_until <= ?2 RETURNING upkeep_turn",
            params![credential, self.now(), after(self.now(), length)],
        )?;
        Ok(turn.map(|turn| UpkeepLock { credential, turn }))
    }

    /// Makes the lock end `length` from now. Zero releases it.
    pub fn hold_upkeep(&mut self, lock: UpkeepLock, length: Duration) -> Result<()> {
        self.run(
            "UPDATE credentials SET upkeep_locked_until = ?3 WHERE id = ?1 AND upkeep_turn = ?2",
            params![lock.credential, lock.turn, after(self.now(), length)],
        )
    }

    fn check_upkeep_lock(&mut self, lock: UpkeepLock) -> Result<()> {
        let sql = "SELECT 1 FROM credentials WHERE id = ?1 AND upkeep_turn = ?2 {lock}";
        self.any(sql, params![lock.credential, lock.turn])?.then_some(()).ok_or(Error::LeaseLost)
    }

    /// For a person's word, which does not wait for whoever is at work on it. That one can save no more.
    pub fn overrule_enrollment(&mut self, credential: Id, shown: Option<&Enrollment>) -> Result<()> {
        self.run(
            "UPDATE credentials SET upkeep_locked_until = 0, upkeep_at = 0 WHERE id = ?1",
            params![credential],
        )?;
        let lock = self.lock_upkeep(credential, Duration::ZERO)?.ok_or(Error::LeaseLost)?;
        self.save_enrollment(lock, shown)
    }

    /// `None` ends it, and deletes its keys.
    pub fn save_enrollment(&mut self, lock: UpkeepLock, shown: Option<&Enrollment>) -> Result<()> {
        self.check_upkeep_lock(lock)?;
        let sql = match shown {
            Some(_) => "UPDATE credentials SET enrollment = ?2 WHERE id = ?1",
            None => "UPDATE credentials SET enrollment = ?2, enrollment_state = NULL WHERE id = ?1",
        };
        self.run(sql, params![lock.credential, Json(shown)])
    }

    /// Empty at first.
    pub fn enrollment_state(&mut self, credential: Id) -> Result<Secret<Vec<u8>>> {
        let sealed =
            self.value("SELECT enrollment_state FROM credentials WHERE id = ?1", params![credential])?;
        sealed.map_or(Ok(Secret::new(Vec::new())), |sealed| self.vault.open(PURPOSE, sealed))
    }

    pub fn save_enrollment_state(&mut self, lock: UpkeepLock, state: &Secret<Vec<u8>>) -> Result<()> {
        self.check_upkeep_lock(lock)?;
        let sealed = self.vault.seal(PURPOSE, state.expose())?;
        self.run(
            "UPDATE credentials SET enrollment_state = ?2 WHERE id = ?1",
            params![lock.credential, sealed],
        )
    }
}
