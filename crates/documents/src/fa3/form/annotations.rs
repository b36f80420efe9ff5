//! The statements that every invoice makes, one way or the other.

use super::{maybe, tick, values::*};
use crate::structure::{Part, all, any, element, leaf};

pub fn annotations() -> Part {
    // Cash accounting, self-billing, reverse charge and split payment.
    let schemes = all(["P_16", "P_17", "P_18", "P_18A"].map(|name| leaf(name, YES_OR_NO)));
    let legal_basis = any(["P_19A", "P_19B", "P_19C"].map(|name| leaf(name, TEXT)));
    let vehicles = all([leaf("P_42_5", YES_OR_NO), new_vehicle().up_to(10_000)]);
    let margin_scheme = any(["P_PMarzy_2", "P_PMarzy_3_1", "P_PMarzy_3_2", "P_PMarzy_3_3"].map(tick));
    element(
        "Adnotacje",
        [
            schemes,
            statement("Zwolnienie", "P_19", legal_basis, "P_19N"),
            statement("NoweSrodkiTransportu", "P_22", vehicles, "P_22N"),
            leaf("P_23", YES_OR_NO),
            statement("PMarzy", "P_PMarzy", margin_scheme, "P_PMarzyN"),
        ],
    )
}

/// A tick for yes with its details, or a tick for no.
fn statement(name: &'static str, yes: &'static str, details: Part, no: &'static str) -> Part {
    element(name, [any([all([tick(yes), details]), tick(no)])])
}

fn new_vehicle() -> Part {
    let note = |name| maybe(name, TEXT);
    let serial_number = any(["P_22B1", "P_22B2", "P_22B3", "P_22B4"].map(note));
    let land = all([leaf("P_22B", TEXT), serial_number, note("P_22BT")]);
    let water = all([leaf("P_22C", TEXT), note("P_22C1")]);
    let air = all([leaf("P_22D", TEXT), note("P_22D1")]);
    let looks = all(["P_22BMK", "P_22BMD", "P_22BK", "P_22BNR", "P_22BRP"].map(note));
    element(
        "NowySrodekTransportu",
        [leaf("P_22A", DAY), leaf("P_NrWierszaNST", LINE_NUMBER), looks, any([land, water, air])],
    )
}
