//! Which operation a request asks for.

use serde::{Deserialize, Serialize};

use crate::Network;
use crate::simulator::OwnRoute;
use crate::wire::Incoming;

impl Network {
    pub const PEPPOL: Self = Self("peppol");
}

/// The routes of Peppol's DNS, SMP and access point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PeppolRoute {
    /// A question to Peppol's DNS.
    Sml,
    SmpGroup,
    SmpService,
    /// A GET of the access point's address.
    As4Probe,
    As4Message,
    PeppolCertificate,
    RevocationList,
}

impl OwnRoute for PeppolRoute {
    const NETWORKS: &[Network] = &[Network::PEPPOL];

    fn is_write(self) -> bool {
        self == Self::As4Message
    }
}

pub(super) fn resolve(request: &Incoming) -> Option<PeppolRoute> {
    let segments: Vec<&str> = request.path.strip_prefix("/peppol/")?.split('/').collect();
    Some(match (request.method.as_str(), segments.as_slice()) {
        ("POST", ["dns-query"]) => PeppolRoute::Sml,
        ("GET", ["smp", _]) => PeppolRoute::SmpGroup,
        ("GET", ["smp", _, "services", _]) => PeppolRoute::SmpService,
        ("GET", ["as4"]) => PeppolRoute::As4Probe,
        ("POST", ["as4"]) => PeppolRoute::As4Message,
        ("GET", ["smp-ca.pem" | "ap-ca.pem" | "sender.pem"]) => PeppolRoute::PeppolCertificate,
        ("GET", ["smp-ca.crl" | "ap-ca.crl"]) => PeppolRoute::RevocationList,
        _ => return None,
    })
}
