//! The number that KSeF gives an invoice: the seller's NIP, the day, a serial and a checksum.

use jiff::civil::Date;

use super::form::is_ksef_number;

pub(super) const MISTYPED: &str =
    "the KSeF number's last two characters do not match the rest; look for a typing mistake";

/// A KSeF number of the right form and checksum.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KsefNumber {
    pub text: String,
    pub seller: String,
    /// When KSeF received the invoice.
    pub day: Date,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BadKsefNumber {
    Form,
    Checksum,
}

impl KsefNumber {
    /// Reads it as people paste it: in either case, broken over lines, or with typographic dashes.
    pub fn read(typed: &str) -> Result<Self, BadKsefNumber> {
        let kept = typed.chars().filter(|c| !c.is_whitespace() && !matches!(c, '\u{200b}' | '\u{feff}'));
        let plain = |c: char| if matches!(c, '\u{2010}'..='\u{2015}' | '\u{2212}') { '-' } else { c };
        let text: String = kept.map(|c| plain(c).to_ascii_uppercase()).collect();
        let mut parts = text.split('-').filter(|_| is_ksef_number(&text));
        let (seller, day) = parts.next().zip(parts.next()).ok_or(BadKsefNumber::Form)?;
        let day = Date::strptime("%Y%m%d", day).map_err(|_| BadKsefNumber::Form)?;
        if has_wrong_checksum(&text) {
            return Err(BadKsefNumber::Checksum);
        }
        Ok(Self { seller: seller.to_owned(), day, text })
    }
}

/// For a number that an invoice quotes. The checksum is published for KSeF 2.0, which began in 2025, and the
/// earlier numbers in the Ministry's own examples do not have it.
pub(super) fn is_mistyped(number: &str) -> bool {
    let year = number.split('-').nth(1).and_then(|day| day.get(..4));
    year >= Some("2025") && has_wrong_checksum(number)
}

/// The checksum is a CRC-8 of the first 32 characters. The older, longer form is not judged.
fn has_wrong_checksum(number: &str) -> bool {
    let Some((body, stated)) = number.rsplit_once('-').filter(|(body, _)| body.len() == 32) else {
        return false;
    };
    let shift = |crc: u8, _| if crc & 0x80 == 0 { crc << 1 } else { (crc << 1) ^ 0x07 };
    u8::from_str_radix(stated, 16) != Ok(body.bytes().fold(0, |crc, byte| (0..8).fold(crc ^ byte, shift)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pasted_number_is_read_and_a_mistyped_one_is_not() {
        let read = KsefNumber::read(" 5265877635–20250826-\n0100001af629-af\u{a0}").unwrap();
        assert_eq!(
            (read.text.as_str(), read.seller.as_str(), read.day),
            ("5265877635-20250826-0100001AF629-AF", "5265877635", jiff::civil::date(2025, 8, 26))
        );
        assert_eq!(KsefNumber::read("5265877635-20250826-0100001AF692-AF"), Err(BadKsefNumber::Checksum));
        for text in
            ["", "yes", "FV/1", "5265877635-20250231-0100001AF629-AF", "żółć-20250826-0100001AF629-AF"]
        {
            assert_eq!(KsefNumber::read(text), Err(BadKsefNumber::Form), "{text}");
        }
    }
}
