//! Kwit's outgoing HTTP. Connectors, sources and webhooks all call through a [`Wire`], so the rules
//! about addresses, redirects, proxies and sizes are written once.

mod address;
mod pinned_proxy;
mod retry_after;
mod tls;
mod wire;

pub use address::{AddressPolicy, is_public, names_private_address};
pub use reqwest::Url;
pub use retry_after::{parse_retry_after, retry_after};
pub use tls::{has_certificates, tls_config, trusted_roots};
pub use wire::{HttpWire, SignedReply, Wire, WireError};
