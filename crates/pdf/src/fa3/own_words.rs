//! The Polish words that Kwit itself writes into an FA(3), for what the form has no element for.
//!
//! They are labels and not the seller's text, so a copy in another language translates them.

use crate::{Language, language::Wording};

const KEYS: &[(&str, &str)] = &[
    ("Uwagi", "Notes"),
    ("Numer referencyjny nabywcy", "Buyer reference"),
    ("Warunki płatności", "Payment terms"),
    ("Tytuł płatności", "Payment reference"),
    ("Data dostawy", "Delivery date"),
    ("Okres", "Period"),
    ("Opis", "Description"),
];
const LINE_NAMES: &[(&str, &str)] = &[("Rabat", "Discount"), ("Opłata dodatkowa", "Charge")];

/// The text of an element, in the copy's language if it is Kwit's own.
pub fn translated(element: &str, text: String, language: Language) -> String {
    let known = match element {
        "Klucz" => KEYS,
        "P_7" | "P_7Z" => LINE_NAMES,
        "WarunkiSkonta" => {
            return text.split("; ").map(|it| condition(it, language)).collect::<Vec<_>>().join("; ");
        }
        _ => return text,
    };
    let found = known.iter().find(|(polish, _)| *polish == text);
    found.map_or(text, |(polish, english)| language.pick(polish, english).to_owned())
}

fn condition(text: &str, language: Language) -> String {
    let words = language.pick("zapłata w ciągu {days} dni", "payment within {days} days");
    let days = text.strip_prefix("zapłata w ciągu ").and_then(|rest| rest.strip_suffix(" dni"));
    let days = days.filter(|days| days.parse::<u16>().is_ok());
    days.map_or_else(|| text.to_owned(), |days| words.replace("{days}", days))
}
