//! KSeF's checks on single values that its schema does not express.

use jiff::{Timestamp, civil::Date};
use kwit_core::{Channel, deadline::Deadlines};

use super::nip;

/// The rule that the value at `path` breaks, if any, and how.
pub(super) fn broken(path: &[&str], value: &str, now: Timestamp) -> Option<(&'static str, String)> {
    match path {
        [
            "Podmiot1" | "Podmiot2" | "Podmiot3" | "PodmiotUpowazniony",
            "DaneIdentyfikacyjne",
            "NIP" | "IDWew",
        ] => {
            let nip = value.get(..10).filter(|nip| !nip::checks_out(nip))?;
            let message =
                format!("found the NIP {nip}, whose check digit does not match; a digit is mistyped");
            Some(("nip-checksum", message))
        }
        ["Fa", "P_1"] => {
            let day: Date = value.parse().ok()?;
            (Deadlines::default().start_of(Channel::PlKsef, day)? > now).then(|| {
                let message = format!(
                    "found the issue date {day}, which has not begun in Warsaw; expected today or earlier"
                );
                ("future-issue-date", message)
            })
        }
        _ => None,
    }
}
