//! The loop that leases due accounts, and keeps each lease alive for its turn.

use std::time::Duration;

use jiff::Timestamp;
use kwit_store::{AccountRecord, Lease, Tx};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::turn::Turn;
use crate::{
    Engine, Error, Result,
    runtime::{WorkQueue, work_through},
};

const HEARTBEAT: Duration = Duration::from_secs(20);

/// Whether a node keeps running, or exits when its own work is done.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It runs until it is stopped, so others may leave their invoices to it.
    Server,
    /// It leaves once its own invoices have their verdicts.
    OneShot,
}

/// The accounts that are due.
struct Accounts;

impl WorkQueue for Accounts {
    const NAME: &'static str = "accounts";
    type Claim = AccountRecord;

    fn next_due(engine: &Engine, tx: &mut Tx<'_>) -> Result<Option<Timestamp>> {
        Ok(tx.next_account_due(&engine.config.egress)?)
    }

    fn claim(engine: &Engine, tx: &mut Tx<'_>) -> Result<Option<AccountRecord>> {
        let account = tx.claim_due_account(&engine.config.egress, engine.config.lease)?;
        account.iter().try_for_each(|account| tx.end_retry_waits(account.lease.account))?;
        Ok(account)
    }

    async fn woken(engine: &Engine) {
        engine.wake.notified().await;
    }
}

impl Engine {
    /// Delivers what is due until `stop`, and then finishes the calls under way.
    ///
    /// It spawns nothing: the whole node is this one future, so a simulation crashes it by
    /// dropping it and freezes it by not polling it.
    pub async fn deliver(&self, role: Role, stop: &CancellationToken) {
        self.announce(role == Role::Server).await;
        let turns = work_through::<Accounts, _>(self, self.config.concurrency, stop, |account| {
            self.work_on(account, stop)
        });
        let heartbeat = async {
            loop {
                sleep(HEARTBEAT.max(self.config.idle_poll)).await;
                self.announce(role == Role::Server).await;
            }
        };
        tokio::select! {
            biased;
            () = turns => {}
            () = heartbeat => {}
        }
        self.announce(false).await;
    }

    /// Whether some node is there to deliver what is queued.
    pub async fn has_server(&self) -> Result<bool> {
        self.read(|_, tx| Ok(tx.server_seen_within(HEARTBEAT * 2)?)).await
    }

    async fn announce(&self, serves: bool) {
        let noted = self.write(move |engine, tx| {
            // A restored store counts as in use only from here on. Merely opening a backup does not
            // count, since the store that it was copied from may still be running.
            tx.end_gap(tx.now())?;
            Ok(tx.note_node(engine.node, &engine.config.egress, serves)?)
        });
        if let Err(error) = noted.await {
            tracing::warn!(%error, "the node could not report to the store");
        }
    }

    async fn work_on(&self, account: AccountRecord, stop: &CancellationToken) {
        let (lease, name) = (account.lease, &account.name);
        let span = tracing::info_span!("turn", client = %name.client, channel = %name.channel, seller = %name.seller);
        tokio::select! {
            biased;
            () = Turn::take(self, account, stop).instrument(span) => {}
            () = self.keep_renewing(lease) => {}
        }
        self.wake.notify_one();
    }

    /// Never ends. A turn that has lost its lease still finishes the call under way, to keep the reply
    /// as evidence, and is stopped by its next write.
    async fn keep_renewing(&self, lease: Lease) {
        loop {
            sleep(self.config.lease / 3).await;
            match self.write(move |engine, tx| Ok(tx.renew(lease, engine.config.lease)?)).await {
                Ok(()) => {}
                Err(Error::Store(kwit_store::Error::LeaseLost)) => return std::future::pending().await,
                Err(error) => tracing::warn!(%error, "a lease could not be renewed"),
            }
        }
    }
}
