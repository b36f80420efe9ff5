//! Encrypts what must not be readable in a copy of the database.

use std::str::FromStr;

use aws_lc_rs::aead::{AES_256_GCM_SIV, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use base64::{Engine, engine::general_purpose::STANDARD};
use kwit_core::{Secret, Sha256};

use crate::{Error, Result};

/// The 32 bytes that every stored secret is encrypted with.
#[derive(Debug, Clone)]
pub struct SecretKey(Secret<[u8; 32]>);

impl SecretKey {
    pub fn generate() -> Result<Self> {
        Ok(Self(Secret::new(random_bytes()?)))
    }

    pub fn to_base64(&self) -> Secret<String> {
        Secret::new(STANDARD.encode(self.0.expose()))
    }
}

impl FromStr for SecretKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let bytes = STANDARD.decode(text.trim()).ok().and_then(|bytes| bytes.try_into().ok());
        bytes.map(|bytes| Self(Secret::new(bytes))).ok_or("a secret key is the Base64 of 32 bytes")
    }
}

/// AES-GCM-SIV, since one key seals values without end and random nonces may then repeat.
pub(crate) struct Vault(LessSafeKey);

impl Vault {
    pub fn new(key: &SecretKey) -> Result<Self> {
        let key = UnboundKey::new(&AES_256_GCM_SIV, key.0.expose()).map_err(|_| Error::WrongSecretKey)?;
        Ok(Self(LessSafeKey::new(key)))
    }

    /// Gives ciphertext, tag and nonce. `purpose` keeps a value from being opened as another kind.
    pub fn seal(&self, purpose: &str, plain: &[u8]) -> Result<Vec<u8>> {
        let nonce = random_bytes()?;
        let mut sealed = plain.to_vec();
        self.0
            .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::from(purpose), &mut sealed)
            .map_err(|_| Error::Corrupt("a secret"))?;
        sealed.extend(nonce);
        Ok(sealed)
    }

    /// The same for the same text, and not to be made or guessed without the key. With this cipher, a fixed nonce
    /// gives away only that two texts are equal.
    pub fn keyed_hash(&self, text: &str) -> Result<Sha256> {
        let (nonce, mut sealed) = (Nonce::assume_unique_for_key([0; NONCE_LEN]), text.as_bytes().to_vec());
        self.0
            .seal_in_place_append_tag(nonce, Aad::from("keyed hash"), &mut sealed)
            .map_err(|_| Error::Corrupt("a name"))?;
        Ok(Sha256::of(&sealed))
    }

    pub fn open(&self, purpose: &str, mut sealed: Vec<u8>) -> Result<Secret<Vec<u8>>> {
        let (body, nonce) = sealed.split_last_chunk_mut::<NONCE_LEN>().ok_or(Error::Corrupt("a secret"))?;
        let plain = self.0.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from(purpose), body);
        Ok(Secret::new(plain.map_err(|_| Error::WrongSecretKey)?.to_vec()))
    }
}

fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    aws_lc_rs::rand::fill(&mut bytes)
        .map_err(|_| Error::Database("the system gave no random bytes".into()))?;
    Ok(bytes)
}
