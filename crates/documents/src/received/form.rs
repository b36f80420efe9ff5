//! What a file is, judged by its bytes and never by its name.

use std::borrow::Cow;

use kwit_core::{Finding, connector::MediaType};

use super::MAX_BYTES;
use crate::{
    embedded_invoice,
    en16931::{self, Syntax, is_pdf},
    fa3,
    report::{ShownStart, XmlReport},
    xml::{DecodedXml, Event, Reader},
};

/// Tags and attributes together. It bounds the memory for one invoice, and allows about 15,000 lines.
const MOST_MARKS: usize = 1_000_000;

pub(super) enum Form {
    /// One of KSeF's own forms.
    Fa {
        is_current: bool,
    },
    Ubl,
    Cii,
    Zugferd1,
    /// An invoice in a national form that Kwit does not read.
    Foreign(&'static str),
    /// By the name of its root.
    OtherXml(String),
    /// XML that cannot be read to its end.
    Broken(Finding),
    TooLarge,
    /// With why no invoice could be taken out of it, if it seems to have one.
    PlainPdf(Option<Finding>),
    Zip,
    Empty,
    Other,
}

/// The XML inside a hybrid PDF, and any other file as it is.
pub fn invoice_xml(bytes: &[u8]) -> Cow<'_, [u8]> {
    if !is_pdf(bytes) || bytes.len() > MAX_BYTES {
        return bytes.into();
    }
    let of_another_kind = || {
        let mut files = en16931::unpack_embedded_files(bytes, MAX_BYTES).into_iter();
        files.find(|file| matches!(Form::of_xml(file), Form::Ubl | Form::Zugferd1))
    };
    embedded_invoice(bytes).ok().or_else(of_another_kind).map_or(bytes.into(), Cow::Owned)
}

impl Form {
    /// `xml` is the file's [`invoice_xml`].
    pub fn of(bytes: &[u8], xml: &[u8]) -> Self {
        match bytes {
            [] => Self::Empty,
            _ if bytes.len().max(xml.len()) > MAX_BYTES => Self::TooLarge,
            _ if is_pdf(xml) => Self::PlainPdf(embedded_invoice(xml).err().filter(|it| it.rule != "not-xml")),
            [b'P', b'K', 3, 4, ..] => Self::Zip,
            _ => Self::of_xml(xml),
        }
    }

    fn of_xml(xml: &[u8]) -> Self {
        let start = xml.iter().find(|byte| !b"\xEF\xBB\xBF\xFF\xFE\0 \t\r\n".contains(byte));
        if start != Some(&b'<') {
            return Self::Other;
        }
        if memchr::memchr2_iter(b'<', b'=', xml).nth(MOST_MARKS).is_some() {
            return Self::TooLarge;
        }
        let decoded = match DecodedXml::decode(xml, &mut XmlReport::default()) {
            Ok(decoded) => decoded,
            Err(finding) => return Self::Broken(finding),
        };
        let (mut reader, mut form) = (Reader::new(&decoded.text, decoded.body), None);
        loop {
            match reader.next() {
                Ok(Some(Event::Open)) if form.is_none() => {
                    form = Some(Self::of_root(reader.tag().namespace, reader.tag().name));
                }
                Ok(Some(_)) => {}
                Ok(None) => return form.unwrap_or(Self::Other),
                Err(fault) => return Self::Broken(Finding::error(fault.rule, fault.message)),
            }
        }
    }

    fn of_root(namespace: &str, name: &str) -> Self {
        match name {
            "CrossIndustryInvoice" if Syntax::namespace_of(name) == Some(namespace) => Self::Cii,
            _ if Syntax::namespace_of(name) == Some(namespace) => Self::Ubl,
            "Faktura" if namespace.starts_with("http://crd.gov.pl/wzor/") => {
                Self::Fa { is_current: namespace == fa3::NAMESPACE }
            }
            "CrossIndustryDocument" => Self::Zugferd1,
            "FatturaElettronica" => Self::Foreign("FatturaPA"),
            "Facturae" => Self::Foreign("Facturae"),
            "Finvoice" => Self::Foreign("Finvoice"),
            "Invoice" if namespace.contains("ebinterface") => Self::Foreign("ebInterface"),
            "Invoice" if namespace.contains("isdoc") => Self::Foreign("ISDOC"),
            _ => Self::OtherXml(ShownStart(name).to_string()),
        }
    }

    /// Whether Kwit reads all that it says.
    pub fn is_read(&self) -> bool {
        matches!(self, Self::Fa { .. } | Self::Ubl | Self::Cii)
    }

    pub fn is_invoice(&self) -> bool {
        self.is_read() || matches!(self, Self::Zugferd1 | Self::Foreign(_))
    }

    pub fn name(&self, bytes: &[u8]) -> String {
        match self {
            Self::Fa { .. } => "FA",
            Self::Ubl => "UBL",
            Self::Cii if is_pdf(bytes) => "Factur-X",
            Self::Cii => "CII",
            Self::Zugferd1 => "ZUGFeRD 1",
            Self::Foreign(name) => name,
            Self::OtherXml(root) => return format!("XML ({root})"),
            _ if is_pdf(bytes) => "PDF",
            Self::Broken(_) => "XML",
            Self::Zip => "ZIP",
            Self::TooLarge | Self::PlainPdf(_) | Self::Empty | Self::Other => "unknown",
        }
        .to_owned()
    }

    pub fn media_type(&self, bytes: &[u8]) -> MediaType {
        match self {
            _ if is_pdf(bytes) => MediaType::Pdf,
            Self::Zip => MediaType::Zip,
            Self::TooLarge if bytes.trim_ascii_end().ends_with(b">") => MediaType::Xml,
            Self::TooLarge | Self::Empty | Self::Other => MediaType::Other,
            _ => MediaType::Xml,
        }
    }

    /// A clause that says why it is not read as an invoice.
    pub fn description(&self) -> String {
        match self {
            Self::Zugferd1 => {
                "this is ZUGFeRD 1, which is older than EN 16931, so only its key fields are read".to_owned()
            }
            Self::Foreign(name) => format!("this is {name}, a form that Kwit does not read"),
            Self::OtherXml(root) => {
                format!("this is XML whose root is `{root}`, and no invoice that Kwit knows")
            }
            Self::Broken(finding) => format!("this XML cannot be read: {}", finding.message),
            Self::TooLarge => format!(
                "this file is too large to read: the limits are {} MB, and {MOST_MARKS} tags and attributes",
                MAX_BYTES / 1_000_000
            ),
            Self::PlainPdf(Some(finding)) => finding.message.clone(),
            Self::PlainPdf(None) => "this PDF has no invoice data inside it".to_owned(),
            Self::Zip => {
                "this is a ZIP archive, which must be unpacked first, or an Office document".to_owned()
            }
            Self::Empty => "this file is empty".to_owned(),
            _ => "this file is neither XML nor a PDF".to_owned(),
        }
    }
}
