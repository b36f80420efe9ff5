//! `kwit credentials add` and `update`: putting a credential, or a change to one, together from a file,
//! flags and the environment.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use kwit_core::{Channel, ClientId, Id, Secret, connector::InboxRole, spec::ChannelSpec};
use kwit_engine::{Credential, Credentials, NewCredential};
use serde_json::{Map, Value, json};

use super::flags::FieldFlags;
use crate::{exit::usage, inputs::read_text, output::note};

#[derive(Args)]
pub struct Add {
    /// Created if need be [default: local]
    #[arg(long)]
    client: Option<ClientId>,
    /// The network [default: the one that the other flags point to]
    #[arg(long)]
    channel: Option<Channel>,
    #[command(flatten)]
    changes: Changes,
}

#[derive(Args)]
pub struct Changes {
    /// The credential as the API's JSON, for any channel; flags add to it
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Borrow this credential's certificate or login
    #[arg(long, value_name = "ID")]
    uses: Option<Id>,
    /// Fetch the taxpayer's incoming invoices
    #[arg(long)]
    sync: bool,
    /// Stop fetching them
    #[arg(long, conflicts_with_all = ["sync", "sync_roles"])]
    no_sync: bool,
    /// With --sync, in these roles: buyer, seller, third_party, authorised [default: as stored, or buyer]
    #[arg(long, value_name = "ROLES", value_delimiter = ',')]
    sync_roles: Vec<InboxRole>,
    /// Remove a stored field, such as offline_certificate, or give up a `replacement` or an `enrollment`
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    clear: Vec<String>,
    /// Let a new login take over although it cannot ask about invoices that the old one has sent
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    fields: FieldFlags,
}

impl Add {
    pub async fn read(self, credentials: Credentials<'_>) -> Result<NewCredential> {
        let Self { client, channel, changes } = self;
        let mut new = changes.read_flags()?;
        new.client = client.or(new.client);
        new.channel = channel.or(new.channel).or_else(|| recognise(&new.fields));
        let Some(spec) = spec_of(new.channel) else { return Ok(new) };

        let has_other_source = changes.uses.is_some() || changes.file.is_some();
        let mut variables = changes.fields.variables(&spec.credential, has_other_source);
        let called_for = changes.fields.variables(&spec.credential, true);
        let stored = credentials.matching(new.clone()).await?;
        let changes_option = stored.as_ref().is_some_and(|stored| changes.changes_option(spec, stored));
        // A variable may be left over from another credential, and a change of options needs no login.
        if changes_option && variables != called_for {
            let unread =
                spec.credential.fields().into_iter().filter(|field| variables.contains_key(field.name));
            for variable in unread.filter_map(|field| field.variable) {
                note(format_args!(
                    "warning: {} is not read when an option changes, so the stored login stays. To replace that too, \
                     give it by its flag.",
                    variable.name
                ));
            }
            variables = called_for;
        }
        new.fields.extend(variables);
        let gives_login = spec.credential.gives_login(&Secret::new(new.fields.clone().into()));
        if stored.is_some() && !(changes_option || gives_login || has_other_source) {
            note("warning: no login is given, so the stored one stays.");
        }
        Ok(new)
    }
}

impl Changes {
    /// A variable is read only if a flag calls for it, as a private key does for its password.
    pub fn read(self, stored: &Credential) -> Result<NewCredential> {
        let mut new = self.read_flags()?;
        if let Some(spec) = spec_of(Some(stored.channel)) {
            new.fields.extend(self.fields.variables(&spec.credential, true));
        }
        Ok(new)
    }

    fn read_flags(&self) -> Result<NewCredential> {
        let mut fields: Map<String, Value> = match &self.file {
            // The parser's own message may quote a secret.
            Some(path) => serde_json::from_str(&read_text(path)?).map_err(|error| {
                usage(format!("{}, line {}: this is not a JSON object", path.display(), error.line()))
            })?,
            None => Map::new(),
        };
        let common = [
            ("uses", self.uses.map(|id| json!(id))),
            ("sync", (self.sync || self.no_sync).then_some(json!(self.sync))),
            ("force", self.force.then_some(json!(true))),
            ("sync_roles", (!self.sync_roles.is_empty()).then(|| json!(self.sync_roles))),
        ];
        let mut flags = self.fields.values()?;
        for (name, _) in
            flags.iter().filter(|(_, value)| value.as_str().is_some_and(|it| it.trim().is_empty()))
        {
            note(format_args!("warning: `{name}` is empty, so it counts as not given."));
        }
        flags.extend(common.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));
        for name in &self.clear {
            if flags.insert(name.replace('-', "_"), Value::Null).is_some_and(|given| !given.is_null()) {
                return Err(usage(format!("--clear: `{name}` is given as well as cleared")));
            }
        }
        fields.extend(flags);
        serde_json::from_value(fields.into()).context("the credential cannot be read")
    }

    fn changes_option(&self, spec: &ChannelSpec, stored: &Credential) -> bool {
        let has_same_roles = self.sync_roles.iter().all(|role| stored.sync_roles.contains(role))
            && stored.sync_roles.iter().all(|role| self.sync_roles.contains(role));
        self.no_sync
            || (self.sync && !stored.sync)
            || !(self.sync_roles.is_empty() || has_same_roles)
            || !self.clear.is_empty()
            || self.fields.has_option(&spec.credential)
    }
}

fn spec_of(channel: Option<Channel>) -> Option<&'static ChannelSpec> {
    kwit_networks::specs().find(|spec| Some(spec.channel) == channel)
}

/// The channel that the fields point to, or else the first one.
fn recognise(fields: &Map<String, Value>) -> Option<Channel> {
    let has_all = |spec: &&ChannelSpec| {
        fields.keys().all(|name| spec.credential.fields().iter().any(|it| it.name == name))
    };
    let recognised =
        kwit_networks::specs().filter(|spec| fields.contains_key(spec.credential.recognised_by)).last();
    let fitting = recognised.filter(has_all).or_else(|| kwit_networks::specs().find(has_all));
    fitting.or(recognised).or_else(|| kwit_networks::specs().next()).map(|spec| spec.channel)
}
