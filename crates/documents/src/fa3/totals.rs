//! Sums that do not add up. KSeF takes such an invoice, so these are only warnings.

use kwit_core::Amount;
use rust_decimal::Decimal;

use crate::report::Report;

/// One row of the VAT summary: its fields, and the line rates that belong in it.
struct Band {
    net: &'static str,
    vat: Option<&'static str>,
    rates: &'static [&'static str],
}

const BANDS: [Band; 13] = [
    Band { net: "P_13_1", vat: Some("P_14_1"), rates: &["23", "22"] },
    Band { net: "P_13_2", vat: Some("P_14_2"), rates: &["8", "7"] },
    Band { net: "P_13_3", vat: Some("P_14_3"), rates: &["5"] },
    Band { net: "P_13_4", vat: Some("P_14_4"), rates: &["4", "3"] },
    Band { net: "P_13_5", vat: Some("P_14_5"), rates: &[] },
    Band { net: "P_13_6_1", vat: None, rates: &["0 KR"] },
    Band { net: "P_13_6_2", vat: None, rates: &["0 WDT"] },
    Band { net: "P_13_6_3", vat: None, rates: &["0 EX"] },
    Band { net: "P_13_7", vat: None, rates: &["zw"] },
    Band { net: "P_13_8", vat: None, rates: &["np I"] },
    Band { net: "P_13_9", vat: None, rates: &["np II"] },
    Band { net: "P_13_10", vat: None, rates: &["oo"] },
    Band { net: "P_13_11", vat: None, rates: &[] },
];

/// An amount that the invoice states, and where.
#[derive(Clone, Copy)]
struct Stated {
    amount: Decimal,
    at: usize,
}

#[derive(Default, Clone, Copy)]
struct BandSums {
    net: Option<Stated>,
    vat: Option<Stated>,
    lines: Sum,
    /// The lines that give only a gross value.
    gross_lines: Sum,
}

#[derive(Default, Clone, Copy)]
struct Sum {
    amount: Decimal,
    terms: u32,
}

impl Sum {
    fn add(&mut self, amount: Decimal) {
        self.amount = self.amount.saturating_add(amount);
        self.terms += 1;
    }
}

#[derive(Default)]
struct Entries {
    sum: Sum,
    stated: Option<Stated>,
}

#[derive(Default)]
pub(super) struct Totals {
    bands: [BandSums; BANDS.len()],
    total: Option<Stated>,
    lines: u32,
    /// Order lines and advances, each of which may have been rounded by itself, as lines may.
    other_roundings: u32,
    line_net: Option<Decimal>,
    line_gross: Option<Decimal>,
    charges: Entries,
    deductions: Entries,
    to_pay: Option<Stated>,
}

impl Totals {
    /// Takes the value of the element at `path` below the root, which begins at the offset `at`.
    pub fn take(&mut self, path: &[&str], value: &str, at: usize) {
        let amount = || value.parse::<Decimal>().ok();
        let stated = || amount().map(|amount| Stated { amount, at });
        match path {
            ["Fa", "P_15"] => self.total = stated(),
            ["Fa", field] if field.starts_with("P_13") || field.starts_with("P_14") => {
                for (band, sums) in BANDS.iter().zip(&mut self.bands) {
                    if band.net == *field {
                        sums.net = stated();
                    } else if band.vat == Some(field) {
                        sums.vat = stated();
                    }
                }
            }
            ["Fa", "FaWiersz", field] => match *field {
                "NrWierszaFa" => (self.lines, self.line_net, self.line_gross) = (self.lines + 1, None, None),
                "P_11" => self.line_net = amount(),
                "P_11A" => self.line_gross = amount(),
                "P_12" => self.add_line(value),
                _ => {}
            },
            ["Fa", "Rozliczenie", rest @ ..] => match rest {
                ["Obciazenia", "Kwota"] => self.charges.sum.add(amount().unwrap_or_default()),
                ["Odliczenia", "Kwota"] => self.deductions.sum.add(amount().unwrap_or_default()),
                ["SumaObciazen"] => self.charges.stated = stated(),
                ["SumaOdliczen"] => self.deductions.stated = stated(),
                ["DoZaplaty"] => self.to_pay = stated(),
                _ => {}
            },
            [.., "NrWierszaZam" | "P_15Z" | "NrFaZaliczkowej" | "NrKSeFFaZaliczkowej"] => {
                self.other_roundings += 1
            }
            _ => {}
        }
    }

    fn add_line(&mut self, rate: &str) {
        let Some(band) = BANDS.iter().position(|band| band.rates.contains(&rate)) else { return };
        match (self.line_net, self.line_gross) {
            (Some(net), _) => self.bands[band].lines.add(net),
            (None, Some(gross)) => self.bands[band].gross_lines.add(gross),
            (None, None) => {}
        }
    }

    /// Compares the sums of an otherwise valid invoice of this kind.
    pub fn check(&self, kind: &str, report: &mut Report) {
        let Some(total) = self.total else { return };
        let mut summary = Sum::default();
        self.bands
            .iter()
            .flat_map(|band| [band.net, band.vat])
            .flatten()
            .for_each(|part| summary.add(part.amount));
        // A simplified invoice may state its total alone, or only part of the summary.
        if summary.terms > 0 && kind != "UPR" {
            compare("total-gross", "P_15", total, summary, "the net and VAT sums add up to", report);
        }
        // A correction states differences, in which the rounding of many invoices may meet.
        if !kind.starts_with("KOR") {
            self.check_vat(report);
        }
        // On other kinds the lines show a whole order or a state before, and the summary a part.
        if kind == "VAT" {
            self.check_lines(total.at, report);
        }
        self.check_settlement(total.amount, report);
    }

    fn check_vat(&self, report: &mut Report) {
        let terms = 1 + self.lines + self.other_roundings;
        for (band, sums) in BANDS.iter().zip(&self.bands) {
            let (Some(field), Some(net), Some(vat)) = (band.vat, sums.net, sums.vat) else { continue };
            let percents = band.rates.iter().filter_map(|rate| rate.parse().ok());
            let due =
                |percent: i64| Sum { amount: (net.amount * Decimal::new(percent, 2)).round_dp(2), terms };
            if let Some(usual) = percents.clone().next()
                && !percents.map(due).any(|due| agree(vat, due))
            {
                compare(
                    "total-vat",
                    field,
                    vat,
                    due(usual),
                    &format!("{usual}% of `{}` is", band.net),
                    report,
                );
            }
        }
    }

    fn check_lines(&self, total_at: usize, report: &mut Report) {
        let counted: u32 = self.bands.iter().map(|band| band.lines.terms + band.gross_lines.terms).sum();
        if self.lines == 0 || counted != self.lines {
            return;
        }
        for (band, sums) in BANDS.iter().zip(&self.bands).filter(|(band, _)| !band.rates.is_empty()) {
            let net = sums.net.unwrap_or(Stated { amount: Decimal::ZERO, at: total_at });
            if sums.gross_lines.terms == 0 {
                compare("total-lines", band.net, net, sums.lines, "the lines at its rate add up to", report);
            } else if sums.lines.terms == 0 {
                let vat = sums.vat.map_or(Decimal::ZERO, |vat| vat.amount);
                let lines = Sum { amount: sums.gross_lines.amount - vat, ..sums.gross_lines };
                compare(
                    "total-lines",
                    band.net,
                    net,
                    lines,
                    "the gross lines at its rate, less VAT, are",
                    report,
                );
            }
        }
    }

    fn check_settlement(&self, total: Decimal, report: &mut Report) {
        let mut sum_of = |entries: &Entries, field| {
            if let Some(stated) = entries.stated.filter(|_| entries.sum.terms > 0) {
                compare("total-settlement", field, stated, entries.sum, "its entries add up to", report);
            }
            entries.stated.map_or(entries.sum.amount, |stated| stated.amount)
        };
        let amount = total + sum_of(&self.charges, "Rozliczenie/SumaObciazen")
            - sum_of(&self.deductions, "Rozliczenie/SumaOdliczen");
        if let Some(to_pay) = self.to_pay {
            let basis = "`P_15` with the charges and deductions is";
            compare(
                "total-settlement",
                "Rozliczenie/DoZaplaty",
                to_pay,
                Sum { amount, terms: 1 },
                basis,
                report,
            );
        }
    }
}

/// Allows a hundredth for the rounding of each term.
fn agree(stated: Stated, sum: Sum) -> bool {
    (stated.amount - sum.amount).abs() <= Decimal::new(sum.terms.into(), 2)
}

fn compare(rule: &str, field: &str, stated: Stated, sum: Sum, basis: &str, report: &mut Report) {
    if !agree(stated, sum) {
        report.warning(rule, stated.at, || {
            let (found, expected) = (Amount::new(stated.amount), Amount::new(sum.amount));
            (format!("/Faktura/Fa/{field}"), format!("found {found}, but {basis} {expected}"))
        });
    }
}
