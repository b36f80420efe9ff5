//! Finding accepted invoices: by KSeF number, or by their metadata.

use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::{Value, json};

use super::document::{BuyerKind, Facts};
use super::handler::Handler;
use super::invoice::Invoice;
use super::refusal::{HandlerResult, KsefRefusal, invalid, refused};
use super::session::Session;
use super::{KsefEffect, archive, calendar, upo};
use crate::error::Result;
use crate::moment::Moment;
use crate::wire;

const MAX_RANGE: SignedDuration = SignedDuration::from_hours(100 * 24);
pub(super) const MAX_RESULTS: usize = 10_000;

pub(super) fn download(handler: &mut Handler) -> HandlerResult {
    let (nip, number) = (handler.context()?.nip(), handler.target.ids[1]);
    let readable = |invoice: &Invoice| {
        invoice
            .filed()
            .is_some_and(|(filed, facts)| filed == number && facts.nips().any(|party| party == nip))
    };
    let invoice = Invoice::find(handler.tx, number)?.filter(readable).ok_or(refused(21164))?;
    if handler.now < invoice.final_at {
        return Err(refused(21165));
    }
    Ok(upo::file(match handler.tx.value("SELECT body FROM ksef_bodies WHERE invoice = ?", [invoice.id])? {
        Some(body) => body,
        None => archive::extract(
            handler.tx,
            &Session::get(handler.tx, invoice.session)?.ok_or(refused(21164))?,
            invoice.ordinal,
        )?,
    }))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Filters {
    subject_type: Subject,
    date_range: DateRange,
    ksef_number: Option<String>,
    invoice_number: Option<String>,
    amount: Option<AmountRange>,
    seller_nip: Option<String>,
    buyer_identifier: Option<BuyerFilter>,
    currency_codes: Option<Vec<String>>,
    invoicing_mode: Option<String>,
    is_self_invoicing: Option<bool>,
    form_type: Option<String>,
    invoice_types: Option<Vec<String>>,
    has_attachment: Option<bool>,
}

#[derive(Deserialize)]
enum Subject {
    #[serde(rename = "Subject1")]
    Seller,
    #[serde(rename = "Subject2")]
    Buyer,
    #[serde(rename = "Subject3")]
    ThirdParty,
    #[serde(rename = "SubjectAuthorized")]
    Authorised,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DateRange {
    date_type: DateType,
    from: String,
    to: Option<String>,
    restrict_to_permanent_storage_hwm_date: Option<bool>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
pub(super) enum DateType {
    Issue,
    Invoicing,
    PermanentStorage,
}

#[derive(Deserialize)]
struct AmountRange {
    #[serde(rename = "type")]
    kind: AmountKind,
    from: Option<f64>,
    to: Option<f64>,
}

/// In the order of [`Facts::amounts`].
#[derive(Clone, Copy, Deserialize)]
enum AmountKind {
    Netto,
    Vat,
    Brutto,
}

#[derive(Deserialize)]
struct BuyerFilter {
    #[serde(rename = "type")]
    kind: BuyerKind,
    value: Option<String>,
}

/// What a search has found.
pub(super) struct Found {
    /// Each one's date, of the kind searched by, and its id. The earliest is first.
    pub invoices: Vec<(Moment, i64)>,
    /// The high-water mark, if the search was by the date of storage.
    pub mark: Option<Moment>,
}

pub(super) fn metadata(handler: &mut Handler) -> HandlerResult {
    let filters: Filters = handler.body()?;
    let size = handler.page_size(250)?;
    let skipped = handler.parameter::<usize>("pageOffset")?.unwrap_or(0).saturating_mul(size);
    let Found { invoices: mut found, mark } = filters.find(handler)?.ok_or(refused(21183))?;
    match handler.request.parameter("sortOrder").as_deref() {
        None | Some("Asc") => {}
        Some("Desc") => found.reverse(),
        Some(_) => return Err(invalid("'sortOrder' must be Asc or Desc.")),
    }
    let mut rows = Vec::new();
    for &(_, id) in found.iter().take(MAX_RESULTS).skip(skipped).take(size) {
        if let Some(invoice) = Invoice::get(handler.tx, id)? {
            rows.extend(describe(handler, &invoice)?);
        }
    }
    let end = skipped.saturating_add(size);
    Ok(wire::json(
        200,
        json!({
            "hasMore": end.min(MAX_RESULTS) < found.len(),
            "isTruncated": end >= MAX_RESULTS && found.len() > MAX_RESULTS,
            "permanentStorageHwmDate": mark.map(Moment::timestamp),
            "invoices": rows,
        }),
    ))
}

impl DateRange {
    /// `now` and `mark` are by the reported clock. `None` if the range begins past what is stored.
    fn bounds(&self, now: Moment, mark: Moment) -> Result<Option<(Moment, Moment)>, KsefRefusal> {
        let read = |text: &str| {
            calendar::parse(text).ok_or_else(|| invalid("'dateRange' holds something that is not a time."))
        };
        let (from, to) = (read(&self.from)?, self.to.as_deref().map_or(Ok(now), read)?);
        let end = if self.restrict_to_permanent_storage_hwm_date == Some(true) { mark } else { now };
        if self.date_type == DateType::PermanentStorage && end < from {
            return Ok(None);
        }
        if to < from || from + MAX_RANGE < to {
            return Err(invalid("'dateRange' must run forwards, for 100 days at most."));
        }
        // An issue date has no time, so a range that starts during a day includes that day.
        let by_day = self.date_type == DateType::Issue;
        Ok(Some((if by_day { calendar::start_of(calendar::day(from)) } else { from }, to)))
    }
}

impl Filters {
    pub fn date_type(&self) -> DateType {
        self.date_range.date_type
    }

    /// `None` if the range begins past what is stored.
    pub fn find(&self, handler: &mut Handler) -> Result<Option<Found>, KsefRefusal> {
        let lag = handler.faults.fire(|effect| match effect {
            KsefEffect::StorageLags { by } => Some(*by),
            _ => None,
        });
        let (nip, skew, stored) =
            (handler.context()?.nip(), handler.skew, handler.now + -lag.unwrap_or_default());
        let Some((from, to)) = self.date_range.bounds(handler.now + skew, stored + skew)? else {
            return Ok(None);
        };
        let by_storage = self.date_type() == DateType::PermanentStorage;
        let (first, last) =
            if by_storage { (from + -skew, stored.min(to + -skew)) } else { (Moment(0), stored) };
        let mut invoices = Vec::new();
        // The text search only spares parsing records that cannot match.
        handler.tx.scan(
            "SELECT record FROM ksef_invoices WHERE claim IS NOT NULL AND final_at BETWEEN ? AND ? AND instr(record, ?)",
            (first, last, self.ksef_number.as_deref().unwrap_or(nip)),
            |invoice: Invoice| {
                let Some((number, facts)) = invoice.filed() else { return Ok(true) };
                let date = match self.date_type() {
                    DateType::Issue => calendar::start_of(facts.issued),
                    DateType::Invoicing => invoice.sent + skew,
                    DateType::PermanentStorage => invoice.final_at + skew,
                };
                if (from..=to).contains(&date) && self.admit(nip, number, facts, invoice.mode()) {
                    invoices.push((date, invoice.id));
                }
                Ok(true)
            },
        )?;
        invoices.sort_unstable();
        Ok(Some(Found { invoices, mark: by_storage.then(|| to.min(stored + skew)) }))
    }

    fn admit(&self, nip: &str, ksef_number: &str, facts: &Facts, mode: &str) -> bool {
        let is = |wanted: &Option<String>, value: &str| wanted.as_ref().is_none_or(|wanted| wanted == value);
        let among = |wanted: &Option<Vec<String>>, value: &String| {
            wanted.as_ref().is_none_or(|wanted| wanted.is_empty() || wanted.contains(value))
        };
        let party = match self.subject_type {
            Subject::Seller => facts.seller == nip,
            Subject::Buyer => facts.buyer_nip() == Some(nip),
            Subject::ThirdParty => facts.third_parties.iter().any(|party| party == nip),
            Subject::Authorised => facts.authorised.as_deref() == Some(nip),
        };
        party
            && is(&self.ksef_number, ksef_number)
            && is(&self.invoice_number, &facts.number)
            && is(&self.seller_nip, &facts.seller)
            && is(&self.invoicing_mode, mode)
            && is(&self.form_type, "FA")
            && among(&self.currency_codes, &facts.currency)
            && among(&self.invoice_types, &invoice_type(facts))
            && self.is_self_invoicing.is_none_or(|wanted| wanted == facts.self_invoiced)
            && self.has_attachment.is_none_or(|wanted| wanted == facts.attachment)
            && self.buyer_identifier.as_ref().is_none_or(|buyer| {
                buyer.kind == facts.buyer.kind && (buyer.value.is_none() || buyer.value == facts.buyer.id)
            })
            && self.amount.as_ref().is_none_or(|range| {
                let amount = amounts(facts)[range.kind as usize];
                range.from.is_none_or(|from| from <= amount) && range.to.is_none_or(|to| amount <= to)
            })
    }
}

/// The contract's `InvoiceMetadata`.
pub(super) fn describe(handler: &Handler, invoice: &Invoice) -> Result<Option<Value>> {
    Ok(invoice.filed().zip(Session::get(handler.tx, invoice.session)?).map(|((number, facts), session)| {
        let [net, vat, gross] = amounts(facts);
        json!({
            "ksefNumber": number,
            "invoiceNumber": facts.number,
            "issueDate": facts.issued,
            "invoicingDate": handler.reported_time(invoice.sent),
            "acquisitionDate": handler.reported_time(invoice.final_at),
            "permanentStorageDate": handler.reported_time(invoice.final_at),
            "seller": { "nip": facts.seller, "name": facts.seller_name },
            "buyer": { "identifier": { "type": facts.buyer.kind, "value": facts.buyer.id }, "name": facts.buyer.name },
            "netAmount": net,
            "vatAmount": vat,
            "grossAmount": gross,
            "currency": facts.currency,
            "invoicingMode": invoice.mode(),
            "invoiceType": invoice_type(facts),
            "formCode": session.form.code(),
            "isSelfInvoicing": facts.self_invoiced,
            "hasAttachment": facts.attachment,
            "invoiceHash": invoice.hash,
            "hashOfCorrectedInvoice": invoice.corrects,
        })
    }))
}

/// The contract gives amounts as doubles.
fn amounts(facts: &Facts) -> [f64; 3] {
    facts.amounts.map(|hundredths| hundredths as f64 / 100.0)
}

/// `KOR_ZAL` is `KorZal` here.
fn invoice_type(facts: &Facts) -> String {
    facts.invoice_type.split('_').map(|word| word[..1].to_owned() + &word[1..].to_lowercase()).collect()
}
