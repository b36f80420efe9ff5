//! Reading JSON into the model.
//!
//! Serde's derived readers stop at the first fault and pass numbers through `f64`. So `serde_json`
//! only splits the text into raw values here, and each type reads its own through [`Field`].

#[macro_use]
mod field;

mod date;
mod number;
mod reader;
mod schema;
mod source;
mod text;

pub(crate) use field::{Field, Record, Scalar, word};
pub(crate) use number::{ExchangeRate, LIMIT, Money, Percent, Price, Quantity};
pub(crate) use reader::{Members, Reader};
pub(crate) use schema::{Definitions, Properties};
pub(crate) use source::JsonSource;
pub(crate) use text::{Code, Country, Currency, Identifier, Paragraph, Text};
