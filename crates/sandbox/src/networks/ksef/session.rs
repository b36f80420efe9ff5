//! What online and batch sessions have in common.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::auth::{Context, Proof};
use super::batch::Package;
use super::crypto::{Binary, Cipher, Hash};
use super::document::{Form, FormCode};
use super::handler::Handler;
use super::keys::{self, Usage};
use super::permissions::{Holder, Permission};
use super::refusal::{KsefRefusal, invalid, refused};
use super::{KsefEffect, KsefRoute, SessionKind, ids};
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;

const LIFE: SignedDuration = SignedDuration::from_hours(12);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Session {
    pub id: i64,
    pub reference: String,
    pub context: Context,
    pub proof: Proof,
    #[serde(default)]
    pub opened_by: Holder,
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
    pub fn cipher(&self, handler: &mut Handler) -> Result<Option<Cipher>, KsefRefusal> {
        let iv = self.initialization_vector.0.as_slice().try_into();
        let iv = iv.map_err(|_| invalid("'initializationVector' must be 16 bytes."))?;
        let (id, wrapped) = (self.public_key_id.as_ref(), &self.encrypted_symmetric_key.0);
        let key = keys::unwrap(handler, Usage::SymmetricKeyEncryption, id, wrapped)?;
        Ok(key.and_then(|key| key.try_into().ok()).map(|key| Cipher { key, iv }))
    }
}

/// A session's status and counts, as a caller sees them at one moment.
pub(super) struct SessionProgress {
    pub code: u16,
    pub successful: u32,
    pub failed: u32,
    pub updated: Moment,
}

impl Session {
    pub fn open(
        handler: &mut Handler,
        form: &FormCode,
        encryption: &Encryption,
        package: Option<Package>,
    ) -> Result<Self, KsefRefusal> {
        let form = Form::of(form)
            .ok_or_else(|| invalid("The sandbox knows the forms FA (2) and FA (3), version 1-0E."))?;
        let cipher =
            encryption.cipher(handler)?.filter(|_| !handler.faults.fires(&KsefEffect::SessionKeyRejected));
        let (login, id) = (handler.login()?, handler.tx.next_id("ksef_sessions")?);
        let session = Self {
            id,
            reference: ids::reference(
                handler.tx,
                if package.is_some() { "SB" } else { "SO" },
                handler.now,
                id,
            ),
            context: login.context.clone(),
            proof: login.proof.clone(),
            opened_by: login.holder.clone(),
            form,
            checks_nips: handler
                .request
                .header("x-ksef-feature")
                .is_some_and(|features| features.contains("subject-identifier-validation")),
            failure: cipher.is_none().then_some(415),
            cipher,
            package,
            created: handler.now,
            valid_until: handler.now + LIFE,
            closed: None,
            suspended: false,
            invoices: 0,
            settled: handler.now,
        };
        session.save(handler.tx)?;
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
    pub fn requested(handler: &Handler) -> Result<Self, KsefRefusal> {
        // The contract lists 21173 for no route that names one invoice.
        let missing = match handler.target.route {
            KsefRoute::InvoiceStatus | KsefRoute::InvoiceUpo => 21405,
            KsefRoute::InvoiceUpoByNumber => 21178,
            _ => 21173,
        };
        let login = handler.login()?;
        let session = Self::find(handler.tx, handler.target.ids[0])?.filter(|it| it.context == login.context);
        let session = session.ok_or(refused(missing))?;
        if session.opened_by != login.holder && !login.may(Permission::Introspection) {
            return Err(KsefRefusal::Forbidden("insufficient-resource-access"));
        }
        Ok(session)
    }

    /// The requested session, to be written to.
    pub fn for_writing(handler: &mut Handler, kind: SessionKind) -> Result<Self, KsefRefusal> {
        let mut session =
            Some(Self::requested(handler)?).filter(|session| session.kind() == kind).ok_or(refused(21173))?;
        if session.is_open(handler.now) && handler.faults.fires(&KsefEffect::ExpireSession) {
            session.valid_until = handler.now;
            session.save(handler.tx)?;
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

    pub fn progress(&self, tx: &Tx, now: Moment) -> Result<SessionProgress> {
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
        Ok(SessionProgress { code, successful, failed: decided - successful, updated })
    }
}
