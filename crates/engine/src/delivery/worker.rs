//! The loop that leases due accounts, and keeps each lease alive for its turn.

use std::time::Duration;

use futures_util::{StreamExt, future::join, stream};
use jiff::Timestamp;
use kwit_store::{AccountRecord, ConnectionShare, Lease, Tx};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::{
    seats::{CallsUnderWay, Seat, Seats},
    turn::{Ticket, Turn},
};
use crate::{
    Engine, Error, Result,
    quota::LinePass,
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

/// The accounts that are due, or whose turn in a line has come.
struct Accounts;

/// A leased account, with what its turn holds.
struct Claim {
    account: AccountRecord,
    line_pass: LinePass,
    seat: Seat,
}

impl WorkQueue for Accounts {
    const NAME: &'static str = "accounts";
    /// All that there are seats for, so that a crowd costs few transactions and is passed quickly.
    type Claim = Vec<Claim>;

    fn next_due(engine: &Engine, tx: &mut Tx<'_>) -> Result<Option<Timestamp>> {
        let due_at = tx.next_account_due(&engine.seats.claimable(&engine.config))?;
        let called_at = engine.next_call_from_line(tx, &engine.line_seats.claimable(&engine.config))?;
        Ok(due_at.into_iter().chain(called_at).min())
    }

    fn claim(engine: &Engine, tx: &mut Tx<'_>) -> Result<Option<Vec<Claim>>> {
        let (config, mut claims) = (&engine.config, Vec::new());
        for _ in 0..Seats::on_a_channel(config) {
            let called = engine.call_from_line(tx, &engine.line_seats.claimable(config))?;
            let Some((account, line_pass)) = called else { break };
            claims.push(Claim { seat: engine.line_seats.take(&account), account, line_pass });
        }
        for _ in 0..Seats::on_a_channel(config) {
            let Some(account) = tx.claim_due_account(&engine.seats.claimable(config), config.lease)? else {
                break;
            };
            claims.push(Claim {
                seat: engine.seats.take(&account),
                line_pass: LinePass::new(&account),
                account,
            });
        }
        claims.iter().try_for_each(|claim| tx.end_retry_waits(claim.account.lease.account))?;
        Ok((!claims.is_empty()).then_some(claims))
    }

    async fn woken(engine: &Engine) {
        engine.wake.notified().await;
    }
}

impl Engine {
    /// Delivers the invoices and copies that are due until `stop`, and then finishes the calls under way.
    ///
    /// It spawns nothing: the whole node is this one future, so a simulation crashes it by
    /// dropping it and freezes it by not polling it.
    pub async fn deliver(&self, role: Role, stop: &CancellationToken) {
        self.announce(role == Role::Server).await;
        // The seats bound the turns.
        let turns = work_through::<Accounts, _>(self, usize::MAX, stop, |claims| {
            stream::iter(claims).for_each_concurrent(None, |claim| {
                ConnectionShare::Account(claim.account.name.clone()).apply(self.work_on(claim, stop))
            })
        });
        let heartbeat = async {
            loop {
                sleep(HEARTBEAT.max(self.config.idle_poll)).await;
                self.announce(role == Role::Server).await;
            }
        };
        tokio::select! {
            biased;
            _ = join(turns, Box::pin(self.send_copies(stop))) => {}
            () = heartbeat => {}
        }
        self.announce(false).await;
    }

    /// Whether some node is there to deliver what is queued.
    pub async fn has_server(&self) -> Result<bool> {
        self.read(Self::is_server_running).await
    }

    pub(crate) fn is_server_running(&self, tx: &mut Tx<'_>) -> Result<bool> {
        Ok(tx.server_seen_within(HEARTBEAT.max(self.config.idle_poll) * 2)?)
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

    async fn work_on(&self, Claim { account, line_pass, mut seat }: Claim, stop: &CancellationToken) {
        let (lease, name) = (account.lease, &account.name);
        let span = tracing::info_span!("turn", client = %name.client, channel = %name.channel, seller = %name.seller);
        let calls = CallsUnderWay::default();
        let ticket = Ticket { line_pass, calls: calls.clone() };
        let step_aside = async {
            calls.until_slow().await;
            seat.step_aside();
            self.wake.notify_one();
        };
        tokio::select! {
            biased;
            () = Turn::take(self, account, ticket, stop).instrument(span) => {}
            _ = join(self.keep_renewing(lease), step_aside) => {}
        }
        drop(seat);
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
