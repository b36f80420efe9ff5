//! What a check has to say about a document.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Doubt;

words! {
    /// An error refuses the invoice; a warning travels with it.
    pub enum Severity {
        Error = "error",
        Warning = "warning",
    }
}

/// One fault or doubt, and where it is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub severity: Severity,
    /// Whether this error is a doubt, which the intake option `allow` can let through.
    #[serde(default)]
    pub overridable: bool,
    /// A stable id for programs to match on.
    pub rule: String,
    /// The element or field, such as `/Faktura/Fa/P_1`. Empty for the file as a whole.
    pub path: String,
    /// Counted from 1, where one line is to blame.
    pub line: Option<u32>,
    pub message: String,
}

impl Finding {
    pub fn error(rule: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            overridable: false,
            rule: rule.into(),
            path: String::new(),
            line: None,
            message: message.into(),
        }
    }

    pub fn doubt(doubt: Doubt, message: impl Into<String>) -> Self {
        Self { overridable: true, ..Self::error(doubt.as_str(), message) }
    }

    pub fn warning(rule: impl Into<String>, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(rule, message) }
    }

    #[must_use]
    pub fn at(self, path: impl Into<String>, line: Option<u32>) -> Self {
        Self { path: path.into(), line, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn is_doubt(&self) -> bool {
        self.is_error() && self.overridable
    }

    /// An error that nothing can allow.
    pub fn is_fatal(&self) -> bool {
        self.is_error() && !self.overridable
    }
}
