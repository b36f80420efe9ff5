//! Asking for a credential's certificates from its network. `advance` obtains them.

mod advance;

use std::time::Duration;

use kwit_core::{
    Channel, Id, Problem,
    connector::{CertificatePurpose, Halt, LoginRequest, Logins, Material},
    waits::after,
};
use kwit_store::{
    AddedBy, Credential, CredentialRecord, CredentialStatus, Enrollment, EnrollmentStatus, Tx, UpkeepLock,
};
use serde::Deserialize;
use utoipa::ToSchema;

use self::advance::{RETRY, Setback};
use super::{
    Credentials, NewCredential, detached, find, invalid,
    lending::LENT,
    request::Request,
    stored::{Content, Stored},
    upkeep::own_certificates,
};
use crate::{Engine, Error, Result, TenantScope, delivery::AccountPorts, quota::no_answer, tenants::Login};

/// The problem of a credential that is still waiting for its first login.
pub(crate) const NO_LOGIN_YET: &str = "enrollment-pending";

const LARGEST_SIGNED_REQUEST: usize = 200_000;

/// Which certificates to obtain, and under which login.
#[derive(Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EnrollmentOptions {
    /// Each that is named is obtained anew. The default is both. Without `signed_request`, it leaves out one that Kwit
    /// has obtained already and that is not due.
    #[serde(default)]
    pub purposes: Vec<CertificatePurpose>,
    /// A login request that a person has signed, as XML. Without it, the credential's own certificate logs in.
    pub signed_request: Option<String>,
}

/// What is added to an enrolment.
pub(super) struct Wish {
    pub purposes: Vec<CertificatePurpose>,
    pub asked_by: AddedBy,
    pub signed: bool,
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
            .under_upkeep_lock(id, engine.now(), |lock| {
                engine.advance_enrollment(lock, engine.trial_deadline())
            })
            .await?;
        self.get(id).await
    }
}

impl Engine {
    /// Whether it has a login of its own with which certificates can be ordered. There, only a certificate can be lent.
    pub fn can_enroll(&self, it: &Credential) -> bool {
        let has_certificate =
            self.spec(it.channel).is_ok_and(|spec| spec.credential.lender_kinds.contains(&it.kind.as_str()));
        self.issues_certificates(it.channel) && has_certificate && it.uses.is_none()
    }

    pub fn issues_certificates(&self, channel: Channel) -> bool {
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
            || new.discards_enrollment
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
        let (id, wish) = (found.await?, Wish { purposes, asked_by: tenant.added_by(), signed: is_signed });
        let work = |lock| self.take_wish(lock, wish, signed_request.as_deref(), is_new);
        match self.under_upkeep_lock(id, self.trial_deadline(), work).await? {
            Some(()) => Ok(id),
            None => Err(Error::conflict(
                "changed-meanwhile",
                "Kwit is at work on this credential. Try again in a moment.",
            )),
        }
    }

    /// A first try that orders nothing leaves nothing behind.
    async fn take_wish(
        &self,
        lock: UpkeepLock,
        mut wish: Wish,
        signed_request: Option<&str>,
        is_new: bool,
    ) -> Result<()> {
        self.write(move |engine, tx| engine.drop_obsolete_enrollment(tx, lock)).await?;
        let (Stored { credential, content, .. }, ports) = self.open_enrollment(lock).await?;
        let (logins, is_first) = (self.logins_of(credential.channel)?, credential.enrollment.is_none());
        let undo = || {
            self.write(move |_, tx| match (is_new, is_first) {
                (true, _) => Ok(tx.remove_credential(lock.credential)?),
                (false, true) => Ok(tx.save_enrollment(lock, None)?),
                (false, false) => Ok(()),
            })
        };
        // It comes before the wish is stored, which could otherwise be carried out under somebody else's login.
        if let Some(signed) = signed_request {
            let log_in = || logins.log_in_with(ports.account(), signed);
            if let Err(halt) =
                self.sit_out_waits(self.trial_deadline(), Duration::from_millis(200), log_in).await
            {
                undo().await?;
                return Err(match halt {
                    Halt::Credential { problem, .. } => Error::CredentialRefused(problem),
                    halt => no_answer(halt),
                });
            }
        }
        if wish.purposes.is_empty() && (is_first || wish.signed) {
            // Who signs a request may mean to give the credential a new holder.
            let own = own_certificates(logins, &content.own, self.now());
            wish.purposes.extend(
                CertificatePurpose::ALL.iter().filter(|&&it| wish.signed || !own.contains(&(it, false))),
            );
        }
        let asked = self.write(move |_, tx| begin(tx, lock, wish)).await?;
        match self.advance_enrollment(lock, self.trial_deadline()).await? {
            Some(Setback::NotIssued(problem, _)) => {
                let left = self
                    .read(move |_, tx| find(tx, &TenantScope::Operator, lock.credential))
                    .await?
                    .enrollment;
                if left.is_some_and(|it| it.purposes.len() == asked) {
                    undo().await?;
                }
                Err(Error::CredentialRefused(Box::new(problem)))
            }
            Some(Setback::NotUsable(problem)) => Err(Error::CredentialRefused(Box::new(problem))),
            _ => Ok(()),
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
    ) -> Result<Id> {
        let Request { name, stored, .. } = request;
        if let Some(stored) = stored {
            if tx.borrowers(stored.credential.id)?.iter().any(|it| !tenant.covers(&it.client)) {
                return Err(Error::Forbidden(LENT));
            } else if !is_signed
                && *tenant != TenantScope::Operator
                && stored.credential.added_by == AddedBy::Operator
            {
                // The certificate may be the office's, whose holder has only so many places for all clients.
                return Err(Error::Forbidden(
                    "Only the operator may enrol with a login that the operator has added.",
                ));
            } else if !self.spec(name.channel)?.credential.differences(&stored.content.own, &own).is_empty() {
                return Err(invalid(
                    "The seller has a credential with other fields. Change that first, and then enrol it.",
                ));
            } else if let Some(lender) = stored.content.uses.filter(|_| !is_signed) {
                return Err(invalid(format!(
                    "This credential borrows its certificate. Enrol its lender, {lender}."
                )));
            }
            return Ok(stored.credential.id);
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
        let problem = Problem::new(
            NO_LOGIN_YET,
            "It has no login until its first certificate is in use.",
            "Wait for that. If the certificate is refused, sign a new login request, or remove the credential.",
        );
        let blank = self.blank_credential(tx, name, Vec::new(), tenant.added_by());
        let credential = Credential {
            kind: "none".to_owned(),
            status: CredentialStatus::Refused,
            problem: Some(problem),
            ..blank
        };
        tx.put_credential(&CredentialRecord { credential: credential.clone(), material: own })?;
        tx.schedule_upkeep(credential.id, after(tx.now(), RETRY.0))?;
        Ok(credential.id)
    }

    pub(super) fn drop_obsolete_enrollment(&self, tx: &mut Tx<'_>, lock: UpkeepLock) -> Result<()> {
        let credential = find(tx, &TenantScope::Operator, lock.credential)?;
        if is_obsolete(
            self.logins_of(credential.channel)?,
            &credential,
            &tx.credential_material(credential.id)?,
        ) {
            tx.save_enrollment(lock, None)?;
        }
        Ok(())
    }

    /// Gives up what a person's change has made needless: all of the enrolment if it is `discarded`, and else its
    /// offline certificate if `options` bring another.
    pub(super) fn overrule_enrollment(
        &self,
        tx: &mut Tx<'_>,
        tenant: &TenantScope,
        credential: &Credential,
        discarded: bool,
        options: Option<&Material>,
    ) -> Result<()> {
        let Some(mut left) = credential.enrollment.clone() else { return Ok(()) };
        let (logins, offline) = (self.logins_of(credential.channel)?, CertificatePurpose::Offline);
        if discarded && left.asked_by == AddedBy::Operator {
            tenant.require_operator()?;
        } else if !discarded && options.is_none_or(|it| logins.renew_at(it, offline).is_some()) {
            return Ok(());
        }
        left.purposes.retain(|&it| !discarded && it != offline);
        Ok(tx.overrule_enrollment(credential.id, Some(&left).filter(|it| !it.purposes.is_empty()))?)
    }
}

/// Adds `wish` to the credential's enrolment, or begins one. Gives how many certificates are then to come.
pub(super) fn begin(tx: &mut Tx<'_>, lock: UpkeepLock, wish: Wish) -> Result<usize> {
    let (credential, Wish { purposes, asked_by, signed }) =
        (find(tx, &TenantScope::Operator, lock.credential)?, wish);
    let (status, version) = (EnrollmentStatus::Pending, credential.version);
    let new = Enrollment {
        status,
        purposes: Vec::new(),
        since: tx.now(),
        problem: None,
        asked_by,
        signed,
        version,
    };
    let mut enrollment = credential.enrollment.unwrap_or(new);
    let is_wanted = |it: &&CertificatePurpose| purposes.contains(it) || enrollment.purposes.contains(it);
    enrollment.purposes = CertificatePurpose::ALL.iter().filter(is_wanted).copied().collect();
    if signed {
        (enrollment.signed, enrollment.asked_by) = (true, asked_by);
    }
    if !enrollment.purposes.is_empty() {
        // In case this process dies.
        tx.schedule_upkeep(credential.id, after(tx.now(), RETRY.0))?;
        tx.save_enrollment(lock, Some(&enrollment))?;
    }
    Ok(enrollment.purposes.len())
}

/// Whether the credential has no enrolment, or has been given another login by a person since it began.
fn is_obsolete(logins: &dyn Logins, credential: &Credential, own: &Material) -> bool {
    // A new version may be this enrolment's own certificate, which took over as a replacement or just before a crash.
    let has_own_login = logins.renew_at(own, CertificatePurpose::Login).is_some();
    credential.enrollment.as_ref().is_none_or(|it| it.version != credential.version && !has_own_login)
}
