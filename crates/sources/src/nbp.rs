//! Table A of the National Bank of Poland: average rates, in PLN for one unit.

use bytes::Bytes;
use http::{Request, StatusCode};
use jiff::{ToSpan, civil::Date};
use kwit_core::billing::FactCache;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{
    Result, ServiceClient,
    client::{Stopwatch, fault},
    person,
};

const SERVICE: &str = "The National Bank";

/// Longer than any run of days off. The bank publishes on each business day, so the last table in
/// the range is that of the last business day, and no calendar is needed.
const DAYS_BACK: i64 = 14;

pub(crate) struct Nbp {
    pub client: ServiceClient,
    pub url: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Quote {
    /// An exact decimal.
    pub rate: String,
    /// Such as `247/A/NBP/2026`.
    pub table: String,
    pub date: Date,
}

#[derive(Deserialize)]
struct Series {
    table: String,
    code: String,
    rates: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    no: String,
    #[serde(rename = "effectiveDate")]
    date: Date,
    mid: Box<RawValue>,
}

impl Nbp {
    /// The rate of the last business day before `day`, which must not lie ahead.
    pub async fn before(
        &self,
        currency: &str,
        day: Date,
        cache: &dyn FactCache,
        clock: Stopwatch,
    ) -> Result<Quote> {
        let name = format!("nbp table A {currency} before {day}");
        if let Some(quote) = cache.recall(&name).await.and_then(|kept| serde_json::from_str(&kept).ok()) {
            return Ok(quote);
        }
        let (from, to) = (day.saturating_sub(DAYS_BACK.days()), day.saturating_sub(1.day()));
        let url = format!(
            "{}/exchangerates/rates/a/{}/{from}/{to}/?format=json",
            self.url,
            currency.to_lowercase()
        );
        let reply = self.client.call(SERVICE, Request::get(url).body(Bytes::new()), clock).await?;
        if reply.status() == StatusCode::NOT_FOUND {
            return Err(person(
                "no-exchange-rate",
                format!("The National Bank's table A has no rate for {currency} from {from} to {to}."),
                "Give the rate in the invoice's metadata as `kwit_exchange_rate`, and run it again.",
            ));
        }
        let quote = last_quote(reply.body(), currency, day)
            .ok_or_else(|| fault(SERVICE, &format!("HTTP {} with no rate", reply.status().as_u16())))?;
        cache.keep(&name, &serde_json::json!(quote).to_string()).await;
        Ok(quote)
    }
}

fn last_quote(body: &[u8], currency: &str, day: Date) -> Option<Quote> {
    let series =
        serde_json::from_slice::<Series>(body).ok().filter(|it| it.table == "A" && it.code == currency)?;
    let entry = series.rates.into_iter().filter(|it| it.date < day).max_by_key(|it| it.date)?;
    let rate = Decimal::from_str_exact(entry.mid.get()).ok().filter(|&rate| rate > Decimal::ZERO)?;
    Some(Quote { rate: rate.to_string(), table: entry.no, date: entry.date })
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn the_last_table_before_the_day_is_read_exactly() {
        let body = br#"{"table":"A","currency":"forint","code":"HUF","rates":[
            {"no":"2/A/NBP/2027","effectiveDate":"2027-01-05","mid":0.011880},
            {"no":"1/A/NBP/2027","effectiveDate":"2027-01-04","mid":0.011901},
            {"no":"3/A/NBP/2027","effectiveDate":"2027-01-07","mid":0.011750}]}"#;
        let quote = last_quote(body, "HUF", date(2027, 1, 7)).unwrap();
        assert_eq!((quote.rate.as_str(), quote.table.as_str()), ("0.011880", "2/A/NBP/2027"));
        assert!(last_quote(body, "EUR", date(2027, 1, 7)).is_none());
        assert!(last_quote(body, "HUF", date(2027, 1, 4)).is_none());
    }
}
