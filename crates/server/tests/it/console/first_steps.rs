//! From an empty store to a first invoice.

use kwit_core::Environment;

use super::rig::{Answer, PATIENCE, Rig, setup};

/// The address behind the one highlighted button.
fn next_step(page: &Answer) -> String {
    assert_eq!(page.has(200, "First steps").text.matches("button primary").count(), 1);
    page.between("class=\"button primary\" href=\"", "\"").replace("&amp;", "&")
}

#[tokio::test]
async fn each_step_leads_to_the_next() {
    let rig = Rig::new(setup(Environment::Test)).await;
    let (mut visitor, _node) = (rig.operator().await, rig.world.start());
    let start = visitor.get("/console").await;
    visitor.get(&next_step(start.lacks("Nothing needs you"))).await.has(200, "name=\"guided\"");
    let added = visitor
        .submit(
            "/console/clients",
            &[("client_name", "acme"), ("tax_ids", "777-000-00-05"), ("guided", "yes")],
        )
        .await;

    visitor
        .get(&next_step(&added))
        .await
        .has(200, "value=\"7770000005\"")
        .has(200, "value=\"acme\" selected");
    let login = [
        ("client", "acme"),
        ("nip", "7770000005"),
        ("way", "token"),
        ("token.token", "good"),
        ("guided", "yes"),
    ];
    let ready = visitor.submit("/console/credentials/new", &login).await;
    assert_eq!(next_step(&ready), "/console/upload?client=acme");

    let example =
        visitor.get(&format!("/console/example{}", ready.between("href=\"/console/example", "\""))).await;
    let sent = visitor.upload(&[("client", "acme")], &[("example.json", example.text.as_bytes())]).await;
    let id = sent.has(200, "1 invoice taken in.").between("href=\"/console/invoices/", "\"");
    assert!(
        rig.world
            .verdict(id.parse().unwrap(), PATIENCE)
            .await
            .invoice
            .network_id
            .unwrap()
            .starts_with("7770000005")
    );
    visitor.get("/console").await.has(200, "Nothing needs you.").lacks("First steps");
}

#[tokio::test]
async fn production_offers_no_example_since_it_would_be_a_real_invoice() {
    let mut visitor = Rig::new(setup(Environment::Production)).await.operator().await;
    visitor.get("/console").await.has(200, "First steps").lacks("example");
    visitor.get("/console/example").await.has(404, "no such page");
}

#[tokio::test]
#[ignore = "needs the Python peers"]
async fn someone_with_only_a_signature_gets_certificates() {
    // The signer's certificate is valid around the real time.
    let start = jiff::Timestamp::now();
    let rig = Rig::new(kwit_simulation::Setup { start, ..setup(Environment::Test) }).await;
    let (mut visitor, path, seller) =
        (rig.operator().await, "/console/credentials/signed", [("nip", "9999999999")]);
    let (request, file) = (
        visitor.post(path, &[seller[0], ("step", "request")]).await,
        tempfile::NamedTempFile::new().unwrap(),
    );
    let unsigned =
        visitor.upload_as("signed", path, &seller, &[("request.xml", request.text.as_bytes())]).await;
    assert!(
        unsigned.text.contains("Nothing was saved.") && unsigned.text.contains("with a signature in it"),
        "{}",
        unsigned.text
    );

    std::fs::write(&file, &request.text).unwrap();
    let signer = concat!(env!("CARGO_MANIFEST_DIR"), "/../../peers/ksef_sign.py");
    let signed =
        std::process::Command::new("python3").args([signer, seller[0].1]).arg(file.path()).output().unwrap();
    let saved = visitor.upload_as("signed", path, &seller, &[("signed.xml", &signed.stdout)]).await;
    visitor
        .get(saved.has(303, "").header("location"))
        .await
        .has(200, "has certificates of Kwit's own")
        .has(200, "<dd>Yes</dd>");
}
