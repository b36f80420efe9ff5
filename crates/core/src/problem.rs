//! Why something has stopped, in words that a person can act on.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Why an invoice or credential is held up, and what to do about it.
///
/// The network's words may quote the invoice, so only `code`, `network_code` and `trace_id` may
/// be logged.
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

    /// Adds what the network itself said.
    #[must_use]
    pub fn quoting(self, code: impl ToString, words: impl Into<String>) -> Self {
        Self { network_code: Some(code.to_string()), network_message: Some(words.into()), ..self }
    }
}
