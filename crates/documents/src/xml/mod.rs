//! XML as such, with no knowledge of invoices: decoding, mending and strict reading.

mod decoded;
mod reader;
mod syntax;

pub(crate) use decoded::DecodedXml;
pub use decoded::decode_xml;
pub(crate) use reader::{Event, MAX_ATTRIBUTES, Reader};
pub(crate) use syntax::{collapse, is_blank, is_char, is_space};
