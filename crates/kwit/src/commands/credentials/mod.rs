//! `kwit credentials`. A secret comes from a file, standard input or the environment, and never
//! from an argument, which other users of the machine can see.

mod add;
mod flags;
mod login;

use anyhow::Result;
use clap::{Args, Subcommand};
use kwit_core::{ClientId, Id};
use kwit_engine::{Credential, CredentialStatus, Engine, NewCredential, TenantScope};

use self::{add::Add, login::Login};
use crate::{
    exit::Exit,
    gateway,
    output::{self, Output, instant, note, or_dash},
    settings::Settings,
};

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Try a credential and store it, in place of any that the client has for that seller
    #[command(visible_alias = "create")]
    Add(Add),
    /// Log in to RO e-Factura with a browser, and store the credential
    Login(Login),
    /// List the credentials [default]
    List {
        /// Only this client's
        #[arg(long)]
        client: Option<ClientId>,
    },
    /// Log in with a credential now
    Test { id: Id },
    /// Remove a credential; its seller's invoices are blocked until there is another
    Remove { id: Id },
}

pub async fn run(arguments: Arguments, settings: &Settings, out: Output) -> Result<Exit> {
    let engine = &gateway::open(settings).await?;
    let tenant = &TenantScope::Operator;
    let action = arguments.action.unwrap_or(Action::List { client: None });
    let is_test = matches!(action, Action::Test { .. });
    let credentials = match action {
        Action::Add(add) => vec![store(engine, add.read()?).await?],
        Action::Login(login) => vec![store(engine, login.guide(settings.networks.get())?).await?],
        Action::List { client } => {
            super::all(async |paging| engine.credentials(tenant).list(client.clone(), paging).await).await?
        }
        Action::Test { id } => vec![engine.credentials(tenant).test(id).await?],
        Action::Remove { id } => {
            return Ok(engine.credentials(tenant).remove(id).await.map(|()| Exit::Done)?);
        }
    };
    out.table(&credentials, ["ID", "CLIENT", "CHANNEL", "SELLER", "KIND", "STATUS", "EXPIRES"], |it| {
        [
            it.id.to_string(),
            it.client.to_string(),
            it.channel.to_string(),
            it.seller.to_string(),
            it.kind.clone(),
            it.status.to_string(),
            or_dash(it.expires_at.map(instant)),
        ]
    });
    let mut refused = credentials.iter().filter_map(|it| Some((it.id, it.problem.as_ref()?))).peekable();
    let exit = if is_test && refused.peek().is_some() { Exit::Refused } else { Exit::Done };
    refused.for_each(|(id, problem)| note(format_args!("{id} is refused:{}", output::problem(problem))));
    Ok(exit)
}

async fn store(engine: &Engine, new: NewCredential) -> Result<Credential> {
    let credential = engine.credentials(&TenantScope::Operator).put(None, new).await?;
    if credential.status == CredentialStatus::Untested {
        note("warning: the network gave no answer, so the credential is stored untested.");
    }
    Ok(credential)
}
