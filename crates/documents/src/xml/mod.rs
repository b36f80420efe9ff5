//! XML as such, with no knowledge of invoices: decoding, mending and strict reading.

mod reader;
mod saved;
mod syntax;

pub(crate) use reader::{Event, Fault, Reader, Tag};
pub(crate) use saved::{Mends, Saved};
pub(crate) use syntax::{collapse, is_char};
