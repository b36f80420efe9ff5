//! `kwit clients`.

mod changes;
mod erase;
mod export;

use anyhow::Result;
use clap::{Args, Subcommand};
use kwit_core::{ClientId, EmailAddress, TaxId};
use kwit_engine::{Client, ClientSettings, Engine, Holdings, TenantScope};
use serde_json::Value;

use self::changes::{Changes, NewLogo};
use crate::{exit::Exit, output::Output, progress::Progress};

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
        /// Empty a field: tax_ids, allow, other_software, alert_emails, alert_language, logo, mail, seller_defaults, or a part such as seller_defaults.accounts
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

pub async fn run(arguments: Arguments, engine: &Engine, out: Output) -> Result<Exit> {
    let tenant = &TenantScope::Operator;
    let set_disabled = async |name: ClientId, disabled| {
        engine
            .clients(tenant)
            .update(name, ClientSettings { disabled: Some(disabled), ..Default::default() })
            .await
    };
    let with_logo = async |client: Client, logo: NewLogo| match logo {
        Some(file) => engine.clients(tenant).set_logo(client.name, file).await,
        None => Ok(client),
    };
    let clients = match arguments.action.unwrap_or(Action::List) {
        Action::Create(changes) => {
            let (name, (settings, logo)) = (changes.name.clone(), changes.read(&[])?);
            vec![with_logo(engine.clients(tenant).create(name, settings).await?, logo).await?]
        }
        Action::List => super::all(|paging| engine.clients(tenant).list(paging)).await?,
        Action::Update { changes, clear } => {
            let (name, (settings, logo)) = (changes.name.clone(), changes.read(&clear)?);
            vec![with_logo(engine.clients(tenant).update(name, settings).await?, logo).await?]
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
        [
            "NAME",
            "STATE",
            "TAX IDS",
            "ALLOWS",
            "OTHER SOFTWARE",
            "COPIES FROM",
            "ALERTS TO",
            "LOGO",
            "SELLER DEFAULTS",
        ],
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
                client.mail.iter().flat_map(|it| &it.from).map(EmailAddress::as_str).collect(),
                client.alert_emails.iter().map(EmailAddress::as_str).collect::<Vec<_>>().join(", "),
                if client.has_logo { "yes" } else { "" }.to_owned(),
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
