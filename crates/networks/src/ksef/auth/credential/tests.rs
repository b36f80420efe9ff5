use serde_json::{Value, json};

use super::*;
use crate::{
    ksef::{
        auth::fixtures::{Fixtures, KeyKind},
        spec::SPEC,
    },
    tests::CheckCredential,
};

const NIP: &str = "9999999999";

fn read(fields: Value) -> Result<CredentialFacts, String> {
    let material = Secret::new(fields);
    SPEC.check_credential(&material, false).and_then(|()| facts(&material))
}

#[test]
fn the_taxpayer_is_read_as_people_type_it() {
    for (field, typed, kind, value) in [
        ("nip", " pl 999-999-99-99\n", "Nip", NIP),
        ("internal_id", "9999999999-00012", "InternalId", "9999999999-00012"),
        ("nip_vat_ue", "9999999999-de123456789", "NipVatUe", "9999999999-DE123456789"),
    ] {
        let fields = json!({field: typed, "token": "t\r\n", "password": "", "pkcs12": null});
        let Credential { context, login } = Credential::read(&Secret::new(fields)).unwrap();
        assert_eq!((context.kind, &*context.value, context.taxpayer.as_str()), (kind, value, "PL9999999999"));
        assert!(matches!(login, Login::Token(token) if token.expose() == "t"));
    }
}

#[test]
fn mistakes_are_named_and_no_secret_is_quoted() {
    for (fields, expected) in [
        (json!({"nip": "9999999998", "token": "hush"}), "last digit"),
        (json!({"nip": "999999999ż", "token": "hush"}), "10 digits"),
        (json!({"nip": 9_999_999_999_u64, "token": "hush"}), "must be a string"),
        (json!({"token": "hush"}), "exactly one of"),
        (json!({"nip": NIP, "internal_id": "9999999999-00012", "token": "hush"}), "exactly one of"),
        (json!({"nip": NIP, "tokn": "hush"}), "unknown field `tokn`"),
        (json!({"nip": NIP}), "one way to log in"),
        (json!({"nip": NIP, "context": "1111111112", "token": "hush"}), "last digit"),
        (json!({"nip": NIP, "context": "1111111111-00001", "token": "hush"}), "last digit"),
        (json!({"nip": NIP, "context": "the buyer", "token": "hush"}), "`context` must be"),
        (json!({"internal_id": "9999999999-00013", "context": NIP, "token": "hush"}), "goes with `nip`"),
        (json!({"nip": NIP, "token": "hush", "pkcs12": "hush"}), "one way to log in"),
        (json!({"nip": NIP, "token": "hush".repeat(50)}), "not a KSeF token"),
        (json!({"nip": NIP, "certificate": "hush", "private_key": "hush"}), "not PEM"),
        (json!({"nip": NIP, "pkcs12": "hush", "password": "hush"}), "not a PKCS#12"),
        (json!({"nip": NIP, "token": "hush", "offline_certificate": "hush"}), "go together"),
    ] {
        let error = read(fields).unwrap_err();
        assert!(error.contains(expected) && !error.contains("hush"), "{error}");
    }
}

#[test]
fn only_a_certificate_is_lent_and_the_taxpayer_stays() {
    let lend =
        |own, lender| borrow(&Secret::new(own), &Secret::new(lender)).map(|merged| merged.expose().clone());
    let office = json!({"nip": "1111111111", "pkcs12": "p", "password": "w"});
    assert_eq!(
        lend(json!({"nip": NIP}), office.clone()),
        Ok(json!({"nip": NIP, "pkcs12": "p", "password": "w"}))
    );
    assert!(lend(json!({"nip": NIP, "token": "t"}), office).is_err());
    assert!(lend(json!({"nip": NIP}), json!({"nip": "1111111111", "token": "t"})).is_err());
}

#[test]
#[ignore = "needs openssl"]
fn keys_are_read_in_every_format_that_openssl_writes() {
    let stranger = Fixtures::with_certificate(KeyKind::P256);
    for kind in [KeyKind::Rsa, KeyKind::P256] {
        let bench = Fixtures::with_certificate(kind);
        let made = |command: &str| {
            bench.run(&format!("openssl {command} > out"));
            bench.text("out")
        };
        let certificate = bench.text("cert.pem");
        let pem = |certificate: &str, key: &str, password: &str| {
            read(json!({"nip": NIP, "certificate": certificate, "private_key": key, "password": password}))
        };
        let clean = pem(&certificate, &bench.text("key.pem"), "").unwrap();
        assert_eq!(
            (clean.kind, clean.expires_at.is_some(), clean.signs_offline),
            ("certificate", true, false)
        );

        for command in [
            "pkey -in key.pem -traditional",
            "pkcs8 -topk8 -in key.pem -passout pass:żółw",
            "pkcs8 -topk8 -in key.pem -passout pass:żółw -v1 PBE-SHA1-3DES",
            "pkcs8 -topk8 -in key.pem -passout pass:żółw -v2 des3 -v2prf hmacWithSHA1",
        ] {
            let key = made(command);
            let chain = stranger.text("cert.pem") + &certificate;
            for line_end in ["\n", "\r\n", " \n\n    ", " "] {
                let mangle = |text: &str| format!("\u{feff}Bag Attributes\n{}", text.replace('\n', line_end));
                assert_eq!(pem(&mangle(&chain), &mangle(&key), "żółw\n").as_ref(), Ok(&clean), "{command}");
            }
            assert_eq!(pem(&(chain + &key), "", "żółw").as_ref(), Ok(&clean));
        }
        for flags in ["", "-legacy"] {
            let export = "pkcs12 -export -in cert.pem -inkey key.pem -passout pass:żółw";
            let pkcs12 = made(&format!("{export} {flags} | openssl base64"));
            let open = |password| read(json!({"nip": NIP, "pkcs12": pkcs12, "password": password}));
            assert_eq!(open("żółw").as_ref(), Ok(&clean), "{flags}");
            assert!(open("wrong").unwrap_err().contains("password does not open"));
        }

        let encrypted = made("pkcs8 -topk8 -in key.pem -passout pass:right");
        let old_style = made("pkey -in key.pem -traditional -aes256 -passout pass:right");
        for (key, password, expected) in [
            (&encrypted, "wrong", "password does not open"),
            (&encrypted, "", "no password was given"),
            (
                &made("pkcs8 -topk8 -in key.pem -passout pass:right -v1 PBE-SHA1-3DES"),
                "wrong",
                "password does not open",
            ),
            (
                &made("pkcs8 -topk8 -in key.pem -passout pass:right -v1 PBE-SHA1-2DES"),
                "right",
                "encrypted in a way",
            ),
            (&old_style, "right", "openssl pkcs8 -topk8"),
            (&stranger.text("key.pem"), "", "does not belong"),
            (&made("genrsa 1024"), "", "2048 bits"),
        ] {
            let error = pem(&certificate, key, password).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }
}

#[test]
fn a_stored_offline_certificate_of_another_kind_signs_nothing_and_hinders_nothing() {
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
    let certificate = rcgen::CertificateParams::default().self_signed(&key).unwrap().pem();
    let stored = json!({"nip": NIP, "token": "t", "offline_certificate": certificate, "offline_private_key": key.serialize_pem()});
    assert!(!facts(&Secret::new(stored)).unwrap().signs_offline);
    assert!(check_offline_kind(&certificate).unwrap_err().contains("Offline kind"));
}
