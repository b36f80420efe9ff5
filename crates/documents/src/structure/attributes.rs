//! Checks the attributes of one element.

use super::{Element, listed};
use crate::{
    report::{Shown, ShownStart, XmlReport},
    xml::Reader,
};

const SCHEMA_INSTANCE: &str = "http://www.w3.org/2001/XMLSchema-instance";

/// Checks the tag that `reader` has just opened. `path` gives the element's path.
pub(super) fn check(
    element: &Element,
    reader: &Reader<'_>,
    path: impl Fn() -> String,
    report: &mut XmlReport,
) {
    let (given, at) = (reader.tag().attributes, reader.span().start);
    for attribute in given {
        let written = || match attribute.prefix {
            "" => Shown(attribute.name).to_string(),
            prefix => format!("{}:{}", Shown(prefix), Shown(attribute.name)),
        };
        let path = || format!("{}/@{}", path(), ShownStart(&written()));
        let known = element.attributes.iter().find(|(name, ..)| *name == attribute.name);
        match (reader.namespace_of(attribute), attribute.name, known) {
            ("", _, Some((_, value, _))) => {
                let text = value.normalise(attribute.value.as_ref().into());
                if let Err(rule) = value.check(&text) {
                    report.error(rule, at, || (path(), value.complaint(&text)));
                }
            }
            (SCHEMA_INSTANCE, "schemaLocation" | "noNamespaceSchemaLocation", _) => {}
            // A description has no type names to compare it with, and a right one is harmless.
            (SCHEMA_INSTANCE, "type", _) => report.warning("unchecked-type", at, || {
                let found = format!("found {}=\"{}\"", written(), Shown(&attribute.value));
                (path(), format!("{found}, which is not checked here; the network refuses a wrong type"))
            }),
            _ => report.error("unknown-attribute", at, || {
                let expected = match element.attributes.as_slice() {
                    [] => "none".to_owned(),
                    known => listed(known.iter().map(|(name, ..)| name)),
                };
                (
                    path(),
                    format!("found the attribute `{}` on `{}`; expected {expected}", written(), element.name),
                )
            }),
        }
    }
    for (name, value, _) in element.attributes.iter().filter(|(.., required)| *required) {
        if !given.iter().any(|attribute| attribute.prefix.is_empty() && attribute.name == *name) {
            report.error("missing-attribute", at, || {
                let message = format!("found no attribute `{name}`; expected it to be {}", value.expected());
                (format!("{}/@{name}", path()), message)
            });
        }
    }
}
