//! Why an invoice that is under way is not moving at this moment.
//!
//! It is worked out when it is asked for, so it is never stale, and a backlog's invoices are not rewritten each
//! time the cause changes. It tells nothing of any other client.

use jiff::Timestamp;
use kwit_core::{
    State,
    breaker::{Access, BreakerScope},
    words,
};
use kwit_store::{InvoiceRecord, Tx};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Engine, Result, quota::Limiter};

words! {
    /// What an invoice waits for.
    pub enum WaitReason {
        Turn = "turn",
        Quota = "quota",
        SharedQuota = "shared_quota",
        Pause = "pause",
        Outage = "outage",
        SellerFaults = "seller_faults",
        Retry = "retry",
        Original = "original",
        NoWorker = "no_worker",
        Verdict = "verdict",
    }
}

/// Why an invoice is not moving at this moment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct Waiting {
    pub reason: WaitReason,
    pub message: &'static str,
    /// When Kwit next tries, if that is known.
    pub until: Option<Timestamp>,
}

impl WaitReason {
    fn message(self) -> &'static str {
        match self {
            Self::Turn => {
                "It is waiting for a worker, which may be busy with the seller's other invoices. After a crash, that \
                 takes up to `worker.lease`."
            }
            Self::Quota => {
                "Kwit is pacing this seller's calls to stay within the network's limits, or the network is still \
                 checking the login."
            }
            Self::SharedQuota => {
                "The network limits the calls from this server's address, and other sellers are using them too. \
                 Clients take turns, and the nearest deadline goes first."
            }
            Self::Pause => "The network has asked Kwit to wait.",
            Self::Outage => "Calls to the network keep failing, so Kwit makes only a test call now and then.",
            Self::SellerFaults => {
                "Calls for this seller keep failing while those of other sellers work, so Kwit makes only a test \
                 call now and then."
            }
            Self::Retry => "The last try did not work, so Kwit waits before the next.",
            Self::Original => "It is a correction, and waits for its original's verdict.",
            Self::NoWorker => "Nothing is delivering from this store. Start `kwit serve`.",
            Self::Verdict => "Kwit is waiting for the network's answer about it.",
        }
    }
}

impl Engine {
    /// `None` unless it is under way.
    pub(super) fn waiting(&self, tx: &mut Tx<'_>, record: &InvoiceRecord) -> Result<Option<Waiting>> {
        if !record.invoice.state.is_under_way() {
            return Ok(None);
        }
        let (reason, until) = self.wait_reason(tx, record)?;
        Ok(Some(Waiting { reason, message: reason.message(), until }))
    }

    fn wait_reason(
        &self,
        tx: &mut Tx<'_>,
        record: &InvoiceRecord,
    ) -> Result<(WaitReason, Option<Timestamp>)> {
        let (now, name, schedule) = (tx.now(), record.account_name()?, tx.schedule(record.account)?);
        let ahead = |at: Option<Timestamp>| at.filter(|&at| at > now);
        let is_queued = record.invoice.state == State::Queued;
        let is_served = schedule.is_leased && ahead(schedule.due_at).is_some();
        if !is_served && !self.is_server_running(tx)? {
            return Ok((WaitReason::NoWorker, None));
        }
        if record.delivery.awaits.is_some() {
            return Ok((WaitReason::Original, None));
        }

        let limiter = Limiter { account: Some(record.account), ..Limiter::unleased(self, name.channel) };
        let calls = if is_queued { Access::ALL } else { &[Access::Read, Access::Write] };
        let retry_at = ahead(record.invoice.next_attempt_at);
        if let Some((scope, until)) = limiter.held_back(tx, calls)? {
            let reason =
                if scope == BreakerScope::Host { WaitReason::Outage } else { WaitReason::SellerFaults };
            return Ok((reason, retry_at.max(Some(until))));
        }
        if retry_at.is_some() {
            return Ok((WaitReason::Retry, retry_at));
        }
        if schedule.is_in_line {
            return Ok((WaitReason::SharedQuota, None));
        }
        let context = tx.quota_context(&name)?;
        let paused_until = tx.paused_until(name.channel, context.as_str(), &self.config.egress)?;
        if !is_queued {
            // The pause may be for calls of another kind.
            let asks_at = ahead(tx.next_shipment_due(record.account)?);
            let is_paused = paused_until.is_some() && asks_at >= paused_until;
            return Ok((if is_paused { WaitReason::Pause } else { WaitReason::Verdict }, asks_at));
        }
        let due_at = ahead(schedule.due_at).filter(|_| !schedule.is_leased);
        Ok(match (ahead(schedule.send_at), due_at) {
            (Some(at), _) => (WaitReason::Retry, Some(at)),
            (_, Some(_)) if paused_until.is_some() => (WaitReason::Pause, paused_until),
            (_, Some(at)) => (WaitReason::Quota, Some(at)),
            (_, None) => (WaitReason::Turn, None),
        })
    }
}
