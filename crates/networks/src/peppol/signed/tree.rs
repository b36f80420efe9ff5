//! A parsed reply, to read and to canonicalise.

use bergshamra::{
    c14n::{C14nMode, canonicalize_doc},
    xml::{Document, NodeId, NodeSet, uppsala::Parser},
};

/// A receipt or a service's metadata has a few thousand, and the longest list of services far fewer.
const MAX_BYTES: usize = 1_000_000;

pub struct Tree {
    document: Document<'static>,
    root: NodeId,
}

#[derive(Clone, Copy)]
pub struct Element<'a> {
    tree: &'a Tree,
    id: NodeId,
}

impl Tree {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let text = str::from_utf8(bytes).ok().filter(|text| text.len() <= MAX_BYTES)?;
        let parsed = Parser::new().with_forbid_dtd(true).parse(text.trim_start_matches('\u{feff}')).ok()?;
        let document = parsed.into_static();
        Some(Self { root: document.document_element()?, document })
    }

    pub fn root(&self) -> Element<'_> {
        Element { tree: self, id: self.root }
    }
}

impl PartialEq for Element<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<'a> Element<'a> {
    fn document(self) -> &'a Document<'static> {
        &self.tree.document
    }

    pub fn root(self) -> Self {
        self.tree.root()
    }

    pub fn name(self) -> &'a str {
        self.document().element(self.id).map_or("", |it| &it.name.local_name)
    }

    pub fn is(self, namespace: &str, name: &str) -> bool {
        self.document().element(self.id).is_some_and(|it| it.matches_name_ns(namespace, name))
    }

    pub fn children(self, namespace: &'static str, name: &'static str) -> impl Iterator<Item = Self> {
        let all = self.document().children(self.id).into_iter().map(move |id| Self { id, ..self });
        all.filter(move |child| child.is(namespace, name))
    }

    /// The child of this name, if there is exactly one.
    pub fn only(self, namespace: &'static str, name: &'static str) -> Option<Self> {
        sole(self.children(namespace, name))
    }

    pub fn descendants(self) -> impl Iterator<Item = Self> {
        let below = self.document().descendants(self.id).into_iter().filter(move |&id| id != self.id);
        let all = std::iter::once(self.id).chain(below).map(move |id| Self { id, ..self });
        all.filter(|it| !it.name().is_empty())
    }

    pub fn with_id(self, id: &str) -> Option<Self> {
        sole(self.descendants().filter(|it| it.attribute("Id") == Some(id)))
    }

    /// By its local name.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.document().element(self.id)?.get_attribute(name)
    }

    /// All of it, since a comment may split a text without breaking its signature.
    pub fn text(self) -> String {
        self.document().text_content_deep(self.id).trim().to_owned()
    }

    pub(super) fn canonical(self, mode: C14nMode, prefixes: &[&str]) -> Option<Vec<u8>> {
        let nodes = NodeSet::tree_without_comments(self.id, self.document());
        canonicalize_doc(self.document(), mode, Some(&nodes), prefixes).ok()
    }

    /// The whole document but for this element.
    pub(super) fn canonical_surroundings(self, mode: C14nMode, prefixes: &[&str]) -> Option<Vec<u8>> {
        let own = NodeSet::tree_with_comments(self.id, self.document());
        let nodes = NodeSet::all_without_comments(self.document()).subtract(&own);
        canonicalize_doc(self.document(), mode, Some(&nodes), prefixes).ok()
    }
}

fn sole<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
