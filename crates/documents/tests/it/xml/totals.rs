//! Sums that do not add up.

use super::*;

fn doubts(edits: &[(&str, &str)]) -> Vec<String> {
    let file = edited(DOMESTIC, edits);
    let reading = read(&file);
    assert!(reading.document.is_some() && reading.findings.iter().all(Finding::is_doubt));
    told(file)
}

#[test]
fn wrong_sums_are_doubts() {
    assert_eq!(
        doubts(&[("984.00", "948")]),
        ["38 total-gross /Faktura/Fa/P_15: found 948.00, but the net and VAT sums add up to 984.00"]
    );
    assert_eq!(
        doubts(&[("184.00", "64.00"), ("984.00", "864.00")]),
        ["37 total-vat /Faktura/Fa/P_14_1: found 64.00, but 23% of `P_13_1` is 184.00"]
    );
    assert_eq!(
        doubts(&[("<P_11>800.00", "<P_11>80.00")]),
        ["36 total-lines /Faktura/Fa/P_13_1: found 800.00, but the lines at its rate add up to 80.00"]
    );
}

#[test]
fn rounding_and_the_old_rate_are_allowed_for() {
    assert_eq!(doubts(&[("984.00", "984.02")]), [""; 0]);
    assert_eq!(doubts(&[("984.00", "984.03")]).len(), 1);
    let at_22 = [("184.00", "176.00"), ("984.00", "976.00"), ("<P_13_1>", "<P_6>2010-12-31</P_6><P_13_1>")];
    assert_eq!(doubts(&[&at_22[..], &[("<P_12>23", "<P_12>22")]].concat()), [""; 0]);
    assert!(doubts(&at_22)[0].ends_with("found 176.00, but 23% of `P_13_1` is 184.00"));
}

#[test]
fn gross_lines_are_compared_with_their_vat() {
    assert_eq!(doubts(&[("<P_11>800.00</P_11>", "<P_11A>984.00</P_11A>")]), [""; 0]);
    assert!(doubts(&[("<P_11>800.00</P_11>", "<P_11A>800.00</P_11A>")])[0].ends_with("are 616.00"));
}

#[test]
fn the_lines_of_a_settlement_invoice_may_exceed_its_sums() {
    assert_eq!(doubts(&[("<P_11>800.00", "<P_11>2000.00"), (">VAT<", ">ROZ<")]), [""; 0]);
}

#[test]
fn charges_and_deductions_lead_to_the_amount_due() {
    let with = |sum, due| {
        let settlement = format!(
            "<Rozliczenie><Obciazenia><Kwota>20</Kwota><Powod>a</Powod></Obciazenia><SumaObciazen>{sum}</SumaObciazen>\
             <Odliczenia><Kwota>4</Kwota><Powod>b</Powod></Odliczenia><DoZaplaty>{due}</DoZaplaty></Rozliczenie><Platnosc>"
        );
        doubts(&[("<Platnosc>", &settlement)]).concat()
    };
    assert_eq!(with(20, 1000), "");
    assert!(
        with(20, 984)
            .ends_with("DoZaplaty: found 984.00, but `P_15` with the charges and deductions is 1000.00")
    );
    assert!(with(30, 1010).ends_with("SumaObciazen: found 30.00, but its entries add up to 20.00"));
}
