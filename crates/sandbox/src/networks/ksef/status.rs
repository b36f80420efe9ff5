//! The statuses and lists of sessions and of their invoices.

use serde_json::{Value, json};

use super::handler::Handler;
use super::invoice::Invoice;
use super::refusal::{HandlerResult, KsefRefusal, invalid, refused};
use super::session::{Session, SessionProgress};
use super::{KsefRoute, SessionKind, calendar, descriptions, upo};
use crate::moment::Moment;
use crate::{Effect, wire};

const MAX_PAGE: usize = 1000;

pub(super) fn session(handler: &mut Handler) -> HandlerResult {
    let session = Session::requested(handler)?;
    let progress = session.progress(handler.tx, handler.now)?;
    let pages = upo::pages(handler.tx, &session, &progress).map(|reference| {
        let (url, until) = upo::link(handler, &reference);
        json!({ "referenceNumber": reference, "downloadUrl": url, "downloadUrlExpirationDate": until })
    });
    let pages: Vec<Value> = pages.collect();
    // KSeF may leave out a counter that is 0, so a client must cope with that.
    let counter = |count: u32| (count > 0).then_some(count);
    let mut body = summary(handler, &session, &progress);
    body["upo"] = json!((!pages.is_empty()).then(|| json!({ "pages": pages })));
    body["invoiceCount"] = json!(counter(session.invoices));
    body["successfulInvoiceCount"] = json!(counter(progress.successful));
    body["failedInvoiceCount"] = json!(counter(progress.failed));
    Ok(wire::json(200, body))
}

pub(super) fn sessions(handler: &mut Handler) -> HandlerResult {
    let filter = SessionFilter::read(handler)?;
    let (context, size) = (handler.context()?, handler.page_size(MAX_PAGE)?);
    let mut found = Vec::new();
    handler.tx.scan(
        "SELECT record FROM ksef_sessions WHERE context = ? AND id < ? ORDER BY id DESC",
        (&context.value, position(handler)?.unwrap_or(i64::MAX)),
        |session: Session| {
            let progress = session.progress(handler.tx, handler.now)?;
            if filter.admits(handler, &session, &progress) {
                let mut row = summary(handler, &session, &progress);
                row["referenceNumber"] = json!(session.reference);
                row["totalInvoiceCount"] = json!(session.invoices);
                row["successfulInvoiceCount"] = json!(progress.successful);
                row["failedInvoiceCount"] = json!(progress.failed);
                found.push((session.id, row));
            }
            Ok(found.len() <= size)
        },
    )?;
    Ok(page(handler, "sessions", found, size))
}

pub(super) fn invoices(handler: &mut Handler) -> HandlerResult {
    let session = Session::requested(handler)?;
    let (size, after) = (handler.page_size(MAX_PAGE)?, position(handler)?.unwrap_or(0));
    let newest = handler.faults.fire(|effect| match effect {
        Effect::ListLags { by } => Some(handler.now + -*by),
        Effect::ListEmpty => Some(Moment(i64::MIN)),
        _ => None,
    });
    let failed_only = handler.target.route == KsefRoute::FailedInvoices;
    let mut found = Vec::new();
    handler.tx.scan(
        "SELECT record FROM ksef_invoices WHERE session = ? AND id > ? AND (NOT ? OR shown != 200 AND final_at <= ?) ORDER BY id",
        (session.id, after, failed_only, handler.now),
        |invoice: Invoice| {
            let listed = newest.is_none_or(|newest| invoice.taken <= newest);
            found.extend(listed.then(|| (invoice.id, row(handler, &invoice))));
            Ok(listed && found.len() <= size)
        },
    )?;
    Ok(page(handler, "invoices", found, size))
}

pub(super) fn invoice(handler: &mut Handler) -> HandlerResult {
    let (session, reference) = (Session::requested(handler)?, handler.target.ids[1]);
    let invoice = Invoice::find(handler.tx, reference)?
        .filter(|invoice| invoice.session == session.id && invoice.reference == reference);
    Ok(wire::json(200, row(handler, &invoice.ok_or_else(|| invalid("The session has no such invoice."))?)))
}

fn summary(handler: &Handler, session: &Session, progress: &SessionProgress) -> Value {
    json!({
        "status": { "code": progress.code, "description": descriptions::session(progress.code) },
        "dateCreated": handler.reported_time(session.created),
        "dateUpdated": handler.reported_time(progress.updated),
        "validUntil": handler.reported_time(session.valid_until),
    })
}

fn row(handler: &Handler, invoice: &Invoice) -> Value {
    let code = if handler.now < invoice.final_at { 150 } else { invoice.shown };
    let mut row = json!({
        "ordinalNumber": invoice.ordinal,
        "referenceNumber": invoice.reference,
        "invoiceHash": invoice.hash,
        "invoiceFileName": invoice.file_name,
        "invoicingDate": handler.reported_time(invoice.sent),
        "status": { "code": code, "description": descriptions::invoice(code) },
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
        let (url, until) = upo::link(handler, &invoice.reference);
        row["ksefNumber"] = json!(invoice.ksef_number);
        row["acquisitionDate"] = json!(handler.reported_time(invoice.final_at));
        row["permanentStorageDate"] = json!(handler.reported_time(invoice.final_at));
        row["invoicingMode"] = json!(invoice.mode());
        row["upoDownloadUrl"] = url.into();
        row["upoDownloadUrlExpirationDate"] = json!(until);
    }
    row
}

/// `found` holds one row more than `size` if there is another page.
fn page(handler: &Handler, name: &str, mut found: Vec<(i64, Value)>, size: usize) -> wire::Reply {
    let token = (found.len() > size).then(|| continuation(handler, found[size - 1].0));
    found.truncate(size);
    let mut body = json!({ "continuationToken": token });
    body[name] = found.into_iter().map(|(_, row)| row).collect();
    wire::json(200, body)
}

pub(super) fn continuation(handler: &Handler, last: i64) -> String {
    format!(
        "{last}.{}",
        hex::encode(&handler.tx.derive(&format!("page {} {last}", handler.request.path)).as_ref()[..8])
    )
}

pub(super) fn position(handler: &Handler) -> Result<Option<i64>, KsefRefusal> {
    let read = |token: &str| {
        token.split('.').next()?.parse().ok().filter(|last| continuation(handler, *last) == token)
    };
    let token = handler.request.header("x-continuation-token").filter(|token| !token.is_empty());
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
    fn read(handler: &Handler) -> Result<Self, KsefRefusal> {
        let request = handler.request;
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
            |name| Ok::<_, KsefRefusal>([date(format!("date{name}From"))?, date(format!("date{name}To"))?]);
        Ok(Self {
            kind,
            reference: request.parameter("referenceNumber"),
            statuses: request.parameters("statuses").collect(),
            dates: [range("Created")?, range("Closed")?, range("Modified")?],
        })
    }

    fn admits(&self, handler: &Handler, session: &Session, progress: &SessionProgress) -> bool {
        let status = match progress.code {
            ..200 => "InProgress",
            200 => "Succeeded",
            440 => "Cancelled",
            _ => "Failed",
        };
        let dates = [Some(session.created), session.ended(handler.now), Some(progress.updated)];
        let in_range = |(date, [from, to]): (Option<Moment>, [Option<Moment>; 2])| match date
            .map(|date| date + handler.skew)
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
