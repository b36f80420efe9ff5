//! Where the edition of CEN's rules that ANAF runs differs from the current one.

use super::*;

/// The errors in Romania, and those of the same change to a plain invoice.
#[track_caller]
fn verdicts(edits: &[(&str, &str)]) -> [String; 2] {
    [romanian(), UBL.to_owned()].map(|file| {
        let file = edits.iter().fold(file, |file, (old, new)| edited(&file, old, new));
        errors(&read(file, None)).join(" ")
    })
}

#[test]
fn an_amount_due_needs_a_date_or_terms() {
    let date = ("<cbc:DueDate>2027-01-20</cbc:DueDate>", "");
    let terms = ("<cac:PaymentTerms><cbc:Note>30 days</cbc:Note></cac:PaymentTerms>", "");
    assert_eq!(verdicts(&[date, terms]), ["BR-CO-25", ""]);
    assert_eq!(verdicts(&[date]), ["", ""]);
    assert_eq!(verdicts(&[terms]), ["", ""]);
    let prepaid = "<cbc:PrepaidAmount currencyID=\"RON\">108.00</cbc:PrepaidAmount><cbc:PayableAmount";
    let paid = [("108.00</cbc:Payable", "0.00</cbc:Payable"), ("<cbc:PayableAmount", prepaid)];
    assert_eq!(verdicts(&[date, terms, paid[0], paid[1]])[0], "");
}

#[test]
fn later_rules_do_not_apply_and_renamed_ones_keep_their_old_ids() {
    let buyers = "DE987654321</cbc:CompanyID>\n        <cac:TaxScheme><cbc:ID>VAT</cbc:ID></cac:TaxScheme>";
    assert_eq!(verdicts(&[(buyers, "987456126</cbc:CompanyID><cac:TaxScheme/>")]), ["", "UBL-SR-53"]);
    let lines = "<cac:AddressLine><cbc:Line>a</cbc:Line></cac:AddressLine>".repeat(2) + "<cac:Country>";
    assert_eq!(verdicts(&[("<cac:Country>", &lines)]), ["", "UBL-SR-51"]);
    let mandate = "<cac:PaymentMeans><cbc:PaymentMeansCode>58</cbc:PaymentMeansCode><cac:PayeeFinancialAccount>\
        <cbc:ID>1</cbc:ID></cac:PayeeFinancialAccount><cac:PaymentMandate><cbc:ID>1</cbc:ID></cac:PaymentMandate>\
        </cac:PaymentMeans>";
    assert_eq!(
        verdicts(&[("<cac:PaymentMeans>", &(mandate.repeat(2) + "<cac:PaymentMeans>"))]),
        ["BR-67", "UBL-SR-55"]
    );
}

#[test]
fn the_code_lists_are_those_of_its_time() {
    assert_eq!(verdicts(&[("\"9930\"", "\"0225\"")]), ["BR-CL-25", ""]);
    assert_eq!(verdicts(&[("\"9930\"", "\"9906\"")]), ["", "BR-CL-25"]);
    assert_eq!(verdicts(&[(">58<", ">98<")]), ["BR-CL-16", ""]);
    let price = |currency| edited(&romanian(), "\"RON\">25.00", &format!("\"{currency}\">25.00"));
    assert_eq!(errors(&read(price("BGN"), None)), [""; 0]);
    assert!(read(price("XCG"), None).findings[0].message.ends_with("newer than ANAF's list"));
}

#[test]
fn a_cui_s_check_digit_is_judged_at_every_length() {
    let rules = |id: &str| {
        let findings = read(edited(&romanian(), "DE987654321", id), None).findings;
        assert!(findings.iter().all(|it| !it.is_error()), "{findings:?}");
        findings.into_iter().map(|it| it.rule).collect::<Vec<_>>().join(" ")
    };
    for right in ["RO19", "RO60", "RO1234565", "RO987456126", "RO 1234567897", "RO0000000000000"] {
        assert_eq!(rules(right), "", "{right}");
    }
    for wrong in ["RO18", "RO1234567", "RO987456123", "RO12345678970"] {
        assert_eq!(rules(wrong), "ro-cui-check-digit", "{wrong}");
    }
}
