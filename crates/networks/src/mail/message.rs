//! A mail as it is written to a relay: every line is ASCII, and short enough for any of them.

use base64::{Engine as _, engine::general_purpose::STANDARD};
use jiff::fmt::rfc2822::DateTimePrinter;
use kwit_core::mail::{Mail, MailAttachment};

/// Neither Base64 nor quoted-printable text can hold `=_`.
const BOUNDARY: &str = "=_kwit";
/// They make a line of 76 characters.
const BYTES_A_LINE: usize = 57;
/// They make an encoded word that fits on the header's first line.
const BYTES_A_WORD: usize = 39;
const MAX_HEADER_CHARS: usize = 200;
const MAX_NAME_CHARS: usize = 100;

/// Without its final dot.
pub fn compose(mail: &Mail) -> String {
    let Mail { id, from, to, .. } = mail;
    let date = DateTimePrinter::new().timestamp_to_string(&mail.date).unwrap_or_default();
    let from = mail
        .from_name
        .as_deref()
        .map_or(from.to_string(), |name| format!("{}\r\n <{from}>", display_name(name)));
    let reply_to = mail.reply_to.as_ref().map_or(String::new(), |it| format!("Reply-To: {it}\r\n"));
    let subject = header_text(&one_line(&mail.subject));
    let mut message = format!(
        "From: {from}\r\n\
         {reply_to}\
         To: {to}\r\n\
         Subject: {subject}\r\n\
         Date: {date}\r\n\
         Message-ID: {id}\r\n\
         MIME-Version: 1.0\r\n"
    );
    if mail.attachments.is_empty() {
        // This keeps out-of-office replies away. An invoice goes without it, since some systems ignore such mail.
        return message + "Auto-Submitted: auto-generated\r\n" + &text_part(&mail.text);
    }
    message += &format!("Content-Type: multipart/mixed; boundary=\"{BOUNDARY}\"\r\n\r\n--{BOUNDARY}\r\n");
    message += &text_part(&mail.text);
    for attachment in &mail.attachments {
        let (media_type, name) = (attachment.media_type, file_name(attachment));
        message += &format!(
            "--{BOUNDARY}\r\n\
             Content-Type: {media_type}; name=\"{name}\"\r\n\
             Content-Disposition: attachment; filename=\"{name}\"\r\n\
             Content-Transfer-Encoding: base64\r\n\
             \r\n"
        );
        for line in attachment.bytes.chunks(BYTES_A_LINE) {
            STANDARD.encode_string(line, &mut message);
            message.push_str("\r\n");
        }
    }
    message + &format!("--{BOUNDARY}--\r\n")
}

fn text_part(text: &str) -> String {
    let encoded = quoted_printable::encode_to_str(text.lines().collect::<Vec<_>>().join("\r\n"));
    let part = format!(
        "Content-Type: text/plain; charset=utf-8\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n{encoded}\r\n"
    );
    // A relay takes one dot from the start of each line, and a dot alone would end the mail.
    part.replace("\r\n.", "\r\n..")
}

fn one_line(text: &str) -> String {
    let words: Vec<_> =
        text.split(|c: char| c.is_control() || c.is_whitespace()).filter(|it| !it.is_empty()).collect();
    words.join(" ").chars().take(MAX_HEADER_CHARS).collect()
}

/// As it is if that is safe, and else as encoded words.
fn header_text(text: &str) -> String {
    if text.is_ascii() && !text.contains("=?") { text.to_owned() } else { encoded_words(text) }
}

fn display_name(name: &str) -> String {
    let name: String = one_line(name).chars().take(MAX_NAME_CHARS).collect();
    match name.is_ascii() && !name.contains("=?") {
        true => format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"")),
        // Mail programs disagree on whether a space stands between the words of a name, so it is one word.
        false => format!("=?UTF-8?B?{}?=", STANDARD.encode(name)),
    }
}

/// Those of RFC 2047.
fn encoded_words(text: &str) -> String {
    let (mut words, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let word;
        (word, rest) = rest.split_at(rest.floor_char_boundary(BYTES_A_WORD));
        words.push(format!("=?UTF-8?B?{}?=", STANDARD.encode(word)));
    }
    words.join("\r\n ")
}

fn file_name(MailAttachment { name, extension, .. }: &MailAttachment) -> String {
    let plain = name
        .chars()
        .take(MAX_NAME_CHARS)
        .map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    format!("{}.{extension}", plain.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_stays_text() {
        assert_eq!(header_text("Rechnung 7/2027"), "Rechnung 7/2027");
        assert_eq!(header_text("=?x?="), "=?UTF-8?B?PT94Pz0=?=");
        let folded = header_text(&"ä".repeat(100));
        assert!(folded.is_ascii() && folded.lines().all(|line| line.len() + "Subject: ".len() <= 76));
    }

    #[test]
    fn no_text_adds_a_header_a_part_or_an_end() {
        let hostile = "x\"\r\nBcc: a@b.example\r\n.\r\n--=_kwit\n.\n../ä";
        let attachment = MailAttachment {
            name: hostile.into(),
            extension: "pdf",
            media_type: "application/pdf",
            bytes: "%PDF".into(),
        };
        let message = compose(&Mail {
            id: "<1@seller.example>".to_owned(),
            date: jiff::Timestamp::UNIX_EPOCH,
            from: "a@seller.example".parse().unwrap(),
            from_name: Some(format!("{hostile}{}", "😀".repeat(500))),
            reply_to: None,
            to: "b@buyer.example".parse().unwrap(),
            subject: hostile.to_owned(),
            text: hostile.to_owned(),
            attachments: vec![attachment],
        });
        let (head, body) = message.split_once("\r\n\r\n").unwrap();
        assert!(!head.contains("\r\nBcc") && !body.contains("\r\n.\r\n"), "{message}");
        assert_eq!(body.lines().filter(|line| line.starts_with("--=_kwit")).count(), 3);
        assert!(body.contains("filename=\"x___Bcc__a_b_example_____--__kwit_______.pdf\""), "{body}");
        assert!(message.is_ascii() && message.lines().all(|line| line.len() < 998));
    }
}
