//! Allowances and charges, the VAT breakdown and the totals. No figure is worked out here.

use super::codes;
use super::element::{Element, bracketed, joined};
use super::terms::Kind;
use crate::view::Content::{Description, Figures, Text};
use crate::view::{Block, Cell, Column, Field, Row, Section, Table};

/// An allowance or a charge: on the invoice, a line or a price.
pub struct Adjustment<'a>(pub Element<'a>);

impl<'a> Adjustment<'a> {
    pub fn all(parent: Element<'a>) -> impl Iterator<Item = Self> {
        parent.all("AllowanceCharge|SpecifiedTradeAllowanceCharge").into_iter().map(Self)
    }

    pub fn kind(&self) -> String {
        self.0.one("ChargeIndicator").within("Indicator").value(Kind::Code(|indicator| match indicator {
            "true" | "1" => Some(("Dopłata", "Charge")),
            "false" | "0" => Some(("Rabat", "Allowance")),
            _ => None,
        }))
    }

    pub fn amount(&self) -> Element<'a> {
        self.0.one("Amount|ActualAmount")
    }

    pub fn reason(&self) -> String {
        let codes = self.0.all("AllowanceChargeReasonCode|ReasonCode").into_iter();
        // The codes for "discount" and "as agreed" add nothing to the kind.
        let codes = codes.filter(|code| !matches!(&*code.text(), "95" | "ZZZ"));
        let codes = codes.map(|code| format!("{} {}", code.say("kod", "code"), code.text()));
        joined([self.0.one("AllowanceChargeReason|Reason").text()].into_iter().chain(codes), ", ")
    }

    /// The percentage, and what it is taken of.
    pub fn basis(&self) -> String {
        let percent = self.0.one("MultiplierFactorNumeric|CalculationPercent").value(Kind::Percent);
        let base = self.0.all("BaseAmount|BasisAmount").into_iter();
        let base = base.map(|base| format!("{} {}", base.say("od", "on"), base.value(Kind::Amount)));
        joined([percent].into_iter().chain(base), " ")
    }
}

/// A VAT category in words, with the tax's name if it is not VAT, and its rate.
fn category(tax: Element) -> (String, String) {
    let scheme = Some(tax.one("TaxScheme/ID|TypeCode").text()).filter(|scheme| scheme != "VAT");
    let name = tax.one("ID|CategoryCode").value(Kind::Code(codes::vat_category));
    let rate = tax.one("Percent|RateApplicablePercent").value(Kind::Percent);
    (bracketed(name, &scheme.unwrap_or_default()), rate)
}

/// A rate, above its category unless that is the standard one.
pub fn rate(tax: Element) -> Cell {
    let (name, rate) = category(tax);
    let is_standard = codes::vat_category("S").is_some_and(|(pl, en)| name == tax.say(pl, en));
    match (rate.is_empty(), is_standard) {
        (true, _) => name.into(),
        (false, true) => rate.into(),
        (false, false) => Cell { text: rate, note: name },
    }
}

fn money(parent: Element, polish: &'static str, english: &'static str) -> Column {
    Column::new(bracketed(parent.say(polish, english).to_owned(), parent.currency()), Figures)
}

fn table(columns: Vec<Column>, rows: impl Iterator<Item = Row>) -> Block {
    Block::Table(Table { columns, rows: rows.collect() }.without_empty_columns())
}

pub fn adjustments(settlement: Element) -> Section {
    let columns = vec![
        Column::new(settlement.say("Rodzaj", "Kind"), Text),
        Column::new(settlement.say("Powód", "Reason"), Description),
        Column::new(settlement.say("Podstawa", "Basis"), Text),
        money(settlement, "Kwota netto", "Net amount"),
        Column::new(settlement.say("VAT", "VAT"), Figures),
    ];
    let rows = Adjustment::all(settlement).map(|each| {
        let texts = [each.kind(), each.reason(), each.basis(), each.amount().value(Kind::Figure)];
        let vat = rate(each.0.one("TaxCategory|CategoryTradeTax"));
        Row::Item(texts.into_iter().map(Cell::from).chain([vat]).collect())
    });
    Section::new(settlement.say("Rabaty i dopłaty", "Allowances and charges"), [table(columns, rows)])
}

pub fn summary(settlement: Element, is_credit: bool) -> Section {
    let totals = settlement.one("LegalMonetaryTotal|SpecifiedTradeSettlementHeaderMonetarySummation");
    let label = match is_credit {
        true => totals.say("Kwota uznania", "Amount credited"),
        false => totals.say("Do zapłaty", "Amount due"),
    };
    let due = Some(totals.one("PayableAmount|DuePayableAmount")).filter(|due| due.exists());
    let due = due.map(|due| Block::Total(Field::new(label, due.value(Kind::Amount))));
    let tables = [breakdown(settlement), steps(settlement, totals)];
    Section::new(totals.say("Podsumowanie", "Summary"), tables.into_iter().chain(due))
}

fn breakdown(settlement: Element) -> Block {
    let columns = vec![
        Column::new(settlement.say("Kategoria VAT", "VAT category"), Description),
        Column::new(settlement.say("Stawka", "Rate"), Figures),
        money(settlement, "Netto", "Net"),
        money(settlement, "VAT", "VAT"),
    ];
    let rows = settlement.all("TaxTotal/TaxSubtotal|ApplicableTradeTax").into_iter().map(|sum| {
        let tax = sum.within("TaxCategory");
        let (text, rate) = category(tax);
        let reasons =
            tax.all("TaxExemptionReason|ExemptionReason|TaxExemptionReasonCode|ExemptionReasonCode");
        let reason = |reason: Element| match codes::exemption(&reason.peek()) {
            Some((polish, english)) => bracketed(reason.say(polish, english).to_owned(), &reason.text()),
            None => reason.text(),
        };
        let note = joined(reasons.into_iter().map(reason), " · ");
        let [net, vat] = ["TaxableAmount|BasisAmount", "TaxAmount|CalculatedAmount"]
            .map(|paths| sum.one(paths).value(Kind::Figure).into());
        Row::Item(vec![Cell { text, note }, rate.into(), net, vat])
    });
    table(columns, rows)
}

/// The way from the sum of the lines to the amount due.
fn steps(settlement: Element, totals: Element) -> Block {
    let vat = "TaxTotal/TaxAmount|SpecifiedTradeSettlementHeaderMonetarySummation/TaxTotalAmount";
    let (vat, converted): (Vec<_>, Vec<_>) = settlement
        .all(vat)
        .into_iter()
        .partition(|sum| sum.attribute("currencyID").is_none_or(|currency| currency == sum.currency()));
    let steps = [
        ("Suma pozycji", "Sum of lines", totals.all("LineExtensionAmount|LineTotalAmount")),
        ("Minus rabaty", "Less allowances", totals.all("AllowanceTotalAmount")),
        ("Plus dopłaty", "Plus charges", totals.all("ChargeTotalAmount")),
        ("Razem netto", "Total without VAT", totals.all("TaxExclusiveAmount|TaxBasisTotalAmount")),
        ("VAT", "VAT", vat),
        ("VAT w walucie rozliczenia", "VAT in the accounting currency", converted),
        ("Razem brutto", "Total with VAT", totals.all("TaxInclusiveAmount|GrandTotalAmount")),
        ("Minus zapłacono", "Less paid", totals.all("PrepaidAmount|TotalPrepaidAmount")),
        ("Zaokrąglenie", "Rounding", totals.all("PayableRoundingAmount|RoundingAmount")),
    ];
    let rows = steps.into_iter().flat_map(|(polish, english, sums)| {
        let label = totals.say(polish, english);
        sums.into_iter()
            .map(move |sum| Row::Item(vec![label.to_owned().into(), sum.value(Kind::Figure).into()]))
    });
    let rows = rows.chain(third_party_payments(settlement));
    table(
        vec![Column::new(totals.say("Sumy", "Totals"), Description), money(totals, "Kwota", "Amount")],
        rows,
    )
}

/// XRechnung's extension uses UBL's `PrepaidPayment` for what is collected for others, on top of the total.
fn third_party_payments(root: Element) -> impl Iterator<Item = Row> {
    let is_extension = root.one("CustomizationID").peek().contains("extension:xrechnung");
    root.all("PrepaidPayment").into_iter().filter(move |_| is_extension).map(|payment| {
        let text = payment.say("Plus należność osoby trzeciej", "Plus third-party payment").to_owned();
        let note = joined(["ID", "InstructionID"].map(|path| payment.one(path).text()), " · ");
        Row::Item(vec![Cell { text, note }, payment.one("PaidAmount").value(Kind::Figure).into()])
    })
}

#[cfg(test)]
mod tests {
    use crate::{
        Language,
        view::{Block, Row},
    };

    /// The rows of the summary's tables.
    fn totals(specification: &str) -> Vec<String> {
        let payment = |amount| {
            format!(
                "<PrepaidPayment><ID>Fee</ID><PaidAmount>{amount}</PaidAmount><InstructionID>Parking</InstructionID></PrepaidPayment>"
            )
        };
        let xml = format!(
            "<Invoice><CustomizationID>{specification}</CustomizationID>{}{}<LegalMonetaryTotal>\
             <TaxInclusiveAmount>119</TaxInclusiveAmount></LegalMonetaryTotal></Invoice>",
            payment(30),
            payment(5)
        );
        let view = crate::en16931::read(
            &crate::xml::parse(&xml).unwrap(),
            Language::English,
            crate::en16931::Purpose::Copy,
        );
        let summary = view.sections.iter().find(|it| it.title.as_deref() == Some("Summary")).unwrap();
        let mut rows = Vec::new();
        for block in &summary.blocks {
            let Block::Table(table) = block else { continue };
            for row in &table.rows {
                let Row::Item(cells) = row else { continue };
                rows.push(format!("{} [{}] {}", cells[0].text, cells[0].note, cells[1].text));
            }
        }
        rows
    }

    #[test]
    fn third_party_payments_stand_among_the_totals_of_the_xrechnung_extension_only() {
        assert_eq!(
            totals("urn:xeinkauf.de:kosit:extension:xrechnung_3.0"),
            [
                "Total with VAT [] 119.00",
                "Plus third-party payment [Fee · Parking] 30.00",
                "Plus third-party payment [Fee · Parking] 5.00"
            ]
        );
        assert_eq!(totals("urn:cen.eu:en16931:2017"), ["Total with VAT [] 119.00"]);
    }
}
