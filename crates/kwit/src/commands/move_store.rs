//! `kwit move`.

use anyhow::Result;
use clap::Args;
use kwit_store::{Contents, Error, Location, Moved};
use serde_json::json;

use crate::{
    exit::{Exit, usage},
    gateway::{self, KEY_FILE},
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
    match gateway::survey(&from).await? {
        Contents::Empty => return Err(usage(format!("there is nothing to move in {}", from.name()))),
        // This checks the environment and the key, and upgrades a store of an earlier release.
        Contents::InUse | Contents::Arriving => drop(gateway::open_store_at(&from, settings).await?),
        // An earlier run may have stopped just short of its end.
        Contents::MovedTo(_) => {}
    }
    let (from_name, to_name) = (from.name(), to.name());
    let moving = tokio::task::spawn_blocking(move || {
        let progress = Progress::new("Moving the store", "rows copied and verified");
        kwit_store::move_store(&from, &to, &|done, total| progress.show(done, total))
    });
    let Moved { tables } = moving.await?.map_err(|error| match error {
        Error::Database(_) | Error::CopyDiffers { .. } => {
            usage(format!("{error}. Nothing is lost; run `kwit move` again"))
        }
        error => usage(error.to_string()),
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
    let from =
        if to == settings.location { gateway::default_location(settings) } else { settings.location.clone() };
    if from == to {
        return Err(usage(format!(
            "the store is in {} already; give another database with `--to`",
            to.name()
        )));
    }
    Ok((from, to))
}
