//! One fault at a time, and the rules that it breaks.

use super::*;

/// Each case is what to replace, with what, and the errors that follow.
#[track_caller]
fn assert_faults(file: &str, channel: Option<Channel>, cases: &[(&str, &str, &str)]) {
    assert_eq!(read(file, channel).findings, []);
    for (old, new, expected) in cases {
        assert_eq!(errors(&read(edited(file, old, new), channel)).join(" "), *expected, "{old} -> {new}");
    }
}

#[test]
fn a_finding_says_where_and_what() {
    let file = edited(UBL, "108.00</cbc:PayableAmount>", "180.00</cbc:PayableAmount>");
    let [finding] = &read(file, None).findings[..] else { panic!() };
    assert_eq!((&*finding.rule, &*finding.path), ("BR-CO-16", "/Invoice/LegalMonetaryTotal/PayableAmount"));
    assert_eq!(
        finding.line,
        UBL.lines().position(|line| line.contains("PayableAmount")).map(|it| it as u32 + 1)
    );
    assert!(finding.message.starts_with("found `180.00`; expected 108"), "{}", finding.message);
}

#[test]
fn the_structure_of_ubl() {
    let due = "<cbc:DueDate>2027-01-20</cbc:DueDate>";
    assert_faults(
        UBL,
        None,
        &[
            (due, &due.repeat(2), "too-many-elements"),
            (due, "<cac:DueDate>2027-01-20</cac:DueDate>", "wrong-namespace"),
            (due, "<cbc:Deadline>2027-01-20</cbc:Deadline>", "unknown-element"),
            (due, "<cbc:TaxPointDate>2027-01-20</cbc:TaxPointDate>", "element-order"),
            ("2027-01-20", "2027-02-30", "value-format"),
            ("2027-01-20", "2027-01-20+01:00", ""),
            (">25.00<", ">25,00<", "value-format"),
            (" currencyID=\"EUR\">25.00", ">25.00", "missing-attribute"),
            (
                "<cac:AccountingSupplierParty>",
                "<cac:Signature><cbc:ID>1</cbc:ID></cac:Signature><cac:AccountingSupplierParty>",
                "",
            ),
            ("Loyalty", "\u{1}", "xml-syntax"),
        ],
    );
}

#[test]
fn the_core_rules_on_ubl() {
    assert_faults(
        UBL,
        None,
        &[
            (
                "<cac:Price><cbc:PriceAmount currencyID=\"EUR\">25.00</cbc:PriceAmount></cac:Price>",
                "",
                "BR-26",
            ),
            (">25.00<", ">-25.00<", "BR-27"),
            ("Anchor bolt", " ", "BR-25"),
            ("C62", "pcs", "BR-CL-23"),
            (">380<", ">381<", "BR-CL-01"),
            ("<cbc:CompanyID>DE1", "<cbc:CompanyID>1", "BR-CO-09"),
            ("108.00</cbc:Payable", "108.000</cbc:Payable", "BR-DEC-18 UBL-DT-01"),
            ("90.00</cbc:Taxable", "90.99</cbc:Taxable", ""),
            ("90.00</cbc:Taxable", "91.00</cbc:Taxable", "BR-S-08"),
            ("18.00", "18.01", "BR-CO-14 BR-CO-15"),
            (
                "VAT</cbc:ID></cac:TaxScheme></cac:Classified",
                "GST</cbc:ID></cac:TaxScheme></cac:Classified",
                "BR-CO-04",
            ),
            ("<cbc:Note>30 days", "<cbc:Note>or</cbc:Note><cbc:Note>30 days", "UBL-SR-05"),
        ],
    );
}

#[test]
fn the_core_rules_on_cii() {
    assert_faults(
        CII,
        None,
        &[
            ("20261222", "2026-12-22", "CII-DT-097"),
            ("<ChargeAmount>", "<ChargeAmount currencyID=\"EUR\">", "CII-DT-031"),
            ("<CityName>Lyon", "<StreetName>Rue</StreetName><CityName>Lyon", "CII-DT-088"),
            ("<BasisAmount>150.00", "<BasisAmount>150.01", "BR-S-08"),
            ("<CountryID>FR", "<CountryID>UK", "BR-CL-14"),
            ("<Name>Étagère", "<Name>Shelf</Name><Name>Étagère", "repeated-element"),
        ],
    );
}

#[test]
fn peppol() {
    assert_faults(
        &declaring(UBL, PEPPOL),
        None,
        &[
            ("Thank you", "", "PEPPOL-EN16931-R008"),
            (">4<", ">5<", "PEPPOL-EN16931-R120"),
            ("\"9930\">DE123456789", "\"EM\">a@seller.example", "PEPPOL-EN16931-CL008"),
            ("\"9930\">DE123456789", "\"0088\">4012345000009", ""),
            ("\"9930\">DE123456789", "\"0088\">4012345000008", "PEPPOL-COMMON-R040"),
            ("\"9930\">DE123456789", "\"0151\">51824753556", ""),
            ("\"9930\">DE123456789", "\"0208\">0123456749", ""),
            ("\"9930\">DE123456789", "\"0007\">5560360793", ""),
            ("\"EUR\">25.00", "\"USD\">25.00", "PEPPOL-EN16931-R051"),
            ("<cbc:Name>Accounts</cbc:Name>", "", "DE-R-005"),
            ("<cbc:IdentificationCode>DE", "<cbc:IdentificationCode>NL", "NL-R-003"),
        ],
    );
}

#[test]
fn peppol_self_billing() {
    let file = declaring(UBL, PEPPOL).replace("poacc:billing", "poacc:selfbilling").replace(">380<", ">389<");
    assert_faults(
        &file,
        None,
        &[
            (">389<", ">527<", ""),
            (">389<", ">380<", "PEPPOL-EN16931-P0100"),
            ("selfbilling:01", "billing:01", "PEPPOL-EN16931-R007"),
            ("selfbilling:3", "billing:3", "PEPPOL-EN16931-R007"),
            (">4<", ">5<", "PEPPOL-EN16931-R120"),
            // It has no national rules.
            ("<cbc:Name>Accounts</cbc:Name>", "", ""),
        ],
    );
    let routing = kwit_documents::routing(file.as_bytes()).unwrap();
    assert_eq!([routing.sender(), routing.receiver()], [&routing.buyer, &routing.seller]);
}

#[test]
fn the_xrechnung_extension_checks_the_scheme_of_every_id_in_cii() {
    let file =
        declaring(CII, &format!("{XRECHNUNG}#conformant#urn:xeinkauf.de:kosit:extension:xrechnung_3.0"));
    for (scheme, is_refused) in [("KDNR", true), ("0088", false), ("XR01", false)] {
        let id = format!("<BuyerTradeParty><ID schemeID=\"{scheme}\">4711</ID>");
        let reading = read(edited(&file, "<BuyerTradeParty>", &id), None);
        assert_eq!(errors(&reading).contains(&"BR-DEX-05"), is_refused, "{scheme}");
    }
}

#[test]
fn xrechnung() {
    assert_faults(
        &declaring(UBL, XRECHNUNG),
        None,
        &[
            ("<cbc:Name>Accounts</cbc:Name>", "", "BR-DE-5"),
            ("<cbc:BuyerReference>991-33333TEST-33</cbc:BuyerReference>", "", "BR-DE-15"),
            ("30 days", "#SKONTO#TAGE=7#PROZENT=2.00#\n", ""),
            ("30 days", "#SKONTO#TAGE=7#PROZENT=2#\n", "BR-DE-18"),
            (">58<", ">48<", "BR-DE-24-a BR-DE-24-b"),
            (">4<", ">5<", ""),
        ],
    );
}

#[test]
fn cius_ro() {
    let address = "</cbc:PostalZone>\n        <cac:Country><cbc:IdentificationCode>DE";
    let county = |code| {
        format!(
            "</cbc:PostalZone><cbc:CountrySubentity>{code}</cbc:CountrySubentity><cac:Country><cbc:IdentificationCode>RO"
        )
    };
    assert_faults(
        &romanian(),
        None,
        &[
            ("A-2026-17", "A", "BR-RO-010"),
            ("Köln", &"ș".repeat(50), ""),
            ("Köln", &"ș".repeat(51), "BR-RO-L0501"),
            (address, &county("RO-CJ"), ""),
            (address, &county("Cluj"), "BR-RO-110"),
            (address, &county("RO-B"), "BR-RO-100"),
        ],
    );
}

#[test]
fn the_french_rules() {
    assert_faults(
        &french(),
        Some(Channel::FrPa),
        &[
            ("#PMD#", "", "BR-FR-05_BT-22-2"),
            ("A-2026-17", "A 17", "BR-FR-02_BT-1"),
            ("2027-01-20", "2026-12-20", "BR-FR-CO-07_BT-9"),
            (">25.00<", ">25.0000000<", "BR-FR-DEC-03_BT-146"),
        ],
    );
    assert_faults(
        CII,
        Some(Channel::FrPa),
        &[
            (">PMD<", ">AAI<", "BR-FR-05_BT-22_PMD"),
            (">380<", ">381<", "BR-FR-CO-05_BT-3"),
            ("\"0002\">000000018", "\"0002\">18", "BR-FR-10_BT-30 BR-FR-32-LEGALID"),
        ],
    );
}

#[test]
fn the_french_extension_allows_a_cent_for_each_line() {
    let line = "150.00</LineTotalAmount></Spec";
    assert_faults(CII, Some(Channel::FrPa), &[(line, "150.01</LineTotalAmount></Spec", "BR-S-08 BR-CO-10")]);
    assert_faults(
        &declaring(CII, EXTENDED_FR),
        None,
        &[
            (line, "150.01</LineTotalAmount></Spec", ""),
            (line, "150.02</LineTotalAmount></Spec", "BR-S-08 BR-CO-10"),
        ],
    );
}
