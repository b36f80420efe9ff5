//! Fetching the signed ZIPs, which ANAF keeps for 60 days only.

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use kwit_core::{
    Sha256,
    connector::{Halt, Receipt, ReceiptFind, STEP_TIME, WantedReceipt},
    waits::after,
};

use super::{READS_AT_ONCE, api::Client, archive::Archive, problems, replies::FILE_EXPIRED, upload};
use crate::offload::offload;

pub async fn fetch(client: Client<'_>, wanted: &[WantedReceipt]) -> Result<Vec<ReceiptFind>, Halt> {
    let start_by = after(client.account.now(), STEP_TIME);
    let fetches: Vec<_> = wanted.iter().map(|wanted| fetch_one(client, wanted, start_by)).collect();
    let results: Vec<_> = stream::iter(fetches).buffered(READS_AT_ONCE).collect().await;
    let (mut finds, mut stop) = (Vec::new(), None);
    for (wanted, result) in wanted.iter().zip(results) {
        match result {
            Ok(Some(receipt)) => finds.push(ReceiptFind::Found(wanted.id, receipt)),
            Ok(None) => finds.push(ReceiptFind::Gone(wanted.id)),
            Err(Halt::WaitUntil(until) | Halt::Throttled(until)) => {
                finds.push(ReceiptFind::Later(wanted.id, until))
            }
            Err(Halt::Unavailable(problem)) => {
                tracing::warn!(invoice = %wanted.id, code = problem.code, "a receipt could not be fetched");
            }
            Err(halt) => stop = Some(halt),
        }
    }
    // What has been downloaded is kept. The halt comes again with the next round.
    match stop {
        Some(halt) if !finds.iter().any(|find| matches!(find, ReceiptFind::Found(..))) => Err(halt),
        _ => Ok(finds),
    }
}

/// `None` if ANAF no longer keeps it.
async fn fetch_one(
    client: Client<'_>,
    wanted: &WantedReceipt,
    start_by: Timestamp,
) -> Result<Option<Receipt>, Halt> {
    if client.account.now() > start_by {
        return Err(Halt::WaitUntil(start_by));
    }
    let download = wanted.hint.as_ref().ok_or_else(problems::wrong_receipt)?;
    let (receipt, xml) = match client.download(download.expose()).await? {
        Ok(Archive::Invoice { receipt, xml, .. }) => (receipt, xml),
        Ok(Archive::Errors(_)) => return Err(problems::wrong_receipt()),
        Err(words) if words.starts_with(FILE_EXPIRED) => return Ok(None),
        Err(words) => return Err(problems::query_failed(words)),
    };
    if Sha256::of(&xml) == wanted.sha256 {
        return Ok(Some(receipt));
    }
    // The index is known to be this invoice's, so other bytes need only bear its name.
    let (_, ours) = upload::load(client.account, wanted.id).await?;
    let theirs = offload(move || kwit_documents::routing(&xml)).await?;
    theirs.is_ok_and(|theirs| theirs == ours).then_some(Some(receipt)).ok_or_else(problems::wrong_receipt)
}
