//! Text and codes. How long each may be is the format's business, and is checked there.

use std::fmt;

use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use super::Scalar;
use crate::model::report::quoted;

macro_rules! texts {
    ($($(#[$doc:meta])* $name:ident, $parse:expr, $schema:tt;)+) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq)]
        pub(crate) struct $name(pub(crate) String);

        impl Scalar for $name {
            const EXPECTED: &'static str = "text in quotes";

            fn parse(text: &str) -> Result<Self, String> {
                printable(text).and_then(|text| $parse(text.trim())).map(Self)
            }

            fn describe() -> Value {
                json!($schema)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    )+};
}

texts! {
    /// One line: any run of spaces and line breaks is a single space.
    Text, one_line, {"type": "string"};
    /// Text that keeps its line breaks.
    Paragraph, paragraph, {"type": "string"};
    /// A number such as an account's, which people type in groups.
    Code, code, {"type": "string"};
    /// An ISO 3166-1 code.
    Country, |text| letters(text, 2, "a two-letter country code such as PL"),
        {"type": "string", "pattern": "^[A-Z]{2}$"};
    /// An ISO 4217 code.
    Currency, |text| letters(text, 3, "a three-letter currency code such as PLN"),
        {"type": "string", "pattern": "^[A-Z]{3}$"};
}

/// Text that looks the same is made the same: two spellings of one number would be two invoices.
/// What no invoice format can carry is refused, rather than dropped unseen.
fn printable(text: &str) -> Result<String, String> {
    let text: String = text.chars().filter(|c| !matches!(c, '\u{200b}' | '\u{feff}')).nfc().collect();
    let is_noncharacter = |c: char| matches!(c, '\u{fdd0}'..='\u{fdef}') || u32::from(c) & 0xfffe == 0xfffe;
    match text.chars().find(|c| (c.is_control() && !matches!(c, '\t' | '\n' | '\r')) || is_noncharacter(*c)) {
        Some(c) => Err(format!("holds the unprintable character U+{:04X}; remove it", u32::from(c))),
        None if text.trim().is_empty() => Err("is empty".to_owned()),
        None => Ok(text),
    }
}

fn one_line(text: &str) -> Result<String, String> {
    Ok(text.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn paragraph(text: &str) -> Result<String, String> {
    Ok(text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " "))
}

fn code(text: &str) -> Result<String, String> {
    let code = text.replace(|c: char| c.is_whitespace() || c == '-', "").to_ascii_uppercase();
    if code.is_empty() { Err("has no letters or digits".to_owned()) } else { Ok(code) }
}

fn letters(text: &str, count: usize, expected: &str) -> Result<String, String> {
    if text.len() == count && text.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        Ok(text.to_ascii_uppercase())
    } else {
        Err(format!("is {}, but must be {expected}", quoted(text)))
    }
}

/// An id that may have its scheme in front, as in `0204:991-33333TEST-33`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Identifier {
    pub(crate) scheme: Option<String>,
    pub(crate) value: String,
}

impl Scalar for Identifier {
    const EXPECTED: &'static str = "an id in quotes";

    fn parse(text: &str) -> Result<Self, String> {
        let Text(text) = Text::parse(text)?;
        // Peppol's directory shows addresses with this in front.
        let text = text.trim_start_matches("iso6523-actorid-upis::");
        let is_scheme = |scheme: &str| match scheme.len() {
            2 => scheme.bytes().all(|byte| byte.is_ascii_alphabetic()),
            length => length == 4 && scheme.bytes().all(|byte| byte.is_ascii_digit()),
        };
        match text.split_once(':').map(|(scheme, value)| (scheme.trim(), value.trim())) {
            Some((scheme, "")) if is_scheme(scheme) => Err("has nothing after its scheme".to_owned()),
            Some((scheme, value)) if is_scheme(scheme) => {
                Ok(Self { scheme: Some(scheme.to_ascii_uppercase()), value: value.to_owned() })
            }
            _ => Ok(Self { scheme: None, value: text.to_owned() }),
        }
    }

    fn describe() -> Value {
        Text::describe()
    }
}

impl fmt::Display for Identifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.scheme.iter().try_for_each(|scheme| write!(f, "{scheme}:"))?;
        f.write_str(&self.value)
    }
}
