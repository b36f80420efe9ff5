//! Adds Factur-X's properties to the XMP of a finished PDF, which the PDF library has no way to do.
//!
//! The metadata is found through the trailer, the catalogue and the table of objects, never by text that an
//! invoice could contain. It is changed in place, since some readers take the first XMP that they see.

use std::{fmt::Write, ops::Range};

use memchr::memmem::{find, rfind};

pub const FILE_NAME: &str = "factur-x.xml";
const NAMESPACE: &str = "urn:factur-x:pdfa:CrossIndustryDocument:invoice:1p0#";
/// Each with its value and its description. Credit notes are of the type `INVOICE` too.
const PROPERTIES: [(&str, &str, &str); 4] = [
    ("DocumentType", "INVOICE", "What kind of document is embedded"),
    ("DocumentFileName", FILE_NAME, "What the embedded file is called"),
    ("Version", "1.0", "Which version of Factur-X it follows"),
    ("ConformanceLevel", "EN 16931", "Which profile of Factur-X it follows"),
];
/// The length of an entry in the table of objects.
const ENTRY: usize = 20;

/// `None` if the PDF is not laid out as the library writes it: with one classic table and unpacked XMP.
pub fn with_factur_x(pdf: &[u8]) -> Option<Vec<u8>> {
    let last = rfind(pdf, b"startxref")?;
    let table = number_after(&pdf[last..], "startxref")?;
    let trailer = table + find(pdf.get(table..)?, b"trailer")?;
    let entries = trailer.checked_sub(ENTRY * number_after(&pdf[trailer..], "/Size")?)?;
    let offset = |object: usize| number_after(pdf.get(entries + object * ENTRY..)?, "");
    let catalogue = offset(number_after(&pdf[trailer..], "/Root")?)?;
    let object = number_after(pdf.get(catalogue..)?, "/Metadata")?;
    let start = offset(object)?;
    let packet = stream(pdf, start)?;

    let xmp = extended(str::from_utf8(pdf.get(packet.clone())?).ok()?)?;
    let head = format!("{object} 0 obj\n<</Length {}/Type/Metadata/Subtype/XML>>\nstream\n", xmp.len());
    let moved = |offset: usize| {
        if offset > start { offset + start + head.len() + xmp.len() - packet.end } else { offset }
    };
    let mut result = [&pdf[..start], head.as_bytes(), xmp.as_bytes(), pdf.get(packet.end..entries)?].concat();
    for entry in pdf[entries..trailer].chunks_exact(ENTRY) {
        let is_used = entry[17] == b'n';
        let offset = number_after(entry, "")?;
        result.extend(format!("{:010}", if is_used { moved(offset) } else { offset }).bytes());
        result.extend(&entry[10..]);
    }
    result.extend(pdf.get(trailer..last)?);
    result.extend(format!("startxref\n{}\n%%EOF", moved(table)).bytes());
    Some(result)
}

/// Where the data of the object at `start` lies.
fn stream(pdf: &[u8], start: usize) -> Option<Range<usize>> {
    let object = pdf.get(start..)?;
    let data = start + find(object, b"stream\n")? + "stream\n".len();
    Some(data..data + number_after(object, "/Length")?)
}

fn number_after(bytes: &[u8], key: &str) -> Option<usize> {
    let rest = bytes[find(bytes, key.as_bytes())? + key.len()..].trim_ascii_start();
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    str::from_utf8(&rest[..digits]).ok()?.parse().ok()
}

/// The invoice's own text cannot pass for these tags, since a `<` in text is escaped.
fn extended(xmp: &str) -> Option<String> {
    let (mut declared, mut values) = (String::new(), String::new());
    for (name, value, description) in PROPERTIES {
        let _ = write!(values, "<fx:{name}>{value}</fx:{name}>");
        let _ = write!(
            declared,
            "<rdf:li rdf:parseType=\"Resource\"><pdfaProperty:name>{name}</pdfaProperty:name>\
             <pdfaProperty:valueType>Text</pdfaProperty:valueType>\
             <pdfaProperty:category>external</pdfaProperty:category>\
             <pdfaProperty:description>{description}</pdfaProperty:description></rdf:li>"
        );
    }
    // PDF/A wants the properties declared, and a second list of declarations would be invalid.
    let (before, rest) = xmp.split_at(xmp.find("</rdf:Bag></pdfaExtension:schemas>")?);
    let (between, after) = rest.split_at(rest.find("</rdf:RDF>")?);
    Some(format!(
        "{before}<rdf:li rdf:parseType=\"Resource\">\
         <pdfaSchema:schema>Factur-X PDFA Extension Schema</pdfaSchema:schema>\
         <pdfaSchema:namespaceURI>{NAMESPACE}</pdfaSchema:namespaceURI><pdfaSchema:prefix>fx</pdfaSchema:prefix>\
         <pdfaSchema:property><rdf:Seq>{declared}</rdf:Seq></pdfaSchema:property></rdf:li>\
         {between}<rdf:Description rdf:about=\"\" xmlns:fx=\"{NAMESPACE}\">{values}</rdf:Description>{after}"
    ))
}
