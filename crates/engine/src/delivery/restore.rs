//! What a store that was restored from a backup must assume: that the one it replaces went on
//! sending and calling after the copy was made.

use std::time::Duration;

use jiff::{Timestamp, civil::Date};
use kwit_core::{
    Channel, Invoice, Problem,
    quota::{Outlook, Window, latest_calls},
    waits::before,
};
use kwit_store::{BlockReason, InvoiceRecord, Tx};

use crate::{Engine, Result, invoices::blocking};

/// After a restore, quota windows up to this length are assumed to be used up. Longer ones are not,
/// since standing still for a day would cost more than a 429.
const LONGEST_SPENT: Duration = Duration::from_secs(3600);

impl Engine {
    /// Marks the store as restored, unless it is a backup that has its marker. `down_since` is when
    /// the store that it replaces made its last call; without it, that is when this one starts.
    pub async fn note_restore(&self, down_since: Option<Timestamp>) -> Result<()> {
        self.write(move |_, tx| {
            if tx.unused_backup()?.is_none() {
                let copied_after = tx.last_activity()?.unwrap_or(Timestamp::UNIX_EPOCH);
                tx.mark_restored(copied_after)?;
            }
            Ok(down_since.map_or(Ok(()), |at| tx.end_gap(at.min(tx.now())))?)
        })
        .await
    }

    /// When the backup was made, if this store is one and has not delivered since.
    pub async fn unused_backup(&self) -> Result<Option<Timestamp>> {
        self.read(|_, tx| Ok(tx.unused_backup()?)).await
    }

    /// Whether the network files only the first copy of an invoice, so that a restored store sends without asking.
    pub fn recognises_copies(&self, channel: Channel) -> bool {
        self.connector(channel).is_ok_and(|it| it.proves().duplicates)
    }

    /// The last day on which a replaced store may have sent invoices that this one has never seen. `None` if
    /// there is no such day, or if the network would recognise them.
    pub(crate) fn last_lost_day(&self, tx: &mut Tx<'_>, channel: Channel) -> Result<Option<Date>> {
        if self.recognises_copies(channel) {
            return Ok(None);
        }
        Ok(tx.end_of_last_gap()?.map(|at| self.time_zone(Some(channel)).to_datetime(at).date()))
    }

    /// Whether the invoice was in the backup, or is old enough to have been handed in after it.
    pub(crate) fn predates_restore(&self, tx: &mut Tx<'_>, record: &InvoiceRecord) -> Result<bool> {
        let Invoice { channel, issue_date, .. } = record.invoice;
        Ok(tx.was_backed_up(record.key)? || Some(issue_date) <= self.last_lost_day(tx, channel)?)
    }
}

/// The time in which the replaced store may have made calls that still count.
#[derive(Default)]
pub(crate) struct RestoreGap(Option<(Timestamp, Timestamp)>);

impl RestoreGap {
    pub fn read(tx: &mut Tx<'_>) -> Result<Self> {
        Ok(Self(tx.gap_after(before(tx.now(), LONGEST_SPENT))?))
    }

    /// A quota's outlook, with the most calls that the replaced store can have made beside the `logged` ones.
    pub fn outlook(
        &self,
        now: Timestamp,
        windows: Vec<Window>,
        logged: Vec<Timestamp>,
        paused_until: Option<Timestamp>,
    ) -> Outlook {
        let mut answered = logged;
        if let Some((from, to)) = self.0 {
            let spent: Vec<_> = windows.iter().copied().filter(|it| it.length() <= LONGEST_SPENT).collect();
            let counted_since = before(now, crate::quota::longest(&spent).unwrap_or_default());
            answered.extend(latest_calls(&spent, from.max(counted_since), to));
        }
        answered.sort();
        Outlook { now, windows, answered, paused_until: paused_until.filter(|&until| until > now) }
    }
}

/// For a network that would file a copy: blocks an invoice that the replaced store may have sent,
/// and says whether it did.
pub(crate) fn block_if_maybe_sent(
    engine: &Engine,
    tx: &mut Tx<'_>,
    record: &mut InvoiceRecord,
) -> Result<bool> {
    if !record.delivery.maybe_filed || !engine.predates_restore(tx, record)? {
        return Ok(false);
    }
    let problem = Problem::new(
        "restored-backup",
        "This store was restored from a backup. The invoice may have been sent after the backup was made, \
         and this network would file a second copy.",
        "Look it up at the network or ask the buyer, and then resolve it as filed or as not filed.",
    );
    blocking::block(tx, record, BlockReason::Person, problem).map(|()| true)
}
