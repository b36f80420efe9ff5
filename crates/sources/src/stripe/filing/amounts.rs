//! Lines and totals. Stripe's own totals go on the invoice, where the model holds them against its
//! own sums; nothing is adjusted to make them agree.

use kwit_core::billing::Stop;
use rust_decimal::{Decimal, RoundingStrategy::MidpointAwayFromZero};
use serde_json::{Value, json};

use super::{Gathered, Row, shortened, text};
use crate::{Result, person};

/// FA(3)'s limit.
const MAX_NAME: usize = 512;

/// One line's figures, as Stripe signs them.
struct Figures<'a> {
    row: &'a Row,
    /// Before the discount.
    value: Decimal,
    discount: Decimal,
    vat: Decimal,
    /// Whether `value` holds the VAT.
    is_gross: bool,
}

pub(super) fn fill(invoice: &mut Value, it: &Gathered, rows: &[Row], is_credit: bool) -> Result<()> {
    let money = |minor| it.currency.amount(minor);
    let gross = money(it.document.total);
    let vat: Decimal = it.document.total_taxes().iter().map(|tax| money(tax.amount)).sum();
    let net = it.document.total_excluding_tax.map_or(gross - vat, money);

    let mut lines: Vec<_> = rows.iter().map(|row| Figures::of(row, it)).collect();
    let net_of = |lines: &[Figures<'_>]| lines.iter().map(Figures::net).sum::<Decimal>();
    if net_of(&lines) != net {
        let relieved: Vec<_> = rows.iter().map(|row| Figures::of(row, it).relieved(it)).collect();
        lines = if net_of(&relieved) == net { relieved } else { lines };
    }
    // The form has one kind of price for all lines.
    let mut taxed = lines.iter().filter(|line| line.row.treatment.percent.is_some()).peekable();
    let is_gross = taxed.peek().is_some() && taxed.all(|line| line.is_gross);
    // Stripe rounds either each line's tax or each rate's.
    let by_line = lines.iter().map(|line| line.vat).sum::<Decimal>() == vat;
    if net + vat != gross {
        return Err(differ(&format!(
            "Stripe's {net} net and {vat} tax do not add up to its total of {gross}"
        )));
    }

    let sign = if is_credit { Decimal::NEGATIVE_ONE } else { Decimal::ONE };
    invoice["prices"] = json!(if is_gross { "gross" } else { "net" });
    invoice["vat_rounding"] = json!(if by_line { "line" } else { "total" });
    invoice["lines"] = lines.into_iter().map(|line| line.priced(is_gross).write(sign, by_line)).collect();
    invoice["totals"] =
        json!({"net": exact(net * sign), "vat": exact(vat * sign), "gross": exact(gross * sign)});
    Ok(())
}

impl<'a> Figures<'a> {
    fn of(row: &'a Row, it: &Gathered) -> Self {
        let (item, money) = (&row.item, |minor| it.currency.amount(minor));
        Self {
            row,
            value: money(item.amount),
            discount: item.discount_amounts.iter().map(|it| money(it.amount)).sum(),
            vat: item.taxes().iter().map(|tax| money(tax.amount)).sum(),
            is_gross: item.taxes().iter().any(|tax| tax.is_inclusive()),
        }
    }

    fn net(&self) -> Decimal {
        self.value - self.discount - if self.is_gross { self.vat } else { Decimal::ZERO }
    }

    /// A customer who owes no tax pays a price that includes it less that tax.
    fn relieved(self, it: &Gathered) -> Self {
        let included = self.row.item.taxes().iter().find(|tax| tax.is_inclusive());
        let percent = included.and_then(|tax| it.rates.get(tax.rate_id()?)?.applied());
        let Some(percent) = percent.filter(|_| self.row.treatment.percent.is_none()) else { return self };
        let value = it.currency.round(self.net() * Decimal::ONE_HUNDRED / (Decimal::ONE_HUNDRED + percent));
        Self { value, discount: Decimal::ZERO, is_gross: false, ..self }
    }

    /// A price that holds its VAT, among net ones, becomes a net price after its discount. So does
    /// one whose discount the form cannot show.
    fn priced(self, is_gross: bool) -> Self {
        let is_odd = self.discount.abs() > self.value.abs()
            || !self.discount.is_zero() && self.discount.is_sign_negative() != self.value.is_sign_negative();
        if self.is_gross && !is_gross {
            Self { value: self.net(), discount: Decimal::ZERO, is_gross, ..self }
        } else if is_odd {
            Self { value: self.value - self.discount, discount: Decimal::ZERO, ..self }
        } else {
            self
        }
    }

    /// What is given back, as for unused time, has a negative quantity and a positive price.
    fn write(self, sign: Decimal, by_line: bool) -> Value {
        let Row { item, treatment } = self.row;
        let decimal = item.quantity_decimal.as_deref().and_then(|text| Decimal::from_str_exact(text).ok());
        let stated = decimal.or(item.quantity.map(Decimal::from)).map(|it| it.normalize());
        let priced = stated.and_then(|quantity| Some((quantity, unit_price(self.value.abs(), quantity)?)));
        let (quantity, price) = priced.unwrap_or((Decimal::ONE, self.value.abs()));
        let is_return = self.value * sign < Decimal::ZERO;
        json!({
            "name": shortened(text(item.description.as_deref()).unwrap_or("Pozycja"), MAX_NAME),
            "quantity": exact(if is_return { -quantity } else { quantity }),
            "unit_price": exact(price),
            "discount_amount": (!self.discount.is_zero()).then(|| exact(self.discount.abs())),
            "vat_category": treatment.category,
            "vat_rate": treatment.percent,
            "vat_amount": (by_line && treatment.percent.is_some()).then(|| exact(self.vat * sign)),
        })
    }
}

/// Tiers and proration leave no price of a unit, so it is worked back, if that gives the same value.
fn unit_price(value: Decimal, quantity: Decimal) -> Option<Decimal> {
    let price = value.checked_div(quantity)?.round_dp_with_strategy(8, MidpointAwayFromZero);
    let again = price.checked_mul(quantity)?.round_dp_with_strategy(2, MidpointAwayFromZero);
    (quantity > Decimal::ZERO && quantity.scale() <= 6 && again == value).then_some(price)
}

fn exact(number: Decimal) -> String {
    number.normalize().to_string()
}

pub(super) fn differ(words: &str) -> Stop {
    person(
        "totals-differ",
        format!("Stripe's amounts are not what its lines and rates come to: {words}."),
        "Check its tax rates and `kwit_vat_category`, and run it again. Or file it by hand, and resolve this.",
    )
}
