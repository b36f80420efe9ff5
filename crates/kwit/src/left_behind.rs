//! Starting on an empty database beside a store would strand its queue, and let its invoices be filed again.

use std::{fs, io};

use anyhow::Result;
use kwit_store::{Contents, Location};

use crate::{exit::usage, gateway::STORE_FILE, settings::Settings};

/// A file in the data folder that names where its store has gone. It outlasts the old store, which may be deleted.
const MOVED_FILE: &str = "moved-to";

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
        (None, None) => return Ok(()),
    };
    if survey(&settings.location).await? != Contents::Empty {
        return Ok(());
    }
    let empty = settings.location.name();
    Err(usage(format!("{empty} is empty, and {problem}. To start with nothing, use another data folder")))
}
