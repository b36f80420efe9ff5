//! Why a request was not carried out.

use kwit_core::{ClientId, Finding, InvoiceId, Problem};

use crate::ClosedKey;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message is for the caller, except those of `Store` and `Internal`, which are for the log.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// Also what another client's object looks like.
    #[error("There is no such {0}.")]
    NotFound(&'static str),
    #[error("{0}")]
    Forbidden(&'static str),
    #[error("There is no client `{0}`. Create it first, or check the spelling.")]
    UnknownClient(ClientId),
    #[error("The invoice is not valid.")]
    InvalidInvoice(Vec<Finding>),
    #[error("Invoice {0} has the same seller, type and number, and other content.")]
    DuplicateNumber(InvoiceId),
    /// The request itself is wrong.
    #[error("{message}")]
    Invalid { slug: &'static str, message: String },
    /// The request does not suit the object's present state.
    #[error("{message}")]
    Conflict { slug: &'static str, message: String },
    #[error("{}", .0.message)]
    CredentialRefused(Box<Problem>),
    /// A directory gave no answer that can be believed.
    #[error("{} {}", .0.message, .0.next_step)]
    LookupFailed(Box<Problem>),
    #[error("Every validator is busy. Try again in a moment.")]
    Busy,
    /// A transaction needs these keys opened. The engine does that and runs it again.
    #[error("The credential kept changing. Try again in a moment.")]
    KeysClosed(Vec<ClosedKey>),
    /// A transaction has parsed all that it may. The engine does the rest outside it.
    #[error("The invoices that this one refers to are being read. Try again in a moment.")]
    TooMuchToParse,
    /// The same, while it reviewed this correction that has no document yet.
    #[error("The invoices that this one refers to are being read. Try again in a moment.")]
    ReviewNeeded(Box<kwit_store::InvoiceRecord>),
    #[error(transparent)]
    Store(kwit_store::Error),
    #[error("{0}")]
    Internal(&'static str),
}

impl Error {
    pub fn invalid(slug: &'static str, message: impl Into<String>) -> Self {
        Self::Invalid { slug, message: message.into() }
    }

    pub fn conflict(slug: &'static str, message: impl Into<String>) -> Self {
        Self::Conflict { slug, message: message.into() }
    }

    /// The stable name that programs match on.
    pub fn slug(&self) -> &'static str {
        match self {
            Self::NotFound(_) => "not-found",
            Self::Forbidden(_) => "forbidden",
            Self::UnknownClient(_) => "unknown-client",
            Self::InvalidInvoice(_) => "invalid-invoice",
            Self::DuplicateNumber(_) => "duplicate-number",
            Self::Invalid { slug, .. } | Self::Conflict { slug, .. } => slug,
            Self::CredentialRefused(_) => "credential-refused",
            Self::LookupFailed(_) => "lookup-failed",
            Self::Busy | Self::KeysClosed(_) | Self::TooMuchToParse | Self::ReviewNeeded(_) => "busy",
            Self::Store(_) => "store-unavailable",
            Self::Internal(_) => "internal-error",
        }
    }

    /// Whether it says nothing about the request, which may be made again as it is.
    pub fn is_ours(&self) -> bool {
        self.is_slow_work() || matches!(self, Self::Busy | Self::Store(_) | Self::Internal(_))
    }

    /// Whether it asks for work to be done outside the transaction.
    pub(crate) fn is_slow_work(&self) -> bool {
        matches!(self, Self::KeysClosed(_) | Self::TooMuchToParse | Self::ReviewNeeded(_))
    }
}

impl From<kwit_store::Error> for Error {
    fn from(error: kwit_store::Error) -> Self {
        match error {
            kwit_store::Error::BadCursor => {
                Self::invalid("bad-cursor", "The cursor is not one that this list gave out.")
            }
            kwit_store::Error::ClientErased => crate::leaving::client_erased(),
            error => Self::Store(error),
        }
    }
}
