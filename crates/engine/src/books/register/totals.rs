//! What a register adds up to.

use std::collections::{BTreeMap, BTreeSet};

use kwit_core::{Amount, BookedRate, BookedSums, Cell, TaxId, VatCategory};
use kwit_documents::books::Jpk;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{RegisterEntry, entry::REPLACEMENT, reader::Terms};
use crate::Omissions;

/// Suppliers can write any rate, and each one is a pair of columns. Those past this many are summed together.
const MOST_RATES: usize = 60;

/// A category and a rate. `None` is all that are past [`MOST_RATES`].
pub(super) type RateKey = Option<(Option<VatCategory>, std::cmp::Reverse<Decimal>)>;

/// Amounts in the home currency. One that is not known adds nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = RegisterSums)]
pub struct Sums {
    pub net: Amount,
    pub vat: Amount,
    pub gross: Amount,
}

/// The whole month's, as it stood when its first page was read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct RegisterTotals {
    /// The home currency, which every amount is in.
    pub currency: String,
    #[serde(flatten)]
    pub sums: Sums,
    /// How many invoices are summed.
    pub invoices: u64,
    /// How many of those lack an amount, such as one that cannot be converted. The totals then lack it too.
    pub incomplete: u64,
    /// How many are listed apart. `apart=true` lists them.
    pub apart: u64,
    /// How many of those that are summed are corrected invoices, and so are taken to replace their originals.
    pub replacements: u64,
    pub left_out: Omissions,
}

/// The totals in their parts.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct RegisterBreakdown {
    pub by_rate: Vec<RateSums>,
    /// The part of the totals that is on invoices for till receipts (`FP`), which JPK_V7 lists and does not sum.
    pub for_receipts: Sums,
    /// In Polish sales: the sums of JPK_V7's columns, without the invoices for receipts.
    pub jpk: BTreeMap<&'static str, Amount>,
}

/// The month's part that has one VAT category and rate.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct RateSums {
    pub category: Option<VatCategory>,
    /// In percent. Null for all the rest, in a month with more than 60 rates.
    #[schema(value_type = Option<String>, example = "23")]
    pub rate: Option<Decimal>,
    pub net: Amount,
    pub vat: Amount,
    /// How many invoices have an amount at this rate that is not known, and so is not in these sums.
    pub incomplete: u64,
}

#[derive(Clone)]
pub(super) struct Tally {
    totals: RegisterTotals,
    /// Those of the invoices that are listed apart too.
    pub rates: BTreeSet<RateKey>,
    /// Those of the invoices that are summed, each under its essence.
    pub taxpayers: BTreeMap<String, TaxId>,
    by_rate: BTreeMap<RateKey, (Amount, Amount, u64)>,
    for_receipts: Sums,
    jpk: Option<(Jpk, Vec<Option<Amount>>)>,
}

impl Tally {
    pub fn new(terms: &Terms) -> Self {
        Self {
            totals: RegisterTotals {
                currency: terms.currency.clone(),
                left_out: terms.left_out,
                ..Default::default()
            },
            rates: BTreeSet::new(),
            taxpayers: BTreeMap::new(),
            by_rate: BTreeMap::new(),
            for_receipts: Sums::default(),
            jpk: terms.jpk.map(|jpk| (jpk, vec![None; jpk.columns().len()])),
        }
    }

    pub fn add(&mut self, entry: &RegisterEntry) {
        for row in &entry.sums.by_rate {
            let key =
                key_of(row).filter(|key| self.rates.len() < MOST_RATES || self.rates.contains(&Some(*key)));
            self.rates.insert(key);
            if entry.apart.is_none() {
                let (net, vat, incomplete) = self.by_rate.entry(key).or_default();
                (*net, *vat) = (*net + row.net.unwrap_or_default(), *vat + row.vat.unwrap_or_default());
                *incomplete += u64::from(row.net.is_none() || row.vat.is_none());
            }
        }
        if entry.apart.is_some() {
            self.totals.apart += 1;
            return;
        }
        self.taxpayers.extend(entry.taxpayer.iter().map(|id| (id.essence(), id.clone())));
        self.totals.invoices += 1;
        self.totals.incomplete += u64::from(!entry.sums.is_whole());
        self.totals.replacements += u64::from(entry.remarks.iter().any(|it| it.starts_with(REPLACEMENT)));
        self.totals.sums.add(&entry.sums);
        let Some(((jpk, sums), (_, cells))) = self.jpk.as_mut().zip(entry.jpk.as_ref()) else { return };
        if jpk.is_for_receipt(&entry.codes) {
            return self.for_receipts.add(&entry.sums);
        }
        for (sum, cell) in sums.iter_mut().zip(cells) {
            if let Cell::Amount(amount) = cell {
                *sum = Some(sum.unwrap_or_default() + *amount);
            }
        }
    }

    pub fn totals(&self) -> &RegisterTotals {
        &self.totals
    }

    pub fn finish(self) -> (RegisterTotals, RegisterBreakdown) {
        let by_rate = self.by_rate.into_iter().map(|(key, (net, vat, incomplete))| RateSums {
            category: key.and_then(|(category, _)| category),
            rate: key.map(|(_, rate)| rate.0),
            net,
            vat,
            incomplete,
        });
        let columns = self.jpk.into_iter().flat_map(|(jpk, sums)| jpk.columns().into_iter().zip(sums));
        let jpk = columns.filter_map(|(column, sum)| Some((column, sum?))).collect();
        (self.totals, RegisterBreakdown { by_rate: by_rate.collect(), for_receipts: self.for_receipts, jpk })
    }
}

pub(super) fn key_of(row: &BookedRate) -> RateKey {
    Some((row.category, std::cmp::Reverse(row.rate)))
}

impl Sums {
    fn add(&mut self, it: &BookedSums) {
        for (sum, part) in [(&mut self.net, it.net), (&mut self.vat, it.vat), (&mut self.gross, it.gross)] {
            *sum = *sum + part.unwrap_or_default();
        }
    }
}

impl RateSums {
    /// Such as `23`, `exempt` or `one_stop_shop_19`.
    pub fn name(&self) -> String {
        rate_name(self.rate.map(|rate| (self.category, std::cmp::Reverse(rate))))
    }

    /// To follow the name, since a sum of nothing but unknown amounts looks like a true zero.
    pub fn caution(&self) -> String {
        match self.incomplete {
            0 => String::new(),
            1 => " (1 invoice is missing)".to_owned(),
            count => format!(" ({count} invoices are missing)"),
        }
    }
}

pub(super) fn rate_name(key: RateKey) -> String {
    let Some((category, std::cmp::Reverse(rate))) = key else { return "rest".to_owned() };
    let word = category.map_or("other", VatCategory::as_str);
    match category {
        Some(VatCategory::Standard) => rate.normalize().to_string(),
        _ if rate.is_zero() => word.to_owned(),
        _ => format!("{word}_{}", rate.normalize()),
    }
}

impl RegisterTotals {
    /// What a person must know before using these totals.
    pub fn cautions(&self) -> Vec<String> {
        let incomplete = format!(
            "Invoices with an amount that cannot be converted or read, which the totals therefore lack: {}. Their \
             `remarks` say so.",
            self.incomplete
        );
        let apart = format!(
            "Invoices that are listed apart and not summed: {}. An undelivered one that the buyer already has may \
             still belong in the return.",
            self.apart
        );
        let replacements = format!(
            "Corrected invoices that are taken to replace their originals: {}. Only the difference is summed, or the \
             whole if the original is in no register. Check that each states the whole sale.",
            self.replacements
        );
        [(self.incomplete, incomplete), (self.apart, apart), (self.replacements, replacements)]
            .into_iter()
            .filter(|it| it.0 > 0)
            .map(|it| it.1)
            .chain(self.left_out.cautions().into_iter().map(|it| [it.message, it.next_step].join(" ")))
            .collect()
    }
}
