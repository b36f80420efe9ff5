//! Stored invoices: reading them, deciding about them, blocking them and exporting them.

pub(crate) mod blocking;
mod decisions;
pub(crate) mod export;
mod pdf;
mod queries;
mod related;
pub(crate) mod renumbering;
mod waiting;
mod watch;

pub use self::{
    decisions::{Choices, Decision, Resolution, SeenInvoice},
    export::{Evidence, Export, ExportFormat, document_extension, receipt_extension},
    queries::InvoiceDetail,
    related::Related,
    waiting::{WaitReason, Waiting},
    watch::VerdictWatch,
};
pub(crate) use self::{
    decisions::{MAY_BE_FILED, block_reopened, filing, offline_warnings},
    pdf::Letterhead,
    queries::within,
};
use crate::{Engine, TenantScope};

/// The invoices that a tenant has handed in.
#[derive(Clone, Copy)]
pub struct Invoices<'a> {
    engine: &'a Engine,
    tenant: &'a TenantScope,
}

impl Engine {
    pub fn invoices<'a>(&'a self, tenant: &'a TenantScope) -> Invoices<'a> {
        Invoices { engine: self, tenant }
    }
}
