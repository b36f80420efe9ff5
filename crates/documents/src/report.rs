//! Collects the findings about one text, at a cost that does not depend on how many there are.

use kwit_core::{Doubt, Finding, Severity};

pub(crate) use crate::shown::{Shown, ShownAgainst, ShownStart};

/// How many errors, and how many warnings, are spelled out. The rest are only counted.
const MAX_FINDINGS: usize = 200;

/// Findings with their byte offsets, which become lines in [`XmlReport::finish`].
#[derive(Default)]
pub(crate) struct XmlReport {
    found: Vec<(Option<usize>, Finding)>,
    errors: usize,
    warnings: usize,
}

impl XmlReport {
    /// `describe` gives the path and the message. It is not called once the report is full.
    pub fn error(&mut self, rule: &str, at: usize, describe: impl FnOnce() -> (String, String)) {
        self.errors += 1;
        if self.errors <= MAX_FINDINGS {
            let (path, message) = describe();
            self.found.push((Some(at), Finding::error(rule, message).at(path, None)));
        }
    }

    pub fn warning(&mut self, rule: &str, at: usize, describe: impl FnOnce() -> (String, String)) {
        self.warnings += 1;
        if self.warnings <= MAX_FINDINGS {
            let (path, message) = describe();
            self.found.push((Some(at), Finding::warning(rule, message).at(path, None)));
        }
    }

    /// Doubts are few, and none may be lost among other findings, so each is kept.
    pub fn doubt(&mut self, doubt: Doubt, at: usize, path: String, message: String) {
        self.found.push((Some(at), Finding::doubt(doubt, message).at(path, None)));
    }

    /// A finding about the file as a whole. There are few of these, so each is kept.
    pub fn file(&mut self, finding: Finding) {
        self.found.push((None, finding));
    }

    /// Of those that have a place in the text.
    pub fn error_count(&self) -> usize {
        self.errors
    }

    /// Doubts do not count.
    pub fn has_errors(&self) -> bool {
        self.errors > 0 || self.found.iter().any(|(_, finding)| finding.is_fatal())
    }

    /// The findings in the order of `text`, with their lines.
    pub fn finish(mut self, text: &str) -> Vec<Finding> {
        self.found.sort_by_key(|(at, _)| *at);
        let (mut line, mut counted) = (1u32, 0);
        let mut findings = Vec::with_capacity(self.found.len());
        for (at, mut finding) in self.found {
            if let Some(at) = at {
                line = line.saturating_add(line_breaks(text.as_bytes(), counted..at));
                counted = at;
                finding.line = Some(line);
            }
            findings.push(finding);
        }
        for (severity, count) in [(Severity::Error, self.errors), (Severity::Warning, self.warnings)] {
            if count > MAX_FINDINGS {
                let message = format!("found {count} {severity}s; only {MAX_FINDINGS} are listed");
                findings.push(Finding { severity, ..Finding::error("too-many-findings", message) });
            }
        }
        findings
    }
}

/// The line that the byte at `at` is on.
pub(crate) fn line_of(bytes: &[u8], at: usize) -> u32 {
    line_breaks(bytes, 0..at).saturating_add(1)
}

/// LF, CR LF and a lone CR each end a line.
fn line_breaks(bytes: &[u8], range: std::ops::Range<usize>) -> u32 {
    let ends_line = |&at: &usize| match bytes.get(at) {
        Some(b'\n') => true,
        Some(b'\r') => bytes.get(at + 1) != Some(&b'\n'),
        _ => false,
    };
    u32::try_from(range.filter(ends_line).count()).unwrap_or(u32::MAX)
}
