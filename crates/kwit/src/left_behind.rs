//! Starting on an empty database beside a store would strand its queue, and let its invoices be filed again.

use std::{fs, io, path::PathBuf};

use anyhow::Result;
use kwit_store::{Contents, Location};

use crate::{exit::usage, gateway::STORE_FILE, settings::Settings};

/// A file in the data folder that names where its store has gone. It outlasts the old store, which may be deleted.
const MOVED_FILE: &str = "moved-to";

/// A file in the data folder that names the store which was last opened with it.
const LAST_FILE: &str = "last-store";

/// The SQLite store in the data folder, which is used unless `database_url` names another.
pub fn default_location(settings: &Settings) -> Location {
    Location::Sqlite(settings.data_dir.join(STORE_FILE))
}

pub async fn survey(location: &Location) -> Result<Contents> {
    let location = location.clone();
    tokio::task::spawn_blocking(move || kwit_store::survey(&location))
        .await?
        .map_err(|error| usage(error.to_string()))
}

pub fn note_move(settings: &Settings, to: &Location) -> io::Result<()> {
    fs::write(settings.data_dir.join(MOVED_FILE), to.name())
}

/// A node on PostgreSQL may have a data folder that cannot be written, and goes without this guard.
pub fn note_opened(settings: &Settings) {
    let (file, name) = (settings.data_dir.join(LAST_FILE), settings.location.name());
    if fs::read_to_string(&file).ok().as_ref() != Some(&name)
        && let Err(error) = fs::write(&file, name)
    {
        tracing::debug!(%error, "the store's name could not be kept in the data folder");
    }
}

/// The data folder's own store, if it is not the one in use and has never been moved.
pub async fn unmoved_store(settings: &Settings) -> Result<Option<Location>> {
    let beside = default_location(settings);
    let is_other = beside.name() != settings.location.name();
    Ok((is_other && survey(&beside).await? == Contents::InUse).then_some(beside))
}

pub async fn check(settings: &Settings) -> Result<()> {
    let moved_to = fs::read_to_string(settings.data_dir.join(MOVED_FILE)).ok();
    let problem = match (unmoved_store(settings).await?, moved_to) {
        (Some(old), _) => {
            format!(
                "{} has never been moved. Run `kwit move` to take it there, or unset `database_url`",
                old.name()
            )
        }
        (None, Some(other)) => {
            format!("this data folder's store has been moved to {other}. Check `database_url`")
        }
        (None, None) => return check_not_lost(settings).await,
    };
    if survey(&settings.location).await? != Contents::Empty {
        return Ok(());
    }
    let empty = settings.location.name();
    Err(usage(format!("{empty} is empty, and {problem}. To start with nothing, use another data folder")))
}

/// Refuses to create a store in place of one that has gone, or that another `database_url` named.
async fn check_not_lost(settings: &Settings) -> Result<()> {
    let (file, location) = (settings.data_dir.join(LAST_FILE), settings.location.clone());
    let Ok(last) = fs::read_to_string(&file) else { return Ok(()) };
    let has_store = tokio::task::spawn_blocking(move || kwit_store::has_store(&location)).await?;
    if has_store.map_err(|error| usage(error.to_string()))? {
        return Ok(());
    }
    let empty = settings.location.name();
    // Trying a command before setting `database_url` leaves a store that holds nothing.
    if let Some(path) = last.strip_prefix("sqlite://").map(PathBuf::from)
        && last != empty
        && path.exists()
        && survey(&Location::Sqlite(path)).await? == Contents::Empty
    {
        return Ok(());
    }
    Err(usage(format!(
        "there is no store at {empty}, but this data folder has had one at {last}. Check `database_url`, or restore a backup. To start with nothing, delete {}",
        file.display()
    )))
}
