//! Which files are taken, and under which names.

use super::*;

#[tokio::test]
async fn a_file_moves_aside_and_its_results_appear_once_under_its_name() {
    let site = watching(Site::new(), "metadata = { source = \"erp\" }");
    fs::set_permissions(site.path("in"), fs::Permissions::from_mode(0o1770)).unwrap();
    let server = site.serve();
    site.write("in/FV 1.XML", invoice("FV/1"));

    let accepted = result(&site, "FV 1.XML", "accepted", "FV/1").await;
    assert_eq!(
        (&accepted["external_id"], &accepted["metadata"]["source"]),
        (&json!("FV 1.XML"), &json!("erp"))
    );
    let number = fs::read_to_string(site.path("in/results/FV 1.XML.number.txt")).unwrap();
    assert!(accepted["network_id"] == number && number.starts_with(SELLER));
    assert!(fs::read(site.path("in/results/FV 1.XML.pdf")).unwrap().starts_with(b"%PDF-"));
    assert!(text(&site, "in/results/FV 1.XML.receipt.xml").await.contains(&number));
    assert_eq!(text(&site, "in/taken/FV 1.XML").await, invoice("FV/1"));
    assert_eq!(names(&site, "in"), [".kwit", "refused", "results", "taken"]);
    let mode = |path| fs::metadata(site.path(path)).unwrap().permissions().mode() & 0o7777;
    assert_eq!((mode("in/results"), mode("in/results/FV 1.XML.pdf")), (0o770, 0o660));

    fs::remove_dir_all(site.path("in/results")).unwrap();
    drop(server);
    let server = site.serve();
    after_a_round(&site, "next").await;
    assert!(names(&site, "in/results").iter().all(|name| name.starts_with("next.xml.")));

    // A program that asks again is answered again, about the same invoice.
    site.write("in/FV 1.XML", invoice("FV/1"));
    assert_eq!(result(&site, "FV 1.XML", "accepted", "FV/1").await["id"], accepted["id"]);
    assert_eq!(numbers(&server).await, ["FV/1", "next"]);
}

#[tokio::test]
async fn every_kind_of_file_and_name_is_taken_as_send_takes_it() {
    let site = watching(Site::new(), "");
    let utf16 = format!("\u{feff}{}", invoice("utf16").replace("UTF-8", "UTF-16"));
    let long = format!("{}.xml", "ż".repeat(125));
    site.write("in/bom.xml", format!("\u{feff}{}", invoice("bom")));
    site.write("in/utf16.xml", utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    site.write("in/-a\n*.Json", json_invoice("json").to_string());
    site.write(&format!("in/{long}"), invoice("long"));
    fs::write(site.path("in").join(std::ffi::OsStr::from_bytes(b"\xbf.xml")), invoice("cp1250")).unwrap();
    site.write("in/l.jsonl", format!("{}\n{}", json_invoice("line1"), json_invoice("line2")));
    site.write("in/z.zip", zip(&[("../a/b.xml", invoice("zip1")), ("../a_b.xml", invoice("zip2"))]));
    let left_alone = [".hidden.xml", "a.xml.part", "a.xml.tmp", "b.tmp.xml", "~$a.xml"];
    left_alone.iter().for_each(|name| site.write(&format!("in/{name}"), invoice("never")));
    site.write("in/notes.txt", "Call the buyer.");
    site.write("in/plain.pdf", "%PDF-1.4\n%%EOF\n");
    let server = site.serve();

    result(&site, "-a\n*.Json", "accepted", "json").await;
    result(&site, "l.jsonl/line 2", "accepted", "line2").await;
    result(&site, "z.zip/_a_b.xml", "accepted", "zip1").await;
    result(&site, "z.zip/_a_b.xml~2", "accepted", "zip2").await;
    file(&site, &format!("in/taken/{long}")).await;
    let has_number = |name: &&String| name.ends_with(".number.txt");
    eventually("all numbers", async || {
        (names(&site, "in/results").iter().filter(has_number).count() == 5).then_some(())
    })
    .await;
    assert!(site.path("in/results").join(std::ffi::OsStr::from_bytes(b"\xbf.xml.number.txt")).exists());
    assert_eq!(
        numbers(&server).await,
        ["bom", "cp1250", "json", "line1", "line2", "long", "utf16", "zip1", "zip2"]
    );
    assert!(left_alone.iter().all(|name| site.path("in").join(name).exists()));
    site.kwit("folders").exits(0).says("Left alone: notes.txt.").says("Left alone: plain.pdf.");

    fs::rename(site.path("in/a.xml.part"), site.path("in/a.xml")).unwrap();
    result(&site, "a.xml", "accepted", "never").await;
}

#[tokio::test]
async fn a_file_that_stops_halfway_stays_is_told_of_and_is_taken_when_it_is_whole() {
    let site = watching(Site::new(), "");
    let server = site.serve();
    let (whole, mut open) = (invoice("slow"), fs::File::create(site.path("in/slow.xml")).unwrap());
    let (first, rest) = whole.as_bytes().split_at(whole.find("<FaWiersz>").unwrap());
    open.write_all(first).unwrap();

    let entry = care(&server, &["file-unfinished"]).await.remove(0);
    assert!(entry["file"]["number"] == "slow" && entry["deadline_at"].is_string(), "{entry}");
    assert!(text(&site, "in/slow.xml.reasons.txt").await.contains("stops before its end"));
    after_a_round(&site, "other").await;
    for piece in rest.chunks(300) {
        fs::OpenOptions::new().append(true).open(site.path("in/slow.xml")).unwrap().write_all(piece).unwrap();
        sleep(Duration::from_millis(150)).await;
    }
    result(&site, "slow.xml", "accepted", "slow").await;
    care(&server, &[]).await;
    gone(&site, "in/slow.xml.reasons.txt").await;

    // JSON Lines look whole after every line.
    let mut lines = fs::File::create(site.path("in/l.jsonl")).unwrap();
    writeln!(lines, "{}", json_invoice("line1")).unwrap();
    file(&site, "in/taken/l.jsonl").await;
    writeln!(lines, "{}", json_invoice("line2")).unwrap();
    result(&site, "l.jsonl/line 2", "accepted", "line2").await;
    assert_eq!(numbers(&server).await, ["line1", "line2", "other", "slow"]);
}

#[tokio::test]
async fn a_name_that_is_used_again_belongs_to_the_latest_file_and_loses_nothing() {
    let site = watching(Site::new(), "");
    let server = site.serve();
    site.write("in/export.xml", invoice("first"));
    let first = result(&site, "export.xml", "accepted", "first").await;
    for (content, number) in [(invalid("second"), json!("second")), ("no XML".to_owned(), Value::Null)] {
        site.write("in/export.xml", content);
        result(&site, "export.xml", "refused", number).await;
        assert_eq!(names(&site, "in/results"), ["earlier", "export.xml.result.json"]);
    }
    site.write("in/export.xml", invoice("third"));
    result(&site, "export.xml", "accepted", "third").await;
    after_a_round(&site, "next").await;

    let earlier = names(&site, "in/results/earlier").remove(0);
    assert_eq!(
        first["network_id"],
        text(&site, &format!("in/results/earlier/{earlier}/export.xml.number.txt")).await
    );
    file(&site, &format!("in/results/earlier/{earlier}/export.xml.receipt.xml")).await;
    assert_eq!(text(&site, &format!("in/taken/earlier/{earlier}/export.xml")).await, invoice("first"));
    // Neither refused file has been mended by another invoice under its name.
    let entries = care(&server, &["invalid-invoice"; 2]).await;
    let second = entries.iter().find(|it| it["file"]["number"] == "second").unwrap();
    let path = second["file"]["path"].as_str().unwrap();
    assert_eq!(fs::read_to_string(path).unwrap(), invalid("second"));

    fs::write(path, invoice("second")).unwrap();
    care(&server, &["invalid-invoice"]).await;
    after_a_round(&site, "last").await;
    assert_eq!(numbers(&server).await, ["first", "last", "next", "second", "third"]);
    result(&site, "export.xml", "accepted", "third").await;
}

#[tokio::test]
async fn a_file_that_is_replaced_while_it_is_read_keeps_its_own_results() {
    let site = watching(Site::new(), "");
    let _server = site.serve();
    for number in 0..6 {
        site.write("in/export.xml", invoice(&number.to_string()));
        while site.path("in/export.xml").exists() {
            sleep(Duration::from_millis(1)).await;
        }
    }
    result(&site, "export.xml", "accepted", "5").await;
    let earlier = names(&site, "in/taken/earlier");
    assert_eq!(earlier.len(), 5);
    for (number, id) in earlier.iter().enumerate() {
        result(&site, &format!("earlier/{id}/export.xml"), "accepted", number.to_string()).await;
        assert_eq!(
            text(&site, &format!("in/taken/earlier/{id}/export.xml")).await,
            invoice(&number.to_string())
        );
    }
}

#[tokio::test]
async fn a_correction_meets_its_original_and_a_pdf_gives_way_to_its_twin() {
    let site = watching(Site::new(), "");
    let pdf = fs::read(repository("crates/kwit/tests/cases/zugferd-german-seller-en16931.pdf")).unwrap();
    let inside = kwit_documents::embedded_invoice(&pdf).unwrap();
    let number = kwit_documents::routing(&pdf).unwrap().number;
    site.write("in/a-correction.json", include_str!("../../cases/correction-first.json"));
    site.write("in/b-original.json", include_str!("../../cases/original-net.json"));
    site.write("in/twin.pdf", &pdf);
    site.write("in/twin.xml", &inside);
    let _server = site.serve();

    let original = text(&site, "in/results/b-original.json.number.txt").await;
    file(&site, "in/results/a-correction.json.number.txt").await;
    assert!(text(&site, "in/results/a-correction.json.result.json").await.contains(&original));
    site.write("in/later.pdf", &pdf);
    for name in ["twin.pdf", "later.pdf"] {
        let skipped = result(&site, name, "skipped", number.as_str()).await;
        assert_eq!(skipped["problem"]["message"], "It holds the same invoice as twin.xml.");
    }
}

#[tokio::test]
async fn many_files_at_once_are_one_upload_and_one_batch() {
    let network = Site::new();
    let ksef = network.sandbox();
    let site = with_network(watching(Site::new(), ""), &ksef);
    (0..600).for_each(|at| site.write(&format!("in/{at}.xml"), invoice(&at.to_string())));
    let server = site.serve();
    let accepted = result(&site, "0.xml", "accepted", "0").await;
    let upload = server
        .get(&format!("/invoices?limit=1000&upload_id={}", accepted["upload_id"].as_str().unwrap()))
        .await;
    assert_eq!(upload["items"].as_array().unwrap().len(), 600);
    let ledger = ksef.get("/sandbox/ledger").await;
    let calls =
        |route: &str| ledger["calls"].as_array().unwrap().iter().filter(|it| it["route"] == route).count();
    assert_eq!((calls("close_batch"), calls("send_invoice")), (1, 0));
}
