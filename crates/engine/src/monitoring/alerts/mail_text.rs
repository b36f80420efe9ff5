//! The subject and the text of a mail with alerts. It leaves this machine, so it has nothing of any invoice's content.

use std::cmp::Reverse;

use jiff::Timestamp;
use kwit_core::{CareKind, ClientId, Environment};
use kwit_store::{Alert, AlertKind, AlertSeverity, OwedAlerts};

use crate::Config;

/// A mail only counts any more.
pub const SHOWN: usize = 20;

pub const COPY_TROUBLE: &str = "A buyer has not got its copy of an invoice";

/// What each kind of entry on the care list means. An entry's own cause may quote its invoice.
pub const INVOICE_TROUBLES: &[(CareKind, &str)] = &[
    (CareKind::Rejected, "An invoice was rejected, so it is not filed"),
    (CareKind::Blocked, "An invoice cannot go on without you"),
    (CareKind::DeadLetter, "Every try to send an invoice has failed"),
    (CareKind::Undecided, "An invoice has had no verdict for over an hour"),
    (CareKind::Doubted, "The filing of an invoice is in doubt"),
    (CareKind::Disputed, "A buyer disputes an invoice"),
];
pub const OTHER_TROUBLES: &[(CareKind, &str)] = &[
    (CareKind::Copy, COPY_TROUBLE),
    (CareKind::Response, "An answer or a payment has not got through"),
    (CareKind::Source, "An invoice from your billing system is held up"),
    (CareKind::File, "A file in a watched folder was not taken"),
    (CareKind::Folder, "A watched folder does not work"),
];

/// The urgent ones first, and of those the nearest deadline.
pub fn sort(alerts: &mut [Alert]) {
    alerts.sort_by_key(|it| (Reverse(it.severity), it.about.deadline_at.unwrap_or(Timestamp::MAX)));
}

/// `owed` has been sorted.
pub fn alerts(config: &Config, owed: &OwedAlerts, now: Timestamp) -> (String, String) {
    let (all, whose) = (&owed.alerts, owed.recipient.client.as_ref());
    let lead = all.first().map(|first| {
        let urgent = if first.severity == AlertSeverity::Critical { "Urgent: " } else { "" };
        let sentence =
            first.message.split_once(". ").map_or(&*first.message, |(first, _)| first).trim_end_matches('.');
        let client = first.about.client.as_ref().filter(|it| **it != ClientId::local());
        format!("{urgent}{sentence}{}", client.map(|it| format!(" ({it})")).unwrap_or_default())
    });
    let more = if all.len() > 1 { format!(", and {} more", all.len() - 1) } else { String::new() };
    let mut paragraphs: Vec<_> = all.iter().take(SHOWN).map(|it| paragraph(config, it, now)).collect();
    if all.len() > SHOWN {
        paragraphs.push(format!(
            "There are {} more: {}/console/alerts",
            all.len() - SHOWN,
            config.public_url
        ));
    }
    paragraphs.push(footer(whose));
    (subject(config, &(lead.unwrap_or_default() + &more)), paragraphs.join("\n\n"))
}

pub fn test(config: &Config, client: Option<&ClientId>) -> (String, String) {
    let text = format!(
        "This is a test. Nothing is wrong, and alerts can reach this address.\n\n\
         Check that this link opens Kwit's console. If it does not, the setting api.public_url needs changing.\n\
         {}/console/alerts\n\n{}",
        config.public_url,
        footer(client)
    );
    (subject(config, "A test of the alerts by mail"), text)
}

fn subject(config: &Config, text: &str) -> String {
    match config.environment {
        Environment::Production => format!("[Kwit] {text}"),
        trial => format!("[Kwit {trial}] {text}"),
    }
}

fn paragraph(config: &Config, alert: &Alert, now: Timestamp) -> String {
    let (about, is_urgent) = (&alert.about, alert.severity == AlertSeverity::Critical);
    let lines = [
        Some(format!("{}: {}", if is_urgent { "URGENT" } else { "Warning" }, alert.message)),
        about.client.as_ref().filter(|it| **it != ClientId::local()).map(|it| format!("Client: {it}")),
        about.channel.map(|it| format!("Channel: {it}")),
        about
            .deadline_at
            .map(|at| format!("Time left: {} ({})", time_left(at, now), at.strftime("%Y-%m-%d %H:%M UTC"))),
        Some(format!("Next step: {}", alert.next_step)),
        Some(format!("{}/console/{}", config.public_url, page(alert))),
    ];
    // The marks around names of fields are for the console.
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n").replace('`', "")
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

fn time_left(until: Timestamp, now: Timestamp) -> String {
    let counted = |count: i64, unit: &str| format!("{count} {unit}{}", if count == 1 { "" } else { "s" });
    match until.duration_since(now).as_mins() {
        _ if until <= now => "none, it ran out".to_owned(),
        minutes @ ..120 => counted(minutes, "minute"),
        minutes @ ..2880 => counted(minutes / 60, "hour"),
        minutes => counted(minutes / 1440, "day"),
    }
}

fn footer(client: Option<&ClientId>) -> String {
    let list = client
        .map_or("the setting alerts.emails".to_owned(), |it| format!("the alert_emails of client {it}"));
    format!("-- \nKwit sends you this because your address is in {list}.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_is_never_rounded_up() {
        let at = |minutes: i64| Timestamp::from_second(minutes * 60).unwrap();
        let told = [-5, 0, 1, 119, 120, 179, 2879, 2880].map(|minutes| time_left(at(minutes), at(0)));
        let expected = [
            "none, it ran out",
            "none, it ran out",
            "1 minute",
            "119 minutes",
            "2 hours",
            "2 hours",
            "47 hours",
            "2 days",
        ];
        assert_eq!(told, expected);
    }
}
