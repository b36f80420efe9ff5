//! Which approved platform to use.

use std::{sync::Arc, time::Duration};

use kwit_core::settings::wait_or_off;

use super::{FrPa, spec::SPEC};
use crate::{
    Connections, Links, MailSettings, SettingsReader,
    registry::{Connect, Network},
};

pub const NETWORK: Network =
    Network { specs: &[&SPEC], read_settings: |reader| Ok(Arc::new(FrPaSettings::read(reader)?)) };

/// Each platform has its own addresses, so outside the sandbox there is no default.
#[derive(Debug, Clone)]
pub struct FrPaSettings {
    pub token_url: Option<String>,
    /// The Flow API's base, ending in `/v1`.
    pub url: Option<String>,
    /// An invoice that cannot be found for this long is sent once more, instead of being blocked.
    /// It is safe only with a platform that detects a copy.
    pub resend_after: Option<Duration>,
}

impl FrPaSettings {
    fn read(reader: &mut SettingsReader<'_>) -> Result<Self, String> {
        Ok(Self {
            token_url: reader.url("fr_pa.token_url")?.or_else(|| reader.sandbox_url("fr-pa/oauth2/token")),
            url: reader.url("fr_pa.url")?.or_else(|| reader.sandbox_url("fr-pa/afnor-flow/v1")),
            resend_after: reader.read("fr_pa.resend_after", wait_or_off)?.flatten(),
        })
    }
}

impl Connect for FrPaSettings {
    fn connect(&self, links: &Links<'_>, _: &MailSettings, connections: &mut Connections) {
        connections.connectors.push(Arc::new(FrPa::new(links.transport.clone(), self.clone())));
    }
}
