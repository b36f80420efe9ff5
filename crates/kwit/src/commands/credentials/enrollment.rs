//! `kwit credentials login-request` and `enroll`: certificates that Kwit obtains from KSeF.

use std::{path::PathBuf, time::Duration};

use anyhow::Result;
use clap::Args;
use kwit_core::{Channel, ClientId, Id, connector::CertificatePurpose, settings::duration};
use kwit_engine::{Credential, Credentials, EnrollmentOptions, EnrollmentStatus, NewCredential};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::{
    exit::{Exit, usage},
    inputs::read_text,
    output::{Output, instant, note},
};

const LOOK_EVERY: Duration = Duration::from_secs(5);

#[derive(Args)]
#[group(id = "seller", required = true, multiple = false, args = ["id", "nip", "internal_id", "nip_vat_ue"])]
struct Seller {
    /// The credential, if the seller has one
    id: Option<Id>,
    /// Or the seller's NIP
    #[arg(long)]
    nip: Option<String>,
    /// Or a branch's internal id
    #[arg(long, value_name = "ID")]
    internal_id: Option<String>,
    /// Or a NIP with an EU VAT number
    #[arg(long, value_name = "ID")]
    nip_vat_ue: Option<String>,
}

#[derive(Args)]
struct Subject {
    #[command(flatten)]
    seller: Seller,
    /// Created if need be [default: local]
    #[arg(long)]
    client: Option<ClientId>,
    /// The NIP or internal id to log in under, if that is not the seller's
    #[arg(long, value_name = "ID")]
    context: Option<String>,
}

impl Subject {
    /// As they would be typed again.
    fn flags(&self) -> String {
        let Self { seller: Seller { id, nip, internal_id, nip_vat_ue }, client, context } = self;
        let client = client.as_ref().map(ToString::to_string);
        let named = [
            ("nip", nip),
            ("internal-id", internal_id),
            ("nip-vat-ue", nip_vat_ue),
            ("client", &client),
            ("context", context),
        ];
        let flags = named
            .into_iter()
            .filter_map(|(flag, value)| Some(format!("--{flag} {}", value.as_ref()?.replace(' ', ""))));
        id.iter().map(ToString::to_string).chain(flags).collect::<Vec<_>>().join(" ")
    }

    fn read(self) -> Result<(Option<Id>, NewCredential)> {
        let Self { seller: Seller { id, nip, internal_id, nip_vat_ue }, client, context } = self;
        let fields =
            [("nip", nip), ("internal_id", internal_id), ("nip_vat_ue", nip_vat_ue), ("context", context)];
        let fields = fields.into_iter().filter_map(|(name, value)| Some((name.to_owned(), json!(value?))));
        let mut new: NewCredential = serde_json::from_value(Value::Object(fields.collect()))?;
        (new.client, new.channel) = (client, id.is_none().then_some(Channel::PlKsef));
        Ok((id, new))
    }
}

#[derive(Args)]
pub struct LoginRequest {
    #[command(flatten)]
    subject: Subject,
    /// The signer's certificate bears no NIP or PESEL, and has its rights by fingerprint
    #[arg(long)]
    by_fingerprint: bool,
}

impl LoginRequest {
    pub async fn print(self, credentials: Credentials<'_>, out: Output) -> Result<Exit> {
        let (flags, (id, new)) = (self.subject.flags(), self.subject.read()?);
        let request = credentials.login_request(id, new, self.by_fingerprint).await?;
        out.show(&request, || request.document.clone());
        note(format_args!(
            "Sign this as XAdES, with the signature in the same file. Then run this by {}:\n  kwit credentials enroll {flags} --signed FILE",
            instant(request.expires_at)
        ));
        Ok(Exit::Done)
    }
}

#[derive(Args)]
pub struct Enroll {
    #[command(flatten)]
    subject: Subject,
    /// Log in with this signed `login-request` [default: with the credential's certificate]
    #[arg(long, value_name = "FILE")]
    signed: Option<PathBuf>,
    /// Obtain these anew: login, offline [default: both with --signed, and else those that Kwit lacks or that are due]
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    purposes: Vec<CertificatePurpose>,
    /// How long to wait for KSeF
    #[arg(long, default_value = "5m", value_parser = duration)]
    timeout: Duration,
}

impl Enroll {
    pub async fn run(self, credentials: Credentials<'_>) -> Result<(Credential, Exit)> {
        let signed_request = self.signed.as_deref().map(read_text).transpose()?;
        if signed_request.as_ref().is_some_and(|it| !it.trim_start().starts_with('<')) {
            return Err(usage("--signed: this is not XML. Sign the request as XAdES, not as CAdES or PAdES"));
        }
        let ((id, new), began) = (self.subject.read()?, Instant::now());
        let options = EnrollmentOptions { purposes: self.purposes, signed_request };
        let mut credential = credentials.enroll(id, new, options).await?;
        loop {
            match credential.enrollment.as_ref().map(|it| it.status) {
                None => return Ok((credential, Exit::Done)),
                Some(EnrollmentStatus::Refused) => return Ok((credential, Exit::Refused)),
                Some(EnrollmentStatus::Pending) if began.elapsed() >= self.timeout => {
                    note("`kwit serve` goes on with it, and so does `kwit credentials enroll ID`.");
                    return Ok((credential, Exit::UnderWay));
                }
                Some(EnrollmentStatus::Pending) => sleep(LOOK_EVERY).await,
            }
            credential = credentials.resume_enrollment(credential.id).await?;
        }
    }
}
