//! What the books hold of a client goes into its export, and is erased with it.

use kwit_engine::{Acceptance, EraseRequest, InboxFilter, PaymentFilter};
use kwit_store::on_both_engines;

use super::*;

on_both_engines!(the_books_are_exported_and_erased);

async fn the_books_are_exported_and_erased(database: Database) {
    let world = office(in_real_time(&database)).await;
    let (node, engine) = (world.start(), &world.engine);
    file_elsewhere(&world, invoice(&world, "stranger-1"));
    for number in ["bought-1", "bought-2"] {
        let sale = String::from_utf8(fa3("2222222222", number, day(&world))).unwrap();
        file_elsewhere(&world, sale.replace("1111111111", SELLER));
    }
    engine.credentials(ALL).put(None, NewCredential { sync: Some(true), ..credential() }).await.unwrap();
    let foreign = checked(&world).await.filed_elsewhere.remove(0).network_id;
    let acceptance =
        Acceptance { items: vec![foreign.clone()], accepted: true, decision: decision("Our own app") };
    engine.books(ALL).accept(Some(acme()), month(&world), acceptance).await.unwrap();
    let bought = engine.inbox(ALL).list(InboxFilter::default(), Paging::default()).await.unwrap().items;
    engine.payments(ALL).list(PaymentFilter::default(), Paging::default()).await.unwrap();
    let made = engine.payments(ALL).identifier(bought.iter().map(|it| it.id).collect()).await.unwrap().item;
    node.stop().await;

    let (mut export, mut files) = (engine.clients(ALL).export(acme()).await.unwrap(), Vec::new());
    while let Some(parts) = export.next_parts().await.unwrap() {
        files.extend(parts);
    }
    let text = |name: &str| {
        let parts = files.iter().filter(|part| part.name == name);
        parts.map(|part| String::from_utf8_lossy(&part.bytes).into_owned()).collect::<String>()
    };
    assert!(
        text("filed-elsewhere.jsonl").contains("stranger-1")
            && text("month-end-notes.jsonl").contains("Our own app")
    );
    assert!(
        text("payment-identifiers.jsonl").contains(&made.identifier)
            && text("received.xlsx").starts_with("PK")
    );

    let traces = async || {
        let rows = world.store().read(|tx| tx.dump()).await.unwrap().into_iter();
        let words = ["acme", SELLER, "stranger-1", "bought-", "Our own app", &foreign, &made.identifier];
        let has_trace = |rows: &[String]| rows.iter().any(|row| words.iter().any(|word| row.contains(word)));
        rows.filter(|(_, rows)| has_trace(rows)).map(|(table, _)| table).collect::<Vec<_>>()
    };
    let before = traces().await;
    for table in [
        "filed_elsewhere",
        "month_end_notes",
        "payments",
        "payment_identifiers",
        "payment_identifier_invoices",
    ] {
        assert!(before.iter().any(|it| it == table), "{table} is not among {before:?}");
    }
    let request = EraseRequest { confirm: Some("acme".to_owned()), give_up_receipts: false };
    engine.clients(ALL).begin_erasure(acme(), request).await.unwrap().finish(|_| {}).await.unwrap();
    assert_eq!(traces().await, [""; 0]);
}
