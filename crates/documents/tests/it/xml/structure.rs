//! What a user is told about a wrong structure or value.

use super::*;

#[test]
fn each_fault_says_what_was_found_and_expected() {
    for (old, new, expected) in [
        (
            "<P_2>FV/101/12/2026</P_2>",
            "",
            "36 missing-element /Faktura/Fa/P_2: found no `P_2` in `Fa`; expected it before `P_13_1`",
        ),
        (
            "<P_14_1>184.00</P_14_1>",
            "",
            "38 missing-element /Faktura/Fa/P_14_1: found no `P_14_1` in `Fa`; expected it before `P_15`, since `P_13_1` is there",
        ),
        (
            "<P_19N>1</P_19N>",
            "",
            "44 missing-element /Faktura/Fa/Adnotacje/Zwolnienie: found no `P_19` or `P_19N` in `Zwolnienie`; expected one at the end",
        ),
        (
            "1111111111</NIP>",
            "1111111111</NIP><BrakID>1</BrakID>",
            "21 conflicting-elements /Faktura/Podmiot2/DaneIdentyfikacyjne/BrakID: found both `NIP` and `BrakID`; expected only one of them",
        ),
        (
            "<KodWaluty>",
            "<FP>1</FP><KodWaluty>",
            "33 element-order /Faktura/Fa/FP: found `FP` before `RodzajFaktury`; expected it after",
        ),
        (
            "</Fa>",
            "<P_1M>Łódź</P_1M></Fa>",
            "63 element-order /Faktura/Fa/P_1M: found `P_1M` after `P_2`; expected it before",
        ),
        (
            "</Fa>",
            "<P_2>B</P_2></Fa>",
            "63 too-many-elements /Faktura/Fa/P_2[2]: found `P_2` number 2; expected at most 1",
        ),
        (
            "<P_15>",
            "<p_6/><P_15>",
            "38 unknown-element /Faktura/Fa/p_6: found `p_6`, which `Fa` cannot hold; expected it to be spelled `P_6`",
        ),
        (
            "<P_15>",
            "<P_7>x</P_7><P_15>",
            "38 unknown-element /Faktura/Fa/P_7: found `P_7`, which `Fa` cannot hold; expected it inside `FaWiersz`",
        ),
        (
            "<Adres>",
            "<Adres xmlns=''>",
            "13 wrong-namespace /Faktura/Podmiot1/Adres: found `Adres` in no namespace; expected http://crd.gov.pl/wzor/2025/06/25/13775/",
        ),
        (
            "<P_15>",
            "total <P_15>",
            "38 stray-text /Faktura/Fa: found the text `total` in `Fa`; expected only elements",
        ),
        (
            "<Fa>",
            "<Fa id='1'>",
            "32 unknown-attribute /Faktura/Fa/@id: found the attribute `id` on `Fa`; expected none",
        ),
        (
            " wersjaSchemy=\"1-0E\"",
            "",
            "4 missing-attribute /Faktura/Naglowek/KodFormularza/@wersjaSchemy: found no attribute `wersjaSchemy`; expected it to be `1-0E`",
        ),
        (
            "FA (3)",
            "FA(3)",
            "4 value-code /Faktura/Naglowek/KodFormularza/@kodSystemowy: found `FA(3)`; expected `FA (3)`",
        ),
        ("<GV>2", "<GV>tak", "30 value-code /Faktura/Podmiot2/GV: found `tak`; expected `1` or `2`"),
        (
            "PLN",
            " PLN",
            "33 value-code /Faktura/Fa/KodWaluty: found ` PLN`; expected it without the white space around it",
        ),
        (
            "szt.",
            " ",
            "53 value-length /Faktura/Fa/FaWiersz[1]/P_8A: found no value; expected 1 to 256 characters",
        ),
        (
            "<P_1>2026-12-21",
            "<P_1>21.12.2026",
            "34 value-format /Faktura/Fa/P_1: found `21.12.2026`; expected a date written YYYY-MM-DD, from 2006-01-01 to 2050-01-01",
        ),
        (
            "<NrWierszaFa>1",
            "<NrWierszaFa>0",
            "51 value-range /Faktura/Fa/FaWiersz[1]/NrWierszaFa: found `0`; expected a whole number above 0, of at most 14 digits",
        ),
    ] {
        assert_eq!(told(edited(DOMESTIC, &[(old, new)])), [expected]);
    }
}

#[test]
fn one_fault_hides_no_other() {
    let edits = [
        ("9999999999", "PL9999999999"),
        ("Wymyślony", "A & B"),
        ("<JST>2</JST>", "<Uwagi><P_1/></Uwagi>"),
        ("<P_1>2026-12-22", "<P_1>2026-12-26"),
        ("300.00", "300,00"),
        ("<P_12>5", "<P_12>5%"),
    ];
    let findings = read(edited(TWO_RATES, &edits)).findings;
    let found: Vec<_> = findings.iter().map(|finding| format!("{} {}", finding.rule, finding.path)).collect();
    let expected = [
        "value-format /Faktura/Podmiot1/DaneIdentyfikacyjne/NIP",
        "xml-syntax /Faktura/Podmiot2/DaneIdentyfikacyjne/Nazwa",
        "unknown-element /Faktura/Podmiot2/Uwagi",
        "missing-element /Faktura/Podmiot2/JST",
        "future-issue-date /Faktura/Fa/P_1",
        "value-format /Faktura/Fa/FaWiersz[2]/P_11",
        "value-code /Faktura/Fa/FaWiersz[3]/P_12",
    ];
    assert_eq!(found, expected);
}

#[test]
fn lengths_count_characters() {
    let unit = |length| edited(DOMESTIC, &[("szt.", &"ż".repeat(length))]);
    assert_eq!(read(unit(256)).findings, []);
    assert_one(unit(257), "53 value-length", "found 257 characters");
}

#[test]
fn the_known_departures_from_the_schema_hold() {
    assert_one(edited(DOMESTIC, &[("1111111111", "111111111١")]), "21 value-format", "10 digits");
    let typed = "<Adres xmlns:i='http://www.w3.org/2001/XMLSchema-instance' i:type='TAdres'>";
    let reading = read(edited(DOMESTIC, &[("<Adres>", typed)]));
    assert_eq!((rules(&reading), reading.document.is_some()), (vec!["unchecked-type"], true));
}
