//! Why a request was not carried out, as a page says it.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use kwit_engine::Error;
use maud::{Markup, html};

use super::{Screen, findings, problem, prose};
use crate::{console::HOME, http::ApiError};

pub(in crate::console) struct Failure {
    pub(super) status: StatusCode,
    pub explanation: Markup,
}

impl Failure {
    pub fn new(status: StatusCode, message: impl AsRef<str>) -> Self {
        Self { status, explanation: html! { p { (prose(message.as_ref())) } } }
    }

    pub fn invalid(message: impl AsRef<str>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let refused = |explanation| Self { status: StatusCode::UNPROCESSABLE_ENTITY, explanation };
        let status = match &error {
            Error::CredentialRefused(why) => return refused(problem(why)),
            Error::InvalidInvoice(faults) => return refused(findings(faults)),
            Error::DuplicateNumber(other) => {
                return refused(html! { p {
                    "The seller has used this number already, for "
                    a href={ "/console/invoices/" (other) } { "an invoice with other content" } "."
                } });
            }
            Error::Store(_) | Error::Internal(_) => {
                tracing::error!(%error, "a console request failed");
                let message =
                    "Kwit could not finish that. Try again in a moment; the server's log has the cause.";
                return Self::new(StatusCode::SERVICE_UNAVAILABLE, message);
            }
            Error::Busy | Error::KeysClosed(_) | Error::TooMuchToParse | Error::ReviewNeeded(_) => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            Error::NotFound(_) => StatusCode::NOT_FOUND,
            Error::Forbidden(_) => StatusCode::FORBIDDEN,
            Error::Conflict { .. } => StatusCode::CONFLICT,
            _ => StatusCode::BAD_REQUEST,
        };
        Self::new(status, error.to_string())
    }
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        let (status, message) = error.into_words();
        Self::new(status, message)
    }
}

impl From<Failure> for Screen {
    fn from(failure: Failure) -> Self {
        let title = match failure.status {
            StatusCode::NOT_FOUND => "Not found",
            StatusCode::FORBIDDEN => "Not allowed",
            _ => "That did not work",
        };
        Screen::new(title, html! { p { a href=(HOME) { "Back to the start" } } }).after(failure)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        Screen::from(self).into_response()
    }
}
