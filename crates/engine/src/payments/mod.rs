//! Paying purchases.
//!
//! What is owed is worked out in three pure steps: `copies` counts each invoice once, `netting` sets
//! corrections against their originals, and `instruction` says how to pay what is left. `list` keeps the
//! result in the store. `marks` records what has been paid, `identifiers` joins several purchases in one
//! transfer, and `statement` leads a seller from a transfer's title back to its invoices.

mod copies;
mod identifiers;
mod instruction;
mod list;
mod marks;
mod netting;
mod network;
mod statement;
mod table;
mod transfer;

pub(crate) use self::marks::{mark, set_paid};
pub use self::{
    list::PaymentList,
    marks::{BulkMarks, Marked},
    statement::QuotedInvoice,
};
use crate::{Engine, TenantScope};

/// What a tenant owes for its purchases.
#[derive(Clone, Copy)]
pub struct Payments<'a> {
    engine: &'a Engine,
    tenant: &'a TenantScope,
}

impl Engine {
    pub fn payments<'a>(&'a self, tenant: &'a TenantScope) -> Payments<'a> {
        Payments { engine: self, tenant }
    }
}
