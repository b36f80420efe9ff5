//! Whom a certificate names.

use std::collections::BTreeMap;

use x509_parser::x509::X509Name;

use super::permissions::{Holder, HolderKind};
use super::refusal::{KsefRefusal, exception};

/// The attributes that KSeF copies into its own certificates, by their names in its API.
pub(super) type Subject = BTreeMap<String, String>;

/// Each attribute's name, and the last number of its OID under 2.5.4.
pub(super) const ATTRIBUTES: [(&str, u64); 8] = [
    ("commonName", 3),
    ("surname", 4),
    ("serialNumber", 5),
    ("countryName", 6),
    ("organizationName", 10),
    ("givenName", 42),
    ("uniqueIdentifier", 45),
    ("organizationIdentifier", 97),
];

pub(super) fn read(name: &X509Name) -> Subject {
    let value = |(attribute, arc): (&str, u64)| {
        let found =
            name.iter_attributes().find(|it| it.attr_type().to_id_string() == format!("2.5.4.{arc}"))?;
        Some((attribute.to_owned(), found.as_str().ok()?.to_owned()))
    };
    ATTRIBUTES.into_iter().filter_map(value).collect()
}

/// The holder, and whether it is a seal. `None` if the subject has no NIP or PESEL.
pub(super) fn holder(subject: &Subject) -> Result<Option<(Holder, bool)>, KsefRefusal> {
    // An attribute may list several ids, as in `VATPL-… NTRPL-…`.
    let id = |attribute: &str, marks: &[&str], kind, length: usize| {
        let value = subject.get(attribute)?;
        let (_, rest) = marks.iter().find_map(|mark| value.split_once(mark))?;
        let digits = rest.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?;
        (digits.len() == length).then(|| Holder { kind, value: digits.to_owned() })
    };
    let person = id("serialNumber", &["TINPL", "NIP"], HolderKind::Nip, 10);
    if let Some(person) = person.or_else(|| id("serialNumber", &["PNOPL", "PESEL"], HolderKind::Pesel, 11)) {
        return Ok(Some((person, false)));
    }
    let company = id("organizationIdentifier", &["VATPL"], HolderKind::Nip, 10);
    if company.is_some() && (subject.contains_key("surname") || subject.contains_key("givenName")) {
        return Err(exception(21115, "A seal must bear no given name or surname."));
    }
    Ok(company.map(|company| (company, true)))
}
