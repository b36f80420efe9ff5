//! The settings. A flag beats the environment, which beats `kwit.toml`.

mod sources;
mod stripe;
mod watch;

use std::{
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
};

use anyhow::Result;
use kwit_core::{
    Environment, Secret,
    settings::{duration, positive_duration, switch},
};
use kwit_engine::Config;
use kwit_networks::{NetworkSettings, SettingsReader};
use kwit_outbound::{AddressPolicy, Url};
use kwit_sources::StripeAddresses;
use kwit_store::{Location, SecretKey};
use tracing::level_filters::LevelFilter;

use self::sources::Sources;
pub use self::watch::{Watch, overlap};
use crate::{cli::Global, exit::usage, gateway::STORE_FILE, networks::EMBEDDED_SANDBOX};

pub struct Settings {
    pub data_dir: PathBuf,
    pub location: Location,
    /// `None` means the one that is kept in `data_dir`.
    pub secret_key: Option<SecretKey>,
    pub engine: Config,
    pub networks: NetworkSettings,
    pub stripe: StripeAddresses,
    /// Which hosts the networks and sources may call.
    pub address_policy: AddressPolicy,
    /// The settings that have a value and replace an address which the environment has by default.
    pub overridden_addresses: Vec<&'static str>,
    pub listen: Option<SocketAddr>,
    /// Otherwise links go to the address that is listened on.
    pub has_public_url: bool,
    pub api_budgets: bool,
    pub watch: Vec<Watch>,
    pub log_level: Option<LevelFilter>,
    pub log_json: bool,
    /// Variables that look like a setting and are none, each with the one that may be meant.
    pub mistyped_variables: Vec<(String, String)>,
}

impl Settings {
    pub fn load(flags: &Global) -> Result<Self> {
        let mut sources = Sources::open(flags.config.as_deref())?;
        let named = flags
            .sandbox
            .then_some(Environment::Sandbox)
            .or(flags.environment)
            .or(sources.get("environment")?);
        // A mistyped key is reported first, since it may be `environment` itself.
        let mut settings = Self::read(flags, named.unwrap_or(Environment::Sandbox), &mut sources)?;
        settings.mistyped_variables = sources.mistyped_variables()?;
        sources.finish()?;
        named.map(|_| settings).ok_or_else(|| {
            usage("no environment is set. Try `--sandbox`, or give `--environment test|demo|production` (KWIT_ENVIRONMENT, or `environment` in kwit.toml)")
        })
    }

    fn read(flags: &Global, environment: Environment, sources: &mut Sources) -> Result<Self> {
        let data_dir = flags.data_dir.clone().or(sources.get("data_dir")?);
        let data_dir = data_dir.or_else(|| Some(dirs::data_dir()?.join("kwit").join(environment.as_str())));
        let data_dir = data_dir.ok_or_else(|| usage("this user has no data folder; give `--data-dir`"))?;
        let location = sources.read("database_url", location)?;
        let secret_key = sources.get("secret_key")?;
        let mut engine = engine(environment, sources)?;
        let (listen, public_url) =
            (sources.get::<SocketAddr>("api.listen")?, sources.read("api.public_url", public_url)?);
        engine.public_url = public_url.clone().or(listen.map(url_of)).unwrap_or(engine.public_url);
        let mut reader = SettingsReader::new(environment, EMBEDDED_SANDBOX, sources);
        Ok(Self {
            location: location.unwrap_or_else(|| Location::Sqlite(data_dir.join(STORE_FILE))),
            data_dir,
            secret_key,
            engine,
            networks: NetworkSettings::read(&mut reader).map_err(usage)?,
            stripe: stripe::addresses(&mut reader).map_err(usage)?,
            address_policy: reader.address_policy(),
            overridden_addresses: reader.overrides,
            listen,
            has_public_url: public_url.is_some(),
            api_budgets: sources.read("api.budgets", switch)?.unwrap_or(true),
            watch: watch::read(sources.watch.take(), &sources.path)?,
            log_level: sources.get("log.level")?,
            log_json: sources.read("log.format", is_json)?.unwrap_or(false) || flags.json,
            mistyped_variables: Vec::new(),
        })
    }

    pub fn environment(&self) -> Environment {
        self.engine.environment
    }
}

fn engine(environment: Environment, sources: &mut Sources) -> Result<Config> {
    let mut config = Config::new(environment);
    fn set<T>(field: &mut T, value: Option<T>) {
        value.into_iter().for_each(|value| *field = value);
    }
    set(&mut config.network_timeout, sources.read("network.timeout", positive_duration)?);
    set(&mut config.lease, sources.read("worker.lease", positive_duration)?);
    set(&mut config.concurrency, sources.get("worker.concurrency")?.map(std::num::NonZeroUsize::get));
    set(&mut config.retry_waits, sources.list("retry.waits", duration)?);
    set(&mut config.retry_budget, sources.read("retry.budget", positive_duration)?);
    set(&mut config.headroom, sources.read("quota.headroom", headroom)?);
    set(&mut config.egress, sources.get("quota.egress")?);
    set(&mut config.webhooks_allow_private, sources.read("webhooks.allow_private", switch)?);
    set(&mut config.webhook_waits, sources.list("webhooks.waits", duration)?);
    set(&mut config.alert_emails, sources.list("alerts.emails", str::parse)?);
    set(&mut config.alert_language, sources.get("alerts.language")?);
    for spec in kwit_networks::specs() {
        let Some(law) = &spec.deadline else { continue };
        let days = sources.list(law.extra_holidays_setting, str::parse)?;
        config.extra_holidays.extend(days.map(|days| (spec.channel, days)));
    }
    Ok(config)
}

fn public_url(text: &str) -> Result<String, &'static str> {
    let url =
        Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.query().is_none());
    let url = url.ok_or("it is the address at which people open Kwit, such as https://kwit.example.com")?;
    Ok(url.as_str().trim_end_matches('/').trim_end_matches("/console").to_owned())
}

/// One that listens on every address is at least reached from its own machine.
pub fn url_of(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("http://{address}")
}

fn headroom(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|part| (0.0..1.0).contains(part))
        .ok_or("it is a number from 0 up to 1, such as 0.1")
}

fn is_json(text: &str) -> Result<bool, &'static str> {
    match text {
        "json" | "text" => Ok(text == "json"),
        _ => Err("it is `text` or `json`"),
    }
}

pub fn location(url: &str) -> Result<Location, &'static str> {
    match url.split_once("://") {
        Some(("postgres" | "postgresql", _)) => Ok(Location::Postgres(Secret::new(url.to_owned()))),
        // Made absolute, so that SQLite takes no name such as `:memory:` for anything but a file.
        Some(("sqlite", path)) if let Ok(path) = std::path::absolute(path) => Ok(Location::Sqlite(path)),
        _ => Err("it starts with `postgres://` or `sqlite://`"),
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    fn repository(path: &str) -> String {
        std::fs::read_to_string(format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    }

    /// With every setting in it turned on, the file must be valid and leave none out.
    #[test]
    fn the_commented_file_and_the_manual_name_every_setting() {
        let ca = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&ca, kwit_sandbox::PeppolCa::Smp.pem().unwrap()).unwrap();
        let text = ["smp", "ap"].iter().fold(repository("deploy/kwit.toml"), |text, kind| {
            text.replace(&format!("/etc/kwit/peppol-{kind}-ca.pem"), ca.path().to_str().unwrap())
        });
        let is_setting = |rest: &&str| rest.starts_with(|c: char| c.is_ascii_lowercase() || c == '[');
        let lines = text.lines().map(|line| line.strip_prefix('#').filter(is_setting).unwrap_or(line));
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, lines.collect::<Vec<_>>().join("\n")).unwrap();

        let mut sources = Sources::open(Some(file.path())).unwrap();
        let named: Vec<_> = sources.file.keys().cloned().collect();
        let environment = sources.get("environment").unwrap().unwrap();
        let flags = crate::cli::Cli::parse_from(["kwit", "status"]).global;
        assert_eq!(Settings::read(&flags, environment, &mut sources).unwrap().watch.len(), 1);
        sources.known.sort();
        sources.known.dedup();
        assert_eq!(sources.known, named);

        let manual = repository("docs/reference/settings.md");
        assert_eq!(named.iter().find(|key| !manual.contains(&format!("`{key}`"))), None);
    }
}
