//! Writing a credential, and bringing its borrowers, invoices and inbox into line with it.

use std::collections::{BTreeMap, BTreeSet};

use kwit_core::{
    Id, Sha256,
    connector::{CredentialFacts, InboxRole, LoginDetails, Material},
};
use kwit_store::{AccountName, AddedBy, BlockReason, Credential, CredentialRecord, CredentialStatus, Tx};

use super::{
    invalid,
    lending::Borrower,
    replacement::NewLogin,
    stored::{Readable, Stored},
    trial::Progress,
    upkeep::next_inspection,
};
use crate::{ClosedKey, Engine, Result, TenantScope, invoices::blocking};

/// Locks the credential's account, with those of its borrowers and lenders. Says whether the credential and
/// those lenders are still as they were read.
pub(super) fn lock_unchanged<'a>(
    tx: &mut Tx<'_>,
    name: &AccountName,
    read_earlier: Option<&Credential>,
    contents: impl IntoIterator<Item = &'a Readable>,
) -> Result<bool> {
    let lenders: Vec<_> = contents.into_iter().filter_map(|it| it.lender.as_ref()).collect();
    let borrowers = read_earlier.map(|it| tx.borrowers(it.id)).transpose()?.unwrap_or_default();
    let mut names: Vec<_> =
        borrowers.iter().chain(lenders.iter().copied()).map(Credential::account).collect();
    names.push(name.clone());
    names.sort();
    names.iter().try_for_each(|name| tx.lock_account(name).map(drop))?;

    let revision = |it: &Credential| (it.id, it.revision);
    for lender in lenders {
        if tx.credential(lender.id)?.as_ref().map(revision) != Some(revision(lender)) {
            return Ok(false);
        }
    }
    Ok(tx.credential_of(name)?.as_ref().map(revision) == read_earlier.map(revision))
}

impl Engine {
    pub(super) fn add_credential(
        &self,
        tx: &mut Tx<'_>,
        name: AccountName,
        new: &NewLogin,
        sync_roles: Vec<InboxRole>,
        added_by: AddedBy,
    ) -> Result<Id> {
        let blank = self.blank_credential(tx, name, sync_roles, added_by);
        self.save_login(tx, &blank, new, Vec::new()).map(|()| blank.id)
    }

    /// One with no login, which is not stored yet.
    pub(super) fn blank_credential(
        &self,
        tx: &Tx<'_>,
        name: AccountName,
        sync_roles: Vec<InboxRole>,
        added_by: AddedBy,
    ) -> Credential {
        let now = tx.now();
        Credential {
            id: Id::new(now, &*self.random),
            client: name.client,
            channel: name.channel,
            seller: name.seller,
            context: None,
            kind: String::new(),
            uses: None,
            sync: !sync_roles.is_empty(),
            sync_roles,
            signs_offline: false,
            settings: None,
            secrets: None,
            expires_at: None,
            details: LoginDetails::default(),
            warnings: Vec::new(),
            enrollment: None,
            added_by,
            version: 0,
            revision: 0,
            status: CredentialStatus::Untested,
            problem: None,
            replacement: None,
            tested_at: None,
            retest_at: None,
            created_at: now,
            updated_at: now,
        }
    }

    /// Puts the new login in use, for the credential and its borrowers.
    pub(super) fn save_login(
        &self,
        tx: &mut Tx<'_>,
        present: &Credential,
        new: &NewLogin,
        borrowers: Vec<Borrower>,
    ) -> Result<()> {
        let details = new.progress.details.clone();
        let renewed = Credential { details, ..renewed(tx, present.clone(), new.progress.works) };
        self.save_content(tx, renewed, &new.readable, borrowers, &new.progress)?;
        // An enrolment goes on or ends with this, and must find out which.
        let next = if present.enrollment.is_some() {
            tx.now()
        } else {
            next_inspection(tx.now(), &new.progress.details)
        };
        tx.schedule_upkeep(present.id, next)?;
        Ok(tx.remove_replacement(present.id)?)
    }

    /// Stores new options. The login stays, and so do its status and its tokens.
    pub(super) fn save_options(
        &self,
        tx: &mut Tx<'_>,
        tenant: &TenantScope,
        stored: &Stored,
        readable: &Readable,
    ) -> Result<()> {
        let borrowers =
            self.borrowers_reached(tx, tenant, &stored.credential, (&stored.content, &readable.content))?;
        self.save_content(tx, stored.credential.clone(), readable, borrowers, &Progress::default())
    }

    fn save_content(
        &self,
        tx: &mut Tx<'_>,
        credential: Credential,
        readable: &Readable,
        borrowers: Vec<Borrower>,
        progress: &Progress,
    ) -> Result<()> {
        let connector = self.connector(credential.channel)?;
        let credential =
            Credential { uses: readable.content.uses, ..with_facts(credential, &readable.facts) };
        tx.put_credential(&CredentialRecord {
            credential: credential.clone(),
            material: readable.content.own.clone(),
        })?;
        tx.set_keychain(credential.id, connector.keychain_name(&readable.material))?;
        release_invoices(self, tx, &credential)?;

        // Opening a key is slow, and most borrowers differ from their lender only in the seller.
        let digest = |material: &Material| {
            Sha256::of(connector.spec().credential.without_seller(material).expose().to_string().as_bytes())
        };
        let mut seen = BTreeSet::from([digest(&readable.material)]);
        let (digests, keys): (Vec<_>, Vec<_>) = (borrowers.iter().map(|it| (digest(&it.after), it)))
            .filter(|(digest, _)| seen.insert(*digest))
            .map(|(digest, Borrower { credential, after, .. })| {
                let (client, channel) = (credential.client.clone(), credential.channel);
                (digest, ClosedKey { client, channel, material: after.clone() })
            })
            .unzip();
        let opened: BTreeMap<_, _> = digests.into_iter().zip(self.opened(keys)?).collect();
        for Borrower { mut credential, after, gets_new_login, .. } in borrowers {
            let facts = opened.get(&digest(&after)).map_or(Ok(&readable.facts), |it| it.facts.as_ref());
            let facts = facts.map_err(|why| {
                invalid(format!(
                    "Credential {} borrows from this one, and would be unusable. {why}",
                    credential.id
                ))
            })?;
            if gets_new_login {
                let works = progress.worked_for(credential.id) == Some(true);
                credential = renewed(tx, credential, works);
                tx.schedule_upkeep(credential.id, next_inspection(tx.now(), &credential.details))?;
            }
            let credential = with_facts(credential, facts);
            tx.set_keychain(credential.id, connector.keychain_name(&after))?;
            tx.save_credential(&credential)?;
            release_invoices(self, tx, &credential)?;
        }
        Ok(())
    }
}

/// It has a new login, so its old tokens and refusals no longer count.
fn renewed(tx: &Tx<'_>, credential: Credential, works: bool) -> Credential {
    Credential {
        version: credential.version + 1,
        details: LoginDetails::default(),
        status: if works { CredentialStatus::Working } else { CredentialStatus::Untested },
        problem: None,
        tested_at: works.then(|| tx.now()),
        retest_at: None,
        updated_at: tx.now(),
        ..credential
    }
}

fn with_facts(credential: Credential, facts: &CredentialFacts) -> Credential {
    Credential {
        kind: facts.kind.to_owned(),
        signs_offline: facts.signs_offline,
        context: facts.context.clone(),
        expires_at: facts.expires_at.into_iter().chain(credential.details.expires_at).min(),
        ..credential
    }
}

/// Whether anything waits for a right. A network may grant one only to the tokens of a later login.
pub(super) fn needs_fresh_login(tx: &mut Tx<'_>, credential: &Credential) -> Result<bool> {
    let account = tx.lock_account(&credential.account())?;
    Ok(!tx.blocked_invoices(account, BlockReason::Permission, 1)?.is_empty()
        || tx.ensure_inbox_feeds(account, &[])?.iter().any(|feed| feed.position.stalled))
}

fn release_invoices(engine: &Engine, tx: &mut Tx<'_>, credential: &Credential) -> Result<()> {
    let account = tx.lock_account(&credential.account())?;
    if credential.status != CredentialStatus::Refused {
        blocking::resume_account(tx, account, BlockReason::Permission)?;
    }
    engine.follow_sync_roles(tx, credential)?;
    // Receipts may have waited for it too.
    Ok(tx.wake_account(account, tx.now())?)
}
