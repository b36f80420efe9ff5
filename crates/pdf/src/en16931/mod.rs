//! Turns an EN 16931 invoice, in UBL or CII, into a view.
//!
//! One reader serves both syntaxes, by looking for each term in both places. Whatever no section has
//! taken ends up under "Other data", so an element can be shown plainly but cannot be lost.

mod codes;
mod element;
mod lines;
mod parties;
mod sums;
mod terms;

use roxmltree::Document;

use crate::Language;
use crate::element::SourceElement;
use crate::view::{Block, Card, Field, Section, View, inline};
use element::{Element, bracketed, joined};
use terms::Kind;

pub fn is_root(namespace: &str, name: &str) -> bool {
    matches!(
        (namespace, name),
        ("urn:oasis:names:specification:ubl:schema:xsd:Invoice-2", "Invoice")
            | ("urn:oasis:names:specification:ubl:schema:xsd:CreditNote-2", "CreditNote")
            | ("urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100", "CrossIndustryInvoice")
    )
}

/// What the pages are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A copy, which shows all that the document has.
    Copy,
    /// The invoice itself, with the XML embedded. It leaves out the codes that are only for software.
    Hybrid,
}

pub fn read(document: &Document, language: Language, purpose: Purpose) -> View {
    let source = SourceElement::new(document, language, element::currency);
    let root = source.root();
    let (head, trade) = (root.within("ExchangedDocument"), root.within("SupplyChainTradeTransaction"));
    let [agreement, delivery, settlement] = ["Agreement", "Delivery", "Settlement"]
        .map(|part| trade.within(&format!("ApplicableHeaderTrade{part}")));

    let kind = head.one("InvoiceTypeCode|CreditNoteTypeCode|TypeCode");
    let is_credit = root.name() == "CreditNote" || codes::is_credit(&kind.peek());
    let plain = if is_credit { codes::CREDIT_NOTE } else { codes::INVOICE };
    let (polish, english) = codes::invoice_kind(&kind.peek()).unwrap_or(plain);
    let number = head.one("ID").text();

    let mut facts = [head.fields(terms::ISSUE), settlement.fields(terms::DUE)].concat();
    // CII repeats the VAT point for each rate.
    facts.dedup();
    facts.extend(delivery.fields(terms::DELIVERED));
    facts.extend(period(settlement));
    facts.extend(settlement.fields(terms::CURRENCIES));

    let lines = trade.all("InvoiceLine|CreditNoteLine|IncludedSupplyChainTradeLineItem");
    let [parties, odd_party] = parties::sections(agreement, delivery, settlement);
    let notes = if purpose == Purpose::Hybrid { notes_for_people(head) } else { notes(head) };
    let mut sections = vec![
        parties,
        odd_party,
        references([agreement, delivery, settlement]),
        lines::section(root, &lines),
        sums::adjustments(settlement),
        sums::summary(settlement, is_credit),
        payment(settlement),
        Section::new(root.say("Uwagi", "Notes"), notes.into_iter().map(Block::Paragraph)),
        supporting_documents(agreement),
    ];
    let footer = footer(root, kind, purpose);

    let of_line =
        |line: &Element| line.rest(&format!("{} {}", root.say("Poz.", "Line"), lines::id(*line).peek()));
    let mut rest: Vec<_> = lines.iter().flat_map(of_line).collect();
    rest.extend(root.rest(""));
    sections.extend([Section::new(root.say("Pozostałe dane", "Other data"), [Block::Fields(rest)]), footer]);

    View { title: root.say(polish, english).to_owned(), number, facts, sections }
}

/// The period that an invoice or a line is for.
fn period(parent: Element) -> Option<Field> {
    let period = parent.one("InvoicePeriod|BillingSpecifiedPeriod");
    let [start, end] = ["StartDate|StartDateTime/DateTimeString", "EndDate|EndDateTime/DateTimeString"]
        .map(|paths| period.one(paths).value(Kind::Date));
    let label = match (start.is_empty(), end.is_empty()) {
        (true, true) => return None,
        (false, true) => parent.say("Okres od", "Period from"),
        (true, false) => parent.say("Okres do", "Period until"),
        (false, false) => parent.say("Okres", "Period"),
    };
    Some(Field::new(label, joined([start, end], " – ")))
}

/// Each note, followed by the code of its subject. UBL writes that code as `#AAI#` before the text.
fn notes(parent: Element) -> Vec<String> {
    let note = |note: Element| {
        let text = note.within("Content").value(Kind::Prose);
        match text.strip_prefix('#').and_then(|rest| rest.split_once('#')) {
            Some((subject, text)) if subject.len() == 3 => bracketed(text.trim().to_owned(), subject),
            _ => bracketed(text, &note.one("SubjectCode").text()),
        }
    };
    parent.all("Note|IncludedNote").into_iter().map(note).collect()
}

/// CII's notes without their subjects, and without the one that tells a French platform how to route it.
fn notes_for_people(parent: Element) -> Vec<String> {
    let note = |note: Element| {
        let (subject, text) = (note.one("SubjectCode").text(), note.one("Content").value(Kind::Prose));
        (subject != "BAR").then_some(text)
    };
    parent.all("IncludedNote").into_iter().filter_map(note).collect()
}

fn references(groups @ [.., settlement]: [Element; 3]) -> Section {
    let preceding = settlement.all("BillingReference/InvoiceDocumentReference|InvoiceReferencedDocument");
    let preceding = preceding.into_iter().map(|invoice| {
        let date = invoice.one("IssueDate|FormattedIssueDateTime/DateTimeString").value(Kind::Date);
        let label = invoice.say("Poprzednia faktura", "Preceding invoice");
        Field::new(label, bracketed(invoice.one("ID|IssuerAssignedID").text(), &date))
    });
    let fields = preceding.chain(groups.iter().flat_map(|group| group.fields(terms::REFERENCES))).collect();
    Section::new(settlement.say("Odwołania", "References"), [Block::Fields(fields)])
}

fn payment(settlement: Element) -> Section {
    let means = settlement.all("PaymentMeans|SpecifiedTradeSettlementPaymentMeans");
    let means = means.into_iter().map(|means| means.fields(terms::MEANS));
    let (title, terms) = (settlement.say("Płatność", "Payment"), settlement.fields(terms::PAYMENT));
    if means.len() <= 1 {
        return Section::new(title, [Block::Fields(means.flatten().chain(terms).collect())]);
    }
    let card = |(fields, number)| {
        let title = format!("{} {number}", settlement.say("Sposób płatności", "Way to pay"));
        Card { title, fields, ..Card::default() }
    };
    let cards = Block::Cards(means.zip(1_usize..).map(card).collect());
    if terms.is_empty() {
        Section::untitled([cards])
    } else {
        Section::new(title, [Block::Fields(terms), cards])
    }
}

/// A reference to another document, labelled with what that document is.
fn document(reference: Element) -> Vec<Field> {
    let kind = reference.one("DocumentTypeCode|TypeCode").text();
    let other = || bracketed(reference.say("Dokument", "Document").to_owned(), &kind);
    let label = codes::document_kind(&kind).map_or_else(other, |(pl, en)| reference.say(pl, en).to_owned());
    let id = Field::new(label, reference.one("ID|IssuerAssignedID").text());
    [vec![id], reference.fields(terms::SUPPORTING)].concat()
}

fn supporting_documents(agreement: Element) -> Section {
    let references = agreement.all("AdditionalDocumentReference|AdditionalReferencedDocument");
    let blocks = references.into_iter().map(document).map(Block::Fields);
    Section::new(agreement.say("Dokumenty powiązane", "Supporting documents"), blocks)
}

fn footer(root: Element, kind: Element, purpose: Purpose) -> Section {
    let nature = match purpose {
        Purpose::Copy => root.say("Wizualizacja faktury ustrukturyzowanej", "Copy of a structured invoice"),
        Purpose::Hybrid => root.say(
            "Faktura Factur-X / ZUGFeRD z osadzonym plikiem XML",
            "Factur-X / ZUGFeRD invoice with embedded XML",
        ),
    };
    let syntax = if root.name() == "CrossIndustryInvoice" { "CII" } else { "UBL" };
    let about =
        vec![Field::new(nature, syntax), Field::new(root.say("Typ dokumentu", "Document type"), kind.text())];
    Section::untitled([Block::SmallPrint(inline(&[about, root.fields(terms::ORIGIN)].concat()))])
}
