//! `kwit credentials login`: the first login to RO e-Factura, which needs a person and a browser.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use kwit_core::{Channel, ClientId};
use kwit_engine::NewCredential;
use kwit_networks::AnafSettings;
use serde_json::json;

use crate::{exit::usage, inputs::read_text, output::note};

#[derive(Args)]
#[command(
    after_help = "KWIT_CLIENT_SECRET may stand in for its file. In the sandbox, the code `sandbox` always works."
)]
pub struct Login {
    /// Created if need be [default: local]
    #[arg(long)]
    client: Option<ClientId>,
    /// The seller
    #[arg(long)]
    cif: String,
    /// Of the application that you registered with ANAF
    #[arg(long, value_name = "ID")]
    client_id: String,
    /// Its secret; with -, the first line of standard input
    #[arg(long, value_name = "FILE")]
    client_secret_file: Option<PathBuf>,
    /// Its callback address, exactly as registered; nothing need listen there
    #[arg(long, value_name = "URL")]
    redirect_uri: String,
}

impl Login {
    /// The credential without its login.
    pub fn seller(&self) -> Result<NewCredential> {
        Ok(serde_json::from_value(
            json!({"client": self.client, "channel": Channel::RoEfactura, "cif": self.cif}),
        )?)
    }

    /// Shows the way to ANAF's page, and waits for what the browser brings back.
    pub fn guide(self, anaf: &AnafSettings) -> Result<NewCredential> {
        if !self.redirect_uri.starts_with("https://") {
            return Err(usage("--redirect-uri: ANAF takes only an address that begins with https://"));
        }
        let secret = match &self.client_secret_file {
            Some(path) if path == Path::new("-") => next_line()?,
            Some(path) => read_text(path)?,
            None => std::env::var("KWIT_CLIENT_SECRET").unwrap_or_default(),
        };
        if secret.trim().is_empty() {
            return Err(usage(
                "give the application's secret with --client-secret-file or KWIT_CLIENT_SECRET",
            ));
        }
        note(format_args!(
            "Open this address in a browser that has the certificate enrolled in SPV:\n\n{}\n\n\
             The browser ends on your callback address, even if that page does not load.\n\
             Paste that address, or its code, within 60 seconds:",
            anaf.authorize_url(self.client_id.trim(), &self.redirect_uri)
        ));
        let pasted = next_line()?;
        if pasted.is_empty() {
            return Err(usage("no address or code was pasted"));
        }
        Ok(serde_json::from_value(json!({
            "client": self.client,
            "channel": Channel::RoEfactura,
            "cif": self.cif,
            "client_id": self.client_id,
            "client_secret": secret,
            "redirect_uri": self.redirect_uri,
            "code": pasted,
        }))?)
    }
}

/// The next that is not blank, or nothing at the end of the input.
fn next_line() -> Result<String> {
    let line = std::io::stdin().lines().find(|line| !line.as_ref().is_ok_and(|line| line.trim().is_empty()));
    Ok(line.transpose()?.unwrap_or_default())
}
