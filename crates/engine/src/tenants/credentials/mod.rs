//! Credentials: tried on upload, stored sealed, and never shown again.
//!
//! A change goes through four steps. `request` finds the credential that it is about, `change` lays it
//! over what is stored, `trial` logs in with the result, and `save` writes it. A new login that could not
//! be tested waits as a `replacement`. `lending` has the rules for a login that others borrow, and
//! `rights` those for what it must be allowed. `enrollment` obtains certificates, and `upkeep` has them renewed.

mod change;
mod enrollment;
mod lending;
mod replacement;
mod request;
mod rights;
mod save;
mod stored;
mod trial;
mod upkeep;

use kwit_core::{ClientId, Id, spec::Field};
use kwit_store::{AddedBy, BlockReason, Credential, Page, Paging, Tx};

use tokio_util::sync::CancellationToken;

pub use self::{enrollment::EnrollmentOptions, request::NewCredential};
pub(crate) use self::{enrollment::NO_LOGIN_YET, rights::EXPIRY_WARNING};

use self::{trial::Trial, upkeep::record_details};
use crate::{
    Engine, Error, Result, TenantScope, delivery::record_test, inbox::activate_feeds, invoices::blocking,
};

/// How often a change is begun afresh because another one was stored during its trial.
const TRIES: u32 = 4;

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
    /// Changes the credential `id`, or else the one that the client has for the seller, or else adds one.
    /// Nothing is stored if the network refuses the login. Invoices that waited for it go.
    pub async fn put(self, id: Option<Id>, new: NewCredential) -> Result<Credential> {
        for _ in 0..TRIES {
            let (engine, tenant, new) = (self.engine.clone(), self.tenant.clone(), new.clone());
            if let Some(stored) =
                detached(async move { engine.change_credential(tenant, id, new).await }).await?
            {
                return self.after_its_invoices(stored).await;
            }
        }
        Err(Error::conflict(
            "changed-meanwhile",
            "Others kept changing the credential while this change was tested. Nothing of it was stored.",
        ))
    }

    /// The credential that adding `new` would change.
    pub async fn matching(self, new: NewCredential) -> Result<Option<Credential>> {
        let tenant = self.tenant.clone();
        let request = self.engine.read(move |engine, tx| engine.read_request(tx, &tenant, None, new));
        Ok(request.await?.stored.map(|stored| stored.credential))
    }

    pub async fn get(self, id: Id) -> Result<Credential> {
        let tenant = self.tenant.clone();
        self.engine
            .read(move |engine, tx| find(tx, &tenant, id).and_then(|it| engine.with_settings(tx, it)))
            .await
    }

    pub async fn list(self, client: Option<ClientId>, paging: Paging) -> Result<Page<Credential>> {
        let only = self.tenant.narrow(client)?;
        self.engine
            .read(move |engine, tx| {
                let Page { items, next } = tx.credentials(only.as_ref(), &paging)?;
                let items =
                    items.into_iter().map(|it| engine.with_settings(tx, it)).collect::<Result<_>>()?;
                Ok(Page { items, next })
            })
            .await
    }

    /// Logs in with it now, and first with its replacement if it has one. Its `status` then says how that
    /// went, unless the network gave no answer, which is an error.
    pub async fn test(self, id: Id) -> Result<Credential> {
        let (engine, asked) = (self.engine.clone(), self.get(id).await?);
        if asked.problem.as_ref().is_some_and(|it| it.code == NO_LOGIN_YET) {
            return Ok(asked);
        }
        detached(async move {
            if asked.replacement.is_some() && engine.try_replacement(id).await? {
                return Ok(());
            }
            engine.test_present_login(asked).await
        })
        .await?;
        self.after_its_invoices(id).await
    }

    /// The credential, once all of its seller's invoices have been blocked or resumed to suit it.
    async fn after_its_invoices(self, id: Id) -> Result<Credential> {
        let credential = self.get(id).await?;
        self.engine.follow_credential(&credential.account(), &CancellationToken::new()).await?;
        Ok(credential)
    }

    /// Its seller's invoices are blocked until there is another.
    pub async fn remove(self, id: Id) -> Result<()> {
        let tenant = self.tenant.clone();
        let removed = self.engine.change(move |engine, tx| {
            let name = find(tx, &tenant, id)?.account();
            let account = tx.lock_account(&name)?;
            if !tx.borrowers(id)?.is_empty() {
                return Err(Error::conflict(
                    "credential-in-use",
                    "Other credentials use its certificate. Remove or replace those first.",
                ));
            }
            tx.remove_credential(id)?;
            activate_feeds(tx, account, &[])?;
            match engine.credential_problem(tx, &name)? {
                Some(problem) => blocking::block_account(tx, account, &problem)?,
                None => drop(blocking::resume_account(tx, account, BlockReason::Credential)?),
            }
            Ok(name)
        });
        self.engine.follow_credential(&removed.await?, &CancellationToken::new()).await
    }
}

impl Engine {
    async fn test_present_login(&self, asked: Credential) -> Result<()> {
        let name = asked.account();
        let login = self.read(move |engine, tx| engine.login(tx, &name)).await?;
        let Some((Some(used), login)) = login.map(|login| (login.credential.clone(), login)) else {
            return Err(Error::NotFound("credential"));
        };
        let name = used.account();
        let (verdict, details) =
            match self.try_login(&name, login.material.clone(), self.trial_deadline()).await? {
                Trial::Works(details) => (Ok(()), Some(details)),
                Trial::Refused(problem, retest) => (Err((problem, retest)), None),
                Trial::NoAnswer(halt) => return Err(crate::quota::no_answer(halt)),
            };
        self.change(move |_, tx| {
            let account = tx.lock_account(&used.account())?;
            record_test(tx, account, &used, verdict)?;
            details.map_or(Ok(()), |details| record_details(tx, &used, details))
        })
        .await?;
        match self.try_inbox(&name, login.material).await? {
            Some(Trial::Refused(problem, _)) => Err(Error::CredentialRefused(Box::new(problem))),
            Some(Trial::NoAnswer(halt)) => Err(crate::quota::no_answer(halt)),
            Some(Trial::Works(_)) | None => Ok(()),
        }
    }

    /// Adds its warnings, and what may be shown of its own fields.
    fn with_settings(&self, tx: &mut Tx<'_>, credential: Credential) -> Result<Credential> {
        let credential = Credential { warnings: self.warnings(&credential, tx.now()), ..credential };
        let material = match tx.credential_material(credential.id) {
            Ok(material) => material,
            // One that is damaged must still be listed, so that it can be removed.
            Err(kwit_store::Error::Corrupt(_) | kwit_store::Error::WrongSecretKey) => return Ok(credential),
            Err(error) => return Err(error.into()),
        };
        let Ok(spec) = self.spec(credential.channel) else { return Ok(credential) };
        let present = spec.credential.fields().into_iter().filter(|field| field.is_in(&material));
        let (shown, hidden): (Vec<&Field>, Vec<_>) = present.partition(|field| field.is_shown());
        let settings =
            shown.iter().filter_map(|field| Some((field.name.to_owned(), field.value(&material)?)));
        Ok(Credential {
            settings: Some(settings.collect()),
            secrets: Some(hidden.iter().map(|field| field.name.to_owned()).collect()),
            ..credential
        })
    }
}

/// Runs `work` as a task of its own, so that a caller who hangs up cannot cut a token's rotation short.
async fn detached<T: Send + 'static>(work: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
    tokio::spawn(work).await.map_err(|_| Error::Internal("a trial login was cut short"))?
}

fn find(tx: &mut Tx<'_>, tenant: &TenantScope, id: Id) -> Result<Credential> {
    tx.credential(id)?.filter(|it| tenant.covers(&it.client)).ok_or(Error::NotFound("credential"))
}

/// The tenant whose key gave `credential` something, for work that goes on in its name.
fn giver(by: AddedBy, credential: &Credential) -> TenantScope {
    match by {
        AddedBy::Operator => TenantScope::Operator,
        AddedBy::Client => TenantScope::Client(credential.client.clone()),
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::invalid("invalid-credential", message)
}
