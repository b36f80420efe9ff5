//! `retry.budget`: how long an invoice may be in trouble before a person is told.

use std::time::Duration;

use kwit_core::{
    Problem, State, TaxId,
    connector::Halt,
    waits::{after, before},
};
use kwit_store::{Action, BlockReason, InvoiceKey, Tx};

use super::turn::Turn;
use crate::{
    Result,
    invoices::blocking::{self, CHUNK},
    quota::Limiter,
};

/// How often to test the network for invoices that are blocked on it and have no shipment to ask about.
const PROBE: Duration = Duration::from_secs(60);

impl Turn<'_> {
    pub async fn enforce_retry_budget(&mut self) -> Result<(), Halt> {
        self.probe().await?;

        let (account, limiter, faulting) =
            (self.lease().account, self.ports.limiter.clone(), self.account.faults > 0);
        let context = self.context();
        let seen = self.engine.read(move |engine, tx| {
            let since = before(tx.now(), engine.config.retry_budget);
            let mut spent = tx.troubled_invoices(account, since, true)?;
            // A queued invoice that waits only for Kwit's own limiter is in no trouble.
            if !spent.is_empty() && !faulting && !is_paused_or_down(tx, &limiter, context.as_str())? {
                spent = tx.troubled_invoices(account, since, false)?;
            }
            let next = tx.next_trouble(account, since)?.map(|at| after(at, engine.config.retry_budget));
            Ok((spent, next))
        });
        let (spent, next) = seen.await?;
        self.due(next);
        for keys in spent.chunks(CHUNK as usize).map(<[_]>::to_vec) {
            let blocked = self.commit(move |_, tx| {
                tx.read_ahead(keys.iter().copied());
                keys.into_iter().try_for_each(|key| block(tx, key))
            });
            blocked.await?;
            self.account.probe_at.get_or_insert(after(self.engine.now(), PROBE));
        }
        self.due(self.account.probe_at);
        Ok(())
    }

    /// The taxpayer that the account's calls are counted for.
    fn context(&self) -> TaxId {
        let named = self.ports.login.credential.as_ref().and_then(|it| it.context.as_ref());
        named.unwrap_or(&self.account.name.seller).clone()
    }

    /// Resumes the invoices that were blocked when their budget ran out, once no pause is running and a
    /// login works. One that has an unsettled attempt is not resumed here, but when its shipment gets an
    /// answer.
    async fn probe(&mut self) -> Result<(), Halt> {
        // `probe_at` is stored only as the lease is given back, so after a crash it may be missing.
        if self.account.probe_at.is_some_and(|at| at > self.engine.now()) {
            return Ok(());
        }
        let (account, channel, context) = (self.lease().account, self.account.name.channel, self.context());
        let seen = self.engine.read(move |engine, tx| {
            Ok((
                tx.blocked_and_unsent(account, 1)?,
                tx.paused_until(channel, context.as_str(), &engine.config.egress)?.is_some(),
            ))
        });
        let (waiting, paused) = seen.await?;
        self.account.probe_at = (!waiting.is_empty()).then(|| after(self.engine.now(), PROBE));
        if waiting.is_empty() || paused {
            return Ok(());
        }
        if let Err(halt) = self.connector.test_credential(self.ports.account()).await {
            return self.wait_after(halt, PROBE).map(drop);
        }
        let resume_some = move |_: &_, tx: &mut Tx<'_>| {
            let mut records = tx.blocked_and_unsent(account, CHUNK)?;
            records.iter_mut().try_for_each(|record| blocking::resume(tx, record, Action::Resumed))?;
            Ok(records.len() == CHUNK as usize)
        };
        while self.commit(resume_some).await? {}
        Ok(())
    }
}

fn is_paused_or_down(tx: &mut Tx<'_>, limiter: &Limiter, context: &str) -> Result<bool> {
    Ok(limiter.is_outage(tx)?
        || tx.paused_until(limiter.channel, context, &limiter.engine.config.egress)?.is_some())
}

fn block(tx: &mut Tx<'_>, key: InvoiceKey) -> Result<()> {
    let mut record = tx.invoice_at(key)?;
    let message = match record.invoice.state {
        State::Queued => "The network has been refusing or ignoring calls for longer than `retry.budget`.",
        State::Reconciling => {
            "Whether the network has this invoice has been unknown for longer than `retry.budget`."
        }
        _ => return Ok(()),
    };
    let next_step = "Check the network's status and this host's connection. Kwit keeps asking, and goes on by itself once the network answers.";
    blocking::block(tx, &mut record, BlockReason::Network, Problem::new("budget-spent", message, next_step))
}
