//! Month-end reports as a table: a row for each client and, in a workbook, a sheet of what they list.

use futures_util::stream;
use jiff::tz::TimeZone;
use kwit_core::{Cell, Month};

use super::MonthEnd;
use crate::{Books, Column, Result, TableFile, TableFormat, TablePart, TableRow};

const COLUMNS: &[Column<MonthEnd>] = &[
    ("client", |it| it.client.as_str().into()),
    ("month", |it| Cell::text(Some(it.month))),
    ("complete", |it| it.complete.into()),
    ("delivered", |it| it.counts.delivered.into()),
    ("undelivered", |it| it.counts.undelivered.into()),
    ("filed_elsewhere", |it| it.counts.filed_elsewhere.into()),
    ("number_gaps", |it| it.counts.number_gaps.into()),
    ("checked_until", |it| it.checked_until.into()),
    ("purchases_until", |it| it.purchases_until.into()),
    ("reasons", |it| Cell::list(it.reasons.iter().map(|reason| &reason.message), " ")),
    ("only_relayed", |it| it.counts.only_relayed.into()),
    ("skipped", |it| it.counts.skipped.into()),
    ("cautions", |it| Cell::list(it.cautions.iter().map(|caution| &caution.message), " ")),
];

const ITEM_HEADINGS: [&str; 8] =
    ["client", "item", "number", "last_number", "issue_date", "network_id", "state", "note"];

impl Books<'_> {
    pub fn month_end_table(
        self,
        month: Month,
        reports: &[MonthEnd],
        format: TableFormat,
    ) -> Result<TableFile> {
        let zone = |it: &MonthEnd| {
            it.checks.first().map_or(TimeZone::UTC, |it| self.engine.time_zone(Some(it.channel)))
        };
        let mut parts = vec![TablePart::sheet("Clients", COLUMNS), TablePart::rows(COLUMNS, reports, zone)];
        if format == TableFormat::Xlsx {
            parts.push(TablePart::Sheet { name: "Items", headings: ITEM_HEADINGS.map(str::to_owned).into() });
            parts.push(TablePart::Rows(reports.iter().flat_map(items).collect()));
        }
        let parts = stream::iter(parts.into_iter().map(Ok));
        self.engine.table_file(self.tenant.clone(), (&format!("month-end_{month}"), format), parts)
    }
}

fn items(report: &MonthEnd) -> Vec<TableRow> {
    let row = |item: &str, cells: [Cell; 6]| {
        [&[report.client.as_str().into(), item.into()], &cells[..]].concat().into()
    };
    let word = |note: &Option<kwit_store::MonthEndNote>| match note {
        Some(it) => ["accepted".into(), Cell::Text(format!("{} ({})", it.note, it.by))],
        None => [Cell::Empty, Cell::Empty],
    };
    let undelivered = report.undelivered.iter().map(|it| {
        let cause = Cell::text(it.problem.as_ref().map(|problem| &problem.message));
        row(
            "undelivered",
            [
                it.number.as_deref().into(),
                Cell::Empty,
                it.issue_date.into(),
                Cell::Empty,
                it.state.into(),
                cause,
            ],
        )
    });
    let foreign = report.filed_elsewhere.iter().map(|it| {
        let [state, note] = word(&it.accepted);
        row(
            "filed_elsewhere",
            [
                it.number.as_deref().into(),
                Cell::Empty,
                it.issue_date.into(),
                it.network_id.as_str().into(),
                state,
                note,
            ],
        )
    });
    let gaps = report.number_gaps.iter().map(|it| {
        let [state, note] = word(&it.accepted);
        row(
            "number_gap",
            [it.first.as_str().into(), it.last.as_str().into(), Cell::Empty, Cell::Empty, state, note],
        )
    });
    undelivered.chain(foreign).chain(gaps).collect()
}
