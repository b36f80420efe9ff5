//! From a gathered document to a JSON invoice whose totals are Stripe's.

mod amounts;
pub(super) mod business;
mod buyer;
mod dates;
mod supply;
mod vat;

use std::collections::BTreeMap;

use jiff::{Timestamp, civil::Date};
use kwit_core::{Channel, CopyRecipient, billing::Stop};
use kwit_documents::{Draft, Outputs};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::vat::Treatment;
pub(super) use self::{
    buyer::Buyer,
    vat::{CATEGORY_KEY, Row, Sale},
};
use super::{
    ALLOW_KEY,
    api::unreadable,
    currency::Currency,
    day_of,
    objects::{Document, Item, TaxRate},
    settings::{Category, Settings},
};
use crate::{Result, nbp::Quote, person};

const EXEMPTION_KEY: &str = "kwit_vat_exemption";
const FINDINGS_QUOTED: usize = 5;
/// FA(3)'s limit for a correction's reason.
const MAX_REASON: usize = 256;

/// A document with all its lines and their tax rates.
pub(super) struct Gathered {
    pub document: Document,
    /// Its lines, and then any shipping.
    pub items: Vec<Item>,
    pub rates: BTreeMap<String, TaxRate>,
    pub currency: Currency,
    number: String,
    issue_date: Date,
}

impl Gathered {
    pub fn new(mut document: Document) -> Result<Self> {
        let mut items = std::mem::take(&mut document.lines.data);
        items.extend(document.shipping_cost.as_ref().map(|shipping| shipping.item()));
        Ok(Self {
            items,
            rates: BTreeMap::new(),
            currency: Currency::new(&document.currency)?,
            number: document.head.number.clone().ok_or_else(|| unreadable("number"))?,
            issue_date: document.head.issue_date().ok_or_else(|| unreadable("effective_at"))?,
            document,
        })
    }
}

/// What an invoice's corrections must repeat, whatever has changed in Stripe since. It is stored.
#[derive(Serialize, Deserialize)]
pub(super) struct Memo {
    pub number: String,
    pub issue_date: Date,
    pub buyer: Buyer,
    pub exchange: Option<Exchange>,
    pub exemption: Option<String>,
    /// The doubts that were allowed, which a correction would raise again.
    pub allow: Option<String>,
    /// By line id.
    pub treatments: BTreeMap<String, Treatment>,
    /// If Kwit did not file it: its KSeF number, or `none`.
    pub filed_elsewhere: Option<String>,
}

impl Memo {
    pub fn new(gathered: &Gathered, buyer: Buyer, rows: &[Row], exchange: Option<Exchange>) -> Self {
        Self {
            number: gathered.number.clone(),
            issue_date: gathered.issue_date,
            buyer,
            exchange,
            exemption: gathered.document.label(EXEMPTION_KEY).map(str::to_owned),
            allow: gathered.document.label(ALLOW_KEY).map(str::to_owned),
            treatments: rows.iter().map(|row| (row.item.id.clone(), row.treatment.clone())).collect(),
            filed_elsewhere: None,
        }
    }
}

/// PLN for one unit, and where that comes from.
#[derive(Serialize, Deserialize)]
pub(super) struct Exchange {
    rate: String,
    note: Option<String>,
}

impl Exchange {
    pub fn given(rate: &str) -> Self {
        Self { rate: rate.to_owned(), note: None }
    }
}

impl From<Quote> for Exchange {
    fn from(Quote { rate, table, date }: Quote) -> Self {
        Self { note: Some(format!("Kurs średni NBP {rate}, tabela {table} z dnia {date}")), rate }
    }
}

pub(super) fn invoice(
    settings: &Settings,
    it: &Gathered,
    rows: &[Row],
    memo: &Memo,
    now: Timestamp,
) -> Result<Vec<u8>> {
    let mut invoice = frame(settings, it, rows, memo, memo.exchange.as_ref());
    match it.period() {
        Some((start, end)) => invoice["period"] = json!({"start": start, "end": end}),
        None => invoice["delivery_date"] = json!(it.given_tax_point()?),
    }
    let document = &it.document;
    if settings.copy_to_email {
        // The address stays out of what is filed. A credit note's copy follows its invoice's.
        let address = document.customer_email.as_deref().filter(|it| it.parse::<CopyRecipient>().is_ok());
        (invoice["copy_to_email"], invoice["copy_lang"]) =
            (json!(address.unwrap_or("buyer")), json!(settings.copy_lang));
    }
    // Stripe also calls an invoice paid that a credit note or the customer's balance has settled.
    let paid_at =
        document.head.status_transitions.paid_at.filter(|_| document.amount_paid == Some(document.total));
    invoice["payment"] = match paid_at {
        Some(at) => json!({"paid_date": day_of(at)}),
        None => json!({"due_date": document.due_date.and_then(day_of), "accounts": accounts(settings, it)}),
    };
    amounts::fill(&mut invoice, it, rows, false)?;
    checked(&invoice, now)
}

/// By differences, at the original's exchange rate (VAT Act, art. 31b).
pub(super) fn correction(
    settings: &Settings,
    it: &Gathered,
    rows: &[Row],
    memo: &Memo,
    exchange: Option<&Exchange>,
    now: Timestamp,
) -> Result<Vec<u8>> {
    let mut invoice = frame(settings, it, rows, memo, exchange);
    let Memo { number, issue_date, .. } = memo;
    invoice["type"] = json!("correction");
    invoice["corrects"] = match memo.filed_elsewhere.as_deref() {
        None => json!([{"number": number}]),
        Some(word) if word.eq_ignore_ascii_case("none") => {
            json!([{"number": number, "issue_date": issue_date, "outside_network": true}])
        }
        Some(id) => json!([{"number": number, "issue_date": issue_date, "network_id": id}]),
    };
    let coded = it.document.reason.as_deref().and_then(|reason| match reason {
        "duplicate" => Some("Podwójne obciążenie"),
        "fraudulent" => Some("Transakcja nieuprawniona"),
        "order_change" => Some("Zmiana zamówienia"),
        "product_unsatisfactory" => Some("Reklamacja"),
        _ => None,
    });
    let reason = text(it.document.memo.as_deref()).or(coded).map(|reason| shortened(reason, MAX_REASON));
    invoice["correction"] = json!({"reason": reason});
    amounts::fill(&mut invoice, it, rows, true)?;
    checked(&invoice, now)
}

/// Finds what is wrong with the seller when the settings are stored, not at the first sale.
pub(super) fn try_seller(settings: &Settings, is_exempt: bool, now: Timestamp) -> Result<(), String> {
    let invoice = json!({
        "number": "1", "issue_date": day_of(now.as_second()), "currency": "PLN", "seller": seller(settings),
        "vat_exemption": json!(settings.seller)["vat_exemption"], "buyer": {"name": "Nabywca"},
        "lines": [{"name": "Usługa", "unit_price": "1", "vat_rate": if is_exempt { "zw" } else { "23" }}],
    });
    faults(invoice.to_string().as_bytes(), now).map_or(Ok(()), |(_, words)| Err(words))
}

/// All but the amounts.
fn frame(
    settings: &Settings,
    it: &Gathered,
    rows: &[Row],
    memo: &Memo,
    exchange: Option<&Exchange>,
) -> Value {
    let exemption = match it.document.label(EXEMPTION_KEY).or(memo.exemption.as_deref()) {
        _ if rows.iter().all(|row| row.treatment.category != Category::Exempt) => Value::Null,
        Some(reason) => json!({"reason": reason}),
        None => json!(settings.seller)["vat_exemption"].take(),
    };
    let Buyer { name, tax_id, address, .. } = &memo.buyer;
    json!({
        "number": it.number, "issue_date": it.issue_date, "currency": it.currency.code,
        "seller": seller(settings), "buyer": {"name": name, "tax_id": tax_id, "address": address},
        "vat_exemption": exemption,
        "allow": Vec::from_iter([it.document.label(ALLOW_KEY), memo.allow.as_deref()].into_iter().flatten()),
        "exchange_rate": exchange.map(|it| &it.rate), "notes": Vec::from_iter(exchange.and_then(|it| it.note.as_ref())),
    })
}

fn seller(settings: &Settings) -> Value {
    let mut seller = json!(settings.seller);
    if let Some(fields) = seller.as_object_mut() {
        fields.retain(|name, _| name != "accounts" && name != "vat_exemption");
    }
    seller
}

/// Only where the customer is to make a payment, and not to be charged.
fn accounts(settings: &Settings, it: &Gathered) -> Vec<Value> {
    let is_sent = it.document.collection_method.as_deref() == Some("send_invoice");
    let fits = |account: &&Value| account["currency"].as_str().is_none_or(|code| code == it.currency.code);
    json!(settings.seller)["accounts"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|it| is_sent && fits(it))
        .cloned()
        .collect()
}

fn checked(invoice: &Value, now: Timestamp) -> Result<Vec<u8>> {
    let bytes = invoice.to_string().into_bytes();
    match faults(&bytes, now) {
        None => Ok(bytes),
        Some((true, words)) => Err(amounts::differ(&words)),
        Some((false, words)) => Err(person(
            "invalid-invoice",
            format!("The invoice made from it is not valid: {words}."),
            "Put that right in the metadata or the settings and run it again, or file it by hand and resolve this.",
        )),
    }
}

/// Whether all errors are in the sums, and the first of them in words. Doubts are left to intake,
/// which knows what the client allows.
fn faults(invoice: &[u8], now: Timestamp) -> Option<(bool, String)> {
    let mut findings = Draft::parse(invoice).map_or_else(
        |found| found,
        |draft| draft.preview(now, Some(Channel::PlKsef), None, Outputs::default()).findings,
    );
    findings.retain(|finding| finding.is_fatal());
    let words: Vec<_> = findings.iter().take(FINDINGS_QUOTED).map(|it| it.message.as_str()).collect();
    (!words.is_empty()).then(|| (findings.iter().all(|it| it.rule == "json-total"), words.join("; ")))
}

pub(super) fn bad_label(key: &str, expected: &str) -> Stop {
    person(
        "bad-metadata",
        format!("`{key}` in the metadata must be {expected}."),
        "Put that right in Stripe, and run it again.",
    )
}

/// Stripe keeps an emptied field as an empty text.
fn text(field: Option<&str>) -> Option<&str> {
    field.map(str::trim).filter(|text| !text.is_empty())
}

/// Stripe's texts may be longer than the form's, and cannot be edited once they are final.
fn shortened(text: &str, most: usize) -> String {
    if text.chars().count() <= most {
        text.to_owned()
    } else {
        text.chars().take(most - 1).chain(['…']).collect()
    }
}
