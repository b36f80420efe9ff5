//! A credential's new login, which is kept beside the old one until it has worked.

use jiff::Timestamp;
use kwit_core::{Id, Problem, Sha256, connector::Material, words};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::AddedBy;
use crate::{Error, Result, Tx, db::Json};

words! {
    /// Why a new login has not taken over.
    pub enum ReplacementStatus {
        /// It has not been tested to the end. Kwit keeps trying.
        Pending = "pending",
        /// The network refused it. Only a person's test tries it again.
        Refused = "refused",
    }
}

/// A new login that is not in use yet. The credential's old one is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Replacement {
    pub status: ReplacementStatus,
    /// How it logs in, such as `token` or `certificate`.
    pub kind: String,
    /// When it was given.
    pub since: Timestamp,
    pub problem: Problem,
    pub tested_at: Timestamp,
    /// When it is next tried.
    pub retest_at: Option<Timestamp>,
}

/// The sealed part of a [`Replacement`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReplacementLogin {
    /// All the fields that the credential will have.
    pub material: Material,
    pub uses: Option<Id>,
    pub given_by: AddedBy,
    /// The borrowers that have been tried with it, and whether it worked for each.
    pub borrowers: Vec<(Id, bool)>,
    /// The borrowers among them for which it could not ask about what the old login has sent.
    #[serde(default)]
    pub blind: Vec<Id>,
    /// Whether it takes over in spite of that.
    #[serde(default)]
    pub force: bool,
    /// The tries in a row that got no further.
    pub fruitless_tries: u32,
}

const PURPOSE: &str = "credential replacement";

impl Tx<'_> {
    pub fn replacement_login(&mut self, credential: Id) -> Result<Option<ReplacementLogin>> {
        let sealed =
            self.value("SELECT replacement_login FROM credentials WHERE id = ?1", params![credential])?;
        let Some(sealed) = sealed else { return Ok(None) };
        serde_json::from_slice(self.vault.open(PURPOSE, sealed)?.expose())
            .map_err(|_| Error::Corrupt("a credential's replacement"))
    }

    /// Naming its keychain keeps that from being swept, since a trial may have spent the login's only token.
    pub fn save_replacement(
        &mut self,
        credential: Id,
        shown: &Replacement,
        login: &ReplacementLogin,
        keychain: Option<Sha256>,
    ) -> Result<()> {
        let plain = serde_json::to_vec(login).map_err(|_| Error::Corrupt("a credential's replacement"))?;
        self.run(
            "UPDATE credentials SET replacement = ?2, replacement_login = ?3, replacement_keychain = ?4 WHERE id = ?1",
            params![credential, Json(shown), self.vault.seal(PURPOSE, &plain)?, keychain],
        )
    }

    /// Saves what is shown of it, and leaves its login as it is.
    pub fn note_replacement(&mut self, credential: Id, shown: &Replacement) -> Result<()> {
        self.run("UPDATE credentials SET replacement = ?2 WHERE id = ?1", params![credential, Json(shown)])
    }

    pub fn remove_replacement(&mut self, credential: Id) -> Result<()> {
        self.run(
            "UPDATE credentials SET replacement = NULL, replacement_login = NULL, replacement_keychain = NULL
             WHERE id = ?1",
            params![credential],
        )
    }
}
