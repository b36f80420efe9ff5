//! Reads elements and remembers which have been read, so that the rest can still be shown.

use std::cell::Cell;

use roxmltree::{Document, Node};

use super::codes;
use super::glossary::{self, Kind};
use crate::Language;
use crate::notation::{collapse, grouped_account};
use crate::view::Field;

pub struct Source<'a> {
    document: &'a Document<'a>,
    language: Language,
    currency: String,
    read: Vec<Cell<bool>>,
}

impl<'a> Source<'a> {
    pub fn new(document: &'a Document<'a>, language: Language) -> Self {
        let read = document.descendants().map(|_| Cell::new(false)).collect();
        let mut source = Self { document, language, currency: String::new(), read };
        source.currency = source.root().child("Fa").child("KodWaluty").peek();
        source
    }

    pub fn root(&self) -> Element<'_> {
        Element { node: Some(self.document.root_element()), source: self }
    }
}

/// An element that may be absent, in which case it has no text and no children.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    node: Option<Node<'a, 'a>>,
    source: &'a Source<'a>,
}

impl<'a> Element<'a> {
    pub fn language(self) -> Language {
        self.source.language
    }

    /// Picks the wording for the copy's language.
    pub fn say(self, polish: &'static str, english: &'static str) -> &'static str {
        self.language().pick(polish, english)
    }

    pub fn currency(self) -> &'a str {
        &self.source.currency
    }

    pub fn exists(self) -> bool {
        self.node.is_some()
    }

    fn name(self) -> &'a str {
        self.node.map_or("", |node| node.tag_name().name())
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.node?.attribute(name)
    }

    fn elements(self) -> impl Iterator<Item = Self> {
        let nodes = self.node.into_iter().flat_map(|node| node.children()).filter(Node::is_element);
        nodes.map(move |node| Self { node: Some(node), ..self })
    }

    pub fn children(self, name: &str) -> impl Iterator<Item = Self> {
        self.elements().filter(move |child| child.name() == name)
    }

    pub fn child(self, name: &str) -> Self {
        self.children(name).next().unwrap_or(Self { node: None, ..self })
    }

    fn read_flag(self) -> Option<&'a Cell<bool>> {
        self.source.read.get(self.node?.id().get_usize())
    }

    /// The text as written. Comments may have split it into several nodes.
    fn raw(self) -> String {
        let nodes = self.node.into_iter().flat_map(|node| node.children());
        nodes.filter(Node::is_text).filter_map(|node| node.text()).collect()
    }

    /// The text, without counting it as shown.
    pub fn peek(self) -> String {
        collapse(&self.raw())
    }

    /// The text, which the caller undertakes to show.
    pub fn text(self) -> String {
        if let Some(read) = self.read_flag() {
            read.set(true);
        }
        self.peek()
    }

    /// As [`Self::text`], keeping line breaks.
    pub fn lines(self) -> String {
        self.text();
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
            Kind::Text | Kind::Flag | Kind::Marker | Kind::Address => text,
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
        let unread = self.read_flag().is_some_and(|read| !read.get());
        let mut fields: Vec<_> = unread.then(|| self.field()).flatten().into_iter().collect();
        fields.extend(self.elements().flat_map(Self::rest));
        fields
    }

    pub fn address(self) -> Vec<String> {
        self.text();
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
