//! The check digits of identifiers.

use crate::structure::is_digits;

/// ISO 7064 MOD 97-10, in which a letter counts as 10 to 35.
pub(super) fn mod_97(mut text: impl Iterator<Item = char>) -> Option<u32> {
    text.try_fold(0, |rest, c| {
        c.to_digit(36).map(|value| (rest * if value < 10 { 10 } else { 100 } + value) % 97)
    })
}

pub(crate) fn is_iban(text: &str) -> bool {
    let iban: Vec<char> = text.chars().filter(|c| !c.is_whitespace()).take(35).collect();
    (4..=34).contains(&iban.len())
        && iban[..2].iter().all(char::is_ascii_uppercase)
        && iban[2..4].iter().all(char::is_ascii_digit)
        && mod_97(iban[4..].iter().chain(&iban[..4]).copied()) == Some(1)
}

/// Adds up the digits, each changed by `weigh` according to its place from the right.
fn weighted(text: &str, weigh: impl Fn(u64, u64) -> u64) -> u64 {
    text.bytes().rev().zip(0..).map(|(digit, place)| weigh(u64::from(digit - b'0'), place)).sum()
}

pub(super) fn is_gln(text: &str) -> bool {
    is_digits(text, 1..=usize::MAX)
        && weighted(text, |digit, place| digit * (1 + place % 2 * 2)).is_multiple_of(10)
}

pub(crate) fn is_norwegian(text: &str) -> bool {
    let weigh = |digit, place| if place == 0 { digit } else { digit * (2 + (place - 1) % 6) };
    is_digits(text, 9..=9) && text != "000000000" && weighted(text, weigh).is_multiple_of(11)
}

pub(super) fn is_swedish(text: &str) -> bool {
    is_digits(text, 10..=10) && is_luhn(text)
}

pub(crate) fn is_luhn(text: &str) -> bool {
    let luhn = |digit, place| if place % 2 == 0 { digit } else { digit * 2 % 10 + digit / 5 };
    is_digits(text, 1..=usize::MAX) && weighted(text, luhn).is_multiple_of(10)
}

pub(super) fn is_belgian(text: &str) -> bool {
    is_digits(text, 10..=10) && mod_97(text[..8].chars()).map(|rest| 97 - rest) == text[8..].parse().ok()
}

pub(super) fn is_australian(text: &str) -> bool {
    let weigh = |digit, place| if place == 10 { (digit + 88) * 10 } else { digit * (19 - 2 * place) };
    is_digits(text, 11..=11) && weighted(text, weigh).is_multiple_of(89)
}

pub(super) fn is_greek(text: &str) -> bool {
    is_digits(text, 9..=9)
        && text[8..].parse() == Ok(weighted(&text[..8], |digit, place| digit * (2 << place)) % 11 % 10)
}

/// A Romanian tax number. Its key is lined up with the right end of the digits before the last.
pub(crate) fn is_cui(text: &str) -> bool {
    const KEY: [u64; 9] = [7, 5, 3, 2, 1, 7, 5, 3, 2];
    is_digits(text, 2..=10) && {
        let (body, check) = text.split_at(text.len() - 1);
        check.parse() == Ok(weighted(body, |digit, place| digit * KEY[8 - place as usize]) * 10 % 11 % 10)
    }
}
