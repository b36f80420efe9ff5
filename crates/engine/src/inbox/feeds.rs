//! Which inboxes are synchronised, and a person's request to synchronise now.

use std::collections::BTreeSet;

use jiff::{Timestamp, ToSpan, civil::Date};
use kwit_core::{
    Channel, ClientId,
    connector::{InboxRole, InboxSource},
};
use kwit_store::{AccountKey, Credential, InboxFeed, Page, Paging, SyncRequest, Tx};

use super::{
    Inbox, SyncState, SyncStatus,
    status::{failing_before, paused, status},
};
use crate::{Engine, Error, Result, all_pages};

/// No network's records go back further, and a slip in the year would cost days of quota.
const FIRST_YEAR: i16 = 2020;

/// What a person may ask of a sync, besides that it runs now.
#[derive(Debug, Clone, Copy, Default)]
pub struct SyncOptions {
    /// Fetch again all that the network has stored since this day.
    pub since: Option<Date>,
    /// The present gaps have been dealt with, and no longer hold `complete_until` back.
    pub accept_gaps: bool,
    /// Limits `accept_gaps` to one channel.
    pub channel: Option<Channel>,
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

    /// Runs each of the tenant's syncs as soon as quota allows. A disabled client's stay paused.
    pub async fn sync_now(self, client: Option<ClientId>, options: SyncOptions) -> Result<Vec<SyncStatus>> {
        let (only, since) = (self.tenant.narrow(client)?, options.since.map(start_anywhere).transpose()?);
        let accepting = match &only {
            _ if !options.accept_gaps => None,
            Some(client) => Some(client.clone()),
            None => self.only_client_with_gaps(options.channel).await?,
        };
        let (mut statuses, mut paging) = (Vec::new(), Some(Paging::first(Paging::MAX_LIMIT)));
        while let Some(wanted) = paging {
            let only = only.clone();
            let page =
                self.engine.read(move |_, tx| Ok(tx.active_inbox_feeds(only.as_ref(), &wanted)?)).await?;
            for InboxFeed { key, account, .. } in page.items {
                let accepting = accepting.clone();
                let asked = self.engine.change(move |_, tx| {
                    tx.lock_account_at(account)?;
                    let mut feed = tx.inbox_feed(key)?;
                    if tx.client_is_disabled(&feed.name.client)? {
                        return status(tx, feed);
                    }
                    if accepting.as_ref() == Some(&feed.name.client)
                        && options.channel.is_none_or(|it| it == feed.name.channel)
                    {
                        tx.waive_gaps(key, failing_before(tx.now()))?;
                        feed.position.gap = None;
                    }
                    since.map_or(Ok(()), |since| tx.reopen_items(key, since))?;
                    let earlier = feed.position.request.and_then(|request| request.since);
                    feed.position.request =
                        Some(SyncRequest { since: since.into_iter().chain(earlier).min(), waited: false });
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

    /// The syncs whose gaps [`SyncOptions::accept_gaps`] would accept.
    pub async fn with_gaps(
        self,
        client: Option<ClientId>,
        channel: Option<Channel>,
    ) -> Result<Vec<SyncStatus>> {
        let mut syncs = all_pages(|paging| self.sync_statuses(client.clone(), paging)).await?;
        syncs.retain(|it| {
            it.gap_count > 0
                && it.state != SyncState::Paused
                && channel.is_none_or(|channel| channel == it.channel)
        });
        Ok(syncs)
    }

    /// An accepted gap is no longer fetched, so one request must not reach clients that nobody has looked at.
    async fn only_client_with_gaps(self, channel: Option<Channel>) -> Result<Option<ClientId>> {
        let mut clients: BTreeSet<_> =
            self.with_gaps(None, channel).await?.into_iter().map(|it| it.client).collect();
        if clients.len() > 1 {
            return Err(Error::invalid(
                "client-required",
                "Several clients have gaps. Name the one whose gaps you accept.",
            ));
        }
        Ok(clients.pop_first())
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
        if let Some(role) = roles.iter().find(|role| !self.sync_roles_of(channel).contains(role)) {
            return invalid(format!("{channel} has no role `{role}`. Leave `sync_roles` out."));
        }
        roles.extend((sync && roles.is_empty()).then_some(InboxRole::Buyer));
        roles.sort();
        roles.dedup();
        Ok(roles)
    }

    /// Brings the account's feeds into line with its credential, which has been saved.
    pub(crate) fn follow_sync_roles(&self, tx: &mut Tx<'_>, credential: &Credential) -> Result<()> {
        let (name, mut wanted) = (credential.account(), Vec::new());
        let account = tx.lock_account(&name)?;
        if !credential.sync_roles.is_empty()
            && let Some(login) = self.login(tx, &name)?
        {
            let refuse = |why| {
                Error::invalid("invalid-credential", format!("`sync` is on for {}. {why}", name.seller))
            };
            for source in self.connector(name.channel)?.inbox().sources(&login.material).map_err(refuse)? {
                wanted.extend(credential.sync_roles.iter().map(|&role| (role, source)));
            }
        }
        activate_feeds(tx, account, &wanted)
    }
}

/// Makes these the account's active feeds. The others keep their cursors, so that nothing is missed if
/// they come back. The account must be locked.
pub(crate) fn activate_feeds(
    tx: &mut Tx<'_>,
    account: AccountKey,
    wanted: &[(InboxRole, InboxSource)],
) -> Result<()> {
    for mut feed in tx.ensure_inbox_feeds(account, wanted)? {
        // The month's end asks for that one itself, whatever is fetched besides.
        let is_filings = feed.source == InboxSource::Filings;
        feed.active = is_filings || wanted.contains(&(feed.role, feed.source));
        if feed.active && (feed.due_at.is_none() && !is_filings || feed.position.problem.is_some()) {
            hasten(tx, &mut feed)?;
        } else {
            tx.save_inbox_feed(&feed)?;
        }
    }
    Ok(())
}

pub(super) fn hasten(tx: &mut Tx<'_>, feed: &mut InboxFeed) -> Result<()> {
    (feed.due_at, feed.position.stalled) = (Some(tx.now()), false);
    tx.hasten_items(feed.key)?;
    tx.save_inbox_feed(feed)?;
    Ok(tx.wake_account(feed.account, tx.now())?)
}

/// The first instant at which it is `day` in any time zone.
fn start_anywhere(day: Date) -> Result<Timestamp> {
    let start = jiff::tz::TimeZone::UTC.to_timestamp(day.into()).and_then(|at| at.checked_sub(14.hours()));
    start.ok().filter(|_| day.year() >= FIRST_YEAR).ok_or_else(|| {
        Error::invalid("invalid-date", format!("`since` must be a day in {FIRST_YEAR} or later."))
    })
}
