//! Flows as they are stored and shown to callers.

use aws_lc_rs::digest;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::document::Invoice;
use super::{FlowCopy, FlowOutcome};
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;

/// Stands before a SIREN in place of a company, on a flow that has come for that SIREN.
pub(super) const ADDRESSED: &str = "@";

/// The sender's `flowInfo`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Info {
    pub name: String,
    pub flow_syntax: String,
    pub flow_profile: Option<String>,
    pub processing_rule: Option<String>,
    pub tracking_id: Option<String>,
    pub sha256: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Flow {
    pub row: i64,
    pub id: String,
    pub company: String,
    pub info: Info,
    /// A lifecycle message is stored ahead of its time, and exists from then on.
    pub submitted_at: Moment,
    /// Until then the acknowledgement is `Pending`.
    pub final_at: Moment,
    /// The `reasonCode` of an acknowledgement in `Error`.
    pub error: Option<String>,
    /// The one that it carries, or is about.
    pub invoice: Option<Invoice>,
    /// What the ledger tells of an invoice. A lifecycle message has none.
    pub copy: Option<FlowCopy>,
    /// Its `flowType` and `flowDirection`, if it is neither a sent invoice nor the platform's word on one.
    #[serde(default)]
    pub kind: Option<(String, String)>,
}

impl Flow {
    /// A flow that is acknowledged at once. Its row is taken by [`Flow::save`].
    pub fn new(tx: &Tx, row: i64, company: &str, info: Info, at: Moment) -> Self {
        // Not a UUID, as a platform's need not be.
        let id = format!("f{}_{row}", hex::encode(&tx.derive(&format!("flow {row}")).as_ref()[..6]));
        let company = company.to_owned();
        Self {
            row,
            id,
            company,
            info,
            submitted_at: at,
            final_at: at,
            error: None,
            invoice: None,
            copy: None,
            kind: None,
        }
    }

    pub fn find(tx: &Tx, id: &str) -> Result<Option<Self>> {
        let Some(row) = id.split_once('_').and_then(|(_, row)| row.parse().ok()) else { return Ok(None) };
        Ok(tx.get::<Self>("fr_pa_flows", row)?.filter(|flow| flow.id == id))
    }

    /// The flow that holds an invoice's number at `now`.
    pub fn original_of(tx: &Tx, invoice: &Invoice, now: Moment) -> Result<Option<Self>> {
        tx.record(
            "SELECT record FROM fr_pa_flows WHERE claim = ? AND claimed_until > ?",
            (invoice.claim(), now),
        )
    }

    pub fn save(&self, tx: &Tx, body: &[u8]) -> Result<()> {
        let filed = self.copy.as_ref().filter(|copy| copy.outcome == FlowOutcome::Accepted);
        let claim = filed.and(self.invoice.as_ref()).map(Invoice::claim);
        // A rejected invoice never existed, so its number is free again. A refused one's is not.
        let rejected = filed.and_then(|copy| copy.statuses.iter().find(|status| status.code == 213));
        let claimed_until = rejected.map_or(Moment::NEVER, |status| status.at.into());
        tx.execute(
            "INSERT INTO fr_pa_flows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                self.row,
                &self.company,
                &self.info.tracking_id,
                self.submitted_at,
                self.final_at,
                self.copy.is_some(),
                claim,
                claimed_until,
                serde_json::to_string(self)?,
            ),
        )?;
        tx.execute("INSERT INTO fr_pa_bodies VALUES (?, ?)", (self.row, body)).map(drop)
    }

    pub fn body(&self, tx: &Tx) -> Result<Vec<u8>> {
        Ok(tx.value("SELECT body FROM fr_pa_bodies WHERE flow = ?", [self.row])?.unwrap_or_default())
    }

    pub fn is_shown_to(&self, company: &str) -> bool {
        self.company == company
            || self
                .company
                .strip_prefix(ADDRESSED)
                .is_some_and(|siren| siren == company || !is_siren(company))
    }

    pub fn updated_at(&self, now: Moment) -> Moment {
        if now < self.final_at { self.submitted_at } else { self.final_at }
    }

    /// The contract's `Flow`.
    pub fn shown(&self, now: Moment) -> Value {
        let acknowledgement = match &self.error {
            _ if now < self.final_at => json!({ "status": "Pending" }),
            None => json!({ "status": "Ok" }),
            Some(code) => json!({ "status": "Error", "details": [{
                "level": "Error",
                "item": self.info.name,
                "reasonCode": code,
                "reasonMessage": "The flow did not pass this check.",
            }] }),
        };
        let side =
            if self.invoice.as_ref().is_some_and(Invoice::is_self_billed) { "Supplier" } else { "Customer" };
        let (suffix, direction) = if self.copy.is_some() { ("", "Out") } else { ("LC", "In") };
        let (kind, direction) =
            self.kind.clone().unwrap_or((format!("{side}Invoice{suffix}"), direction.to_owned()));
        json!({
            "flowId": self.id,
            "name": self.info.name,
            "flowSyntax": self.info.flow_syntax,
            "flowProfile": self.info.flow_profile,
            "trackingId": self.info.tracking_id,
            "processingRule": self.info.processing_rule.as_deref().unwrap_or("B2B"),
            "processingRuleSource": if self.info.processing_rule.is_some() { "Input" } else { "Computed" },
            "submittedAt": self.submitted_at.timestamp(),
            "updatedAt": self.updated_at(now).timestamp(),
            "flowType": kind,
            "flowDirection": direction,
            "acknowledgement": acknowledgement,
        })
    }
}

pub(super) fn hash(bytes: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA256, bytes))
}

pub(super) fn is_siren(company: &str) -> bool {
    company.len() == 9 && company.bytes().all(|byte| byte.is_ascii_digit())
}
