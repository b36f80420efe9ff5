//! Closing a month in the console.

use std::time::Duration;

use kwit_engine::{IntakeOptions, Scope};
use kwit_simulation::{SELLER, fa3};

use super::rig::{PATIENCE, Rig};

const REPORT: &str = "/console/month-end?client=local&month=2027-01";

#[tokio::test]
async fn a_month_is_complete_only_once_the_network_has_answered_and_its_gap_is_accepted() {
    let rig = Rig::sandbox().await;
    let (mut visitor, mut ids) = (rig.operator().await, Vec::new());
    for number in ["<b>1", "<b>3"].map(|it| it.replace('<', "&lt;")) {
        let document = fa3(SELLER, &number, "2027-01-29".parse().unwrap());
        ids.push(rig.world.hand_in(document, IntakeOptions::default()).await.unwrap().invoice.id);
    }
    visitor
        .get("/console/month-end")
        .await
        .has(200, "January 2027")
        .has(200, "Not complete")
        .has(200, "Not known");
    visitor.get("/console/month-end/register").await.has(200, "Not summed: 2 invoices");

    let _node = rig.world.start();
    for id in ids {
        rig.world.verdict(id, PATIENCE).await;
    }
    while visitor.get(REPORT).await.text.contains("data-refresh") {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    visitor.get(REPORT).await.has(200, "Not complete").has(200, "&lt;B&gt;2");
    let word = [("client", "local"), ("month", "2027-01"), ("item", "<B>2"), ("note", "<i>Skipped")];
    let mut reader = rig.visitor(None, &[Scope::Read]).await;
    assert!(!reader.get(REPORT).await.text.contains("Accept it"));
    reader.post("/console/month-end/accept", &word).await.has(403, "Admin");
    visitor
        .submit("/console/month-end/accept", &word)
        .await
        .has(200, ">Complete<")
        .has(200, "&lt;i&gt;Skipped");

    let register = visitor.get("/console/month-end/register?client=local&month=2027-01").await;
    register.has(200, "Totals of 2 invoices").has(200, "368.00");
    let workbook =
        register.between("class=\"tools\"><a class=\"button\" href=\"", "\"").replace("&amp;", "&");
    assert!(visitor.get(&workbook).await.header("content-disposition").contains("sales_local_2027-01.xlsx"));
    visitor.get("/console/month-end/register?taxpayer=123").await.has(400, "Only this tax id");
}
