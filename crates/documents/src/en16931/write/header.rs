//! What kind of document it is, and which earlier ones it names (BT-3, BT-23, BG-3).

use jiff::civil::Date;

use super::{BusinessProcess, Value, Writer};
use crate::model::{InvoiceType, Text};

/// An invoice that is corrected, or an advance that is deducted.
pub(super) struct Preceding<'a> {
    pub at: &'a str,
    pub number: Option<&'a String>,
    pub issue_date: Option<Date>,
}

impl<'a> Writer<'a> {
    pub(super) fn process(&self) -> Option<Value> {
        match self.choices.business_process {
            BusinessProcess::Omitted => None,
            BusinessProcess::Fixed(process) => Some(Value::own(process)),
            BusinessProcess::FromInvoice { field, value } => Some(Value::given(field, value(self.invoice))),
        }
    }

    /// A code of UNTDID 1001.
    pub(super) fn type_code(&self) -> &'static str {
        match self.invoice.kind() {
            _ if self.entries.is_credit => "381",
            InvoiceType::Advance => self.choices.advance_type_code,
            _ => "380",
        }
    }

    pub(super) fn preceding(&self) -> impl Iterator<Item = Preceding<'a>> {
        self.originals.corrected.iter().chain(&self.originals.advances).map(|earlier| Preceding {
            at: &earlier.at,
            number: earlier.number.as_ref().or(earlier.network_id.as_ref()),
            issue_date: earlier.issue_date,
        })
    }

    /// The order, the delivery note and the contract, each with its JSON field. The standard has room for
    /// one delivery note, so any others are written as notes.
    pub(super) fn papers(&self) -> [(&'static str, Option<&'a Text>); 3] {
        let invoice = self.invoice;
        [
            ("order/number", invoice.order.as_ref().map(|it| &it.number)),
            ("delivery_notes/0", invoice.delivery_notes.first()),
            ("contract/number", invoice.contract.as_ref().map(|it| &it.number)),
        ]
    }
}
