//! The limiter: it grants each call before it is made, and records how the call ended.

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::{
    Channel,
    breaker::Passage,
    connector::{Answer, Grant, Halt, Limits, Meter, Quota, SubjectLimit},
    quota::{Outlook, Window},
    waits::{after, before, between},
};
use kwit_store::{AccountKey, Claimable, Lease, QuotaName, QuotaRecord, Tx};

use super::LinePass;
use crate::{
    Config, Engine, Error, Result,
    delivery::{CallsUnderWay, restore::RestoreGap},
    monitoring::WaitCause,
};

/// A grant older than this is dropped, since its worker must have been frozen or starved.
const GRANT_LIFE: Duration = Duration::from_secs(10);

/// Waits up to this long, which are those of the one-second window, are slept through.
const SHORT_WAIT: Duration = Duration::from_millis(1100);
const SHORT_WAITS: u32 = 4;
/// The same at a shared quota, where other nodes' calls may get in first.
const SHORT_WAITS_IN_LINE: u32 = 32;

/// Grants are kept at least this long, in case limits that are read later have a longer window.
const LOG_KEPT: Duration = Duration::from_secs(3600);

const MAX_PAUSE_JITTER: Duration = Duration::from_secs(2);

/// The quota port for one network.
#[derive(Clone)]
pub(crate) struct Limiter {
    pub engine: Engine,
    pub channel: Channel,
    /// Whose calls they are, for the breaker.
    pub account: Option<AccountKey>,
    /// A worker that has lost its lease gets no more grants.
    pub lease: Option<Lease>,
    /// Only a turn can be sent to the line.
    pub line_pass: Option<LinePass>,
    pub calls: Option<CallsUnderWay>,
}

/// The limiter's answer to a request for a grant.
pub(crate) enum GrantDecision {
    Granted(Grant),
    WaitUntil(Timestamp),
}

impl Limiter {
    pub fn unleased(engine: &Engine, channel: Channel) -> Self {
        Self { engine: engine.clone(), channel, account: None, lease: None, line_pass: None, calls: None }
    }

    /// Takes a grant within the caller's transaction.
    pub fn take_in(&self, tx: &mut Tx<'_>, meter: Meter) -> Result<GrantDecision> {
        let (now, line_pass) = (tx.now(), self.line_pass.as_ref().filter(|_| meter.is_shared()));
        if let Some(line_pass) = line_pass.filter(|it| !it.is_admitted() && !meter.skips_line) {
            let anyone = Claimable { egress: self.engine.config.egress.clone(), ..Claimable::default() };
            if tx.has_line(self.channel, &anyone)? {
                self.count_wait(WaitCause::Quota);
                line_pass.turn_away();
                return Ok(GrantDecision::WaitUntil(now));
            }
        }

        let quota = tx.lock_quota(&self.quota_name(&meter), meter.published)?;
        let outlook = outlook(&self.engine, tx, &quota)?;
        if let Some(line_pass) = line_pass
            && let Some(until) = line_pass.wait_for_share(self, tx, quota.key, &outlook)?
        {
            self.count_wait(WaitCause::Quota);
            return Ok(GrantDecision::WaitUntil(until));
        }
        if !outlook.is_open() {
            let until = outlook.next_call();
            self.count_wait(if outlook.paused_until.is_some() { WaitCause::Pause } else { WaitCause::Quota });
            if let Some(line_pass) = line_pass.filter(|_| between(now, until) > SHORT_WAIT) {
                self.engine.lines.front(self.channel).close_for(between(now, until));
                // A pause may last for hours, and `retry.budget` must be looked at meanwhile.
                if outlook.paused_until.is_none() {
                    line_pass.turn_away();
                }
            }
            return Ok(GrantDecision::WaitUntil(until));
        }
        if let Passage::Held(_, until) = self.pass_breaker(tx, &meter)? {
            self.count_wait(WaitCause::Breaker);
            return Ok(GrantDecision::WaitUntil(until));
        }

        line_pass.into_iter().for_each(LinePass::let_in);
        self.alert_on_grant(tx, &meter, &outlook)?;
        let answered_by = after(now, longest_call(&self.engine.config));
        let client = line_pass.map(|it| &it.client);
        let entry = longest(&outlook.windows)
            .map(|window| tx.add_grant(quota.key, client, answered_by, before(now, window.max(LOG_KEPT))));
        let entry = entry.transpose()?;
        self.calls.iter().for_each(CallsUnderWay::begin);
        Ok(GrantDecision::Granted(Grant { meter, entry, subject_entry: None, granted_at: now }))
    }

    /// Sleeps until `until` if that is soon, and says whether it did.
    pub async fn slept_until(&self, until: Timestamp, round: u32) -> bool {
        let wait = self.short_wait(until).filter(|_| round < SHORT_WAITS);
        if let Some(wait) = wait {
            tokio::time::sleep(wait).await;
        }
        wait.is_some()
    }

    fn short_wait(&self, until: Timestamp) -> Option<Duration> {
        let is_turned_away = self.line_pass.as_ref().is_some_and(LinePass::is_turned_away);
        Some(between(self.engine.now(), until)).filter(|&wait| wait <= SHORT_WAIT && !is_turned_away)
    }

    pub fn count_wait(&self, cause: WaitCause) {
        self.engine.counters.call_delayed(self.channel, cause);
    }

    async fn wait_for_grant(&self, meter: Meter, limit: Option<SubjectLimit>) -> Result<Grant, Halt> {
        let (front, mut held) = (self.engine.lines.front(self.channel), None);
        let mut round = 0;
        loop {
            let (limiter, asked, limit) = (self.clone(), meter.clone(), limit.clone());
            let decision = self.engine.write(move |_, tx| {
                limiter.lease.map_or(Ok(()), |lease| tx.check_lease(lease))?;
                match limit {
                    Some(limit) => limiter.take_for_subject_in(tx, asked, &limit),
                    None => limiter.take_in(tx, asked),
                }
            });
            let until = match decision.await? {
                GrantDecision::Granted(grant) => return Ok(grant),
                GrantDecision::WaitUntil(until) => until,
            };
            let most = if meter.is_shared() { SHORT_WAITS_IN_LINE } else { SHORT_WAITS };
            if self.short_wait(until).is_none() || round >= most {
                return Err(Halt::WaitUntil(until));
            }
            if meter.is_shared() && held.is_none() {
                let place = match &self.line_pass {
                    Some(turn) => {
                        turn.wait(&self.engine, self.channel, meter.skips_line).map(|it| (it, None))
                    }
                    None => Ok((None, front.visitors.acquire().await.ok())),
                };
                let Ok(place) = place else { return Err(Halt::WaitUntil(self.engine.now())) };
                let client = self.line_pass.as_ref().map(|turn| turn.client.clone());
                held = Some((place, front.first.acquire(client, 1).await));
            }
            tokio::time::sleep(between(self.engine.now(), until)).await;
            round += 1;
        }
    }

    fn quota_name(&self, meter: &Meter) -> QuotaName {
        QuotaName {
            channel: self.channel,
            context: meter.context.clone(),
            egress: self.engine.config.egress.clone(),
            group: meter.group.to_owned(),
        }
    }

    fn settle_in(&self, tx: &mut Tx<'_>, grant: &Grant, answer: Answer) -> Result<Option<Timestamp>> {
        let now = tx.now();
        let mut pause = None;
        if let Answer::Throttled(retry_after) = answer {
            let quota = tx.lock_quota(&self.quota_name(&grant.meter), grant.meter.published)?;
            let until = after(
                after(now, retry_after),
                MAX_PAUSE_JITTER.min(retry_after / 10).mul_f64(self.engine.jitter()),
            );
            let until = quota.paused_until.map_or(until, |earlier| earlier.max(until));
            tx.pause_quota(quota.key, until)?;
            tx.doubt_network_limits(self.channel, &grant.meter.context)?;
            self.alert_on_429(tx, &grant.meter, retry_after)?;
            pause = Some(until);
        }
        if let (Some(entry), Answer::Unreachable | Answer::Throttled(_) | Answer::ShutOut) =
            (grant.subject_entry, answer)
        {
            tx.drop_subject_call(entry)?;
        }
        match (grant.entry, answer) {
            // The request may yet arrive, so it stays counted at the latest time at which it could.
            (None, _) | (_, Answer::Silence) => {}
            (Some(entry), Answer::Unreachable) => tx.return_grant(entry)?,
            (Some(entry), _) => tx.answer_grant(entry)?,
        }

        self.update_breaker(tx, &grant.meter, answer)?;
        Ok(pause)
    }
}

#[async_trait]
impl Quota for Limiter {
    async fn take(&self, meter: Meter) -> Result<Grant, Halt> {
        self.wait_for_grant(meter, None).await
    }

    async fn take_for_subject(&self, meter: Meter, limit: SubjectLimit) -> Result<Grant, Halt> {
        self.wait_for_grant(meter, Some(limit)).await
    }

    async fn pause_subject(&self, limit: &SubjectLimit, until: Timestamp) -> Result<(), Halt> {
        let name = self.subject_limit_name(limit);
        Ok(self.engine.write(move |_, tx| Ok(tx.add_subject_call(&name, None, until).map(drop)?)).await?)
    }

    async fn confirm(&self, grant: &Grant) -> Result<(), Halt> {
        let name = self.quota_name(&grant.meter);
        let pause =
            self.engine.read(move |_, tx| Ok(tx.quota(&name)?.and_then(|quota| quota.paused_until))).await?;
        let now = self.engine.now();
        let pause = pause.filter(|&until| until > now);
        if pause.is_none() && between(grant.granted_at, now) <= GRANT_LIFE {
            return Ok(());
        }
        self.calls.iter().for_each(CallsUnderWay::end);
        if let Some(entry) = grant.entry {
            self.engine.write(move |_, tx| Ok(tx.return_grant(entry)?)).await?;
        }
        if let Some(entry) = grant.subject_entry {
            self.engine.write(move |_, tx| Ok(tx.drop_subject_call(entry)?)).await?;
        }
        Err(pause.map_or(Halt::WaitUntil(now), Halt::Throttled))
    }

    async fn settle(&self, grant: Grant, answer: Answer) -> Option<Timestamp> {
        let limiter = self.clone();
        self.calls.iter().for_each(CallsUnderWay::end);
        self.engine.counters.call_ended(self.channel, &grant.meter, answer);
        if let Answer::Throttled(wait) = answer {
            let Meter { context, group, .. } = &grant.meter;
            tracing::warn!(channel = %self.channel, context, group, retry_after = wait.as_secs(), "429");
        }
        let settled = self.engine.write(move |_, tx| limiter.settle_in(tx, &grant, answer)).await;
        settled.unwrap_or_else(|error| {
            tracing::warn!(%error, "a call's end could not be stored");
            match answer {
                Answer::Throttled(wait) => Some(after(self.engine.now(), wait)),
                _ => None,
            }
        })
    }

    async fn outlook(&self, meter: &Meter) -> Result<Outlook, Halt> {
        let (name, published) = (self.quota_name(meter), meter.published.to_vec());
        let (limiter, meter) = (self.clone(), meter.clone());
        let outlook = self.engine.read(move |engine, tx| {
            let unused = QuotaRecord { key: 0, name, published, paused_until: None };
            let quota = tx.quota(&unused.name)?.unwrap_or(unused);
            let mut outlook = outlook(engine, tx, &quota)?;
            if let Passage::Held(_, until) = limiter.look_at_breaker(tx, &meter)? {
                outlook.paused_until = outlook.paused_until.max(Some(until));
            }
            Ok(outlook)
        });
        Ok(outlook.await?)
    }

    async fn set_limits(&self, context: &str, limits: Limits) -> Result<(), Halt> {
        let (channel, context) = (self.channel, context.to_owned());
        Ok(self.engine.write(move |_, tx| Ok(tx.set_network_limits(channel, &context, &limits)?)).await?)
    }

    async fn limits_read_at(&self, context: &str) -> Result<Option<Timestamp>, Halt> {
        let (channel, context) = (self.channel, context.to_owned());
        let read = self.engine.read(move |_, tx| Ok(tx.network_limits_read(channel, &context)?)).await?;
        Ok(read.and_then(|(at, doubted)| (!doubted).then_some(at)))
    }
}

/// The limits in force, before headroom: the network's own, or else the published ones.
pub(crate) fn limits(tx: &mut Tx<'_>, quota: &QuotaRecord) -> Result<Vec<Window>> {
    let reported = tx.network_limits(quota.name.channel, &quota.name.context)?.remove(&quota.name.group);
    Ok(reported.unwrap_or_else(|| quota.published.clone()))
}

pub(crate) fn outlook(engine: &Engine, tx: &mut Tx<'_>, quota: &QuotaRecord) -> Result<Outlook> {
    let now = tx.now();
    let windows: Vec<_> =
        limits(tx, quota)?.iter().map(|window| window.less(engine.config.headroom)).collect();
    let (gap, answered) = match longest(&windows) {
        Some(window) => (RestoreGap::read(tx)?, tx.answered_since(quota.key, before(now, window))?),
        None => Default::default(),
    };
    Ok(gap.outlook(now, windows, answered, quota.paused_until))
}

/// From a grant to the last moment at which its call may reach the network.
pub(crate) fn longest_call(config: &Config) -> Duration {
    GRANT_LIFE + config.network_timeout + config.lease
}

pub(crate) fn longest(windows: &[Window]) -> Option<Duration> {
    windows.iter().map(|window| window.length()).max()
}

/// A connector learns only that it must stop. The cause is logged here, once.
impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        tracing::warn!(%error, "a turn was interrupted");
        Self::Interrupted
    }
}
