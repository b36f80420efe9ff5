//! `kwit keys`.

use anyhow::Result;
use clap::{Args, Subcommand};
use kwit_core::{ClientId, Id};
use kwit_engine::{Engine, NewKey, Scope, TenantScope};

use crate::{
    exit::Exit,
    output::{Output, instant, or_dash},
};

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Make a key, and print it this once
    Create {
        /// Any of submit, read and admin, with commas between
        #[arg(long, required = true, value_delimiter = ',')]
        scopes: Vec<Scope>,
        /// Bind it to this client, which is created if need be [default: the operator's key]
        #[arg(long)]
        client: Option<ClientId>,
        /// What it is for
        #[arg(long)]
        label: Option<String>,
    },
    /// List the keys [default]
    List,
    /// Remove a key, which stops working at once
    Remove { id: Id },
}

pub async fn run(arguments: Arguments, engine: &Engine, out: Output) -> Result<Exit> {
    let tenant = &TenantScope::Operator;
    match arguments.action.unwrap_or(Action::List) {
        Action::Create { scopes, client, label } => {
            let shown = engine.keys(tenant).create(NewKey { client, scopes, label }).await?;
            out.show(&shown, || shown.key.expose().clone());
        }
        Action::List => {
            let keys = super::all(async |paging| engine.keys(tenant).list(None, paging).await).await?;
            out.table(&keys, ["ID", "STARTS", "CLIENT", "SCOPES", "CREATED", "LABEL"], |key| {
                let scopes: Vec<_> = key.scopes.iter().map(|scope| scope.as_str()).collect();
                let client = key.client.as_ref().map_or("(operator)", ClientId::as_str);
                [
                    key.id.to_string(),
                    key.prefix.clone(),
                    client.to_owned(),
                    scopes.join(","),
                    instant(key.created_at),
                    or_dash(key.label.as_ref()),
                ]
            });
        }
        Action::Remove { id } => engine.keys(tenant).remove(id).await?,
    }
    Ok(Exit::Done)
}
