//! Obtaining a credential's certificates from its network.
//!
//! They come one at a time, and each is put in use like a change by a person, so an old login stays until
//! the new one has worked. Their keys are kept with the enrolment until the credential has them.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Channel, Id, Problem,
    connector::{CertificatePurpose, Halt, LoginRequest, Logins, Material},
    waits::{after, between},
};
use kwit_store::{
    AddedBy, Credential, CredentialRecord, CredentialStatus, Enrollment, EnrollmentStatus, ReplacementStatus,
    Tx, UpkeepLock,
};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;

use super::{
    Credentials, NewCredential, detached, find, invalid,
    lending::LENT,
    request::Request,
    stored::{Content, Stored},
    upkeep::{next_inspection, own_certificates},
};
use crate::{Engine, Error, Result, TenantScope, delivery::AccountPorts, quota::no_answer, tenants::Login};

/// The problem of a credential that is still waiting for its first login.
pub(crate) const NO_LOGIN_YET: &str = "enrollment-pending";

/// After a fault, Kwit waits half as long as the enrolment has lasted, within these bounds.
const RETRY: (Duration, Duration) = (Duration::from_secs(60), Duration::from_secs(6 * 3600));
const AFTER_REFUSAL: Duration = Duration::from_secs(86_400);
const LARGEST_SIGNED_REQUEST: usize = 200_000;

/// Which certificates to obtain, and under which login.
#[derive(Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EnrollmentOptions {
    /// Each that is named is obtained anew. The default is both, except one that Kwit has obtained already and
    /// that is not due.
    #[serde(default)]
    pub purposes: Vec<CertificatePurpose>,
    /// A login request that a person has signed, as XML. Without it, the credential's own certificate logs in.
    pub signed_request: Option<String>,
}

/// Why an enrolment has got no further.
pub(super) enum Setback {
    Waiting(Timestamp),
    Faulty(Problem),
    /// With whether Kwit tries again by itself.
    NotIssued(Problem, bool),
    /// The certificate is there, and the credential cannot use it.
    NotUsable(Problem),
}

impl Credentials<'_> {
    /// The document to sign for the seller that `new` names. Nothing is stored.
    pub async fn login_request(
        self,
        id: Option<Id>,
        new: NewCredential,
        by_fingerprint: bool,
    ) -> Result<LoginRequest> {
        let (request, own) = self.engine.read_enrollment_request(self.tenant, id, new).await?;
        let logins = self.engine.logins_of(request.name.channel)?;
        let login = Login { credential: None, material: own, stamp: String::new() };
        let ports = AccountPorts::for_test_login(self.engine, &request.name, login);
        let ask = || logins.login_request(ports.account(), by_fingerprint);
        self.engine.sit_out_waits(self.engine.trial_deadline(), Duration::ZERO, ask).await.map_err(|halt| {
            match halt {
                Halt::Credential { problem, .. } => invalid(problem.message),
                halt => no_answer(halt),
            }
        })
    }

    /// Obtains certificates for the credential `id`, or for the seller that `new` names. A seller with no
    /// credential gets one. The result has an `enrollment` if the network takes more than some seconds.
    pub async fn enroll(
        self,
        id: Option<Id>,
        new: NewCredential,
        options: EnrollmentOptions,
    ) -> Result<Credential> {
        let (engine, tenant) = (self.engine.clone(), self.tenant.clone());
        let id = detached(async move { engine.enroll(&tenant, id, new, options).await }).await?;
        self.get(id).await
    }

    /// Goes on with its enrolment for some seconds, if it has one.
    pub async fn resume_enrollment(self, id: Id) -> Result<Credential> {
        let (engine, id) = (self.engine, self.get(id).await?.id);
        engine
            .under_upkeep_lock(id, |lock| engine.advance_enrollment(lock, None, engine.trial_deadline()))
            .await?;
        self.get(id).await
    }
}

impl Engine {
    pub fn can_enroll(&self, channel: Channel) -> bool {
        self.logins_of(channel).is_ok()
    }

    pub(super) fn logins_of(&self, channel: Channel) -> Result<&dyn Logins> {
        let unsupported =
            || Error::invalid("unsupported-channel", format!("{channel} issues no certificates to Kwit."));
        self.connector(channel)?.logins().ok_or_else(unsupported)
    }

    /// Also gives the fields that the credential has, or would have.
    async fn read_enrollment_request(
        &self,
        tenant: &TenantScope,
        id: Option<Id>,
        new: NewCredential,
    ) -> Result<(Request, Material)> {
        if new.uses.is_some()
            || new.sync.is_some()
            || new.sync_roles.is_some()
            || new.force
            || new.discards_replacement
        {
            return Err(invalid("Only name the seller here, and change the credential afterwards."));
        }
        let tenant = tenant.clone();
        let request = self.read(move |engine, tx| engine.read_request(tx, &tenant, id, new)).await?;
        let (spec, given) = (self.spec(request.name.channel)?, &request.given);
        self.logins_of(spec.channel)?;
        if spec.credential.gives_login(given) {
            return Err(invalid("Add the login as a credential first, and then enrol that."));
        }
        let present = request.stored.as_ref().map_or_else(Content::empty, |it| it.content.clone()).own;
        let own = spec.credential.merge(&request.name.seller, &present, given, false).map_err(invalid)?;
        spec.check_changed(&present, &own, true).map_err(invalid)?;
        Ok((request, own))
    }

    async fn enroll(
        &self,
        tenant: &TenantScope,
        id: Option<Id>,
        new: NewCredential,
        options: EnrollmentOptions,
    ) -> Result<Id> {
        let EnrollmentOptions { purposes, signed_request } = options;
        if signed_request.as_ref().is_some_and(|it| it.len() > LARGEST_SIGNED_REQUEST) {
            return Err(invalid("The signed request is over 200,000 bytes, so it is some other file."));
        }
        let (request, own) = self.read_enrollment_request(tenant, id, new).await?;
        let (asker, is_signed, is_new) = (tenant.clone(), signed_request.is_some(), request.stored.is_none());
        let found = self.write(move |engine, tx| engine.find_or_reserve(tx, &asker, request, own, is_signed));
        let Stored { credential, content, .. } = found.await?;

        let logins = self.logins_of(credential.channel)?;
        let is_first = is_obsolete(logins, &credential, &content.own);
        let mut wanted = purposes;
        if wanted.is_empty() && (is_first || is_signed) {
            let own = own_certificates(logins, &content.own, self.now());
            // Who signs a request means to give the credential a new holder.
            let is_needless =
                |it| own.contains(&(it, false)) && !(is_signed && it == CertificatePurpose::Login);
            wanted.extend(CertificatePurpose::ALL.iter().filter(|&&it| !is_needless(it)));
        }
        let (id, asked_by) = (credential.id, tenant.added_by());
        let work = async |lock| {
            let count = wanted.len();
            self.write(move |engine, tx| engine.begin_enrollment(tx, lock, wanted, asked_by)).await?;
            let setback =
                self.advance_enrollment(lock, signed_request.as_deref(), self.trial_deadline()).await?;
            // If nothing was issued, a mistake leaves nothing behind.
            let is_refused = is_first && matches!(setback, Some(Setback::NotIssued(..)));
            self.write(move |_, tx| match tx.credential(id)?.and_then(|it| it.enrollment) {
                Some(left) if is_refused && left.purposes.len() == count && is_new => {
                    Ok(tx.remove_credential(id)?)
                }
                Some(left) if is_refused && left.purposes.len() == count => {
                    Ok(tx.save_enrollment(lock, None)?)
                }
                _ => Ok(()),
            })
            .await
            .map(|()| setback)
        };
        match self.under_upkeep_lock(id, work).await? {
            None => Err(Error::conflict(
                "changed-meanwhile",
                "Kwit is at work on this credential. Try again in a moment.",
            )),
            Some(Some(Setback::NotIssued(problem, _) | Setback::NotUsable(problem))) => {
                Err(Error::CredentialRefused(Box::new(problem)))
            }
            Some(_) => Ok(id),
        }
    }

    /// The stored credential, or else a new one that has no login yet.
    fn find_or_reserve(
        &self,
        tx: &mut Tx<'_>,
        tenant: &TenantScope,
        request: Request,
        own: Material,
        is_signed: bool,
    ) -> Result<Stored> {
        let Request { name, stored, .. } = request;
        if let Some(stored) = stored {
            if tx.borrowers(stored.credential.id)?.iter().any(|it| !tenant.covers(&it.client)) {
                return Err(Error::Forbidden(LENT));
            } else if !self.spec(name.channel)?.credential.differences(&stored.content.own, &own).is_empty() {
                return Err(invalid(
                    "The seller has a credential with other fields. Change that first, and then enrol it.",
                ));
            } else if let Some(lender) = stored.content.uses.filter(|_| !is_signed) {
                return Err(invalid(format!(
                    "This credential borrows its certificate. Enrol its lender, {lender}."
                )));
            }
            return Ok(stored);
        }
        if !is_signed {
            return Err(invalid(
                "The seller has no credential to log in with. Add one, or hand back a signed login request.",
            ));
        }
        tx.ensure_client(&name.client)?;
        tx.lock_account(&name)?;
        if tx.credential_of(&name)?.is_some() {
            return Err(Error::conflict("changed-meanwhile", "The seller has just been given a credential."));
        }
        let problem =
            Problem::new(NO_LOGIN_YET, "Its first certificate has not arrived.", "Look at its `enrollment`.");
        let blank = self.blank_credential(tx, name, Vec::new(), tenant.added_by());
        let credential = Credential {
            kind: "none".to_owned(),
            status: CredentialStatus::Refused,
            problem: Some(problem),
            ..blank
        };
        tx.put_credential(&CredentialRecord { credential: credential.clone(), material: own })?;
        tx.schedule_upkeep(credential.id, after(tx.now(), RETRY.0))?;
        Stored::read(tx, credential)
    }

    /// Adds `wanted` to the credential's enrolment, or begins one.
    pub(super) fn begin_enrollment(
        &self,
        tx: &mut Tx<'_>,
        lock: UpkeepLock,
        wanted: Vec<CertificatePurpose>,
        asked_by: AddedBy,
    ) -> Result<()> {
        let mut credential = find(tx, &TenantScope::Operator, lock.credential)?;
        if is_obsolete(
            self.logins_of(credential.channel)?,
            &credential,
            &tx.credential_material(credential.id)?,
        ) {
            tx.save_enrollment(lock, None)?;
            credential.enrollment = None;
        }
        let (status, version) = (EnrollmentStatus::Pending, credential.version);
        let new =
            Enrollment { status, purposes: Vec::new(), since: tx.now(), problem: None, asked_by, version };
        let mut enrollment = credential.enrollment.unwrap_or(new);
        let is_wanted = |it: &&CertificatePurpose| wanted.contains(it) || enrollment.purposes.contains(it);
        enrollment.purposes = CertificatePurpose::ALL.iter().filter(is_wanted).copied().collect();
        if enrollment.purposes.is_empty() {
            return Ok(());
        }
        // In case this process dies.
        tx.schedule_upkeep(credential.id, after(tx.now(), RETRY.0))?;
        Ok(tx.save_enrollment(lock, Some(&enrollment))?)
    }

    /// Takes the enrolment as far as it gets by `deadline`, and schedules what is left.
    pub(super) async fn advance_enrollment(
        &self,
        lock: UpkeepLock,
        signed_request: Option<&str>,
        deadline: Timestamp,
    ) -> Result<Option<Setback>> {
        let mut was_offered = false;
        loop {
            let found = self.read(move |_, tx| {
                let credential = find(tx, &TenantScope::Operator, lock.credential)?;
                Ok((Stored::read(tx, credential)?, tx.enrollment_state(lock.credential)?))
            });
            let (stored, state) = found.await?;
            let Some(enrollment) = stored.credential.enrollment.clone() else { return Ok(None) };
            let login = Login {
                credential: None,
                material: stored.content.own.clone(),
                stamp: "enrollment".to_owned(),
            };
            let ports = AccountPorts::for_enrollment(self, &stored.credential.account(), login, lock, state);
            let step = match self
                .next_certificate(&ports, &stored, &enrollment, signed_request, deadline)
                .await?
            {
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
        signed_request: Option<&str>,
        deadline: Timestamp,
    ) -> Result<Step> {
        let (present, logins) = (&stored.credential, self.logins_of(stored.credential.channel)?);
        let Some(&purpose) = enrollment.purposes.first() else { return Ok(Step::Obsolete) };
        if is_obsolete(logins, present, &stored.content.own) {
            return Ok(Step::Obsolete);
        }
        let obtain = || logins.enroll(ports.account(), purpose, signed_request);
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
        let tenant = match enrollment.asked_by {
            AddedBy::Operator => TenantScope::Operator,
            AddedBy::Client => TenantScope::Client(present.client.clone()),
        };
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
            "{} Kwit keeps the certificate, and tries it again daily and when you enrol again.",
            problem.next_step
        ),
        ..problem
    }
}

/// Whether the credential has no enrolment, or has been given another login by a person since it began.
fn is_obsolete(logins: &dyn Logins, credential: &Credential, own: &Material) -> bool {
    // A new version may be this enrolment's own certificate, which took over as a replacement or just before a crash.
    let has_own_login = logins.renew_at(own, CertificatePurpose::Login).is_some();
    credential.enrollment.as_ref().is_none_or(|it| it.version != credential.version && !has_own_login)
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
            tracing::warn!(credential = %lock.credential, code = problem.code, "a certificate could not be obtained");
            (enrollment.status, enrollment.problem) = (EnrollmentStatus::Refused, Some(problem.clone()));
            // A refused order may have used up one of the holder's few requests, so it is repeated seldom.
            after(now, AFTER_REFUSAL * if matches!(refusal, Setback::NotIssued(_, false)) { 30 } else { 1 })
        }
    };
    tx.schedule_upkeep(lock.credential, again_at)?;
    tx.save_enrollment(lock, Some(&enrollment).filter(|it| !it.purposes.is_empty()))?;
    Ok(setback)
}
