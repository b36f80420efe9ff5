//! The findings about one JSON invoice, each at a JSON Pointer.

use std::fmt::Display;

use kwit_core::{Channel, Doubt, Finding};

use super::json::JsonSource;
use crate::report::Shown;

/// Past this, more findings of one severity would only repeat a fault line after line.
const MAX_FINDINGS: usize = 100;

#[derive(Clone, Default)]
pub(crate) struct JsonReport {
    findings: Vec<Finding>,
    errors: usize,
    warnings: usize,
}

impl JsonReport {
    pub(crate) fn error(&mut self, rule: &str, path: &str, message: impl Into<String>) {
        self.add(Finding::error(rule, message).at(path, None));
    }

    pub(crate) fn warning(&mut self, rule: &str, path: &str, message: impl Into<String>) {
        self.add(Finding::warning(rule, message).at(path, None));
    }

    pub(crate) fn doubt(&mut self, doubt: Doubt, path: &str, message: impl Into<String>) {
        // One is enough to refuse the invoice, and a list may have thousands of entries.
        if self.findings.iter().filter(|it| it.rule == doubt.as_str()).count() < MAX_FINDINGS {
            self.add(Finding::doubt(doubt, message).at(path, None));
        }
    }

    /// `fault` continues a sentence that starts with the field's name.
    pub(crate) fn field_error(&mut self, rule: &str, path: &str, fault: impl Display) {
        self.error(rule, path, format!("{} {fault}", field_name(path)));
    }

    /// Reports a field that this invoice needs, though others may do without it.
    pub(crate) fn missing(&mut self, path: &str, why: &str) {
        self.field_error("json-required", path, format_args!("is missing; {why}"));
    }

    /// Reports a field that contradicts another, or does not belong on this type of invoice.
    pub(crate) fn conflict(&mut self, path: &str, fault: impl Display) {
        self.field_error("json-conflict", path, fault);
    }

    pub(crate) fn add(&mut self, finding: Finding) {
        // A doubt leaves the document in place, for whoever allows it.
        if finding.is_doubt() {
            return self.findings.push(finding);
        }
        let count = if finding.is_error() { &mut self.errors } else { &mut self.warnings };
        *count += 1;
        if *count <= MAX_FINDINGS && !self.findings.contains(&finding) {
            self.findings.push(finding);
        }
    }

    /// Takes over the findings about the copy on `channel` that are news here.
    pub(crate) fn add_of_copy(&mut self, copy: Self, channel: Channel) {
        // The two formats put one doubt in different places, and allowing it goes by its rule.
        let is_known = |new: &Finding| {
            let is_same = |own: &Finding| {
                own.rule == new.rule
                    && own.severity == new.severity
                    && (own.path == new.path || own.is_doubt())
            };
            self.findings.iter().any(is_same)
        };
        let news: Vec<_> = copy.findings.into_iter().filter(|it| !is_known(it)).collect();
        for finding in news {
            self.add(Finding {
                message: format!("for the copy on {channel}: {}", finding.message),
                ..finding
            });
        }
    }

    /// Doubts do not count.
    pub(crate) fn error_count(&self) -> usize {
        self.errors
    }

    pub(crate) fn drop_doubt(&mut self, doubt: Doubt) {
        self.findings.retain(|finding| finding.rule != doubt.as_str());
    }

    pub(crate) fn is_full(&self) -> bool {
        self.errors > MAX_FINDINGS
    }

    pub(crate) fn has_error_at(&self, path: &str) -> bool {
        self.findings.iter().any(|finding| finding.is_fatal() && finding.path == path)
    }

    /// Every message in one text, for callers that have no place for a list.
    pub(crate) fn in_words(&self) -> String {
        self.findings.iter().map(|finding| finding.message.as_str()).collect::<Vec<_>>().join("; ")
    }

    /// The findings in the order of their lines.
    pub(crate) fn finish(mut self, source: &JsonSource) -> Vec<Finding> {
        source.locate(&mut self.findings);
        self.findings.sort_by_key(|finding| finding.line);
        if self.is_full() {
            let message = format!("only the first {MAX_FINDINGS} errors are listed");
            self.findings.push(Finding::error("too-many-findings", message));
        }
        self.findings
    }
}

/// How a message names the value at a path: `/lines/0/name` is `lines[0].name`.
pub(crate) fn field_name(path: &str) -> String {
    if path.is_empty() {
        return "the JSON".to_owned();
    }
    let step =
        |step: &str| if step.parse::<usize>().is_ok() { format!("[{step}]") } else { format!(".{step}") };
    let name: String = path.split('/').skip(1).map(step).collect();
    format!("`{}`", name.trim_start_matches('.'))
}

/// A user's value, safe to show on one line of a terminal.
pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", Shown(text))
}
