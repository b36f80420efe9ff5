//! `kwit month-end`.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use jiff::tz::TimeZone;
use kwit_core::{ClientId, Month, settings::duration, waits::after};
use kwit_engine::{Acceptance, Decision, Engine, MonthEnd, MonthEndNote};

use super::{ALL, all, decide::actor, register::in_flags, worker::work_while};
use crate::{
    exit::Exit,
    files::TableFlags,
    output::{Output, instant, note, or_dash},
    signals,
};

#[derive(Args)]
pub struct Arguments {
    /// This client's report, in place of a row for each client
    #[arg(long)]
    client: Option<ClientId>,
    /// The month of issue [default: last month]
    #[arg(long, value_name = "YYYY-MM")]
    month: Option<Month>,
    /// Do not call the network; go by what is stored
    #[arg(long)]
    no_check: bool,
    /// How long to wait for the network
    #[arg(long, default_value = "10m", value_parser = duration)]
    timeout: Duration,
    /// Say that this is in order: a gap by its first number, or a filing from elsewhere by the network's; may be repeated
    #[arg(long, value_name = "NUMBER", requires = "note")]
    accept: Vec<String>,
    /// Why it is in order
    #[arg(long, requires = "accept")]
    note: Option<String>,
    /// Take an --accept back
    #[arg(long, value_name = "NUMBER", conflicts_with = "accept")]
    reopen: Vec<String>,
    #[command(flatten)]
    table: TableFlags,
}

pub async fn run(arguments: Arguments, engine: &Engine, out: Output) -> Result<Exit> {
    let Arguments { client, month, no_check, timeout, accept, note: why, reopen, table } = arguments;
    let (books, format) = (engine.books(ALL), table.format()?);
    let month = month.unwrap_or_else(|| last_month(engine));
    let is_decision = !(accept.is_empty() && reopen.is_empty());
    let mut clients = Vec::from_iter(client.clone());
    if is_decision {
        let (accepted, decision) = (reopen.is_empty(), Decision { actor: actor(), note: why });
        let acceptance = Acceptance { items: [accept, reopen].concat(), accepted, decision };
        clients = vec![books.accept(client, month, acceptance).await.map_err(in_flags)?.client];
    } else if client.is_none() {
        clients = all(async |paging| books.clients_to_close(month, paging).await).await?;
    }

    if !no_check {
        for client in &clients {
            // A run of decisions would otherwise use up the few questions that the network allows in an hour.
            books.ask_networks(Some(client.clone()), month, !is_decision).await?;
        }
        let give_up_at = after(engine.now(), timeout);
        let is_awaited = async || {
            for client in clients.iter().rev() {
                if books.is_checking(client.clone(), month, give_up_at).await? {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        work_while(engine, ("asking the networks", timeout), &signals::stop_token()?, is_awaited).await?;
    }

    let mut reports = Vec::new();
    for client in clients {
        reports.push(books.known_month_end(Some(client), month).await?);
    }
    match (format, &reports[..]) {
        (Some(format), _) => table.save(books.month_end_table(month, &reports, format)?, out).await?,
        (None, [report]) => out.show(report, || describe(report)),
        (None, _) => list(&reports, out),
    }
    let open: Vec<_> = reports.iter().filter(|it| !it.complete).collect();
    if reports.len() != 1 || format.is_some() {
        note(format_args!(
            "Clients whose {month} is complete: {} of {}.",
            reports.len() - open.len(),
            reports.len()
        ));
    }
    Ok(match open.is_empty() && !reports.is_empty() {
        true => Exit::Done,
        false if !open.is_empty() && open.iter().all(|it| it.waits_for_network()) => Exit::UnderWay,
        false => Exit::Refused,
    })
}

pub(super) fn last_month(engine: &Engine) -> Month {
    Month::of(TimeZone::system().to_datetime(engine.now()).date()).previous()
}

fn list(reports: &[MonthEnd], out: Output) {
    let head = [
        "CLIENT",
        "COMPLETE",
        "DELIVERED",
        "UNDELIVERED",
        "ELSEWHERE",
        "GAPS",
        "CHECKED UNTIL",
        "REASONS",
        "CAUTIONS",
    ];
    out.table(reports, head, |it| {
        let mut reasons: Vec<_> = it.reasons.iter().map(|reason| reason.code.as_str()).collect();
        reasons.dedup();
        let is_known = it.checked_until.is_some() || it.counts.filed_elsewhere > 0;
        [
            it.client.to_string(),
            if it.complete { "yes" } else { "no" }.to_owned(),
            it.counts.delivered.to_string(),
            it.counts.undelivered.to_string(),
            or_dash(is_known.then_some(it.counts.filed_elsewhere)),
            it.counts.number_gaps.to_string(),
            or_dash(it.checked_until.map(instant)),
            reasons.join(", "),
            it.cautions.iter().map(|caution| caution.code.as_str()).collect::<Vec<_>>().join(", "),
        ]
    });
}

fn describe(it: &MonthEnd) -> String {
    let verdict = if it.complete { "complete" } else { "not complete" };
    let mut lines =
        vec![format!("{} of {} is {verdict}. Delivered: {}.", it.month, it.client, it.counts.delivered)];
    lines.extend((it.counts.only_relayed > 0).then(|| {
        format!(
            "Of those, only handed to your mail relay: {}. Kwit does not read bounces.",
            it.counts.only_relayed
        )
    }));
    lines.extend(
        it.reasons.iter().map(|it| format!("  {} [{}]\n    Next: {}", it.message, it.code, it.next_step)),
    );
    let word = |note: &Option<MonthEndNote>| {
        note.as_ref().map(|it| format!("  accepted by {}: {}", it.by, it.note)).unwrap_or_default()
    };
    let undelivered = it.undelivered.iter().map(|it| {
        let cause = it.problem.as_ref().map(|problem| format!(" [{}]", problem.code)).unwrap_or_default();
        format!(
            "  {}  {}  {}{cause}  {}",
            or_dash(it.number.as_ref()),
            or_dash(it.issue_date),
            it.state,
            it.id
        )
    });
    let foreign = it.filed_elsewhere.iter().map(|it| {
        let total = format!("{} {}", or_dash(it.total), it.currency.as_deref().unwrap_or_default());
        format!(
            "  {}  {}  {total}  {}{}",
            or_dash(it.number.as_ref()),
            it.issue_date,
            it.network_id,
            word(&it.accepted)
        )
    });
    let gaps = it.number_gaps.iter().map(|it| {
        let rest =
            if it.count > 1 { format!(" to {} ({} numbers)", it.last, it.count) } else { String::new() };
        format!("  {}{rest}  {}{}", it.first, it.taxpayer, word(&it.accepted))
    });
    let sections: [(_, _, Vec<_>); 3] = [
        ("Undelivered", it.counts.undelivered, undelivered.collect()),
        ("Filed elsewhere", it.counts.filed_elsewhere, foreign.collect()),
        ("Gaps in the numbering", it.counts.number_gaps, gaps.collect()),
    ];
    for (title, count, rows) in sections.into_iter().filter(|(_, count, _)| *count > 0) {
        let part = if count > rows.len() as u64 {
            format!(", the first {} of {count}", rows.len())
        } else {
            String::new()
        };
        lines.push(format!("{title}{part}:"));
        lines.extend(rows);
    }
    lines.extend(it.checked_until.map(|at| format!("Compared with the network up to {}.", instant(at))));
    lines.extend(
        it.checks
            .is_empty()
            .then(|| "No network of this client can be asked what was filed elsewhere.".to_owned()),
    );
    lines.extend(it.purchases_until.map(|at| format!("Purchases are fetched up to {}.", instant(at))));
    lines.extend(it.cautions.iter().map(|it| format!("{} {} [{}]", it.message, it.next_step, it.code)));
    lines.join("\n")
}
