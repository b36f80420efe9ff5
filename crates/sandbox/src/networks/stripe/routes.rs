//! Which operation a request asks for.

use serde::{Deserialize, Serialize};

use crate::Network;
use crate::simulator::OwnRoute;
use crate::wire::Incoming;

pub(super) const PREFIX: &str = "/stripe/v1/";

impl Network {
    pub const STRIPE: Self = Self("stripe");
}

/// The routes of Stripe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StripeRoute {
    StripeList,
    /// An invoice or a credit note.
    StripeDocument,
    StripeLines,
    StripeTaxRate,
    StripeCustomer,
    StripeUpdate,
}

impl OwnRoute for StripeRoute {
    const NETWORKS: &[Network] = &[Network::STRIPE];

    fn is_write(self) -> bool {
        false
    }
}

pub(super) fn resolve(request: &Incoming) -> Option<StripeRoute> {
    let segments: Vec<&str> = request.path.strip_prefix(PREFIX)?.split('/').collect();
    Some(match (request.method.as_str(), segments.as_slice()) {
        ("GET", ["invoices" | "credit_notes" | "tax_rates" | "customers" | "events"]) => {
            StripeRoute::StripeList
        }
        ("GET", ["invoices" | "credit_notes", _]) => StripeRoute::StripeDocument,
        ("GET", ["customers", _]) => StripeRoute::StripeCustomer,
        ("GET", ["invoices" | "credit_notes", _, "lines"]) => StripeRoute::StripeLines,
        ("GET", ["tax_rates", _]) => StripeRoute::StripeTaxRate,
        ("POST", ["invoices" | "credit_notes", _]) => StripeRoute::StripeUpdate,
        _ => return None,
    })
}
