//! What is due, to whom, when and under what title.

use kwit_core::{BuyerAnswer, connector::InboxRole};
use kwit_engine::{NewCredential, Paging, PaymentFilter, PaymentState};
use kwit_simulation::{SELLER, Way, nip, token_credential};
use kwit_store::{on_both_engines, testing::Database};

use super::{ACCOUNT, ALL, BUYER, Fa, OTHER_ACCOUNT, Office, correction, invoice, text, warns};

const NOTHING: [&str; 0] = [];

#[tokio::test(start_paused = true)]
async fn corrections_are_netted_in_whatever_order_they_come() {
    let office = Office::new().await;
    office.add(correction("K1", -100, &["A"])).await;
    assert!(warns(&office.only().await, "original-missing"));
    assert_eq!(office.summary().await, ["K1 owed_back -123.00"]);
    office.add(correction("K2", 30, &["K1"]).due("2027-02-01")).await;
    office.add(invoice("A", 1000)).await;
    let it = office.only().await;
    assert_eq!(
        [text(it.transfer.amount), text(it.transfer.vat), text(it.due_date), text(it.transfer.title)],
        ["1143.90", "213.90", "2027-01-04", "A K1 K2"]
    );
    office.add(correction("K3", 0, &["A"]).due("2027-03-01")).await;
    assert_eq!(text(office.only().await.due_date), "2027-03-01");
    office.add(correction("K4", -930, &["A"])).await;
    assert_eq!(office.summary().await, NOTHING);
}

#[tokio::test(start_paused = true)]
async fn a_credit_for_several_invoices_counts_once_and_leaves_nothing_overstated() {
    for (credit, expected) in [
        (-50, &["A to_pay 61.50", "B to_pay 246.00"][..]),
        (-150, &["A to_pay 123.00", "B to_pay 61.50"]),
        (-250, &["B to_pay 61.50"]),
        (-300, &[]),
        (-310, &["K owed_back -12.30"]),
        (10, &["A to_pay 123.00", "B to_pay 246.00", "K to_pay 12.30"]),
    ] {
        let office = Office::new().await;
        for document in [invoice("A", 100), invoice("B", 200), correction("K", credit, &["A", "B"])] {
            office.add(document).await;
        }
        assert_eq!(office.summary().await, expected, "{credit}");
    }
}

#[tokio::test(start_paused = true)]
async fn what_a_document_says_of_its_payment_decides_its_state() {
    let office = Office::new().await;
    let of_kind = |number, kind: &str| invoice(number, 100).with(">VAT</Rodzaj", &format!(">{kind}</Rodzaj"));
    let undated = |it: Fa| it.with("<TerminPlatnosci><Termin>2027-01-04</Termin></TerminPlatnosci>", "");
    let in_words = "<PlatnoscInna>1</PlatnoscInna><OpisPlatnosci>Polecenie Zapłaty</OpisPlatnosci>";
    for document in [
        invoice("paid", 100)
            .with("<Platnosc>", "<Platnosc><Zaplacono>1</Zaplacono><DataZaplaty>2026-12-21</DataZaplaty>"),
        correction("paid, lowered", -10, &["paid"]),
        invoice("part", 100).partly_paid("23.00"),
        invoice("part, cancelled", 100).partly_paid("50.00"),
        correction("part, to zero", -100, &["part, cancelled"]),
        invoice("card", 100).with("<FormaPlatnosci>6", "<FormaPlatnosci>2"),
        invoice("debit", 100).with("<FormaPlatnosci>6</FormaPlatnosci>", in_words),
        undated(of_kind("advance, received", "ZAL")).with("<P_13_1>", "<P_6>2026-12-18</P_6><P_13_1>"),
        undated(of_kind("advance, unclear", "ZAL")),
        of_kind("both", "ZAL"),
        of_kind("both", "ROZ"),
        invoice("stranger's", 100).with(BUYER, &nip(1)),
        invoice("sale", 100).with(BUYER, &nip(1)).with(SELLER, BUYER),
    ] {
        office.add(document).await;
    }
    let expected = [
        "advance, unclear on_hold 123.00",
        "both to_pay 123.00",
        "both to_pay 123.00",
        "card not_by_transfer 123.00",
        "debit not_by_transfer 123.00",
        "paid, lowered owed_back -12.30",
        "part to_pay 100.00",
        "part, to zero owed_back -50.00",
        "stranger's on_hold 123.00",
    ];
    assert_eq!(office.summary().await, expected);
    let apart = office
        .world
        .engine
        .payments(ALL)
        .list(PaymentFilter::default(), Paging::default())
        .await
        .unwrap()
        .apart;
    assert_eq!([apart.on_hold, apart.not_by_transfer, apart.owed_back], [2, 2, 2]);
}

#[tokio::test(start_paused = true)]
async fn an_invoice_fetched_in_another_role_is_no_purchase() {
    let office = Office::new().await;
    let roles = Some(vec![InboxRole::Seller, InboxRole::ThirdParty]);
    let credential = NewCredential { sync: Some(true), sync_roles: roles, ..token_credential(&nip(2)) };
    office.world.engine.credentials(ALL).put(None, credential).await.unwrap();
    let third = format!(
        "<Podmiot3><DaneIdentyfikacyjne><NIP>{}</NIP><Nazwa>Odbiorca</Nazwa></DaneIdentyfikacyjne><Rola>2</Rola></Podmiot3><Fa>",
        nip(2)
    );
    let for_stranger = |number| invoice(number, 100).with(BUYER, &nip(1));
    let documents = [
        for_stranger("sold").with(SELLER, &nip(2)),
        for_stranger("seen").with("<Fa>", &third),
        invoice("bought", 1),
    ];
    assert_eq!(office.fetch(documents).await.len(), 3);
    assert_eq!(office.summary().await, ["bought to_pay 1.23"]);
}

#[tokio::test(start_paused = true)]
async fn an_invoice_that_comes_twice_is_paid_once_to_the_account_that_ksef_has() {
    let office = Office::new().await;
    let by_hand = office.add(invoice("A", 100).with(ACCOUNT, OTHER_ACCOUNT)).await;
    assert!(warns(&office.only().await, "no-network-number"));
    let filed = office.fetch([invoice("A", 100)]).await.remove(0);
    let it = office.only().await;
    assert_eq!(
        (it.id, it.account.as_deref(), &it.settles),
        (filed.id, Some(ACCOUNT), &vec![filed.id, by_hand])
    );
    assert_eq!(it.transfer.title, Some(format!("{} A", text(filed.network_id))));

    assert_eq!(it.state, PaymentState::OnHold, "the two copies name different accounts");
    office.answer(filed.id, BuyerAnswer::Accepted).await;
    office.pay(filed.id, true).await;
    office.add(invoice("A", 100).with("Kawa", "Herbata")).await;
    assert_eq!(office.summary().await, NOTHING);
    let other_total = office.add(invoice("A", 101)).await;
    assert_eq!(office.summary().await, ["A on_hold 124.23"]);
    office.answer(other_total, BuyerAnswer::Refused).await;
    assert_eq!(office.summary().await, NOTHING);
    office.pay(by_hand, false).await;
    assert_eq!(office.summary().await, ["A to_pay 123.00"]);
}

#[tokio::test(start_paused = true)]
async fn a_dispute_holds_a_purchase_and_a_refusal_ends_it() {
    let office = Office::new().await;
    let id = office.add(invoice("A", 100)).await;
    for (answer, expected) in [
        (BuyerAnswer::Disputed, &["A on_hold 123.00"][..]),
        (BuyerAnswer::Accepted, &["A to_pay 123.00"]),
        (BuyerAnswer::Refused, &[]),
    ] {
        office.answer(id, answer).await;
        assert_eq!(office.summary().await, expected);
    }
    office.add(correction("K1", -40, &["A"])).await;
    assert_eq!(office.summary().await, ["A on_hold 73.80"]);
    office.add(correction("K2", -60, &["A"])).await;
    let (_, raise) = (office.add(invoice("B", 100)).await, office.add(correction("K3", 50, &["B"])).await);
    office.answer(raise, BuyerAnswer::Refused).await;
    assert_eq!(office.summary().await, ["B to_pay 123.00"]);
}

#[tokio::test(start_paused = true)]
async fn only_a_correction_that_can_be_believed_changes_the_account() {
    let office = Office::new().await;
    let elsewhere = |number, net, original| correction(number, net, &[original]).with(ACCOUNT, OTHER_ACCOUNT);
    let factor =
        format!("<RachunekBankowyFaktora><NrRB>{OTHER_ACCOUNT}</NrRB></RachunekBankowyFaktora></Platnosc>");
    let second = format!("<RachunekBankowy><NrRB>{OTHER_ACCOUNT}</NrRB></RachunekBankowy></Platnosc>");
    let mut documents = Vec::from(["A", "B", "C"].map(|number| invoice(number, 100)));
    documents.extend([elsewhere("KA", 0, "A"), elsewhere("KB", -10, "B"), correction("KD", 0, &["D"])]);
    documents.extend([
        invoice("D", 100).with("</Platnosc>", &factor),
        invoice("E", 100).with("</Platnosc>", &second),
    ]);
    office.fetch(documents).await;
    office.add(elsewhere("KC", 0, "C")).await;
    let expected = [
        (OTHER_ACCOUNT, "account-corrected"),
        (ACCOUNT, "other-account"),
        (ACCOUNT, "other-account"),
        (OTHER_ACCOUNT, "factor"),
        (ACCOUNT, "several-accounts"),
    ];
    let all = office.everything().await;
    assert_eq!(all.len(), expected.len());
    for (it, (account, rule)) in all.iter().zip(expected) {
        assert!(it.account.as_deref() == Some(account) && warns(it, rule), "{it:#?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_account_is_on_hold_until_the_document_that_names_it_is_accepted() {
    let office = Office::new().await;
    let original = office.add(invoice("A", 100)).await;
    office.answer(original, BuyerAnswer::Accepted).await;
    let redirecting = office.add(correction("K", 1, &["A"]).with(ACCOUNT, OTHER_ACCOUNT)).await;
    let changed = office.add(invoice("B", 100).with(ACCOUNT, OTHER_ACCOUNT)).await;
    assert_eq!(office.summary().await, ["A on_hold 124.23", "B on_hold 123.00"]);
    assert!(office.everything().await.iter().all(|it| warns(it, "account-unconfirmed")));

    office.pay(redirecting, true).await;
    office.answer(changed, BuyerAnswer::Accepted).await;
    assert_eq!(office.summary().await, ["A on_hold 123.00", "B to_pay 123.00"]);
    office.pay(redirecting, false).await;
    for (answer, due, account) in
        [(BuyerAnswer::Accepted, "124.23", OTHER_ACCOUNT), (BuyerAnswer::Refused, "123.00", ACCOUNT)]
    {
        office.answer(redirecting, answer).await;
        let it = office.everything().await.remove(0);
        assert_eq!([text(Some(it.state)), text(it.transfer.due), text(it.account)], ["to_pay", due, account]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_correction_is_tied_by_its_ksef_number_and_only_to_its_own_suppliers_invoice() {
    let office = Office::new().await;
    let number = text(office.fetch([invoice("A", 100)]).await.remove(0).network_id);
    let by_ksef_number = |own, net| {
        correction(own, net, &["mistyped"]).with(
            "<NrKSeFN>1</NrKSeFN>",
            &format!("<NrKSeF>1</NrKSeF><NrKSeFFaKorygowanej>{number}</NrKSeFFaKorygowanej>"),
        )
    };
    office.add(by_ksef_number("X", 500).with(&format!("<NIP>{SELLER}"), &format!("<NIP>{}", nip(3)))).await;
    assert_eq!(office.summary().await, ["A to_pay 123.00", "X to_pay 615.00"]);

    // Another store, which gets the correction first.
    let office = Office { world: office.world.with_another_store().await };
    let credential = NewCredential { sync: Some(true), ..token_credential(BUYER) };
    office.world.engine.credentials(ALL).put(None, credential).await.unwrap();
    office.add(by_ksef_number("K", -10)).await;
    assert_eq!(office.summary().await, ["K owed_back -12.30"]);
    // A credit note vouches for no account.
    office.answer(office.fetch([]).await[0].id, BuyerAnswer::Accepted).await;
    assert_eq!(office.summary().await, ["A to_pay 110.70"]);
}

#[tokio::test(start_paused = true)]
async fn split_payment_has_the_vat_that_is_left_and_in_zloty() {
    let office = Office::new().await;
    let fetched = office
        .fetch([
            invoice("A/VAT/1", 20_000).split(),
            invoice("B", 20_000).split().partly_paid("6150.00"),
            invoice("C", 10_000).split().in_euro("9890.00"),
            invoice("D", 10_000).split().with(">PLN<", ">EUR<"),
            invoice("E", 100),
            correction("K", -1000, &["A/VAT/1"]),
        ])
        .await;
    let message = |vat, place: usize, number| {
        Some(format!("/VAT/{vat}/IDC/{SELLER}/INV/{}/TXT/{number}", text(fetched[place].network_id.as_ref())))
    };
    let [a, b, c, d, e] = &office.everything().await[..] else { panic!() };
    assert_eq!(
        (text(a.transfer.amount), &a.transfer.title),
        ("23370.00".into(), &message("4370,00", 0, "A-VAT-1"))
    );
    assert_eq!(
        (text(b.transfer.amount), &b.transfer.title),
        ("18450.00".into(), &message("3450,00", 1, "B"))
    );
    let vat = c.transfer.vat_transfer.clone().unwrap();
    assert_eq!(
        [text(c.transfer.due), text(c.transfer.amount), vat.amount.to_string()],
        ["12300.00", "10000.00", "9890.00"]
    );
    assert_eq!((Some(vat.title), vat.currency.as_str()), (message("9890,00", 2, "C"), "PLN"));
    assert_eq!((d.state, &d.transfer.title), (PaymentState::OnHold, &None));
    assert_eq!((e.transfer.split_payment, &e.transfer.split_title), (false, &message("23,00", 4, "E")));
}

#[tokio::test(start_paused = true)]
async fn another_countrys_invoice_has_its_reference_and_may_be_replaced() {
    let office = Office { world: kwit_simulation::World::new(Default::default()).await };
    let ubl = |number| Fa(Way::Peppyrus.document(number, office.world.today()));
    let reference = "+++090/9337/55493+++".to_owned();
    let quoted = format!("</cbc:PaymentMeansCode><cbc:PaymentID>{reference}</cbc:PaymentID>");
    office.add(ubl("P-1").with("</cbc:PaymentMeansCode>", &quoted)).await;
    let it = office.only().await;
    assert_eq!((it.transfer.title, it.transfer.split_title), (Some(reference), None));

    let names = "<cac:BillingReference><cac:InvoiceDocumentReference><cbc:ID>P-1</cbc:ID></cac:InvoiceDocumentReference>\
                 </cac:BillingReference><cac:AccountingSupplierParty>";
    let new =
        office.add(ubl("P-2").with(">380<", ">384<").with("<cac:AccountingSupplierParty>", names)).await;
    assert_eq!(office.summary().await, [format!("P-1 on_hold {}", text(it.transfer.due))]);
    office.answer(new, BuyerAnswer::Accepted).await;
    assert_eq!(office.summary().await, [format!("P-1 to_pay {}", text(it.transfer.due))]);
}

on_both_engines!(the_list_is_paged_by_due_date_and_what_has_none_is_due_now);

async fn the_list_is_paged_by_due_date_and_what_has_none_is_due_now(database: Database) {
    let office = Office::on(&database).await;
    office.add(invoice("undated", 1).with("<Termin>2027-01-04</Termin>", "")).await;
    office.add(correction("K", -1, &["late"])).await;
    for (number, day) in
        [("late", "2027-03-01"), ("soon", "2027-01-02"), ("then", "2027-02-01"), ("then too", "2027-02-01")]
    {
        office.add(invoice(number, 100).due(day)).await;
    }
    let payments = office.world.engine.payments(ALL);
    let filter = PaymentFilter {
        due_to: "2027-02-01".parse().ok(),
        seller: Some(SELLER.to_owned().into()),
        ..Default::default()
    };
    let (mut numbers, mut paging) = (Vec::new(), Paging::first(1));
    loop {
        let page = payments.list(filter.clone(), paging.clone()).await.unwrap();
        numbers.extend(page.items.into_iter().filter_map(|it| it.number));
        paging.cursor = page.next;
        if paging.cursor.is_none() {
            break;
        }
    }
    numbers[2..].sort();
    assert_eq!(numbers, ["undated", "soon", "then", "then too"]);
    assert_eq!(office.summary().await[0], "late to_pay 121.77");
    let bad = Paging { cursor: Some("7".into()), limit: None };
    assert_eq!(payments.list(filter, bad).await.unwrap_err().slug(), "bad-cursor");
}
