//! Two certificate authorities, and the certificates that they issue.
//!
//! The authorities' keys follow from their names, so every sandbox has the same ones and anybody
//! can issue under them. They must never be trusted outside a sandbox.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::rsa::{OaepPrivateDecryptingKey, PrivateDecryptingKey};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rcgen::{
    BasicConstraints, Certificate, CertificateParams, CertificateRevocationListParams, CertifiedIssuer,
    CrlDistributionPoint, DistinguishedName, DnType, IsCa, KeyIdMethod, KeyPair, PKCS_RSA_SHA256,
    RevokedCertParams, RsaKeySize, SerialNumber, SigningKey, date_time_ymd,
};

use crate::error::{Error, Result};
use crate::moment::Moment;
use crate::store::Tx;

/// The name of the sandbox's own access point.
pub(super) const ACCESS_POINT: &str = "PSB000003";
/// This network's slot in the shared table `keys`, well above those that KSeF uses.
const SLOT: i64 = 1000;
const LAST_YEAR: i32 = 2100;
const LIST_LIFE: Duration = Duration::from_secs(7 * 86_400);
/// What PKCS#8 puts before an Ed25519 seed.
const ED25519: [u8; 16] = [0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 0x22, 4, 0x20];

/// One of the sandbox's certificate authorities.
#[derive(Clone, Copy, Debug)]
pub enum PeppolCa {
    Smp,
    AccessPoint,
}

impl PeppolCa {
    /// Its certificate.
    pub fn pem(self) -> Result<String> {
        Ok(self.issuer()?.pem())
    }

    /// A certificate and key with which to send to any sandbox. A process makes them once.
    pub fn sender_pem() -> Result<String> {
        let sender = sender()?;
        Ok(sender.issue(None)?.pem() + &sender.key.serialize_pem())
    }

    fn issuer(self) -> Result<CertifiedIssuer<'static, KeyPair>> {
        let name = format!("Kwit sandbox {self:?} CA");
        let key = KeyPair::try_from([&ED25519, digest(&SHA256, name.as_bytes()).as_ref()].concat())
            .map_err(failed)?;
        let mut params = params(&name, LAST_YEAR);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        CertifiedIssuer::self_signed(params, key).map_err(failed)
    }

    /// The last segment of its revocation list's address.
    pub(super) fn list_name(self) -> &'static str {
        match self {
            Self::Smp => "smp-ca.crl",
            Self::AccessPoint => "ap-ca.crl",
        }
    }

    /// Its revocation list, in DER.
    pub(super) fn list(self, made_at: Moment, revoked: Option<&Identity>) -> Result<Vec<u8>> {
        let at = date_time_ymd(1970, 1, 1) + Duration::from_millis(made_at.0.unsigned_abs());
        let entry = |it: &Identity| RevokedCertParams {
            serial_number: it.serial(),
            revocation_time: at,
            reason_code: None,
            invalidity_date: None,
        };
        let list = CertificateRevocationListParams {
            this_update: at,
            next_update: at + LIST_LIFE,
            crl_number: made_at.0.unsigned_abs().into(),
            issuing_distribution_point: None,
            revoked_certs: revoked.map(entry).into_iter().collect(),
            key_identifier_method: KeyIdMethod::Sha256,
        };
        Ok(list.signed_by(&*self.issuer()?).map_err(failed)?.der().to_vec())
    }

    /// The subject's common name, if this authority issued `der`.
    pub(super) fn subject_name(self, der: &[u8]) -> Option<String> {
        let issuer = self.issuer().ok()?;
        let (_, authority) = x509_parser::parse_x509_certificate(issuer.der()).ok()?;
        let (_, certificate) = x509_parser::parse_x509_certificate(der).ok()?;
        certificate.verify_signature(Some(authority.public_key())).ok()?;
        Some(certificate.subject().iter_common_name().next()?.as_str().ok()?.to_owned())
    }
}

fn params(name: &str, last_year: i32) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    (params.not_before, params.not_after) = (date_time_ymd(2020, 1, 1), date_time_ymd(last_year, 1, 1));
    params
}

pub(super) struct Identity {
    authority: PeppolCa,
    name: &'static str,
    last_year: i32,
    key: KeyPair,
}

impl Identity {
    fn new(authority: PeppolCa, name: &'static str, key: &[u8], last_year: i32) -> Result<Self> {
        Ok(Self { authority, name, last_year, key: KeyPair::try_from(key).map_err(failed)? })
    }

    fn serial(&self) -> SerialNumber {
        SerialNumber::from_slice(format!("{}{}", self.name, self.last_year).as_bytes())
    }

    /// It names its CA's revocation list under `origin`. The same origin gives the same bytes.
    fn issue(&self, origin: Option<&str>) -> Result<Certificate> {
        let mut params = params(self.name, self.last_year);
        params.serial_number = Some(self.serial());
        let list = origin.map(|origin| format!("{origin}/peppol/{}", self.authority.list_name()));
        params.crl_distribution_points.extend(list.map(|url| CrlDistributionPoint { uris: vec![url] }));
        params.signed_by(&self.key, &*self.authority.issuer()?).map_err(failed)
    }

    /// As it is shown to a caller who reaches the sandbox at `origin`, in Base64.
    pub fn certificate(&self, origin: &str) -> Result<String> {
        Ok(BASE64_STANDARD.encode(self.issue(Some(origin))?.der()))
    }

    /// RSA with SHA-256, in Base64.
    pub fn sign(&self, text: &str) -> Result<String> {
        Ok(BASE64_STANDARD.encode(self.key.sign(text.as_bytes()).map_err(failed)?))
    }
}

/// The SMP and the access point. They share one key, since making one takes long.
pub(super) struct Provider {
    pub smp: Identity,
    pub access_point: Identity,
    pub expired: Identity,
    pub opener: OaepPrivateDecryptingKey,
}

/// Its key is kept in the state, since a caller may hold on to the certificate.
pub(super) fn provider(tx: &Tx) -> Result<Arc<Provider>> {
    static GENERATED: OnceLock<Result<Vec<u8>, String>> = OnceLock::new();
    static LOADED: Mutex<Option<(Vec<u8>, Arc<Provider>)>> = Mutex::new(None);
    let key: Vec<u8> = match tx.value("SELECT private_key FROM keys WHERE slot = ?", [SLOT])? {
        Some(key) => key,
        None => {
            let key = GENERATED.get_or_init(generate).clone().map_err(Error::Key)?;
            tx.execute("INSERT INTO keys VALUES (?, ?, x'')", (SLOT, &key))?;
            key
        }
    };
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, provider)) = loaded.as_ref().filter(|(known, _)| *known == key) {
        return Ok(provider.clone());
    }
    let opener = PrivateDecryptingKey::from_pkcs8(&key).map_err(failed)?;
    let provider = Provider {
        smp: Identity::new(PeppolCa::Smp, "PSB000001", &key, LAST_YEAR)?,
        access_point: Identity::new(PeppolCa::AccessPoint, ACCESS_POINT, &key, LAST_YEAR)?,
        expired: Identity::new(PeppolCa::AccessPoint, ACCESS_POINT, &key, 2021)?,
        opener: OaepPrivateDecryptingKey::new(opener).map_err(failed)?,
    };
    Ok(loaded.insert((key, Arc::new(provider))).1.clone())
}

pub(super) fn sender() -> Result<&'static Identity> {
    static SENDER: OnceLock<Result<Identity, String>> = OnceLock::new();
    let make = || {
        Identity::new(PeppolCa::AccessPoint, "PSB000002", &generate()?, LAST_YEAR)
            .map_err(|it| it.to_string())
    };
    SENDER.get_or_init(make).as_ref().map_err(failed)
}

fn generate() -> Result<Vec<u8>, String> {
    let pair = KeyPair::generate_rsa_for(&PKCS_RSA_SHA256, RsaKeySize::_2048);
    pair.map(|pair| pair.serialize_der()).map_err(|error| error.to_string())
}

/// The SHA-256 of `bytes`, in Base64.
pub(super) fn hash(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(digest(&SHA256, bytes.as_ref()))
}

fn failed(error: impl ToString) -> Error {
    Error::Key(error.to_string())
}
