//! `kwit credentials add`: putting a credential together from a file, flags and the environment.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use kwit_core::{Channel, ClientId, Id, connector::InboxRole, spec::ChannelSpec};
use kwit_engine::NewCredential;
use serde_json::{Map, Value, json};

use super::flags::FieldFlags;
use crate::{exit::usage, inputs::read_text};

#[derive(Args)]
pub struct Add {
    /// The credential as the API's JSON, for any channel; flags add to it
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Created if need be [default: local]
    #[arg(long)]
    client: Option<ClientId>,
    /// The network [default: the one that the other flags point to]
    #[arg(long)]
    channel: Option<Channel>,
    /// Borrow this credential's certificate or login
    #[arg(long, value_name = "ID")]
    uses: Option<Id>,
    /// Fetch the taxpayer's incoming invoices
    #[arg(long)]
    sync: bool,
    /// In these roles: buyer, seller, third_party, authorised [default: buyer]
    #[arg(long, value_name = "ROLES", value_delimiter = ',', requires = "sync")]
    sync_roles: Vec<InboxRole>,
    #[command(flatten)]
    fields: FieldFlags,
}

impl Add {
    pub fn read(self) -> Result<NewCredential> {
        let mut fields: Map<String, Value> = match &self.file {
            // The parser's own message may quote a secret.
            Some(path) => serde_json::from_str(&read_text(path)?).map_err(|error| {
                usage(format!("{}, line {}: this is not a JSON object", path.display(), error.line()))
            })?,
            None => Map::new(),
        };
        let common = [
            ("client", self.client.map(|client| json!(client))),
            ("channel", self.channel.map(|channel| json!(channel))),
            ("uses", self.uses.map(|id| json!(id))),
            ("sync", self.sync.then_some(json!(true))),
            ("sync_roles", (!self.sync_roles.is_empty()).then(|| json!(self.sync_roles))),
        ];
        fields.extend(common.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));
        fields.extend(self.fields.values()?);
        if !fields.contains_key("channel") {
            fields.insert("channel".to_owned(), json!(recognise(&fields).map(|spec| spec.channel)));
        }

        let mut new: NewCredential =
            serde_json::from_value(fields.into()).context("the credential cannot be read")?;
        if let Some(spec) = kwit_networks::specs().find(|spec| spec.channel == new.channel) {
            new.fields
                .extend(self.fields.variables(&spec.credential, self.uses.is_some() || self.file.is_some()));
        }
        Ok(new)
    }
}

/// The channel that the fields point to, or else the first one.
fn recognise(fields: &Map<String, Value>) -> Option<&'static ChannelSpec> {
    let recognised = kwit_networks::specs().filter(|spec| fields.contains_key(spec.credential.recognised_by));
    recognised.last().or_else(|| kwit_networks::specs().next())
}
