//! What cannot be taken needs care until it is mended.

use super::*;

async fn refused_files_need_care_until_they_are_mended(site: Site) {
    let site = watching(site, "");
    let ways = ["api", "deleted", "dismissed", "edited", "renamed", "same"];
    ways.iter().for_each(|name| site.write(&format!("in/{name}.xml"), invalid(name)));
    site.write("in/garbage.xml", "a;b;c");
    let server = site.serve();

    let refused = result(&site, "same.xml", "refused", "same").await;
    assert_eq!(refused["findings"][0]["path"], "/Faktura/Fa/KodWaluty");
    let reasons = text(&site, "in/refused/same.xml.reasons.txt").await;
    assert!(reasons.contains("KodWaluty") && reasons.contains("Deadline: "), "{reasons}");
    let entries = care(&server, &["invalid-invoice"; 7]).await;
    site.kwit("care --kind file").exits(0).says("in/refused/same.xml").says("KodWaluty");
    eventually("an alert with the deadline", async || {
        let alerts = server.get("/alerts").await;
        let tells = |it: &Value| it["code"] == "invalid-invoice" && it["deadline_at"].is_string();
        alerts["items"].as_array().unwrap().iter().any(tells).then_some(())
    })
    .await;

    // Refused again, it is still one entry.
    site.write("in/same.xml", invalid("same").replace("ZLOTY", "ZL"));
    eventually("the first try replaced", async || {
        (server.get("/folders/files?state=replaced").await["items"][0]["name"] == "same.xml").then_some(())
    })
    .await;
    care(&server, &["invalid-invoice"; 7]).await;

    let id = entries.iter().find(|it| it["file"]["name"] == "dismissed.xml").unwrap()["file"]["id"]
        .as_str()
        .unwrap();
    site.kwit(&format!("folders dismiss {id} --note draft")).exits(0);
    site.kwit(&format!("folders retry {id}")).exits(1).says("drop it again");
    assert_eq!(server.post("/invoices/xml", invoice("api")).await.0, 202);
    fs::remove_file(site.path("in/refused/deleted.xml")).unwrap();
    site.write("in/refused/edited.xml", invoice("edited"));
    site.write("in/renamed (2).xml", invoice("renamed"));
    site.write("in/same.xml", invoice("same"));
    site.write("in/garbage.xml", invoice("garbage"));

    care(&server, &[]).await;
    for name in ["edited", "same", "garbage"] {
        result(&site, &format!("{name}.xml"), "accepted", name).await;
    }
    assert_eq!(numbers(&server).await, ["api", "edited", "garbage", "renamed", "same"]);
    eventually("a tidy folder", async || (names(&site, "in/refused") == ["closed", "earlier"]).then_some(()))
        .await;
    let dismissed = site.kwit("folders files --state dismissed --json").exits(0).row();
    assert_eq!(fs::read_to_string(dismissed["path"].as_str().unwrap()).unwrap(), invalid("dismissed"));
    assert_eq!(site.kwit("folders files --state removed --json").exits(0).row()["name"], "deleted.xml");
}

#[tokio::test]
async fn refused_files_need_care_until_they_are_mended_on_sqlite() {
    refused_files_need_care_until_they_are_mended(Site::new()).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL, named by KWIT_TEST_POSTGRES"]
async fn refused_files_need_care_until_they_are_mended_on_postgres() {
    let database = Database::postgres();
    refused_files_need_care_until_they_are_mended(Site::on(&database)).await;
}

#[tokio::test]
async fn an_archive_is_refused_only_for_its_bad_entries() {
    let site = watching(Site::new(), "");
    let server = site.serve();
    let batch = |b: String, c: String| zip(&[("a.xml", invoice("a")), ("b.xml", b), ("c.xml", c)]);
    site.write("in/z.zip", batch(invalid("b"), "no XML".to_owned()));
    let first = result(&site, "z.zip/a.xml", "accepted", "a").await;
    result(&site, "z.zip/b.xml", "refused", "b").await;
    assert!(text(&site, "in/refused/z.zip.reasons.txt").await.contains("z.zip, c.xml, was refused."));
    care(&server, &["invalid-invoice"; 2]).await;

    site.write("in/z.zip", batch(invoice("b"), invoice("c")));
    result(&site, "z.zip/c.xml", "accepted", "c").await;
    assert_eq!(result(&site, "z.zip/a.xml", "accepted", "a").await["id"], first["id"]);
    care(&server, &[]).await;
}

#[tokio::test]
async fn what_cannot_be_taken_is_never_silent_and_no_link_is_followed() {
    let site = watching(Site::new(), "");
    site.write("elsewhere/secret.xml", invoice("secret"));
    std::os::unix::fs::symlink(site.path("elsewhere/secret.xml"), site.path("in/link.xml")).unwrap();
    site.write("in/2026/12/a.xml", invoice("nested"));
    site.write("in/invoice.txt", invoice("misnamed"));
    site.write("in/empty.xml", "");
    site.write("in/huge.xml", "<a>".repeat(3_400_000));
    let server = site.serve();
    let codes =
        ["file-is-a-link", "file-misnamed", "file-unfinished", "files-in-subfolder", "payload-too-large"];
    care(&server, &codes).await;

    ["link.xml", "invoice.txt", "empty.xml", "refused/huge.xml", "2026/12/a.xml"]
        .iter()
        .for_each(|name| fs::remove_file(site.path("in").join(name)).unwrap());
    care(&server, &[]).await;
    assert_eq!(numbers(&server).await, [""; 0]);

    // With a link where the results belong, invoices are still filed.
    drop(server);
    fs::remove_dir_all(site.path("in/results")).unwrap();
    std::os::unix::fs::symlink(site.path("elsewhere"), site.path("in/results")).unwrap();
    let server = site.serve();
    site.write("in/a.xml", invoice("a"));
    care(&server, &["folder-failing"]).await;
    eventually("staged results", async || (names(&site, "in/.kwit/staged").len() == 4).then_some(())).await;
    assert_eq!(names(&site, "elsewhere"), ["secret.xml"]);

    // They have been noted as written, and still arrive after a kill.
    drop(server);
    fs::remove_file(site.path("in/results")).unwrap();
    let server = site.serve();
    result(&site, "a.xml", "accepted", "a").await;
    care(&server, &[]).await;
}

#[tokio::test]
async fn a_missing_folder_needs_care_until_it_is_back() {
    let site = watching(Site::new(), "");
    fs::remove_dir(site.path("in")).unwrap();
    site.kwit("doctor").exits(1).says("There is no folder at");
    let server = site.serve();
    assert_eq!(care(&server, &["folder-missing"]).await[0]["kind"], "folder");
    assert_eq!(alert(&server, "folder-missing").await["kind"], "care_needed");
    site.kwit("folders").exits(1).says("[folder-missing]");

    site.write("in/bad.xml", invalid("bad"));
    care(&server, &["invalid-invoice"]).await;
    file(&site, "in/refused/bad.xml").await;
    // As when a share is unmounted, which leaves an empty folder. The refused file has not been removed.
    fs::rename(site.path("in"), site.path("away")).unwrap();
    fs::create_dir(site.path("in")).unwrap();
    care(&server, &["folder-replaced", "invalid-invoice"]).await;
    fs::rename(site.path("in"), site.path("bare")).unwrap();
    fs::rename(site.path("away"), site.path("in")).unwrap();
    after_a_round(&site, "back").await;
    care(&server, &["invalid-invoice"]).await;
    assert_eq!(server.get("/folders").await["items"].as_array().unwrap().len(), 1);

    drop(server);
    let site = site.with("KWIT_ENVIRONMENT", "test").with("KWIT_DATA_DIR", "other");
    site.write("in/real.xml", invoice("real"));
    let server = site.with("KWIT_KSEF__URL", "http://127.0.0.1:9/v2");
    care(&server.serve(), &["folder-of-other-environment"]).await;
    assert!(server.path("in/real.xml").exists());
}

#[tokio::test]
async fn a_disabled_client_only_delays_its_files() {
    let site = watching(
        Site::new(),
        "client = \"acme\"\n[[watch]]\npath = \"office\"\nsettle = \"100ms\"\nroute = \"seller\"",
    );
    site.kwit(&format!("clients create acme --tax-id PL{SELLER}")).exits(0);
    site.kwit("clients disable acme").exits(0);
    site.write("in/own.xml", invoice("own"));
    site.write("office/routed.xml", invoice("routed"));
    site.write("office/stranger.xml", fa3("2222222222", "stranger"));
    let server = site.serve();
    let entries = care(&server, &["client-disabled", "client-disabled", "unknown-client"]).await;
    assert_eq!(Vec::from_iter(entries.iter().map(|it| &it["client"])), ["acme", "acme", "local"]);
    assert!(site.path("in/own.xml").exists() && !site.path("office/refused/routed.xml").exists());

    site.kwit("clients enable acme").exits(0);
    result(&site, "own.xml", "accepted", "own").await;
    file(&site, "office/results/routed.xml.number.txt").await;
    site.kwit("clients create other --tax-id PL2222222222").exits(0);
    site.kwit("retry --all").exits(0).says("1 retried");
    file(&site, "office/results/stranger.xml.number.txt").await;
    care(&server, &[]).await;

    // In the wrong client's folder, whose people must not learn of the other.
    site.write("in/wrong.xml", fa3("2222222222", "wrong"));
    let reasons = text(&site, "in/refused/wrong.xml.reasons.txt").await;
    assert!(reasons.contains("wrong folder") && !reasons.contains("`other`"), "{reasons}");
}

#[test]
fn bad_settings_stop_the_server_and_fail_the_doctor() {
    let site = watching(Site::new(), "");
    std::os::unix::fs::symlink("in", site.path("link")).unwrap();
    for (more, words) in [
        ("clinet = \"a\"", "Did you mean `client`?"),
        ("environment = \"sandbox\"", "Other settings go above"),
        ("client = \"nobody\"", "kwit clients create nobody"),
        ("client = \"a\"\nroute = \"seller\"", "not both"),
        ("channel = \"ksef2\"", "`channel`: "),
        ("allow = [\"total-vat\", \"everything\"]", "`everything` is not one of"),
        ("metadata = { a = \"\\n\" }", "no control characters"),
        ("[[watch]]\nmode = \"batch\"", "number 2: it needs a `path`"),
        ("[[watch]]\npath = \"./in/\"", "is the same as"),
        ("[[watch]]\npath = \"link\"", "is the same as"),
        ("[[watch]]\npath = \"in/results\"", "lies within"),
        ("[[watches]]\npath = \"other\"", "Did you mean `[[watch]]`?"),
    ] {
        site.write("kwit.toml", format!("{SETTINGS}{more}"));
        site.kwit("serve --listen 127.0.0.1:0").exits(2).says(words);
        assert_ne!(site.kwit("doctor").says(words).code, 0);
    }
    site.write("kwit.toml", "[watch]\npath = \"in\"");
    site.kwit("serve --listen 127.0.0.1:0").exits(2).says("begins with `[[watch]]`");
    site.write("kwit.toml", SETTINGS);
    site.kwit("doctor").exits(0).says("in can be read and written");
}

#[tokio::test]
async fn a_file_cannot_choose_another_client() {
    let site = watching(Site::new(), "");
    site.kwit(&format!("clients create acme --tax-id PL{SELLER}")).exits(0);
    for (name, field, value) in
        [("named", "client", "acme"), ("routed", "route", "seller"), ("own", "client", "local")]
    {
        let mut invoice = json_invoice(name);
        invoice[field] = value.into();
        invoice["allow"] = json!(["seller-of-other-client"]);
        site.write(&format!("in/{name}.json"), invoice.to_string());
    }
    let server = site.serve();
    assert_eq!(result(&site, "own.json", "accepted", "own").await["client"], "local");
    let entries = care(&server, &["other-client", "other-client"]).await;
    assert!(entries.iter().all(|it| it["client"] == "local"));
    assert_eq!(numbers(&server).await, ["own"]);
}
