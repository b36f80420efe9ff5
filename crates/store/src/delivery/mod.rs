//! What the workers need to get invoices through a network: accounts and their leases, the queue,
//! shipments with their attempts, and what the network says afterwards.

mod accounts;
mod lifecycle;
mod queue;
mod response_cache;
mod restores;
mod shipments;

pub use self::{
    accounts::{AccountKey, AccountName, AccountRecord, Lease},
    lifecycle::{Feed, NoticeKey, WaitingNotice},
    shipments::{Attempt, ShipmentKey, ShipmentRecord},
};
