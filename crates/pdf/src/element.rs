//! Reads elements and remembers which have been read, so that the rest can still be shown.

use std::{cell::Cell, marker::PhantomData};

use roxmltree::{Attribute, Document, Node};

use crate::{Language, language::Wording, notation::collapse};

pub struct SourceElement<'a> {
    document: &'a Document<'a>,
    language: Language,
    currency: String,
    read: Vec<Cell<bool>>,
}

impl<'a> SourceElement<'a> {
    /// `currency` leads from the root to the element that names the invoice's currency.
    pub fn new<F: Copy>(
        document: &'a Document<'a>,
        language: Language,
        currency: fn(Element<'_, F>) -> Element<'_, F>,
    ) -> Self {
        let read = document.descendants().map(|_| Cell::new(false)).collect();
        let mut source = Self { document, language, currency: String::new(), read };
        source.currency = currency(source.root()).peek();
        source
    }

    pub fn root<F>(&self) -> Element<'_, F> {
        Element { node: Some(self.document.root_element()), source: self, format: PhantomData }
    }
}

/// An element that may be absent, in which case it has no text and no children. Each format
/// `F` adds its own ways of finding and wording.
#[derive(Clone, Copy)]
pub struct Element<'a, F> {
    node: Option<Node<'a, 'a>>,
    source: &'a SourceElement<'a>,
    format: PhantomData<F>,
}

impl<'a, F: Copy> Element<'a, F> {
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

    pub fn name(self) -> &'a str {
        self.node.map_or("", |node| node.tag_name().name())
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.node?.attribute(name).map(str::trim)
    }

    pub fn elements(self) -> impl Iterator<Item = Self> {
        let nodes = self.node.into_iter().flat_map(|node| node.children()).filter(Node::is_element);
        nodes.map(move |node| Self { node: Some(node), ..self })
    }

    pub fn absent(self) -> Self {
        Self { node: None, ..self }
    }

    pub fn attributes(self) -> impl Iterator<Item = Attribute<'a, 'a>> {
        self.node.into_iter().flat_map(|node| node.attributes())
    }

    /// The caller undertakes to show it.
    pub fn mark_read(self) {
        self.read_flag().into_iter().for_each(|read| read.set(true));
    }

    pub fn is_unread(self) -> bool {
        self.read_flag().is_some_and(|read| !read.get())
    }

    fn read_flag(self) -> Option<&'a Cell<bool>> {
        self.source.read.get(self.node?.id().get_usize())
    }

    /// The text as written. Comments may have split it into several nodes.
    pub fn raw(self) -> String {
        let nodes = self.node.into_iter().flat_map(|node| node.children());
        nodes.filter(Node::is_text).filter_map(|node| node.text()).collect()
    }

    /// The text, without counting it as shown.
    pub fn peek(self) -> String {
        collapse(&self.raw())
    }
}
