//! Where a party's tax id and legal id are written. None is dropped: an id that may not stand in its
//! usual element goes into another one, or else into a note.

use super::{Writer, parties::TradeParty};
use crate::model::{Identifier, Registration, Xml};

const BELGIAN: &str = "0208";
/// The schemes of company numbers that are registered with no punctuation, but often printed with it.
const UNPUNCTUATED: &str =
    "0002 0007 0009 0060 0088 0096 0106 0151 0183 0184 0190 0191 0192 0196 0198 0199 0200 0208";

/// An id as it is written, and the JSON field that it comes from.
pub(in crate::en16931) struct Id {
    pub field: &'static str,
    pub scheme: Option<String>,
    pub value: String,
}

/// One party's ids, by their places in the standard.
#[derive(Default)]
pub(in crate::en16931) struct Ids {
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

/// The ids that a party gave and that have no place in the document yet.
pub(in crate::en16931) struct UnplacedIds {
    /// Absent if it is written as the VAT id.
    pub tax_id: Option<Id>,
    pub legal_id: Option<Id>,
}

impl UnplacedIds {
    /// Takes out what is written as the legal id, unless the profile has a rule of its own for that.
    pub fn take_legal_or_tax_id(&mut self) -> Option<Id> {
        self.legal_id.take().or_else(|| self.tax_id.take())
    }
}

impl Id {
    pub fn plain(field: &'static str, value: impl ToString) -> Self {
        Self { field, scheme: None, value: value.to_string() }
    }

    pub fn in_scheme(scheme: &str, value: String) -> Self {
        Self { field: "legal_id", scheme: Some(scheme.to_owned()), value }
    }

    pub(super) fn write(&self, xml: &mut Xml, name: &str) {
        let scheme = self.scheme.as_deref().map(|scheme| ("schemeID", scheme));
        xml.copy_with(name, scheme, self.field, Some(&self.value));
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
}

impl Writer<'_> {
    pub(super) fn ids(&self, party: &TradeParty<'_>) -> Ids {
        // An invoice outside the scope of VAT may show no VAT id.
        let vat = party.vat_id().filter(|_| !self.entries.uses("O"));
        let tax_id = party.tax_id.filter(|_| vat.is_none()).map(|id| Id::plain("tax_id", id));

        let mut ids = Ids { vat, ..Ids::default() };
        if party.is_seller() {
            ids.tax = tax_id.as_ref().map(|id| id.value.clone());
        }

        let mut unplaced = UnplacedIds { tax_id, legal_id: party.legal_id.map(legal) };
        (self.choices.place_legal_id)(party, &mut unplaced, &mut ids);

        let fits = |id: &Id| !self.choices.party_id_needs_scheme || id.scheme.is_some();
        ids.other = party.own_id.map(|id| Id::plain("customer_number", id)).filter(fits);
        for id in unplaced.tax_id.filter(|_| ids.tax.is_none()).into_iter().chain(unplaced.legal_id) {
            if ids.other.is_none() && fits(&id) { ids.other = Some(id) } else { ids.noted.push(id) }
        }
        ids
    }

    /// The field and the text of a note for each id that has no other place.
    pub(super) fn id_notes(&self) -> Vec<(String, String)> {
        let words = &self.choices.words;
        let mut notes = Vec::new();
        for (party, role) in self.seller_and_buyer().iter().zip([words.seller, words.buyer]) {
            for Id { field, scheme, value } in self.ids(party).noted {
                let label = if field == "tax_id" { words.tax_id_label } else { words.legal_id_label };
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

/// The id as its register has it: without the dots and spaces that a letterhead adds, in the schemes
/// where they mean nothing. They are removed here and not when the JSON is read, so that the invoice's
/// hash stays that of what was typed.
pub(in crate::en16931) fn as_registered(scheme: &str, typed: &str) -> String {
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
