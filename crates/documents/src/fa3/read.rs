//! The one pass over an FA(3) invoice that feeds every check.

use jiff::Timestamp;
use kwit_core::{Facts, Finding};

use super::{facts::KeyFields, limits, rules};
use crate::{
    report::{Report, Shown},
    xml::{self, Event, Mends, Reader},
};

pub(crate) struct Read {
    pub facts: Option<Facts>,
    pub has_attachment: bool,
}

pub(crate) fn read(
    text: &str,
    mut reader: Reader<'_>,
    now: Timestamp,
    mends: &mut Mends,
    report: &mut Report,
) -> Read {
    let (mut fields, mut names, mut value) = (KeyFields::default(), Vec::new(), String::new());
    let mut has_attachment = false;
    for (at, c) in limits::forbidden_characters(text) {
        report.error("forbidden-character", at, || (String::new(), format!("found U+{:04X}", u32::from(c))));
    }
    loop {
        let event = reader.next();
        let at = reader.span().start;
        let path = || format!("/{}", names.join("/"));
        match event {
            Ok(None) => break,
            Err(fault) => {
                report.error(fault.rule, fault.at, || (path(), fault.message));
                break;
            }
            Ok(Some(Event::Open)) => {
                names.push(reader.tag().name);
                has_attachment |= names == ["Faktura", "Zalacznik"];
                value.clear();
            }
            Ok(Some(Event::Close)) => {
                let value = xml::collapse(&value);
                fields.take(&names[1..], &value);
                if let Some((rule, message)) = rules::broken(&names[1..], &value, now) {
                    report.error(rule, at, || (path(), message));
                }
                names.pop();
            }
            Ok(Some(Event::Text(text) | Event::Cdata(text))) => value.push_str(text),
            Ok(Some(Event::Escaped(c))) => value.push(c),
            Ok(Some(Event::Comment)) => {}
            Ok(Some(Event::Instruction("xml-stylesheet"))) if reader.depth() == 0 => {
                mends.drop_stylesheet(text, reader.span(), report);
            }
            Ok(Some(Event::Instruction(found) | Event::BadReference(found))) => {
                report.error("xml-syntax", at, || (path(), format!("`{}` is not allowed", Shown(found))));
            }
        }
    }
    let facts = fields.finish(has_attachment);
    if facts.is_none() && !report.has_errors() {
        report.file(Finding::error("missing-element", "a key field is missing or unreadable"));
    }
    Read { facts, has_attachment }
}
