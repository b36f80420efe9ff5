//! The one pass over the text, which checks its structure and builds the tree.

use super::{
    Syntax,
    form::{self, Schema},
    tree::Tree,
};
use crate::{
    report::{Shown, XmlReport},
    xml::{self, DecodedXml, Event, Reader},
};

/// Elements and attributes together. It bounds memory, and allows about 50,000 lines.
const MAX_NODES: usize = 2_000_000;

/// `None` if the text cannot be read to its end.
pub(super) fn tree<'a>(
    decoded: &'a DecodedXml<'_>,
    syntax: Syntax,
    cii: Schema,
    report: &mut XmlReport,
) -> Option<Tree<'a>> {
    let mut reader = Reader::new(&decoded.text, decoded.body);
    let (mut tree, mut checker) = (Tree::new(syntax, room_for(&decoded.text)), form::checker(syntax, cii));
    let forbidden = |c: char| {
        (String::new(), format!("found the character U+{:04X}, which XML does not allow", u32::from(c)))
    };
    if let Some((at, c)) = first_forbidden(&decoded.text) {
        report.error("xml-syntax", at, || forbidden(c));
    }
    loop {
        let event = reader.next();
        let at = reader.span().start;
        match event {
            Ok(Some(Event::Open)) if tree.size() >= MAX_NODES => {
                report.error("xml-limit", at, || {
                    (String::new(), format!("found more than {MAX_NODES} elements and attributes"))
                });
                return None;
            }
            Ok(Some(Event::Open)) => {
                checker.enter(&reader, report);
                tree.open(&reader);
            }
            Ok(Some(Event::Close)) => {
                checker.leave(at, report, |_, _, _| {});
                tree.close();
            }
            Ok(Some(Event::Text(text))) => {
                checker.text(text, at, report);
                tree.text(text.into());
            }
            Ok(Some(Event::Escaped(c))) => {
                if !xml::is_char(c) {
                    report.error("xml-syntax", at, || forbidden(c));
                }
                checker.escaped(c, at, report);
                tree.text(c.to_string().into());
            }
            Ok(Some(Event::BadReference(found))) => report.error("xml-syntax", at, || {
                let expected =
                    "expected `&amp;` for an ampersand, or a character itself in place of its name";
                (checker.path(), format!("found `{}`; {expected}", Shown(found)))
            }),
            Ok(Some(Event::Comment | Event::Instruction(_))) => {}
            Ok(None) => return Some(tree),
            Err(fault) => {
                report.error(fault.rule, fault.at, || (checker.path(), fault.message));
                return None;
            }
        }
    }
}

/// How many nodes the text can hold. A tree that grew by doubling would need up to three times that.
fn room_for(text: &str) -> usize {
    let count = |mark| memchr::memchr_iter(mark, text.as_bytes()).count();
    // No node is shorter than `<a/>`, and the last element may bring its attributes past the limit.
    (count(b'<') + count(b'=')).min(text.len() / 4).min(MAX_NODES + xml::MAX_ATTRIBUTES)
}

fn first_forbidden(text: &str) -> Option<(usize, char)> {
    // No branches, so that the compiler tests many bytes at a time. Nearly all files pass.
    let is_suspect = |b: u8| ((b < 0x20) & (b != b'\t') & (b != b'\n') & (b != b'\r')) | (b == 0xEF);
    text.bytes()
        .fold(false, |any, b| any | is_suspect(b))
        .then(|| text.char_indices().find(|(_, c)| !xml::is_char(*c)))?
}

/// The specification identifier (BT-24), which stands near the start and decides how to read on.
pub(super) fn specification<'a>(decoded: &'a DecodedXml<'_>) -> Option<&'a str> {
    let (mut reader, mut is_inside) = (Reader::new(&decoded.text, decoded.body), false);
    loop {
        match reader.next().ok()?? {
            Event::Open => {
                is_inside |= matches!(
                    reader.tag().name,
                    "CustomizationID" | "GuidelineSpecifiedDocumentContextParameter"
                )
            }
            Event::Text(text) if is_inside && !xml::is_blank(text) => return Some(text),
            Event::Close if is_inside => return None,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_room_holds_every_node_and_is_bounded_by_the_text() {
        assert_eq!(room_for(&"<a/>".repeat(1000)), 1000);
        assert_eq!(room_for(&"<a b='' c=''/>".repeat(1000)), 3000);
        assert_eq!(room_for(&"=".repeat(1000)), 250);
        assert_eq!(room_for(&"<a/>".repeat(3_000_000)), 2_000_100);
    }
}
