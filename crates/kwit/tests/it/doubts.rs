//! The ways to allow a doubt, and the doubt about whose invoice it is.

use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    cases::{case, findings},
    site::{SELLER, Site, fa3},
};

fn wrong_total(number: &str) -> String {
    fa3(SELLER, number).replace("984.00", "948.00")
}

#[tokio::test]
async fn a_doubt_is_allowed_by_the_request_the_invoice_or_the_client() {
    let site = Site::new().with("KWIT_API__BUDGETS", "off");
    let server = site.serve();
    let post = async |path: &str, body: String| {
        let (status, reply) = server.post(path, body).await;
        (status, findings(&reply).join(", "))
    };
    let (refused, allowed) = ((422, "doubt total-gross".to_owned()), (202, "warning total-gross".to_owned()));
    assert_eq!(post("/invoices/xml", wrong_total("1")).await, refused);
    assert_eq!(post("/invoices/xml?allow=total-vat", wrong_total("1")).await, refused);
    assert_eq!(
        post("/invoices/xml?allow=total_gross", wrong_total("1")).await.1,
        "doubt total-gross, warning intake-option"
    );
    assert_eq!(server.post("/validate", wrong_total("1")).await.1["valid"], false);
    assert_eq!(server.post("/validate?allow=total-gross", wrong_total("1")).await.1["valid"], true);
    assert_eq!(post("/invoices/xml?allow=total-vat,total-gross", wrong_total("1")).await, allowed);
    assert_eq!(post("/invoices/xml?allow=total-vat&allow=total-gross", wrong_total("2")).await, allowed);
    assert_eq!(post("/invoices/xml?issued_offline", wrong_total("3")).await.0, 202);
    let mistyped = fa3(SELLER, "4").replace("1111111111", "1111111112");
    assert_eq!(post("/invoices/xml?allow=nip-checksum&issued_offline", mistyped).await.0, 422);

    let mut invoice: Value =
        serde_json::from_slice(&std::fs::read(case("pl-euro-at-rate-1.json")).unwrap()).unwrap();
    // No buyer can have the XML that Kwit has yet to write.
    assert_eq!(
        post("/invoices?issued_offline", invoice.to_string()).await,
        (422, "doubt exchange-rate".to_owned())
    );
    invoice["allow"] = json!(["exchange-rate"]);
    assert_eq!(
        post("/invoices?allow=total-vat", invoice.to_string()).await,
        (202, "warning exchange-rate".to_owned())
    );

    site.kwit("clients update local --allow total-grss").exits(2).says("total-gross");
    site.kwit("clients update local --allow total-gross").exits(0);
    let put = async |body: Value| server.call(Method::PUT, "/clients/local", body).await;
    assert_eq!(put(json!({})).await.1["allow"], json!(["total-gross"]));
    assert_eq!(post("/invoices/xml", wrong_total("5")).await, allowed);
    assert_eq!(put(json!({"allow": ["nip-checksum"]})).await.0, 422);
    assert_eq!(put(json!({"allow": null})).await.1["allow"], json!([]));
    assert_eq!(post("/invoices/xml", wrong_total("6")).await, refused);
}

#[tokio::test]
async fn the_operator_is_stopped_from_filing_one_client_s_invoice_under_another() {
    let site = Site::new();
    site.kwit(&format!("clients create acme --tax-id {SELLER}")).exits(0);
    site.kwit("clients create other").exits(0);
    site.write("one.xml", fa3(SELLER, "1"));
    site.kwit("send one.xml").exits(1).says("listed under client `acme`");
    site.kwit("send one.xml --client other").exits(1).says("seller-of-other-client");
    site.kwit("send one.xml --route seller").exits(0);
    site.write("two.xml", fa3(SELLER, "2"));
    let allowed = site.kwit("send two.xml --json --client other --allow seller-of-other-client").exits(0);
    assert!(findings(&allowed.row()) == ["warning seller-of-other-client"] && !allowed.out.contains("acme"));

    // A client's own key learns nothing of the others, and cannot switch the operator's guard off.
    let mut server = site.serve();
    server.key = site.kwit("keys create --client other --scopes submit,admin").exits(0).out.trim().to_owned();
    assert_eq!(server.post("/invoices/xml", fa3(SELLER, "3")).await.0, 202);
    let allow = async |rule| server.call(Method::PUT, "/clients/other", json!({"allow": [rule]})).await.0;
    assert_eq!([allow("seller-of-other-client").await, allow("total-vat").await], [403, 200]);
}

#[test]
fn the_manual_names_every_doubt() {
    let manual = include_str!("../../../../docs/tasks/doubts.md");
    for doubt in kwit_core::Doubt::ALL {
        assert!(manual.contains(&format!("| `{doubt}` |")), "{doubt}");
    }
}

#[test]
fn lines_that_name_no_rate_are_compared_with_all_the_net_sums() {
    let site = Site::bare();
    let without_rate = fa3(SELLER, "1").replace("<P_12>23</P_12>", "");
    site.write("right.xml", &without_rate);
    site.write("wrong.xml", without_rate.replace("<P_11>800.00", "<P_11>80.00"));
    site.kwit("validate right.xml").exits(0);
    site.kwit("validate wrong.xml").exits(1).says("total-lines");
}
