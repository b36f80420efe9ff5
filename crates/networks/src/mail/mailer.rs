//! The engine's way to mail copies and alerts.

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::{
    EmailAddress, Problem,
    connector::{Deferral, Halt, Material},
    mail::{Mail, MailConnection, MailFault, Mailer},
};

use super::{
    AllowedRecipients, MailSettings, Opener, Relay, SANDBOX_RELAY, Submission, fields, message, problems,
};
use crate::credential_values::CredentialValues;

pub struct SmtpMailer {
    pub to_own_relay: Opener,
    pub to_clients_relays: Opener,
    pub settings: MailSettings,
}

struct Connection {
    submission: Submission,
    recipients: AllowedRecipients,
}

#[async_trait]
impl Mailer for SmtpMailer {
    fn default_sender(&self) -> Option<&EmailAddress> {
        self.settings.relay.as_ref().map(|(_, from)| from)
    }

    fn is_simulated(&self) -> bool {
        self.settings
            .relay
            .as_ref()
            .is_some_and(|(relay, _)| read(relay).is_ok_and(|it| it.host == SANDBOX_RELAY))
    }

    fn check_relay(&self, relay: &Material) -> Result<(), String> {
        fields::check(relay).and(read(relay).map(drop))
    }

    async fn connect(
        &self,
        relay: Option<&Material>,
        from: &EmailAddress,
        now: Timestamp,
    ) -> Result<Box<dyn MailConnection>, MailFault> {
        let (opener, relay) = match (relay, &self.settings.relay) {
            (Some(relay), _) => (&self.to_clients_relays, read(relay)),
            (None, Some((relay, _))) => (&self.to_own_relay, read(relay)),
            (None, None) => (&self.to_own_relay, Err("There is no mail relay.".to_owned())),
        };
        let relay = relay.map_err(|flaw| MailFault::NotSetUp(problems::forbidden(&flaw)))?;
        let submission = opener.open(&relay, from, now).await.map_err(fault)?;
        Ok(Box::new(Connection { submission, recipients: self.settings.allowed_recipients.clone() }))
    }
}

#[async_trait]
impl MailConnection for Connection {
    async fn write(&mut self, mail: &Mail) -> Result<(), MailFault> {
        if !self.recipients.allow_through(&mail.to, &self.submission) {
            let problem =
                problems::recipient_not_allowed(self.recipients.environment(), "this mail's recipient");
            return Err(MailFault::Refused(problem));
        }
        let message = message::compose(mail);
        self.submission.name_sender(&mail.from, message.len()).await.map_err(fault)?;
        self.submission.write(&mail.to, message.as_bytes()).await.map_err(fault)
    }

    async fn finish(&mut self) -> Result<String, MailFault> {
        match self.submission.end_message().await {
            Ok(reply) if reply.code == 250 => Ok(reply.lines.join("\n")),
            Ok(reply) if reply.is_transient() => Err(MailFault::Deferred(reply.behind(problems::deferred()))),
            Ok(reply) if reply.is_permanent() => Err(MailFault::Refused(problems::refused(&reply))),
            Ok(reply) => Err(MailFault::Unconfirmed(reply.behind(Problem::mail_unconfirmed()))),
            Err(error) => {
                tracing::warn!(route = "smtp.message", %error, "call failed");
                Err(MailFault::Unconfirmed(Problem::mail_unconfirmed()))
            }
        }
    }

    async fn quit(self: Box<Self>) {
        self.submission.quit().await;
    }
}

fn read(relay: &Material) -> Result<Relay, String> {
    Relay::read(CredentialValues(relay))?.ok_or_else(|| "A relay needs `smtp_host`.".to_owned())
}

fn fault(halt: Halt) -> MailFault {
    match halt {
        Halt::Credential { problem, .. } => MailFault::NotSetUp(*problem),
        Halt::Unavailable(problem) => MailFault::RelayDown(*problem),
        Halt::Deferred(deferral) => match *deferral {
            Deferral::Blocked(problem) => MailFault::Refused(problem),
            Deferral::Later(problem) | Deferral::Until(problem, _) | Deferral::GiveWay(problem, _) => {
                MailFault::Deferred(problem)
            }
        },
        Halt::WaitUntil(_) | Halt::Throttled(_) | Halt::Interrupted => {
            MailFault::RelayDown(problems::deferred())
        }
    }
}
