//! The port through which copies and alerts are mailed.
//!
//! A relay discards a mail that lacks its final dot. So [`MailConnection::write`] can be undone by hanging up, and
//! only [`MailConnection::finish`] cannot.

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;

use crate::{EmailAddress, Problem, connector::Material};

/// A mail to one recipient. Any text is safe in any of its fields.
#[derive(Debug, Clone)]
pub struct Mail {
    /// The Message-ID, with its angle brackets.
    pub id: String,
    pub date: Timestamp,
    pub from: EmailAddress,
    /// Shown in place of the sender's address.
    pub from_name: Option<String>,
    pub reply_to: Option<EmailAddress>,
    pub to: EmailAddress,
    pub subject: String,
    pub text: String,
    pub attachments: Vec<MailAttachment>,
}

#[derive(Debug, Clone)]
pub struct MailAttachment {
    /// Without its extension. Only letters and digits of ASCII are kept of it.
    pub name: String,
    pub extension: &'static str,
    pub media_type: &'static str,
    pub bytes: Bytes,
}

/// Why a mail has not gone. Only the last leaves any doubt.
#[derive(Debug, Clone)]
pub enum MailFault {
    /// The relay cannot be reached, or takes no mail for now.
    RelayDown(Problem),
    /// It takes no mail from this sender until a setting changes.
    NotSetUp(Problem),
    /// It may take this mail later.
    Deferred(Problem),
    /// It will never take this mail.
    Refused(Problem),
    /// The answer to the final dot was lost.
    Unconfirmed(Problem),
}

impl MailFault {
    pub fn into_problem(self) -> Problem {
        let (Self::RelayDown(it)
        | Self::NotSetUp(it)
        | Self::Deferred(it)
        | Self::Refused(it)
        | Self::Unconfirmed(it)) = self;
        it
    }
}

/// The way to mail relays. A `relay` is a client's own, in the fields `smtp_host` and so on. Without one, the
/// installation's is meant.
#[async_trait]
pub trait Mailer: Send + Sync {
    /// The sender on the installation's relay. `None` if it has no relay.
    fn default_sender(&self) -> Option<&EmailAddress>;

    /// Whether that relay is the sandbox's, which passes nothing on.
    fn is_simulated(&self) -> bool;

    /// The error is shown to the user, and quotes no secret.
    fn check_relay(&self, relay: &Material) -> Result<(), String>;

    /// Connects and logs in.
    async fn connect(
        &self,
        relay: Option<&Material>,
        from: &EmailAddress,
        now: Timestamp,
    ) -> Result<Box<dyn MailConnection>, MailFault>;
}

/// After any fault it must be dropped, which hangs up.
#[async_trait]
pub trait MailConnection: Send + Sync {
    /// Writes all of the mail but its final dot.
    async fn write(&mut self, mail: &Mail) -> Result<(), MailFault>;

    /// Writes the dot, and gives the relay's reply.
    async fn finish(&mut self) -> Result<String, MailFault>;

    async fn quit(self: Box<Self>);
}
