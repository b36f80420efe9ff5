//! `kwit doctor`.

use std::{fs::Permissions, os::unix::fs::PermissionsExt};

use serde_json::json;

use crate::site::{Run, SELLER, Site, fa3};

/// The rows that are not `ok`, as `status check`. Free space depends on the machine.
fn complaints(run: &Run) -> Vec<String> {
    let mut rows = run.rows();
    rows.retain(|row| row["status"] != "ok" && !row["message"].to_string().contains("Its disk has"));
    assert!(rows.iter().all(|row| row["next_step"].is_string()));
    rows.iter().map(|row| format!("{} {}", row["status"], row["check"]).replace('"', "")).collect()
}

#[test]
fn a_fresh_sandbox_is_healthy() {
    let run = Site::new().kwit("doctor --json").exits(0).says("agrees with PL-KSEF");
    assert_eq!(complaints(&run), [""; 0]);
}

#[test]
fn what_is_amiss_on_the_machine_is_named() {
    Site::bare().kwit("doctor").exits(2).says("no environment is set");
    Site::new().with("SSL_CERT_FILE", "missing.pem").kwit("doctor").exits(0).says("adds no CA");
    let site = Site::new().with("KWIT_WORKER_LEASE", "5s").with("KWIT_PORT", "1");
    site.write("one.xml", fa3(SELLER, "FV/1").replace("<P_1>2026", "<P_1>2025"));
    site.kwit("send --no-wait one.xml").exits(3);
    std::fs::set_permissions(site.path("data/secret.key"), Permissions::from_mode(0o644)).unwrap();
    let run = site.kwit("doctor --json").exits(0).says("Did you mean KWIT_WORKER__LEASE?");
    assert_eq!(
        complaints(&run),
        ["warning settings", "warning secret_key", "warning server", "warning care", "warning alerts"]
    );

    std::fs::remove_file(site.path("data/secret.key")).unwrap();
    assert_eq!(complaints(&site.kwit("doctor --json").exits(2)), ["warning settings", "failed store"]);
}

#[tokio::test]
async fn a_refused_credential_and_a_silent_network_fail() {
    let network = Site::new();
    let ksef = network.sandbox();
    let site = Site::new().in_test(&ksef).with("KWIT_TOKEN", "sandbox");
    assert_eq!(complaints(&site.kwit("doctor --json").exits(0)), ["warning credential"]);
    site.kwit(&format!("credentials add --nip {SELLER}")).exits(0);
    site.kwit("doctor").exits(0).says("PL-KSEF for PL9999999999 (client local):").says("no end date");
    let only_reading = json!({"context": SELLER, "holder": "sandbox", "permissions": ["InvoiceRead"]});
    assert_eq!(ksef.post("/sandbox/permissions", only_reading).await.0, 204);
    site.kwit("doctor").exits(1).says("InvoiceWrite");

    ksef.script(json!({"effect": {"login_status": {"code": 450}}})).await;
    let run = site.kwit("doctor --json").exits(1);
    assert_eq!(complaints(&run), ["failed credential", "warning care", "warning alerts"]);

    drop(ksef);
    let run = site.kwit("doctor --json").exits(1).says("could not connect");
    assert_eq!(complaints(&run), ["failed network", "warning clock", "warning care", "warning alerts"]);
}

#[test]
fn each_address_that_is_left_over_in_production_is_named() {
    let network = Site::new();
    let sandbox = network.sandbox();
    let left_over = [
        ("KWIT_KSEF__STATUS_URL", "ksef.status_url", "latarnia"),
        ("KWIT_ANAF__URL", "anaf.url", "anaf/FCTEL/rest"),
        ("KWIT_PEPPOL__PEPPYRUS_URL", "peppol.peppyrus_url", "peppyrus/v1"),
        ("KWIT_STRIPE__URL", "stripe.url", "stripe/v1"),
    ];
    let trial = left_over.iter().fold(Site::new().in_test(&sandbox), |site, (name, _, path)| {
        site.with(name, &format!("{}/{path}", sandbox.url))
    });
    assert_eq!(complaints(&trial.kwit("doctor --json").exits(0)), ["warning credential"]);

    let mut run =
        trial.kwit("doctor --environment production --data-dir live").exits(0).says("`ksef.url` is set");
    for (_, key, _) in left_over {
        run = run.says(&format!("`{key}` is set"));
    }
}

#[tokio::test]
async fn a_wrong_clock_fails() {
    let network = Site::new();
    let ksef = network.sandbox();
    ksef.script(json!({"effect": {"clock_skew": {"by": "10m"}}})).await;
    let run = Site::new().in_test(&ksef).kwit("doctor --json").exits(1).says("s behind PL-KSEF's");
    assert_eq!(complaints(&run), ["warning credential", "failed clock"]);
}
