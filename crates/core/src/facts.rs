//! The few things that delivery needs to know about a document, whatever its format.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Amount, Channel, Figures, TaxId};

/// The key fields of a valid document.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Facts {
    pub channel: Channel,
    /// With white space collapsed, as the network compares it.
    pub number: String,
    /// The format's own word for the kind of invoice, such as `VAT` or `KOR`.
    pub kind: String,
    pub issue_date: Date,
    pub seller: TaxId,
    pub seller_name: Option<String>,
    pub buyer: Party,
    pub currency: String,
    pub total: Amount,
    pub figures: Figures,
    pub corrects: Vec<Corrected>,
    pub has_attachment: bool,
}

/// A seller or buyer. A consumer may have neither field.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Party {
    pub tax_id: Option<TaxId>,
    pub name: Option<String>,
}

/// An earlier invoice that this one corrects.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Corrected {
    pub number: String,
    pub issue_date: Option<Date>,
    /// Null for an invoice that was issued outside the network, or has no number there yet.
    pub network_id: Option<String>,
}
