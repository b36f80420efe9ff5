//! Credentials: tried on upload, stored sealed, and never shown again.

use kwit_core::{
    Channel, ClientId, Id, Problem, Secret,
    connector::{CredentialFacts, Halt, InboxRole, Material},
};
use kwit_store::{
    AccountName, BlockReason, Credential, CredentialRecord, CredentialStatus, Page, Paging, Tx,
};
use serde::Deserialize;

use crate::{
    Engine, Error, Result, TenantScope,
    delivery::{AccountPorts, record_test},
    inbox::follow_roles,
    invoices::blocking,
    runtime::offload,
    tenants::Login,
};

/// How long an upload waits for the network to finish checking a login.
const TEST_PATIENCE: std::time::Duration = std::time::Duration::from_secs(20);

/// A credential as it is uploaded.
#[derive(Deserialize)]
pub struct NewCredential {
    pub client: Option<ClientId>,
    pub channel: Channel,
    /// The credential whose certificate this one borrows.
    pub uses: Option<Id>,
    #[serde(default)]
    pub sync: bool,
    /// With `sync`. None means the buyer.
    #[serde(default)]
    pub sync_roles: Vec<InboxRole>,
    /// The channel's own fields, which its connector reads.
    #[serde(flatten)]
    pub fields: serde_json::Map<String, serde_json::Value>,
}

/// The result of a test login.
enum Trial {
    Works,
    Refused(Problem, bool),
    NoAnswer(Halt),
}

/// A tenant's credentials for the networks.
#[derive(Clone, Copy)]
pub struct Credentials<'a> {
    engine: &'a Engine,
    tenant: &'a TenantScope,
}

impl Engine {
    pub fn credentials<'a>(&'a self, tenant: &'a TenantScope) -> Credentials<'a> {
        Credentials { engine: self, tenant }
    }
}

impl Credentials<'_> {
    /// Stores a credential, unless the network refuses it. One that the client already has for
    /// the seller is replaced and keeps its id. Invoices that waited for it go.
    pub async fn put(self, replacing: Option<Id>, new: NewCredential) -> Result<Credential> {
        let replaced = match replacing {
            Some(id) => Some(self.get(id).await?),
            None => None,
        };
        let client = self.tenant.owner(new.client.or(replaced.as_ref().map(|it| it.client.clone())))?;
        let sync_roles = self.engine.sync_roles(new.channel, new.sync, new.sync_roles)?;
        let own = Secret::new(serde_json::Value::Object(new.fields));
        if new.uses.is_some() {
            self.tenant.require_operator()?;
        }
        self.engine.spec(new.channel)?.check_credential(&own, new.uses.is_some()).map_err(invalid)?;
        let material = match new.uses {
            Some(lender) => self.engine.borrow(new.channel, &own, lender).await?,
            None => own.clone(),
        };
        let facts = self.engine.read_credential(new.channel, material.clone()).await?;
        let name = AccountName { client, channel: new.channel, seller: facts.seller.clone() };
        if replaced.is_some_and(|it| it.account() != name) {
            return Err(Error::invalid(
                "invalid-credential",
                "A replacement must keep the client, the channel and the taxpayer.",
            ));
        }

        let keychain = self.engine.connector(new.channel)?.keychain_name(&material);
        let status = match self
            .engine
            .try_login(&name, Login { credential: None, material, stamp: "trial".to_owned() })
            .await?
        {
            Trial::Works => CredentialStatus::Working,
            Trial::NoAnswer(_) => CredentialStatus::Untested,
            Trial::Refused(problem, _) => return Err(Error::CredentialRefused(Box::new(problem))),
        };
        self.engine
            .change(move |engine, tx| {
                tx.ensure_client(&name.client)?;
                let borrowers =
                    tx.credential_of(&name)?.map(|it| tx.borrowers(it.id)).transpose()?.unwrap_or_default();
                let mut names: Vec<_> =
                    borrowers.iter().map(Credential::account).chain([name.clone()]).collect();
                names.sort();
                names.iter().try_for_each(|name| tx.lock_account(name).map(drop))?;

                let (now, earlier) = (tx.now(), tx.credential_of(&name)?);
                if new.uses.is_some()
                    && (!borrowers.is_empty() || new.uses == earlier.as_ref().map(|it| it.id))
                {
                    return Err(Error::conflict(
                        "credential-in-use",
                        "A credential that lends its certificate cannot borrow one.",
                    ));
                }
                let credential = Credential {
                    id: earlier.as_ref().map_or_else(|| Id::new(now, &*engine.random), |it| it.id),
                    client: name.client,
                    channel: name.channel,
                    seller: name.seller,
                    kind: facts.kind.to_owned(),
                    uses: new.uses,
                    sync: new.sync,
                    sync_roles,
                    signs_offline: facts.signs_offline,
                    expires_at: facts.expires_at,
                    version: earlier.as_ref().map_or(1, |it| it.version + 1),
                    status,
                    problem: None,
                    tested_at: (status == CredentialStatus::Working).then_some(now),
                    retest_at: None,
                    created_at: earlier.map_or(now, |it| it.created_at),
                    updated_at: now,
                };
                tx.put_credential(&CredentialRecord { credential: credential.clone(), material: own })?;
                tx.set_keychain(credential.id, keychain)?;
                release_invoices(tx, &credential)?;
                borrowers.into_iter().try_for_each(|borrower| engine.renew_borrower(tx, borrower))?;
                tx.credential(credential.id)?.ok_or(Error::NotFound("credential"))
            })
            .await
    }

    pub async fn get(self, id: Id) -> Result<Credential> {
        let tenant = self.tenant.clone();
        self.engine.read(move |_, tx| find(tx, &tenant, id)).await
    }

    pub async fn list(self, client: Option<ClientId>, paging: Paging) -> Result<Page<Credential>> {
        let only = self.tenant.narrow(client)?;
        self.engine.read(move |_, tx| Ok(tx.credentials(only.as_ref(), &paging)?)).await
    }

    /// Logs in with it now. Its `status` then says how that went, unless the network gave no
    /// answer, which is an error and changes nothing.
    pub async fn test(self, id: Id) -> Result<Credential> {
        let used = self.get(id).await?;
        let name = used.account();
        let login = self
            .engine
            .read(move |engine, tx| engine.login(tx, &name))
            .await?
            .ok_or(Error::NotFound("credential"))?;
        let verdict = match self.engine.try_login(&used.account(), login).await? {
            Trial::Works => Ok(()),
            Trial::Refused(problem, retest) => Err((problem, retest)),
            Trial::NoAnswer(halt) => return Err(crate::quota::no_answer(halt)),
        };
        self.engine
            .change(move |_, tx| {
                let account = tx.lock_account(&used.account())?;
                record_test(tx, account, &used, verdict)?;
                tx.credential(id)?.ok_or(Error::NotFound("credential"))
            })
            .await
    }

    /// Its seller's invoices are blocked until there is another.
    pub async fn remove(self, id: Id) -> Result<()> {
        let tenant = self.tenant.clone();
        self.engine
            .change(move |engine, tx| {
                let name = find(tx, &tenant, id)?.account();
                let account = tx.lock_account(&name)?;
                if !tx.borrowers(id)?.is_empty() {
                    return Err(Error::conflict(
                        "credential-in-use",
                        "Other credentials use its certificate. Remove or replace those first.",
                    ));
                }
                tx.remove_credential(id)?;
                follow_roles(tx, account, &[])?;
                match engine.credential_problem(tx, &name)? {
                    Some(problem) => blocking::block_account(tx, account, &problem),
                    None => blocking::resume_all(tx, account, BlockReason::Credential),
                }
            })
            .await
    }
}

impl Engine {
    async fn borrow(&self, channel: Channel, own: &Material, lender: Id) -> Result<Material> {
        let lent = self.read(move |_, tx| match tx.credential(lender)? {
            Some(it) if it.channel == channel && it.uses.is_none() => Ok(tx.credential_material(lender)?),
            _ => Err(invalid(
                "`uses` must name a credential of the same channel that has a certificate of its own."
                    .to_owned(),
            )),
        });
        self.connector(channel)?.borrow_credential(own, &lent.await?).map_err(invalid)
    }

    /// Off the runtime's threads, since opening a password-protected key is slow by design.
    async fn read_credential(&self, channel: Channel, material: Material) -> Result<CredentialFacts> {
        let engine = self.clone();
        offload(move || engine.connector(channel)?.read_credential(&material).map_err(invalid)).await?
    }

    /// A task of its own, so that a caller who hangs up cannot cut a token's rotation short.
    async fn try_login(&self, name: &AccountName, login: Login) -> Result<Trial> {
        let (engine, name) = (self.clone(), name.clone());
        let trial = tokio::spawn(async move { engine.run_trial(&name, login).await });
        trial.await.map_err(|_| Error::Internal("a trial login was cut short"))?
    }

    async fn run_trial(&self, name: &AccountName, login: Login) -> Result<Trial> {
        let (connector, ports) =
            (self.connector(name.channel)?, AccountPorts::for_test_login(self, name, login));
        let give_up_at = kwit_core::waits::after(self.now(), TEST_PATIENCE);
        loop {
            match connector.test_credential(ports.account()).await {
                Ok(()) => return Ok(Trial::Works),
                Err(Halt::Credential { problem, retest }) => return Ok(Trial::Refused(*problem, retest)),
                Err(Halt::WaitUntil(until)) if until.max(self.now()) < give_up_at => {
                    tokio::time::sleep(kwit_core::waits::between(self.now(), until).max(TEST_PATIENCE / 100))
                        .await;
                }
                Err(halt) => return Ok(Trial::NoAnswer(halt)),
            }
        }
    }

    /// Its lender has a new certificate, so its old tokens and refusals no longer count.
    fn renew_borrower(&self, tx: &mut Tx<'_>, borrower: Credential) -> Result<()> {
        let login = self.login(tx, &borrower.account())?.ok_or(Error::NotFound("credential"))?;
        let connector = self.connector(borrower.channel)?;
        let facts = connector.read_credential(&login.material).map_err(invalid)?;
        tx.set_keychain(borrower.id, connector.keychain_name(&login.material))?;
        let renewed = Credential {
            signs_offline: facts.signs_offline,
            expires_at: facts.expires_at,
            version: borrower.version + 1,
            status: CredentialStatus::Untested,
            problem: None,
            retest_at: None,
            updated_at: tx.now(),
            ..borrower
        };
        tx.save_credential(&renewed)?;
        release_invoices(tx, &renewed)
    }
}

fn find(tx: &mut Tx<'_>, tenant: &TenantScope, id: Id) -> Result<Credential> {
    tx.credential(id)?.filter(|it| tenant.covers(&it.client)).ok_or(Error::NotFound("credential"))
}

fn release_invoices(tx: &mut Tx<'_>, credential: &Credential) -> Result<()> {
    let account = tx.lock_account(&credential.account())?;
    blocking::resume_all(tx, account, BlockReason::Credential)?;
    blocking::resume_all(tx, account, BlockReason::Permission)?;
    follow_roles(tx, account, &credential.sync_roles)?;
    // Receipts may have waited for it too.
    Ok(tx.wake_account(account, tx.now())?)
}

fn invalid(message: String) -> Error {
    Error::invalid("invalid-credential", message)
}
