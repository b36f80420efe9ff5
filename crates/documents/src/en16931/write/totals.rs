//! Discounts and charges, the VAT breakdown and the totals (BG-20 to BG-23).

use rust_decimal::Decimal;

use super::{Writer, entries::Category};
use crate::model::{Item, MarginScheme, Sum, Text};

/// A charge or a discount, on the invoice or on a line.
pub(super) struct Adjustment<'a> {
    pub is_charge: bool,
    pub amount: Decimal,
    pub reason: Option<&'a Text>,
}

impl<'a> Adjustment<'a> {
    /// A charge if `net` is positive, else a discount.
    pub fn new(net: Decimal, reason: Option<&'a Text>) -> Self {
        Self { is_charge: net > Decimal::ZERO, amount: net.abs(), reason }
    }

    pub fn indicator(&self) -> &'static str {
        if self.is_charge { "true" } else { "false" }
    }

    /// One without a reason in words needs one as a code.
    pub fn reason_code(&self) -> Option<&'static str> {
        self.reason.is_none().then_some(if self.is_charge { "ZZZ" } else { "95" })
    }
}

/// A row of the VAT breakdown, which alone says why no VAT is shown.
pub(super) struct VatRow<'a> {
    pub category: Category,
    pub sum: Sum,
    pub exemption_code: Option<&'static str>,
    pub exemption_reason: Option<&'a Text>,
}

pub(super) struct Totals<'a> {
    pub lines: Decimal,
    pub discounts: Option<Decimal>,
    pub charges: Option<Decimal>,
    pub net: Decimal,
    pub vat: Decimal,
    /// The VAT in the currency that it is paid in, with that currency.
    pub converted_vat: Option<(&'a str, Decimal)>,
    pub gross: Decimal,
    pub paid: Option<Decimal>,
    pub due: Decimal,
}

impl<'a> Writer<'a> {
    /// Those on the whole invoice, each with its path and its VAT.
    pub(super) fn adjustments(&self) -> impl Iterator<Item = (&'a str, Adjustment<'a>, Category)> {
        self.entries.adjustments.iter().filter_map(|entry| {
            let row = entry.row?;
            let reason =
                if let Item::Discount(reason) | Item::Charge(reason) = row.item { reason } else { None };
            Some((row.at.as_str(), Adjustment::new(entry.net, reason), entry.category))
        })
    }

    pub(super) fn breakdown(&self) -> impl Iterator<Item = VatRow<'a>> {
        self.entries.breakdown.iter().map(|(&category, &sum)| {
            let code = match (category.code, self.invoice.margin_scheme) {
                ("K", _) => Some("VATEX-EU-IC"),
                ("G", _) => Some("VATEX-EU-G"),
                ("AE", _) => Some("VATEX-EU-AE"),
                ("O", _) => Some("VATEX-EU-O"),
                ("E", Some(MarginScheme::TravelAgents)) => Some("VATEX-EU-D"),
                ("E", Some(MarginScheme::SecondHandGoods)) => Some("VATEX-EU-F"),
                ("E", Some(MarginScheme::WorksOfArt)) => Some("VATEX-EU-I"),
                ("E", Some(MarginScheme::CollectorsItems)) => Some("VATEX-EU-J"),
                _ => None,
            };
            let ground = self.invoice.vat_exemption.as_ref();
            let reason = ground.filter(|_| category.code == "E" && code.is_none()).map(|it| &it.reason);
            let national_code = reason.and_then(|reason| (self.choices.exemption_code)(&reason.0));
            VatRow { category, sum, exemption_code: code.or(national_code), exemption_reason: reason }
        })
    }

    pub(super) fn totals(&self) -> Totals<'_> {
        let (entries, sign, total) = (&self.entries, self.entries.sign(), self.sums.invoiced.total());
        let adjusted = |is_charge: bool| {
            let amounts = entries.adjustments.iter().filter(|entry| (entry.net > Decimal::ZERO) == is_charge);
            amounts.map(|entry| entry.net.abs()).reduce(|one, other| one + other)
        };
        let converted = self.sums.converted_vat.values().sum::<Decimal>() * sign;
        Totals {
            lines: entries.lines.iter().map(|line| line.net).sum(),
            discounts: adjusted(false),
            charges: adjusted(true),
            net: total.net * sign,
            vat: total.vat * sign,
            converted_vat: self.converted_currency().map(|currency| (currency, converted)),
            gross: total.gross() * sign,
            paid: Some((total.gross() - self.sums.due) * sign).filter(|paid| !paid.is_zero()),
            due: self.sums.due * sign,
        }
    }
}
