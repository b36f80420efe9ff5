//! Whether a file has its end. Time cannot tell that, since a program may pause for any time halfway.

use std::{fs::File, io, os::unix::fs::FileExt};

use memchr::memmem;
use serde::de::IgnoredAny;

use super::names;
use crate::inputs::LIMITS;

/// A ZIP's last record is within this of its end.
const WINDOW: u64 = 66_000;
const ZIP_END: &[u8] = b"PK\x05\x06";
const ZIP_END_LENGTH: usize = 22;

/// A file that could never become an invoice counts as whole, so that it is refused at once.
pub fn is_whole(file: &File, name: &[u8]) -> io::Result<bool> {
    let size = file.metadata()?.len();
    let (head, tail) = (part(file, 0, size.min(WINDOW))?, part(file, size.saturating_sub(WINDOW), size)?);
    // Without the zeros, UTF-16 reads as ASCII does. A file that was given its size first has nothing else yet.
    let start: Vec<_> = head.iter().copied().filter(|byte| byte.is_ascii() && *byte != 0).collect();
    Ok(match start.trim_ascii_start() {
        [] => false,
        _ if head.starts_with(b"PK") => {
            memmem::rfind(&tail, ZIP_END).is_some_and(|at| tail.len() - at >= ZIP_END_LENGTH)
        }
        _ if names::is_lines(name) => {
            let last_line = tail.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
            tail.ends_with(b"\n") || last_line.trim_ascii_end().ends_with(b"}") && !is_cut_json(last_line)
        }
        _ if size > LIMITS.entry_bytes && !names::is_pdf(name) => true,
        [b'<', ..] => closes_root(&start, &tail),
        [b'{' | b'[', ..] => !is_cut_json(&part(file, 0, size.min(LIMITS.entry_bytes))?),
        start if start.starts_with(b"%PDF-") => {
            memmem::find(&tail[tail.len().saturating_sub(1024)..], b"%%EOF").is_some()
        }
        start => !b"%PDF-".starts_with(start) && start != b"P",
    })
}

fn part(file: &File, from: u64, to: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (to - from) as usize];
    file.read_exact_at(&mut bytes, from).map(|()| bytes)
}

fn is_cut_json(bytes: &[u8]) -> bool {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let text = text.trim_end_matches(['\0', '\u{fffd}']);
    // The parser calls a number that is cut short invalid.
    let ends_in_number = text.ends_with(['-', '+', '.', 'e', 'E']);
    serde_json::from_str::<IgnoredAny>(text).is_err_and(|error| error.is_eof() || ends_in_number)
}

/// `start` is the file's beginning as ASCII.
fn closes_root(mut start: &[u8], tail: &[u8]) -> bool {
    loop {
        start = start.trim_ascii_start();
        let end: &[u8] = match start {
            [b'<', b'!', b'-', b'-', ..] => b"-->",
            [b'<', b'?' | b'!', ..] => b">",
            [b'<', ..] | [] => break,
            _ => return true,
        };
        let Some(at) = memmem::find(start, end) else { return false };
        start = &start[at + end.len()..];
    }
    let Some(tag) = start.iter().position(|&byte| byte == b'>').map(|end| &start[1..end]) else {
        return false;
    };
    let root = tag.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    let tail: Vec<_> = tail.iter().copied().filter(u8::is_ascii_graphic).collect();
    tag.ends_with(b"/") || memmem::find(&tail, &[b"</", root, b">"].concat()).is_some()
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn whole(bytes: &[u8], name: &str) -> bool {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(bytes).unwrap();
        is_whole(&file, name.as_bytes()).unwrap()
    }

    fn utf16(text: &str) -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect()
    }

    #[test]
    fn no_beginning_of_a_file_passes_for_the_whole() {
        let xml = "<?xml version=\"1.0\"?>\n<!-- <a/> --><t:Faktura a=\"b\"><t:FakturaX>Żółć</t:FakturaX></t:Faktura >";
        let json = r#"{"number": "Ż}•", "lines": [{"quantity": -1.5e2, "a": true, "b": "\u0141"}]}"#;
        let zip = [b"PK\x03\x04....".as_slice(), ZIP_END, &[0; 18]].concat();
        for (bytes, name) in [
            (xml.as_bytes().to_vec(), "a.xml"),
            (format!("\u{feff}{xml}").into_bytes(), "a.XML"),
            (utf16(xml), "a.xml"),
            (json.as_bytes().to_vec(), "a.json"),
            (utf16(json), "a.json"),
            (json.as_bytes().to_vec(), "a.jsonl"),
            (zip, "a.zip"),
            (b"%PDF-1.7 ... %%EOF".to_vec(), "a.pdf"),
        ] {
            assert!(whole(&bytes, name), "{name}");
            for length in 0..bytes.len() {
                assert!(!whole(&bytes[..length], name), "{name}, {length} bytes");
            }
        }
    }

    #[test]
    fn a_file_that_was_given_its_size_first_is_not_whole() {
        for (start, name) in
            [("", "a.xml"), ("<a><b>", "a.xml"), ("{\"a\": 1", "a.json"), ("{}\n", "a.jsonl")]
        {
            assert!(!whole(&[start.as_bytes(), &[0; 100]].concat(), name), "{start}");
        }
    }

    #[test]
    fn what_can_never_be_an_invoice_is_not_waited_for() {
        for text in ["a;b;c", "<a/>", "{\"a\": 1,}", "<?xml?> text"] {
            assert!(whole(text.as_bytes(), "a.xml"), "{text}");
        }
    }
}
