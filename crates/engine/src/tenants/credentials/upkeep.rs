//! The background job that asks the network about each login now and then, and has certificates renewed.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Id,
    connector::{CertificatePurpose, LoginDetails, Logins, Material},
    waits::after,
};
use kwit_store::{AddedBy, Credential, CredentialStatus, Tx, UpkeepLock};

use super::trial::Trial;
use crate::{Engine, Error, Result};

const WEEK: Duration = Duration::from_secs(7 * 86_400);
/// For a login of which nothing could be learnt.
const SOONER: Duration = Duration::from_secs(6 * 3600);
const LOCK: Duration = Duration::from_secs(600);
/// They go one at a time, so that thousands of credentials take nothing from sending.
const A_ROUND: u32 = 50;

pub(super) fn next_inspection(now: Timestamp, details: &LoginDetails) -> Timestamp {
    after(now, if details.rights.send.is_some() { WEEK } else { SOONER })
}

/// The account must be locked. Nothing is stored if the login has been replaced meanwhile.
pub(super) fn record_details(tx: &mut Tx<'_>, used: &Credential, details: LoginDetails) -> Result<()> {
    let Some(present) = tx.credential(used.id)?.filter(|it| it.version == used.version) else {
        return Ok(());
    };
    let expires_at = present.expires_at.into_iter().chain(details.expires_at).min();
    let details = details.or(&present.details);
    if details != present.details {
        tx.save_credential(&Credential { expires_at, details, ..present })?;
    }
    Ok(())
}

/// Those of the credential's certificates that are Kwit's own, each with whether it is time to renew it.
pub(super) fn own_certificates(
    logins: &dyn Logins,
    own: &Material,
    now: Timestamp,
) -> Vec<(CertificatePurpose, bool)> {
    let dated = CertificatePurpose::ALL.iter().filter_map(|&it| Some((it, logins.renew_at(own, it)?)));
    dated.map(|(purpose, at)| (purpose, at <= now)).collect()
}

impl Engine {
    pub(crate) async fn keep_up_credentials(&self) -> Result<()> {
        for channel in self.channels().filter(|&it| self.connector(it).is_ok_and(|it| it.logins().is_some()))
        {
            for id in self.read(move |_, tx| Ok(tx.credentials_due_for_upkeep(channel, A_ROUND)?)).await? {
                if let Err(error) = self.under_upkeep_lock(id, |lock| self.keep_up(lock)).await {
                    tracing::warn!(credential = %id, error = error.slug(), "a credential's upkeep failed");
                    self.write(move |_, tx| Ok(tx.schedule_upkeep(id, after(tx.now(), LOCK))?)).await?;
                }
            }
        }
        Ok(())
    }

    /// `None` if somebody else is at work on the credential.
    pub(super) async fn under_upkeep_lock<T, F: Future<Output = Result<T>>>(
        &self,
        id: Id,
        work: impl FnOnce(UpkeepLock) -> F,
    ) -> Result<Option<T>> {
        let Some(lock) = self.write(move |_, tx| Ok(tx.lock_upkeep(id, LOCK)?)).await? else {
            return Ok(None);
        };
        // Its future is too large for the stack.
        let done = Box::pin(work(lock)).await;
        self.write(move |_, tx| Ok(tx.unlock_upkeep(lock)?)).await?;
        done.map(Some)
    }

    async fn keep_up(&self, lock: UpkeepLock) -> Result<()> {
        let id = lock.credential;
        let found = self.read(move |_, tx| {
            Ok((tx.credential(id)?.ok_or(Error::NotFound("credential"))?, tx.credential_material(id)?))
        });
        let (credential, own) = found.await?;
        let certificates = own_certificates(self.logins_of(credential.channel)?, &own, self.now());
        let due: Vec<_> =
            certificates.into_iter().filter_map(|(purpose, is_due)| is_due.then_some(purpose)).collect();
        // A renewal does not wait for an enrolment that has stuck.
        if !due.is_empty() {
            self.write(move |engine, tx| engine.begin_enrollment(tx, lock, due, AddedBy::Operator)).await?;
        } else if credential.enrollment.is_none() {
            return self.inspect(credential).await;
        }
        self.advance_enrollment(lock, None, self.now()).await.map(drop)
    }

    /// A refusal is left for the credential's own work to meet, so that a seller who has stopped sending raises
    /// no alert.
    async fn inspect(&self, credential: Credential) -> Result<()> {
        let name = credential.account();
        let login = self.read(move |engine, tx| engine.login(tx, &name)).await?;
        let login = login.filter(|_| credential.status != CredentialStatus::Refused);
        let trial = match login {
            Some(login) => {
                Some(self.try_login(&credential.account(), login.material, self.trial_deadline()).await?)
            }
            None => None,
        };
        self.write(move |_, tx| {
            tx.lock_account(&credential.account())?;
            let (id, now) = (credential.id, tx.now());
            let next = match trial {
                Some(Trial::Works(details)) => {
                    let next = next_inspection(now, &details);
                    record_details(tx, &credential, details).map(|()| next)?
                }
                Some(Trial::NoAnswer(_)) => after(now, SOONER),
                Some(Trial::Refused(..)) | None => after(now, WEEK),
            };
            Ok(tx.schedule_upkeep(id, next)?)
        })
        .await
    }
}
