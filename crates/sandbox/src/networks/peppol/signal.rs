//! The access point's answers. Signed parts are written in exclusive canonical form.

use super::handler::Handler;
use super::pki::{self, Identity};
use super::{DS, EB, EXCLUSIVE, SOAP, escape, quote};
use crate::error::Result;
use crate::wire::{self, Reply};

const WSS: &str = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss";
const MEDIA_TYPE: &str = "application/soap+xml";

pub(super) struct As4Refusal {
    /// The message's id, if it could be read.
    pub about: Option<String>,
    pub code: u16,
    pub detail: String,
}

/// It is unsigned, as many receivers' errors are.
pub(super) fn error(
    handler: &Handler,
    status: u16,
    As4Refusal { about, code, detail }: &As4Refusal,
) -> Reply {
    let link = about.as_ref().map(|id| format!(" refToMessageInError=\"{}\"", quote(id))).unwrap_or_default();
    let detail = Some(escape(detail))
        .filter(|it| !it.is_empty())
        .map(|it| format!("<eb:ErrorDetail>{it}</eb:ErrorDetail>"));
    let (info, detail) = (message_info(handler, about.as_deref()), detail.unwrap_or_default());
    let envelope = format!(
        "<env:Envelope xmlns:env=\"{SOAP}\"><env:Header><eb:Messaging xmlns:eb=\"{EB}\"><eb:SignalMessage>{info}\
         <eb:Error errorCode=\"EBMS:{code:04}\" severity=\"failure\"{link}>{detail}</eb:Error>\
         </eb:SignalMessage></eb:Messaging></env:Header><env:Body/></env:Envelope>"
    );
    wire::content(status, MEDIA_TYPE, envelope)
}

pub(super) fn receipt(
    handler: &Handler,
    about: &str,
    references: &[(String, String)],
    signer: &Identity,
) -> Result<Reply> {
    let wsu = format!("xmlns:wsu=\"{WSS}-wssecurity-utility-1.0.xsd\"");
    let declared = format!(" xmlns:ds=\"{DS}\"");
    let part = |(uri, digest): &(String, String)| {
        format!(
            "<ebbp:MessagePartNRInformation>{}</ebbp:MessagePartNRInformation>",
            reference(&declared, uri, digest)
        )
    };
    let (info, parts) = (message_info(handler, Some(about)), references.iter().map(part).collect::<String>());
    let messaging = format!(
        "<eb:Messaging xmlns:eb=\"{EB}\" {wsu} wsu:Id=\"signal\"><eb:SignalMessage>{info}<eb:Receipt>\
         <ebbp:NonRepudiationInformation xmlns:ebbp=\"http://docs.oasis-open.org/ebxml-bp/ebbp-signals-2.0\">{parts}\
         </ebbp:NonRepudiationInformation></eb:Receipt></eb:SignalMessage></eb:Messaging>"
    );
    let body = format!("<env:Body xmlns:env=\"{SOAP}\" {wsu} wsu:Id=\"empty\"></env:Body>");
    let own = reference("", "#signal", &pki::hash(&messaging)) + &reference("", "#empty", &pki::hash(&body));
    let signed = format!(
        "<ds:SignedInfo{declared}><ds:CanonicalizationMethod Algorithm=\"{EXCLUSIVE}\"></ds:CanonicalizationMethod>\
         <ds:SignatureMethod Algorithm=\"http://www.w3.org/2001/04/xmldsig-more#rsa-sha256\"></ds:SignatureMethod>{own}</ds:SignedInfo>"
    );
    let (value, certificate) = (signer.sign(&signed)?, signer.certificate(&handler.request.origin)?);
    let kind = format!("ValueType=\"{WSS}-x509-token-profile-1.0#X509v3\"");
    let envelope = format!(
        "<env:Envelope xmlns:env=\"{SOAP}\"><env:Header><wsse:Security xmlns:wsse=\"{WSS}-wssecurity-secext-1.0.xsd\">\
         <wsse:BinarySecurityToken {wsu} wsu:Id=\"token\" {kind} EncodingType=\"{WSS}-soap-message-security-1.0#Base64Binary\">\
         {certificate}</wsse:BinarySecurityToken><ds:Signature{declared}>{signed}<ds:SignatureValue>{value}</ds:SignatureValue>\
         <ds:KeyInfo><wsse:SecurityTokenReference><wsse:Reference URI=\"#token\" {kind}/></wsse:SecurityTokenReference>\
         </ds:KeyInfo></ds:Signature></wsse:Security>{messaging}</env:Header>{body}</env:Envelope>"
    );
    Ok(wire::content(200, MEDIA_TYPE, envelope))
}

fn message_info(handler: &Handler, about: Option<&str>) -> String {
    let at = handler.now.timestamp();
    let id = hex::encode(&handler.tx.derive(&format!("signal {at} {about:?}")).as_ref()[..16]);
    let about =
        about.map(|id| format!("<eb:RefToMessageId>{}</eb:RefToMessageId>", escape(id))).unwrap_or_default();
    format!(
        "<eb:MessageInfo><eb:Timestamp>{at:.3}</eb:Timestamp><eb:MessageId>{id}@sandbox</eb:MessageId>{about}</eb:MessageInfo>"
    )
}

fn reference(namespace: &str, uri: &str, digest: &str) -> String {
    let attachment =
        "http://docs.oasis-open.org/wss/oasis-wss-SwAProfile-1.1#Attachment-Content-Signature-Transform";
    let (transform, uri, digest) =
        (if uri.starts_with("cid:") { attachment } else { EXCLUSIVE }, quote(uri), escape(digest));
    format!(
        "<ds:Reference{namespace} URI=\"{uri}\"><ds:Transforms><ds:Transform Algorithm=\"{transform}\"></ds:Transform></ds:Transforms>\
         <ds:DigestMethod Algorithm=\"http://www.w3.org/2001/04/xmlenc#sha256\"></ds:DigestMethod>\
         <ds:DigestValue>{digest}</ds:DigestValue></ds:Reference>"
    )
}
