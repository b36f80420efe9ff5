use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::faults::NEGATIVE_DURATION;
use crate::simulator::OwnEffect;

/// The effects that only the French platform has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum FrPaEffect {
    /// A flow's acknowledgement is `Error`, with this `reasonCode`.
    FlowError { reason: String },
    /// A second copy is acknowledged `Ok` and then gets status 213, by default for `DOUBLON`.
    DuplicateByStatus { reason: Option<String> },
    /// A second copy gets a 400 with `CREATE_ERROR` and these words, and makes no flow.
    DuplicateByError { message: Option<String> },
    /// Every call, the token's too, gets a 401 unless it has this header.
    RequireHeader { name: String, value: String },
    /// An accepted invoice gets this status, `after` its acknowledgement. Several may fire on one.
    LifecycleStatus {
        code: u16,
        reason: Option<String>,
        #[serde(default)]
        after: SignedDuration,
    },
    /// An invoice's statuses come out at the next multiple of `step`, so many share an `updatedAt`.
    CoarseStamps { step: SignedDuration },
    /// A search ignores its `trackingId`.
    IgnoreTrackingId,
    /// A full page of a search has a `nextCursor`, as in version 1.3.0.
    OfferCursor,
}

impl OwnEffect for FrPaEffect {
    const JSON_KEY: Option<&str> = None;

    fn validation_error(&self) -> Option<&'static str> {
        match *self {
            Self::LifecycleStatus { after: duration, .. } | Self::CoarseStamps { step: duration }
                if duration.is_negative() =>
            {
                Some(NEGATIVE_DURATION)
            }
            Self::LifecycleStatus { code, .. } if !(201..=213).contains(&code) => {
                Some("`code` must be from 201 to 213")
            }
            _ => None,
        }
    }
}
