//! Invoices to send, and their sellers.

use jiff::civil::Date;
use kwit_engine::NewCredential;
use serde_json::json;

const TEMPLATE: &str = include_str!("../templates/fa3/domestic.xml");

/// A valid FA(3) invoice. `seller` is a NIP.
pub fn fa3(seller: &str, number: &str, issue_date: Date) -> Vec<u8> {
    TEMPLATE
        .replace("9999999999", seller)
        .replace("FV/101/12/2026", number)
        .replace("<P_1>2026-12-21", &format!("<P_1>{issue_date}"))
        .into_bytes()
}

/// A different valid NIP for each `index`.
pub fn nip(index: usize) -> String {
    let with_check_digit = |stem: u32| {
        let stem = stem.to_string();
        let sum: u32 = stem
            .bytes()
            .zip([6, 5, 7, 2, 3, 4, 5, 6, 7])
            .map(|(digit, weight)| u32::from(digit - b'0') * weight)
            .sum();
        (sum % 11 < 10).then(|| format!("{stem}{}", sum % 11))
    };
    (777_000_000..).filter_map(with_check_digit).nth(index).unwrap()
}

/// A KSeF number of the right form and checksum, which KSeF never gave out. `seller` is a NIP.
pub fn invented_ksef_number(seller: &str, day: Date) -> String {
    let body = format!("{seller}-{}-0123456789AB", day.strftime("%Y%m%d"));
    let shift = |crc: u8, _| (crc << 1) ^ ((crc >> 7) * 7);
    format!("{body}-{:02X}", body.bytes().fold(0, |crc, byte| (0..8).fold(crc ^ byte, shift)))
}

/// A KSeF token that the sandbox takes for the NIP `seller`.
pub fn token_credential(seller: &str) -> NewCredential {
    serde_json::from_value(json!({"channel": "PL-KSEF", "nip": seller, "token": "sandbox"})).unwrap()
}

/// A certificate that passes for KSeF's Offline kind, and its key.
pub fn offline_pem(last_year: i32) -> (String, String) {
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
    let mut params = rcgen::CertificateParams::default();
    params.not_after = rcgen::date_time_ymd(last_year, 2, 3);
    params.serial_number = Some(0x01F2_0A5D_352A_E590.into());
    params.key_usages = vec![rcgen::KeyUsagePurpose::ContentCommitment];
    // Without this, no extension is written.
    params.is_ca = rcgen::IsCa::ExplicitNoCa;
    (params.self_signed(&key).unwrap().pem(), key.serialize_pem())
}
