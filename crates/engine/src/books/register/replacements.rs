//! Corrected invoices that take their originals' place.
//!
//! The original stays in its own month, whose return may have been filed. So its replacement is booked less all
//! that was booked for that sale before.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    ops::Add,
};

use jiff::civil::Date;
use kwit_core::{Amount, BookedSums, BuyerAnswer, Invoice, State};
use kwit_documents::books::{is_advance_type, is_correcting_type, is_replacing_type};
use kwit_store::{InvoiceRecord, Purchase, Tx};

use super::{entry::is_for_other_buyer, reader::Terms};
use crate::Result;

/// What a replacement takes the place of.
#[derive(Clone)]
pub(super) enum Replaced {
    Booked(BookedSums),
    /// Its original is summed in no register.
    Nothing,
}

/// An invoice or one of its corrections.
struct Member {
    issue_date: Date,
    /// `None` if it is not summed.
    sums: Option<BookedSums>,
    replaces: bool,
    is_advance: bool,
    /// The keys of those that it corrects.
    originals: Vec<i64>,
}

impl Terms {
    /// For those of `rows` that are replacements, by their keys.
    pub(super) fn replaced_purchases(
        &self,
        tx: &mut Tx<'_>,
        rows: &[Purchase],
    ) -> Result<BTreeMap<i64, Replaced>> {
        let wanted: Vec<_> =
            rows.iter().filter(|it| it.particulars.payment.replaces).map(|it| it.key).collect();
        if wanted.is_empty() {
            return Ok(BTreeMap::new());
        }
        let family = tx.purchase_families(&wanted)?;
        let keys: Vec<_> = family.iter().map(|(_, it)| it.key).collect();
        // An invoice is summed once however often it came, so it goes by its first copy that was not refused.
        let unrefused = family.iter().filter(|(_, it)| it.answer != Some(BuyerAnswer::Refused));
        let mut first_copies: BTreeMap<_, _> = unrefused.map(|(_, it)| (it.key, it.key)).collect();
        for twin in tx.twins_of_purchases(&keys)? {
            let first = first_copies.entry(twin.of).or_insert(twin.key);
            *first = twin.key.min(*first);
        }
        let first_copy = |key| first_copies.get(&key).copied().unwrap_or(key);

        let mut members = BTreeMap::new();
        for (originals, purchase) in family {
            let it = &purchase.particulars;
            let is_summed = first_copies.contains_key(&purchase.key) && !is_for_other_buyer(&purchase);
            members.entry(first_copy(purchase.key)).or_insert_with(|| Member {
                issue_date: purchase.issue_date,
                sums: is_summed
                    .then(|| self.sums(it.amounts.as_ref(), it.currency.as_deref(), &it.booking, it.total)),
                replaces: it.payment.replaces,
                is_advance: it.payment.advance.is_some(),
                originals: originals.into_iter().map(first_copy).collect(),
            });
        }
        let found = replaced(members);
        Ok(wanted.into_iter().filter_map(|key| Some((key, found.get(&first_copy(key))?.clone()))).collect())
    }

    /// The same for sales.
    pub(super) fn replaced_sales(
        &self,
        tx: &mut Tx<'_>,
        rows: &[InvoiceRecord],
    ) -> Result<BTreeMap<i64, Replaced>> {
        let mut next: Vec<_> = rows.iter().filter(|it| replaces(&it.invoice)).cloned().collect();
        let (mut seen, mut members) = (BTreeSet::from_iter(next.iter().map(|it| it.key)), BTreeMap::new());
        while let Some(record) = next.pop() {
            let (it, originals) = (&record.invoice, originals_of(tx, &record)?);
            let sums = || self.sums(it.amounts.as_ref(), Some(&it.currency), &record.booking, Some(it.total));
            let member = Member {
                issue_date: it.issue_date,
                sums: (it.state == State::Accepted).then(sums),
                replaces: replaces(it),
                is_advance: is_advance_type(&it.kind),
                originals: originals.iter().map(|it| it.key.0).collect(),
            };
            members.insert(record.key.0, member);
            next.extend(originals.into_iter().filter(|it| seen.insert(it.key)));
            for key in tx.invoices_referring_to(record.account, &it.number)? {
                if seen.insert(key) {
                    next.push(tx.invoice_at(key)?);
                }
            }
        }
        Ok(replaced(members))
    }
}

fn is_credit(it: &Invoice) -> bool {
    it.amounts.as_ref().is_some_and(|it| it.gross < Amount::default())
}

fn replaces(it: &Invoice) -> bool {
    is_replacing_type(&it.kind) && !is_credit(it) && !it.corrects.is_empty()
}

/// Numbers may begin anew each year, so a reference with no date means the latest.
fn originals_of(tx: &mut Tx<'_>, record: &InvoiceRecord) -> Result<Vec<InvoiceRecord>> {
    let (own, mut originals) = (&record.invoice, Vec::new());
    for named in own.corrects.iter().filter(|_| is_credit(own) || is_correcting_type(&own.kind)) {
        let namesakes = tx.invoices_numbered(record.account, &named.number)?.into_iter().filter(|it| {
            let day = it.invoice.issue_date;
            it.key != record.key && named.issue_date.map_or(day <= own.issue_date, |named| named == day)
        });
        let rank = |it: &InvoiceRecord| {
            (it.invoice.state == State::Accepted, it.invoice.issue_date, Reverse(it.key))
        };
        originals.extend(namesakes.max_by_key(rank));
    }
    Ok(originals)
}

/// Goes through each sale in the order of issue, and notes what stands when a summed replacement comes.
fn replaced(mut members: BTreeMap<i64, Member>) -> BTreeMap<i64, Replaced> {
    let advances: BTreeMap<_, _> = members.iter().map(|(&key, it)| (key, it.is_advance)).collect();
    for (own, it) in &mut members {
        it.originals.retain(|key| key != own && advances.contains_key(key));
        // A settlement names the advances that it deducts beside the invoice that it corrects.
        if it.originals.iter().any(|key| !advances[key]) {
            it.originals.retain(|key| !advances[key]);
        }
        // A credit for several sales does not say how much is for each.
        if it.originals.len() > 1 && !it.replaces {
            it.originals.clear();
        }
    }
    let roots = roots(&members);
    let mut in_order: Vec<_> = members.iter().collect();
    in_order.sort_by_key(|&(key, it)| (roots[key].1 > 0, it.issue_date, roots[key].1));

    let (mut standing, mut found) = (BTreeMap::<i64, BookedSums>::new(), BTreeMap::new());
    let add = |sum: BookedSums, more: BookedSums| sum.combined(&more, Add::add);
    for (key, it) in in_order {
        let Some(mut sums) = it.sums.clone() else { continue };
        let sales = it.originals.iter().chain([key]).map(|key| roots[key].0);
        let earlier = sales.filter_map(|root| standing.remove(&root)).reduce(add);
        if it.replaces {
            found.insert(*key, earlier.map_or(Replaced::Nothing, Replaced::Booked));
        } else {
            sums = earlier.into_iter().fold(sums, add);
        }
        standing.insert(roots[key].0, sums);
    }
    found
}

/// For each member, the first invoice behind it and how many steps away that is. References may go in a circle.
fn roots(members: &BTreeMap<i64, Member>) -> BTreeMap<i64, (i64, usize)> {
    let mut roots = BTreeMap::new();
    for &start in members.keys() {
        let (mut path, mut seen, mut key) = (Vec::new(), BTreeSet::new(), start);
        while !roots.contains_key(&key)
            && seen.insert(key)
            && let Some(&original) = members[&key].originals.first()
        {
            path.push(key);
            key = original;
        }
        let (root, depth) = *roots.entry(key).or_insert((key, 0));
        for (key, depth) in path.into_iter().rev().zip(depth + 1..) {
            roots.entry(key).or_insert((root, depth));
        }
    }
    roots
}
