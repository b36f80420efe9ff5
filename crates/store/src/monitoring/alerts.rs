//! Alerts, and the memory that keeps each from being raised twice.

use std::{collections::BTreeSet, time::Duration};

use jiff::Timestamp;
use kwit_core::{Channel, ClientId, Id, InvoiceId, TaxId, waits::after, words};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    EventKind, Page, Paging, Result, Tx,
    db::{Json, List},
    webhooks::of_client,
};

words! {
    /// What an alert warns of.
    pub enum AlertKind {
        /// Half the time from the start of the issue day to the deadline is gone.
        DeadlineHalf = "deadline_half",
        /// Four fifths of it are gone.
        DeadlineNear = "deadline_near",
        DeadlinePassed = "deadline_passed",
        /// Invoices have entered the care list.
        CareNeeded = "care_needed",
        /// A backlog is forecast to miss its deadline.
        BacklogAtRisk = "backlog_at_risk",
        /// An hourly quota is trending to full.
        QuotaFilling = "quota_filling",
        /// A `Retry-After` was long, or one of several.
        Throttled = "throttled",
        /// Shipments are piling up without verdicts.
        StatusQueueGrowing = "status_queue_growing",
        /// The network cannot list all the statuses of some instant.
        StatusesMissed = "statuses_missed",
        BreakerOpen = "breaker_open",
        CredentialRefused = "credential_refused",
        CredentialExpiring = "credential_expiring",
        /// A credential's new login is refused, or has been waiting for a day. The old one is still in use.
        ReplacementFailed = "replacement_failed",
        /// A certificate cannot be obtained or renewed, or has been awaited for a day.
        EnrollmentFailed = "enrollment_failed",
        /// A sync is stalled, or has had to leave invoices out.
        InboxIncomplete = "inbox_incomplete",
        /// The network holds invoices under a seller that Kwit did not send.
        FiledElsewhere = "filed_elsewhere",
        /// A billing system cannot be asked for the documents whose events were missed.
        CatchUpFailed = "catch_up_failed",
        /// A receiver answered 410.
        WebhookDisabled = "webhook_disabled",
        /// Alerts could not be mailed to an address.
        AlertMailFailed = "alert_mail_failed",
    }
}
stored_as_text!(AlertKind);

words! {
    /// How soon a person should look.
    pub enum AlertSeverity {
        Warning = "warning",
        Critical = "critical",
    }
}

/// Something that a person should know of.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Alert {
    pub id: Id,
    pub kind: AlertKind,
    pub severity: AlertSeverity,
    pub message: String,
    pub next_step: String,
    #[serde(flatten)]
    pub about: AlertSubject,
    pub raised_at: Timestamp,
}

/// What an alert is about. A field that does not apply is null or empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct AlertSubject {
    /// Null for what concerns the whole installation. Such an alert is listed under `local`.
    pub client: Option<ClientId>,
    pub channel: Option<Channel>,
    pub seller: Option<TaxId>,
    /// The problem's code or, for a quota, its group.
    pub code: Option<String>,
    /// How many invoices it tells of.
    pub count: u64,
    /// The first few of them.
    pub invoices: Vec<InvoiceId>,
    /// The earliest of their deadlines, or a credential's expiry.
    pub deadline_at: Option<Timestamp>,
    pub credential: Option<Id>,
}

/// Which alerts a list shows.
#[derive(Debug, Clone, Default)]
pub struct AlertFilter {
    pub client: Option<ClientId>,
    pub kind: Option<AlertKind>,
}

/// Invoices that have one thing to be said of them.
#[derive(Debug, Clone)]
pub struct AlertGroup {
    pub name: String,
    /// Those that have not been told of yet.
    pub gathered: Option<(AlertKind, AlertSubject)>,
    /// How many alerts it has had without a long pause between them.
    pub raised: u32,
    pub quiet_until: Timestamp,
}

impl Tx<'_> {
    /// Stores the alert and its event, and gives its key.
    pub fn add_alert(&mut self, alert: &Alert) -> Result<i64> {
        let client = alert.about.client.clone().unwrap_or_else(ClientId::local);
        let key = self.sure_value(
            "INSERT INTO alerts (client, kind, raised_at, alert) VALUES (?1, ?2, ?3, ?4) RETURNING key",
            params![client, alert.kind, alert.raised_at, Json(alert)],
        )?;
        self.publish(alert.id.to_string(), Some(&client), EventKind::AlertRaised, alert).map(|()| key)
    }

    /// Newest first.
    pub fn alerts(&mut self, filter: &AlertFilter, paging: &Paging) -> Result<Page<Alert>> {
        let client = of_client(filter.client.as_ref());
        let found = self.rows(
            &format!(
                "SELECT key, alert FROM alerts e WHERE {client} AND kind = COALESCE(?2, kind) AND key < ?3
                 ORDER BY key DESC LIMIT ?4"
            ),
            params![filter.client, filter.kind, paging.key()?.unwrap_or(i64::MAX), paging.rows()],
            |row| Ok((row.take::<i64>()?, row.json()?)),
        )?;
        Ok(paging.page(found, |(key, _)| key.to_string()).map(|(_, alert)| alert))
    }

    /// Makes other writers of groups wait for this transaction.
    pub fn lock_alert_groups(&mut self) -> Result<()> {
        self.connection.exclude("alert groups")
    }

    pub fn alert_group(&mut self, name: &str) -> Result<Option<AlertGroup>> {
        Ok(self.alert_groups_where("name = ?1", params![name])?.pop())
    }

    /// Those that have something to tell, the first to be allowed to first.
    pub fn gathered_alert_groups(&mut self) -> Result<Vec<AlertGroup>> {
        self.alert_groups_where("gathered IS NOT NULL ORDER BY quiet_until, name", &[])
    }

    fn alert_groups_where(
        &mut self,
        condition: &str,
        params: &[crate::db::Value<'_>],
    ) -> Result<Vec<AlertGroup>> {
        let sql = format!("SELECT name, gathered, raised, quiet_until FROM alert_groups WHERE {condition}");
        self.rows(&sql, params, |row| {
            Ok(AlertGroup {
                name: row.take()?,
                gathered: row.json()?,
                raised: row.take()?,
                quiet_until: row.take()?,
            })
        })
    }

    pub fn save_alert_group(&mut self, it: &AlertGroup) -> Result<()> {
        self.run(
            "INSERT INTO alert_groups VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT (name) DO UPDATE SET gathered = ?2, raised = ?3, quiet_until = ?4",
            params![it.name, Json(&it.gathered), it.raised, it.quiet_until],
        )
    }

    /// Counts a sighting, and says which it is. The count starts again `span` after the first.
    pub fn count_occurrence(&mut self, name: &str, span: Duration) -> Result<u64> {
        self.sure_value(
            "INSERT INTO signs AS was VALUES (?1, 1, ?3) ON CONFLICT (name) DO UPDATE SET
                 seen = CASE WHEN was.counted_until > ?2 THEN was.seen + 1 ELSE 1 END,
                 counted_until = CASE WHEN was.counted_until > ?2 THEN was.counted_until ELSE ?3 END
             RETURNING seen",
            params![name, self.now(), after(self.now(), span)],
        )
    }

    /// How many sightings [`Tx::count_occurrence`] has in its present count.
    pub fn occurrences(&mut self, name: &str) -> Result<u32> {
        let sql = "SELECT seen FROM signs WHERE name = ?1 AND counted_until > ?2";
        Ok(self.value(sql, params![name, self.now()])?.unwrap_or(0))
    }

    /// Those of `names` that are still being counted.
    pub fn known_signs(&mut self, names: &[&str]) -> Result<BTreeSet<String>> {
        let sql = "SELECT name FROM signs WHERE name {in ?1} AND counted_until > ?2";
        Ok(self.column(sql, params![List(names), self.now()])?.into_iter().collect())
    }
}
