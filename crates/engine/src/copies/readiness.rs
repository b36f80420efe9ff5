//! Whether a copy may go now.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    CopyState, InvoiceCopy, Problem,
    deadline::{Announcement, OutageKind},
    waits::{self, after, between},
};
use kwit_store::{CopyRecord, InvoiceRecord, Tx};

use super::{followers::copies_before, no_address};
use crate::Result;

/// An announcement wakes the copies that wait for one, but a failure may begin later than it is announced.
const FAILURE_POLL: Duration = Duration::from_secs(30 * 60);

const SECOND_CHANNEL_WAIT: Duration = Duration::from_secs(5 * 60);

pub(super) const ORIGINAL_CANCELLED: &str = "original-copy-cancelled";

/// A copy with all that decides whether it may go.
pub(super) struct Situation {
    pub record: CopyRecord,
    pub invoice: InvoiceRecord,
    announcements: Vec<Announcement>,
    /// The copies that its recipient must have first.
    earlier: Vec<InvoiceCopy>,
    now: Timestamp,
}

/// Why a copy does not go now.
struct Hold {
    state: CopyState,
    problem: Option<Problem>,
    look_at: Option<Timestamp>,
}

impl Situation {
    pub fn read(tx: &mut Tx<'_>, record: CopyRecord) -> Result<Self> {
        let invoice = tx.invoice_at(record.invoice)?;
        let (it, earlier) = (&invoice.invoice, copies_before(tx, &invoice, &record.copy)?);
        let announcements =
            if it.has_offline_codes() { tx.binding_announcements(it.channel)? } else { Vec::new() };
        Ok(Self { record, invoice, announcements, earlier, now: tx.now() })
    }

    /// `can_fetch` says whether the network itself delivers to this buyer.
    pub fn may_go(&self, can_fetch: bool) -> bool {
        self.hold(can_fetch).is_none()
    }

    /// Reads it again under its lock, and gives it if it may go. If it may not, that is saved. `None` also if
    /// anyone has changed it since `seen` was read. The invoice's account must be locked.
    pub fn lock(tx: &mut Tx<'_>, seen: &CopyRecord, can_fetch: bool) -> Result<Option<Self>> {
        let Some(record) = tx.lock_copy(seen.key)?.filter(|it| it.copy.version == seen.copy.version) else {
            return Ok(None);
        };
        let situation = Self::read(tx, record)?;
        let Some(Hold { state, problem, look_at }) = situation.hold(can_fetch) else {
            return Ok(Some(situation));
        };
        let mut record = situation.record;
        if (state, &problem) == (record.copy.state, &record.copy.problem) {
            tx.postpone_copy(record.key, look_at)?;
        } else {
            record.maybe_sent |= record.copy.state == CopyState::Sending;
            (record.copy.problem, record.due_at) = (problem, look_at);
            (record.awaits_setup, record.held_up_since) = (false, None);
            tx.change_copy(&mut record, state)?;
        }
        Ok(None)
    }

    fn hold(&self, can_fetch: bool) -> Option<Hold> {
        let (CopyRecord { copy, maybe_sent, .. }, invoice) = (&self.record, &self.invoice.invoice);
        let stop = |state, problem| Some(Hold { state, problem, look_at: None });
        let is_mail = copy.channel.is_none();
        // Whoever was sending it has lost the lane, or has died.
        if copy.state == CopyState::Sending {
            return stop(CopyState::Blocked, Some(Problem::mail_unconfirmed()));
        }
        if let Some((CopyState::Cancelled, problem)) = copy.after_change_of(invoice) {
            return stop(CopyState::Cancelled, problem);
        }
        if !invoice.may_be_copied() {
            if !(is_mail && invoice.has_offline_codes()) {
                return stop(CopyState::Waiting, None);
            }
            let is_failure = |it: &Announcement| it.kind != OutageKind::Maintenance && lasts(it, self.now);
            if can_fetch && !self.announcements.iter().any(is_failure) {
                let look_at = Some(after(self.now, FAILURE_POLL));
                return Some(Hold { state: CopyState::Waiting, problem: Some(awaits_number()), look_at });
            }
        }
        match (is_mail, &copy.email) {
            _ if invoice.sha256.is_none() => stop(CopyState::Blocked, Some(no_document())),
            (true, _) if *maybe_sent => stop(CopyState::Blocked, Some(restored())),
            (true, None) => stop(CopyState::Blocked, Some(no_address())),
            _ => self.behind_original().or_else(|| self.behind_second_channel()),
        }
    }

    /// The mail says whether the invoice also comes that way, and has the XML if it does not.
    fn behind_second_channel(&self) -> Option<Hold> {
        let (copy, others) = (&self.record.copy, &self.invoice.invoice.copies);
        let waited = between(copy.updated_at, self.now);
        let is_undecided = others.iter().any(|it| it.channel.is_some() && it.state.is_under_way());
        let look_at = Some(after(self.now, waits::poll(waited, 0.0)));
        let is_held = is_undecided
            && copy.channel.is_none()
            && copy.state == CopyState::Queued
            && copy.problem.is_none();
        (is_held && waited < SECOND_CHANNEL_WAIT).then_some(Hold {
            state: CopyState::Queued,
            problem: None,
            look_at,
        })
    }

    /// A correction must not reach the buyer before what it builds on.
    fn behind_original(&self) -> Option<Hold> {
        let any = |is_meant: fn(CopyState) -> bool| self.earlier.iter().any(|it| is_meant(it.state));
        let look_at = Some(after(self.now, waits::poll(between(self.record.copy.updated_at, self.now), 0.0)));
        if any(|it| matches!(it, CopyState::Waiting | CopyState::Blocked)) {
            Some(Hold { state: CopyState::Waiting, problem: Some(awaits_original()), look_at })
        } else if any(CopyState::is_under_way) {
            Some(Hold { state: CopyState::Queued, problem: None, look_at })
        } else if self.record.is_inherited
            && !self.earlier.is_empty()
            && !any(|it| it != CopyState::Cancelled)
        {
            Some(Hold { state: CopyState::Blocked, problem: Some(original_cancelled()), look_at: None })
        } else {
            None
        }
    }
}

pub(crate) fn is_outage_announced(announcements: &[Announcement], now: Timestamp) -> bool {
    announcements.iter().any(|it| lasts(it, now))
}

fn lasts(outage: &Announcement, now: Timestamp) -> bool {
    outage.start <= now && outage.end.is_none_or(|end| now < end)
}

fn awaits_number() -> Problem {
    Problem::new(
        "awaits-number",
        "This buyer gets its invoices from the network. It may be given an offline invoice before that only during an \
         announced failure.",
        "Nothing: the copy goes once the invoice is accepted, or a failure is announced.",
    )
}

fn no_document() -> Problem {
    Problem::new(
        "document-pending",
        "The invoice was filed in another way before Kwit had written its document, so there is nothing to copy.",
        "Send the buyer what was filed, and resolve the copy as sent elsewhere.",
    )
}

fn awaits_original() -> Problem {
    Problem::new(
        "awaits-original",
        "The copy of the invoice that this one corrects, or of an earlier correction, has not gone yet.",
        "See to that copy; this one follows.",
    )
}

fn original_cancelled() -> Problem {
    Problem::new(
        ORIGINAL_CANCELLED,
        "It was to follow the copy of the invoice that this one corrects, and that copy has been cancelled.",
        "Retry it, with the right address if that was the cause, or cancel it.",
    )
}

fn restored() -> Problem {
    Problem::new(
        Problem::RESTORED_BACKUP,
        "This store was restored from a backup. The copy may have been mailed after the backup was made.",
        "Look in the relay's log or ask the buyer, and resolve it as sent or not sent.",
    )
}
