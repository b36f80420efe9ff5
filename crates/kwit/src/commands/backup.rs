//! `kwit backup` and `kwit restored`.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use clap::Args;
use jiff::{Timestamp, Unit};
use kwit_core::{Environment, Invoice, State};
use kwit_engine::{Engine, InvoiceFilter};
use kwit_store::Location;
use serde_json::json;
use tokio::task::block_in_place;

use super::{ALL, all};
use crate::{
    exit::{Exit, usage},
    gateway::{self, KEY_FILE, STORE_FILE},
    networks::{self, SANDBOX_FILE},
    output::{Output, instant, note},
    settings::Settings,
};

#[derive(Args)]
pub struct Backup {
    /// A new or empty folder, which then works as a data folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

#[derive(Args)]
pub struct Restored {
    /// When the store that was lost last worked, such as 2026-12-28T09:30:00Z; quotas count as
    /// spent up to then [default: when this one starts]
    #[arg(long, value_name = "TIME")]
    down_since: Option<Timestamp>,
}

pub async fn backup(Backup { folder }: Backup, settings: &Settings, out: Output) -> Result<Exit> {
    let path = match &settings.location {
        Location::Sqlite(path) if path.exists() => path,
        // Opening would create one, and its backup would look like a good one.
        Location::Sqlite(path) => return Err(usage(format!("there is no store at {}", path.display()))),
        _ => {
            return Err(usage(
                "a PostgreSQL store is backed up with `pg_dump --format=custom`. Keep `secret_key` too, and after `pg_restore` run `kwit restored` before any node starts",
            ));
        }
    };
    if fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(usage(format!("{} is not empty; give each backup a new folder", folder.display())));
    }
    gateway::create_data_dir(&folder)?;

    // The files get their places only once all are whole, the store last of all.
    let unwritable = || format!("{} cannot be written", folder.display());
    let partial = tempfile::Builder::new()
        .prefix("partial")
        .permissions(PermissionsExt::from_mode(0o700))
        .tempdir_in(&folder)
        .with_context(unwritable)?;
    let (made_at, copy) = (Timestamp::now().round(Unit::Microsecond)?, partial.path().join(STORE_FILE));
    let back_up = async |key| {
        block_in_place(|| kwit_store::back_up(path, &copy, settings.environment(), &key, made_at))
    };
    gateway::with_secret_key(settings, back_up).await?;
    let mut files = Vec::new();
    if settings.environment() == Environment::Sandbox {
        // After the store, so that the simulated networks know of all that it has sent.
        networks::open_sandbox(&settings.data_dir)?.copy_to(&partial.path().join(SANDBOX_FILE))?;
        files.push(SANDBOX_FILE);
    }
    let has_key = settings.secret_key.is_none();
    if has_key {
        fs::copy(settings.data_dir.join(KEY_FILE), partial.path().join(KEY_FILE)).with_context(unwritable)?;
        files.push(KEY_FILE);
    } else {
        note(
            "`secret_key` comes from the settings and is not in the backup, which does not open without it.",
        );
    }
    files.push(STORE_FILE);
    files.iter().try_for_each(|name| put_in_place(partial.path(), &folder, name)).with_context(unwritable)?;

    let made = json!({"folder": folder.to_string_lossy(), "made_at": made_at, "has_secret_key": has_key});
    out.show(&made, || format!("The store as of {} is in {}.", instant(made_at), folder.display()));
    Ok(Exit::Done)
}

pub async fn restored(Restored { down_since }: Restored, engine: &Engine, out: Output) -> Result<Exit> {
    engine.note_restore(down_since).await?;
    note(
        "Every undelivered invoice now counts as possibly sent. Hand in again those that came after the backup. Where a network would file a second copy, Kwit blocks the invoice until you have checked it.",
    );
    let going = about_to_go(engine).await?;
    if !going.is_empty() {
        out.table(&going, ["ID", "CLIENT", "CHANNEL", "NUMBER", "STATE"], |it| {
            [
                it.id.to_string(),
                it.client.to_string(),
                it.channel.to_string(),
                it.number.clone(),
                it.state.to_string(),
            ]
        });
        note(format_args!(
            "Invoices that will be sent when Kwit starts: {}. If you cancelled any of them after the backup, first withdraw it again with `kwit resolve ID --elsewhere`.",
            going.len()
        ));
    }
    Ok(Exit::Done)
}

/// Those that are blocked count too, since they go by themselves once the cause has cleared.
async fn about_to_go(engine: &Engine) -> Result<Vec<Invoice>> {
    let mut going = Vec::new();
    for &state in State::ALL.iter().filter(|it| it.is_under_way() || **it == State::Blocked) {
        let filter = InvoiceFilter { state: Some(state), ..InvoiceFilter::default() };
        let found = all(|paging| engine.invoices(ALL).list(filter.clone(), paging)).await?;
        going.extend(found.into_iter().filter(|it| engine.recognises_copies(it.channel)));
    }
    Ok(going)
}

/// Durably, and for its owner only, since the folder may be anyone's.
fn put_in_place(from: &Path, folder: &Path, name: &str) -> std::io::Result<()> {
    let file = fs::File::open(from.join(name))?;
    file.set_permissions(PermissionsExt::from_mode(0o600))?;
    file.sync_all()?;
    fs::rename(from.join(name), folder.join(name))?;
    fs::File::open(folder)?.sync_all()
}
