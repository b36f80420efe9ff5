//! The mail that carries an invoice: one recipient, and the invoice as its one attachment.

use std::fmt;

use jiff::Timestamp;
use kwit_core::{
    EmailAddress, InvoiceId,
    mail::{Mail, MailAttachment},
};
use kwit_documents::is_pdf;

use crate::peppol::addressed::AddressedInvoice;

/// It holds the time of the first try, so a mail that is sent again has the same bytes.
pub struct MessageId {
    written_at: Timestamp,
    rest: String,
}

impl MessageId {
    pub fn new(now: Timestamp, invoice: InvoiceId, sender: &EmailAddress) -> Self {
        Self { written_at: now, rest: format!("{invoice}@{}", sender.domain()) }
    }

    pub fn read(text: &str) -> Option<Self> {
        let (second, rest) = text.strip_prefix('<')?.strip_suffix('>')?.split_once('.')?;
        Some(Self { written_at: Timestamp::from_second(second.parse().ok()?).ok()?, rest: rest.to_owned() })
    }
}

impl fmt::Display for MessageId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}.{}>", self.written_at.as_second(), self.rest)
    }
}

pub fn of(id: &MessageId, from: EmailAddress, to: EmailAddress, addressed: &AddressedInvoice) -> Mail {
    let (format, extension, media_type) = match is_pdf(&addressed.document) {
        true => ("ZUGFeRD", "pdf", "application/pdf"),
        false => ("XRechnung", "xml", "application/xml"),
    };
    let subject = format!("Rechnung {}", addressed.number);
    Mail {
        id: id.to_string(),
        date: id.written_at,
        from,
        from_name: None,
        reply_to: None,
        to,
        text: format!("Im Anhang erhalten Sie eine Rechnung im Format {format}."),
        attachments: vec![MailAttachment {
            name: subject.clone(),
            extension,
            media_type,
            bytes: addressed.document.clone(),
        }],
        subject,
    }
}
