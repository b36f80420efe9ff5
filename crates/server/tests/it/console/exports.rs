//! The page that says what an export leaves out.

use super::rig::Rig;

#[tokio::test]
async fn an_export_that_is_not_whole_says_so_before_its_download() {
    let rig = Rig::sandbox().await;
    let mut visitor = rig.operator().await;
    let nothing = visitor.get("/console/export?format=zip&seen=yes").await;
    assert!(!nothing.has(200, "Nothing to export").text.contains("Download the export"));
    visitor.get("/console/export?client=acne").await.has(400, "no client");

    rig.invoice("local", "FV/1").await;
    let page = visitor.get("/console/export?format=zip&client=local").await;
    page.has(200, "Invoices with no receipt in this export: 1.");
    let link = page.between("class=\"button primary\" href=\"", "\"").replace("&amp;", "&");
    assert_eq!(visitor.get(&link).await.has(200, "LEFT-OUT.txt").header("content-type"), "application/zip");

    let inbox = visitor.get("/console/inbox/export?client=local").await;
    inbox
        .has(200, "Sent invoices that are not in this export: 1.")
        .has(200, "/console/invoices?client=local");
}
