//! Sums that contradict each other by more than rounding can explain.

use kwit_core::{Amount, Doubt};
use rust_decimal::Decimal;

use crate::{
    fa3::{
        bands::{BANDS, Band},
        fields::{BandSums, Entries, Fields, Line, Stated},
    },
    report::XmlReport,
};

/// Currencies whose invoices are commonly rounded to whole units.
const WITHOUT_CENTS: [&str; 7] = ["CLP", "HUF", "IDR", "ISK", "JPY", "KRW", "VND"];

/// What a sum should be, and how many roundings went into it.
#[derive(Default, Clone, Copy)]
struct Expected {
    amount: Decimal,
    terms: usize,
}

impl FromIterator<Decimal> for Expected {
    fn from_iter<I: IntoIterator<Item = Decimal>>(amounts: I) -> Self {
        let add = |sum: Self, amount| Self { amount: sum.amount + amount, terms: sum.terms + 1 };
        amounts.into_iter().fold(Self::default(), add)
    }
}

struct Checker<'a> {
    fields: &'a Fields,
    report: &'a mut XmlReport,
    total: Stated,
    /// The rows of each of [`BANDS`].
    rows: [Vec<&'a Line>; BANDS.len()],
}

pub(super) fn check(fields: &Fields, report: &mut XmlReport) {
    let Some(total) = fields.total else { return };
    let mut checker = Checker { fields, report, total, rows: Default::default() };
    for row in fields.rows() {
        if let Some(band) = fields.band_of(row) {
            checker.rows[band].push(row);
        }
    }
    checker.gross();
    for (place, (band, sums)) in BANDS.iter().zip(&fields.summary).enumerate() {
        checker.vat(place, band, sums);
    }
    checker.lines();
    checker.order();
    checker.settlement();
}

impl Checker<'_> {
    fn summary(&self) -> Expected {
        let parts = self.fields.summary.iter().flat_map(|band| [band.net, band.vat]);
        parts.flatten().map(|part| part.value).collect()
    }

    fn gross(&mut self) {
        let summary = self.summary();
        let mut bands = self.rows.iter().zip(&self.fields.summary);
        let is_partial = bands.any(|(rows, sums)| !rows.is_empty() && sums.net.is_none());
        // A simplified invoice may state its total alone, or only part of the summary.
        if summary.terms > 0 && !(self.fields.kind == "UPR" && is_partial) {
            self.compare(Doubt::TotalGross, "P_15", self.total, summary, "the net and VAT sums add up to");
        }
    }

    fn vat(&mut self, place: usize, band: &Band, sums: &BandSums) {
        let (Some(field), Some(net), Some(vat)) = (band.vat, sums.net, sums.vat) else { return };
        let (fields, rows) = (self.fields, &self.rows[place]);
        // A correction may put right the VAT alone.
        if fields.is_correction() && net.value.is_zero() {
            return;
        }
        let mut terms = 1 + rows.len() + fields.advances as usize;
        if fields.is_correction() {
            // It may carry the roundings of many lines that it does not show: allow 0.05% of the net.
            terms += fields.corrects.len()
                + usize::try_from(net.value.abs() / Decimal::from(20)).unwrap_or(0).min(500);
        }
        let mut percents: Vec<_> = rows.iter().map(|row| row.percent()).collect();
        percents.sort();
        percents.dedup();
        if percents.is_empty() {
            percents.extend(band.rates.iter().filter_map(|rate| rate.parse::<Decimal>().ok()));
        }
        let at = |percent: Decimal| Expected { amount: net.value * percent / Decimal::ONE_HUNDRED, terms };
        match percents[..] {
            [] => {}
            [usual, ..] if percents.len() == 1 || rows.is_empty() => {
                if !percents.iter().any(|percent| self.agree(vat, at(*percent))) {
                    let basis = format!("{}% of `{}` is", usual.normalize(), band.net);
                    self.compare(Doubt::TotalVat, field, vat, at(usual), &basis);
                }
            }
            // With several rates in one row, only lines that make up the net sum tell the VAT.
            _ => {
                let nets = || rows.iter().filter_map(|row| Some((row.signed_sums()?.0, row.percent())));
                if self.agree(net, nets().map(|(net, _)| net).collect()) {
                    let due = nets().map(|(net, percent)| net * percent / Decimal::ONE_HUNDRED).sum();
                    let due = Expected { amount: due, terms };
                    self.compare(Doubt::TotalVat, field, vat, due, "the lines at their rates come to");
                }
            }
        }
    }

    /// On an advance or settlement invoice the lines show a whole order, and the summary a part.
    fn lines(&mut self) {
        let (fields, summary) = (self.fields, self.summary());
        let is_comparable = match &*fields.kind {
            "VAT" => true,
            // A rebate for a period only names the goods, and a correction of other details may
            // repeat the lines for reference.
            "KOR" if !fields.is_for_period => {
                fields.lines.iter().any(|line| line.is_before) || !self.total.value.is_zero()
            }
            _ => false,
        };
        let is_text = |line: &&Line| line.signed_sums().is_none() && !line.has_price && line.rate.is_none();
        let lines = || fields.lines.iter().filter(|line| !is_text(line));
        let is_whole = |line: &Line| line.signed_sums().is_some() && fields.band_of(line).is_some();
        if !is_comparable || !fields.order_lines.is_empty() || lines().count() == 0 {
            return;
        }
        if !lines().all(is_whole) {
            // Lines that name no rate can only be compared with all the net sums together.
            let nets: Vec<_> = fields.summary.iter().filter_map(|sums| sums.net).collect();
            if let Some(first) =
                nets.first().filter(|_| fields.kind == "VAT" && lines().all(|it| it.net.is_some()))
            {
                let all = Stated { value: nets.iter().map(|net| net.value).sum(), ..*first };
                let sum = lines().filter_map(|line| line.net).collect();
                self.compare(Doubt::TotalLines, "FaWiersz[1]", all, sum, "the lines' net values add up to");
            }
            return;
        }
        // An invoice that bears no VAT need not have a summary.
        if summary.terms == 0 && lines().all(|line| line.percent().is_zero()) {
            let sum = lines().filter_map(Line::signed_sums).map(|(net, _)| net).collect();
            return self.compare(Doubt::TotalLines, "P_15", self.total, sum, "the lines add up to");
        }
        for (place, (band, sums)) in BANDS.iter().zip(&fields.summary).enumerate() {
            let rows = || self.rows[place].iter().filter(|row| !is_text(row));
            let net = sums.net.unwrap_or(Stated { value: Decimal::ZERO, at: self.total.at });
            let (sum, basis) = if rows().count() > 0 && rows().all(|row| row.net.is_none()) {
                let signed = |row: &&Line| row.gross.map(|gross| if row.is_before { -gross } else { gross });
                let gross: Expected = rows().filter_map(signed).collect();
                let amount = gross.amount - sums.vat.map_or(Decimal::ZERO, |vat| vat.value);
                (Expected { amount, ..gross }, "the gross lines at its rate, less VAT, are")
            } else {
                let nets = rows().filter_map(|row| row.signed_sums()).map(|(net, _)| net);
                (nets.collect(), "the lines at its rate add up to")
            };
            self.compare(Doubt::TotalLines, band.net, net, sum, basis);
        }
    }

    fn order(&mut self) {
        let (fields, total) = (self.fields, self.total);
        let Some(order) = fields.order_total.filter(|_| fields.kind == "ZAL") else { return };
        if total.value > order.value {
            let order = Expected { amount: order.value, terms: fields.order_lines.len() };
            self.compare(Doubt::TotalLines, "P_15", total, order, "the whole order that it pays towards is");
        }
    }

    fn settlement(&mut self) {
        let fields = self.fields;
        let mut sum_of = |entries: &Entries, field| {
            let sum: Expected = entries.amounts.iter().copied().collect();
            if let Some(stated) = entries.sum.filter(|_| sum.terms > 0) {
                self.compare(Doubt::TotalSettlement, field, stated, sum, "its entries add up to");
            }
            entries.sum.map_or(sum.amount, |stated| stated.value)
        };
        let change = sum_of(&fields.charges, "Rozliczenie/SumaObciazen")
            - sum_of(&fields.deductions, "Rozliczenie/SumaOdliczen");
        let Some(to_pay) = fields.to_pay else { return };
        let due = Expected { amount: self.total.value + change, terms: 1 };
        // Some programs also take off what has been paid, which leaves the sale's own sums right.
        let left = fields.paid(due.amount).map(|paid| Expected { amount: due.amount - paid, ..due });
        if !left.is_some_and(|left| self.agree(to_pay, left)) {
            let basis = "`P_15` with the charges and deductions is";
            self.compare(Doubt::TotalSettlement, "Rozliczenie/DoZaplaty", to_pay, due, basis);
        }
    }

    /// Allows the currency's smallest unit for each rounding.
    fn agree(&self, stated: Stated, expected: Expected) -> bool {
        let is_whole = WITHOUT_CENTS.contains(&self.fields.currency()) && stated.value.is_integer();
        let unit = if is_whole { Decimal::ONE } else { Decimal::new(1, 2) };
        (stated.value - expected.amount.round_dp(2)).abs() <= unit * Decimal::from(expected.terms)
    }

    fn compare(&mut self, doubt: Doubt, field: &str, stated: Stated, expected: Expected, basis: &str) {
        if !self.agree(stated, expected) {
            let (found, expected) = (Amount::new(stated.value), Amount::rounded(expected.amount));
            let message = format!("found {found}, but {basis} {expected}");
            self.report.doubt(doubt, stated.at, format!("/Faktura/Fa/{field}"), message);
        }
    }
}
