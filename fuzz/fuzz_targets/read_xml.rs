//! No file makes intake panic, and what it takes is well-formed and needs no more mending.

#![no_main]

use kwit_documents::read_xml;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let now = "2026-12-25T12:00:00Z".parse().unwrap();
    let reading = read_xml(file.to_vec(), None, now);
    assert_eq!(reading.document.is_none(), reading.findings.iter().any(|finding| finding.is_fatal()));
    if let Some(document) = reading.document {
        // roxmltree takes only a space after `<?xml`, where any white space is right.
        let text = str::from_utf8(&document.bytes).unwrap().replace(['\r', '\n', '\t'], " ");
        roxmltree::Document::parse(&text).unwrap();
        assert_eq!(read_xml(document.bytes.clone(), None, now).document, Some(document));
    }
});
