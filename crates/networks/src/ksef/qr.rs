//! The links behind an invoice's two QR codes.

use aws_lc_rs::{
    rand::SystemRandom,
    signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jiff::{Timestamp, civil::Date};
use kwit_core::{
    Environment, Qr, Sha256, TaxId,
    connector::{Codes, Material, OfflineSigner},
};

use super::{
    Ksef,
    auth::credential::{self, Context},
};
use crate::signer::Signer;

/// Makes QR code II.
struct CodeTwo {
    environment: Environment,
    /// `None` only in the sandbox.
    certificate: Option<(Context, Signer)>,
}

impl Codes for Ksef {
    fn offline_signer(&self, material: &Material) -> Option<Box<dyn OfflineSigner>> {
        offline_signer(self.environment, material)
    }

    fn links(&self, seller: &TaxId, day: Date, sha256: Sha256, signer: Option<&dyn OfflineSigner>) -> Qr {
        let certificate = signer.and_then(|signer| signer.link(seller, sha256));
        Qr { certificate, ..of_filed(self.environment, seller, day, sha256) }
    }
}

/// Code I alone.
pub fn of_filed(environment: Environment, seller: &TaxId, issue_date: Date, sha256: Sha256) -> Qr {
    let (nip, hash) = (seller.national(), BASE64_URL_SAFE_NO_PAD.encode(sha256.0));
    let link =
        format!("https://{}/invoice/{nip}/{}/{hash}", host(environment), issue_date.strftime("%d-%m-%Y"));
    Qr { invoice: Some(link), certificate: None }
}

fn offline_signer(environment: Environment, material: &Material) -> Option<Box<dyn OfflineSigner>> {
    let certificate = credential::offline_signer(material);
    let can_sign = certificate.is_some() || environment == Environment::Sandbox;
    can_sign.then(|| Box::new(CodeTwo { environment, certificate }) as _)
}

impl OfflineSigner for CodeTwo {
    fn is_valid_at(&self, now: Timestamp) -> bool {
        let is_in_force = |it: &Signer| it.starts_at <= Some(now) && Some(now) <= it.expires_at;
        self.certificate.as_ref().is_none_or(|(_, signer)| is_in_force(signer))
    }

    fn link(&self, seller: &TaxId, sha256: Sha256) -> Option<String> {
        let (nip, hash) = (seller.national(), BASE64_URL_SAFE_NO_PAD.encode(sha256.0));
        let (kind, context, serial) = match &self.certificate {
            Some((context, signer)) => (context.kind, context.value.as_str(), signer.serial_hex.as_str()),
            None => ("Nip", nip, "0000000000000000"),
        };
        let signed = format!("{}/certificate/{kind}/{context}/{nip}/{serial}/{hash}", host(self.environment));
        let signature = match &self.certificate {
            Some((_, signer)) => signer.sign_link(signed.as_bytes()),
            None => sign_for_show(signed.as_bytes()),
        };
        Some(format!("https://{signed}/{}", BASE64_URL_SAFE_NO_PAD.encode(signature?)))
    }
}

fn host(environment: Environment) -> &'static str {
    match environment {
        Environment::Sandbox | Environment::Test => "qr-test.ksef.mf.gov.pl",
        Environment::Demo => "qr-demo.ksef.mf.gov.pl",
        Environment::Production => "qr.ksef.mf.gov.pl",
    }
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

    fn code_two(environment: Environment, credential: serde_json::Value) -> Option<String> {
        offline_signer(environment, &Secret::new(credential))?
            .link(&TaxId::new("PL9999999999"), Sha256::of(b""))
    }

    #[test]
    fn code_one_has_the_seller_the_day_and_the_hash() {
        let (seller, day) = (TaxId::new("PL9999999999"), jiff::civil::date(2026, 2, 1));
        assert_eq!(
            of_filed(Environment::Production, &seller, day, Sha256::of(b"")).invoice.unwrap(),
            format!("https://qr.ksef.mf.gov.pl/invoice/9999999999/01-02-2026/{HASH}")
        );
    }

    #[test]
    fn only_the_sandbox_shows_code_two_without_an_offline_certificate() {
        let token = json!({"nip": "9999999999", "token": "t"});
        assert_eq!(code_two(Environment::Production, token.clone()), None);
        let shown = code_two(Environment::Sandbox, token).unwrap();
        assert!(shown.contains("/certificate/Nip/9999999999/9999999999/0000000000000000/"));
    }

    #[test]
    #[ignore = "needs openssl"]
    fn openssl_verifies_code_two() {
        for kind in [KeyKind::Rsa, KeyKind::P256] {
            let bench = Fixtures::with_certificate(kind);
            let link = code_two(
                Environment::Production,
                json!({"nip": "9999999999", "token": "t",
                "offline_certificate": bench.text("cert.pem"), "offline_private_key": bench.text("key.pem")}),
            );
            let link = link.unwrap();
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
