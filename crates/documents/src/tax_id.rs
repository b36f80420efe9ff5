//! Checking a seller's id where a person types it, outside any invoice.
//!
//! Each function reads an id as a JSON invoice would, and gives it as that invoice would carry it.
//! An error is a whole sentence.

use kwit_core::TaxId;

use crate::{
    en16931::checksums::{is_cui, is_luhn, is_norwegian},
    fa3::nip,
    model::{TaxNumber, is_member_prefix, plain_tax_number},
    structure::is_digits,
};

const LONGEST: usize = 50;
/// Fewer digits than this make a word, not a number from some register.
const FEWEST_DIGITS: usize = 4;

/// The id of a seller from any country: a VAT id, or a tax or register number for one that has none.
pub fn read_seller_id(typed: &str) -> Result<TaxId, String> {
    let plain = plain_tax_number(typed);
    let digits = plain.bytes().filter(u8::is_ascii_digit).count();
    let (prefix, number) = plain.split_at_checked(2).unwrap_or_default();
    let is_number = number.starts_with(|c: char| c.is_ascii_digit());
    match prefix {
        "PL" if is_number => return read_nip(typed).map(|nip| TaxId::new(&format!("PL{nip}"))),
        "RO" if is_number => return read_cif(typed).map(|cif| TaxId::new(&format!("RO{cif}"))),
        // French platforms know a seller by its SIREN alone.
        "FR" if is_digits(number, 9..=9) => return read_siren(typed).map(|_| TaxId::new(&plain)),
        _ => {}
    }
    if digits < FEWEST_DIGITS || plain.len() > LONGEST {
        return Err(format!(
            "`{typed:.LONGEST$}` is not a tax id. Write a VAT id with its country in front, such as DE123456789."
        ));
    }
    match TaxNumber::eu_vat_id(typed) {
        // Monaco's companies have French VAT ids, with 000 where a SIREN would begin.
        Some(id) if prefix == "FR" && number.get(2..5) != Some("000") => read_siren(typed).map(|_| id),
        Some(id) => Ok(id),
        None if is_number && is_member_prefix(prefix) => {
            Err(format!("`{typed}` has the wrong length for a VAT id from {prefix}."))
        }
        None => Ok(TaxId::new(typed)),
    }
}

/// The same where no address or channel tells the country, so that ten bare digits are a NIP.
pub fn read_listed_id(typed: &str) -> Result<TaxId, String> {
    const OTHERWISE: &str = "If it is not Polish, put its country in front.";
    let plain = plain_tax_number(typed);
    if is_digits(&plain, 10..=10) {
        return read_nip(typed).map(|nip| TaxId::new(&nip)).map_err(|why| format!("{why} {OTHERWISE}"));
    }
    if is_digits(&plain, 9..=9) && !(is_luhn(&plain) || is_cui(&plain) || is_norwegian(&plain)) {
        return Err(format!("`{typed}` has nine digits, and a NIP has ten. {OTHERWISE}"));
    }
    read_seller_id(typed)
}

/// The ten digits of a Polish tax id.
pub fn read_nip(typed: &str) -> Result<String, String> {
    let nip = without_country(typed, "PL");
    if !is_digits(&nip, 10..=10) {
        return Err(format!("`{typed:.LONGEST$}` is not a NIP, which must be 10 digits."));
    }
    checked(nip::checks_out(&nip), nip, "NIP")
}

/// The id of a Polish taxpayer's branch, as a NIP, a hyphen and five digits.
pub fn read_internal_id(typed: &str) -> Result<String, String> {
    let id = without_country(typed, "PL");
    let Some((nip, branch)) = id.split_at_checked(10).filter(|_| is_digits(&id, 15..=15)) else {
        return Err(format!("`{typed:.LONGEST$}` is not an internal id: a NIP, a hyphen and 5 digits."));
    };
    checked(nip::internal_id_checks_out(&id), format!("{}-{branch}", read_nip(nip)?), "internal id")
}

/// The digits of a Romanian tax id. An invoice only gets a warning for a wrong check digit, so that
/// ANAF's own examples pass. A real seller's must be right, or ANAF rejects all that it sends.
pub fn read_cif(typed: &str) -> Result<String, String> {
    let cif = without_country(typed, "RO");
    if !is_digits(&cif, 2..=13) {
        return Err(format!("`{typed:.LONGEST$}` is not a CIF, which must be 2 to 13 digits."));
    }
    // A person's number has 13 digits, and stands in for the CIF.
    checked(cif.len() == 13 || is_cui(&cif), cif, "CIF")
}

/// The nine digits of a French company's SIREN. It may be typed as a part of a VAT id or a SIRET.
pub fn read_siren(typed: &str) -> Result<String, String> {
    let id = without_country(typed, "FR");
    let siren = match id.len() {
        11 if plain_tax_number(typed).starts_with("FR") => id.get(2..),
        14 if is_digits(&id, 14..=14) => id.get(..9),
        _ => Some(id.as_str()),
    };
    match siren.filter(|siren| is_digits(siren, 9..=9)) {
        Some(siren) => checked(is_luhn(siren), siren.to_owned(), "SIREN"),
        None => Err(format!("`{typed:.LONGEST$}` is not a SIREN, which must be nine digits.")),
    }
}

fn without_country(typed: &str, country: &str) -> String {
    let plain = plain_tax_number(typed);
    plain.strip_prefix(country).unwrap_or(&plain).to_owned()
}

fn checked(fits: bool, id: String, kind: &str) -> Result<String, String> {
    if fits {
        Ok(id)
    } else {
        Err(format!("{id} is not a valid {kind}: its last digit does not fit the others."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_read_as_letterheads_print_them() {
        for (typed, read) in [
            ("be 0999.999.922", "BE0999999922"),
            ("NIP: 999-999-99-99", "9999999999"),
            ("pl 999 999 99 99", "PL9999999999"),
            ("GR 123456789", "EL123456789"),
            ("ATU12345678", "ATU12345678"),
            ("FR 40 999 999 998", "FR40999999998"),
            ("FR999999998", "FR999999998"),
            ("999 999 998", "999999998"),
            ("ro 1234565", "RO1234565"),
            ("RO1900101123456", "RO1900101123456"),
            ("CHE-123.456.789 MWST", "CHE123.456.789MWST"),
            ("201/113/40209", "201/113/40209"),
            ("HRB 12345", "HRB12345"),
        ] {
            assert_eq!(read_listed_id(typed), Ok(TaxId::new(read)), "{typed}");
        }
        assert_eq!(read_siren("999 999 998 00012").unwrap(), "999999998");
        assert_eq!(read_internal_id("PL 7243438295 85299").unwrap(), "7243438295-85299");
    }

    #[test]
    fn what_is_mistyped_is_refused() {
        let long = "1".repeat(51);
        let wrong =
            ["", "hello world", "Deutschland", "ż", "aż1", "DE12345678", "9999999998", "999999990", &long];
        for typed in wrong.into_iter().chain(["PL9999999998", "PL999999999", "RO1234567", "FR40999999999"]) {
            assert!(read_listed_id(typed).is_err(), "{typed}");
        }
        assert!(read_internal_id("9999999999-00012").unwrap_err().contains("last digit"));
    }
}
