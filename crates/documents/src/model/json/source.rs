//! The text of a JSON invoice, and the lines of its values.

use std::collections::HashMap;

use kwit_core::Finding;
use serde_json::{error::Category, value::RawValue};

use super::reader::{entries, step};

/// The same as the limit on the body of `POST /invoices`.
const MAX_BYTES: usize = 5_000_000;

/// Kept beside the model, since most findings come after reading and still need a line.
#[derive(Debug, Clone)]
pub(crate) struct JsonSource(String);

impl JsonSource {
    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, Finding> {
        if bytes.len() > MAX_BYTES {
            let message = format!("the JSON has {} bytes; the limit is {MAX_BYTES}", bytes.len());
            return Err(Finding::error("json-too-large", message));
        }
        Self::decode_any_size(bytes)
    }

    pub(crate) fn decode_any_size(bytes: &[u8]) -> Result<Self, Finding> {
        let (text, _, damaged) = encoding_rs::UTF_8.decode(bytes);
        let source = Self(text.into_owned());
        let Some(offset) = source.0.find(['\0', if damaged { char::REPLACEMENT_CHARACTER } else { '\0' }])
        else {
            return Ok(source);
        };
        let message = "the file is not UTF-8 text; save it as UTF-8";
        Err(Finding::error("json-encoding", message).at("", Some(source.line_at(offset))))
    }

    /// The one object that the text must hold.
    pub(crate) fn root(&self) -> Result<&RawValue, Finding> {
        let fault = |message: &str, line| Finding::error("json-syntax", message).at("", line);
        let several = "give one invoice a file, or several as JSON Lines in a bulk upload";
        match self.0.trim_start().chars().next() {
            None => return Err(fault("the file is empty", None)),
            Some('[') => return Err(fault(&format!("this is a list, not an invoice; {several}"), Some(1))),
            Some('<') => return Err(fault("this is XML, not a JSON invoice", Some(1))),
            Some(_) => {}
        }
        serde_json::from_str(&self.0).map_err(|error| {
            let line = self.0.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
            let (read, rest) = line.split_at_checked(error.column().saturating_sub(1)).unwrap_or_default();
            let cause = match rest.chars().next() {
                _ if error.classify() == Category::Eof => "; the text stops before the invoice is closed",
                Some('{') if error.to_string().starts_with("trailing") => &format!("; {several}"),
                Some('`') => "; remove the Markdown fence around it",
                Some('/' | '#') => "; JSON has no comments",
                Some('\'' | '“' | '”' | '„') => "; JSON needs straight double quotes",
                Some('0'..='9') if read.ends_with(',') => "; a number takes a decimal point, not a comma",
                Some('}' | ']') => "; look for a comma after the last entry",
                _ => "",
            };
            fault(&format!("this is not valid JSON: {error}{cause}"), u32::try_from(error.line()).ok())
        })
    }

    /// Gives each finding the line of its value or, if that is absent, of the nearest one around it.
    pub(crate) fn locate(&self, findings: &mut [Finding]) {
        if findings.is_empty() {
            return;
        }
        let paths = findings.iter().flat_map(|finding| outwards(&finding.path));
        let mut offsets = paths.map(|path| (path.to_owned(), None)).collect();
        if let Ok(root) = self.root() {
            self.find(root, "", &mut offsets);
        }
        let breaks: Vec<usize> = self.0.match_indices('\n').map(|(offset, _)| offset).collect();
        for finding in findings.iter_mut() {
            let offset = outwards(&finding.path).find_map(|path| *offsets.get(path)?);
            finding.line =
                offset.and_then(|offset| u32::try_from(breaks.partition_point(|b| *b < offset) + 1).ok());
        }
    }

    /// Descends only along the paths asked for, so the work stays in proportion to the text.
    fn find(&self, raw: &RawValue, path: &str, offsets: &mut HashMap<String, Option<usize>>) {
        let Some(offset) = offsets.get_mut(path) else { return };
        *offset = raw.get().as_ptr().addr().checked_sub(self.0.as_ptr().addr());
        for (name, member) in entries(raw).unwrap_or_default() {
            self.find(member, &format!("{path}/{}", step(&name)), offsets);
        }
        let list: Vec<&RawValue> = serde_json::from_str(raw.get()).unwrap_or_default();
        for (index, entry) in list.into_iter().enumerate() {
            self.find(entry, &format!("{path}/{index}"), offsets);
        }
    }

    fn line_at(&self, offset: usize) -> u32 {
        let breaks = self.0.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        u32::try_from(breaks + 1).unwrap_or(u32::MAX)
    }
}

/// A path, then each path that holds it.
fn outwards(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| path.rsplit_once('/').map(|(outer, _)| outer))
}
