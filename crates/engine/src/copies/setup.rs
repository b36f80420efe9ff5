//! What happens to all of a client's mailed copies when its relay is down, refuses it or is not set up.
//!
//! Copies that are blocked for that are not tried one by one, since a relay locks an account that keeps failing to log
//! in. The oldest is tried now and then, and the rest follow once any mail gets through.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{ClientId, CopyState, Problem, waits::after};
use kwit_store::{CopyRecord, Lane, LaneName, Tx};

use crate::{Engine, Result, invoices::blocking::CHUNK};

const RETEST_AFTER: Duration = Duration::from_secs(15 * 60);
/// Between two logins that fail, while new copies keep coming.
pub(super) const LONGEST_PAUSE: Duration = Duration::from_secs(60);

impl Engine {
    /// The copies stay queued and use up no try. They enter the care list if it lasts.
    pub(super) async fn note_relay_down(&self, lane: LaneName, problem: Problem) -> Result<()> {
        let code = problem.code.clone();
        let keys = self.read(move |_, tx| Ok(tx.due_copies(&lane, Some(&code))?)).await?;
        self.change_each(keys, move |record, now| {
            record.copy.problem = Some(problem.clone());
            record.held_up_since.get_or_insert(now);
            CopyState::Queued
        })
        .await
    }

    pub(super) async fn block_for_setup(&self, lane: LaneName, problem: Problem) -> Result<()> {
        let client = lane.client.clone();
        let keys = self.read(move |_, tx| Ok(tx.due_copies(&lane, None)?)).await?;
        self.change_each(keys, move |record, _| {
            (record.copy.problem, record.awaits_setup, record.due_at) = (Some(problem.clone()), true, None);
            CopyState::Blocked
        })
        .await?;
        self.write(move |_, tx| Ok(tx.try_setup_at(&client, after(tx.now(), RETEST_AFTER))?)).await
    }

    pub(super) async fn resume_after_setup(&self, client: ClientId) -> Result<()> {
        let keys = self.read(move |_, tx| Ok(tx.copies_awaiting_setup(&client, usize::MAX)?)).await?;
        self.change_each(keys, |record, now| {
            (record.copy.problem, record.due_at, record.held_up_since) = (None, Some(now), None);
            CopyState::Queued
        })
        .await
    }

    /// The copy that was tried for the others may have failed for a reason of its own. The next then takes its place.
    pub(super) async fn retest_after(&self, client: ClientId, tried: i64) -> Result<()> {
        self.write(move |_, tx| match tx.copies_awaiting_setup(&client, 1)? == [tried] {
            true => Ok(()),
            false => Ok(tx.try_setup_at(&client, tx.now())?),
        })
        .await
    }

    /// A node that starts may have new settings.
    pub(super) async fn retest_all_setups(&self) -> Result<()> {
        for client in self.read(|_, tx| Ok(tx.clients_awaiting_setup()?)).await? {
            self.write(move |_, tx| retest_setup(tx, &client)).await?;
        }
        Ok(())
    }

    /// Of those that are still due or still wait for the setup. `change` gives each one's new state.
    async fn change_each(
        &self,
        keys: Vec<i64>,
        change: impl Fn(&mut CopyRecord, Timestamp) -> CopyState + Clone + Send + 'static,
    ) -> Result<()> {
        for keys in keys.chunks(CHUNK as usize).map(<[_]>::to_vec) {
            let change = change.clone();
            let changed = self.change(move |_, tx| {
                for mut record in tx.lock_free_copies(&keys)? {
                    if record.awaits_setup
                        || matches!(record.copy.state, CopyState::Waiting | CopyState::Queued)
                    {
                        let state = change(&mut record, tx.now());
                        tx.change_copy(&mut record, state)?;
                    }
                }
                Ok(())
            });
            changed.await?;
        }
        Ok(())
    }
}

/// Has the client's mail tried now, since something may have been mended.
pub(crate) fn retest_setup(tx: &mut Tx<'_>, client: &ClientId) -> Result<()> {
    tx.try_setup_at(client, tx.now())?;
    Ok(tx.unpause_lane(&LaneName { client: client.clone(), lane: Lane::Mail })?)
}
