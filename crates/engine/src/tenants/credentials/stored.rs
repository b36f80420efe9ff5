//! What a credential consists of, as it is stored and as a connector gets it.

use kwit_core::{
    Channel, Id, Secret, TaxId,
    connector::{CredentialFacts, Material},
    spec::ChannelSpec,
};
use kwit_store::{Credential, ReplacementLogin, ReplacementStatus, Tx};

use super::invalid;
use crate::{Engine, Result, runtime::offload};

/// A credential's own fields, and whose login it borrows.
#[derive(Clone, PartialEq)]
pub(super) struct Content {
    pub own: Material,
    pub uses: Option<Id>,
}

/// A credential with its secrets, as it was at one moment.
#[derive(Clone)]
pub(super) struct Stored {
    pub credential: Credential,
    pub content: Content,
    pub replacement: Option<ReplacementLogin>,
}

/// Content that its connector can read.
#[derive(Clone)]
pub(super) struct Readable {
    pub content: Content,
    /// With what it borrows.
    pub material: Material,
    pub facts: CredentialFacts,
    /// As it was when `material` was put together.
    pub lender: Option<Credential>,
}

impl Content {
    pub fn empty() -> Self {
        Self { own: Secret::new(serde_json::json!({})), uses: None }
    }

    pub fn of(login: &ReplacementLogin) -> Self {
        Self { own: login.material.clone(), uses: login.uses }
    }

    /// This with the fields that are `given`, and with the lender in `uses` if that is given.
    pub fn merged(
        &self,
        spec: &ChannelSpec,
        seller: &TaxId,
        given: &Material,
        uses: Option<Option<Id>>,
    ) -> Result<Self> {
        let uses = uses.unwrap_or(self.uses.filter(|_| !spec.credential.gives_login(given)));
        let own = spec.credential.merge(seller, &self.own, given, uses.is_some()).map_err(invalid)?;
        spec.check_changed(&self.own, &own, uses.is_some()).map_err(invalid)?;
        Ok(Self { own, uses })
    }

    pub fn is_same_login(&self, spec: &ChannelSpec, other: &Self) -> bool {
        self.uses == other.uses && spec.credential.is_same_login(&self.own, &other.own)
    }
}

impl Stored {
    pub fn read(tx: &mut Tx<'_>, credential: Credential) -> Result<Self> {
        let content = Content { own: tx.credential_material(credential.id)?, uses: credential.uses };
        Ok(Self { content, replacement: tx.replacement_login(credential.id)?, credential })
    }

    /// Its replacement, unless the network has refused that.
    pub fn pending(&self) -> Option<&ReplacementLogin> {
        let is_pending = self.credential.replacement.as_ref()?.status == ReplacementStatus::Pending;
        self.replacement.as_ref().filter(|_| is_pending)
    }
}

impl Engine {
    pub(super) async fn readable(&self, channel: Channel, content: Content) -> Result<Readable> {
        let (material, lender) = self.with_borrowed_login(channel, &content).await?;
        let facts = self.read_credential(channel, material.clone()).await?;
        Ok(Readable { content, material, facts, lender })
    }

    /// Whether the login itself has run out. A credential's expiry may be only that of its offline
    /// certificate.
    pub(super) async fn login_has_expired(&self, stored: &Stored) -> Result<bool> {
        let (channel, now) = (stored.credential.channel, self.now());
        if stored.credential.expires_at.is_none_or(|at| at > now) {
            return Ok(false);
        }
        if stored.credential.details.expires_at.is_some_and(|at| at <= now) {
            return Ok(true);
        }
        let (material, _) = self.with_borrowed_login(channel, &stored.content).await?;
        if self.connector(channel)?.keychain_name(&material).is_some() {
            return Ok(true);
        }
        let login = self.spec(channel)?.credential.without_plain_options(&material);
        Ok(self
            .read_credential(channel, login)
            .await
            .map_or(true, |it| it.expires_at.is_some_and(|at| at <= now)))
    }

    async fn with_borrowed_login(
        &self,
        channel: Channel,
        content: &Content,
    ) -> Result<(Material, Option<Credential>)> {
        let Some(id) = content.uses else { return Ok((content.own.clone(), None)) };
        let found = self.read(move |_, tx| match tx.credential(id)? {
            Some(it) if it.channel == channel && it.uses.is_none() => Ok((tx.credential_material(id)?, it)),
            _ => Err(invalid(
                "`uses` must name a credential of the same channel that has a certificate of its own.",
            )),
        });
        let (lent, lender) = found.await?;
        Ok((self.connector(channel)?.borrow_credential(&content.own, &lent).map_err(invalid)?, Some(lender)))
    }

    /// Off the runtime's threads, since opening a password-protected key is slow by design.
    async fn read_credential(&self, channel: Channel, material: Material) -> Result<CredentialFacts> {
        let engine = self.clone();
        offload(move || engine.connector(channel)?.read_credential(&material).map_err(invalid)).await?
    }
}
