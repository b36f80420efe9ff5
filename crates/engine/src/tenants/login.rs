//! The credential that an account logs in with, and why it may have none.

use kwit_core::{Environment, Problem, connector::Material};
use kwit_store::{AccountName, Credential, CredentialStatus, Tx};

use crate::{Engine, Error, Result};

/// What an account logs in with.
#[derive(Clone)]
pub(crate) struct Login {
    /// `None` for the sandbox's stand-in.
    pub credential: Option<Credential>,
    pub material: Material,
    pub stamp: String,
}

impl Login {
    pub fn is_refused(&self) -> bool {
        self.credential.as_ref().is_some_and(|it| it.status == CredentialStatus::Refused)
    }
}

impl Engine {
    /// `None` if the seller has no credential.
    pub(crate) fn login(&self, tx: &mut Tx<'_>, name: &AccountName) -> Result<Option<Login>> {
        let connector = self.connector(name.channel)?;
        let Some(credential) = tx.credential_of(name)? else {
            return Ok((self.config.environment == Environment::Sandbox).then(|| Login {
                credential: None,
                material: connector.sandbox_credential(&name.seller),
                stamp: "sandbox".to_owned(),
            }));
        };
        let mut material = tx.credential_material(credential.id)?;
        if let Some(lender) = credential.uses {
            let borrowed = connector.borrow_credential(&material, &tx.credential_material(lender)?);
            material = borrowed.map_err(|message| Error::invalid("invalid-credential", message))?;
        }
        let stamp = format!("{}-{}", credential.id, credential.version);
        Ok(Some(Login { credential: Some(credential), material, stamp }))
    }

    /// Why the account cannot log in, if that is known without trying.
    pub(crate) fn credential_problem(&self, tx: &mut Tx<'_>, name: &AccountName) -> Result<Option<Problem>> {
        Ok(match tx.credential_of(name)? {
            Some(credential) => credential.problem.filter(|_| credential.status == CredentialStatus::Refused),
            None if self.config.environment == Environment::Sandbox => None,
            None => Some(Problem::new(
                "no-credential",
                format!(
                    "Client `{}` has no {} credential for the seller {}.",
                    name.client, name.channel, name.seller
                ),
                "Add one. The invoice then goes by itself.",
            )),
        })
    }
}
