//! The rows of an invoice, or of the order behind an advance.
//!
//! FA(3) has no discount or charge on the whole invoice, so each becomes a row for each VAT rate.

use kwit_core::VatCategory;

use super::{Xml, rates};
use crate::model::{Invoice, Item, Line, Row, State, Sums};

/// A row with its number in the form.
pub(super) struct Numbered<'s, 'a> {
    pub(super) number: usize,
    pub(super) row: &'s Row<'a>,
    state: &'s State<'a>,
    is_before: bool,
}

/// The rows before a correction, then the others. Numbers run on, so that a note names one row.
pub(super) fn numbered<'s, 'a>(sums: &'s Sums<'a>) -> impl Iterator<Item = Numbered<'s, 'a>> {
    let states = sums.before.iter().map(|state| (state, true)).chain([(&sums.after, false)]);
    let rows =
        states.flat_map(|(state, is_before)| state.rows.iter().map(move |row| (row, state, is_before)));
    rows.zip(1..).map(|((row, state, is_before), number)| Numbered { number, row, state, is_before })
}

pub(super) fn supplied(xml: &mut Xml, invoice: &Invoice, sums: &Sums<'_>) {
    // A rebate on all of a period's supplies is shown by its sums alone (VAT Act, art. 106j(3)).
    if invoice.correction.period.is_some() && sums.rows().all(|row| row.line().is_none()) {
        return;
    }
    for Numbered { number, row, state, is_before } in numbered(sums) {
        let line = row.line();
        // The margin's VAT is hidden in the price, which makes that a gross one.
        let is_gross = invoice.has_gross_prices() || row.vat.category == VatCategory::Margin;
        xml.group_at("FaWiersz", &row.at, |xml| {
            xml.fixed("NrWierszaFa", number);
            xml.copy("UU_ID", "id", line.and_then(|line| line.id.as_ref()));
            xml.copy("P_6A", "delivery_date", line.and_then(|line| line.delivery_date));
            item(xml, row, ["P_7", "Indeks", "GTIN", "PKWiU", "CN", "PKOB", "P_8A", "P_8B"]);
            xml.amount(if is_gross { "P_9B" } else { "P_9A" }, row.unit_price());
            xml.amount("P_10", Some(row.discount).filter(|discount| !discount.is_zero()));
            xml.amount(if is_gross { "P_11A" } else { "P_11" }, row.amount);
            if invoice.rounds_each_line() && !row.vat.percent.is_zero() {
                xml.amount("P_11Vat", row.sum.vat);
            }
            rates::rate(xml, "P_12", row.vat, invoice);
            if let Some(Line { poland, .. }) = line {
                xml.mark("P_12_Zal_15", poland.annex_15);
                xml.amount("KwotaAkcyzy", poland.excise_amount.map(|amount| amount.0));
                xml.copy("GTU", "poland/gtu", poland.gtu);
                xml.copy("Procedura", "poland/procedure", poland.procedure);
            }
            xml.number("KursWaluty", rates::exchange_rate(invoice, state));
            xml.mark("StanPrzed", is_before);
        });
    }
}

/// An order's rows are always net, and have no place for a discount.
pub(super) fn ordered(xml: &mut Xml, invoice: &Invoice, sums: &Sums<'_>) {
    if sums.rows().next().is_none() {
        return;
    }
    xml.group("Zamowienie", |xml| {
        let stated = invoice.correction.order_total.map(|total| total.0);
        xml.amount("WartoscZamowienia", stated.unwrap_or(sums.after.order.total().gross()));
        for Numbered { number, row, is_before, .. } in numbered(sums) {
            let line = row.line();
            xml.group_at("ZamowienieWiersz", &row.at, |xml| {
                xml.fixed("NrWierszaZam", number);
                xml.copy("UU_IDZ", "id", line.and_then(|line| line.id.as_ref()));
                item(xml, row, ["P_7Z", "IndeksZ", "GTINZ", "PKWiUZ", "CNZ", "PKOBZ", "P_8AZ", "P_8BZ"]);
                xml.amount("P_9AZ", row.net_unit_price());
                xml.amount("P_11NettoZ", row.sum.net);
                xml.amount("P_11VatZ", Some(row.sum.vat).filter(|_| !row.vat.percent.is_zero()));
                rates::rate(xml, "P_12Z", row.vat, invoice);
                if let Some(Line { poland, .. }) = line {
                    xml.mark("P_12Z_Zal_15", poland.annex_15);
                    xml.copy("GTUZ", "poland/gtu", poland.gtu);
                    xml.copy("ProceduraZ", "poland/procedure", poland.procedure);
                    xml.amount("KwotaAkcyzyZ", poland.excise_amount.map(|amount| amount.0));
                }
                xml.mark("StanPrzedZ", is_before);
            });
        }
    });
}

/// What a row is for, and how many. The two kinds of row differ here only in their elements' names.
fn item(xml: &mut Xml, row: &Row<'_>, [name, sku, gtin, pkwiu, cn, pkob, unit, quantity]: [&str; 8]) {
    match row.item {
        Item::Line(line) => {
            xml.copy(name, "name", Some(&line.name));
            xml.copy(sku, "sku", line.sku.as_ref());
            xml.copy(gtin, "gtin", line.gtin.as_ref());
            xml.copy(pkwiu, "poland/pkwiu", line.poland.pkwiu.as_ref());
            xml.copy(cn, "cn_code", line.cn_code.as_ref());
            xml.copy(pkob, "poland/pkob", line.poland.pkob.as_ref());
            xml.copy(unit, "unit", line.unit.as_ref());
        }
        Item::Discount(reason @ Some(_)) | Item::Charge(reason @ Some(_)) => xml.copy(name, "reason", reason),
        Item::Discount(None) => xml.fixed(name, "Rabat"),
        Item::Charge(None) => xml.fixed(name, "Opłata dodatkowa"),
    }
    xml.number(quantity, row.quantity());
}
