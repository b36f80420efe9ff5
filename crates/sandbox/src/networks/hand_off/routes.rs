//! Which operation a request asks for.

use serde::{Deserialize, Serialize};

use crate::Network;
use crate::simulator::OwnRoute;
use crate::wire::Incoming;

impl Network {
    pub const PEPPYRUS: Self = Self("peppyrus");
    pub const PHOSS: Self = Self("phoss");
}

/// The routes of Peppyrus and phoss AP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HandOffRoute {
    PeppyrusOrganization,
    PeppyrusSend,
    PeppyrusMessage,
    PeppyrusList,
    PeppyrusReport,
    /// The list of the folder `INBOX`.
    PeppyrusInbox,
    PeppyrusConfirm,
    PhossInbound,
    PhossSubmit,
    PhossStatus,
    PhossManagement,
}

impl OwnRoute for HandOffRoute {
    const NETWORKS: &[Network] = &[Network::PEPPYRUS, Network::PHOSS];

    fn is_write(self) -> bool {
        matches!(self, Self::PeppyrusSend | Self::PhossSubmit)
    }

    fn network(self) -> Network {
        match self {
            Self::PhossSubmit | Self::PhossStatus | Self::PhossManagement | Self::PhossInbound => {
                Network::PHOSS
            }
            _ => Network::PEPPYRUS,
        }
    }
}

pub(super) fn resolve(request: &Incoming) -> Option<HandOffRoute> {
    let segments: Vec<&str> = request.path.split('/').skip(1).collect();
    Some(match (request.method.as_str(), segments.as_slice()) {
        ("POST", ["phoss", "api", "outbound", "submit", _, _, _, _, _]) => HandOffRoute::PhossSubmit,
        ("GET", ["phoss", "api", "outbound", "status", _]) => HandOffRoute::PhossStatus,
        ("GET", ["phoss", "management", "status"]) => HandOffRoute::PhossManagement,
        ("GET", ["peppyrus", "v1", "organization", "info"]) => HandOffRoute::PeppyrusOrganization,
        ("POST", ["peppyrus", "v1", "message"]) => HandOffRoute::PeppyrusSend,
        ("GET", ["phoss", "api", "inbound", "in-processing"]) => HandOffRoute::PhossInbound,
        ("PATCH", ["peppyrus", "v1", "message", _, "confirm"]) => HandOffRoute::PeppyrusConfirm,
        ("GET", ["peppyrus", "v1", "message", "list"])
            if request.parameter("folder").as_deref() == Some("INBOX") =>
        {
            HandOffRoute::PeppyrusInbox
        }
        ("GET", ["peppyrus", "v1", "message", "list"]) => HandOffRoute::PeppyrusList,
        ("GET", ["peppyrus", "v1", "message", _]) => HandOffRoute::PeppyrusMessage,
        ("GET", ["peppyrus", "v1", "message", _, "report"]) => HandOffRoute::PeppyrusReport,
        _ => return None,
    })
}
