//! Invoices that suppliers' own software has sent, now or in the past, for their buyer to fetch.

use jiff::SignedDuration;

use crate::Network;
use crate::error::{Error, Result};
use crate::moment::Moment;
use crate::simulator::Simulator;
use crate::store::Tx;
use crate::wire::Incoming;

const MOST: u32 = 100_000;

/// Copies of one document. They go to the buyer that it names, and no quota is spent.
#[derive(Clone, Debug)]
pub struct Supply {
    /// Each copy has its place, from 1, wherever this has `{n}`. For the mailbox it may be a whole mail.
    pub document: String,
    /// `ksef`, `anaf`, `fr_pa`, `peppyrus`, `phoss` or `imap`.
    pub network: Network,
    pub count: u32,
    /// When the first was sent.
    pub ago: SignedDuration,
    /// From each to the next.
    pub every: SignedDuration,
}

impl Supply {
    /// One copy, filed at KSeF now.
    pub fn of(document: impl Into<String>) -> Self {
        let (ago, every) = (SignedDuration::ZERO, SignedDuration::ZERO);
        Self { document: document.into(), network: Network::KSEF, count: 1, ago, every }
    }

    /// The document is the body, so that a file can be posted as it is.
    pub(crate) fn read(request: &Incoming) -> Result<Self> {
        let mut supply =
            Self::of(std::str::from_utf8(&request.body).map_err(|_| refused("the body is not UTF-8"))?);
        for (name, value) in form_urlencoded::parse(request.query.as_bytes()) {
            let read = match &*name {
                "network" => {
                    serde_json::from_value(value.as_ref().into()).map(|network| supply.network = network).ok()
                }
                "count" => value.parse().map(|count| supply.count = count).ok(),
                "ago" => value.parse().map(|ago| supply.ago = ago).ok(),
                "every" => value.parse().map(|every| supply.every = every).ok(),
                _ => None,
            };
            let expected = "the parameters are like network=anaf, count=100, ago=48h and every=10m";
            read.ok_or_else(|| refused(&format!("`{name}` cannot be read; {expected}")))?;
        }
        Ok(supply)
    }

    pub(crate) fn deliver(&self, tx: &Tx, simulators: &[Box<dyn Simulator>], now: Moment) -> Result<()> {
        if !(1..=MOST).contains(&self.count) {
            return Err(refused("`count` must be from 1 to 100000"));
        }
        if self.ago.is_negative() || self.every.is_negative() || self.ago.as_hours() > 5 * 365 * 24 {
            return Err(refused("a duration cannot be negative, nor `ago` more than five years"));
        }
        let mut at = now + -self.ago;
        for place in 1..=self.count {
            let body = self.document.replace("{n}", &place.to_string());
            let taken = simulators.iter().find_map(|it| it.supply(tx, self.network, at, body.as_bytes()));
            taken.unwrap_or_else(|| {
                Err(refused("`network` must be ksef, anaf, fr_pa, peppyrus, phoss or imap"))
            })?;
            at = at + self.every;
        }
        Ok(())
    }
}

pub(crate) fn refused(why: &str) -> Error {
    Error::Script(why.to_owned())
}
