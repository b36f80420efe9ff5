//! Reading, checking and writing the invoice formats that Kwit delivers.

mod fa3;
mod intake;
mod report;
mod xml;

pub use intake::{Document, Reading, read_xml};
