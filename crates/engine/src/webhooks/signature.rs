//! Secrets and signatures, as Standard Webhooks has them.

use aws_lc_rs::hmac;
use base64::{Engine as _, engine::general_purpose::STANDARD};
use kwit_core::Secret;

use crate::{Error, Result};

pub(super) fn new_secret() -> Result<Secret<Vec<u8>>> {
    let mut bytes = vec![0; 32];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| Error::Internal("the system gave no random bytes"))?;
    Ok(Secret::new(bytes))
}

pub(super) fn shown(secret: &Secret<Vec<u8>>) -> Secret<String> {
    Secret::new(format!("whsec_{}", STANDARD.encode(secret.expose())))
}

/// The `webhook-signature` header, with one signature for each secret.
pub(super) fn sign(secrets: &[Secret<Vec<u8>>], id: &str, timestamp: i64, body: &str) -> String {
    let signed = format!("{id}.{timestamp}.{body}");
    let signature = |secret: &Secret<Vec<u8>>| {
        let key = hmac::Key::new(hmac::HMAC_SHA256, secret.expose());
        format!("v1,{}", STANDARD.encode(hmac::sign(&key, signed.as_bytes())))
    };
    secrets.iter().map(signature).collect::<Vec<_>>().join(" ")
}
