//! From a login request that another program signs to certificates of Kwit's own.

use serde_json::json;

use crate::site::{SELLER, Site, fa3, repository};

fn signed(site: &Site, request: &str) -> String {
    site.write("request.xml", request);
    let mut sign = std::process::Command::new("python3");
    let output = sign
        .args([&repository("peers/ksef_sign.py"), SELLER])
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
    site.write("signed.xml", format!("\u{feff}{}", signed(&site, &request)));

    let enroll = format!("credentials enroll --nip {SELLER} --json --signed");
    site.kwit(&format!("{enroll} request.xml")).exits(1);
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
    let signed = signed(&site, request["document"].as_str().unwrap());
    let (status, enrolled) =
        server.post("/credentials/enroll", json!({"credential": seller, "signed_request": signed})).await;
    assert_eq!((status, &enrolled["id"], &enrolled["sync"]), (200, &token["id"], &json!(true)), "{enrolled}");
    assert_eq!(
        enrolled["secrets"],
        json!(["certificate", "private_key", "offline_certificate", "offline_private_key"])
    );
    assert_eq!(enrolled["warnings"], json!([]));
}
