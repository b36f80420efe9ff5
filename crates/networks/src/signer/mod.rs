//! A certificate and its private key, from the files that people have.
//!
//! Errors are for the user, and quote nothing from the files.

mod encrypted;
mod remembered;
mod subject;

use std::sync::Arc;

use aws_lc_rs::{
    rand::SystemRandom,
    signature::{self, EcdsaKeyPair, KeyPair, RsaEncoding, RsaKeyPair},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use x509_parser::{parse_x509_certificate, time::ASN1Time};

pub use self::subject::Subject;
use self::subject::distinguished_name;

#[derive(Clone)]
pub struct Signer {
    key: Arc<Key>,
    pub certificate: Vec<u8>,
    pub issuer: String,
    pub serial_decimal: String,
    /// At least 16 digits, as KSeF writes it.
    pub serial_hex: String,
    pub starts_at: Option<Timestamp>,
    pub expires_at: Option<Timestamp>,
    pub subject: Subject,
    /// Its key usage includes digital signature.
    pub is_for_logins: bool,
    /// Its key usage includes non-repudiation.
    pub is_for_documents: bool,
}

enum Key {
    Rsa(RsaKeyPair),
    Ecdsa(EcdsaKeyPair),
}

impl Signer {
    /// `certificates` may be a chain in any order, and either text may hold both kinds of block.
    pub fn from_pem(certificates: &str, key: &str, password: Option<&str>) -> Result<Self, String> {
        remembered::or_open(&[Some(certificates), Some(key), password], || {
            Self::open_pem(certificates, key, password)
        })
    }

    pub fn from_pkcs12(base64: &str, password: &str) -> Result<Self, String> {
        remembered::or_open(&[Some(base64), Some(password)], || Self::open_pkcs12(base64, password))
    }

    fn open_pem(certificates: &str, key: &str, password: Option<&str>) -> Result<Self, String> {
        let chain: Vec<_> = blocks(certificates, "CERTIFICATE").collect();
        if chain.is_empty() {
            return Err(
                "the certificate is not PEM: it should start with -----BEGIN CERTIFICATE-----".to_owned()
            );
        }
        if key.contains("Proc-Type:") {
            return Err("the private key is encrypted in OpenSSL's old format; convert it with \
                        `openssl pkcs8 -topk8 -in old.key -out new.key`"
                .to_owned());
        }
        let der = blocks(key, "PRIVATE KEY").next().ok_or(
            "the private key is not PEM: it should start with -----BEGIN PRIVATE KEY----- or the like",
        )?;
        let key = Key::read(&encrypted::open(der, password)?)?;
        Self::pair(key, chain.iter().map(Vec::as_slice))
    }

    fn open_pkcs12(base64: &str, password: &str) -> Result<Self, String> {
        use p12_keystore::{Pkcs12Archive, error::Error};
        let der = decode(base64).ok_or("`pkcs12` is not Base64")?;
        let mut failure = "`pkcs12` is not a PKCS#12 (.p12 or .pfx) file that Kwit can read";
        for password in spellings(password) {
            match Pkcs12Archive::from_pkcs12(&der, password) {
                Ok(archive) => {
                    let key = archive.keys.first().ok_or("the PKCS#12 file holds no private key")?;
                    let chain = archive.certs.iter().map(|bag| bag.cert.as_der());
                    return Self::pair(Key::read(key.key.as_der())?, chain);
                }
                Err(Error::MacError(_)) => failure = "the password does not open the PKCS#12 file",
                Err(_) => {}
            }
        }
        Err(failure.to_owned())
    }

    fn pair<'a>(key: Key, chain: impl Iterator<Item = &'a [u8]>) -> Result<Self, String> {
        let parse = |der| parse_x509_certificate(der).map(|(_, certificate)| (der, certificate));
        let chain: Vec<_> =
            chain.map(parse).collect::<Result<_, _>>().map_err(|_| "the certificate is damaged")?;
        // A renewal may keep the key, so the same one can fit an old certificate too.
        let (der, certificate) = chain
            .iter()
            .filter(|(_, certificate)| *certificate.public_key().subject_public_key.data == *key.public())
            .max_by_key(|(_, certificate)| certificate.validity().not_after.timestamp())
            .ok_or("the private key does not belong to the certificate")?;
        let usage = certificate.key_usage().ok().flatten().map(|it| *it.value);
        Ok(Self {
            key: Arc::new(key),
            certificate: der.to_vec(),
            issuer: distinguished_name(certificate.issuer()),
            serial_decimal: certificate.serial.to_string(),
            serial_hex: format!("{:016X}", certificate.serial),
            starts_at: instant(certificate.validity().not_before),
            expires_at: instant(certificate.validity().not_after),
            subject: Subject::read(certificate.subject()),
            is_for_logins: usage.is_some_and(|it| it.digital_signature()),
            is_for_documents: usage.is_some_and(|it| it.non_repudiation()),
        })
    }

    /// The XML-DSig name of what [`Self::sign_xml`] does.
    pub fn xml_algorithm(&self) -> &'static str {
        match *self.key {
            Key::Rsa(_) => "rsa-sha256",
            Key::Ecdsa(_) if self.is_p384() => "ecdsa-sha384",
            Key::Ecdsa(_) => "ecdsa-sha256",
        }
    }

    pub fn sign_xml(&self, message: &[u8]) -> Option<String> {
        self.key
            .sign(&signature::RSA_PKCS1_SHA256, message)
            .map(|signature| BASE64_STANDARD.encode(signature))
    }

    /// KSeF takes RSA and P-256 only for QR codes.
    pub fn is_p384(&self) -> bool {
        matches!(&*self.key, Key::Ecdsa(key) if key.public_key().as_ref().len() == 1 + 2 * 48)
    }

    pub fn sign_link(&self, message: &[u8]) -> Option<Vec<u8>> {
        self.key.sign(&signature::RSA_PSS_SHA256, message)
    }
}

impl Key {
    /// Reads PKCS#8, PKCS#1 or SEC1.
    fn read(der: &[u8]) -> Result<Self, String> {
        let rsa = RsaKeyPair::from_pkcs8(der).or_else(|_| RsaKeyPair::from_der(der)).map(Self::Rsa);
        let ecdsa = |curve| EcdsaKeyPair::from_private_key_der(curve, der).map(Self::Ecdsa);
        rsa.or_else(|_| ecdsa(&signature::ECDSA_P256_SHA256_FIXED_SIGNING))
            .or_else(|_| ecdsa(&signature::ECDSA_P384_SHA384_FIXED_SIGNING))
            .map_err(|_| {
                "the private key must be RSA of 2048 bits or more, or ECDSA on P-256 or P-384".to_owned()
            })
    }

    fn public(&self) -> &[u8] {
        match self {
            Self::Rsa(key) => key.public_key().as_ref(),
            Self::Ecdsa(key) => key.public_key().as_ref(),
        }
    }

    /// An ECDSA signature is R then S at fixed width.
    fn sign(&self, rsa_padding: &'static dyn RsaEncoding, message: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::Rsa(key) => {
                let mut signature = vec![0; key.public_modulus_len()];
                key.sign(rsa_padding, &SystemRandom::new(), message, &mut signature).ok()?;
                Some(signature)
            }
            Self::Ecdsa(key) => Some(key.sign(&SystemRandom::new(), message).ok()?.as_ref().to_vec()),
        }
    }
}

/// The PEM blocks whose label ends in `label`, however a form or an editor has laid them out.
fn blocks<'a>(text: &'a str, label: &'a str) -> impl Iterator<Item = Vec<u8>> + 'a {
    text.split("-----BEGIN ").skip(1).filter_map(move |block| {
        let (found, rest) = block.split_once("-----")?;
        found.ends_with(label).then(|| decode(rest.split_once("-----END ")?.0))?
    })
}

fn decode(base64: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(base64.split_whitespace().collect::<String>()).ok()
}

/// A password as given, then without the line end that a file leaves on it.
fn spellings(password: &str) -> impl Iterator<Item = &str> {
    std::iter::once(password).chain(Some(password.trim()).filter(|trimmed| *trimmed != password))
}

fn instant(time: ASN1Time) -> Option<Timestamp> {
    Timestamp::from_second(time.timestamp()).ok()
}

/// For each certificate in `pem`, its serial number if its key usage includes non-repudiation.
pub fn document_serials(pem: &str) -> Vec<Option<String>> {
    let read = |der: Vec<u8>| {
        let certificate = parse_x509_certificate(&der).ok()?.1;
        let is_for_documents =
            certificate.key_usage().ok().flatten().is_some_and(|it| it.value.non_repudiation());
        Some(is_for_documents.then(|| format!("{:016X}", certificate.serial)))
    };
    blocks(pem, "CERTIFICATE").filter_map(read).collect()
}

/// When the first certificate in `pem` starts and ends. It needs no key.
pub fn validity(pem: &str) -> Option<(Timestamp, Timestamp)> {
    let der = blocks(pem, "CERTIFICATE").next()?;
    let dates = parse_x509_certificate(&der).ok()?.1.validity().clone();
    instant(dates.not_before).zip(instant(dates.not_after))
}
