//! Opens a user message: decrypts, verifies, unpacks, and checks that its headers agree.

use std::io::Read;

use aws_lc_rs::aead::{AES_128_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::rsa::OAEP_SHA256_MGF1SHA256;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bergshamra::{DsigContext, KeysManager, VerifyResult};
use memchr::memmem;
use roxmltree::{Document, Node};

use super::pki::{self, ACCESS_POINT, PeppolCa, Provider};
use super::signal::As4Refusal;
use super::{DS, EB, SOAP};
use crate::wire::Incoming;

const XENC: &str = "http://www.w3.org/2001/04/xmlenc#";
const SBDH: &str = "http://www.unece.org/cefact/namespaces/StandardBusinessDocumentHeader";
const MAX_ENVELOPE: usize = 100_000;
const MAX_PAYLOAD: u64 = 20_000_000;

pub(super) struct UserMessage {
    pub message_id: String,
    /// Each signed reference's URI and digest.
    pub references: Vec<(String, String)>,
    pub instance_id: String,
    pub sender: String,
    pub receiver: String,
    pub document_type: String,
    pub number: Option<String>,
    pub document: String,
}

type EbmsError = (u16, &'static str);

pub(super) fn open(request: &Incoming, provider: &Provider) -> Result<UserMessage, As4Refusal> {
    let refusal = |about, (code, detail): EbmsError| As4Refusal { about, code, detail: detail.to_owned() };
    let [(_, soap), part] =
        parts(request).ok_or(refusal(None, (7, "Expected a SOAP part and one attachment.")))?;
    let text = str::from_utf8(soap).ok().filter(|it| it.len() <= MAX_ENVELOPE);
    let document =
        text.and_then(|it| Document::parse(it).ok()).ok_or(refusal(None, (9, "The envelope is not XML.")))?;
    let id = value(document.root(), EB, "MessageId").ok_or(refusal(None, (9, "There is no MessageId.")))?;
    read(&document, id, part, provider).map_err(|error| refusal(Some(id.to_owned()), error))
}

/// The headers and the content of each MIME part.
fn parts(request: &Incoming) -> Option<[(&str, &[u8]); 2]> {
    let media_type = request.header("content-type").filter(|it| it.starts_with("multipart/related"))?;
    let boundary =
        media_type.split(';').find_map(|it| it.trim().strip_prefix("boundary="))?.trim_matches('"');
    let marks: Vec<_> = memmem::find_iter(&request.body, &format!("--{boundary}")).collect();
    let part = |span: &[usize]| {
        let bytes = request.body[span[0]..span[1]].strip_suffix(b"\r\n")?;
        let blank = memmem::find(bytes, b"\r\n\r\n")?;
        Some((str::from_utf8(&bytes[..blank]).ok()?, &bytes[blank + 4..]))
    };
    marks.windows(2).map(part).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn read(
    document: &Document,
    id: &str,
    (headers, sealed): (&str, &[u8]),
    provider: &Provider,
) -> Result<UserMessage, EbmsError> {
    let messaging = find(document.root(), EB, "Messaging").ok_or((9, "There is no Messaging header."))?;
    let href = find(messaging, EB, "PartInfo").and_then(|it| it.attribute("href")).unwrap_or_default();
    require(
        href.strip_prefix("cid:").is_some_and(|cid| headers.contains(&format!("<{cid}>"))),
        (11, "The payload is missing."),
    )?;
    let packed =
        decrypt(document.root(), sealed, provider).ok_or((102, "The payload cannot be decrypted."))?;
    let (signer, references) = verify(document, messaging)?;
    require(
        references.contains(&(href.to_owned(), pki::hash(&packed))),
        (101, "The payload is not what was signed."),
    )?;

    let party = |side| value(find(messaging, EB, side)?, EB, "PartyId");
    require(party("From") == Some(&signer), (101, "The certificate does not name the sending party."))?;
    let agreement = value(messaging, EB, "AgreementRef");
    let fits = party("To") == Some(ACCESS_POINT)
        && agreement == Some("urn:fdc:peppol.eu:2017:agreements:tia:ap_provider");
    require(fits, (10, "The receiving party or the agreement is not ours."))?;

    let mut payload = String::new();
    let unpacked = flate2::read::GzDecoder::new(&packed[..]).take(MAX_PAYLOAD).read_to_string(&mut payload);
    require(unpacked.is_ok(), (303, "The payload is not gzip of UTF-8."))?;
    let opened = read_payload(&payload, messaging, id, references);
    opened.ok_or((3, "The SBDH is missing, or disagrees with the message or the document."))
}

fn decrypt(root: Node, sealed: &[u8], provider: &Provider) -> Option<Vec<u8>> {
    let method = |name| find(find(root, XENC, name)?, XENC, "EncryptionMethod")?.attribute("Algorithm");
    let named = [method("EncryptedKey")?, method("EncryptedData")?]
        .map(|it| it.strip_prefix("http://www.w3.org/2009/xmlenc11#"));
    let wrapped = binary(value(root, XENC, "CipherValue")?)
        .filter(|_| named == [Some("rsa-oaep"), Some("aes128-gcm")])?;
    let mut key = vec![0; provider.opener.min_output_size()];
    let key = provider.opener.decrypt(&OAEP_SHA256_MGF1SHA256, &wrapped, &mut key, None).ok()?;
    let (iv, rest) = sealed.split_first_chunk::<12>()?;
    let (cipher, mut rest) = (LessSafeKey::new(UnboundKey::new(&AES_128_GCM, key).ok()?), rest.to_vec());
    Some(cipher.open_in_place(Nonce::assume_unique_for_key(*iv), Aad::empty(), &mut rest).ok()?.to_vec())
}

/// Verifies the signature, and gives the signer's name and the signed references. The verifier
/// skips a reference to an attachment.
fn verify(document: &Document, messaging: Node) -> Result<(String, Vec<(String, String)>), EbmsError> {
    let root = document.root();
    let signature = find(root, DS, "Signature").ok_or((103, "The message is not signed."))?;
    let link = |node: Node| Some(format!("#{}", node.attributes().find(|it| it.name() == "Id")?.value()));
    let pointer =
        find(signature, DS, "KeyInfo").and_then(|it| it.descendants().find_map(|it| it.attribute("URI")));
    let token = root.descendants().find(|&it| pointer.is_some() && link(it).as_deref() == pointer);
    let certificate =
        token.and_then(|it| binary(it.text()?)).ok_or((101, "No certificate comes with the signature."))?;
    let signer = PeppolCa::AccessPoint
        .subject_name(&certificate)
        .ok_or((101, "The certificate is not from the sandbox's CA."))?;

    let listed = signature.descendants().filter(|it| it.has_tag_name((DS, "Reference")));
    let pair = |it: Node| {
        (
            it.attribute("URI").unwrap_or_default().to_owned(),
            value(it, DS, "DigestValue").unwrap_or_default().to_owned(),
        )
    };
    let references: Vec<_> = listed.map(pair).collect();
    let is_signed =
        |node: Option<Node>| node.and_then(link).is_some_and(|uri| references.iter().any(|it| it.0 == uri));
    // This also keeps the verifier from looking for files.
    let all_inside = references.iter().all(|(uri, _)| uri.starts_with('#') || uri.starts_with("cid:"));
    require(
        all_inside && is_signed(Some(messaging)) && is_signed(find(root, SOAP, "Body")),
        (103, "The header and the body must be signed."),
    )?;

    let mut keys = KeysManager::new();
    keys.add_key(
        bergshamra::keys::loader::load_x509_cert_der(&certificate)
            .map_err(|_| (101, "The certificate is damaged."))?,
    );
    let context = DsigContext::new(keys)
        .with_strict_verification(false)
        .with_require_reference_digests(false)
        .with_insecure(true);
    let verdict = bergshamra::verify(&context, document.input_text());
    require(matches!(verdict, Ok(VerifyResult::Valid { .. })), (101, "The signature is wrong."))?;
    Ok((signer, references))
}

fn read_payload(
    payload: &str,
    messaging: Node,
    id: &str,
    references: Vec<(String, String)>,
) -> Option<UserMessage> {
    let document = Document::parse(payload).ok()?;
    let header = find(document.root(), SBDH, "StandardBusinessDocumentHeader")?;
    let invoice = header.next_sibling_element()?;
    let party = |name| value(find(header, SBDH, name)?, SBDH, "Identifier");
    let scope = |kind| {
        let mut scopes = header.descendants().filter(|it| it.has_tag_name((SBDH, "Scope")));
        value(scopes.find(|&it| value(it, SBDH, "Type") == Some(kind))?, SBDH, "InstanceIdentifier")
    };
    let property = |name| messaging.descendants().find(|it| it.attribute("name") == Some(name))?.text();
    let (sender, receiver, document_type) = (party("Sender")?, party("Receiver")?, scope("DOCUMENTID")?);
    let root = format!("{}::{}##", invoice.tag_name().namespace()?, invoice.tag_name().name());
    let agrees = [property("originalSender")?, property("finalRecipient")?] == [sender, receiver]
        && value(messaging, EB, "Action")?.strip_prefix("busdox-docid-qns::")? == document_type
        && value(messaging, EB, "Service")? == scope("PROCESSID")?
        && scope("COUNTRY_C1")?.len() == 2
        && document_type.starts_with(&root);

    let parent = invoice.children().find(|it| it.has_tag_name("ExchangedDocument")).unwrap_or(invoice);
    let number = parent.children().find(|it| it.has_tag_name("ID")).and_then(|it| it.text());
    agrees.then_some(UserMessage {
        message_id: id.to_owned(),
        references,
        instance_id: value(find(header, SBDH, "DocumentIdentification")?, SBDH, "InstanceIdentifier")?
            .to_owned(),
        sender: sender.to_lowercase(),
        receiver: receiver.to_lowercase(),
        document_type: document_type.to_owned(),
        number: number.map(|it| it.trim().to_owned()),
        document: payload[invoice.range()].to_owned(),
    })
}

fn require(condition: bool, error: EbmsError) -> Result<(), EbmsError> {
    condition.then_some(()).ok_or(error)
}

fn find<'a>(within: Node<'a, 'a>, namespace: &str, name: &str) -> Option<Node<'a, 'a>> {
    within.descendants().find(|node| node.has_tag_name((namespace, name)))
}

fn value<'a>(within: Node<'a, 'a>, namespace: &str, name: &str) -> Option<&'a str> {
    find(within, namespace, name)?.text().map(str::trim)
}

fn binary(text: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(text.split_ascii_whitespace().collect::<String>()).ok()
}
