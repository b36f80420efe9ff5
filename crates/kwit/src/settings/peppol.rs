//! The settings of Peppol's directory and of direct AS4.

use std::time::Duration;

use anyhow::Result;
use kwit_core::Environment;
use kwit_networks::{As4Settings, Authorities, DirectorySettings, HttpWire, NameServer};
use kwit_sandbox::PeppolCa;

use super::{Sources, wait_or_off};

const LONGEST_RESEND: Duration = Duration::from_secs(9 * 60);

/// `sandbox` is the origin of the simulated networks, in that environment.
pub fn directory(
    environment: Environment,
    sandbox: Option<&str>,
    wire: &HttpWire,
    sources: &mut Sources,
) -> Result<DirectorySettings> {
    let usual = DirectorySettings::new(environment);
    let name_server = sources.read("peppol.dns", |text| match NameServer::at(text) {
        Some(NameServer::At(address)) if sandbox.is_some() && !address.ip().is_loopback() => {
            Err("the sandbox contacts no address outside this machine".to_owned())
        }
        Some(server) => Ok(server),
        None if text.contains("://") => wire.check(text).map(|()| NameServer::Http(text.to_owned())),
        None => Err("it is an IP address, with or without a port, or a URL".to_owned()),
    })?;
    let embedded = sandbox.map(|origin| NameServer::Http(format!("{origin}/peppol/dns-query")));
    let mut authorities = |key, stand_in: PeppolCa| -> Result<Authorities> {
        let read =
            |path: &str| Authorities::read(&std::fs::read(path).map_err(|error| format!("{path}: {error}"))?);
        match sources.read(key, read)? {
            None if sandbox.is_some() => {
                Authorities::read(stand_in.pem()?.as_bytes()).map_err(anyhow::Error::msg)
            }
            given => Ok(given.unwrap_or_default()),
        }
    };
    Ok(DirectorySettings {
        name_server: name_server.or(embedded).unwrap_or(usual.name_server),
        smp_ca: authorities("peppol.smp_ca", PeppolCa::Smp)?,
        ap_ca: authorities("peppol.ap_ca", PeppolCa::AccessPoint)?,
        zone: sources.read("peppol.sml_zone", zone)?.unwrap_or(usual.zone),
        allow_private: usual.allow_private,
    })
}

pub fn as4(environment: Environment, sources: &mut Sources) -> Result<As4Settings> {
    let resend_within = sources.read("peppol.resend_within", |text| match wait_or_off(text)? {
        Some(span) if span > LONGEST_RESEND => {
            Err("it is 9m at most, since a receiver may forget a message after ten".to_owned())
        }
        span => Ok(span),
    })?;
    Ok(As4Settings {
        resend_within: resend_within.unwrap_or(As4Settings::default().resend_within),
        stand_in: (environment == Environment::Sandbox).then_some(|| PeppolCa::sender_pem().ok()),
    })
}

/// Under a wrong zone every buyer would seem to be unregistered.
fn zone(text: &str) -> Result<String, &'static str> {
    let zone = text.trim_matches('.').trim_start_matches("iso6523-actorid-upis.");
    let is_label =
        |label: &str| !label.is_empty() && label.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-');
    zone.split('.')
        .all(is_label)
        .then(|| zone.to_owned())
        .ok_or("it is a DNS name, such as participant.sml.test.tech.peppol.org")
}
