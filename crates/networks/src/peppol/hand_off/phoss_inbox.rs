//! phoss AP forwards what it receives, and has no documents to fetch. It is only asked what it still holds,
//! which tells how far the inbox is complete.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    connector::{Account, FetchRequest, Halt, Item, ListPage},
    waits::before,
};
use kwit_documents::received::tax_id_in_address;
use serde::Deserialize;

use super::{Phoss, api::json, problems};
use crate::transport::Reply;

/// A message is dated a moment before it is on record.
const LAG: Duration = Duration::from_secs(60);

/// Nothing tells Kwit why a forward fails, so a message that is held for this long stalls the sync.
const PATIENCE: Duration = Duration::from_secs(3600);

#[derive(Deserialize)]
struct Inbound {
    #[serde(rename = "sbdhInstanceID", default)]
    id: String,
    #[serde(rename = "receiverID", default)]
    receiver: String,
    #[serde(rename = "receivedDT")]
    received_at: Timestamp,
    status: String,
}

impl Phoss {
    pub async fn list_unforwarded(
        &self,
        account: Account<'_>,
        request: &FetchRequest,
    ) -> Result<ListPage, Halt> {
        let (mut page, mut until) = (ListPage::default(), before(account.now(), LAG));
        let read = |reply: &Reply| json::<Vec<Inbound>>(reply).filter(|_| reply.status() == 200);
        let held = self
            .api(&self.transport, account)?
            .get("phoss.inbound", "/api/inbound/in-processing", read)
            .await?;
        for Inbound { id, receiver, received_at, status } in held {
            match status.as_str() {
                _ if tax_id_in_address(&receiver).is_some_and(|it| !it.is_same_taxpayer(account.seller)) => {}
                "forwarded" | "rejected" => {}
                "permanently_failed" => {
                    let problem = problems::not_forwarded(&id);
                    page.lost.push((Item { id, at: received_at, note: None }, problem));
                }
                _ => until = until.min(received_at),
            }
        }
        if let Some(at) = request.restored_to {
            page.lost.push((
                Item { id: format!("restore {at}"), at, note: None },
                problems::forwarded_after_backup(at),
            ));
        }
        let overdue = (until < before(account.now(), PATIENCE)).then(|| problems::still_held(until));
        Ok(ListPage { complete_until: Some(until), overdue, ..page })
    }
}
