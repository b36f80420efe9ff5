//! What online and batch sessions have in common.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::auth::{Context, Proof};
use super::batch::Package;
use super::crypto::{Binary, Cipher, Hash};
use super::document::{Form, FormCode};
use super::ids;
use super::keys::{self, Usage};
use super::refusal::{Refusal, invalid, refused};
use super::visit::Visit;
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;
use crate::{Effect, Route, SessionKind};

const LIFE: SignedDuration = SignedDuration::from_hours(12);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Session {
    pub id: i64,
    pub reference: String,
    pub context: Context,
    pub proof: Proof,
    pub form: Form,
    pub checks_nips: bool,
    /// None if the key could not be unwrapped.
    pub cipher: Option<Cipher>,
    /// Only a batch has one.
    pub package: Option<Package>,
    pub created: Moment,
    pub valid_until: Moment,
    pub closed: Option<Moment>,
    /// The final status, if it does not follow from the invoices.
    pub failure: Option<u16>,
    pub suspended: bool,
    pub invoices: u32,
    /// When the last of its invoices becomes final.
    pub settled: Moment,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Encryption {
    encrypted_symmetric_key: Binary,
    initialization_vector: Binary,
    public_key_id: Option<Hash>,
}

impl Encryption {
    /// `None` if the key cannot be unwrapped.
    pub fn cipher(&self, visit: &mut Visit) -> Result<Option<Cipher>, Refusal> {
        let iv = self.initialization_vector.0.as_slice().try_into();
        let iv = iv.map_err(|_| invalid("'initializationVector' must be 16 bytes."))?;
        let (id, wrapped) = (self.public_key_id.as_ref(), &self.encrypted_symmetric_key.0);
        let key = keys::unwrap(visit, Usage::SymmetricKeyEncryption, id, wrapped)?;
        Ok(key.and_then(|key| key.try_into().ok()).map(|key| Cipher { key, iv }))
    }
}

/// A session as a caller sees it at one moment.
pub(super) struct Standing {
    pub code: u16,
    pub successful: u32,
    pub failed: u32,
    pub updated: Moment,
}

impl Session {
    pub fn open(
        visit: &mut Visit,
        form: &FormCode,
        encryption: &Encryption,
        package: Option<Package>,
    ) -> Result<Self, Refusal> {
        let form = Form::of(form)
            .ok_or_else(|| invalid("The sandbox knows the forms FA (2) and FA (3), version 1-0E."))?;
        let cipher = encryption.cipher(visit)?.filter(|_| !visit.faults.fires(&Effect::SessionKeyRejected));
        let (login, id) = (visit.login()?, visit.tx.next_id("ksef_sessions")?);
        let session = Self {
            id,
            reference: ids::reference(visit.tx, if package.is_some() { "SB" } else { "SO" }, visit.now, id),
            context: login.context.clone(),
            proof: login.proof.clone(),
            form,
            checks_nips: visit
                .request
                .header("x-ksef-feature")
                .is_some_and(|features| features.contains("subject-identifier-validation")),
            failure: cipher.is_none().then_some(415),
            cipher,
            package,
            created: visit.now,
            valid_until: visit.now + LIFE,
            closed: None,
            suspended: false,
            invoices: 0,
            settled: visit.now,
        };
        session.save(visit.tx)?;
        Ok(session)
    }

    pub fn get(tx: &Tx, id: i64) -> Result<Option<Self>> {
        tx.get("ksef_sessions", id)
    }

    pub fn find(tx: &Tx, reference: &str) -> Result<Option<Self>> {
        let Some(id) = ids::row(reference) else { return Ok(None) };
        Ok(Self::get(tx, id)?.filter(|session| session.reference == reference))
    }

    /// The session in the request's path. Another context's does not exist for the caller.
    pub fn requested(visit: &Visit) -> Result<Self, Refusal> {
        // The contract lists 21173 for no route that names one invoice.
        let missing = match visit.target.route {
            Route::InvoiceStatus | Route::InvoiceUpo => 21405,
            Route::InvoiceUpoByNumber => 21178,
            _ => 21173,
        };
        let context = visit.context()?;
        Self::find(visit.tx, visit.target.ids[0])?
            .filter(|session| session.context == *context)
            .ok_or(refused(missing))
    }

    /// The requested session, to be written to.
    pub fn for_writing(visit: &mut Visit, kind: SessionKind) -> Result<Self, Refusal> {
        let mut session =
            Some(Self::requested(visit)?).filter(|session| session.kind() == kind).ok_or(refused(21173))?;
        if session.is_open(visit.now) && visit.faults.fires(&Effect::ExpireSession) {
            session.valid_until = visit.now;
            session.save(visit.tx)?;
        }
        Ok(session)
    }

    pub fn save(&self, tx: &Tx) -> Result<()> {
        let row = (self.id, &self.context.value, serde_json::to_string(self)?);
        tx.execute("INSERT OR REPLACE INTO ksef_sessions VALUES (?, ?, ?)", row).map(drop)
    }

    pub fn kind(&self) -> SessionKind {
        if self.package.is_some() { SessionKind::Batch } else { SessionKind::Online }
    }

    /// When it was closed or ran out of time.
    pub fn ended(&self, now: Moment) -> Option<Moment> {
        self.closed.or((self.valid_until <= now).then_some(self.valid_until))
    }

    pub fn is_open(&self, now: Moment) -> bool {
        self.failure.is_none() && self.ended(now).is_none()
    }

    pub fn standing(&self, tx: &Tx, now: Moment) -> Result<Standing> {
        let (decided, successful, last): (u32, u32, Option<Moment>) = tx
            .row("SELECT count(*), coalesce(sum(shown = 200), 0), max(final_at) FROM ksef_invoices WHERE session = ? AND final_at <= ?", (self.id, now))?
            .unwrap_or_default();
        let code = match self.failure {
            _ if self.is_open(now) => 100,
            _ if now < self.settled && self.kind() == SessionKind::Batch => 150,
            _ if now < self.settled => 170,
            Some(code) => code,
            None if self.invoices == 0 => 440,
            None if successful == 0 => 445,
            None => 200,
        };
        let updated = last.max(self.ended(now)).unwrap_or(self.created);
        Ok(Standing { code, successful, failed: decided - successful, updated })
    }
}
