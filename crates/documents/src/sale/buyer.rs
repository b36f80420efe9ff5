//! Whether two documents go to the same buyer.

use std::collections::BTreeSet;

use crate::{
    content::{Content, Party},
    report::Shown,
};

/// Says so if `later` goes to another buyer than `original` did.
pub(super) fn difference(original: &Content, later: &Content) -> Option<String> {
    let by_id = |party: &Party| {
        let id = party.tax_id.as_ref().map(|id| id.as_str()).or(party.legal_id.as_deref());
        let name = party.name.as_deref().unwrap_or("a buyer");
        format!("{} ({})", Shown(name), Shown(id.unwrap_or("no tax id")))
    };
    let by_endpoint = |party: &Party| Shown(party.endpoint.as_deref().unwrap_or_default()).to_string();
    let parties = [&later.buyer, &original.buyer];
    let [now, then] = if has_same_ids(original, later) {
        has_other_endpoint(&original.buyer, &later.buyer).then(|| parties.map(by_endpoint))?
    } else {
        parties.map(by_id)
    };
    Some(format!("this goes to {now}, but invoice {} was for {then}", Shown(&original.number)))
}

/// The endpoint decides who gets the document. Two schemes cannot be compared, and mail addresses change.
fn has_other_endpoint(one: &Party, other: &Party) -> bool {
    let [Some((scheme, one)), Some((other_scheme, other))] =
        [one, other].map(|party| party.endpoint.as_deref()?.split_once(':'))
    else {
        return false;
    };
    // In France a suffix after the SIREN names a department of the same company.
    let [one, other] = [one, other]
        .map(|id| letters(if scheme == "0225" { id.split('_').next().unwrap_or(id) } else { id }));
    scheme == other_scheme && scheme != "EM" && one != other
}

/// By tax id where both have one, since names are spelled in many ways.
fn has_same_ids(original: &Content, correction: &Content) -> bool {
    let ids = |party: &Party| {
        let legal = party.legal_id.as_deref().map(|id| id.rsplit(':').next().unwrap_or(id));
        // ANAF takes a row of zeros for a consumer.
        [party.tax_id.as_ref().map(|id| id.as_str()), legal]
            .map(|id| id.map(letters).filter(|id| id.bytes().any(|byte| byte != b'0')))
    };
    // A national number is often a VAT id without its prefix.
    let agree = |one: &String, other: &String| {
        one.len().abs_diff(other.len()) <= 4
            && (one.ends_with(other.as_str()) || other.ends_with(one.as_str()))
    };
    // Either the given name or the surname may come first.
    let name = |party: &Party| -> BTreeSet<_> {
        party
            .name
            .iter()
            .flat_map(|name| name.split_whitespace())
            .map(letters)
            .filter(|it| !it.is_empty())
            .collect()
    };
    let has_name = |party: &Party| {
        name(party) == name(&original.buyer)
            || party.name.as_deref().map(letters) == original.buyer.name.as_deref().map(letters)
    };
    match (ids(&original.buyer), ids(&correction.buyer)) {
        ([Some(own), _], [Some(other), _]) | ([None, Some(own)], [None, Some(other)]) => agree(&own, &other),
        // KSeF delivers by the tax id alone.
        ([Some(_), _], _) | (_, [Some(_), _]) if original.is_fa => false,
        (own, other) => {
            let former = correction.former_buyer.as_ref();
            own.iter().flatten().any(|own| other.iter().flatten().any(|other| agree(own, other)))
                || former.into_iter().chain([&correction.buyer]).any(has_name)
        }
    }
}

/// A name without its case, spaces and punctuation.
pub(super) fn letters(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
