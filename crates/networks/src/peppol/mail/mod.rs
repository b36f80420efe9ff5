//! XRechnung by e-mail, through the seller's own relay.
//!
//! A relay discards a mail that lacks its final dot. So `prepare` writes all the rest and keeps the
//! connection, and only the dot, the irreversible part, is written once the attempt is on record.

mod message;
mod pool;
mod problems;

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::{
    EmailAddress, Environment, Id, Proof, Secret,
    connector::{Account, Answer, Halt, Member, Outcome, Permit, Receipt, Shipment, ShipmentReport},
    waits::after,
};

use self::{
    message::MessageId,
    pool::{Connection, Pools},
};
use super::{
    addressed::AddressedInvoice,
    carrier::{Carrier, Ready, Session, Via, accepted, report},
    credential::Credential,
    held::Held,
    seats::{Seat, Seats},
};
use crate::{
    Transport,
    mail::{AllowedRecipients, Dial, Opener, Relay, message::compose, problems as relay_problems},
    saved::{decode, encode},
    transport::halted_outcome,
};

pub struct MailRoute {
    pub relay: Relay,
    pub from: EmailAddress,
    /// The federal portal's mailbox.
    pub portal: Option<EmailAddress>,
}

pub struct Mail {
    opener: Opener,
    max_bytes: usize,
    recipients: AllowedRecipients,
    pools: Pools,
    /// A relay may ask the recipient's domain before it answers.
    domains: Seats,
    /// Mails that lack only their dot, by the ticket in their shipment's progress.
    unfinished: Held<Connection>,
}

impl Mail {
    pub fn new(
        dial: Arc<dyn Dial>,
        to_token_servers: Transport,
        max_bytes: usize,
        recipients: AllowedRecipients,
    ) -> Self {
        let opener = Opener::new(dial, to_token_servers);
        let (pools, domains, unfinished) = Default::default();
        Self { opener, max_bytes, recipients, pools, domains, unfinished }
    }

    /// Hangs up, and so has the relay discard the mail.
    pub fn abandon(&self, progress: &Secret<Vec<u8>>) {
        // Another carrier's progress is no ticket.
        if let Ok(ticket) = serde_json::from_slice::<String>(progress.expose()) {
            self.unfinished.take(&ticket);
        }
    }

    /// Closes the connections that no mail has come for, and says when to look again.
    pub async fn hang_up_idle(&self, account: Account<'_>) -> Option<Timestamp> {
        self.unfinished.drop_abandoned();
        let wait = self.pools.hang_up_idle(route(account).ok().as_ref().map(|it| &it.relay)).await?;
        Some(after(account.now(), wait))
    }

    /// Begins a mail of `size` bytes, unless its recipient may get none through this relay.
    async fn begin(
        &self,
        account: Account<'_>,
        recipient: &EmailAddress,
        size: usize,
    ) -> Result<(Connection, Seat), Halt> {
        let MailRoute { relay, from, portal } = route(account)?;
        let (is_allowed, environment) = (self.recipients.allow(recipient), self.recipients.environment());
        let whose = if portal.as_ref() == Some(recipient) {
            "the credential's `portal_email`"
        } else {
            "the buyer's address"
        };
        let forbidden = || Halt::blocked(relay_problems::recipient_not_allowed(environment, whose));
        if !is_allowed && environment != Environment::Sandbox {
            return Err(forbidden());
        }
        let domain = recipient.domain();
        self.domains.check(account, domain)?;
        let mut may_reuse = true;
        loop {
            let open = || self.opener.open(&relay, &from, account.now());
            let connection = self.pools.take(&relay, from.domain(), may_reuse, open).await?;
            let mut connection = connection.ok_or(Halt::WaitUntil(account.now()))?;
            let seat = match self.recipients.allow_through(recipient, &connection.submission) {
                true => self.domains.take(account, domain).await,
                false => Err(forbidden()),
            };
            let seat = match seat {
                Ok(seat) => seat,
                Err(halt) => {
                    connection.put_back();
                    return Err(halt);
                }
            };
            match connection.submission.name_sender(&from, size).await {
                Ok(()) => return Ok((connection, seat)),
                // The relay may have hung up meanwhile, or take only so many mails on one connection.
                Err(_) if connection.is_reused => may_reuse = false,
                Err(halt) => return Err(halt),
            }
        }
    }
}

fn route(account: Account<'_>) -> Result<MailRoute, Halt> {
    Credential::of(account)?.mail.ok_or(Halt::Interrupted)
}

#[async_trait]
impl Carrier for Mail {
    async fn prepare(
        &self,
        account: Account<'_>,
        member: &Member,
        addressed: &AddressedInvoice,
    ) -> Result<Ready, Halt> {
        let MailRoute { relay, from, .. } = route(account)?;
        let to: EmailAddress =
            addressed.receiver.parse().map_err(|_| Halt::blocked(super::problems::bad_mailbox()))?;
        let earlier = Session::last_id(member, Via::Mail).and_then(MessageId::read);
        let id = earlier.unwrap_or_else(|| MessageId::new(account.now(), member.id, &from));
        let message = compose(&message::of(&id, from, to.clone(), addressed));
        if message.len() > self.max_bytes {
            let setting = "`xrechnung.max_mail_bytes`";
            return Err(Halt::blocked(relay_problems::too_large(message.len(), self.max_bytes, setting)));
        }
        let (mut connection, seat) = self.begin(account, &to, message.len()).await?;
        connection.submission.write(&to, message.as_bytes()).await?;

        let ticket = Id::new(account.now(), account.random).to_string();
        self.unfinished.keep(ticket.clone(), connection);
        // A relay that keeps dropping the line at the dot would cost a person one decision a mail.
        let Relay { host, port, .. } = relay;
        let meter = Via::Mail.dispatch_meter(account.seller, format!("{}:{port}", host.to_ascii_lowercase()));
        Ok(Ready { id: id.to_string(), progress: encode(&ticket), meter, seat: Some(seat) })
    }

    async fn dispatch(
        &self,
        account: Account<'_>,
        shipment: &Shipment,
        member: &Member,
        permit: Permit,
    ) -> ShipmentReport {
        let (id, grant) = (Session::id_of(shipment), permit.into_grant());
        let kept = decode::<String>(&shipment.progress).ok().and_then(|ticket| self.unfinished.take(&ticket));
        let (Some(mut connection), Ok(())) = (kept, account.quota.confirm(&grant).await) else {
            return report(member, halted_outcome(Halt::Interrupted));
        };
        let answer = connection.submission.end_message().await;
        account.quota.settle(grant, if answer.is_ok() { Answer::Replied } else { Answer::Silence }).await;
        let outcome = match answer {
            Ok(reply) if reply.code == 250 => {
                connection.put_back();
                let receipt =
                    Receipt { media_type: "text/plain".to_owned(), bytes: reply.as_received.into() };
                accepted(id, account.now(), Proof::MailRelay, receipt, None)
            }
            Ok(reply) if reply.is_transient() => Outcome::Failed(reply.behind(relay_problems::deferred())),
            Ok(reply) if reply.is_permanent() => Outcome::Refused(relay_problems::refused(&reply)),
            Ok(reply) => Outcome::Unsettleable(reply.behind(problems::unknown(id, shipment.dispatched_at))),
            Err(error) => {
                tracing::warn!(route = "smtp.message", %error, "call failed");
                Outcome::Unsettleable(problems::unknown(id, shipment.dispatched_at))
            }
        };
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
        let MailRoute { relay, from, .. } = route(account)?;
        let mut submission = self.opener.open(&relay, &from, account.now()).await?;
        submission.name_sender(&from, 0).await?;
        submission.quit().await;
        Ok(())
    }
}
