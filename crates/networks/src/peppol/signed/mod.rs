//! XML that others have signed: an SMP's answer, or an access point's receipt.
//!
//! Only the few forms that Peppol uses are verified, always against a certificate that the caller
//! names, and the caller learns which elements the signature covers. One parser serves for reading
//! and for hashing, so the two cannot see different documents.

mod tree;

use aws_lc_rs::{
    digest,
    signature::{self, UnparsedPublicKey, VerificationAlgorithm},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use bergshamra::c14n::C14nMode;

pub use self::tree::{Element, Tree};

pub const DS: &str = "http://www.w3.org/2000/09/xmldsig#";
pub const EXCLUSIVE: &str = "http://www.w3.org/2001/10/xml-exc-c14n#";
pub const SHA256: &str = "http://www.w3.org/2001/04/xmlenc#sha256";
pub const RSA_SHA256: &str = "http://www.w3.org/2001/04/xmldsig-more#rsa-sha256";
const ENVELOPED: &str = "http://www.w3.org/2000/09/xmldsig#enveloped-signature";

/// Each may cost a pass over the whole document.
const MAX_REFERENCES: usize = 8;

/// Completes "the signature …".
pub type Flaw = &'static str;

const MALFORMED: Flaw = "is malformed";
const UNKNOWN_ALGORITHM: Flaw = "uses an algorithm that Peppol does not";

/// Whether the signature is good, and covers `element`.
pub fn verify(signature: Element<'_>, certificate: &[u8], element: Element<'_>) -> Result<(), Flaw> {
    if !covered(signature, certificate)?.contains(&element) {
        return Err("does not cover what matters");
    }
    let is_sha1 = |it: Element<'_>| it.attribute("Algorithm").is_some_and(|name| name.ends_with("sha1"));
    if signature.descendants().any(is_sha1) { Err("uses SHA-1, which can be forged") } else { Ok(()) }
}

fn covered<'a>(signature: Element<'a>, certificate: &[u8]) -> Result<Vec<Element<'a>>, Flaw> {
    let info = signature.only(DS, "SignedInfo").ok_or(MALFORMED)?;
    let scheme: &dyn VerificationAlgorithm = match algorithm(info, "SignatureMethod")? {
        RSA_SHA256 => &signature::RSA_PKCS1_2048_8192_SHA256,
        "http://www.w3.org/2001/04/xmldsig-more#rsa-sha512" => &signature::RSA_PKCS1_2048_8192_SHA512,
        "http://www.w3.org/2000/09/xmldsig#rsa-sha1" => {
            &signature::RSA_PKCS1_2048_8192_SHA1_FOR_LEGACY_USE_ONLY
        }
        _ => return Err(UNKNOWN_ALGORITHM),
    };
    let (_, signer) = x509_parser::parse_x509_certificate(certificate).map_err(|_| MALFORMED)?;
    let method = info.only(DS, "CanonicalizationMethod").ok_or(MALFORMED)?;
    let (mode, prefixes) = canonicalization(method)?;
    let signed = info.canonical(mode, &prefixes).ok_or(MALFORMED)?;
    let value = signature.only(DS, "SignatureValue").and_then(|it| binary(&it.text())).ok_or(MALFORMED)?;
    UnparsedPublicKey::new(scheme, &signer.public_key().subject_public_key.data)
        .verify(&signed, &value)
        .map_err(|_| "was not made with the certificate's key")?;

    if info.children(DS, "Reference").count() > MAX_REFERENCES {
        return Err(MALFORMED);
    }
    info.children(DS, "Reference").map(|reference| check_reference(signature, reference)).collect()
}

fn check_reference<'a>(signature: Element<'a>, reference: Element<'a>) -> Result<Element<'a>, Flaw> {
    let transforms = reference.only(DS, "Transforms");
    let transforms: Vec<_> = transforms.iter().flat_map(|all| all.children(DS, "Transform")).collect();
    let is_enveloped = transforms.first().is_some_and(|it| it.attribute("Algorithm") == Some(ENVELOPED));
    let (mode, prefixes) = match transforms[usize::from(is_enveloped)..] {
        // With none named it is the inclusive form, whatever `SignedInfo` uses.
        [] => (C14nMode::Inclusive, Vec::new()),
        [transform] => canonicalization(transform)?,
        _ => return Err(UNKNOWN_ALGORITHM),
    };
    let root = signature.root();
    let (target, bytes) = match reference.attribute("URI").map(|uri| (uri, uri.strip_prefix('#'))) {
        Some(("", _)) if is_enveloped => (root, signature.canonical_surroundings(mode, &prefixes)),
        Some((_, Some(id))) if !is_enveloped => {
            let target = root.with_id(id).ok_or("refers to no one element")?;
            (target, target.canonical(mode, &prefixes))
        }
        _ => return Err(MALFORMED),
    };
    let hash = match algorithm(reference, "DigestMethod")? {
        SHA256 => &digest::SHA256,
        "http://www.w3.org/2001/04/xmlenc#sha512" => &digest::SHA512,
        "http://www.w3.org/2000/09/xmldsig#sha1" => &digest::SHA1_FOR_LEGACY_USE_ONLY,
        _ => return Err(UNKNOWN_ALGORITHM),
    };
    let matches =
        digest::digest(hash, &bytes.ok_or(MALFORMED)?).as_ref() == digest_of(reference).ok_or(MALFORMED)?;
    matches.then_some(target).ok_or("is for other content")
}

fn algorithm<'a>(parent: Element<'a>, method: &'static str) -> Result<&'a str, Flaw> {
    parent.only(DS, method).and_then(|it| it.attribute("Algorithm")).ok_or(MALFORMED)
}

fn canonicalization(method: Element<'_>) -> Result<(C14nMode, Vec<&str>), Flaw> {
    let mode = method.attribute("Algorithm").and_then(C14nMode::from_uri).ok_or(UNKNOWN_ALGORITHM)?;
    let list = method.only(EXCLUSIVE, "InclusiveNamespaces").and_then(|it| it.attribute("PrefixList"));
    Ok((mode, list.unwrap_or_default().split_whitespace().collect()))
}

/// The digest that a `ds:Reference` states.
pub fn digest_of(reference: Element<'_>) -> Option<Vec<u8>> {
    binary(&reference.only(DS, "DigestValue")?.text())
}

/// Base64 in any layout, even between a PEM block's two marks.
pub fn binary(text: &str) -> Option<Vec<u8>> {
    let inside = text.split("-----").nth(2).unwrap_or(text);
    BASE64_STANDARD.decode(inside.split_whitespace().collect::<String>()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(name: &str) -> String {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/contracts/peppol/samples");
        std::fs::read_to_string(format!("{folder}/{name}")).unwrap()
    }

    /// The outcome for the element that bears `name`, with the certificate that the text holds.
    fn check(text: &str, name: &str) -> Result<(), Flaw> {
        let tree = Tree::parse(text.as_bytes()).unwrap();
        let find = |names: &[&str]| tree.root().descendants().find(|it| names.contains(&it.name())).unwrap();
        let certificate = binary(&find(&["X509Certificate", "BinarySecurityToken"]).text()).unwrap();
        verify(find(&["Signature"]), &certificate, find(&[name]))
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn real_answers_of_smps_verify_but_for_their_sha1() {
        for name in ["signed-service-metadata2.xml", "signed-service-metadata3-c14n-inclusive.xml"] {
            let check = |text: &str| check(text, "SignedServiceMetadata").unwrap_err();
            assert!(check(&sample(name)).contains("SHA-1"), "{name}: {}", check(&sample(name)));
            assert_eq!(check(&sample(name).replace("busdox-docid-qns", "other")), "is for other content");
        }
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn a_receipt_counts_only_where_its_signature_reaches() {
        let receipt = sample("as4-receipt.xml");
        assert_eq!(check(&receipt, "Messaging"), Ok(()));
        assert_eq!(check(&receipt, "Security"), Err("does not cover what matters"));
        assert_eq!(check(&receipt.replace("98f9b253", "00000000"), "Messaging"), Err("is for other content"));
        let twin = r#"<S12:Header><x Id="as4-msg-575b508f-dc46-4884-8ef6-3235598f3fca"/>"#;
        assert_eq!(
            check(&receipt.replace("<S12:Header>", twin), "Messaging"),
            Err("refers to no one element")
        );
    }
}
