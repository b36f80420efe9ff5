//! What the PDF of an invoice that is not filed shows, read back by poppler.

use kwit_pdf::{Stamp, Unfiled};
use serde_json::json;

use crate::{
    cases::case,
    site::{SELLER, Site, fa3},
};

/// The text of each page, and how many QR codes there are. Each code is also a link.
fn read_copy(site: &Site) -> (Vec<String>, usize) {
    let read = |program: &str, arguments: &[&str]| {
        let output = site.command(program).args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let pages = read("pdftotext", &["copy.pdf", "-"]).split_terminator('\x0c').map(str::to_owned).collect();
    (pages, read("pdfinfo", &["-url", "copy.pdf"]).matches("ksef.mf.gov.pl/").count())
}

#[tokio::test]
#[ignore = "needs poppler-utils"]
async fn each_page_says_so_and_no_code_leads_nowhere() {
    let site = Site::new();
    let sandbox = site.sandbox();
    sandbox.script(json!({"effect": {"invoice_status": {"code": 450}}, "invoice_number": "rejected"})).await;
    sandbox
        .script(json!({"effect": {"already_filed": {"same_bytes": false}}, "invoice_number": "clash"}))
        .await;
    let remarks = "<DodatkowyOpis><Klucz>k</Klucz><Wartosc>w</Wartosc></DodatkowyOpis>".repeat(100);
    for (number, flags, decision, mark, codes) in [
        ("accepted", "--issued-offline", None, None, 2),
        ("rejected", "--issued-offline", None, Some("REJECTED"), 0),
        ("clash", "--issued-offline", None, Some("REJECTED"), 0),
        ("cancelled", "--issued-offline --no-wait", Some("cancel"), Some("CANCELLED"), 0),
        ("elsewhere", "--issued-offline --no-wait", Some("resolve --elsewhere"), Some("NOT FILED"), 0),
        ("waiting", "--no-wait", None, Some("NOT FILED YET"), 0),
        ("caught", "--no-wait", Some("offline"), Some("Issued offline"), 2),
    ] {
        site.write("one.xml", fa3(SELLER, number).replacen("<FaWiersz>", &format!("{remarks}<FaWiersz>"), 1));
        let id = site.kwit(&format!("send --json {flags} one.xml")).row()["id"].as_str().unwrap().to_owned();
        decision.map(|decision| site.kwit(&format!("{decision} {id}")).exits(0));
        site.kwit(&format!("pdf {id} --lang en -o copy.pdf")).exits(0);
        let (pages, drawn) = read_copy(&site);
        assert!(pages.len() > 1 && drawn == codes, "{number}: {} pages, {drawn} codes", pages.len());
        for page in pages {
            assert!(mark.map_or(!page.contains("NOT FILED"), |mark| page.contains(mark)), "{number}: {page}");
        }
    }
}

#[tokio::test]
#[ignore = "needs poppler-utils"]
async fn an_offline_invoice_that_is_filed_as_another_file_has_only_that_files_code() {
    let site = Site::new();
    site.sandbox().script(json!({"effect": {"already_filed": {"same_bytes": false}}})).await;
    site.write("one.xml", fa3(SELLER, "FV/1"));
    let clash = site.kwit("send --json --issued-offline one.xml").exits(1).row();
    let (id, message) = (clash["id"].as_str().unwrap(), clash["problem"]["message"].as_str().unwrap());
    let number = message.trim_end_matches('.').rsplit(' ').next().unwrap();
    let filed = site.kwit(&format!("resolve {id} --filed {number}")).exits(0).says("as another file");
    assert!(filed.out.contains("/invoice/") && !filed.out.contains("/certificate/"), "{}", filed.out);
    site.kwit(&format!("pdf {id} -o copy.pdf")).exits(0);
    assert_eq!(read_copy(&site).1, 1);
}

#[test]
#[ignore = "needs poppler-utils"]
fn an_unfiled_hybrid_pdf_is_drawn_anew_so_that_it_can_be_marked() {
    let (site, hybrid) = (Site::new(), std::fs::read(case("zugferd-german-seller-en16931.pdf")).unwrap());
    let render = |unfiled| kwit_pdf::render(&hybrid, &Stamp { unfiled, ..Stamp::default() }, None).unwrap();
    assert!(render(None) == hybrid);
    site.write("copy.pdf", render(Some(Unfiled::Rejected)));
    let (pages, _) = read_copy(&site);
    assert!(!pages.is_empty() && pages.iter().all(|page| page.contains("REJECTED")), "{pages:?}");
}
