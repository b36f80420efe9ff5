//! The links behind an invoice's two QR codes.

use aws_lc_rs::{
    rand::SystemRandom,
    signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jiff::civil::Date;
use kwit_core::{Environment, Qr, Sha256, TaxId, connector::Material};

use super::auth::credential;

pub fn links(
    environment: Environment,
    seller: &TaxId,
    issue_date: Date,
    sha256: Sha256,
    offline_signer: Option<&Material>,
) -> Qr {
    let host = match environment {
        Environment::Sandbox | Environment::Test => "qr-test.ksef.mf.gov.pl",
        Environment::Demo => "qr-demo.ksef.mf.gov.pl",
        Environment::Production => "qr.ksef.mf.gov.pl",
    };
    let (nip, hash) = (seller.national(), BASE64_URL_SAFE_NO_PAD.encode(sha256.0));
    let code_two = |kind: &str, context: &str, serial: &str, sign: &dyn Fn(&[u8]) -> Option<Vec<u8>>| {
        let signed = format!("{host}/certificate/{kind}/{context}/{nip}/{serial}/{hash}");
        Some(format!("https://{signed}/{}", BASE64_URL_SAFE_NO_PAD.encode(sign(signed.as_bytes())?)))
    };
    let certificate = match offline_signer.map(credential::offline_signer) {
        Some(Some((context, signer))) => {
            code_two(context.kind, &context.value, &signer.serial_hex, &|link| signer.sign_link(link))
        }
        Some(None) if environment == Environment::Sandbox => {
            code_two("Nip", nip, &"0".repeat(16), &sign_for_show)
        }
        _ => None,
    };
    let day = issue_date.strftime("%d-%m-%Y");
    Qr { invoice: Some(format!("https://{host}/invoice/{nip}/{day}/{hash}")), certificate }
}

/// Signs with a key that is thrown away, so that the sandbox can show code II with no certificate.
fn sign_for_show(link: &[u8]) -> Option<Vec<u8>> {
    let key = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).ok()?;
    Some(key.sign(&SystemRandom::new(), link).ok()?.as_ref().to_vec())
}

#[cfg(test)]
mod tests {
    use kwit_core::Secret;
    use serde_json::json;

    use super::*;
    use crate::ksef::auth::fixtures::{Fixtures, KeyKind};

    const HASH: &str = "47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU";

    fn of(credential: serde_json::Value) -> Qr {
        let (seller, day) = (TaxId::new("PL9999999999"), jiff::civil::date(2026, 2, 1));
        links(Environment::Production, &seller, day, Sha256::of(b""), Some(&Secret::new(credential)))
    }

    #[test]
    fn without_an_offline_certificate_there_is_code_one_alone() {
        let invoice = Some(format!("https://qr.ksef.mf.gov.pl/invoice/9999999999/01-02-2026/{HASH}"));
        assert_eq!(of(json!({"nip": "9999999999", "token": "t"})), Qr { invoice, certificate: None });
    }

    #[test]
    fn the_sandbox_shows_code_two_for_offline_invoices_without_a_certificate() {
        let (seller, token) =
            (TaxId::new("PL9999999999"), Secret::new(json!({"nip": "9999999999", "token": "t"})));
        let code =
            |signer| links(Environment::Sandbox, &seller, Date::MAX, Sha256::of(b""), signer).certificate;
        assert!(
            code(Some(&token)).unwrap().contains("/certificate/Nip/9999999999/9999999999/0000000000000000/")
        );
        assert_eq!(code(None), None);
    }

    #[test]
    #[ignore = "needs openssl"]
    fn openssl_verifies_code_two() {
        for kind in [KeyKind::Rsa, KeyKind::P256] {
            let bench = Fixtures::with_certificate(kind);
            let qr = of(json!({"nip": "9999999999", "token": "t",
                "offline_certificate": bench.text("cert.pem"), "offline_private_key": bench.text("key.pem")}));
            let link = qr.certificate.unwrap();
            let (signed, signature) = link.strip_prefix("https://").unwrap().rsplit_once('/').unwrap();
            let expected = "qr.ksef.mf.gov.pl/certificate/Nip/9999999999/9999999999/01F20A5D352AE590";
            assert_eq!(signed, format!("{expected}/{HASH}"));

            let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).unwrap();
            let options = if let KeyKind::Rsa = kind {
                bench.write("signature", signature);
                "-sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:32"
            } else {
                let [r, s] =
                    [&signature[..32], &signature[32..]].map(|half| Sha256(half.try_into().unwrap()));
                bench
                    .write("pair", format!("asn1=SEQUENCE:pair\n[pair]\nr=INTEGER:0x{r}\ns=INTEGER:0x{s}\n"));
                bench.run("openssl asn1parse -genconf pair -out signature");
                ""
            };
            bench.run("openssl x509 -in cert.pem -pubkey -noout > public.pem");
            let verifies = |text: &str| {
                bench.write("text", text);
                bench.succeeds(&format!(
                    "openssl dgst -sha256 -verify public.pem {options} -signature signature text"
                ))
            };
            assert!(verifies(signed), "{kind:?}");
            assert!(!verifies(&format!("https://{signed}")));
        }
    }
}
