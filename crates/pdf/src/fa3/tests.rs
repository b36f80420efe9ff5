use super::read;
use crate::Language::{self, English, Polish};
use crate::fixture::{PLAIN, edited, ending, line};
use crate::view::{Block, Field, Row, Section};

/// The view as text: a line for each field and table row.
fn outline(xml: &str, language: Language) -> String {
    let view = read(&crate::xml::parse(xml).unwrap(), language).unwrap();
    let mut lines = vec![view.name()];
    lines.extend(view.facts.iter().map(Field::inline));
    for Section { title, blocks } in view.sections.iter().filter(|section| !section.blocks.is_empty()) {
        lines.extend(title.iter().map(|title| format!("# {title}")));
        lines.extend(blocks.iter().flat_map(block));
    }
    lines.join("\n").replace('\u{a0}', "_")
}

fn block(block: &Block) -> Vec<String> {
    match block {
        Block::Caption(text) | Block::Paragraph(text) | Block::SmallPrint(text) => vec![text.clone()],
        Block::Fields(fields) => fields.iter().map(Field::inline).collect(),
        Block::Total(field) => vec![field.inline()],
        Block::Cards(cards) => {
            let lines = cards.iter().flat_map(|card| {
                let top = [format!("# {}", card.title)].into_iter().chain(card.name.clone());
                top.chain(card.address.clone()).chain(card.fields.iter().map(Field::inline))
            });
            lines.collect()
        }
        Block::Table(table) => {
            let head = table.columns.iter().map(|column| column.title.as_str()).collect::<Vec<_>>().join("|");
            let rows = table.rows.iter().map(|row| match row {
                Row::Wide(text) | Row::Heading(text) => format!("[{text}]"),
                Row::Item(cells) | Row::Sum(cells) => {
                    let cells =
                        cells.iter().map(|cell| format!("{} ({})", cell.text, cell.note).replace(" ()", ""));
                    cells.collect::<Vec<_>>().join("|")
                }
            });
            [head].into_iter().chain(rows).collect()
        }
    }
}

#[track_caller]
fn shows(xml: &str, expected: &str) {
    let outline = outline(xml, English);
    assert!(outline.contains(expected), "no\n{expected}\nin\n{outline}");
}

const SUMS: &str = "<P_13_1>1000</P_13_1><P_14_1>230</P_14_1><P_15>1230</P_15>";

#[test]
fn a_plain_invoice_shows_only_what_it_uses() {
    let expected = "\
Faktura FV/11/2026/7
Data wystawienia: 2026-11-03
Waluta: PLN
# Sprzedawca
Przykładowa Żaglownia sp. z o.o.
ul. Zmyślona 7
80-001 Gdańsk, Polska
NIP: 1111111111
# Nabywca
Fikcyjna Przystań S.A.
NIP: 2222222222
# Pozycje
Lp.|Nazwa towaru lub usługi|Wartość netto|Stawka
1|Szycie żagla|1_000,00|23%
# Podsumowanie
Stawka VAT|Netto (PLN)|VAT (PLN)|Brutto (PLN)
23%|1_000,00|230,00|1_230,00
Kwota należności ogółem: 1_230,00 PLN
Wizualizacja faktury ustrukturyzowanej: FA(3) · Wytworzono: 2026-11-03 08:15:00 UTC";
    assert_eq!(outline(PLAIN, Polish), expected);
}

#[test]
fn foreign_currency_shows_the_rate_once_and_vat_in_zloty() {
    let xml = edited(&[
        ("PLN", "EUR"),
        ("</P_14_1>", "</P_14_1><P_14_1W>977.5</P_14_1W>"),
        ("</P_12>", "</P_12><KursWaluty>4.2500</KursWaluty>"),
    ]);
    shows(&xml, "Currency: EUR\nExchange rate: 4.2500\n");
    shows(&xml, "1|Szycie żagla|1,000.00");
    shows(&xml, "Gross (EUR)|VAT (PLN)\n23%|1,000.00|230.00|1,230.00|977.50\nTotal amount: 1,230.00 EUR");

    let xml = xml.replace("</Fa>", &(line(2, "Lina", "<KursWaluty>4.3</KursWaluty>") + "</Fa>"));
    shows(&xml, "Currency: EUR\n# Seller");
    shows(&xml, "Szycie żagla (Exchange rate: 4.2500)");
    shows(&xml, "Lina (Exchange rate: 4.3)");
}

#[test]
fn the_summary_never_contradicts_the_documents_total() {
    let with_total = |total: &str| {
        let sums = "<P_13_1>0.1</P_13_1><P_14_1>0.02</P_14_1><P_13_2>0.2</P_13_2><P_14_2>0.02</P_14_2>";
        edited(&[(SUMS, &format!("{sums}<P_13_11>5</P_13_11><P_15>{total}</P_15>"))])
    };
    shows(&with_total("5.34"), "8% or 7%|0.20|0.02|0.22\nMargin scheme|||5.00\nTotal|0.30|0.04|5.34\n");
    shows(&with_total("5.35"), "Total|0.30|0.04|\nTotal amount: 5.35 PLN");
}

#[test]
fn annotations_keep_the_words_that_the_law_prescribes() {
    for (old, new, words) in [
        ("<P_16>2", "<P_16>1", "metoda kasowa"),
        ("<P_17>2", "<P_17>1", "samofakturowanie"),
        ("<P_18>2", "<P_18>1", "odwrotne obciążenie"),
        ("<P_18A>2", "<P_18A>1", "mechanizm podzielonej płatności"),
        ("<P_23>2", "<P_23>1", "vat: faktura we uproszczona na mocy art. 135–138 ustawy o ptu"),
        ("<P_19N>1</P_19N>", "<P_19>1</P_19><P_19A>art. 113 ust. 1</P_19A>", "art. 113 ust. 1"),
        ("P_PMarzyN", "P_PMarzy_2", "procedura marży dla biur podróży"),
        ("P_PMarzyN", "P_PMarzy_3_1", "procedura marży – towary używane"),
        ("P_PMarzyN", "P_PMarzy_3_2", "procedura marży – dzieła sztuki"),
        ("P_PMarzyN", "P_PMarzy_3_3", "procedura marży – przedmioty kolekcjonerskie i antyki"),
    ] {
        for &language in Language::ALL {
            assert!(outline(&edited(&[(old, new)]), language).to_lowercase().contains(words), "{words}");
            assert!(!outline(PLAIN, language).to_lowercase().contains(words), "{words}");
        }
    }
}

#[test]
fn a_correction_names_its_original_and_sets_before_against_after() {
    let original = "KOR</RodzajFaktury><PrzyczynaKorekty>Rabat</PrzyczynaKorekty><DaneFaKorygowanej>\
        <DataWystFaKorygowanej>2026-10-01</DataWystFaKorygowanej><NrFaKorygowanej>FV/1</NrFaKorygowanej>\
        <NrKSeFN>1</NrKSeFN></DaneFaKorygowanej>";
    let before =
        line(1, "Szycie żagla", "<P_11>1200</P_11><P_12>23</P_12><StanPrzed>1</StanPrzed>") + "</Fa>";
    let xml = edited(&[("VAT</RodzajFaktury>", original), ("</Fa>", &before)]);
    shows(&xml, "Corrective invoice FV/11/2026/7");
    shows(
        &xml,
        "Reason: Rabat\nCorrected invoice|Issue date|KSeF number\nFV/1|2026-10-01|issued outside KSeF",
    );
    shows(
        &xml,
        "[Before correction]\n1|Szycie żagla|1,200.00|23%\n[After correction]\n1|Szycie żagla|1,000.00|23%",
    );
    shows(&xml, "Total correction: 1,230.00 PLN");
}

#[test]
fn the_period_of_a_correction_is_not_called_a_rebate() {
    let xml = edited(&[(
        "VAT</RodzajFaktury>",
        "KOR</RodzajFaktury><OkresFaKorygowanej>2026</OkresFaKorygowanej>",
    )]);
    shows(&xml, "Period that is corrected: 2026");
    assert!(outline(&xml, Polish).contains("Okres objęty korektą: 2026"));
}

#[test]
fn the_total_is_named_for_the_kind_of_invoice() {
    shows(&edited(&[(">VAT<", ">ZAL<")]), "Payment received: 1,230.00 PLN");
    shows(&edited(&[(">VAT<", ">ROZ<")]), "Remaining to be paid: 1,230.00 PLN");
}

#[test]
fn a_remark_goes_under_its_line_only_if_exactly_one_has_that_number() {
    let remark = |line| {
        format!(
            "<DodatkowyOpis><NrWiersza>{line}</NrWiersza><Klucz>Kolor</Klucz><Wartosc>biel</Wartosc></DodatkowyOpis>"
        )
    };
    shows(&ending("Fa", &remark(1)), "1|Szycie żagla (Kolor: biel)|");
    shows(&ending("Fa", &remark(9)), "# Additional information\nKolor (line 9): biel");
    shows(&ending("Fa", &(remark(1) + &line(1, "Lina", ""))), "Kolor (line 1): biel");
}

#[test]
fn payment_terms_and_accounts_read_as_on_paper() {
    let accounts = ["61109010140000071219812874", "DE89370400440532013000", "12-3456-7890"]
        .map(|number| format!("<RachunekBankowy><NrRB>{number}</NrRB></RachunekBankowy>"));
    let terms = "<TerminPlatnosci><Termin>2026-11-17</Termin><TerminOpis><Ilosc>14</Ilosc><Jednostka>dni</Jednostka>\
        <ZdarzeniePoczatkowe>od dostawy</ZdarzeniePoczatkowe></TerminOpis></TerminPlatnosci>\
        <FormaPlatnosci>6</FormaPlatnosci>";
    let xml = ending("Fa", &format!("<Platnosc>{terms}{}</Platnosc>", accounts.concat()));
    shows(&xml, "Due: 2026-11-17 (14 dni od dostawy)\nMethod: bank transfer");
    for number in ["61 1090 1014 0000 0712 1981 2874", "DE89 3704 0044 0532 0130 00", "12-3456-7890"] {
        shows(&xml, &format!("# Bank account\n{number}\n"));
    }
}

#[test]
fn advances_and_what_is_left_to_pay_carry_their_currency() {
    let xml = ending(
        "Fa",
        "<ZaliczkaCzesciowa><P_6Z>2026-10-05</P_6Z><P_15Z>500</P_15Z></ZaliczkaCzesciowa>\
        <Rozliczenie><Odliczenia><Kwota>30</Kwota><Powod>Nadpłata</Powod></Odliczenia>\
        <DoZaplaty>1200</DoZaplaty></Rozliczenie>",
    );
    shows(&xml, "# Settlement\nDeductions|Amount (PLN)\nNadpłata|30.00\nAmount due: 1,200.00 PLN");
    shows(&xml, "# Advances received\nReceived on|Amount (PLN)\n2026-10-05|500.00");
}

#[test]
fn attachment_rows_may_be_shorter_or_longer_than_the_head() {
    let table = r#"<Zalacznik><BlokDanych><Tabela>
        <TNaglowek><Kol Typ="int"><NKom>Rok</NKom></Kol><Kol Typ="dec"><NKom>kWh</NKom></Kol></TNaglowek>
        <Wiersz><WKom>Licznik</WKom></Wiersz>
        <Wiersz><WKom>2026</WKom><WKom>1200.5</WKom><WKom>szacunek</WKom></Wiersz>
        </Tabela></BlokDanych></Zalacznik>"#;
    shows(&ending("Faktura", table), "# Attachment\nRok|kWh|\n[Licznik]\n2026|1,200.5|szacunek");
}

#[test]
fn what_no_section_takes_is_still_shown() {
    shows(
        &ending("Fa", "<Nowe><Pole>wartość</Pole></Nowe><P_2>drugi</P_2>"),
        "# Other data\nPole: wartość\nP_2: drugi",
    );
    shows(&edited(&[("<P_16>2", "<P_16>tak")]), "Cash accounting (metoda kasowa): tak");
}

#[test]
fn text_is_whole_across_comments_and_character_data() {
    shows(
        &edited(&[("Szycie żagla", "\n Szy<!-- x -->cie \t<![CDATA[<żagla>]]> &amp; ")]),
        "1|Szycie <żagla> &|",
    );
}
