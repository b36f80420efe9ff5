//! Which operation a request asks for.

use serde::{Deserialize, Serialize};

use crate::Network;
use crate::simulator::OwnRoute;
use crate::wire::Incoming;

impl Network {
    pub const FR_PA: Self = Self("fr_pa");
}

/// The routes of the French platform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FrPaRoute {
    FlowToken,
    FlowHealth,
    FlowUpload,
    FlowSearch,
    FlowMetadata,
    /// The file itself: an invoice or a lifecycle message.
    FlowDownload,
}

impl OwnRoute for FrPaRoute {
    const NETWORKS: &[Network] = &[Network::FR_PA];

    fn is_write(self) -> bool {
        self == Self::FlowUpload
    }
}

pub(super) fn resolve(request: &Incoming) -> Option<FrPaRoute> {
    let segments: Vec<&str> = request.path.strip_prefix("/fr-pa/")?.split('/').collect();
    Some(match (request.method.as_str(), segments.as_slice()) {
        ("POST", ["oauth2", "token"]) => FrPaRoute::FlowToken,
        ("GET", ["afnor-flow", "v1", "healthcheck"]) => FrPaRoute::FlowHealth,
        ("POST", ["afnor-flow", "v1", "flows"]) => FrPaRoute::FlowUpload,
        ("POST", ["afnor-flow", "v1", "flows", "search"]) => FrPaRoute::FlowSearch,
        ("GET", ["afnor-flow", "v1", "flows", _]) => match request.parameter("docType").as_deref() {
            None | Some("Metadata") => FrPaRoute::FlowMetadata,
            Some(_) => FrPaRoute::FlowDownload,
        },
        _ => return None,
    })
}
