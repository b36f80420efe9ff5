//! `kwit status`.

use anyhow::Result;
use clap::Args;
use kwit_core::{ClientId, InvoiceId, State};
use kwit_engine::{Engine, InvoiceDetail, QuotaStatus, SendingStatus, Summary, TenantScope, WindowStatus};
use serde::Serialize;

use crate::{
    exit::Exit,
    output::{self, Output, instant, line, or_dash},
};

#[derive(Args)]
pub struct Arguments {
    /// An invoice's id. The exit status then tells its state
    id: Option<InvoiceId>,
    /// Only this client's
    #[arg(long, conflicts_with = "id")]
    client: Option<ClientId>,
}

#[derive(Serialize)]
struct Overview {
    #[serde(flatten)]
    summary: Summary,
    #[serde(flatten)]
    status: SendingStatus,
}

pub async fn run(arguments: Arguments, engine: &Engine, out: Output) -> Result<Exit> {
    if let Some(id) = arguments.id {
        let exit = invoice(&engine.invoices(&TenantScope::Operator).get(id).await?, out);
        if !out.json {
            for payment in engine.responses(&TenantScope::Operator).payments(id).await? {
                line(format_args!("Payment: {}", super::responses::describe(&payment)));
            }
        }
        return Ok(exit);
    }
    let summary = engine.monitoring(&TenantScope::Operator).summary(arguments.client.clone(), false).await?;
    let overview = Overview {
        summary,
        status: engine.monitoring(&TenantScope::Operator).status(arguments.client).await?,
    };
    out.show(&overview, || {
        let counts = overview.summary.states.iter().filter(|&(_, &count)| count > 0);
        let counts: Vec<_> = counts.map(|(state, count)| format!("{count} {state}")).collect();
        format!("Invoices: {}", if counts.is_empty() { "none".to_owned() } else { counts.join(", ") })
    });
    if !out.json {
        status(overview.status, out);
    }
    Ok(Exit::Done)
}

fn status(mut status: SendingStatus, out: Output) {
    for breaker in &status.breakers {
        let (channel, access, at) = (breaker.channel, breaker.access, instant(breaker.probe_at));
        let called = breaker.host.as_deref().unwrap_or(channel.as_str());
        let whom =
            breaker.seller.as_ref().map(|seller| format!(" for the seller {seller}")).unwrap_or_default();
        line(format_args!("{called} is not answering{whom} ({access} calls); the next one tries at {at}."));
    }
    if !status.backlogs.is_empty() {
        line("");
        out.table(
            &status.backlogs,
            ["CLIENT", "CHANNEL", "SELLER", "QUEUED", "UNDECIDED", "DRAINED IN"],
            |it| {
                let drain = jiff::SignedDuration::from_secs(it.drain_seconds.try_into().unwrap_or(i64::MAX));
                [
                    it.client.to_string(),
                    it.channel.to_string(),
                    it.seller.to_string(),
                    it.queued.to_string(),
                    it.undecided.to_string(),
                    format!("{drain:#}"),
                ]
            },
        );
    }
    let is_in_use = |quota: &QuotaStatus| {
        quota.paused_until.is_some() || quota.windows.iter().any(|window| window.used > 0)
    };
    status.quotas.retain(is_in_use);
    if !status.quotas.is_empty() {
        line("");
        out.table(&status.quotas, ["CHANNEL", "TAXPAYER", "QUOTA", "USED", "PAUSED UNTIL"], |it| {
            let longest = it.windows.iter().max_by_key(|window| window.seconds);
            [
                it.channel.to_string(),
                or_dash(it.context.as_ref()),
                it.group.clone(),
                or_dash(longest.map(usage)),
                or_dash(it.paused_until.map(instant)),
            ]
        });
    }
    if status.quotas_left_out > 0 {
        line(format_args!(
            "{} quotas that are less full are left out; see them with --client.",
            status.quotas_left_out
        ));
    }
}

fn usage(window: &WindowStatus) -> String {
    format!(
        "{} of {} in {:#}",
        window.used,
        window.usable,
        jiff::SignedDuration::from_secs(window.seconds.into())
    )
}

fn invoice(detail: &InvoiceDetail, out: Output) -> Exit {
    let it = &detail.invoice;
    out.show(detail, || {
        let deadline = or_dash(it.extended_deadline_at.or(it.deadline_at).map(instant));
        let facts = [
            format!("{}  {}  {}", it.number, it.state, or_dash(it.network_id.as_ref())),
            format!(
                "  {} for client {}, seller {}, {} {}, version {}",
                it.channel,
                it.client,
                or_dash(it.seller.tax_id.as_ref()),
                it.total,
                it.currency,
                it.version
            ),
            format!(
                "  Issued {}, deadline {deadline}{}",
                it.issue_date,
                if it.late { " (missed)" } else { "" }
            ),
        ];
        let waiting = detail.waiting.as_ref().map(|it| {
            let until = it.until.map(|at| format!(" The next try is at {}.", instant(at)));
            format!("\n  {}{}", it.message, until.unwrap_or_default())
        });
        format!("{}{}{}\n", facts.join("\n"), waiting.unwrap_or_default(), output::remarks(it))
    });
    if !out.json {
        out.table(&detail.history, ["AT", "STATE", "ACTION", "CAUSE"], |entry| {
            let by = entry.actor.as_ref().map(|actor| format!("{actor}: {}", or_dash(entry.note.as_ref())));
            let status = entry.status.as_ref().map(|status| format!("{} {}", status.code, status.name));
            let cause = by.or(status).or_else(|| entry.problem.as_ref().map(|problem| problem.code.clone()));
            [instant(entry.at), entry.state.to_string(), entry.action.to_string(), or_dash(cause)]
        });
    }
    if !out.json && !detail.attempts.is_empty() {
        line("");
        out.table(&detail.attempts, ["ATTEMPT", "WHY", "HOW", "OUTCOME", "SESSION"], |it| {
            [
                it.number.to_string(),
                it.reason.to_string(),
                it.method.clone(),
                it.outcome.to_string(),
                or_dash(it.session.as_ref()),
            ]
        });
    }
    match it.state {
        State::Accepted | State::Resolved => Exit::Done,
        state if state.is_under_way() => Exit::UnderWay,
        _ => Exit::Refused,
    }
}
