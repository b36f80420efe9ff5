//! Which operation a request asks for.

use serde::{Deserialize, Serialize};

use crate::Network;
use crate::simulator::OwnRoute;
use crate::wire::Incoming;

impl Network {
    pub const ANAF: Self = Self("anaf");
}

/// The routes of RO e-Factura.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AnafRoute {
    AnafAuthorize,
    AnafToken,
    /// For businesses and for consumers.
    AnafUpload,
    AnafStatus,
    AnafDownload,
    AnafList,
    AnafPagedList,
}

impl OwnRoute for AnafRoute {
    const NETWORKS: &[Network] = &[Network::ANAF];

    fn is_write(self) -> bool {
        self == Self::AnafUpload
    }
}

pub(super) fn resolve(request: &Incoming) -> Option<AnafRoute> {
    Some(match (request.method.as_str(), request.path.strip_prefix("/anaf/")?) {
        ("GET", "oauth/authorize") => AnafRoute::AnafAuthorize,
        ("POST", "oauth/token") => AnafRoute::AnafToken,
        ("POST", "FCTEL/rest/upload" | "FCTEL/rest/uploadb2c") => AnafRoute::AnafUpload,
        ("GET", "FCTEL/rest/stareMesaj") => AnafRoute::AnafStatus,
        ("GET", "FCTEL/rest/descarcare") => AnafRoute::AnafDownload,
        ("GET", "FCTEL/rest/listaMesajeFactura") => AnafRoute::AnafList,
        ("GET", "FCTEL/rest/listaMesajePaginatieFactura") => AnafRoute::AnafPagedList,
        _ => return None,
    })
}
