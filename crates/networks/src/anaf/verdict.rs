//! Following an upload's index to its verdict, and on to the original if it proves to be a copy.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    InvoiceId, Proof, Secret,
    breaker::Access,
    connector::{Acceptance, Halt, Outcome, Shipment, ShipmentReport},
    waits::{after, between, jittered},
};
use serde::{Deserialize, Serialize};

use super::{
    api::{self, Client},
    archive::{Archive, Content, Errors},
    last_second_of, problems,
    replies::{Status, lacks_file, withholds},
    upload,
};
use crate::{
    offload::offload,
    saved::{Unreadable, decode_or_new, encode},
};

pub const FIRST_LOOK: Duration = Duration::from_millis(500);

/// Some 70 looks on the first day, of the 100 that ANAF allows.
const LONGEST_WAIT: Duration = Duration::from_secs(25 * 60);

/// The shortest wait while the minute's quota is more than half used, so that asking about a
/// backlog does not crowd out sending it.
const BUSY_WAIT: Duration = Duration::from_secs(60);

/// How long a missing file is put down to delay.
const FILE_LAG: Duration = Duration::from_secs(2 * 3600);

/// How many copies of copies are followed.
const MAX_HOPS: u32 = 4;

/// How far the last look came, so that no answer is asked for twice.
#[derive(Default, Serialize, Deserialize)]
struct Progress {
    /// ANAF's words that name the earlier upload, which is now the one followed.
    duplicate: Option<Errors>,
    hops: u32,
    /// The file of the upload that is followed.
    download: Option<String>,
}

pub async fn follow(
    client: Client<'_>,
    shipment: &Shipment,
    id: InvoiceId,
    index: &str,
) -> Result<ShipmentReport, Halt> {
    let account = client.account;
    let Ok(mut progress) = decode_or_new::<Progress>(&shipment.progress) else {
        return Ok(Unreadable.report(shipment));
    };
    let outcome = match settle(client, shipment, id, index, &mut progress).await {
        Ok(outcome) => outcome,
        Err(halt) if progress.download.is_none() && progress.duplicate.is_none() => return Err(halt),
        Err(halt) => {
            return account.journal.save_progress(shipment.key, encode(&progress)).await.and(Err(halt));
        }
    };
    let Outcome::Pending { .. } = outcome else {
        return Ok(ShipmentReport {
            outcomes: vec![(id, outcome)],
            progress: Some(encode(&progress)),
            again_at: None,
        });
    };
    let minute = account.quota.outlook(&api::meter(Access::Read)).await?.longest();
    let shortest = if minute.is_some_and(|it| it.used > it.left()) { BUSY_WAIT } else { FIRST_LOOK };
    let wait = between(shipment.dispatched_at, account.now()).clamp(shortest, LONGEST_WAIT);
    let again_at = after(account.now(), jittered(wait, account.random.fraction()));
    Ok(ShipmentReport {
        outcomes: vec![(id, outcome)],
        progress: Some(encode(&progress)),
        again_at: Some(again_at),
    })
}

async fn settle(
    client: Client<'_>,
    shipment: &Shipment,
    id: InvoiceId,
    own: &str,
    progress: &mut Progress,
) -> Result<Outcome, Halt> {
    loop {
        let original = progress.duplicate.as_ref().and_then(Errors::original).map(str::to_owned);
        let index = original.as_deref().unwrap_or(own);
        let download = match &progress.download {
            Some(download) => download.clone(),
            None => match client.status(index).await? {
                Ok(Status::Processing) => return Ok(Outcome::Pending { reference: None }),
                Ok(Status::Filed { download }) if original.is_none() => {
                    return Ok(Outcome::Accepted(Box::new(filed(own, download, shipment.dispatched_at))));
                }
                Ok(Status::Filed { download } | Status::Failed { download }) => {
                    progress.download.insert(download).clone()
                }
                Ok(Status::NotTakenIn) => return Ok(Outcome::Rejected(problems::not_taken_in())),
                Err(words) if original.is_some() && withholds(&words) => {
                    return Ok(Outcome::Unsettleable(problems::duplicate_unverified(index, words)));
                }
                Err(words) => return Err(problems::query_failed(words)),
            },
        };
        let is_young = between(shipment.dispatched_at, client.account.now()) < FILE_LAG;
        match client.download(&download).await? {
            Ok(Archive::Errors(errors)) if errors.original().is_none() => {
                return Ok(Outcome::Rejected(problems::invalid("nok", errors.words)));
            }
            Ok(Archive::Errors(errors)) if progress.hops == MAX_HOPS => {
                return Ok(Outcome::Unsettleable(problems::duplicate_unverified(index, errors.words)));
            }
            Ok(Archive::Errors(errors)) => {
                *progress = Progress { duplicate: Some(errors), hops: progress.hops + 1, download: None };
            }
            Ok(Archive::Invoice { receipt, content, .. }) => {
                let Some(duplicate) = &progress.duplicate else { return Err(problems::unreadable_archive()) };
                let (bytes, _) = upload::load(client.account, id).await?;
                if offload(move || Content::of(&bytes)).await? != content {
                    return Ok(Outcome::NumberClash(problems::number_clash(index, duplicate.words.clone())));
                }
                let at = original_time(duplicate, shipment.dispatched_at);
                return Ok(Outcome::Accepted(Box::new(Acceptance {
                    receipt: Some(receipt),
                    ..filed(index, download, at)
                })));
            }
            Err(words) if !withholds(&words) || (is_young && lacks_file(&words)) => {
                return Err(problems::query_failed(words));
            }
            Err(words) if original.is_some() => {
                return Ok(Outcome::Unsettleable(problems::duplicate_unverified(index, words)));
            }
            Err(words) => return Ok(Outcome::Unsettleable(problems::reasons_withheld(words))),
        }
    }
}

/// A status bears no time, and it is the upload that the deadline is about, so `at` is that.
pub fn filed(index: &str, download: String, at: Timestamp) -> Acceptance {
    Acceptance {
        receipt_hint: Some(Secret::new(download)),
        ..Acceptance::new(index.to_owned(), at, Proof::Clearance)
    }
}

/// ANAF gives only the day, so this is the latest that the original can have been uploaded.
pub fn original_time(duplicate: &Errors, copied_at: Timestamp) -> Timestamp {
    duplicate.original_date().and_then(last_second_of).map_or(copied_at, |end| end.min(copied_at))
}
