//! KSeF's own refusals of a call, in both of its error formats.

use kwit_core::{Problem, connector::Halt};
use serde_json::Value;

use crate::{
    ksef::problems,
    transport::{Failure, Reply, trace_id},
};

/// The codes of HTTP 400 that Kwit acts on.
pub mod code {
    pub const UNREADABLE: i64 = 21001;
    pub const BAD_CHALLENGE: i64 = 21111;
    pub const SESSION_FULL: i64 = 21155;
    pub const PART_SIZE: i64 = 21157;
    pub const NO_INVOICE: i64 = 21164;
    pub const NOT_YET_DOWNLOADABLE: i64 = 21165;
    pub const ALREADY_CORRECTED: i64 = 21166;
    pub const NOT_CORRECTABLE: i64 = 21167;
    pub const NO_SESSION: i64 = 21173;
    pub const NO_EXPORT: i64 = 21175;
    pub const WRONG_STATE: i64 = 21180;
    pub const ROLE_NOT_ALLOWED: i64 = 21181;
    pub const TOO_MANY_EXPORTS: i64 = 21182;
    pub const PAST_THE_MARK: i64 = 21183;
    pub const SESSION_SUSPENDED: i64 = 21184;
    pub const PART_MISSING: i64 = 21205;
    pub const DECEASED: i64 = 21308;
    pub const WRONG_SIZE: i64 = 21402;
    pub const WRONG_HASH: i64 = 21403;
    pub const INVALID_INPUT: i64 = 21405;
    pub const KEY_WITHDRAWN: i64 = 21470;
    pub const NO_ENROLLMENT_DATA: i64 = 25001;
    pub const MAY_NOT_ENROLL: i64 = 25002;
    pub const NO_ENROLLMENT: i64 = 25005;
    pub const TOO_MANY_ENROLLMENTS: i64 = 25006;
    pub const TOO_MANY_CERTIFICATES: i64 = 25007;
    pub const UNKNOWN_INVOICE: i64 = 71001;
    pub const TOO_MANY_IDENTIFIERS: i64 = 71002;
    pub const MIXED_SELLERS: i64 = 71004;
    pub const REPEATED_INVOICE: i64 = 71005;
}

/// The reason of a 403 that is about one session, perhaps opened under an earlier credential.
const NOT_YOURS: &str = "insufficient-resource-access";

#[derive(Debug, Clone)]
pub enum CallError {
    Refused(KsefError),
    Failed(Failure),
}

#[derive(Debug, Clone)]
pub struct KsefError {
    pub status: u16,
    /// The first error's, with HTTP 400.
    pub code: Option<i64>,
    /// With HTTP 403.
    reason: Option<String>,
    words: String,
    trace_id: Option<String>,
}

impl KsefError {
    /// `None` if the reply is not KSeF's. Its 403 always gives a reason, and a firewall's does not.
    pub fn read(reply: &Reply) -> Option<Self> {
        let body: Value = serde_json::from_slice(reply.body()).unwrap_or_default();
        let (errors, code, description) = match body["exception"]["exceptionDetailList"].as_array() {
            Some(errors) => (&errors[..], "exceptionCode", "exceptionDescription"),
            None => (body["errors"].as_array().map_or(&[][..], |errors| errors), "code", "description"),
        };
        let texts = errors.iter().flat_map(|error| {
            std::iter::once(&error[description]).chain(error["details"].as_array().into_iter().flatten())
        });
        let words = texts.filter_map(Value::as_str).collect::<Vec<_>>().join(" | ");
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let refusal = Self {
            status: reply.status().as_u16(),
            code: errors.first().and_then(|error| error[code].as_i64()),
            reason: text(&body["reasonCode"]),
            words: if words.is_empty() { text(&body["detail"]).unwrap_or_default() } else { words },
            trace_id: trace_id(reply).or_else(|| text(&body["exception"]["serviceCode"])),
        };
        let own = match refusal.status {
            400 => refusal.code.is_some(),
            403 => refusal.reason.is_some(),
            401 | 410 => true,
            _ => false,
        };
        own.then_some(refusal)
    }

    /// Another holder has opened the session.
    pub fn is_not_yours(&self) -> bool {
        self.reason.as_deref() == Some(NOT_YOURS)
    }

    pub fn lacks_permission(&self) -> bool {
        self.reason.as_deref() == Some("missing-permissions")
    }

    /// Adds KSeF's code and words to `problem`.
    pub fn explain(&self, problem: Problem) -> Problem {
        let code = self.code.map(|code| code.to_string()).or_else(|| self.reason.clone());
        let quoted = problem.quoting(code.unwrap_or_else(|| format!("HTTP {}", self.status)), &self.words);
        Problem { trace_id: self.trace_id.clone(), ..quoted }
    }
}

impl CallError {
    pub fn code(&self) -> Option<i64> {
        match self {
            Self::Refused(refusal) => refusal.code,
            Self::Failed(_) => None,
        }
    }

    pub fn is_status(&self, status: u16) -> bool {
        matches!(self, Self::Refused(refusal) if refusal.status == status)
    }
}

impl From<Halt> for CallError {
    fn from(halt: Halt) -> Self {
        Self::Failed(Failure::Halted(halt))
    }
}

/// What an error means where the caller has no better use for it.
impl From<CallError> for Halt {
    fn from(error: CallError) -> Self {
        match error {
            CallError::Failed(failure) => failure.into(),
            CallError::Refused(refusal) => match refusal.reason.as_deref() {
                None | Some(NOT_YOURS) => problems::unavailable(refusal.explain(problems::call_refused())),
                Some(reason) => Self::Credential {
                    problem: Box::new(refusal.explain(problems::forbidden(reason))),
                    retest: reason != "security-service-blocked",
                },
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(status: u16, body: &'static str) -> Option<KsefError> {
        KsefError::read(&http::Response::builder().status(status).body(body.into()).unwrap())
    }

    #[test]
    fn both_error_formats_give_code_words_and_trace() {
        let old = r#"{"exception":{"serviceCode":"t1","exceptionDetailList":[
            {"exceptionCode":21180,"exceptionDescription":"Nie","details":["bo nie"]}]}}"#;
        let new =
            r#"{"traceId":"t1","new":1,"errors":[{"code":21180,"description":"Nie","details":["bo nie"]}]}"#;
        for body in [old, new] {
            let problem = read(400, body).unwrap().explain(problems::call_refused());
            let said = [problem.network_code, problem.network_message, problem.trace_id].map(Option::unwrap);
            assert_eq!(said, ["21180", "Nie | bo nie", "t1"]);
        }
    }

    #[test]
    fn a_firewall_is_not_ksef() {
        for (status, body) in [(403, "<html>"), (403, r#"{"error":"blocked"}"#), (400, "<html>"), (404, "{}")]
        {
            assert!(read(status, body).is_none(), "{status} {body}");
        }
        let own = read(403, r#"{"reasonCode":"security-service-blocked"}"#).unwrap();
        assert!(matches!(CallError::Refused(own).into(), Halt::Credential { retest: false, .. }));
    }
}
