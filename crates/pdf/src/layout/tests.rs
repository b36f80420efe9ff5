use kwit_core::{Environment, Qr};

use super::style::{MARGIN, PAGE_HEIGHT, PAGE_WIDTH};
use super::{Mark, Page, Shape};
use crate::fixture::{PLAIN, edited, ending, line};
use crate::{Language, NetworkId, Stamp, Unfiled, fa3};

const KSEF_NUMBER: &str = "1111111111-20261103-0123456789AB-CD";

/// Lays out a copy, checking that nothing leaves the margins or covers anything else.
fn lay_out(xml: &str, stamp: &Stamp) -> Vec<Page> {
    let view = fa3::read(&crate::xml::parse(xml).unwrap(), Language::English).unwrap();
    let pages = super::pages(&view, stamp, Language::English).unwrap();
    // The band of an unfiled copy stands in the top margin, within what a printer reaches.
    let top = if stamp.unfiled.is_some() { 14.0 } else { MARGIN - 0.1 };
    for page in &pages {
        let marks: Vec<_> = page.iter().filter(|mark| !matches!(mark.shape, Shape::Panel(_))).collect();
        for (index, a) in marks.iter().enumerate() {
            let inside = a.x > MARGIN - 0.1 && a.x + a.width < PAGE_WIDTH - MARGIN + 0.1;
            assert!(inside && a.y > top && a.y + a.height < PAGE_HEIGHT - 18.0, "{:?}", text(a));
            for b in &marks[..index] {
                let across = (a.x + a.width).min(b.x + b.width) - a.x.max(b.x);
                let down = (a.y + a.height).min(b.y + b.height) - a.y.max(b.y);
                assert!(across < 0.1 || down < 0.1, "{:?} covers {:?}", text(a), text(b));
            }
        }
    }
    pages
}

fn text(mark: &Mark) -> Option<&str> {
    match &mark.shape {
        Shape::Text(text, _) => Some(text),
        _ => None,
    }
}

fn texts(page: &Page) -> Vec<&str> {
    page.iter().filter_map(text).collect()
}

fn count(pages: &[Page], character: char) -> usize {
    pages.iter().flat_map(texts).map(|text| text.matches(character).count()).sum()
}

fn both_codes() -> Stamp {
    let link = |length| Some(format!("https://qr.example/{}", "x".repeat(length)));
    let label = kwit_core::spec::Label { polish: "Nr KSeF", english: "KSeF no." };
    Stamp {
        network_id: Some(NetworkId { label, value: KSEF_NUMBER.to_owned() }),
        qr: Qr { invoice: link(80), certificate: link(480) },
        unfiled: None,
        environment: Some(Environment::Demo),
        logo: None,
    }
}

#[test]
fn every_page_repeats_the_head_and_the_group_and_has_a_number() {
    let lines: String =
        (2..=150).map(|number| line(number, &format!("Lina {number}"), "<StanPrzed>1</StanPrzed>")).collect();
    let pages = lay_out(&ending("Fa", &lines), &Stamp::default());
    assert!(pages.len() > 3);
    let mut names = Vec::new();
    for (index, page) in pages.iter().enumerate() {
        let texts = texts(page);
        let times = |wanted| texts.iter().filter(|text| **text == wanted).count();
        if texts.iter().any(|text| text.starts_with("Lina")) {
            assert_eq!((times("Description"), times("Before correction")), (1, 1));
        }
        assert!(texts.contains(&format!("Page {} of {}", index + 1, pages.len()).as_str()));
        assert!(texts.contains(&"Invoice FV/11/2026/7"));
        names.extend(texts.iter().filter_map(|text| text.strip_prefix("Lina ")?.parse::<usize>().ok()));
    }
    assert_eq!(names, (2..=150).collect::<Vec<_>>());
}

#[test]
fn the_total_stays_with_its_summary_wherever_the_page_ends() {
    let mut page_counts = Vec::new();
    for length in 20..40 {
        let lines: String = (2..length).map(|number| line(number, "Lina", "")).collect();
        let pages = lay_out(&ending("Fa", &lines), &Stamp::default());
        let page = pages.iter().map(texts).find(|texts| texts.contains(&"Total amount")).unwrap();
        assert!(page.contains(&"Summary") && page.contains(&"Net (PLN)"), "{length} lines");
        page_counts.push(pages.len());
    }
    assert!(page_counts.contains(&1) && page_counts.contains(&2));
}

#[test]
fn the_longest_words_wrap_and_lose_nothing() {
    let (long, longer) = ("Ж".repeat(256), "Ж".repeat(512));
    let (price, amount) = ("-99999999999999.99999999", "-9999999999999999.99");
    let figures = format!(
        "<P_8A>{long}</P_8A><P_8B>{amount}</P_8B><P_9A>{price}</P_9A><P_9B>{price}</P_9B><P_10>{price}</P_10>\
         <P_11A>{amount}</P_11A><P_11Vat>{amount}</P_11Vat></FaWiersz>"
    );
    let xml = edited(&[
        ("Fikcyjna Przystań S.A.", &longer),
        ("ul. Zmyślona 7", &longer),
        ("FV/11/2026/7", &"W".repeat(256)),
        ("</FaWiersz>", &figures),
        ("<P_15>1230", &format!("<P_15>{amount}")),
    ]);
    let pages = lay_out(&xml, &both_codes());
    assert_eq!(count(&pages, 'Ж'), 512 + 512 + 256);
    let whole = pages.iter().flat_map(texts).filter(|text| *text == "-99,999,999,999,999.99999999");
    assert_eq!(whole.count(), 3);
}

#[test]
fn a_row_taller_than_a_page_runs_on_under_a_repeated_head() {
    let remark =
        "<DodatkowyOpis><NrWiersza>1</NrWiersza><Klucz>Ж</Klucz><Wartosc>1</Wartosc></DodatkowyOpis>";
    let pages = lay_out(&ending("Fa", &remark.repeat(200)), &Stamp::default());
    assert_eq!(count(&pages, 'Ж'), 200);
    let reached: Vec<_> = pages.iter().map(texts).filter(|texts| texts.contains(&"Ж: 1")).collect();
    assert!(reached.len() >= 3 && reached.iter().all(|texts| texts.contains(&"Description")));
}

#[test]
fn a_table_too_wide_for_the_page_is_dealt_into_parts() {
    let head = r#"<Kol Typ="date"><NKom>Dzień</NKom></Kol>"#.repeat(20);
    let days: Vec<_> = (1..=20).map(|day| format!("2025-01-{day:02}")).collect();
    let row: String = days.iter().map(|day| format!("<WKom>{day}</WKom>")).collect();
    let table = format!("<Tabela><TNaglowek>{head}</TNaglowek><Wiersz>{row}</Wiersz></Tabela>");
    let xml = ending("Faktura", &format!("<Zalacznik><BlokDanych>{table}</BlokDanych></Zalacznik>"));
    let pages = lay_out(&xml, &Stamp::default());
    let times = |day: &String| pages.iter().flat_map(texts).filter(|text| text == day).count();
    assert!(times(&days[0]) > 1);
    assert!(days[1..].iter().all(|day| times(day) == 1));
}

#[test]
fn each_code_has_its_caption_underneath() {
    let captions = |stamp: &Stamp| -> Vec<String> {
        let page = lay_out(PLAIN, stamp).remove(0);
        let codes = page.iter().enumerate().filter(|(_, mark)| matches!(mark.shape, Shape::Code { .. }));
        let caption = |(index, code): (usize, &Mark)| {
            let caption = &page[index + 1];
            assert!(caption.y > code.y + code.height);
            assert!((2.0 * (caption.x - code.x) + caption.width - code.width).abs() < 0.1);
            text(caption).unwrap().to_owned()
        };
        codes.map(caption).collect()
    };
    let mut stamp = both_codes();
    assert_eq!(captions(&stamp), [KSEF_NUMBER, "CERTYFIKAT"]);
    stamp.network_id = None;
    assert_eq!(captions(&stamp), ["OFFLINE", "CERTYFIKAT"]);
    stamp.qr.certificate = None;
    assert_eq!(captions(&stamp), ["OFFLINE"]);
    assert!(captions(&Stamp::default()).is_empty());
}

#[test]
fn every_page_outside_production_says_that_it_has_no_legal_effect() {
    let xml = ending("Fa", &line(2, "Lina", "").repeat(50));
    for environment in Environment::ALL.iter().copied().map(Some).chain([None]) {
        let expected = environment.is_some_and(|environment| environment != Environment::Production);
        for page in lay_out(&xml, &Stamp { environment, ..Stamp::default() }) {
            assert_eq!(texts(&page).iter().any(|text| text.ends_with("no legal effect")), expected);
        }
    }
}

#[test]
fn an_unfiled_invoice_says_so_above_the_body_of_every_page() {
    let xml =
        ending("Fa", &"<DodatkowyOpis><Klucz>k</Klucz><Wartosc>w</Wartosc></DodatkowyOpis>".repeat(200));
    let plain = lay_out(&xml, &Stamp::default());
    for unfiled in [
        Unfiled::NotYet,
        Unfiled::Offline,
        Unfiled::Rejected,
        Unfiled::Cancelled,
        Unfiled::DealtWithElsewhere,
    ] {
        let marked = lay_out(&xml, &Stamp { unfiled: Some(unfiled), ..Stamp::default() });
        assert!(marked.len() > 1 && marked.len() == plain.len());
        for (page, plain) in marked.iter().zip(&plain) {
            let band = page.iter().filter(|mark| mark.y + mark.height <= super::style::MARGIN);
            assert_eq!(
                (band.count(), page.len()),
                (2, plain.len() + 2),
                "{unfiled:?}: one panel and one line"
            );
        }
    }
}

#[test]
fn a_logo_covers_nothing_and_stands_on_the_first_page_only() {
    let lines: String = (2..=80).map(|number| line(number, "Lina", "")).collect();
    let xml = edited(&[("</FaWiersz>", &format!("</FaWiersz>{lines}"))]);
    for (width, height) in [(900, 60), (500, 141), (60, 240), (1, 1)] {
        let mut file = Vec::new();
        let black = vec![0; (width * height) as usize];
        png::Encoder::new(&mut file, width, height).write_header().unwrap().write_image_data(&black).unwrap();
        let logo = Some(crate::Logo::read(&file).unwrap());
        for stamp in [Stamp::default(), Stamp { unfiled: Some(Unfiled::Offline), ..both_codes() }] {
            let pages = lay_out(&xml, &Stamp { logo: logo.clone(), ..stamp });
            let pictures =
                |page: &Page| page.iter().filter(|it| matches!(it.shape, Shape::Picture(_))).count();
            assert_eq!(pages.iter().map(pictures).collect::<Vec<_>>()[..2], [1, 0]);
        }
    }
}
