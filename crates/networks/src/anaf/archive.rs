//! The ZIP that ANAF keeps for each upload, and whether the invoice in it is a given one.

use std::io::{Cursor, Read};

use bytes::Bytes;
use jiff::civil::Date;
use kwit_core::{Sha256, connector::Receipt};
use quick_xml::{Reader, events::Event};
use serde::{Deserialize, Serialize};

use super::replies::{Header, attributes, digits_after};

/// ANAF takes 10 MB at most.
const MAX_UNPACKED: u64 = 16_000_000;

pub enum Archive {
    /// An invoice with the Ministry's signature. Together they are the legal original.
    Invoice {
        receipt: Receipt,
        xml: Vec<u8>,
        content: Content,
    },
    Errors(Errors),
}

/// Why an upload ended `nok`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Errors {
    pub words: String,
}

impl Errors {
    /// The index of the upload that this one repeats.
    pub fn original(&self) -> Option<&str> {
        digits_after(self.words.split_once("transmisa anterior")?.1, "index=")
    }

    pub fn original_date(&self) -> Option<Date> {
        self.words.split_once("data incarcare=")?.1.trim_start().get(..10)?.parse().ok()
    }
}

impl Archive {
    /// `None` unless it is whole.
    pub fn open(bytes: Bytes) -> Option<Self> {
        let mut zip = zip::ZipArchive::new(Cursor::new(bytes.clone())).ok()?;
        let (mut xml, mut signed) = (None, false);
        for place in 0..zip.len().min(8) {
            let file = zip.by_index(place).ok()?;
            let name = file.name().ok()?.to_ascii_lowercase();
            let mut unpacked = Vec::new();
            if file.take(MAX_UNPACKED).read_to_end(&mut unpacked).ok()? as u64 == MAX_UNPACKED {
                return None;
            } else if name.contains("semnatura") {
                signed = !unpacked.is_empty();
            } else if name.ends_with(".xml") {
                xml = Some(unpacked);
            }
        }
        let xml = xml?;
        match Header::parse(&xml) {
            Some(header) => Some(Self::Errors(Errors { words: header.errors.join("\n") })),
            None => signed.then(|| {
                let receipt = Receipt { media_type: "application/zip".to_owned(), bytes };
                Self::Invoice { receipt, content: Content::of(&xml), xml }
            }),
        }
    }
}

/// A hash of a document's elements, attributes and text. ANAF does not promise to hand back the
/// bytes that it was given, so line ends, indentation, prefixes and comments do not count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content(Sha256);

impl Content {
    pub fn of(xml: &[u8]) -> Self {
        Self(Sha256::of(essence(xml).as_ref().map_or(xml, |essence| essence.as_bytes())))
    }
}

/// The parts are set off by control characters, which XML cannot hold.
fn essence(xml: &[u8]) -> Option<String> {
    let mut reader = Reader::from_str(std::str::from_utf8(xml).ok()?.trim_start_matches('\u{feff}'));
    reader.config_mut().expand_empty_elements = true;
    let (mut essence, mut text) = (String::new(), String::new());
    loop {
        let event = reader.read_event().ok()?;
        if matches!(event, Event::Start(_) | Event::End(_)) {
            essence.push_str(&text.trim().replace("\r\n", "\n"));
            text.clear();
        }
        match event {
            Event::Start(start) => {
                let mut attributes = attributes(&start)?;
                attributes.sort();
                essence.extend(["\x01", start.local_name().into_inner()]);
                essence.extend(attributes.iter().flat_map(|(name, value)| ["\x02", name, "=", value]));
                essence.push('\x03');
            }
            Event::End(_) => essence.push('\x04'),
            Event::Text(part) => text.push_str(&part),
            Event::CData(part) => text.push_str(&part),
            Event::GeneralRef(name) => {
                text.push_str(&quick_xml::escape::unescape(&format!("&{};", &*name)).ok()?)
            }
            Event::Eof => return Some(essence),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_ignores_how_it_is_written_and_nothing_else() {
        let of = |xml: &str| Content::of(xml.as_bytes());
        let plain = of("<a xmlns='n'><b x='1' y='2'>A &amp; B</b><c/></a>");
        let other_bytes = "\u{feff}<?xml version='1.0'?>\r\n<p:a xmlns:p='n'>\r\n <p:b y=\"2\" x=\"1\">A <![CDATA[&]]> &#66;</p:b><!-- - --><p:c></p:c></p:a>";
        assert_eq!(of(other_bytes), plain);
        for changed in [
            "<a xmlns='n'><b x='1' y='3'>A &amp; B</b><c/></a>",
            "<a xmlns='n'><b x='1' y='2'>A &lt; B</b><c/></a>",
            "<a xmlns='n'><b x='1' y='2'>A &amp; B<c/></b></a>",
            "<a xmlns='n'><b x='1' y='2'>A &amp; B</b></a>",
        ] {
            assert_ne!(of(changed), plain, "{changed}");
        }
    }

    #[test]
    fn a_duplicate_names_its_original() {
        let errors = |words: &str| Errors { words: words.to_owned() };
        let copy = errors("Factura a mai fost transmisa anterior cu index=5001 si data incarcare=2027-02-01");
        assert_eq!((copy.original(), copy.original_date()), (Some("5001"), "2027-02-01".parse().ok()));
        assert_eq!(errors("[BR-CO-15] at index=3").original(), None);
    }
}
