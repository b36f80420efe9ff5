//! The access point's own certificate and key. Errors are for the user and quote no secret.

use std::sync::Arc;

use kwit_core::connector::Material;

use crate::{credential_values::CredentialValues, peppol::credential::OWN_CERTIFICATE, signer::Signer};

/// Gives a certificate and its key, as PEM, for a credential that has none.
pub type StandIn = fn() -> Option<String>;

#[derive(Clone, Copy)]
pub struct Identities {
    stand_in: Option<StandIn>,
}

impl Identities {
    pub fn new(stand_in: Option<StandIn>) -> Self {
        Self { stand_in }
    }

    /// It blocks while a key is opened for the first time.
    pub fn of(self, material: &Material) -> Result<Arc<Signer>, String> {
        let given = OWN_CERTIFICATE.map(|field| CredentialValues(material).untrimmed(&field));
        let fields = given.each_ref().map(Option::as_deref);
        let signer =
            match fields {
                [Some(pem), key, None, password] => Signer::from_pem(pem, key.unwrap_or(pem), password)?,
                [None, None, Some(pkcs12), password] => Signer::from_pkcs12(pkcs12, password.unwrap_or(""))?,
                [None, None, None, None] if let Some(pem) = self.stand_in.and_then(|lend| lend()) => {
                    Signer::from_pem(&pem, &pem, None)?
                }
                _ => return Err(
                    "give `certificate` and `private_key`, or `pkcs12`, with `password` if it is encrypted"
                        .to_owned(),
                ),
            };
        if signer.xml_algorithm() != "rsa-sha256" {
            return Err("an access point's key is RSA".to_owned());
        }
        Ok(Arc::new(signer))
    }
}
