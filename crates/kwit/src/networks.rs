//! Which connectors there are, and what they talk to.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result};
use async_trait::async_trait;
use bytes::Bytes;
use kwit_core::Environment;
use kwit_engine::Networks;
use kwit_networks::{
    Anaf, As4, Dial, DialError, Directory, FrPa, HttpWire, Ksef, Latarnia, Line, Peppol, Reach, TcpDial,
    Transport, Wire, WireError,
};
use kwit_sandbox::{Dropped, Sandbox};
use kwit_sources::Stripe;

use crate::settings::Settings;

/// Calls to this origin go to the sandbox inside this process. It is the same for every process,
/// so a link that one of them stored still works for the next.
pub const EMBEDDED: &str = "https://sandbox.invalid";

pub const SANDBOX_FILE: &str = "sandbox.db";

pub fn connect(settings: &Settings) -> Result<Networks> {
    let (environment, urls) = (settings.environment(), &settings.networks);
    let http = HttpWire::new(urls.reach);
    let tcp = TcpDial { reach: urls.reach, allow_private: urls.allow_private_relays };
    let (wire, dial): (Arc<dyn Wire>, Arc<dyn Dial>) = match environment {
        Environment::Sandbox => {
            let sandbox = open_sandbox(&settings.data_dir)?;
            (Arc::new(SandboxWire { sandbox: sandbox.clone(), http }), Arc::new(SandboxDial { sandbox, tcp }))
        }
        _ => (Arc::new(http), Arc::new(tcp)),
    };
    let line = kwit_sources::Line::new(wire.clone(), settings.engine.network_timeout);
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
