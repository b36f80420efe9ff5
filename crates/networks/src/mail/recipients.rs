//! Who may get mail. Mail has no test system, so a trial invoice would reach the real buyer.

use kwit_core::{EmailAddress, Environment};

use super::Submission;
use crate::SettingsReader;

/// The setting `mail.allowed_recipients`, as it applies in one environment.
#[derive(Debug, Clone)]
pub struct AllowedRecipients {
    environment: Environment,
    /// Addresses and domains, in lower case and with their domains in ASCII.
    entries: Vec<String>,
}

impl AllowedRecipients {
    pub const SETTING: &str = "mail.allowed_recipients";

    /// Production refuses the setting. To heed it would hold real invoices back, and to ignore it
    /// would mail buyers while the operator believes that it cannot happen.
    pub(super) fn read(reader: &mut SettingsReader<'_>) -> Result<Self, String> {
        let environment = reader.environment;
        let entries = reader.read(Self::SETTING, |text| match environment {
            Environment::Production => {
                Err("it is for trials, and production mails every buyer. Remove it there".to_owned())
            }
            _ => entries(text),
        })?;
        Ok(Self { environment, entries: entries.unwrap_or_default() })
    }

    /// `None` where anyone may get mail.
    pub fn listed(&self) -> Option<&[String]> {
        (self.environment != Environment::Production).then_some(&self.entries)
    }

    pub(crate) fn environment(&self) -> Environment {
        self.environment
    }

    /// Whether the address may get mail through this connection. The sandbox calls relays on this machine only, but
    /// a local Postfix or a tunnel delivers for real. Its own relay may be on any port, so only the greeting tells.
    pub(crate) fn allow_through(&self, address: &EmailAddress, submission: &Submission) -> bool {
        self.allow(address) || self.environment == Environment::Sandbox && submission.is_to_sandbox()
    }

    /// A domain does not cover its subdomains.
    pub(crate) fn allow(&self, address: &EmailAddress) -> bool {
        let (domain, address) = (address.domain(), address.as_str().to_ascii_lowercase());
        self.listed().is_none_or(|entries| entries.iter().any(|entry| *entry == address || entry == domain))
    }
}

fn entries(list: &str) -> Result<Vec<String>, String> {
    let typed = list.split(',').map(str::trim).filter(|text| !text.is_empty());
    let read = |(text, place)| {
        entry(text).ok_or_else(|| {
            format!(
                "entry {place} is neither an address, such as me@example.com, nor a domain, such as \
                 example.com. Put commas between entries, and use no wildcard"
            )
        })
    };
    typed.zip(1..).map(read).collect()
}

fn entry(text: &str) -> Option<String> {
    let entry = match text.split_once('@').unwrap_or(("", text)) {
        ("", domain) => format!("anyone@{domain}").parse::<EmailAddress>().ok()?.domain().to_owned(),
        _ => text.parse::<EmailAddress>().ok()?.as_str().to_ascii_lowercase(),
    };
    // These two would be valid, but are far likelier to be a wildcard and a comma typed for a dot.
    let domain = entry.rsplit('@').next()?;
    (!entry.contains('*') && (domain.contains('.') || domain == "localhost")).then_some(entry)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_allows_its_address_or_its_domain_and_nothing_like_it() {
        let entries = entries(" Me@Example.com, @Team.Example ,bücher.example,").unwrap();
        let allowed = AllowedRecipients { environment: Environment::Test, entries };
        for (address, expected) in [
            ("mE@example.COM", true),
            ("anyone@team.example", true),
            ("post@Bücher.example", true),
            ("you@example.com", false),
            ("some@example.com", false),
            ("me+tag@example.com", false),
            ("anyone@steam.example", false),
            ("anyone@sub.team.example", false),
            ("anyone@team.example.org", false),
            ("team.example@buyer.example", false),
        ] {
            assert_eq!(allowed.allow(&address.parse().unwrap()), expected, "{address}");
        }
    }

    #[test]
    fn a_typo_is_no_entry() {
        for text in [
            "*",
            "*.example.com",
            "*@example.com",
            ".example.com",
            "me@",
            "@",
            "me@example,com",
            "me@@example.com",
            "a@example.com b@example.com",
            "a@example.com;b@example.com",
            "https://example.com",
            "true",
        ] {
            assert!(entries(text).is_err(), "{text}");
        }
    }
}
