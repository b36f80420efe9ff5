//! Waiting for the verdicts on many invoices.

use std::time::Duration;

use kwit_core::{Channel, InvoiceId};
use kwit_store::InvoiceKey;
use tokio::time::timeout;

use crate::{Engine, Result};

impl Engine {
    /// Follows many invoices to their verdicts, at a cost that does not grow as they wait. A receipt that
    /// would expire is waited for even if it is not asked for.
    pub async fn watch(&self, ids: &[InvoiceId], with_receipts: bool) -> Result<VerdictWatch> {
        let mut waiting = Vec::with_capacity(ids.len());
        for chunk in ids.chunks(VerdictWatch::CHUNK) {
            let chunk = chunk.to_vec();
            waiting.extend(self.read(move |_, tx| Ok(tx.invoice_keys(&chunk)?)).await?);
        }
        waiting.sort_unstable_by_key(|&key| std::cmp::Reverse(key));
        waiting.dedup();
        let with_receipts =
            if with_receipts { self.channels().collect() } else { self.channels_whose_receipts_expire() };
        Ok(VerdictWatch { engine: self.clone(), waiting, with_receipts })
    }
}

/// Invoices that somebody is waiting for.
pub struct VerdictWatch {
    engine: Engine,
    /// The oldest last, since those tend to finish first.
    waiting: Vec<InvoiceKey>,
    with_receipts: Vec<Channel>,
}

impl VerdictWatch {
    const CHUNK: usize = 1000;
    /// The least time between two checks. A busy node changes invoices all the time, and a waiter
    /// that checked after every change would slow it down.
    pub(super) const SOONEST: Duration = Duration::from_millis(20);

    /// How many are not finished yet.
    pub fn left(&self) -> usize {
        self.waiting.len()
    }

    /// Whether all have finished by now.
    pub async fn is_done(&self) -> Result<bool> {
        for chunk in self.waiting.chunks(Self::CHUNK) {
            let (asked, with_receipts) = (chunk.to_vec(), self.with_receipts.clone());
            if !self.engine.read(move |_, tx| Ok(tx.unfinished(&asked, &with_receipts)?)).await?.is_empty() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Returns once more have finished, or after a moment.
    pub async fn advance(&mut self) -> Result<()> {
        let mut changes = self.engine.changed.subscribe();
        let mut stuck = Vec::new();
        let before = self.left();
        // It stops at the first chunk in which nothing has finished, so a check is cheap while nothing
        // happens.
        while !self.waiting.is_empty() {
            let chunk = self.waiting.split_off(self.waiting.len().saturating_sub(Self::CHUNK));
            let (asked, with_receipts) = (chunk.clone(), self.with_receipts.clone());
            let left = self.engine.read(move |_, tx| Ok(tx.unfinished(&asked, &with_receipts)?)).await;
            let moved = left.as_ref().is_ok_and(|left| left.len() < chunk.len());
            stuck.splice(0..0, left.clone().unwrap_or(chunk));
            if !moved {
                self.waiting.append(&mut stuck);
                left?;
                break;
            }
        }
        self.waiting.append(&mut stuck);
        if self.left() == before && before > 0 {
            tokio::time::sleep(Self::SOONEST).await;
            let _ = timeout(self.engine.config.idle_poll, changes.changed()).await;
        }
        Ok(())
    }
}
