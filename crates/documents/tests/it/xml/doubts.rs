//! What KSeF would file although it is wrong, beside the lawful invoices that look like it.

use super::*;

const BUYER: &str = "<NIP>1111111111</NIP>";
const CORRECTS: &str = "<RodzajFaktury>KOR</RodzajFaktury><DaneFaKorygowanej><DataWystFaKorygowanej>2026-12-01\
    </DataWystFaKorygowanej><NrFaKorygowanej>1</NrFaKorygowanej><NrKSeFN>1</NrKSeFN></DaneFaKorygowanej>";
const AS_CORRECTION: (&str, &str) = ("<RodzajFaktury>VAT</RodzajFaktury>", CORRECTS);

#[track_caller]
fn doubts(edits: &[(&str, &str)]) -> String {
    let reading = read(edited(DOMESTIC, edits));
    assert!(reading.findings.iter().all(Finding::is_doubt), "{:#?}", reading.findings);
    rules(&reading).join(" ")
}

#[test]
fn a_polish_id_in_another_element_reaches_nobody() {
    for (id, expected) in [
        ("<KodUE>PL</KodUE><NrVatUE>1111111111</NrVatUE>", "buyer-unreachable"),
        ("<KodKraju>PL</KodKraju><NrID>1111111111</NrID>", "buyer-unreachable"),
        ("<NrID>PL 111-111-11-11</NrID>", "buyer-unreachable"),
        ("<KodKraju>PL</KodKraju><NrID>1111111111-00010</NrID>", "buyer-unreachable"),
        ("<KodKraju>PL</KodKraju><NrID>00010100008</NrID>", ""),
        ("<KodKraju>US</KodKraju><NrID>1111111111</NrID>", ""),
        ("<BrakID>1</BrakID>", ""),
    ] {
        assert_eq!(doubts(&[(BUYER, id)]), expected, "{id}");
    }
}

#[test]
fn a_unit_needs_its_role_and_an_id() {
    let with = |mark: &str, id: &str, role: u8| {
        let unit = format!(
            "</Podmiot2><Podmiot3><DaneIdentyfikacyjne>{id}</DaneIdentyfikacyjne><Rola>{role}</Rola></Podmiot3>"
        );
        doubts(&[(&format!("<{mark}>2"), &format!("<{mark}>1")), ("</Podmiot2>", &unit)])
    };
    let nip = "<NIP>2222222222</NIP>";
    assert_eq!([with("JST", nip, 8), with("GV", "<IDWew>1111111111-00013</IDWew>", 10)], ["", ""]);
    for wrong in [with("JST", "<BrakID>1</BrakID>", 8), with("GV", nip, 8), doubts(&[("<GV>2", "<GV>1")])] {
        assert_eq!(wrong, "unit-unreachable");
    }
}

#[test]
fn polish_vat_in_another_currency_needs_a_sound_amount_in_pln() {
    let with = |currency: &str, in_pln: &str, rate: &str| {
        let element = |name, value: &str| {
            if value.is_empty() { String::new() } else { format!("<{name}>{value}</{name}>") }
        };
        doubts(&[
            (">PLN<", &format!(">{currency}<")),
            ("<P_15>", &(element("P_14_1W", in_pln) + "<P_15>")),
            ("</P_12>", &format!("</P_12>{}", element("KursWaluty", rate))),
        ])
    };
    for (currency, in_pln, rate, expected) in [
        ("EUR", "782.68", "4.2537", ""),
        ("EUR", "782.68", "", ""),
        ("HUF", "1.99", "1.0834", ""),
        ("RON", "153.05", "0.8318", ""),
        ("TRY", "15.49", "", ""),
        ("EUR", "", "4.2537", "vat-in-pln"),
        ("EUR", "184.00", "", "exchange-rate"),
        ("TRY", "184.00", "1", "exchange-rate"),
        ("AED", "184.00", "1", "exchange-rate"),
        ("EUR", "43.26", "0.2351", "exchange-rate"),
        ("CZK", "1052.48", "", "exchange-rate"),
        ("HUF", "199.35", "1.0834", "exchange-rate"),
        ("USD", "0", "", "exchange-rate"),
        ("EUR", "-782.68", "", "exchange-rate"),
        ("EUR", "728.68", "4.2537", "exchange-rate"),
    ] {
        assert_eq!(with(currency, in_pln, rate), expected, "{currency} {in_pln} {rate}");
    }
}

#[test]
fn a_former_rate_is_for_a_sale_of_its_time() {
    let at_22 = [("184.00", "176.00"), ("984.00", "976.00"), ("<P_12>23", "<P_12>22")];
    let with = |more: &[(&str, &str)]| doubts(&[&at_22, more].concat());
    assert_eq!(with(&[]), "vat-rate-expired");
    assert_eq!(with(&[AS_CORRECTION]), "vat-rate-expired");
    assert_eq!(with(&[AS_CORRECTION, ("2026-12-01", "2010-12-01")]), "");
    assert_eq!(with(&[("<P_13_1>", "<P_6>2010-12-31</P_6><P_13_1>")]), "");
    let negated =
        [("<P_13_1>", "<P_13_1>-"), ("<P_14_1>", "<P_14_1>-"), ("<P_15>", "<P_15>-"), ("<P_11>", "<P_11>-")];
    assert_eq!(with(&[&negated[..], &[AS_CORRECTION]].concat()), "");
}

#[test]
fn the_sums_of_a_correction_are_compared_too() {
    assert_eq!(doubts(&[AS_CORRECTION]), "");
    assert_eq!(doubts(&[AS_CORRECTION, ("184.00", "4.60"), ("984.00", "804.60")]), "total-vat");
    // The state before counts with its sign turned, so these sums should be negative.
    assert_eq!(doubts(&[AS_CORRECTION, ("</P_12>", "</P_12><StanPrzed>1</StanPrzed>")]), "total-lines");
    let vat_alone =
        [AS_CORRECTION, ("<P_13_1>800.00", "<P_13_1>0"), ("984.00", "184.00"), ("<P_11>800.00", "<P_11>0")];
    assert_eq!(doubts(&vat_alone), "");
}

#[test]
fn an_invoice_may_do_without_a_summary_only_where_the_law_lets_it() {
    let bare = [("<P_13_1>800.00</P_13_1>", ""), ("<P_14_1>184.00</P_14_1>", "")];
    let with = |more: &[(&str, &str)]| doubts(&[&bare, more].concat());
    assert_eq!(with(&[]), "total-lines");
    assert_eq!(with(&[("<P_12>23", "<P_12>zw"), ("984.00", "800.00")]), "");
    assert_eq!(with(&[("<P_12>23", "<P_12>zw")]), "total-lines");
    assert_eq!(with(&[(">VAT<", ">UPR<")]), "");
    assert_eq!(doubts(&[(">VAT<", ">UPR<"), ("984.00", "400.00")]), "total-gross");
}

#[test]
fn an_account_and_a_quoted_number_need_their_check_digits() {
    let paying = |number: &str| {
        doubts(&[(
            "</Platnosc>",
            &format!("<RachunekBankowy><NrRB>{number}</NrRB></RachunekBankowy></Platnosc>"),
        )])
    };
    let accounts = ["73 1111 1111 1111 1111 1111 1111", "AB12345678", "74111111111111111111111111"];
    assert_eq!(accounts.map(paying), ["", "", "account-check-digits"]);
    let quoting = |number: &str| {
        let quoted =
            format!("<NrKSeF>1</NrKSeF><NrKSeFFaKorygowanej>9999999999-{number}</NrKSeFFaKorygowanej>");
        doubts(&[AS_CORRECTION, ("<NrKSeFN>1</NrKSeFN>", &quoted)])
    };
    let numbers = ["20261201-0100001AF629-83", "20230908-0100001AF629-83", "20261201-0100001AF628-83"];
    assert_eq!(numbers.map(quoting), ["", "", "ksef-number-checksum"]);
}

#[test]
fn a_large_sale_of_an_annex_15_item_needs_split_payment() {
    let listed = ("</P_12>", "</P_12><P_12_Zal_15>1</P_12_Zal_15>");
    let large =
        [("800.00", "80000.00"), ("184.00", "18400.00"), ("984.00", "98400.00"), (">800.00", ">80000.00")];
    let with = |more: &[(&str, &str)]| doubts(&[&large, more].concat());
    assert_eq!(with(&[listed]), "pl-split-payment");
    assert_eq!([with(&[]), doubts(&[listed])], ["", ""]);
    assert_eq!(with(&[listed, ("<P_18A>2", "<P_18A>1")]), "");
    assert_eq!(with(&[listed, (BUYER, "<BrakID>1</BrakID>")]), "");
    let in_forints = [listed, (">PLN<", ">HUF<"), ("<P_15>", "<P_14_1W>199.35</P_14_1W><P_15>")];
    assert_eq!(with(&in_forints), "");
}

#[test]
fn doubts_are_listed_beside_a_mistyped_nip() {
    let reading = read(edited(DOMESTIC, &[("1111111111", "1111111112"), ("984.00", "948.00")]));
    assert_eq!(rules(&reading), ["nip-checksum", "total-gross"]);
}

#[test]
#[ignore = "needs ../shared"]
fn only_the_public_samples_that_are_wrong_raise_a_doubt() {
    let (mut files, mut doubted) = (0, Vec::new());
    for folder in ["fa3", "more/fa3", "en16931/ubl", "en16931/cii", "more/en16931/ubl", "more/en16931/cii"] {
        let folder = format!("{}/../../../shared/samples/{folder}", env!("CARGO_MANIFEST_DIR"));
        let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        for path in paths.filter(|path| path.extension().is_some_and(|it| it == "xml")) {
            let (bytes, name) = (std::fs::read(&path).unwrap(), path.file_name().unwrap().display());
            assert!(kwit_documents::Content::read(&bytes).is_some(), "{name}");
            let doubts = read_xml(bytes, None, now()).findings.into_iter().filter(Finding::is_doubt);
            doubted.extend(doubts.map(|doubt| format!("{name} {}", doubt.rule)));
            files += 1;
        }
    }
    doubted.sort();
    // `isoog-charges` is a test file for a PDF layout, with 738.21 on its one line and 12,948.01 as their sum.
    // The accounts are made up.
    let wrong = [
        "isoog-attachment.xml account-check-digits",
        "isoog-charges.xml account-check-digits",
        "isoog-charges.xml total-lines",
        "isoog-charges.xml total-settlement",
        "sap-kor-eur.xml buyer-unreachable",
        "symfonia-factor.xml account-check-digits",
    ];
    doubted.dedup();
    assert_eq!((files, doubted), (105, wrong.map(str::to_owned).to_vec()));
}
