//! Reading, checking and writing the invoice formats that Kwit delivers.

mod en16931;
mod fa3;
mod intake;
mod model;
mod report;
mod shown;
mod structure;
mod xml;

pub use en16931::{
    BadLeitwegId, Identifier, Routing, RoutingParty, Syntax, Unroutable, check_leitweg_id,
    has_embedded_invoice, is_pdf, routing,
};
pub use fa3::skim_fa;
pub use intake::{Document, Reading, read_xml};
pub use model::{
    Draft, IntakeOptions, Original, OriginalRef, RenderContext, Route, SellerDefaults, example_json,
    json_schema,
};
pub use xml::decode_xml;
