//! The checks on whether a trial can reach a real buyer.

use kwit_core::Environment;
use kwit_networks::{AllowedRecipients, FrPaSettings, PeppolSettings};

use super::DoctorReport;
use crate::settings::Settings;

pub fn mail(settings: &Settings, report: &mut DoctorReport) {
    let (allowed, key) =
        (&settings.networks.get::<PeppolSettings>().allowed_recipients, AllowedRecipients::SETTING);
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

/// These have no default address, and nothing in their answers says whether they are live.
pub fn own_platforms(settings: &Settings, report: &mut DoctorReport) {
    if !matches!(settings.environment(), Environment::Test | Environment::Demo) {
        return;
    }
    for (key, url) in [
        ("peppol.phoss_url", &settings.networks.get::<PeppolSettings>().phoss_url),
        ("fr_pa.url", &settings.networks.get::<FrPaSettings>().url),
    ] {
        if url.is_some() {
            report.warning(
                "settings",
                format!(
                    "Kwit cannot tell whether `{key}` is a test system. A live one delivers to real buyers."
                ),
                "Make sure that it is one before you send.",
            );
        }
    }
}
