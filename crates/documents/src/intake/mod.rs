//! Takes a file as a user hands it over, and gives the document to send or the reasons why not.

mod kind;

use jiff::Timestamp;
use kwit_core::{Channel, Facts, Finding};

use crate::{
    en16931::{self, CheckResult, Syntax},
    fa3,
    report::XmlReport,
    xml::DecodedXml,
};

/// No file above this can come under KSeF's limit, even when converted from UTF-16.
const MAX_FA3_FILE_BYTES: usize = 2 * fa3::MAX_BYTES_WITH_ATTACHMENT + 2;

/// An invoice that its network would take.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Document {
    /// What is sent: the file itself, unless a finding says that it was mended.
    pub bytes: Vec<u8>,
    pub facts: Facts,
}

/// The verdict on one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reading {
    /// The channel that the document itself names, or else the one asked for.
    pub channel: Option<Channel>,
    pub findings: Vec<Finding>,
    /// Present when every error is a doubt, and there is a channel to send it through. It must not
    /// be sent before those doubts are allowed.
    pub document: Option<Document>,
    /// The same invoice for the second channel, if one was asked for and there is a `document`. It must
    /// get the first network's number from [`mark_as_filed`](crate::mark_as_filed) before it is sent.
    pub copy: Option<Document>,
}

impl Reading {
    pub(crate) fn as_it_came(CheckResult { channel, findings, facts }: CheckResult, bytes: Vec<u8>) -> Self {
        Self { channel, findings, document: facts.map(|facts| Document { bytes, facts }), copy: None }
    }

    /// A reading without a document.
    pub fn refused(channel: Option<Channel>, findings: Vec<Finding>) -> Self {
        Self { channel, findings, document: None, copy: None }
    }

    /// A plain EN 16931 invoice can be valid and still have no `document`, for want of a channel.
    pub fn is_valid(&self) -> bool {
        !self.findings.iter().any(Finding::is_error)
    }
}

/// Checks an XML invoice or a Factur-X PDF. `channel` is the one the user asked for, and `now` bounds the issue date.
pub fn read_xml(bytes: Vec<u8>, channel: Option<Channel>, now: Timestamp) -> Reading {
    if bytes.len() <= en16931::MAX_BYTES && en16931::is_pdf(&bytes) {
        return Reading::as_it_came(en16931::check_pdf(&bytes, channel), bytes);
    }
    let mut report = XmlReport::default();
    let mut decoded = match open(&bytes, &mut report) {
        Ok(decoded) => decoded,
        Err(finding) => return Reading::refused(channel, vec![finding]),
    };
    if let Some(syntax) = Syntax::of(&decoded) {
        // It is sent as it came, so what `report` says of mending does not apply.
        return Reading::as_it_came(en16931::check(&decoded, syntax, bytes.len(), channel), bytes);
    }
    let too_large = fa3::oversize(bytes.len(), true).filter(|_| bytes.len() > MAX_FA3_FILE_BYTES);
    if let Some(finding) = too_large.or_else(|| kind::other_xml(&decoded.text, decoded.body)) {
        return Reading::refused(channel, vec![finding]);
    }
    if let Some(asked) = channel.filter(|asked| *asked != fa3::CHANNEL) {
        let message = format!("found an FA(3) invoice, which goes to {}, not to {asked}", fa3::CHANNEL);
        report.file(Finding::error("channel-mismatch", message));
    }

    let fa3::Read { facts, mended } = fa3::read(&mut decoded, now, &mut report);
    let findings = report.finish(&decoded.text);
    let document = facts.map(|facts| Document { bytes: mended.unwrap_or(bytes), facts });
    Reading { channel: Some(fa3::CHANNEL), findings, document, copy: None }
}

fn open<'a>(bytes: &'a [u8], report: &mut XmlReport) -> Result<DecodedXml<'a>, Finding> {
    if let Some(finding) = kind::binary(bytes) {
        return Err(finding);
    }
    if bytes.len() > en16931::MAX_BYTES {
        let message =
            format!("the file has {} bytes; no channel takes more than {}", bytes.len(), en16931::MAX_BYTES);
        return Err(Finding::error("too-large", message));
    }
    let decoded = DecodedXml::decode(bytes, report)?;
    kind::other_text(&decoded.text).map_or(Ok(decoded), Err)
}
