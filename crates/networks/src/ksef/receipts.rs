//! Fetches each accepted invoice's own UPO, without taking quota from verdicts.
//!
//! A signed link is free. A page of a session's list costs one call and gives a thousand links. A
//! call for each receipt comes last.

use std::{collections::BTreeMap, time::Duration};

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use kwit_core::{
    Secret,
    connector::{Halt, ReceiptFind, STEP_TIME, WantedReceipt},
    waits::{after, between},
};

use super::{
    api::{CallError, Client, List, routes},
    upo::{self, Upo},
};

const PARALLEL_DOWNLOADS: usize = 8;
/// From this many receipts of one session, its list is worth a call.
const WORTH_A_LIST: usize = 4;
/// If a link this young fails, a newer one would fail as well.
const FRESH_FOR: Duration = Duration::from_secs(3600);

/// A link with the time at which it was handed out.
pub fn hint(link: &Secret<String>, now: Timestamp) -> Secret<String> {
    Secret::new(format!("{now} {}", link.expose()))
}

fn read_hint(wanted: &WantedReceipt) -> Option<(Timestamp, &str)> {
    let (at, link) = wanted.hint.as_ref()?.expose().split_once(' ')?;
    Some((at.parse().ok()?, link))
}

pub async fn fetch(client: &mut Client<'_>, wanted: &[WantedReceipt]) -> Result<Vec<ReceiptFind>, Halt> {
    let start_by = after(client.now(), STEP_TIME);
    let downloads: Vec<_> = wanted.iter().map(|wanted| by_link(client, wanted, start_by)).collect();
    let downloaded: Vec<_> = stream::iter(downloads).buffered(PARALLEL_DOWNLOADS).collect().await;

    let mut finds = Vec::new();
    let mut singly = Vec::new();
    let mut by_session: BTreeMap<&str, Vec<&WantedReceipt>> = BTreeMap::new();
    for (wanted, found) in wanted.iter().zip(downloaded) {
        let had_fresh_link = read_hint(wanted).is_some_and(|(at, _)| between(at, client.now()) < FRESH_FOR);
        match (found, wanted.session.as_deref()) {
            (Some(found), _) => finds.push(found),
            // A list that did not help is tried again only now and then.
            (None, Some(session)) if !had_fresh_link && wanted.tries % 4 == 0 => {
                by_session.entry(session).or_default().push(wanted);
            }
            (None, _) => singly.push(wanted),
        }
    }

    for (session, mut group) in by_session {
        if group.len() < WORTH_A_LIST {
            singly.append(&mut group);
        } else if let Err(halt) = gather_links(client, session, &mut group, &mut finds).await {
            put_off(halt, &group, &mut finds)?;
        }
    }
    // These get time of their own, or slow links would keep them from ever being tried.
    let singly_by = after(client.now(), STEP_TIME);
    for (done, wanted) in singly.iter().enumerate() {
        match by_number(client, wanted, singly_by).await {
            Ok(found) => finds.extend(found),
            Err(halt) => {
                put_off(halt, &singly[done..], &mut finds)?;
                break;
            }
        }
    }
    Ok(finds)
}

async fn by_link(client: &Client<'_>, wanted: &WantedReceipt, start_by: Timestamp) -> Option<ReceiptFind> {
    if client.now() > start_by {
        return Some(ReceiptFind::Later(wanted.id, client.now()));
    }
    checked(upo::by_link(client, read_hint(wanted)?.1).await?, wanted)
}

async fn by_number(
    client: &mut Client<'_>,
    wanted: &WantedReceipt,
    start_by: Timestamp,
) -> Result<Option<ReceiptFind>, Halt> {
    if client.now() > start_by {
        return Err(Halt::WaitUntil(client.now()));
    }
    let Some(session) = &wanted.session else { return Ok(None) };
    spare(client, &routes::INVOICE_UPO, 0.5).await?;
    match upo::by_number(client, session, &wanted.network_id).await {
        Ok(upo) => Ok(checked(upo, wanted)),
        Err(CallError::Refused(_)) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

fn checked(upo: Upo, wanted: &WantedReceipt) -> Option<ReceiptFind> {
    let confirms =
        |entry: &upo::Entry| entry.sha256 == wanted.sha256 && entry.ksef_number == wanted.network_id;
    upo.entries.iter().any(confirms).then_some(ReceiptFind::Found(wanted.id, upo.receipt))
}

/// Pages through the session, hinting at every link on the way, and takes those found off `group`.
async fn gather_links(
    client: &mut Client<'_>,
    session: &str,
    group: &mut Vec<&WantedReceipt>,
    finds: &mut Vec<ReceiptFind>,
) -> Result<(), Halt> {
    loop {
        // Half would leave nine calls a minute, and a full batch has ten pages.
        spare(client, &routes::SESSION_INVOICES, 0.4).await?;
        let from =
            client.state.receipt_cursor.take().filter(|(paged, _)| paged == session).map(|(_, from)| from);
        let page = match client.page(session, List::All, from).await {
            Err(CallError::Refused(_)) => return Ok(()),
            page => page?,
        };
        let now = client.now();
        let links: BTreeMap<_, _> = page
            .invoices
            .iter()
            .filter_map(|row| Some((row.ksef_number.as_ref()?, row.upo_download_url.as_ref()?)))
            .collect();
        group.retain(|wanted| !links.contains_key(&wanted.network_id));
        finds.extend(
            links.into_iter().map(|(number, link)| ReceiptFind::Hint {
                network_id: number.clone(),
                hint: hint(link, now),
            }),
        );
        let Some(next) = page.continuation_token else { return Ok(()) };
        client.state.receipt_cursor = Some((session.to_owned(), next));
        if group.is_empty() {
            return Ok(());
        }
    }
}

/// Halts unless verdicts still have half of the route's quota by the hour, and `of_minute` of that by the minute.
async fn spare(client: &Client<'_>, route: &routes::Route, of_minute: f64) -> Result<(), Halt> {
    let mut outlook = client.account.quota.outlook(&route.meter(&client.context)).await?;
    outlook.windows.retain(|window| window.seconds > 1);
    outlook
        .windows
        .iter_mut()
        .for_each(|window| *window = window.less(if window.seconds > 60 { 0.5 } else { of_minute }));
    if outlook.is_open() { Ok(()) } else { Err(Halt::WaitUntil(outlook.next_call())) }
}

/// A halt must not lose the receipts that are already in hand.
fn put_off(halt: Halt, rest: &[&WantedReceipt], finds: &mut Vec<ReceiptFind>) -> Result<(), Halt> {
    match halt {
        Halt::WaitUntil(at) | Halt::Throttled(at) => {
            finds.extend(rest.iter().map(|wanted| ReceiptFind::Later(wanted.id, at)));
            Ok(())
        }
        Halt::Unavailable(_) | Halt::Deferred(_) => Ok(()),
        Halt::Credential { .. } if !finds.is_empty() => Ok(()),
        Halt::Credential { .. } | Halt::Interrupted => Err(halt),
    }
}
