//! Why something has stopped, in words that a person can act on.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Why an invoice or credential is held up, and what to do about it.
///
/// The network's words may quote the invoice, so only `code`, `network_code` and `trace_id` may
/// be logged. `next_step` never quotes it, since alerts mail that.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    /// A stable slug, such as `number-clash`.
    pub code: String,
    pub message: String,
    pub next_step: String,
    /// The network's own status or error code.
    #[serde(default)]
    pub network_code: Option<String>,
    /// The network's own words, unchanged.
    #[serde(default)]
    pub network_message: Option<String>,
    /// What the network's support asks for.
    #[serde(default)]
    pub trace_id: Option<String>,
}

const NUMBER_CLASH: &str = "number-clash";

impl Problem {
    /// The network accepted an invoice after a person had dealt with it in another way.
    pub const ACCEPTED_AFTER_DECISION: &str = "accepted-after-decision";
    /// A correction quotes a number that has since been taken from its original.
    pub const ORIGINAL_RENUMBERED: &str = "original-renumbered";
    /// The network deleted an accepted invoice's receipt before it was archived.
    pub const RECEIPT_LOST: &str = "receipt-lost";

    /// The buyer has a query about an invoice, or accepts only part of it.
    pub const DISPUTED_BY_BUYER: &str = "disputed-by-buyer";
    pub const REFUSED_BY_BUYER: &str = "refused-by-buyer";
    /// A warning of a credential that ends within 30 days.
    pub const CREDENTIAL_EXPIRING: &str = "credential-expiring";
    /// A new login could not ask about what the old one has sent.
    pub const SESSIONS_OUT_OF_SIGHT: &str = "sessions-out-of-sight";
    /// The login lacks a right that it needs.
    pub const NO_PERMISSION: &str = "no-permission";

    /// A relay's answer to a mail's final dot was lost.
    pub const MAIL_UNCONFIRMED: &str = "mail-unconfirmed";
    /// The store that this one was restored in place of may have sent it.
    pub const RESTORED_BACKUP: &str = "restored-backup";

    pub fn new(code: &str, message: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self {
            code: code.to_owned(),
            message: message.into(),
            next_step: next_step.into(),
            network_code: None,
            network_message: None,
            trace_id: None,
        }
    }

    /// The network has another invoice under the same number.
    pub fn number_clash(message: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self::new(NUMBER_CLASH, message, next_step)
    }

    pub fn is_number_clash(&self) -> bool {
        self.code == NUMBER_CLASH
    }

    /// On an accepted invoice: whether it only tells a person of something, and casts no doubt on the
    /// acceptance.
    pub fn is_notice(&self) -> bool {
        self.is_dispute()
            || [Self::ACCEPTED_AFTER_DECISION, Self::ORIGINAL_RENUMBERED, Self::RECEIPT_LOST]
                .contains(&self.code.as_str())
    }

    pub fn disputed_by_buyer() -> Self {
        Self::new(
            Self::DISPUTED_BY_BUYER,
            "The buyer disputes the invoice, or has put it on hold.",
            "Settle it with the buyer, and correct the invoice if need be. This entry leaves the list when the \
             buyer accepts or pays, or when you resolve it.",
        )
    }

    /// Of a copy or an alert.
    pub fn mail_unconfirmed() -> Self {
        Self::new(
            Self::MAIL_UNCONFIRMED,
            "The relay's answer to the mail was lost, so it may have been sent.",
            "Look for its Message-ID in the relay's log or ask the recipient, and resolve it as sent or not sent.",
        )
    }

    pub fn is_dispute(&self) -> bool {
        [Self::DISPUTED_BY_BUYER, Self::REFUSED_BY_BUYER].contains(&self.code.as_str())
    }

    /// Adds what the network itself said.
    #[must_use]
    pub fn quoting(self, code: impl ToString, words: impl Into<String>) -> Self {
        Self { network_code: Some(code.to_string()), network_message: Some(words.into()), ..self }
    }
}
