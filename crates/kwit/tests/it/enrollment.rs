//! Obtaining certificates, also from a login request that another program signs.

use kwit_store::{on_both_engines, testing::Database};
use serde_json::json;

use crate::site::{Process, SELLER, Site, eventually, fa3, repository};

const OTHER: &str = "1111111111";

on_both_engines!(a_server_finishes_what_a_killed_command_began);

async fn a_server_finishes_what_a_killed_command_began(database: Database) {
    let network = Site::new();
    let ksef = network.sandbox();
    let (site, key) = (Site::on(&database).in_test(&ksef), rcgen::KeyPair::generate().unwrap());
    site.write(
        "own.pem",
        rcgen::CertificateParams::default().self_signed(&key).unwrap().pem() + &key.serialize_pem(),
    );
    site.kwit(&format!("credentials add --nip {SELLER} --certificate own.pem")).exits(0);
    ksef.script(
        json!({"effect": {"hang": {"duration": "1m", "after_effect": true}}, "route": "enroll", "count": 1}),
    )
    .await;
    let mut command = site
        .command(env!("CARGO_BIN_EXE_kwit"))
        .args(["credentials", "enroll", "--nip", SELLER])
        .spawn()
        .unwrap();
    eventually("the order", async || (orders(&ksef).await == 1).then_some(())).await;
    command.kill().unwrap();
    command.wait().unwrap();

    let (server, credential) = (site.serve(), site.kwit("credentials list --json").row());
    let path = format!("/credentials/{}/enroll", credential["id"].as_str().unwrap());
    let (status, enrolled) = server.post(&path, "").await;
    assert_eq!(
        (status, &enrolled["signs_offline"], orders(&ksef).await),
        (200, &json!(true), 2),
        "{enrolled}"
    );
}

async fn orders(ksef: &Process) -> usize {
    ksef.get("/sandbox/ledger").await["calls"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["route"] == "enroll")
        .count()
}

fn signed(site: &Site, signer: &str, request: &str) -> String {
    site.write("request.xml", request);
    let mut sign = std::process::Command::new("python3");
    let output = sign
        .args([&repository("peers/ksef_sign.py"), signer])
        .arg(site.path("request.xml"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs the Python peers"]
fn a_seller_with_only_a_signature_starts_from_the_command_line() {
    let network = Site::new();
    let ksef = network.sandbox();
    let site = Site::new().in_test(&ksef);
    site.kwit(&format!("credentials enroll --nip {SELLER}")).exits(1).says("signed login request");
    let request = site.kwit(&format!("credentials login-request --nip {SELLER}")).exits(0).out;
    site.write("signed.xml", format!("\u{feff}{}", signed(&site, SELLER, &request)));

    let enroll = format!("credentials enroll --nip {SELLER} --json --signed");
    site.kwit(&format!("{enroll} request.xml")).exits(1).says("with a signature in it");
    site.kwit(&format!("{enroll} signed.xml --context {OTHER}")).exits(1).says("not been used up");
    assert!(site.kwit("credentials list --json").rows().is_empty());
    let credential = site.kwit(&format!("{enroll} signed.xml")).exits(0).row();
    assert_eq!((&credential["kind"], &credential["signs_offline"]), (&json!("certificate"), &json!(true)));
    // Its challenge is used up.
    site.kwit(&format!("{enroll} signed.xml")).exits(1).says("has been used");

    site.write("one.xml", fa3(SELLER, "FV/1"));
    assert!(site.kwit("send one.xml --issued-offline --json").exits(0).out.contains("/certificate/Nip/"));
}

#[tokio::test]
#[ignore = "needs the Python peers"]
async fn a_token_is_exchanged_for_certificates_through_the_api() {
    let network = Site::new();
    let ksef = network.sandbox();
    let site = Site::new().in_test(&ksef).with("KWIT_TOKEN", "sandbox");
    let token = site.kwit(&format!("credentials add --nip {SELLER} --sync --json")).exits(0).row();
    let (server, seller) = (site.serve(), json!({"channel": "PL-KSEF", "nip": SELLER}));
    let (_, request) = server.post("/credentials/login-request", json!({"credential": seller})).await;
    let signed = signed(&site, SELLER, request["document"].as_str().unwrap());
    let (status, enrolled) =
        server.post("/credentials/enroll", json!({"credential": seller, "signed_request": signed})).await;
    assert_eq!((status, &enrolled["id"], &enrolled["sync"]), (200, &token["id"], &json!(true)), "{enrolled}");
    assert_eq!(
        enrolled["secrets"],
        json!(["certificate", "private_key", "offline_certificate", "offline_private_key"])
    );
    assert_eq!(enrolled["warnings"], json!([]));
}

#[tokio::test]
#[ignore = "needs the Python peers"]
async fn the_certificates_are_the_last_signers_whatever_went_before() {
    let network = Site::new();
    let ksef = network.sandbox();
    let site = Site::new().in_test(&ksef);
    let sign_as = |signer| {
        let request = site.kwit(&format!("credentials login-request --nip {SELLER}")).exits(0).out;
        site.write("signed.xml", signed(&site, signer, &request));
    };
    let enroll = || site.kwit(&format!("credentials enroll --nip {SELLER} --json --signed signed.xml"));
    let grant = async |permissions: &[&str]| {
        let grant = json!({"context": SELLER, "holder": OTHER, "permissions": permissions});
        assert_eq!(ksef.post("/sandbox/permissions", grant).await.0, 204);
    };
    grant(&["InvoiceRead"]).await;
    sign_as(OTHER);
    enroll().exits(1).says("issued, but not in use");
    // Signing again costs no second certificate.
    grant(&["InvoiceWrite"]).await;
    sign_as(OTHER);
    let id = enroll().exits(0).row()["id"].as_str().unwrap().to_owned();
    assert_eq!(orders(&ksef).await, 2);

    // A certificate that cannot be used is left waiting, and then the signed request is not answered.
    grant(&["InvoiceRead"]).await;
    sign_as(OTHER);
    enroll().exits(1).says("issued, but not in use");
    sign_as(SELLER);
    ksef.script(json!({"effect": {"http_error": {"status": 503}}, "route": "xades_login", "count": 1})).await;
    enroll().exits(1);
    assert_eq!(orders(&ksef).await, 3);
    enroll().exits(0);
    grant(&[]).await;
    assert_eq!(site.kwit(&format!("credentials test {id} --json")).exits(0).row()["status"], "working");
    assert_eq!(orders(&ksef).await, 5);
}
