//! Which operation a request asks for.

use serde::{Deserialize, Serialize};

use super::METHOD;
use crate::Network;
use crate::simulator::OwnRoute;
use crate::wire::Incoming;

impl Network {
    pub const SMTP: Self = Self("smtp");
}

/// The routes of the mail relay: one for each step of an SMTP dialogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SmtpRoute {
    SmtpConnect,
    SmtpHello,
    SmtpAuth,
    SmtpMail,
    SmtpRecipient,
    /// The command, before any of the message.
    SmtpData,
    /// The line that ends the message, and so hands it over.
    SmtpDot,
    SmtpQuit,
    /// The one call over HTTP: a token for XOAUTH2.
    SmtpToken,
}

impl OwnRoute for SmtpRoute {
    const NETWORKS: &[Network] = &[Network::SMTP];

    fn is_write(self) -> bool {
        self == Self::SmtpDot
    }
}

pub(super) fn resolve(request: &Incoming) -> Option<SmtpRoute> {
    if request.method == "POST" && request.path == "/smtp/token" {
        return Some(SmtpRoute::SmtpToken);
    }
    Some(match request.path.strip_prefix("/smtp/").filter(|_| request.method == METHOD)? {
        "connect" => SmtpRoute::SmtpConnect,
        "hello" => SmtpRoute::SmtpHello,
        "auth" => SmtpRoute::SmtpAuth,
        "mail" => SmtpRoute::SmtpMail,
        "recipient" => SmtpRoute::SmtpRecipient,
        "data" => SmtpRoute::SmtpData,
        "dot" => SmtpRoute::SmtpDot,
        "quit" => SmtpRoute::SmtpQuit,
        _ => return None,
    })
}
