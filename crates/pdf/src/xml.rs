//! Parses a document of any format.

use quick_xml::events::Event;
use roxmltree::Document;

use crate::Error;

/// As deep as a document may be at intake.
const DEEPEST: usize = 100;

pub fn parse(xml: &str) -> Result<Document<'_>, Error> {
    refuse_deep_nesting(xml)?;
    Document::parse(xml).map_err(|error| Error::Xml(error.to_string()))
}

/// The tree parser recurses, so enough nesting would overflow the stack.
fn refuse_deep_nesting(xml: &str) -> Result<(), Error> {
    let mut reader = quick_xml::Reader::from_str(xml);
    let mut depth = 0;
    loop {
        match reader.read_event().map_err(|error| Error::Xml(error.to_string()))? {
            Event::Start(_) if depth == DEEPEST => {
                return Err(Error::Format(format!("its elements nest more than {DEEPEST} deep")));
            }
            Event::Start(_) => depth += 1,
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}
