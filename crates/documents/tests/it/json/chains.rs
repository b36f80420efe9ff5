//! Any chain of corrections, followed by a cancellation, sums to zero at every rate.

use std::collections::BTreeMap;

use fastrand::Rng;
use rust_decimal::Decimal;

use super::{books::*, *};

struct Chain {
    rng: Rng,
    original: Value,
    /// The lines and the exchange rate as the seller knows them to stand.
    lines: Vec<Value>,
    exchange_rate: Value,
    rates: Vec<Value>,
    named: usize,
}

impl Chain {
    fn new(seed: u64, channel: &str) -> Self {
        let (percents, foreign): (&[&str], _) = match channel {
            "PL-KSEF" => (&["23", "8", "5"], Some(("EUR", 4))),
            "RO-EFACTURA" => (&["21", "11"], Some(("EUR", 5))),
            _ => (&["20", "10", "5.5"], Some(("GBP", 1))),
        };
        let mut rates: Vec<_> = percents.iter().map(|rate| json!({"vat_rate": rate})).collect();
        rates.extend(["exempt", "zero"].map(|category| json!({"vat_category": category})));
        if channel == "PL-KSEF" {
            rates.extend(
                ["19", "25.5"].map(|rate| json!({"vat_category": "one_stop_shop", "vat_rate": rate})),
            );
        }
        let (rng, original) = (Rng::with_seed(seed), Value::Null);
        let mut chain =
            Self { rng, original, lines: Vec::new(), exchange_rate: Value::Null, rates, named: 0 };
        chain.lines = (0..chain.rng.usize(1..7)).map(|_| chain.line()).collect();
        let mut original = invoice_for(
            channel,
            json!({
                "lines": chain.lines, "vat_exemption": {"reason": "art. 43"},
                "prices": chain.rng.choice(["net", "gross"]), "vat_rounding": chain.rng.choice(["total", "line"]),
                "discounts": chain.rng.bool().then(|| json!([{"percent": "3.3"}])),
            }),
        );
        if let Some((currency, whole)) = foreign.filter(|_| chain.rng.bool()) {
            chain.exchange_rate = format!("{whole}.{:04}", chain.rng.u32(1..3000)).into();
            original["vat_currency"] = json!((channel != "PL-KSEF").then(|| original["currency"].clone()));
            (original["currency"], original["exchange_rate"]) =
                (currency.into(), chain.exchange_rate.clone());
        }
        if channel == "PL-KSEF" {
            original["buyer"]["tax_id"] = Value::Null;
        }
        chain.original = original;
        chain
    }

    fn line(&mut self) -> Value {
        self.named += 1;
        let mut line = self.rng.choice(&self.rates).unwrap().clone();
        // Some lines share a name.
        line["name"] = format!("Item {}", self.named.min(self.rng.usize(1..9))).into();
        line["quantity"] = self.rng.u32(2..12).into();
        line["unit_price"] = self.price();
        line
    }

    fn price(&mut self) -> Value {
        Decimal::new(self.rng.i64(1_000..900_000), self.rng.u32(2..4)).to_string().into()
    }

    /// The next correction's own fields, and the lines as they then stand.
    fn step(&mut self) -> (Value, Vec<Value>) {
        let (mut lines, place) = (self.lines.clone(), self.rng.usize(..self.lines.len()));
        let former = lines[place].clone();
        let has_namesake = lines.iter().filter(|line| line["name"] == former["name"]).count() > 1;
        let changes = match self.rng.u8(..5) {
            0 => {
                lines[place]["unit_price"] = self.price();
                json!({"lines": [lines[place]], "correction": {"before": {"lines": [former]}}})
            }
            1 => {
                lines[place] = self.line();
                json!({"lines": [lines[place]], "correction": {"before": {"lines": [former]}}})
            }
            2 if !has_namesake && former["quantity"] != 1 => {
                let mut returned = former.clone();
                returned["quantity"] = json!(-1);
                lines[place]["quantity"] = json!(former["quantity"].as_i64().unwrap() - 1);
                json!({"lines": [returned]})
            }
            3 if self.original["channel"] == "PL-KSEF" && former["vat_category"].is_null() => json!({
                "discounts": [{"amount": "0.77", "vat_rate": former["vat_rate"]}], "correction": {"period": "December"},
            }),
            _ => {
                let mut added = self.line();
                added["name"] = format!("Added {}", self.named).into();
                lines.push(added.clone());
                json!({"lines": [added]})
            }
        };
        (changes, lines)
    }
}

#[test]
fn a_cancellation_takes_any_chain_of_corrections_to_zero() {
    let seeds = std::env::var("KWIT_ROUNDS").map_or(150, |rounds| rounds.parse().unwrap());
    let (mut filed, mut refused) = (0, 0);
    for seed in 0..seeds {
        let mut chain = Chain::new(seed, CHANNELS[seed as usize % 5]);
        // UBL does not show gross prices or a discount's percentage, so only JSON can be corrected in those terms.
        let as_xml =
            seed % 3 == 0 && (chain.original["channel"] == "PL-KSEF" || chain.original["prices"] == "net");
        let mut books = Books::new(&chain.original, as_xml);
        for _ in 0..chain.rng.usize(..7) {
            let (mut changes, lines) = chain.step();
            // Terms that are left out come from the original. Where it has no VAT, it may show none.
            if chain.rng.bool() || (as_xml && !books.documents[0].bytes.windows(4).any(|it| it == b"P_14")) {
                for field in ["prices", "exchange_rate", "vat_currency"] {
                    changes[field] = chain.original[field].clone();
                }
            }
            let reading = books.correct(correction_of(&chain.original, changes.clone()));
            match errors(&reading)[..] {
                [] => (chain.lines, filed) = (lines, filed + 1),
                // A line that is taken back whole leaves its share of the discount behind.
                ["correction-below-zero"] => refused += 1,
                _ => panic!("seed {seed}: {changes} after {}: {:#?}", chain.original, reading.findings),
            }
        }
        assert_ne!(books.standing(), BTreeMap::new(), "seed {seed}");
        let cancelled = books.cancel();
        assert_eq!(errors(&cancelled), [""; 0], "seed {seed}: {:#?}", cancelled.findings);
        assert_eq!(books.standing(), BTreeMap::new(), "seed {seed}");
        assert!(!books.cancel().is_valid(), "seed {seed}: cancelled twice");
    }
    assert!(filed > 2 * seeds && refused < filed / 5, "{filed} filed, {refused} refused");
}

#[test]
fn every_kind_of_invoice_is_cancelled_to_zero() {
    let mut generator = super::generator::Generator::new(5);
    for round in 0..120 {
        let original = generator.invoice();
        if original["corrects"].is_null() {
            let mut books = Books::new(&original, round % 2 == 0);
            let cancelled = books.cancel();
            assert_eq!(errors(&cancelled), [""; 0], "{original}: {:#?}", cancelled.findings);
            assert_eq!(books.standing(), BTreeMap::new(), "{original}");
            let expected = match original["type"].as_str().unwrap() {
                "advance" => "KOR_ZAL",
                "settlement" => "KOR_ROZ",
                _ => "KOR",
            };
            assert_eq!(books.documents[1].facts.kind, expected);
            let notices =
                "NIP KodUE NrVatUE NrID IDWew Rola JST GV P_16 P_17 P_18 P_18A P_19A P_19B P_19C P_23";
            assert_eq!(show(&books.documents[1], notices), show(&books.documents[0], notices), "{original}");
        }
    }
    for (seed, channel) in (0..80).zip(CHANNELS[1..].iter().cycle()) {
        let (original, _) = super::ubl::random(channel, seed);
        if original["corrects"].is_null() {
            let mut books = Books::new(&original, seed % 8 < 4);
            let cancelled = books.cancel();
            assert_eq!(errors(&cancelled), [""; 0], "{original}: {:#?}", cancelled.findings);
            assert_eq!(books.standing(), BTreeMap::new(), "{original}");
        }
    }
}
