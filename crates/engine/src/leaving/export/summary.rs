//! What an export holds, and what it lacks.

use jiff::Timestamp;
use kwit_core::ClientId;
use kwit_store::Holdings;
use serde::Serialize;

/// It is also the export's `export.json`.
#[derive(Debug, Clone, Serialize)]
pub struct ExportSummary {
    pub client: ClientId,
    /// It is in no file, so that two exports of a client that has not changed have the same hashes.
    #[serde(skip)]
    pub begun_at: Timestamp,
    #[serde(flatten)]
    pub exported: Holdings,
    /// What the client had as the export began.
    #[serde(skip)]
    pub expected: Holdings,
    #[serde(rename = "left_out")]
    pub missing: Missing,
}

/// How many of each thing an export lacks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Missing {
    /// Of invoices that are under way, blocked or dead letters.
    pub verdicts: u64,
    /// Of corrections that have not been written.
    pub documents: u64,
    /// Those that Kwit is still asking for.
    pub receipts: u64,
    pub unobtainable_receipts: u64,
    /// Of answers and payments that are under way.
    pub response_outcomes: u64,
    pub unfinished_syncs: u64,
    /// Invoices, answers and payments that came after their part of the export had been made.
    pub added_meanwhile: u64,
}

impl ExportSummary {
    pub(super) fn new(
        client: ClientId,
        begun_at: Timestamp,
        expected: Holdings,
        unfinished_syncs: u64,
    ) -> Self {
        let missing = Missing { unfinished_syncs, ..Missing::default() };
        Self { client, begun_at, exported: Holdings::default(), expected, missing }
    }

    pub(super) fn end(&mut self, present: Holdings) {
        let total = |it: Holdings| it.sent + it.received + it.responses;
        self.missing.added_meanwhile = total(present).saturating_sub(total(self.exported));
    }
}

impl Missing {
    /// A line for each thing that is missing. None if nothing is.
    pub fn notes(&self) -> Vec<String> {
        const AGAIN: &str = "Export again once";
        let notes = [
            (
                self.verdicts,
                "Invoices with no verdict, and so no receipt",
                format!("{AGAIN} they have one. The `state` in sent.csv shows which."),
            ),
            (
                self.documents,
                "Invoices with no document",
                "A correction's is written only once its original has a number. Its JSON is here.".to_owned(),
            ),
            (
                self.receipts,
                "Receipts that have not been archived yet",
                format!(
                    "{AGAIN} `kwit serve` has fetched them. The `receipt_ready` in sent.csv shows which."
                ),
            ),
            (
                self.unobtainable_receipts,
                "Accepted invoices for which Kwit gets no receipt",
                "A person marked them as filed, or their network gives none.".to_owned(),
            ),
            (
                self.response_outcomes,
                "Answers and payments that are still being sent",
                format!("{AGAIN} they have got through."),
            ),
            (
                self.unfinished_syncs,
                "Syncs that have not fetched all that the network has",
                "The `syncs` in settings.json say what each lacks.".to_owned(),
            ),
            (
                self.added_meanwhile,
                "Invoices, answers and payments that came during the export and are not in it",
                format!("{AGAIN} the client is disabled."),
            ),
        ];
        let present = notes.into_iter().filter(|(count, ..)| *count > 0);
        present.map(|(count, what, advice)| format!("{what}: {count}. {advice}")).collect()
    }
}
