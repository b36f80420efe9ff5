//! The invoice's lines (BG-25).

use rust_decimal::Decimal;

use super::{Category, Value, Writer, entries::Entry, totals::Adjustment};
use crate::model::{Attribute, Item, Line, Row};

/// The attribute that marks an item's id as a GTIN.
pub(super) const GTIN_SCHEME: (&str, &str) = ("schemeID", "0160");
/// The attribute that marks a class as one of the Combined Nomenclature.
pub(super) const CN_LIST: (&str, &str) = ("listID", "TSP");

/// The units that people write most, in the channels' languages, by their UN/ECE code.
const UNITS: &[(&str, &str)] = &[
    ("H87", "pc pcs piece pieces szt sztuka sztuki sztuk buc stk stück pièce pièces"),
    ("C62", "unit units unité unités usł usługa"),
    ("SET", "set sets kpl komplet"),
    ("HUR", "h hr hrs hour hours godz godzina godziny godzin ora oră ore std stunde stunden heure heures"),
    ("DAY", "day days dzień dni zi zile tag tage jour jours"),
    ("MON", "month months mies miesiąc m-c luna lună luni monat monate mois"),
    ("ANN", "year years rok an ani ans jahr jahre"),
    ("KGM", "kg"),
    ("GRM", "g"),
    ("TNE", "t"),
    ("LTR", "l"),
    ("MTR", "m mb"),
    ("KMT", "km"),
    ("MTK", "m2 m²"),
    ("MTQ", "m3 m³"),
    ("KWH", "kwh"),
];
const ONE: &str = "C62";

pub(crate) fn has_unit_code(line: &Line) -> bool {
    unit_code(line).is_some()
}

/// `None` for a unit in words that has no code here.
fn unit_code(line: &Line) -> Option<&str> {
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

/// A line as it is written.
pub(super) struct InvoiceLine<'a> {
    pub at: &'a str,
    /// `None` for a line that the writer makes up, such as an advance.
    pub given: Option<&'a Line>,
    pub id: Value,
    pub name: Value,
    pub description: Option<Value>,
    pub quantity: Decimal,
    pub unit: &'a str,
    pub price: Decimal,
    /// How many units the price is for, if not one.
    pub per: Option<Decimal>,
    pub discount: Option<Adjustment<'a>>,
    pub net: Decimal,
    pub category: Category,
}

impl InvoiceLine<'_> {
    pub fn attributes(&self) -> &[Attribute] {
        self.given.map_or(&[], |line| &line.attributes)
    }
}

impl<'a> Writer<'a> {
    pub(super) fn lines(&self) -> impl Iterator<Item = InvoiceLine<'a>> {
        self.entries.lines.iter().zip(1_usize..).map(|(entry, place)| {
            let given = entry.row.and_then(Row::line);
            let Pricing { quantity, price, per, discount } = Pricing::of(entry);
            // A line before and after a correction would share its id.
            let id = given.and_then(|line| line.id.as_ref()).filter(|_| self.sums.before.is_none());
            let (name, description) = self.item(entry);
            InvoiceLine {
                at: entry.row.map_or("", |row| &row.at),
                given,
                id: id.map_or_else(|| Value::own(place), |id| Value::given("id", id)),
                name,
                description,
                quantity: quantity.normalize(),
                unit: given.and_then(unit_code).unwrap_or(ONE),
                price,
                per: per.map(|per| per.normalize()),
                discount: (!discount.is_zero()).then(|| Adjustment::new(-discount, None)),
                net: entry.net,
                category: entry.category,
            }
        })
    }

    /// The name and the description of what a line is for.
    fn item(&self, entry: &Entry<'_>) -> (Value, Option<Value>) {
        match entry.row.map(|row| row.item) {
            Some(Item::Line(line)) => {
                let description = line.description.as_ref().map(|it| Value::given("description", it));
                (Value::given("name", &line.name), description)
            }
            Some(Item::Discount(Some(reason)) | Item::Charge(Some(reason))) => {
                (Value::given("reason", reason), None)
            }
            Some(_) => (Value::own(self.choices.words.price_adjustment), None),
            None => {
                // An advance invoice shows its order nowhere else.
                let names: Vec<_> = self.invoice.lines.iter().map(|line| line.name.0.as_str()).collect();
                let order: String = names.join(", ").chars().take(200).collect();
                let is_shown = !order.is_empty() && self.invoice.kind().is_advance();
                (
                    Value::own(self.choices.words.advance_payment),
                    is_shown.then(|| Value::given("lines", order)),
                )
            }
        }
    }
}
