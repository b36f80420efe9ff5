//! `kwit register`.

use anyhow::Result;
use clap::Args;
use jiff::civil::Date;
use kwit_core::{ClientId, Month, TaxId};
use kwit_engine::{Engine, Paging, RegisterEntry, RegisterPage, RegisterQuery, Side};

use super::{ALL, month_end::last_month};
use crate::{
    exit::{Exit, usage},
    files::TableFlags,
    output::{Output, note, or_dash},
};

#[derive(Args)]
pub struct Arguments {
    /// Whose; it may be left out where there is one client
    #[arg(long)]
    client: Option<ClientId>,
    /// The month of issue [default: last month]
    #[arg(long, value_name = "YYYY-MM")]
    month: Option<Month>,
    /// sales or purchases
    #[arg(long, default_value = "sales")]
    side: Side,
    /// Only this one of the client's tax ids
    #[arg(long, value_name = "ID")]
    taxpayer: Option<TaxId>,
    /// Only the invoices that got the network's number after this day
    #[arg(long, value_name = "DATE")]
    numbered_after: Option<Date>,
    /// List the invoices that are not summed, in place of those that are
    #[arg(long)]
    apart: bool,
    #[command(flatten)]
    table: TableFlags,
}

pub async fn run(arguments: Arguments, engine: &Engine, out: Output) -> Result<Exit> {
    let Arguments { client, month, side, taxpayer, numbered_after, apart, table } = arguments;
    let month = month.unwrap_or_else(|| last_month(engine));
    let (books, query) =
        (engine.books(ALL), RegisterQuery { client, month, side, taxpayer, numbered_after, apart });
    if let Some(format) = table.format()? {
        let (file, totals) = books.register_table(query, format).await.map_err(in_flags)?;
        table.save(file, out).await?;
        totals.cautions().iter().for_each(note);
        return Ok(Exit::Done);
    }

    let first = books.register(query.clone(), Paging::first(Paging::MAX_LIMIT)).await.map_err(in_flags)?;
    list(&first.items, out);
    let mut cursor = first.next.clone();
    while cursor.is_some() {
        let page = books.register(query.clone(), Paging { cursor, limit: Some(Paging::MAX_LIMIT) }).await?;
        list(&page.items, out);
        cursor = page.next;
    }
    let RegisterPage { client, month, side, totals, cautions, breakdown, .. } = &first;
    let summary = serde_json::json!({"client": client, "month": month, "side": side, "totals": totals,
        "cautions": cautions, "breakdown": breakdown});
    out.show(&summary, || sum_up(&first));
    cautions.iter().for_each(note);
    Ok(Exit::Done)
}

/// The engine names parameters, where a command has flags.
pub(super) fn in_flags(error: kwit_engine::Error) -> anyhow::Error {
    match error.slug() {
        "client-required" | "several-currencies" | "several-taxpayers" | "unknown-taxpayer"
        | "note-required" => {
            usage(["client", "taxpayer", "note"].iter().fold(error.to_string(), |text, name| {
                text.replace(&format!("`{name}`"), &format!("--{name}"))
            }))
        }
        _ => error.into(),
    }
}

fn list(entries: &[RegisterEntry], out: Output) {
    out.table(entries, ["ISSUED", "NUMBER", "PARTY", "NET", "VAT", "GROSS", "NETWORK ID", "REMARKS"], |it| {
        let corrects = it.corrects.iter().take(3).map(|original| format!("corrects {}", original.number));
        let remarks =
            it.apart.map(|why| why.to_string()).into_iter().chain(it.remarks.clone()).chain(corrects);
        [
            it.issue_date.to_string(),
            or_dash(it.number.as_ref()),
            or_dash(it.party.name.clone().or(it.party.tax_id.as_ref().map(TaxId::to_string))),
            or_dash(it.sums.net),
            or_dash(it.sums.vat),
            or_dash(it.sums.gross),
            or_dash(it.network_id.as_ref()),
            remarks.collect::<Vec<_>>().join(", "),
        ]
    });
}

fn sum_up(RegisterPage { client, month, side, totals, breakdown, .. }: &RegisterPage) -> String {
    let (all, count, currency) = (&totals.sums, totals.invoices, &totals.currency);
    let mut lines = vec![format!(
        "\nThe {side} of {client} in {month}, {count} summed, in {currency}: net {}, VAT {}, gross {}",
        all.net, all.vat, all.gross
    )];
    for it in breakdown.iter() {
        lines.extend(
            it.by_rate
                .iter()
                .map(|it| format!("  {}{}: net {}, VAT {}", it.name(), it.caution(), it.net, it.vat)),
        );
        let receipts = Some(&it.for_receipts).filter(|it| !it.gross.is_zero());
        lines.extend(
            receipts.map(|it| format!("  of which for receipts (FP): net {}, VAT {}", it.net, it.vat)),
        );
    }
    lines.join("\n")
}
