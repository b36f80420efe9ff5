//! Following an attempt to its acknowledgement, and reconciling one whose answer was lost.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Problem,
    connector::{Halt, Member, Outcome, Shipment, ShipmentReport},
    waits::{after, before, between, poll},
};

use super::{
    SEARCH_PATIENCE,
    client::Client,
    flows::{Ack, Flow, Kind, Metadata},
    namesakes::{Wanted, next_hunt},
    problems,
    send::{Progress, routing_of},
};
use crate::saved::{Unreadable, decode_or_new, encode};

/// How far the platform's clock may be behind.
pub const SKEW: Duration = Duration::from_secs(3600);

/// The file was spoilt on its way or the platform faltered, so the same bytes may pass next time.
const PASSING_ERRORS: [&str; 3] = ["ChecksumMismatch", "EmptyFlow", "OtherTechnicalError"];

struct Inquiry<'a> {
    client: Client<'a>,
    member: &'a Member,
    dispatched_at: Timestamp,
    progress: Progress,
    again_at: Option<Timestamp>,
}

pub async fn follow(
    client: Client<'_>,
    shipment: &Shipment,
    member: &Member,
    resend_after: Option<Duration>,
) -> Result<ShipmentReport, Halt> {
    let Ok(progress) = decode_or_new::<Progress>(&shipment.progress) else {
        return Ok(Unreadable.report(shipment));
    };
    let dispatched_at = shipment.dispatched_at;
    let mut inquiry = Inquiry { client, member, dispatched_at, progress, again_at: None };
    // A status has no number for another to have taken.
    let has_number = matches!(inquiry.progress.kind(), Kind::Invoices);
    let outcome = match inquiry.find().await? {
        Some(found) if has_number && found.flow.ack() == Ack::Duplicate => inquiry.settle_duplicate().await?,
        Some(found) => verdict(found),
        None if has_number && inquiry.progress.duplicate => inquiry.settle_duplicate().await?,
        None => inquiry.not_found(resend_after),
    };
    let Inquiry { progress, again_at, .. } = inquiry;
    Ok(ShipmentReport { outcomes: vec![(member.id, outcome)], progress: Some(encode(&progress)), again_at })
}

impl Inquiry<'_> {
    /// The flow that decides: the invoice's earliest that is not in error, or else this attempt's.
    async fn find(&mut self) -> Result<Option<Metadata>, Halt> {
        let mut found = match &self.member.reference {
            Some(id) => Some(self.client.metadata(id).await?),
            None => None,
        };
        if found.as_ref().is_none_or(|it| self.progress.again && it.flow.ack() != Ack::Pending) {
            let flows = self
                .client
                .tracked(self.progress.kind(), self.member.id, before(self.dispatched_at, SKEW))
                .await?;
            let known_live = found.as_ref().is_some_and(|it| it.flow.is_live());
            let own = flows.iter().find(|flow| !known_live && self.is_own(flow));
            let pick = flows.iter().find(|flow| flow.is_live()).or(own);
            if let Some(pick) =
                pick.filter(|it| found.as_ref().is_none_or(|known| known.flow.flow_id != it.flow_id))
            {
                found = Some(self.client.metadata(&pick.flow_id).await?);
            }
        }
        // An earlier attempt's error says nothing about this one.
        Ok(found.filter(|it| it.flow.is_live() || self.is_own(&it.flow)))
    }

    fn is_own(&self, flow: &Flow) -> bool {
        let Progress { again, name, flow_id, .. } = &self.progress;
        !again || flow.name.as_ref() == Some(name) || flow_id.as_ref() == Some(&flow.flow_id)
    }

    /// A search that finds nothing proves nothing, however long it goes on.
    fn not_found(&mut self, resend_after: Option<Duration>) -> Outcome {
        let (now, refusal) = (self.client.account.now(), self.progress.refusal.clone());
        // Nothing speaks for an earlier copy, and the search shows none, so the refusal is about the content.
        if let Some(refusal) = refusal.clone().filter(|_| !self.member.maybe_filed) {
            let Problem { code, message, next_step, .. } = problems::rejected();
            return Outcome::Rejected(Problem { code, message, next_step, ..refusal });
        }
        let resend_after = resend_after.filter(|_| !self.member.maybe_filed);
        let until = after(self.dispatched_at, resend_after.unwrap_or(SEARCH_PATIENCE));
        if now < until {
            let wait = poll(between(self.dispatched_at, now), self.client.account.random.fraction());
            self.again_at = Some(after(now, wait).min(until));
            Outcome::Unknown(refusal.unwrap_or_else(problems::not_found_yet))
        } else if resend_after.is_some() {
            Outcome::Doubtful(problems::resending())
        } else {
            Outcome::Unsettleable(problems::never_found(self.member.id, refusal))
        }
    }

    /// The number is taken, perhaps by these very bytes.
    async fn settle_duplicate(&mut self) -> Result<Outcome, Halt> {
        let routing = routing_of(&self.client, self.member.id).await?;
        let (invoice, sha256) = (self.member.id, self.member.sha256);
        let wanted = Wanted { invoice, sha256, number: &routing.number, issue_date: routing.issue_date };
        let mut hunt = self.progress.hunt.take().unwrap_or_else(|| wanted.hunt());
        let now = self.client.account.now();
        if !hunt.advance(&mut self.client, &wanted).await? {
            (self.progress.hunt, self.again_at) = (Some(hunt), Some(now));
            return Ok(Outcome::Unknown(problems::seeking_first()));
        }

        let waited = between(self.dispatched_at, now) >= SEARCH_PATIENCE;
        if let Some(same) = hunt.live().find(|it| it.same_bytes) {
            let found = self.client.metadata(&same.flow_id).await?;
            if found.flow.is_live() {
                return Ok(verdict(found));
            }
        // After an earlier attempt, the flow in the way may be our own, and not listed yet.
        } else if let Some(other) = hunt.live().last().filter(|_| waited || !self.progress.again) {
            return Ok(Outcome::NumberClash(problems::number_clash(&other.flow_id)));
        }
        self.again_at = Some(next_hunt(self.dispatched_at, now));
        Ok(if waited {
            Outcome::Unsettleable(problems::duplicate_unverified())
        } else {
            Outcome::Unknown(problems::seeking_first())
        })
    }
}

fn verdict(found: Metadata) -> Outcome {
    let flow = &found.flow;
    let codes: Vec<_> = flow.errors().filter_map(|detail| detail.reason_code.as_deref()).collect();
    let words: Vec<_> = flow.errors().filter_map(|detail| detail.reason_message.as_deref()).collect();
    let quoted = |problem: Problem| Problem {
        trace_id: Some(flow.flow_id.clone()),
        ..problem.quoting(codes.join(", "), words.join(" "))
    };
    match flow.ack() {
        Ack::Pending => Outcome::Pending { reference: Some(flow.flow_id.clone()) },
        Ack::Ok => Outcome::Accepted(found.acceptance()),
        _ if !codes.is_empty() && codes.iter().all(|code| PASSING_ERRORS.contains(code)) => {
            Outcome::Failed(quoted(problems::technical_error()))
        }
        _ => Outcome::Rejected(quoted(problems::rejected())),
    }
}
