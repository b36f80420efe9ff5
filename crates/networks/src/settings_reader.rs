//! Reading the settings that say where a network is.

use std::fmt::Display;

use kwit_core::{Environment, settings::SettingSource};
use kwit_outbound::{AddressPolicy, HttpWire};

use crate::PeppolSandboxKeys;

/// How to reach the simulated networks. It is used in the `sandbox` environment only.
#[derive(Clone, Copy)]
pub struct SandboxAccess {
    /// Such as `http://127.0.0.1:9090`. Each simulated network has a path under it.
    pub origin: &'static str,
    pub peppol_keys: PeppolSandboxKeys,
}

/// Reads settings for one environment. An error names the setting and where it was set.
pub struct SettingsReader<'a> {
    pub environment: Environment,
    pub sandbox: SandboxAccess,
    /// The settings read by [`Self::url_override`] or [`Self::read_override`] that had a value.
    pub overrides: Vec<&'static str>,
    source: &'a mut dyn SettingSource,
}

impl<'a> SettingsReader<'a> {
    pub fn new(environment: Environment, sandbox: SandboxAccess, source: &'a mut dyn SettingSource) -> Self {
        Self { environment, sandbox, overrides: Vec::new(), source }
    }

    pub fn is_sandbox(&self) -> bool {
        self.environment == Environment::Sandbox
    }

    /// Which hosts may be called in this environment.
    pub fn address_policy(&self) -> AddressPolicy {
        if self.is_sandbox() { AddressPolicy::Loopback } else { AddressPolicy::Anywhere }
    }

    /// The address of `path` in the simulated networks, or `None` outside the sandbox.
    pub fn sandbox_url(&self, path: &str) -> Option<String> {
        self.is_sandbox().then(|| format!("{}/{path}", self.sandbox.origin))
    }

    /// `None` if the setting has no value.
    pub fn read<T, E: Display>(
        &mut self,
        key: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, String> {
        self.source.take(key).map(|setting| setting.parse(parse)).transpose()
    }

    /// Reads a setting that replaces an address which every environment has by default. `kwit doctor`
    /// warns if such a setting has a value in production.
    pub fn read_override<T, E: Display>(
        &mut self,
        key: &'static str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, String> {
        let value = self.read(key, parse)?;
        self.overrides.extend(value.is_some().then_some(key));
        Ok(value)
    }

    /// Reads a URL that has no default outside the sandbox.
    pub fn url(&mut self, key: &str) -> Result<Option<String>, String> {
        let address_policy = self.address_policy();
        self.read(key, |text| parse_url(address_policy, text))
    }

    /// As [`Self::read_override`], for a URL.
    pub fn url_override(&mut self, key: &'static str) -> Result<Option<String>, String> {
        let address_policy = self.address_policy();
        self.read_override(key, |text| parse_url(address_policy, text))
    }
}

fn parse_url(address_policy: AddressPolicy, text: &str) -> Result<String, String> {
    HttpWire::new(address_policy).check(text).map(|()| text.trim_end_matches('/').to_owned())
}

/// The URL, if it is on this machine. A network there is a sandbox, so its other services are
/// expected at the same address and the real ones must not be called.
pub fn on_loopback(url: &Option<String>) -> Option<&str> {
    url.as_deref().filter(|url| HttpWire::new(AddressPolicy::Loopback).check(url).is_ok())
}
