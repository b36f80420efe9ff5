//! `kwit credentials`. A secret comes from a file, standard input or the environment, and never
//! from an argument, which other users of the machine can see.

mod login;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use base64::{Engine as _, engine::general_purpose::STANDARD};
use clap::{Args, Subcommand};
use kwit_core::{Channel, ClientId, Id, connector::InboxRole};
use kwit_engine::{Credential, CredentialStatus, Engine, NewCredential, Reach};
use serde_json::{Map, Value};

use self::login::Login;
use crate::{
    exit::{Exit, usage},
    gateway,
    inputs::{read_bytes, read_text},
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
    Add(Box<Fields>),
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

#[derive(Args)]
#[command(
    after_help = "Any FILE may be - for standard input. KWIT_TOKEN, KWIT_PASSWORD, KWIT_CLIENT_SECRET, KWIT_ACCESS_POINT_KEY and KWIT_SMTP_PASSWORD may stand in for their files."
)]
struct Fields {
    /// The credential as the API's JSON, for any channel; flags add to it
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Created if need be [default: local]
    #[arg(long)]
    client: Option<ClientId>,
    /// [default: PL-KSEF]
    #[arg(long)]
    channel: Option<Channel>,
    /// The taxpayer
    #[arg(long)]
    nip: Option<String>,
    /// A KSeF token
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// A certificate, as PEM
    #[arg(long, value_name = "FILE", requires = "private_key")]
    certificate: Option<PathBuf>,
    /// Its key, as PEM
    #[arg(long, value_name = "FILE", requires = "certificate")]
    private_key: Option<PathBuf>,
    /// A certificate and its key, as .p12 or .pfx
    #[arg(long, value_name = "FILE")]
    pkcs12: Option<PathBuf>,
    /// The password of the key or the PKCS#12 file
    #[arg(long, value_name = "FILE")]
    password_file: Option<PathBuf>,
    /// A certificate that signs the QR code of invoices issued offline, as PEM
    #[arg(long, value_name = "FILE", requires = "offline_private_key")]
    offline_certificate: Option<PathBuf>,
    /// Its key, as PEM
    #[arg(long, value_name = "FILE", requires = "offline_certificate")]
    offline_private_key: Option<PathBuf>,
    /// That key's password
    #[arg(long, value_name = "FILE")]
    offline_password_file: Option<PathBuf>,
    /// The French seller; it makes the channel FR-PA
    #[arg(long, conflicts_with = "nip")]
    siren: Option<String>,
    /// An OAuth client's id
    #[arg(long)]
    client_id: Option<String>,
    /// Its secret
    #[arg(long, value_name = "FILE")]
    client_secret_file: Option<PathBuf>,
    /// The French platform's id for the company, where one login serves several
    #[arg(long)]
    organization_id: Option<String>,
    /// Borrow this credential's certificate or login
    #[arg(long, value_name = "ID")]
    uses: Option<Id>,
    /// Fetch the taxpayer's incoming invoices
    #[arg(long)]
    sync: bool,
    /// In these roles: buyer, seller, third_party, authorised [default: buyer]
    #[arg(long, value_name = "ROLES", value_delimiter = ',', requires = "sync")]
    sync_roles: Vec<InboxRole>,
    /// The Romanian seller; it makes the channel RO-EFACTURA
    #[arg(long, conflicts_with = "nip")]
    cif: Option<String>,
    /// An ANAF refresh token that no other program will use; `login` gets a new one
    #[arg(long, value_name = "FILE")]
    refresh_token_file: Option<PathBuf>,
    #[command(flatten)]
    routes: Routes,
}

#[derive(Args)]
#[command(next_help_heading = "Peppol and XRechnung")]
struct Routes {
    /// The seller's VAT id, with its country
    #[arg(long, conflicts_with_all = ["nip", "siren", "cif"])]
    tax_id: Option<String>,
    /// peppyrus, phoss or, with your own certificate, own; it makes the channel PEPPOL
    #[arg(long, value_name = "NAME")]
    access_point: Option<String>,
    /// The access point's key
    #[arg(long, value_name = "FILE")]
    api_key_file: Option<PathBuf>,
    /// The seller's Peppol address, for an invoice that gives none
    #[arg(long, value_name = "SCHEME:ID")]
    participant_id: Option<String>,
    /// Your mail relay; it makes the channel DE-XRECHNUNG
    #[arg(long, value_name = "HOST")]
    smtp_host: Option<String>,
    /// [default: 587]
    #[arg(long, value_name = "PORT")]
    smtp_port: Option<String>,
    /// starttls, tls or, on loopback, off [default: tls on port 465, else starttls]
    #[arg(long, value_name = "HOW")]
    smtp_tls: Option<String>,
    /// The login at the relay
    #[arg(long, value_name = "NAME")]
    smtp_user: Option<String>,
    /// Its password
    #[arg(long, value_name = "FILE")]
    smtp_password_file: Option<PathBuf>,
    /// The sender of each mail
    #[arg(long, value_name = "ADDRESS")]
    mail_from: Option<String>,
    /// The federal portal's mailbox, for federal buyers when there is no access point
    #[arg(long, value_name = "ADDRESS")]
    portal_email: Option<String>,
}

pub async fn run(arguments: Arguments, settings: &Settings, out: Output) -> Result<Exit> {
    let engine = &gateway::open(settings).await?;
    let reach = &Reach::Operator;
    let action = arguments.action.unwrap_or(Action::List { client: None });
    let is_test = matches!(action, Action::Test { .. });
    let credentials = match action {
        Action::Add(fields) => vec![store(engine, fields.read()?).await?],
        Action::Login(login) => vec![store(engine, login.guide(&settings.networks.anaf)?).await?],
        Action::List { client } => {
            super::all(async |paging| engine.credentials(reach, client.clone(), paging).await).await?
        }
        Action::Test { id } => vec![engine.test_credential(reach, id).await?],
        Action::Remove { id } => {
            return Ok(engine.remove_credential(reach, id).await.map(|()| Exit::Done)?);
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
    let credential = engine.put_credential(&Reach::Operator, None, new).await?;
    if credential.status == CredentialStatus::Untested {
        note("warning: the network gave no answer, so the credential is stored untested.");
    }
    Ok(credential)
}

impl Fields {
    fn read(self) -> Result<NewCredential> {
        let mut fields: Map<String, Value> = match &self.file {
            // The parser's own message may quote a secret.
            Some(path) => serde_json::from_str(&read_text(path)?).map_err(|error| {
                usage(format!("{}, line {}: this is not a JSON object", path.display(), error.line()))
            })?,
            None => Map::new(),
        };
        let has_key = self.certificate.is_some() || self.pkcs12.is_some();
        let has_client = self.client_id.is_some();
        let channel = self.channel.or(self.siren.as_ref().map(|_| Channel::FrPa));
        let needs_token = !has_key
            && !has_client
            && self.uses.is_none()
            && self.file.is_none()
            && self.routes.tax_id.is_none();
        let text = |path: &Option<PathBuf>| path.as_deref().map(read_text).transpose();
        let secret = |path: &Option<PathBuf>| path.as_deref().map(first_line).transpose();
        let variable = |name, wanted: bool| std::env::var(name).ok().filter(|_| wanted);
        let given = [
            ("client", self.client.map(|client| client.to_string())),
            ("channel", channel.map(|channel| channel.to_string())),
            ("uses", self.uses.map(|id| id.to_string())),
            ("nip", self.nip),
            ("siren", self.siren),
            ("client_id", self.client_id),
            (
                "client_secret",
                secret(&self.client_secret_file)?.or_else(|| variable("KWIT_CLIENT_SECRET", has_client)),
            ),
            ("organization_id", self.organization_id),
            ("token", secret(&self.token_file)?.or_else(|| variable("KWIT_TOKEN", needs_token))),
            ("certificate", text(&self.certificate)?),
            ("private_key", text(&self.private_key)?),
            (
                "pkcs12",
                self.pkcs12.as_deref().map(read_bytes).transpose()?.map(|bytes| STANDARD.encode(bytes)),
            ),
            ("password", secret(&self.password_file)?.or_else(|| variable("KWIT_PASSWORD", has_key))),
            ("offline_certificate", text(&self.offline_certificate)?),
            ("offline_private_key", text(&self.offline_private_key)?),
            ("offline_password", secret(&self.offline_password_file)?),
            ("cif", self.cif),
            ("refresh_token", secret(&self.refresh_token_file)?),
        ];
        let given = given.into_iter().chain(self.routes.read()?);
        fields.extend(given.filter_map(|(name, value)| Some((name.to_owned(), value?.into()))));
        fields.extend(self.sync.then(|| ("sync".to_owned(), true.into())));
        if !self.sync_roles.is_empty() {
            fields.insert("sync_roles".to_owned(), serde_json::to_value(self.sync_roles)?);
        }
        let marks =
            [("cif", Channel::RoEfactura), ("smtp_host", Channel::DeXrechnung), ("tax_id", Channel::Peppol)];
        let usual =
            marks.into_iter().find(|(name, _)| fields.contains_key(*name)).map_or(Channel::PlKsef, |it| it.1);
        fields.entry("channel").or_insert(usual.as_str().into());
        serde_json::from_value(fields.into())
            .map_err(|error| anyhow!("the credential cannot be read: {error}"))
    }
}

impl Routes {
    fn read(self) -> Result<[(&'static str, Option<String>); 11]> {
        let secret = |path: &Option<PathBuf>, variable, wanted: bool| match path {
            Some(path) => first_line(path).map(Some),
            None => Ok(std::env::var(variable).ok().filter(|_| wanted)),
        };
        let takes_key = self.access_point.as_ref().is_some_and(|name| name != "own");
        Ok([
            ("api_key", secret(&self.api_key_file, "KWIT_ACCESS_POINT_KEY", takes_key)?),
            (
                "smtp_password",
                secret(&self.smtp_password_file, "KWIT_SMTP_PASSWORD", self.smtp_user.is_some())?,
            ),
            ("tax_id", self.tax_id),
            ("access_point", self.access_point),
            ("participant_id", self.participant_id),
            ("smtp_host", self.smtp_host),
            ("smtp_port", self.smtp_port),
            ("smtp_tls", self.smtp_tls),
            ("smtp_user", self.smtp_user),
            ("mail_from", self.mail_from),
            ("portal_email", self.portal_email),
        ])
    }
}

fn first_line(path: &Path) -> Result<String> {
    Ok(read_text(path)?.lines().next().unwrap_or_default().to_owned())
}
