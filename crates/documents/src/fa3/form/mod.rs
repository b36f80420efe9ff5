//! The structure of FA(3), version 1-0E: what may stand where, how often, and holding what.

mod annotations;
mod attachment;
mod codes;
mod invoice;
mod parties;
mod patterns;
mod terms;
mod values;

use std::sync::LazyLock;

pub(super) use self::patterns::is_ksef_number;
use self::values::*;
use crate::structure::{Element, Part, Value, all, any, element, leaf};

pub(super) static INVOICE: LazyLock<Element> = LazyLock::new(|| {
    Element::new(
        "Faktura",
        [
            header(),
            parties::seller(),
            parties::buyer(),
            parties::third_party().up_to(100).optional(),
            parties::agent().optional(),
            invoice::body(),
            footer().optional(),
            attachment::attachment().optional(),
        ],
    )
});

fn header() -> Part {
    let form = leaf("KodFormularza", exactly(&["FA"]))
        .attribute("kodSystemowy", exactly(&["FA (3)"]))
        .attribute("wersjaSchemy", exactly(&["1-0E"]));
    let created = leaf("DataWytworzeniaFa", time_since(2025, 9));
    element("Naglowek", [form, leaf("WariantFormularza", choice(&[3])), created, maybe("SystemInfo", TEXT)])
}

fn footer() -> Part {
    let remarks = element("Informacje", [maybe("StopkaFaktury", verbatim(1, 3500))]);
    let registers = element(
        "Rejestry",
        [
            maybe("PelnaNazwa", TEXT),
            maybe("KRS", patterns::KRS),
            maybe("REGON", patterns::REGON),
            maybe("BDO", text(9)),
        ],
    );
    element("Stopka", [remarks.up_to(3).optional(), registers.up_to(100).optional()])
}

/// An optional element that holds a value.
fn maybe(name: &'static str, value: Value) -> Part {
    leaf(name, value).optional()
}

/// A box that is ticked by being there.
fn tick(name: &'static str) -> Part {
    leaf(name, choice(&[1]))
}

/// A code from a list, or else a tick for "other" and a description.
fn coded_or_other(coded: Part, other: &'static str, description: Part) -> Part {
    any([coded, all([tick(other), description])])
}
