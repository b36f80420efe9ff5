//! Reads a mail's headers and attachments.

use aws_lc_rs::digest;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use super::Attachment;
use crate::invoice_xml::invoice_number;

pub(super) fn hash(bytes: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA256, bytes))
}

/// A header of a message, or of one of its parts.
pub(crate) fn header(entity: &str, name: &str) -> Option<String> {
    let head = entity.split("\r\n\r\n").next()?.replace("\r\n ", " ").replace("\r\n\t", " ");
    let mut fields = head.lines().filter_map(|line| line.split_once(':'));
    fields.find(|(each, _)| each.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim().to_owned())
}

/// The parts that are in Base64. Any other encoding would not keep an invoice's bytes.
pub(crate) fn attachments(message: &str) -> Vec<Attachment> {
    let media_type = header(message, "content-type").unwrap_or_default();
    let boundary = media_type.split(';').find_map(|it| it.trim().strip_prefix("boundary="));
    let delimiter = format!("\r\n--{}", boundary.unwrap_or_default().trim_matches('"'));
    let read = |part: &str| {
        header(part, "content-transfer-encoding").filter(|it| it.eq_ignore_ascii_case("base64"))?;
        let bytes = STANDARD.decode(part.split_once("\r\n\r\n")?.1.replace("\r\n", "")).ok()?;
        Some(Attachment { hash: hash(&bytes), number: invoice_number(&bytes) })
    };
    message.split(&delimiter).filter_map(read).collect()
}
