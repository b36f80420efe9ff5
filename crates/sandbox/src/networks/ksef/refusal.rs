//! KSeF's HTTP errors, in both of its formats.

use serde_json::{Value, json};

use super::descriptions;
use super::handler::Handler;
use crate::Error;
use crate::wire::{self, Reply};

pub(super) type HandlerResult = Result<Reply, KsefRefusal>;

pub(super) enum KsefRefusal {
    Exception {
        code: u32,
        detail: Option<String>,
    },
    Unauthorized,
    /// With its `reasonCode`.
    Forbidden(&'static str),
    Gone,
    Throttled {
        retry_after: u32,
    },
    /// From the file storage behind the signed links, which is not the API.
    Storage {
        status: u16,
        code: &'static str,
    },
    Internal(Error),
}

pub(super) fn exception(code: u32, detail: impl Into<String>) -> KsefRefusal {
    KsefRefusal::Exception { code, detail: Some(detail.into()) }
}

pub(super) fn refused(code: u32) -> KsefRefusal {
    KsefRefusal::Exception { code, detail: None }
}

pub(super) fn invalid(detail: impl Into<String>) -> KsefRefusal {
    exception(21405, detail)
}

impl From<Error> for KsefRefusal {
    fn from(error: Error) -> Self {
        Self::Internal(error)
    }
}

impl KsefRefusal {
    pub fn reply(self, handler: &Handler) -> Result<Reply, Error> {
        let wants_problem = handler.request.header("x-error-format") == Some("problem-details");
        let timestamp = handler.reported_time(handler.now);
        let trace = handler.tx.derive(&format!("trace {}", handler.tx.next_id("calls")?));
        let trace = hex::encode(&trace.as_ref()[..16]);
        let problem = |status: u16, detail: &str, more: Option<(&str, Value)>| {
            let mut body = json!({
                "title": wire::empty(status).status().canonical_reason(),
                "status": status,
                "instance": handler.request.path,
                "detail": detail,
                "timestamp": timestamp,
                "traceId": trace,
            });
            if let Some((name, value)) = more {
                body[name] = value;
            }
            wire::content(status, "application/problem+json", body.to_string())
        };
        Ok(match self {
            Self::Exception { code, detail } => {
                let (description, details) = (descriptions::exception(code), Vec::from_iter(detail));
                if wants_problem {
                    let errors = json!([{ "code": code, "description": description, "details": details }]);
                    problem(400, "Żądanie jest nieprawidłowe.", Some(("errors", errors)))
                } else {
                    let list = json!([{ "exceptionCode": code, "exceptionDescription": description, "details": details }]);
                    wire::json(
                        400,
                        json!({ "exception": { "exceptionDetailList": list, "serviceCode": trace, "timestamp": timestamp } }),
                    )
                }
            }
            Self::Unauthorized => problem(401, "Brak ważnego tokena.", None),
            Self::Forbidden(reason) => problem(403, "Brak dostępu.", Some(("reasonCode", reason.into()))),
            Self::Gone => problem(410, "Wynik nie jest już przechowywany.", None),
            Self::Throttled { retry_after } => {
                let detail = format!("Limit żądań wyczerpany. Ponów za {retry_after} s.");
                let reply = match wants_problem {
                    true => problem(429, &detail, None),
                    false => wire::json(
                        429,
                        json!({ "status": { "code": 429, "description": "Too Many Requests", "details": [detail] } }),
                    ),
                };
                wire::with_header(reply, "retry-after", &retry_after.to_string())
            }
            Self::Storage { status, code } => {
                wire::content(status, "application/xml", format!("<Error><Code>{code}</Code></Error>"))
            }
            Self::Internal(error) => return Err(error),
        })
    }
}
