//! Which operation a request asks for.

use serde::{Deserialize, Serialize};

use crate::Network;
use crate::simulator::OwnRoute;
use crate::wire::Incoming;

pub(super) const PREFIX: &str = "/nbp/api/exchangerates/rates/a/";

impl Network {
    pub const NBP: Self = Self("nbp");
}

/// The routes of the National Bank of Poland.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NbpRoute {
    ExchangeRates,
}

impl OwnRoute for NbpRoute {
    const NETWORKS: &[Network] = &[Network::NBP];

    fn is_write(self) -> bool {
        false
    }
}

pub(super) fn resolve(request: &Incoming) -> Option<NbpRoute> {
    (request.method == "GET" && request.path.starts_with(PREFIX)).then_some(NbpRoute::ExchangeRates)
}
