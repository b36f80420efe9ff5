use aws_lc_rs::cipher::{
    AES_256, DecryptionContext, EncryptionContext, PaddedBlockDecryptingKey, PaddedBlockEncryptingKey,
    UnboundCipherKey,
};
use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Deserializer, Serialize, de};

pub(super) fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

pub(super) fn sha256(bytes: &[u8]) -> String {
    base64(digest(&SHA256, bytes))
}

/// A request field in Base64.
pub(super) struct Binary(pub Vec<u8>);

impl<'de> Deserialize<'de> for Binary {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(deserializer)?).map(Self).map_err(de::Error::custom)
    }
}

/// A SHA-256 in Base64.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Hash(pub String);

impl TryFrom<String> for Hash {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let fits = BASE64_STANDARD.decode(&text).is_ok_and(|bytes| bytes.len() == 32);
        fits.then_some(Self(text)).ok_or("a hash is 32 bytes in padded Base64")
    }
}

/// A session's AES-256-CBC key.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Cipher {
    #[serde(with = "hex")]
    pub key: [u8; 32],
    #[serde(with = "hex")]
    pub iv: [u8; 16],
}

impl Cipher {
    pub fn encrypt(&self, mut bytes: Vec<u8>) -> crate::error::Result<Vec<u8>> {
        UnboundCipherKey::new(&AES_256, &self.key)
            .and_then(PaddedBlockEncryptingKey::cbc_pkcs7)
            .and_then(|key| key.less_safe_encrypt(&mut bytes, EncryptionContext::Iv128(self.iv.into())))
            .map_err(|error| crate::Error::Key(error.to_string()))?;
        Ok(bytes)
    }

    pub fn decrypt(&self, mut bytes: Vec<u8>) -> Option<Vec<u8>> {
        let key =
            PaddedBlockDecryptingKey::cbc_pkcs7(UnboundCipherKey::new(&AES_256, &self.key).ok()?).ok()?;
        let length = key.decrypt(&mut bytes, DecryptionContext::Iv128(self.iv.into())).ok()?.len();
        bytes.truncate(length);
        Some(bytes)
    }
}
