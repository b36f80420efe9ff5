//! Files as people save them.

use encoding_rs::{Encoding, ISO_8859_2, WINDOWS_1250};

use super::*;

const STYLESHEET: &str = r#"<?xml-stylesheet type="text/xsl" href="styl.xsl"?>"#;

fn declaring(label: &str) -> String {
    edited(DOMESTIC, &[("UTF-8", label)])
}

fn encoded(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    encoding.encode(text).0.into_owned()
}

fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes_of).collect()
}

#[test]
fn what_ksef_would_take_is_not_touched() {
    let prefixed = DOMESTIC
        .replace('<', "<f:")
        .replace("<f:/", "</f:")
        .replace("<f:?", "<?")
        .replace("xmlns", "xmlns:f");
    let undeclared = DOMESTIC.split_once("?>").unwrap().1.to_owned();
    let commented =
        edited(DOMESTIC, &[("<Faktura", "<!-- <?x?> -->\n<Faktura"), ("?>", " standalone='yes' ?>")]);
    let expected = read(DOMESTIC).document.unwrap().facts;
    for file in [DOMESTIC.replace('\n', "\r\n"), declaring("utf-8"), prefixed, undeclared, commented] {
        let reading = read(&file);
        assert_eq!(reading.findings, []);
        let document = reading.document.unwrap();
        assert_eq!((&document.bytes[..], &document.facts), (file.as_bytes(), &expected));
    }
}

#[test]
fn a_mended_file_is_the_clean_one() {
    let marked = format!("\u{FEFF}{}", declaring("UTF-16"));
    let styled = |with: String| edited(DOMESTIC, &[("?>\n", &with)]).into_bytes();
    let files: [(Vec<u8>, &[&str]); 13] = [
        (format!("\u{FEFF}{DOMESTIC}").into(), &["mended-bom"]),
        (format!("\u{FEFF}\u{FEFF}{DOMESTIC}").into(), &["mended-bom"]),
        (format!("\u{FEFF}\r\n  {DOMESTIC}").into(), &["mended-bom", "mended-leading-space"]),
        (encoded(&declaring("windows-1250"), WINDOWS_1250), &["mended-encoding"]),
        (
            encoded(&format!("\n{}", declaring("ISO-8859-2")), ISO_8859_2),
            &["mended-leading-space", "mended-encoding"],
        ),
        (utf16(&marked, u16::to_le_bytes), &["mended-encoding"]),
        (utf16(&marked, u16::to_be_bytes), &["mended-encoding"]),
        (utf16(&declaring("UTF-16LE"), u16::to_le_bytes), &["mended-encoding"]),
        // An editor's "save as" leaves the declaration as it was.
        (utf16(&format!("\u{FEFF}{DOMESTIC}"), u16::to_le_bytes), &["mended-encoding"]),
        (format!("\u{FEFF}{}", declaring("windows-1250")).into(), &["mended-bom", "mended-encoding"]),
        // .NET declares UTF-16 whenever it writes to a string.
        (declaring("utf-16").into(), &["mended-encoding"]),
        (styled(format!("?>\n{STYLESHEET}\n")), &["mended-stylesheet"]),
        (styled(format!("?>{STYLESHEET}\n")), &["mended-stylesheet"]),
    ];
    for (file, expected) in files {
        let reading = read(file);
        assert_eq!(rules(&reading), expected);
        assert!(reading.findings.iter().all(|finding| finding.message.contains("hash")));
        assert_eq!(reading.document, read(DOMESTIC).document);
    }
}

#[test]
fn an_encoding_is_never_guessed() {
    assert_one(encoded(DOMESTIC, WINDOWS_1250), "11 encoding", "not UTF-8 (found the byte 0xB3)");
    assert_one(declaring("windows-1250"), "1 encoding", "look like UTF-8 (such as `ł`)");
    assert_one(declaring("mazovia"), "1 encoding", "`mazovia`");
    assert_one(b"\xFF\xFE\0\0<\0\0\0", "1 encoding", "UTF-32");
    assert_one(b"\xFF\xFE<\0a", "0 encoding", "UTF-16LE");
}

#[test]
fn windows_1250_that_is_valid_utf8_by_chance_follows_its_declaration() {
    let ascii = declaring("windows-1250").replace(|c: char| !c.is_ascii(), "x");
    let file = encoded(&edited(&ascii, &[("Przykxadowa Palarnia Kawy sp. z o.o.", "SPÓŁKA")]), WINDOWS_1250);
    assert!(str::from_utf8(&file).is_ok());
    assert_eq!(read(file).document.unwrap().facts.seller_name.unwrap(), "SPÓŁKA");
}

#[test]
fn lines_are_those_of_the_users_file() {
    let file = edited(DOMESTIC, &[("?>\n", &format!("?>\n{STYLESHEET}\n")), ("PLN", "zł")]);
    for line_break in ["\n", "\r\n", "\r"] {
        let findings = read(format!("\n\n{file}").replace('\n', line_break)).findings;
        assert_eq!(findings.iter().map(|finding| finding.line.unwrap()).collect::<Vec<_>>(), [1, 4, 36]);
    }
}

#[test]
fn broken_xml_is_refused_with_its_cause() {
    for (old, new, start, words) in [
        ("Kawy", "& Syn", "11 xml-syntax /Faktura/Podmiot1/DaneIdentyfikacyjne/Nazwa", "`&amp;`"),
        ("Kawy", "&nbsp;", "11 xml-syntax", "`&nbsp;`"),
        ("Kawy", "a < b", "11 xml-syntax", "`&lt;`"),
        ("Kawy", "]]>", "11 xml-syntax", "`]]>`"),
        ("</NIP>", "</Nip>", "10 xml-syntax", "expected `</NIP>`"),
        ("</Faktura>", "", "65 xml-syntax /Faktura:", "opened on line 2"),
        ("</Faktura>", "</Faktura>x", "64 xml-syntax", "outside the root"),
        ("</Faktura>", "</Faktura><Faktura/>", "64 xml-syntax", "one document"),
        ("<Fa>", "<p:Fa>", "32 xml-syntax", "prefix `p`"),
        ("<Fa>", "<Fa xmlns:p='u' xmlns:q='u' p:a='' q:a=''>", "32 xml-syntax", "`a` twice"),
        ("1.0", "1.1", "1 xml-syntax", "version=\"1.0\""),
        ("<Faktura", "<!DOCTYPE a [<!ENTITY b 'c'>]><Faktura", "2 xml-dtd", "DTD"),
        ("<Fa>", "<Fa><?page break?>", "32 processing-instruction /Faktura/Fa:", "`<?page`"),
    ] {
        assert_one(edited(DOMESTIC, &[(old, new)]), start, words);
    }
}
