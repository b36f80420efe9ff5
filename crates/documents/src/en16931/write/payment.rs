//! How and on what terms to pay (BG-16).

use jiff::civil::Date;

use super::Writer;
use crate::model::{Account, PaymentMethod, Xml};

impl Writer<'_> {
    pub fn due_date(&self) -> Option<Date> {
        (self.choices.due_date)(self.invoice)
    }

    pub(super) fn payment(&self, xml: &mut Xml) {
        let payment = &self.invoice.payment;
        let has_details = payment.method.is_some()
            || payment.reference.is_some()
            || self.entries.is_credit && self.due_date().is_some();
        if payment.accounts.is_empty() && (has_details || self.choices.requires_payment_means) {
            xml.group_at("cac:PaymentMeans", "/payment", |xml| self.means(xml, None, true));
        }
        for (index, account) in payment.accounts.iter().enumerate() {
            let at = format!("/payment/accounts/{index}");
            xml.group_at("cac:PaymentMeans", at, |xml| self.means(xml, Some(account), index == 0));
        }

        xml.group("cac:PaymentTerms", |xml| xml.copy("cbc:Note", "payment/terms", self.payment_terms()));
    }

    fn means(&self, xml: &mut Xml, account: Option<&Account>, is_first: bool) {
        let payment = &self.invoice.payment;
        // Codes of UNTDID 4461. The code for a transfer may be used only together with an account.
        let code = match payment.method {
            _ if account.is_some() => "30",
            Some(PaymentMethod::Card) => self.choices.card_payment_code,
            Some(PaymentMethod::Mobile) => "68",
            Some(PaymentMethod::Cash) => "10",
            Some(PaymentMethod::Cheque) => "20",
            Some(PaymentMethod::Voucher | PaymentMethod::Credit | PaymentMethod::Other) => "ZZZ",
            Some(PaymentMethod::Transfer) | None => "1",
        };
        let words =
            payment.method_description.as_ref().filter(|_| is_first).map(|it| ("name", it.0.as_str()));
        xml.copy_with("cbc:PaymentMeansCode", words, "", Some(code));
        // A credit note has no due date of its own.
        xml.copy_at(
            "cbc:PaymentDueDate",
            "/payment/due_date",
            self.due_date().filter(|_| self.entries.is_credit && is_first),
        );
        xml.copy_at("cbc:PaymentID", "/payment/reference", payment.reference.as_ref());
        let Some(account) = account else { return };
        xml.group("cac:PayeeFinancialAccount", |xml| {
            xml.copy("cbc:ID", "number", Some(&account.number));
            xml.copy("cbc:Name", "description", account.description.as_ref().or(account.bank_name.as_ref()));
            xml.group("cac:FinancialInstitutionBranch", |xml| {
                xml.copy("cbc:ID", "bic", account.bic.as_ref())
            });
        });
    }
}
