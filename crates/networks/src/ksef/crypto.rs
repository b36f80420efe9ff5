//! KSeF's encryption: AES-256-CBC for content, RSA-OAEP for keys and tokens.

use aws_lc_rs::{
    cipher::{
        AES_256, DecryptionContext, EncryptionContext, PaddedBlockDecryptingKey, PaddedBlockEncryptingKey,
        UnboundCipherKey,
    },
    error::Unspecified,
    rsa::{OAEP_SHA256_MGF1SHA256, OaepPublicEncryptingKey, PublicEncryptingKey},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use kwit_core::{Sha256, connector::Halt};
use serde::{Deserialize, Serialize};

use super::problems;

/// One key and IV serve a whole session. That is KSeF's design.
#[derive(Clone, Serialize, Deserialize)]
pub struct SessionKey {
    pub key: [u8; 32],
    pub iv: [u8; 16],
}

impl SessionKey {
    pub fn generate() -> Result<Self, Halt> {
        let mut fresh = Self { key: [0; 32], iv: [0; 16] };
        aws_lc_rs::rand::fill(&mut fresh.key).map_err(failed)?;
        aws_lc_rs::rand::fill(&mut fresh.iv).map_err(failed)?;
        Ok(fresh)
    }

    /// Bare ciphertext: the IV is not put in front, whatever the older guides say.
    pub fn encrypt(&self, mut bytes: Vec<u8>) -> Result<Vec<u8>, Halt> {
        let key = UnboundCipherKey::new(&AES_256, &self.key).and_then(PaddedBlockEncryptingKey::cbc_pkcs7);
        bytes.reserve_exact(self.iv.len());
        key.and_then(|key| key.less_safe_encrypt(&mut bytes, EncryptionContext::Iv128(self.iv.into())))
            .map_err(failed)?;
        Ok(bytes)
    }

    pub fn decrypt(&self, mut bytes: Vec<u8>) -> Option<Vec<u8>> {
        let key = UnboundCipherKey::new(&AES_256, &self.key).and_then(PaddedBlockDecryptingKey::cbc_pkcs7);
        let length = key.ok()?.decrypt(&mut bytes, DecryptionContext::Iv128(self.iv.into())).ok()?.len();
        bytes.truncate(length);
        Some(bytes)
    }
}

/// Encrypts `secret` to the holder of an RSA key, given as a SubjectPublicKeyInfo.
pub fn wrap(public_key: &[u8], secret: &[u8]) -> Option<String> {
    let key = OaepPublicEncryptingKey::new(PublicEncryptingKey::from_der(public_key).ok()?).ok()?;
    let mut wrapped = vec![0; key.ciphertext_size()];
    key.encrypt(&OAEP_SHA256_MGF1SHA256, secret, &mut wrapped, None).ok().map(base64)
}

pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

/// The hash of `bytes` as KSeF writes it.
pub fn hash_of(bytes: &[u8]) -> String {
    base64(Sha256::of(bytes).0)
}

pub fn read_hash(text: &str) -> Option<Sha256> {
    BASE64_STANDARD.decode(text.trim()).ok()?.try_into().ok().map(Sha256)
}

fn failed(_: Unspecified) -> Halt {
    problems::local_fault("encryption failed")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ciphertext_is_bare_and_padded() {
        // From `printf faktura | openssl enc -aes-256-cbc -K 0101…01 -iv 0202…02 -base64`.
        let key = SessionKey { key: [1; 32], iv: [2; 16] };
        assert_eq!(base64(key.encrypt(b"faktura".to_vec()).unwrap()), "kG5Mff/84uiaEwPrUs0kiw==");
        assert_eq!(key.encrypt(vec![0; 32]).unwrap().len(), 48);
    }
}
