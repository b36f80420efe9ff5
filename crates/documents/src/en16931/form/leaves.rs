//! The kinds of value in UBL and CII, with the attributes that each may carry.

use crate::{
    en16931::values,
    structure::{Kind, Part, Value, leaf},
    xml,
};

pub(super) const ANY: Value = Value::verbatim(Kind::Pattern(|_| true, "text"));
pub(super) const BOOLEAN: Value = Value::of(Kind::Word(&["true", "false", "1", "0"]));
pub(super) const DATE: Value =
    Value::of(Kind::Pattern(|it| values::date(it).is_some(), "a date written YYYY-MM-DD"));
pub(super) const DATE_TIME: Value = Value::of(Kind::Pattern(
    |it| it.split_once('T').is_some_and(|(day, time)| values::date(day).is_some() && values::is_time(time)),
    "a time written YYYY-MM-DDThh:mm:ss",
));
const TIME: Value = Value::of(Kind::Pattern(values::is_time, "a time written hh:mm:ss"));
const NUMBER: Value = Value::of(Kind::Pattern(
    |it| values::decimal(it).is_some(),
    "a number such as 1234.50, with no comma, space or exponent",
));
const BASE64: Value = Value::verbatim(Kind::Pattern(is_base64, "a file in Base64"));

/// `kind` ends in the word that names it, such as `Amount`.
pub(super) fn of_kind(name: &'static str, kind: &str, is_ubl: bool) -> Part {
    let is = |endings: &[&str]| endings.iter().any(|ending| kind.ends_with(ending));
    // The value, the attribute that UBL requires, and the optional ones.
    let (value, required, optional) = match () {
        () if is(&["Amount"]) => (NUMBER, "currencyID", "currencyCodeListVersionID"),
        () if is(&["Measure"]) => (NUMBER, "unitCode", "unitCodeListVersionID"),
        () if is(&["Quantity"]) => {
            (NUMBER, "", "unitCode unitCodeListID unitCodeListAgencyID unitCodeListAgencyName")
        }
        () if is(&["Numeric", "Percent", "Rate"]) => (NUMBER, "", "format"),
        () if is(&["BinaryObject"]) => {
            (BASE64, "mimeCode", "format encodingCode characterSetCode uri filename")
        }
        () if is(&["Date"]) => (DATE, "", ""),
        () if is(&["Time"]) => (TIME, "", ""),
        () if is(&["Indicator"]) => (BOOLEAN, "", ""),
        () if is(&["ID", "URI"]) => (
            ANY,
            "",
            "schemeID schemeName schemeAgencyID schemeAgencyName schemeVersionID schemeDataURI schemeURI",
        ),
        () if is(&["Code"]) => (
            ANY,
            "",
            "listID listAgencyID listAgencyName listName listVersionID name languageID listURI listSchemeURI",
        ),
        () => (ANY, "", "languageID languageLocaleID"),
    };
    let part = optional.split_whitespace().fold(leaf(name, value), |part, name| part.may_have(name, ANY));
    match required {
        "" => part,
        _ if is_ubl => part.attribute(required, ANY),
        _ => part.may_have(required, ANY),
    }
}

fn is_base64(text: &str) -> bool {
    let data = text.trim_end_matches(|c| c == '=' || xml::is_space(c));
    let padding = text[data.len()..].matches('=').count();
    let length = data.bytes().try_fold(0usize, |length, byte| match byte {
        b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9' | b'+' | b'/' => Some(length + 1),
        _ => xml::is_space(byte.into()).then_some(length),
    });
    padding <= 2 && length.is_some_and(|length| (length + padding).is_multiple_of(4))
}
