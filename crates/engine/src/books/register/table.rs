//! A register as a CSV, or as a workbook that also has what is listed apart and the totals.

use std::sync::Arc;

use futures_util::{Stream, StreamExt, stream};
use kwit_core::{Amount, BookedRate, Cell};
use kwit_documents::books::Side;

use super::{
    RegisterEntry, RegisterQuery, RegisterTotals, Sums,
    reader::{Place, Reader},
    totals::{RateKey, Tally, key_of, rate_name},
};
use crate::{Books, Column, Result, TableFile, TableFormat, TablePart};

const WHY_APART: &[Column<RegisterEntry>] = &[
    ("apart", |it| Cell::text(it.apart)),
    ("state", |it| Cell::text(it.state)),
    ("same_as", |it| it.same_as.as_deref().into()),
];

/// Polish books have these under JPK_V7's names.
const IDENTITY: &[Column<RegisterEntry>] = &[
    ("number", |it| it.number.as_deref().into()),
    ("issue_date", |it| it.issue_date.into()),
    ("party_tax_id", |it| Cell::text(it.party.tax_id.as_ref())),
    ("party_name", |it| it.party.name.as_deref().into()),
];

const SUMS: &[Column<RegisterEntry>] = &[
    ("net", |it| it.sums.net.into()),
    ("vat", |it| it.sums.vat.into()),
    ("gross", |it| it.sums.gross.into()),
    ("remarks", |it| Cell::list(&it.remarks, " ")),
];

const DETAILS: &[Column<RegisterEntry>] = &[
    ("currency", |it| it.currency.as_deref().into()),
    ("total", |it| it.total.into()),
    ("exchange_rate", |it| it.sums.exchange_rate.into()),
    ("type", |it| it.kind.as_deref().into()),
    ("corrects", |it| Cell::list(it.corrects.iter().map(|it| &it.number), ", ")),
    ("corrects_network_id", |it| {
        Cell::list(it.corrects.iter().filter_map(|it| it.network_id.as_ref()), ", ")
    }),
    ("sale_date", |it| it.sale_date.into()),
    ("channel", |it| Cell::text(it.channel)),
    ("network_id", |it| it.network_id.as_deref().into()),
    ("network_date", |it| it.network_date.into()),
    ("taxpayer", |it| Cell::text(it.taxpayer.as_ref())),
    ("id", |it| it.id.as_deref().into()),
];

const MARKS: &[Column<RegisterEntry>] = &[("booked", |it| it.booked.into()), ("paid", |it| it.paid.into())];

/// The columns of one sheet.
struct Layout {
    reader: Reader,
    is_apart: bool,
    front: Vec<Column<RegisterEntry>>,
    /// Each has a column for the net, and one for the VAT if it is a rate with any.
    rates: Vec<RateKey>,
    back: Vec<Column<RegisterEntry>>,
}

impl Books<'_> {
    /// The totals are as they stood before the file was begun. Those in a workbook are of its own rows.
    pub async fn register_table(
        self,
        query: RegisterQuery,
        format: TableFormat,
    ) -> Result<(TableFile, RegisterTotals)> {
        let of = self.month_of(query.client.clone(), query.month).await?;
        let only_apart = query.apart;
        // Two taxpayers' registers may be saved in one folder.
        let id =
            query.taxpayer.as_ref().map(|id| id.as_str().replace(|c: char| !c.is_ascii_alphanumeric(), ""));
        let whose = id.map_or(of.client.to_string(), |id| format!("{}_{id}", of.client));
        let stem = format!("{}_{whose}_{}{}", query.side, of.month, if only_apart { "_apart" } else { "" });
        let left_out = self.left_out(&of, &query).await?;
        let reader = Reader::open(self.engine, of, query, None, left_out).await?;
        // This first pass finds the month's rates, which the headings need.
        let survey = reader.tally().await?;
        let has_all = format == TableFormat::Xlsx && !only_apart;
        let mut parts = Layout::new(&reader, &survey, only_apart).sheet(has_all).boxed();
        if has_all && survey.totals().apart > 0 {
            parts = parts.chain(Layout::new(&reader, &survey, true).sheet(false)).boxed();
        }
        Ok((self.engine.table_file(reader.tenant(), (&stem, format), parts)?, survey.totals().clone()))
    }
}

impl Layout {
    fn new(reader: &Reader, survey: &Tally, is_apart: bool) -> Arc<Self> {
        let part = |columns: &'static [Column<RegisterEntry>], is_in: bool| if is_in { columns } else { &[] };
        Arc::new(Self {
            reader: reader.clone(),
            is_apart,
            front: [part(WHY_APART, is_apart), part(IDENTITY, reader.jpk.is_none())].concat(),
            rates: survey.rates.iter().copied().collect(),
            back: [DETAILS, part(MARKS, reader.query.side == Side::Purchases)].concat(),
        })
    }

    fn headings(&self) -> Vec<String> {
        let names =
            |columns: &[Column<RegisterEntry>]| columns.iter().map(|it| it.0.to_owned()).collect::<Vec<_>>();
        let jpk = self.reader.jpk.into_iter().flat_map(|jpk| jpk.columns()).map(str::to_owned).collect();
        let of_rate = |&key: &RateKey| {
            let parts = ["net", "vat"].into_iter().take(columns_of(key));
            parts.map(move |part| format!("{part}_{}", rate_name(key)))
        };
        [
            names(&self.front),
            jpk,
            names(SUMS),
            self.rates.iter().flat_map(of_rate).collect(),
            names(&self.back),
        ]
        .concat()
    }

    fn cells(&self, mut entry: RegisterEntry) -> Vec<Cell> {
        let jpk = entry.jpk.take().map(|(_, cells)| cells).unwrap_or_default();
        let of = |(_, cell): &Column<RegisterEntry>| cell(&entry);
        let column_of = |row: &BookedRate| key_of(row).filter(|key| self.rates.contains(&Some(*key)));
        let of_rate = |&key: &RateKey| {
            let sum = |part: fn(&BookedRate) -> Option<Amount>| {
                let parts = entry.sums.by_rate.iter().filter(|row| column_of(row) == key).map(part);
                Cell::from(parts.reduce(|sum, part| Some(sum? + part?)).flatten())
            };
            [sum(|it| it.net), sum(|it| it.vat)].into_iter().take(columns_of(key))
        };
        let front = self.front.iter().map(of).chain(jpk).chain(SUMS.iter().map(of));
        front.chain(self.rates.iter().flat_map(of_rate)).chain(self.back.iter().map(of)).collect()
    }

    fn sheet(self: Arc<Self>, with_totals: bool) -> impl Stream<Item = Result<TablePart>> {
        let name = match self.reader.query.side {
            _ if self.is_apart => "Not summed",
            Side::Sales => "Sales",
            Side::Purchases => "Purchases",
        };
        let headings = TablePart::Sheet { name, headings: self.headings() };
        let start = (Place::start(self.reader.of.month), Tally::new(&self.reader));
        let parts = stream::try_unfold(Some(start), move |state| {
            let layout = self.clone();
            async move {
                let Some((after, mut tally)) = state else { return Ok(None) };
                let (mut entries, next) = layout.reader.next(after).await?;
                entries.iter().filter(|_| with_totals).for_each(|entry| tally.add(entry));
                entries.retain(|it| it.apart.is_some() == layout.is_apart);
                let mut parts =
                    vec![TablePart::Rows(entries.into_iter().map(|it| layout.cells(it).into()).collect())];
                if next.is_none() && with_totals {
                    parts.extend(totals_sheet(&layout.reader, tally.clone()));
                }
                Result::<_>::Ok(Some((stream::iter(parts).map(Ok), next.map(|next| (next, tally)))))
            }
        });
        stream::iter([Ok(headings)]).chain(futures_util::TryStreamExt::try_flatten(parts))
    }
}

fn columns_of(key: RateKey) -> usize {
    if key.is_some_and(|(_, rate)| rate.0.is_zero()) { 1 } else { 2 }
}

fn totals_sheet(reader: &Reader, tally: Tally) -> [TablePart; 2] {
    let (totals, breakdown) = tally.finish();
    let row = |name: &str, cells: Vec<Cell>| [vec![name.into()], cells].concat();
    let all = |name: &str, it: &Sums| row(name, vec![it.net.into(), it.vat.into(), it.gross.into()]);
    let mut rows = vec![all("Total", &totals.sums)];
    rows.extend(breakdown.by_rate.iter().map(|it| {
        row(&format!("At the rate {}{}", it.name(), it.caution()), vec![it.net.into(), it.vat.into()])
    }));
    if breakdown.for_receipts != Sums::default() {
        rows.push(all("Of which for receipts (FP), not in the sums below", &breakdown.for_receipts));
    }
    rows.extend(
        breakdown
            .jpk
            .iter()
            .map(|(column, sum)| row(column, vec![Cell::Empty, Cell::Empty, Cell::Empty, (*sum).into()])),
    );
    let RegisterQuery { side, taxpayer, numbered_after, .. } = &reader.query;
    let mut about = vec![format!(
        "The {side} of {} that were issued in {}, in {}. Invoices that are summed: {}.",
        reader.of.client, reader.of.month, totals.currency, totals.invoices
    )];
    about.extend(taxpayer.as_ref().map(|id| format!("Only those of {id}.")));
    about.extend(numbered_after.map(|day| format!("Only those that got their number after {day}.")));
    rows.push(Vec::new());
    rows.extend(about.iter().chain(&totals.cautions()).map(|text| row(text, Vec::new())));
    let headings =
        ["item", "net", "vat", "gross"].into_iter().chain((!breakdown.jpk.is_empty()).then_some("jpk"));
    [
        TablePart::Sheet { name: "Totals", headings: headings.map(str::to_owned).collect() },
        TablePart::Rows(rows.into_iter().map(Into::into).collect()),
    ]
}
