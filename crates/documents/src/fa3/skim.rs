//! Reads the key fields of an invoice that somebody else has filed, and checks nothing.

use kwit_core::connector::Particulars;

use super::facts::KeyFields;
use crate::xml::{Event, Reader, decode_xml};

/// What can be learnt of an FA document of any version. The first fault ends the reading, and
/// another format gives nothing.
pub fn skim_fa(bytes: &[u8]) -> Particulars {
    let text = decode_xml(bytes).unwrap_or_default();
    let mut reader = Reader::new(&text, 0);
    let (mut fields, mut form) = (KeyFields::default(), None);
    let (mut path, mut value) = (Vec::new(), String::new());
    while let Ok(Some(event)) = reader.next() {
        match event {
            Event::Open => {
                let tag = reader.tag();
                path.push(tag.name);
                value.clear();
                if path == ["Faktura", "Naglowek", "KodFormularza"] {
                    let code = tag.attributes.iter().find(|attribute| attribute.name == "kodSystemowy");
                    form = code.map(|code| code.value.to_string());
                }
            }
            Event::Text(text) | Event::BadReference(text) => value.push_str(text),
            Event::Escaped(c) => value.push(c),
            Event::Close => {
                match path.as_slice() {
                    // All that is wanted comes before the lines.
                    ["Faktura", "Fa", "FaWiersz"] => break,
                    ["Faktura", below @ ..] => fields.take(below, value.trim()),
                    _ => break,
                }
                path.pop();
                value.clear();
            }
            Event::Comment | Event::Instruction(_) => {}
        }
    }
    Particulars { form, ..fields.particulars() }
}
