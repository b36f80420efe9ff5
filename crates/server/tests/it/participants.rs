//! Buyer lookup and its budget.

use kwit_core::Environment;
use kwit_engine::{Config, Scope};
use kwit_sandbox::{Fault, PeppolEffect};
use kwit_store::testing::Database;

use crate::rig::Rig;

const BUYER: &str = "/peppol/participants/0088:1234567890128";

kwit_store::on_both_engines!(only_what_is_not_stored_is_paid_for_and_a_failure_is_not_stored);

async fn only_what_is_not_stored_is_paid_for_and_a_failure_is_not_stored(database: Database) {
    let rig = Rig::with(database, Config::new(Environment::Sandbox), true).await;
    let acme = rig.caller(Some("acme"), &[Scope::Read]).await;
    let script = |effect: PeppolEffect| Fault::new(effect);
    rig.world.sandbox.script(script(PeppolEffect::DnsFailure).once()).unwrap();
    assert!(acme.get(BUYER).await.problem(503, "lookup-failed").contains("SERVFAIL"));
    let found = acme.get(BUYER).await.expect(200).json();
    assert_eq!((&found["registered"], found["document_types"].as_array().unwrap().len()), (&true.into(), 14));
    assert!(found["other_document_types"][0].as_str().unwrap().contains("::Order##"));
    acme.get("/peppol/participants/1234567890128").await.problem(422, "invalid-participant");

    rig.world.sandbox.script(script(PeppolEffect::NotRegistered)).unwrap();
    for number in 0..28 {
        let answer = acme.get(&format!("/peppol/participants/9915:{number}")).await;
        assert_eq!(answer.expect(200).json()["registered"], false);
    }
    let more = "/peppol/participants/9915:more";
    assert!(acme.get(more).await.problem(429, "rate-limited").contains("30 calls in 60 s"));
    rig.operator.get(&format!("{more}?client=acme")).await.expect(429);
    let respelt = "/peppol/participants/ISO6523-actorid-upis%3A%3A0088%3A1234567890128";
    assert_eq!(acme.get(respelt).await.expect(200).json(), found);
    rig.operator.get(more).await.expect(200);
}
