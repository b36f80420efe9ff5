//! Alerts about states that last: credentials, backlogs and verdicts that do not come.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use kwit_core::{
    State,
    connector::Lot,
    waits::{after, before, between},
};
use kwit_store::{
    AccountName, AlertKind, AlertSubject, Credential, CredentialStatus, ReplacementStatus, Tally, Tx,
};

use super::{NewAlert, count_of_invoices};
use crate::{Engine, Result, quota::Limiter};

const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(24 * 3600);

/// A certificate is warned of this many days before its expiry.
const EXPIRY_DAYS: [u32; 4] = [0, 1, 7, 30];
const EARLIEST_EXPIRY_WARNING: Duration = DAY.saturating_mul(30);

/// One slow shipment is no queue; this many, each waiting this long, are.
const SLOW_SHIPMENTS: u32 = 3;
const SLOW_VERDICT: Duration = Duration::from_secs(300);

/// Counting a backlog by deadline reads all of it, so the next count waits this long for each invoice.
const RECOUNT_REST: Duration = Duration::from_millis(1);

/// When each account's backlog may next be counted.
#[derive(Default)]
pub(crate) struct Recounts(BTreeMap<AccountName, Timestamp>);

/// A condition that is true now. Its alert is raised again after `interval` if it is still true.
struct Condition {
    name: String,
    interval: Duration,
    alert: NewAlert,
}

impl Engine {
    pub(crate) async fn alert_on_conditions(&self, recounts: &mut Recounts) -> Result<()> {
        recounts.0.retain(|_, at| *at > self.now());
        let seen = self.read(|_, tx| {
            let credentials = tx.credentials_needing_care(None, after(tx.now(), EARLIEST_EXPIRY_WARNING))?;
            let slow = tx.accounts_awaiting_verdicts(before(tx.now(), SLOW_VERDICT), SLOW_SHIPMENTS)?;
            Ok((credentials, tx.credentials_with_replacement()?, slow, tx.tallies(None)?))
        });
        let (credentials, replaced, slow, tallies) = seen.await?;

        let mut conditions: Vec<_> =
            credentials.iter().flat_map(|it| [cause(it), expiry(it, self.now())]).flatten().collect();
        conditions.extend(replaced.iter().filter_map(|it| failed_replacement(it, self.now())));
        for tallies in tallies.chunk_by(|one, other| one.account == other.account) {
            let name = &tallies[0].account;
            if !recounts.0.contains_key(name) {
                conditions.extend(self.backlog_at_risk(name, tallies, recounts).await?);
            }
            conditions.extend(slow.contains(name).then(|| status_queue(name, tallies)).flatten());
        }
        if conditions.is_empty() {
            return Ok(());
        }

        let news = self.read(move |_, tx| {
            let mut news = Vec::new();
            for condition in conditions {
                if !tx.sign_is_known(&condition.name)? {
                    news.push(condition);
                }
            }
            Ok(news)
        });
        for Condition { name, interval, alert } in news.await? {
            self.change(move |engine, tx| engine.raise_once(tx, &name, interval, alert)).await?;
        }
        Ok(())
    }

    /// Each later reading of the list meets the same gap, so its alert is raised only once within
    /// `interval`.
    pub(crate) fn alert_on_missed_statuses(
        &self,
        tx: &mut Tx<'_>,
        name: &AccountName,
        at: Timestamp,
        interval: Duration,
    ) -> Result<()> {
        let message = format!(
            "The network may have more statuses from {at:.0} than it can list, so some about invoices of {} may be missing.",
            name.seller
        );
        let alert = NewAlert { kind: AlertKind::StatusesMissed, message, about: subject(name) };
        self.raise_once(tx, &format!("statuses {} {at}", label(name)), interval, alert)
    }

    /// The queue goes by deadline, so each deadline is tried against all that is due by it.
    async fn backlog_at_risk(
        &self,
        name: &AccountName,
        tallies: &[Tally],
        recounts: &mut Recounts,
    ) -> Result<Option<Condition>> {
        let queued = tallies.iter().filter(|it| it.state == State::Queued).map(|it| (it.lot, it.invoices));
        let Some(drained_at) = self.drained_at(name, &queued.collect::<Vec<_>>()).await else {
            return Ok(None);
        };
        let account = name.clone();
        let due = self.read(move |_, tx| Ok(tx.queued_by_deadline(&account, drained_at)?)).await?;
        let counted = due.iter().map(|it| it.2).sum::<u64>().try_into().unwrap_or(u32::MAX);
        recounts.0.insert(name.clone(), after(self.now(), RECOUNT_REST * counted));

        let mut ahead = BTreeMap::<Lot, u64>::new();
        for cohort in due.chunk_by(|one, other| one.0 == other.0) {
            cohort.iter().for_each(|&(_, lot, count)| *ahead.entry(lot).or_default() += count);
            let (deadline, waiting) = (cohort[0].0, Vec::from_iter(ahead.clone()));
            if deadline <= self.now() {
                continue;
            }
            if let Some(done_at) = self.drained_at(name, &waiting).await.filter(|&at| at >= deadline) {
                let count = ahead.values().sum();
                let message = format!(
                    "Within the network's limits, sending {} of {} takes until {done_at:.0}, past the deadline at {deadline}.",
                    count_of_invoices(count),
                    name.seller,
                );
                let about = AlertSubject { count, deadline_at: Some(deadline), ..subject(name) };
                let alert = NewAlert { kind: AlertKind::BacklogAtRisk, message, about };
                return Ok(Some(Condition {
                    name: format!("backlog {} {deadline}", label(name)),
                    interval: HOUR * 6,
                    alert,
                }));
            }
        }
        Ok(None)
    }

    /// `None` if nothing waits or no forecast can be had, which must not silence other alerts.
    async fn drained_at(&self, name: &AccountName, waiting: &[(Lot, u64)]) -> Option<Timestamp> {
        let connector = self.connector(name.channel).ok().filter(|_| !waiting.is_empty())?;
        connector.forecast(&name.seller, &Limiter::unleased(self, name.channel), waiting).await.ok()
    }
}

fn cause(it: &Credential) -> Option<Condition> {
    let problem = it.problem.as_ref().filter(|_| it.status == CredentialStatus::Refused)?;
    let message = format!("The network refuses the credential for {}. {}", it.seller, problem.message);
    let about =
        AlertSubject { code: Some(problem.code.clone()), credential: Some(it.id), ..subject(&it.account()) };
    Some(Condition {
        name: format!("refused {} {} {}", it.id, it.version, it.updated_at),
        interval: DAY,
        alert: NewAlert { kind: AlertKind::CredentialRefused, message, about },
    })
}

fn failed_replacement(it: &Credential, now: Timestamp) -> Option<Condition> {
    let replacement = it.replacement.as_ref()?;
    let fate = match replacement.status {
        ReplacementStatus::Refused => "is refused",
        ReplacementStatus::Pending if between(replacement.since, now) >= DAY => {
            "has gone untested for over a day"
        }
        ReplacementStatus::Pending => return None,
    };
    let problem = &replacement.problem;
    let message = format!(
        "The new login for {} {fate}, so the old one is still in use. {}",
        it.seller, problem.message
    );
    let about =
        AlertSubject { code: Some(problem.code.clone()), credential: Some(it.id), ..subject(&it.account()) };
    Some(Condition {
        name: format!("replacement {} {} {}", it.id, replacement.since, replacement.status),
        interval: DAY,
        alert: NewAlert { kind: AlertKind::ReplacementFailed, message, about },
    })
}

fn expiry(it: &Credential, now: Timestamp) -> Option<Condition> {
    // A borrowed certificate is renewed once, by its lender.
    let expires_at = it.expires_at.filter(|_| it.uses.is_none())?;
    let days = EXPIRY_DAYS.into_iter().find(|&days| between(now, expires_at) <= DAY * days)?;
    let verb = if days == 0 { "expired" } else { "expires" };
    let message =
        format!("The certificate or login of the credential for {} {verb} at {expires_at:.0}.", it.seller);
    let about =
        AlertSubject { deadline_at: Some(expires_at), credential: Some(it.id), ..subject(&it.account()) };
    Some(Condition {
        name: format!("expiry {} {expires_at} {days}", it.id),
        interval: EARLIEST_EXPIRY_WARNING,
        alert: NewAlert { kind: AlertKind::CredentialExpiring, message, about },
    })
}

fn status_queue(name: &AccountName, tallies: &[Tally]) -> Option<Condition> {
    let undecided = tallies.iter().filter(|it| it.state.is_under_way() && it.state != State::Queued);
    let count = Some(undecided.map(|it| it.invoices).sum()).filter(|&count| count > 0)?;
    let message = format!(
        "Verdicts are piling up: the network has not decided on {} of {}.",
        count_of_invoices(count),
        name.seller
    );
    let about = AlertSubject { count, ..subject(name) };
    let alert = NewAlert { kind: AlertKind::StatusQueueGrowing, message, about };
    Some(Condition { name: format!("verdicts {}", label(name)), interval: HOUR * 6, alert })
}

fn subject(name: &AccountName) -> AlertSubject {
    let AccountName { client, channel, seller } = name.clone();
    AlertSubject { client: Some(client), channel: Some(channel), seller: Some(seller), ..Default::default() }
}

fn label(name: &AccountName) -> String {
    format!("{} {} {}", name.client, name.channel, name.seller)
}
