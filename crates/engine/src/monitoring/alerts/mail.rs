//! Mailing alerts. All that a recipient is owed goes as one mail.
//!
//! Unlike a copy, a mail whose answer is lost goes again: an alert that comes twice does less harm than one that
//! never comes.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    ClientId, EmailAddress, Id, Locale, Problem, Sha256,
    mail::{Mail, MailFault},
    waits::{Backoff, between},
};
use kwit_store::{Alert, AlertKind, AlertRecipient, AlertSubject, OwedAlerts, Tx};
use serde::Serialize;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;

use super::{
    NewAlert,
    mail_text::{self, AlertMail},
    meaning::sharpen,
};
use crate::{
    Engine, Error, Monitoring, Result,
    runtime::{WorkQueue, work_through},
    tenants::Sender,
};

const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(24 * 3600);

/// How long alerts gather before a mail. It doubles with each mail that the address has had within an hour.
const GATHERING: Backoff = Backoff::seconds(10, 600);
const AFTER_FAULT: Backoff = Backoff::seconds(10, 600);
/// A relay that has been failing for this long is given up on, as its alerts are stale by then.
const GIVEN_UP_AFTER: Duration = Duration::from_secs(7 * 24 * 3600);
/// After this many faults in a row, one that may pass is told of as well.
const FAULTS_UNTOLD: u32 = 5;
const UNCONFIRMED_AN_HOUR: u64 = 4;
const SENDING: Duration = Duration::from_secs(120);
const LEASE: Duration = Duration::from_secs(150);
const MAILS_AT_ONCE: usize = 8;
const SHORTEST_IDLE_POLL: Duration = Duration::from_secs(2);
const TESTS_AN_HOUR: u64 = 20;

/// What became of a test mail to one address.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct TestMail {
    pub email: EmailAddress,
    /// Whether the relay has taken it. It may still bounce.
    pub sent: bool,
    pub problem: Option<Problem>,
}

struct AlertMails;

impl WorkQueue for AlertMails {
    const NAME: &'static str = "alert mails";
    type Claim = OwedAlerts;

    fn next_due(_: &Engine, tx: &mut Tx<'_>) -> Result<Option<Timestamp>> {
        Ok(tx.next_alert_mail_due()?)
    }

    fn claim(_: &Engine, tx: &mut Tx<'_>) -> Result<Option<OwedAlerts>> {
        Ok(tx.claim_alert_mail(LEASE)?)
    }

    /// Alerts gather for longer than a node takes to look again.
    async fn woken(_: &Engine) {
        std::future::pending().await
    }

    fn idle_poll(engine: &Engine) -> Duration {
        engine.config.idle_poll.max(SHORTEST_IDLE_POLL)
    }
}

impl Monitoring<'_> {
    /// Mails everyone on the client's list now, or with no client everyone on the operator's.
    pub async fn send_test_mail(self, client: Option<ClientId>) -> Result<Vec<TestMail>> {
        let (engine, client) = (self.engine, self.tenant.narrow(client)?);
        let whose = client.clone();
        let planned = engine.write(move |engine, tx| {
            if let Some(name) = &whose {
                tx.client(name)?.ok_or(Error::UnknownClient(name.clone()))?;
            }
            let (addresses, locale) = engine.alert_list(tx, whose.as_ref())?;
            if addresses.is_empty() {
                let list = if whose.is_some() {
                    "the client's `alert_emails`"
                } else {
                    "the setting `alerts.emails`"
                };
                return Err(Error::conflict("no-recipients", format!("There is nobody in {list}.")));
            }
            if tx.count_occurrence(
                &format!("test-mails {}", whose.as_ref().map_or("", ClientId::as_str)),
                HOUR,
            )? > TESTS_AN_HOUR
            {
                return Err(Error::conflict(
                    "too-many-tests",
                    format!("Kwit sends at most {TESTS_AN_HOUR} tests an hour."),
                ));
            }
            Ok((addresses, locale, engine.alert_sender(tx, whose.as_ref())?))
        });
        let (addresses, locale, sender) = planned.await?;
        let tests = addresses.into_iter().map(async |email| {
            let (name, text) =
                (Id::new(engine.now(), &*engine.random), AlertMail { engine, locale }.test(client.as_ref()));
            let problem = engine.send_alert_mail(sender.clone(), &email, &name.to_string(), text).await.err();
            TestMail { email, sent: problem.is_none(), problem: problem.map(MailFault::into_problem) }
        });
        Ok(futures_util::future::join_all(tests).await)
    }
}

impl Engine {
    /// The addresses on a client's list or, with no client, on the operator's, and the language of their mails.
    pub(crate) fn alert_list(
        &self,
        tx: &mut Tx<'_>,
        whose: Option<&ClientId>,
    ) -> Result<(Vec<EmailAddress>, Locale)> {
        let (emails, locale) = (&self.config.alert_emails, self.config.alert_language);
        let Some(name) = whose else { return Ok((emails.clone(), locale)) };
        let own = tx.client(name)?.map(|it| (it.alert_emails, it.alert_language.unwrap_or(locale)));
        Ok(own.unwrap_or_default())
    }

    pub(super) fn plan_alert_mails(&self, tx: &mut Tx<'_>, alert: &Alert, key: i64) -> Result<()> {
        let client = alert.about.client.clone().unwrap_or_else(ClientId::local);
        let operators = &self.config.alert_emails;
        let (own, _) = self.alert_list(tx, Some(&client))?;
        let own = own
            .into_iter()
            .filter(|it| !operators.contains(it))
            .map(|address| (Some(client.clone()), address));
        for (whose, address) in operators.iter().map(|it| (None, it.clone())).chain(own) {
            let to = AlertRecipient { client: whose, address };
            let wait = GATHERING.exact(tx.occurrences(&mails_to(&to))?);
            tx.owe_alert(&to, &client, key, wait)?;
        }
        Ok(())
    }

    /// Mails alerts until `stop`. One that is cut off goes again once its lease has ended.
    pub(crate) async fn mail_alerts(&self, stop: &CancellationToken) {
        let work = |owed| {
            Box::pin(async move {
                if let Err(error) = self.mail_owed(owed).await {
                    tracing::warn!(%error, "alerts are left unmailed until their lease ends");
                }
            })
        };
        stop.run_until_cancelled(work_through::<AlertMails, _>(self, MAILS_AT_ONCE, stop, work)).await;
    }

    async fn mail_owed(&self, owed: OwedAlerts) -> Result<()> {
        let mut told = owed.clone();
        let prepared = self.read(move |engine, tx| {
            let AlertRecipient { client, address } = &told.recipient;
            let (listed, locale) = engine.alert_list(tx, client.as_ref())?;
            // Whoever has been taken off the list gets no more.
            if !listed.contains(address) || told.alerts.is_empty() {
                return Ok(None);
            }
            let sender = engine.alert_sender(tx, client.as_ref())?;
            mail_text::sort(&mut told.alerts);
            for alert in told.alerts.iter_mut().take(mail_text::SHOWN) {
                sharpen(engine, tx, alert)?;
            }
            Ok(Some((sender, AlertMail { engine, locale }.alerts(&told, tx.now()))))
        });
        let fault = match prepared.await? {
            Some((sender, text)) => {
                // The same alerts get the same id, by which a mail program hides a second copy.
                let ids: Vec<_> = owed.alerts.iter().map(|it| it.id.to_string()).collect();
                let name = Sha256::of(format!("{} {ids:?}", owed.recipient.address).as_bytes()).to_string();
                let name: String = name.chars().filter(char::is_ascii_alphanumeric).take(32).collect();
                self.send_alert_mail(sender, &owed.recipient.address, &name, text).await.err()
            }
            None => None,
        };
        self.write(move |engine, tx| engine.settle_alert_mail(tx, &owed, fault)).await
    }

    async fn send_alert_mail(
        &self,
        sender: Result<Sender, Problem>,
        to: &EmailAddress,
        name: &str,
        (subject, text): (String, String),
    ) -> Result<(), MailFault> {
        let sender = sender.map_err(MailFault::NotSetUp)?;
        let mail = Mail {
            id: format!("<{name}@{}>", sender.from.domain()),
            date: self.now(),
            from: sender.from.clone(),
            from_name: Some("Kwit".to_owned()),
            reply_to: None,
            to: to.clone(),
            subject,
            text,
            attachments: Vec::new(),
        };
        let sending = async {
            let mut connection = self.connect_to_relay(&sender).await?;
            connection.write(&mail).await?;
            connection.finish().await?;
            connection.quit().await;
            Ok(())
        };
        timeout(SENDING, sending).await.map_err(|_| MailFault::Unconfirmed(Problem::mail_unconfirmed()))?
    }

    fn settle_alert_mail(&self, tx: &mut Tx<'_>, owed: &OwedAlerts, fault: Option<MailFault>) -> Result<()> {
        let (to, name) = (&owed.recipient, mails_to(&owed.recipient));
        if to.client.as_ref().map(|client| tx.has_client(client)).transpose()? == Some(false) {
            return Ok(tx.settle_alert_mail(owed, Duration::ZERO)?);
        }
        let Some(fault) = fault else {
            let mails = tx.count_occurrence(&name, HOUR)?;
            return Ok(tx.settle_alert_mail(owed, GATHERING.exact(mails.try_into().unwrap_or(u32::MAX)))?);
        };
        let is_stale = owed.alerts.iter().all(|it| between(it.raised_at, tx.now()) > GIVEN_UP_AFTER);
        // A relay that keeps losing its answers may have sent each of those mails.
        let is_hopeless = match fault {
            MailFault::Refused(_) => true,
            MailFault::Unconfirmed(_) => {
                tx.count_occurrence(&format!("unconfirmed-{name}"), HOUR)? > UNCONFIRMED_AN_HOUR
            }
            _ => is_stale,
        };
        let wait = AFTER_FAULT.wait(owed.faults, self.jitter());
        if is_hopeless {
            tx.settle_alert_mail(owed, wait)?
        } else {
            tx.postpone_alert_mail(owed, wait)?
        }

        let is_told = is_hopeless || owed.faults >= FAULTS_UNTOLD || matches!(fault, MailFault::NotSetUp(_));
        let problem = fault.into_problem();
        tracing::warn!(
            client = to.client.as_ref().map(ClientId::as_str),
            code = problem.code,
            "alerts were not mailed"
        );
        if !is_told {
            return Ok(());
        }
        let message = format!("Alerts could not be mailed to {}. {}", to.address, problem.message);
        let about =
            AlertSubject { client: to.client.clone(), code: Some(problem.code), ..Default::default() };
        self.raise_once(
            tx,
            &format!("failed-{name}"),
            DAY,
            NewAlert { kind: AlertKind::AlertMailFailed, message, about },
        )
    }
}

/// The name under which an address's mails are counted. It does not show the address.
fn mails_to(to: &AlertRecipient) -> String {
    let whose = to.client.as_ref().map_or("", ClientId::as_str);
    format!("alert-mails {whose} {}", Sha256::of(to.address.as_str().as_bytes()))
}
