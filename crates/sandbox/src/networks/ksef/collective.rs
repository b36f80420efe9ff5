//! Collective identifiers, each of which stands for several invoices of one seller.
//!
//! Every request makes a new one, even for the same invoices.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value, json};

use super::auth::Context;
use super::handler::Handler;
use super::invoice::Invoice;
use super::refusal::{HandlerResult, KsefRefusal, exception, invalid};
use super::{ids, session_limits, status};
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;
use crate::wire;

/// For one invoice, in one context.
const MOST_IDENTIFIERS: usize = 132;
const LONGEST_DESCRIPTION: usize = 512;
const LONGEST_RANGE: SignedDuration = SignedDuration::from_hours(100 * 24);

#[derive(Serialize, Deserialize)]
struct Identifier {
    number: String,
    context: String,
    created: Moment,
    invoices: Vec<Line>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    ksef_number: String,
    payment: Option<Payment>,
    description: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Payment {
    amount: Number,
    currency: String,
}

impl Identifier {
    fn find(tx: &Tx, number: &str) -> Result<Option<Self>> {
        let Some(id) = ids::row(number) else { return Ok(None) };
        Ok(tx.get::<Self>("ksef_identifiers", id)?.filter(|it| it.number == number))
    }

    /// The newest is first.
    fn with_invoice(tx: &Tx, ksef_number: &str) -> Result<Vec<Self>> {
        tx.records(
            "SELECT record FROM ksef_identifiers JOIN ksef_identifier_invoices ON id = identifier
             WHERE invoice = ? ORDER BY id DESC",
            [ksef_number],
        )
    }

    fn row(&self, handler: &Handler, context: &Context) -> Value {
        json!({
            "collectiveIdentifierNumber": self.number,
            "dateCreated": handler.reported_time(self.created),
            "createdInCurrentContext": self.context == context.value,
        })
    }
}

/// The invoice's seller, if it is filed and the context has a role on it.
fn seller_of(handler: &Handler, ksef_number: &str) -> Result<Option<String>, KsefRefusal> {
    let nip = handler.context()?.nip();
    let invoice = Invoice::find(handler.tx, ksef_number)?.filter(|it| it.final_at <= handler.now);
    let filed = invoice.as_ref().and_then(Invoice::filed);
    let shown = filed.filter(|(number, facts)| *number == ksef_number && facts.nips().any(|it| it == nip));
    Ok(shown.map(|(_, facts)| facts.seller.clone()))
}

fn check_number(text: &str) -> Result<(), KsefRefusal> {
    let has_form = (35..=36).contains(&text.len()) && text.get(..10).is_some_and(ids::is_nip);
    has_form.then_some(()).ok_or_else(|| invalid("'ksefNumber' is not a KSeF number."))
}

pub(super) fn make(handler: &mut Handler) -> HandlerResult {
    #[derive(Deserialize)]
    struct Request {
        invoices: Vec<Line>,
    }

    let (Request { invoices }, context, tx) = (handler.body()?, handler.context()?, handler.tx);
    let most = session_limits::most_in_identifier(tx, context)?;
    if !(2..=most).contains(&invoices.len()) {
        return Err(invalid(format!("'invoices' must have from 2 to {most} items.")));
    }
    let (mut seen, mut first_seller) = (BTreeSet::new(), None);
    for Line { ksef_number, payment, description } in &invoices {
        check_number(ksef_number)?;
        let is_code = |it: &str| it.len() == 3 && it.bytes().all(|byte| byte.is_ascii_uppercase());
        if payment.as_ref().is_some_and(|it| !is_code(&it.currency)) {
            return Err(invalid("'currency' is not a currency's code."));
        }
        if description.as_ref().is_some_and(|it| it.chars().count() > LONGEST_DESCRIPTION) {
            return Err(invalid("'description' is too long."));
        }
        if !seen.insert(ksef_number) {
            return Err(exception(71005, ksef_number));
        }
        let seller = seller_of(handler, ksef_number)?.ok_or_else(|| exception(71001, ksef_number))?;
        if *first_seller.get_or_insert_with(|| seller.clone()) != seller {
            return Err(exception(71004, ksef_number));
        }
        let own = "SELECT count(*) FROM ksef_identifier_invoices WHERE invoice = ? AND context = ?";
        if tx.value::<i64>(own, [ksef_number, &context.value])?.unwrap_or(0) >= MOST_IDENTIFIERS as i64 {
            return Err(exception(71002, ksef_number));
        }
    }
    let id = tx.next_id("ksef_identifiers")?;
    for line in &invoices {
        let row = (&line.ksef_number, id, &context.value);
        tx.execute("INSERT INTO ksef_identifier_invoices VALUES (?, ?, ?)", row)?;
    }
    let number = ids::collective_identifier(tx, &first_seller.unwrap_or_default(), handler.now, id);
    let made = Identifier { number, context: context.value.clone(), created: handler.now, invoices };
    tx.put("ksef_identifiers", id, &made)?;
    Ok(wire::json(201, json!({ "collectiveIdentifierNumber": made.number })))
}

pub(super) fn of_invoice(handler: &mut Handler) -> HandlerResult {
    let (number, context) = (handler.target.ids[1], handler.context()?);
    check_number(number)?;
    let mut found = Identifier::with_invoice(handler.tx, number)?;
    if seller_of(handler, number)?.is_none() {
        found.clear();
    }
    page(handler, "collectiveIdentifiers", found.iter().map(|it| it.row(handler, context)).collect(), 200)
}

pub(super) fn invoices(handler: &mut Handler) -> HandlerResult {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Request {
        collective_identifier_numbers: BTreeSet<String>,
    }

    let numbers = handler.body::<Request>()?.collective_identifier_numbers;
    if !(1..=10).contains(&numbers.len()) {
        return Err(invalid("'collectiveIdentifierNumbers' must have from 1 to 10 items."));
    }
    let mut rows = Vec::new();
    for number in &numbers {
        let Some(identifier) = Identifier::find(handler.tx, number)? else { continue };
        let is_own = identifier.context == handler.context()?.value;
        for line in identifier.invoices {
            let has_details = line.payment.is_some() || line.description.is_some();
            let is_hidden = has_details && !is_own && seller_of(handler, &line.ksef_number)?.is_none();
            let mut row = if is_hidden { json!({ "ksefNumber": line.ksef_number }) } else { json!(line) };
            row["collectiveIdentifierNumber"] = json!(number);
            row["detailsHidden"] = is_hidden.into();
            rows.push(row);
        }
    }
    rows.sort_by(|one, other| other["ksefNumber"].as_str().cmp(&one["ksefNumber"].as_str()));
    page(handler, "invoices", rows, 500)
}

/// Those that the context has made, and those for its own sales.
pub(super) fn query(handler: &mut Handler) -> HandlerResult {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Request {
        collective_identifier_number: Option<String>,
        date_created_from: Timestamp,
        date_created_to: Timestamp,
        invoice_count_from: Option<usize>,
        invoice_count_to: Option<usize>,
        created_in_current_context: Option<bool>,
    }

    let (asked, context): (Request, _) = (handler.body()?, handler.context()?);
    let (from, to) = (asked.date_created_from, asked.date_created_to);
    if from > to || to.duration_since(from) > LONGEST_RANGE {
        return Err(invalid("The dates must be in order, and at most 100 days apart."));
    }
    let counts = asked.invoice_count_from.unwrap_or(0)..=asked.invoice_count_to.unwrap_or(usize::MAX);
    let matches = |it: &&Identifier| {
        let is_own = it.context == context.value;
        (is_own || it.number.get(..10) == Some(&context.value))
            && (from..=to).contains(&handler.reported_time(it.created))
            && counts.contains(&it.invoices.len())
            && asked.collective_identifier_number.as_ref().is_none_or(|number| *number == it.number)
            && asked.created_in_current_context.is_none_or(|wanted| wanted == is_own)
    };
    let all: Vec<Identifier> =
        handler.tx.records("SELECT record FROM ksef_identifiers ORDER BY id DESC", [])?;
    let row = |it: &Identifier| {
        let mut row = it.row(handler, context);
        row["invoiceCount"] = it.invoices.len().into();
        row
    };
    page(handler, "collectiveIdentifiers", all.iter().filter(matches).map(row).collect(), 200)
}

fn page(handler: &Handler, name: &str, rows: Vec<Value>, largest: usize) -> HandlerResult {
    let (size, start) = (handler.page_size(largest)?, status::position(handler)?.unwrap_or(0) as usize);
    let token = (rows.len() > start + size).then(|| status::continuation(handler, (start + size) as i64));
    let rows: Vec<_> = rows.into_iter().skip(start).take(size).collect();
    Ok(wire::json(200, json!({ "continuationToken": token, name: rows })))
}
