//! The BR-FR rules of the French platforms. A rule's id ends in the term that it is about.

mod formats;
mod parties;

use rust_decimal::Decimal;

use crate::en16931::{
    invoice::Invoice,
    rules::{Checks, is_among},
    terms::*,
    tree::Node,
};

const TYPES: &str = "380 384 386 389 393 471 472 473 500 501 261 262 381 396 502 503";
const BILLING_MODES: &str = "B1 S1 M1 B2 S2 M2 S3 B4 S4 M4 S5 S6 B7 S7 B8 S8 M8 B9 S9 M9";
const TREATMENTS: &str = "B2B B2BINT B2C B2CINT OUTOFSCOPE ARCHIVEONLY";
const ATTACHMENTS: &str = "RIB LISIBLE FEUILLE_DE_STYLE PJA BORDEREAU_SUIVI BORDEREAU_SUIVI_VALIDATION \
    DOCUMENT_ANNEXE BON_LIVRAISON BON_COMMANDE ETAT_ACOMPTE FACTURE_PAIEMENT_DIRECT RECAPITULATIF_COTRAITANCE";

pub(super) fn check(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    let notes = Notes::of(invoice.root);
    check_notes(invoice.root, &notes, checks);
    kinds(invoice, checks);
    payment(invoice, checks);
    supporting_documents(invoice, checks);
    parties::check(invoice, &notes, checks);
    formats::check(invoice, checks);
}

/// The official rules for the two syntaxes spell some ids differently.
fn by_syntax<T>(node: Node<'_>, ubl: T, cii: T) -> T {
    if node.is_ubl() { ubl } else { cii }
}

/// The subject and text of each note. UBL writes the subject into the text, as in `#PMT#text`.
struct Notes<'t>(Vec<(&'t str, &'t str, Node<'t>)>);

impl<'t> Notes<'t> {
    fn of(root: Node<'t>) -> Self {
        let mut notes = Vec::new();
        for note in root.all(NOTE) {
            if root.is_ubl() {
                let pairs = note.raw().split('#').zip(note.raw().split('#').skip(1));
                let pairs = pairs.filter(|(subject, _)| is_among(subject, "PMT PMD AAB TXD BAR"));
                notes.extend(pairs.map(|(subject, text)| (subject, text, note)));
            } else {
                notes.push((note.text("SubjectCode"), note.get("Content").map_or("", Node::raw), note));
            }
        }
        Self(notes)
    }

    fn about(&self, wanted: &str) -> impl Iterator<Item = (&'t str, Node<'t>)> {
        self.0.iter().filter(move |(subject, ..)| *subject == wanted).map(|&(_, text, note)| (text, note))
    }

    fn say(&self, subject: &str, wanted: &str) -> bool {
        self.about(subject).any(|(text, _)| text == wanted)
    }
}

fn check_notes(root: Node<'_>, notes: &Notes<'_>, checks: &mut Checks<'_>) {
    let subjects = [
        ("PMT", "-1", Some("the fixed fee for recovery costs")),
        ("PMD", "-2", Some("the penalties for late payment")),
        ("AAB", "-3", Some("the discount for early payment, or that there is none")),
        ("TXD", "-4", None),
    ];
    for (subject, number, required) in subjects {
        let found: Vec<_> = notes.about(subject).map(|(_, note)| note).collect();
        let [mark, ending] = by_syntax(root, ["", number], ["_", subject]);
        if let Some(content) = required {
            let hash = by_syntax(root, "#", "");
            let expected = format_args!("a note with the subject {hash}{subject}{hash}, on {content}");
            checks.expect(!found.is_empty(), format_args!("BR-FR-05_BT-22{mark}{ending}"), root, expected);
        }
        checks.at_most(
            format_args!("BR-FR-06_BT-21{mark}{ending}"),
            &found,
            1,
            format_args!("the subject {subject}"),
        );
    }
    let mut treatments = Vec::new();
    for (text, note) in notes.about("BAR").filter(|(text, _)| !(root.is_ubl() && text.is_empty())) {
        checks.expect(
            is_among(text, TREATMENTS),
            "BR-FR-20_BT-21",
            note,
            format_args!("as its text one of {TREATMENTS}"),
        );
        treatments.push(note);
    }
    checks.at_most(by_syntax(root, "BR-FR-30_BT-21", "BR-FR-31_BT-21"), &treatments, 1, "the subject BAR");
}

/// What each type of invoice must refer to.
fn kinds(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    let Invoice { root, agreement, settlement, .. } = *invoice;
    if let Some(mode) = checks.present("BR-FR-08_BT-23", root, PROCESS) {
        checks.one_of("BR-FR-08_BT-23", mode, BILLING_MODES);
    }
    let Some(kind) = root.get(TYPE_CODE) else { return };
    checks.one_of("BR-FR-04_BT-3", kind, TYPES);
    let preceding = settlement.all(PRECEDING);
    for earlier in preceding.iter().filter_map(|it| it.get(REFERENCE_TYPE)) {
        checks.one_of("BR-FR-04_EXT-FR-FE-02", earlier, TYPES);
    }
    match kind.value() {
        "262" => {
            let holds = agreement.has(CONTRACT)
                && settlement.get(PERIOD).is_some_and(|it| it.has(START) && it.has(END));
            checks.expect(
                holds,
                "BR-FR-CO-03_BT-3",
                kind,
                "a contract (BT-12) and a period (BG-14) for a global rebate",
            );
        }
        "384" | "471" | "472" | "473" => {
            let rule = by_syntax(root, "BR-FR-CO-04_BT-3", "BR-FR-CO-04_BT-4");
            checks.expect(
                preceding.len() == 1,
                rule,
                kind,
                "exactly one preceding invoice (BG-3) for a correction",
            );
        }
        "261" | "381" | "396" | "502" | "503" => {
            let names_one = |node: Node<'_>| {
                node.find(PRECEDING, |it| it.has(REFERENCE) && it.has(REFERENCE_DATE)).is_some()
            };
            let mut priced =
                invoice.lines.iter().filter(|line| matches!(line.text(LINE_ROLE), "" | "DETAIL"));
            let holds =
                names_one(settlement) || priced.all(|line| line.get(LINE_SETTLEMENT).is_some_and(names_one));
            checks.expect(
                holds,
                "BR-FR-CO-05_BT-3",
                kind,
                "the number and date of the invoice that is credited (BG-3)",
            );
        }
        _ => {}
    }
}

fn payment(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    let Invoice { root, settlement, .. } = *invoice;
    let due_dates = [settlement.all(DUE_DATE), settlement.all("PaymentMeans/PaymentDueDate")].concat();
    let (mode, is_advance) = (root.text(PROCESS), is_among(root.text(TYPE_CODE), "386 500 503"));
    let mode_node = root.get(PROCESS).unwrap_or(root);
    let holds = !(is_advance && is_among(mode, "B4 S4 M4"));
    checks.expect(
        holds,
        "BR-FR-CO-08_BT-23",
        mode_node,
        "another mode, since an advance invoice is not a final one",
    );
    if is_among(mode, "B2 S2 M2") {
        let total = |term| settlement.get(TOTALS).and_then(|totals| totals.number(term));
        let paid = [
            (total(PAID) == total(GROSS_TOTAL), "a paid amount (BT-113) equal to the total"),
            (total(DUE) == Some(Decimal::ZERO), "an amount due (BT-115) of 0"),
            (!due_dates.is_empty(), "the day of payment as the due date (BT-9)"),
        ];
        for ((holds, expected), part) in paid.into_iter().zip(1..) {
            checks.expect(
                holds,
                format_args!("BR-FR-CO-09_BT-23-{part}"),
                mode_node,
                format_args!("{expected} for a paid invoice"),
            );
        }
    } else if !is_advance {
        let issued = root.text(ISSUE_DATE);
        for due in due_dates {
            checks.expect(
                due.value() >= issued,
                "BR-FR-CO-07_BT-9",
                due,
                "a due date that is not before the issue date",
            );
        }
    }
    if let Some(currency) = settlement.get(CURRENCY).filter(|it| it.raw() != "EUR") {
        let holds = settlement.text(VAT_CURRENCY) == "EUR" && !invoice.vat_totals(VAT_CURRENCY).is_empty();
        checks.expect(
            holds,
            "BR-FR-CO-12_BT-5",
            currency,
            "EUR, or else the VAT total also in EUR (BT-6, BT-111)",
        );
    }
}

fn supporting_documents(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    let documents =
        invoice.agreement.all_where(SUPPORTING, |it| it.is_ubl() || it.text(REFERENCE_TYPE) == "916");
    let mut titles: Vec<_> = documents.iter().filter_map(|it| it.get(REFERENCE_TITLE)).collect();
    titles.retain(|title| title.is_ubl() || !title.value().is_empty());
    titles.iter().for_each(|title| checks.one_of("BR-FR-17_BT-123", *title, ATTACHMENTS));
    titles.retain(|title| title.value() == "LISIBLE");
    checks.at_most("BR-FR-18_BT-123", &titles, 1, "a readable copy");
    for property in invoice.lines.iter().flat_map(|line| line.all(PROPERTY)) {
        let holds = property.has(PROPERTY_VALUE) != property.has("ValueQuantity|ValueMeasure/@unitCode");
        checks.expect(holds, "BR-FR-28-Value", property, "either a value or a quantity with its unit");
        if let Some(name) = property.get(PROPERTY_NAME).filter(|_| !property.is_ubl()) {
            checks.expect(!name.value().is_empty(), "BR-FR-27_BT-160", name, "the attribute's name");
        }
    }
}
