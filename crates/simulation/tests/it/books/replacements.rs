//! Corrected invoices (type 384), which state the whole sale again.

use kwit_core::{BuyerAnswer, Id};
use kwit_engine::NewAnswer;
use kwit_simulation::peppol;
use kwit_store::on_both_engines;

use super::*;

/// For `hundreds` of euros at 19%.
fn german(number: &str, day: Date, hundreds: u32) -> String {
    [("200.00", 10_000), ("238.00", 11_900), ("38.00", 1900), ("25.00", 1250)]
        .into_iter()
        .fold(peppol::xrechnung("DE999999995", number, day), |xml, (old, cents)| {
            let cents = cents * hundreds;
            xml.replace(&format!(">{old}<"), &format!(">{}.{:02} <", cents / 100, cents % 100))
        })
        .replace(" </", "</")
}

fn naming(xml: String, type_code: &str, original: &str) -> String {
    let reference = format!(
        "<cac:BillingReference><cac:InvoiceDocumentReference><cbc:ID>{original}</cbc:ID>\
         </cac:InvoiceDocumentReference></cac:BillingReference><cac:AccountingSupplierParty>"
    );
    xml.replace(">380<", &format!(">{type_code}<")).replace("<cac:AccountingSupplierParty>", &reference)
}

/// Each row's number, VAT and remarks, and then the month's VAT.
async fn booked(world: &World, side: Side, month: Month) -> Vec<String> {
    let page = page(world, RegisterQuery { month, ..query(world, side) }).await;
    let rows = page.items.iter().map(|it| {
        let replacement =
            it.remarks.iter().find(|it| it.starts_with("replacement")).map(|it| format!(" {it}"));
        format!("{} {}{}", it.number.as_ref().unwrap(), it.sums.vat.unwrap(), replacement.unwrap_or_default())
    });
    let by_rate: kwit_core::Amount = page.breakdown.iter().flat_map(|it| &it.by_rate).map(|it| it.vat).sum();
    assert_eq!(by_rate, page.totals.sums.vat);
    rows.chain([by_rate.to_string()]).collect()
}

async fn refuse(world: &World, id: Id) {
    let answer = NewAnswer { status: BuyerAnswer::Refused, reason_code: None, reason: None };
    world.engine.responses(ALL).answer(id, answer, "test").await.unwrap();
}

on_both_engines!(a_replaced_purchase_is_booked_once_whatever_comes_first);

async fn a_replaced_purchase_is_booked_once_whatever_comes_first(database: Database) {
    let world = World::new(in_real_time(&database)).await;
    world.engine.clients(ALL).create(acme(), ClientSettings::default()).await.unwrap();
    let (month, day) = (month(&world), day(&world));
    let add =
        async |xml: String| world.engine.inbox(ALL).add(Some(acme()), xml.into()).await.unwrap().item.id;
    let booked = async |month| booked(&world, Side::Purchases, month).await;

    add(naming(german("R2", day, 5), "384", "R1")).await;
    assert_eq!(booked(month).await, ["R2 95.00 replacement-in-full", "95.00"]);
    let first = add(naming(german("R1", day, 4), "384", "A")).await;
    let original = german("A", month.previous().last_day(), 2);
    let copies = [add(original.clone()).await, add(original + "\n").await];
    add(naming(german("D", month.first_day(), 1), "383", "A")).await;
    assert_eq!(booked(month.previous()).await, ["A 38.00", "38.00"]);
    assert_eq!(booked(month).await, ["D 19.00", "R2 19.00 replacement", "R1 19.00 replacement", "57.00"]);

    refuse(&world, first).await;
    refuse(&world, copies[0]).await;
    assert_eq!(booked(month).await, ["D 19.00", "R2 38.00 replacement", "57.00"]);
    refuse(&world, copies[1]).await;
    assert_eq!(booked(month).await, ["D 19.00", "R2 76.00 replacement", "95.00"]);
    let totals = page(&world, query(&world, Side::Purchases)).await.totals;
    assert!(
        totals.replacements == 1
            && totals.cautions().iter().any(|it| it.contains("replace their originals: 1"))
    );
}

#[tokio::test(start_paused = true)]
async fn a_replaced_sale_is_booked_once() {
    let world = office(Setup::default()).await;
    let (_node, day) = (world.start(), day(&world));
    deliver(&world, german("A", day, 2)).await;
    deliver(&world, naming(german("R1", day, 4), "384", "A")).await;
    deliver(&world, naming(german("R2", day, 1), "384", "A")).await;
    let expected = ["A 38.00", "R1 38.00 replacement", "R2 -57.00 replacement", "19.00"];
    assert_eq!(booked(&world, Side::Sales, month(&world)).await, expected);
}
