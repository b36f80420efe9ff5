//! A small increment, by one metadata query and a download of each invoice. Nothing has to be
//! waited for, and no export is spent.

use jiff::Timestamp;
use kwit_core::{
    Environment, Sha256,
    connector::{Fetch, Halt},
};
use serde::Deserialize;

use super::{
    SmallDownload,
    listing::{self, Listed},
    range::Range,
};
use crate::{
    ksef::api::{Call, Client, json, replies::instant, routes},
    offload::offload,
    transport::Reply,
};

/// These fit within one second's downloads.
const MOST: usize = 5;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Found {
    has_more: bool,
    invoices: Vec<Listed>,
    #[serde(default, deserialize_with = "instant")]
    permanent_storage_hwm_date: Option<Timestamp>,
}

/// `None` if the range needs an export.
pub async fn fetch(
    client: &mut Client<'_>,
    environment: Environment,
    range: &Range,
) -> Result<Option<Fetch>, Halt> {
    let path = "/invoices/query/metadata?sortOrder=Asc&pageOffset=0&pageSize=10";
    let found: Found = client.call(&Call::to(&routes::METADATA, path).json(&range.filters()), json).await?;
    let count = found.invoices.len();
    if found.has_more || count > MOST || (count > 0 && !can_spare(client, count).await?) {
        return Ok(None);
    }
    let mut arrivals = Vec::new();
    for listed in found.invoices {
        let Some(number) = listed.number.clone() else { return Ok(None) };
        let call = Call::to(&routes::INBOX_DOWNLOAD, format!("/invoices/ksef/{number}"));
        let bytes = client.call(&call, |reply: &Reply| Some(reply.body().to_vec())).await?;
        let sha256 = Sha256::of(&bytes);
        if listed.hash != Some(sha256) {
            return Ok(None);
        }
        let now = client.now();
        arrivals.push(offload(move || listing::arrival(environment, &number, bytes, listed, now)).await?);
    }
    let extent = range.covered(found.permanent_storage_hwm_date, client.state.ksef_time(client.now()));
    Ok(Some(SmallDownload::ready(arrivals, extent)))
}

/// Half of the hour's downloads are left for sending, which needs them to settle duplicates.
async fn can_spare(client: &Client<'_>, downloads: usize) -> Result<bool, Halt> {
    let outlook = client.account.quota.outlook(&routes::INBOX_DOWNLOAD.meter(&client.context)).await?;
    let keeps_half =
        outlook.longest().is_none_or(|it| it.left() as usize >= downloads + it.window.calls as usize / 2);
    let fits = outlook.usage().all(|it| it.window.seconds == 1 || it.left() as usize >= downloads);
    Ok(outlook.paused_until.is_none() && keeps_half && fits)
}
