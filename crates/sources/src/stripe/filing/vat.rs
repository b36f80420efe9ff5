//! Each line's VAT treatment. A tax of zero alone chooses none: what is not clear goes to a person.

use kwit_core::billing::Stop;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::{
    EXEMPTION_KEY, Gathered, Memo, bad_label,
    buyer::{Buyer, Place, is_in_eu},
};
use crate::{
    Result, person,
    stripe::{
        api::unreadable,
        objects::{Deduction, Item, Tax, TaxRate},
        settings::{Category, Settings},
    },
};

pub(in crate::stripe) const CATEGORY_KEY: &str = "kwit_vat_category";
const NAME_IT: &str = "Give the category as `kwit_vat_category` in the metadata of the document or of its tax rate, and run it again.";
const BY_HAND: &str = "File it by hand, and resolve this.";

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::stripe) struct Treatment {
    pub category: Category,
    /// Of a category that bears VAT.
    pub percent: Option<String>,
}

/// A line with its treatment.
pub(in crate::stripe) struct Row {
    pub item: Item,
    pub treatment: Treatment,
}

impl Row {
    pub fn bears_polish_vat(&self) -> bool {
        self.treatment.category == Category::Standard
    }
}

pub(in crate::stripe) struct Sale<'a> {
    pub gathered: &'a Gathered,
    pub buyer: &'a Buyer,
    pub settings: &'a Settings,
}

impl Sale<'_> {
    pub fn rows(&self) -> Result<Vec<Row>> {
        self.rows_by(|item| self.treatment(item))
    }

    /// A credit follows the line that it credits. One that names no line and bears no tax can only
    /// follow an original that bore none either, all of it for one reason.
    pub fn credited_rows(&self, original: &Memo) -> Result<Vec<Row>> {
        let first = original.treatments.values().next();
        let sole =
            first.filter(|&it| it.percent.is_none() && original.treatments.values().all(|other| other == it));
        self.rows_by(|item| {
            if let Some(known) = item.invoice_line_item.as_ref().and_then(|id| original.treatments.get(id)) {
                return Ok(known.clone());
            }
            let tax = self.sole_tax(item)?;
            // `reverse_charge` does not say what was sold, and the original does.
            let decides = |named: Category| named != Category::ReverseCharge || sole.is_none();
            if tax.is_some_and(|tax| tax.amount != 0) || self.named(tax, false)?.is_some_and(decides) {
                return self.treatment(item);
            }
            sole.cloned().ok_or_else(|| {
                let next_step = "Issue the credit note again by line. If it really bears no VAT, give its `kwit_vat_category`.";
                unclear("It credits an amount with no tax, so the rate that it lowers is not known.", next_step)
            })
        })
    }

    fn rows_by(&self, treat: impl Fn(&Item) -> Result<Treatment>) -> Result<Vec<Row>> {
        let (mut rows, mut left_out) = (Vec::new(), None);
        for item in &self.gathered.items {
            let is_credit = |it: &Deduction| it.amount != 0 && it.kind.as_deref() != Some("discount");
            if item.pretax_credit_amounts.iter().any(is_credit) {
                return Err(unclear(
                    "Billing credits were applied before tax: they may be a discount or an advance.",
                    BY_HAND,
                ));
            }
            match treat(item) {
                Ok(treatment) => rows.push(Row { item: item.clone(), treatment }),
                // A free line, such as a trial's, often has no tax and changes no sum.
                Err(stop) if item.amount == 0 => left_out = Some(stop),
                Err(stop) => return Err(stop),
            }
        }
        left_out.filter(|_| rows.is_empty()).map_or(Ok(rows), Err)
    }

    fn treatment(&self, item: &Item) -> Result<Treatment> {
        let tax = self.sole_tax(item)?;
        let (rate, reason) = (self.rate(tax), tax.and_then(Tax::reason));
        let percent = rate.and_then(TaxRate::applied).filter(|percent| *percent > Decimal::ZERO);
        // A rate may be charged and come to nothing, as after a full discount.
        let applies = match reason {
            None => !self.buyer.is_reverse_charged && !self.buyer.is_exempt,
            Some(reason) => matches!(reason, "standard_rated" | "reduced_rated"),
        };
        if tax.is_some_and(|tax| tax.amount != 0) || applies && percent.is_some() {
            let (rate, percent) = rate.zip(percent).ok_or_else(|| unreadable("tax_rate"))?;
            let category = self.named(tax, true)?.map_or_else(|| self.charged(rate), Ok)?;
            return Ok(Treatment { category, percent: Some(percent.to_string()) });
        }
        let category = self.named(tax, false)?.map_or_else(|| self.uncharged(rate, reason), Ok)?;
        Ok(Treatment { category, percent: None })
    }

    fn sole_tax<'i>(&self, item: &'i Item) -> Result<Option<&'i Tax>> {
        let mut charged = item.taxes().iter().filter(|tax| tax.amount != 0);
        match (charged.next(), charged.next()) {
            (_, Some(_)) => Err(unclear("A line bears more than one tax.", BY_HAND)),
            (Some(tax), None) => Ok(Some(tax)),
            (None, None) => Ok(item.taxes().first()),
        }
    }

    fn rate(&self, tax: Option<&Tax>) -> Option<&TaxRate> {
        self.gathered.rates.get(tax?.rate_id()?)
    }

    /// What a person has said, on the tax rate or else on the document, of lines of this sort.
    fn named(&self, tax: Option<&Tax>, is_charged: bool) -> Result<Option<Category>> {
        // One tax rate serves many sales, so its `reverse_charge` is not taken to mean a service.
        let is_vague = |it: &Category| {
            *it == Category::ReverseCharge && self.may_be_goods() && self.buyer.place() != Some(Place::Poland)
        };
        let fits = |it: &Category| it.bears_vat() == is_charged;
        match named_on(self.rate(tax))?.filter(|it| fits(it) && !is_vague(it)) {
            None => Ok(self.gathered.document.label(CATEGORY_KEY).map(category).transpose()?.filter(fits)),
            on_rate => Ok(on_rate),
        }
    }

    fn charged(&self, rate: &TaxRate) -> Result<Category> {
        if rate.tax_type.as_deref().is_some_and(|it| it != "vat")
            || rate.rate_type.as_deref() == Some("flat_amount")
        {
            return Err(unclear("A line bears a tax that is not VAT.", BY_HAND));
        }
        match (rate.country.as_deref(), self.buyer.place()) {
            (None, Some(Place::EuBusiness | Place::EuConsumer | Place::OutsideEu)) => Err(unclear(
                "The buyer is abroad and the tax rate names no country, so it may not be Polish VAT.",
                "Set the tax rate's country in Stripe, and run it again.",
            )),
            (None | Some("PL"), _) => Ok(Category::Standard),
            (Some(country), _) if is_in_eu(country) && self.buyer.tax_id.is_none() => {
                Ok(Category::OneStopShop)
            }
            (Some(country), _) => Err(unclear(
                &format!("A line bears VAT of {country}, and is no sale to an EU consumer."),
                BY_HAND,
            )),
        }
    }

    fn uncharged(&self, rate: Option<&TaxRate>, reason: Option<&str>) -> Result<Category> {
        let (place, untaxed) = (self.buyer.place(), &self.settings.untaxed);
        let is_domestic = place == Some(Place::Poland)
            && rate.and_then(|it| it.country.as_deref()).is_none_or(|it| it == "PL");
        let is_reversed = self.buyer.is_reverse_charged || named_on(rate)? == Some(Category::ReverseCharge);
        let reason = reason.or(is_reversed.then_some("reverse_charge"));
        let category = match reason.or(self.buyer.is_exempt.then_some("customer_exempt")) {
            Some("reverse_charge") if self.buyer.tax_id.is_none() => {
                let next_step = "Give it in the metadata as `kwit_buyer_tax_id`, or give `kwit_vat_category`, and run it again.";
                return Err(unclear(
                    "It is under the reverse charge, but the customer has no tax id.",
                    next_step,
                ));
            }
            Some("reverse_charge") if matches!(place, Some(Place::EuBusiness | Place::OutsideEu)) => {
                return self.reverse_charged();
            }
            Some("zero_rated") => (is_domestic && !self.is_shipped_abroad()).then_some(Category::Zero),
            Some("product_exempt") if is_domestic => return self.exempt_or_zero(),
            None | Some("not_collecting" | "not_subject_to_tax" | "not_supported") => {
                let implied = place.and_then(|place| match place {
                    Place::Poland => untaxed.poland,
                    Place::EuBusiness => untaxed.eu_business,
                    Place::EuConsumer => untaxed.eu_consumer,
                    Place::OutsideEu => untaxed.outside_eu,
                });
                let next_step = format!("{NAME_IT} For all such sales, set `untaxed` in the settings.");
                let unexplained = || unclear("A line bears no tax, and nothing says why.", &next_step);
                return self.fitting(implied.ok_or_else(unexplained)?);
            }
            Some(_) => None,
        };
        category.ok_or_else(|| {
            let reason = reason.unwrap_or("customer_exempt");
            unclear(
                &format!(
                    "A line bears no tax, and for this buyer Stripe's reason `{reason}` fits no one category."
                ),
                NAME_IT,
            )
        })
    }

    /// Stripe gives `product_exempt` for zero-rated products too. A seller with some exempt sales
    /// may have both, so its `vat_exemption` does not decide.
    fn exempt_or_zero(&self) -> Result<Category> {
        match self.settings.untaxed.poland {
            _ if self.gathered.document.label(EXEMPTION_KEY).is_some() => Ok(Category::Exempt),
            Some(implied @ (Category::Exempt | Category::Zero)) => Ok(implied),
            _ => Err(unclear(
                "Stripe's reason `product_exempt` may mean exempt from VAT, or taxed at 0%.",
                &format!(
                    "{NAME_IT} For all such sales, set `untaxed.poland` to `exempt` or `zero` in the settings."
                ),
            )),
        }
    }
}

fn named_on(rate: Option<&TaxRate>) -> Result<Option<Category>> {
    rate.and_then(|rate| rate.metadata.get(CATEGORY_KEY)).map(category).transpose()
}

fn category(word: &str) -> Result<Category> {
    serde_json::from_value(word.to_lowercase().replace([' ', '-'], "_").into())
        .map_err(|_| bad_label(CATEGORY_KEY, "a VAT category, such as `exempt`, `export` or `out_of_scope`"))
}

pub(super) fn unclear(message: &str, next_step: &str) -> Stop {
    person("tax-unclear", message, next_step)
}
