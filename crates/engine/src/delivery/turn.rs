//! A turn: one round of work on one account, by the worker that has its lease.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Problem,
    connector::{Connector, Halt},
    waits::{after, between},
};
use kwit_store::{AccountRecord, Lease, Tx};
use tokio_util::sync::CancellationToken;

use super::{AccountPorts, CallsUnderWay};
use crate::{
    Engine, Error, Result,
    inbox::sync::{Next, Step},
    quota::LinePass,
    tenants::Login,
};

/// The shortest wait that a connector can ask for, so that a mistake there cannot make a worker spin.
const SOONEST: Duration = Duration::from_millis(5);

const AFTER_INTERRUPTION: Duration = Duration::from_secs(1);
const AFTER_CHORE_FAULT: Duration = Duration::from_secs(120);

/// What a turn shares with the limiter.
pub(super) struct Ticket {
    pub line_pass: LinePass,
    pub calls: CallsUnderWay,
}

pub(super) struct Turn<'a> {
    pub engine: &'a Engine,
    pub connector: &'a dyn Connector,
    pub ports: AccountPorts,
    pub account: &'a mut AccountRecord,
    pub stop: &'a CancellationToken,
    /// When the account is next due, for reasons that the store does not hold.
    due_at: Option<Timestamp>,
}

impl Turn<'_> {
    /// Works on the account and gives its lease back.
    pub async fn take(engine: &Engine, mut account: AccountRecord, ticket: Ticket, stop: &CancellationToken) {
        let due_at = or_soon(engine, Turn::work(engine, &mut account, &ticket, stop).await);
        let replacement_at = if stop.is_cancelled() {
            Ok(Some(engine.now()))
        } else {
            engine.follow_replacement(&account.name).await
        };
        let due_at = earlier(due_at, or_soon(engine, replacement_at.map_err(Halt::from)));
        let due_at = match Step::next(engine, account.lease, &account.name).await {
            Ok(Next::Now(step)) => {
                Turn::work_beside(*step, engine, &mut account, &ticket, due_at, stop).await
            }
            Ok(Next::At(sync_at)) => earlier(due_at, sync_at),
            Err(error) => earlier(due_at, or_soon(engine, Err(error.into()))),
        };
        let released = engine.write(move |_, tx| match ticket.line_pass.is_turned_away() {
            true => Ok(tx.release(&account, None).and_then(|()| tx.join_line(account.lease.account))?),
            false => Ok(tx.release(&account, due_at)?),
        });
        match released.await {
            Ok(()) | Err(Error::Store(kwit_store::Error::LeaseLost)) => {}
            Err(error) => tracing::warn!(%error, "a lease could not be given back, and will run out"),
        }
    }

    /// Takes a step of the inbox, and meanwhile gives the account a turn whenever it comes due.
    async fn work_beside(
        step: Step<'_>,
        engine: &Engine,
        account: &mut AccountRecord,
        ticket: &Ticket,
        mut due_at: Option<Timestamp>,
        stop: &CancellationToken,
    ) -> Option<Timestamp> {
        let (lease, ended) = (account.lease, stop.child_token());
        let syncing = async {
            let taken = stop.run_until_cancelled(step.take()).await;
            ended.cancel();
            // The next turn finds out when the inbox is due.
            or_soon(engine, taken.unwrap_or(Ok(())).map(|()| Some(engine.now())))
        };
        let sending = async {
            while ended.run_until_cancelled(comes_due(engine, lease, due_at)).await.is_some() {
                let again = async {
                    let reclaimed = engine.write(move |_, tx| {
                        let state = tx.reclaim(lease)?;
                        Ok(tx.end_retry_waits(lease.account).map(|()| state)?)
                    });
                    account.state = reclaimed.await?;
                    // No account can be called from the line while it is leased.
                    ticket.line_pass.let_in();
                    Turn::work(engine, account, ticket, stop).await
                };
                let worked = again.await;
                let interrupted = worked.is_err();
                due_at = or_soon(engine, worked);
                if interrupted {
                    ended.run_until_cancelled(tokio::time::sleep(AFTER_INTERRUPTION)).await;
                }
            }
            due_at
        };
        let (due_at, sync_at) = tokio::join!(biased; sending, syncing);
        earlier(due_at, sync_at)
    }

    async fn work(
        engine: &Engine,
        account: &mut AccountRecord,
        ticket: &Ticket,
        stop: &CancellationToken,
    ) -> Result<Option<Timestamp>, Halt> {
        let name = account.name.clone();
        let connector = engine.connector(name.channel)?;
        // Without a credential its invoices are blocked, and adding one wakes it.
        let lease = account.lease;
        let seen = engine.read(move |engine, tx| Ok((engine.login(tx, &name)?, tx.resuming(lease.account)?)));
        let (login, resuming) = seen.await?;
        if login.as_ref().is_none_or(Login::is_refused) || resuming.is_some() {
            engine.follow_credential(&account.name, stop).await?;
        }
        let Some(login) = login else { return Ok(None) };
        let ports = AccountPorts::leased(engine, account, ticket, login);
        let mut turn = Turn { engine, connector, ports, account, stop, due_at: None };
        match turn.steps().await {
            Err(Halt::Credential { problem, retest }) => turn.refuse_credential(*problem, retest).await,
            done => done.map(|()| turn.due_at),
        }
    }

    /// Only a refused credential or an interruption ends a turn early. Any other halt holds up
    /// just the step that met it.
    async fn steps(&mut self) -> Result<(), Halt> {
        if !self.credential_is_usable().await? {
            return Ok(());
        }
        self.follow().await?;
        self.check_filings().await?;
        self.complete_corrections().await?;
        self.send().await?;
        self.test_for_blocked_invoices().await?;
        self.enforce_retry_budget().await?;
        self.send_responses().await?;
        self.archive_receipts().await?;
        self.follow_statuses().await?;
        if self.stop.is_cancelled() {
            self.due_now();
        } else {
            match self.connector.upkeep(self.ports.account()).await {
                Ok(next) => self.due(next),
                Err(halt) => self.due(Some(self.wait_after(halt, AFTER_CHORE_FAULT)?)),
            }
        }

        let account = self.lease().account;
        let stored = self.engine.read(move |_, tx| {
            // Where the verdict comes with the sending, this turn has just freed the corrections that waited.
            let freed = tx.corrections_to_settle(account, 1)?.first().map(|_| tx.now());
            Ok([
                tx.next_shipment_due(account)?,
                tx.next_retry_at(account)?,
                tx.next_receipt_due(account)?,
                freed,
            ])
        });
        self.due_at = stored.await?.into_iter().chain([self.due_at]).flatten().min();
        Ok(())
    }

    pub fn lease(&self) -> Lease {
        self.account.lease
    }

    /// Makes sure that the account is due again no later than `at`.
    pub fn due(&mut self, at: Option<Timestamp>) {
        self.due_at = self.due_at.into_iter().chain(at.map(|at| self.not_too_soon(at))).min();
    }

    pub fn due_now(&mut self) {
        self.due_at = Some(self.engine.now());
    }

    pub fn not_too_soon(&self, at: Timestamp) -> Timestamp {
        at.max(after(self.engine.now(), SOONEST))
    }

    /// When to repeat a step that halted, or the halt itself if it ends the turn.
    pub fn wait_after(&self, halt: Halt, after_fault: Duration) -> Result<Timestamp, Halt> {
        match halt {
            Halt::WaitUntil(at) | Halt::Throttled(at) => Ok(self.not_too_soon(at)),
            Halt::Unavailable(problem) => {
                let Problem { code, network_code, trace_id, .. } = *problem;
                tracing::warn!(code, network_code, trace_id, "the network is not answering as it should");
                Ok(after(self.engine.now(), after_fault))
            }
            Halt::Deferred(_) => Ok(after(self.engine.now(), after_fault)),
            Halt::Credential { .. } | Halt::Interrupted => Err(halt),
        }
    }

    /// A write that only the leaseholder may make.
    pub async fn commit<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine, &mut Tx<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let lease = self.lease();
        let value = self
            .engine
            .write(move |engine, tx| {
                tx.check_lease(lease).map_err(Error::from).and_then(|()| work(engine, tx))
            })
            .await?;
        self.engine.changed.send_replace(());
        Ok(value)
    }
}

/// Waits until a leased account has work: at `due_at`, or sooner if some arrives.
async fn comes_due(engine: &Engine, lease: Lease, due_at: Option<Timestamp>) {
    let mut changes = engine.changed.subscribe();
    loop {
        // A store that is failing is reported by the step that meets it.
        let woken_at = engine.read(move |_, tx| Ok(tx.woken_at(lease.account)?)).await.unwrap_or_default();
        let wait = earlier(due_at, woken_at).map_or(Duration::MAX, |at| between(engine.now(), at));
        if wait.is_zero() {
            return;
        }
        let _ = tokio::time::timeout(wait.min(engine.config.idle_poll), changes.changed()).await;
    }
}

fn or_soon(engine: &Engine, due_at: Result<Option<Timestamp>, Halt>) -> Option<Timestamp> {
    due_at.unwrap_or_else(|_| Some(after(engine.now(), AFTER_INTERRUPTION)))
}

fn earlier(one: Option<Timestamp>, other: Option<Timestamp>) -> Option<Timestamp> {
    one.into_iter().chain(other).min()
}
