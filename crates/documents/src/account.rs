//! The check digits of a bank account.

use kwit_core::plain_account;

use crate::en16931::checksums::is_iban;

pub(crate) const MISTYPED: &str = "the account number's check digits are wrong; look for a typing mistake";

/// Norway's.
const SHORTEST_IBAN: usize = 15;

/// Judges IBANs, and Polish numbers of 26 digits, which are IBANs without their `PL`.
pub(crate) fn is_mistyped(number: &str) -> bool {
    let plain = plain_account(number);
    let begins_as_iban = matches!(plain.as_bytes(), [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9', ..]);
    begins_as_iban && plain.len() >= SHORTEST_IBAN && !is_iban(&plain)
}
