//! When, how and where an invoice is paid.

use std::fmt;

use jiff::civil::Date;
use kwit_core::words;
use serde_json::{Value, json};

use super::json::{Code, Currency, Money, Percent, Scalar, Text};
use super::report::quoted;

record! {
    /// The terms and the state of payment.
    struct Payment {
        /// The last day to pay (BT-9).
        due_date: Option<Date>,
        /// The terms in words (BT-20). Each `#SKONTO#` entry in them is written on a line of its own.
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
        /// Discounts for paying early, in figures that the buyer's software can read. They change no amount.
        cash_discounts: Vec<CashDiscount>,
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
    /// A share off the amount due, for paying within some days.
    struct CashDiscount {
        /// How many days the buyer has.
        days: Days,
        /// The share that the buyer may take off, with at most two decimals.
        percent: Percent,
        /// What it is a share of, if not the whole amount due.
        base_amount: Option<Money>,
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

/// A number of days to pay in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Days(pub(crate) u16);

impl Scalar for Days {
    const EXPECTED: &'static str = "a whole number of days";

    fn parse(text: &str) -> Result<Self, String> {
        let days = text.parse().ok().filter(|days| *days <= 999);
        days.map(Self).ok_or_else(|| format!("is {}, but must be a whole number from 0 to 999", quoted(text)))
    }

    fn describe() -> Value {
        json!({"type": ["string", "integer"], "pattern": "^[0-9]{1,3}$"})
    }
}

impl fmt::Display for Days {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
