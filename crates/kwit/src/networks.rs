//! Connecting the networks and sources to the outside, or to the sandbox inside this process.

use std::{fs::File, os::unix::fs::OpenOptionsExt, path::Path, sync::Arc};

use anyhow::{Context, Result};
use async_trait::async_trait;
use bytes::Bytes;
use kwit_core::Environment;
use kwit_engine::Networks;
use kwit_networks::{
    Connections, Dial, DialError, Links, MailStream, PeppolSandboxKeys, SandboxAccess, TcpDial, Transport,
};
use kwit_outbound::{AddressPolicy, HttpWire, Wire, WireError};
use kwit_sandbox::{Dropped, PeppolCa, Sandbox};
use kwit_sources::Stripe;

use crate::settings::Settings;

/// Calls to this origin go to the sandbox inside this process. It is the same for every process,
/// so a link that one of them stored still works for the next.
const EMBEDDED: &str = "https://sandbox.invalid";

pub const EMBEDDED_SANDBOX: SandboxAccess = SandboxAccess {
    origin: EMBEDDED,
    peppol_keys: PeppolSandboxKeys {
        smp_ca: || PeppolCa::Smp.pem().ok(),
        ap_ca: || PeppolCa::AccessPoint.pem().ok(),
        sender: || PeppolCa::sender_pem().ok(),
    },
};

pub const SANDBOX_FILE: &str = "sandbox.db";

pub fn connect(settings: &Settings) -> Result<Networks> {
    connect_over(settings, Arc::new(HttpWire::new(settings.address_policy)))
}

/// `http` carries the calls that leave this process for an address in the settings.
pub fn connect_over(settings: &Settings, http: Arc<dyn Wire>) -> Result<Networks> {
    let environment = settings.environment();
    let sandbox =
        (environment == Environment::Sandbox).then(|| open_sandbox(&settings.data_dir)).transpose()?;

    let wire: Arc<dyn Wire> = match sandbox.clone() {
        Some(sandbox) => Arc::new(SandboxWire { sandbox, http }),
        None => http,
    };
    let dial = |allow_private| -> Arc<dyn Dial> {
        let tcp = TcpDial { address_policy: settings.address_policy, allow_private };
        match sandbox.clone() {
            Some(sandbox) => Arc::new(SandboxDial { sandbox, tcp }),
            None => Arc::new(tcp),
        }
    };
    let client = kwit_sources::ServiceClient::new(wire.clone(), settings.engine.network_timeout);
    let transport = Transport::new(wire, settings.engine.network_timeout);
    let guarded = match environment {
        Environment::Sandbox => transport.clone(),
        _ => Transport::new(Arc::new(HttpWire::new(AddressPolicy::Public)), settings.engine.network_timeout),
    };
    let Connections { connectors, lookups, outage_feeds, mailer } =
        settings.networks.connect(&Links { environment, transport, guarded, dial: &dial });
    let stripe = Arc::new(Stripe::new(client, environment, settings.stripe.clone()));
    Ok(Networks { connectors, sources: vec![stripe], lookups, outage_feeds, mailer: Some(mailer) })
}

/// The simulated networks whose state is in this data folder.
pub fn open_sandbox(data_dir: &Path) -> Result<Sandbox> {
    let file = data_dir.join(SANDBOX_FILE);
    // For its owner only, since it gets a copy of each invoice. Opening it reports any failure.
    let _ = File::options().write(true).create_new(true).mode(0o600).open(&file);
    Sandbox::new(kwit_sandbox::Options {
        state_file: Some(file),
        seed: fastrand::u64(..),
        ..Default::default()
    })
    .context("the sandbox's state cannot be opened")
}

struct SandboxWire {
    sandbox: Sandbox,
    http: Arc<dyn Wire>,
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
    async fn dial(&self, host: &str, port: u16, in_clear: bool) -> Result<Box<dyn MailStream>, DialError> {
        if Some(host) != EMBEDDED.strip_prefix("https://") {
            return self.tcp.dial(host, port, in_clear).await;
        }
        Ok(Box::new(self.sandbox.connect_mail(port)))
    }
}
