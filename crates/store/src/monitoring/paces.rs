//! How fast the accounts with a backlog have been sending, read with two queries.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use kwit_core::waits::{before, between};

use crate::{AccountKey, AccountName, Result, Tx, db::List, delivery::IS_READY};

/// Only the latest shipments of all accounts are read, which needs no index.
const SHIPMENTS_READ: u32 = 10_000;
const RECENT: Duration = Duration::from_secs(600);
/// Shipments that are in flight together begin at once, which is no pace.
const SHORTEST_SPAN: Duration = Duration::from_secs(2);

impl Tx<'_> {
    /// The mean time from one shipment to the next, for each account where that can be told. Only those
    /// count that went while its next invoice was waiting, since the gaps before that are idle time.
    pub fn paces(&mut self) -> Result<BTreeMap<AccountName, Duration>> {
        let sql = "SELECT account, dispatched_at
            FROM (SELECT account, dispatched_at FROM shipments ORDER BY key DESC LIMIT ?1) latest
            WHERE dispatched_at >= ?2";
        let since = before(self.now(), RECENT);
        let mut sent = BTreeMap::<AccountKey, Vec<Timestamp>>::new();
        for (account, at) in
            self.rows(sql, params![SHIPMENTS_READ, since], |row| Ok((row.take()?, row.take()?)))?
        {
            sent.entry(account).or_default().push(at);
        }
        sent.retain(|_, times| times.len() > 1);

        let sql = format!(
            "SELECT key, client, channel, seller, (
                 SELECT created_at FROM outbox WHERE account = tallies.account AND lot = tallies.lot AND {IS_READY}
                 ORDER BY deadline_at, invoice LIMIT 1
             )
             FROM accounts JOIN tallies ON account = key
             WHERE key {{in ?1}} AND tallies.state = 'queued' AND invoices > 0"
        );
        let keys: Vec<_> = sent.keys().copied().collect();
        let lots = self.rows(&sql, params![List(&keys)], |row| {
            let key: AccountKey = row.take()?;
            let name = AccountName { client: row.take()?, channel: row.take()?, seller: row.take()? };
            Ok((key, name, row.take::<Option<Timestamp>>()?))
        })?;

        // Of an account's lots, the one with the quickest pace shows what it can do.
        let mut paces = BTreeMap::new();
        for (key, name, waiting_since) in lots {
            let times = sent.get(&key).into_iter().flatten().copied();
            if let Some(pace) = mean_gap(times.filter(|&at| Some(at) >= waiting_since).collect()) {
                paces
                    .entry(name)
                    .and_modify(|known: &mut Duration| *known = pace.min(*known))
                    .or_insert(pace);
            }
        }
        Ok(paces)
    }
}

/// Of the later half, since a backlog begins slowly: with one call at a time, and with buyers to look up.
fn mean_gap(mut times: Vec<Timestamp>) -> Option<Duration> {
    times.sort_unstable();
    let of = |times: &[Timestamp]| {
        let span = between(*times.first()?, *times.last()?);
        span.checked_div(times.len() as u32 - 1).filter(|_| span >= SHORTEST_SPAN)
    };
    of(&times[times.len() / 2..]).or_else(|| of(&times))
}
