use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use kwit_sandbox::{Effect, Fault, KsefEffect, KsefRoute, Sandbox};
use rcgen::{CertificateParams, DnType, KeyPair, PKCS_ECDSA_P256_SHA256};
use serde_json::{Value, json};

use crate::client::*;

fn stranger() -> Client {
    Client::anonymous(&Sandbox::new(options()).unwrap())
}

#[tokio::test(start_paused = true)]
async fn a_token_login_is_verified() {
    let client = stranger();
    let key = client.key("KsefTokenEncryption").await;
    let other_key = client.key("SymmetricKeyEncryption").await;
    for (token, forged, code) in [
        ("fine", None, 200),
        ("bad-one", None, 450),
        ("fine", Some(wrap(&key, b"fine|1")), 450),
        ("fine", Some(wrap(&other_key, b"fine|1")), 450),
    ] {
        let mut request = client.token_request(NIP, token).await;
        if let Some(forged) = forged {
            request["encryptedToken"] = forged.into();
        }
        let started = client.post("/auth/ksef-token", request.clone()).await;
        assert_eq!(client.login_status(&started).await, code);
        let redeemed = client.authenticating(&started).post("/auth/token/redeem", Value::Null).await;
        assert_eq!(redeemed.status, if code == 200 { 200 } else { 400 });
        assert_eq!(
            client.post("/auth/ksef-token", request).await.exception(),
            21111,
            "a challenge works once"
        );
    }
    let request = client.token_request(NIP, "fine").await;
    wait(600).await;
    assert_eq!(client.post("/auth/ksef-token", request).await.exception(), 21111);
}

#[tokio::test(start_paused = true)]
async fn tokens_have_one_purpose_and_a_life() {
    let mut client = Client::new().await;
    let misused = Client { token: client.refresh_token.clone(), ..client.clone() };
    assert_eq!(misused.get("/rate-limits").await.status, 401);
    assert_eq!(Client::anonymous(&client.sandbox).get("/rate-limits").await.status, 401);
    wait(899).await;
    assert_eq!(client.get("/rate-limits").await.status, 200);
    wait(1).await;
    assert_eq!(client.get("/rate-limits").await.status, 401);
    client.wait(0).await;
    assert_eq!(client.get("/rate-limits").await.status, 200);
    wait(7 * 86_400).await;
    assert_eq!(client.refresh().await.status, 401);
}

#[tokio::test(start_paused = true)]
async fn an_access_token_outlives_a_logout() {
    let mut client = Client::new().await;
    assert_eq!(client.call("DELETE", "/v2/auth/sessions/current", Value::Null).await.unwrap().status, 204);
    assert_eq!(client.refresh().await.exception(), 21301);
    assert_eq!(client.get("/rate-limits").await.status, 200);
}

#[tokio::test(start_paused = true)]
async fn tokens_expire_or_are_revoked_by_script() {
    let mut client = Client::new().await;
    let session = client.open().await;
    let expiry = client.script(Fault::new(Effect::ExpireAccessToken).on(KsefRoute::SendInvoice).once());
    assert_eq!(client.send(&session, invoice("1")).await.status, 401);
    assert_eq!(client.get("/rate-limits").await.status, 401);
    client.wait(0).await;
    assert_eq!(client.send(&session, invoice("1")).await.status, 202);

    let revocation = client.script(Fault::new(Effect::RevokeLogin).once());
    assert_eq!(client.send(&session, invoice("2")).await.status, 401);
    assert_eq!(client.refresh().await.exception(), 21301);
    let client = Client::logged_in(&client.sandbox, NIP).await;
    assert_eq!(client.send(&session, invoice("2")).await.status, 202, "the session outlives the login");
    assert_eq!((client.fired(expiry), client.fired(revocation), client.copies().len()), (1, 1, 2));
}

#[tokio::test(start_paused = true)]
async fn a_refresh_fails_and_then_works() {
    let mut client = Client::new().await;
    client.script(
        Fault::new(Effect::HttpError { status: 500, html: false, after_effect: false })
            .on(KsefRoute::Refresh)
            .once(),
    );
    client.script(
        Fault::new(Effect::Exception { code: 21301, after_effect: false }).on(KsefRoute::Refresh).once(),
    );
    assert_eq!(client.refresh().await.status, 500);
    assert_eq!(client.refresh().await.exception(), 21301);
    assert_eq!(client.refresh().await.status, 200);
}

#[tokio::test(start_paused = true)]
async fn a_lost_redeem_reply_cannot_be_had_again() {
    let client = stranger();
    client.script(Fault::new(Effect::LoseReply).on(KsefRoute::Redeem).for_context(NIP).once());
    let client = client
        .authenticating(&client.post("/auth/ksef-token", client.token_request(NIP, "fine").await).await);
    assert!(client.call("POST", "/v2/auth/token/redeem", Value::Null).await.is_err());
    assert_eq!(client.post("/auth/token/redeem", Value::Null).await.exception(), 21301);
}

#[tokio::test(start_paused = true)]
async fn a_login_is_slow_and_fails_by_script() {
    let client = stranger();
    client.script(Fault::new(KsefEffect::SlowLogin { duration: seconds(30) }).for_context(NIP));
    client.script(Fault::new(Effect::LoginStatus { code: 480 }).for_context(NIP));
    let started = client.post("/auth/ksef-token", client.token_request(NIP, "fine").await).await;
    assert_eq!(client.login_status(&started).await, 100);
    Client::logged_in(&client.sandbox, OTHER_NIP).await;
    wait(30).await;
    assert_eq!(client.login_status(&started).await, 480);
}

#[tokio::test(start_paused = true)]
async fn a_withdrawn_key_is_refused_until_it_is_fetched_again() {
    let client = Client::new().await;
    let stale = client.open_request().await;
    client.script(Fault::new(KsefEffect::WithdrawKey).once());
    for _ in 0..2 {
        assert_eq!(client.post("/sessions/online", stale.clone()).await.exception(), 21470);
    }
    assert_eq!(client.file(&client.open().await, invoice("1")).await["status"]["code"], 200);
}

#[tokio::test(start_paused = true)]
async fn a_skewed_clock_shows_in_the_challenge_and_in_the_day() {
    let client = stranger();
    client.script(Fault::new(Effect::ClockSkew { by: seconds(-12 * 3600) }));
    let challenge = client.post("/auth/challenge", Value::Null).await;
    assert_eq!(challenge.json["timestamp"], json!("2026-12-20T22:00:00Z"));
    assert_eq!(challenge.header("date"), "Sun, 20 Dec 2026 22:00:00 GMT");
    let client = Client::logged_in(&client.sandbox, NIP).await;
    assert_eq!(client.file(&client.open().await, invoice("1")).await["status"]["code"], 450);
}

/// A self-signed P-256 certificate. The independent client's test covers RSA.
struct Signer {
    key: KeyPair,
    certificate: Vec<u8>,
}

const SEAL: u64 = 97;
const PERSON: u64 = 5;

impl Signer {
    fn new(attribute: u64, value: &str, last_year: i32) -> Self {
        let (key, mut params) =
            (KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).unwrap(), CertificateParams::default());
        params.distinguished_name.push(DnType::CustomDnType(vec![2, 5, 4, attribute]), value);
        params.not_after = rcgen::date_time_ymd(last_year, 1, 1);
        Self { certificate: params.self_signed(&key).unwrap().der().to_vec(), key }
    }

    /// `before` edits the document before it is signed, `after` afterwards.
    async fn submit(
        &self,
        client: &Client,
        before: impl Fn(String) -> String,
        after: impl Fn(String) -> String,
    ) -> Reply {
        let challenge = text(&client.post("/auth/challenge", Value::Null).await.json["challenge"]);
        let (certificate, digest) = (BASE64.encode(&self.certificate), hash(&self.certificate));
        let c14n = r#"Algorithm="http://www.w3.org/2001/10/xml-exc-c14n#""#;
        let sha256 = r#"<ds:DigestMethod Algorithm="http://www.w3.org/2001/04/xmlenc#sha256"/>"#;
        let template = format!(
            r##"<AuthTokenRequest xmlns="http://ksef.mf.gov.pl/auth/token/2.1"><Challenge>{challenge}</Challenge>
<ContextIdentifier><Nip>{NIP}</Nip></ContextIdentifier><SubjectIdentifierType>certificateSubject</SubjectIdentifierType>
<ds:Signature xmlns:ds="http://www.w3.org/2000/09/xmldsig#" Id="s"><ds:SignedInfo><ds:CanonicalizationMethod {c14n}/>
<ds:SignatureMethod Algorithm="http://www.w3.org/2001/04/xmldsig-more#ecdsa-sha256"/>
<ds:Reference URI=""><ds:Transforms><ds:Transform Algorithm="http://www.w3.org/2000/09/xmldsig#enveloped-signature"/><ds:Transform {c14n}/></ds:Transforms>{sha256}<ds:DigestValue></ds:DigestValue></ds:Reference>
<ds:Reference Type="http://uri.etsi.org/01903#SignedProperties" URI="#p"><ds:Transforms><ds:Transform {c14n}/></ds:Transforms>{sha256}<ds:DigestValue></ds:DigestValue></ds:Reference>
</ds:SignedInfo><ds:SignatureValue></ds:SignatureValue>
<ds:KeyInfo><ds:X509Data><ds:X509Certificate>{certificate}</ds:X509Certificate></ds:X509Data></ds:KeyInfo>
<ds:Object><QualifyingProperties xmlns="http://uri.etsi.org/01903/v1.3.2#" Target="#s"><SignedProperties Id="p"><SignedSignatureProperties>
<SigningTime>{START}</SigningTime><SigningCertificate><Cert><CertDigest>{sha256}<ds:DigestValue>{digest}</ds:DigestValue></CertDigest></Cert></SigningCertificate>
</SignedSignatureProperties></SignedProperties></QualifyingProperties></ds:Object></ds:Signature></AuthTokenRequest>"##
        );
        let mut keys = bergshamra::KeysManager::new();
        keys.add_key(
            bergshamra::keys::loader::load_pem_auto(self.key.serialize_pem().as_bytes(), None).unwrap(),
        );
        let signed =
            bergshamra::sign(&bergshamra::DsigContext::new_permissive(keys), &before(template)).unwrap();
        let url = format!("{ORIGIN}/v2/auth/xades-signature");
        client.raw("POST", &url, "application/xml", after(signed).into()).await.unwrap()
    }
}

#[tokio::test(start_paused = true)]
async fn a_certificate_must_be_valid_and_fit_the_context() {
    let client = stranger();
    for (attribute, value, last_year, code) in [
        (SEAL, "VATPL-1111111111", 2030, 200),
        (PERSON, "TINPL-1111111111", 2030, 200),
        (PERSON, "PNOPL-00000000000", 2030, 200),
        (SEAL, "VATPL-2222222222", 2030, 415),
        (PERSON, "NIP-2222222222", 2030, 415),
        (SEAL, "VATPL-1111111111", 2026, 460),
    ] {
        let started = Signer::new(attribute, value, last_year).submit(&client, |xml| xml, |xml| xml).await;
        assert_eq!(client.login_status(&started).await, code, "{value} until {last_year}");
    }
    assert_eq!(
        Signer::new(SEAL, "nobody", 2030).submit(&client, |xml| xml, |xml| xml).await.exception(),
        21115
    );
}

#[tokio::test(start_paused = true)]
async fn a_signature_is_verified() {
    let client = stranger();
    let signer = Signer::new(SEAL, "VATPL-1111111111", 2030);
    for (from, to) in [(NIP, OTHER_NIP), (START, "2026-12-21T10:00:01Z")] {
        assert_eq!(
            signer.submit(&client, |xml| xml, |xml| xml.replace(from, to)).await.exception(),
            9105,
            "{from}"
        );
    }
    let without = |start: &'static str| {
        move |xml: String| xml.lines().filter(|line| !line.starts_with(start)).collect::<String>()
    };
    for reference in ["<ds:Reference URI", "<ds:Reference Type"] {
        assert_eq!(
            signer.submit(&client, without(reference), |xml| xml).await.exception(),
            9105,
            "{reference}"
        );
    }
    let other_digest = |xml: String| xml.replace(&hash(&signer.certificate), &hash("other"));
    assert_eq!(signer.submit(&client, other_digest, |xml| xml).await.exception(), 9105);
    let wrong_key = Signer {
        key: KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).unwrap(),
        certificate: signer.certificate.clone(),
    };
    assert_eq!(wrong_key.submit(&client, |xml| xml, |xml| xml).await.exception(), 9105);
    let unsigned =
        |xml: String| format!("{}</AuthTokenRequest>", xml.split("<ds:Signature ").next().unwrap());
    assert_eq!(signer.submit(&client, |xml| xml, unsigned).await.exception(), 9102);
}
