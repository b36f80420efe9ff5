//! `kwit credentials`. A secret comes from a file, standard input or the environment, and never
//! from an argument, which other users of the machine can see.

mod changes;
mod enrollment;
mod flags;
mod login;
mod report;

use anyhow::Result;
use clap::{Args, Subcommand};
use kwit_core::{ClientId, Id, Problem};
use kwit_engine::{CredentialStatus, ReplacementStatus, TenantScope};

use self::{
    changes::{Add, Changes},
    enrollment::{Enroll, LoginRequest},
    login::Login,
};
use crate::{
    exit::Exit,
    gateway,
    output::{Output, note},
    settings::Settings,
};

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Try a credential and store it; one that the client has for that seller keeps what is not given
    #[command(visible_alias = "create")]
    Add(Add),
    /// Change what is given, and keep the rest
    Update {
        id: Id,
        #[command(flatten)]
        changes: Changes,
    },
    /// Log in to RO e-Factura with a browser, and store the credential
    Login(Login),
    /// Obtain KSeF certificates for logging in and for offline codes, which Kwit then renews
    #[command(visible_alias = "enrol")]
    Enroll(Enroll),
    /// Print a KSeF login request, to sign with a card or a cloud signature and give to `enroll`
    LoginRequest(LoginRequest),
    /// List the credentials [default]
    List {
        /// Only this client's
        #[arg(long)]
        client: Option<ClientId>,
    },
    /// Log in with a credential now, and with its pending replacement
    Test { id: Id },
    /// Remove a credential; its seller's invoices are blocked until there is another
    Remove { id: Id },
}

pub async fn run(arguments: Arguments, settings: &Settings, out: Output) -> Result<Exit> {
    let engine = &gateway::open(settings).await?;
    let tenant = &TenantScope::Operator;
    let action = arguments.action.unwrap_or(Action::List { client: None });
    let is_test = matches!(action, Action::Test { .. });
    let view = engine.credentials(tenant);
    let store = async |id, new| {
        let credential = view.put(id, new).await?;
        if credential.status == CredentialStatus::Untested {
            note("warning: the network gave no answer, so the credential is stored untested.");
        }
        Result::<_>::Ok(vec![credential])
    };
    let credentials = match action {
        Action::Add(add) => store(None, add.read(view).await?).await?,
        Action::Update { id, changes } => store(Some(id), changes.read(&view.get(id).await?)?).await?,
        Action::Login(login) => {
            // This checks the seller's id before the person is sent to a browser.
            view.matching(login.seller()?).await?;
            store(None, login.guide(settings.networks.get())?).await?
        }
        Action::Enroll(enroll) => {
            let (credential, exit) = enroll.run(view).await?;
            report::show(&[credential], out);
            return Ok(exit);
        }
        Action::LoginRequest(request) => return request.print(view, out).await,
        Action::List { client } => super::all(async |paging| view.list(client.clone(), paging).await).await?,
        Action::Test { id } => vec![view.test(id).await?],
        Action::Remove { id } => return Ok(view.remove(id).await.map(|()| Exit::Done)?),
    };
    report::show(&credentials, out);
    let is_refused = credentials.iter().any(|it| {
        it.problem.is_some()
            || it.has_warning(Problem::NO_PERMISSION)
            || it.replacement.as_ref().is_some_and(|new| new.status == ReplacementStatus::Refused)
    });
    Ok(if is_test && is_refused { Exit::Refused } else { Exit::Done })
}
