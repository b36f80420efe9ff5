//! What storing a document needs. It is worked out ahead, since that keeps the transaction short.

use kwit_core::{Corrected, Sha256};
use kwit_documents::{Document, Filed};
use kwit_store::Packed;

use crate::Result;

pub(crate) struct StoredFile {
    pub sha256: Sha256,
    pub packed: Packed,
    /// Those that it deducts without having them in its `corrects`.
    pub advances: Vec<Corrected>,
}

impl StoredFile {
    pub fn of(Document { bytes, facts, .. }: &Document) -> Result<Self> {
        let filed = Filed { number: &facts.number, bytes, draft: None };
        let advances = if Filed::has_advances(&facts.kind) { filed.advances() } else { Vec::new() };
        Ok(Self { sha256: Sha256::of(bytes), packed: Packed::of(bytes)?, advances })
    }
}
