//! The settings of Peppol's directory, of direct AS4, of the access points and of e-mail.

use std::{sync::Arc, time::Duration};

use kwit_core::{Environment, settings::wait_or_off};
use kwit_outbound::HttpWire;

use super::{
    Carriers, Peppol,
    as4::{As4, As4Settings},
    hand_off::{Peppyrus, Phoss, Stage},
    held::Held,
    lookup::{Authorities, Directory, DirectorySettings, NameServer},
    mail::Mail,
    mailbox::Mailboxes,
    seats::Seats,
    spec,
};
use crate::{
    Connections, Links, MailSettings, SettingsReader,
    registry::{Connect, Network},
};

pub const NETWORK: Network = Network {
    specs: &[&spec::PEPPOL, &spec::XRECHNUNG],
    read_settings: |reader| Ok(Arc::new(PeppolSettings::read(reader)?)),
};

const LONGEST_RESEND: Duration = Duration::from_secs(9 * 60);
/// The most that the German federal portal is known to take.
const DEFAULT_MAX_MAIL_BYTES: usize = 10_000_000;

#[derive(Debug, Clone)]
pub struct PeppolSettings {
    pub directory: DirectorySettings,
    pub as4: As4Settings,
    /// The operator's own phoss AP, without `/api`.
    pub phoss_url: Option<String>,
    /// Ending in `/v1`.
    pub peppyrus_url: String,
    /// The size limit of a finished mail.
    pub max_mail_bytes: usize,
}

/// The certificates of the simulated Peppol network, as PEM. Each is made only when it is needed.
#[derive(Clone, Copy)]
pub struct PeppolSandboxKeys {
    pub smp_ca: fn() -> Option<String>,
    pub ap_ca: fn() -> Option<String>,
    /// A certificate and its key, for a credential that has none.
    pub sender: fn() -> Option<String>,
}

impl PeppolSettings {
    fn read(reader: &mut SettingsReader<'_>) -> Result<Self, String> {
        let phoss_origin =
            |url: String| url.trim_end_matches("/outbound").trim_end_matches("/api").to_owned();
        let peppyrus_host = if reader.environment == Environment::Production { "api" } else { "api.test" };
        Ok(Self {
            directory: directory(reader)?,
            as4: as4(reader)?,
            phoss_url: reader
                .url("peppol.phoss_url")?
                .map(phoss_origin)
                .or_else(|| reader.sandbox_url("phoss")),
            peppyrus_url: reader
                .url_override("peppol.peppyrus_url")?
                .or_else(|| reader.sandbox_url("peppyrus/v1"))
                .unwrap_or_else(|| format!("https://{peppyrus_host}.peppyrus.be/v1")),
            max_mail_bytes: reader
                .read("xrechnung.max_mail_bytes", str::parse)?
                .unwrap_or(DEFAULT_MAX_MAIL_BYTES),
        })
    }
}

impl Connect for PeppolSettings {
    fn connect(&self, links: &Links<'_>, mail: &MailSettings, connections: &mut Connections) {
        let transport = &links.transport;
        let directory =
            Arc::new(Directory::new(transport.clone(), links.guarded.clone(), self.directory.clone()));
        let (dial, to_token_servers) = mail.ways_for_clients(links);
        let carriers = Arc::new(Carriers {
            mailboxes: Mailboxes::new(dial.clone(), to_token_servers.clone()),
            as4: As4::new(directory.clone(), self.as4.clone()),
            mail: Mail::new(
                dial,
                to_token_servers.clone(),
                self.max_mail_bytes,
                mail.allowed_recipients.clone(),
            ),
            phoss: Phoss {
                transport: transport.clone(),
                url: self.phoss_url.clone(),
                stage: Stage::of(links.environment),
                buyers: Seats::default(),
            },
            peppyrus: Peppyrus { transport: transport.clone(), url: self.peppyrus_url.clone() },
        });
        for &spec in NETWORK.specs {
            connections.connectors.push(Arc::new(Peppol {
                spec,
                carriers: carriers.clone(),
                seated: Held::default(),
            }));
        }
        connections.lookups.push(directory);
    }
}

fn directory(reader: &mut SettingsReader<'_>) -> Result<DirectorySettings, String> {
    let default = DirectorySettings::new(reader.environment);
    let (is_sandbox, wire, keys) =
        (reader.is_sandbox(), HttpWire::new(reader.address_policy()), reader.sandbox.peppol_keys);
    let name_server = reader.read("peppol.dns", |text| match NameServer::at(text) {
        Some(NameServer::At(address)) if is_sandbox && !address.ip().is_loopback() => {
            Err("the sandbox contacts no address outside this machine".to_owned())
        }
        Some(server) => Ok(server),
        None if text.contains("://") => wire.check(text).map(|()| NameServer::Http(text.to_owned())),
        None => Err("it is an IP address, with or without a port, or a URL".to_owned()),
    })?;
    let simulated = reader.sandbox_url("peppol/dns-query").map(NameServer::Http);
    Ok(DirectorySettings {
        name_server: name_server.or(simulated).unwrap_or(default.name_server),
        smp_ca: authorities(reader, "peppol.smp_ca", keys.smp_ca)?,
        ap_ca: authorities(reader, "peppol.ap_ca", keys.ap_ca)?,
        zone: reader.read_override("peppol.sml_zone", zone)?.unwrap_or(default.zone),
        allow_private: default.allow_private,
    })
}

/// The CAs in the file that `key` names. If it names none, the sandbox trusts its own CA, and the
/// other environments trust no one.
fn authorities(
    reader: &mut SettingsReader<'_>,
    key: &str,
    sandbox_ca: fn() -> Option<String>,
) -> Result<Authorities, String> {
    let read =
        |path: &str| Authorities::read(&std::fs::read(path).map_err(|error| format!("{path}: {error}"))?);
    match reader.read(key, read)? {
        None if reader.is_sandbox() => {
            Authorities::read(sandbox_ca().ok_or("the sandbox cannot make its Peppol CA")?.as_bytes())
        }
        given => Ok(given.unwrap_or_default()),
    }
}

fn as4(reader: &mut SettingsReader<'_>) -> Result<As4Settings, String> {
    let resend_within = reader.read("peppol.resend_within", |text| match wait_or_off(text)? {
        Some(span) if span > LONGEST_RESEND => {
            Err("it is 9m at most, since a receiver may forget a message after ten".to_owned())
        }
        span => Ok(span),
    })?;
    Ok(As4Settings {
        resend_within: resend_within.unwrap_or(As4Settings::default().resend_within),
        stand_in: reader.is_sandbox().then_some(reader.sandbox.peppol_keys.sender),
    })
}

/// The name is checked strictly, because under a wrong zone every buyer would seem to be unregistered.
fn zone(text: &str) -> Result<String, &'static str> {
    let zone = text.trim_matches('.').trim_start_matches("iso6523-actorid-upis.");
    let is_label =
        |label: &str| !label.is_empty() && label.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-');
    zone.split('.')
        .all(is_label)
        .then(|| zone.to_owned())
        .ok_or("it is a DNS name, such as participant.sml.test.tech.peppol.org")
}
