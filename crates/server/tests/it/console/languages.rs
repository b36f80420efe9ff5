//! Polish and English.

use std::collections::BTreeSet;

use kwit_core::{BuyerAnswer, Locale};
use kwit_simulation::{SELLER, fa3};
use kwit_translation::message;

use super::{
    office::office,
    rig::{Answer, Rig, Visitor},
};

const POLISH: &str = "de-DE,de;q=0.9,pl;q=0.8,en;q=0.7";

/// What a page has left in English, or left unfilled.
fn untranslated(page: &Answer) -> Vec<String> {
    let english =
        page.text.split("<span lang=\"en\">").skip(1).map(|rest| rest.split("</span>").next().unwrap());
    let unfilled = page.text.split('{').skip(1).filter(|rest| rest.starts_with(char::is_lowercase));
    english.chain(unfilled.map(|rest| rest.split('<').next().unwrap())).map(str::to_owned).collect()
}

#[tokio::test]
async fn the_browser_chooses_until_the_switch_does() {
    let rig = Rig::sandbox().await;
    let mut stranger = Visitor::new(&rig.url);
    stranger.get("/console/sign-in").await.has(200, "<html lang=\"en\"");
    stranger.languages = POLISH;
    let page = stranger.get("/console/sign-in?next=/console/care").await;
    let switch =
        page.has(200, "<html lang=\"pl\"").between("Polski</a><a href=\"", "\"").replace("&amp;", "&");
    let switched = stranger.get(&switch).await;
    stranger.get(switched.header("location")).await.has(200, "Sign in").has(200, "value=\"/console/care\"");
    let elsewhere = stranger.get("/console/language?to=pl&next=https://elsewhere.example/").await;
    assert_eq!((elsewhere.header("location"), &*stranger.cookies["kwit_language"]), ("/console", "pl"));
}

#[tokio::test]
async fn every_page_of_a_busy_office_is_wholly_polish() {
    let office = office().await;
    let mut visitor = office.rig.operator().await;
    visitor.languages = POLISH;
    let (mut open, mut seen, mut english) = (vec!["/console".to_owned()], BTreeSet::new(), BTreeSet::new());
    while let Some(path) = open.pop() {
        let page = visitor.get(&path).await;
        assert!(matches!(page.status, 200 | 303 | 400), "{path} gives {}: {}", page.status, page.text);
        english.extend(untranslated(&page));
        let links = page
            .text
            .split("href=\"")
            .skip(1)
            .map(|rest| rest.split('"').next().unwrap().replace("&amp;", "&"));
        let is_page = |link: &String| {
            let files = [
                "language", "assets", "pdf", "document", "envelope", "receipt", "evidence", "export",
                "format=",
            ];
            link.starts_with("/console") && !files.iter().any(|it| link.contains(it))
        };
        open.extend(links.filter(is_page).filter(|link| seen.insert(link.clone())));
    }
    assert!(seen.len() > 80, "{seen:#?}");
    // The troubled folder's words are the test's own, and the last are the operating system's.
    let foreign = ["A tag is not closed", "It is full.", "Make room.", "Connection refused"];
    english.retain(|text: &String| !foreign.iter().any(|it| text.starts_with(it)));
    assert!(english.is_empty(), "{english:#?}");

    let invoice = visitor.get(&format!("/console/invoices/{}", office.accepted)).await;
    invoice.has(200, "984,00\u{a0}PLN").has(200, ">czw. 4 lut 2027, 24:00<");
    visitor.get("/console/invoices?q=FV/").await.has(200, "4 faktury");
    let list = visitor.get("/console/invoices?q=FV/1/02").await;
    let csv = format!("/console/export?q=FV/1/02&seen=yes&format=csv{}", list.between("format=csv", "\""));
    visitor.get(&csv).await.has(200, ";984,00;").has(200, ";2027-02-03 10:00:");

    let engine = &office.rig.world.engine;
    for invoice in
        engine.inbox(super::office::ALL).list(Default::default(), Default::default()).await.unwrap().items
    {
        let reasons = engine.responses(super::office::ALL).reasons(&invoice, BuyerAnswer::Disputed);
        assert_translated(reasons.into_iter().map(|(_, meaning)| meaning));
    }
}

fn assert_translated<'a>(texts: impl Iterator<Item = &'a str>) {
    let english: Vec<_> =
        texts.filter(|text| message(Locale::Polish, text).iter().any(|it| !it.is_translated)).collect();
    assert!(english.is_empty(), "{english:#?}");
}

#[tokio::test]
async fn every_credentials_form_has_polish_words() {
    for spec in Rig::sandbox().await.world.engine.specs() {
        let fields = spec.credential.methods.iter().flat_map(|it| it.fields).chain(spec.credential.fields());
        let titles = spec.credential.methods.iter().map(|it| it.title);
        assert_translated(fields.flat_map(|it| [it.label, it.help]).chain(titles));
    }
}

#[tokio::test]
async fn the_mistakes_that_accountants_meet_most_are_explained_in_polish() {
    let rig = Rig::sandbox().await;
    let mut visitor = rig.operator().await;
    visitor.languages = POLISH;
    let xml = String::from_utf8(fa3(SELLER, "FV/1", rig.world.today())).unwrap();
    let json = include_str!("../../../../../examples/json/01-domestic.json");
    let mistakes = [
        (&*xml, "<P_15>984.00", "<P_15>948.00"),
        (&xml, "<P_15>984.00", "<P_15>984,00"),
        (&xml, "<P_14_1>184.00", "<P_14_1>148.00"),
        (&xml, "<NIP>1111111111", "<NIP>1111111112"),
        (&xml, "<NIP>1111111111", "<NIP>111-111-11-11"),
        (&xml, "<P_2>FV/1</P_2>", ""),
        (&xml, "<P_1>2027", "<P_1>2031"),
        (&xml, "<P_12>23", "<P_12>24"),
        (&xml, "<Nazwa>", "<Nazwa>A & "),
        (&xml, "</Faktura>", ""),
        (&xml, "<KodWaluty>PLN", "<KodWaluty>EUR"),
        (&xml, "<Fa>", "<Fa><Uwagi>x</Uwagi>"),
        (json, "\"23\"", "\"22\""),
        (json, "\"23\"", "\"24\""),
        (json, "\"number\"", "\"numer\""),
        (json, "PL1111111111", "PL1111111112"),
        (json, "\"issue_date\": \"", "\"issue_date\": \"x"),
        (json, "\"currency\": \"PLN\"", "\"currency\": \"EUR\""),
        (json, "PL73", "PL74"),
    ];
    let files = mistakes.map(|(good, from, to)| good.replacen(from, to, 1));
    let files: Vec<_> = files
        .iter()
        .map(|it| ("f", it.as_bytes()))
        .chain([("skan.pdf", &b"%PDF-1.4"[..]), ("pusty.xml", b"")])
        .collect();
    let report = visitor.upload(&[("check", "yes")], &files).await;
    assert!(report.text.matches("class=\"findings\"").count() >= mistakes.len(), "{}", report.text);
    assert_eq!(untranslated(report.lacks("--allow")), [""; 0]);
}
