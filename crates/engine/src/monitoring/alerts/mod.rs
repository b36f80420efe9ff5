//! Alerts: stored, published as `alert.raised`, and mailed.
//!
//! They have three sources. `invoices` tells of deadlines and of the care list, in groups.
//! `conditions` looks for states that last, such as a credential near its expiry or the `backlogs`.
//! `calls` is told by the limiter as things happen. An alert commits with the note that it has been
//! raised, so it is raised once however many nodes look.

mod backlogs;
mod calls;
mod conditions;
mod invoices;
mod mail;
mod mail_text;
mod meaning;

use std::time::Duration;

use kwit_core::Id;
use kwit_store::{Alert, AlertFilter, AlertKind, AlertSeverity, AlertSubject, Page, Paging, Tx};

pub(crate) use self::backlogs::Recounts;
pub use self::mail::TestMail;
use super::Monitoring;
use crate::{Engine, Result};

/// An alert that has not been raised yet.
pub(crate) struct NewAlert {
    pub kind: AlertKind,
    pub message: String,
    pub about: AlertSubject,
}

impl Monitoring<'_> {
    /// Newest first.
    pub async fn alerts(self, mut filter: AlertFilter, paging: Paging) -> Result<Page<Alert>> {
        filter.client = self.tenant.narrow(filter.client)?;
        self.engine.read(move |_, tx| Ok(tx.alerts(&filter, &paging)?)).await
    }
}

impl Engine {
    pub(crate) fn raise(&self, tx: &mut Tx<'_>, alert: NewAlert) -> Result<()> {
        let (NewAlert { kind, message, about }, now) = (alert, tx.now());
        let (id, (severity, next_step)) = (Id::new(now, &*self.random), advice(kind));
        let client = about.client.as_ref().map(|client| client.as_str());
        tracing::warn!(alert = %id, %kind, client, code = about.code, invoices = about.count, "alert raised");
        let next_step = next_step.to_owned();
        let alert = Alert { id, kind, severity, message, next_step, about, raised_at: now };
        let key = tx.add_alert(&alert)?;
        self.plan_alert_mails(tx, &alert, key)
    }

    /// Raises the alert, unless one has been raised under this name within `interval`.
    pub(crate) fn raise_once(
        &self,
        tx: &mut Tx<'_>,
        name: &str,
        interval: Duration,
        alert: NewAlert,
    ) -> Result<()> {
        // The condition may have been seen just before its client was erased.
        if let Some(client) = &alert.about.client
            && !tx.has_client(client)?
        {
            return Ok(());
        }
        if tx.count_occurrence(name, interval)? == 1 { self.raise(tx, alert) } else { Ok(()) }
    }
}

fn advice(kind: AlertKind) -> (AlertSeverity, &'static str) {
    use AlertSeverity::{Critical, Warning};
    match kind {
        AlertKind::DeadlineHalf => (Warning, "Check the care list and the limits for what holds them back."),
        AlertKind::DeadlineNear => {
            (Critical, "Act now: check the care list, the limits and the announced outages.")
        }
        AlertKind::DeadlinePassed => {
            (Critical, "They are on the care list, with what to do. Kwit still sends all that it can.")
        }
        AlertKind::CareNeeded => {
            (Critical, "Open the care list, which gives each one's cause and next step.")
        }
        AlertKind::BacklogAtRisk => {
            (Critical, "Hand large volumes in with the mode `auto`, or ask the network for higher limits.")
        }
        AlertKind::QuotaFilling => (
            Warning,
            "Nothing is lost: once it is full, calls wait their turn. Check the backlog's time to drain.",
        ),
        AlertKind::Throttled => (
            Warning,
            "Kwit waits as it is told. Look for other software that uses this quota, or raise `quota.headroom`.",
        ),
        AlertKind::StatusQueueGrowing => {
            (Warning, "Kwit keeps asking. Check the announced outages, and do not file them another way.")
        }
        AlertKind::StatusesMissed => (
            Critical,
            "Look at the network for invoices that were refused or rejected at that time. Kwit may still show them as accepted.",
        ),
        AlertKind::BreakerOpen => (
            Warning,
            "Check the network's status, this host's connection and the waiting invoices' `problem`. Kwit goes on by itself once it answers.",
        ),
        AlertKind::CredentialRefused => {
            (Critical, "Replace the credential, or mend it at the network and test it. Its invoices then go.")
        }
        AlertKind::CredentialExpiring => {
            (Warning, "Renew it before then. Once a login has ended, its invoices are blocked.")
        }
        AlertKind::EnrollmentFailed => {
            (Warning, "Open the credential, whose `enrollment` gives the cause and the next step.")
        }
        AlertKind::ReplacementFailed => (
            Warning,
            "Mend the cause and test the credential, give it another login, or discard the replacement.",
        ),
        AlertKind::InboxIncomplete => {
            (Warning, "Open the inbox, whose sync gives the cause and the next step. Sending is not held up.")
        }
        AlertKind::FiledElsewhere => (
            Warning,
            "Open the month's report, and find out who issued them. If the client also uses other software, set its `other_software`.",
        ),
        AlertKind::CatchUpFailed => (
            Warning,
            "Run `kwit stripe catch-up`, which gives the cause. Until it works, an invoice whose event was missed is not filed.",
        ),
        AlertKind::AlertMailFailed => {
            (Warning, "Mend the relay or the address, and send a test from the page of alerts.")
        }
        AlertKind::WebhookDisabled => {
            (Warning, "Mend the receiver and enable the webhook. It is then sent what it has missed.")
        }
    }
}

/// Such as `1 invoice` or `20 invoices`.
pub(crate) fn count_of_invoices(count: u64) -> String {
    format!("{count} invoice{}", if count == 1 { "" } else { "s" })
}
