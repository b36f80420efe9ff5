//! The mail itself: one recipient, and the invoice as its one attachment.
//!
//! Every line is ASCII, and none starts with a dot, so it goes through SMTP as it is.

use std::fmt;

use base64::{Engine as _, engine::general_purpose::STANDARD};
use jiff::{Timestamp, fmt::rfc2822::DateTimePrinter};
use kwit_core::InvoiceId;

use crate::peppol::addressed::AddressedInvoice;

/// Base64 has no `-`, so no content can hold it.
const BOUNDARY: &str = "kwit-invoice";
/// They make a line of 76 characters.
const BYTES_A_LINE: usize = 57;
/// They make an encoded word that fits on the header's first line.
const BYTES_A_WORD: usize = 39;
const MAX_NUMBER_CHARS: usize = 100;

/// It holds the time of the first try, so a mail that is sent again has the same bytes.
pub struct MessageId {
    written_at: Timestamp,
    rest: String,
}

impl MessageId {
    pub fn new(now: Timestamp, invoice: InvoiceId, sender: &str) -> Self {
        Self { written_at: now, rest: format!("{invoice}@{}", sender.rsplit('@').next().unwrap_or_default()) }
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

pub fn compose(id: &MessageId, addressed: &AddressedInvoice) -> String {
    let AddressedInvoice { sender, receiver, number, document, .. } = addressed;
    let number: String = number.chars().filter(|c| !c.is_control()).take(MAX_NUMBER_CHARS).collect();
    let date = DateTimePrinter::new().timestamp_to_string(&id.written_at).unwrap_or_default();
    let (subject, name) = (header_text(&format!("Rechnung {number}")), file_name(&number));
    let mut message = format!(
        "From: {sender}\r\n\
         To: {receiver}\r\n\
         Subject: {subject}\r\n\
         Date: {date}\r\n\
         Message-ID: {id}\r\n\
         MIME-Version: 1.0\r\n\
         Content-Type: multipart/mixed; boundary=\"{BOUNDARY}\"\r\n\
         \r\n\
         --{BOUNDARY}\r\n\
         Content-Type: text/plain; charset=us-ascii\r\n\
         \r\n\
         Im Anhang erhalten Sie eine Rechnung im Format XRechnung.\r\n\
         --{BOUNDARY}\r\n\
         Content-Type: application/xml; name=\"{name}\"\r\n\
         Content-Disposition: attachment; filename=\"{name}\"\r\n\
         Content-Transfer-Encoding: base64\r\n\
         \r\n"
    );
    for line in document.chunks(BYTES_A_LINE) {
        STANDARD.encode_string(line, &mut message);
        message.push_str("\r\n");
    }
    message + &format!("--{BOUNDARY}--\r\n")
}

/// One bare address, with its domain in ASCII. `None` for anything else, such as a list.
pub fn mailbox(text: &str) -> Option<String> {
    let text = text.trim();
    let (local, domain) = text.strip_prefix("mailto:").unwrap_or(text).split_once('@')?;
    let is_atom = |atom: &str| {
        !atom.is_empty() && atom.chars().all(|c| c.is_ascii_alphanumeric() || "#$&'*+-/=?^_`{|}~".contains(c))
    };
    let is_label = |label: &str| !label.is_empty() && label.chars().all(|c| c.is_alphanumeric() || c == '-');
    if !local.split('.').all(is_atom) || !domain.split('.').all(is_label) {
        return None;
    }
    // The URL parser knows how a domain with an umlaut is spelt in DNS.
    let url = kwit_outbound::Url::parse(&format!("https://{domain}/")).ok()?;
    Some(format!("{local}@{}", url.domain()?)).filter(|address| address.len() <= 254)
}

/// As it is if that is safe, and else as RFC 2047's encoded words.
fn header_text(text: &str) -> String {
    if text.is_ascii() && !text.contains("=?") {
        return text.to_owned();
    }
    let (mut words, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let word;
        (word, rest) = rest.split_at(rest.floor_char_boundary(BYTES_A_WORD));
        words.push(format!("=?UTF-8?B?{}?=", STANDARD.encode(word)));
    }
    words.join("\r\n ")
}

fn file_name(number: &str) -> String {
    let plain = number.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    format!("Rechnung_{}.xml", plain.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_bare_address_is_a_mailbox() {
        assert_eq!(mailbox(" mailto:A.b+c@Buyer.Example ").unwrap(), "A.b+c@buyer.example");
        assert_eq!(mailbox("post@bücher.example").unwrap(), "post@xn--bcher-kva.example");
        for text in [
            "buyer.example",
            "a@b@c.example",
            "a@b.example>\r\nRCPT TO:<c@d.example",
            "a@b.example, c@d.example",
            "Name <a@b.example>",
            "a%c.example@b.example",
            ".a@b.example",
            "jörg@b.example",
            "a@b.example/x",
            "a@",
        ] {
            assert_eq!(mailbox(text), None, "{text}");
        }
    }

    #[test]
    fn a_subject_stays_text() {
        assert_eq!(header_text("Rechnung 7/2027"), "Rechnung 7/2027");
        assert_eq!(header_text("=?x?="), "=?UTF-8?B?PT94Pz0=?=");
        let folded = header_text(&"ä".repeat(100));
        assert!(folded.is_ascii() && folded.lines().all(|line| line.len() + "Subject: ".len() <= 76));
        assert_eq!(file_name("../\"ä\" 1"), "Rechnung________1.xml");
    }
}
