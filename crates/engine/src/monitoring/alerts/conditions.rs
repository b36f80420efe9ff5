//! Alerts about states that last, such as those of credentials.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::waits::{after, between};
use kwit_store::{
    AccountName, AlertKind, AlertSubject, CopyTrouble, Credential, CredentialStatus, Enrollment,
    EnrollmentStatus, ReplacementStatus, ResponseTrouble, Tx,
};

use super::{NewAlert, Recounts};
use crate::{
    Engine, Result,
    tenants::{EXPIRY_WARNING, NO_LOGIN_YET},
};

const DAY: Duration = Duration::from_secs(24 * 3600);

/// A certificate is warned of this many days before its expiry.
const EXPIRY_DAYS: [u32; 4] = [0, 1, 7, 30];

/// A condition that is true now. Its alert is raised again after `interval` if it is still true.
pub(super) struct Condition {
    pub name: String,
    pub interval: Duration,
    pub alert: NewAlert,
}

impl Engine {
    pub(crate) async fn alert_on_conditions(&self, recounts: &mut Recounts) -> Result<()> {
        let seen = self.read(|_, tx| {
            let credentials = tx.credentials_needing_care(None, after(tx.now(), EXPIRY_WARNING))?;
            Ok((credentials, tx.credentials_with_replacement()?, tx.credentials_with_enrollment()?))
        });
        let (credentials, replaced, enrolling) = seen.await?;

        let mut conditions: Vec<_> = credentials
            .iter()
            .flat_map(|it| [cause(it), expiry(it, self.now(), self.renewal_advice(it))])
            .flatten()
            .collect();
        conditions.extend(replaced.iter().filter_map(|it| failed_replacement(it, self.now())));
        conditions.extend(enrolling.iter().filter_map(|it| failed_enrollment(it, self.now())));
        conditions.extend(self.backlog_conditions(recounts).await?);
        conditions.extend(
            self.read(|_, tx| Ok(tx.response_troubles(None)?)).await?.into_iter().map(stuck_responses),
        );
        conditions
            .extend(self.read(|_, tx| Ok(tx.copy_troubles(None)?)).await?.into_iter().map(stuck_copies));
        if conditions.is_empty() {
            return Ok(());
        }

        let news = self.read(move |_, tx| {
            let known = tx.known_signs(&conditions.iter().map(|it| it.name.as_str()).collect::<Vec<_>>())?;
            conditions.retain(|it| !known.contains(&it.name));
            Ok(conditions)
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
}

fn cause(it: &Credential) -> Option<Condition> {
    let problem = it
        .problem
        .as_ref()
        .filter(|problem| it.status == CredentialStatus::Refused && problem.code != NO_LOGIN_YET)?;
    let message = format!("The network refuses the credential for {}. {}", it.seller, problem.message);
    let about =
        AlertSubject { code: Some(problem.code.clone()), credential: Some(it.id), ..subject(&it.account()) };
    Some(Condition {
        name: format!("refused {} {} {}", it.id, it.version, it.updated_at),
        interval: DAY,
        alert: NewAlert { kind: AlertKind::CredentialRefused, message, about },
    })
}

/// Those that enter the care list in one hour share an alert.
fn stuck_responses(ResponseTrouble { client, channel, code, count, latest }: ResponseTrouble) -> Condition {
    let name = format!("responses {client} {channel:?} {code} {}", latest.as_second() / 3600);
    let message = format!(
        "Answers or payments that have not got through are on the care list: {count}, with the cause {code}."
    );
    let about = AlertSubject { client: Some(client), channel, code: Some(code), count, ..Default::default() };
    Condition { name, interval: DAY, alert: NewAlert { kind: AlertKind::CareNeeded, message, about } }
}

/// Likewise.
fn stuck_copies(CopyTrouble { client, code, count, latest }: CopyTrouble) -> Condition {
    let name = format!("copies {client} {code} {}", latest.as_second() / 3600);
    let message = format!(
        "Copies that have not reached their buyers are on the care list: {count}, with the cause {code}."
    );
    let about = AlertSubject { client: Some(client), code: Some(code), count, ..Default::default() };
    Condition { name, interval: DAY, alert: NewAlert { kind: AlertKind::CareNeeded, message, about } }
}

fn failed_replacement(it: &Credential, now: Timestamp) -> Option<Condition> {
    let replacement = it.replacement.as_ref()?;
    let fate = match replacement.status {
        ReplacementStatus::Refused => "is refused",
        ReplacementStatus::Pending if between(replacement.since, now) >= DAY => {
            "has been waiting for over a day"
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

fn failed_enrollment(it: &Credential, now: Timestamp) -> Option<Condition> {
    let is_stuck = |it: &&Enrollment| it.status == EnrollmentStatus::Refused || between(it.since, now) >= DAY;
    let Enrollment { problem, since, status, .. } = it.enrollment.as_ref().filter(is_stuck)?;
    let cause = problem.as_ref().map_or("It has been awaited for over a day.", |it| &it.message);
    let message = format!("Kwit has not got a new certificate for {} into use. {cause}", it.seller);
    let code = problem.as_ref().map(|it| it.code.clone());
    let about =
        AlertSubject { code, credential: Some(it.id), deadline_at: it.expires_at, ..subject(&it.account()) };
    Some(Condition {
        name: format!("enrollment {} {since} {status}", it.id),
        interval: DAY,
        alert: NewAlert { kind: AlertKind::EnrollmentFailed, message, about },
    })
}

fn expiry(it: &Credential, now: Timestamp, advice: &str) -> Option<Condition> {
    // A borrowed certificate is renewed once, by its lender.
    let expires_at = it.expires_at.filter(|_| it.uses.is_none())?;
    let days = EXPIRY_DAYS.into_iter().find(|&days| between(now, expires_at) <= DAY * days)?;
    let verb = if days == 0 { "expired" } else { "expires" };
    let message = format!(
        "The certificate or login of the credential for {} {verb} at {expires_at:.0}. {advice}",
        it.seller
    );
    let about =
        AlertSubject { deadline_at: Some(expires_at), credential: Some(it.id), ..subject(&it.account()) };
    Some(Condition {
        name: format!("expiry {} {expires_at} {days}", it.id),
        interval: EXPIRY_WARNING,
        alert: NewAlert { kind: AlertKind::CredentialExpiring, message, about },
    })
}

pub(super) fn subject(name: &AccountName) -> AlertSubject {
    let AccountName { client, channel, seller } = name.clone();
    AlertSubject { client: Some(client), channel: Some(channel), seller: Some(seller), ..Default::default() }
}

pub(super) fn label(name: &AccountName) -> String {
    format!("{} {} {}", name.client, name.channel, name.seller)
}
