//! The quota that an erased client has spent.
//!
//! A network goes on counting a taxpayer's calls, and the taxpayer may come back at once under another client.
//! So the times of those calls are kept until they no longer count, under a pseudonym that only the secret key
//! can make. The limiter takes them back when it meets the taxpayer again.

use std::time::Duration;

use kwit_core::{Channel, ClientId, quota::Window, waits::before};

use crate::{Result, Tx, db::List};

/// No taxpayer, host or channel begins as a pseudonym does.
const IS_HIDDEN: &str = "LIKE '#%'";

/// Calls are kept at least this long, in case limits that are read later have a longer window.
const SHORTEST_KEPT: Duration = Duration::from_secs(3600);

const CALLS_AT_ONCE: usize = 2000;

impl Tx<'_> {
    pub(crate) fn pseudonym(&self, name: &str) -> Result<String> {
        Ok(format!("#{}", self.vault.keyed_hash(name)?))
    }

    /// Hides each context that no account or credential has any more. That covers those that the client once
    /// logged in under or only tried, and loses nothing for anyone else.
    pub(super) fn hide_unused_quotas(&mut self, client: &ClientId) -> Result<()> {
        self.run(
            "UPDATE grants SET client = NULL WHERE quota IN (SELECT key FROM quotas WHERE context = '') AND client = ?1",
            params![client],
        )?;
        let unused: Vec<(Channel, String)> = self.rows(
            &format!(
                "SELECT channel, context FROM (
                     SELECT channel, context FROM quotas UNION SELECT channel, context FROM network_limits
                     EXCEPT SELECT channel, seller FROM accounts EXCEPT SELECT channel, context FROM credentials
                 ) unused WHERE context <> '' AND NOT context {IS_HIDDEN}"
            ),
            &[],
            |row| Ok((row.take()?, row.take()?)),
        )?;
        for (channel, context) in unused {
            self.rename_context(channel, &context, &self.pseudonym(&context)?)?;
        }
        self.forget_hidden_quotas()
    }

    /// Must come before a context gets a new quota.
    pub(crate) fn take_back_quotas(&mut self, channel: Channel, context: &str) -> Result<()> {
        self.rename_context(channel, &self.pseudonym(context)?, context)
    }

    fn rename_context(&mut self, channel: Channel, from: &str, to: &str) -> Result<()> {
        let params = params![channel, from, to];
        self.run("UPDATE quotas SET context = ?3 WHERE channel = ?1 AND context = ?2", params)?;
        self.run(
            "DELETE FROM network_limits WHERE channel = ?1 AND context = ?2
             AND EXISTS (SELECT 1 FROM network_limits WHERE channel = ?1 AND context = ?3)",
            params,
        )?;
        self.run("UPDATE network_limits SET context = ?3 WHERE channel = ?1 AND context = ?2", params)
    }

    /// The next calls on the client's networks that are logged under a subject's own name, which begins with the channel.
    pub(super) fn subject_calls_after(
        &mut self,
        client: &ClientId,
        after: i64,
        most: u32,
    ) -> Result<Vec<i64>> {
        self.column(
            "SELECT key FROM capped_calls WHERE key > ?2
                 AND SUBSTR(cap, 1, {find}(cap || ' ', ' ') - 1) IN (SELECT channel FROM accounts WHERE client = ?1)
             ORDER BY key LIMIT ?3",
            params![client, after, most],
        )
    }

    pub(super) fn hide_subject_calls(&mut self, calls: &[i64]) -> Result<()> {
        let named: Vec<(i64, String)> = self.rows(
            &format!("SELECT key, cap FROM capped_calls WHERE key {{in ?1}} AND NOT cap {IS_HIDDEN}"),
            params![List(calls)],
            |row| Ok((row.take()?, row.take()?)),
        )?;
        named.into_iter().try_for_each(|(key, limit)| {
            self.run("UPDATE capped_calls SET cap = ?2 WHERE key = ?1", params![key, self.pseudonym(&limit)?])
        })
    }

    /// Whether anything is kept under a pseudonym.
    pub fn has_hidden_calls(&mut self) -> Result<bool> {
        self.any(
            &format!(
                "SELECT 1 WHERE EXISTS (SELECT 1 FROM quotas WHERE context {IS_HIDDEN})
                     OR EXISTS (SELECT 1 FROM capped_calls WHERE cap {IS_HIDDEN})"
            ),
            &[],
        )
    }

    /// Deletes some of what is kept under a pseudonym and counts no more, and says whether there may be more.
    pub fn forget_hidden_calls(&mut self) -> Result<bool> {
        self.forget_hidden_quotas()?;
        let sql = format!(
            "SELECT key FROM capped_calls WHERE ends_at <= ?1 AND cap {IS_HIDDEN} LIMIT ?2 {{skip_locked}}"
        );
        let ended: Vec<i64> = self.column(&sql, params![self.now(), CALLS_AT_ONCE])?;
        self.run("DELETE FROM capped_calls WHERE key {in ?1}", params![List(&ended)])?;
        Ok(ended.len() == CALLS_AT_ONCE)
    }

    fn forget_hidden_quotas(&mut self) -> Result<()> {
        let hidden: Vec<(i64, Channel, String, String, Vec<Window>)> = self.rows(
            &format!(
                "SELECT key, channel, context, name, published FROM quotas
                 WHERE context {IS_HIDDEN} AND COALESCE(paused_until, 0) <= ?1 {{skip_locked}}"
            ),
            params![self.now()],
            |row| Ok((row.take()?, row.take()?, row.take()?, row.take()?, row.json()?)),
        )?;
        for (key, channel, context, group, published) in hidden {
            let reported = self.network_limits(channel, &context)?.remove(&group).unwrap_or_default();
            let kept =
                published.iter().chain(&reported).map(|it| it.length()).fold(SHORTEST_KEPT, Duration::max);
            if self.answered_since(key, before(self.now(), kept))?.is_empty() {
                self.run("DELETE FROM grants WHERE quota = ?1", params![key])?;
                self.run("DELETE FROM quotas WHERE key = ?1", params![key])?;
            }
        }
        self.run(
            &format!(
                "DELETE FROM network_limits WHERE context {IS_HIDDEN} AND NOT EXISTS (
                     SELECT 1 FROM quotas WHERE channel = network_limits.channel AND context = network_limits.context)"
            ),
            &[],
        )
    }
}
