//! The check before paying: a received invoice against what its client has received before.

use crate::{Finding, Id, connector::Particulars};

/// What a client's inbox knows of one supplier.
#[derive(Debug, Default)]
pub struct SupplierHistory {
    /// It has sent an invoice before.
    pub is_known: bool,
    /// It is known only by its name, and had another tax id or none.
    pub is_by_name: bool,
    /// Those on its first invoice, and on invoices that were marked as paid. In [`plain_account`]'s form.
    pub trusted_accounts: Vec<String>,
    /// Its earlier invoices with the same number.
    pub namesakes: Vec<(Id, Particulars)>,
}

impl SupplierHistory {
    pub fn warnings(&self, new: &Particulars) -> Vec<Finding> {
        let first = match (self.is_known, self.is_by_name) {
            (false, _) => {
                Some("this is the first invoice from this supplier; check that you ordered from it")
            }
            (true, true) => Some("earlier invoices in this name have another tax id; check who has sent it"),
            (true, false) => None,
        };
        let first = first.map(|message| Finding::warning("new-supplier", message));
        [first, self.changed_account(new), self.twin(new)].into_iter().flatten().collect()
    }

    fn changed_account(&self, new: &Particulars) -> Option<Finding> {
        // The account on a credit note is often the buyer's own.
        if !self.is_known || new.is_credit() {
            return None;
        }
        let unknown = new.accounts.iter().find(|it| !self.trusted_accounts.contains(&plain_account(it)))?;
        let before = match self.trusted_accounts.first() {
            Some(usual) => format!("this supplier has used {usual}"),
            None => "no account is known to be this supplier's".to_owned(),
        };
        let message = format!(
            "it asks for payment to {unknown}, but {before}; before you pay, confirm the account by a \
             phone number that you already have"
        );
        Some(Finding::warning("account-changed", message))
    }

    /// Many suppliers start their numbers anew each year, and some number their credit notes apart.
    fn twin(&self, new: &Particulars) -> Option<Finding> {
        let year = |it: &Particulars| it.issue_date.map(|day| day.year());
        let is_same = |old: &Particulars| {
            year(old).zip(year(new)).is_none_or(|(old, new)| old == new)
                && old.is_correction() == new.is_correction()
        };
        let (id, old) = self.namesakes.iter().find(|(_, old)| is_same(old))?;
        let total = if old.total == new.total { "the same total" } else { "another total" };
        let message =
            format!("the inbox already has this supplier's invoice of this number, with {total}: {id}");
        Some(Finding::warning("same-invoice-twice", message))
    }
}

/// One spelling for each account. Polish invoices give theirs with or without the `PL` of its IBAN.
pub fn plain_account(number: &str) -> String {
    let plain: String = number.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_uppercase).collect();
    let is_polish = plain.len() == 26 && plain.bytes().all(|byte| byte.is_ascii_digit());
    if is_polish { format!("PL{plain}") } else { plain }
}
