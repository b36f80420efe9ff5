//! What `kwit send` and `kwit validate` take from a folder, and what they say of the rest.

use std::{io::Write, os::unix::fs::symlink};

use serde_json::Value;

use crate::site::{Run, SELLER, Site, fa3};

const CII: &str = include_str!("../../../documents/tests/it/en16931/samples/cii.xml");
const UBL: &str = include_str!("../../../../examples/peppol/goods.xml");
const GERMAN: &[u8] = include_bytes!("../cases/zugferd-german-seller-en16931.pdf");
const PLAIN: &str = "%PDF-1.7\n1 0 obj\n<</Type/Catalog>>\nendobj\n%%EOF\n";

/// A PDF with one file attached, after a page of `padding` bytes.
fn pdf(attached: &str, padding: usize) -> String {
    let page = format!("1 0 obj\n<<>>\nstream\n{}\nendstream\nendobj\n", " ".repeat(padding));
    format!("%PDF-1.7\n{page}2 0 obj\n<</Type/EmbeddedFile>>\nstream\n{attached}\nendstream\nendobj\n%%EOF\n")
}

fn zip(site: &Site, name: &str, files: &[(&str, &str)]) {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    site.write(name, zip.finish().unwrap().into_inner());
}

/// Each as its file and its reason.
fn skipped(run: &Run) -> Vec<String> {
    let notes = run.err.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    notes.filter_map(|it| Some(format!("{} {}", it["file"].as_str()?, it["skipped"].as_str()?))).collect()
}

/// Each as its file and its state or problem.
fn fates(run: &Run) -> Vec<String> {
    let fate = |row: &Value| {
        let word = row["state"].as_str().or(row["problem"]["code"].as_str());
        format!("{} {}", row["file"].as_str().unwrap(), word.unwrap())
    };
    run.rows().iter().map(fate).collect()
}

#[test]
fn hybrid_pdfs_are_taken_and_every_other_file_is_named() {
    let site = Site::new();
    site.write("in/A.PDF", pdf(CII, 0));
    site.write("in/b.xml", fa3(SELLER, "FV/1"));
    site.write("in/b.pdf", PLAIN);
    site.write("in/empty.pdf", "");
    site.write("in/scan.pdf", pdf("<notes/>", 11_000_000));
    site.write("in/out/receipt.xml", "<Potwierdzenie/>");
    for name in
        [".c.xml", ".git/a", ".git/b", "sub/d.xml.bak", ".DS_Store", "._b.xml", "Thumbs.db", "__MACOSX/e.xml"]
    {
        site.write(&format!("in/{name}"), "<a/>");
    }
    symlink("..", site.path("in/sub/up")).unwrap();
    symlink("gone", site.path("in/sub/notes.txt")).unwrap();
    assert!(site.command("mkfifo").arg("in/pipe.xml").status().unwrap().success());
    zip(&site, "in/z.zip", &[("f.xml", &fa3(SELLER, "FV/2")), (".g.xml", ""), ("__MACOSX/._f.xml", "")]);

    let run = site.kwit("send --json --receipts in/out in").exits(0).says("3 accepted, 11 skipped");
    assert_eq!(fates(&run), ["in/A.PDF accepted", "in/b.xml accepted", "in/z.zip:f.xml accepted"]);
    assert_eq!(
        skipped(&run),
        [
            "in/.c.xml hidden",
            "in/.git hidden",
            "in/b.pdf no-invoice-inside",
            "in/empty.pdf no-invoice-inside",
            "in/out receipts-folder",
            "in/pipe.xml not-a-file",
            "in/scan.pdf no-invoice-inside",
            "in/sub/d.xml.bak other-extension",
            "in/sub/notes.txt other-extension",
            "in/sub/up link-loop",
            "in/z.zip:.g.xml hidden",
        ]
    );

    std::fs::remove_dir_all(site.path("in/out")).unwrap();
    let run = site.kwit("validate in").exits(0).says("3 valid, 0 invalid, 10 skipped");
    assert!(run.out.contains("in/A.PDF  valid") && !run.out.contains("skipped"), "{}", run.out);
    assert!(run.err.contains("in/b.pdf  skipped  It is a PDF with no"), "{}", run.err);
}

#[test]
fn a_folder_with_no_invoice_names_all_its_files() {
    let site = Site::new();
    (0..2000).for_each(|at| site.write(&format!("in/{at}.pdf"), PLAIN));
    for command in ["send", "validate"] {
        let run =
            site.kwit(&format!("{command} --json in")).exits(2).says("no invoices there (2000 skipped)");
        assert_eq!((run.out.as_str(), skipped(&run).len()), ("", 2000));
    }
}

#[test]
fn what_may_hold_an_invoice_is_refused_and_not_skipped() {
    let site = Site::new();
    let (mut garbled, stream) = (GERMAN.to_vec(), GERMAN.windows(6).position(|it| it == b"stream").unwrap());
    garbled[stream + 7..stream + 60].fill(b'x');
    site.write("in/cut.pdf", &GERMAN[..stream + 300]);
    site.write("in/garbled.pdf", garbled);
    site.write("in/half.pdf", &pdf(CII, 0).as_bytes()[..500]);
    site.write("in/invalid.pdf", pdf(&CII.replace("C62", "pcs"), 0));
    site.write("in/large.pdf", pdf(CII, 11_000_000));
    symlink("gone", site.path("in/unmounted")).unwrap();
    site.write("plain.pdf", PLAIN);

    let run = site.kwit("send --json in plain.pdf").exits(1);
    assert_eq!(
        fates(&run),
        [
            "in/cut.pdf unreadable-file",
            "in/garbled.pdf unreadable-file",
            "in/half.pdf unreadable-file",
            "in/invalid.pdf invalid-invoice",
            "in/large.pdf payload-too-large",
            "in/unmounted unreadable-file",
            "plain.pdf invalid-invoice",
        ]
    );
    assert_eq!(skipped(&run), [""; 0]);
}

#[test]
fn a_hybrid_pdf_gives_way_to_the_same_invoice_in_another_file() {
    let site = Site::new();
    site.write("in/a.pdf", pdf(CII, 0));
    site.write("in/b.pdf", pdf(&CII.replace("F-2026-4", "F-2026-5"), 0));
    site.write("in/xml/c.xml", CII);
    let run = site.kwit("send --json --channel FR-PA in").exits(0).says("same invoice as in/xml/c.xml");
    assert_eq!(fates(&run), ["in/b.pdf accepted", "in/xml/c.xml accepted"]);
    assert_eq!(skipped(&run), ["in/a.pdf same-invoice-twice"]);
    let run = site.kwit("send --json --channel FR-PA in/a.pdf in/xml/c.xml").exits(1);
    assert_eq!(fates(&run), ["in/a.pdf same-invoice-twice", "in/xml/c.xml accepted"]);
    assert_eq!(site.kwit("validate --json in").exits(0).rows().len(), 3);
}

#[test]
fn it_does_so_across_channels_but_not_across_sellers() {
    let routing = kwit_documents::routing(CII.as_bytes()).unwrap();
    let other = kwit_documents::routing(UBL.as_bytes()).unwrap();
    let namesake = UBL
        .replace(&other.number, &routing.number)
        .replace(&other.issue_date.to_string(), &routing.issue_date.to_string());
    let site = Site::new();
    site.write("in/a.pdf", pdf(CII, 0));
    site.write("in/b.xml", &namesake);
    assert_eq!(skipped(&site.kwit("send --json --dry-run in")), [""; 0]);

    site.write("in/b.xml", namesake.replace(&other.seller.vat_id.unwrap(), &routing.seller.vat_id.unwrap()));
    assert_eq!(skipped(&site.kwit("send --json --dry-run in")), ["in/a.pdf same-invoice-twice"]);
}
