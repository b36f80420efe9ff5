//! The signed login request: XAdES-BES, enveloped.
//!
//! Each signed part is written in its exclusive canonical form to begin with (no white space, no
//! empty-element tags, attributes in order, namespaces declared where they are first used), so
//! the text itself is what gets hashed.

use jiff::Timestamp;
use quick_xml::escape::partial_escape;

use super::credential::Context;
use crate::{
    ksef::crypto::{base64, hash_of},
    signer::Signer,
};

const DS: &str = "http://www.w3.org/2000/09/xmldsig#";
const XADES: &str = "http://uri.etsi.org/01903/v1.3.2#";
const EXCLUSIVE: &str = "http://www.w3.org/2001/10/xml-exc-c14n#";
const SHA256: &str = "http://www.w3.org/2001/04/xmlenc#sha256";
const END: &str = "</AuthTokenRequest>";

pub struct Request<'a> {
    pub challenge: &'a str,
    pub context: &'a Context,
    /// Whether KSeF knows the signer by a fingerprint, and not by a NIP or PESEL.
    pub by_fingerprint: bool,
}

impl Request<'_> {
    /// For a person to sign elsewhere.
    pub fn unsigned(&self) -> String {
        format!("<?xml version=\"1.0\" encoding=\"utf-8\"?>{}{END}", self.opening())
    }

    /// Up to where the signature goes.
    fn opening(&self) -> String {
        let Context { kind, value, .. } = self.context;
        let subject = if self.by_fingerprint { "certificateFingerprint" } else { "certificateSubject" };
        let challenge = partial_escape(self.challenge);
        format!(
            "<AuthTokenRequest xmlns=\"http://ksef.mf.gov.pl/auth/token/2.1\"><Challenge>{challenge}</Challenge>\
             <ContextIdentifier><{kind}>{value}</{kind}></ContextIdentifier>\
             <SubjectIdentifierType>{subject}</SubjectIdentifierType>"
        )
    }
}

/// `at` is KSeF's time, so a wrong clock here cannot spoil the signature.
pub fn signed_request(request: &Request<'_>, signer: &Signer, at: Timestamp) -> Option<String> {
    let request = request.opening();
    let properties = signed_properties(signer, at);
    let signed_info = signed_info(signer, &format!("{request}{END}"), &properties);
    let (signature, certificate) = (signer.sign_xml(signed_info.as_bytes())?, base64(&signer.certificate));
    Some(format!(
        "<?xml version=\"1.0\" encoding=\"utf-8\"?>{request}\
         <ds:Signature xmlns:ds=\"{DS}\" Id=\"Signature\">{signed_info}\
         <ds:SignatureValue>{signature}</ds:SignatureValue>\
         <ds:KeyInfo><ds:X509Data><ds:X509Certificate>{certificate}</ds:X509Certificate></ds:X509Data></ds:KeyInfo>\
         <ds:Object><xades:QualifyingProperties xmlns:xades=\"{XADES}\" Target=\"#Signature\">{properties}\
         </xades:QualifyingProperties></ds:Object></ds:Signature>{END}"
    ))
}

fn signed_properties(signer: &Signer, at: Timestamp) -> String {
    let (time, digest) = (at.strftime("%Y-%m-%dT%H:%M:%SZ"), hash_of(&signer.certificate));
    let (issuer, serial) = (partial_escape(&signer.issuer), &signer.serial_decimal);
    format!(
        "<xades:SignedProperties xmlns:xades=\"{XADES}\" Id=\"SignedProperties\"><xades:SignedSignatureProperties>\
         <xades:SigningTime>{time}</xades:SigningTime><xades:SigningCertificate><xades:Cert><xades:CertDigest>\
         <ds:DigestMethod xmlns:ds=\"{DS}\" Algorithm=\"{SHA256}\"></ds:DigestMethod>\
         <ds:DigestValue xmlns:ds=\"{DS}\">{digest}</ds:DigestValue></xades:CertDigest><xades:IssuerSerial>\
         <ds:X509IssuerName xmlns:ds=\"{DS}\">{issuer}</ds:X509IssuerName>\
         <ds:X509SerialNumber xmlns:ds=\"{DS}\">{serial}</ds:X509SerialNumber>\
         </xades:IssuerSerial></xades:Cert></xades:SigningCertificate>\
         </xades:SignedSignatureProperties></xades:SignedProperties>"
    )
}

fn signed_info(signer: &Signer, request: &str, properties: &str) -> String {
    let canonical_digest = |signed: &str| {
        format!(
            "<ds:Transform Algorithm=\"{EXCLUSIVE}\"></ds:Transform></ds:Transforms>\
             <ds:DigestMethod Algorithm=\"{SHA256}\"></ds:DigestMethod><ds:DigestValue>{}</ds:DigestValue>",
            hash_of(signed.as_bytes())
        )
    };
    let (request, properties) = (canonical_digest(request), canonical_digest(properties));
    let algorithm = signer.xml_algorithm();
    format!(
        "<ds:SignedInfo xmlns:ds=\"{DS}\">\
         <ds:CanonicalizationMethod Algorithm=\"{EXCLUSIVE}\"></ds:CanonicalizationMethod>\
         <ds:SignatureMethod Algorithm=\"http://www.w3.org/2001/04/xmldsig-more#{algorithm}\"></ds:SignatureMethod>\
         <ds:Reference URI=\"\"><ds:Transforms>\
         <ds:Transform Algorithm=\"{DS}enveloped-signature\"></ds:Transform>{request}</ds:Reference>\
         <ds:Reference Type=\"http://uri.etsi.org/01903#SignedProperties\" URI=\"#SignedProperties\">\
         <ds:Transforms>{properties}</ds:Reference></ds:SignedInfo>"
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::ksef::auth::{
        credential::{Credential, Login},
        fixtures::{Fixtures, KeyKind},
    };

    const CHALLENGE: &str = "20261225-CR-0123456789-ABCDEF0123-4A";

    fn credential(bench: &Fixtures, field: &str, id: &str) -> (Context, Box<Signer>) {
        let fields =
            json!({field: id, "certificate": bench.text("cert.pem"), "private_key": bench.text("key.pem")});
        let Credential { context, login } = Credential::read(&kwit_core::Secret::new(fields)).unwrap();
        let Login::Certificate(signer) = login else { panic!("not a certificate") };
        (context, signer)
    }

    #[test]
    #[ignore = "needs openssl and xmlsec1"]
    fn xmlsec_accepts_the_signature_and_refuses_an_altered_copy() {
        for kind in [KeyKind::Rsa, KeyKind::P256, KeyKind::P384] {
            let bench = Fixtures::with_certificate(kind);
            let (context, signer) = credential(&bench, "nip", "9999999999");
            let request = Request { challenge: CHALLENGE, context: &context, by_fingerprint: false };
            let signed = signed_request(&request, &signer, Timestamp::UNIX_EPOCH).unwrap();
            let verifies = |xml: &str| {
                bench.write("signed.xml", xml);
                bench.succeeds(
                    "xmlsec1 --verify --trusted-pem cert.pem --id-attr:Id SignedProperties signed.xml",
                )
            };
            assert!(verifies(&signed), "{kind:?}");
            assert!(!verifies(&signed.replace("<Nip>9", "<Nip>1")));
            assert!(!verifies(&signed.replace("1970-", "1971-")));
            assert!(signed.contains("certificateSubject"));
            assert!(signed.contains(r">CN=Żuraw &amp; Syn\, próba,2.5.4.97=VATPL-9999999999,O=Fikcja,C=PL<"));
        }
    }

    #[test]
    #[ignore = "needs openssl, ../shared and Python's lxml"]
    fn the_request_fits_the_official_schema() {
        let bench = Fixtures::with_certificate(KeyKind::P256);
        let schema =
            concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/contracts/ksef/auth/schemat_auth_v2-1.xsd");
        bench.write("auth.xsd", std::fs::read(schema).unwrap());
        bench.write(
            "check.py",
            "from lxml.etree import *\nXMLSchema(parse('auth.xsd')).assertValid(parse('r.xml'))",
        );
        let fits = |challenge, field, id| {
            let (context, _) = credential(&bench, field, id);
            bench.write("r.xml", Request { challenge, context: &context, by_fingerprint: true }.unsigned());
            bench.succeeds("python3 check.py")
        };
        assert!(fits(CHALLENGE, "nip", "PL 999-999-99-99"));
        assert!(fits(CHALLENGE, "internal_id", "9999999999-00012"));
        assert!(!fits("no challenge", "nip", "9999999999"));
    }
}
