//! Nothing that a stranger sends makes a reader panic, whether as a file, a PDF, a mail, a ZIP or an envelope.

#![no_main]

use kwit_documents::received;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let now = "2026-12-25T12:00:00Z".parse().unwrap();
    assert_eq!(received::arrival_by_hash(file.to_vec(), Default::default(), now).bytes, file);
    received::content(file);
    received::open_signed_zip(file);
    received::response_addresses(file);

    let mail = received::open_mail(file.to_vec().into(), now, now);
    received::attachments(file, mail.envelope.as_slice());
    if let Ok(message) = received::open_envelope(file, now) {
        message.into_parcel(kwit_core::connector::Receipt { media_type: String::new(), bytes: Default::default() }, now);
    }
});
