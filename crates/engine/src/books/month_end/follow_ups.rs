//! What is still to be fetched after a month's invoices were accepted: statuses that may reject them, and receipts
//! that would expire. With no server running, nothing else fetches either.

use jiff::Timestamp;
use kwit_core::waits::between;
use kwit_store::{AccountKey, AccountName, ClientMonth, Tx};

use super::ASK_AGAIN;
use crate::{Engine, Result};

/// How one seller's follow-ups stand.
pub(super) struct FollowUp {
    pub name: AccountName,
    key: AccountKey,
    /// `None` if no statuses are expected.
    pub statuses: Option<Statuses>,
    pub wanted_receipts: u64,
    pub can_log_in: bool,
    /// Something is due now.
    pub is_running: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Statuses {
    pub listed_at: Option<Timestamp>,
    pub has_unread: bool,
}

impl Engine {
    /// For those of `accounts` that have sales in the month, on a network with such follow-ups.
    pub(super) fn follow_ups(
        &self,
        tx: &mut Tx<'_>,
        of: &ClientMonth,
        accounts: &[AccountName],
    ) -> Result<Vec<FollowUp>> {
        let (mut found, now) = (Vec::new(), tx.now());
        let is_due = |at: Option<Timestamp>| at.is_some_and(|at| at <= now);
        for name in accounts {
            let connector = self.connector(name.channel)?;
            if connector.lifecycle().is_none() && !connector.receipts_expire() {
                continue;
            }
            let Some(key) = tx.account_key(name)? else { continue };
            let statuses = match tx.feed(key)?.filter(|it| it.due_at.is_some()) {
                Some(feed) => {
                    Some(Statuses { listed_at: feed.listed_at, has_unread: tx.has_unread_statuses(key)? })
                }
                None => None,
            };
            let wanted_receipts =
                if connector.receipts_expire() { tx.count_wanted_receipts(of, key)? } else { 0 };
            let can_log_in = self.login(tx, name)?.is_some_and(|it| !it.is_refused());
            let has_work = is_due(tx.next_lifecycle_due(key)?)
                || wanted_receipts > 0 && is_due(tx.next_receipt_due(key)?);
            let is_running = can_log_in && has_work;
            found.push(FollowUp {
                name: name.clone(),
                key,
                statuses,
                wanted_receipts,
                can_log_in,
                is_running,
            });
        }
        if !found.is_empty() {
            let selling = tx.selling_taxpayers(of)?;
            found.retain(|it| selling.contains(&(it.name.channel, it.name.seller.clone())));
        }
        Ok(found)
    }

    /// Has the statuses listed now. Unless it is `at_once`, a recent list will do.
    pub(super) async fn ask_for_statuses(&self, it: &FollowUp, at_once: bool) -> Result<()> {
        let is_recent = |at| between(at, self.now()) < ASK_AGAIN;
        if !it.can_log_in || it.statuses.is_none_or(|it| !at_once && it.listed_at.is_some_and(is_recent)) {
            return Ok(());
        }
        let account = it.key;
        let asked = self.change(move |_, tx| {
            tx.lock_account_at(account)?;
            tx.schedule_feed(account, Some(tx.now()))?;
            Ok(tx.wake_account(account, tx.now())?)
        });
        asked.await
    }
}
