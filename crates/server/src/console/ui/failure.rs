//! Why a request was not carried out, as a page says it.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use kwit_engine::Error;
use maud::{Markup, html};

use super::{Screen, findings, problem, prose, sentence};
use crate::{console::HOME, http::ApiError};

pub(in crate::console) struct Failure {
    pub(super) status: StatusCode,
    pub explanation: Markup,
}

impl Failure {
    pub fn new(status: StatusCode, message: impl AsRef<str>) -> Self {
        Self { status, explanation: html! { p { (sentence(message.as_ref())) } } }
    }

    /// With one of the engine's messages.
    fn quoting(status: StatusCode, message: &str) -> Self {
        Self { status, explanation: html! { p { (prose(message)) } } }
    }

    pub fn is_invalid(&self) -> bool {
        self.status == StatusCode::BAD_REQUEST
    }

    pub fn explained_by(self, explanation: Markup) -> Self {
        Self { explanation, ..self }
    }

    pub fn explained(explanation: Markup) -> Self {
        Self { status: StatusCode::BAD_REQUEST, explanation }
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
            Error::Store(_) | Error::Internal(_) => {
                tracing::error!(%error, "a console request failed");
                let message =
                    t!("Kwit could not finish that. Try again in a moment; the server's log has the cause.");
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
        Self::quoting(status, &error.to_string())
    }
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        let (status, message) = error.into_words();
        Self::quoting(status, &message)
    }
}

impl From<Failure> for Screen {
    fn from(failure: Failure) -> Self {
        let title = match failure.status {
            StatusCode::NOT_FOUND => t!("Not found"),
            StatusCode::FORBIDDEN => t!("Not allowed"),
            _ => t!("That did not work"),
        };
        Screen::new(title, html! { p { a href=(HOME) { (t!("Back to the start")) } } }).after(failure)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        Screen::from(self).into_response()
    }
}
