//! How a purchase is to be paid: whether at all, to which account, by when and under what title.

use std::collections::BTreeSet;

use jiff::civil::Date;
use kwit_core::{Amount, BuyerAnswer, Finding, connector::Advance, plain_account};
use kwit_documents::received::{Quoted, needs_network_number};
use kwit_store::{Payment, PaymentState};

use super::{
    copies::Bill,
    netting::{Link, Purchase, Share},
    transfer::{Sums, transfer},
};

/// A purchase can have any number of corrections, each with warnings of its own.
const MOST_WARNINGS: usize = 40;
const OTHER_MEANS: [&str; 6] = ["direct_debit", "card", "cash", "voucher", "cheque", "mobile"];

impl<'a> Purchase<'a> {
    pub fn payment(&self) -> Payment {
        let (invoice, it) = (self.head.invoice, self.head.particulars());
        let (transfer, about_split) =
            transfer(Sums::of(&self.open), it.currency.as_deref(), &self.quoted(), self.is_split());
        let is_owed_back = transfer.due.is_some_and(|due| due < Amount::default());
        let (source, about_accounts) = self.account_source();
        let accounts = if is_owed_back { &[] } else { accounts(source) };

        let mut warnings: Vec<_> = self.open.iter().flat_map(holds).collect();
        let method = it.payment.method.as_ref().or(self.original().particulars().payment.method.as_ref());
        let is_by_transfer = method.is_none_or(|it| !OTHER_MEANS.contains(&it.as_str()));
        warnings.extend(self.account_hold(source).filter(|_| is_by_transfer && !is_owed_back));
        let state = match () {
            () if !warnings.is_empty() => PaymentState::OnHold,
            () if is_owed_back => PaymentState::OwedBack,
            () if !is_by_transfer => PaymentState::NotByTransfer,
            () if transfer.split_payment && transfer.title.is_none() => PaymentState::OnHold,
            () => PaymentState::ToPay,
        };
        let due_date = self.due_date().filter(|_| !is_owed_back);
        warnings.extend(about_split);
        if !is_owed_back {
            warnings.extend(about_accounts);
            warnings.extend(self.gaps(source, due_date, method));
        }
        warnings.extend(self.open.iter().flat_map(remarks));
        for bill in [source].into_iter().chain(self.open.iter().map(|it| it.bill)).take(MOST_WARNINGS) {
            warnings.extend_from_slice(&bill.particulars().warnings);
        }

        let terms = &source.particulars().payment;
        Payment {
            id: invoice.id,
            client: invoice.client.clone(),
            state,
            number: it.number.clone(),
            network_id: invoice.network_id.clone(),
            issue_date: it.issue_date,
            seller: it.seller.clone(),
            buyer: it.buyer.clone(),
            payee: if terms.factor_accounts.is_empty() { &it.seller.name } else { &terms.factor }.clone(),
            account: accounts.first().cloned(),
            accounts: accounts.to_vec(),
            due_date,
            transfer,
            identifier: None,
            settles: self.settles(),
            warnings: distinct(warnings),
        }
    }

    fn original(&self) -> &'a Bill<'a> {
        self.history.first().unwrap_or(&self.head)
    }

    fn is_split(&self) -> bool {
        self.history.iter().any(|it| it.particulars().payment.split_payment)
    }

    fn quoted(&self) -> Quoted<'a> {
        let (head, replacement) = (self.head, self.open.iter().rfind(|it| it.link == Link::Replacement));
        let current = replacement.map_or(head, |it| it.bill);
        let others = self.open.iter().map(|it| it.bill).filter(|it| it.invoice.id != current.invoice.id);
        Quoted {
            seller: head.particulars().seller.tax_id.as_ref(),
            network_id: head.network_id(),
            reference: current.particulars().payment.reference.as_deref(),
            numbers: [current]
                .into_iter()
                .chain(others)
                .filter_map(|it| it.particulars().number.as_deref())
                .collect(),
        }
    }

    /// The bill whose accounts count. A correction can change them, but the account on a credit note is often
    /// the buyer's own, anybody can mail a correction, and a debt that was sold stays the factor's.
    pub fn account_source(&self) -> (&'a Bill<'a>, Vec<Finding>) {
        let (mut source, mut warnings) = (self.original(), Vec::new());
        let has_factor = |it: &Bill<'_>| !it.particulars().payment.factor_accounts.is_empty();
        for &correction in self.history.iter().skip(1) {
            let (named, old) = (accounts(correction), accounts(source).first().map(|it| plain_account(it)));
            let Some(new) = named.first().filter(|_| named.iter().all(|it| Some(plain_account(it)) != old))
            else {
                continue;
            };
            let came_alike =
                self.original().invoice.channel.is_none_or(|it| Some(it) == correction.invoice.channel);
            let counts = came_alike
                && !correction.particulars().is_credit()
                && has_factor(correction) >= has_factor(source);
            let (rule, says) = match counts {
                true => ("account-corrected", format!("changes the account to {new}")),
                false => ("other-account", format!("names the account {new}, which is not used here")),
            };
            source = if counts { correction } else { source };
            let message =
                format!("{} {says}; confirm it by a phone number that you already have", name(correction));
            warnings.push(Finding::warning(rule, message));
        }
        (source, warnings)
    }

    /// A correction's mark of `paid` confirms nothing, since that is also how an item is dropped.
    fn account_hold(&self, source: &Bill<'_>) -> Option<Finding> {
        let is_corrected = source.invoice.id != self.original().invoice.id;
        let is_new = is_corrected || source.has_warning("account-changed") && !source.is_paid();
        (is_new && !source.has_answer(BuyerAnswer::Accepted)).then(|| {
            let message = format!(
                "{} names a new bank account; once the supplier has confirmed it, answer `accepted`",
                name(source)
            );
            Finding::warning("account-unconfirmed", message)
        })
    }

    /// The earliest of what asks for money. A later date counts only on a correction that changes no sum, or
    /// that replaces its original.
    fn due_date(&self) -> Option<Date> {
        let asks: BTreeSet<_> = self
            .open
            .iter()
            .filter(|it| it.amount > Some(Amount::default()))
            .map(|it| it.bill.invoice.id)
            .collect();
        self.history.iter().fold(None, |earlier, bill| {
            let it = bill.particulars();
            let is_open = earlier.is_some() || !self.original().is_paid();
            match it.due_date {
                Some(day) if is_open && (it.payment.replaces || it.total.is_some_and(Amount::is_zero)) => {
                    Some(day)
                }
                Some(day) if asks.contains(&bill.invoice.id) => earlier.into_iter().chain([day]).min(),
                _ => earlier,
            }
        })
    }

    /// What a transfer needs, and the documents leave open.
    fn gaps(&self, source: &Bill<'_>, due_date: Option<Date>, method: Option<&String>) -> Vec<Finding> {
        let (it, accounts) = (self.head.particulars(), accounts(source));
        let lacks_number = self.head.network_id().is_none()
            && needs_network_number(it.seller.tax_id.as_ref(), it.buyer.tax_id.as_ref());
        let means = method.filter(|it| OTHER_MEANS.contains(&it.as_str()) || *it == "other");
        let means = means.map(|it| format!("it names another way to pay than a transfer: {it}"));
        let checks = [
            (means.is_some(), "other-means", means.as_deref().unwrap_or_default()),
            (
                accounts.is_empty(),
                "no-account",
                "it names no bank account; use one that you know to be the supplier's",
            ),
            (
                accounts.len() > 1,
                "several-accounts",
                "it names several accounts, and this is the first; check that it takes this currency",
            ),
            (
                !source.particulars().payment.factor_accounts.is_empty(),
                "factor",
                "the account is a factor's, and not the supplier's own",
            ),
            (
                due_date.is_none(),
                "no-due-date",
                "it names no due date, so it counts as due now; its terms may say more",
            ),
            (
                lacks_number,
                "no-network-number",
                "it has not come with the network's number, so the title has the supplier's own; if it was filed, sync the inbox before you pay",
            ),
        ];
        checks
            .into_iter()
            .filter(|it| it.0)
            .map(|(_, rule, message)| Finding::warning(rule, message))
            .collect()
    }
}

/// A debt that has been sold is paid only by paying the factor.
fn accounts<'a>(bill: &Bill<'a>) -> &'a [String] {
    let it = bill.particulars();
    if it.payment.factor_accounts.is_empty() { &it.accounts } else { &it.payment.factor_accounts }
}

fn name<'a>(bill: &Bill<'a>) -> &'a str {
    bill.particulars().number.as_deref().unwrap_or("a document with no number")
}

/// Why a person must decide before anything is paid.
fn holds(&Share { bill, amount, link }: &Share<'_>) -> Vec<Finding> {
    let (it, name) = (bill.particulars(), name(bill));
    let says = |rule, text: &str| Finding::warning(rule, format!("{name} {text}"));
    if amount.is_none() {
        return vec![says(
            "no-amount",
            "gives no sum that Kwit can read; pay it by hand and mark it as paid, or refuse it",
        )];
    }
    if bill.has_answer(BuyerAnswer::Disputed) {
        return vec![says("disputed", "is disputed; answer `accepted` once that is settled")];
    }
    if bill.has_answer(BuyerAnswer::Accepted) {
        return Vec::new();
    }
    let is_unclear_advance = it.payment.advance == Some(Advance::Unclear) && amount > Some(Amount::default());
    let doubts = [
        (
            bill.has_answer(BuyerAnswer::Refused),
            "refused",
            "was refused, but has a copy or a correction that was not",
        ),
        (
            bill.has_rival,
            "same-number",
            "has the number of another invoice from this supplier, and may be the same debt",
        ),
        (
            bill.predates_marks && amount > Some(Amount::default()),
            "may-be-paid",
            "came before Kwit kept track of payments, and may have been paid; if so, mark it as paid",
        ),
        (bill.has_warning("other-buyer"), "not-own-purchase", "is made out to somebody else"),
        (it.amounts.is_none(), "total-only", "is of a form that Kwit reads only the total of"),
        (
            is_unclear_advance,
            "advance",
            "is an advance invoice, which usually follows its payment; if so, mark it as paid",
        ),
        (
            link == Link::Replacement,
            "replacement",
            "is taken to replace its original, so only the difference is added",
        ),
        (
            link == Link::Shared && it.payment.replaces,
            "replacement",
            "may replace several invoices that are listed too",
        ),
        (
            link == Link::OtherCurrency,
            "other-currency",
            "is in another currency than its original, and is not netted",
        ),
    ];
    let doubt = |(_, rule, text)| says(rule, &format!("{text}; to release it, answer `accepted`"));
    doubts.into_iter().filter(|it| it.0).map(doubt).collect()
}

/// What explains an amount.
fn remarks(&Share { bill, link, .. }: &Share<'_>) -> Vec<Finding> {
    let it = bill.particulars();
    let (due, gross) = it.amounts.as_ref().map(|it| (it.due, it.gross)).unwrap_or_default();
    let asks = format!("has a total of {gross}, and leaves {due} to pay");
    let checks = [
        (bill.copies.len() > 1, "counted-once", "has come more than once, and is counted once".to_owned()),
        (
            link == Link::Missing,
            "original-missing",
            "corrects an invoice that is not in the inbox, so it stands alone".to_owned(),
        ),
        (
            link == Link::Shared,
            "shared-correction",
            "corrects several invoices, and is counted here as a whole".to_owned(),
        ),
        (due.value().abs() < gross.value().abs(), "partly-paid", asks.clone()),
        (
            due.value().abs() > gross.value().abs(),
            "more-than-total",
            format!("{asks}; check that the rest is not an earlier invoice"),
        ),
        (
            it.payment.advance == Some(Advance::Requested) && due > Amount::default(),
            "advance",
            "is an advance invoice; check that it has not been paid on a pro forma".to_owned(),
        ),
    ];
    let remark = |(_, rule, text)| Finding::warning(rule, format!("{} {text}", name(bill)));
    checks.into_iter().filter(|it| it.0).map(remark).collect()
}

/// Each once. If there are too many, the first of each rule goes before any second.
fn distinct(warnings: Vec<Finding>) -> Vec<Finding> {
    let (mut seen, mut rules) = (BTreeSet::new(), BTreeSet::new());
    let new = warnings.into_iter().filter(|it| seen.insert((it.rule.clone(), it.message.clone())));
    let (first, rest): (Vec<_>, Vec<_>) = new.partition(|it| rules.insert(it.rule.clone()));
    let room = MOST_WARNINGS.saturating_sub(first.len());
    first.into_iter().chain(rest.into_iter().take(room)).collect()
}
