//! Watched folders over the API. The binary's tests have real folders; here the books are kept by hand.

use kwit_core::{ClientId, Id, Problem};
use kwit_engine::{
    Area, Engine, Error, FileEntry, FileFacts, FileOutcome, FolderReport, IntakeOptions, Scope,
};
use serde_json::json;

use crate::rig::Rig;

/// Gives the client a folder that does not work, with a refused file for each name and issue date.
pub async fn troubled_folder(engine: &Engine, client: &str, files: &[(&str, Option<&str>)]) {
    let (client, path): (ClientId, _) = (client.parse().unwrap(), format!("/srv/{client}"));
    let (id, problem) = (Id::named(&path), Problem::new("folder-full", "It is full.", "Make room."));
    let report = FolderReport {
        path: path.clone(),
        client: client.clone(),
        found: Some((id, "1".to_owned())),
        problem: Some(problem),
        ignored: Default::default(),
    };
    engine.report_on_folder(report).await.unwrap();
    let options =
        IntakeOptions { client: Some(client), channel: "PL-KSEF".parse().ok(), ..Default::default() };
    let ledger = engine.folder_ledger(id, path, options);
    for (name, day) in files {
        let dropped =
            ledger.new_file(Id::named(&format!("{id}{name}")), name.as_bytes(), String::new(), Area::Taking);
        let facts = FileFacts { issue_date: day.map(|it| it.parse().unwrap()), ..Default::default() };
        let entry = FileEntry {
            dropped: dropped.clone(),
            place: 0,
            names: None,
            is_pdf: false,
            may_grow: false,
            facts,
        };
        let findings = vec![kwit_core::Finding::error("xml-syntax", "a tag is not closed")];
        ledger
            .record(vec![(entry, FileOutcome::HandedIn(Box::new(Err(Error::InvalidInvoice(findings)))))])
            .await
            .unwrap();
        ledger.place(vec![dropped]).await.unwrap();
    }
}

#[tokio::test]
async fn a_client_sees_and_decides_on_its_own_files_only() {
    let rig = Rig::new().await;
    let (acme, other) =
        (rig.caller(Some("acme"), Scope::ALL).await, rig.caller(Some("other"), Scope::ALL).await);
    let reader = rig.caller(Some("acme"), &[Scope::Read]).await;
    troubled_folder(&rig.world.engine, "acme", &[("a.xml", None)]).await;
    troubled_folder(&rig.world.engine, "other", &[("b.xml", None)]).await;

    assert_eq!(acme.list("/folders", "path").await, ["/srv/acme"]);
    assert_eq!(acme.list("/folders/files", "path").await, ["/srv/acme/refused/a.xml"]);
    assert_eq!(rig.operator.list("/folders/files?state=refused", "name").await, ["b.xml", "a.xml"]);
    acme.get("/folders/files?client=other").await.problem(403, "forbidden");
    let file = format!("/folders/files/{}", acme.list("/folders/files", "id").await[0].as_str().unwrap());
    let folder = acme.list("/folders", "id").await[0].as_str().unwrap().to_owned();
    assert!(other.list(&format!("/folders/files?folder={folder}"), "id").await.is_empty());
    other.get(&file).await.problem(404, "not-found");
    for action in ["retry", "dismiss"] {
        other.post(&format!("{file}/{action}"), "").await.problem(404, "not-found");
        reader.post(&format!("{file}/{action}"), "").await.expect(403);
    }

    assert_eq!(acme.post("/care/retry", "").await.expect(200).json(), json!({"retried": 1, "skipped": 1}));
    let dismissed =
        acme.post_json(&format!("{file}/dismiss"), &json!({"note": "A draft."})).await.expect(200);
    assert_eq!(
        (dismissed.field("state").as_str(), dismissed.field("note").as_str()),
        ("dismissed", "A draft.")
    );
    acme.post(&format!("{file}/dismiss"), "").await.problem(409, "not-dismissable");
    acme.post(&format!("{file}/retry"), "").await.problem(409, "not-retryable");
    acme.delete(&format!("/folders/{folder}")).await.problem(403, "forbidden");
    rig.operator.delete(&format!("/folders/{folder}")).await.expect(204);
    assert_eq!(rig.operator.list("/care", "client").await, ["other", "other"]);
}

#[tokio::test]
async fn the_care_list_pages_through_folders_and_then_files_by_deadline() {
    let rig = Rig::new().await;
    let files = [
        ("undated", None),
        ("later", Some("2026-12-15")),
        ("first", Some("2026-12-01")),
        ("second", Some("2026-12-01")),
    ];
    troubled_folder(&rig.world.engine, "local", &files).await;
    let (mut seen, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = rig.operator.get(&format!("/care?limit=1{cursor}")).await.expect(200).json();
        let entry = &page["items"][0];
        seen.push(entry["file"]["name"].as_str().or(entry["folder"]["path"].as_str()).unwrap().to_owned());
        let Some(next) = page["next"].as_str() else { break };
        cursor = format!("&cursor={next}");
    }
    assert_eq!(seen, ["/srv/local", "first", "second", "later", "undated"]);
    assert_eq!(rig.operator.list("/care?kind=file", "deadline_at").await[0], "2026-12-02T23:00:00Z");
    assert_eq!(rig.operator.list("/care?code=folder-full", "kind").await, ["folder"]);
}
