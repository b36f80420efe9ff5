//! The VAT summary, the total, and what is charged or deducted on top of it.

use std::collections::BTreeSet;

use rust_decimal::Decimal;

use super::element::Element;
use crate::view::{Block, Cell, Column, Field, Row, Section, Table};
use crate::{
    language::Wording,
    view::Content::{Description, Figures, Text},
};

/// What the sums `P_13_x`, `P_14_x` and `P_14_xW` are for.
enum Bucket {
    /// Either of these rates; the lines tell which.
    Rates(&'static [&'static str]),
    Named(&'static str, &'static str),
}

const MARGIN_SCHEME: &str = "11";

const BUCKETS: [(&str, Bucket); 13] = [
    ("1", Bucket::Rates(&["23", "22"])),
    ("2", Bucket::Rates(&["8", "7"])),
    ("3", Bucket::Rates(&["5"])),
    ("4", Bucket::Named("Ryczałt dla taksówek", "Flat rate for taxis")),
    ("5", Bucket::Named("Procedura szczególna OSS", "One Stop Shop (OSS)")),
    ("6_1", Bucket::Named("0% (kraj)", "0% (domestic)")),
    ("6_2", Bucket::Named("0% (WDT)", "0% (intra-EU supply)")),
    ("6_3", Bucket::Named("0% (eksport)", "0% (export)")),
    ("7", Bucket::Named("Zwolnione (zw)", "Exempt")),
    ("8", Bucket::Named("Poza terytorium kraju (np I)", "Supplied outside Poland (out of scope I)")),
    (
        "9",
        Bucket::Named(
            "Usługi z art. 100 ust. 1 pkt 4 (np II)",
            "Services to EU businesses (out of scope II)",
        ),
    ),
    ("10", Bucket::Named("Odwrotne obciążenie", "Reverse charge")),
    (MARGIN_SCHEME, Bucket::Named("Procedura marży", "Margin scheme")),
];

pub fn vat(fa: Element) -> Section {
    let (language, used) = (fa.language(), rates_in_use(fa));
    let row = |name: &str, amounts: &[String; 4]| -> Vec<Cell> {
        let amounts = amounts.iter().map(|amount| language.amount(amount));
        [name.to_owned()].into_iter().chain(amounts).map(Cell::from).collect()
    };
    let (mut rows, mut all) = (Vec::new(), Vec::new());
    for (suffix, bucket) in &BUCKETS {
        let [net, vat, in_pln] =
            [format!("P_13_{suffix}"), format!("P_14_{suffix}"), format!("P_14_{suffix}W")]
                .map(|name| fa.child(&name).text());
        if net.is_empty() && vat.is_empty() && in_pln.is_empty() {
            continue;
        }
        let gross = sum([&net, &vat]);
        // The price of a margin sale includes VAT, which the invoice may not show.
        let amounts = if *suffix == MARGIN_SCHEME {
            [String::new(), vat, net, in_pln]
        } else {
            [net, vat, gross, in_pln]
        };
        rows.push(Row::Item(row(&bucket.name(fa, &used), &amounts)));
        all.push(amounts);
    }
    if all.len() > 1 {
        let [net, vat, mut gross, in_pln] =
            [0, 1, 2, 3].map(|column| sum(all.iter().map(|amounts| &amounts[column])));
        // Rounding may set the document's own total apart from this sum, and a copy must not offer two.
        if Decimal::from_str_exact(&gross).ok() != Decimal::from_str_exact(&fa.child("P_15").peek()).ok() {
            gross.clear();
        }
        rows.push(Row::Sum(row(fa.say("Razem", "Total"), &[net, vat, gross, in_pln])));
    }

    let figures = |title: &str, currency: &str| Column::new(format!("{title} ({currency})"), Figures);
    let columns = vec![
        Column::new(fa.say("Stawka VAT", "VAT rate"), Text),
        figures(fa.say("Netto", "Net"), fa.currency()),
        figures(fa.say("VAT", "VAT"), fa.currency()),
        figures(fa.say("Brutto", "Gross"), fa.currency()),
        figures(fa.say("VAT", "VAT"), "PLN"),
    ];
    let summary = Block::Table(Table { columns, rows }.without_empty_columns());
    Section::new(fa.say("Podsumowanie", "Summary"), [summary].into_iter().chain(total(fa)))
}

impl Bucket {
    fn name(&self, fa: Element, used: &BTreeSet<String>) -> String {
        match *self {
            Self::Named(polish, english) => fa.say(polish, english).to_owned(),
            Self::Rates(rates) => {
                let found: Vec<_> = rates.iter().copied().filter(|rate| used.contains(*rate)).collect();
                match found.as_slice() {
                    [] => rates.join(fa.say("% lub ", "% or ")) + "%",
                    found => found.join(fa.say("% i ", "% and ")) + "%",
                }
            }
        }
    }
}

fn rates_in_use(fa: Element) -> BTreeSet<String> {
    let invoice = fa.children("FaWiersz").map(|line| line.child("P_12"));
    let order = fa.child("Zamowienie").children("ZamowienieWiersz").map(|line| line.child("P_12Z"));
    invoice.chain(order).map(Element::peek).collect()
}

/// The exact sum of the amounts that are present. Empty if there are none, or one is no number.
fn sum<'a>(amounts: impl IntoIterator<Item = &'a String>) -> String {
    let amounts = amounts.into_iter().filter(|amount| !amount.is_empty());
    let sum = amounts.map(|amount| Decimal::from_str_exact(amount).ok()).reduce(|a, b| a?.checked_add(b?));
    sum.flatten().map(|sum| sum.to_string()).unwrap_or_default()
}

/// `P_15` means something else on each kind of invoice.
fn total(fa: Element) -> Option<Block> {
    let total = fa.child("P_15").field()?;
    let label = match fa.child("RodzajFaktury").peek().as_str() {
        "ZAL" => fa.say("Otrzymana zapłata", "Payment received"),
        "ROZ" => fa.say("Pozostało do zapłaty", "Remaining to be paid"),
        "KOR" | "KOR_ZAL" | "KOR_ROZ" => fa.say("Kwota korekty ogółem", "Total correction"),
        _ => return Some(Block::Total(total)),
    };
    Some(Block::Total(Field::new(label, total.value)))
}

pub fn settlement(fa: Element) -> Section {
    let settlement = fa.child("Rozliczenie");
    let list = |title: &str, item: &str, sum: &str| {
        let row = |item: Element| vec![item.child("Powod").text().into(), item.child("Kwota").value().into()];
        let mut rows: Vec<_> = settlement.children(item).map(row).map(Row::Item).collect();
        let sum = settlement.child(sum);
        if let Some(label) = sum.field().and_then(|field| field.label) {
            rows.push(Row::Sum(vec![label.into(), sum.value().into()]));
        }
        let amount = format!("{} ({})", fa.say("Kwota", "Amount"), fa.currency());
        let columns = vec![Column::new(title, Description), Column::new(amount, Figures)];
        Block::Table(Table { columns, rows }.without_empty_columns())
    };
    let lists = [
        list(fa.say("Obciążenia", "Charges"), "Obciazenia", "SumaObciazen"),
        list(fa.say("Odliczenia", "Deductions"), "Odliczenia", "SumaOdliczen"),
    ];
    let balance = settlement.fields(&["DoZaplaty", "DoRozliczenia"]).into_iter().map(Block::Total);
    Section::new(fa.say("Rozliczenie", "Settlement"), lists.into_iter().chain(balance))
}
