//! Kwit's connectors and the transport that meters their calls.
//!
//! Each network has a folder, with the description of its channels in `spec.rs` and its addresses
//! and settings in `settings.rs`. A connector builds requests and reads replies. The [`Transport`]
//! asks the limiter, times the call out and classifies its end, and a [`Wire`](kwit_outbound::Wire) carries the bytes.

mod anaf;
mod collecting;
mod credential_values;
mod fr_pa;
mod ksef;
mod mail;
mod oauth;
mod offload;
mod peppol;
mod registry;
mod saved;
mod settings_reader;
mod signer;
#[cfg(test)]
mod tests;
mod transport;

pub use anaf::AnafSettings;
pub use fr_pa::FrPaSettings;
pub use mail::{AllowedRecipients, Dial, DialError, MailSettings, MailStream, TcpDial};
pub use peppol::{PeppolSandboxKeys, PeppolSettings, ReportingItem};
pub use registry::{Connections, Links, NetworkSettings, specs};
pub use settings_reader::{SandboxAccess, SettingsReader, on_loopback};
pub use transport::Transport;

/// Every network, in the order in which the console and the command line show their channels. The
/// first channel is the default one for a new credential.
const NETWORKS: &[registry::Network] = &[ksef::NETWORK, fr_pa::NETWORK, anaf::NETWORK, peppol::NETWORK];
