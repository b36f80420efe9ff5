//! Checks a signed `AuthTokenRequest`. Any certificate is trusted, as on KSeF's test system.

use aws_lc_rs::digest;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bergshamra::{DsigContext, KeysManager};
use jiff::Timestamp;
use roxmltree::{Document, Node};
use x509_parser::certificate::X509Certificate;
use x509_parser::public_key::PublicKey;

use super::auth::{Applicant, Context, ContextKind, Proof};
use super::certificates::{Certificate, Kind};
use super::crypto::sha256;
use super::permissions::{Holder, HolderKind};
use super::refusal::{KsefRefusal, exception, refused};
use super::subject;
use crate::store::Tx;

const AUTH: [&str; 2] = ["http://ksef.mf.gov.pl/auth/token/2.0", "http://ksef.mf.gov.pl/auth/token/2.1"];
const DSIG: &str = "http://www.w3.org/2000/09/xmldsig#";
const XADES: &str = "http://uri.etsi.org/01903/v1.3.2#";
const SIGNED_PROPERTIES: &str = "http://uri.etsi.org/01903#SignedProperties";
/// Far above any real request; the verifier's work grows faster than its input.
const MAX_SIZE: usize = 200_000;

pub(super) fn claimed_context(body: &[u8]) -> Option<Context> {
    let document = parse(body).ok()?;
    Some(read_request(&document).ok()?.context)
}

/// Gives the challenge that was signed, and who signed it.
pub(super) fn verify(tx: &Tx, body: &[u8], now: Timestamp) -> Result<(String, Applicant), KsefRefusal> {
    let document = parse(body)?;
    let request = read_request(&document)?;
    let mut signatures = document.descendants().filter(|node| node.has_tag_name((DSIG, "Signature")));
    let signature = signatures.next().ok_or(refused(9102))?;
    if signatures.next().is_some() {
        return Err(refused(9103));
    }
    let der = find(signature, DSIG, "X509Certificate")
        .and_then(binary)
        .ok_or_else(|| exception(21115, "KeyInfo holds no certificate."))?;
    let (_, certificate) = x509_parser::parse_x509_certificate(&der).map_err(|_| refused(21115))?;
    check_coverage(signature, request.node, &der).map_err(|reason| exception(9105, reason))?;
    check_key(&certificate)?;
    check_signature(document.input_text(), &der)?;

    let mut subject = subject::read(certificate.subject());
    let named = subject::holder(&subject)?;
    let seal = named.as_ref().is_some_and(|&(_, seal)| seal);
    let issued = Certificate::issued_as(tx, certificate.raw_serial(), &der)?;
    let holder = match (&issued, named) {
        // KSeF's own certificate stands for whoever applied for it.
        (Some(issued), _) if !request.by_fingerprint => {
            subject.clone_from(&issued.subject);
            issued.holder.clone()
        }
        (Some(_), _) => return Err(exception(21406, "A KSeF certificate is presented by its subject.")),
        (None, Some((holder, _))) if !request.by_fingerprint => holder,
        (None, _) if request.by_fingerprint || request.context.kind == ContextKind::PeppolId => {
            let value = hex::encode_upper(digest::digest(&digest::SHA256, &der));
            subject.insert("uniqueIdentifier".to_owned(), value.clone());
            Holder { kind: HolderKind::Fingerprint, value }
        }
        (None, _) => return Err(exception(21115, "The subject names no NIP or PESEL.")),
    };
    subject.entry("countryName".to_owned()).or_insert_with(|| "PL".to_owned());

    let validity =
        certificate.validity().not_before.timestamp()..=certificate.validity().not_after.timestamp();
    let failure = match issued {
        _ if !validity.contains(&now.as_second()) => Some("The certificate is not valid at this time."),
        Some(issued) if issued.revoked => Some("The certificate is revoked."),
        Some(issued) if issued.kind == Kind::Offline => Some("The certificate is of the Offline kind."),
        _ => None,
    };
    let applicant = Applicant {
        context: request.context,
        proof: Proof::Signature { document_hash: sha256(body), seal },
        holder,
        subject: Some(subject),
        valid_to: None,
        failure: failure.map(|reason| (460, reason)),
    };
    Ok((request.challenge, applicant))
}

fn parse(body: &[u8]) -> Result<Document<'_>, KsefRefusal> {
    if body.len() > MAX_SIZE {
        return Err(exception(9101, "The document is too large."));
    }
    let text = std::str::from_utf8(body).map_err(|_| refused(21217))?;
    Document::parse(text).map_err(|error| exception(9101, error.to_string()))
}

struct AuthRequest<'a> {
    node: Node<'a, 'a>,
    challenge: String,
    context: Context,
    by_fingerprint: bool,
}

fn read_request<'a>(document: &'a Document) -> Result<AuthRequest<'a>, KsefRefusal> {
    let off_schema = |what: &str| exception(21401, what);
    let ours = |node: &Node| node.tag_name().namespace().is_some_and(|namespace| AUTH.contains(&namespace));
    let mut requests =
        document.descendants().filter(|node| ours(node) && node.tag_name().name() == "AuthTokenRequest");
    let (Some(node), None) = (requests.next(), requests.next()) else {
        return Err(off_schema("Expected one AuthTokenRequest."));
    };
    let mut children = node.children().filter(ours);
    let mut next = |name: &str| {
        children
            .next()
            .filter(|child| child.tag_name().name() == name)
            .ok_or_else(|| off_schema(&format!("Expected {name}.")))
    };
    let challenge = text(next("Challenge")?).to_owned();
    let identifier = next("ContextIdentifier")?.first_element_child();
    let context = identifier.and_then(|identifier| {
        let kind = serde_json::from_value(identifier.tag_name().name().into()).ok()?;
        Some(Context { kind, value: text(identifier).to_owned() }).filter(Context::is_well_formed)
    });
    let by_fingerprint = match text(next("SubjectIdentifierType")?) {
        "certificateSubject" => false,
        "certificateFingerprint" => true,
        _ => return Err(off_schema("Unknown SubjectIdentifierType.")),
    };
    Ok(AuthRequest {
        node,
        challenge,
        context: context.ok_or_else(|| off_schema("Bad ContextIdentifier."))?,
        by_fingerprint,
    })
}

/// What makes it XAdES-BES: the request and the properties are signed, and those name the certificate.
fn check_coverage(signature: Node, request: Node, certificate: &[u8]) -> Result<(), &'static str> {
    let info = find(signature, DSIG, "SignedInfo").ok_or("There is no SignedInfo.")?;
    let references: Vec<Node> =
        info.children().filter(|node| node.has_tag_name((DSIG, "Reference"))).collect();
    let points_at = |reference: &Node, node: Node| match reference.attribute("URI") {
        Some("") => node.is_root(),
        uri => uri.and_then(|uri| uri.strip_prefix('#')).is_some_and(|id| node.attribute("Id") == Some(id)),
    };
    // This also keeps the verifier from looking for files.
    if !references
        .iter()
        .all(|reference| signature.document().descendants().any(|node| points_at(reference, node)))
    {
        return Err("A reference points outside the document.");
    }
    let inside = request.ancestors().any(|node| node == signature);
    let mut holders = request.ancestors().filter(|node| !(inside && node.is_root()));
    if !holders.any(|node| references.iter().any(|reference| points_at(reference, node))) {
        return Err("No reference covers the request.");
    }
    let properties = find(signature, XADES, "SignedProperties")
        .ok_or("There are no SignedProperties: this is not XAdES.")?;
    if !references.iter().any(|reference| {
        reference.attribute("Type") == Some(SIGNED_PROPERTIES) && points_at(reference, properties)
    }) {
        return Err("No reference of the SignedProperties type covers them.");
    }
    let stated = find(properties, XADES, "CertDigest").ok_or("The SignedProperties name no certificate.")?;
    let method = find(stated, DSIG, "DigestMethod")
        .and_then(|method| method.attribute("Algorithm")?.rsplit('#').next());
    let algorithm = match method {
        Some("sha1") => &digest::SHA1_FOR_LEGACY_USE_ONLY,
        Some("sha256") => &digest::SHA256,
        Some("sha384") => &digest::SHA384,
        Some("sha512") => &digest::SHA512,
        Some("sha3-256") => &digest::SHA3_256,
        Some("sha3-384") => &digest::SHA3_384,
        Some("sha3-512") => &digest::SHA3_512,
        _ => return Err("The certificate's digest method is unknown."),
    };
    let stated = find(stated, DSIG, "DigestValue").and_then(binary);
    (stated.as_deref() == Some(digest::digest(algorithm, certificate).as_ref()))
        .then_some(())
        .ok_or("The SignedProperties name another certificate.")
}

fn check_key(certificate: &X509Certificate) -> Result<(), KsefRefusal> {
    match certificate.public_key().parsed() {
        Ok(PublicKey::RSA(key)) if key.key_size() >= 2048 => Ok(()),
        Ok(PublicKey::EC(point)) if point.key_size() >= 256 => Ok(()),
        _ => Err(exception(21115, "The key must be RSA from 2048 bits or EC from 256.")),
    }
}

fn check_signature(xml: &str, certificate: &[u8]) -> Result<(), KsefRefusal> {
    let mut keys = KeysManager::new();
    keys.add_key(bergshamra::keys::loader::load_x509_cert_der(certificate).map_err(|_| refused(21115))?);
    // Strict mode refuses a reference to the SignedProperties; `check_coverage` stands in for it.
    let context = DsigContext::new(keys).with_strict_verification(false).with_insecure(true);
    match bergshamra::verify(&context, xml) {
        Ok(bergshamra::VerifyResult::Valid { .. }) => Ok(()),
        Ok(bergshamra::VerifyResult::Invalid { reason }) => Err(exception(9105, reason)),
        Err(error) => Err(exception(9105, error.to_string())),
    }
}

fn find<'a>(within: Node<'a, 'a>, namespace: &str, name: &str) -> Option<Node<'a, 'a>> {
    within.descendants().find(|node| node.has_tag_name((namespace, name)))
}

fn text<'a>(node: Node<'a, 'a>) -> &'a str {
    node.text().unwrap_or_default().trim()
}

fn binary(node: Node) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(node.text()?.split_ascii_whitespace().collect::<String>()).ok()
}
