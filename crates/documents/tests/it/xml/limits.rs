//! Sizes, characters and depth.

use super::*;

fn padded(file: &str, size: usize) -> String {
    file.to_owned() + &" ".repeat(size - file.len())
}

#[test]
fn the_size_limit_depends_on_the_attachment() {
    for (file, limit) in [(DOMESTIC, 1_000_000), (METERED, 3_000_000)] {
        assert_eq!(read(padded(file, limit)).findings, []);
        assert_one(padded(file, limit + 1), "0 too-large", &format!("{} bytes", limit + 1));
    }
    assert_one(vec![b'<'; 7_000_000], "0 too-large", "7000000 bytes");
}

#[test]
fn the_size_that_counts_is_that_of_the_mended_file() {
    assert_eq!(rules(&read(format!("\u{FEFF}{}", padded(DOMESTIC, 1_000_000)))), ["mended-bom"]);
}

#[test]
fn forbidden_characters_are_found_however_they_are_written() {
    let with = |text: String| edited(DOMESTIC, &[("Kawy", &text)]);
    for code in [0x7F, 0x84, 0x86, 0x9F, 0xFDD0, 0xFDEF, 0x1_FFFE, 0x10_FFFF] {
        let c = char::from_u32(code).unwrap();
        for text in [c.to_string(), format!("&#{code};"), format!("<!--{c}-->")] {
            let start = "11 forbidden-character /Faktura/Podmiot1/DaneIdentyfikacyjne/Nazwa";
            assert_one(with(text), start, &format!("U+{code:04X}"));
        }
    }
    assert_one(with("\u{B}".into()), "11 xml-syntax", "U+000B");
    assert_eq!(read(with("~\u{85}\u{A0}\u{FDCF}\u{FDF0}\u{FFFD}\u{1FFFD}".into())).findings, []);
}

#[test]
fn nesting_stops_at_100_levels() {
    let nested =
        |levels| edited(DOMESTIC, &[("<Fa>", &("<a>".repeat(levels) + &"</a>".repeat(levels) + "<Fa>"))]);
    assert_eq!(rules(&read(nested(99))), ["unknown-element"]);
    assert_eq!(rules(&read(nested(100))), ["unknown-element", "xml-limit"]);
}

#[test]
fn namespace_declarations_stop_at_100() {
    let declaring = |count| {
        let more: String = (1..count).map(|n| format!(" xmlns:p{n}='urn:x'")).collect();
        edited(DOMESTIC, &[("<Fa>", &format!("<Fa{more}>"))])
    };
    assert_eq!(read(declaring(100)).findings, []);
    assert_one(declaring(101), "32 xml-limit", "100");
}

#[test]
fn of_100_000_faults_200_are_listed() {
    for fault in ["<x/>\n", "\u{80}\n", "&\n"] {
        let findings = read(edited(DOMESTIC, &[("Kawy", &format!("<x/>{}", fault.repeat(99_999)))])).findings;
        assert_eq!((findings.len(), findings[199].line), (201, Some(209)));
        assert_eq!(findings[200].message, "found 100000 errors; only 200 are listed");
    }
}

#[test]
fn a_message_repeats_little_of_a_long_name_or_value() {
    let long = "ż".repeat(10_000);
    let findings =
        read(edited(DOMESTIC, &[("Kawy", &long), ("<Fa>", &format!("<Fa {long}=''><{long}/>"))])).findings;
    assert_eq!(findings.len(), 3);
    assert!(findings.iter().all(|finding| finding.path.len() + finding.message.len() < 500));
}
