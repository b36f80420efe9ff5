//! Reads single fields of a UBL or CII invoice, for networks that only pass documents on.

use roxmltree::{Document, Node};

pub(crate) fn invoice_number(document: &[u8]) -> Option<String> {
    read(document, |root| text(root, &["ID"]).or_else(|| text(root, &["ExchangedDocument", "ID"])))
}

/// Calls `look` with the root element. `None` if the document is not XML.
pub(crate) fn read<T>(document: &[u8], look: impl FnOnce(Node) -> Option<T>) -> Option<T> {
    look(Document::parse(&String::from_utf8_lossy(document)).ok()?.root_element())
}

/// The text of the element at `path`, which ignores namespaces.
pub(crate) fn text(from: Node, path: &[&str]) -> Option<String> {
    let node = path.iter().try_fold(from, |node, name| node.children().find(|it| it.has_tag_name(*name)))?;
    Some(node.text()?.trim().to_owned())
}
