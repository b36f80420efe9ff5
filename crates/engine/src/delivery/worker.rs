//! The loop that leases due accounts, and keeps each lease alive for its turn.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use kwit_core::waits::between;
use kwit_store::{AccountRecord, Lease};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::turn::Turn;
use crate::{Engine, Error, Result};

const HEARTBEAT: Duration = Duration::from_secs(20);

/// After the store has failed.
const STORE_REST: Duration = Duration::from_secs(1);

/// When what is due is locked by another transaction.
const LOCK_REST: Duration = Duration::from_millis(10);

/// Whether a node stays.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It runs until it is stopped, so others may leave their invoices to it.
    Server,
    /// It leaves once its own invoices have their verdicts.
    Visitor,
}

impl Engine {
    /// Delivers what is due until `stop`, and then finishes the calls under way.
    ///
    /// It spawns nothing: the whole node is this one future, so a simulation crashes it by
    /// dropping it and freezes it by not polling it.
    pub async fn deliver(&self, role: Role, stop: &CancellationToken) {
        self.announce(role == Role::Server).await;
        let claims =
            stream::unfold((), |()| async { self.next_claim(stop).await.map(|account| (account, ())) });
        let turns =
            claims.for_each_concurrent(self.config.concurrency, |account| self.work_on(account, stop));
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
            // Only now, since a backup may be looked into while the store that it stems from runs.
            tx.end_gap(tx.now())?;
            Ok(tx.note_node(engine.node, &engine.config.egress, serves)?)
        });
        if let Err(error) = noted.await {
            tracing::warn!(%error, "the node could not report to the store");
        }
    }

    /// Waits for an account to come due. `None` after `stop`.
    async fn next_claim(&self, stop: &CancellationToken) -> Option<AccountRecord> {
        while !stop.is_cancelled() {
            let wait = match self.try_claim().await {
                Ok(Ok(account)) => return Some(account),
                Ok(Err(wait)) => wait,
                Err(error) => {
                    tracing::warn!(%error, "no work can be claimed");
                    STORE_REST
                }
            };
            tokio::select! {
                biased;
                () = stop.cancelled() => {}
                () = self.wake.notified() => {}
                () = sleep(wait) => {}
            }
        }
        None
    }

    /// An account, or how long to wait before asking again.
    async fn try_claim(&self) -> Result<Result<AccountRecord, Duration>> {
        // A read first, so that an idle node never takes the write lock.
        let wait = self.read(|engine, tx| {
            Ok(tx.next_account_due(&engine.config.egress)?.map(|at| between(tx.now(), at)))
        });
        let wait = wait.await?.unwrap_or(Duration::MAX);
        if !wait.is_zero() {
            return Ok(Err(wait.min(self.config.idle_poll)));
        }
        let claim = self.write(|engine, tx| {
            let account = tx.claim_due_account(&engine.config.egress, engine.config.lease)?;
            account.iter().try_for_each(|account| tx.end_rests(account.lease.account))?;
            Ok(account)
        });
        Ok(claim.await?.ok_or(LOCK_REST))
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

    /// Never ends. A turn whose lease is lost still hears its call out, to keep the reply as
    /// evidence, and is stopped by its next write.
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
