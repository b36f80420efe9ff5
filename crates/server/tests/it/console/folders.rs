//! The page of watched folders, and their entries on the care list.

use kwit_engine::Scope;

use super::rig::Rig;
use crate::watched_folders::troubled_folder;

#[tokio::test]
async fn a_refused_file_is_found_from_the_care_list_and_dismissed() {
    let rig = Rig::sandbox().await;
    let (mut acme, mut other) =
        (rig.visitor(Some("acme"), Scope::ALL).await, rig.visitor(Some("other"), Scope::ALL).await);
    troubled_folder(&rig.world.engine, "acme", &[("<b>a.xml", Some("2026-12-01"))]).await;

    let care = acme.get("/console/care").await;
    care.has(200, "&lt;b&gt;a.xml").has(200, "A tag is not closed").has(200, "It is full.");
    let page = format!("/console/folders/files/{}", care.between("href=\"/console/folders/files/", "\""));
    acme.get(&page).await.has(200, "/srv/acme/refused/&lt;b&gt;a.xml").has(200, "xml-syntax");
    assert!(!acme.get("/console/folders").await.has(200, "/srv/acme").text.contains("Forget"));
    other.get("/console/folders").await.has(200, "No folder is watched here.").has(200, "No files.");
    assert_eq!(other.get(&page).await.status, 404);
    assert_eq!(other.post(&format!("{page}/dismiss"), &[]).await.status, 404);

    acme.submit(&format!("{page}/retry"), &[]).await.has(200, "will check it again");
    acme.submit(&format!("{page}/dismiss"), &[]).await.has(200, "Dismissed");
    let mut operator = rig.operator().await;
    let folders = operator.get("/console/folders").await;
    let forget = format!("/console/folders/{}", folders.between("action=\"/console/folders/", "\""));
    assert_eq!(acme.post(&forget, &[]).await.status, 403);
    operator.submit(&forget, &[]).await.has(200, "The folder is forgotten.");
    acme.get("/console/care").await.has(200, "Nothing here needs you.");
}
