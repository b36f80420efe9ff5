//! The Polish tax id.

const WEIGHTS: [u32; 9] = [6, 5, 7, 2, 3, 4, 5, 6, 7];

/// Whether `nip` is ten digits, the last of which is the check digit of the rest.
pub(crate) fn checks_out(nip: &str) -> bool {
    let digits = || nip.chars().filter_map(|c| c.to_digit(10));
    let sum: u32 = digits().zip(WEIGHTS).map(|(digit, weight)| digit * weight).sum();
    nip.len() == 10 && digits().nth(9) == Some(sum % 11)
}
