//! Holds a correction against the sales that it corrects.

use kwit_core::{Amount, Doubt, Finding, VatCategory};

use super::{
    Balance, Sale,
    balance::{Rate, Sums},
    buyer,
};
use crate::{
    content::{Content, Line, Party},
    model::{InvoiceType, Prices},
    report::Shown,
};

/// What Kwit has of the invoices that a document refers to.
#[derive(Debug, Clone, Default)]
pub struct Held<'a> {
    pub sales: Vec<&'a Sale>,
    /// Whether those are all that it refers to. If not, its sums cannot be judged.
    pub is_complete: bool,
    /// Whether it quotes another network number than the one that Kwit has, so that it may be for
    /// another version of the invoice.
    pub is_uncertain: bool,
    /// Where they share corrections with other sales: what is left to take back of them all together.
    pub shared_room: Option<Balance>,
    /// For a JSON settlement, one entry for each advance that was looked up.
    pub advances: Vec<Option<&'a Sale>>,
}

/// The paths of the parts that findings are about, in one format.
struct Places {
    currency: &'static str,
    buyer: &'static str,
    exchange_rate: &'static str,
    former_lines: &'static str,
    sums: &'static str,
}

const JSON: Places = Places {
    currency: "/currency",
    buyer: "/buyer",
    exchange_rate: "/exchange_rate",
    former_lines: "/correction/before/lines",
    sums: "/correction",
};
const FA: Places = Places {
    currency: "/Faktura/Fa/KodWaluty",
    buyer: "/Faktura/Podmiot2",
    exchange_rate: "/Faktura/Fa",
    former_lines: "/Faktura/Fa",
    sums: "/Faktura/Fa/P_15",
};
const WHOLE_FILE: Places = Places { currency: "", buyer: "", exchange_rate: "", former_lines: "", sums: "" };

impl Held<'_> {
    /// Adds to the findings about an XML invoice or hybrid PDF that refers to the sales.
    pub fn check_xml(&self, bytes: &[u8], findings: &mut Vec<Finding>) {
        let Some(content) = Content::read(bytes).filter(|_| !self.sales.is_empty()) else { return };
        let places = if content.is_fa { &FA } else { &WHOLE_FILE };
        if content.kind.is_correction() {
            findings.extend(self.sales.iter().find_map(|sale| sale.earlier_date(&content)));
            return self.check(&content, false, places, findings);
        }
        // It may be a new invoice in place of one that was cancelled for its buyer or its currency.
        let mut standing = self.sales.iter().filter(|sale| !sale.balance.is_zero());
        findings.extend(standing.clone().find_map(|sale| sale.other_buyer(&content)));
        let currency = standing.find_map(|sale| {
            sale.other_currency(&content.currency).filter(|_| sale.original.kind != InvoiceType::Advance)
        });
        findings.extend(currency.map(|finding| Finding { overridable: true, ..finding }));
    }

    pub(crate) fn check_json(
        &self,
        correction: &Content,
        is_cancellation: bool,
        findings: &mut Vec<Finding>,
    ) {
        self.check(correction, is_cancellation, &JSON, findings);
    }

    /// For a cancellation that could not be written: whether that is because nothing is left to cancel.
    pub(crate) fn nothing_to_cancel(&self) -> Option<Finding> {
        let doubt = self.sales.first().filter(|sale| sale.balance.is_zero())?.cancellation_doubt()?;
        Some(Finding { overridable: false, ..doubt }.at(JSON.sums, None))
    }

    pub(crate) fn currency_error(&self, currency: &str) -> Option<Finding> {
        self.sales.iter().find_map(|sale| sale.other_currency(currency))
    }

    fn check(&self, correction: &Content, is_cancellation: bool, at: &Places, findings: &mut Vec<Finding>) {
        // Nothing else can be compared across currencies.
        if let Some(finding) = self.currency_error(&correction.currency) {
            return findings.push(finding.at(at.currency, None));
        }
        let change = Balance::of(correction);
        let alone = match self.sales[..] {
            [sale] if self.is_complete => Some(sale),
            _ => None,
        };
        if let Some(sale) = alone {
            sale.excuse(&change, findings);
        }
        let mut add = |path, finding: Option<Finding>| findings.extend(finding.map(|it| it.at(path, None)));
        add(at.buyer, self.sales.iter().find_map(|sale| sale.other_buyer(correction)));
        match alone {
            Some(sale) if is_cancellation => return add(at.sums, sale.cancellation_doubt()),
            Some(sale) => {
                add(at.exchange_rate, sale.other_exchange_rate(correction));
                let stale_total = || sale.stale_total(correction).filter(|_| !self.is_uncertain);
                add(at.former_lines, sale.stale_line(correction).or_else(stale_total));
                add(at.sums, sale.no_change(correction, &change));
            }
            None => {}
        }
        let other_rate = || alone?.other_foreign_rate(correction);
        add(at.sums, self.below_zero(&change, &correction.currency).or_else(other_rate));
    }

    fn below_zero(&self, change: &Balance, currency: &str) -> Option<Finding> {
        let (first, others) = self.sales.split_first().filter(|_| self.is_complete)?;
        let mut room = first.room();
        others.iter().for_each(|sale| room.add(&sale.room()));
        let name = first.name();
        let own =
            if others.is_empty() { name.clone() } else { format!("{name} and the others that it names") };
        let shared = format!("{name} and the invoices that were corrected together with it");
        let message = overdrawn(&room, change, &own, currency)
            .or_else(|| overdrawn(self.shared_room.as_ref()?, change, &shared, currency))?;
        Some(Finding::doubt(Doubt::CorrectionBelowZero, message))
    }
}

impl Sale {
    pub(super) fn name(&self) -> String {
        format!("invoice {}", Shown(&self.original.number))
    }

    /// A correction that puts a mistake right has that mistake in its own figures.
    fn excuse(&self, change: &Balance, findings: &mut Vec<Finding>) {
        let mut after = self.balance.clone();
        after.add(change);
        let is_undone = after.is_zero() && !change.is_zero();
        let is_mended = after.is_consistent() && !self.balance.is_consistent();
        let has_own_rates = change.by_rate.keys().all(|rate| self.balance.by_rate.contains_key(rate));
        findings.retain(|finding| match finding.rule.parse() {
            _ if !finding.is_doubt() => true,
            Ok(Doubt::TotalGross | Doubt::TotalVat | Doubt::TotalLines) => !is_undone && !is_mended,
            Ok(Doubt::CorrectionBuyer | Doubt::TotalSettlement) => true,
            // The original dates the sale, which its correction need not do.
            Ok(Doubt::VatRateExpired) => !has_own_rates,
            _ => !is_undone,
        });
    }

    fn other_currency(&self, currency: &str) -> Option<Finding> {
        let own = &self.original.currency;
        (own != currency).then(|| {
            let message = format!(
                "this is in {currency}, but {} is in {own}; a correction keeps its original's currency, so to \
                 change it, cancel the invoice in {own} and issue a new one",
                self.name()
            );
            Finding::error(Doubt::CorrectionCurrency.as_str(), message)
        })
    }

    fn other_buyer(&self, correction: &Content) -> Option<Finding> {
        let difference = buyer::difference(&self.original, correction)?;
        let (own, other) = (&self.original.buyer, &correction.buyer);
        let is_by_name = own.tax_id.is_none() && other.tax_id.is_none() && own.name != other.name;
        let message = format!(
            "{difference}; to change the buyer, cancel that invoice and issue a new one{}",
            if is_by_name { ", and to change a name, show the former one in the state before" } else { "" }
        );
        Some(Finding::doubt(Doubt::CorrectionBuyer, message))
    }

    fn earlier_date(&self, correction: &Content) -> Option<Finding> {
        let (own, other) =
            self.original.issue_date.zip(correction.issue_date).filter(|(own, other)| other < own)?;
        let message = format!("this is dated {other}, before {}, which was issued on {own}", self.name());
        Some(Finding::doubt(Doubt::CorrectionDate, message))
    }

    /// The one-stop shop's rates share one sum, so only the lines tell them apart.
    fn other_foreign_rate(&self, correction: &Content) -> Option<Finding> {
        let sold = Balance::of_lines(self.lines.as_ref()?.iter());
        let credits = correction.lines.iter().filter(|it| !it.is_before && it.net < Some(Amount::default()));
        let (category, percent) = credits
            .filter(|it| it.net.is_some() && it.category == Some(VatCategory::OneStopShop))
            .map(|it| (it.category, it.rate))
            .find(|rate| !sold.by_rate.contains_key(rate) && self.unclear.is_empty())?;
        let message = format!(
            "this takes back a line {} at {percent}%, but {} has none",
            rate_in_words((category, percent)),
            self.name()
        );
        Some(Finding::doubt(Doubt::CorrectionBelowZero, message))
    }

    /// A correction of the rate itself shows the old one in its state before, and is no doubt.
    fn other_exchange_rate(&self, correction: &Content) -> Option<Finding> {
        let (own, terms) = (&self.original.terms.exchange_rates, &correction.terms);
        let claimed = if terms.former_exchange_rates.is_empty() {
            &terms.exchange_rates
        } else {
            &terms.former_exchange_rates
        };
        let (first, last) = own.first().zip(own.last())?;
        let is_own = |rate: &crate::rates::ExchangeRate| {
            own.iter().any(|own| own.agrees_with(*rate)) || (first.value..last.value).contains(&rate.value)
        };
        let other = claimed
            .iter()
            .find(|rate| !is_own(rate))
            .filter(|_| correction.amounts.converted_vat.is_some())?;
        let message = format!(
            "this converts VAT at {}, but {} stands at {}; a correction keeps its original's exchange rate, \
             unless it corrects that rate and shows the old one in its state before",
            other.value,
            self.name(),
            first.value,
        );
        Some(Finding::doubt(Doubt::CorrectionExchangeRate, message))
    }

    fn stale_line(&self, correction: &Content) -> Option<Finding> {
        let former = || correction.lines.iter().filter(|line| line.is_before && line.net.is_some());
        let lines = self.lines.as_ref().filter(|_| former().next().is_some())?;
        if let Some((line, standing)) = former().find_map(|line| Some((line, lines.other_quantity(line)?))) {
            let message = format!(
                "the former line `{}` has a quantity of {}, but on {} with its corrections so far it has {standing}",
                Shown(&line.name),
                line.quantity.unwrap_or_default(),
                self.name(),
            );
            return Some(Finding::doubt(Doubt::CorrectionStale, message));
        }
        let mut left = lines.clone();
        let lost = former().find(|line| lines.has_lost(line));
        let stale = lost.or_else(|| former().find(|line| !left.take(line)))?;
        // The former lines may restate the whole sale in other portions.
        let difference = Balance::of_lines(former()).minus(&Balance::of_lines(lines.iter()));
        let is_small = |sums: &Sums| sums.net.value().abs() <= difference.tolerance().value();
        if lost.is_none() && difference.by_rate.values().all(is_small) {
            return None;
        }
        let is_gross = correction.terms.prices == Prices::Gross;
        let value = |line: &Line| if is_gross { line.gross } else { line.net }.unwrap_or_default();
        let now = match left.standing_for(stale) {
            Some(line) => format!("it now stands at {}", value(&line)),
            None => "no such line is left".to_owned(),
        };
        let message = format!(
            "the former line `{}` is for {} {} {}, but on {} with its corrections so far {now}",
            Shown(&stale.name),
            value(stale),
            if is_gross { "gross" } else { "net" },
            rate_in_words((stale.category, stale.rate)),
            self.name(),
        );
        Some(Finding::doubt(Doubt::CorrectionStale, message))
    }

    fn stale_total(&self, correction: &Content) -> Option<Finding> {
        let former = correction.former_total.filter(|_| self.unclear.is_empty())?;
        ((former - self.balance.gross).value().abs() > self.balance.tolerance().value()).then(|| {
            let message = format!(
                "the total before this correction is given as {former}, but {} with its corrections so far stands at {}",
                self.name(),
                self.balance.gross,
            );
            Finding::doubt(Doubt::CorrectionStale, message)
        })
    }

    fn no_change(&self, correction: &Content, change: &Balance) -> Option<Finding> {
        let [before, after] = [true, false].map(|is_before| {
            let lines = correction.lines.iter().filter(|line| line.is_before == is_before);
            let mut prints: Vec<_> = lines.map(|line| &line.fingerprint).collect();
            prints.sort();
            prints
        });
        let is_worthless = |line: &Line| line.net.is_none_or(Amount::is_zero);
        let keeps_lines = before == after || (before.is_empty() && correction.lines.iter().all(is_worthless));
        let is_kept = |former: &Option<Party>, party: &Party| {
            former
                .as_ref()
                .is_none_or(|former| (&former.name, &former.address) == (&party.name, &party.address))
        };
        let is_known = |(path, values): (&String, &std::collections::BTreeSet<String>)| {
            self.original.details.get(path).is_some_and(|own| own.is_superset(values))
        };
        let is_empty = change.is_zero()
            && keeps_lines
            && is_kept(&correction.former_seller, &correction.seller)
            && is_kept(&correction.former_buyer, &correction.buyer)
            && correction.details.iter().all(is_known);
        is_empty.then(|| {
            let message = format!("this changes no amount, line or other detail of {}", self.name());
            Finding::doubt(Doubt::CorrectionEmpty, message)
        })
    }

    fn cancellation_doubt(&self) -> Option<Finding> {
        if self.balance.is_zero() {
            let message = format!("{} with its corrections so far already stands at zero", self.name());
            return Some(Finding::doubt(Doubt::CorrectionEmpty, message));
        }
        let message = format!(
            "{} also bears on {}, in a way that Kwit cannot add up; this cancellation undoes the {} {} that \
             are the invoice's own, and may not leave the sale at zero",
            Shown(self.unclear.first()?),
            self.name(),
            self.balance.gross,
            self.original.currency,
        );
        Some(Finding::doubt(Doubt::CancelIncomplete, message))
    }
}

/// Says so if `change` takes back more than there is `room` for, in all or at some rate.
fn overdrawn(room: &Balance, change: &Balance, name: &str, currency: &str) -> Option<String> {
    let mut after = room.clone();
    after.add(change);
    let falls = |left: Amount, by: Amount| by < Amount::default() && left + by < -after.tolerance();
    let words = |what: String, left: Amount, by: Amount| {
        format!(
            "this takes back {} {currency} {what}, but {name} with the corrections so far has only {left} left",
            -by
        )
    };
    if falls(room.gross, change.gross) {
        return Some(words("in all".to_owned(), room.gross, change.gross));
    }
    let standing = room.as_filed();
    change.as_filed().into_iter().filter(|_| !room.lacks_rates).find_map(|(rate, by)| {
        let left = standing.get(&rate).copied().unwrap_or_default();
        let parts = [("net", left.net, by.net), ("of VAT", left.vat, by.vat)];
        let (what, left, by) = parts.into_iter().find(|(_, left, by)| falls(*left, *by))?;
        Some(words(format!("{what} {}", rate_in_words(rate)), left, by))
    })
}

fn rate_in_words((category, percent): Rate) -> String {
    match category {
        Some(VatCategory::Standard) | None => format!("at {}%", percent.normalize()),
        Some(category) => format!("in the category {category}"),
    }
}
