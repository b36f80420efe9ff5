//! The subject and the text of a mail with alerts. It leaves this machine, so it has nothing of any invoice's content.

use std::{cmp::Reverse, sync::LazyLock};

use jiff::Timestamp;
use kwit_core::{ClientId, Environment, Locale};
use kwit_store::{Alert, AlertKind, AlertSeverity, OwedAlerts};
use kwit_translation::{Catalogue, fill, message_text, notation};

use crate::Engine;

/// A mail only counts any more.
pub const SHOWN: usize = 20;

// The tests parse this file, so the fallback is never taken.
static PHRASES: LazyLock<Catalogue> =
    LazyLock::new(|| Catalogue::parse([include_str!("mail_text.pl.toml")]).unwrap_or_default());

/// A phrase in the language of `$mail`.
macro_rules! t {
    ($mail:expr, $english:literal $(, $name:ident = $value:expr)*) => {
        fill($mail.locale, PHRASES.phrase($mail.locale, $english), &[$((stringify!($name), &$value.to_string())),*])
    };
}

/// The urgent ones first, and of those the nearest deadline.
pub fn sort(alerts: &mut [Alert]) {
    alerts.sort_by_key(|it| (Reverse(it.severity), it.about.deadline_at.unwrap_or(Timestamp::MAX)));
}

/// Writes a subject and a text.
pub struct AlertMail<'a> {
    pub engine: &'a Engine,
    pub locale: Locale,
}

impl AlertMail<'_> {
    /// `owed` has been sorted.
    pub fn alerts(&self, owed: &OwedAlerts, now: Timestamp) -> (String, String) {
        let all = &owed.alerts;
        let lead = all.first().map(|first| self.headline(first)).unwrap_or_default();
        let subject = match all.len() {
            ..=1 => lead,
            count => t!(self, "{lead}, and {count} more", lead = lead, count = count - 1),
        };
        let mut paragraphs: Vec<_> = all.iter().take(SHOWN).map(|it| self.paragraph(it, now)).collect();
        if all.len() > SHOWN {
            let link = self.link("alerts");
            paragraphs.push(t!(
                self,
                "There are {count} more: {link}",
                count = all.len() - SHOWN,
                link = link
            ));
        }
        paragraphs.push(self.footer(owed.recipient.client.as_ref()));
        (self.subject(&subject), paragraphs.join("\n\n"))
    }

    pub fn test(&self, client: Option<&ClientId>) -> (String, String) {
        let check = t!(
            self,
            "Check that this link opens Kwit's console. If it does not, the setting api.public_url needs changing."
        );
        let paragraphs = [
            t!(self, "This is a test. Nothing is wrong, and alerts can reach this address."),
            format!("{check}\n{}", self.link("alerts")),
            self.footer(client),
        ];
        (self.subject(&t!(self, "A test of the alerts by mail")), paragraphs.join("\n\n"))
    }

    fn subject(&self, text: &str) -> String {
        match self.engine.config.environment {
            Environment::Production => format!("[Kwit] {text}"),
            trial => format!("[Kwit {trial}] {text}"),
        }
    }

    fn headline(&self, alert: &Alert) -> String {
        let message = self.words(alert, &alert.message);
        let sentence = message.split_once(". ").map_or(&*message, |(first, _)| first).trim_end_matches('.');
        let whose = named_client(alert).map(|it| format!(" ({it})")).unwrap_or_default();
        match alert.severity {
            AlertSeverity::Critical => t!(self, "Urgent: {what}", what = sentence) + &whose,
            AlertSeverity::Warning => sentence.to_owned() + &whose,
        }
    }

    fn paragraph(&self, alert: &Alert, now: Timestamp) -> String {
        let message = self.words(alert, &alert.message);
        let deadline = |at: Timestamp| match at.duration_since(now).as_secs() {
            _ if at <= now => t!(self, "Time left: none, it ran out ({when})", when = self.when(alert, at)),
            left => {
                let left = notation::span(self.locale, left);
                t!(self, "Time left: {left} ({when})", left = left, when = self.when(alert, at))
            }
        };
        let lines = [
            Some(match alert.severity {
                AlertSeverity::Critical => t!(self, "URGENT: {what}", what = message),
                AlertSeverity::Warning => t!(self, "Warning: {what}", what = message),
            }),
            named_client(alert).map(|it| t!(self, "Client: {client}", client = it)),
            alert.about.channel.map(|it| t!(self, "Channel: {channel}", channel = it)),
            alert.about.deadline_at.map(deadline),
            Some(t!(self, "Next step: {step}", step = self.words(alert, &alert.next_step))),
            Some(self.link(&page(alert))),
        ];
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }

    /// One of the alert's messages. The marks around names of fields are for the console.
    fn words(&self, alert: &Alert, english: &str) -> String {
        let text = message_text(self.locale, english).replace('`', "");
        notation::with_instants(&text, |at| self.when(alert, at))
    }

    /// By the clock of the alert's network.
    fn when(&self, alert: &Alert, at: Timestamp) -> String {
        let zone = self.engine.time_zone(alert.about.channel);
        format!(
            "{}, {}",
            notation::deadline(self.locale, zone.to_datetime(at)),
            zone.iana_name().unwrap_or("UTC")
        )
    }

    fn link(&self, page: &str) -> String {
        format!("{}/console/{page}", self.engine.config.public_url)
    }

    fn footer(&self, client: Option<&ClientId>) -> String {
        let why = match client {
            Some(client) => t!(
                self,
                "Kwit sends you this because your address is in the alert_emails of client {client}.",
                client = client
            ),
            None => t!(self, "Kwit sends you this because your address is in the setting alerts.emails."),
        };
        format!("-- \n{why}")
    }
}

fn named_client(alert: &Alert) -> Option<&ClientId> {
    alert.about.client.as_ref().filter(|it| **it != ClientId::local())
}

/// The console's page on which something can be done about it.
fn page(alert: &Alert) -> String {
    let of_client = alert.about.client.as_ref().map(|it| format!("?client={it}")).unwrap_or_default();
    match (alert.kind, alert.about.credential, alert.about.invoices.first()) {
        (_, Some(credential), _) => format!("credentials/{credential}"),
        (AlertKind::CareNeeded | AlertKind::DeadlinePassed, ..) => format!("care{of_client}"),
        (_, _, Some(first)) => format!("invoices/{first}"),
        _ => "alerts".to_owned(),
    }
}
