//! Which inboxes are synchronised, the status of each, and a person's request to synchronise now.

use jiff::{Timestamp, ToSpan, civil::Date};
use kwit_core::{Channel, ClientId, Problem, TaxId, connector::InboxRole, words};
use kwit_store::{AccountKey, CredentialStatus, InboxFeed, Page, Paging, SyncRequest, Tx};
use serde::Serialize;
use utoipa::ToSchema;

use super::Inbox;
use crate::{Engine, Error, Result};

/// No network's records go back further, and a slip in the year would cost days of quota.
const FIRST_YEAR: i16 = 2020;

words! {
    /// What a sync is doing.
    pub enum SyncState {
        /// Waiting for its next run.
        Idle = "idle",
        /// Due or under way, perhaps waiting for quota or to try again.
        Running = "running",
        /// Held up by its `problem`.
        Stalled = "stalled",
        /// Its client is disabled. It goes on from where it was once the client is enabled.
        Paused = "paused",
    }
}

/// How the fetching of one taxpayer's invoices in one role stands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = SyncStanding)]
pub struct SyncStatus {
    pub client: ClientId,
    pub channel: Channel,
    pub taxpayer: TaxId,
    pub role: InboxRole,
    pub state: SyncState,
    /// All that the network stored before this instant is in the inbox.
    pub complete_until: Option<Timestamp>,
    /// When a run last reached the network's present.
    pub last_run_at: Option<Timestamp>,
    /// How many invoices were new in that run.
    pub last_run_received: u64,
    /// When the network is next asked. Null while it waits for a person.
    pub next_run_at: Option<Timestamp>,
    pub problem: Option<Problem>,
}

impl Inbox<'_> {
    pub async fn sync_statuses(self, client: Option<ClientId>, paging: Paging) -> Result<Page<SyncStatus>> {
        let only = self.tenant.narrow(client)?;
        self.engine
            .read(move |_, tx| {
                let Page { items, next } = tx.active_inbox_feeds(only.as_ref(), &paging)?;
                Ok(Page { items: items.into_iter().map(|it| status(tx, it)).collect::<Result<_>>()?, next })
            })
            .await
    }

    /// Runs each of the tenant's syncs as soon as quota allows. With `since`, each fetches again all
    /// that the network has stored since that day. A disabled client's stay paused.
    pub async fn sync_now(self, client: Option<ClientId>, since: Option<Date>) -> Result<Vec<SyncStatus>> {
        let (only, since) = (self.tenant.narrow(client)?, since.map(start_anywhere).transpose()?);
        let (mut statuses, mut paging) = (Vec::new(), Some(Paging::first(Paging::MAX_LIMIT)));
        while let Some(wanted) = paging {
            let only = only.clone();
            let page =
                self.engine.read(move |_, tx| Ok(tx.active_inbox_feeds(only.as_ref(), &wanted)?)).await?;
            for InboxFeed { key, account, .. } in page.items {
                let asked = self.engine.change(move |_, tx| {
                    tx.lock_account_at(account)?;
                    let mut feed = tx.inbox_feed(key)?;
                    if tx.client_is_disabled(&feed.name.client)? {
                        return status(tx, feed);
                    }
                    let earlier = feed.position.request.and_then(|request| request.since);
                    feed.position.request =
                        Some(SyncRequest { since: since.into_iter().chain(earlier).min() });
                    hasten(tx, &mut feed)?;
                    status(tx, feed)
                });
                statuses.push(asked.await?);
            }
            paging = page.next.map(|cursor| Paging { cursor: Some(cursor), limit: Some(Paging::MAX_LIMIT) });
        }
        if statuses.is_empty() {
            let message =
                "No credential has `sync`. Add or replace one with it, and its invoices are fetched.";
            return Err(Error::conflict("nothing-to-sync", message));
        }
        if let Some(client) = only.filter(|_| statuses.iter().all(|it| it.state == SyncState::Paused)) {
            return Err(Error::invalid("client-disabled", paused(&client).message));
        }
        Ok(statuses)
    }
}

impl Engine {
    /// The roles that a credential is to be synchronised in. It has `present` now, and what is left out stays.
    pub(crate) fn sync_roles(
        &self,
        channel: Channel,
        present: &[InboxRole],
        sync: Option<bool>,
        roles: Option<Vec<InboxRole>>,
    ) -> Result<Vec<InboxRole>> {
        let sync = sync.unwrap_or(!present.is_empty());
        let mut roles = roles.unwrap_or_else(|| if sync { present.to_vec() } else { Vec::new() });
        let invalid = |message: String| Err(Error::invalid("invalid-credential", message));
        if !sync && !roles.is_empty() {
            return invalid("`sync_roles` needs `sync` to be true.".to_owned());
        }
        if sync && self.connector(channel)?.inbox().is_none() {
            return invalid(format!("Kwit fetches no invoices from {channel}, so `sync` cannot be set."));
        }
        roles.extend((sync && roles.is_empty()).then_some(InboxRole::Buyer));
        roles.sort();
        roles.dedup();
        Ok(roles)
    }
}

/// Makes `roles` the account's active feeds, after its credential has changed. The others keep
/// their cursors, so that nothing is missed if they come back. The account must be locked.
pub(crate) fn follow_roles(tx: &mut Tx<'_>, account: AccountKey, roles: &[InboxRole]) -> Result<()> {
    for mut feed in tx.ensure_inbox_feeds(account, roles)? {
        feed.active = roles.contains(&feed.role);
        if feed.active && (feed.due_at.is_none() || feed.position.problem.is_some()) {
            hasten(tx, &mut feed)?;
        } else {
            tx.save_inbox_feed(&feed)?;
        }
    }
    Ok(())
}

fn hasten(tx: &mut Tx<'_>, feed: &mut InboxFeed) -> Result<()> {
    (feed.due_at, feed.position.stalled) = (Some(tx.now()), false);
    tx.save_inbox_feed(feed)?;
    Ok(tx.wake_account(feed.account, tx.now())?)
}

fn status(tx: &mut Tx<'_>, feed: InboxFeed) -> Result<SyncStatus> {
    let InboxFeed { name, role, position, due_at, .. } = feed;
    let refused = tx.credential_of(&name)?.filter(|it| it.status == CredentialStatus::Refused);
    let paused = tx.client_is_disabled(&name.client)?.then(|| paused(&name.client));
    let state = if paused.is_some() {
        SyncState::Paused
    } else if position.stalled || refused.is_some() {
        SyncState::Stalled
    } else if position.run.is_some() || due_at.is_some_and(|at| at <= tx.now()) {
        SyncState::Running
    } else {
        SyncState::Idle
    };
    let gap = position.run.and_then(|run| run.gap).into_iter().chain(position.gap).min_by_key(|gap| gap.from);
    Ok(SyncStatus {
        client: name.client,
        channel: name.channel,
        taxpayer: name.seller,
        role,
        state,
        complete_until: position.cursor.map(|cursor| gap.as_ref().map_or(cursor, |gap| gap.from.min(cursor))),
        last_run_at: position.finished_at,
        last_run_received: position.received,
        next_run_at: refused.as_ref().map_or(due_at, |it| it.retest_at).filter(|_| paused.is_none()),
        problem: paused
            .or(refused.and_then(|it| it.problem))
            .or(position.problem)
            .or(gap.map(|gap| gap.problem)),
    })
}

fn paused(client: &ClientId) -> Problem {
    Problem::new(
        "client-disabled",
        format!("Client `{client}` is disabled, so its invoices are not fetched."),
        "Enable it. The fetching then goes on from where it stopped.",
    )
}

/// The first instant at which it is `day` in any time zone.
fn start_anywhere(day: Date) -> Result<Timestamp> {
    let start = jiff::tz::TimeZone::UTC.to_timestamp(day.into()).and_then(|at| at.checked_sub(14.hours()));
    start.ok().filter(|_| day.year() >= FIRST_YEAR).ok_or_else(|| {
        Error::invalid("invalid-date", format!("`since` must be a day in {FIRST_YEAR} or later."))
    })
}
