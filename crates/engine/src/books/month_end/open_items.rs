//! What is undelivered, what was filed elsewhere, and which numbers are missing.

use std::collections::BTreeMap;

use jiff::{Timestamp, civil::Date};
use kwit_core::{Amount, Channel, FilingCheck, Invoice, Party, Problem, Sha256, State, TaxId, words};
use kwit_documents::books::number_gaps;
use kwit_store::{ClientMonth, MonthEndNote, Tx, UsedNumber};
use serde::Serialize;
use utoipa::ToSchema;

use super::MonthEnd;
use crate::Result;

/// Of each kind. The counts are of all.
const SHOWN: usize = 100;

words! {
    /// What has not got through.
    pub enum UndeliveredKind {
        Invoice = "invoice",
        /// A document of a billing system, such as Stripe, that is not an invoice in Kwit yet.
        Source = "source",
        /// A file in a watched folder that is refused, or cannot be taken yet.
        File = "file",
    }
}

/// Something of the month that has not got through, or whose acceptance is in doubt.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Undelivered {
    pub kind: UndeliveredKind,
    pub id: String,
    /// Of a file whose number cannot be read, its name.
    pub number: Option<String>,
    /// One with no date counts in every month.
    pub issue_date: Option<Date>,
    pub state: &'static str,
    pub problem: Option<Problem>,
}

/// An invoice that the network holds under the client's seller, and that Kwit did not send.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct FiledElsewhere {
    pub taxpayer: TaxId,
    pub channel: Channel,
    pub network_id: String,
    pub number: Option<String>,
    pub issue_date: Date,
    pub buyer: Party,
    pub currency: Option<String>,
    pub total: Option<Amount>,
    /// When the network gave it its number.
    pub accepted_at: Option<Timestamp>,
    /// A person's word that it is in order.
    pub accepted: Option<MonthEndNote>,
}

/// Numbers that follow one another in a seller's series, and that no invoice has.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct NumberGap {
    pub taxpayer: TaxId,
    pub first: String,
    pub last: String,
    pub count: u64,
    /// A person's word that it is in order.
    pub accepted: Option<MonthEndNote>,
}

impl NumberGap {
    /// What a note on it is stored under. A gap that has changed is another gap.
    pub(super) fn subject(&self) -> String {
        Sha256::of([&self.taxpayer.essence(), &*self.first, &*self.last].join("\n").as_bytes()).to_string()
    }
}

pub(super) fn fill(tx: &mut Tx<'_>, of: &ClientMonth, report: &mut MonthEnd) -> Result<()> {
    let MonthEnd { counts, undelivered, filed_elsewhere, number_gaps, .. } = report;
    let (count, records) = tx.open_invoices(of, SHOWN)?;
    let invoices: Vec<_> = records.into_iter().map(|it| it.invoice).filter(is_open).collect();
    let doubted = invoices.iter().filter(|it| it.state == State::Accepted).count() as u64;
    let documents = tx.open_source_documents(of)?;
    let (file_count, files) = tx.open_files(of, SHOWN)?;
    let (accepted, relayed) = tx.count_accepted_invoices(of)?;
    counts.delivered = accepted.saturating_sub(doubted);
    counts.only_relayed = relayed.min(counts.delivered);
    counts.undelivered = count + doubted + documents.len() as u64 + file_count;
    let invoices = invoices.into_iter().map(|it| Undelivered {
        kind: UndeliveredKind::Invoice,
        id: it.id.to_string(),
        number: Some(it.number),
        issue_date: Some(it.issue_date),
        state: it.state.as_str(),
        problem: it.problem,
    });
    let documents = documents.into_iter().map(|it| Undelivered {
        kind: UndeliveredKind::Source,
        id: it.id,
        number: it.number,
        issue_date: it.issue_date,
        state: it.state.as_str(),
        problem: it.problem,
    });
    let files = files.into_iter().map(|it| Undelivered {
        kind: UndeliveredKind::File,
        id: it.id.to_string(),
        number: it.number.or(Some(it.name)),
        issue_date: it.issue_date,
        state: it.state.as_str(),
        problem: it.problem,
    });
    *undelivered = invoices.chain(documents).chain(files).take(SHOWN).collect();

    let notes = tx.month_end_notes(of)?;
    let (all, noted) = tx.count_foreign_filings(of)?;
    counts.filed_elsewhere = all;
    counts.filed_elsewhere_open = if tx.has_other_software(&of.client)? { 0 } else { all - noted };
    let foreign = tx.first_foreign_filings(of, SHOWN)?.into_iter().map(|it| FiledElsewhere {
        accepted: notes.get(&it.network_id).cloned(),
        taxpayer: it.seller,
        channel: it.channel,
        network_id: it.network_id,
        number: it.particulars.number,
        issue_date: it.issue_date,
        buyer: it.particulars.buyer,
        currency: it.particulars.currency,
        total: it.particulars.total,
        accepted_at: it.particulars.accepted_at,
    });
    *filed_elsewhere = foreign.collect();

    *number_gaps = gaps(tx, of)?;
    number_gaps.iter_mut().for_each(|gap| gap.accepted = notes.get(&gap.subject()).cloned());
    counts.number_gaps = number_gaps.len() as u64;
    counts.number_gaps_open = number_gaps.iter().filter(|gap| gap.accepted.is_none()).count() as u64;
    number_gaps.sort_by_key(|gap| gap.accepted.is_some());
    number_gaps.truncate(SHOWN);
    Ok(())
}

/// A buyer's dispute casts no doubt on the filing.
fn is_open(it: &Invoice) -> bool {
    it.state != State::Accepted
        || it.filing_check == Some(FilingCheck::Pending)
        || it.problem.as_ref().is_some_and(|problem| !problem.is_dispute())
}

/// A seller has one numbering, whichever channels its invoices go by.
pub(super) fn gaps(tx: &mut Tx<'_>, of: &ClientMonth) -> Result<Vec<NumberGap>> {
    let mut by_seller = BTreeMap::<String, Vec<UsedNumber>>::new();
    for used in tx.used_numbers(of)? {
        by_seller.entry(used.seller.essence()).or_default().push(used);
    }
    let of_seller = |used: &Vec<UsedNumber>| {
        let found = number_gaps(of.month, used.iter().map(|it| (it.number.as_str(), it.issue_date)));
        let taxpayer = used[0].seller.clone();
        found.into_iter().map(move |gap| NumberGap {
            taxpayer: taxpayer.clone(),
            first: gap.first,
            last: gap.last,
            count: gap.count,
            accepted: None,
        })
    };
    Ok(by_seller.values().flat_map(of_seller).collect())
}
