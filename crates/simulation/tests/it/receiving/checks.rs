//! Invoices that are added by hand, and what the inbox says before one is paid.

use kwit_engine::NewMarks;

use super::*;

const USUAL: &str = "BE68539007547034";

async fn add(world: &World, document: String) -> ReceivedInvoice {
    world.engine.inbox(ALL).add(Some(Trade::buyer()), document.into()).await.unwrap().item
}

#[tokio::test(start_paused = true)]
async fn a_changed_account_is_warned_of_until_an_invoice_with_it_is_paid() {
    let world = world().await;
    let trade = Trade::open(&world, Way::Peppyrus).await;
    let to = |number: &str, account: &str| trade.document(number).replace(USUAL, account);
    assert_eq!(warnings(&add(&world, to("1", USUAL)).await), ["new-supplier"]);
    assert_eq!(warnings(&add(&world, to("2", "be68 5390 0754 7034")).await), [""; 0]);

    let changed = add(&world, to("3", "BE71096123456769")).await;
    assert_eq!(warnings(&changed), ["account-changed"]);
    assert_eq!(warnings(&add(&world, to("4", "BE71096123456769")).await), ["account-changed"]);
    let paid = |paid| NewMarks { paid: Some(paid), ..NewMarks::default() };
    world.engine.inbox(ALL).mark(changed.id, paid(true)).await.unwrap();
    assert_eq!(warnings(&add(&world, to("5", "BE71096123456769")).await), [""; 0]);
    world.engine.inbox(ALL).mark(changed.id, paid(false)).await.unwrap();
    assert_eq!(warnings(&add(&world, to("6", "BE71096123456769")).await), ["account-changed"]);
}

#[tokio::test(start_paused = true)]
async fn the_same_invoice_by_two_routes_is_warned_of_and_the_same_bytes_are_kept_once() {
    let world = world().await;
    let (trade, _node) = (Trade::open(&world, Way::Peppyrus).await, world.start());
    let (_, fetched) = traded(trade, "A-1").await;
    assert_eq!(add(&world, trade.document("A-1")).await.id, fetched.id);

    let twin = add(&world, trade.document("A-1").replace('\n', "\r\n")).await;
    assert_eq!((warnings(&twin), twin.channel), (vec!["same-invoice-twice"], None));
    assert!(twin.particulars.warnings[0].message.contains(&fetched.id.to_string()));
}

#[tokio::test(start_paused = true)]
async fn one_clients_history_says_nothing_to_another() {
    let world = world().await;
    let trade = Trade::open(&world, Way::Peppyrus).await;
    add(&world, trade.document("1")).await;
    let others = world.engine.inbox(ALL).add(None, trade.document("1").into()).await.unwrap();
    assert_eq!((others.is_new, warnings(&others.item)), (true, vec!["new-supplier"]));
}

#[tokio::test(start_paused = true)]
async fn a_correction_is_linked_to_its_original_whichever_comes_first() {
    let world = world().await;
    let trade = Trade::open(&world, Way::Peppyrus).await;
    let correcting = |number: &str, original: &str| {
        let reference = format!(
            "<cac:BillingReference><cac:InvoiceDocumentReference><cbc:ID>{original}</cbc:ID>\
             </cac:InvoiceDocumentReference></cac:BillingReference><cac:AccountingSupplierParty>"
        );
        trade.document(number).replace(">380<", ">384<").replace("<cac:AccountingSupplierParty>", &reference)
    };
    let early = add(&world, correcting("K-1", "A-1")).await;
    assert_eq!(early.particulars.corrects[0].id, None);
    let original = add(&world, trade.document("A-1")).await;
    let late = add(&world, correcting("K-2", "A-1")).await;

    let received = trade.received().await;
    let linked = [&received[0], &received[2]].map(|it| it.particulars.corrects[0].id);
    assert_eq!((linked, &received[1].corrected_by[..]), ([Some(original.id); 2], &[early.id, late.id][..]));
}

#[tokio::test(start_paused = true)]
async fn an_invoice_that_breaks_rules_or_is_anothers_is_kept_and_drawn() {
    let world = world().await;
    let trade = Trade::open(&world, Way::Peppyrus).await;
    let wrong = trade.document("1").replace(">847.00</cbc:Payable", ">900.00</cbc:Payable");
    let invoice = add(&world, wrong.replace("BE0888888895", "BE0777777749")).await;
    assert_eq!(warnings(&invoice), ["new-supplier", "other-buyer", "BR-CO-16"]);
    assert!(world.engine.inbox(ALL).pdf(invoice.id, None).await.unwrap().1.starts_with(b"%PDF"));

    for file in ["", "%PDF-1.4 a scan", "<Order/>", &trade.document("2")[..700]] {
        let refusal = world.engine.inbox(ALL).add(None, file.to_owned().into()).await.unwrap_err();
        assert!(matches!(refusal, Error::InvalidInvoice(findings) if findings[0].rule == "not-an-e-invoice"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_known_name_with_another_tax_id_does_not_get_its_account_trusted() {
    let world = world().await;
    let trade = Trade::open(&world, Way::Peppyrus).await;
    add(&world, trade.document("1")).await;
    let forged = |number| {
        trade.document(number).replace("BE0999999922", "BE0777777749").replace(USUAL, "BE71096123456769")
    };
    assert_eq!(warnings(&add(&world, forged("2")).await), ["new-supplier", "account-changed"]);
    assert_eq!(warnings(&add(&world, forged("3")).await), ["account-changed"]);
}
