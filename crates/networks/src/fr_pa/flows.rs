//! Reading flows and searching for them. Unknown fields and values are let pass.

use bytes::Bytes;
use jiff::Timestamp;
use kwit_core::{
    InvoiceId, Proof,
    connector::{Acceptance, Halt, Receipt},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    client::{Call, Client, FLOW, PlatformError},
    paging::{Page, Place, Results},
};
use crate::transport::{Reply, is_html};

/// For a platform that ignores `trackingId`, and so lists all that was sent since.
const MAX_TRACKED_PAGES: usize = 100;
const SALES_STATUS: &str = "CustomerInvoiceLC";
/// The type of an incoming invoice that our buyer has issued in our name.
pub const SELF_BILLED_SALE: &str = "CustomerInvoice";

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Flow {
    pub flow_id: String,
    pub name: Option<String>,
    pub tracking_id: Option<String>,
    pub flow_type: Option<String>,
    pub flow_direction: Option<String>,
    pub submitted_at: Timestamp,
    updated_at: Option<Timestamp>,
    acknowledgement: Option<Acknowledgement>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Acknowledgement {
    status: String,
    details: Option<Vec<Detail>>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Detail {
    level: Option<String>,
    pub reason_code: Option<String>,
    pub reason_message: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ack {
    Pending,
    Ok,
    /// An error, because the number is taken.
    Duplicate,
    Error,
}

/// Whether a code of an acknowledgement, an HTTP error or a status says that the number is taken.
pub fn names_duplicate(code: &str) -> bool {
    ["AlreadyExistingFlow", "DOUBLON", "REJ_UNI", "DOUBLE_FACT"]
        .iter()
        .any(|it| it.eq_ignore_ascii_case(code))
}

impl Flow {
    /// A status that this release does not know is no verdict.
    pub fn ack(&self) -> Ack {
        match self.acknowledgement.as_ref().map(|it| it.status.as_str()) {
            Some("Ok") => Ack::Ok,
            Some("Error")
                if self.errors().any(|it| it.reason_code.as_deref().is_some_and(names_duplicate)) =>
            {
                Ack::Duplicate
            }
            Some("Error") => Ack::Error,
            _ => Ack::Pending,
        }
    }

    pub fn is_live(&self) -> bool {
        matches!(self.ack(), Ack::Pending | Ack::Ok)
    }

    pub fn errors(&self) -> impl Iterator<Item = &Detail> {
        let details = self.acknowledgement.iter().flat_map(|it| it.details.iter().flatten());
        details.filter(|detail| detail.level.as_deref() != Some("Warning"))
    }

    pub fn is_status_of_sale(&self) -> bool {
        self.flow_type.as_deref().is_none_or(|it| it == SALES_STATUS)
    }

    pub fn is_tracked_as(&self, invoice: InvoiceId) -> bool {
        self.tracking_id.as_ref().is_some_and(|id| id.parse() == Ok(invoice))
    }

    pub fn updated_at(&self) -> Timestamp {
        self.updated_at.unwrap_or(self.submitted_at)
    }
}

/// A flow, with the bytes that the platform described it in.
pub struct Metadata {
    pub flow: Flow,
    bytes: Bytes,
}

impl Metadata {
    fn read(reply: &Reply, id: &str) -> Option<Self> {
        let flow = serde_json::from_slice::<Flow>(reply.body()).ok().filter(|flow| flow.flow_id == id)?;
        Some(Self { flow, bytes: reply.body().clone() })
    }

    pub fn acceptance(self) -> Box<Acceptance> {
        Box::new(Acceptance {
            reference: Some(self.flow.flow_id.clone()),
            receipt: Some(Receipt { media_type: "application/json".to_owned(), bytes: self.bytes }),
            // No status of this flow can be older, which tells it from an earlier use of the number.
            ..Acceptance::new(self.flow.flow_id, self.flow.submitted_at, Proof::Platform)
        })
    }
}

/// Which flows a search is for.
#[derive(Clone, Copy)]
pub enum Kind {
    Invoices,
    Statuses,
    /// Suppliers' invoices.
    Received,
    /// The statuses that we give.
    Responses,
}

impl Kind {
    /// The second type is that of an invoice which the buyer issues in the seller's name.
    fn types_and_direction(self) -> ([&'static str; 2], &'static str) {
        match self {
            Self::Invoices => (["CustomerInvoice", "SupplierInvoice"], "Out"),
            Self::Statuses => ([SALES_STATUS, "SupplierInvoiceLC"], "In"),
            Self::Received => (["SupplierInvoice", SELF_BILLED_SALE], "In"),
            Self::Responses => ([SALES_STATUS, "SupplierInvoiceLC"], "Out"),
        }
    }

    /// In case the platform ignores a filter.
    fn covers(self, flow: &Flow) -> bool {
        let (types, direction) = self.types_and_direction();
        flow.flow_type.as_deref().is_none_or(|it| types.contains(&it))
            && flow.flow_direction.as_ref().is_none_or(|it| it == direction)
    }
}

impl Client<'_> {
    pub async fn metadata(&mut self, id: &str) -> Result<Metadata, Halt> {
        self.call(&get(id, "Metadata"), |reply| Metadata::read(reply, id)).await
    }

    /// For an id that may be no flow's.
    pub async fn ask_for_metadata(&mut self, id: &str) -> Result<Result<Metadata, PlatformError>, Halt> {
        self.ask(&get(id, "Metadata"), |reply| Metadata::read(reply, id)).await
    }

    pub async fn original(&mut self, id: &str) -> Result<Bytes, Halt> {
        self.call(&get(id, "Original"), |reply| (!is_html(reply)).then(|| reply.body().clone())).await
    }

    pub async fn page(&mut self, kind: Kind, place: &Place) -> Result<Page, Halt> {
        let (types, direction) = kind.types_and_direction();
        let filters = json!({"flowType": types, "flowDirection": [direction]});
        let mut page = self.search(filters, place).await?;
        page.flows.retain(|flow| kind.covers(flow));
        Ok(page)
    }

    /// The flows that the invoice's attempts have made, as far as the platform lists them yet, the
    /// earliest first. If it ignores the filter, only those from `since` on are looked for.
    pub async fn tracked(
        &mut self,
        kind: Kind,
        invoice: InvoiceId,
        since: Timestamp,
    ) -> Result<Vec<Flow>, Halt> {
        let (mut found, mut place) = (Vec::new(), Place::after(Timestamp::UNIX_EPOCH));
        for _ in 0..MAX_TRACKED_PAGES {
            let Page { flows, next, .. } =
                self.search(json!({"trackingId": invoice, "flowDirection": ["Out"]}), &place).await?;
            found.extend(flows.into_iter().filter(|it| it.is_tracked_as(invoice) && kind.covers(it)));
            let Some(next) = next else { break };
            place = if next.after < since { Place::after(since) } else { next };
        }
        found.sort_by_key(|flow| flow.submitted_at);
        Ok(found)
    }

    async fn search(&mut self, filters: Value, place: &Place) -> Result<Page, Halt> {
        let call = |place: &Place| Call::search(&place.query(filters.clone()));
        let Some(by_time) = place.without_cursor() else {
            return Ok(place.turn(self.call(&call(place), Results::read).await?));
        };
        match self.ask(&call(place), Results::read).await? {
            Ok(results) if !place.is_repeated_by(&results) => Ok(place.turn(results)),
            // A cursor can lapse while it is stored, and its form is in no contract at hand.
            _ => Ok(by_time.turn(self.call(&call(&by_time), Results::read).await?.without_cursor())),
        }
    }
}

fn get(id: &str, doc_type: &str) -> Call {
    let id = form_urlencoded::byte_serialize(id.as_bytes()).collect::<String>().replace('+', "%20");
    Call { route: &FLOW, path: format!("/flows/{id}?docType={doc_type}"), body: None }
}
