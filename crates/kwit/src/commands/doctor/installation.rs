//! The checks that call no network: settings, store, secret key and clock.

use std::{os::unix::fs::PermissionsExt, path::Path};

use jiff::{SignedDuration, Timestamp};
use kwit_core::{Channel, Environment};
use kwit_engine::Engine;
use kwit_store::{Location, Store};

use super::DoctorReport;
use crate::{
    gateway::{self, KEY_FILE},
    left_behind,
    settings::Settings,
};

/// Room for some tens of thousands of invoices with their receipts.
const LITTLE_SPACE: u64 = 1_000_000_000;

/// A network's time comes in whole seconds and over a slow wire, so less cannot be told from none.
const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_secs(10);
/// Past this, deadlines near midnight and the signatures that others check go wrong.
const CLOCK_LIMIT: SignedDuration = SignedDuration::from_mins(5);

pub fn settings(settings: &Settings, report: &mut DoctorReport) {
    let environment = settings.environment();
    let meaning = match environment {
        Environment::Sandbox => "the networks are simulated",
        Environment::Test | Environment::Demo => "invoices have no legal effect",
        Environment::Production => "invoices are filed for real",
    };
    report.ok("settings", format!("The environment is {environment}: {meaning}."));
    for (given, meant) in &settings.mistyped_variables {
        report.warning("settings", format!("{given} is not a setting."), format!("Did you mean {meant}?"));
    }
    if std::env::var_os("SSL_CERT_FILE").is_some_and(|file| !kwit_outbound::has_certificates(file.as_ref())) {
        report.warning(
            "settings",
            "SSL_CERT_FILE names no readable file with a certificate, so it adds no CA.",
            "Name a file in PEM.",
        );
    }
    for key in settings.overridden_addresses.iter().filter(|_| environment == Environment::Production) {
        report.warning(
            "settings",
            format!("`{key}` is set, so calls go there and not to the production system's usual address."),
            "Remove it if it is left over from a trial.",
        );
    }
    if let Some(address) = settings.listen.filter(|address| !address.ip().is_loopback()) {
        report.warning(
            "settings",
            format!("The API listens on {address}, in plain HTTP."),
            "Make sure that only your TLS proxy can reach that address.",
        );
    }
}

pub async fn store(settings: &Settings, report: &mut DoctorReport) -> Option<Store> {
    let (name, is_new) = match &settings.location {
        Location::Sqlite(path) => (format!("SQLite at {}", path.display()), !path.exists()),
        _ => ("PostgreSQL".to_owned(), false),
    };
    let store = gateway::open_store(settings).await.inspect_err(|error| {
        let next_step =
            "Check `environment`, `data_dir`, `database_url` and `secret_key`, and who owns the files.";
        report.failed("store", format!("{name}: {error:#}"), next_step);
    });
    let store = store.ok()?;
    let state = if is_new { "did not exist, and has been created" } else { "opens and can be written" };
    report.ok("store", format!("{name} {state}."));

    if settings.location.is_exposed() {
        report.warning(
            "store",
            "It is on another machine, and its certificate is not checked, so others could listen in.",
            "Add `sslmode=verify-full` and `sslrootcert` to `database_url`.",
        );
    }
    if let Ok(Some(beside)) = left_behind::unmoved_store(settings).await {
        report.warning(
            "store",
            format!("{} has a store that was never moved, and nothing delivers its invoices.", beside.name()),
            "Run `kwit status` and `kwit care` with `database_url` unset, finish what waits there, and then archive the file.",
        );
    }
    let others_may =
        |path: &Path, bit: u32| path.metadata().is_ok_and(|it| it.permissions().mode() & bit != 0);
    if let Location::Sqlite(path) = &settings.location
        && others_may(path, 0o004)
        && path.parent().is_some_and(|folder| others_may(folder, 0o001))
    {
        let next_step = format!("Run `chmod 600 {}*`.", path.display());
        report.warning("store", "Other users can read it, and invoices are not encrypted.", next_step);
    }
    if let Location::Sqlite(path) = &settings.location
        && let Ok(disk) = rustix::fs::statvfs(path)
        && let free = disk.f_bavail.saturating_mul(disk.f_frsize)
        && free < LITTLE_SPACE
    {
        let message = format!("Its disk has {} MB left.", free / 1_000_000);
        report.warning("store", message, "Make room: on a full disk Kwit takes and sends nothing.");
    }
    Some(store)
}

/// The store has opened, so the key is the right one.
pub fn secret_key(settings: &Settings, report: &mut DoctorReport) {
    if settings.secret_key.is_some() {
        return report.ok("secret_key", "It comes from the settings and fits the store.");
    }
    let path = settings.data_dir.join(KEY_FILE);
    let file = path.display();
    if path.metadata().is_ok_and(|it| it.permissions().mode() & 0o077 != 0) {
        let message = format!("{file} is open to other users.");
        return report.warning("secret_key", message, format!("Run `chmod 600 {file}`."));
    }
    report.ok("secret_key", format!("{file} fits the store, which does not open without it. Keep a copy."));
}

/// `network_lead` is how far a network's clock is ahead of the store's.
pub fn clock(engine: &Engine, network_lead: Option<(Channel, SignedDuration)>, report: &mut DoctorReport) {
    const NEXT_STEP: &str = "Turn time synchronisation (NTP) on, on the database's machine too.";
    let off = |lead: SignedDuration| {
        format!("{} s {}", lead.abs().as_secs(), if lead.is_positive() { "behind" } else { "ahead of" })
    };
    let store_lead = engine.now().duration_since(Timestamp::now());
    if store_lead.abs() > CLOCK_TOLERANCE {
        report.warning("clock", format!("This machine's is {} the database's.", off(store_lead)), NEXT_STEP);
    }
    match network_lead {
        None => report.warning(
            "clock",
            format!("It says {:.0}. No network gave its time to compare that with.", engine.now()),
            "See for yourself that it is right.",
        ),
        Some((channel, lead)) if lead.abs() <= CLOCK_TOLERANCE => {
            report.ok("clock", format!("It agrees with {channel}'s."));
        }
        Some((channel, lead)) => {
            let say = if lead.abs() > CLOCK_LIMIT { DoctorReport::failed } else { DoctorReport::warning };
            say(report, "clock", format!("It is {} {channel}'s.", off(lead)), NEXT_STEP);
        }
    }
}
