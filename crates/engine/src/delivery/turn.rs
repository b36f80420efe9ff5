//! One leaseholder's go at one account.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Problem,
    connector::{Connector, Halt},
    waits::after,
};
use kwit_store::{AccountRecord, Lease, Tx};
use tokio_util::sync::CancellationToken;

use super::Desk;
use crate::{Engine, Error, Result, holds::Login};

/// No time that a connector names is sooner than this, so that a slip there cannot spin a worker.
const SOONEST: Duration = Duration::from_millis(5);

const AFTER_INTERRUPTION: Duration = Duration::from_secs(1);
const AFTER_CHORE_FAULT: Duration = Duration::from_secs(120);

pub(super) struct Turn<'a> {
    pub engine: &'a Engine,
    pub connector: &'a dyn Connector,
    pub desk: Desk,
    pub account: &'a mut AccountRecord,
    pub stop: &'a CancellationToken,
    /// When the account is next due, for reasons that the store does not hold.
    due_at: Option<Timestamp>,
}

impl Turn<'_> {
    /// Works on the account and gives its lease back.
    pub async fn take(engine: &Engine, mut account: AccountRecord, stop: &CancellationToken) {
        let due_at = match Turn::work(engine, &mut account, stop).await {
            Ok(due_at) => due_at,
            Err(_) => Some(after(engine.now(), AFTER_INTERRUPTION)),
        };
        match engine.write(move |_, tx| Ok(tx.release(&account, due_at)?)).await {
            Ok(()) | Err(Error::Store(kwit_store::Error::LeaseLost)) => {}
            Err(error) => tracing::warn!(%error, "a lease could not be given back, and will run out"),
        }
    }

    async fn work(
        engine: &Engine,
        account: &mut AccountRecord,
        stop: &CancellationToken,
    ) -> Result<Option<Timestamp>, Halt> {
        let name = account.name.clone();
        let connector = engine.connector(name.channel)?;
        // Without a credential its invoices are blocked, and adding one wakes it.
        let login = engine.read(move |engine, tx| engine.login(tx, &name)).await?;
        if login.as_ref().is_none_or(Login::is_refused) {
            let (lease, name) = (account.lease, account.name.clone());
            engine.write(move |engine, tx| engine.block_stragglers(tx, lease, &name)).await?;
        }
        let Some(login) = login else { return Ok(None) };
        let desk = Desk::leased(engine, account, login);
        let mut turn = Turn { engine, connector, desk, account, stop, due_at: None };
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
        self.complete_corrections().await?;
        self.send().await?;
        self.mind_budget().await?;
        self.archive_receipts().await?;
        self.hear_statuses().await?;
        if self.stop.is_cancelled() {
            self.due_now();
        } else {
            match self.connector.upkeep(self.desk.account()).await {
                Ok(next) => self.due(next),
                Err(halt) => self.due(Some(self.wait_after(halt, AFTER_CHORE_FAULT)?)),
            }
        }

        let account = self.lease().account;
        let stored = self.engine.read(move |_, tx| {
            Ok([tx.next_shipment_due(account)?, tx.next_rest_end(account)?, tx.next_receipt_due(account)?])
        });
        self.due_at = stored.await?.into_iter().chain([self.due_at]).flatten().min();
        Ok(())
    }

    pub fn lease(&self) -> Lease {
        self.account.lease
    }

    /// Has the account due by `at`.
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
            Halt::Aside(_) => Ok(after(self.engine.now(), after_fault)),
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
            .write(move |engine, tx| tx.hold(lease).map_err(Error::from).and_then(|()| work(engine, tx)))
            .await?;
        self.engine.changed.send_replace(());
        Ok(value)
    }
}
