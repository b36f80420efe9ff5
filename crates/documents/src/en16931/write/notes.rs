//! The notes (BG-1): the user's, what has no field of its own, and those that France prescribes.

use kwit_core::Channel;

use super::Writer;
use crate::model::{Text, Xml};

/// What the Code de commerce, art. L441-10 and D441-5, lays down when the terms are silent.
const RECOVERY_FEE: &str =
    "Indemnité forfaitaire pour frais de recouvrement en cas de retard de paiement : 40 €.";
const LATE_PENALTIES: &str = "Pénalités de retard : taux de refinancement de la BCE majoré de 10 points.";
const NO_DISCOUNT: &str = "Pas d'escompte pour paiement anticipé.";

impl Writer<'_> {
    pub(super) fn notes(&self, xml: &mut Xml) {
        let invoice = self.invoice;
        let mut notes = Vec::new();
        let mut add =
            |field: &str, text: Option<String>| notes.extend(text.map(|text| (field.to_owned(), text)));
        let plain = |text: &Option<Text>| text.as_ref().map(ToString::to_string);
        add("correction/reason", plain(&invoice.correction.reason));
        add("correction/period", plain(&invoice.correction.period));
        for (index, note) in invoice.notes.iter().enumerate() {
            add(&format!("notes/{index}"), Some(note.to_string()));
        }
        for (index, it) in invoice.attributes.iter().enumerate() {
            add(&format!("attributes/{index}"), Some(format!("{}: {}", it.name, it.value)));
        }
        for (index, number) in invoice.delivery_notes.iter().enumerate().skip(1) {
            add(&format!("delivery_notes/{index}"), Some(number.to_string()));
        }
        add("delivery_terms", plain(&invoice.delivery_terms));
        for (field, text) in self.id_notes() {
            add(&field, Some(text));
        }
        add("footer", invoice.footer.as_ref().map(ToString::to_string));

        match self.channel {
            // Peppol takes one note only.
            Channel::Peppol if notes.len() > 1 => {
                let texts: Vec<_> = notes.into_iter().map(|(_, text)| text).collect();
                notes = vec![("notes".to_owned(), texts.join("\n"))];
            }
            Channel::FrPa => self.french_notes(xml),
            _ => {}
        }
        for (field, text) in notes {
            // A leading `#ABC#` would be read as the note's subject; a general one in front keeps it text.
            let subject = if text.contains('#') { "#AAI#" } else { "" };
            xml.copy("cbc:Note", &field, Some(format!("{subject}{text}")));
        }
    }

    fn french_notes(&self, xml: &mut Xml) {
        let (invoice, [_, buyer]) = (self.invoice, self.seller_and_buyer());
        let or =
            |given: &Option<Text>, statutory: &str| given.as_ref().map_or(statutory, |it| &it.0).to_owned();
        let is_abroad = buyer.address.is_some_and(|address| address.country.0 != "FR");
        let treatment = match (buyer.siren(), buyer.is_business(), is_abroad) {
            (Some(_), ..) | (None, true, false) => "B2B",
            (None, true, true) => "B2BINT",
            (None, false, false) => "B2C",
            (None, false, true) => "B2CINT",
        };
        let customer =
            invoice.buyer.customer_number.as_ref().map(|number| format!("Numéro de client : {number}"));
        let notes = [
            ("PMT", "france/recovery_fee", Some(or(&invoice.france.recovery_fee, RECOVERY_FEE))),
            ("PMD", "france/late_penalties", Some(or(&invoice.france.late_penalties, LATE_PENALTIES))),
            ("AAB", "payment/early_discount", self.french_discounts().or(Some(NO_DISCOUNT.to_owned()))),
            ("BAR", "buyer", Some(treatment.to_owned())),
            ("AAI", "buyer/customer_number", customer),
        ];
        for (subject, field, text) in notes {
            xml.copy("cbc:Note", field, text.map(|text| format!("#{subject}#{text}")));
        }
    }
}
