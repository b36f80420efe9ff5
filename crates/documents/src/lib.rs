//! Reading, checking and writing the invoice formats that Kwit delivers.

mod account;
mod addressee;
pub mod books;
mod content;
mod en16931;
mod fa3;
mod format;
mod intake;
mod model;
mod rates;
pub mod received;
mod report;
mod sale;
mod shown;
mod structure;
mod tax_id;
mod xml;

pub use addressee::Addressee;
pub use content::{Account, Address, Content, InvoiceContent, Line, Party, read_figures};
pub use en16931::{
    BadLeitwegId, Identifier, Routing, RoutingParty, Syntax, Unroutable, check_leitweg_id, embedded_invoice,
    has_embedded_invoice, is_pdf, routing,
    write::{FiledAs, mark_as_filed},
};
pub use fa3::{BadKsefNumber, KsefNumber, skim_fa};
pub use intake::{Document, Reading, read_xml};
pub use model::{
    Draft, IntakeOptions, InvoiceType, NOTHING_TO_CANCEL, Original, OriginalRef, OutputFormat, Outputs,
    RenderContext, Role, Route, SellerDefaults, example_json, json_schema,
};
pub use sale::{Balance, Filed, Held, Relation, Sale};
pub use tax_id::{read_cif, read_internal_id, read_listed_id, read_nip, read_seller_id, read_siren};
pub use xml::decode_xml;

/// The largest document that Kwit writes, which is what the smallest channel for UBL takes. Whatever reads
/// documents must take this much.
pub const MAX_WRITTEN_BYTES: usize = 10_000_000;
