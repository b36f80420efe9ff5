//! The trial's made-up taxpayer: a random NIP, a self-signed seal, and its invoices.

use anyhow::{Context, Result};
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use kwit_core::{Channel, TaxId};
use kwit_documents::{example_json, read_nip};
use kwit_engine::{Format, IntakeOptions, NewCredential, Submission};
use rcgen::{CertificateParams, DistinguishedName, DnType, KeyPair, KeyUsagePurpose, date_time_ymd};
use serde_json::{Value, json};

const ORGANIZATION_IDENTIFIER: [u64; 4] = [2, 5, 4, 97];

pub struct Taxpayer {
    nip: String,
    certificate: String,
    key: String,
    today: Date,
}

impl Taxpayer {
    pub fn new() -> Result<Self> {
        // It begins like the examples' NIP. The rest is random, so that two trials do not meet.
        let mut candidates = std::iter::repeat_with(|| format!("999{:07}", fastrand::u32(..10_000_000)));
        let nip = candidates.find_map(|it| read_nip(&it).ok()).context("no NIP could be made")?;
        let today = TimeZone::get("Europe/Warsaw")?.to_datetime(Timestamp::now()).date();

        let mut subject = DistinguishedName::new();
        subject.push(DnType::CountryName, "PL");
        subject.push(DnType::OrganizationName, "Kwit trial");
        subject.push(DnType::from_oid(&ORGANIZATION_IDENTIFIER), format!("VATPL-{nip}"));
        subject.push(DnType::CommonName, "Kwit trial");
        let mut seal = CertificateParams::default();
        (seal.distinguished_name, seal.key_usages) = (subject, vec![KeyUsagePurpose::DigitalSignature]);
        let year = i32::from(today.year());
        (seal.not_before, seal.not_after) = (date_time_ymd(year - 1, 1, 1), date_time_ymd(year + 2, 1, 1));
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
        Ok(Self { nip, certificate: seal.self_signed(&key)?.pem(), key: key.serialize_pem(), today })
    }

    pub fn credential(&self) -> Result<NewCredential> {
        let Self { nip, certificate, key, .. } = self;
        Ok(serde_json::from_value(
            json!({"channel": Channel::PlKsef, "nip": nip, "certificate": certificate, "private_key": key}),
        )?)
    }

    pub fn invoice(&self, number: &str, options: IntakeOptions) -> Result<Submission> {
        let mut invoice: Value =
            serde_json::from_str(&example_json(number, self.today, &TaxId::new(&format!("PL{}", self.nip))))?;
        // So that two invoices with one number are different files, even within a second.
        invoice["lines"][0]["name"] = format!("Próba {}", fastrand::u32(..)).into();
        Ok(submission(&invoice, options))
    }

    pub fn cancellation(&self, number: &str, original: &str) -> Submission {
        let correction = json!({
            "channel": Channel::PlKsef,
            "number": number,
            "issue_date": self.today,
            "corrects": [{"number": original}],
            "correction": {"cancel": true},
        });
        submission(&correction, IntakeOptions::default())
    }
}

fn submission(invoice: &Value, options: IntakeOptions) -> Submission {
    Submission { bytes: invoice.to_string().into_bytes(), format: Format::Json, options, name: None }
}
