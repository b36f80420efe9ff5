//! What happens to an account when the network accepts or refuses its credential.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Problem,
    connector::Halt,
    waits::{after, after_fault, between},
};
use kwit_store::{AccountKey, BlockReason, Credential, CredentialStatus, Tx};

use super::turn::Turn;
use crate::{Result, invoices::blocking};

/// A refused credential is tried again after half the time that it has been refused for, within
/// these bounds, since a network may take repeated bad logins for an attack.
const RETEST: (Duration, Duration) = (Duration::from_secs(300), Duration::from_secs(6 * 3600));

impl Turn<'_> {
    /// Tries a refused credential again if it is time to.
    pub async fn credential_is_usable(&mut self) -> Result<bool, Halt> {
        let account = self.lease().account;
        let retest_at = match &self.ports.login.credential {
            Some(credential) if credential.status == CredentialStatus::Refused => {
                // Enabling its client wakes the account.
                let id = credential.id;
                let is_needed = self.engine.read(move |_, tx| Ok(tx.credential_is_needed(id)?)).await?;
                credential.retest_at.filter(|_| is_needed)
            }
            Some(_) => return Ok(true),
            None => {
                let blocked = self
                    .engine
                    .read(move |_, tx| Ok(tx.blocked_invoices(account, BlockReason::Credential, 1)?));
                let Some(record) = blocked.await?.pop() else { return Ok(true) };
                Some(after(record.invoice.updated_at, RETEST.0))
            }
        };
        if retest_at.is_none_or(|at| at > self.engine.now()) {
            self.due(retest_at);
            return Ok(false);
        }
        self.test_credential().await
    }

    /// Tests a credential that a person's retry has marked as untested. Normally, sending the retried
    /// invoice would test it. But if that invoice was cancelled or needed no sending, the account's
    /// other blocked invoices would wait for ever.
    pub async fn test_for_blocked_invoices(&mut self) -> Result<(), Halt> {
        if self.ports.login.credential.as_ref().is_none_or(|it| it.status != CredentialStatus::Untested) {
            return Ok(());
        }
        let account = self.lease().account;
        let blocked =
            self.engine.read(move |_, tx| Ok(tx.blocked_invoices(account, BlockReason::Credential, 1)?));
        if blocked.await?.is_empty() {
            return Ok(());
        }
        self.test_credential().await.map(drop)
    }

    /// Whether the network accepts the credential. If it does, the invoices that were blocked on it are
    /// resumed.
    async fn test_credential(&mut self) -> Result<bool, Halt> {
        let account = self.lease().account;
        match self.connector.test_credential(self.ports.account()).await {
            Ok(()) if self.ports.login.credential.is_some() => self.credential_works().await.map(|()| true),
            Ok(()) => Ok(self
                .commit(move |_, tx| blocking::resume_account(tx, account, BlockReason::Credential))
                .await
                .map(|has_more| !has_more)?),
            Err(halt) => {
                self.due(Some(self.wait_after(halt, after_fault(u32::MAX, self.engine.jitter()))?));
                Ok(false)
            }
        }
    }

    /// Notes that the network has taken the credential, if that is news.
    pub async fn credential_works(&mut self) -> Result<(), Halt> {
        let doubted =
            self.ports.login.credential.as_mut().filter(|it| it.status != CredentialStatus::Working);
        let Some(used) = doubted else { return Ok(()) };
        used.status = CredentialStatus::Working;
        let (used, account) = (used.clone(), self.lease().account);
        Ok(self.commit(move |_, tx| record_test(tx, account, &used, Ok(())).map(drop)).await?)
    }

    pub async fn refuse_credential(&self, problem: Problem, retest: bool) -> Result<Option<Timestamp>, Halt> {
        tracing::warn!(code = problem.code, network_code = problem.network_code, "the credential is refused");
        let (used, account) = (self.ports.login.credential.clone(), self.lease().account);
        let retest_at = self.commit(move |_, tx| match used {
            Some(used) => {
                Ok(record_test(tx, account, &used, Err((problem, retest)))?.and_then(|it| it.retest_at))
            }
            // The sandbox's stand-in has no row to mark, so its next turn simply tries again.
            None => blocking::block_account(tx, account, &problem).map(|()| Some(after(tx.now(), RETEST.0))),
        });
        Ok(retest_at.await?)
    }
}

/// Stores the result of a login, and blocks or resumes the credential's invoices. The result is ignored
/// if the credential has been replaced meanwhile. The account must be locked.
pub(crate) fn record_test(
    tx: &mut Tx<'_>,
    account: AccountKey,
    used: &Credential,
    verdict: Result<(), (Problem, bool)>,
) -> Result<Option<Credential>> {
    let Some(mut credential) = tx.credential(used.id)?.filter(|it| it.version == used.version) else {
        return Ok(None);
    };
    let now = tx.now();
    let status = if verdict.is_ok() { CredentialStatus::Working } else { CredentialStatus::Refused };
    if credential.status != status {
        credential.updated_at = now;
    }
    credential.status = status;
    credential.tested_at = Some(now);
    match verdict {
        Ok(()) => {
            (credential.problem, credential.retest_at) = (None, None);
            blocking::resume_account(tx, account, BlockReason::Credential)?;
        }
        Err((problem, retest)) => {
            let wait = (between(credential.updated_at, now) / 2).clamp(RETEST.0, RETEST.1);
            credential.retest_at = retest.then(|| after(now, wait));
            blocking::block_account(tx, account, &problem)?;
            credential.problem = Some(problem);
        }
    }
    // A pending replacement takes over as soon as the old login is refused.
    let wake_at = credential.retest_at.filter(|_| credential.replacement.is_none());
    tx.wake_account(account, wake_at.unwrap_or(now))?;
    tx.save_credential(&credential)?;
    Ok(Some(credential))
}
