//! Where ANAF is, and what an operator has chosen.

use std::{sync::Arc, time::Duration};

use kwit_core::{Environment, settings::wait_or_off};

use super::{Anaf, api, spec::SPEC};
use crate::{
    Connections, Links, MailSettings, SettingsReader, on_loopback,
    registry::{Connect, Network},
};

pub const NETWORK: Network =
    Network { specs: &[&SPEC], read_settings: |reader| Ok(Arc::new(AnafSettings::read(reader)?)) };

/// Sooner than this, an upload that did arrive is quite likely not to be listed yet.
const SHORTEST_RESEND: Duration = Duration::from_secs(30 * 60);

#[derive(Debug, Clone)]
pub struct AnafSettings {
    /// The API's base, ending in `/FCTEL/rest`.
    pub url: String,
    /// The base of `/authorize` and `/token`.
    pub login_url: String,
    /// Send an invoice once more if its upload is still not listed after this long. ANAF may then
    /// file it twice.
    pub resend_after: Option<Duration>,
}

impl AnafSettings {
    fn read(reader: &mut SettingsReader<'_>) -> Result<Self, String> {
        let (url, login_url) = (reader.url_override("anaf.url")?, reader.url_override("anaf.login_url")?);
        let local_login =
            on_loopback(&url).map(|url| format!("{}/oauth", url.trim_end_matches("/FCTEL/rest")));
        let is_real = !reader.is_sandbox() && local_login.is_none();
        let resend_after = reader.read("anaf.resend_after", |text| match wait_or_off(text)? {
            Some(wait) if is_real && wait < SHORTEST_RESEND => {
                Err("it must be 30m or more, since ANAF's lists lag".to_owned())
            }
            wait => Ok(wait),
        })?;
        let system = if reader.environment == Environment::Production { "prod" } else { "test" };
        Ok(Self {
            url: url
                .or_else(|| reader.sandbox_url("anaf/FCTEL/rest"))
                .unwrap_or_else(|| format!("https://api.anaf.ro/{system}/FCTEL/rest")),
            login_url: login_url
                .or(local_login)
                .or_else(|| reader.sandbox_url("anaf/oauth"))
                .unwrap_or_else(|| "https://logincert.anaf.ro/anaf-oauth2/v1".to_owned()),
            resend_after: resend_after.flatten(),
        })
    }

    /// The page where a person logs in with their certificate.
    pub fn authorize_url(&self, client_id: &str, redirect_uri: &str) -> String {
        let query = api::form(&[
            ("response_type", "code"),
            ("client_id", client_id),
            ("redirect_uri", redirect_uri),
            ("token_content_type", "jwt"),
        ]);
        format!("{}/authorize?{query}", self.login_url)
    }
}

impl Connect for AnafSettings {
    fn connect(&self, links: &Links<'_>, _: &MailSettings, connections: &mut Connections) {
        connections.connectors.push(Arc::new(Anaf::new(links.transport.clone(), self.clone())));
    }
}
