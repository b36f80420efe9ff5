use serde::{Deserialize, Serialize};

use crate::simulator::OwnEffect;

/// The effects that only the mail relay has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum SmtpEffect {
    /// The relay says 250, and the recipient drops the mail in silence.
    DropMail,
    /// Every login by password is refused, as Microsoft 365 does.
    PasswordsOff,
}

impl OwnEffect for SmtpEffect {
    const JSON_KEY: Option<&str> = None;
}
