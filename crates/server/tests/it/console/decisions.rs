//! Decisions from a page that may be out of date.

use kwit_core::State;
use kwit_engine::{Decision, TenantScope};

use super::rig::Rig;

#[tokio::test(flavor = "multi_thread")]
async fn a_form_applies_to_the_version_that_its_page_showed() {
    let rig = Rig::sandbox().await;
    let (mut person, id) = (rig.operator().await, rig.invoice("local", "FV/1").await);
    let path = format!("/console/invoices/{id}");
    let left_open = person.get(&path).await;
    let forms = left_open.text.matches("name=\"decision\"").count();
    assert!(forms > 1 && forms == left_open.text.matches("name=\"version\" value=\"1\"").count());

    person.submit(&path, &[("decision", "offline"), ("version", "1")]).await.has(200, "has its QR codes");
    let stale = [("decision", "elsewhere"), ("note", "Issued again"), ("version", "1")];
    let refused = person.post(&path, &stale).await;
    refused.has(409, "has changed since you saw it").has(409, "Issued again");
    assert_eq!(rig.world.invoice(id).await.invoice.state, State::Queued);

    person.submit(&path, &[stale[0], stale[1], ("version", "2")]).await.has(200, "Take the decision back");
    person.submit(&path, &[("decision", "reopen"), stale[1], ("version", "3")]).await.has(200, "Retry now");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_care_list_acts_only_on_what_it_showed() {
    let rig = Rig::new(super::rig::setup(kwit_core::Environment::Test)).await;
    let (mut person, id) = (rig.operator().await, rig.invoice("local", "FV/1").await);
    let version = format!("version-{id}");
    person.get("/console/care").await.has(200, &format!("name=\"{version}\" value=\"1\""));
    let decision = Decision { actor: "a colleague".to_owned(), note: None };
    rig.world.engine.invoices(&TenantScope::Operator).issue_offline(id, decision).await.unwrap();
    let ticked = [("action", "retry"), ("invoice", &id.to_string()), (&version, "1")];
    person.post("/console/care", &ticked).await.has(409, "FV/1 has changed");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_technical_correction_is_uploaded_by_the_refused_files_hash() {
    let rig = Rig::sandbox().await;
    let (mut person, hash) = (rig.operator().await, kwit_core::Sha256::of(b"refused").to_string());
    let mended = kwit_simulation::fa3(kwit_simulation::SELLER, "FV/1", rig.world.today());
    let taken = person.upload(&[("technical_correction_of", &hash)], &[("mended.xml", &mended)]).await;
    let id = taken.has(200, "1 invoice taken in").between("href=\"/console/invoices/", "\"");
    person.get(&format!("/console/invoices/{id}")).await.has(200, &hash);
}
