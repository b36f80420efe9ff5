//! Printing: results on stdout, as text or one JSON object a line, and everything else on stderr.

use std::{fmt::Display, io::Write};

use kwit_core::{Finding, Problem};
use serde::Serialize;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// One result.
    pub fn show(self, value: &impl Serialize, text: impl FnOnce() -> String) {
        line(if self.json { serde_json::to_string(value).unwrap_or_default() } else { plain(&text()) });
    }

    /// Results that read best as a table.
    pub fn table<T: Serialize, const N: usize>(
        self,
        items: &[T],
        head: [&str; N],
        cells: impl Fn(&T) -> [String; N],
    ) {
        if self.json {
            return items.iter().for_each(|item| self.show(item, String::new));
        }
        let flat = |cell: String| plain(&cell).replace('\n', " ");
        let rows: Vec<_> = [head.map(str::to_owned)]
            .into_iter()
            .chain(items.iter().map(|item| cells(item).map(flat)))
            .collect();
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: [usize; N] = std::array::from_fn(width);
        for row in &rows {
            let padded: Vec<_> =
                row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
            line(padded.join("  ").trim_end());
        }
    }
}

/// A reader that has gone, such as `head`, is no reason to stop half way.
pub fn line(text: impl Display) {
    let _ = writeln!(std::io::stdout().lock(), "{text}");
}

pub fn note(text: impl Display) {
    let _ = writeln!(std::io::stderr().lock(), "{}", plain(&text.to_string()));
}

/// Users' and networks' text must not be able to steer the terminal.
fn plain(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

pub fn or_dash(value: Option<impl Display>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

/// To the second.
pub fn instant(at: jiff::Timestamp) -> String {
    format!("{at:.0}")
}

/// Indented lines to follow a file's row.
pub fn findings(findings: &[Finding]) -> String {
    let each = |finding: &Finding| {
        let line = finding.line.map(|line| format!("line {line}"));
        let place: Vec<_> =
            line.into_iter().chain(Some(finding.path.clone()).filter(|path| !path.is_empty())).collect();
        let place = if place.is_empty() { String::new() } else { format!(" at {}", place.join(", ")) };
        format!("\n  {}{place}: {} [{}]", finding.severity, finding.message, finding.rule)
    };
    findings.iter().map(each).collect()
}

/// Indented lines to follow an invoice's row.
pub fn problem(problem: &Problem) -> String {
    let said = match (&problem.network_code, &problem.network_message) {
        (Some(code), Some(words)) => format!("\n  The network said: {code} {words}"),
        _ => String::new(),
    };
    format!("\n  {} [{}]{said}\n  Next: {}", problem.message, problem.code, problem.next_step)
}
