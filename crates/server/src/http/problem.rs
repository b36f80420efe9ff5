//! Every error, as RFC 9457 problem details.

use std::time::Duration;

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use kwit_core::{Finding, InvoiceId, Problem};
use kwit_engine::Error;
use serde::Serialize;
use utoipa::ToSchema;

pub type Reply<T> = Result<T, ApiError>;

/// Why a request was not carried out, as RFC 9457 has it.
#[derive(Debug, Serialize, ToSchema)]
pub struct ProblemDetails {
    /// Ends in a stable slug, such as `/problems/invalid-invoice`.
    #[serde(rename = "type")]
    kind: String,
    title: String,
    status: u16,
    /// For people. Its words may change.
    detail: String,
    /// With `invalid-invoice`: all that is wrong with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    findings: Option<Vec<Finding>>,
    /// With `duplicate-number`: the invoice that holds the number.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    invoice_id: Option<InvoiceId>,
    /// With `credential-refused` and `lookup-failed`: the network's own words, and what to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    problem: Option<Problem>,
}

/// An error reply: its status, its problem details and its `Retry-After`.
#[derive(Debug)]
pub struct ApiError {
    status: StatusCode,
    details: Box<ProblemDetails>,
    retry_after: Option<Duration>,
}

impl ApiError {
    /// Its status and its words, for a page to show.
    pub fn into_words(self) -> (StatusCode, String) {
        (self.status, self.details.detail)
    }

    pub fn new(status: StatusCode, slug: &str, detail: impl Into<String>) -> Self {
        let mut title = slug.replace('-', " ");
        title.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        let details = ProblemDetails {
            kind: format!("/problems/{slug}"),
            title,
            status: status.as_u16(),
            detail: detail.into(),
            findings: None,
            invoice_id: None,
            problem: None,
        };
        Self { status, details: Box::new(details), retry_after: None }
    }

    /// For a fault in the query or a header.
    pub fn bad_parameter(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid-parameter", detail)
    }

    /// For a body that is JSON, but not what the route takes.
    pub fn bad_field(detail: impl Into<String>) -> Self {
        Error::invalid("invalid-request", detail).into()
    }

    pub fn no_route() -> Self {
        Self::new(StatusCode::NOT_FOUND, "not-found", "There is no such route. /docs lists them.")
    }

    pub fn wrong_method() -> Self {
        let detail = "This route does not take that method. The `Allow` header lists those that it does.";
        Self::new(StatusCode::METHOD_NOT_ALLOWED, "method-not-allowed", detail)
    }

    /// A temporary file could not be used, as when the disk is full.
    pub fn no_room(error: std::io::Error) -> Self {
        tracing::error!(%error, "a temporary file failed");
        let detail = "The server has no room for this now. Make the same request again later.";
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "store-unavailable", detail).retry_after(STORE_REST)
    }

    #[must_use]
    pub fn retry_after(self, wait: Duration) -> Self {
        Self { retry_after: Some(wait), ..self }
    }

    pub fn into_details(self) -> Box<ProblemDetails> {
        self.details
    }
}

const STORE_REST: Duration = Duration::from_secs(5);

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let slug = error.slug();
        let status = match (&error, slug) {
            (_, "payload-too-large") => StatusCode::PAYLOAD_TOO_LARGE,
            (_, "bad-cursor") => StatusCode::BAD_REQUEST,
            (_, "network-unavailable")
            | (
                Error::Busy
                | Error::KeysClosed(_)
                | Error::TooMuchToParse
                | Error::ReviewNeeded(_)
                | Error::LookupFailed(_)
                | Error::Store(_),
                _,
            ) => StatusCode::SERVICE_UNAVAILABLE,
            (Error::NotFound(_), _) => StatusCode::NOT_FOUND,
            (Error::Forbidden(_), _) => StatusCode::FORBIDDEN,
            (Error::DuplicateNumber(_) | Error::Conflict { .. }, _) => StatusCode::CONFLICT,
            (Error::Internal(_), _) => StatusCode::INTERNAL_SERVER_ERROR,
            (
                Error::UnknownClient(_)
                | Error::InvalidInvoice(_)
                | Error::Invalid { .. }
                | Error::CredentialRefused(_),
                _,
            ) => StatusCode::UNPROCESSABLE_ENTITY,
        };
        let detail = match &error {
            Error::Store(_) => {
                tracing::error!(%error, "a request met a failing store");
                "The store is not answering. Make the same request again later.".to_owned()
            }
            Error::Internal(_) => {
                tracing::error!(%error, "a request met a fault in Kwit");
                "Kwit met a fault of its own, and has logged it.".to_owned()
            }
            error => error.to_string(),
        };
        let mut reply = Self::new(status, slug, detail);
        reply.retry_after = match slug {
            "busy" | "receipt-pending" | "document-pending" => Some(Duration::from_secs(1)),
            _ => (status == StatusCode::SERVICE_UNAVAILABLE).then_some(STORE_REST),
        };
        match error {
            Error::InvalidInvoice(findings) => reply.details.findings = Some(findings),
            Error::DuplicateNumber(holder) => reply.details.invoice_id = Some(holder),
            Error::CredentialRefused(problem) | Error::LookupFailed(problem) => {
                reply.details.problem = Some(*problem)
            }
            _ => {}
        }
        reply
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let media_type = [(header::CONTENT_TYPE, HeaderValue::from_static("application/problem+json"))];
        let mut response = (self.status, media_type, Json(self.details)).into_response();
        let headers = response.headers_mut();
        if let Some(wait) = self.retry_after {
            let seconds = wait.as_secs() + u64::from(wait.subsec_nanos() > 0);
            headers.insert(header::RETRY_AFTER, seconds.max(1).into());
        }
        if self.status == StatusCode::UNAUTHORIZED {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
