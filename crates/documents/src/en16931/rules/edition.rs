//! An edition of CEN's rules, described by how it differs from the current one.

use std::{borrow::Cow, sync::LazyLock};

use super::{codes::Lists, is_among};

pub(in crate::en16931) struct CenEdition {
    /// The ids of the current rules that this edition does not have, with spaces between them.
    pub missing_rules: &'static str,
    /// Pairs of how a rule's id starts in the current edition, and how it starts in this one.
    pub renamed_rules: &'static [(&'static str, &'static str)],
    /// Whether BR-CO-26 takes a SEPA creditor id as the seller's identifier.
    pub creditor_id_identifies_seller: bool,
    /// Whether UBL-SR-43 lets the id of a supporting document have a scheme.
    pub supporting_document_may_have_scheme: bool,
    /// `None` if the edition has the current code lists.
    pub older_code_lists: Option<&'static OlderCodeLists>,
}

/// How the code lists have changed since an older edition.
pub(in crate::en16931) struct OlderCodeLists {
    /// What a message calls the older list, after "this code is newer than".
    pub name: &'static str,
    /// The codes that only the current edition has.
    pub added_since: LazyLock<Lists>,
    /// The codes that only the older edition has.
    pub withdrawn_since: LazyLock<Lists>,
}

impl CenEdition {
    pub const CURRENT: Self = Self {
        missing_rules: "",
        renamed_rules: &[],
        creditor_id_identifies_seller: false,
        supporting_document_may_have_scheme: false,
        older_code_lists: None,
    };

    pub(super) fn lacks(&self, rule: &str) -> bool {
        is_among(rule, self.missing_rules)
    }

    /// The id under which the network itself would report the rule.
    pub(super) fn id_of<'r>(&self, rule: &'r str) -> Cow<'r, str> {
        let renamed = self.renamed_rules.iter().find(|(current, _)| rule.starts_with(current));
        renamed.map_or(rule.into(), |(current, own)| rule.replacen(current, own, 1).into())
    }
}
