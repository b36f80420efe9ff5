//! The user message: its payload is compressed, then signed, then encrypted.
//!
//! Each signed part is written in its exclusive canonical form to begin with, so the text itself
//! is what gets hashed.

use std::{io::Write, sync::Arc};

use aws_lc_rs::{
    aead::{AES_128_GCM, Aad, RandomizedNonceKey},
    rsa::{OAEP_SHA256_MGF1SHA256, OaepPublicEncryptingKey, PublicEncryptingKey},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use flate2::{Compression, write::GzEncoder};
use http::{Request, header::CONTENT_TYPE};
use jiff::Timestamp;
use kwit_core::{Id, Sha256};
use quick_xml::escape::partial_escape;
use serde::{Deserialize, Serialize};

use crate::{
    peppol::{
        lookup::{DOCUMENT_SCHEME, Endpoint, PARTICIPANT_SCHEME, PROCESS_SCHEME, Wanted},
        signed::{DS, EXCLUSIVE, RSA_SHA256, SHA256},
    },
    signer::Signer,
};

pub const SOAP: &str = "http://www.w3.org/2003/05/soap-envelope";
pub const EB: &str = "http://docs.oasis-open.org/ebxml-msg/ebms/v3.0/ns/core/200704/";
pub const WSSE: &str = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-secext-1.0.xsd";
const WSSE11: &str = "http://docs.oasis-open.org/wss/oasis-wss-wssecurity-secext-1.1.xsd";
const WSU: &str = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-utility-1.0.xsd";
const XENC: &str = "http://www.w3.org/2001/04/xmlenc#";
const XENC11: &str = "http://www.w3.org/2009/xmlenc11#";
const SWA: &str = "http://docs.oasis-open.org/wss/oasis-wss-SwAProfile-1.1#";
const X509: &str = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-x509-token-profile-1.0#X509v3";
const BASE64: &str =
    "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-soap-message-security-1.0#Base64Binary";
const KEY_TOKEN: &str = "http://docs.oasis-open.org/wss/oasis-wss-soap-message-security-1.1#EncryptedKey";
const ACCESS_POINT: &str = "urn:fdc:peppol.eu:2017:identifiers:ap";

/// All that a message is made from.
pub struct Draft {
    pub id: Id,
    pub at: Timestamp,
    pub signer: Arc<Signer>,
    /// The name in the signer's certificate.
    pub from: String,
    pub seller: String,
    pub wanted: Wanted,
    pub to: Endpoint,
    pub payload: String,
}

/// A finished message. It is stored before the first try, and a repeat is these bytes again.
#[derive(Serialize, Deserialize)]
pub struct Message {
    pub id: String,
    pub wanted: Wanted,
    pub to: Endpoint,
    /// What the signature refers to, and so what a receipt must repeat.
    pub digests: Vec<(String, [u8; 32])>,
    /// Whether it has gone a second time.
    #[serde(default)]
    pub is_repeated: bool,
    boundary: String,
    /// In Base64.
    body: String,
}

impl Message {
    pub fn request(&self) -> Option<Request<Bytes>> {
        let media_type =
            format!("multipart/related; type=\"application/soap+xml\"; boundary=\"{}\"", self.boundary);
        let request =
            Request::post(&self.to.url).header(CONTENT_TYPE, media_type).header("mime-version", "1.0");
        request
            .header("message-id", format!("<{}>", self.id))
            .body(BASE64_STANDARD.decode(&self.body).ok()?.into())
            .ok()
    }
}

impl Draft {
    /// `None` if the receiver's key cannot be encrypted to.
    pub fn seal(self) -> Option<Message> {
        let (id, part) = (format!("{}@kwit", self.id), format!("invoice-{}@kwit", self.id));
        let mut packer = GzEncoder::new(Vec::new(), Compression::default());
        packer.write_all(self.payload.as_bytes()).ok()?;
        let packed = packer.finish().ok()?;

        let messaging = self.messaging(&id, &part);
        let body = format!("<env:Body xmlns:env=\"{SOAP}\" xmlns:wsu=\"{WSU}\" wsu:Id=\"body\"></env:Body>");
        let digests = [
            ("#messaging", messaging.as_bytes()),
            ("#body", body.as_bytes()),
            (&format!("cid:{part}"), &packed),
        ]
        .map(|(uri, bytes)| (uri.to_owned(), Sha256::of(bytes).0));
        let signature = signature(&self.signer, &digests)?;
        let (wrapped_key, encrypted) = encrypt(packed, &self.to.certificate)?;
        // A receiver works down the header, so what undoes the encryption comes first.
        let encryption = encryption(&self.to.certificate, &wrapped_key, &part);

        let boundary = format!("kwit-{}", self.id);
        let head = format!(
            "--{boundary}\r\nContent-Type: application/soap+xml; charset=UTF-8\r\nContent-Transfer-Encoding: binary\r\n\r\n\
             <?xml version=\"1.0\" encoding=\"UTF-8\"?><env:Envelope xmlns:env=\"{SOAP}\"><env:Header>\
             <wsse:Security xmlns:wsse=\"{WSSE}\" xmlns:wsu=\"{WSU}\" env:mustUnderstand=\"true\">\
             {encryption}{signature}</wsse:Security>{messaging}</env:Header>{body}</env:Envelope>\r\n\
             --{boundary}\r\nContent-Type: application/octet-stream\r\nContent-Transfer-Encoding: binary\r\n\
             Content-ID: <{part}>\r\n\r\n"
        );
        let body =
            base64([head.as_bytes(), &encrypted, format!("\r\n--{boundary}--\r\n").as_bytes()].concat());
        Some(Message {
            id,
            wanted: self.wanted,
            to: self.to,
            digests: digests.into(),
            is_repeated: false,
            boundary,
            body,
        })
    }

    fn messaging(&self, id: &str, part: &str) -> String {
        let Self { at, wanted: Wanted { buyer, document_type, process }, .. } = self;
        let [from, to, seller, buyer, document_type, process] =
            [&self.from, &self.to.name, &self.seller, buyer, document_type, process].map(partial_escape);
        format!(
            "<eb:Messaging xmlns:eb=\"{EB}\" xmlns:env=\"{SOAP}\" xmlns:wsu=\"{WSU}\" wsu:Id=\"messaging\" env:mustUnderstand=\"true\">\
             <eb:UserMessage><eb:MessageInfo><eb:Timestamp>{at:.3}</eb:Timestamp><eb:MessageId>{id}</eb:MessageId></eb:MessageInfo>\
             <eb:PartyInfo>\
             <eb:From><eb:PartyId type=\"{ACCESS_POINT}\">{from}</eb:PartyId><eb:Role>{EB}initiator</eb:Role></eb:From>\
             <eb:To><eb:PartyId type=\"{ACCESS_POINT}\">{to}</eb:PartyId><eb:Role>{EB}responder</eb:Role></eb:To>\
             </eb:PartyInfo><eb:CollaborationInfo>\
             <eb:AgreementRef>urn:fdc:peppol.eu:2017:agreements:tia:ap_provider</eb:AgreementRef>\
             <eb:Service type=\"{PROCESS_SCHEME}\">{process}</eb:Service>\
             <eb:Action>{DOCUMENT_SCHEME}::{document_type}</eb:Action><eb:ConversationId>{id}</eb:ConversationId>\
             </eb:CollaborationInfo><eb:MessageProperties>\
             <eb:Property name=\"originalSender\" type=\"{PARTICIPANT_SCHEME}\">{seller}</eb:Property>\
             <eb:Property name=\"finalRecipient\" type=\"{PARTICIPANT_SCHEME}\">{buyer}</eb:Property>\
             </eb:MessageProperties><eb:PayloadInfo><eb:PartInfo href=\"cid:{part}\"><eb:PartProperties>\
             <eb:Property name=\"MimeType\">application/xml</eb:Property>\
             <eb:Property name=\"CompressionType\">application/gzip</eb:Property>\
             </eb:PartProperties></eb:PartInfo></eb:PayloadInfo></eb:UserMessage></eb:Messaging>"
        )
    }
}

fn signature(signer: &Signer, digests: &[(String, [u8; 32])]) -> Option<String> {
    let reference = |(uri, digest): &(String, [u8; 32])| {
        let attachment = format!("{SWA}Attachment-Content-Signature-Transform");
        let (transform, digest) =
            (if uri.starts_with('#') { EXCLUSIVE } else { &attachment }, base64(digest));
        format!(
            "<ds:Reference URI=\"{uri}\"><ds:Transforms><ds:Transform Algorithm=\"{transform}\"></ds:Transform></ds:Transforms>\
             <ds:DigestMethod Algorithm=\"{SHA256}\"></ds:DigestMethod><ds:DigestValue>{digest}</ds:DigestValue></ds:Reference>"
        )
    };
    let references: String = digests.iter().map(reference).collect();
    let info = format!(
        "<ds:SignedInfo xmlns:ds=\"{DS}\"><ds:CanonicalizationMethod Algorithm=\"{EXCLUSIVE}\"></ds:CanonicalizationMethod>\
         <ds:SignatureMethod Algorithm=\"{RSA_SHA256}\"></ds:SignatureMethod>{references}</ds:SignedInfo>"
    );
    let (value, (token, key_info)) =
        (signer.sign_xml(info.as_bytes())?, token("sender", &signer.certificate));
    Some(format!(
        "{token}<ds:Signature xmlns:ds=\"{DS}\" Id=\"signature\">{info}<ds:SignatureValue>{value}</ds:SignatureValue>{key_info}</ds:Signature>"
    ))
}

/// The wrapped key, and the IV, ciphertext and tag.
fn encrypt(mut bytes: Vec<u8>, certificate: &[u8]) -> Option<(String, Vec<u8>)> {
    let mut key = [0; 16];
    aws_lc_rs::rand::fill(&mut key).ok()?;
    let cipher = RandomizedNonceKey::new(&AES_128_GCM, &key).ok()?;
    let iv = cipher.seal_in_place_append_tag(Aad::empty(), &mut bytes).ok()?;

    let (_, receiver) = x509_parser::parse_x509_certificate(certificate).ok()?;
    let public =
        OaepPublicEncryptingKey::new(PublicEncryptingKey::from_der(receiver.public_key().raw).ok()?).ok()?;
    let mut wrapped = vec![0; public.ciphertext_size()];
    let wrapped = public.encrypt(&OAEP_SHA256_MGF1SHA256, &key, &mut wrapped, None).ok()?;
    Some((base64(wrapped), [&iv.as_ref()[..], &bytes].concat()))
}

fn encryption(certificate: &[u8], wrapped_key: &str, part: &str) -> String {
    let (token, key_info) = token("receiver", certificate);
    format!(
        "{token}<xenc:EncryptedKey xmlns:xenc=\"{XENC}\" xmlns:ds=\"{DS}\" Id=\"key\">\
         <xenc:EncryptionMethod Algorithm=\"{XENC11}rsa-oaep\"><ds:DigestMethod Algorithm=\"{SHA256}\"/>\
         <xenc11:MGF xmlns:xenc11=\"{XENC11}\" Algorithm=\"{XENC11}mgf1sha256\"/></xenc:EncryptionMethod>{key_info}\
         <xenc:CipherData><xenc:CipherValue>{wrapped_key}</xenc:CipherValue></xenc:CipherData>\
         <xenc:ReferenceList><xenc:DataReference URI=\"#data\"/></xenc:ReferenceList></xenc:EncryptedKey>\
         <xenc:EncryptedData xmlns:xenc=\"{XENC}\" xmlns:ds=\"{DS}\" Id=\"data\" MimeType=\"application/gzip\" \
         Type=\"{SWA}Attachment-Content-Only\"><xenc:EncryptionMethod Algorithm=\"{XENC11}aes128-gcm\"/>\
         <ds:KeyInfo><wsse:SecurityTokenReference xmlns:wsse11=\"{WSSE11}\" wsse11:TokenType=\"{KEY_TOKEN}\">\
         <wsse:Reference URI=\"#key\"/></wsse:SecurityTokenReference></ds:KeyInfo>\
         <xenc:CipherData><xenc:CipherReference URI=\"cid:{part}\"><xenc:Transforms>\
         <ds:Transform Algorithm=\"{SWA}Attachment-Ciphertext-Transform\"/>\
         </xenc:Transforms></xenc:CipherReference></xenc:CipherData></xenc:EncryptedData>"
    )
}

/// A certificate as a security token, and the `KeyInfo` that points at it.
fn token(id: &str, certificate: &[u8]) -> (String, String) {
    let value = base64(certificate);
    (
        format!(
            "<wsse:BinarySecurityToken EncodingType=\"{BASE64}\" ValueType=\"{X509}\" wsu:Id=\"{id}\">{value}</wsse:BinarySecurityToken>"
        ),
        format!(
            "<ds:KeyInfo><wsse:SecurityTokenReference><wsse:Reference URI=\"#{id}\" ValueType=\"{X509}\"/>\
             </wsse:SecurityTokenReference></ds:KeyInfo>"
        ),
    )
}

fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}
