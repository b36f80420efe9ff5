//! Stripe's minor units, which are not always ISO 4217's.

use rust_decimal::Decimal;

use crate::{Result, person};

const WHOLE: &str = "BIF CLP DJF GNF JPY KMF KRW MGA PYG RWF VND VUV XAF XOF XPF";

/// ISK has no minor unit, but Stripe carries it multiplied by 100. UGX, which Stripe describes both
/// ways, and the currencies with three decimals, which FA(3) cannot hold, are in neither list.
const HUNDREDTHS: &str = "AED ALL AMD ARS AUD AZN BAM BDT BGN BRL CAD CHF CNY COP CRC CZK DKK DOP DZD EGP EUR GBP \
    GEL HKD HUF IDR ILS INR ISK KES KZT LKR MAD MDL MKD MXN MYR NGN NOK NZD PEN PHP PKR PLN QAR RON RSD SAR SEK SGD \
    THB TRY TWD UAH USD UYU UZS ZAR";

pub(super) struct Currency {
    pub code: String,
    decimals: u32,
}

impl Currency {
    pub fn new(code: &str) -> Result<Self> {
        let code = code.to_ascii_uppercase();
        let lists = [(WHOLE, 0), (HUNDREDTHS, 2)];
        match lists.into_iter().find(|(list, _)| list.split(' ').any(|listed| listed == code)) {
            Some((_, decimals)) => Ok(Self { code, decimals }),
            None => Err(person(
                "unsupported-currency",
                format!("Kwit does not read Stripe's amounts in {code}."),
                "File it by hand, and resolve this.",
            )),
        }
    }

    pub fn amount(&self, minor: i64) -> Decimal {
        Decimal::new(minor, self.decimals)
    }

    pub fn round(&self, amount: Decimal) -> Decimal {
        amount.round_dp_with_strategy(self.decimals, rust_decimal::RoundingStrategy::MidpointAwayFromZero)
    }
}
