//! References and KSeF numbers. Each ends in the id of its row, so finding one needs no index.

use super::calendar;
use crate::moment::Moment;
use crate::store::Tx;

/// `kind` is KSeF's two letters, such as `SO` for an online session.
pub(super) fn reference(tx: &Tx, kind: &str, at: Moment, id: i64) -> String {
    let noise = hex::encode_upper(&tx.derive(&format!("{kind} {id}")).as_ref()[..5]);
    checked(format!("{}-{kind}-{noise}-{id:010X}", date(at)))
}

pub(super) fn ksef_number(tx: &Tx, seller: &str, at: Moment, id: i64) -> String {
    let noise = hex::encode_upper(&tx.derive(&format!("number {id}")).as_ref()[..2]);
    checked(format!("{seller}-{}-{noise}{id:08X}", date(at)))
}

pub(super) fn collective_identifier(tx: &Tx, seller: &str, at: Moment, id: i64) -> String {
    let noise = hex::encode_upper(&tx.derive(&format!("identifier {id}")).as_ref()[..2]);
    checked(format!("{seller}-IZ{:.6}-{noise}{id:08X}", date(at)))
}

/// The row that a reference or a KSeF number points at. The caller compares the rest.
pub(super) fn row(name: &str) -> Option<i64> {
    let (body, _checksum) = name.rsplit_once('-')?;
    i64::from_str_radix(body.get(body.len().checked_sub(8)?..)?, 16).ok()
}

pub(super) fn is_nip(text: &str) -> bool {
    text.len() == 10
        && text.bytes().all(|byte| byte.is_ascii_digit())
        && !text.starts_with('0')
        && &text[1..3] != "00"
}

pub(super) fn nip_adds_up(nip: &str) -> bool {
    let digits: Vec<u32> = nip.chars().filter_map(|digit| digit.to_digit(10)).collect();
    let sum: u32 = digits.iter().zip([6, 5, 7, 2, 3, 4, 5, 6, 7]).map(|(digit, weight)| digit * weight).sum();
    digits.len() == 10 && sum % 11 == digits[9]
}

pub(super) fn internal_id_adds_up(id: &str) -> bool {
    let digits: Vec<u32> = id.chars().filter_map(|digit| digit.to_digit(10)).collect();
    let sum: u32 =
        digits.iter().take(14).zip([1, 3].iter().cycle()).map(|(digit, weight)| digit * weight).sum();
    digits.len() == 15 && id.get(..10).is_some_and(nip_adds_up) && sum % 10 == digits[14]
}

fn date(at: Moment) -> String {
    let day = calendar::day(at);
    format!("{:04}{:02}{:02}", day.year(), day.month(), day.day())
}

/// Appends the CRC-8 with polynomial 0x07.
fn checked(text: String) -> String {
    let step = |crc: u8, _| if crc & 0x80 == 0 { crc << 1 } else { (crc << 1) ^ 0x07 };
    let crc = text.bytes().fold(0, |crc, byte| (0..8).fold(crc ^ byte, step));
    format!("{text}-{crc:02X}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_checksum_matches_published_numbers() {
        for number in ["5265877635-20250826-0100001AF629-AF", "5265877635-20250626-010080DD2B5E-26"] {
            assert_eq!(super::checked(number[..32].to_owned()), number);
        }
    }
}
