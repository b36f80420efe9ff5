//! One identifier that stands for several invoices in the title of a transfer.

use std::ops::RangeInclusive;

use async_trait::async_trait;

use super::{Account, Grant, Halt, Meter};
use crate::{Amount, Problem, TaxId};

/// A network that makes such identifiers. It detects no repeated request, so the engine looks before it asks.
#[async_trait]
pub trait CollectiveIdentifiers: Send + Sync {
    /// How many invoices one identifier covers.
    fn sizes(&self) -> RangeInclusive<usize>;

    /// An identifier that the account's taxpayer has made for exactly these invoices and amounts. It leaves
    /// the account logged in.
    async fn find(&self, account: Account<'_>, invoices: &[CoveredInvoice]) -> Result<Option<String>, Halt>;

    /// The quota that [`CollectiveIdentifiers::create`] needs a grant of.
    fn meter(&self, account: Account<'_>) -> Result<Meter, Halt>;

    /// Makes the one call that makes an identifier, at once or not at all.
    async fn create(&self, account: Account<'_>, invoices: &[CoveredInvoice], grant: Grant) -> Creation;

    /// The network's numbers and identifiers in a title, as a bank statement shows it. It calls no one.
    fn mentions(&self, title: &str) -> Vec<Mention>;

    /// What an identifier covers. Empty if the network does not know it.
    async fn contents(&self, account: Account<'_>, identifier: &str) -> Result<Vec<CoveredInvoice>, Halt>;
}

/// One invoice of an identifier.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct CoveredInvoice {
    pub network_id: String,
    /// What is paid for it, and the currency. Other software may leave that out.
    pub payment: Option<(Amount, String)>,
}

/// How a request for an identifier ended.
#[derive(Debug)]
pub enum Creation {
    Made(String),
    /// The network said no, and would again.
    Refused(Problem),
    /// The call had no effect.
    NotMade(Halt),
    /// It may have been made, or may yet be.
    Unknown(Problem),
}

/// An invoice's number or an identifier, found in a title.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mention {
    pub id: String,
    pub seller: TaxId,
    pub is_identifier: bool,
}
