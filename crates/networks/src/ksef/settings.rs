//! Where KSeF and its feed of outages are.

use std::sync::Arc;

use kwit_core::Environment;

use super::{Ksef, latarnia::Latarnia, spec::SPEC};
use crate::{
    Connections, Links, MailSettings, SettingsReader, on_loopback,
    registry::{Connect, Network},
};

pub const NETWORK: Network =
    Network { specs: &[&SPEC], read_settings: |reader| Ok(Arc::new(KsefSettings::read(reader)?)) };

pub struct KsefSettings {
    /// The API's base, ending in `/v2`.
    pub url: String,
    /// The base of the feed of outages.
    pub status_url: String,
}

impl KsefSettings {
    fn read(reader: &mut SettingsReader<'_>) -> Result<Self, String> {
        let default = Self::default_for(reader.environment, reader.sandbox.origin);
        let (url, status_url) = (reader.url_override("ksef.url")?, reader.url_override("ksef.status_url")?);
        let local_feed = on_loopback(&url).map(|url| format!("{}/latarnia", url.trim_end_matches("/v2")));
        Ok(Self {
            url: url.unwrap_or(default.url),
            status_url: status_url.or(local_feed).unwrap_or(default.status_url),
        })
    }

    fn default_for(environment: Environment, sandbox: &str) -> Self {
        let (api, feed) = match environment {
            Environment::Sandbox => {
                return Self { url: format!("{sandbox}/v2"), status_url: format!("{sandbox}/latarnia") };
            }
            Environment::Test => {
                ("https://api-test.ksef.mf.gov.pl/v2", "https://api-latarnia-test.ksef.mf.gov.pl")
            }
            // The demo system has no feed of its own.
            Environment::Demo => {
                ("https://api-demo.ksef.mf.gov.pl/v2", "https://api-latarnia-test.ksef.mf.gov.pl")
            }
            Environment::Production => {
                ("https://api.ksef.mf.gov.pl/v2", "https://api-latarnia.ksef.mf.gov.pl")
            }
        };
        Self { url: api.to_owned(), status_url: feed.to_owned() }
    }
}

impl Connect for KsefSettings {
    fn connect(&self, links: &Links<'_>, _: &MailSettings, connections: &mut Connections) {
        let Links { transport, environment, .. } = links;
        connections.connectors.push(Arc::new(Ksef::new(transport.clone(), *environment, self.url.clone())));
        let feed = Latarnia::new(transport.clone(), *environment, self.status_url.clone());
        connections.outage_feeds.push(Arc::new(feed));
    }
}
