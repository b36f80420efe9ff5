//! KSeF's checks on single values that its schema does not express.

use jiff::{Timestamp, civil::Date, tz::TimeZone};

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
            (midnight_in_warsaw(day)? > now).then(|| {
                let message = format!(
                    "found the issue date {day}, which has not begun in Warsaw; expected today or earlier"
                );
                ("future-issue-date", message)
            })
        }
        _ => None,
    }
}

/// The instant at which `day` begins for KSeF. `None` for a date at the very edge of the calendar.
fn midnight_in_warsaw(day: Date) -> Option<Timestamp> {
    TimeZone::get("Europe/Warsaw").ok()?.to_timestamp(day.at(0, 0, 0, 0)).ok()
}
