//! The files that come with an invoice: inside its XML, inside its PDF, or beside it in a mail.

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use kwit_core::connector::{MediaType, Receipt};

use super::{MAX_BYTES, form::Form, invoice_xml, mail, tidy};
use crate::en16931::{self, is_pdf};

const MOST_ATTACHMENTS: usize = 200;
const LONGEST_NAME: usize = 100;

pub struct Attachment {
    /// As the sender gave it, without any folder.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Attachment {
    pub(super) fn new(name: &str, bytes: Vec<u8>) -> Self {
        let name = name.rsplit(['/', '\\']).next().and_then(|name| tidy(name, LONGEST_NAME));
        let unnamed = || format!("attachment.{}", kind(&bytes).0);
        Self { name: name.unwrap_or_else(unnamed), bytes }
    }

    /// By its bytes, and only ever one that a browser does not run.
    pub fn media_type(&self) -> &'static str {
        kind(&self.bytes).1
    }
}

fn kind(bytes: &[u8]) -> (&'static str, &'static str) {
    match bytes {
        _ if is_pdf(bytes) => ("pdf", "application/pdf"),
        [0x89, b'P', b'N', b'G', ..] => ("png", "image/png"),
        [0xFF, 0xD8, 0xFF, ..] => ("jpg", "image/jpeg"),
        _ => ("bin", "application/octet-stream"),
    }
}

/// Always in the same order. A link to a file elsewhere is no attachment, and is never followed.
pub fn attachments(document: &[u8], envelopes: &[Receipt]) -> Vec<Attachment> {
    let (xml, mut all) = (invoice_xml(document), Vec::new());
    if matches!(Form::of(document, &xml), Form::Ubl | Form::Cii) {
        en16931::each_attached_file(&xml, |name, text| {
            all.extend(decode_base64(text).map(|it| Attachment::new(name, it)))
        });
    }
    if is_pdf(document) {
        let files = en16931::unpack_embedded_files(document, MAX_BYTES).into_iter();
        all.extend(files.filter(|file| **file != *xml).map(|file| Attachment::new("", file)));
    }
    for mail in envelopes.iter().filter(|it| it.media_type == MediaType::Mail.as_str()) {
        for file in mail::files(&mail.bytes).into_iter().flatten() {
            if file.bytes != document && all.iter().all(|it| it.bytes != file.bytes) {
                all.push(file);
            }
        }
    }
    all.truncate(MOST_ATTACHMENTS);
    all
}

/// With or without line breaks and padding.
pub(super) fn decode_base64(text: &str) -> Option<Vec<u8>> {
    let digits: Vec<u8> = text.bytes().filter(|byte| !byte.is_ascii_whitespace() && *byte != b'=').collect();
    STANDARD_NO_PAD.decode(digits).ok()
}
