//! CII from JSON, alone and for a hybrid PDF.

use kwit_core::Channel;
use kwit_documents::{Content, OutputFormat, Syntax, read_figures, read_xml, routing};

use super::{books::Books, ubl::CHANNELS, *};
use crate::en16931::factur_x::pdf;

pub(super) fn as_format(invoice: &Value, format: OutputFormat) -> Reading {
    let outputs = Outputs { format: Some(format), copy_to: None };
    draft(invoice).render(&RenderContext { outputs, ..context() })
}

/// The seeded invoice as UBL and as CII. Every other one for France or Germany is meant for a PDF.
pub(super) fn twins(seed: u64) -> (&'static str, OutputFormat, [Document; 2]) {
    let channel = CHANNELS[seed as usize % 4];
    let is_hybrid = matches!(channel, "FR-PA" | "DE-XRECHNUNG") && (seed / 4).is_multiple_of(2);
    let format = if is_hybrid { OutputFormat::FacturX } else { OutputFormat::Cii };
    let (mut made, _) = ubl::random(channel, seed);
    if channel == "DE-XRECHNUNG" && is_hybrid {
        made["buyer"]["endpoint"] = "in@buyer.example".into();
        made["buyer_reference"] = "PO-1".into();
    }
    if channel != "FR-PA" && !is_hybrid {
        // D16B has room for one earlier invoice.
        let is_correction = made["corrects"].is_array();
        for (list, room) in [("corrects", 1), ("advance_invoices", usize::from(!is_correction))] {
            made[list].as_array_mut().into_iter().for_each(|list| list.truncate(room));
        }
    }
    let written = [OutputFormat::Ubl, format].map(|format| {
        let reading = as_format(&made, format);
        reading.document.unwrap_or_else(|| panic!("{format}, seed {seed}: {:#?}", reading.findings))
    });
    (channel, format, written)
}

#[test]
fn random_invoices_say_the_same_as_their_ubl_twins() {
    for seed in 0..200 {
        let (channel, format, [ubl, mut cii]) = twins(seed);
        assert_eq!(routing(&cii.bytes).unwrap().syntax, Syntax::Cii);
        let [mut one, mut other] = [&ubl, &cii].map(|it| Content::read(&it.bytes).unwrap());
        if (channel, format) == ("DE-XRECHNUNG", OutputFormat::FacturX) {
            // XRechnung lacks the code for an advance invoice, and plain EN 16931 has it.
            cii.facts.kind = cii.facts.kind.replace("386", "380");
            (one.kind, other.kind) = Default::default();
        }
        assert_eq!(ubl.facts, cii.facts, "seed {seed}");
        let said = |it: Content| {
            let dates = (it.delivery_date, it.period, it.due_date);
            format!("{:#?}", (it.kind, dates, it.seller, it.buyer, it.lines, it.accounts, it.refers_to))
        };
        assert_eq!(said(one), said(other), "seed {seed}");
    }
}

#[test]
fn a_hybrid_is_read_with_the_facts_of_its_xml() {
    for name in ["france", "germany"] {
        let document = clean(as_format(&example(&format!("factur-x/{name}")), OutputFormat::FacturX));
        let file = pdf(&[(1, str::from_utf8(&document.bytes).unwrap())]);
        assert_eq!(clean(read_xml(file.clone(), Some(document.facts.channel), now())).facts, document.facts);
        assert_eq!(read_figures(&file), document.facts.figures);
        let routed = routing(&file).unwrap();
        assert_eq!((routed.syntax, &*routed.customization_id), (Syntax::FacturX, "urn:cen.eu:en16931:2017"));
    }
}

#[test]
fn an_original_in_cii_or_in_a_pdf_is_corrected_and_cancelled() {
    for (name, has_draft) in [("france", true), ("germany", true), ("germany", false)] {
        let original = example(&format!("factur-x/{name}"));
        let mut document = clean(as_format(&original, OutputFormat::FacturX));
        document.bytes = pdf(&[(1, str::from_utf8(&document.bytes).unwrap())]);
        let total = document.facts.total.value();
        let mut books = Books::of(document, has_draft.then(|| draft(&original)));
        books.outputs.format = Some(OutputFormat::FacturX);
        let mut returned = original["lines"][0].clone();
        returned["quantity"] = "-1".into();
        let first = clean(books.correct(books::correction_of(&original, json!({"lines": [returned]}))));
        let rest = clean(books.cancel());
        assert_eq!([&*first.facts.kind, &*rest.facts.kind], ["381"; 2]);
        assert_eq!(first.facts.total.value() + rest.facts.total.value(), total);
        assert_eq!(routing(&rest.bytes).unwrap().buyer, routing(&books.documents[0].bytes).unwrap().buyer);
    }
}

#[test]
fn a_format_that_the_channel_lacks_is_refused_at_its_option() {
    for format in OutputFormat::ALL {
        assert_eq!(faults(&as_format(&with(json!({})), *format)), ["intake-option /format"]);
    }
    for channel in [Channel::Peppol, Channel::RoEfactura] {
        let reading = as_format(&ubl::invoice(channel.as_str(), json!({})), OutputFormat::FacturX);
        assert_eq!(faults(&reading), ["intake-option /format"]);
        assert!(reading.findings[0].message.contains("only to DE-XRECHNUNG or FR-PA"));
    }
}

#[test]
fn a_german_hybrid_needs_a_business_with_a_mail_address() {
    let refusals = |field: &str, value: Value| {
        let mut invoice = example("factur-x/germany");
        let place = if field == "buyer_reference" { &mut invoice } else { &mut invoice["buyer"] };
        place[field] = value;
        faults(&as_format(&invoice, OutputFormat::FacturX))
    };
    assert_eq!(refusals("email", Value::Null), ["json-required /buyer/email"]);
    assert_eq!(refusals("email", "two@a.example, three@a.example".into()), ["zugferd-buyer /buyer/email"]);
    for endpoint in ["0204:991-33333TEST-33", "9930:DE999999999"] {
        assert_eq!(refusals("endpoint", endpoint.into()), ["zugferd-buyer /buyer/endpoint"]);
    }
    assert_eq!(refusals("buyer_reference", "991-33333TEST-33".into()), ["zugferd-buyer /buyer_reference"]);
}

#[test]
fn findings_about_cii_name_the_json_s_fields() {
    let two = json!([outside()[0], {"number": "B", "issue_date": "2026-01-06", "outside_network": true}]);
    let correction = json!({"type": "correction", "corrects": two, "lines": [line("-5", "20")]});
    let refusals = |channel, changes| faults(&as_format(&ubl::invoice(channel, changes), OutputFormat::Cii));
    assert_eq!(refusals("DE-XRECHNUNG", correction.clone()), ["json-conflict /corrects/1"]);
    assert_eq!(refusals("FR-PA", correction), [""; 0]);
    let lines = json!([{"name": "x", "amount": "1", "vat_rate": 20, "unit_code": "NOPE"}]);
    assert_eq!(refusals("FR-PA", json!({"lines": lines})), ["BR-CL-23 /lines/0"]);
}

#[test]
fn a_user_s_note_stays_text_and_has_no_subject() {
    let invoice = ubl::invoice("PEPPOL", json!({"notes": ["#ABL#</ram:Content> & more"]}));
    let document = clean(as_format(&invoice, OutputFormat::Cii));
    assert_eq!(show(&document, "Content SubjectCode"), "Content=#ABL#</ram:Content> & more");
}
