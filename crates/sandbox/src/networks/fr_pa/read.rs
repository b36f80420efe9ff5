//! Reading one flow, and searching.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::FrPaEffect;
use super::flow::{Flow, is_siren};
use super::handler::Handler;
use super::refusal::{FrPaRefusal, HandlerResult, refusal};
use crate::Effect;
use crate::moment::Moment;
use crate::wire;

#[derive(Deserialize)]
struct Search {
    limit: Option<usize>,
    #[serde(rename = "where")]
    filters: Filters,
    cursor: Option<String>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Filters {
    tracking_id: Option<String>,
    ack_status: Option<String>,
    updated_after: Option<Timestamp>,
    updated_before: Option<Timestamp>,
    flow_type: Option<Vec<String>>,
    flow_direction: Option<Vec<String>>,
    processing_rule: Option<Vec<String>>,
}

impl Filters {
    fn admit(&self, shown: &Value) -> bool {
        let among = |list: &Option<Vec<String>>, field: &str| {
            list.as_ref().is_none_or(|list| list.iter().any(|value| shown[field] == *value))
        };
        self.ack_status.as_ref().is_none_or(|status| shown["acknowledgement"]["status"] == *status)
            && among(&self.flow_type, "flowType")
            && among(&self.flow_direction, "flowDirection")
            && among(&self.processing_rule, "processingRule")
    }
}

pub(super) fn flow(handler: &mut Handler) -> HandlerResult {
    let company = handler.company()?;
    let flow =
        handler.named_flow()?.filter(|flow| flow.is_shown_to(&company) && flow.submitted_at <= handler.now);
    let flow = flow.ok_or_else(|| refusal(404, "MISSING_RESOURCE", "There is no such flow."))?;
    let media_type = if flow.info.flow_syntax == "Factur-X" { "application/pdf" } else { "application/xml" };
    match handler.request.parameter("docType").as_deref() {
        None | Some("Metadata") => Ok(wire::json(200, flow.shown(handler.now))),
        Some("Original") => Ok(wire::content(200, media_type, flow.body(handler.tx)?)),
        Some("Converted" | "ReadableView") => {
            Err(refusal(404, "MISSING_RESOURCE", "The sandbox keeps only the original."))
        }
        Some(_) => Err(invalid("`docType` is not valid.")),
    }
}

/// Oldest `updatedAt` first. `updatedAfter` is strictly greater, so ties at a page's edge can be lost.
pub(super) fn search(handler: &mut Handler) -> HandlerResult {
    const FLOWS: &str = "SELECT record FROM fr_pa_flows WHERE id IN (
            SELECT id FROM fr_pa_flows WHERE company = ?1 AND final_at > ?2
            UNION ALL SELECT id FROM fr_pa_flows WHERE company = '@' || ?1 AND final_at > ?2 AND ?6
            UNION ALL SELECT id FROM fr_pa_flows WHERE company > '@' AND company < 'A' AND final_at > ?2 AND NOT ?6)
        AND submitted_at <= ?3 AND ?5 IS NULL ORDER BY iif(final_at <= ?4, final_at, submitted_at), id";
    const TRACKED: &str = "SELECT record FROM fr_pa_flows
        WHERE company = ?1 AND final_at > ?2 AND submitted_at <= ?3 AND tracking_id = ?5 AND ?6 IS NOT NULL
        ORDER BY iif(final_at <= ?4, final_at, submitted_at), id";

    let Search { limit, filters, cursor } =
        serde_json::from_slice(&handler.request.body).map_err(|error| invalid(error.to_string()))?;
    let limit = limit.unwrap_or(25);
    if !(1..=100).contains(&limit) || filters == Filters::default() {
        return Err(invalid("`limit` must be from 1 to 100, and `where` must have a field."));
    }
    let cursor = cursor.map(|text| serde_json::from_str::<(Moment, i64)>(&text)).transpose();
    let cursor = cursor.map_err(|_| invalid("`cursor` is not valid."))?;

    let lag = handler.faults.fire(|effect| match effect {
        Effect::ListLags { by } => Some(*by),
        _ => None,
    });
    let tracking_id =
        filters.tracking_id.as_ref().filter(|_| !handler.faults.fires(&FrPaEffect::IgnoreTrackingId));
    let (now, after) = (handler.now, filters.updated_after.map_or(Moment(i64::MIN), Moment::from));
    let before = filters.updated_before.map_or(Moment::NEVER, Moment::from);
    let (mut results, mut last) = (Vec::new(), None);
    let company = handler.company()?;
    let params = (&company, after, now + -lag.unwrap_or_default(), now, tracking_id, is_siren(&company));
    handler.tx.scan(if tracking_id.is_some() { TRACKED } else { FLOWS }, params, |flow: Flow| {
        let (place, shown) = ((flow.updated_at(now), flow.row), flow.shown(now));
        if after < place.0 && place.0 < before && Some(place) > cursor && filters.admit(&shown) {
            results.push(shown);
            last = Some(place);
        }
        Ok(results.len() < limit)
    })?;

    let next = last.filter(|_| results.len() == limit && handler.faults.fires(&FrPaEffect::OfferCursor));
    let next = next.map(|place| json!(place).to_string());
    Ok(wire::json(200, json!({ "limit": limit, "filters": filters, "results": results, "nextCursor": next })))
}

fn invalid(message: impl Into<String>) -> FrPaRefusal {
    refusal(400, "MISSING_REQUIRED_FIELD", message)
}
