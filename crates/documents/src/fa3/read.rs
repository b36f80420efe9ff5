//! The one pass over an FA(3) invoice that feeds every check.

use std::ops::Range;

use jiff::Timestamp;
use kwit_core::Facts;

use super::{NAMESPACE, doubts, fields::Fields, form, limits, rules};
use crate::{
    report::{Shown, XmlReport},
    structure::Checker,
    xml::{self, DecodedXml, Event, Reader},
};

pub(crate) struct Read {
    /// Present exactly when the report has no error but doubts.
    pub facts: Option<Facts>,
    /// What to send, if not the file itself.
    pub mended: Option<Vec<u8>>,
}

/// Checks a file whose root is known to be FA(3)'s.
pub(crate) fn read(decoded: &mut DecodedXml<'_>, now: Timestamp, report: &mut XmlReport) -> Read {
    let DecodedXml { text, body, mends } = decoded;
    let mut reader = Reader::new(text, *body);
    let mut checker = Checker::new(&form::INVOICE, NAMESPACE);
    let mut forbidden = limits::forbidden_characters(text).peekable();
    let mut fields = Fields::default();
    let (mut has_attachment, mut broken_rules) = (false, 0);

    let is_whole = loop {
        let event = reader.next();
        let Range { start: at, end } = reader.span();
        while let Some((at, c)) = forbidden.next_if(|(at, _)| *at < end) {
            forbid(c, at, &checker, report);
        }
        match event {
            Ok(Some(Event::Open)) => {
                checker.enter(&reader, report);
                fields.open(checker.names(), at);
                has_attachment |= checker.names() == ["Zalacznik"];
            }
            Ok(Some(Event::Close)) => checker.leave(at, report, |checker, value, report| {
                fields.take(checker.names(), value, checker.start());
                if let Some((rule, message)) = rules::broken(checker.names(), value, now) {
                    broken_rules += 1;
                    report.error(rule, checker.start(), || (checker.path(), message));
                }
            }),
            Ok(Some(Event::Text(text))) => checker.text(text, at, report),
            Ok(Some(Event::Escaped(c))) => {
                if limits::is_forbidden(c) {
                    forbid(c, at, &checker, report);
                }
                checker.escaped(c, at, report);
            }
            Ok(Some(Event::BadReference(found))) => {
                report.error("xml-syntax", at, || {
                    let expected =
                        "expected `&amp;` for an ampersand, or a character itself in place of its name";
                    (checker.path(), format!("found `{}`; {expected}", Shown(found)))
                });
                checker.text(found, at, report);
            }
            Ok(Some(Event::Comment)) => {}
            Ok(Some(Event::Instruction("xml-stylesheet"))) if reader.depth() == 0 => {
                mends.drop_stylesheet(text, at..end, report);
            }
            Ok(Some(Event::Instruction(target))) => report.error("processing-instruction", at, || {
                (checker.path(), format!("found the instruction `<?{}`; KSeF takes none", Shown(target)))
            }),
            Ok(None) => break true,
            Err(fault) => {
                report.error(fault.rule, fault.at, || (checker.path(), fault.message));
                break false;
            }
        }
    };

    let mended = mends.apply(text);
    // The part that could not be read may hold an attachment.
    if let Some(finding) =
        limits::oversize(mended.as_ref().map_or(text.len(), Vec::len), has_attachment || !is_whole)
    {
        report.file(finding);
    }
    // A mistyped NIP or date leaves the rest readable, and the user should learn of all faults at once.
    if report.error_count() == broken_rules {
        doubts::check(&fields, report);
    }
    let facts = if report.has_errors() { None } else { fields.facts(has_attachment) };
    Read { facts, mended }
}

fn forbid(c: char, at: usize, checker: &Checker<'_>, report: &mut XmlReport) {
    let (rule, who) = if xml::is_char(c) { ("forbidden-character", "KSeF") } else { ("xml-syntax", "XML") };
    report.error(rule, at, || {
        let cause = match c {
            '\u{80}'..='\u{9F}' => "; it often comes from Windows-1250 text read as another encoding",
            _ => "",
        };
        (
            checker.path(),
            format!("found the character U+{:04X}, which {who} does not allow{cause}", u32::from(c)),
        )
    });
}
