//! Checks a certificate request and signs the certificate.

use std::time::Duration;

use rcgen::{
    CertificateParams, DistinguishedName, DnType, Issuer, KeyPair, KeyUsagePurpose, PKCS_ECDSA_P256_SHA256,
    PKCS_RSA_SHA256, PublicKeyData, SignatureAlgorithm, date_time_ymd,
};
use x509_parser::certification_request::X509CertificationRequest;
use x509_parser::prelude::FromDer;
use x509_parser::public_key::PublicKey;

use super::{Certificate, Kind};
use crate::error::{Error, Result};
use crate::moment::Moment;
use crate::networks::ksef::refusal::{KsefRefusal, refused};
use crate::networks::ksef::subject::{self, ATTRIBUTES, Subject};

pub(super) struct RequestedKey(Vec<u8>, &'static SignatureAlgorithm);

impl PublicKeyData for RequestedKey {
    fn der_bytes(&self) -> &[u8] {
        &self.0
    }

    fn algorithm(&self) -> &'static SignatureAlgorithm {
        self.1
    }
}

/// The key of a PKCS#10 request that names exactly `subject`.
pub(super) fn read_request(der: &[u8], subject: &Subject) -> Result<RequestedKey, KsefRefusal> {
    let (_, request) = X509CertificationRequest::from_der(der).map_err(|_| refused(25004))?;
    let info = &request.certification_request_info;
    let algorithm = match info.subject_pki.parsed() {
        Ok(PublicKey::RSA(key)) if key.key_size() == 2048 => &PKCS_RSA_SHA256,
        Ok(PublicKey::EC(point)) if point.key_size() == 256 => &PKCS_ECDSA_P256_SHA256,
        _ => return Err(refused(25010)),
    };
    request.verify_signature().map_err(|_| refused(25004))?;
    if subject::read(&info.subject) != *subject {
        return Err(refused(25003));
    }
    Ok(RequestedKey(info.subject_pki.subject_public_key.data.to_vec(), algorithm))
}

/// The issuer's key is thrown away, since the sandbox knows its certificates by their serial numbers.
pub(super) fn sign(certificate: &Certificate, key: &RequestedKey) -> Result<Vec<u8>> {
    let (usage, suffix) = match certificate.kind {
        Kind::Authentication => (KeyUsagePurpose::DigitalSignature, " (uwierzytelnienie)"),
        Kind::Offline => (KeyUsagePurpose::ContentCommitment, " (offline)"),
    };
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    for (name, arc) in ATTRIBUTES {
        let Some(value) = certificate.subject.get(name) else { continue };
        let value = format!("{value}{}", if name == "commonName" { suffix } else { "" });
        params.distinguished_name.push(DnType::from_oid(&[2, 5, 4, arc]), value);
    }
    let time = |at: Moment| {
        date_time_ymd(1970, 1, 1) + Duration::from_secs(at.timestamp().as_second().unsigned_abs())
    };
    (params.not_before, params.not_after) = (time(certificate.valid_from), time(certificate.valid_to));
    params.serial_number = hex::decode(certificate.serial()).ok().map(Into::into);
    params.key_usages = vec![usage];

    let mut authority = CertificateParams::default();
    authority.distinguished_name.push(DnType::CommonName, "Kwit sandbox KSeF CA");
    let signed = KeyPair::generate().and_then(|own| params.signed_by(key, &Issuer::new(authority, own)));
    Ok(signed.map_err(|error| Error::Key(error.to_string()))?.der().to_vec())
}
