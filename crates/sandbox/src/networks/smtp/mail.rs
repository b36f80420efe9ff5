//! A mail that the relay has taken, and the little that it reads of one.

use aws_lc_rs::digest;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::networks::hand_off::invoice_number;
use crate::store::Tx;

/// One mail whose final dot the relay said yes to, whether or not that was heard.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mail {
    pub queue_id: String,
    pub message_id: Option<String>,
    pub from: String,
    pub to: Vec<String>,
    /// SHA-256 of the whole message, in hex.
    pub hash: String,
    pub attachments: Vec<Attachment>,
    pub taken_at: Timestamp,
    /// False if the recipient dropped it in silence, as the federal portal does with a mail from
    /// an unknown sender, or one that holds anything but one invoice.
    pub delivered: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    /// SHA-256 of the decoded bytes, in hex.
    pub hash: String,
    /// Absent unless it is an invoice.
    pub number: Option<String>,
}

pub(super) fn hash(bytes: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA256, bytes))
}

/// Of a message, or of one of its parts.
pub(super) fn header(entity: &str, name: &str) -> Option<String> {
    let head = entity.split("\r\n\r\n").next()?.replace("\r\n ", " ").replace("\r\n\t", " ");
    let mut fields = head.lines().filter_map(|line| line.split_once(':'));
    fields.find(|(each, _)| each.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim().to_owned())
}

/// The parts that are in Base64. Any other encoding would not keep an invoice's bytes.
pub(super) fn attachments(message: &str) -> Vec<Attachment> {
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

pub(crate) fn mails(tx: &Tx) -> Result<Vec<Mail>> {
    tx.records("SELECT record FROM mails ORDER BY id", [])
}

pub(crate) fn count_mails(tx: &Tx) -> Result<(u32, u32)> {
    Ok(tx
        .row("SELECT count(*), coalesce(sum(record ->> 'delivered'), 0) FROM mails", [])?
        .unwrap_or_default())
}
