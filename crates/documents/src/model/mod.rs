//! The JSON invoice: one model for every channel, along EN 16931, with sections for Poland and France.
//!
//! `json` reads it, `rules` and `sums` check it and work out its amounts, and a format's writer
//! does the rest. Field names and words here are public, and stay.

#[macro_use]
mod json;

mod copy;
mod defaults;
mod draft;
mod earlier;
mod example;
mod france;
mod inherit;
mod invoice;
mod line;
mod options;
mod originals;
mod outputs;
mod party;
mod payment;
mod poland;
mod report;
mod rules;
mod sums;
mod tax_number;
mod vat;
mod xml;

pub(crate) use self::{
    copy::CopyDetails,
    earlier::{Advance, AdvanceInvoice, Correction, Effective, RatePart, Reference},
    france::France,
    invoice::{Attribute, Invoice, Prices, VatRounding},
    json::{Field, Identifier, Text},
    line::{Allowance, Line},
    originals::Originals,
    party::{Address, Buyer, FormerParty, Seller, ThirdParty},
    payment::{Account, Payment, PaymentMethod},
    poland::{Poland, PolandLine, PolandSeller, PolandThirdParty, PolishRate},
    report::{JsonReport, field_name},
    sums::{Breakdown, Item, Row, State, Sum, Sums},
    tax_number::{Registration, TaxNumber, is_member_prefix, plain as plain_tax_number},
    vat::{Exemption, ExemptionBasis, MarginScheme, Vat, VatRate},
    xml::Xml,
};
pub use self::{
    defaults::SellerDefaults,
    draft::{Draft, NOTHING_TO_CANCEL, RenderContext, json_schema},
    example::example_json,
    invoice::InvoiceType,
    options::{IntakeOptions, OutputFormat, Route},
    originals::{Original, OriginalRef},
    outputs::Outputs,
    party::Role,
};
