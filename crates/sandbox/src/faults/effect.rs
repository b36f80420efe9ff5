use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::{AnafEffect, Group, HandOffEffect, PeppolEffect};

/// What a fault does. `after_effect` lets the network act on the request first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Effect {
    // On the way to or from the network. At most one of these fires on a call.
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
    /// HTTP 400 with this KSeF code, such as 21173, 21165, 21205 or 21301; at ANAF, a technical error.
    Exception {
        code: u32,
        #[serde(default)]
        after_effect: bool,
    },

    /// One that only RO e-Factura has.
    Anaf(AnafEffect),
    /// One that only Peppol has.
    Peppol(PeppolEffect),

    /// One that only phoss AP and Peppyrus have.
    HandOff(HandOffEffect),

    /// The relay says 250, and the recipient drops the mail in silence.
    DropMail,

    // On quota.
    /// A 429, after which the call's group stays shut for this many seconds.
    Throttle { retry_after: u32 },
    /// Caps the limits of one group, or of all that are counted by context.
    LowerLimits {
        group: Option<Group>,
        per_second: Option<u32>,
        per_minute: Option<u32>,
        per_hour: Option<u32>,
    },
    /// Other software makes this many calls in the same group, just before the caller's.
    OthersTraffic { calls: u32 },

    // On logins, keys, links and time.
    /// The access tokens given to the caller's login so far stop working.
    ExpireAccessToken,
    /// So does its refresh token.
    RevokeLogin,
    /// A login ends with this status.
    LoginStatus { code: u16 },
    /// A login stays at status 100.
    SlowLogin { duration: SignedDuration },
    /// The public key that a login or an opening session is about to use is replaced.
    WithdrawKey,
    /// The times that the network reports, and its idea of today, are shifted.
    ClockSkew { by: SignedDuration },
    /// A link to a UPO or an export answers 403; on an upload, all links of that batch do from then on.
    ExpireLink,

    // On the French platform.
    /// A flow's acknowledgement is `Error`, with this `reasonCode`.
    FlowError { reason: String },
    /// A second copy is acknowledged `Ok` and then gets status 213, by default for `DOUBLON`.
    DuplicateByStatus { reason: Option<String> },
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

    // On sessions.
    /// A session's lists leave out invoices taken in less than `by` ago.
    ListLags { by: SignedDuration },
    /// A session's list is empty.
    ListEmpty,
    /// A session opens and is in state 415.
    SessionKeyRejected,
    /// From this send on, the session answers sends with 21184.
    SuspendSession,
    /// The online session is closed just before this send.
    CloseSessionEarly,
    /// The session's time runs out just before this send or close.
    ExpireSession,
    /// A batch is closed well and ends with this status. Its invoices, if `listed`, end with 405.
    BatchFails {
        code: u16,
        #[serde(default)]
        listed: bool,
    },

    // On exports and searches.
    /// The high-water mark is `by` behind the present, and no search shows what is past it.
    StorageLags { by: SignedDuration },
    /// An export stays at status 100.
    SlowExport { duration: SignedDuration },
    /// An export ends with this status.
    ExportStatus { code: u16 },
    /// A package is cut at this many invoices, or into parts of this size.
    SmallExports { invoices: Option<usize>, part_bytes: Option<usize> },
    /// An invoice is in a package's metadata, but its file is not.
    OmitFromExport,
    /// An invoice's file in a package differs from its hash.
    AlterInExport,

    // On each document taken in, online or in a batch.
    /// It stays at status 150, and so its session stays unfinished.
    SlowProcessing { duration: SignedDuration },
    /// It ends with this status and is not filed.
    InvoiceStatus { code: u16 },
    /// It is accepted, and shown with status 500.
    HiddenAcceptance,
    /// Another session has just filed this number, with the same or with other bytes.
    AlreadyFiled { same_bytes: bool },
    /// A duplicate's status misnames the original's session.
    WrongOriginalSession { names: OriginalSession },
    /// A failed row bears no invoice number.
    OmitInvoiceNumber,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OriginalSession {
    /// The field is left out.
    Missing,
    /// The session of the duplicate itself.
    Own,
    /// A session that does not exist.
    Unknown,
}

impl Effect {
    /// Whether the network still acts on the request; none if this is no fault of the way there.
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

    pub(super) fn validation_error(&self) -> Option<&'static str> {
        use Effect::*;
        match *self {
            Hang { duration, .. }
            | SlowLogin { duration }
            | SlowExport { duration }
            | StorageLags { by: duration }
            | SlowProcessing { duration }
            | LateRequest { by: duration }
            | SlowReply { by: duration }
            | LifecycleStatus { after: duration, .. }
            | CoarseStamps { step: duration }
            | ListLags { by: duration }
                if duration.is_negative() =>
            {
                Some("a duration cannot be negative")
            }
            ClockSkew { by } if by.unsigned_abs().as_secs() > 366 * 86_400 => {
                Some("a clock can be skewed by a year at most")
            }
            HttpError { status: 429, .. } => Some("script a 429 with `throttle`"),
            HttpError { status, .. } if !(400..600).contains(&status) => {
                Some("`status` must be from 400 to 599")
            }
            LoginStatus { code }
            | BatchFails { code, .. }
            | InvoiceStatus { code }
            | ExportStatus { code }
                if code <= 200 =>
            {
                Some("`code` must be a failure, above 200")
            }
            LifecycleStatus { code, .. } if !(201..=213).contains(&code) => {
                Some("`code` must be from 201 to 213")
            }
            InvoiceStatus { code: 440 } => Some("script a duplicate with `already_filed`"),
            SmallExports { invoices: Some(0), .. } | SmallExports { part_bytes: Some(0..100), .. } => {
                Some("`invoices` must be at least 1, and `part_bytes` at least 100")
            }
            OthersTraffic { calls } if calls > 100_000 => Some("`calls` can be 100000 at most"),
            LowerLimits { per_second: None, per_minute: None, per_hour: None, .. } => {
                Some("give `per_second`, `per_minute` or `per_hour`")
            }
            LowerLimits { per_second, per_minute, per_hour, .. }
                if [per_second, per_minute, per_hour].contains(&Some(0)) =>
            {
                Some("a limit must be at least 1")
            }
            _ => None,
        }
    }
}
