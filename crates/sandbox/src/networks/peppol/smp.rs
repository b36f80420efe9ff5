//! The SMP. Its signed answers are written in canonical form, so their text is what gets hashed.

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::handler::Handler;
use super::pki::{self, Provider};
use super::{DS, EXCLUSIVE, PARTICIPANTS, PeppolEffect, UNREGISTERED, escape, quote};
use crate::error::Result;
use crate::wire::{self, Incoming, Reply};

const NAMESPACES: &str = "xmlns:ids=\"http://busdox.org/transport/identifiers/1.0/\" \
    xmlns:smp=\"http://busdox.org/serviceMetadata/publishing/1.0/\" xmlns:wsa=\"http://www.w3.org/2005/08/addressing\"";
const BILLING: &str = "urn:fdc:peppol.eu:2017:poacc:billing:01:1.0";
const SELF_BILLING: &str = "urn:fdc:peppol.eu:2017:poacc:selfbilling:01:1.0";
const DOCUMENTS: &str = "busdox-docid-qns::";

/// Each syntax with each of Peppol BIS and XRechnung, UBL for self-billing, and an order for something
/// that is no invoice.
fn document_types() -> Vec<String> {
    const UBL: &str = "urn:oasis:names:specification:ubl:schema:xsd";
    const XRECHNUNG: &str = "urn:xeinkauf.de:kosit:xrechnung_3.0";
    let roots = [
        (format!("{UBL}:Invoice-2::Invoice"), "2.1"),
        (format!("{UBL}:CreditNote-2::CreditNote"), "2.1"),
        (
            "urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100::CrossIndustryInvoice".to_owned(),
            "D16B",
        ),
    ];
    let extension = format!("{XRECHNUNG}#conformant#urn:xeinkauf.de:kosit:extension:xrechnung_3.0");
    let clean_vehicles = format!("{XRECHNUNG}#compliant#urn:xeinkauf.de:kosit:xrechnung:cvd_0.9");
    let profiles = ["urn:fdc:peppol.eu:2017:poacc:billing:3.0", XRECHNUNG, &extension, &clean_vehicles];
    let invoices = roots.iter().flat_map(|(root, version)| {
        profiles.map(|profile| format!("{root}##urn:cen.eu:en16931:2017#compliant#{profile}::{version}"))
    });
    let self_billed = roots[..2].iter().map(|(root, version)| {
        format!("{root}##urn:cen.eu:en16931:2017#compliant#urn:fdc:peppol.eu:2017:poacc:selfbilling:3.0::{version}")
    });
    invoices
        .chain(self_billed)
        .chain([format!("{UBL}:Order-2::Order##urn:fdc:peppol.eu:poacc:trns:order:3::2.1")])
        .collect()
}

pub(super) fn serves(participant: &str, document_type: &str) -> bool {
    participant != UNREGISTERED && document_types().iter().any(|it| it == document_type)
}

/// A segment of the path after `/peppol/smp/`, without `scheme`.
fn segment(request: &Incoming, index: usize, scheme: &str) -> Option<String> {
    let text = percent_decode_str(request.path.split('/').nth(3 + index)?).decode_utf8().ok()?;
    text.strip_prefix(scheme).filter(|it| !it.contains(char::is_control)).map(str::to_owned)
}

pub(super) fn participant(request: &Incoming) -> Option<String> {
    segment(request, 0, &format!("{PARTICIPANTS}::")).map(|id| id.to_lowercase())
}

pub(super) fn group(request: &Incoming) -> Reply {
    let Some(id) = participant(request).filter(|id| id != UNREGISTERED) else { return wire::empty(404) };
    let link = |name: &String| {
        let name = utf8_percent_encode(&format!("{DOCUMENTS}{name}"), NON_ALPHANUMERIC).to_string();
        let href = quote(&format!("{}{}/services/{name}", request.origin, request.path));
        format!("<smp:ServiceMetadataReference href=\"{href}\"/>")
    };
    let (id, links) = (escape(&id), document_types().iter().map(link).collect::<String>());
    xml(format!(
        "<smp:ServiceGroup {NAMESPACES}><ids:ParticipantIdentifier scheme=\"{PARTICIPANTS}\">{id}</ids:ParticipantIdentifier>\
         <smp:ServiceMetadataReferenceCollection>{links}</smp:ServiceMetadataReferenceCollection></smp:ServiceGroup>"
    ))
}

pub(super) fn service(handler: &mut Handler) -> Result<Reply> {
    let request = handler.request;
    let asked = participant(request).zip(segment(request, 2, DOCUMENTS));
    let Some((id, document_type)) = asked.filter(|(id, name)| serves(id, name)) else {
        return Ok(wire::empty(404));
    };
    if handler.faults.fires(&PeppolEffect::TypeNotSupported) {
        return Ok(wire::empty(404));
    }
    let provider = pki::provider(handler.tx)?;
    let metadata = if handler.faults.fires(&PeppolEffect::SmpRedirect) {
        let href = quote(&format!("{}{}", request.origin, request.path));
        format!(
            "<smp:Redirect href=\"{href}\"><smp:CertificateUID>CN=PSB000001</smp:CertificateUID></smp:Redirect>"
        )
    } else {
        information(handler, &provider, &id, &document_type)?
    };
    let open = format!(
        "<smp:SignedServiceMetadata {NAMESPACES}><smp:ServiceMetadata>{metadata}</smp:ServiceMetadata>"
    );
    let close = "</smp:SignedServiceMetadata>";
    let (signer, digest) = (
        if handler.faults.fires(&PeppolEffect::SmpUntrusted) {
            &provider.access_point
        } else {
            &provider.smp
        },
        pki::hash(format!("{open}{close}")),
    );
    let info = format!(
        "<SignedInfo xmlns=\"{DS}\"><CanonicalizationMethod Algorithm=\"{EXCLUSIVE}\"></CanonicalizationMethod>\
         <SignatureMethod Algorithm=\"http://www.w3.org/2001/04/xmldsig-more#rsa-sha256\"></SignatureMethod>\
         <Reference URI=\"\"><Transforms><Transform Algorithm=\"{DS}enveloped-signature\"></Transform></Transforms>\
         <DigestMethod Algorithm=\"http://www.w3.org/2001/04/xmlenc#sha256\"></DigestMethod>\
         <DigestValue>{digest}</DigestValue></Reference></SignedInfo>"
    );
    let (value, certificate) = (signer.sign(&info)?, signer.certificate(&request.origin)?);
    let open = if handler.faults.fires(&PeppolEffect::SmpTampered) {
        open.replace("/peppol/", "/other/")
    } else {
        open
    };
    Ok(xml(format!(
        "{open}<Signature xmlns=\"{DS}\">{info}<SignatureValue>{value}</SignatureValue>\
         <KeyInfo><X509Data><X509Certificate>{certificate}</X509Certificate></X509Data></KeyInfo></Signature>{close}"
    )))
}

fn information(handler: &mut Handler, provider: &Provider, id: &str, document_type: &str) -> Result<String> {
    let id = escape(if handler.faults.fires(&PeppolEffect::SmpOtherParticipant) { "9915:other" } else { id });
    let last_year = if handler.faults.fires(&PeppolEffect::EndpointExpired) { 2020 } else { 9999 };
    let identity = if handler.faults.fires(&PeppolEffect::CertificateExpired) {
        &provider.expired
    } else {
        &provider.access_point
    };
    let elsewhere = handler.faults.fire(|effect| match effect {
        PeppolEffect::AccessPointAt { url, certificate } => Some((url.clone(), certificate.clone())),
        _ => None,
    });
    let (url, certificate) =
        elsewhere.unwrap_or_else(|| (format!("{}/peppol/as4", handler.request.origin), None));
    let certificate = certificate.map_or_else(|| identity.certificate(&handler.request.origin), Ok)?;
    let (url, certificate) = (escape(&url), escape(&certificate));
    let process = if document_type.contains(":selfbilling:") { SELF_BILLING } else { BILLING };
    Ok(format!(
        "<smp:ServiceInformation><ids:ParticipantIdentifier scheme=\"{PARTICIPANTS}\">{id}</ids:ParticipantIdentifier>\
         <ids:DocumentIdentifier scheme=\"busdox-docid-qns\">{document_type}</ids:DocumentIdentifier>\
         <smp:ProcessList><smp:Process><ids:ProcessIdentifier scheme=\"cenbii-procid-ubl\">{process}</ids:ProcessIdentifier>\
         <smp:ServiceEndpointList><smp:Endpoint transportProfile=\"peppol-transport-as4-v2_0\">\
         <wsa:EndpointReference><wsa:Address>{url}</wsa:Address></wsa:EndpointReference>\
         <smp:RequireBusinessLevelSignature>false</smp:RequireBusinessLevelSignature>\
         <smp:ServiceActivationDate>2020-01-01T00:00:00Z</smp:ServiceActivationDate>\
         <smp:ServiceExpirationDate>{last_year}-12-31T23:59:59Z</smp:ServiceExpirationDate>\
         <smp:Certificate>{certificate}</smp:Certificate><smp:ServiceDescription>Sandbox</smp:ServiceDescription>\
         <smp:TechnicalContactUrl>https://sandbox.invalid/</smp:TechnicalContactUrl>\
         </smp:Endpoint></smp:ServiceEndpointList></smp:Process></smp:ProcessList></smp:ServiceInformation>"
    ))
}

fn xml(document: String) -> Reply {
    wire::content(200, "text/xml", format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{document}"))
}
