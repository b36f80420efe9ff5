//! Direct AS4: Kwit as the seller's own access point.
//!
//! A receiver cannot be asked whether it has a message. It must recognise a copy by its id, but may
//! forget that id within minutes. So a lost receipt is followed by the same bytes to the same
//! address, once and soon, and after that by a person.

mod identity;
mod message;
mod outage;
mod problems;
mod sbdh;
mod signal;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::{
    Id, Proof,
    connector::{Account, Halt, Material, Member, Outcome, Permit, Receipt, Shipment, ShipmentReport},
    waits::after,
};

use self::{
    identity::{Identities, StandIn},
    message::{Draft, Message},
    signal::Signal,
};
use super::{
    addressed::AddressedInvoice,
    carrier::{Carrier, Ready, accepted, report},
    lookup::{self, Directory, Wanted},
    seats::Seats,
};
use crate::{
    Transport,
    offload::offload,
    saved::{Unreadable, decode, encode},
    signer::Signer,
    transport::{Failure, QuotaCharge, halted_outcome},
};

/// What Peppol's service level agreement gives a receiver to answer.
const RECEIPT_TIMEOUT: Duration = Duration::from_secs(120);
/// As long as phase4 waits before its own repeat.
const REPEAT_AFTER: Duration = Duration::from_secs(10);

#[derive(Debug, Clone)]
pub struct As4Settings {
    /// How long after its first try a message may be repeated. `None` leaves every lost receipt to a person.
    pub resend_within: Option<Duration>,
    /// In the sandbox, lends a certificate to a credential that has none.
    pub stand_in: Option<StandIn>,
}

impl Default for As4Settings {
    /// Half as long as phase4 remembers an id.
    fn default() -> Self {
        Self { resend_within: Some(Duration::from_secs(300)), stand_in: None }
    }
}

/// Sends straight to the buyer's access point.
pub struct As4 {
    directory: Arc<Directory>,
    transport: Transport,
    identities: Identities,
    hosts: Seats,
    resend_within: Duration,
}

impl As4 {
    pub fn new(directory: Arc<Directory>, settings: As4Settings) -> Self {
        Self {
            transport: directory.guarded.clone().reading_faults(),
            directory,
            identities: Identities::new(settings.stand_in),
            hosts: Seats::default(),
            resend_within: settings.resend_within.unwrap_or_default(),
        }
    }

    /// Checks a credential's certificate and key, and says when they expire.
    pub(super) fn expiry(&self, material: &Material) -> Result<Option<Timestamp>, String> {
        self.identities.of(material).map(|signer| signer.expires_at)
    }

    /// The signer and its name, if receivers can be expected to trust it.
    async fn identity(&self, account: Account<'_>) -> Result<(Arc<Signer>, String), Halt> {
        // With `retest`, invoices go by themselves once the settings are mended.
        let refuse = |problem| Halt::Credential { problem: Box::new(problem), retest: true };
        if !self.directory.is_set_up() {
            return Err(refuse(lookup::not_set_up()));
        }
        let (identities, material) = (self.identities, account.credential.clone());
        let signer = offload(move || identities.of(&material)).await?;
        let signer = signer.map_err(|flaw| refuse(problems::own_certificate(&flaw)))?;
        let vouched = self.directory.settings.ap_ca.vouch(&signer.certificate, account.now());
        Ok((signer, vouched.map_err(|flaw| refuse(problems::own_certificate(&format!("it {flaw}"))))?.name))
    }

    async fn post(
        &self,
        account: Account<'_>,
        message: &Message,
        charge: QuotaCharge,
    ) -> Result<Signal, Failure> {
        let request = message.request().ok_or(Failure::Halted(Halt::Interrupted))?;
        let answer = self
            .transport
            .waiting_at_least(RECEIPT_TIMEOUT)
            .call("peppol_as4", account.quota, charge, request, |it| signal::read(it, message))
            .await;
        // Both only spare later messages, so their failure must not hide this one's outcome.
        if !matches!(answer, Ok(Signal::Receipt { .. }) | Err(Failure::Halted(_))) {
            let _ = message.wanted.forget(account).await;
        }
        if matches!(answer, Err(Failure::Unreachable(_) | Failure::Unclear(_))) {
            let _ = outage::suspect(account, &message.to).await;
        }
        answer
    }

    fn repeat_at(&self, shipment: &Shipment, now: Timestamp) -> Timestamp {
        after(now, REPEAT_AFTER).min(self.repeats_until(shipment.dispatched_at))
    }

    pub(super) fn repeats_until(&self, dispatched_at: Timestamp) -> Timestamp {
        after(dispatched_at, self.resend_within)
    }
}

#[async_trait]
impl Carrier for As4 {
    async fn prepare(
        &self,
        account: Account<'_>,
        member: &Member,
        addressed: &AddressedInvoice,
    ) -> Result<Ready, Halt> {
        let (signer, from) = self.identity(account).await?;
        let wanted = Wanted {
            buyer: addressed.receiver.clone(),
            document_type: addressed.document_type.clone(),
            process: addressed.process.clone(),
        };
        let to = self.directory.endpoint(account, &wanted).await?;
        let seat = Some(self.hosts.take(account, &lookup::host(&to.url)).await?);
        outage::wait_out(&self.transport, account, &to).await?;

        let unsealable = || Halt::blocked(problems::unsealable());
        let payload = sbdh::wrap(member.id, addressed).ok_or_else(unsealable)?;
        // An id of its own for each attempt, since a receiver also remembers one that it refused.
        let (at, seller) = (account.now(), addressed.sender.clone());
        let draft = Draft { id: Id::new(at, account.random), at, signer, from, seller, wanted, to, payload };
        let message = offload(|| draft.seal()).await?.ok_or_else(unsealable)?;
        Ok(Ready { progress: encode(&message), meter: outage::meter(&message.to), id: message.id, seat })
    }

    async fn dispatch(
        &self,
        account: Account<'_>,
        shipment: &Shipment,
        member: &Member,
        permit: Permit,
    ) -> ShipmentReport {
        let Ok(message) = decode::<Message>(&shipment.progress) else { return Unreadable.report(shipment) };
        let outcome = match self.post(account, &message, QuotaCharge::Granted(permit.into_grant())).await {
            Ok(Signal::Error(refusal)) if !refusal.is_duplicate() => problems::refused(&refusal, &message),
            Ok(signal) => judge(signal, &message, account.now()),
            Err(failure) => unanswered(failure),
        };
        ShipmentReport { again_at: Some(self.repeat_at(shipment, account.now())), ..report(member, outcome) }
    }

    async fn follow(
        &self,
        account: Account<'_>,
        shipment: &Shipment,
        member: &Member,
    ) -> Result<ShipmentReport, Halt> {
        let Ok(mut message) = decode::<Message>(&shipment.progress) else {
            return Ok(Unreadable.report(shipment));
        };
        let no_receipt =
            |message: &Message| report(member, Outcome::Unsettleable(problems::no_receipt(message)));
        // The grant comes first, since it goes stale: a worker that is held up after the look at
        // the clock then sends nothing.
        let grant = account.quota.take(outage::meter(&message.to)).await;
        // The store that a backup replaces may have gone on under another id, which is no copy of this one.
        // And a repeat would deliver an invoice that a person has withdrawn, if the first never arrived.
        let must_not_repeat = message.is_repeated || member.maybe_filed || member.withdrawn;
        if must_not_repeat || account.now() >= self.repeats_until(shipment.dispatched_at) {
            return Ok(no_receipt(&message));
        }
        let answer = match grant {
            Ok(grant) => {
                // On record before it goes, so that a crash cannot lead to a third copy.
                message.is_repeated = true;
                account.journal.save_progress(shipment.key, encode(&message)).await?;
                self.post(account, &message, QuotaCharge::Granted(grant)).await
            }
            Err(halt) => Err(Failure::Halted(halt)),
        };
        let again_at = match answer {
            Ok(signal) => return Ok(report(member, judge(signal, &message, account.now()))),
            Err(Failure::Unclear(_)) => return Ok(no_receipt(&message)),
            Err(Failure::Unreachable(_)) => self.repeat_at(shipment, account.now()),
            Err(Failure::Halted(Halt::WaitUntil(until) | Halt::Throttled(until))) => until,
            Err(Failure::Halted(halt)) => return Err(halt),
        };
        // That call delivered nothing, so the one repeat is still to be made.
        message.is_repeated = false;
        Ok(ShipmentReport {
            again_at: Some(again_at.min(self.repeats_until(shipment.dispatched_at))),
            progress: Some(encode(&message)),
            ..ShipmentReport::default()
        })
    }

    async fn test(&self, account: Account<'_>) -> Result<(), Halt> {
        self.identity(account).await.map(drop)
    }
}

/// The outcome of a first try that brought no signal.
fn unanswered(failure: Failure) -> Outcome {
    match failure {
        Failure::Halted(halt) => halted_outcome(halt),
        Failure::Unreachable(problem) => Outcome::NotSent(*problem),
        Failure::Unclear(problem) => Outcome::Unknown(problems::awaiting_receipt(*problem)),
    }
}

/// What a signal means when another copy may have arrived, of which no error says anything.
fn judge(signal: Signal, message: &Message, now: Timestamp) -> Outcome {
    match signal {
        Signal::Receipt { envelope, at } => {
            let receipt = Receipt { media_type: "application/xml".to_owned(), bytes: envelope };
            let remark = message.is_repeated.then(problems::sent_twice);
            accepted(&message.id, at.unwrap_or(now), Proof::AccessPoint, receipt, remark)
        }
        Signal::BadReceipt(flaw) => Outcome::Unsettleable(problems::bad_receipt(&flaw, message)),
        Signal::Error(refusal) if refusal.is_duplicate() => {
            Outcome::Unsettleable(problems::duplicate(&refusal, message))
        }
        Signal::Error(refusal) => {
            Outcome::Unsettleable(problems::no_receipt(message).quoting(refusal.code, refusal.words))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_429_is_laid_at_the_receivers_door() {
        let outcome = |halt| unanswered(Failure::Halted(halt));
        assert!(matches!(outcome(Halt::Throttled(Timestamp::MAX)), Outcome::Throttled));
        for own_delay in [Halt::WaitUntil(Timestamp::MAX), Halt::Interrupted] {
            assert!(matches!(outcome(own_delay), Outcome::NotSent(problem) if problem.code == "held-up"));
        }
    }
}
