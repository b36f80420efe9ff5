//! Picks the key fields out of an invoice as it is read.

use jiff::civil::Date;
use kwit_core::{Amount, Channel, Corrected, Facts, Party, TaxId, connector::Particulars};

#[derive(Default)]
pub(super) struct KeyFields {
    number: Option<String>,
    kind: Option<String>,
    issue_date: Option<Date>,
    seller: Party,
    buyer: Party,
    /// The country that comes just before the buyer's foreign tax id.
    buyer_country: String,
    currency: Option<String>,
    total: Option<Amount>,
    corrects: Vec<Corrected>,
    /// The date that comes just before a corrected invoice's number.
    corrected_date: Option<Date>,
}

impl KeyFields {
    /// Takes the value of the element at `path`, which starts below the root.
    pub fn take(&mut self, path: &[&str], value: &str) {
        let text = || Some(value.to_owned());
        let tax_id = |country: &str| {
            Some(TaxId::new(&[country, value].concat())).filter(|id| !id.national().is_empty())
        };
        match path {
            ["Podmiot1", "DaneIdentyfikacyjne", "NIP"] => self.seller.tax_id = tax_id("PL"),
            ["Podmiot1", "DaneIdentyfikacyjne", "Nazwa"] => self.seller.name = text(),
            ["Podmiot2", "DaneIdentyfikacyjne", field] => match *field {
                "NIP" => self.buyer.tax_id = tax_id("PL"),
                "KodUE" | "KodKraju" => value.clone_into(&mut self.buyer_country),
                "NrVatUE" => self.buyer.tax_id = tax_id(&self.buyer_country),
                // Free text, which may well have its country in front already.
                "NrID" if value.starts_with(&self.buyer_country) => self.buyer.tax_id = tax_id(""),
                "NrID" => self.buyer.tax_id = tax_id(&self.buyer_country),
                "Nazwa" => self.buyer.name = text(),
                _ => {}
            },
            ["Fa", "KodWaluty"] => self.currency = text(),
            ["Fa", "P_1"] => self.issue_date = value.parse().ok(),
            ["Fa", "P_2"] => self.number = text(),
            ["Fa", "P_15"] => self.total = value.parse().ok(),
            ["Fa", "RodzajFaktury"] => self.kind = text(),
            ["Fa", "DaneFaKorygowanej", field] => match (*field, self.corrects.last_mut()) {
                ("DataWystFaKorygowanej", _) => self.corrected_date = value.parse().ok(),
                ("NrFaKorygowanej", _) => self.corrects.push(Corrected {
                    number: value.to_owned(),
                    issue_date: self.corrected_date,
                    network_id: None,
                }),
                ("NrKSeFFaKorygowanej", Some(corrected)) => corrected.network_id = text(),
                _ => {}
            },
            _ => {}
        }
    }

    /// Whatever has been taken.
    pub fn particulars(self) -> Particulars {
        let Self { number, kind, issue_date, seller, buyer, currency, total, .. } = self;
        Particulars { number, kind, issue_date, seller, buyer, currency, total, ..Particulars::default() }
    }

    /// `None` only if a field that the form requires was missing or unreadable.
    pub fn finish(self, has_attachment: bool) -> Option<Facts> {
        Some(Facts {
            channel: Channel::PlKsef,
            number: self.number?,
            kind: self.kind?,
            issue_date: self.issue_date?,
            seller: self.seller.tax_id?,
            seller_name: self.seller.name,
            buyer: self.buyer,
            currency: self.currency?,
            total: self.total?,
            corrects: self.corrects,
            has_attachment,
        })
    }
}
