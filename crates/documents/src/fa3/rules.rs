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
            let mistyped = |what, id| {
                format!("found the {what} {id}, whose check digit does not match; a digit is mistyped")
            };
            match value.get(..10)? {
                nip if !nip::checks_out(nip) => Some(("nip-checksum", mistyped("NIP", nip))),
                _ if path[2] == "IDWew" && !nip::internal_id_checks_out(value) => {
                    Some(("internal-id-checksum", mistyped("internal id", value)))
                }
                _ => None,
            }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_internal_id_has_a_check_digit_of_its_own() {
        let rule = |id| Some(broken(&["Podmiot3", "DaneIdentyfikacyjne", "IDWew"], id, Timestamp::MAX)?.0);
        let ids = ["7243438295-85299", "7243438295-85298", "7243438296-85299"];
        assert_eq!(ids.map(rule), [None, Some("internal-id-checksum"), Some("nip-checksum")]);
    }
}
