//! Dates, in each spelling that can mean only one day.

use jiff::civil::{Date, Time};
use serde_json::{Value, json};

use super::Scalar;
use crate::model::report::quoted;

impl Scalar for Date {
    const EXPECTED: &'static str = "a date such as \"2026-12-23\"";

    fn parse(text: &str) -> Result<Self, String> {
        date(text).map_err(|cause| format!("is {}, {cause}; write the day as YYYY-MM-DD", quoted(text)))
    }

    fn describe() -> Value {
        json!({"type": "string", "format": "date"})
    }
}

fn date(text: &str) -> Result<Date, &'static str> {
    const NOT_A_DATE: &str = "which is not a date";
    let (day, time) = text.split_once(['T', ' ']).unwrap_or((text, "00:00"));
    let zone = time.find(['Z', '+', '-']);
    let time: Time = time[..zone.unwrap_or(time.len())].trim().parse().map_err(|_| NOT_A_DATE)?;
    // Midnight is how programs without a date type write a day.
    if zone.is_some() && time != Time::midnight() {
        return Err("a moment whose day depends on the time zone");
    }
    let parts: Vec<&str> = day.splitn(4, ['-', '.', '/']).collect();
    let [first, second, third] = parts[..] else { return Err(NOT_A_DATE) };
    let small = |part: &str| part.parse::<i8>().map_err(|_| NOT_A_DATE);
    let (year, month, day) = match (first.len(), third.len()) {
        (4, _) => (first, small(second)?, small(third)?),
        (_, 4) => match (small(first)?, small(second)?) {
            // Wherever dates are written with points, the day comes first.
            (a, b) if day.contains('.') || a > 12 || a == b => (third, b, a),
            (a, b) if b > 12 => (third, a, b),
            _ => return Err("in which day and month could be either way round"),
        },
        _ => return Err("which has no four-digit year"),
    };
    Date::new(year.parse().map_err(|_| NOT_A_DATE)?, month, day).map_err(|_| "a day that does not exist")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_day_agree() {
        let spellings = [
            "2026-12-23",
            "2026/12/23",
            "23.12.2026",
            "23-12-2026",
            "23/12/2026",
            "12/23/2026",
            "2026-12-23 14:30:00",
            "2026-12-23T00:00:00.000Z",
            "2026-12-23T00:00:00+01:00",
        ];
        for text in spellings {
            assert_eq!(date(text), Ok(jiff::civil::date(2026, 12, 23)), "{text}");
        }
        assert_eq!(date("1.2.2026"), Ok(jiff::civil::date(2026, 2, 1)));
    }

    #[test]
    fn a_doubtful_date_is_refused_with_its_cause() {
        let cases = [
            ("01/02/2026", "either way round"),
            ("01-02-2026", "either way round"),
            ("2026-12-22T23:00:00Z", "time zone"),
            ("23.12.26", "four-digit year"),
            ("2026-02-30", "does not exist"),
            ("46379", "not a date"),
        ];
        for (text, cause) in cases {
            assert!(date(text).unwrap_err().contains(cause), "{text}");
        }
    }
}
