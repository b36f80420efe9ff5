//! The Polish tax id.

const WEIGHTS: [u32; 9] = [6, 5, 7, 2, 3, 4, 5, 6, 7];

/// Whether `nip` is ten digits, the last of which is the check digit of the rest.
pub(crate) fn checks_out(nip: &str) -> bool {
    let digits = || nip.chars().filter_map(|c| c.to_digit(10));
    let sum: u32 = digits().zip(WEIGHTS).map(|(digit, weight)| digit * weight).sum();
    nip.len() == 10 && digits().nth(9) == Some(sum % 11)
}

/// Whether the last of an internal id's 15 digits is the sum of the others, weighted 1, 3, 1, 3…, mod 10.
pub(crate) fn internal_id_checks_out(id: &str) -> bool {
    let digits = || id.chars().filter_map(|c| c.to_digit(10));
    let sum: u32 =
        digits().take(14).zip([1, 3].into_iter().cycle()).map(|(digit, weight)| digit * weight).sum();
    digits().nth(14) == Some(sum % 10)
}
