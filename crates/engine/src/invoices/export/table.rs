//! Invoices as a CSV that is safe to open in a spreadsheet.

use kwit_core::Invoice;

use crate::{Error, Result};

/// Without it, Excel takes the file for the local code page.
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub type Column<T> = (&'static str, fn(&T) -> String);

const COLUMNS: &[Column<Invoice>] = &[
    ("id", |it| text(Some(it.id))),
    ("client", |it| text(Some(&it.client))),
    ("channel", |it| text(Some(it.channel))),
    ("state", |it| text(Some(it.state))),
    ("number", |it| text(Some(&it.number))),
    ("type", |it| text(Some(&it.kind))),
    ("issue_date", |it| text(Some(it.issue_date))),
    ("seller_tax_id", |it| text(it.seller.tax_id.as_ref())),
    ("seller_name", |it| text(it.seller.name.as_ref())),
    ("buyer_tax_id", |it| text(it.buyer.tax_id.as_ref())),
    ("buyer_name", |it| text(it.buyer.name.as_ref())),
    ("currency", |it| text(Some(&it.currency))),
    // Not `text`, since a negative total must stay a number.
    ("total", |it| it.total.to_string()),
    ("network_id", |it| text(it.network_id.as_ref())),
    ("proof", |it| text(it.proof)),
    ("accepted_at", |it| text(it.accepted_at)),
    ("receipt_ready", |it| text(Some(it.receipt_ready))),
    ("deadline_at", |it| text(it.deadline_at)),
    ("extended_deadline_at", |it| text(it.extended_deadline_at)),
    ("late", |it| text(Some(it.late))),
    ("problem", |it| text(it.problem.as_ref().map(|problem| &problem.code))),
    ("external_id", |it| text(it.external_id.as_ref())),
    ("sha256", |it| text(it.sha256)),
    ("created_at", |it| text(Some(it.created_at))),
];

pub(crate) fn rows<'a>(invoices: impl Iterator<Item = &'a Invoice>, with_header: bool) -> Result<Vec<u8>> {
    write(COLUMNS, invoices, with_header)
}

pub fn write<'a, T: 'a>(
    columns: &[Column<T>],
    mut invoices: impl Iterator<Item = &'a T>,
    with_header: bool,
) -> Result<Vec<u8>> {
    let start = if with_header { BYTE_ORDER_MARK.into() } else { Vec::new() };
    let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(start);
    let header = if with_header { writer.write_record(columns.iter().map(|(name, _)| name)) } else { Ok(()) };
    let written = header.and_then(|()| {
        invoices.try_for_each(|it| writer.write_record(columns.iter().map(|(_, cell)| cell(it))))
    });
    written.ok().and_then(|()| writer.into_inner().ok()).ok_or(Error::Internal("a CSV could not be written"))
}

/// Puts an apostrophe before whatever could begin a formula. A spreadsheet that is set to split at
/// semicolons or tabs begins a cell after those too.
pub fn text(value: Option<impl ToString>) -> String {
    let (mut safe, mut begins_cell) = (String::new(), true);
    for c in value.map(|value| value.to_string()).unwrap_or_default().chars() {
        if begins_cell && matches!(c, '=' | '+' | '-' | '@') {
            safe.push('\'');
        }
        begins_cell = matches!(c, ';' | '\t' | '\r' | '\n') || begins_cell && (c.is_whitespace() || c == '"');
        safe.push(c);
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::text;

    #[test]
    fn no_cell_can_begin_a_formula() {
        let cases = [
            ("=1+1", "'=1+1"),
            (" @SUM(A1)", " '@SUM(A1)"),
            ("\t-2", "\t'-2"),
            ("Kowal;\"=1+1\"", "Kowal;\"'=1+1\""),
            ("FV-1/2026 a=b; c", "FV-1/2026 a=b; c"),
        ];
        for (given, safe) in cases {
            assert_eq!(text(Some(given)), safe);
        }
    }
}
