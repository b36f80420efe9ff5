//! Counting each of a client's purchase invoices once, however often it has come.

use std::collections::BTreeMap;

use kwit_core::{
    BuyerAnswer, Id,
    connector::{InboxRole, Particulars},
};
use kwit_documents::received::quotable_number;
use kwit_store::{PayableDocument, ReceivedInvoice};

/// One invoice or correction that a supplier has issued to the client.
pub(super) struct Bill<'a> {
    /// The copy to go by.
    pub invoice: &'a ReceivedInvoice,
    pub supplier: Option<&'a str>,
    /// All of them, in the order in which they came.
    pub copies: Vec<&'a ReceivedInvoice>,
    /// Another invoice has its supplier and number, and is no exact copy.
    pub has_rival: bool,
    /// A copy was received before an invoice could be marked as paid.
    pub predates_marks: bool,
}

impl<'a> Bill<'a> {
    pub fn particulars(&self) -> &'a Particulars {
        &self.invoice.particulars
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.copies.iter().map(|it| it.id)
    }

    /// The network's number, if a transfer can quote it.
    pub fn network_id(&self) -> Option<&'a str> {
        network_id(self.invoice)
    }

    pub fn is_paid(&self) -> bool {
        self.copies.iter().any(|it| it.marks.paid)
    }

    /// Whether any copy has this as its latest answer.
    pub fn has_answer(&self, answer: BuyerAnswer) -> bool {
        self.copies.iter().any(|it| it.answer == Some(answer))
    }

    /// People also refuse a copy for being a copy, so it takes all of them. What was paid counts regardless.
    pub fn is_refused(&self) -> bool {
        !self.is_paid() && self.copies.iter().all(|it| is_refused(it))
    }

    pub fn has_warning(&self, rule: &str) -> bool {
        self.particulars().warnings.iter().any(|it| it.rule == rule)
    }
}

fn network_id(it: &ReceivedInvoice) -> Option<&str> {
    quotable_number(it.channel, it.network_id.as_deref())
}

fn is_refused(it: &ReceivedInvoice) -> bool {
    it.answer == Some(BuyerAnswer::Refused)
}

/// In the order in which they came. A client's sales, and invoices that only name it, are no purchases.
pub(super) fn bills<'a>(documents: impl IntoIterator<Item = &'a PayableDocument>) -> Vec<Bill<'a>> {
    let mut bills: Vec<Bill<'_>> = Vec::new();
    let (mut places, mut namesakes) = (BTreeMap::new(), BTreeMap::<_, Vec<usize>>::new());
    for document in documents.into_iter().filter(|it| it.invoice.roles.contains(&InboxRole::Buyer)) {
        let (invoice, it) = (&document.invoice, &document.invoice.particulars);
        let supplier = document.supplier.as_deref();
        // Many suppliers start their numbers anew each year, and some number their credit notes apart.
        let year = it.issue_date.map(|day| day.year());
        let name = supplier
            .zip(document.number.as_deref())
            .map(|name| (&invoice.client, name, year, it.is_correction()));
        let sameness =
            name.map(|name| (name, it.payment.advance.is_some(), it.issue_date, &it.currency, it.total));
        let place = sameness.map_or(bills.len(), |same| *places.entry(same).or_insert(bills.len()));
        if place == bills.len() {
            bills.push(Bill {
                invoice,
                supplier,
                copies: Vec::new(),
                has_rival: false,
                predates_marks: false,
            });
            namesakes.entry(name).or_default().push(place);
        }
        bills[place].copies.push(invoice);
        bills[place].predates_marks |= document.predates_marks;
    }
    // Anybody can mail a file, so the copy that a network has numbered comes first.
    let doubt =
        |it: &&ReceivedInvoice| (is_refused(it), network_id(it).is_none(), it.particulars.amounts.is_none());
    for bill in &mut bills {
        bill.invoice = bill.copies.iter().copied().min_by_key(doubt).unwrap_or(bill.invoice);
    }
    for (_, places) in namesakes.into_iter().filter(|(name, _)| name.is_some()) {
        mark_rivals(&mut bills, &places);
    }
    bills
}

fn mark_rivals(bills: &mut [Bill<'_>], namesakes: &[usize]) {
    // The inbox also knows a supplier by its name alone, so it may have seen a twin that is not here.
    if let [only] = *namesakes {
        let first = bills[only].copies[0];
        bills[only].has_rival = first.particulars.warnings.iter().any(|it| it.rule == "same-invoice-twice");
        return;
    }
    // An advance and its settlement may share a number.
    for is_advance in [false, true] {
        let counts =
            |it: &Bill<'_>| !it.is_refused() && it.particulars().payment.advance.is_some() == is_advance;
        let rivals: Vec<_> = namesakes.iter().copied().filter(|&place| counts(&bills[place])).collect();
        rivals.iter().for_each(|&place| bills[place].has_rival = rivals.len() > 1);
    }
}
