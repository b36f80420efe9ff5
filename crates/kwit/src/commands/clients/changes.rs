//! What the flags of `kwit clients create` and `update` change.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bytes::Bytes;
use clap::Args;
use kwit_core::{Allow, ClientId, EmailAddress, Locale, Secret, TaxId};
use kwit_engine::{ClientSettings, Logo};
use serde_json::{Value, json};

use crate::{
    exit::usage,
    inputs::{read_bytes, read_text},
};

#[derive(Args)]
pub struct Changes {
    pub name: ClientId,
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
    /// The address that its copies come from
    #[arg(long, value_name = "ADDRESS")]
    mail_from: Option<EmailAddress>,
    /// A JSON file with its `mail`: `from`, `reply_to`, and `smtp_host` and so on for a relay of its own
    #[arg(long, value_name = "FILE")]
    mail: Option<PathBuf>,
    /// Who is mailed its alerts; may be repeated, and replaces the list
    #[arg(long = "alert-email", value_name = "ADDRESS", value_delimiter = ',')]
    alert_emails: Vec<EmailAddress>,
    /// The language of those mails: pl or en [default: the setting alerts.language]
    #[arg(long, value_name = "LANGUAGE")]
    alert_language: Option<Locale>,
    /// A PNG or JPEG for its PDFs
    #[arg(long, value_name = "FILE")]
    logo: Option<PathBuf>,
}

/// `None` keeps the logo, and `Some(None)` removes it.
pub type NewLogo = Option<Option<Bytes>>;

impl Changes {
    /// With the fields that `clear` names emptied.
    pub fn read(self, clear: &[String]) -> Result<(ClientSettings, NewLogo)> {
        let mut settings = ClientSettings {
            tax_ids: Some(self.tax_ids).filter(|it| !it.is_empty()),
            alert_emails: Some(self.alert_emails).filter(|it| !it.is_empty()),
            seller_defaults: self.seller_defaults.as_deref().map(read_json).transpose()?,
            alert_language: self.alert_language.map(Some),
            other_software: self.other_software,
            ..ClientSettings::default()
        };
        if !self.allow.is_empty() {
            let allow: Allow = self.allow.iter().filter(|rules| *rules != "none").collect();
            let allow = allow.rules().map(str::parse).collect::<Result<_, _>>();
            settings.allow = Some(allow.map_err(|why| usage(format!("--allow: {why}")))?);
        }
        let mut mail = self.mail.as_deref().map(read_json).transpose()?;
        if self.mail_from.is_some_and(|from| set(&mut mail, "from", json!(from))) {
            return Err(usage("--mail-from: the file of --mail has a `from` too"));
        }
        let mut logo = self.logo.as_deref().map(read_logo).transpose()?.map(Some);
        for field in clear {
            let was_given = match field.replace('-', "_").as_str() {
                "tax_ids" | "tax_id" => settings.tax_ids.replace(Vec::new()).is_some(),
                "alert_emails" | "alert_email" => settings.alert_emails.replace(Vec::new()).is_some(),
                "alert_language" => settings.alert_language.replace(None).is_some(),
                "allow" => settings.allow.replace(Vec::new()).is_some(),
                "other_software" => settings.other_software.replace(false).is_some(),
                "logo" => logo.replace(None).is_some(),
                "mail" => mail.replace(Value::Null).is_some(),
                "seller_defaults" => settings.seller_defaults.replace(Value::Null).is_some(),
                name if let Some(part) = name.strip_prefix("mail.") => set(&mut mail, part, Value::Null),
                name if let Some(part) = name.strip_prefix("seller_defaults.") => {
                    set(&mut settings.seller_defaults, part, Value::Null)
                }
                _ => {
                    return Err(usage(format!(
                        "--clear: `{field}` is not tax_ids, allow, other_software, alert_emails, alert_language, logo, \
                         mail, mail.NAME, seller_defaults or seller_defaults.NAME"
                    )));
                }
            };
            if was_given {
                return Err(usage(format!("--clear: `{field}` is given as well as cleared")));
            }
        }
        Ok((ClientSettings { mail: mail.map(Secret::new), ..settings }, logo))
    }
}

/// Sets one field of a patch, and says whether the patch had already said something of it.
fn set(patch: &mut Option<Value>, name: &str, value: Value) -> bool {
    let fields = patch.get_or_insert_with(|| json!({})).as_object_mut();
    fields.is_none_or(|fields| fields.insert(name.to_owned(), value).is_some())
}

fn read_json(path: &Path) -> Result<Value> {
    serde_json::from_str(&read_text(path)?).with_context(|| path.display().to_string())
}

/// It is checked here, so that a bad one leaves the client as it was.
fn read_logo(path: &Path) -> Result<Bytes> {
    let bytes = read_bytes(path)?;
    Logo::read(&bytes).map(|_| bytes.into()).map_err(|why| anyhow::anyhow!("{}: {why}", path.display()))
}
