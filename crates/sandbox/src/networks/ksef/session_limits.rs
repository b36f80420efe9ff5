//! The limits on the size and number of a session's invoices, and the test routes that set them.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::SessionKind;
use super::auth::Context;
use super::handler::Handler;
use super::refusal::{HandlerResult, invalid};
use crate::error::Result;
use crate::store::Tx;
use crate::wire;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct SessionLimits {
    #[serde(rename = "maxInvoiceSizeInMB")]
    megabytes: u8,
    #[serde(rename = "maxInvoiceWithAttachmentSizeInMB")]
    megabytes_with_attachment: u8,
    #[serde(rename = "maxInvoices")]
    pub invoices: u32,
}

impl SessionLimits {
    pub fn load(tx: &Tx, context: &Context, kind: SessionKind) -> Result<Self> {
        let limits = ContextLimits::load(tx, context)?;
        Ok(match kind {
            SessionKind::Online => limits.online_session,
            SessionKind::Batch => limits.batch_session,
        })
    }

    pub fn bytes(self, attachment: bool) -> usize {
        usize::from(if attachment { self.megabytes_with_attachment } else { self.megabytes }) * 1_000_000
    }

    pub fn most_bytes(self) -> usize {
        self.bytes(true).max(self.bytes(false))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ContextLimits {
    online_session: SessionLimits,
    batch_session: SessionLimits,
    collective_identifier: CollectiveLimits,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct CollectiveLimits {
    max_invoices: u32,
}

/// How many invoices one collective identifier may cover.
pub(super) fn most_in_identifier(tx: &Tx, context: &Context) -> Result<usize> {
    Ok(ContextLimits::load(tx, context)?.collective_identifier.max_invoices as usize)
}

impl ContextLimits {
    fn setting(context: &Context) -> String {
        format!("ksef caps {}", context.value)
    }

    fn load(tx: &Tx, context: &Context) -> Result<Self> {
        let limits = SessionLimits { megabytes: 1, megabytes_with_attachment: 3, invoices: 10_000 };
        let production = Self {
            online_session: limits,
            batch_session: limits,
            collective_identifier: CollectiveLimits { max_invoices: 500 },
        };
        Ok(tx.setting(&Self::setting(context))?.unwrap_or(production))
    }
}

pub(super) fn show(handler: &mut Handler) -> HandlerResult {
    Ok(wire::json(200, json!(ContextLimits::load(handler.tx, handler.context()?)?)))
}

pub(super) fn set(handler: &mut Handler) -> HandlerResult {
    let limits: ContextLimits = handler.body()?;
    let allowed = |limits: SessionLimits| {
        limits.megabytes <= 5 && limits.megabytes_with_attachment <= 10 && limits.invoices <= 100_000
    };
    if !(allowed(limits.online_session)
        && allowed(limits.batch_session)
        && (2..=5000).contains(&limits.collective_identifier.max_invoices))
    {
        return Err(invalid("A limit is outside its range."));
    }
    handler.tx.set(&ContextLimits::setting(handler.context()?), &limits)?;
    Ok(wire::empty(200))
}

pub(super) fn reset(handler: &mut Handler) -> HandlerResult {
    handler.tx.unset(&ContextLimits::setting(handler.context()?))?;
    Ok(wire::empty(200))
}
