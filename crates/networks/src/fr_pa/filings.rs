//! What the platform has under a flow id that a person has typed.

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::{
    Invoice,
    connector::{Account, Claim, Filing, Filings, Halt, NetworkNumber},
    waits::after,
};

use super::{FrPa, SEARCH_PATIENCE, flows::Ack};

const WHILE_PENDING: Duration = Duration::from_secs(300);

#[async_trait]
impl Filings for FrPa {
    /// Each platform has a form of its own.
    fn read_number(&self, text: &str, _: &Invoice, _: Timestamp) -> Result<NetworkNumber, String> {
        NetworkNumber::of_any_form(text)
    }

    async fn look_up(&self, account: Account<'_>, claim: &Claim) -> Result<Filing, Halt> {
        let (mut client, id) = (self.client(account)?, &claim.network_id);
        let found = match client.ask_for_metadata(id).await? {
            Ok(found) => found,
            Err(refusal) if refusal.status == 404 => return Ok(Filing::Absent("has no flow with that id")),
            Err(refusal) if refusal.status == 400 => {
                return Ok(Filing::Absent("does not take that for a flow id"));
            }
            Err(_) => return Ok(Filing::Withheld),
        };
        match found.flow.ack() {
            Ack::Pending => Err(Halt::WaitUntil(after(account.now(), WHILE_PENDING))),
            Ack::Duplicate | Ack::Error => Ok(Filing::Absent("refused the flow with that id")),
            Ack::Ok => {
                let file = client.original(id).await?;
                Ok(if file == claim.document {
                    Filing::Same(found.acceptance())
                } else {
                    Filing::OtherFile(file)
                })
            }
        }
    }

    fn rival_wait(&self) -> Duration {
        SEARCH_PATIENCE
    }
}
