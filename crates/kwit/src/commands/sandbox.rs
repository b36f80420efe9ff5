//! `kwit sandbox`.

use std::{
    net::SocketAddr,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use kwit_core::Environment;
use kwit_sandbox::Sandbox;
use serde_json::json;
use tracing::level_filters::LevelFilter;

use crate::{
    cli::Global,
    exit::{Exit, usage},
    gateway, networks,
    output::{Output, note},
    signals,
};

#[derive(Args)]
pub struct Arguments {
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:9090")]
    listen: SocketAddr,
    /// Serve the mail relay too, here
    #[arg(long, value_name = "ADDRESS")]
    smtp: Option<SocketAddr>,
    /// Serve the mailboxes too, here
    #[arg(long, value_name = "ADDRESS")]
    imap: Option<SocketAddr>,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Empty the simulated networks and the sandbox's store
    Reset,
    /// Save the mails that the sandbox's relay has taken, as files that a mail program opens
    Mails { folder: PathBuf },
}

pub async fn run(arguments: Arguments, global: &Global, out: Output) -> Result<Exit> {
    if global.environment.is_some_and(|named| named != Environment::Sandbox) {
        return Err(usage("`kwit sandbox` works in the sandbox environment only"));
    }
    let settings = super::settings(&Global { sandbox: true, ..global.clone() }, LevelFilter::INFO)?;
    if let Some(Action::Reset) = arguments.action {
        // A store of any other environment refuses to open here, so it cannot be emptied.
        gateway::open_store(&settings).await?.write(|tx| tx.empty_sandbox()).await?;
        networks::open_sandbox(&settings.data_dir)?.reset()?;
        note("The simulated networks and the sandbox's store are empty.");
        return Ok(Exit::Done);
    }

    gateway::create_data_dir(&settings.data_dir)?;
    let sandbox = networks::open_sandbox(&settings.data_dir)?;
    if let Some(Action::Mails { folder }) = &arguments.action {
        return save_mails(&sandbox, folder, out);
    }
    let stop = signals::stop_token()?;
    let listener = super::serve::listen(arguments.listen).await?;
    let url = format!("http://{}", listener.local_addr()?);
    let mut smtp = None;
    if let Some(address) = arguments.smtp {
        let (relay, listener) = (sandbox.clone(), super::serve::listen(address).await?);
        smtp = Some(listener.local_addr()?);
        tokio::spawn(async move { relay.serve_smtp(listener).await });
    }
    let mut imap = None;
    if let Some(address) = arguments.imap {
        let (mailboxes, listener) = (sandbox.clone(), super::serve::listen(address).await?);
        imap = Some(listener.local_addr()?);
        tokio::spawn(async move { mailboxes.serve_imap(listener).await });
    }
    out.show(&json!({"url": url, "smtp": smtp, "imap": imap}), || {
        let relay = smtp.map_or(String::new(), |address| format!("\nSMTP:    {address}"));
        let mailboxes = imap.map_or(String::new(), |address| format!("\nIMAP:    {address}"));
        format!("The sandbox is at {url}\nKSeF:    {url}/v2\nControl: {url}/sandbox/faults{relay}{mailboxes}")
    });
    sandbox.serve(listener, stop.cancelled()).await;
    Ok(Exit::Done)
}

fn save_mails(sandbox: &Sandbox, folder: &Path, out: Output) -> Result<Exit> {
    let mails = sandbox.delivered_mails()?;
    std::fs::create_dir_all(folder).map_err(|error| usage(format!("{}: {error}", folder.display())))?;
    for (place, (to, message)) in (1..).zip(&mails) {
        let path = folder.join(format!("{place:04}.eml"));
        std::fs::write(&path, message).with_context(|| format!("{} cannot be written", path.display()))?;
        out.show(&json!({"file": path.to_string_lossy(), "to": to}), || {
            format!("{}  to {to}", path.display())
        });
    }
    if mails.is_empty() {
        note("The sandbox's relay has taken no mail.");
    }
    Ok(Exit::Done)
}
