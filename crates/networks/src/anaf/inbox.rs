//! Fetching what suppliers have sent: the paged list of received invoices, and then each one's signed ZIP.

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::{
    breaker::Access,
    connector::{
        Account, Collected, Fetch, FetchRequest, Halt, Inbox, InboxSource, Item, ListPage, MediaType, Parcel,
        Particulars, Receipt,
    },
    waits::{after, before},
};
use kwit_documents::received;
use serde::{Deserialize, Serialize};

use super::{
    Anaf,
    api::{self, Client},
    problems,
    replies::{Entry, FILE_EXPIRED, Page},
    state::KEPT,
};
use crate::{collecting, offload::offload};

/// Entries are reported to lag by up to 15 minutes, so the list is taken to be whole only up to this long ago.
const LAG: Duration = Duration::from_secs(30 * 60);
/// Each run lists this much again, in case the lag was longer.
const OVERLAP: Duration = Duration::from_secs(6 * 3600);
/// How far inside the 60 days a list starts and ends, since ANAF refuses one that reaches past either
/// end. The second pair is for a clock that is badly off.
const MARGINS: [(Duration, Duration); 2] = [
    (Duration::from_secs(300), Duration::from_secs(60)),
    (Duration::from_secs(7200), Duration::from_secs(600)),
];
/// While the part of the minute's quota that fetching may use is spent.
const QUOTA_WAIT: Duration = Duration::from_secs(2);

/// Where a run goes on. Its span stays fixed, so a late entry can only repeat others and never hide one.
#[derive(Serialize, Deserialize)]
struct Bookmark {
    from: Timestamp,
    span: [Timestamp; 2],
    page: u32,
}

#[async_trait]
impl Inbox for Anaf {
    fn beginning(&self, now: Timestamp) -> Timestamp {
        before(now, KEPT - MARGINS[0].0)
    }

    async fn fetch(&self, account: Account<'_>, request: &FetchRequest) -> Result<Fetch, Halt> {
        let client = self.client(account);
        let (at, page) = next_page(client, request).await?;
        let [start, end] = at.span;
        let is_last = at.page >= page.pages || page.entries.is_empty();
        let mut entries = page.entries;
        // Only the simple list has the last minute. It allows few calls, and a run does without it.
        if is_last
            && request.urgent
            && let Ok(Ok(recent)) = client.recent_messages("P").await
        {
            entries.extend(recent.entries);
        }
        let lost = request.reached.filter(|&reached| reached < start).map(|reached| {
            (
                Item { id: format!("after {reached}"), at: reached, note: None },
                problems::paused_too_long(reached, start),
            )
        });
        let item =
            |it: Entry| Item { at: it.created_at().unwrap_or(start), id: it.download, note: Some(it.index) };
        Ok(Fetch::Listed(ListPage {
            overdue: None,
            items: entries.into_iter().map(item).collect(),
            lost: lost.into_iter().collect(),
            bookmark: serde_json::to_string(&Bookmark { page: at.page + 1, ..at }).ok().filter(|_| !is_last),
            complete_until: is_last.then(|| before(end, LAG)),
        }))
    }

    /// A third of each minute's calls is left for sending, which has deadlines.
    async fn collect(
        &self,
        account: Account<'_>,
        _: InboxSource,
        items: &[Item],
        _: Option<&str>,
    ) -> Result<Vec<Result<Collected, Halt>>, Halt> {
        let meter = api::meter(Access::Read);
        let minute = account.quota.outlook(&meter).await?.longest();
        let spare = minute.map_or(items.len(), |it| it.left().saturating_sub(it.window.calls / 3) as usize);
        if spare == 0 {
            return Err(Halt::WaitUntil(after(account.now(), QUOTA_WAIT)));
        }
        let items = &items[..spare.min(items.len())];
        collecting::collect(account, &meter, items, |item| download(self.client(account), item)).await
    }
}

async fn next_page(client: Client<'_>, request: &FetchRequest) -> Result<(Bookmark, Page), Halt> {
    let (now, from) = (client.account.now(), request.from);
    let saved = collecting::read_bookmark::<Bookmark>(request.bookmark.as_deref());
    let fresh = MARGINS.map(|(at_start, at_end)| {
        let end = before(now, at_end);
        Bookmark {
            from,
            span: [before(from.min(end), OVERLAP).max(before(now, KEPT - at_start)), end],
            page: 1,
        }
    });
    let mut refusal = String::new();
    for at in saved.filter(|it| it.from == from).into_iter().chain(fresh) {
        match client.messages("P", at.span, at.page).await? {
            Ok(page) => return Ok((at, page)),
            // A saved span grows too old, or its page is gone.
            Err(words) if at.page > 1 || words.contains("startTime") || words.contains("endTime") => {
                refusal = words
            }
            Err(words) => return Err(problems::query_failed(words)),
        }
    }
    Err(problems::query_failed(refusal))
}

async fn download(client: Client<'_>, item: &Item) -> Result<Collected, Halt> {
    let (index, at, now) = (item.note.clone().unwrap_or_default(), item.at, client.account.now());
    let zip = match client.download_zip(&item.id).await? {
        Ok(zip) => zip,
        Err(words) if words.starts_with(FILE_EXPIRED) => {
            return Ok(Collected::Lost(problems::expired(&index, words)));
        }
        Err(words) => return Err(problems::query_failed(words)),
    };
    let open = move || {
        let listed = Particulars { accepted_at: Some(at), ..Particulars::default() };
        let arrival = received::arrival(&index, received::open_signed_zip(&zip)?, listed, now);
        let envelope = Some(Receipt { media_type: MediaType::Zip.to_string(), bytes: zip });
        Some(Collected::of(Parcel { arrivals: vec![arrival], envelope, status: None }))
    };
    offload(open).await?.ok_or_else(problems::unreadable_archive)
}
