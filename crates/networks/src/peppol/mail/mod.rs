//! XRechnung by e-mail, through the seller's own relay.
//!
//! A relay discards a mail that lacks its final dot. So `prepare` writes all the rest and keeps the
//! connection, and only the dot, the irreversible part, is written once the attempt is on record.

mod dial;
mod message;
mod problems;
mod recipients;
mod smtp;
mod submission;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::{
    Environment, Id, Proof, Secret,
    breaker::Access,
    connector::{Account, Answer, Halt, Member, Outcome, Permit, Receipt, Shipment, ShipmentReport},
    waits::between,
};

pub use self::{
    dial::{Dial, DialError, MailStream, TcpDial},
    message::mailbox,
    recipients::AllowedRecipients,
};
use self::{message::MessageId, smtp::Smtp, submission::Submission};
use super::{
    addressed::AddressedInvoice,
    carrier::{Carrier, Ready, Session, Via, accepted, report},
    credential::Credential,
};
use crate::{
    saved::{decode, encode},
    transport::halted_outcome,
};

/// Between `prepare` and `dispatch` lies one commit, so a mail this old was given up.
const ABANDONED: Duration = Duration::from_secs(120);

pub struct Relay {
    pub host: String,
    pub port: u16,
    pub tls: Tls,
    pub login: Option<(String, Secret<String>)>,
    pub from: String,
    /// The federal portal's mailbox.
    pub portal: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tls {
    /// With `STARTTLS`.
    ByUpgrade,
    FromStart,
    Off,
}

pub struct Mail {
    dial: Arc<dyn Dial>,
    timeout: Duration,
    max_bytes: usize,
    recipients: AllowedRecipients,
    /// Mails that lack only their dot, by the ticket in their shipment's progress.
    unfinished: Mutex<HashMap<Id, (Timestamp, Smtp)>>,
}

impl Mail {
    pub fn new(
        dial: Arc<dyn Dial>,
        timeout: Duration,
        max_bytes: usize,
        recipients: AllowedRecipients,
    ) -> Self {
        Self { dial, timeout, max_bytes, recipients, unfinished: Mutex::default() }
    }

    pub fn hang_up_abandoned(&self, now: Timestamp) {
        self.unfinished().retain(|_, (since, _)| between(*since, now) < ABANDONED);
    }

    /// Connects to the relay, unless `recipient` may get no mail through it.
    async fn open_for(&self, recipient: &str, relay: &Relay) -> Result<Submission, Halt> {
        let (is_allowed, environment) = (self.recipients.allow(recipient), self.recipients.environment());
        // The sandbox calls relays on this machine only, but a local Postfix or a tunnel delivers for
        // real. The sandbox's own relay may be on any port, so only its greeting tells it from those.
        if is_allowed || environment == Environment::Sandbox {
            let submission = submission::open(&*self.dial, relay, self.timeout).await?;
            if is_allowed || submission.is_to_sandbox() {
                return Ok(submission);
            }
            submission.abandon().await;
        }
        let is_portal = relay.portal.as_deref() == Some(recipient);
        Err(Halt::blocked(problems::recipient_not_allowed(environment, is_portal)))
    }

    fn unfinished(&self) -> MutexGuard<'_, HashMap<Id, (Timestamp, Smtp)>> {
        self.unfinished.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn relay(account: Account<'_>) -> Result<Relay, Halt> {
    Credential::of(account)?.relay.ok_or(Halt::Interrupted)
}

#[async_trait]
impl Carrier for Mail {
    async fn prepare(
        &self,
        account: Account<'_>,
        member: &Member,
        addressed: &AddressedInvoice,
    ) -> Result<Ready, Halt> {
        let earlier = Session::last_id(member, Via::Mail).and_then(MessageId::read);
        let id = earlier.unwrap_or_else(|| MessageId::new(account.now(), member.id, &addressed.sender));
        let message = message::compose(&id, addressed);
        if message.len() > self.max_bytes {
            let setting = "`xrechnung.max_mail_bytes`";
            return Err(Halt::blocked(problems::too_large(message.len(), self.max_bytes, setting)));
        }
        let mut submission = self.open_for(&addressed.receiver, &relay(account)?).await?;
        submission.name_sender(&addressed.sender, message.len()).await?;
        let smtp = submission.write(&addressed.receiver, message.as_bytes()).await?;

        let (now, ticket) = (account.now(), Id::new(account.now(), account.random));
        self.unfinished().insert(ticket, (now, smtp));
        // A relay that keeps dropping the line at the dot would cost a person one decision a mail.
        let meter = Via::Mail.meter(account.seller, Some(Access::Dispatch));
        Ok(Ready { id: id.to_string(), progress: encode(&ticket), meter })
    }

    async fn dispatch(
        &self,
        account: Account<'_>,
        shipment: &Shipment,
        member: &Member,
        permit: Permit,
    ) -> ShipmentReport {
        let (id, grant) = (Session::id_of(shipment), permit.into_grant());
        let kept = decode::<Id>(&shipment.progress).ok().and_then(|ticket| self.unfinished().remove(&ticket));
        let (Some((_, mut smtp)), Ok(())) = (kept, account.quota.confirm(&grant).await) else {
            return report(member, halted_outcome(Halt::Interrupted));
        };
        let answer = smtp.end_message().await;
        account.quota.settle(grant, if answer.is_ok() { Answer::Replied } else { Answer::Silence }).await;
        let outcome = match answer {
            Ok(reply) if reply.code == 250 => {
                let receipt =
                    Receipt { media_type: "text/plain".to_owned(), bytes: reply.as_received.into() };
                accepted(id, account.now(), Proof::MailRelay, receipt)
            }
            Ok(reply) if reply.is_transient() => Outcome::Failed(reply.behind(problems::deferred())),
            Ok(reply) if reply.is_permanent() => Outcome::Refused(problems::refused(&reply)),
            Ok(reply) => Outcome::Unsettleable(reply.behind(problems::unknown(id, shipment.dispatched_at))),
            Err(error) => {
                tracing::warn!(route = "smtp.message", %error, "call failed");
                return report(member, Outcome::Unsettleable(problems::unknown(id, shipment.dispatched_at)));
            }
        };
        smtp.quit().await;
        report(member, outcome)
    }

    /// There is nobody to ask.
    async fn follow(
        &self,
        _: Account<'_>,
        shipment: &Shipment,
        member: &Member,
    ) -> Result<ShipmentReport, Halt> {
        let problem = problems::unknown(Session::id_of(shipment), shipment.dispatched_at);
        Ok(report(member, Outcome::Unsettleable(problem)))
    }

    async fn test(&self, account: Account<'_>) -> Result<(), Halt> {
        let relay = relay(account)?;
        let mut submission = submission::open(&*self.dial, &relay, self.timeout).await?;
        submission.name_sender(&relay.from, 0).await?;
        submission.abandon().await;
        Ok(())
    }
}
