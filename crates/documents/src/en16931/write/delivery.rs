//! When and where the supply went (BG-13). An intra-EU supply must say both.

use jiff::civil::Date;

use super::Writer;
use crate::model::{Role, ThirdParty, Xml};

impl<'a> Writer<'a> {
    pub(super) fn delivery(&self, xml: &mut Xml) {
        let date = self.invoice.delivery_date.or(self.assumed_delivery_date());
        xml.group("cac:Delivery", |xml| {
            xml.copy("cbc:ActualDeliveryDate", "delivery_date", date);
            let (at, address) = match self.recipient() {
                Some((at, recipient)) => (at, &recipient.address),
                None if self.entries.uses("K") => ("/buyer".to_owned(), &self.invoice.buyer.address),
                None => return,
            };
            xml.group("cac:DeliveryLocation", |xml| self.address(xml, "cac:Address", &at, address.as_ref()));
            let name = self.recipient().map(|(_, recipient)| &recipient.name);
            xml.group_at("cac:DeliveryParty", &at, |xml| {
                xml.group("cac:PartyName", |xml| xml.copy("cbc:Name", "name", name));
            });
        });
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
