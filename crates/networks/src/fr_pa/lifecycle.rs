//! Lifecycle messages: sweeping the platform's list, and weighing a status that says "duplicate".

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::{
    connector::{Account, Case, Halt, Lifecycle, Listing, Message, Notice, Ruling},
    waits::{after, before, between},
};
use serde::{Deserialize, Serialize};

use super::{
    FrPa, SEARCH_PATIENCE,
    cdar::{self, Notices},
    flows::{Ack, Flow, Kind},
    namesakes::{NamesakeSearch, Wanted, next_hunt},
    paging::{Page, Place},
    problems,
};

/// A search can lag, so each sweep starts this far ahead of the newest message seen.
const OVERLAP: Duration = Duration::from_secs(10 * 60);
/// No bound on the lag is published, so now and then a sweep goes much further back.
const DEEP_OVERLAP: Duration = Duration::from_secs(24 * 3600);
const DEEP_EVERY: Duration = Duration::from_secs(6 * 3600);

#[derive(Serialize, Deserialize)]
struct Cursor {
    /// By the platform's clock.
    newest: Timestamp,
    deep_due_at: Timestamp,
    /// In the middle of a sweep.
    next_page: Option<Place>,
}

#[async_trait]
impl Lifecycle for FrPa {
    async fn list(
        &self,
        account: Account<'_>,
        since: Timestamp,
        cursor: Option<&str>,
    ) -> Result<Listing, Halt> {
        let now = account.now();
        // `since` is by our clock, which may be ahead.
        let first = Cursor {
            newest: before(since, DEEP_OVERLAP),
            deep_due_at: after(now, DEEP_EVERY),
            next_page: None,
        };
        let mut cursor = cursor.and_then(|text| serde_json::from_str(text).ok()).unwrap_or(first);
        let place = match cursor.next_page.take() {
            Some(place) => place,
            None if now < cursor.deep_due_at => Place::after(before(cursor.newest, OVERLAP)),
            None => {
                cursor.deep_due_at = after(now, DEEP_EVERY);
                Place::after(before(cursor.newest, DEEP_OVERLAP))
            }
        };
        let Page { flows, next, gap } = self.client(account)?.page(Kind::Statuses, &place).await?;
        // One stamp from the future must not hide all that comes before it.
        cursor.newest = flows.iter().map(Flow::updated_at).fold(cursor.newest, Timestamp::max).min(now);
        cursor.next_page = next;
        let messages = flows.into_iter().filter(Flow::is_live);
        Ok(Listing {
            messages: messages.map(|flow| Message { id: flow.flow_id, at: flow.submitted_at }).collect(),
            more: cursor.next_page.is_some(),
            gap,
            cursor: serde_json::to_string(&cursor).unwrap_or_default(),
        })
    }

    async fn read(&self, account: Account<'_>, message: &Message) -> Result<Vec<Notice>, Halt> {
        let mut client = self.client(account)?;
        let file = client.original(&message.id).await?;
        let notices = cdar::notices(&file, message, account.seller.national());
        let Notices { mut own, unnamed } =
            notices.ok_or_else(|| problems::unreadable("a lifecycle message"))?;
        // Suppliers' statuses on their own invoices are listed too, and their numbers may be the same as ours.
        if !unnamed.is_empty() && client.metadata(&message.id).await?.flow.is_status_of_sale() {
            own.extend(unnamed);
        }
        Ok(own)
    }

    async fn weigh(&self, account: Account<'_>, case: &Case) -> Result<Ruling, Halt> {
        let quoted = |problem| case.status.behind(problem);
        if case.status.code == cdar::REFUSED {
            // Only the buyer knows whether it kept one of two copies.
            return Ok(match case.sent_again {
                true => Ruling::Doubtful(quoted(problems::duplicate_unverified())),
                false => Ruling::Rejected(quoted(problems::refused_by_buyer())),
            });
        }

        let (mut client, now) = (self.client(account)?, account.now());
        let Case { invoice, sha256, issue_date, .. } = *case;
        let wanted = Wanted { invoice, sha256, number: &case.number, issue_date };
        let saved =
            case.progress.as_deref().and_then(|text| serde_json::from_str::<NamesakeSearch>(text).ok());
        let mut hunt = saved.unwrap_or_else(|| wanted.hunt());
        if !hunt.advance(&mut client, &wanted).await? {
            return Ok(Ruling::Later { at: now, progress: serde_json::to_string(&hunt).ok() });
        }

        // Each such status needs a later copy of its own to be about.
        let explained = hunt.found.len() > case.earlier_duplicates + 1;
        let live: Vec<_> = hunt.live().collect();
        match live.as_slice() {
            [first, ..] if first.same_bytes && explained => {
                if case.network_id.as_ref() == Some(&first.flow_id) {
                    return Ok(Ruling::Stands(None));
                }
                let first = client.metadata(&first.flow_id).await?;
                if first.flow.ack() == Ack::Ok {
                    return Ok(Ruling::Stands(Some(first.acceptance())));
                }
            }
            // Only where this invoice has one flow, and that is the last, is the status surely about it.
            [earlier @ .., holder, own]
                if own.same_bytes
                    && !case.sent_again
                    && !holder.same_bytes
                    && !earlier.iter().any(|it| it.same_bytes) =>
            {
                return Ok(Ruling::Rejected(quoted(problems::number_clash(&holder.flow_id))));
            }
            _ => {}
        }
        Ok(match between(case.heard_at, now) < SEARCH_PATIENCE {
            true => Ruling::Later { at: next_hunt(case.heard_at, now), progress: None },
            false => Ruling::Doubtful(quoted(problems::duplicate_unverified())),
        })
    }
}
