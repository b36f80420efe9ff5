//! Paying purchases. `documents` reads the inbox for the engine, which works out the `list`. `identifiers`
//! has the requests for collective identifiers.

mod documents;
mod identifiers;
mod list;

pub use self::{
    documents::PayableDocument,
    identifiers::{IdentifiedInvoice, IdentifierRequest, PaymentIdentifier},
    list::{Payment, PaymentCounts, PaymentFilter, PaymentState, Transfer, VatTransfer},
};
