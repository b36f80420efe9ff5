//! When and where the supply went (BG-13). An intra-EU supply must say both.

use jiff::civil::Date;

use super::{Writer, parties::PostalAddress};
use crate::model::{Role, Text, ThirdParty};

pub(super) struct Destination<'a> {
    /// The path of the party that the supply went to.
    pub at: String,
    pub name: Option<&'a Text>,
    pub address: Option<PostalAddress<'a>>,
}

impl<'a> Writer<'a> {
    pub(super) fn delivery_date(&self) -> Option<Date> {
        self.invoice.delivery_date.or(self.assumed_delivery_date())
    }

    pub(super) fn destination(&self) -> Option<Destination<'a>> {
        let (at, name, address) = match self.recipient() {
            Some((at, recipient)) => (at, Some(&recipient.name), &recipient.address),
            None if self.entries.uses("K") => ("/buyer".to_owned(), None, &self.invoice.buyer.address),
            None => return None,
        };
        Some(Destination { address: self.address(&at, address.as_ref()), at, name })
    }

    /// The day of issue, for an intra-EU supply that gives neither a day nor a period.
    pub(super) fn assumed_delivery_date(&self) -> Option<Date> {
        let invoice = self.invoice;
        let is_undated = invoice.delivery_date.is_none() && invoice.period.is_none();
        (is_undated && self.entries.uses("K")).then_some(invoice.issue_date)
    }

    /// The third party that an intra-EU supply goes to, with its path. Without one it goes to the buyer.
    pub(super) fn recipient(&self) -> Option<(String, &'a ThirdParty)> {
        let mut parties = self.invoice.third_parties.iter().enumerate();
        let (index, party) = parties.find(|(_, it)| it.role == Role::Recipient && it.address.is_some())?;
        self.entries.uses("K").then(|| (format!("/third_parties/{index}"), party))
    }
}
