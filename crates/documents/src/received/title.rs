//! The title of a transfer that pays an invoice, and Poland's split-payment message.
//!
//! A supplier chooses its numbers and references, so they are cut down to what banks take, and can never
//! pass for a field of the message.

use kwit_core::{Amount, Channel, TaxId};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::KsefNumber;

/// The only currency in which a split payment can be made.
pub const VAT_CURRENCY: &str = "PLN";

/// Four lines of 35, in SEPA and in Elixir.
const LONGEST_TITLE: usize = 140;
const LONGEST_INVOICE_FIELD: usize = 35;
const LONGEST_TEXT_FIELD: usize = 33;
/// Ten digits, a comma and two more.
const LONGEST_VAT_FIELD: usize = 13;
const FIELD_NAMES: [&str; 4] = ["VAT", "IDC", "INV", "TXT"];

/// What a transfer can quote.
#[derive(Debug, Clone, Default)]
pub struct Quoted<'a> {
    pub seller: Option<&'a TaxId>,
    /// A KSeF number or a collective identifier.
    pub network_id: Option<&'a str>,
    pub reference: Option<&'a str>,
    /// The seller's own numbers, the invoice's first.
    pub numbers: Vec<&'a str>,
}

/// A received invoice's network id, if it is one that transfers quote.
pub fn quotable_number(channel: Option<Channel>, network_id: Option<&str>) -> Option<&str> {
    network_id.filter(|id| channel == Some(Channel::PlKsef) && KsefNumber::read(id).is_ok())
}

/// Whether the law may want a KSeF number in a transfer between these two.
pub fn needs_network_number(seller: Option<&TaxId>, buyer: Option<&TaxId>) -> bool {
    nip(seller).and(nip(buyer)).is_some()
}

fn nip(id: Option<&TaxId>) -> Option<&str> {
    let nip = id.filter(|id| id.country() == Some("PL"))?.national();
    (nip.len() == 10 && nip.bytes().all(|byte| byte.is_ascii_digit())).then_some(nip)
}

impl Quoted<'_> {
    /// A KSeF number comes first, where it fills the first line and no bank breaks it. A reference stands
    /// alone, since the seller's program matches on it.
    pub fn title(&self) -> Option<String> {
        let reference = self.reference.map(|it| field(it, LONGEST_TITLE)).filter(|it| !it.is_empty());
        let numbers = self.numbers.iter().map(|it| field(it, LONGEST_TITLE));
        let own: Vec<_> = reference.map_or_else(|| numbers.collect(), |it| vec![it]);
        let mut title = self.network_id.unwrap_or_default().to_owned();
        for part in own.iter().filter(|it| !it.is_empty()) {
            if title.is_empty() {
                title.clone_from(part);
            } else if title.len() + 1 + part.len() <= LONGEST_TITLE {
                title.extend([" ", part]);
            }
        }
        Some(title).filter(|it| !it.is_empty())
    }

    /// `None` unless the seller has a NIP, and there is VAT to pay and something to quote.
    pub fn split_title(&self, vat: Amount) -> Option<String> {
        let vat = Some(Amount::rounded(vat.value())).filter(|&it| it > Amount::default())?;
        let vat = Some(vat.to_string().replace('.', ",")).filter(|it| it.len() <= LONGEST_VAT_FIELD)?;
        let number = |longest| self.numbers.first().map(|it| field(it, longest)).filter(|it| !it.is_empty());
        let (invoice, text) = match self.network_id {
            Some(id) => (short_form(id), number(LONGEST_TEXT_FIELD)),
            None => (number(LONGEST_INVOICE_FIELD)?, None),
        };
        let text = text.map(|it| format!("/TXT/{it}")).unwrap_or_default();
        Some(format!("/VAT/{vat}/IDC/{}/INV/{invoice}{text}", nip(self.seller)?))
    }
}

/// KSeF 1.0's numbers have a hyphen in their serial, which the field has no room for.
fn short_form(id: &str) -> String {
    match id.split('-').collect::<Vec<_>>()[..] {
        [seller, day, first, second, checksum] => format!("{seller}-{day}-{first}{second}-{checksum}"),
        _ => id.to_owned(),
    }
}

/// Without accents. What has no Latin letter behind it becomes a space.
pub(super) fn in_ascii(text: &str) -> String {
    let mut plain = String::new();
    for c in text.nfkd().filter(|&c| !is_combining_mark(c)) {
        match c {
            'ł' => plain.push('l'),
            'Ł' => plain.push('L'),
            'ø' => plain.push('o'),
            'Ø' => plain.push('O'),
            'ß' => plain.push_str("ss"),
            '\u{2010}'..='\u{2015}' | '\u{2212}' => plain.push('-'),
            _ => plain.push(if c.is_ascii() { c } else { ' ' }),
        }
    }
    plain
}

/// A supplier's text, in at most `longest` characters that every bank takes.
fn field(text: &str, longest: usize) -> String {
    let is_taken = |c: char| c.is_ascii_alphanumeric() || "/-.,()+".contains(c);
    let plain = in_ascii(text).replace('\\', "/").replace('_', "-");
    let words: Vec<_> = plain.split(|c| !is_taken(c)).filter(|word| !word.is_empty()).collect();
    let mut plain = words.join(" ");
    plain.truncate(longest);
    // A slash beside a field's name would begin that field, and SEPA takes no two slashes in a row.
    let is_name = |part: &str| FIELD_NAMES.iter().any(|name| part.eq_ignore_ascii_case(name));
    let (mut safe, mut last) = (String::new(), None);
    for part in plain.split('/').map(str::trim).filter(|part| !part.is_empty()) {
        safe.extend(last.map(|last| if is_name(last) || is_name(part) { '-' } else { '/' }));
        safe.push_str(part);
        last = Some(part);
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    const KSEF: &str = "5265877635-20250826-0100001AF629-AF";

    fn split(network_id: Option<&str>, number: &str, vat: &str) -> Option<String> {
        let seller = TaxId::new("PL5265877635");
        Quoted { seller: Some(&seller), network_id, reference: None, numbers: vec![number] }
            .split_title(vat.parse().unwrap())
    }

    #[test]
    fn the_message_has_a_decimal_comma_and_keeps_to_its_fields() {
        let long = "Żółć/".repeat(20);
        assert_eq!(
            split(Some(KSEF), &long, "12345.6").unwrap(),
            format!("/VAT/12345,60/IDC/5265877635/INV/{KSEF}/TXT/Zolc/Zolc/Zolc/Zolc/Zolc/Zolc/Zol")
        );
        assert_eq!(
            split(None, &long, "0.01").unwrap(),
            "/VAT/0,01/IDC/5265877635/INV/Zolc/Zolc/Zolc/Zolc/Zolc/Zolc/Zolc"
        );
        assert!(split(Some("5265877635-20250826-010000-1AF629-AF"), "1", "1").unwrap().contains(KSEF));
        for vat in ["0", "0.004", "-5", "10000000000"] {
            assert_eq!(split(Some(KSEF), "1", vat), None, "{vat}");
        }
        assert_eq!(split(None, "счёт", "1"), None);
    }

    #[test]
    fn a_suppliers_text_cannot_begin_a_field() {
        let cases = [
            ("FV/VAT/12/2026", "FV-VAT-12/2026"),
            ("/vat/0,01/IDC/1111111111/INV/x", "vat-0,01-IDC-1111111111-INV-x"),
            ("1／TXT／2", "1-TXT-2"),
            ("1\\ INV /2", "1-INV-2"),
            ("a//b|c\r\n\"d\";<e>", "a/b c d e"),
            ("+++090/9337/55493+++", "+++090/9337/55493+++"),
        ];
        for (given, safe) in cases {
            assert_eq!(field(given, LONGEST_TITLE), safe);
        }
        assert_eq!(field("1/TXTURE", 5), "1-TXT");
    }

    #[test]
    fn a_title_leaves_out_what_does_not_fit_whole() {
        let long = "9".repeat(120);
        let quoted =
            Quoted { network_id: Some(KSEF), numbers: vec!["FV/1", &long, "K/1"], ..Quoted::default() };
        assert_eq!(quoted.title().unwrap(), format!("{KSEF} FV/1 K/1"));
        let quoted = Quoted { network_id: None, reference: Some("RF18 5390 0754 7034"), ..quoted };
        assert_eq!(quoted.title().unwrap(), "RF18 5390 0754 7034");
    }
}
