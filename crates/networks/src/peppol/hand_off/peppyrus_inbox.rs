//! Fetching from Peppyrus.
//!
//! Its list of unconfirmed messages is short, but misses what other software has confirmed, and its pages
//! shift with each confirmation. So a run ends by counting the whole inbox, and lists all of it if the
//! count is not what Kwit has seen.

use std::time::Duration;

use base64::{Engine as _, engine::general_purpose::STANDARD};
use bytes::Bytes;
use http::Method;
use jiff::Timestamp;
use kwit_core::{
    TaxId,
    connector::{Account, Collected, FetchRequest, Halt, Item, ListPage, MediaType, Parcel, Receipt},
    waits::{before, between},
};
use kwit_documents::received::{self, PeppolMessage, plain_address, tax_id_in_address};
use serde::{Deserialize, Serialize};

use super::{
    Peppyrus,
    api::{Api, escape, json, receipt},
    problems,
};
use crate::{
    collecting,
    offload::offload,
    peppol::{carrier::Via, credential::Credential},
    transport::{Reply, is_html},
};

/// Each entry holds its whole document, so a page that keeps failing may be too large.
const PAGE_SIZES: [u64; 5] = [100, 100, 10, 10, 1];
/// Where several taxpayers share a key, each one's confirmations hide messages from the others.
const SWEEP_EVERY: Duration = Duration::from_secs(6 * 3600);
const LAG: Duration = Duration::from_secs(60);

#[derive(Default, Serialize, Deserialize)]
struct Bookmark {
    step: Step,
    /// How many entries of the current list are done.
    offset: u64,
    started_at: Option<Timestamp>,
    /// The unconfirmed ones are listed twice before a sweep, since some may have come meanwhile.
    is_second_round: bool,
    swept_at: Option<Timestamp>,
    /// How many of the messages that Kwit has seen were no longer there after the last sweep.
    deleted: u64,
}

#[derive(Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Step {
    #[default]
    Unconfirmed,
    Count,
    Sweep,
    Recount,
}

#[derive(Default, Deserialize)]
struct Page {
    items: Vec<Entry>,
    meta: Option<Meta>,
}

#[derive(Deserialize)]
struct Meta {
    pages: u64,
}

#[derive(Deserialize)]
struct Entry {
    id: String,
    created: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    sender: String,
    recipient: String,
    file_content: String,
}

impl Peppyrus {
    pub async fn list_inbox(&self, account: Account<'_>, request: &FetchRequest) -> Result<ListPage, Halt> {
        let (api, now) = (self.api(account)?, account.now());
        let mut at: Bookmark = collecting::read_bookmark(request.bookmark.as_deref()).unwrap_or_default();
        let (started_at, mut listed) = (*at.started_at.get_or_insert(now), ListPage::default());
        let all_until = Some(before(started_at, LAG));
        if matches!(at.step, Step::Count | Step::Recount) {
            let whole = page(&api, "", 1, 1).await?;
            let count = whole
                .meta
                .filter(|_| !whole.items.is_empty())
                .map_or(whole.items.len() as u64, |it| it.pages);
            if at.step == Step::Recount {
                (at.deleted, at.swept_at) = (request.items_listed.saturating_sub(count), Some(now));
                listed.complete_until = all_until;
            } else if count.saturating_add(at.deleted) == request.items_listed {
                listed.complete_until = all_until;
            } else if !at.is_second_round {
                (at.step, at.is_second_round) = (Step::Unconfirmed, true);
            } else if request.urgent || at.swept_at.is_none_or(|last| between(last, now) >= SWEEP_EVERY) {
                at.step = Step::Sweep;
            } else {
                listed.complete_until = Some(request.from);
            }
        } else {
            let size = PAGE_SIZES[(request.faults as usize).min(PAGE_SIZES.len() - 1)];
            let number = at.offset / size + 1;
            let Page { items, meta } =
                page(&api, if at.step == Step::Sweep { "" } else { "false" }, size, number).await?;
            let is_last =
                items.is_empty() || meta.map_or((items.len() as u64) < size, |it| number >= it.pages);
            let created = |text: Option<String>| text.and_then(|it| it.parse().ok()).unwrap_or(request.from);
            listed.items =
                items.into_iter().map(|it| Item { id: it.id, at: created(it.created), note: None }).collect();
            at.offset = if is_last { 0 } else { number * size };
            match at.step {
                Step::Sweep if is_last => at.step = Step::Recount,
                Step::Unconfirmed if is_last => at.step = Step::Count,
                _ => {}
            }
        }
        if listed.complete_until.is_some() {
            at = Bookmark { swept_at: at.swept_at, deleted: at.deleted, ..Bookmark::default() };
        }
        Ok(ListPage { bookmark: serde_json::to_string(&at).ok(), ..listed })
    }

    pub async fn collect(
        &self,
        account: Account<'_>,
        items: &[Item],
    ) -> Result<Vec<Result<Collected, Halt>>, Halt> {
        let (api, meter) = (self.api(account)?, Via::Peppyrus.meter(account.seller));
        collecting::collect(account, &meter, items, |item| download(&api, account, item)).await
    }

    /// A 404 means that it has been confirmed before, or is gone.
    pub async fn confirm(&self, account: Account<'_>, item: &Item) -> Result<(), Halt> {
        let read = |reply: &Reply| {
            ((reply.status().is_success() || reply.status() == 404) && !is_html(reply)).then_some(())
        };
        let path = format!("/message/{}/confirm", escape(&item.id));
        self.api(account)?.repeatable(Method::PATCH, "peppyrus.confirm", &path, read).await
    }
}

/// A 404 is an empty list, unless it is a proxy's page.
async fn page(api: &Api<'_>, confirmed: &str, size: u64, number: u64) -> Result<Page, Halt> {
    let read = |reply: &Reply| {
        if reply.status() == 404 { (!is_html(reply)).then(Page::default) } else { json(reply) }
    };
    let path = format!("/message/list?folder=INBOX&confirmed={confirmed}&perPage={size}&page={number}");
    api.get("peppyrus.inbox", &path, read).await
}

async fn download(api: &Api<'_>, account: Account<'_>, item: &Item) -> Result<Collected, Halt> {
    let read = |reply: &Reply| matches!(reply.status().as_u16(), 200 | 404).then(|| reply.body().clone());
    let body = api.get("peppyrus.message", &format!("/message/{}", escape(&item.id)), read).await?;
    let (own_address, taxpayer) = (Credential::of(account)?.participant_id, account.seller.clone());
    let (item, now) = (item.clone(), account.now());
    offload(move || match open(body, &item, now) {
        Some((parcel, address)) => Ok(keep_own(parcel, &item, &address, own_address.as_deref(), &taxpayer)),
        None => Err(Halt::Unavailable(Box::new(problems::no_message(&item.id)))),
    })
    .await?
}

/// The message's content, and the address that it came to.
fn open(body: Bytes, item: &Item, now: Timestamp) -> Option<(Parcel, String)> {
    let Message { sender, recipient, file_content } = serde_json::from_slice(&body).ok()?;
    let content = STANDARD.decode(file_content.split_ascii_whitespace().collect::<String>()).ok()?;
    let (document, envelope) = match received::open_envelope(&content, now) {
        Ok(inner) => {
            (inner.document, Receipt { media_type: MediaType::Xml.to_string(), bytes: content.into() })
        }
        Err(_) => (content, receipt(body)),
    };
    let address = plain_address(&recipient);
    let message = PeppolMessage { id: item.id.clone(), sender, receiver: recipient, at: item.at, document };
    Some((message.into_parcel(envelope, now), address))
}

/// One key can serve several taxpayers, and each gets only its own.
fn keep_own(
    parcel: Parcel,
    item: &Item,
    address: &str,
    own_address: Option<&str>,
    taxpayer: &TaxId,
) -> Collected {
    let named = parcel.arrivals.first().map(|it| &it.particulars).and_then(|it| match it.kind.as_deref() {
        // A self-billed invoice goes to its seller.
        Some("389" | "261") => it.seller.tax_id.as_ref(),
        _ => it.buyer.tax_id.as_ref(),
    });
    let is_named = named.is_some_and(|id| id.is_same_taxpayer(taxpayer));
    match tax_id_in_address(address) {
        _ if own_address.is_some_and(|own| plain_address(own) == address) => Collected::of(parcel),
        Some(id) if id.is_same_taxpayer(taxpayer) => Collected::of(parcel),
        Some(_) => Collected::nothing(),
        None if is_named => Collected::of(parcel),
        // A status counts only if it fits one of the client's own invoices.
        None if parcel.status.is_some() => {
            Collected::of(Parcel { status: parcel.status, ..Parcel::default() })
        }
        None if own_address.is_some() => Collected::nothing(),
        None => Collected::Lost(problems::whose_message(&item.id, address)),
    }
}
