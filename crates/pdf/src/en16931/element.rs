//! Finds the elements of UBL and CII by path, and puts their values into words.

use super::codes;
use super::terms::{Kind, Term};
use crate::view::Field;
use crate::{
    language::Wording,
    notation::{self, collapse, grouped_account},
};

const CURRENCY: &str =
    "DocumentCurrencyCode|SupplyChainTradeTransaction/ApplicableHeaderTradeSettlement/InvoiceCurrencyCode";

#[derive(Clone, Copy)]
pub struct En16931;

pub type Element<'a> = crate::element::Element<'a, En16931>;

pub fn currency(root: Element<'_>) -> Element<'_> {
    root.one(CURRENCY)
}

impl Element<'_> {
    /// What any of the paths leads to. `A/B|C` is two paths, as a rule UBL's and then CII's.
    pub fn all(self, paths: &str) -> Vec<Self> {
        let step = |found: Vec<Self>, name: &str| {
            found.into_iter().flat_map(Self::elements).filter(|child| child.name() == name).collect()
        };
        paths.split('|').flat_map(|path| path.split('/').fold(vec![self], step)).collect()
    }

    pub fn one(self, paths: &str) -> Self {
        self.all(paths).first().copied().unwrap_or(self.absent())
    }

    /// A group that only CII has, or else this element, where UBL keeps the same things.
    pub fn within(self, path: &str) -> Self {
        self.all(path).first().copied().unwrap_or(self)
    }

    pub fn text(self) -> String {
        self.value(Kind::Text)
    }

    /// The value in words, which the caller undertakes to show. Attributes that the wording does
    /// not express, such as an identifier's scheme, follow in brackets.
    pub fn value(self, kind: Kind) -> String {
        self.mark_read();
        let (text, expressed) = self.worded(kind);
        let others = self.attributes().filter(|each| each.namespace().is_none() && each.name() != expressed);
        let others = joined(
            others.map(|each| match each.name() {
                "schemeID" => collapse(codes::scheme(each.value())),
                _ => collapse(each.value()),
            }),
            ", ",
        );
        bracketed(text, &others)
    }

    /// The text in words, and the name of the attribute that they express.
    fn worded(self, kind: Kind) -> (String, &'static str) {
        let (text, language) = (self.peek(), self.language());
        let currency = self.attribute("currencyID").unwrap_or(self.currency());
        match kind {
            _ if text.is_empty() => (text, ""),
            Kind::Text => (text, ""),
            Kind::Prose => (self.raw().trim().lines().map(collapse).collect::<Vec<_>>().join("\n"), ""),
            Kind::Terms => {
                let (terms, _) = self.worded(Kind::Prose);
                let line = |line: &str| self.cash_discount(line).unwrap_or_else(|| line.to_owned());
                (terms.lines().map(line).collect::<Vec<_>>().join("\n"), "")
            }
            Kind::Figure if currency == self.currency() => (language.amount(&text), "currencyID"),
            Kind::Figure | Kind::Amount => (format!("{} {currency}", language.amount(&text)), "currencyID"),
            Kind::Count => (language.number(&text), "unitCode"),
            Kind::Quantity => (joined([language.number(&text), self.unit()], " "), "unitCode"),
            Kind::Percent => (format!("{}%", language.number(&text)), ""),
            Kind::Date => match (self.attribute("format"), text.get(..4), text.get(4..6), text.get(6..)) {
                (Some("102"), Some(year), Some(month), Some(day)) => {
                    (format!("{year}-{month}-{day}"), "format")
                }
                _ => (text, ""),
            },
            Kind::Code(list) => (list(&text).map_or(text, |(pl, en)| self.say(pl, en).to_owned()), ""),
            Kind::Account => (grouped_account(&text), ""),
            Kind::TaxNumber if matches!(self.attribute("schemeID"), Some("VA" | "FC")) => (text, "schemeID"),
            Kind::TaxNumber => (text, ""),
            Kind::File => {
                let digits = text.bytes().filter(|byte| !matches!(byte, b' ' | b'=')).count();
                let size = language.number(&(digits * 3 / 4).to_string());
                let name = self.attribute("filename").unwrap_or_default().to_owned();
                (joined([name, format!("{size} {}", self.say("B", "bytes"))], ", "), "filename")
            }
        }
    }

    /// Germany's entry for a cash discount, such as `#SKONTO#TAGE=10#PROZENT=2.00#`, in words.
    fn cash_discount(self, line: &str) -> Option<String> {
        let (days, rest) = line.strip_prefix("#SKONTO#TAGE=")?.strip_suffix('#')?.split_once("#PROZENT=")?;
        let (percent, base) =
            rest.split_once("#BASISBETRAG=").map_or((rest, None), |(one, other)| (one, Some(other)));
        let language = self.language();
        let words = self.say(
            "{percent}% skonta przy zapłacie w ciągu {days} dni",
            "{percent}% discount if paid within {days} days",
        );
        let words = words.replace("{days}", days).replace("{percent}", &language.number(percent));
        let base = base
            .map(|base| format!("{} {} {}", self.say("od", "on"), language.amount(base), self.currency()));
        Some(bracketed(words, &base.unwrap_or_default()))
    }

    /// The unit of a quantity.
    pub fn unit(self) -> String {
        let code = self.attribute("unitCode").unwrap_or_default();
        codes::unit(code).map_or(code, |(pl, en)| self.say(pl, en)).to_owned()
    }

    pub fn country(self) -> String {
        self.value(Kind::Code(notation::country))
    }

    /// A field for each element that a term leads to and that has not been read yet.
    pub fn fields(self, terms: &[Term]) -> Vec<Field> {
        let mut fields = Vec::new();
        for &(polish, english, kind, paths) in terms {
            let values =
                self.all(paths).into_iter().filter(|each| each.is_unread()).map(|each| each.value(kind));
            let values = values.filter(|value| !value.is_empty());
            fields.extend(values.map(|value| Field::new(self.say(polish, english), value)));
        }
        fields
    }

    /// Everything below this element that has not been read yet, labelled with its path.
    pub fn rest(self, path: &str) -> Vec<Field> {
        let mut fields = Vec::new();
        for child in self.elements() {
            let path = joined([path.to_owned(), child.name().to_owned()], " / ");
            let kind = if child.name().ends_with("BinaryObject") { Kind::File } else { Kind::Text };
            let value = child.is_unread().then(|| child.value(kind)).filter(|value| !value.is_empty());
            fields.extend(value.map(|value| Field::new(&path, value)));
            fields.extend(child.rest(&path));
        }
        fields
    }
}

/// Joins the parts that are not empty.
pub fn joined(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

/// `text (aside)`, or whichever of the two there is.
pub fn bracketed(text: String, aside: &str) -> String {
    match (text.is_empty(), aside.is_empty()) {
        (_, true) => text,
        (true, false) => aside.to_owned(),
        (false, false) => format!("{text} ({aside})"),
    }
}
