//! The invoice's lines (BG-25).

use rust_decimal::Decimal;

use super::{Writer, entries::Entry};
use crate::model::{Line, Row, Xml};

/// The units that people write most, in the channels' languages, by their UN/ECE code.
const UNITS: &[(&str, &str)] = &[
    ("H87", "pc pcs piece pieces szt buc stk stück pièce pièces"),
    ("C62", "unit units unité unités"),
    ("HUR", "h hr hrs hour hours godz ora oră ore std stunde stunden heure heures"),
    ("DAY", "day days zi zile tag tage jour jours"),
    ("MON", "month months luna lună luni monat monate mois"),
    ("ANN", "year years an ani ans jahr jahre"),
    ("KGM", "kg"),
    ("GRM", "g"),
    ("TNE", "t"),
    ("LTR", "l"),
    ("MTR", "m"),
    ("KMT", "km"),
    ("MTK", "m2 m²"),
    ("MTQ", "m3 m³"),
    ("KWH", "kwh"),
];
const ONE: &str = "C62";

/// `None` for a unit in words that has no code here.
pub(super) fn unit_code(line: &Line) -> Option<&str> {
    match (&line.unit_code, &line.unit) {
        (Some(code), _) => Some(&code.0),
        (None, None) => Some(ONE),
        (None, Some(unit)) => {
            let word = unit.0.trim_end_matches('.').to_lowercase();
            let known = UNITS
                .iter()
                .find(|(code, words)| *code == unit.0 || words.split(' ').any(|known| known == word));
            known.map(|(code, _)| *code)
        }
    }
}

/// A line's figures, with a price that is never negative.
struct Pricing {
    quantity: Decimal,
    price: Decimal,
    /// How many units the price is for, if not one.
    per: Option<Decimal>,
    discount: Decimal,
}

impl Pricing {
    fn of(entry: &Entry<'_>) -> Self {
        let quantity = entry.row.and_then(Row::quantity).filter(|it| !it.is_zero()).unwrap_or(Decimal::ONE);
        let stated = entry.row.filter(|row| row.amount * entry.sign == entry.net);
        match stated.and_then(|row| Some((row.line()?.unit_price?.0, row.quantity()?, row.discount))) {
            Some((price, quantity, discount)) if price.normalize().scale() <= 6 => Self {
                quantity: if price < Decimal::ZERO { -quantity } else { quantity } * entry.sign,
                price: price.abs(),
                per: None,
                discount: discount * entry.sign,
            },
            // A net price that was worked out is given for the whole quantity, so nothing is rounded.
            _ => Self {
                quantity: if entry.net < Decimal::ZERO { -quantity.abs() } else { quantity.abs() },
                price: entry.net.abs(),
                per: Some(quantity.abs()).filter(|per| *per != Decimal::ONE),
                discount: Decimal::ZERO,
            },
        }
    }
}

impl Writer<'_> {
    pub(super) fn lines(&self, xml: &mut Xml) {
        let name = if self.entries.is_credit { "cac:CreditNoteLine" } else { "cac:InvoiceLine" };
        for (index, entry) in self.entries.lines.iter().enumerate() {
            xml.group_at(name, entry.row.map_or("", |row| &row.at), |xml| self.line(xml, index + 1, entry));
        }
    }

    fn line(&self, xml: &mut Xml, place: usize, entry: &Entry<'_>) {
        let (line, pricing) = (entry.row.and_then(Row::line), Pricing::of(entry));
        let unit = Some(("unitCode", line.and_then(unit_code).unwrap_or(ONE)));
        // A line before and after a correction would share its id.
        match line.and_then(|line| line.id.as_ref()).filter(|_| self.sums.before.is_none()) {
            Some(id) => xml.copy("cbc:ID", "id", Some(id)),
            None => xml.fixed("cbc:ID", place),
        }
        let quantity = if self.entries.is_credit { "cbc:CreditedQuantity" } else { "cbc:InvoicedQuantity" };
        xml.copy_with(quantity, unit, "", Some(pricing.quantity.normalize()));
        self.money(xml, "cbc:LineExtensionAmount", entry.net);
        xml.group("cac:InvoicePeriod", |xml| {
            for name in ["cbc:StartDate", "cbc:EndDate"] {
                xml.copy(name, "delivery_date", line.and_then(|line| line.delivery_date));
            }
        });
        if !pricing.discount.is_zero() {
            xml.group("cac:AllowanceCharge", |xml| self.adjustment(xml, -pricing.discount, None));
        }
        xml.group("cac:Item", |xml| self.item(xml, line, entry));
        xml.group("cac:Price", |xml| {
            self.money(xml, "cbc:PriceAmount", pricing.price);
            xml.copy_with("cbc:BaseQuantity", unit, "", pricing.per.map(|per| per.normalize()));
        });
    }

    fn item(&self, xml: &mut Xml, line: Option<&Line>, entry: &Entry<'_>) {
        match line {
            Some(line) => {
                xml.copy("cbc:Description", "description", line.description.as_ref());
                xml.copy("cbc:Name", "name", Some(&line.name));
                xml.group("cac:SellersItemIdentification", |xml| {
                    xml.copy("cbc:ID", "sku", line.sku.as_ref())
                });
                xml.group("cac:StandardItemIdentification", |xml| {
                    xml.copy_with("cbc:ID", Some(("schemeID", "0160")), "gtin", line.gtin.as_ref())
                });
                xml.group("cac:CommodityClassification", |xml| {
                    xml.copy_with(
                        "cbc:ItemClassificationCode",
                        Some(("listID", "TSP")),
                        "cn_code",
                        line.cn_code.as_ref(),
                    );
                });
            }
            None => self.advance_item(xml),
        }
        self.category(xml, "cac:ClassifiedTaxCategory", entry.category, false);
        xml.each(
            "cac:AdditionalItemProperty",
            "attributes",
            line.map_or(&[], |line| &line.attributes),
            |xml, attribute| {
                xml.copy("cbc:Name", "name", Some(&attribute.name));
                xml.copy("cbc:Value", "value", Some(&attribute.value));
            },
        );
    }

    fn advance_item(&self, xml: &mut Xml) {
        // An advance invoice shows its order nowhere else.
        let names: Vec<_> = self.invoice.lines.iter().map(|line| line.name.0.as_str()).collect();
        let order = Some(names.join(", ").chars().take(200).collect::<String>());
        xml.copy(
            "cbc:Description",
            "lines",
            order.filter(|it| !it.is_empty() && self.invoice.kind().is_advance()),
        );
        xml.fixed("cbc:Name", self.choices.words.advance_payment);
    }
}
