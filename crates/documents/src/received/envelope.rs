//! Peppol's addresses, and its envelope: the Standard Business Document.

use std::ops::Range;

use jiff::Timestamp;
use kwit_core::{
    Finding, TaxId,
    connector::{Parcel, Particulars, Receipt, StatusSubject},
};
use quick_xml::events::Event as QuickEvent;
use serde::Deserialize;

use super::{arrival, attachments::decode_base64, response};
use crate::{
    Identifier, Routing, RoutingParty, decode_xml,
    xml::{Event, Reader},
};

/// One message from the Peppol network.
pub struct PeppolMessage {
    pub id: String,
    pub sender: String,
    pub receiver: String,
    /// When the receiving side got it.
    pub at: Timestamp,
    pub document: Vec<u8>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Header {
    sender: Partner,
    receiver: Partner,
    document_identification: Identification,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Partner {
    identifier: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Identification {
    instance_identifier: String,
}

impl PeppolMessage {
    /// Reads the document. A message level status is only ever heard, and never kept as a document.
    pub fn into_parcel(self, envelope: Receipt, now: Timestamp) -> Parcel {
        let Self { id, sender, receiver, at, document } = self;
        let status = response::status(&document, &id, at, (&sender, &receiver));
        if status.as_ref().is_some_and(|it| matches!(it.about, StatusSubject::Message(_))) {
            return Parcel { status, ..Parcel::default() };
        }
        let listed = Particulars {
            form: status.as_ref().map(|_| "Invoice Response".to_owned()),
            accepted_at: Some(at),
            sent_from: Some(without_scheme(&sender).to_owned()),
            sent_to: Some(without_scheme(&receiver).to_owned()),
            ..Particulars::default()
        };
        Parcel { arrivals: vec![arrival(&id, document, listed, now)], envelope: Some(envelope), status }
    }
}

/// Takes the document out of its envelope.
pub fn open_envelope(bytes: &[u8], now: Timestamp) -> Result<PeppolMessage, Finding> {
    let refuse = |what: &str| {
        let message = format!("expected a whole Peppol envelope (StandardBusinessDocument), but {what}");
        Finding::error("not-an-envelope", message)
    };
    let text = decode_xml(bytes).map_err(|_| refuse("this is not XML in a known encoding"))?;
    let Parts { root, header, payload, is_binary } = Parts::of(&text).map_err(|what| refuse(&what))?;
    let header: Header = quick_xml::de::from_str(&text[header])
        .map_err(|_| refuse("its header lacks the sender, the receiver or the instance identifier"))?;
    let payload = &text[payload];
    let binary = || decode_base64(&quick_xml::de::from_str::<String>(payload).ok()?);
    let document =
        is_binary.then(binary).flatten().unwrap_or_else(|| standing_alone(&text[root], payload).into());
    let Header { sender, receiver, document_identification } = header;
    let id = document_identification.instance_identifier.trim().to_owned();
    if [&id, &sender.identifier, &receiver.identifier].iter().any(|it| it.trim().is_empty()) {
        return Err(refuse("its sender, its receiver or its instance identifier is empty"));
    }
    Ok(PeppolMessage { id, sender: sender.identifier, receiver: receiver.identifier, at: now, document })
}

/// Where an envelope's start tag and its two children stand.
struct Parts {
    root: Range<usize>,
    header: Range<usize>,
    payload: Range<usize>,
    is_binary: bool,
}

impl Parts {
    fn of(text: &str) -> Result<Self, String> {
        let (mut reader, mut depth) = (Reader::new(text, 0), 0);
        let (mut root, mut children, mut is_binary) = (0..0, Vec::<Range<usize>>::new(), false);
        while let Some(event) = reader.next().map_err(|fault| fault.message)? {
            match (event, depth) {
                (Event::Open, 0) if reader.tag().name != "StandardBusinessDocument" => {
                    return Err("its root is another element".to_owned());
                }
                (Event::Open, 0) => (root, depth) = (reader.span(), 1),
                (Event::Open, 1) if children.len() == 2 => {
                    return Err("it holds several documents".to_owned());
                }
                (Event::Open, 1) => {
                    children.push(reader.span());
                    (is_binary, depth) = (reader.tag().name == "BinaryContent", 2);
                }
                (Event::Open, _) => depth += 1,
                (Event::Close, _) => {
                    depth -= 1;
                    if let (1, Some(child)) = (depth, children.last_mut()) {
                        child.end = reader.span().end.max(child.end);
                    }
                }
                _ => {}
            }
        }
        let [header, payload] = children.try_into().map_err(|_| "it holds no document".to_owned())?;
        Ok(Self { root, header, payload, is_binary })
    }
}

/// The payload, with those of the envelope's prefixes that it uses and does not declare itself.
fn standing_alone(root: &str, payload: &str) -> String {
    let prefixes = |tag: &str| match quick_xml::Reader::from_str(tag).read_event() {
        Ok(QuickEvent::Start(start) | QuickEvent::Empty(start)) => (start.attributes().flatten())
            .filter_map(|it| {
                Some((it.key.into_inner().strip_prefix("xmlns:")?.to_owned(), it.value.to_string()))
            })
            .collect(),
        _ => Vec::new(),
    };
    let own = prefixes(payload);
    let is_needed =
        |prefix: &String| own.iter().all(|it| it.0 != *prefix) && payload.contains(&format!("{prefix}:"));
    let inherited = prefixes(root).into_iter().filter(|(prefix, _)| is_needed(prefix));
    let declarations: String =
        inherited.map(|(prefix, name)| format!(" xmlns:{prefix}=\"{name}\"")).collect();
    let (name, rest) = payload.split_at(payload.find([' ', '\t', '\r', '\n', '/', '>']).unwrap_or(0));
    [name, &declarations, rest].concat()
}

fn without_scheme(address: &str) -> &str {
    address.trim().trim_start_matches("iso6523-actorid-upis::")
}

/// The one spelling of a Peppol address, in which case makes no difference.
pub fn plain_address(address: &str) -> String {
    without_scheme(address).to_lowercase()
}

/// The VAT id that an address is made of, as with `9925:BE0888888895` or `0208:0888888895`.
pub fn tax_id_in_address(address: &str) -> Option<TaxId> {
    let (scheme, value) = without_scheme(address).split_once(':')?;
    let id = TaxId::new(value);
    let has_country = id.national() != id.as_str();
    let country = match scheme {
        "0208" | "9925" => "BE",
        "0184" => "DK",
        "0211" => "IT",
        "9930" => "DE",
        "9945" => "PL",
        // Most of the schemes from 9910 to 9957 are a country's VAT ids. These four are not.
        "9913" | "9915" | "9918" | "9919" => return None,
        _ if ("9910"..="9957").contains(&scheme) && has_country => return Some(id),
        _ => return None,
    };
    Some(TaxId::new(&[country, id.national()].concat()))
}

/// Whether `party` can be reached at this Peppol address, by what the invoice says.
pub fn is_address_of(address: &str, party: &RoutingParty, invoice: &Routing) -> bool {
    let address = plain_address(address);
    let written = |Identifier { scheme, value }: &Identifier| {
        Some(plain_address(&format!("{}:{value}", scheme.as_ref()?)))
    };
    let by_leitweg = invoice.buyer_reference.as_ref().map(|id| plain_address(&format!("0204:{id}")));
    party.endpoint.as_ref().and_then(written) == Some(address.clone())
        || party.vat_id.as_ref().is_some_and(|id| Some(TaxId::new(id)) == tax_id_in_address(&address))
        || (*party == invoice.buyer && by_leitweg == Some(address))
}
