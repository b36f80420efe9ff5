//! The checks on whom mail reaches, and on whether a trial can reach a real buyer.

use kwit_core::Environment;
use kwit_networks::{AllowedRecipients, FrPaSettings};

use super::DoctorReport;
use crate::settings::Settings;

pub fn mail(settings: &Settings, report: &mut DoctorReport) {
    if !settings.engine.alert_emails.is_empty() && settings.networks.mail.relay.is_none() {
        let cause = "`alerts.emails` names somebody, but there is no relay to mail them through.";
        report.failed("mail", cause, "Set `mail.smtp_host` and `mail.from`, and try `kwit alerts test`.");
    }
    let (allowed, key) = (&settings.networks.mail.allowed_recipients, AllowedRecipients::SETTING);
    let whom = match allowed.listed() {
        None => return report.ok("mail", "It goes to the address on each invoice."),
        Some([]) => format!("to nobody, since `{key}` names nobody"),
        Some(listed) => format!("only to those in `{key}`: {}", listed.join(", ")),
    };
    let message = match settings.environment() {
        Environment::Sandbox => {
            format!("The sandbox's own relay passes nothing on. By any other, it goes {whom}.")
        }
        _ => format!("It goes {whom}."),
    };
    report.ok("mail", message);
}

/// A French platform has no default address, and nothing in its answers says whether it is live. Some have
/// one address for both, and the credential decides.
pub fn french_platform(settings: &Settings, report: &mut DoctorReport) {
    let is_trial = matches!(settings.environment(), Environment::Test | Environment::Demo);
    if is_trial && settings.networks.get::<FrPaSettings>().url.is_some() {
        report.warning(
            "settings",
            "Kwit cannot tell whether `fr_pa.url` and its credentials are for a test system. Live ones reach real buyers.",
            "Make sure of both before you send. On some platforms the credential alone decides.",
        );
    }
}
