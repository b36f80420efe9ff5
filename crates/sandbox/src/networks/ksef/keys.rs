//! KSeF's RSA keys, with which clients wrap their tokens and session keys.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use aws_lc_rs::rsa::{OAEP_SHA256_MGF1SHA256, OaepPrivateDecryptingKey, PrivateDecryptingKey};
use rcgen::{CertificateParams, DnType, KeyPair, PKCS_RSA_SHA256, RsaKeySize, date_time_ymd};
use serde::Serialize;
use serde_json::{Value, json};

use super::KsefEffect;
use super::crypto::{Hash, base64, sha256};
use super::handler::Handler;
use super::refusal::{KsefRefusal, refused};
use crate::error::{Error, Result};
use crate::store::Tx;

/// Withdrawals go round this many keys, so that a long run does not keep generating them.
const GENERATIONS: i64 = 4;
const VALID_YEARS: (i32, i32) = (2020, 2100);

/// The private key and the certificate, in DER.
type Material = (Vec<u8>, Vec<u8>);

/// Generating a key takes far longer than a simulated day, so a process does it once a slot.
static GENERATED: Mutex<BTreeMap<i64, Material>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy, Debug, Serialize)]
pub(super) enum Usage {
    KsefTokenEncryption,
    SymmetricKeyEncryption,
}

impl Usage {
    fn setting(self) -> String {
        format!("ksef key {self:?}")
    }

    fn generation(self, tx: &Tx) -> Result<i64> {
        Ok(tx.setting(&self.setting())?.unwrap_or(0))
    }
}

struct Key {
    private: OaepPrivateDecryptingKey,
    certificate: Vec<u8>,
    id: String,
}

/// The keys of one state, as far as this process has loaded them.
#[derive(Default)]
pub(super) struct Keyring(Mutex<BTreeMap<i64, Arc<Key>>>);

impl Keyring {
    fn current(&self, tx: &Tx, usage: Usage) -> Result<Arc<Key>> {
        let slot = usage.generation(tx)? % GENERATIONS * 2 + usage as i64;
        let mut loaded = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(key) = loaded.get(&slot) {
            return Ok(key.clone());
        }
        if let Some(material) = tx.row("SELECT private_key, certificate FROM keys WHERE slot = ?", [slot])? {
            return Ok(loaded.entry(slot).or_insert(Arc::new(load(material)?)).clone());
        }
        // Not remembered yet: this transaction may still fail, and another process store its own.
        let material = generated(slot)?;
        tx.execute("INSERT INTO keys VALUES (?, ?, ?)", (slot, &material.0, &material.1))?;
        load(material).map(Arc::new)
    }

    pub(super) fn describe(&self, tx: &Tx, usage: Usage) -> Result<Value> {
        let key = self.current(tx, usage)?;
        Ok(json!({
            "certificate": base64(&key.certificate),
            "certificateId": sha256(&key.certificate),
            "publicKeyId": key.id,
            "validFrom": format!("{}-01-01T00:00:00Z", VALID_YEARS.0),
            "validTo": format!("{}-01-01T00:00:00Z", VALID_YEARS.1),
            "usage": [usage],
        }))
    }
}

/// A wrong key id is refused at once. A bad wrap gives `None`, and shows later in a status.
pub(super) fn unwrap(
    handler: &mut Handler,
    usage: Usage,
    key_id: Option<&Hash>,
    wrapped: &[u8],
) -> Result<Option<Vec<u8>>, KsefRefusal> {
    if handler.faults.fires(&KsefEffect::WithdrawKey) {
        handler.tx.set(&usage.setting(), &(usage.generation(handler.tx)? + 1))?;
    }
    let key = handler.keyring.current(handler.tx, usage)?;
    if key_id.is_some_and(|id| id.0 != key.id) {
        return Err(refused(21470));
    }
    let mut plain = vec![0; key.private.min_output_size()];
    Ok(key
        .private
        .decrypt(&OAEP_SHA256_MGF1SHA256, wrapped, &mut plain, None)
        .ok()
        .map(|plain| plain.to_vec()))
}

fn generated(slot: i64) -> Result<Material> {
    let mut generated = GENERATED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(material) = generated.get(&slot) {
        return Ok(material.clone());
    }
    let pair = KeyPair::generate_rsa_for(&PKCS_RSA_SHA256, RsaKeySize::_2048).map_err(failed)?;
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "Kwit sandbox");
    params.not_before = date_time_ymd(VALID_YEARS.0, 1, 1);
    params.not_after = date_time_ymd(VALID_YEARS.1, 1, 1);
    let certificate = params.self_signed(&pair).map_err(failed)?;
    Ok(generated.entry(slot).or_insert((pair.serialize_der(), certificate.der().to_vec())).clone())
}

fn load((private_key, certificate): Material) -> Result<Key> {
    let private = PrivateDecryptingKey::from_pkcs8(&private_key).map_err(failed)?;
    let id = sha256(x509_parser::parse_x509_certificate(&certificate).map_err(failed)?.1.public_key().raw);
    Ok(Key { private: OaepPrivateDecryptingKey::new(private).map_err(failed)?, certificate, id })
}

fn failed(error: impl ToString) -> Error {
    Error::Key(error.to_string())
}
