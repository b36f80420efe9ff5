//! The lines of the invoice. What has no column goes in small print under the item's name.

use super::element::{Element, bracketed, joined};
use super::sums::{self, Adjustment};
use super::terms::{self, Kind};
use super::{document, notes, period};
use crate::view::Content::{Description, Figures, Text};
use crate::view::{Block, Cell, Column, Field, Row, Section, Table, inline};

pub fn section(root: Element, lines: &[Element]) -> Section {
    let columns = vec![
        Column::new(root.say("Lp.", "No."), Text),
        Column::new(root.say("Nazwa towaru lub usługi", "Description"), Description),
        Column::new(root.say("Ilość", "Quantity"), Figures),
        Column::new(root.say("J.m.", "Unit"), Text),
        Column::new(root.say("Cena netto", "Net price"), Figures),
        Column::new(root.say("Wartość netto", "Net amount"), Figures),
        Column::new(root.say("VAT", "VAT"), Figures),
    ];
    let table = Table { columns, rows: lines.iter().copied().map(row).collect() };
    Section::new(root.say("Pozycje", "Items"), [Block::Table(table.without_empty_columns())])
}

pub fn id(line: Element) -> Element {
    line.one("ID|AssociatedDocumentLineDocument/LineID")
}

fn row(line: Element) -> Row {
    let (item, settlement) =
        (line.one("Item|SpecifiedTradeProduct"), line.within("SpecifiedLineTradeSettlement"));
    let quantity = line.one("InvoicedQuantity|CreditedQuantity|SpecifiedLineTradeDelivery/BilledQuantity");
    let amount =
        settlement.one("LineExtensionAmount|SpecifiedTradeSettlementLineMonetarySummation/LineTotalAmount");
    Row::Item(vec![
        id(line).text().into(),
        Cell { text: item.one("Name").text(), note: details(line, item, settlement) },
        quantity.value(Kind::Count).into(),
        quantity.unit().into(),
        price(line.one("Price|SpecifiedLineTradeAgreement/NetPriceProductTradePrice"), quantity),
        amount.value(Kind::Figure).into(),
        sums::rate(settlement.one("Item/ClassifiedTaxCategory|ApplicableTradeTax")),
    ])
}

fn price(price: Element, quantity: Element) -> Cell {
    let base = price.one("BaseQuantity|BasisQuantity").value(Kind::Quantity);
    let is_plain = base.is_empty() || base == "1" || base == format!("1 {}", quantity.unit());
    let note = if is_plain { String::new() } else { format!("{} {base}", price.say("za", "per")) };
    Cell { text: price.one("PriceAmount|ChargeAmount").value(Kind::Figure), note }
}

fn details(line: Element, item: Element, settlement: Element) -> String {
    let mut fields: Vec<_> = period(settlement).into_iter().collect();
    let properties = item.all("AdditionalItemProperty|ApplicableProductCharacteristic").into_iter();
    fields.extend(
        properties.map(|each| Field::new(each.one("Name|Description").text(), each.one("Value").text())),
    );
    fields.extend(
        settlement.all("DocumentReference|AdditionalReferencedDocument").into_iter().flat_map(document),
    );
    fields.extend(line.fields(terms::LINE));

    let on_price = "Price/AllowanceCharge|\
        SpecifiedLineTradeAgreement/GrossPriceProductTradePrice/AppliedTradeAllowanceCharge";
    for each in line.all(on_price).into_iter().map(Adjustment) {
        let label = format!("{} {}", each.kind(), line.say("w cenie", "in the price"));
        fields.push(Field::new(label, bracketed(each.amount().value(Kind::Amount), &each.reason())));
    }
    let adjustments = Adjustment::all(settlement).map(|each| {
        let why = joined([each.reason(), each.basis()], ", ");
        Field::new(each.kind(), bracketed(each.amount().value(Kind::Amount), &why)).inline()
    });

    let texts = [item.one("Description").value(Kind::Prose)].into_iter();
    let texts = texts.chain(notes(line.within("AssociatedDocumentLineDocument")));
    joined(texts.chain([inline(&fields)]).chain(adjustments), "\n")
}
