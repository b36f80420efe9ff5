//! Sending mail, which the XRechnung connector and the engine's copies and alerts share.

mod dial;
pub mod fields;
mod login;
mod mailer;
pub mod message;
pub mod problems;
mod recipients;
pub mod relay;
mod settings;
mod smtp;
mod submission;

use kwit_core::{Problem, connector::Halt};

pub use self::{
    dial::{Dial, DialError, MailStream, TcpDial, secure},
    login::{Login, LoginProof, Tokens},
    recipients::AllowedRecipients,
    relay::{Relay, SANDBOX_RELAY, Tls},
    settings::MailSettings,
    submission::{Opener, Submission},
};

/// Stops all of a sender's mail until a new test of its login passes.
pub fn halt(problem: Problem) -> Halt {
    Halt::Credential { problem: Box::new(problem), retest: true }
}
