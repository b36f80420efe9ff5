//! The platform's HTTP errors.

use serde_json::json;

use crate::error::Error;
use crate::wire::{self, Reply};

pub(super) enum FrPaRefusal {
    Http { status: u16, code: &'static str, message: String },
    Internal(Error),
}

pub(super) type HandlerResult = Result<Reply, FrPaRefusal>;

pub(super) fn refusal(status: u16, code: &'static str, message: impl Into<String>) -> FrPaRefusal {
    FrPaRefusal::Http { status, code, message: message.into() }
}

impl From<Error> for FrPaRefusal {
    fn from(error: Error) -> Self {
        Self::Internal(error)
    }
}

pub(super) fn error(status: u16, code: &str, message: &str) -> Reply {
    wire::json(status, json!({ "errorCode": code, "errorMessage": message }))
}
