//! Finding documents without their webhooks.
//!
//! Stripe lists invoices by when they were drafted, which may be long before they are finalised or
//! voided. So a recent past is read from the events, and a longer one from the whole of both lists.

use std::time::Duration;

use jiff::{Timestamp, civil::Date};
use kwit_core::{
    billing::{Found, SourceKind},
    waits::{before, between},
};

use super::{
    api::{Api, PAGE, collection},
    event::{Event, TYPES},
    objects::{Head, List},
};
use crate::Result;

/// Stripe lists events for 30 days.
const EVENTS_TRUSTED: Duration = Duration::from_secs(25 * 24 * 3600);
/// For clocks that differ, and for events that are listed late.
const OVERLAP: Duration = Duration::from_secs(3600);

/// A cursor is a list's name, a colon, and the last id that was read from it.
pub(super) async fn page(
    api: &Api<'_>,
    start: Date,
    since: Option<Timestamp>,
    cursor: Option<&str>,
) -> Result<Found> {
    let since = since.filter(|&at| between(at, api.clock.now()) < EVENTS_TRUSTED);
    let first = if since.is_some() { "events" } else { "invoices" };
    let (list, last) = cursor.and_then(|cursor| cursor.split_once(':')).unwrap_or((first, ""));
    let mut query = vec![PAGE];
    query.extend((!last.is_empty()).then_some(("starting_after", last)));

    let (notices, more): (Vec<_>, _) = if list == "events" {
        let from = before(since.unwrap_or(Timestamp::UNIX_EPOCH), OVERLAP).as_second().max(0).to_string();
        query.push(("created[gte]", &from));
        query.extend(TYPES.map(|(name, ..)| ("types[]", name)));
        let page: List<Event> = api.get(list, &query).await?;
        let notices = page.data.iter().filter_map(|event| event.notice().ok().flatten());
        (notices.collect(), page.data.last().filter(|_| page.has_more).map(|it| it.id.clone()))
    } else {
        let kind = if list == "invoices" { SourceKind::Invoice } else { SourceKind::CreditNote };
        let page: List<Head> = api.get(collection(kind), &query).await?;
        let notices = page.data.iter().filter(|it| !it.is("draft")).filter_map(|it| it.notice(kind));
        (notices.collect(), page.data.last().filter(|_| page.has_more).map(|it| it.id.clone()))
    };
    let (notices, mut early_voidings): (_, Vec<_>) =
        notices.into_iter().partition(|notice| notice.issue_date.is_none_or(|day| day >= start));
    early_voidings.retain(|notice| notice.voided);
    let next =
        more.map(|id| format!("{list}:{id}")).or((list == "invoices").then(|| "credit_notes:".to_owned()));
    Ok(Found { notices, early_voidings, next })
}
