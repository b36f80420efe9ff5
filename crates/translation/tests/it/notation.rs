//! Plurals, amounts, dates and spans.

use kwit_core::Locale::{English, Polish};
use kwit_translation::{fill, notation};

#[test]
fn polish_has_three_plural_forms() {
    let form = |count: &str| fill(Polish, "{n:faktura|faktury|faktur}", &[("n", count)]);
    assert_eq!(form("1"), "faktura");
    for few in ["2", "4", "22", "104", "1\u{a0}033"] {
        assert_eq!(form(few), "faktury", "{few}");
    }
    for many in ["0", "5", "11", "12", "14", "21", "101", "112", "1\u{a0}000"] {
        assert_eq!(form(many), "faktur", "{many}");
    }
    assert_eq!(["0", "1", "21"].map(|n| fill(English, "{n:day|days}", &[("n", n)])), ["days", "day", "days"]);
}

#[test]
fn an_amount_keeps_every_digit_and_its_sign() {
    assert_eq!(notation::decimal(Polish, "1234567.50"), "1\u{a0}234\u{a0}567,50");
    assert_eq!(notation::decimal(English, "-1234.456"), "−1,234.456");
    assert_eq!(notation::decimal(Polish, "100"), "100");
    assert_eq!(notation::decimal(Polish, "1.2.3"), "1.2.3");
}

#[test]
fn a_deadline_is_shown_as_its_last_day() {
    let deadline = |locale, at: &str| notation::deadline(locale, at.parse().unwrap());
    assert_eq!(deadline(English, "2027-01-01T00:00"), "end of Thu 31 Dec 2026");
    assert_eq!(deadline(Polish, "2027-11-01T00:00"), "niedz. 31 paź 2027, 24:00");
    assert_eq!(deadline(Polish, "2027-02-03T09:05"), "3 lut 2027, 09:05");
}

#[test]
fn a_span_is_never_rounded_up() {
    let spans = [59, 7199, 86_400, 90_000, 266_000, 700_000];
    let english = ["59 s", "1 h 59 min", "1 day", "1 day 1 h", "3 days 1 h", "8 days"];
    assert_eq!(spans.map(|it| notation::span(English, it)), english);
    assert_eq!(notation::span(Polish, 90_000), "1 dzień 1 godz.");
}
