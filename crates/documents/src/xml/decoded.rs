//! Decodes XML files as editors and exporters save them, and records the edits that make them plain UTF-8.

use std::{borrow::Cow, ops::Range};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use kwit_core::Finding;

use super::syntax::{is_blank, is_space, take_attribute};
use crate::report::{Shown, XmlReport, line_of};

/// The text of an XML file after its byte-order mark and declaration, decoded as `read_xml` does.
pub fn decode_xml(bytes: &[u8]) -> Result<String, Finding> {
    let decoded = DecodedXml::decode(bytes, &mut XmlReport::default())?;
    Ok(decoded.text[decoded.body..].to_owned())
}

/// A file turned into text. Nothing is cut from it yet, so its lines are those the user sees.
pub(crate) struct DecodedXml<'a> {
    pub text: Cow<'a, str>,
    /// Where the document goes on after its declaration.
    pub body: usize,
    pub mends: Mends,
}

/// The edits that a file needs, in the order of its text.
#[derive(Default)]
pub(crate) struct Mends {
    edits: Vec<(Range<usize>, &'static str)>,
    transcoded: bool,
}

impl<'a> DecodedXml<'a> {
    /// Decodes by the byte-order mark, or else by the declaration. An encoding is never guessed.
    pub fn decode(bytes: &'a [u8], report: &mut XmlReport) -> Result<Self, Finding> {
        let encoding = encoding_of(bytes)?;
        let text = encoding
            .decode_without_bom_handling_and_without_replacement(bytes)
            .ok_or_else(|| undecodable(bytes, encoding))?;
        let mut mends = Mends { edits: Vec::new(), transcoded: encoding != UTF_8 };

        let marks = text.len() - text.trim_start_matches('\u{FEFF}').len();
        if marks > 0 {
            mends.edits.push((0..marks, ""));
            if encoding == UTF_8 {
                mended(report, "mended-bom", 0, "removed the byte-order mark");
            }
        }
        let (mut body, mut label) = (marks, "UTF-8");
        let start = text.len() - text[marks..].trim_start_matches(is_space).len();
        let declaration = Declaration::read(&text[start..])
            .map_err(|finding| finding.at("", Some(line_of(text.as_bytes(), start))))?;
        if let Some(declaration) = declaration {
            body = start + declaration.length;
            if start > marks {
                mends.edits.push((marks..start, ""));
                mended(report, "mended-leading-space", 0, "removed the space before the XML declaration");
            }
            if let Some((at, name)) =
                declaration.encoding.filter(|(_, name)| !name.eq_ignore_ascii_case(label))
            {
                mends.edits.push((start + at..start + at + name.len(), "UTF-8"));
                label = name;
            }
        }
        if mends.transcoded {
            let done = format!("converted the file from {} to UTF-8", encoding.name());
            mended(report, "mended-encoding", 0, &done);
        } else if label != "UTF-8" {
            let done = format!("the file is in UTF-8 but declares `{}`; corrected that", Shown(label));
            mended(report, "mended-encoding", 0, &done);
        }
        Ok(Self { text, body, mends })
    }
}

impl Mends {
    /// Removes a stylesheet instruction, and its line if it had one to itself.
    pub fn drop_stylesheet(&mut self, text: &str, mut span: Range<usize>, report: &mut XmlReport) {
        mended(report, "mended-stylesheet", span.start, "removed the `xml-stylesheet` instruction");
        if span.start == 0 || text[..span.start].ends_with(['\n', '\r', '\u{FEFF}']) {
            let line_break = ["\r\n", "\n", "\r"].into_iter().find(|end| text[span.end..].starts_with(end));
            span.end += line_break.map_or(0, str::len);
        }
        self.edits.push((span, ""));
    }

    /// The bytes to send, or `None` if the file is right as it is.
    pub fn apply(&self, text: &str) -> Option<Vec<u8>> {
        if self.edits.is_empty() && !self.transcoded {
            return None;
        }
        let (mut mended, mut copied) = (String::with_capacity(text.len()), 0);
        for (span, replacement) in &self.edits {
            mended.push_str(&text[copied..span.start]);
            mended.push_str(replacement);
            copied = span.end;
        }
        mended.push_str(&text[copied..]);
        Some(mended.into_bytes())
    }
}

fn mended(report: &mut XmlReport, rule: &str, at: usize, done: &str) {
    report.warning(rule, at, || {
        let effect = "the hash of what is sent differs from your file's, so a QR code made from your file will not match";
        (String::new(), format!("{done}; {effect}"))
    });
}

fn encoding_of(bytes: &[u8]) -> Result<&'static Encoding, Finding> {
    let refuse = |message: String| Err(Finding::error("encoding", message).at("", Some(1)));
    match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] | [b'<', 0, 0, 0, ..] | [0, 0, 0, b'<', ..] => {
            return refuse("the file is in UTF-32; save it as UTF-8".to_owned());
        }
        [0xEF, 0xBB, 0xBF, ..] => return Ok(UTF_8),
        [0xFF, 0xFE, ..] | [b'<', 0, ..] => return Ok(UTF_16LE),
        [0xFE, 0xFF, ..] | [0, b'<', ..] => return Ok(UTF_16BE),
        _ => {}
    }
    let head = bytes.trim_ascii_start().split_inclusive(|b| *b == b'>').next().unwrap_or_default();
    let head = String::from_utf8_lossy(head);
    let Ok(Some(Declaration { encoding: Some((_, label)), .. })) = Declaration::read(&head) else {
        return Ok(UTF_8);
    };
    let Some(declared) = Encoding::for_label_no_replacement(label.as_bytes()) else {
        return refuse(format!(
            "the file declares the unknown encoding `{}`; save it as UTF-8",
            Shown(label)
        ));
    };
    // A declaration that could be read byte by byte is not in UTF-16, whatever it says.
    let declared = declared.output_encoding();
    // Accented letters in UTF-8 are also valid in a one-byte encoding, where they read as nonsense.
    // Other characters prove nothing: `ÓŁ` in Windows-1250 happens to be a Cyrillic letter in UTF-8.
    let is_latin = |c: &char| matches!(c, '\u{A0}'..='\u{17F}' | '\u{2010}'..='\u{2122}');
    if declared != UTF_8
        && let Some(letter) = str::from_utf8(bytes).ok().and_then(|text| text.chars().find(is_latin))
    {
        return refuse(format!(
            "the file declares `{}`, but its bytes look like UTF-8 (such as `{letter}`); \
             if it is UTF-8, declare encoding=\"UTF-8\"",
            Shown(label)
        ));
    }
    Ok(declared)
}

fn undecodable(bytes: &[u8], encoding: &'static Encoding) -> Finding {
    if encoding != UTF_8 {
        let message = format!("the file is marked as {}, but is not; save it as UTF-8", encoding.name());
        return Finding::error("encoding", message);
    }
    let at = Encoding::utf8_valid_up_to(bytes);
    let message = format!(
        "the file is not UTF-8 (found the byte 0x{:02X}) and declares no other encoding that fits; save it \
         as UTF-8, or name its encoding in the first line: <?xml version=\"1.0\" encoding=\"windows-1250\"?>",
        bytes.get(at).copied().unwrap_or_default()
    );
    Finding::error("encoding", message).at("", Some(line_of(bytes, at)))
}

struct Declaration<'a> {
    length: usize,
    /// The encoding's name and its offset.
    encoding: Option<(usize, &'a str)>,
}

impl<'a> Declaration<'a> {
    /// Reads the declaration that `text` starts with, if it starts with one.
    fn read(text: &'a str) -> Result<Option<Self>, Finding> {
        let Some(inside) = text.strip_prefix("<?xml").filter(|rest| rest.starts_with(is_space)) else {
            return Ok(None);
        };
        let malformed = || {
            let expected = r#"expected <?xml version="1.0" encoding="UTF-8"?>"#;
            Finding::error("xml-syntax", format!("found the declaration `{}`; {expected}", Shown(text)))
        };
        let (mut rest, _) = inside.split_once("?>").ok_or_else(malformed)?;
        let end = "<?xml".len() + rest.len();
        let mut take = |wanted: &str| {
            let (_, value, after) = take_attribute(rest).filter(|(name, ..)| *name == wanted)?;
            rest = after;
            Some((end - after.len() - 1 - value.len(), value))
        };
        let (version, encoding, standalone) = (take("version"), take("encoding"), take("standalone"));
        match (version, standalone) {
            (Some((_, "1.0")), None | Some((_, "yes" | "no"))) if is_blank(rest) => {
                Ok(Some(Self { length: end + "?>".len(), encoding }))
            }
            _ => Err(malformed()),
        }
    }
}
