//! How and when to pay (BG-16).

use jiff::civil::Date;

use super::Writer;
use crate::model::{Account, PaymentMethod, Text};

/// One way to pay.
pub(super) struct Means<'a> {
    pub at: String,
    /// Of UNTDID 4461.
    pub code: &'static str,
    pub description: Option<&'a Text>,
    pub account: Option<&'a Account>,
}

impl<'a> Means<'a> {
    pub fn account_name(&self) -> Option<&'a Text> {
        self.account.and_then(|it| it.description.as_ref().or(it.bank_name.as_ref()))
    }
}

impl<'a> Writer<'a> {
    pub fn due_date(&self) -> Option<Date> {
        (self.choices.due_date)(self.invoice)
    }

    pub(super) fn means(&self) -> Vec<Means<'a>> {
        let payment = &self.invoice.payment;
        let description = payment.method_description.as_ref();
        // The code for a transfer may be used only together with an account.
        let by_transfer = |(index, account)| Means {
            at: format!("/payment/accounts/{index}"),
            code: "30",
            description: description.filter(|_| index == 0),
            account: Some(account),
        };
        let has_details = payment.method.is_some()
            || payment.reference.is_some()
            || self.entries.is_credit && self.due_date().is_some();
        if !payment.accounts.is_empty() || !(has_details || self.choices.requires_payment_means) {
            return payment.accounts.iter().enumerate().map(by_transfer).collect();
        }
        let code = match payment.method {
            Some(PaymentMethod::Card) => self.choices.card_payment_code,
            Some(PaymentMethod::Mobile) => "68",
            Some(PaymentMethod::Cash) => "10",
            Some(PaymentMethod::Cheque) => "20",
            Some(PaymentMethod::Voucher | PaymentMethod::Credit | PaymentMethod::Other) => "ZZZ",
            Some(PaymentMethod::Transfer) | None => "1",
        };
        vec![Means { at: "/payment".to_owned(), code, description, account: None }]
    }
}
