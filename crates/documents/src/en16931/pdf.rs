//! Takes the CII invoice out of a Factur-X PDF.
//!
//! An embedded file is a stream, and a stream always stands in the file itself, never inside another
//! one. So one pass over the objects finds it, with no index to trust and nothing else to unpack.

use std::{collections::BTreeMap, io::Read};

use flate2::read::ZlibDecoder;
use kwit_core::Finding;
use memchr::memmem;

use super::Syntax;
use crate::{report::XmlReport, xml::DecodedXml};

/// What all the embedded files that are opened may unpack to.
const MAX_UNPACKED: usize = 50_000_000;
/// The start of an embedded file that is read to tell whether it is the invoice.
const HEAD: usize = 8192;
const MAX_EMBEDDED_FILES: usize = 1000;

pub fn is_pdf(bytes: &[u8]) -> bool {
    bytes.starts_with(b"%PDF-")
}

/// Whether a PDF holds a CII invoice, even a faulty one. It unpacks the invoice, but applies no rules.
pub fn has_embedded_invoice(pdf: &[u8]) -> bool {
    is_pdf(pdf) && !embedded_invoice(pdf).is_err_and(|finding| finding.rule == "not-xml")
}

struct Stream<'a> {
    dictionary: &'a [u8],
    data: &'a [u8],
}

/// The XML inside a hybrid PDF.
pub fn embedded_invoice(pdf: &[u8]) -> Result<Vec<u8>, Finding> {
    let refuse = |what: &str| Finding::error("factur-x", format!("the PDF {what}"));
    let (mut invoice, mut left) = (None, MAX_UNPACKED);
    let files = embedded_files(pdf);
    if files.len() > MAX_EMBEDDED_FILES {
        return Err(refuse(&format!("has more than {MAX_EMBEDDED_FILES} embedded files")));
    }
    for file in files.values() {
        if !file
            .unpack(HEAD)
            .is_some_and(|head| head.starts_with(b"\xFF\xFE") || has(&head, "CrossIndustryInvoice"))
        {
            continue;
        }
        let xml = file.unpack(left + 1).ok_or_else(|| refuse("has an embedded invoice that is damaged"))?;
        left = (left.checked_sub(xml.len()))
            .ok_or_else(|| refuse(&format!("has embedded XML of more than {MAX_UNPACKED} bytes")))?;
        let is_other = DecodedXml::decode(&xml, &mut XmlReport::default())
            .is_ok_and(|it| Syntax::of(&it) != Some(Syntax::Cii));
        if is_other {
            continue;
        }
        if invoice.as_ref().is_some_and(|earlier| *earlier != xml) {
            return Err(refuse("has two different CII invoices embedded; expected one"));
        }
        invoice = Some(xml);
    }
    invoice.ok_or_else(|| {
        let what =
            if has(pdf, "/Encrypt") { "an encrypted PDF" } else { "a PDF with no CII invoice embedded" };
        Finding::error(
            "not-xml",
            format!("expected an XML invoice or a Factur-X PDF, but the file is {what}"),
        )
    })
}

/// Every embedded file that is whole, for as long as they fit into `room` bytes together.
pub(crate) fn unpack_embedded_files(pdf: &[u8], mut room: usize) -> Vec<Vec<u8>> {
    let mut files = Vec::new();
    // A PDF's own metadata is XML too, but no attachment.
    for file in embedded_files(pdf).values().filter(|file| !has(file.dictionary, "/Metadata")) {
        // What a damaged one had unpacked to is not known, and so cannot be charged to the room.
        let Some(bytes) = file.unpack(room + 1).filter(|bytes| bytes.len() <= room) else { break };
        room -= bytes.len();
        files.push(bytes);
    }
    files
}

/// By object number, so that an update at the end of the PDF replaces what it changes.
fn embedded_files(mut rest: &[u8]) -> BTreeMap<&[u8], Stream<'_>> {
    let mut files = BTreeMap::new();
    while let Some(at) =
        memmem::find_iter(rest, b"stream").find(|at| rest[..*at].trim_ascii_end().ends_with(b">>"))
    {
        let (before, dictionary) = rest[..at].split_at(memmem::rfind(&rest[..at], b" obj").unwrap_or(at));
        let data = &rest[at + "stream".len()..];
        let data = data.strip_prefix(b"\r\n").or_else(|| data.strip_prefix(b"\n")).unwrap_or(data);
        // The length keeps the search out of a PDF that is itself embedded, unpacked.
        let least = stated_length(dictionary).filter(|length| *length <= data.len()).unwrap_or(0);
        let Some(end) = memmem::find(&data[least..], b"endstream").map(|more| least + more) else { break };
        rest = &data[end..];
        let is_file = ["/EmbeddedFile", "#2Fxml", "#2fxml"].iter().any(|mark| has(dictionary, mark));
        let number = before.rsplit(u8::is_ascii_whitespace).nth(1);
        if let Some(number) = number.filter(|_| is_file && files.len() <= MAX_EMBEDDED_FILES) {
            files.insert(number, Stream { dictionary, data: &data[..end] });
        }
    }
    files
}

/// `None` also if the length is a reference to another object.
fn stated_length(dictionary: &[u8]) -> Option<usize> {
    let after = &dictionary[memmem::find(dictionary, b"/Length ")? + "/Length ".len()..];
    str::from_utf8(after.split(|byte| b"/>".contains(byte)).next()?.trim_ascii()).ok()?.parse().ok()
}

impl Stream<'_> {
    /// At most `most` bytes. PDF/A forbids encryption, and writers use no other filter for files.
    fn unpack(&self, most: usize) -> Option<Vec<u8>> {
        if !has(self.dictionary, "/FlateDecode") {
            let length = stated_length(self.dictionary).unwrap_or(usize::MAX);
            return Some(self.data[..most.min(length).min(self.data.len())].to_vec());
        }
        let mut bytes = Vec::new();
        ZlibDecoder::new(self.data).take(most as u64).read_to_end(&mut bytes).ok().map(|_| bytes)
    }
}

fn has(bytes: &[u8], mark: &str) -> bool {
    memmem::find(bytes, mark.as_bytes()).is_some()
}
