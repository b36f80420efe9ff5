//! What the workers need to get invoices through a network: accounts and their leases, the queue,
//! shipments with their attempts, and what the network says afterwards.

mod accounts;
mod attempts;
mod claims;
mod lifecycle;
mod queue;
mod response_cache;
mod restores;
mod shipments;
mod together;

pub(crate) use self::queue::IS_READY;
pub use self::{
    accounts::{AccountKey, AccountName, AccountRecord, Lease},
    attempts::Attempt,
    claims::{Claimable, Schedule},
    lifecycle::{Feed, InvoiceWithStatus, NoticeKey, WaitingNotice},
    queue::Picked,
    shipments::{ShipmentKey, ShipmentRecord},
};
