//! A message shows the part of a value that is at fault.

use super::*;

#[track_caller]
fn assert_shows(file: &str, rule: &str, part: &str) {
    let findings = read(file, None).findings;
    let message = &findings.iter().find(|it| it.rule == rule).expect(rule).message;
    let found = message.split("; expected").next().unwrap();
    assert!(found.contains(part) && message.len() < 1000, "no {part} in {message}");
}

#[test]
fn the_end_of_a_long_identifier() {
    let profile = format!("{XRECHNUNG}#conformant#urn:xeinkauf.de:kosit:extension:xrechnung_2.3");
    assert_shows(&declaring(UBL, &profile), "BR-DE-21", &profile);
    assert_shows(&declaring(UBL, &PEPPOL.replace("3.0", "2.0")), "PEPPOL-EN16931-R004", "billing:2.0");
}

#[test]
fn a_bad_character_deep_in_an_attachment() {
    let half = "QUJD+/09\n".repeat(5000);
    let attachment = format!(
        "<cac:AdditionalDocumentReference><cbc:ID>1</cbc:ID><cac:Attachment><cbc:EmbeddedDocumentBinaryObject \
         mimeCode='text/csv' filename='a.csv'>{half}AB_D{half}</cbc:EmbeddedDocumentBinaryObject></cac:Attachment>\
         </cac:AdditionalDocumentReference><cac:AccountingSupplierParty>"
    );
    assert_shows(&edited(UBL, "<cac:AccountingSupplierParty>", &attachment), "value-format", "AB_D");
}

#[test]
fn a_difference_or_a_bad_code_in_the_middle_of_a_long_text() {
    let words = "lorem ipsum ".repeat(50);
    assert_shows(&edited(UBL, "Thank you", &format!("{words}#QQQ#{words}")), "BR-CL-08", "#QQQ#");
    let means = |middle| {
        format!(
            "<cac:PaymentMeans><cbc:PaymentMeansCode>1</cbc:PaymentMeansCode>\
             <cbc:PaymentID>{words}{middle}{words}.</cbc:PaymentID></cac:PaymentMeans>"
        )
    };
    let both = format!("{}{}<cac:PaymentMeans>", means("one"), means("other"));
    assert_shows(&edited(UBL, "<cac:PaymentMeans>", &both), "UBL-SR-44", "other");
}

#[test]
fn punctuation_is_blamed_before_check_digits() {
    let file = edited(&declaring(UBL, PEPPOL), "\"9930\">DE123456789", "\"0208\">0123.456.749");
    assert!(read(file, None).findings[0].message.ends_with("with no dots, spaces or hyphens"));
}
