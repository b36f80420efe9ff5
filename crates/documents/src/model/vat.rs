//! How a supply is taxed.

use std::fmt;

use kwit_core::{VatCategory, words};
use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::{
    PolishRate,
    json::{Percent, Scalar, Text},
    report::{JsonReport, quoted},
};

words! {
    pub(crate) enum MarginScheme {
        TravelAgents = "travel_agents",
        SecondHandGoods = "second_hand_goods",
        WorksOfArt = "works_of_art",
        CollectorsItems = "collectors_items",
    }
}

words! {
    pub(crate) enum ExemptionBasis {
        NationalLaw = "national_law",
        EuDirective = "eu_directive",
        Other = "other",
    }
}

word_fields!(VatCategory, MarginScheme, ExemptionBasis);

record! {
    /// Why a supply is exempt from VAT.
    struct Exemption {
        /// The provision that grants the exemption (BT-120).
        reason: Text,
        /// Where that provision stands; `national_law` if left out.
        basis: Option<ExemptionBasis>,
    }
}

/// What may be written as a `vat_rate`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum VatRate {
    Percent(Percent),
    Polish(PolishRate),
}

impl Scalar for VatRate {
    const EXPECTED: &'static str = "a percentage such as 23";

    fn parse(text: &str) -> Result<Self, String> {
        if !text.contains(char::is_alphabetic) {
            let Percent(percent) = Percent::parse(text)?;
            // No country's rate is this low, so it can only be a fraction.
            if percent > Decimal::ZERO && percent < Decimal::new(5, 1) {
                return Err(format!("is {percent}, but must be a percentage: 23, not 0.23"));
            }
            return Ok(Self::Percent(Percent(percent)));
        }
        let code = text.replace(['%', '.'], "");
        if code.eq_ignore_ascii_case("np") {
            return Err("is `np`, which could mean `np I` or `np II` (services to an EU business)".to_owned());
        }
        PolishRate::parse(&code).map(Self::Polish).map_err(|_| {
            let codes: Vec<_> = PolishRate::ALL.iter().map(|code| code.as_str()).collect();
            format!("is {}, which is neither a percentage nor one of: {}", quoted(text), codes.join(", "))
        })
    }

    fn describe() -> Value {
        let codes: Vec<_> = PolishRate::ALL.iter().map(|code| code.as_str()).collect();
        json!({"type": ["string", "number"], "pattern": format!(r"^([0-9]+(\.[0-9]+)?|{})$", codes.join("|"))})
    }
}

impl fmt::Display for VatRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Percent(percent) => percent.fmt(f),
            Self::Polish(code) => code.fmt(f),
        }
    }
}

/// A category with its rate: the unit that VAT is summed by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Vat {
    pub(crate) category: VatCategory,
    /// Zero in a category where the invoice shows no VAT.
    pub(crate) percent: Decimal,
}

impl Vat {
    /// Reconciles the `vat_rate` and `vat_category` of the object at `at`.
    pub(crate) fn of(
        rate: Option<VatRate>,
        category: Option<VatCategory>,
        at: &str,
        report: &mut JsonReport,
    ) -> Option<Self> {
        let (percent, implied) = match rate {
            Some(VatRate::Percent(Percent(percent))) if percent.is_zero() => {
                (percent, Some(VatCategory::Zero))
            }
            Some(VatRate::Percent(Percent(percent))) => (percent, Some(VatCategory::Standard)),
            Some(VatRate::Polish(code)) => (Decimal::ZERO, Some(code.category())),
            None => (Decimal::ZERO, None),
        };
        let category = category.or(implied);
        let taxed = matches!(category, Some(VatCategory::Standard | VatCategory::OneStopShop));
        let Some(category) = category.filter(|_| rate.is_some() || !taxed) else {
            report.missing(
                &format!("{at}/vat_rate"),
                "give a percentage, or a `vat_category` that bears no VAT",
            );
            return None;
        };
        match rate {
            Some(rate @ VatRate::Polish(code)) if code.category() != category => {
                clash(rate, category, at, report)
            }
            Some(rate) if taxed == percent.is_zero() => clash(rate, category, at, report),
            _ => Some(Self { category, percent }),
        }
    }
}

fn clash(rate: VatRate, category: VatCategory, at: &str, report: &mut JsonReport) -> Option<Vat> {
    let fault =
        format!("is {rate}, which does not go with the `vat_category` {category}; leave one of them out");
    report.conflict(&format!("{at}/vat_rate"), fault);
    None
}
