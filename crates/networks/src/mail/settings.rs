//! The settings of mail: the installation's relay, and whom and what any mail may reach.

use std::{convert::Infallible, sync::Arc};

use kwit_core::{EmailAddress, Secret, connector::Material, mail::Mailer, settings::switch};
use serde_json::{Map, Value, json};

use super::{
    AllowedRecipients, Dial, Opener, Relay, SANDBOX_RELAY,
    fields::{self, SMTP_HOST, SMTP_TLS},
    mailer::SmtpMailer,
};
use crate::{Links, SettingsReader, Transport, credential_values::CredentialValues};

#[derive(Debug, Clone)]
pub struct MailSettings {
    /// The installation's relay, and its sender.
    pub relay: Option<(Material, EmailAddress)>,
    /// Whether a client or a credential may name a relay or a mailbox at a private or local address.
    pub allow_private: bool,
    pub allowed_recipients: AllowedRecipients,
}

impl MailSettings {
    pub(crate) fn read(reader: &mut SettingsReader<'_>) -> Result<Self, String> {
        Ok(Self {
            relay: relay(reader)?,
            allow_private: reader.read("xrechnung.allow_private", switch)?.unwrap_or(reader.is_sandbox()),
            allowed_recipients: AllowedRecipients::read(reader)?,
        })
    }

    /// The ways to a mail server that a client has named, and to its token server.
    pub(crate) fn ways_for_clients<'a>(&self, links: &'a Links<'_>) -> (Arc<dyn Dial>, &'a Transport) {
        ((links.dial)(self.allow_private), if self.allow_private { &links.transport } else { &links.guarded })
    }

    pub(crate) fn mailer(&self, links: &Links<'_>) -> Arc<dyn Mailer> {
        let (dial, to_token_servers) = self.ways_for_clients(links);
        Arc::new(SmtpMailer {
            // The operator has chosen this relay, so it may be on any address.
            to_own_relay: Opener::new((links.dial)(true), links.transport.clone()),
            to_clients_relays: Opener::new(dial, to_token_servers.clone()),
            settings: self.clone(),
        })
    }
}

fn relay(reader: &mut SettingsReader<'_>) -> Result<Option<(Material, EmailAddress)>, String> {
    let mut given = Map::new();
    for field in fields::ALL {
        let text =
            reader.read(&format!("mail.{}", field.name), |text| Ok::<_, Infallible>(text.to_owned()))?;
        given.extend(text.map(|text| (field.name.to_owned(), Value::from(text))));
    }
    let from = reader.read("mail.from", str::parse::<EmailAddress>)?;
    if given.is_empty() && reader.is_sandbox() {
        let from = from.or_else(|| format!("kwit@{SANDBOX_RELAY}").parse().ok());
        return Ok(from
            .map(|from| (Secret::new(json!({SMTP_HOST.name: SANDBOX_RELAY, SMTP_TLS.name: "off"})), from)));
    }
    let material = Secret::new(Value::Object(given));
    let checked = fields::check(&material).and_then(|()| Relay::read(CredentialValues(&material)));
    match (checked.map_err(|flaw| format!("in the settings `mail.*`: {flaw}"))?, from) {
        (Some(_), Some(from)) => Ok(Some((material, from))),
        (None, None) => Ok(None),
        _ => Err("the settings `mail.smtp_host` and `mail.from` go together".to_owned()),
    }
}
