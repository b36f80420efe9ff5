//! How things stand in the store.

use std::{cmp::Reverse, collections::BTreeMap, fmt::Display, time::Duration};

use jiff::Timestamp;
use kwit_core::{
    State,
    breaker::Access,
    waits::{after, between},
};
use kwit_store::Paging;

use super::{MOST_LISTED, writer::MetricsWriter};
use crate::{CredentialStatus, Engine, QuotaStatus, Result, SendingStatus, TenantScope, WindowStatus};

const HOUR: Duration = Duration::from_secs(3600);

/// The horizons that deadlines are counted within, in hours.
const HORIZONS: [(&str, u32); 3] = [("1h", 1), ("6h", 6), ("24h", 24)];

impl Engine {
    pub(super) async fn write_gauges(&self, out: &mut MetricsWriter) -> Result<()> {
        self.write_invoices(out).await?;
        self.write_queues(out).await?;
        self.write_deadlines(out).await?;
        self.write_credentials(out).await?;
        let mut status =
            self.monitoring(&TenantScope::Operator).status_listing(MOST_LISTED, None, None).await?;
        status.backlogs.sort_by_key(|it| Reverse((it.drain_seconds, it.queued)));
        status.backlogs.truncate(MOST_LISTED);
        write_quotas(out, &status.quotas, self.now());
        self.write_status(out, &status);
        Ok(())
    }

    async fn write_invoices(&self, out: &mut MetricsWriter) -> Result<()> {
        let zeros =
            self.channels().flat_map(|channel| State::ALL.iter().map(move |&state| ((channel, state), 0)));
        let mut counts: BTreeMap<_, u64> = zeros.collect();
        for tally in self.read(|_, tx| Ok(tx.tallies(None)?)).await?.iter().filter(|it| !it.lot.copy) {
            *counts.entry((tally.account.channel, tally.state)).or_default() += tally.invoices;
        }
        out.gauge("kwit_invoices", "Invoices in each state.");
        for ((channel, state), count) in &counts {
            out.sample(&[("channel", channel), ("state", state)], count);
        }
        let care = self.care(&TenantScope::Operator).counts(None).await?;
        out.gauge("kwit_care_entries", "What needs a person.");
        care.kinds.iter().for_each(|(kind, count)| out.sample(&[("kind", kind)], count));
        Ok(())
    }

    async fn write_queues(&self, out: &mut MetricsWriter) -> Result<()> {
        let queues = self.read(|_, tx| {
            Ok([
                ("send", tx.send_queue()?),
                ("status", tx.status_queue()?),
                ("receipt", tx.receipt_queue()?),
                ("webhook", tx.webhook_queue()?),
            ])
        });
        let (queues, now) = (queues.await?, self.now());
        out.gauge(
            "kwit_queue_length",
            "What waits to be sent, for a verdict, for a receipt or for a webhook.",
        );
        queues.iter().for_each(|(name, queue)| out.sample(&[("queue", name)], queue.length));
        out.gauge("kwit_queue_age_seconds", "How long the oldest in each queue has waited.");
        for (name, queue) in &queues {
            out.sample(&[("queue", name)], between(queue.waiting_since.unwrap_or(now), now).as_secs());
        }
        Ok(())
    }

    async fn write_deadlines(&self, out: &mut MetricsWriter) -> Result<()> {
        let now = self.now();
        let due = self.read(move |_, tx| Ok(tx.deadlines_until(after(now, HOUR * 24))?)).await?;
        let count = |channel, from: Timestamp, until: Timestamp| -> u64 {
            due.iter().filter(|&&(of, at, _)| of == channel && from < at && at <= until).map(|it| it.2).sum()
        };
        out.gauge("kwit_deadlines_missed", "Undelivered invoices whose legal deadline has passed.");
        self.channels()
            .for_each(|channel| out.sample(&[("channel", &channel)], count(channel, Timestamp::MIN, now)));
        out.gauge("kwit_deadlines_at_risk", "Undelivered invoices whose legal deadline comes within a time.");
        for channel in self.channels() {
            for (within, hours) in HORIZONS {
                out.sample(
                    &[("channel", &channel), ("within", &within)],
                    count(channel, now, after(now, HOUR * hours)),
                );
            }
        }
        let outages = self.outages().await?;
        out.gauge("kwit_announced_outage", "Whether an announced outage with legal effect is running.");
        for channel in self.channels() {
            let mut announced =
                outages.iter().filter(|it| it.channel == channel && it.binding).map(|it| &it.announcement);
            let running = announced.any(|it| it.start <= now && it.end.is_none_or(|end| now < end));
            out.sample(&[("channel", &channel)], u8::from(running));
        }
        Ok(())
    }

    async fn write_credentials(&self, out: &mut MetricsWriter) -> Result<()> {
        let (mut credentials, mut paging) = (Vec::new(), Some(Paging::first(Paging::MAX_LIMIT)));
        while let Some(wanted) = paging {
            let asked = wanted.clone();
            let page = self.read(move |_, tx| Ok(tx.credentials(None, &asked)?)).await?;
            credentials.extend(page.items);
            paging = page.next.map(|cursor| Paging { cursor: Some(cursor), ..wanted });
        }
        out.gauge("kwit_credentials", "Credentials, by what the network last said to them.");
        for status in CredentialStatus::ALL {
            out.sample(&[("status", status)], credentials.iter().filter(|it| it.status == *status).count());
        }
        out.gauge(
            "kwit_credential_expiry_timestamp_seconds",
            "When a credential's first certificate expires.",
        );
        let mut expiring: Vec<_> = credentials.iter().filter_map(|it| Some((it.expires_at?, it))).collect();
        expiring.sort_by_key(|&(at, _)| at);
        for (at, it) in expiring.into_iter().take(MOST_LISTED) {
            out.sample(
                &[("client", &it.client), ("channel", &it.channel), ("credential", &it.id)],
                at.as_second(),
            );
        }
        Ok(())
    }

    fn write_status(&self, out: &mut MetricsWriter, status: &SendingStatus) {
        let circuits =
            self.channels().flat_map(|channel| Access::ALL.iter().map(move |&access| (channel, access)));
        let mut open: BTreeMap<_, u8> =
            circuits.map(|(channel, access)| ((channel, &self.config.egress, access), 0)).collect();
        let (hosts, sellers): (Vec<_>, Vec<_>) = status.breakers.iter().partition(|it| it.seller.is_none());
        open.extend(hosts.iter().map(|it| ((it.channel, &it.egress, it.access), 1)));
        out.gauge("kwit_breaker_open", "Whether a circuit of a network's breaker is open.");
        for ((channel, egress, access), open) in &open {
            out.sample(&[("channel", channel), ("egress", egress), ("access", access)], open);
        }
        out.gauge("kwit_seller_breakers_open", "The open circuits that each hold back one seller.");
        for channel in self.channels() {
            out.sample(&[("channel", &channel)], sellers.iter().filter(|it| it.channel == channel).count());
        }
        out.gauge(
            "kwit_backlog_drain_seconds",
            "The forecast time until a seller's queue has been handed over.",
        );
        for it in &status.backlogs {
            out.sample(
                &[("client", &it.client), ("channel", &it.channel), ("context", &it.seller)],
                it.drain_seconds,
            );
        }
    }
}

fn write_quotas(out: &mut MetricsWriter, quotas: &[QuotaStatus], now: Timestamp) {
    let mut by_window = |name, help, value: fn(&WindowStatus) -> u32| {
        out.gauge(name, help);
        for quota in quotas {
            for window in &quota.windows {
                quota_sample(out, quota, Some(window.seconds), value(window));
            }
        }
    };
    by_window("kwit_quota_limit", "The network's limit in force for a window of so many seconds.", |it| {
        it.limit
    });
    by_window("kwit_quota_usable", "The part of the limit that Kwit allows itself.", |it| it.usable);
    by_window("kwit_quota_used", "The calls that count against the window now.", |it| it.used);

    out.gauge("kwit_quota_pause_seconds", "What is left of a running Retry-After.");
    for quota in quotas {
        quota_sample(out, quota, None, between(now, quota.paused_until.unwrap_or(now)).as_secs());
    }
    out.gauge("kwit_limits_age_seconds", "The time since the network reported its limits for a context.");
    let read = quotas
        .iter()
        .filter_map(|it| Some(((it.channel, it.context.as_deref().unwrap_or_default()), it.limits_read_at?)));
    for ((channel, context), at) in read.collect::<BTreeMap<_, _>>() {
        out.sample(&[("channel", &channel), ("context", &context)], between(at, now).as_secs());
    }
}

fn quota_sample(out: &mut MetricsWriter, it: &QuotaStatus, window: Option<u32>, value: impl Display) {
    let context = it.context.as_deref().unwrap_or_default();
    let mut labels: Vec<(_, &dyn Display)> =
        vec![("channel", &it.channel), ("context", &context), ("egress", &it.egress), ("group", &it.group)];
    labels.extend(window.as_ref().map(|seconds| ("window", seconds as &dyn Display)));
    out.sample(&labels, value);
}
