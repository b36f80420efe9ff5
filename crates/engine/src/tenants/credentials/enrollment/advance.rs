//! Carrying an enrolment on, one certificate at a time.
//!
//! Each is put in use like a change by a person, so an old login stays until the new one has worked. Their keys
//! are kept with the enrolment until the credential has them.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Problem,
    connector::{CertificatePurpose, Halt},
    waits::{after, between},
};
use kwit_store::{Enrollment, EnrollmentStatus, ReplacementStatus, Tx, UpkeepLock};
use tokio_util::sync::CancellationToken;

use super::is_obsolete;
use crate::{
    Engine, Error, Result, TenantScope,
    delivery::AccountPorts,
    quota::no_answer,
    tenants::{
        Login, NewCredential,
        credentials::{find, giver, stored::Stored, upkeep::next_inspection},
    },
};

/// After a fault, Kwit waits half as long as the enrolment has lasted, within these bounds.
pub(super) const RETRY: (Duration, Duration) = (Duration::from_secs(60), Duration::from_secs(6 * 3600));
const AFTER_REFUSAL: Duration = Duration::from_secs(86_400);

/// Why an enrolment has got no further.
pub(in crate::tenants::credentials) enum Setback {
    Waiting(Timestamp),
    Faulty(Problem),
    /// With whether it may soon be otherwise.
    NotIssued(Problem, bool),
    /// The certificate is there, and the credential cannot use it.
    NotUsable(Problem),
}

impl Engine {
    /// The credential, and ports whose state is its enrolment's.
    pub(super) async fn open_enrollment(&self, lock: UpkeepLock) -> Result<(Stored, AccountPorts)> {
        let found = self.read(move |_, tx| {
            let credential = find(tx, &TenantScope::Operator, lock.credential)?;
            Ok((Stored::read(tx, credential)?, tx.enrollment_state(lock.credential)?))
        });
        let (stored, state) = found.await?;
        let login =
            Login { credential: None, material: stored.content.own.clone(), stamp: "enrollment".to_owned() };
        let ports = AccountPorts::for_enrollment(self, &stored.credential.account(), login, lock, state);
        Ok((stored, ports))
    }

    /// Takes the enrolment as far as it gets by `deadline`, and schedules what is left.
    pub(in crate::tenants::credentials) async fn advance_enrollment(
        &self,
        lock: UpkeepLock,
        deadline: Timestamp,
    ) -> Result<Option<Setback>> {
        let mut was_offered = false;
        loop {
            let (stored, ports) = self.open_enrollment(lock).await?;
            let Some(enrollment) = stored.credential.enrollment.clone() else { return Ok(None) };
            let step = match self.next_certificate(&ports, &stored, &enrollment, deadline).await? {
                // The first offer was not taken, as when it fits only a login that is still waiting.
                Step::Offered if was_offered => Step::Stopped(Setback::Waiting(after(self.now(), RETRY.0))),
                step => step,
            };
            was_offered = matches!(step, Step::Offered);
            let setback = self.change(move |_, tx| record(tx, lock, enrollment, step)).await?;
            if setback.is_some() {
                return Ok(setback);
            }
        }
    }

    async fn next_certificate(
        &self,
        ports: &AccountPorts,
        stored: &Stored,
        enrollment: &Enrollment,
        deadline: Timestamp,
    ) -> Result<Step> {
        let (present, logins) = (&stored.credential, self.logins_of(stored.credential.channel)?);
        let Some(&purpose) = enrollment.purposes.first() else { return Ok(Step::Obsolete) };
        if is_obsolete(logins, present, &stored.content.own) {
            return Ok(Step::Obsolete);
        }
        let obtain = || logins.enroll(ports.account(), purpose);
        let fields = match self.sit_out_waits(deadline, Duration::from_millis(200), obtain).await {
            Ok(fields) => fields.expose().as_object().cloned().unwrap_or_default(),
            Err(Halt::WaitUntil(at) | Halt::Throttled(at)) => return Ok(Step::Stopped(Setback::Waiting(at))),
            Err(Halt::Unavailable(problem)) => return Ok(Step::Stopped(Setback::Faulty(*problem))),
            Err(Halt::Credential { problem, retest }) => {
                return Ok(Step::Stopped(Setback::NotIssued(*problem, retest)));
            }
            Err(halt) => return Err(no_answer(halt)),
        };
        if fields.iter().all(|(name, value)| stored.content.own.expose().get(name) == Some(value)) {
            return Ok(Step::InUse { version: present.version });
        }
        // That is this certificate, or a person's newer word.
        if present.replacement.as_ref().is_some_and(|it| it.status == ReplacementStatus::Pending)
            && purpose == CertificatePurpose::Login
        {
            return Ok(Step::Stopped(Setback::Waiting(after(self.now(), RETRY.0))));
        }
        let tenant = giver(enrollment.asked_by, present);
        let change = NewCredential { fields, ..NewCredential::default() };
        Ok(match Box::pin(self.change_credential(tenant, Some(present.id), change)).await {
            Ok(_) => {
                self.follow_credential(&present.account(), &CancellationToken::new()).await?;
                Step::Offered
            }
            Err(Error::CredentialRefused(problem)) => Step::Stopped(Setback::NotUsable(not_usable(*problem))),
            Err(error) if error.is_ours() => return Err(error),
            Err(error) => {
                let problem = Problem::new(error.slug(), error.to_string(), "Mend that.");
                Step::Stopped(Setback::NotUsable(not_usable(problem)))
            }
        })
    }
}

enum Step {
    /// The credential has the certificate.
    InUse {
        version: u32,
    },
    /// It was given to the credential, and the next look shows what came of that.
    Offered,
    /// A person has given the credential another login.
    Obsolete,
    Stopped(Setback),
}

fn not_usable(problem: Problem) -> Problem {
    Problem {
        message: format!("The new certificate is issued, but not in use. {}", problem.message),
        next_step: format!(
            "{} Kwit keeps the certificate, and tries it again daily and when you enrol again. To give it up, clear `enrollment`.",
            problem.next_step
        ),
        ..problem
    }
}

fn record(
    tx: &mut Tx<'_>,
    lock: UpkeepLock,
    mut enrollment: Enrollment,
    step: Step,
) -> Result<Option<Setback>> {
    let (now, mut setback) = (tx.now(), None);
    (enrollment.status, enrollment.problem) = (EnrollmentStatus::Pending, None);
    match step {
        Step::Offered => {}
        Step::InUse { version } => {
            (enrollment.version, enrollment.purposes) = (version, enrollment.purposes.split_off(1))
        }
        Step::Obsolete => enrollment.purposes.clear(),
        Step::Stopped(stopped) => setback = Some(stopped),
    }
    let again_at = match &setback {
        None if enrollment.purposes.is_empty() => {
            next_inspection(now, &find(tx, &TenantScope::Operator, lock.credential)?.details)
        }
        None => now,
        Some(Setback::Waiting(at)) => *at,
        Some(Setback::Faulty(problem)) => {
            enrollment.problem = Some(problem.clone());
            after(now, (between(enrollment.since, now) / 2).clamp(RETRY.0, RETRY.1))
        }
        Some(refusal @ (Setback::NotIssued(problem, _) | Setback::NotUsable(problem))) => {
            tracing::info!(credential = %lock.credential, code = problem.code, "a certificate could not be obtained");
            (enrollment.status, enrollment.problem) = (EnrollmentStatus::Refused, Some(problem.clone()));
            // A refused order may have used up one of the holder's few requests, so it is repeated seldom.
            after(now, AFTER_REFUSAL * if matches!(refusal, Setback::NotIssued(_, false)) { 7 } else { 1 })
        }
    };
    tx.schedule_upkeep(lock.credential, again_at)?;
    tx.save_enrollment(lock, Some(&enrollment).filter(|it| !it.purposes.is_empty()))?;
    Ok(setback)
}
