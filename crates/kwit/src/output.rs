//! Printing: results on stdout, as text or one JSON object a line, and everything else on stderr.

use std::{fmt::Display, io::Write};

use kwit_core::{FilingCheck, Finding, Invoice, InvoiceCopy, Problem};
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

/// Indented lines to follow an invoice's row: its problem, its warnings, its offline codes and its copies.
pub fn remarks(invoice: &Invoice) -> String {
    let checked = match invoice.filing_check {
        Some(FilingCheck::Confirmed) => "\n  The network has confirmed this number.",
        Some(FilingCheck::Equivalent) => {
            "\n  The network has the same invoice under this number, as another file."
        }
        Some(FilingCheck::Pending) => "\n  The network has not answered, so Kwit checks this number later.",
        Some(FilingCheck::Impossible) => "\n  Kwit cannot check this number with the network.",
        None => "",
    };
    let codes = invoice.live_codes();
    let links = [codes.invoice, codes.certificate].into_iter().flatten().filter(|_| invoice.issued_offline);
    let links: String = links.map(|link| format!("\n  QR: {link}")).collect();
    let problem = invoice.problem.as_ref().map(problem).unwrap_or_default();
    let copies: String =
        invoice.copies.iter().map(|it| format!("\n  {}", copy(it).replace('\n', "\n  "))).collect();
    let sale = invoice
        .copy_of
        .map(|id| format!("\n  This is the buyer's copy of invoice {id}."))
        .unwrap_or_default();
    format!("{sale}{checked}{problem}{}{links}{copies}", findings(&invoice.warnings))
}

/// Where a copy goes and how far it has got, with any problem on further lines.
pub fn copy(it: &InvoiceCopy) -> String {
    let to = match (it.channel, &it.email) {
        (Some(channel), _) => format!("on {channel}"),
        (None, Some(email)) => format!("to {email}"),
        (None, None) => "by mail".to_owned(),
    };
    let handle = match (it.delivery, &it.problem) {
        (Some(delivery), _) => format!(", as invoice {delivery}"),
        (None, _) if let Some(mail) = it.network_id.as_ref().filter(|_| it.is_in_doubt()) => {
            format!(", id {}, Message-ID {mail}", it.id)
        }
        (None, Some(_)) => format!(", id {}", it.id),
        (None, None) => String::new(),
    };
    format!("copy {to}: {}{handle}{}", it.state, it.problem.as_ref().map(problem).unwrap_or_default())
}

/// Indented lines to follow a row.
pub fn problem(problem: &Problem) -> String {
    let said = network_said(problem.network_code.as_deref(), problem.network_message.as_deref());
    format!("\n  {} [{}]{said}\n  Next: {}", problem.message, problem.code, problem.next_step)
}

/// An indented line, or nothing.
pub fn network_said(code: Option<&str>, words: Option<&str>) -> String {
    code.zip(words).map(|(code, words)| format!("\n  The network said: {code} {words}")).unwrap_or_default()
}
