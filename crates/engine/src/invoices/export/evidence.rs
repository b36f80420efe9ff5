//! All that Kwit knows of one invoice, as a ZIP for an auditor or a network's support.

use bytes::Bytes;
use kwit_core::{AttemptReason, InvoiceId, Sha256};
use kwit_store::{Attempt, InvoiceRecord, Tx};
use serde::Serialize;

use super::{
    document_extension, plain, receipt_extension,
    zip::{File, Zip},
};
use crate::{
    Error, Invoices, Result, TenantScope,
    invoices::within,
    runtime::{WhenBusy, Work},
};

/// One invoice's evidence ZIP.
#[derive(Debug, Clone)]
pub struct Evidence {
    /// Plain ASCII, with its extension.
    pub file_name: String,
    pub bytes: Vec<u8>,
}

#[derive(Serialize)]
struct Explained {
    #[serde(flatten)]
    attempt: Attempt,
    why: &'static str,
}

impl Invoices<'_> {
    /// From one snapshot. What does not exist yet, such as a receipt, is left out.
    pub async fn evidence(self, id: InvoiceId) -> Result<Evidence> {
        let tenant = self.tenant.clone();
        let gathered = self.engine.read(move |_, tx| {
            let record = within(&tenant, tx.invoice(id)?)?;
            Ok((entries(tx, &record)?, record.invoice))
        });
        let (mut entries, invoice) = gathered.await?;
        let bytes = entries.iter().map(|(_, bytes)| bytes.len()).sum();
        let work = Work { of: TenantScope::Client(invoice.client.clone()), bytes };
        let pack = move || {
            let sums: String =
                entries.iter().map(|(name, bytes)| format!("{}  {name}\n", Sha256::of(bytes))).collect();
            entries.push(("SHA256SUMS".to_owned(), sums.into()));
            let files = entries.into_iter().map(|(name, bytes)| File {
                name,
                modified_at: invoice.updated_at,
                bytes,
            });
            let mut zip = Zip::new();
            let bytes = [zip.add(&files.collect::<Vec<_>>())?, zip.finish()?].concat();
            Ok(Evidence { file_name: format!("evidence_{}_{id}.zip", plain(&invoice.number)), bytes })
        };
        self.engine.on_validator(work, WhenBusy::Wait, pack).await?
    }
}

fn entries(tx: &mut Tx<'_>, record: &InvoiceRecord) -> Result<Vec<(String, Bytes)>> {
    let explain = |attempt: Attempt| Explained { why: why(attempt.reason), attempt };
    let attempts: Vec<_> = tx.attempts(record.key)?.into_iter().map(explain).collect();
    let mut entries = vec![
        ("invoice.json".to_owned(), json(&record.invoice)?),
        ("attempts.json".to_owned(), json(&attempts)?),
        ("history.json".to_owned(), json(&tx.history(record.key)?)?),
    ];
    let document = tx.document(record.invoice.id)?;
    entries.extend(document.map(|bytes| (format!("document.{}", document_extension(&bytes)), bytes)));
    entries.extend(tx.json_source(record.key)?.map(|bytes| ("source.json".to_owned(), bytes.into())));
    // A session's receipt says nothing of an invoice that the session refused.
    let session_receipt = tx.session_receipt(record)?.filter(|_| record.invoice.network_id.is_some());
    for (name, receipt) in [("receipt", tx.receipt(record.key)?), ("session-receipt", session_receipt)] {
        entries.extend(receipt.map(|it| (format!("{name}.{}", receipt_extension(&it)), it.bytes)));
    }
    Ok(entries)
}

fn why(reason: AttemptReason) -> &'static str {
    match reason {
        AttemptReason::First => "It was the first attempt.",
        AttemptReason::NotFiled => {
            "The attempt before filed nothing: it was never sent, was throttled or was refused."
        }
        AttemptReason::ProvenDead => {
            "The network's own records showed that the attempt before filed nothing."
        }
        AttemptReason::CopyDetectable => {
            "The attempt before may have filed it, and the network detects a copy."
        }
        AttemptReason::Decision => "A person said that the attempt before filed nothing; see the history.",
    }
}

fn json(value: &impl Serialize) -> Result<Bytes> {
    serde_json::to_vec_pretty(value)
        .map(Bytes::from)
        .map_err(|_| Error::Internal("evidence cannot be written"))
}
