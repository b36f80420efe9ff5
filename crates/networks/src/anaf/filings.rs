//! What ANAF has under an upload index that a person has typed.

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::{
    Invoice,
    connector::{Acceptance, Account, Claim, Filing, Filings, Halt, NetworkNumber},
    waits::after,
};

use super::{
    Anaf,
    archive::{Archive, Content},
    problems,
    replies::{Status, lacks_upload, withholds},
    search, verdict,
};
use crate::offload::offload;

/// ANAF allows 100 questions a day about one index.
const WHILE_PROCESSING: Duration = Duration::from_secs(25 * 60);

#[async_trait]
impl Filings for Anaf {
    fn read_number(&self, text: &str, _: &Invoice, _: Timestamp) -> Result<NetworkNumber, String> {
        let index = text.split_whitespace().collect::<String>().parse::<u64>().map_err(|_| {
            "That is not an upload index. It is a whole number, which SPV shows as `id_incarcare`.".to_owned()
        })?;
        Ok(NetworkNumber { id: index.to_string(), given_by: None })
    }

    async fn look_up(&self, account: Account<'_>, claim: &Claim) -> Result<Filing, Halt> {
        const REFUSED: Filing = Filing::Absent("refused the upload with that index");
        let (client, index) = (self.client(account), &claim.network_id);
        let unshown = |words: String| match withholds(&words) {
            true => Ok(Filing::Withheld),
            false => Err(problems::query_failed(words)),
        };
        let download = match client.status(index).await? {
            Ok(Status::Filed { download }) => download,
            Ok(Status::Processing) => return Err(Halt::WaitUntil(after(account.now(), WHILE_PROCESSING))),
            Ok(Status::Failed { .. } | Status::NotTakenIn) => return Ok(REFUSED),
            Err(words) if lacks_upload(&words) => return Ok(Filing::Absent("has no upload with that index")),
            Err(words) => return unshown(words),
        };
        match client.download(&download).await? {
            Ok(Archive::Invoice { receipt, xml, content }) => {
                let document = claim.document.clone();
                if offload(move || Content::of(&document)).await? != content {
                    return Ok(Filing::OtherFile(xml.into()));
                }
                let acceptance = verdict::filed(index, download, account.now());
                Ok(Filing::Same(Box::new(Acceptance { receipt: Some(receipt), ..acceptance })))
            }
            Ok(Archive::Errors(_)) => Ok(REFUSED),
            Err(words) => unshown(words),
        }
    }

    /// Nothing promises that ANAF detects a copy, so the wait is as long as a search.
    fn rival_wait(&self) -> Duration {
        search::PATIENCE
    }
}
