//! The inbox and the responses, held against the sandbox's ledger.

use kwit_core::{AttemptOutcome, InvoiceResponse, ResponseState, Sha256};
use kwit_engine::{AlertFilter, AlertKind, CareFilter, EventFilter, EventKind, Paging};
use kwit_sandbox::{FaultId, HandOffRoute, ThrottleCause};

use super::{ALL, Run, faults};
use crate::{Trade, Way};

impl Run<'_> {
    /// At any moment, `complete_until` is true.
    pub async fn judge_claim(&mut self) {
        let until = self.trade.sync_status().await.complete_until;
        let received = self.trade.received().await;
        for (place, (sha256, at)) in self.sent.iter().enumerate().filter(|(_, it)| Some(it.1) < until) {
            self.findings.require(received.iter().any(|it| it.sha256 == *sha256), || {
                format!("incomplete: invoice {place} of {at} is missing, with all claimed until {until:?}")
            });
        }
    }

    /// Only a fault or a refusal can block a response, and then a person is told.
    pub async fn judge_blocked(&mut self, response: &InvoiceResponse) {
        let care = self.cluster.world.engine.care(ALL).list(CareFilter::default(), Paging::first(1000));
        let is_told = care
            .await
            .unwrap()
            .items
            .iter()
            .any(|it| it.response.as_ref().is_some_and(|it| it.id == response.id));
        let has_cause = response.is_unsettled() || self.is_for_a_refused_invoice(response).await;
        self.findings.require(is_told && has_cause, || {
            format!("blocked: {} as {}, unseen or without cause", response.id, response.care_code())
        });
        self.findings.count("response left to a person", [()].iter());
    }

    /// How often the network has taken it in.
    pub async fn copies(&self, response: &InvoiceResponse) -> usize {
        let world = &self.cluster.world;
        let Ok(document) = world.engine.responses(ALL).document(response.id).await else { return 0 };
        let (ledger, hash) = (world.sandbox.ledger().unwrap(), Sha256::of(&document).to_string());
        let tracking_id = Some(response.id.as_shipped().to_string());
        let french = ledger.fr_pa.iter().flat_map(|it| &it.given).filter(|it| it.tracking_id == tracking_id);
        french.count() + ledger.hand_offs.iter().filter(|it| it.hash == hash).count()
    }

    pub async fn judge(&mut self, faults: &[(&'static str, FaultId)]) {
        let sandbox = &self.cluster.world.sandbox;
        let fired =
            |name| faults.iter().filter(move |it| it.0 == name).map(|it| sandbox.fired(it.1).unwrap());
        for name in faults::NAMES {
            self.findings.count(format!("fault: {name}"), fired(name).filter(|&times| times > 0));
        }
        self.judge_claim().await;
        let is_renumbered = fired(faults::RENUMBERING).any(|times| times > 0);
        self.judge_inbox(fired(faults::LOSS).sum::<u32>() as usize, is_renumbered).await;
        self.judge_responses().await;

        let calls = sandbox.ledger().unwrap().calls;
        let earned =
            calls.iter().filter(|it| it.throttle.is_some_and(|it| it.cause == ThrottleCause::Earned));
        self.findings.require(earned.count() == 0, || "earned: a 429".to_owned());
    }

    /// Each invoice is there once, byte for byte and with one event, or else is named as a gap.
    async fn judge_inbox(&mut self, losses: usize, is_renumbered: bool) {
        let (world, findings) = (&self.cluster.world, &mut self.findings);
        let (received, status) = (self.trade.received().await, self.trade.sync_status().await);
        let mut unseen: Vec<_> = self.sent.iter().map(|it| it.0).collect();
        for invoice in &received {
            let sha256 = Sha256::of(&world.engine.inbox(ALL).document(invoice.id).await.unwrap().1);
            let place = unseen.iter().position(|it| *it == sha256).map(|place| unseen.swap_remove(place));
            findings.require(place.is_some(), || {
                format!("stored: {:?} twice, or as other bytes", invoice.particulars.number)
            });
        }
        let missing = unseen.len();
        // A renumbered mail that then goes is a gap under each UID that waits, even if Kwit had it before.
        let gaps = missing..=if is_renumbered { 2 * losses } else { missing };
        findings.require(missing <= losses && gaps.contains(&(status.gap_count as usize)), || {
            format!("lost: {missing} are missing, {losses} were gone, and the sync says {status:?}")
        });
        findings.count("gap in an inbox", unseen.iter());
        let is_fresh = status.complete_until > self.sent.iter().map(|it| it.1).max();
        findings.require(is_fresh || status.gap_count > 0, || {
            format!("unsettled: the sync is left as {status:?}")
        });

        let filter = AlertFilter { kind: Some(AlertKind::InboxIncomplete), ..AlertFilter::default() };
        let alerts = world.engine.monitoring(ALL).alerts(filter, Paging::default()).await.unwrap().items;
        findings.require(missing == 0 || !alerts.is_empty(), || "silent: a gap raised no alert".to_owned());

        let filter = EventFilter { kind: Some(EventKind::InboxReceived), client: Some(Trade::buyer()) };
        let events =
            world.engine.webhooks(ALL).events(filter, Paging::first(1000)).await.unwrap().items.len();
        findings.require(events == received.len(), || {
            format!("events: {events} for {} invoices", received.len())
        });

        let calls = world.sandbox.ledger().unwrap().calls;
        let confirmed = calls.iter().filter(|it| {
            it.route == HandOffRoute::PeppyrusConfirm
                && it.true_status == Some(200)
                && it.context.as_ref().is_some_and(|key| key.ends_with("0888888895"))
        });
        let confirmed: Vec<_> = confirmed.map(|it| it.at).collect();
        for (earlier, &at) in confirmed.iter().enumerate() {
            let stored = received.iter().filter(|it| it.received_at < at).count();
            findings
                .require(stored > earlier, || format!("confirmed: a message at {at}, before it was stored"));
        }
        let expected = if self.trade.way == Way::Peppyrus { received.len() } else { 0 };
        findings
            .require(confirmed.len() == expected, || format!("confirmed: {} of {expected}", confirmed.len()));
    }

    /// Each is given exactly once, and an answer to one of the seller's own invoices is in its history once.
    async fn judge_responses(&mut self) {
        let (responses, carries) = (self.responses().await, self.trade.way.carries_answers());
        let expected = if carries { (ResponseState::Accepted, 1) } else { (ResponseState::Recorded, 0) };
        for response in &responses {
            let found = (response.state, self.copies(response).await);
            self.findings.require(found == expected || found == (ResponseState::Cancelled, 0), || {
                format!("response: {} is {}, and the network has it {} times", response.id, found.0, found.1)
            });
        }
        let attempts = responses.iter().flat_map(|it| &it.attempts);
        self.findings.count(
            "response that did not get through",
            attempts.filter(|it| it.outcome == AttemptOutcome::NotSent),
        );
        self.findings.count("payment reported", responses.iter().filter(|it| it.amount.is_some()));

        for &id in &self.sold {
            let detail = self.cluster.world.invoice(id).await;
            let own = responses
                .iter()
                .filter(|it| it.status.is_some() && it.number.as_ref() == Some(&detail.invoice.number));
            let mut given: Vec<_> = own.filter_map(|it| it.code.as_deref()).collect();
            let heard =
                detail.history.iter().filter_map(|step| step.status.as_ref()).map(|it| it.code.as_str());
            let mut heard: Vec<_> = heard.filter(|code| !["200", "202"].contains(code)).collect();
            given.sort_unstable();
            heard.sort_unstable();
            self.findings.require(heard == given, || {
                format!("heard: {heard:?} of {given:?}, on {}", detail.invoice.number)
            });
            self.findings.count("answer heard", heard.iter());
        }
    }
}
