//! `kwit clients`.

mod erase;
mod export;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use kwit_core::{Allow, ClientId, TaxId};
use kwit_engine::{ClientSettings, Engine, Holdings, TenantScope};
use serde_json::{Value, json};

use crate::{
    exit::{Exit, usage},
    inputs::read_text,
    output::Output,
    progress::Progress,
};

/// A client with fewer invoices is done before a line of progress could be read.
const PROGRESS_FROM: u64 = 2000;

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Create a client
    #[command(visible_alias = "add")]
    Create(Changes),
    /// List the clients [default]
    List,
    /// Change what is given, and keep the rest
    Update {
        #[command(flatten)]
        changes: Changes,
        /// Empty a field: tax_ids, allow, other_software, seller_defaults, or one of those, such as seller_defaults.accounts
        #[arg(long, value_name = "FIELD", value_delimiter = ',')]
        clear: Vec<String>,
    },
    /// Refuse its keys and new invoices, and fetch nothing for it; what it handed in before is still delivered
    Disable { name: ClientId },
    /// Undo `disable`
    Enable { name: ClientId },
    /// Remove a client that has no invoices, with its keys and credentials
    Remove { name: ClientId },
    /// Save all that a client has, sent and received, with receipts and a list of hashes
    Export(export::Arguments),
    /// Remove a client and all that it has from the store, for good
    Erase(erase::Arguments),
}

#[derive(Args)]
struct Changes {
    name: ClientId,
    /// A seller that `--route seller` leads to this client; may be repeated, and replaces the list
    #[arg(long = "tax-id", value_name = "ID")]
    tax_ids: Vec<TaxId>,
    /// A JSON file with what fills in the seller of a JSON invoice; fields that it leaves out stay
    #[arg(long, value_name = "FILE")]
    seller_defaults: Option<PathBuf>,
    /// The doubts to let through for all its invoices, with commas between them; none for no doubt
    #[arg(long, value_name = "RULE")]
    allow: Vec<String>,
    /// It also invoices with other software, so an invoice at KSeF that Kwit did not send raises no alert
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    other_software: Option<bool>,
}

pub async fn run(arguments: Arguments, engine: &Engine, out: Output) -> Result<Exit> {
    let tenant = &TenantScope::Operator;
    let set_disabled = async |name: ClientId, disabled| {
        engine
            .clients(tenant)
            .update(name, ClientSettings { disabled: Some(disabled), ..Default::default() })
            .await
    };
    let clients = match arguments.action.unwrap_or(Action::List) {
        Action::Create(changes) => {
            vec![engine.clients(tenant).create(changes.name.clone(), changes.read()?).await?]
        }
        Action::List => super::all(async |paging| engine.clients(tenant).list(paging).await).await?,
        Action::Update { changes, clear } => {
            let name = changes.name.clone();
            let settings =
                clear.iter().try_fold(changes.read()?, |settings, field| cleared(settings, field))?;
            vec![engine.clients(tenant).update(name, settings).await?]
        }
        Action::Disable { name } => vec![set_disabled(name, true).await?],
        Action::Enable { name } => vec![set_disabled(name, false).await?],
        Action::Remove { name } => {
            return Ok(engine.clients(tenant).remove(name).await.map(|()| Exit::Done)?);
        }
        Action::Export(arguments) => return export::run(arguments, engine, out).await,
        Action::Erase(arguments) => return erase::run(arguments, engine, out).await,
    };
    out.table(
        &clients,
        ["NAME", "STATE", "TAX IDS", "ALLOWS", "OTHER SOFTWARE", "SELLER DEFAULTS"],
        |client| {
            let details = client.seller_defaults.as_ref().and_then(Value::as_object);
            let tax_ids: Vec<_> = client.tax_ids.iter().map(TaxId::as_str).collect();
            [
                client.name.to_string(),
                match (client.erasing, client.disabled) {
                    (true, _) => "erasing",
                    (false, true) => "disabled",
                    (false, false) => "enabled",
                }
                .to_owned(),
                tax_ids.join(", "),
                client.allow.iter().map(|doubt| doubt.as_str()).collect::<Vec<_>>().join(", "),
                if client.other_software { "yes" } else { "" }.to_owned(),
                details.into_iter().flat_map(|fields| fields.keys().cloned()).collect::<Vec<_>>().join(", "),
            ]
        },
    );
    Ok(Exit::Done)
}

fn in_words(Holdings { sent, received, responses }: Holdings) -> String {
    let responses = match responses {
        0 => String::new(),
        1 => ", and 1 answer or payment".to_owned(),
        _ => format!(", and {responses} answers or payments"),
    };
    format!("{sent} sent and {received} received invoice{}{responses}", if received == 1 { "" } else { "s" })
}

fn show_progress(progress: &Progress, invoices: u64, of: Holdings) {
    let total = invoices.max(of.sent + of.received);
    if total >= PROGRESS_FROM {
        progress.show(invoices, total);
    }
}

impl Changes {
    fn read(self) -> Result<ClientSettings> {
        let mut settings =
            ClientSettings { other_software: self.other_software, ..ClientSettings::default() };
        if !self.tax_ids.is_empty() {
            settings.tax_ids = Some(self.tax_ids);
        }
        if let Some(path) = self.seller_defaults {
            let patch =
                serde_json::from_str(&read_text(&path)?).with_context(|| path.display().to_string())?;
            settings.seller_defaults = Some(patch);
        }
        if !self.allow.is_empty() {
            let allow: Allow = self.allow.iter().filter(|rules| *rules != "none").collect();
            let allow = allow.rules().map(str::parse).collect::<Result<_, _>>();
            settings.allow = Some(allow.map_err(|why| usage(format!("--allow: {why}")))?);
        }
        Ok(settings)
    }
}

/// `settings` with the field that `--clear` names emptied.
fn cleared(mut settings: ClientSettings, field: &str) -> Result<ClientSettings> {
    let was_given = match field.replace('-', "_").as_str() {
        "tax_ids" | "tax_id" => settings.tax_ids.replace(Vec::new()).is_some(),
        "allow" => settings.allow.replace(Vec::new()).is_some(),
        "other_software" => settings.other_software.replace(false).is_some(),
        "seller_defaults" => settings.seller_defaults.replace(Value::Null).is_some(),
        name => {
            let detail = name.strip_prefix("seller_defaults.").ok_or_else(|| {
                usage(format!(
                    "--clear: `{field}` is not tax_ids, allow, other_software, seller_defaults or seller_defaults.NAME"
                ))
            })?;
            let patch = settings.seller_defaults.get_or_insert_with(|| json!({})).as_object_mut();
            patch.is_none_or(|fields| fields.insert(detail.to_owned(), Value::Null).is_some())
        }
    };
    if was_given {
        Err(usage(format!("--clear: `{field}` is given as well as cleared")))
    } else {
        Ok(settings)
    }
}
