//! XRechnung by e-mail, through the seller's own relay.
//!
//! A relay discards a mail that lacks its final dot. So `prepare` writes all the rest and keeps the
//! connection, and only the dot, the irreversible part, is written once the attempt is on record.

mod dial;
mod login;
mod message;
mod pool;
mod problems;
mod recipients;
mod smtp;
mod submission;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::{
    Environment, Id, Proof, Secret,
    connector::{Account, Answer, Halt, Member, Outcome, Permit, Receipt, Shipment, ShipmentReport},
    waits::after,
};

pub use self::{
    dial::{Dial, DialError, MailStream, TcpDial, secure},
    login::{Login, LoginProof, Tokens},
    message::mailbox,
    recipients::AllowedRecipients,
};
use self::{
    message::MessageId,
    pool::{Connection, Pools},
    submission::Submission,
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
    saved::{decode, encode},
    transport::halted_outcome,
};

pub struct Relay {
    pub host: String,
    pub port: u16,
    pub tls: Tls,
    pub login: Option<Login>,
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
    tokens: Tokens,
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
        let (timeout, tokens) = (to_token_servers.timeout(), Tokens::new(to_token_servers));
        let (pools, domains, unfinished) = Default::default();
        Self { dial, timeout, max_bytes, recipients, tokens, pools, domains, unfinished }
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
        let wait = self.pools.hang_up_idle(relay(account).ok().as_ref()).await?;
        Some(after(account.now(), wait))
    }

    /// Connects and logs in. A token that the relay refuses is renewed, once.
    async fn open(&self, relay: &Relay, now: Timestamp) -> Result<Submission, Halt> {
        let connect = || submission::open(&*self.dial, relay, self.timeout);
        let Some(login) = &relay.login else { return connect().await };
        let mut may_renew = true;
        loop {
            let secret = self.tokens.secret_for(login, now).await?;
            let mut submission = connect().await?;
            match submission.log_in(login, secret.expose()).await {
                Err(Halt::Credential { .. }) if self.tokens.forget(login) && may_renew => may_renew = false,
                logged_in => return logged_in.map(|()| submission),
            }
        }
    }

    /// Begins a mail of `size` bytes, unless its recipient may get none through this relay.
    async fn begin(
        &self,
        account: Account<'_>,
        addressed: &AddressedInvoice,
        size: usize,
    ) -> Result<(Connection, Seat), Halt> {
        let (relay, recipient) = (relay(account)?, &addressed.receiver);
        let (is_allowed, environment) = (self.recipients.allow(recipient), self.recipients.environment());
        let is_portal = relay.portal.as_ref() == Some(recipient);
        let forbidden = || Halt::blocked(problems::recipient_not_allowed(environment, is_portal));
        if !is_allowed && environment != Environment::Sandbox {
            return Err(forbidden());
        }
        let domain = domain(recipient).to_ascii_lowercase();
        self.domains.check(account, &domain)?;
        let mut may_reuse = true;
        loop {
            let open = || self.open(&relay, account.now());
            let connection = self.pools.take(&relay, may_reuse, open).await?;
            let mut connection = connection.ok_or(Halt::WaitUntil(account.now()))?;
            // The sandbox calls relays on this machine only, but a local Postfix or a tunnel delivers for
            // real. The sandbox's own relay may be on any port, so only its greeting tells it from those.
            let seat = match is_allowed || connection.submission.is_to_sandbox() {
                true => self.domains.take(account, &domain).await,
                false => Err(forbidden()),
            };
            let seat = match seat {
                Ok(seat) => seat,
                Err(halt) => {
                    connection.put_back();
                    return Err(halt);
                }
            };
            match connection.submission.name_sender(&addressed.sender, size).await {
                Ok(()) => return Ok((connection, seat)),
                // The relay may have hung up meanwhile, or take only so many mails on one connection.
                Err(_) if connection.is_reused => may_reuse = false,
                Err(halt) => return Err(halt),
            }
        }
    }
}

fn domain(address: &str) -> &str {
    address.rsplit('@').next().unwrap_or_default()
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
        let (mut connection, seat) = self.begin(account, addressed, message.len()).await?;
        connection.submission.write(&addressed.receiver, message.as_bytes()).await?;

        let ticket = Id::new(account.now(), account.random).to_string();
        self.unfinished.keep(ticket.clone(), connection);
        // A relay that keeps dropping the line at the dot would cost a person one decision a mail.
        let Relay { host, port, .. } = relay(account)?;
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
            Ok(reply) if reply.is_transient() => Outcome::Failed(reply.behind(problems::deferred())),
            Ok(reply) if reply.is_permanent() => Outcome::Refused(problems::refused(&reply)),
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
        let relay = relay(account)?;
        let mut submission = self.open(&relay, account.now()).await?;
        submission.name_sender(&relay.from, 0).await?;
        submission.quit().await;
        Ok(())
    }
}
