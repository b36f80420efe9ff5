//! Doubts: mistakes that a network would file, so that only Kwit stands in their way.

use serde::Deserialize;
use utoipa::ToSchema;

use crate::{Finding, Severity};

const HOW_TO_ALLOW: &str = "; if the invoice is right as it is, allow this with";

words! {
    /// The rule id of a finding that refuses an invoice unless it is allowed.
    pub enum Doubt {
        TotalGross = "total-gross",
        TotalVat = "total-vat",
        TotalLines = "total-lines",
        TotalSettlement = "total-settlement",
        BuyerUnreachable = "buyer-unreachable",
        UnitUnreachable = "unit-unreachable",
        VatInPln = "vat-in-pln",
        ExchangeRate = "exchange-rate",
        VatRateExpired = "vat-rate-expired",
        OssForBusiness = "oss-for-business",
        SplitPayment = "pl-split-payment",
        AccountCheckDigits = "account-check-digits",
        KsefNumberChecksum = "ksef-number-checksum",
        SellerOfOtherClient = "seller-of-other-client",
        CorrectionBuyer = "correction-buyer",
        CorrectionCurrency = "correction-currency",
        CorrectionExchangeRate = "correction-exchange-rate",
        CorrectionStale = "correction-stale",
        CorrectionBelowZero = "correction-below-zero",
        CorrectionEmpty = "correction-empty",
        CorrectionDate = "correction-date",
        OriginalRefused = "original-refused",
        AdvanceMismatch = "advance-mismatch",
        CancelIncomplete = "cancel-incomplete",
        CopyLeftOut = "copy-left-out",
    }
}

/// The rule ids of the doubts to let through. They are kept as typed, since one that names no doubt
/// lets nothing through, and so deserves a warning and not a refusal.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, ToSchema)]
pub struct Allow(Vec<String>);

impl Allow {
    pub fn rules(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn covers(&self, rule: &str) -> bool {
        self.rules().any(|allowed| allowed.eq_ignore_ascii_case(rule))
    }

    /// Makes a warning of each doubt that is allowed, and has each other one say how to allow it.
    pub fn apply(&self, findings: &mut [Finding]) {
        for finding in findings.iter_mut().filter(|finding| finding.is_doubt()) {
            if self.covers(&finding.rule) {
                (finding.severity, finding.overridable) = (Severity::Warning, false);
            } else {
                let rule = &finding.rule;
                finding.message += &format!("{HOW_TO_ALLOW} `--allow {rule}`, or `allow={rule}` in the API");
            }
        }
    }
}

impl Finding {
    /// Its message without what [`Allow::apply`] has added, for a page that has its own way to allow it.
    pub fn bare_message(&self) -> &str {
        self.message
            .rsplit_once(HOW_TO_ALLOW)
            .filter(|_| self.is_doubt())
            .map_or(&self.message, |(bare, _)| bare)
    }
}

/// Each text may hold several ids, with commas or spaces between them.
impl<T: AsRef<str>> FromIterator<T> for Allow {
    fn from_iter<I: IntoIterator<Item = T>>(texts: I) -> Self {
        let mut rules = Vec::new();
        for text in texts {
            let each = text.as_ref().split(|c: char| matches!(c, ',' | ';') || c.is_whitespace());
            rules.extend(each.filter(|rule| !rule.is_empty()).map(str::to_owned));
        }
        rules.sort();
        rules.dedup();
        Self(rules)
    }
}

impl AsRef<str> for Doubt {
    fn as_ref(&self) -> &str {
        self.as_str()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_doubts_that_are_named_become_warnings() {
        let mut findings = [
            Finding::doubt(Doubt::TotalVat, "a"),
            Finding::doubt(Doubt::TotalGross, "b"),
            Finding::error("nip-checksum", "c"),
        ];
        Allow::from_iter(["Total-VAT, nip-checksum,"]).apply(&mut findings);
        let [allowed, refused, error] = findings;
        assert_eq!(allowed, Finding::warning("total-vat", "a"));
        assert!(refused.is_doubt() && refused.message.contains("`--allow total-gross`"));
        assert_eq!(error, Finding::error("nip-checksum", "c"));
    }
}
