//! Identifiers and addresses that must have a certain shape.

use std::ops::RangeInclusive;

use crate::{
    structure::{Kind, Value, is_digits},
    xml::is_space,
};

pub const NIP: Value = Value::verbatim(Kind::Pattern(
    is_nip,
    "a NIP: 10 digits with no `PL`, hyphens or spaces, that do not start with 0 or have 00 as the next two",
));

pub const INTERNAL_ID: Value = Value::of(Kind::Pattern(
    |id| id.split_once('-').is_some_and(|(nip, unit)| is_nip(nip) && is_digits(unit, 5..=5)),
    "a NIP, a hyphen and 5 digits",
));

pub const VAT_NUMBER: Value = Value::verbatim(Kind::Pattern(
    |number| is_made_of(number, 1..=12, |b| is_capital_or_digit(b) || b"+*".contains(b)),
    "1 to 12 capital letters, digits, `+` or `*`",
));

pub const KRS: Value = Value::verbatim(Kind::Pattern(|number| is_digits(number, 10..=10), "10 digits"));

pub const REGON: Value = Value::verbatim(Kind::Pattern(
    |number| is_digits(number, 9..=9) || is_digits(number, 14..=14),
    "9 or 14 digits",
));

pub const BIC: Value = Value::verbatim(Kind::Pattern(
    |bic| {
        matches!(bic.len(), 8 | 11)
            && bic.bytes().all(|b| is_capital_or_digit(&b))
            && bic.bytes().take(6).all(|b| b.is_ascii_uppercase())
    },
    "a BIC: 6 capital letters, then 2 or 5 capital letters or digits",
));

pub const EMAIL: Value = Value::of(Kind::Pattern(
    |email| {
        email.chars().count() <= 255 && email.match_indices('@').any(|(at, _)| at > 0 && at + 1 < email.len())
    },
    "an e-mail address of at most 255 characters",
));

pub const KSEF_NUMBER: Value =
    Value::of(Kind::Pattern(is_ksef_number, "a KSeF number, such as 9999999999-20261201-0123456789AB-CD"));

pub const PAYMENT_ID: Value = Value::of(Kind::Pattern(is_payment_id, "3 digits, then 10 letters or digits"));

pub const PAYMENT_LINK: Value = Value::of(Kind::Pattern(
    is_payment_link,
    "an http or https link of at most 512 characters, whose query has `IPKSeF=`, 3 digits and 10 letters or digits",
));

fn is_made_of(text: &str, length: RangeInclusive<usize>, allowed: fn(&u8) -> bool) -> bool {
    length.contains(&text.len()) && text.as_bytes().iter().all(allowed)
}

fn is_capital_or_digit(b: &u8) -> bool {
    b.is_ascii_uppercase() || b.is_ascii_digit()
}

/// The first three digits name a tax office.
fn is_nip(nip: &str) -> bool {
    is_digits(nip, 10..=10) && !nip.starts_with('0') && &nip[1..3] != "00"
}

pub fn is_ksef_number(number: &str) -> bool {
    let is_hex = |text, length| is_made_of(text, length..=length, |b| matches!(b, b'0'..=b'9' | b'A'..=b'F'));
    // Numbers from the first KSeF have a hyphen in the middle of the serial.
    let (seller, day, check) = match *number.splitn(6, '-').collect::<Vec<_>>() {
        [seller, day, serial, check] if is_hex(serial, 12) => (seller, day, check),
        [seller, day, high, low, check] if is_hex(high, 6) && is_hex(low, 6) => (seller, day, check),
        _ => return false,
    };
    let digits = seller.trim_start_matches(|c: char| c.is_ascii_uppercase());
    let is_foreign = is_digits(digits, 7..=7) || (is_digits(digits, 9..=9) && seller.starts_with('M'));
    let is_day = is_digits(day, 8..=8)
        && &day[..4] >= "2020"
        && ("01"..="12").contains(&&day[4..6])
        && ("01"..="31").contains(&&day[6..]);
    (is_nip(seller) || (is_foreign && seller.len() == 10)) && is_day && is_hex(check, 2)
}

fn is_payment_id(id: &str) -> bool {
    is_made_of(id, 13..=13, u8::is_ascii_alphanumeric) && is_digits(&id[..3], 3..=3)
}

fn is_payment_link(link: &str) -> bool {
    let address = link.split_once('#').map_or(link, |(address, _)| address);
    let rest = address.strip_prefix("https://").or_else(|| address.strip_prefix("http://"));
    let Some((place, query)) = rest.and_then(|rest| rest.split_once('?')) else {
        return false;
    };
    let authority = place.split_once('/').map_or(place, |(authority, _)| authority);
    let (host, port) = authority.split_once(':').unwrap_or((authority, "443"));
    let is_label = |label: &str| {
        !label.starts_with('-')
            && is_made_of(label, 1..=usize::MAX, |b| b.is_ascii_alphanumeric() || *b == b'-')
    };
    let is_host = host.rsplit_once('.').is_some_and(|(labels, top)| {
        labels.split('.').all(is_label) && is_made_of(top, 2..=usize::MAX, u8::is_ascii_alphabetic)
    });
    link.chars().count() <= 512
        && !address.contains(is_space)
        && is_host
        && is_digits(port, 1..=5)
        && query.split('&').any(|pair| pair.strip_prefix("IPKSeF=").is_some_and(is_payment_id))
}
