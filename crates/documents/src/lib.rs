//! Reading, checking and writing the invoice formats that Kwit delivers.

mod fa3;
mod intake;
mod model;
mod report;
mod structure;
mod xml;

pub use intake::{Document, Reading, read_xml};
pub use model::{
    Draft, IntakeOptions, Original, OriginalRef, RenderContext, Route, SellerDefaults, example_json,
    json_schema,
};
