use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::Group;
use crate::faults::{NEGATIVE_DURATION, NOT_A_FAILURE};
use crate::simulator::OwnEffect;

/// The effects that only KSeF has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum KsefEffect {
    // On quota, logins, keys and links.
    /// Caps the limits of one group, or of all that are counted by context.
    LowerLimits {
        group: Option<Group>,
        per_second: Option<u32>,
        per_minute: Option<u32>,
        per_hour: Option<u32>,
    },
    /// A login stays at status 100.
    SlowLogin { duration: SignedDuration },
    /// The public key that a login or an opening session is about to use is replaced.
    WithdrawKey,
    /// A link to a UPO or an export answers 403; on an upload, all links of that batch do from then on.
    ExpireLink,

    // On requests for certificates.
    /// The request stays at status 100, and no list shows its certificate.
    SlowEnrollment { duration: SignedDuration },
    /// The request ends with this status.
    EnrollmentStatus { code: u16 },

    // On sessions.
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
    /// It ends with this status and is not filed.
    InvoiceStatus { code: u16 },
    /// It is accepted, and shown with status 500.
    HiddenAcceptance,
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

impl OwnEffect for KsefEffect {
    const JSON_KEY: Option<&str> = None;

    fn validation_error(&self) -> Option<&'static str> {
        use KsefEffect::*;
        match *self {
            SlowLogin { duration }
            | SlowEnrollment { duration }
            | SlowExport { duration }
            | StorageLags { by: duration }
                if duration.is_negative() =>
            {
                Some(NEGATIVE_DURATION)
            }
            BatchFails { code, .. }
            | EnrollmentStatus { code }
            | InvoiceStatus { code }
            | ExportStatus { code }
                if code <= 200 =>
            {
                Some(NOT_A_FAILURE)
            }
            InvoiceStatus { code: 440 } => Some("script a duplicate with `already_filed`"),
            SmallExports { invoices: Some(0), .. } | SmallExports { part_bytes: Some(0..100), .. } => {
                Some("`invoices` must be at least 1, and `part_bytes` at least 100")
            }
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

    fn applies_to_every_call(&self) -> bool {
        matches!(self, Self::LowerLimits { .. })
    }
}
