//! `kwit clients`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use kwit_core::{Allow, ClientId, TaxId};
use kwit_engine::{Client, ClientSettings, Engine, TenantScope};

use crate::{
    exit::{Exit, usage},
    inputs::read_text,
    output::Output,
};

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
    Update(Changes),
    /// Refuse its keys and new invoices; what it handed in before is still delivered
    Disable { name: ClientId },
    /// Undo `disable`
    Enable { name: ClientId },
    /// Remove a client that has no invoices, with its keys and credentials
    Remove { name: ClientId },
}

#[derive(Args)]
struct Changes {
    name: ClientId,
    /// A seller that `--route seller` leads to this client; may be repeated
    #[arg(long = "tax-id", value_name = "ID")]
    tax_ids: Vec<TaxId>,
    /// A JSON file with what fills in the seller of a JSON invoice
    #[arg(long, value_name = "FILE")]
    seller_defaults: Option<PathBuf>,
    /// The doubts to let through for all its invoices, with commas between them; none for no doubt
    #[arg(long, value_name = "RULE")]
    allow: Vec<String>,
}

pub async fn run(arguments: Arguments, engine: &Engine, out: Output) -> Result<Exit> {
    let tenant = &TenantScope::Operator;
    let current = async |name: &ClientId| settings_of(engine.clients(tenant).get(name.clone()).await?);
    let set_disabled = async |name: ClientId, disabled| -> Result<Client> {
        let settings = ClientSettings { disabled, ..current(&name).await? };
        Ok(engine.clients(tenant).replace(name, settings).await?)
    };
    let clients = match arguments.action.unwrap_or(Action::List) {
        Action::Create(changes) => vec![
            engine
                .clients(tenant)
                .create(changes.name.clone(), changes.over(ClientSettings::default())?)
                .await?,
        ],
        Action::List => super::all(async |paging| engine.clients(tenant).list(paging).await).await?,
        Action::Update(changes) => {
            let settings = current(&changes.name).await?;
            vec![engine.clients(tenant).replace(changes.name.clone(), changes.over(settings)?).await?]
        }
        Action::Disable { name } => vec![set_disabled(name, true).await?],
        Action::Enable { name } => vec![set_disabled(name, false).await?],
        Action::Remove { name } => {
            return Ok(engine.clients(tenant).remove(name).await.map(|()| Exit::Done)?);
        }
    };
    out.table(&clients, ["NAME", "STATE", "TAX IDS", "ALLOWS"], |client| {
        let tax_ids: Vec<_> = client.tax_ids.iter().map(TaxId::as_str).collect();
        [
            client.name.to_string(),
            if client.disabled { "disabled" } else { "enabled" }.to_owned(),
            tax_ids.join(", "),
            client.allow.iter().map(|doubt| doubt.as_str()).collect::<Vec<_>>().join(", "),
        ]
    });
    Ok(Exit::Done)
}

impl Changes {
    fn over(self, mut settings: ClientSettings) -> Result<ClientSettings> {
        if !self.tax_ids.is_empty() {
            settings.tax_ids = self.tax_ids;
        }
        if let Some(path) = self.seller_defaults {
            settings.seller_defaults =
                serde_json::from_str(&read_text(&path)?).with_context(|| path.display().to_string())?;
        }
        if !self.allow.is_empty() {
            let allow: Allow = self.allow.iter().filter(|rules| *rules != "none").collect();
            settings.allow = Some(
                allow
                    .rules()
                    .map(str::parse)
                    .collect::<Result<_, _>>()
                    .map_err(|why| usage(format!("--allow: {why}")))?,
            );
        }
        Ok(settings)
    }
}

fn settings_of(client: Client) -> Result<ClientSettings> {
    let seller_defaults = client.seller_defaults.map(serde_json::from_value).transpose()?;
    Ok(ClientSettings { tax_ids: client.tax_ids, seller_defaults, disabled: client.disabled, allow: None })
}
