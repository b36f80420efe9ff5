//! The few shapes that most rules take, and their wording.

use std::{collections::HashSet, fmt::Display};

use kwit_core::Severity;
use rust_decimal::Decimal;

use super::{CenEdition, Waivers, codes::List, is_among};
use crate::{
    en16931::{
        tree::{Node, Path},
        values,
    },
    report::{Shown, ShownAgainst, XmlReport},
};

/// For a term that occurs once, where neither the schema nor a rule says so. The official validators
/// abort on such a file.
pub(in crate::en16931) const REPEATED: &str = "repeated-element";

/// Rules and expectations are `Display`, so that nothing is formatted for a rule that holds.
pub(in crate::en16931) struct Checks<'r> {
    report: &'r mut XmlReport,
    pub(super) edition: &'static CenEdition,
    pub(super) waivers: Waivers,
}

impl<'r> Checks<'r> {
    pub(super) fn new(report: &'r mut XmlReport, edition: &'static CenEdition, waivers: Waivers) -> Self {
        Self { report, edition, waivers }
    }

    fn add(&mut self, severity: Severity, rule: &dyn Display, node: Node<'_>, message: &dyn Fn() -> String) {
        let (rule, describe) = (rule.to_string(), || (node.path(), message()));
        match severity {
            _ if self.edition.lacks(&rule) || (self.waivers.is_waived)(&rule) => {}
            Severity::Error => self.report.error(&self.edition.id_of(&rule), node.at(), describe),
            Severity::Warning => self.report.warning(&rule, node.at(), describe),
        }
    }

    pub fn fail(&mut self, rule: impl Display, node: Node<'_>, message: impl Display) {
        self.add(Severity::Error, &rule, node, &|| message.to_string());
    }

    pub fn expect(&mut self, holds: bool, rule: impl Display, node: Node<'_>, expected: impl Display) {
        if !holds {
            self.add(Severity::Error, &rule, node, &|| complaint(node, &expected));
        }
    }

    /// As `expect`, but only a warning.
    pub fn advise(&mut self, holds: bool, rule: impl Display, node: Node<'_>, expected: impl Display) {
        if !holds {
            self.add(Severity::Warning, &rule, node, &|| complaint(node, &expected));
        }
    }

    /// Something stands at `path`, even if it is empty.
    pub fn present<'t>(&mut self, rule: impl Display, node: Node<'t>, path: impl Path) -> Option<Node<'t>> {
        let found = node.get(path);
        if found.is_none() {
            let (label, steps) = (path.label(), path.steps(node.syntax()));
            self.fail(rule, node, format_args!("found no {label} in `{}`; expected `{steps}`", node.name()));
        }
        found
    }

    pub fn filled(&mut self, rule: impl Display, node: Node<'_>, path: impl Path) {
        if node.find(path, |it| !it.value().is_empty()).is_none()
            && let Some(empty) = self.present(&rule, node, path)
        {
            self.expect(false, rule, empty, format_args!("the {}", path.label()));
        }
    }

    pub fn absent(&mut self, rule: impl Display, node: Node<'_>, path: impl Path, why: impl Display) {
        if let Some(found) = node.get(path) {
            self.fail(rule, found, format_args!("found `{}`; expected none, since {why}", found.name()));
        }
    }

    pub fn at_most(&mut self, rule: impl Display, nodes: &[Node<'_>], most: usize, what: impl Display) {
        if let Some(extra) = nodes.get(most) {
            self.fail(
                rule,
                *extra,
                format_args!("found {what} {} times; expected at most {most}", nodes.len()),
            );
        }
    }

    pub fn single(&mut self, rule: impl Display, node: Node<'_>, path: impl Path) {
        let mut seen = false;
        if node.find(path, |_| std::mem::replace(&mut seen, true)).is_some() {
            self.at_most(rule, &node.all(path), 1, format_args!("`{}`", path.steps(node.syntax())));
        }
    }

    pub fn all_equal(&mut self, rule: &str, nodes: &[Node<'_>]) {
        let first = nodes.first().map_or("", |node| node.value());
        if let Some(other) = nodes.iter().find(|node| node.value() != first) {
            let (found, expected) = (ShownAgainst(other.value(), first), ShownAgainst(first, other.value()));
            self.fail(
                rule,
                *other,
                format_args!("found `{found}`; expected `{expected}`, as in the first one"),
            );
        }
    }

    pub fn all_different<'t>(&mut self, rule: impl Display, nodes: impl IntoIterator<Item = Node<'t>>) {
        let mut seen = HashSet::new();
        for node in nodes {
            self.expect(seen.insert(node.raw()), &rule, node, "a value that no earlier one has");
        }
    }

    pub fn one_of(&mut self, rule: impl Display, node: Node<'_>, words: &str) {
        self.expect(is_among(node.value(), words), rule, node, format_args!("one of {words}"));
    }

    pub fn code(&mut self, rule: &str, node: Option<Node<'_>>, list: &List) {
        if let Some(node) = node {
            self.listed(rule, node, node.value(), list);
        }
    }

    /// Checks that `code`, which is written at `node`, is in the list as the network's edition has it.
    pub fn listed(&mut self, rule: &str, node: Node<'_>, code: &str, list: &List) {
        match self.edition.older_code_lists {
            Some(older) if list.has_in(&older.added_since, code) => {
                self.expect(
                    false,
                    rule,
                    node,
                    format_args!("{list}; this code is newer than {}", older.name),
                );
            }
            Some(older) if list.has_in(&older.withdrawn_since, code) => {}
            _ => self.expect(list.has(code), rule, node, list),
        }
    }

    pub fn two_decimals(&mut self, rule: impl Display, node: Option<Node<'_>>) {
        if let Some(node) = node {
            let holds = node.raw().split_once('.').is_none_or(|(_, decimals)| decimals.len() <= 2);
            self.expect(holds, rule, node, "at most two decimals, and no white space after them");
        }
    }

    /// The number at `node` is within `tolerance` of `expected`. One that cannot be read has been
    /// reported as that.
    pub fn amounts_to(
        &mut self,
        rule: impl Display,
        node: Option<Node<'_>>,
        expected: Decimal,
        tolerance: Decimal,
        how: &str,
    ) {
        if let Some((node, found)) = node.and_then(|node| Some((node, node.number(".")?))) {
            self.expect(
                values::distance(found, expected) <= tolerance,
                rule,
                node,
                format_args!("{expected}, {how}"),
            );
        }
    }
}

fn complaint(node: Node<'_>, expected: &dyn Display) -> String {
    match node.value() {
        "" if node.children().next().is_some() => format!("expected {expected}"),
        "" => format!("found no value; expected {expected}"),
        value => format!("found `{}`; expected {expected}", Shown(value)),
    }
}
