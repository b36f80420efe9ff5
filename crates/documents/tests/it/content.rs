//! What a document means, in each of its forms.

use kwit_documents::{Content, InvoiceType};

fn file(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn golden(name: &str) -> Content {
    Content::read(file(&format!("tests/golden/{name}.xml")).as_bytes()).unwrap()
}

/// The sums by rate, then the total and what is due.
fn sums(content: &Content) -> String {
    let amounts = &content.amounts;
    let rows = amounts
        .by_rate
        .iter()
        .map(|row| format!("{} {}: {} {}; ", row.category.unwrap(), row.rate, row.net, row.vat));
    format!("{}{} due {}", rows.collect::<String>(), amounts.gross, amounts.due)
}

#[test]
fn fa3_gives_its_parties_lines_and_payment() {
    let content = Content::read(file("../../examples/fa3/domestic.xml").as_bytes()).unwrap();
    assert_eq!(sums(&content), "standard 23: 800.00 184.00; 984.00 due 984.00");
    assert_eq!(content.buyer.tax_id.unwrap().as_str(), "PL1111111111");
    assert_eq!(content.seller.address.unwrap().city.unwrap(), "90-001 Łódź");
    let line = &content.lines[0];
    assert_eq!(
        (&*line.name, line.quantity, line.gross),
        ("Kawa ziarnista, worek 1 kg", Some(10.into()), "984".parse().ok())
    );
    assert_eq!(content.due_date, "2027-01-04".parse().ok());
    assert_eq!(golden("01-domestic").accounts[0].number, "PL73111111111111111111111111");
}

#[test]
fn fa2_is_read_with_its_own_rate_codes() {
    let fa2 = file("../kwit/tests/cases/fa2-invoice-for-pdf-copy.xml");
    assert_eq!(sums(&Content::read(fa2.as_bytes()).unwrap()), "standard 23: 100.00 23.00; 123.00 due 123.00");
    let export = fa2
        .replace(
            "<P_13_1>100.00</P_13_1><P_14_1>23.00</P_14_1><P_15>123.00",
            "<P_13_6_3>100.00</P_13_6_3><P_15>100.00",
        )
        .replace("<P_12>23", "<P_12>0");
    let content = Content::read(export.as_bytes()).unwrap();
    assert_eq!(sums(&content), "export 0: 100.00 0.00; 100.00 due 100.00");
    assert_eq!(content.lines[0].category, content.amounts.by_rate[0].category);
}

#[test]
fn a_total_alone_is_divided_only_where_the_rate_is_known() {
    let bare = file("../../examples/fa3/domestic.xml")
        .replace("<P_13_1>800.00</P_13_1>", "")
        .replace("<P_14_1>184.00</P_14_1>", "");
    assert_eq!(
        sums(&Content::read(bare.as_bytes()).unwrap()),
        "standard 23: 800.00 184.00; 984.00 due 984.00"
    );
    let amounts = Content::read(bare.replace("<P_12>23</P_12>", "").as_bytes()).unwrap().amounts;
    assert_eq!((amounts.net, amounts.vat, amounts.by_rate), (None, None, Vec::new()));
}

#[test]
fn a_credit_note_is_negative_in_every_syntax() {
    let (ubl, cii) = (file("tests/it/en16931/samples/invoice.xml"), file("tests/it/en16931/samples/cii.xml"));
    let read = |xml: &str| Content::read(xml.as_bytes()).unwrap();
    assert_eq!(sums(&read(&ubl)), "standard 20: 90.00 18.00; 108.00 due 108.00");
    assert_eq!(sums(&read(&cii)), "standard 20: 150.00 30.00; 180.00 due 180.00");
    let nets =
        |content: Content| content.lines.iter().map(|line| line.net.unwrap().to_string()).collect::<Vec<_>>();
    assert_eq!(nets(read(&ubl)), ["100.00", "-10.00"]);
    assert_eq!((read(&ubl).accounts.len(), read(&cii).due_date), (1, "2027-01-21".parse().ok()));

    let credit_note = ubl
        .replace("Invoice-2", "CreditNote-2")
        .replace("<Invoice ", "<CreditNote ")
        .replace("</Invoice>", "</CreditNote>")
        .replace("InvoiceTypeCode>380", "CreditNoteTypeCode>381")
        .replace("InvoiceTypeCode", "CreditNoteTypeCode");
    assert_eq!(sums(&read(&credit_note)), "standard 20: -90.00 -18.00; -108.00 due -108.00");
    assert_eq!(
        (read(&credit_note).kind, nets(read(&credit_note))),
        (InvoiceType::Correction, vec!["-100.00".into(), "10.00".into()])
    );
    assert_eq!(
        sums(&read(&cii.replace(">380<", ">381<"))),
        "standard 20: -150.00 -30.00; -180.00 due -180.00"
    );
}

#[test]
fn the_exchange_rate_is_the_one_named_or_else_the_one_implied() {
    let euro = file("../../examples/fa3/domestic.xml")
        .replace(">PLN<", ">EUR<")
        .replace("<P_15>", "<P_14_1W>782.68</P_14_1W><P_15>");
    for xml in [euro.clone(), euro.replace("</P_12>", "</P_12><KursWaluty>4.2537</KursWaluty>")] {
        let amounts = Content::read(xml.as_bytes()).unwrap().amounts;
        assert_eq!(
            (amounts.exchange_rate, amounts.converted_vat),
            ("4.2537".parse().ok(), "782.68".parse().ok())
        );
    }
}

#[test]
fn no_damage_makes_the_reading_panic() {
    let values = [
        "",
        "-1",
        "0",
        "-100",
        "79228162514264337593543950335",
        "9999999999999999.99",
        "0.0000000000000000000000000001",
        "x",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let forms = [
        "golden/05-foreign-currency",
        "golden/10-one-stop-shop",
        "golden/19-correction-before-and-after",
        "it/en16931/samples/invoice",
    ];
    for xml in forms.map(|name| file(&format!("tests/{name}.xml"))) {
        let parts: Vec<_> = xml.split_inclusive(['<', '>']).collect();
        let numbers: Vec<_> =
            (0..parts.len()).filter(|at| parts[*at].trim_end_matches('<').parse::<f64>().is_ok()).collect();
        let mut read = 0;
        for _ in 0..400 {
            let mut damaged: Vec<_> = parts.iter().map(|part| part.to_string()).collect();
            for _ in 0..rng.usize(1..5) {
                damaged[*rng.choice(&numbers).unwrap()] = format!("{}<", rng.choice(values).unwrap());
            }
            let bytes = damaged.concat().into_bytes();
            let filed = kwit_documents::Filed { number: "", bytes: &bytes, draft: None };
            let Some(mut sale) = kwit_documents::Sale::new(&filed) else { continue };
            sale.correct(&filed);
            let held = kwit_documents::Held { sales: vec![&sale], is_complete: true, ..Default::default() };
            let mut findings = kwit_documents::read_xml(bytes.clone(), None, jiff::Timestamp::MAX).findings;
            held.check_xml(&bytes, &mut findings);
            read += 1;
        }
        assert!(read > 200, "{read}");
        assert!(Content::read(&xml.as_bytes()[..xml.len() - 20]).is_none());
    }
}
