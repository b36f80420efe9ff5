//! Finds the elements of FA(3) by name, and puts their values into words.

use super::glossary::{self, Kind};
use super::{codes, own_words};
use crate::view::Field;
use crate::{
    language::Wording,
    notation::{collapse, grouped_account},
};

#[derive(Clone, Copy)]
pub struct Fa3;

pub type Element<'a> = crate::element::Element<'a, Fa3>;

pub fn currency(root: Element<'_>) -> Element<'_> {
    root.child("Fa").child("KodWaluty")
}

impl Element<'_> {
    pub fn children(self, name: &str) -> impl Iterator<Item = Self> {
        self.elements().filter(move |child| child.name() == name)
    }

    pub fn child(self, name: &str) -> Self {
        self.children(name).next().unwrap_or(self.absent())
    }

    /// The text, which the caller undertakes to show.
    pub fn text(self) -> String {
        self.mark_read();
        self.peek()
    }

    /// As [`Self::text`], keeping line breaks.
    pub fn lines(self) -> String {
        self.mark_read();
        self.raw().trim().lines().map(collapse).collect::<Vec<_>>().join("\n")
    }

    /// The text in the form that the glossary gives it, with no currency after an amount.
    pub fn value(self) -> String {
        let (text, language) = (self.text(), self.language());
        if text.is_empty() {
            return text;
        }
        match glossary::term(self.name(), language).0 {
            Kind::Amount => language.amount(&text),
            Kind::Number => language.number(&text),
            Kind::Percent => format!("{}%", language.number(&text)),
            Kind::Code(list) => list(&text).map_or(text, |(pl, en)| language.pick(pl, en).to_owned()),
            Kind::Account => grouped_account(&text),
            Kind::Instant => text.replacen('T', " ", 1).replacen('Z', " UTC", 1),
            Kind::Text => own_words::translated(self.name(), text, language),
            Kind::Flag | Kind::Marker | Kind::Address => text,
        }
    }

    /// The value under its label. A flag gives its statement if it is set, and nothing otherwise.
    pub fn field(self) -> Option<Field> {
        let (kind, label) = glossary::term(self.name(), self.language());
        let value = match kind {
            Kind::Address => self.address().join(", "),
            _ => self.value(),
        };
        match (kind, value.as_str()) {
            (_, "") | (Kind::Marker, "1") | (Kind::Flag, "2") => None,
            (Kind::Flag, "1") => Some(Field::statement(label)),
            (Kind::Amount, _) => Some(Field::new(label, format!("{value} {}", self.currency()))),
            _ => Some(Field::new(label, value)),
        }
    }

    /// The fields of the named children, in the order of the names.
    pub fn fields(self, names: &[&str]) -> Vec<Field> {
        names.iter().flat_map(|name| self.children(name)).flat_map(Self::rest).collect()
    }

    /// Everything in this element that has not been read yet, in the document's order.
    pub fn rest(self) -> Vec<Field> {
        let mut fields: Vec<_> = self.is_unread().then(|| self.field()).flatten().into_iter().collect();
        fields.extend(self.elements().flat_map(Self::rest));
        fields
    }

    pub fn address(self) -> Vec<String> {
        self.mark_read();
        let country = self.child("KodKraju").text();
        let country = codes::country(&country).map_or(country, |(pl, en)| self.say(pl, en).to_owned());
        let gln = self.child("GLN").field().map(|field| field.inline()).unwrap_or_default();
        let town = [self.child("AdresL2").text(), country];
        let town: Vec<_> = town.into_iter().filter(|part| !part.is_empty()).collect();
        [self.child("AdresL1").text(), town.join(", "), gln]
            .into_iter()
            .filter(|line| !line.is_empty())
            .collect()
    }
}
