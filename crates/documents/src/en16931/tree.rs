//! A document in memory, for rules that compare one part with another.
//!
//! Names are local names: the structure check has already said whether a namespace is wrong.

use std::{borrow::Cow, fmt::Write};

use jiff::civil::Date;
use rust_decimal::Decimal;

use super::{Syntax, values};
use crate::{
    report::ShownStart,
    xml::{self, Reader},
};

pub(super) struct Tree<'a> {
    pub syntax: Syntax,
    /// Elements in document order, each followed by its attributes and then its children.
    entries: Vec<Entry<'a>>,
    open: Vec<usize>,
}

struct Entry<'a> {
    name: &'a str,
    text: Cow<'a, str>,
    at: usize,
    parent: usize,
    /// The index just past its last descendant.
    end: usize,
    is_attribute: bool,
}

/// An element or an attribute.
#[derive(Clone, Copy)]
pub(super) struct Node<'t> {
    tree: &'t Tree<'t>,
    index: usize,
}

/// Names with `/` between them. A step may be `A|B` or `@attribute`, and `.` is the node itself.
pub(super) trait Path: Copy {
    fn steps(self, syntax: Syntax) -> &'static str;

    /// What a message calls it.
    fn label(self) -> &'static str;
}

impl Path for &'static str {
    fn steps(self, _: Syntax) -> &'static str {
        self
    }

    fn label(self) -> &'static str {
        self.rsplit(['/', '@']).next().unwrap_or(self)
    }
}

impl<'a> Tree<'a> {
    pub fn new(syntax: Syntax, room: usize) -> Self {
        Self { syntax, entries: Vec::with_capacity(room), open: Vec::new() }
    }

    pub fn size(&self) -> usize {
        self.entries.len()
    }

    /// Adds the element that `reader` has just opened.
    pub fn open(&mut self, reader: &Reader<'a>) {
        let (tag, at, index) = (reader.tag(), reader.span().start, self.entries.len());
        let parent = self.open.last().copied().unwrap_or_default();
        self.entries.push(Entry { name: tag.name, text: "".into(), at, parent, end: 0, is_attribute: false });
        for attribute in tag.attributes.iter().filter(|attribute| attribute.prefix.is_empty()) {
            let (name, text, end) = (attribute.name, attribute.value.clone(), self.entries.len() + 1);
            self.entries.push(Entry { name, text, at, parent: index, end, is_attribute: true });
        }
        self.open.push(index);
    }

    pub fn text(&mut self, text: Cow<'a, str>) {
        let Some(&index) = self.open.last() else { return };
        // What stands between child elements is only layout.
        if self.entries.last().is_some_and(|last| last.is_attribute && last.parent == index)
            || index + 1 == self.entries.len()
        {
            self.entries[index].text += text;
        }
    }

    pub fn close(&mut self) {
        if let Some(index) = self.open.pop() {
            self.entries[index].end = self.entries.len();
        }
    }

    /// The tree must hold a whole document.
    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }
}

impl<'t> Node<'t> {
    fn entry(self) -> &'t Entry<'t> {
        &self.tree.entries[self.index]
    }

    fn other(self, index: usize) -> Self {
        Self { index, ..self }
    }

    pub fn syntax(self) -> Syntax {
        self.tree.syntax
    }

    pub fn is_ubl(self) -> bool {
        self.syntax().is_ubl()
    }

    pub fn name(self) -> &'t str {
        self.entry().name
    }

    /// Where its tag begins in the text.
    pub fn at(self) -> usize {
        self.entry().at
    }

    /// The root is its own parent.
    pub fn parent(self) -> Self {
        self.other(self.entry().parent)
    }

    pub fn is_root(self) -> bool {
        self.index == 0
    }

    pub fn is_within(self, name: &str) -> bool {
        !self.is_root() && (self.parent().name() == name || self.parent().is_within(name))
    }

    fn members(self) -> impl Iterator<Item = Self> {
        let (entries, end, mut next) = (&self.tree.entries, self.entry().end, self.index + 1);
        std::iter::from_fn(move || {
            let index = Some(next).filter(|next| *next < end)?;
            next = entries[index].end;
            Some(self.other(index))
        })
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.members().filter(|node| !node.entry().is_attribute)
    }

    pub fn attributes(self) -> impl Iterator<Item = Self> {
        self.members().take_while(|node| node.entry().is_attribute)
    }

    /// This element and all elements in it.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        let all = (self.index..self.entry().end).map(move |index| self.other(index));
        all.filter(|node| !node.entry().is_attribute)
    }

    /// The first node at `path` that `wanted` takes.
    pub fn find(self, path: impl Path, mut wanted: impl FnMut(Self) -> bool) -> Option<Self> {
        match path.steps(self.syntax()) {
            "." => Some(self).filter(|node| wanted(*node)),
            steps => self.search(steps.as_bytes(), &mut wanted),
        }
    }

    fn search(self, steps: &[u8], wanted: &mut dyn FnMut(Self) -> bool) -> Option<Self> {
        let (step, rest) = cut(steps, b'/');
        let (is_attribute, step) = step.strip_prefix(b"@").map_or((false, step), |name| (true, name));
        let (one, other) = cut(step, b'|');
        // Attributes come first, so the search for one need not pass the children.
        self.members().take_while(|node| !is_attribute || node.entry().is_attribute).find_map(|node| {
            let name = node.name().as_bytes();
            match rest {
                _ if (name != one && name != other) || node.entry().is_attribute != is_attribute => None,
                [] => wanted(node).then_some(node),
                _ => node.search(rest, wanted),
            }
        })
    }

    pub fn get(self, path: impl Path) -> Option<Self> {
        self.find(path, |_| true)
    }

    pub fn all(self, path: impl Path) -> Vec<Self> {
        self.all_where(path, |_| true)
    }

    pub fn all_where(self, path: impl Path, wanted: impl Fn(Self) -> bool) -> Vec<Self> {
        let mut found = Vec::new();
        self.find(path, |node| {
            found.extend(wanted(node).then_some(node));
            false
        });
        found
    }

    pub fn has(self, path: impl Path) -> bool {
        self.get(path).is_some()
    }

    /// The text as written.
    pub fn raw(self) -> &'t str {
        &self.entry().text
    }

    /// The text without the white space around it.
    pub fn value(self) -> &'t str {
        self.raw().trim_matches(xml::is_space)
    }

    /// The value at `path`; empty if there is none.
    pub fn text(self, path: impl Path) -> &'t str {
        self.get(path).map_or("", Self::value)
    }

    pub fn number(self, path: impl Path) -> Option<Decimal> {
        values::decimal(self.text(path))
    }

    pub fn date(self, path: impl Path) -> Option<Date> {
        if self.is_ubl() { values::date(self.text(path)) } else { values::compact_date(self.text(path)) }
    }

    /// Such as `/Invoice/InvoiceLine[2]/Item/Name`, numbered where a name repeats.
    pub fn path(self) -> String {
        let mut path = if self.is_root() { String::new() } else { self.parent().path() };
        let mark = if self.entry().is_attribute { "@" } else { "" };
        let _ = write!(path, "/{mark}{}", ShownStart(self.name()));
        if !self.is_root() {
            let alike = || self.parent().children().filter(|other| other.name() == self.name());
            if let Some(before) = alike().nth(1).and(alike().position(|other| other.index == self.index)) {
                let _ = write!(path, "[{}]", before + 1);
            }
        }
        path
    }
}

fn cut(text: &[u8], mark: u8) -> (&[u8], &[u8]) {
    text.iter().position(|byte| *byte == mark).map_or((text, &[]), |at| (&text[..at], &text[at + 1..]))
}
