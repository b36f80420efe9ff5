//! Which connectors there are, and what they talk to.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result};
use async_trait::async_trait;
use bytes::Bytes;
use kwit_core::Environment;
use kwit_engine::Networks;
use kwit_networks::{
    Anaf, AnafSettings, As4, As4Settings, Dial, DialError, Directory, DirectorySettings, FrPa, FrPaSettings,
    HttpWire, Ksef, Latarnia, Line, Peppol, Reach, RouteSettings, TcpDial, Transport, Wire, WireError,
};
use kwit_sandbox::{Dropped, Sandbox};
use kwit_sources::{Stripe, StripeAddresses};

use crate::settings::{Settings, Sources, peppol, switch, wait_or_off};

/// Calls to this origin go to the sandbox inside this process. It is the same for every process,
/// so a link that one of them stored still works for the next.
const EMBEDDED: &str = "https://sandbox.invalid";

pub const SANDBOX_FILE: &str = "sandbox.db";

/// Each network's address, where it is not the environment's own.
pub struct NetworkSettings {
    pub anaf: AnafSettings,
    pub ksef_url: Option<String>,
    ksef_status_url: Option<String>,
    fr_pa: FrPaSettings,
    directory: DirectorySettings,
    as4: As4Settings,
    routes: RouteSettings,
    allow_private_relays: bool,
    stripe: StripeAddresses,
}

impl NetworkSettings {
    pub fn read(environment: Environment, sources: &mut Sources) -> Result<Self> {
        let wire = HttpWire::new(reach(environment));
        let anaf = anaf(environment, &wire, sources)?;
        let sandbox = (environment == Environment::Sandbox).then_some(EMBEDDED);
        let directory = peppol::directory(environment, sandbox, &wire, sources)?;
        let as4 = peppol::as4(environment, sources)?;
        let routes = routes(environment, &wire, sources)?;
        let allow_private_relays =
            sources.read("xrechnung.allow_private", switch)?.unwrap_or(environment == Environment::Sandbox);
        let stripe = stripe(environment, &wire, sources)?;
        let mut url =
            |key| sources.read(key, |url| wire.check(url).map(|()| url.trim_end_matches('/').to_owned()));
        let embedded =
            |path: &str| (environment == Environment::Sandbox).then(|| format!("{EMBEDDED}/{path}"));

        let ksef_url = url("ksef.url")?;
        // A KSeF on loopback is a sandbox, whose feed is beside it; the real feed says nothing of it.
        let is_local = |url: &&String| HttpWire::new(Reach::Loopback).check(url).is_ok();
        let beside =
            ksef_url.as_ref().filter(is_local).map(|url| format!("{}/latarnia", url.trim_end_matches("/v2")));
        Ok(Self {
            anaf,
            directory,
            as4,
            routes,
            allow_private_relays,
            stripe,
            ksef_status_url: url("ksef.status_url")?.or(beside).or_else(|| embedded("latarnia")),
            ksef_url: ksef_url.or_else(|| embedded("v2")),
            fr_pa: FrPaSettings {
                token_url: url("fr_pa.token_url")?.or_else(|| embedded("fr-pa/oauth2/token")),
                url: url("fr_pa.url")?.or_else(|| embedded("fr-pa/afnor-flow/v1")),
                resend_after: sources.read("fr_pa.resend_after", wait_or_off)?.flatten(),
            },
        })
    }
}

fn anaf(environment: Environment, wire: &HttpWire, sources: &mut Sources) -> Result<AnafSettings> {
    let is_sandbox = environment == Environment::Sandbox;
    let usual = if is_sandbox { AnafSettings::sandbox(EMBEDDED) } else { AnafSettings::new(environment) };
    let mut read =
        |key| sources.read(key, |url| wire.check(url).map(|()| url.trim_end_matches('/').to_owned()));
    let (url, login_url) = (read("anaf.url")?, read("anaf.login_url")?);
    // An ANAF on loopback is a sandbox, whose login is beside it; the real one must not be called.
    let local = url.as_ref().filter(|url| HttpWire::new(Reach::Loopback).check(url).is_ok());
    let beside = local.map(|url| format!("{}/oauth", url.trim_end_matches("/FCTEL/rest")));
    let is_real = !is_sandbox && local.is_none();
    let resend_after = sources.read("anaf.resend_after", |text| match wait_or_off(text)? {
        Some(wait) if is_real && wait < AnafSettings::SHORTEST_RESEND => {
            Err("it must be 30m or more, since ANAF's lists lag".to_owned())
        }
        wait => Ok(wait),
    })?;
    Ok(AnafSettings {
        url: url.unwrap_or(usual.url),
        login_url: login_url.or(beside).unwrap_or(usual.login_url),
        resend_after: resend_after.flatten(),
    })
}

fn routes(environment: Environment, wire: &HttpWire, sources: &mut Sources) -> Result<RouteSettings> {
    let is_sandbox = environment == Environment::Sandbox;
    let usual = if is_sandbox { RouteSettings::sandbox(EMBEDDED) } else { RouteSettings::new(environment) };
    let mut url =
        |key| sources.read(key, |url| wire.check(url).map(|()| url.trim_end_matches('/').to_owned()));
    let origin = |url: String| url.trim_end_matches("/outbound").trim_end_matches("/api").to_owned();
    Ok(RouteSettings {
        phoss_url: url("peppol.phoss_url")?.map(origin).or(usual.phoss_url),
        peppyrus_url: url("peppol.peppyrus_url")?.unwrap_or(usual.peppyrus_url),
        max_mail_bytes: sources.get("xrechnung.max_mail_bytes")?.unwrap_or(usual.max_mail_bytes),
    })
}

fn stripe(environment: Environment, wire: &HttpWire, sources: &mut Sources) -> Result<StripeAddresses> {
    let mut read =
        |key| sources.read(key, |url| wire.check(url).map(|()| url.trim_end_matches('/').to_owned()));
    let (stripe, nbp) = (read("stripe.url")?, read("nbp.url")?);
    // A Stripe on loopback is a sandbox, whose rates are beside it.
    let local = stripe.as_deref().filter(|url| HttpWire::new(Reach::Loopback).check(url).is_ok());
    let origin = local.map(|url| url.trim_end_matches("/v1").trim_end_matches("/stripe"));
    let origin = origin.or((environment == Environment::Sandbox).then_some(EMBEDDED));
    let usual = origin.map_or_else(StripeAddresses::live, StripeAddresses::sandbox);
    Ok(StripeAddresses { stripe: stripe.unwrap_or(usual.stripe), nbp: nbp.unwrap_or(usual.nbp) })
}

pub fn connect(settings: &Settings) -> Result<Networks> {
    let (environment, urls) = (settings.environment(), &settings.networks);
    let http = HttpWire::new(reach(environment));
    let tcp = TcpDial { reach: reach(environment), allow_private: urls.allow_private_relays };
    let (wire, dial): (Arc<dyn Wire>, Arc<dyn Dial>) = match environment {
        Environment::Sandbox => {
            let sandbox = open_sandbox(&settings.data_dir)?;
            (Arc::new(SandboxWire { sandbox: sandbox.clone(), http }), Arc::new(SandboxDial { sandbox, tcp }))
        }
        _ => (Arc::new(http), Arc::new(tcp)),
    };
    let carrier = wire.clone();
    let line = kwit_sources::Line::new(settings.engine.network_timeout, move |request| {
        let wire = carrier.clone();
        async move { wire.exchange(request).await.map_err(|error| error.to_string()) }
    });
    let transport = Transport::new(wire, settings.engine.network_timeout);
    let guarded = match environment {
        Environment::Sandbox => transport.clone(),
        _ => Transport::new(Arc::new(HttpWire::new(Reach::Public)), settings.engine.network_timeout),
    };
    let directory = Arc::new(Directory::new(transport.clone(), guarded, urls.directory.clone()));
    let as4 = As4::new(directory.clone(), urls.as4.clone());
    let [peppol, xrechnung] = Peppol::connectors(transport.clone(), dial, as4, urls.routes.clone());
    Ok(Networks {
        sources: vec![Arc::new(Stripe::new(line, environment, urls.stripe.clone()))],
        connectors: vec![
            Arc::new(Anaf::new(transport.clone(), urls.anaf.clone())),
            Arc::new(Ksef::new(transport.clone(), environment, urls.ksef_url.clone())),
            Arc::new(FrPa::new(transport.clone(), urls.fr_pa.clone())),
            peppol,
            xrechnung,
        ],
        lookups: vec![directory],
        outage_feeds: vec![Arc::new(Latarnia::new(transport, environment, urls.ksef_status_url.clone()))],
    })
}

/// The simulated networks whose state is in this data folder.
pub fn open_sandbox(data_dir: &Path) -> Result<Sandbox> {
    let state_file = Some(data_dir.join(SANDBOX_FILE));
    Sandbox::new(kwit_sandbox::Options { state_file, seed: fastrand::u64(..), ..Default::default() })
        .context("the sandbox's state cannot be opened")
}

fn reach(environment: Environment) -> Reach {
    if environment == Environment::Sandbox { Reach::Loopback } else { Reach::Anywhere }
}

struct SandboxWire {
    sandbox: Sandbox,
    http: HttpWire,
}

#[async_trait]
impl Wire for SandboxWire {
    async fn exchange(&self, request: http::Request<Bytes>) -> Result<http::Response<Bytes>, WireError> {
        if request.uri().host() != EMBEDDED.strip_prefix("https://") {
            return self.http.exchange(request).await;
        }
        self.sandbox.call(request).await.map_err(|dropped| match dropped {
            Dropped::Refused => WireError::Unreachable("the sandbox refused the connection".to_owned()),
            Dropped::Reset => WireError::Broken("the sandbox reset the connection".to_owned()),
        })
    }
}

struct SandboxDial {
    sandbox: Sandbox,
    tcp: TcpDial,
}

#[async_trait]
impl Dial for SandboxDial {
    async fn dial(&self, host: &str, port: u16, in_clear: bool) -> Result<Box<dyn Line>, DialError> {
        if Some(host) != EMBEDDED.strip_prefix("https://") {
            return self.tcp.dial(host, port, in_clear).await;
        }
        Ok(Box::new(self.sandbox.connect_smtp()))
    }
}
