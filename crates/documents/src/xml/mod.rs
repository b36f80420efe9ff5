//! XML as such, with no knowledge of invoices: decoding, mending and strict reading.

mod reader;
mod saved;
mod syntax;

pub(crate) use reader::{Event, MAX_ATTRIBUTES, Reader};
pub(crate) use saved::Saved;
pub use saved::decode_xml;
pub(crate) use syntax::{collapse, is_blank, is_char, is_space};
