//! The settings of the networks and sources: above all, where each is.

use anyhow::Result;
use kwit_core::Environment;
use kwit_networks::{
    AnafSettings, As4Settings, DirectorySettings, FrPaSettings, HttpWire, Reach, RouteSettings,
};
use kwit_sources::StripeAddresses;

use super::{Sources, peppol, switch, wait_or_off};
use crate::networks::EMBEDDED;

/// The settings that take the place of an address which the environment has of itself.
const USUAL_ADDRESSES: [&str; 8] = [
    "ksef.url",
    "ksef.status_url",
    "anaf.url",
    "anaf.login_url",
    "peppol.peppyrus_url",
    "peppol.sml_zone",
    "stripe.url",
    "nbp.url",
];

pub struct NetworkSettings {
    pub reach: Reach,
    pub anaf: AnafSettings,
    /// `None` means the environment's own, here and for the feed.
    pub ksef_url: Option<String>,
    pub ksef_status_url: Option<String>,
    pub fr_pa: FrPaSettings,
    pub directory: DirectorySettings,
    pub as4: As4Settings,
    pub routes: RouteSettings,
    pub allow_private_relays: bool,
    pub stripe: StripeAddresses,
    /// Those of [`USUAL_ADDRESSES`] that are set.
    pub replaced: Vec<String>,
}

impl NetworkSettings {
    pub(super) fn read(environment: Environment, sources: &mut Sources) -> Result<Self> {
        let sandbox = (environment == Environment::Sandbox).then_some(EMBEDDED);
        let embedded = |path: &str| sandbox.map(|origin| format!("{origin}/{path}"));
        let reach = if sandbox.is_some() { Reach::Loopback } else { Reach::Anywhere };
        let wire = HttpWire::new(reach);

        let ksef_url = url("ksef.url", &wire, sources)?;
        let feed = local(&ksef_url).map(|url| format!("{}/latarnia", url.trim_end_matches("/v2")));
        Ok(Self {
            reach,
            anaf: anaf(environment, &wire, sources)?,
            ksef_url: ksef_url.or_else(|| embedded("v2")),
            ksef_status_url: url("ksef.status_url", &wire, sources)?
                .or(feed)
                .or_else(|| embedded("latarnia")),
            fr_pa: FrPaSettings {
                token_url: url("fr_pa.token_url", &wire, sources)?.or_else(|| embedded("fr-pa/oauth2/token")),
                url: url("fr_pa.url", &wire, sources)?.or_else(|| embedded("fr-pa/afnor-flow/v1")),
                resend_after: sources.read("fr_pa.resend_after", wait_or_off)?.flatten(),
            },
            directory: peppol::directory(environment, sandbox, &wire, sources)?,
            as4: peppol::as4(environment, sources)?,
            routes: routes(environment, &wire, sources)?,
            allow_private_relays: sources
                .read("xrechnung.allow_private", switch)?
                .unwrap_or(sandbox.is_some()),
            stripe: stripe(environment, &wire, sources)?,
            replaced: sources
                .given
                .iter()
                .filter(|key| USUAL_ADDRESSES.contains(&key.as_str()))
                .cloned()
                .collect(),
        })
    }
}

fn url(key: &str, wire: &HttpWire, sources: &mut Sources) -> Result<Option<String>> {
    sources.read(key, |url| wire.check(url).map(|()| url.trim_end_matches('/').to_owned()))
}

/// A network on loopback is a sandbox. Its other services are beside it, and the real ones must not be called.
fn local(url: &Option<String>) -> Option<&str> {
    url.as_deref().filter(|url| HttpWire::new(Reach::Loopback).check(url).is_ok())
}

fn anaf(environment: Environment, wire: &HttpWire, sources: &mut Sources) -> Result<AnafSettings> {
    let is_sandbox = environment == Environment::Sandbox;
    let usual = if is_sandbox { AnafSettings::sandbox(EMBEDDED) } else { AnafSettings::new(environment) };
    let (api, login) = (url("anaf.url", wire, sources)?, url("anaf.login_url", wire, sources)?);
    let beside = local(&api).map(|url| format!("{}/oauth", url.trim_end_matches("/FCTEL/rest")));
    let is_real = !is_sandbox && beside.is_none();
    let resend_after = sources.read("anaf.resend_after", |text| match wait_or_off(text)? {
        Some(wait) if is_real && wait < AnafSettings::SHORTEST_RESEND => {
            Err("it must be 30m or more, since ANAF's lists lag".to_owned())
        }
        wait => Ok(wait),
    })?;
    Ok(AnafSettings {
        url: api.unwrap_or(usual.url),
        login_url: login.or(beside).unwrap_or(usual.login_url),
        resend_after: resend_after.flatten(),
    })
}

fn routes(environment: Environment, wire: &HttpWire, sources: &mut Sources) -> Result<RouteSettings> {
    let is_sandbox = environment == Environment::Sandbox;
    let usual = if is_sandbox { RouteSettings::sandbox(EMBEDDED) } else { RouteSettings::new(environment) };
    let origin = |url: String| url.trim_end_matches("/outbound").trim_end_matches("/api").to_owned();
    Ok(RouteSettings {
        phoss_url: url("peppol.phoss_url", wire, sources)?.map(origin).or(usual.phoss_url),
        peppyrus_url: url("peppol.peppyrus_url", wire, sources)?.unwrap_or(usual.peppyrus_url),
        max_mail_bytes: sources.get("xrechnung.max_mail_bytes")?.unwrap_or(usual.max_mail_bytes),
    })
}

fn stripe(environment: Environment, wire: &HttpWire, sources: &mut Sources) -> Result<StripeAddresses> {
    let (stripe, nbp) = (url("stripe.url", wire, sources)?, url("nbp.url", wire, sources)?);
    let origin = local(&stripe).map(|url| url.trim_end_matches("/v1").trim_end_matches("/stripe"));
    let origin = origin.or((environment == Environment::Sandbox).then_some(EMBEDDED));
    let usual = origin.map_or_else(StripeAddresses::live, StripeAddresses::sandbox);
    Ok(StripeAddresses { stripe: stripe.unwrap_or(usual.stripe), nbp: nbp.unwrap_or(usual.nbp) })
}
