//! As much of Stripe as filing its invoices takes: one account, whose objects are put in whole
//! through the control route and served in the shape in which they came.

mod handler;
mod objects;

pub(crate) use handler::{Handler, resolve};
pub use objects::StripeEvent;
pub(crate) use objects::put;
