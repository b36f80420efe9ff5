//! Setting corrections against their originals.
//!
//! Each bill has a signed share of what is owed, and a mark of its own. A purchase is an original with its
//! corrections, and its balance is the sum of the shares that are not marked as paid. So a correction that
//! comes after the payment is all that is left of its purchase.

use std::collections::{BTreeMap, BTreeSet};

use kwit_core::{Amount, Id, connector::Advance};

use super::copies::Bill;

/// An original and its corrections, of which something is open.
pub(super) struct Purchase<'a> {
    /// The bill that the list shows, and whose mark settles the rest.
    pub head: &'a Bill<'a>,
    /// The original and then its corrections, paid or not. Of these are the account and the date.
    pub history: Vec<&'a Bill<'a>>,
    /// What the balance is made of.
    pub open: Vec<Share<'a>>,
}

/// What one bill adds to a balance.
#[derive(Clone, Copy)]
pub(super) struct Share<'a> {
    pub bill: &'a Bill<'a>,
    /// `None` if the document gives no sum.
    pub amount: Option<Amount>,
    pub link: Link,
}

/// How a bill stands to those that it names.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link {
    /// It is an original, or corrects one.
    Plain,
    /// It takes its original's place, so its share is the difference.
    Replacement,
    /// It names several originals, and does not say how much is for each.
    Shared,
    /// None of its originals is in the inbox.
    Missing,
    OtherCurrency,
}

impl<'a> Purchase<'a> {
    /// `None` if a part of it cannot be read.
    pub fn balance(&self) -> Option<Amount> {
        self.open.iter().map(|it| it.amount).sum()
    }

    pub fn settles(&self) -> Vec<Id> {
        let others = self.open.iter().flat_map(|it| it.bill.ids()).filter(|&id| id != self.head.invoice.id);
        [self.head.invoice.id].into_iter().chain(others).collect()
    }
}

#[derive(Default)]
struct Ledger<'a> {
    history: Vec<&'a Bill<'a>>,
    open: Vec<Share<'a>>,
    balance: Amount,
    /// Of all shares so far, paid or not.
    billed: Amount,
}

impl<'a> Ledger<'a> {
    fn add(&mut self, share: Share<'a>) {
        let amount = share.amount.unwrap_or_default();
        self.billed = self.billed + amount;
        if !share.bill.is_paid() {
            self.balance = self.balance + amount;
            self.open.push(share);
        }
    }

    fn is_refused(&self) -> bool {
        self.history.first().is_some_and(|original| original.is_refused())
    }

    fn into_purchase(self) -> Option<Purchase<'a>> {
        let Self { history, open, balance, .. } = self;
        let side = |amount: Amount| amount.cmp(&Amount::default());
        let leads = |it: &&Share<'_>| {
            it.amount.is_none_or(|amount| !balance.is_zero() && side(amount) == side(balance))
        };
        let head = open.iter().find(leads)?.bill;
        let is_all_refused = open.iter().all(|it| it.bill.is_refused());
        (!is_all_refused).then_some(Purchase { head, history, open })
    }
}

/// Those with a balance, or with a sum that cannot be read.
pub(super) fn purchases<'a>(bills: &'a [Bill<'a>]) -> Vec<Purchase<'a>> {
    let (originals, links) = originals(bills);
    let mut order: Vec<_> = (0..bills.len()).collect();
    order.sort_by_key(|&place| (!originals[place].is_empty(), bills[place].particulars().issue_date));

    let (mut ledgers, mut credits) = (BTreeMap::<usize, Ledger<'a>>::new(), Vec::new());
    for place in order {
        let bill = &bills[place];
        let mut share = Share { bill, amount: asked(bill), link: links[place] };
        let own = match originals[place][..] {
            [] => place,
            _ if bill.is_refused() => continue,
            [original] => original,
            ref several => {
                share.link = Link::Shared;
                if share.amount.is_some_and(|amount| amount <= Amount::default()) {
                    several.iter().for_each(|&it| ledgers.entry(it).or_default().history.push(bill));
                    credits.extend(
                        (!bill.is_paid() && share.amount < Some(Amount::default())).then_some((place, share)),
                    );
                    continue;
                }
                place
            }
        };
        let ledger = ledgers.entry(own).or_default();
        if own != place && bill.particulars().payment.replaces {
            share = Share {
                amount: share.amount.map(|new| new - ledger.billed),
                link: Link::Replacement,
                ..share
            };
        }
        ledger.history.push(bill);
        ledger.add(share);
    }
    for (place, credit) in credits {
        set_off(&mut ledgers, place, credit, &originals[place]);
    }
    ledgers.into_values().filter_map(Ledger::into_purchase).collect()
}

/// What the document itself says is left to pay.
fn asked(bill: &Bill<'_>) -> Option<Amount> {
    let it = bill.particulars();
    let due = it.amounts.as_ref().map(|amounts| amounts.due).or(it.total)?;
    Some(if it.payment.advance == Some(Advance::Received) { due.min(Amount::default()) } else { due })
}

/// A credit for several originals goes whole against the first that is open for as much. Failing that, it
/// wipes them out in turn, and what is left is owed on the last or owed back. So one mark settles it.
fn set_off<'a>(
    ledgers: &mut BTreeMap<usize, Ledger<'a>>,
    place: usize,
    credit: Share<'a>,
    originals: &[usize],
) {
    let size = -credit.amount.unwrap_or_default();
    let owing = |&it: &usize| ledgers.get(&it).map(|ledger| (!ledger.is_refused(), it, ledger.balance));
    let mut owing: Vec<_> =
        originals.iter().filter_map(owing).filter(|it| it.2 > Amount::default()).collect();
    // A refused invoice is the likeliest to be what the credit is for.
    owing.sort();
    if let Some(&large) = owing.iter().find(|it| it.2 >= size).filter(|it| it.0 == owing[0].0) {
        owing = vec![large];
    }
    let mut wiped = vec![credit];
    let mut left = size;
    for (_, original, balance) in owing {
        if balance >= left {
            let ledger = ledgers.entry(original).or_default();
            return wiped.into_iter().for_each(|share| ledger.add(share));
        }
        left = left - balance;
        wiped.extend(ledgers.remove(&original).into_iter().flat_map(|it| it.open));
    }
    let own = ledgers.entry(place).or_default();
    own.history.push(credit.bill);
    wiped.into_iter().for_each(|share| own.add(share));
}

/// For each bill, the first invoices behind it. A correction may name an earlier correction.
fn originals(bills: &[Bill<'_>]) -> (Vec<Vec<usize>>, Vec<Link>) {
    let places: BTreeMap<Id, usize> =
        bills.iter().enumerate().flat_map(|(place, bill)| bill.ids().map(move |id| (id, place))).collect();
    let (mut named, mut links) = (Vec::new(), Vec::new());
    for (place, bill) in bills.iter().enumerate() {
        let it = bill.particulars();
        let ids = it.corrects.iter().filter_map(|original| places.get(&original.id?).copied());
        // Nobody corrects another supplier's invoice.
        let mut own: BTreeSet<_> =
            ids.filter(|&other| other != place && bills[other].supplier == bill.supplier).collect();
        let found = own.len();
        own.retain(|&other| bills[other].particulars().currency == it.currency);
        links.push(match found {
            0 if !it.corrects.is_empty() => Link::Missing,
            1.. if own.is_empty() => Link::OtherCurrency,
            _ => Link::Plain,
        });
        named.push(own);
    }

    let mut all: Vec<Vec<usize>> = Vec::new();
    for place in 0..bills.len() {
        let (mut seen, mut found, mut next) = (BTreeSet::from([place]), BTreeSet::new(), vec![place]);
        while let Some(current) = next.pop() {
            for &earlier in named[current].iter().filter(|&&it| seen.insert(it)) {
                match all.get(earlier) {
                    _ if named[earlier].is_empty() => found.extend([earlier]),
                    Some(known) => found.extend(known),
                    None => next.push(earlier),
                }
            }
        }
        all.push(found.into_iter().collect());
    }
    (all, links)
}
