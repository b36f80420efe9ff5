//! `kwit move`.

use anyhow::{Context, Result};
use clap::Args;
use kwit_store::{Contents, Error, Location, Moved};
use serde_json::json;

use crate::{
    exit::{Exit, usage},
    gateway::{self, KEY_FILE},
    left_behind::{self, survey},
    output::{Output, note},
    progress::Progress,
    settings::{self, Settings},
};

#[derive(Args)]
pub struct Arguments {
    /// An empty database, as postgres://… or sqlite://PATH [default: `database_url`, for the store in the data
    /// folder]
    #[arg(long, value_name = "URL")]
    to: Option<String>,
}

pub async fn run(arguments: Arguments, settings: &Settings, out: Output) -> Result<Exit> {
    let (from, to) = ends(&arguments, settings)?;
    let (from_name, to_name) = (from.name(), to.name());
    // The target is looked at first, so that a mistake in it upgrades nothing.
    match (survey(&to).await?, survey(&from).await?) {
        (Contents::InUse, Contents::MovedTo(name)) if name == to_name => {
            note(format!("The store has been moved to {to_name} already."));
            return Ok(Exit::Done);
        }
        (_, Contents::Empty) => return Err(usage(format!("there is nothing to move in {from_name}"))),
        (Contents::InUse, _) => return Err(usage(Error::TargetNotEmpty(to_name).to_string())),
        (Contents::MovedTo(name), _) => {
            return Err(usage(format!(
                "{to_name} has the old copy of a store that was moved to {name}; put that aside first"
            )));
        }
        // An earlier run may have stopped just short of its end.
        (Contents::Arriving, Contents::MovedTo(_)) => {}
        // This checks the environment and the key, and upgrades a store of an earlier release.
        (Contents::Empty | Contents::Arriving, _) => drop(gateway::open_store_at(&from, settings).await?),
    }
    let target = to.clone();
    let moving = tokio::task::spawn_blocking(move || {
        let progress = Progress::new("Moving the store", "rows copied and verified");
        kwit_store::move_store(&from, &target, &|done, total| progress.show(done, total))
    });
    let Moved { tables } = moving.await?.map_err(|error| match error {
        Error::Database(_) | Error::CopyDiffers { .. } => {
            usage(format!("{error}. Nothing is lost; run `kwit move` again"))
        }
        error => usage(error.to_string()),
    })?;

    left_behind::note_move(settings, &to).with_context(|| {
        format!("the store has moved to {to_name}, but the data folder cannot be written")
    })?;

    let rows = |name: &str| tables.iter().find(|table| table.name == name).map_or(0, |table| table.rows);
    out.show(&json!({"from": from_name, "to": to_name, "tables": tables}), || {
        if tables.is_empty() {
            return format!("The move to {to_name} is finished.");
        }
        format!(
            "Moved to {to_name} and verified: {} sent invoices, {} receipts and {} received invoices, with all else \
             that the store had.",
            rows("invoices"), rows("receipts"), rows("inbox"),
        )
    });
    let key = if settings.secret_key.is_some() { "`secret_key`" } else { KEY_FILE };
    note(format!(
        "Start Kwit with `database_url` set to that database, and the same {key}. {from_name} no longer opens."
    ));
    Ok(Exit::Done)
}

/// Where the store is, and where it goes. Someone who has set `database_url` already means the store that it left behind.
fn ends(arguments: &Arguments, settings: &Settings) -> Result<(Location, Location)> {
    let given = arguments.to.as_deref().map(settings::location).transpose();
    // Not checked by the parser of arguments, which would print the password with its complaint.
    let to = given.map_err(|expected| usage(format!("`--to` is not a database's URL: {expected}")))?;
    let to = to.unwrap_or_else(|| settings.location.clone());
    let from = if to == settings.location {
        left_behind::default_location(settings)
    } else {
        settings.location.clone()
    };
    if from.name() == to.name() && matches!(to, Location::Sqlite(_)) {
        return Err(usage(format!(
            "the store is in {} already; give another database with `--to`",
            to.name()
        )));
    }
    Ok((from, to))
}
