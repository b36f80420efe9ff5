//! A client's export and erasure in the console.

use kwit_engine::{Decision, Scope, TenantScope};

use super::rig::Rig;

const PAGE: &str = "/console/clients/acme/leaving";
const ERASE: &str = "/console/clients/acme/erase";

#[tokio::test(flavor = "multi_thread")]
async fn the_operator_sees_what_is_in_the_way_and_types_the_name() {
    let rig = Rig::sandbox().await;
    let (mut operator, mut acme) = (rig.operator().await, rig.visitor(Some("acme"), Scope::ALL).await);
    let invoice = rig.invoice("acme", "FV/1").await;
    operator.get("/console/clients/acme").await.has(200, PAGE);
    assert!(!operator.get(PAGE).await.has(200, "1 queued").text.contains(ERASE));
    operator.post(ERASE, &[("confirm", "acme")]).await.has(409, "nothing was erased").has(409, "1 queued");
    assert!(
        !operator.get("/console/clients/local/leaving").await.has(200, "Download").text.contains("/erase")
    );

    let decision = Decision { actor: "operator".to_owned(), note: None };
    rig.world.engine.invoices(&TenantScope::Operator).cancel(invoice, decision).await.unwrap();
    assert!(!acme.get(PAGE).await.has(200, "Download everything").text.contains(ERASE));
    assert_eq!(
        acme.get("/console/clients/acme/export").await.has(200, "SHA256SUMS").header("content-type"),
        "application/zip"
    );
    acme.post(ERASE, &[("confirm", "acme")]).await.has(403, "operator");
    for page in ["/console/clients/local/export", "/console/clients/local/leaving"] {
        acme.get(page).await.has(404, "no such client");
    }
    for scope in [Scope::Read, Scope::Admin] {
        rig.visitor(None, &[scope]).await.get("/console/clients/acme/export").await.has(403, "scope");
    }

    operator.get(PAGE).await.has(200, "1 sent invoice ").has(200, ERASE);
    operator.post(ERASE, &[("confirm", "acne")]).await.has(400, "Nothing was erased");
    assert!(
        !operator
            .submit(ERASE, &[("confirm", "acme")])
            .await
            .has(200, "The client is erased")
            .text
            .contains("clients/acme")
    );
    assert_eq!(acme.get(PAGE).await.status, 303);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_form_sets_other_software() {
    let rig = Rig::sandbox().await;
    let (mut operator, ticked) = (rig.operator().await, "name=\"other_software\" value=\"yes\" checked");
    operator.submit("/console/clients/local", &[("other_software", "yes")]).await.has(200, ticked);
    assert!(
        !operator
            .submit("/console/clients/local", &[("shown.other_software", "[yes]")])
            .await
            .has(200, "Saved")
            .text
            .contains(ticked)
    );
}
