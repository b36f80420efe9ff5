//! Files that are not FA(3) are told apart.

use super::*;

#[test]
fn other_files_are_named() {
    let files: [(&[u8], &str, &str); 12] = [
        (b"", "0 empty-file", "empty"),
        (b"\xEF\xBB\xBF \r\n", "0 empty-file", "empty"),
        (b"%PDF-1.7\n\xE2\xE3", "0 not-xml", "a PDF"),
        (b"PK\x03\x04\x14\x00\xFF", "0 not-xml", "a ZIP"),
        (b"\x1F\x8B\x08", "0 not-xml", "gzip"),
        (b" {\"number\": 1}", "0 not-xml", "JSON"),
        (b"PD94bWwgdmVy", "0 not-xml", "Base64"),
        (b"<!DOCTYPE html><p>", "0 not-xml", "HTML"),
        (b"number;date\n", "0 not-xml", "`number;date\\n`"),
        (
            b"\n<Potwierdzenie xmlns='http://upo.schematy.mf.gov.pl/KSeF/v4-3'/>",
            "2 unknown-document",
            "a UPO",
        ),
        (b"<Faktura/>", "1 unknown-document /Faktura", "no namespace"),
        (b"<Faktura xmlns='http://crd.gov.pl/wzor/2023/06/29/12648/'/>", "1 unsupported-form", "FA(2)"),
    ];
    for (file, start, words) in files {
        assert_one(file, start, words);
    }
}
