//! What a network's folder implements, and all that the rest of the sandbox knows about it.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;
use crate::faults::ActiveFaults;
use crate::moment::Moment;
use crate::store::Tx;
use crate::wire::{Incoming, Reply};
use crate::{Network, Throttle};

/// A simulated network. Each sandbox makes one with `Default`. Its state belongs in its tables,
/// which other processes share, so the value itself may only keep a cache.
pub(crate) trait Simulator: Send + Sync {
    /// The SQL that creates its tables. It runs whenever a state file is opened, so that a file
    /// from before the network was added gains them; each statement needs `IF NOT EXISTS`.
    fn schema(&self) -> &'static str {
        ""
    }

    /// A handler for the request, or `None` if the request is for none of this network's routes.
    /// It must not act on the request yet, since a fault may keep the request from arriving.
    fn handler<'a>(
        &'a self,
        tx: &'a Tx<'a>,
        now: Moment,
        request: &'a Incoming,
    ) -> Result<Option<BoxedHandler<'a>>>;

    /// Takes in one copy of a [`Supply`](crate::Supply), if `network` is one of this folder's.
    fn supply(&self, _tx: &Tx, _network: Network, _at: Moment, _document: &[u8]) -> Option<Result<()>> {
        None
    }

    /// Answers the control route `/sandbox/{path}`, if it is one of this network's.
    fn control(&self, _tx: &Tx, _now: Moment, _path: &str, _request: &Incoming) -> Result<Option<Reply>> {
        Ok(None)
    }
}

pub(crate) type BoxedHandler<'a> = Box<dyn RequestHandler + 'a>;

/// Handles one request to a network.
pub(crate) trait RequestHandler {
    /// The faults that can fire on this request. Its `context` and `invoice_number` must be set.
    fn faults(&mut self) -> &mut ActiveFaults;

    /// Acts on the request. `reply_arrives` is false if a fault will lose, delay or replace the reply.
    fn answer(&mut self, reply_arrives: bool) -> Result<Reply>;

    /// The network's error reply for [`Effect::Exception`](crate::Effect::Exception).
    fn exception(&self, code: u32) -> Result<Reply>;

    /// Why the request was throttled, if `answer` throttled it.
    fn throttle(&self) -> Option<Throttle> {
        None
    }

    /// The name of the rate limit that the request counts against, if the network has several.
    fn limit_group(&self) -> Option<String> {
        None
    }
}

/// The enum of a network's routes. Their names in JSON must be unique among all networks.
pub(crate) trait OwnRoute: Copy + Serialize + DeserializeOwned {
    /// The values of a fault's `network` that select these routes. Most folders have one.
    const NETWORKS: &[Network];

    /// A folder with several networks overrides this.
    fn network(self) -> Network {
        Self::NETWORKS[0]
    }

    /// Whether the route hands a document over, or opens, fills or closes a session.
    fn is_write(self) -> bool;

    /// Whether the route is part of a feed that announces outages. Such a feed stays up when its
    /// network is down, so a fault reaches it only by naming the route.
    fn is_outage_feed(self) -> bool {
        false
    }
}

/// The enum of the effects that only this network has.
pub(crate) trait OwnEffect: Serialize + DeserializeOwned {
    /// With a key, the JSON is `{"key": "effect"}`. Without one it is `"effect"` alone, and the
    /// effects' names must then be unique among all networks.
    const JSON_KEY: Option<&str>;

    /// Why the effect's parameters are refused, if they are.
    fn validation_error(&self) -> Option<&'static str> {
        None
    }

    /// Whether the effect changes the network for all calls, so that a fault may not restrict it
    /// to a route or an invoice.
    fn applies_to_every_call(&self) -> bool {
        false
    }
}

/// The ledger's entry for one document that the network took in.
pub(crate) trait LedgerRow: Sized {
    /// All rows, oldest first.
    fn read_all(tx: &Tx) -> Result<Vec<Self>>;

    /// How many rows there are, and how many of those documents were accepted or delivered.
    fn count(tx: &Tx) -> Result<(u32, u32)>;
}
