//! Where a party's tax id and legal id go. Each finds a place, even when its own field is closed to it.

use kwit_core::Channel;

use super::{Writer, parties::TradeParty};
use crate::model::{Identifier, Registration};

/// What ANAF takes in place of a consumer's personal number.
const UNKNOWN_PERSON: &str = "0000000000000";
const SIREN: &str = "0002";
const SIRET: &str = "0009";
const BELGIAN: &str = "0208";
/// The schemes of company numbers that are registered with no punctuation, but often printed with it.
const UNPUNCTUATED: &str =
    "0002 0007 0009 0060 0088 0096 0106 0151 0183 0184 0190 0191 0192 0196 0198 0199 0200 0208";

/// An id as it is written, and the JSON field that it comes from.
pub(super) struct Id {
    pub field: &'static str,
    pub scheme: Option<String>,
    pub value: String,
}

/// One party's ids, by their places in UBL.
#[derive(Default)]
pub(super) struct Ids {
    /// BT-31 or BT-48.
    pub vat: Option<String>,
    /// BT-32, which only the seller has.
    pub tax: Option<String>,
    /// BT-30 or BT-47.
    pub legal: Option<Id>,
    /// BT-29 or BT-46.
    pub other: Option<Id>,
    /// What is left over, and goes into a note.
    noted: Vec<Id>,
}

impl Id {
    fn plain(field: &'static str, value: impl ToString) -> Self {
        Self { field, scheme: None, value: value.to_string() }
    }

    fn in_scheme(scheme: &str, value: String) -> Self {
        Self { field: "legal_id", scheme: Some(scheme.to_owned()), value }
    }
}

impl TradeParty<'_> {
    /// With its country in front. `None` for a tax number that is no VAT id.
    pub fn vat_id(&self) -> Option<String> {
        match self.tax_id?.registration(self.address).ok()? {
            // A Swiss id, `CHE-…`, starts with its country already.
            Registration::Elsewhere { country, number } if number.starts_with(country) => {
                Some(number.to_owned())
            }
            Registration::Eu { prefix, number } | Registration::Elsewhere { country: prefix, number } => {
                Some(format!("{prefix}{number}"))
            }
        }
    }

    /// From the legal id, or else the end of a French VAT id or the start of a SIRET.
    pub fn siren(&self) -> Option<String> {
        let stated = self.french_id(SIREN).filter(|_| self.siret().is_none());
        let derived = || Some(self.vat_id()?.strip_prefix("FR")?.get(2..)?.to_owned());
        stated.or_else(derived).or_else(|| Some(self.siret()?.get(..9)?.to_owned()))
    }

    fn siret(&self) -> Option<String> {
        self.french_id(SIRET).filter(|id| id.len() == 14)
    }

    /// The legal id, if it is in this scheme or is a French party's and names none.
    fn french_id(&self, scheme: &str) -> Option<String> {
        let is_french = self.address.is_some_and(|address| address.country.0 == "FR");
        let id = self.legal_id.filter(|id| id.scheme.as_deref().map_or(is_french, |own| own == scheme))?;
        Some(as_registered(scheme, &id.value))
    }
}

impl Writer<'_> {
    pub(super) fn ids(&self, party: &TradeParty<'_>) -> Ids {
        // An invoice outside the scope of VAT may show no VAT id.
        let vat = party.vat_id().filter(|_| !self.entries.uses("O"));
        let mut tax_id = party.tax_id.filter(|_| vat.is_none()).map(|id| Id::plain("tax_id", id));
        let mut legal_id = party.legal_id.map(legal);
        let mut ids = Ids { vat, ..Ids::default() };
        if party.is_seller() {
            ids.tax = tax_id.as_ref().map(|id| id.value.clone());
        }

        match (self.channel, party.siren()) {
            (Channel::FrPa, Some(siren)) => {
                // A small business has no VAT id, yet its exempt lines need a tax number. That is its SIREN.
                if party.is_seller() && party.tax_id.is_none() {
                    ids.tax = Some(siren.clone());
                }
                ids.legal = Some(Id::in_scheme(SIREN, siren));
                let unless_siren = legal_id.filter(|_| party.french_id(SIREN).is_none());
                legal_id = party.siret().map(|siret| Id::in_scheme(SIRET, siret)).or(unless_siren);
            }
            // ANAF finds the buyer by the CUI here, so the trade register number gives way.
            (Channel::RoEfactura, _) if !party.is_seller() && tax_id.is_some() => ids.legal = tax_id.take(),
            (Channel::RoEfactura, _) if !party.is_business() => {
                ids.legal = Some(Id::plain("legal_id", UNKNOWN_PERSON));
            }
            _ => ids.legal = legal_id.take().or_else(|| tax_id.take()),
        }

        // French platforms take a party's id only with a scheme. A note carries the customer number there.
        let fits = |id: &Id| self.channel != Channel::FrPa || id.scheme.is_some();
        ids.other = party.own_id.map(|id| Id::plain("customer_number", id)).filter(fits);
        for id in tax_id.filter(|_| ids.tax.is_none()).into_iter().chain(legal_id) {
            if ids.other.is_none() && fits(&id) { ids.other = Some(id) } else { ids.noted.push(id) }
        }
        ids
    }

    /// The field and the text of a note for each id that has no other place.
    pub(super) fn id_notes(&self) -> Vec<(String, String)> {
        let (parties, tax, legal) = match self.channel {
            Channel::RoEfactura => (["Vânzător", "Cumpărător"], "cod fiscal:", "nr. de înregistrare:"),
            Channel::FrPa => (["Vendeur", "Acheteur"], "identifiant fiscal :", "numéro d'immatriculation :"),
            Channel::DeXrechnung => (["Verkäufer", "Käufer"], "Steuerkennung:", "Registernummer:"),
            Channel::Peppol | Channel::PlKsef => (["Seller", "Buyer"], "tax id:", "registration number:"),
        };
        let mut notes = Vec::new();
        for (party, role) in self.seller_and_buyer().iter().zip(parties) {
            for Id { field, scheme, value } in self.ids(party).noted {
                let label = if field == "tax_id" { tax } else { legal };
                let id = Identifier { scheme, value };
                notes.push((format!("{}/{field}", &party.at[1..]), format!("{role}, {label} {id}")));
            }
        }
        notes
    }
}

fn legal(id: &Identifier) -> Id {
    match &id.scheme {
        Some(scheme) => Id::in_scheme(scheme, as_registered(scheme, &id.value)),
        None => Id::plain("legal_id", &id.value),
    }
}

/// Without the punctuation of a letterhead, in the schemes where it means nothing. This is done on
/// writing, so that the invoice's hash stays that of what was typed.
pub(super) fn as_registered(scheme: &str, typed: &str) -> String {
    let is_vat_id = matches!(scheme.parse(), Ok(9914 | 9920 | 9922..=9953 | 9957));
    if is_vat_id {
        typed.replace([' ', '.'], "")
    } else if UNPUNCTUATED.split(' ').any(|it| it == scheme) {
        let plain = typed.replace([' ', '.', '-'], "");
        // With `BE` in front, the enterprise number is the VAT id.
        plain.strip_prefix("BE").filter(|_| scheme == BELGIAN).unwrap_or(&plain).to_owned()
    } else {
        typed.to_owned()
    }
}
