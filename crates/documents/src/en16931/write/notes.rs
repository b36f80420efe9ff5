//! The notes (BG-1): the user's, what has no field of its own, and those that the profile prescribes.

use super::Writer;
use crate::model::{Text, Xml};

/// A note with a subject code (BT-21), which UBL writes in front of the text, as in `#PMT#text`.
pub(in crate::en16931) struct SubjectNote {
    pub subject: &'static str,
    /// The JSON field that findings about the note are reported at.
    pub field: &'static str,
    pub text: String,
}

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

        if self.choices.joins_notes && notes.len() > 1 {
            let texts: Vec<_> = notes.into_iter().map(|(_, text)| text).collect();
            notes = vec![("notes".to_owned(), texts.join("\n"))];
        }

        for SubjectNote { subject, field, text } in (self.choices.prescribed_notes)(self) {
            xml.copy("cbc:Note", field, Some(format!("#{subject}#{text}")));
        }
        for (field, text) in notes {
            // A `#ABC#` in the user's text would be read as the note's subject. Putting the subject for
            // general information first prevents that.
            let subject = if text.contains('#') { "#AAI#" } else { "" };
            xml.copy("cbc:Note", &field, Some(format!("{subject}{text}")));
        }
    }
}
