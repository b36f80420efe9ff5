use serde::{Deserialize, Serialize};

use crate::simulator::OwnEffect;

/// The effects that only RO e-Factura has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum AnafEffect {
    /// The upload ends `nok`, for this reason.
    Invalid { reason: String },
    /// The upload is refused at once, as one that fails the schema is.
    SchemaError,
    /// The upload gets an index, and ends as `XML cu erori nepreluat de sistem`.
    NotTakenIn,
    /// A repeated invoice is filed again.
    DuplicateMissed,
    /// The ZIP holds the same XML in other bytes.
    RewrittenCopy,
    /// The call's daily cap is used up until midnight in Bucharest.
    DailyCap,
    /// The call gets a 204 and has no effect.
    NoContent,
    /// The token has no right for the CIF.
    NoRights,
    /// The ZIP is past its 60 days.
    FileExpired,
}

impl OwnEffect for AnafEffect {
    const JSON_KEY: Option<&str> = Some("anaf");
}
