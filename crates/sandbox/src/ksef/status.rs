//! The statuses and lists of sessions and of their invoices.

use serde_json::{Value, json};

use super::invoice::Invoice;
use super::refusal::{Answer, Refusal, invalid, refused};
use super::session::{Session, Standing};
use super::visit::Visit;
use super::{calendar, upo, words};
use crate::moment::Moment;
use crate::{Effect, Route, SessionKind, wire};

const MAX_PAGE: usize = 1000;

pub(super) fn session(visit: &mut Visit) -> Answer {
    let session = Session::requested(visit)?;
    let standing = session.standing(visit.tx, visit.now)?;
    let pages = upo::pages(visit.tx, &session, &standing).map(|reference| {
        let (url, until) = upo::link(visit, &reference);
        json!({ "referenceNumber": reference, "downloadUrl": url, "downloadUrlExpirationDate": until })
    });
    let pages: Vec<Value> = pages.collect();
    // KSeF may leave out a counter that is 0, so a client must cope with that.
    let counter = |count: u32| (count > 0).then_some(count);
    let mut body = summary(visit, &session, &standing);
    body["upo"] = json!((!pages.is_empty()).then(|| json!({ "pages": pages })));
    body["invoiceCount"] = json!(counter(session.invoices));
    body["successfulInvoiceCount"] = json!(counter(standing.successful));
    body["failedInvoiceCount"] = json!(counter(standing.failed));
    Ok(wire::json(200, body))
}

pub(super) fn sessions(visit: &mut Visit) -> Answer {
    let filter = SessionFilter::read(visit)?;
    let (context, size) = (visit.context()?, visit.page_size(MAX_PAGE)?);
    let mut found = Vec::new();
    visit.tx.scan(
        "SELECT record FROM ksef_sessions WHERE context = ? AND id < ? ORDER BY id DESC",
        (&context.value, position(visit)?.unwrap_or(i64::MAX)),
        |session: Session| {
            let standing = session.standing(visit.tx, visit.now)?;
            if filter.admits(visit, &session, &standing) {
                let mut row = summary(visit, &session, &standing);
                row["referenceNumber"] = json!(session.reference);
                row["totalInvoiceCount"] = json!(session.invoices);
                row["successfulInvoiceCount"] = json!(standing.successful);
                row["failedInvoiceCount"] = json!(standing.failed);
                found.push((session.id, row));
            }
            Ok(found.len() <= size)
        },
    )?;
    Ok(page(visit, "sessions", found, size))
}

pub(super) fn invoices(visit: &mut Visit) -> Answer {
    let session = Session::requested(visit)?;
    let (size, after) = (visit.page_size(MAX_PAGE)?, position(visit)?.unwrap_or(0));
    let newest = visit.faults.fire(|effect| match effect {
        Effect::ListLags { by } => Some(visit.now + -*by),
        Effect::ListEmpty => Some(Moment(i64::MIN)),
        _ => None,
    });
    let failed_only = visit.target.route == Route::FailedInvoices;
    let mut found = Vec::new();
    visit.tx.scan(
        "SELECT record FROM ksef_invoices WHERE session = ? AND id > ? AND (NOT ? OR shown != 200 AND final_at <= ?) ORDER BY id",
        (session.id, after, failed_only, visit.now),
        |invoice: Invoice| {
            let listed = newest.is_none_or(|newest| invoice.taken <= newest);
            found.extend(listed.then(|| (invoice.id, row(visit, &invoice))));
            Ok(listed && found.len() <= size)
        },
    )?;
    Ok(page(visit, "invoices", found, size))
}

pub(super) fn invoice(visit: &mut Visit) -> Answer {
    let (session, reference) = (Session::requested(visit)?, visit.target.ids[1]);
    let invoice = Invoice::find(visit.tx, reference)?
        .filter(|invoice| invoice.session == session.id && invoice.reference == reference);
    Ok(wire::json(200, row(visit, &invoice.ok_or_else(|| invalid("The session has no such invoice."))?)))
}

fn summary(visit: &Visit, session: &Session, standing: &Standing) -> Value {
    json!({
        "status": { "code": standing.code, "description": words::session(standing.code) },
        "dateCreated": visit.stamp(session.created),
        "dateUpdated": visit.stamp(standing.updated),
        "validUntil": visit.stamp(session.valid_until),
    })
}

fn row(visit: &Visit, invoice: &Invoice) -> Value {
    let code = if visit.now < invoice.final_at { 150 } else { invoice.shown };
    let mut row = json!({
        "ordinalNumber": invoice.ordinal,
        "referenceNumber": invoice.reference,
        "invoiceHash": invoice.hash,
        "invoiceFileName": invoice.file_name,
        "invoicingDate": visit.stamp(invoice.sent),
        "status": { "code": code, "description": words::invoice(code) },
    });
    if code == 150 {
        return row;
    }
    row["invoiceNumber"] =
        json!(invoice.facts.as_ref().filter(|_| !invoice.hides_number).map(|facts| &facts.number));
    row["status"]["details"] = json!(invoice.detail.as_ref().map(|detail| [detail]));
    if let Some(original) = &invoice.original {
        row["status"]["extensions"] = json!({ "originalKsefNumber": original.ksef_number, "originalSessionReferenceNumber": original.session });
    }
    if code == 200 {
        let (url, until) = upo::link(visit, &invoice.reference);
        row["ksefNumber"] = json!(invoice.ksef_number);
        row["acquisitionDate"] = json!(visit.stamp(invoice.final_at));
        row["permanentStorageDate"] = json!(visit.stamp(invoice.final_at));
        row["invoicingMode"] = json!(invoice.mode());
        row["upoDownloadUrl"] = url.into();
        row["upoDownloadUrlExpirationDate"] = json!(until);
    }
    row
}

/// `found` holds one row more than `size` if there is another page.
fn page(visit: &Visit, name: &str, mut found: Vec<(i64, Value)>, size: usize) -> wire::Reply {
    let token = (found.len() > size).then(|| continuation(visit, found[size - 1].0));
    found.truncate(size);
    let mut body = json!({ "continuationToken": token });
    body[name] = found.into_iter().map(|(_, row)| row).collect();
    wire::json(200, body)
}

fn continuation(visit: &Visit, last: i64) -> String {
    format!(
        "{last}.{}",
        hex::encode(&visit.tx.derive(&format!("page {} {last}", visit.request.path)).as_ref()[..8])
    )
}

fn position(visit: &Visit) -> Result<Option<i64>, Refusal> {
    let read = |token: &str| {
        token.split('.').next()?.parse().ok().filter(|last| continuation(visit, *last) == token)
    };
    let token = visit.request.header("x-continuation-token").filter(|token| !token.is_empty());
    token.map(|token| read(token).ok_or(refused(21418))).transpose()
}

struct SessionFilter {
    kind: SessionKind,
    reference: Option<String>,
    statuses: Vec<String>,
    /// From and to, for the dates of creation, closing and change.
    dates: [[Option<Moment>; 2]; 3],
}

impl SessionFilter {
    fn read(visit: &Visit) -> Result<Self, Refusal> {
        let request = visit.request;
        let kind = match request.parameter("sessionType").as_deref() {
            Some("Online") => SessionKind::Online,
            Some("Batch") => SessionKind::Batch,
            _ => return Err(invalid("'sessionType' must be Online or Batch.")),
        };
        let date = |name: String| {
            request
                .parameter(&name)
                .map(|text| calendar::parse(&text).ok_or_else(|| invalid(format!("'{name}' is not a time."))))
                .transpose()
        };
        let range =
            |name| Ok::<_, Refusal>([date(format!("date{name}From"))?, date(format!("date{name}To"))?]);
        Ok(Self {
            kind,
            reference: request.parameter("referenceNumber"),
            statuses: request.parameters("statuses").collect(),
            dates: [range("Created")?, range("Closed")?, range("Modified")?],
        })
    }

    fn admits(&self, visit: &Visit, session: &Session, standing: &Standing) -> bool {
        let status = match standing.code {
            ..200 => "InProgress",
            200 => "Succeeded",
            440 => "Cancelled",
            _ => "Failed",
        };
        let dates = [Some(session.created), session.ended(visit.now), Some(standing.updated)];
        let in_range = |(date, [from, to]): (Option<Moment>, [Option<Moment>; 2])| match date
            .map(|date| date + visit.skew)
        {
            Some(date) => from.is_none_or(|from| from <= date) && to.is_none_or(|to| date <= to),
            None => from.or(to).is_none(),
        };
        session.kind() == self.kind
            && self.reference.as_ref().is_none_or(|reference| *reference == session.reference)
            && (self.statuses.is_empty() || self.statuses.iter().any(|wanted| wanted == status))
            && dates.into_iter().zip(self.dates).all(in_range)
    }
}
