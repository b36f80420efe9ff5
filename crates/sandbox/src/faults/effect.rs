use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::NetworkEffect;

pub(crate) const NEGATIVE_DURATION: &str = "a duration cannot be negative";
pub(crate) const NOT_A_FAILURE: &str = "`code` must be a failure, above 200";

/// What a fault does. The effects listed here are common to several networks.
///
/// `after_effect` lets the network act on the request first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self", rename_all = "snake_case", deny_unknown_fields)]
pub enum Effect {
    // On the transport between the caller and the network. At most one of these fires on a call.
    /// The connection is refused.
    Refuse,
    /// The connection is reset before the request takes effect.
    LoseRequest,
    /// The connection is reset after the request has taken effect.
    LoseReply,
    /// Silence, then a reset.
    Hang {
        duration: SignedDuration,
        #[serde(default)]
        after_effect: bool,
    },
    /// The request takes effect `by` later, whether or not the caller still waits. No reply comes.
    LateRequest { by: SignedDuration },
    /// The request takes effect at once and its reply comes `by` later.
    SlowReply { by: SignedDuration },
    /// Only the first half of the reply's body comes.
    TruncateReply,
    /// This HTTP status, with a JSON body or a proxy's HTML page.
    HttpError {
        status: u16,
        #[serde(default)]
        html: bool,
        #[serde(default)]
        after_effect: bool,
    },
    /// An HTML page with status 200.
    FirewallPage {
        #[serde(default)]
        after_effect: bool,
    },
    /// An HTML page with status 403.
    FirewallBlock,
    /// An error reply in the network's own format. Each network decides what `code` means.
    Exception {
        code: u32,
        #[serde(default)]
        after_effect: bool,
    },

    // On quota.
    /// A 429, after which calls under the same rate limit get a 429 for this many seconds.
    Throttle { retry_after: u32 },
    /// Other software makes this many calls under the same rate limit, just before the caller's.
    OthersTraffic { calls: u32 },

    // On logins and time.
    /// The access tokens given to the caller's login so far stop working.
    ExpireAccessToken,
    /// The login's access tokens and its refresh token stop working.
    RevokeLogin,
    /// A login ends with this status.
    LoginStatus { code: u16 },
    /// The times that the network reports, and its idea of today, are shifted.
    ClockSkew { by: SignedDuration },

    // On lists and searches.
    /// A list leaves out the invoices that were taken in less than `by` ago.
    ListLags { by: SignedDuration },
    /// A list is empty.
    ListEmpty,

    // On each document taken in.
    /// The document's verdict shows only after `duration`.
    SlowProcessing { duration: SignedDuration },
    /// Other software has just filed this invoice number, with the same or with other bytes.
    AlreadyFiled { same_bytes: bool },

    /// An effect that only one network has. Make one with `into()`, and read it with [`Effect::downcast`].
    #[serde(skip)]
    Network(NetworkEffect),
}

/// [`Effect`] itself, or the enum of one network's own effects.
pub trait EffectType {
    /// The effect as this type, if it is one.
    fn of(effect: &Effect) -> Option<&Self>;
}

impl EffectType for Effect {
    fn of(effect: &Effect) -> Option<&Self> {
        Some(effect)
    }
}

impl Effect {
    /// The effect as one network's own type, if it is one of that network's.
    pub fn downcast<E: EffectType>(&self) -> Option<&E> {
        E::of(self)
    }

    /// For a fault of the transport, whether the network still acts on the request. `None` for
    /// any other effect.
    pub(crate) fn lets_request_through(&self) -> Option<bool> {
        use Effect::*;
        match self {
            Refuse | LoseRequest | LateRequest { .. } | FirewallBlock => Some(false),
            LoseReply | SlowReply { .. } | TruncateReply => Some(true),
            Hang { after_effect, .. }
            | HttpError { after_effect, .. }
            | FirewallPage { after_effect }
            | Exception { after_effect, .. } => Some(*after_effect),
            _ => None,
        }
    }

    pub(super) fn applies_to_every_call(&self) -> bool {
        match self {
            Self::ClockSkew { .. } => true,
            Self::Network(effect) => effect.applies_to_every_call(),
            _ => false,
        }
    }

    pub(super) fn validation_error(&self) -> Option<&'static str> {
        use Effect::*;
        match *self {
            Hang { duration, .. }
            | SlowProcessing { duration }
            | LateRequest { by: duration }
            | SlowReply { by: duration }
            | ListLags { by: duration }
                if duration.is_negative() =>
            {
                Some(NEGATIVE_DURATION)
            }
            ClockSkew { by } if by.unsigned_abs().as_secs() > 366 * 86_400 => {
                Some("a clock can be skewed by a year at most")
            }
            HttpError { status: 429, .. } => Some("script a 429 with `throttle`"),
            HttpError { status, .. } if !(400..600).contains(&status) => {
                Some("`status` must be from 400 to 599")
            }
            LoginStatus { code } if code <= 200 => Some(NOT_A_FAILURE),
            OthersTraffic { calls } if calls > 100_000 => Some("`calls` can be 100000 at most"),
            Network(ref effect) => effect.validation_error(),
            _ => None,
        }
    }
}
