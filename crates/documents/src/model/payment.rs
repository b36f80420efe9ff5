//! When, how and where an invoice is paid.

use jiff::civil::Date;
use kwit_core::words;

use super::json::{Code, Currency, Money, Text};

record! {
    /// The terms and the state of payment.
    struct Payment {
        /// The last day to pay (BT-9).
        due_date: Option<Date>,
        /// The terms in words (BT-20).
        terms: Option<Text>,
        /// How to pay (BT-81).
        method: Option<PaymentMethod>,
        /// What the method is, when it is `other` (BT-82).
        method_description: Option<Text>,
        /// What to quote with the payment (BT-83).
        reference: Option<Text>,
        /// Where to pay (BG-17).
        accounts: Vec<Account>,
        /// The day on which the invoice was paid in full.
        paid_date: Option<Date>,
        /// What has been paid so far, in place of `paid_date` (BT-113).
        partial_payments: Vec<PartialPayment>,
        /// A discount offered for paying early. It changes no amount on the invoice.
        early_discount: Option<EarlyDiscount>,
        /// Amounts outside VAT that change what is due, such as a deposit or an earlier overpayment.
        adjustments: Vec<Adjustment>,
    }
}

record! {
    /// A bank account.
    struct Account {
        /// The IBAN or national account number (BT-84).
        number: Code,
        /// The bank's BIC or SWIFT code (BT-86).
        bic: Option<Code>,
        /// The bank's name.
        bank_name: Option<Text>,
        /// A label for the account (BT-85).
        description: Option<Text>,
        /// The account's currency. Among seller defaults, it keeps the account to invoices in that currency.
        currency: Option<Currency>,
        /// Whether the account is a factor's and not the seller's.
        factor: bool,
    }
}

record! {
    /// A payment of part of the invoice.
    struct PartialPayment {
        /// How much was paid.
        amount: Money,
        /// When it was paid.
        date: Date,
        /// How it was paid.
        method: Option<PaymentMethod>,
        /// What the method is, when it is `other`.
        method_description: Option<Text>,
    }
}

record! {
    /// A discount for paying early.
    struct EarlyDiscount {
        /// What the buyer must do.
        conditions: Text,
        /// What the buyer gets, in words, such as "2%".
        discount: Text,
    }
}

record! {
    /// An amount outside VAT.
    struct Adjustment {
        /// Added to what is due or, if negative, taken off.
        amount: Money,
        /// What it is for.
        reason: Text,
    }
}

words! {
    pub(crate) enum PaymentMethod {
        Transfer = "transfer",
        Card = "card",
        Cash = "cash",
        Mobile = "mobile",
        Voucher = "voucher",
        Cheque = "cheque",
        Credit = "credit",
        Other = "other",
    }
}

word_fields!(PaymentMethod);
