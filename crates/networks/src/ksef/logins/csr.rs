//! Making a key, and the request for its certificate.

use kwit_core::Secret;
use rcgen::{CertificateParams, DistinguishedName, DnType, DnValue, KeyPair, PKCS_ECDSA_P256_SHA256};
use serde_json::Value;

/// The attributes that KSeF may dictate, each with the last number of its OID under 2.5.4.
const ATTRIBUTES: [(&str, u64); 8] = [
    ("commonName", 3),
    ("surname", 4),
    ("serialNumber", 5),
    ("countryName", 6),
    ("organizationName", 10),
    ("givenName", 42),
    ("uniqueIdentifier", 45),
    ("organizationIdentifier", 97),
];

/// As PEM. KSeF recommends P-256, which also makes the smaller QR code.
pub fn new_key() -> Option<Secret<String>> {
    Some(Secret::new(KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).ok()?.serialize_pem()))
}

/// PKCS#10 in DER. KSeF refuses any other subject than exactly the one that it gave in `data`.
pub fn request(key: &Secret<String>, data: &Value) -> Option<Vec<u8>> {
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    for (name, arc) in ATTRIBUTES {
        let Some(text) = data[name].as_str().filter(|it| !it.is_empty()) else { continue };
        // X.520 gives these two a narrower type.
        let printable = text.try_into().ok().filter(|_| matches!(name, "serialNumber" | "countryName"));
        let value = printable.map_or_else(|| DnValue::Utf8String(text.to_owned()), DnValue::PrintableString);
        params.distinguished_name.push(DnType::from_oid(&[2, 5, 4, arc]), value);
    }
    Some(params.serialize_request(&KeyPair::from_pem(key.expose()).ok()?).ok()?.der().to_vec())
}
