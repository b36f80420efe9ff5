//! Whom a login acts for.

use kwit_core::TaxId;

use crate::{
    credential_values::CredentialValues,
    ksef::spec::{CONTEXT, INTERNAL_ID, NIP, NIP_VAT_UE},
};

#[derive(Clone)]
pub struct Context {
    /// KSeF's word, such as `Nip`.
    pub kind: &'static str,
    pub value: String,
    /// The NIP that it begins with. Kwit counts the calls of all contexts with one NIP together.
    pub taxpayer: TaxId,
}

impl Context {
    /// The one that the credential logs in under.
    pub fn read(values: CredentialValues<'_>) -> Result<Self, String> {
        let own = Self::of_seller(values)?;
        match values.text(&CONTEXT) {
            None => Ok(own),
            Some(text) if own.kind == "Nip" => Self::of_any_kind(&text),
            Some(_) => {
                Err("`context` goes with `nip`, and not with `internal_id` or `nip_vat_ue`".to_owned())
            }
        }
    }

    pub fn of_any_kind(text: &str) -> Result<Self, String> {
        let expected = "`context` must be a NIP, an internal id, or a NIP with an EU VAT number";
        match TaxId::new(text).as_str().trim_start_matches("PL").get(10..).unwrap_or_default() {
            "" => Self::parse(text, "Nip", str::is_empty, expected),
            rest if is_digits(rest, 5) => Self::internal_id(text),
            _ => Self::parse(text, "NipVatUe", is_eu_vat_number, expected),
        }
    }

    pub fn of_seller(values: CredentialValues<'_>) -> Result<Self, String> {
        match (values.text(&INTERNAL_ID), values.text(&NIP_VAT_UE)) {
            (Some(id), _) => Self::internal_id(&id),
            (_, Some(id)) => Self::nip_vat_ue(&id),
            _ => Self::nip(&values.required(&NIP)?),
        }
    }

    pub fn nip(text: &str) -> Result<Self, String> {
        Self::parse(text, "Nip", str::is_empty, "`nip` must be 10 digits")
    }

    pub fn internal_id(text: &str) -> Result<Self, String> {
        let expected = "`internal_id` must be a NIP, a hyphen and 5 digits";
        Self::parse(text, "InternalId", |rest| is_digits(rest, 5), expected)
    }

    pub fn nip_vat_ue(text: &str) -> Result<Self, String> {
        let expected = "`nip_vat_ue` must be a NIP, a hyphen and an EU VAT number with its country";
        Self::parse(text, "NipVatUe", is_eu_vat_number, expected)
    }

    /// Every kind of context begins with a NIP. `fits` checks what follows it.
    fn parse(text: &str, kind: &'static str, fits: fn(&str) -> bool, expected: &str) -> Result<Self, String> {
        let id = TaxId::new(text);
        let id = id.as_str().strip_prefix("PL").unwrap_or(id.as_str());
        let (nip, rest) = id.split_at_checked(10).unwrap_or((id, ""));
        if !fits(rest) || !is_digits(nip, 10) {
            return Err(expected.to_owned());
        }
        if !has_nip_checksum(nip) {
            return Err(format!("{nip} is not a valid NIP: its last digit does not fit the others"));
        }
        let value = if rest.is_empty() { nip.to_owned() } else { format!("{nip}-{rest}") };
        Ok(Self { kind, value, taxpayer: TaxId::new(&format!("PL{nip}")) })
    }
}

fn is_digits(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|b| b.is_ascii_digit())
}

fn is_eu_vat_number(text: &str) -> bool {
    (4..=14).contains(&text.len())
        && text.bytes().take(2).all(|b| b.is_ascii_uppercase())
        && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"+*".contains(&b))
}

fn has_nip_checksum(nip: &str) -> bool {
    let mut digits = nip.chars().filter_map(|c| c.to_digit(10));
    let sum: u32 =
        [6, 5, 7, 2, 3, 4, 5, 6, 7].iter().zip(&mut digits).map(|(weight, digit)| weight * digit).sum();
    digits.next() == Some(sum % 11)
}
