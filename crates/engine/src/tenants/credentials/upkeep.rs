//! The background job that asks the network about each login now and then, and has certificates renewed.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Id,
    connector::{CertificatePurpose, LoginDetails, Logins, Material},
    waits::after,
};
use kwit_store::{AddedBy, Credential, CredentialStatus, EnrollmentStatus, Tx, UpkeepLock};
use tokio::time::sleep;

use super::{
    enrollment::{Wish, begin},
    trial::Trial,
};
use crate::{Engine, Error, Result};

const WEEK: Duration = Duration::from_secs(7 * 86_400);
/// For a login of which nothing could be learnt.
const SOONER: Duration = Duration::from_secs(3600);
const AFTER_FAILURE: Duration = Duration::from_secs(600);
/// It is renewed while the work lasts, so that a process which is killed holds nobody up for long.
const LOCK: Duration = Duration::from_secs(15);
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
        for channel in self.channels().filter(|&it| self.logins_of(it).is_ok()) {
            for id in self.read(move |_, tx| Ok(tx.credentials_due_for_upkeep(channel, A_ROUND)?)).await? {
                if let Err(error) = self.under_upkeep_lock(id, self.now(), |lock| self.keep_up(lock)).await {
                    tracing::warn!(credential = %id, error = error.slug(), "a credential's upkeep failed");
                    self.write(move |_, tx| Ok(tx.schedule_upkeep(id, after(tx.now(), AFTER_FAILURE))?))
                        .await?;
                }
            }
        }
        Ok(())
    }

    /// `None` if somebody else is still at work on the credential at `deadline`.
    pub(super) async fn under_upkeep_lock<T, F: Future<Output = Result<T>>>(
        &self,
        id: Id,
        deadline: Timestamp,
        work: impl FnOnce(UpkeepLock) -> F,
    ) -> Result<Option<T>> {
        let lock = loop {
            match self.write(move |_, tx| Ok(tx.lock_upkeep(id, LOCK)?)).await? {
                Some(lock) => break lock,
                None if self.now() < deadline => sleep(Duration::from_secs(1)).await,
                None => return Ok(None),
            }
        };
        // Its future is too large for the stack.
        let work = Box::pin(work(lock));
        let renewing = async {
            loop {
                sleep(LOCK / 3).await;
                // If this fails and another takes over, the work can save nothing more.
                self.write(move |_, tx| Ok(tx.hold_upkeep(lock, LOCK)?)).await.ok();
            }
        };
        let done = tokio::select! { biased; done = work => done, never = renewing => never };
        self.write(move |_, tx| Ok(tx.hold_upkeep(lock, Duration::ZERO)?)).await?;
        done.map(Some)
    }

    async fn keep_up(&self, lock: UpkeepLock) -> Result<()> {
        let id = lock.credential;
        let found = self.write(move |engine, tx| {
            engine.drop_obsolete_enrollment(tx, lock)?;
            Ok((tx.credential(id)?.ok_or(Error::NotFound("credential"))?, tx.credential_material(id)?))
        });
        let (credential, own) = found.await?;
        let certificates = own_certificates(self.logins_of(credential.channel)?, &own, self.now());
        let due = certificates.into_iter().filter(|&(_, is_due)| is_due && self.can_enroll(&credential));
        let purposes: Vec<_> = due.map(|(purpose, _)| purpose).collect();
        let stuck = credential.enrollment.as_ref().filter(|it| it.status == EnrollmentStatus::Refused);
        let is_stuck_on_signature = stuck.is_some_and(|it| it.signed);
        if credential.enrollment.is_none() || stuck.is_some() {
            self.inspect(credential).await?;
        }
        if !purposes.is_empty() {
            self.write(move |_, tx| {
                // A renewal does not wait for a person to sign again.
                if is_stuck_on_signature {
                    tx.save_enrollment(lock, None)?;
                }
                begin(tx, lock, Wish { purposes, asked_by: AddedBy::Operator, signed: false })
            })
            .await?;
        }
        self.advance_enrollment(lock, self.now()).await.map(drop)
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
