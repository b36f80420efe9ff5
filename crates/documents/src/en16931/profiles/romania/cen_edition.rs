//! Edition 1.3.8 of CEN's rules and code lists, which ANAF's validation package 1.0.9 contains.

use std::sync::LazyLock;

use crate::en16931::rules::{CenEdition, OlderCodeLists, codes::parse_lists};

pub(super) static EDITION_1_3_8: CenEdition = CenEdition {
    // The edition lacks these, or words them so that they never apply.
    missing_rules: "UBL-SR-22 UBL-SR-23 UBL-SR-51 UBL-SR-52 UBL-SR-53 UBL-SR-56",
    renamed_rules: &[
        ("UBL-SR-54", "BR-66"),
        ("UBL-SR-55", "BR-67"),
        ("BR-AF-", "BR-IG-"),
        ("BR-AG-", "BR-IP-"),
    ],
    creditor_id_identifies_seller: true,
    supporting_document_may_have_scheme: true,
    older_code_lists: Some(&CODE_LISTS),
};

static CODE_LISTS: OlderCodeLists = OlderCodeLists {
    name: "ANAF's list",
    added_since: LazyLock::new(|| parse_lists(include_str!("codes-newer.txt"))),
    withdrawn_since: LazyLock::new(|| parse_lists(WITHDRAWN_CODES)),
};

const WITHDRAWN_CODES: &str = "ISO-4217: ANG BGN CUC HRK MRO SLL VEF ZWL EAS: 9901 9906 9907 9955";
