//! Writes XML one element a line, and remembers which JSON value each line came from.

use std::fmt::{Display, Write};

use kwit_core::Amount;
use quick_xml::escape::partial_escape;
use rust_decimal::Decimal;

use crate::fa3::{NAMESPACE, limits::MAX_BYTES};

/// The JSON value behind one line of XML.
pub(super) struct Origin {
    pub(super) path: String,
    /// Whether the line repeats that value. If not, the writer made it up from the object at `path`.
    pub(super) is_copy: bool,
}

pub(super) struct Xml {
    text: String,
    origins: Vec<Origin>,
    /// The path of the JSON object that the open element stands for.
    at: String,
    depth: usize,
}

impl Xml {
    /// The text and its lines' origins, or `None` if it is too large for KSeF.
    pub(super) fn document(content: impl FnOnce(&mut Self)) -> Option<(String, Vec<Origin>)> {
        let mut xml = Self { text: String::new(), origins: Vec::new(), at: String::new(), depth: 0 };
        xml.markup(r#"<?xml version="1.0" encoding="UTF-8"?>"#);
        xml.markup(format_args!(r#"<Faktura xmlns="{NAMESPACE}">"#));
        xml.depth = 1;
        content(&mut xml);
        xml.depth = 0;
        xml.markup("</Faktura>");
        (!xml.is_full()).then_some((xml.text, xml.origins))
    }

    /// An element that stands for the JSON object at `at`. It is left out if nothing goes into it.
    pub(super) fn group_at(&mut self, name: &str, at: impl Display, content: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.at, at.to_string());
        let (length, lines) = (self.text.len(), self.origins.len());
        self.markup(format_args!("<{name}>"));
        self.depth += 1;
        content(self);
        self.depth -= 1;
        if self.origins.len() == lines + 1 && !self.is_full() {
            self.text.truncate(length);
            self.origins.truncate(lines);
        } else {
            self.markup(format_args!("</{name}>"));
        }
        self.at = outer;
    }

    pub(super) fn group(&mut self, name: &str, content: impl FnOnce(&mut Self)) {
        self.group_at(name, self.at.clone(), content);
    }

    /// One element for each entry of the list `field` of the current object.
    pub(super) fn each<T>(
        &mut self,
        name: &str,
        field: &str,
        list: &[T],
        mut content: impl FnMut(&mut Self, &T),
    ) {
        for (index, entry) in list.iter().enumerate() {
            self.group_at(name, format!("{}/{field}/{index}", self.at), |xml| content(xml, entry));
        }
    }

    /// An element that repeats `field` of the current object, if that was given.
    pub(super) fn copy(&mut self, name: &str, field: &str, value: Option<impl Display>) {
        let Some(value) = value else { return };
        let path = if field.is_empty() { self.at.clone() } else { format!("{}/{field}", self.at) };
        let text = partial_escape(value.to_string()).replace('\n', "&#10;");
        self.line(format_args!("<{name}>{text}</{name}>"), Origin { path, is_copy: true });
    }

    /// An element whose value is the writer's own, and so needs no escaping.
    pub(super) fn fixed(&mut self, name: &str, value: impl OwnValue) {
        self.markup(format_args!("<{name}>{value}</{name}>"));
    }

    pub(super) fn number(&mut self, name: &str, value: Option<Decimal>) {
        if let Some(value) = value {
            self.fixed(name, value.normalize());
        }
    }

    /// With at least two decimals, and never as a negative zero.
    pub(super) fn amount(&mut self, name: &str, value: impl Into<Option<Decimal>>) {
        if let Some(value) = value.into() {
            self.fixed(name, Amount::new(value.normalize()).value());
        }
    }

    /// A mark that is `1` or absent.
    pub(super) fn mark(&mut self, name: &str, is_set: bool) {
        if is_set {
            self.fixed(name, "1");
        }
    }

    pub(super) fn yes_or_no(&mut self, name: &str, is_set: bool) {
        self.fixed(name, if is_set { "1" } else { "2" });
    }

    pub(super) fn markup(&mut self, markup: impl Display) {
        self.line(markup, Origin { path: self.at.clone(), is_copy: false });
    }

    fn line(&mut self, markup: impl Display, origin: Origin) {
        if !self.is_full() {
            let _ = writeln!(self.text, "{:\t<depth$}{markup}", "", depth = self.depth);
            self.origins.push(origin);
        }
    }

    fn is_full(&self) -> bool {
        self.text.len() > MAX_BYTES
    }
}

/// A value that cannot hold a user's text.
pub(super) trait OwnValue: Display {}

impl OwnValue for &'static str {}
impl OwnValue for usize {}
impl OwnValue for Decimal {}
