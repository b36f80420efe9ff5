//! Recognising what a message was made from.

use kwit_translation::{Catalogue, Messages};

const CATALOGUE: &str = r#"
"The deadline has passed for {invoices}." = "Minął termin: {invoices:text}."
"{count} invoice{0}" = "{count} {count:faktura|faktury|faktur}"
"{name} is not known." = "Nie znamy: {name}."
"The seller is {name}, since {day}." = "Sprzedawca to {name}, od {day:date}."
"It comes to {total}. Check it." = "Wychodzi {total:amount}. Sprawdź to."
"Mail to {0} failed. {1}" = "Poczta do {0} nie wyszła. {1:text}"
"Wait." = "Poczekaj."
"#;

fn translated(english: &str) -> Vec<(String, bool)> {
    let catalogue = Catalogue::parse([CATALOGUE]).unwrap();
    Messages::new(&catalogue).translate(english).into_iter().map(|it| (it.text, it.is_translated)).collect()
}

fn polish(english: &str) -> String {
    let passages = translated(english);
    assert!(passages.iter().all(|it| it.1), "{passages:?}");
    Vec::from_iter(passages.into_iter().map(|it| it.0)).join(" ")
}

#[test]
fn texts_one_after_another_and_one_inside_another_are_all_translated() {
    assert_eq!(
        polish("Wait. The deadline has passed for 22 invoices. Wait."),
        "Poczekaj. Minął termin: 22 faktury. Poczekaj."
    );
    assert_eq!(
        polish("Mail to a@b.pl failed. It comes to -1234.50. Check it."),
        "Poczta do a@b.pl nie wyszła. Wychodzi −1\u{a0}234,50. Sprawdź to."
    );
}

#[test]
fn what_a_message_quotes_stays_as_it_is() {
    assert_eq!(
        polish("The seller is Acme Sp. J. {day}, since 2027-10-05."),
        "Sprzedawca to Acme Sp. J. {day}, od 5 paź 2027."
    );
    assert_eq!(polish("1 invoice is not known."), "Nie znamy: 1 invoice.");
}

#[test]
fn what_is_not_recognised_stays_english_and_is_never_dropped() {
    let expected = [("Something else.", false), ("Nie znamy: X.", true), ("3 invoices were lost.", false)];
    assert_eq!(
        translated("Something else. X is not known. 3 invoices were lost."),
        expected.map(|(text, is)| (text.to_owned(), is))
    );
    assert_eq!(
        translated("The deadline has passed for some files."),
        [("Minął termin: some files.".to_owned(), false)]
    );
}
