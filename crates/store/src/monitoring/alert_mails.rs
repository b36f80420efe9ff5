//! The alerts that have yet to be mailed.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{ClientId, EmailAddress, waits::after};

use super::Alert;
use crate::{Result, Tx, db::List};

stored_as_text!(EmailAddress);

/// An address on a client's list, or with no client on the operator's.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AlertRecipient {
    pub client: Option<ClientId>,
    pub address: EmailAddress,
}

/// All that one recipient is owed, which goes as one mail.
#[derive(Debug, Clone)]
pub struct OwedAlerts {
    pub recipient: AlertRecipient,
    /// Oldest first.
    pub alerts: Vec<Alert>,
    /// How often mailing them has failed.
    pub faults: u32,
    keys: Vec<i64>,
}

/// Any more wait for the next mail.
const ALERTS_AT_ONCE: usize = 1000;

impl AlertRecipient {
    fn audience(&self) -> &str {
        self.client.as_ref().map_or("", ClientId::as_str)
    }
}

impl Tx<'_> {
    /// It joins the recipient's next mail or, if none is planned, goes after `wait`.
    pub fn owe_alert(
        &mut self,
        to: &AlertRecipient,
        client: &ClientId,
        alert: i64,
        wait: Duration,
    ) -> Result<()> {
        self.run(
            "INSERT INTO alert_mails (client, audience, address, alert, faults, due_at) VALUES (?1, ?2, ?3, ?4, 0,
                 COALESCE((SELECT due_at FROM alert_mails WHERE audience = ?2 AND address = ?3 ORDER BY key LIMIT 1), ?5))",
            params![client, to.audience(), to.address, alert, after(self.now(), wait)],
        )
    }

    pub fn next_alert_mail_due(&mut self) -> Result<Option<Timestamp>> {
        self.value("SELECT MIN(due_at) FROM alert_mails", &[])
    }

    /// Takes what a recipient is owed, and keeps other nodes off it for `lease`.
    pub fn claim_alert_mail(&mut self, lease: Duration) -> Result<Option<OwedAlerts>> {
        self.connection.exclude("alert mails")?;
        let due = self.row(
            "SELECT NULLIF(audience, ''), address FROM alert_mails WHERE due_at <= ?1 ORDER BY due_at, key LIMIT 1",
            params![self.now()],
            |row| Ok(AlertRecipient { client: row.take()?, address: row.take()? }),
        )?;
        let Some(recipient) = due else { return Ok(None) };
        self.plan_alert_mail(&recipient, lease)?;
        let mut owed =
            OwedAlerts { recipient: recipient.clone(), alerts: Vec::new(), faults: 0, keys: Vec::new() };
        self.rows(
            "SELECT m.key, faults, a.alert FROM alert_mails m LEFT JOIN alerts a ON a.key = m.alert
             WHERE audience = ?1 AND address = ?2 ORDER BY m.key LIMIT ?3",
            params![recipient.audience(), recipient.address, ALERTS_AT_ONCE],
            |row| {
                owed.keys.push(row.take()?);
                owed.faults = owed.faults.max(row.take()?);
                owed.alerts.extend(row.json::<Option<Alert>>()?);
                Ok(())
            },
        )?;
        Ok(Some(owed))
    }

    /// They are mailed or given up. Whatever has come meanwhile goes after `wait`.
    pub fn settle_alert_mail(&mut self, owed: &OwedAlerts, wait: Duration) -> Result<()> {
        self.run("DELETE FROM alert_mails WHERE key {in ?1}", params![List(&owed.keys)])?;
        self.plan_alert_mail(&owed.recipient, wait)
    }

    /// Counts a fault, and tries again after `wait`.
    pub fn postpone_alert_mail(&mut self, owed: &OwedAlerts, wait: Duration) -> Result<()> {
        self.run(
            "UPDATE alert_mails SET faults = ?2 WHERE key {in ?1}",
            params![List(&owed.keys), owed.faults + 1],
        )?;
        self.plan_alert_mail(&owed.recipient, wait)
    }

    fn plan_alert_mail(&mut self, to: &AlertRecipient, wait: Duration) -> Result<()> {
        self.run(
            "UPDATE alert_mails SET due_at = ?3 WHERE audience = ?1 AND address = ?2",
            params![to.audience(), to.address, after(self.now(), wait)],
        )
    }
}
