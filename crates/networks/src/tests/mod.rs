//! Tests that run over every registered channel.

mod changes;
mod credentials;
mod deadlines;
mod settings;
mod specs;

use std::{sync::Arc, time::Duration};

use kwit_core::{
    Environment,
    connector::{Connector, Material},
    settings::{NoSettings, SettingSource},
    spec::ChannelSpec,
};
use kwit_outbound::{AddressPolicy, HttpWire};

use crate::{Links, NetworkSettings, PeppolSandboxKeys, SandboxAccess, SettingsReader, TcpDial, Transport};

pub(crate) trait CheckCredential {
    /// Both checks that the engine makes on a new credential.
    fn check_credential(&self, material: &Material, borrows: bool) -> Result<(), String>;
}

impl CheckCredential for ChannelSpec {
    fn check_credential(&self, material: &Material, borrows: bool) -> Result<(), String> {
        self.check_names(material)?;
        self.check_changed(&Material::new(serde_json::Value::Null), material, borrows)
    }
}

/// The settings, and the names of those that override a default address.
fn read_settings(
    environment: Environment,
    source: &mut dyn SettingSource,
) -> (NetworkSettings, Vec<&'static str>) {
    let peppol_keys = PeppolSandboxKeys { smp_ca: || None, ap_ca: || None, sender: || None };
    let sandbox = SandboxAccess { origin: "https://sandbox.invalid", peppol_keys };
    let mut reader = SettingsReader::new(environment, sandbox, source);
    (NetworkSettings::read(&mut reader).unwrap(), reader.overrides)
}

/// The connectors of the `test` environment. The tests here never make them call anyone.
fn connectors() -> Vec<Arc<dyn Connector>> {
    let (environment, address_policy) = (Environment::Test, AddressPolicy::Loopback);
    let settings = read_settings(environment, &mut NoSettings).0;
    let transport = Transport::new(Arc::new(HttpWire::new(address_policy)), Duration::ZERO);
    let links = Links {
        environment,
        guarded: transport.clone(),
        transport,
        dial: &|allow_private| Arc::new(TcpDial { address_policy, allow_private }),
    };
    settings.connect(&links).connectors
}
