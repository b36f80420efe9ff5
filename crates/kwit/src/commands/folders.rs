//! `kwit folders`.

use anyhow::Result;
use clap::{Args, Subcommand};
use kwit_core::{ClientId, Id};
use kwit_engine::{Engine, FileFilter, FileState, Paging, WatchedFile, WatchedFolder};

use super::{ALL, decide::Why};
use crate::{
    exit::Exit,
    output::{self, Output, instant, note, or_dash},
};

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List the folders that servers watch, and how each is [default]
    List,
    /// List the files that were dropped, newest first
    Files {
        /// Only this client's
        #[arg(long)]
        client: Option<ClientId>,
        /// Only those of the folder with this id
        #[arg(long, value_name = "ID")]
        folder: Option<Id>,
        /// Only those in this state, such as refused
        #[arg(long)]
        state: Option<FileState>,
    },
    /// Have refused files checked again as they are
    Retry(Files),
    /// Take files off the care list, and leave their invoices unfiled
    Dismiss(Files),
    /// Take a folder that is no longer watched off the lists
    Forget { id: Id },
}

#[derive(Args)]
struct Files {
    #[arg(required = true, value_name = "ID")]
    ids: Vec<Id>,
    #[command(flatten)]
    why: Why,
}

pub async fn run(arguments: Arguments, engine: &Engine, out: Output) -> Result<Exit> {
    let view = engine.folders(ALL);
    match arguments.action.unwrap_or(Action::List) {
        Action::List => {
            let folders = super::all(async |paging| view.list(None, paging).await).await?;
            folders.iter().for_each(|it| out.show(it, || describe_folder(it)));
            if folders.is_empty() {
                note("No folder has been watched. Add `[[watch]]` to the settings, and start `kwit serve`.");
            }
            return Ok(if folders.iter().any(|it| it.problem.is_some()) {
                Exit::Refused
            } else {
                Exit::Done
            });
        }
        Action::Files { client, folder, state } => {
            let (filter, mut cursor) = (FileFilter { client, folder, state }, None);
            loop {
                let page =
                    view.files(filter.clone(), Paging { cursor, limit: Some(Paging::MAX_LIMIT) }).await?;
                page.items.iter().for_each(|it| out.show(it, || describe_file(it)));
                cursor = page.next;
                if cursor.is_none() {
                    break;
                }
            }
        }
        Action::Retry(Files { ids, why }) => {
            let said = "is checked again by the folder's server";
            return each(ids, out, said, async |id| view.retry(id, why.decision()).await).await;
        }
        Action::Dismiss(Files { ids, why }) => {
            return each(ids, out, "is dismissed", async |id| view.dismiss(id, why.decision()).await).await;
        }
        Action::Forget { id } => {
            view.forget(id).await?;
            note("The folder is forgotten. If a server still watches it, it comes back.");
        }
    }
    Ok(Exit::Done)
}

/// One that is refused does not hold up the rest.
async fn each(
    ids: Vec<Id>,
    out: Output,
    said: &str,
    decide: impl AsyncFn(Id) -> kwit_engine::Result<WatchedFile>,
) -> Result<Exit> {
    let mut exit = Exit::Done;
    for id in ids {
        match decide(id).await {
            Ok(file) => out.show(&file, || format!("{id}  {} {said}", file.name)),
            Err(error) if error.is_ours() => return Err(error.into()),
            Err(error) => {
                note(format_args!("{id}: {error}"));
                exit = Exit::Refused;
            }
        }
    }
    Ok(exit)
}

fn describe_folder(it: &WatchedFolder) -> String {
    let problem = it.problem.as_ref().map(output::problem).unwrap_or_default();
    let mut ignored: String = it
        .ignored
        .files
        .iter()
        .map(|file| format!("\n  Left alone: {}. {}", file.name, file.reason))
        .collect();
    let more = it.ignored.count.saturating_sub(it.ignored.files.len() as u64);
    ignored.extend((more > 0).then(|| format!("\n  Left alone: {more} more.")));
    format!(
        "{}  {}  client {}, looked at {}{problem}{ignored}",
        it.id,
        it.path,
        it.client,
        instant(it.looked_at)
    )
}

fn describe_file(it: &WatchedFile) -> String {
    let entry = it.entry.as_ref().map(|entry| format!(":{entry}")).unwrap_or_default();
    let invoice = it.invoice_id.map(|id| format!("  invoice {id}")).unwrap_or_default();
    let code = it.problem.as_ref().map(|problem| format!("  [{}]", problem.code)).unwrap_or_default();
    format!("{}  {:9}  {}{entry}  {}{invoice}{code}", it.id, it.state, it.path, or_dash(it.number.as_ref()))
}
