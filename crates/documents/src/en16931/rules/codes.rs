//! The code lists, which stand in `codes.txt`, and the BR-CL rules that read alike in UBL and CII.

use std::{collections::HashMap, fmt, sync::LazyLock};

use super::Checks;
use crate::en16931::{invoice::is_charge, lists, terms::*, tree::Node};

pub(in crate::en16931) struct List {
    sources: &'static [&'static str],
    what: &'static str,
}

macro_rules! code_lists {
    ($($name:ident $sources:expr, $what:literal;)*) => {
        $(pub(in crate::en16931) const $name: List = List { sources: &$sources, what: $what };)*
    };
}

code_lists! {
    INVOICE_TYPES ["UNTDID-1001-invoices"], "an invoice's type code from UNTDID 1001, such as 380";
    CREDIT_NOTE_TYPES ["UNTDID-1001-credit-notes"], "a credit note's type code from UNTDID 1001, such as 381";
    DOCUMENT_TYPES ["UNTDID-1001-invoices", "UNTDID-1001-credit-notes"],
        "a type code from UNTDID 1001, such as 380 or 381";
    CURRENCIES ["ISO-4217"], "a currency code from ISO 4217, such as EUR";
    COUNTRIES ["ISO-3166"], "a country code from ISO 3166-1, such as DE";
    ID_SCHEMES ["ISO-6523"], "a scheme from ISO 6523, such as 0088";
    ADDRESS_SCHEMES ["EAS"], "an electronic address scheme (EAS), such as 0088 or EM";
    OBJECT_SCHEMES ["UNTDID-1153"], "a reference code from UNTDID 1153";
    NOTE_SUBJECTS ["UNTDID-4451"], "a subject code from UNTDID 4451, such as AAI";
    PAYMENT_MEANS ["UNTDID-4461"], "a payment means code from UNTDID 4461, such as 58";
    ALLOWANCE_REASONS ["UNTDID-5189"], "an allowance reason from UNTDID 5189, such as 95";
    CHARGE_REASONS ["UNTDID-7161"], "a charge reason from UNTDID 7161, such as FC";
    ITEM_SCHEMES ["UNTDID-7143"], "an item classification scheme from UNTDID 7143, such as STI";
    EXEMPTIONS ["VATEX"], "an exemption code from the VATEX list, such as VATEX-EU-132";
    UNITS ["UNECE-20-21"], "a unit from UN/ECE Recommendation 20 or 21, such as C62 or HUR";
}

pub(super) const VAT_CATEGORIES: &str = "S Z E AE K G O L M B";
pub(in crate::en16931) const MEDIA_TYPES: &str = "application/pdf image/png image/jpeg text/csv \
    application/vnd.openxmlformats-officedocument.spreadsheetml.sheet \
    application/vnd.oasis.opendocument.spreadsheet";

impl List {
    pub fn has(&self, code: &str) -> bool {
        static CURRENT: LazyLock<Lists> = LazyLock::new(|| parse_lists(include_str!("codes.txt")));
        self.has_in(&CURRENT, code)
    }

    /// Whether the code is in the part of `lists` that belongs to this list.
    pub fn has_in(&self, lists: &Lists, code: &str) -> bool {
        self.sources
            .iter()
            .filter_map(|source| lists.get(source))
            .any(|codes| codes.binary_search(&code).is_ok())
    }
}

/// Sorted codes, by the name of their list.
pub(in crate::en16931) type Lists = HashMap<&'static str, Vec<&'static str>>;

pub(in crate::en16931) fn parse_lists(text: &'static str) -> Lists {
    let mut lists = lists(text);
    lists.values_mut().for_each(|codes| codes.sort_unstable());
    lists
}

impl fmt::Display for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.what)
    }
}

pub(super) fn check_reason(adjustment: Node<'_>, checks: &mut Checks<'_>) {
    match is_charge(adjustment) {
        Some(false) => checks.code("BR-CL-19", adjustment.get(REASON_CODE), &ALLOWANCE_REASONS),
        Some(true) => checks.code("BR-CL-20", adjustment.get(REASON_CODE), &CHARGE_REASONS),
        None => {}
    }
}

pub(super) fn check_exemption(code: Node<'_>, checks: &mut Checks<'_>) {
    checks.listed("BR-CL-22", code, &code.value().to_ascii_uppercase(), &EXEMPTIONS);
}

pub(super) fn check_media_type(attachment: Node<'_>, checks: &mut Checks<'_>) {
    if let Some(media_type) = attachment.get(MEDIA_TYPE) {
        checks.one_of("BR-CL-24", media_type, MEDIA_TYPES);
    }
}
