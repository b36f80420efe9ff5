//! The notes (BG-1): the user's, what has no field of its own, and those that the profile prescribes.

use super::Writer;
use crate::model::{Poland, Text};

/// A note with a subject code (BT-21) that a profile prescribes.
pub(in crate::en16931) struct SubjectNote {
    pub subject: &'static str,
    /// The JSON field that findings about the note are reported at.
    pub field: &'static str,
    pub text: String,
}

/// Any note, as it is written.
pub(super) struct Note {
    pub subject: Option<&'static str>,
    pub field: String,
    pub text: String,
}

impl Writer<'_> {
    pub(super) fn notes(&self) -> Vec<Note> {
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
        for (field, _, words) in
            polish_notices(&invoice.poland).into_iter().filter(|(_, applies, _)| *applies)
        {
            add(field, Some(words.to_owned()));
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

        if self.choices.joins_notes && notes.len() > 1 {
            let texts: Vec<_> = notes.into_iter().map(|(_, text)| text).collect();
            notes = vec![("notes".to_owned(), texts.join("\n"))];
        }

        let prescribed = (self.choices.prescribed_notes)(self).into_iter();
        let prescribed = prescribed.map(|it| Note {
            subject: Some(it.subject),
            field: it.field.to_owned(),
            text: it.text,
        });
        prescribed.chain(notes.into_iter().map(|(field, text)| Note { subject: None, field, text })).collect()
    }
}

/// The notices that Polish law prescribes in these words, and that EN 16931 has no code for.
fn polish_notices(it: &Poland) -> [(&'static str, bool, &'static str); 4] {
    [
        ("poland/split_payment", it.split_payment, "Mechanizm podzielonej płatności (split payment)"),
        ("poland/cash_accounting", it.cash_accounting, "Metoda kasowa (cash accounting)"),
        ("poland/reverse_charge", it.reverse_charge, "Odwrotne obciążenie (reverse charge)"),
        (
            "poland/triangular",
            it.triangular,
            "VAT: Faktura WE uproszczona na mocy artykułu 141 dyrektywy 2006/112/WE \
             (triangular transaction: the buyer accounts for the VAT)",
        ),
    ]
}
