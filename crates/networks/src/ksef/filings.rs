//! What KSeF has under a number that a person has typed.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use jiff::{Timestamp, civil::Date};
use kwit_core::{
    Invoice, Sha256, TaxId,
    connector::{Acceptance, Account, Claim, Filing, Filings, Halt, NetworkNumber},
    waits::{after, before},
};
use kwit_documents::{BadKsefNumber, KsefNumber};

use super::{
    Ksef, ZONE,
    api::{Call, CallError, Client, code, routes},
    upo, verdict,
};
use crate::transport::{Reply, header};

/// How long to wait for a document that is accepted and cannot be downloaded yet.
const STORAGE_LAG: Duration = Duration::from_secs(120);

#[async_trait]
impl Filings for Ksef {
    fn read_number(&self, text: &str, invoice: &Invoice, now: Timestamp) -> Result<NetworkNumber, String> {
        let number = KsefNumber::read(text).map_err(|fault| match fault {
            BadKsefNumber::Form => {
                "That is not a KSeF number. One has four parts: the seller's NIP, a date, 12 characters and \
                 2 more, with hyphens between them."
            }
            BadKsefNumber::Checksum => {
                "The KSeF number's last two characters do not match the rest. Look for a typing mistake."
            }
        })?;
        let KsefNumber { text: id, seller, day } = number;
        let own = invoice.seller.tax_id.as_ref().map_or("", TaxId::national);
        if seller != own {
            return Err(format!(
                "That KSeF number is one of the seller {seller}, but this invoice's is {own}."
            ));
        }
        // KSeF takes no invoice before its issue day.
        if day < invoice.issue_date {
            let issued = invoice.issue_date;
            return Err(format!(
                "That KSeF number is from {day}, before this invoice was issued on {issued}."
            ));
        }
        if now.in_tz(ZONE).is_ok_and(|now| day > now.date()) {
            return Err(format!("That KSeF number is from {day}, which is in the future."));
        }
        Ok(NetworkNumber { id, given_by: end_of_day(day) })
    }

    async fn look_up(&self, account: Account<'_>, claim: &Claim) -> Result<Filing, Halt> {
        let mut client = self.client(account)?;
        let found = find(&mut client, claim).await;
        client.finish(found).await
    }

    /// A verdict usually takes seconds.
    fn rival_wait(&self) -> Duration {
        Duration::from_secs(120)
    }
}

/// Tries the receipt in Kwit's own session, which a sender may read, and then the document, which
/// takes the right to read invoices.
async fn find(client: &mut Client<'_>, claim: &Claim) -> Result<Filing, Halt> {
    let (number, sha256) = (&claim.network_id, Sha256::of(&claim.document));
    if let Some(session) = &claim.session
        && let Some((filed, acceptance)) = by_receipt(client, session, number).await?
        && filed == sha256
    {
        return Ok(Filing::Same(Box::new(acceptance)));
    }
    match download(client, number).await {
        Ok(file) if Sha256::of(&file) == sha256 => {
            Ok(Filing::Same(Box::new(verdict::cleared(number.clone(), client.now()))))
        }
        Ok(file) => Ok(Filing::OtherFile(file)),
        Err(error) => match error.code() {
            Some(code::NO_INVOICE) => Ok(Filing::Absent("has no invoice under that number")),
            Some(code::NOT_YET_DOWNLOADABLE) => Err(Halt::WaitUntil(after(client.now(), STORAGE_LAG))),
            _ if error.is_status(403) => Ok(Filing::Withheld),
            _ => Err(error.into()),
        },
    }
}

/// The hash and the acceptance of the invoice with this KSeF number, if it is in `session`.
pub async fn by_receipt(
    client: &mut Client<'_>,
    session: &str,
    number: &str,
) -> Result<Option<(Sha256, Acceptance)>, Halt> {
    let upo = match upo::by_number(client, session, number).await {
        Err(CallError::Refused(_)) => return Ok(None),
        upo => upo?,
    };
    Ok(upo.entries.into_iter().find(|entry| entry.ksef_number == number).map(|entry| {
        let (sha256, session, receipt) = (entry.sha256, Some(session.to_owned()), Some(upo.receipt));
        (sha256, Acceptance { session, receipt, ..entry.acceptance(client.now()) })
    }))
}

pub async fn download(client: &mut Client<'_>, number: &str) -> Result<Bytes, CallError> {
    client.call(&Call::to(&routes::DOWNLOAD, format!("/invoices/ksef/{number}")), invoice_file).await
}

/// A firewall's page must not pass for another invoice.
fn invoice_file(reply: &Reply) -> Option<Bytes> {
    let vouched_for = header(reply, "x-ms-meta-hash").is_some();
    upo::intact(reply).filter(|body| vouched_for || body.trim_ascii_end().ends_with(b"Faktura>"))
}

/// A KSeF number holds the day of its filing, and the day is what a deadline turns on.
pub fn end_of_day(day: Date) -> Option<Timestamp> {
    Some(before(day.tomorrow().ok()?.in_tz(ZONE).ok()?.timestamp(), Duration::from_secs(1)))
}
