//! The Leitweg-ID, which addresses a German public buyer.

use crate::{en16931::checksums::mod_97, structure::is_digits};

/// What is wrong with a Leitweg-ID.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum BadLeitwegId {
    #[error(
        "a Leitweg-ID is 2 to 12 digits, optionally `-` and up to 30 letters or digits, then `-` and 2 digits"
    )]
    Form,
    #[error("a Leitweg-ID starts with a state, 01 to 16, or with 99 for the federation")]
    State,
    #[error("the check digits of this Leitweg-ID do not match; a character is mistyped")]
    CheckDigits,
}

/// Checks the form, the check digits and the state, in that order.
pub fn check_leitweg_id(id: &str) -> Result<(), BadLeitwegId> {
    let (address, check) = id.rsplit_once('-').ok_or(BadLeitwegId::Form)?;
    let (coarse, fine) = address.split_once('-').unwrap_or((address, "0"));
    let is_fine = (1..=30).contains(&fine.len()) && fine.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if !(is_digits(coarse, 2..=12) && is_fine && is_digits(check, 2..=2)) {
        Err(BadLeitwegId::Form)
    } else if mod_97(id.chars().filter(|c| *c != '-')) != Some(1) {
        Err(BadLeitwegId::CheckDigits)
    } else if !matches!(coarse[..2].parse(), Ok(1..=16 | 99)) {
        Err(BadLeitwegId::State)
    } else {
        Ok(())
    }
}
