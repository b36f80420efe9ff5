//! Reading what strangers send: invoices of any form, and the mails, ZIPs and envelopes that they come in.
//!
//! Nothing here refuses a document or follows a link. What cannot be read is named for what it is, and
//! the work on any one file is bounded.

mod attachments;
mod envelope;
mod form;
mod mail;
mod payment;
mod response;
mod title;
mod zip;
mod zugferd_1;

use jiff::Timestamp;
use kwit_core::{
    Amounts, Corrected, Finding, Party, Severity, Sha256, TaxId,
    connector::{Arrival, Particulars, ReceivedOriginal},
};

use self::form::Form;
pub use self::{
    attachments::{Attachment, attachments},
    envelope::{PeppolMessage, is_address_of, open_envelope, plain_address, tax_id_in_address},
    form::invoice_xml,
    mail::open_mail,
    response::{INVOICE_RESPONSE, response_addresses},
    title::{Quoted, VAT_CURRENCY, needs_network_number, quotable_number},
    zip::open_signed_zip,
};
use crate::{Content, en16931, fa3, read_xml};

/// The largest file or mail that is read, and the most that one may unpack to.
pub const MAX_BYTES: usize = 30_000_000;
/// On a document that Kwit keeps, and cannot read as an invoice.
pub const NOT_AN_E_INVOICE: &str = "not-an-e-invoice";
/// Of a name, by the FA schema. Nothing else that is kept is longer.
const LONGEST_TEXT: usize = 512;
const LONGEST_ID: usize = 100;
const MOST_FINDINGS: usize = 20;
const MOST_ACCOUNTS: usize = 100;
const MOST_RATES: usize = 1000;
const MOST_ORIGINALS: usize = 1000;

/// The document with all that can be learnt of it. `listed` is what the network says about it.
pub fn arrival(network_id: &str, bytes: Vec<u8>, listed: Particulars, now: Timestamp) -> Arrival {
    let (sha256, particulars) = (Sha256::of(&bytes), read(&bytes, listed, now));
    Arrival { network_id: tidy(network_id, LONGEST_ID).unwrap_or_default(), bytes, sha256, particulars }
}

/// The same, for a document that has no id but its own hash.
pub fn arrival_by_hash(bytes: Vec<u8>, listed: Particulars, now: Timestamp) -> Arrival {
    let it = arrival("", bytes, listed, now);
    Arrival { network_id: id_by_hash(it.sha256), ..it }
}

fn id_by_hash(sha256: Sha256) -> String {
    format!("{:.32}", sha256.to_string())
}

/// What the document says, and else what is `listed`.
pub fn read(bytes: &[u8], listed: Particulars, now: Timestamp) -> Particulars {
    let xml = invoice_xml(bytes);
    let form = Form::of(bytes, &xml);
    let (own, corrects) = skim(&form, &xml);
    let text = |own: Option<String>, listed: Option<String>| {
        [own, listed].into_iter().flatten().find_map(|text| tidy(&text, LONGEST_TEXT))
    };
    let party = |own: Party, listed: Party| Party {
        tax_id: own.tax_id.or(listed.tax_id).and_then(|id| tidy(id.as_str(), LONGEST_ID)).map(TaxId::from),
        name: text(own.name, listed.name),
    };
    let original = |it: Corrected| {
        let (number, network_id) = (text(Some(it.number), None)?, text(it.network_id, None));
        Some(ReceivedOriginal { number, issue_date: it.issue_date, network_id, id: None })
    };
    // For any form but its own FA, KSeF's words for the kind and the form have always been shown.
    let (kind, form_name) = match form {
        Form::Fa { .. } => (text(own.kind, listed.kind), text(own.form, listed.form)),
        _ => (text(listed.kind, own.kind), text(listed.form, Some(form.name(bytes)))),
    };
    let mut accounts: Vec<_> = own.accounts.iter().filter_map(|it| tidy(it, LONGEST_ID)).collect();
    accounts.dedup();
    accounts.truncate(MOST_ACCOUNTS);
    let amounts = own.amounts.filter(|it| it.by_rate.len() <= MOST_RATES);
    let mut booking = own.booking;
    booking
        .conversion
        .take_if(|it| amounts.is_none() || it.by_rate.len() > MOST_RATES || it.currency.len() > LONGEST_ID);
    let amounts = amounts.map(|it| Amounts { vat_currency: text(it.vat_currency, None), ..it });
    Particulars {
        number: text(own.number, listed.number),
        kind,
        form: form_name,
        media_type: form.media_type(bytes),
        issue_date: own.issue_date.or(listed.issue_date),
        seller: party(own.seller, listed.seller),
        buyer: party(own.buyer, listed.buyer),
        currency: text(own.currency, listed.currency),
        total: own.total.or(listed.total),
        amounts,
        due_date: own.due_date,
        booking,
        accounts,
        payment: own.payment,
        corrects: corrects.into_iter().take(MOST_ORIGINALS).filter_map(original).collect(),
        sent_from: text(None, listed.sent_from),
        sent_to: text(None, listed.sent_to),
        warnings: warnings(&form, bytes, &xml, listed.accepted_at.unwrap_or(now)),
        ..listed
    }
}

/// What a received file of any form means.
pub fn content(bytes: &[u8]) -> Option<Content> {
    let xml = invoice_xml(bytes);
    Form::of(bytes, &xml).is_read().then(|| Content::read(&xml))?
}

/// Whether Kwit reads such a file as an invoice, and so may draw it.
pub fn is_readable(bytes: &[u8], xml: &[u8]) -> bool {
    Form::of(bytes, xml).is_read()
}

/// Whether a download has come to its end, for a network that gives no hash.
pub fn is_whole(bytes: &[u8]) -> bool {
    match en16931::is_pdf(bytes) {
        true => memchr::memmem::find(&bytes[bytes.len().saturating_sub(1024)..], b"%%EOF").is_some(),
        false => !matches!(Form::of(bytes, bytes), Form::Broken(_) | Form::Empty | Form::Other),
    }
}

/// Why a file that a person hands in is no supplier's invoice of any kind, if it is none.
pub fn objection(bytes: &[u8]) -> Option<Finding> {
    let form = Form::of(bytes, &invoice_xml(bytes));
    let message = format!("expected an invoice as XML or as a hybrid PDF, but {}", form.description());
    (!form.is_invoice()).then(|| Finding::error(NOT_AN_E_INVOICE, message))
}

fn skim(form: &Form, xml: &[u8]) -> (Particulars, Vec<Corrected>) {
    match form {
        Form::Fa { .. } | Form::Broken(_) | Form::OtherXml(_) => {
            let content = fa3::content(xml).unwrap_or_default();
            let payment = payment::terms(&content, None);
            let (accounts, mut corrects) = (content.accounts, content.refers_to);
            let skimmed = fa3::skim_fa(xml);
            // A settlement invoice names its advances in the same way.
            corrects.retain(|_| skimmed.kind.as_ref().is_some_and(|kind| kind.starts_with("KOR")));
            let accounts = accounts.into_iter().map(|account| account.number).collect();
            (Particulars { accounts, payment, ..skimmed }, corrects)
        }
        Form::Ubl | Form::Cii => {
            let (skimmed, corrects) = en16931::skim(xml).unwrap_or_default();
            let payment = payment::terms(&en16931::content(xml).unwrap_or_default(), skimmed.kind.as_deref());
            (Particulars { payment, ..skimmed }, corrects)
        }
        Form::Zugferd1 => (zugferd_1::skim(xml).unwrap_or_default(), Vec::new()),
        _ => Default::default(),
    }
}

/// The rules that it breaks. None of them refuses it, since it has been issued already.
fn warnings(form: &Form, bytes: &[u8], xml: &[u8], now: Timestamp) -> Vec<Finding> {
    let mut findings = match form {
        Form::Cii if en16931::is_pdf(bytes) => en16931::check_pdf(bytes, None).findings,
        Form::Ubl | Form::Cii | Form::Fa { is_current: true } => read_xml(xml.to_vec(), None, now).findings,
        Form::Fa { is_current: false } => Vec::new(),
        _ => {
            vec![Finding::warning(NOT_AN_E_INVOICE, format!("{}; it is kept as it came", form.description()))]
        }
    };
    // These are about sending it.
    findings.retain(|it| {
        !it.rule.starts_with("mended-") && !matches!(&*it.rule, "pdf-not-sendable" | "too-large")
    });
    if findings.len() > MOST_FINDINGS {
        findings.truncate(MOST_FINDINGS);
        let message =
            format!("only the first {MOST_FINDINGS} findings are listed; `kwit validate` shows more");
        findings.push(Finding::warning("too-many-findings", message));
    }
    let as_warning = |it: Finding| Finding {
        severity: Severity::Warning,
        overridable: false,
        message: tidy(&it.message, 2 * LONGEST_TEXT).unwrap_or_default(),
        path: tidy(&it.path, LONGEST_TEXT).unwrap_or_default(),
        ..it
    };
    findings.into_iter().map(as_warning).collect()
}

/// On one line, and within what any store can hold.
fn tidy(text: &str, longest: usize) -> Option<String> {
    let words = text.split(|c: char| c.is_control() || c == ' ').filter(|word| !word.is_empty());
    let spaced = words
        .enumerate()
        .flat_map(|(place, word)| (place > 0).then_some(' ').into_iter().chain(word.chars()));
    Some(spaced.take(longest).collect::<String>()).filter(|line| !line.is_empty())
}
