//! `kwit lookup`.

use anyhow::Result;
use clap::Args;
use kwit_core::{Channel, connector::Participant};
use kwit_engine::{Engine, Error};

use crate::{
    exit::{Exit, usage},
    output::{self, Output, instant, note},
};

#[derive(Args)]
pub struct Arguments {
    /// A scheme and a value, such as 0088:1234567890128
    id: String,
    /// Ask the directory even if an answer is stored
    #[arg(long)]
    refresh: bool,
}

pub async fn run(Arguments { id, refresh }: Arguments, engine: &Engine, out: Output) -> Result<Exit> {
    let found = match engine.known_participant(Channel::Peppol, &id).await {
        Ok(Some(known)) if !refresh => Ok(known),
        Ok(_) => engine.look_up(Channel::Peppol, &id).await,
        Err(error) => Err(error),
    };
    match found {
        Ok(found) => {
            out.show(&found, || describe(&found));
            Ok(if found.registered { Exit::Done } else { Exit::Refused })
        }
        // A script must be able to tell this from "not registered".
        Err(Error::LookupFailed(problem)) => {
            note(format_args!("kwit: nothing is known of this buyer.{}", output::problem(&problem)));
            Ok(if problem.code == "peppol-not-set-up" { Exit::Usage } else { Exit::UnderWay })
        }
        Err(Error::Invalid { message, .. }) => Err(usage(message)),
        Err(error) => Err(error.into()),
    }
}

fn describe(found: &Participant) -> String {
    let (not, at) = (if found.registered { "" } else { "not " }, instant(found.checked_at));
    let verified = found
        .document_types
        .iter()
        .map(|it| format!("\n  {}\n    in {}, through {} at {}", it.id, it.process, it.access_point, it.url));
    let others =
        found.other_document_types.iter().map(|id| format!("\n  {id}\n    listed, and not verified"));
    format!(
        "{} is {not}registered in Peppol, as of {at}{}",
        found.id,
        verified.chain(others).collect::<String>()
    )
}
