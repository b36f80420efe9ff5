//! Kwit's connectors and the transport that meters their calls.
//!
//! A connector builds requests and reads replies. The [`Transport`] asks the limiter, times the
//! call out and classifies its end, and a [`Wire`] carries the bytes.

mod anaf;
mod fr_pa;
mod ksef;
mod offload;
mod peppol;
mod saved;
mod signer;
mod transport;

pub use anaf::{Anaf, AnafSettings};
pub use fr_pa::{FrPa, FrPaSettings};
pub use ksef::{Ksef, Latarnia};
pub use kwit_outbound::{HttpWire, Reach, Wire, WireError};
pub use peppol::{
    As4, As4Settings, Authorities, Dial, DialError, Directory, DirectorySettings, Line, NameServer, Peppol,
    RouteSettings, TcpDial,
};
pub use transport::Transport;
