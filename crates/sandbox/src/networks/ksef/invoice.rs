//! A copy of a document in a session, with its verdict.

use serde::{Deserialize, Serialize};

use super::document::Facts;
use super::ids;
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;

#[derive(Serialize, Deserialize)]
pub(super) struct Invoice {
    pub id: i64,
    pub session: i64,
    pub ordinal: u32,
    pub reference: String,
    pub hash: String,
    pub file_name: Option<String>,
    pub facts: Option<Facts>,
    pub offline: bool,
    pub marked_offline: bool,
    pub corrects: Option<String>,
    /// The moment of sending online, or of opening the batch.
    pub sent: Moment,
    pub taken: Moment,
    pub final_at: Moment,
    /// Differs from the truth only when an acceptance is hidden.
    pub shown: u16,
    pub detail: Option<String>,
    /// Set if, and only if, it is accepted.
    pub ksef_number: Option<String>,
    pub original: Option<Original>,
    pub hides_number: bool,
    pub planted: bool,
}

/// What a duplicate's status says of the invoice that holds its number.
#[derive(Serialize, Deserialize)]
pub(super) struct Original {
    pub ksef_number: String,
    pub session: Option<String>,
}

impl Invoice {
    pub fn get(tx: &Tx, id: i64) -> Result<Option<Self>> {
        tx.get("ksef_invoices", id)
    }

    /// By its reference or its KSeF number.
    pub fn find(tx: &Tx, name: &str) -> Result<Option<Self>> {
        let Some(id) = ids::row(name) else { return Ok(None) };
        Ok(Self::get(tx, id)?
            .filter(|invoice| invoice.reference == name || invoice.ksef_number.as_deref() == Some(name)))
    }

    /// The accepted invoice with the same seller, type and number.
    pub fn original_of(tx: &Tx, facts: &Facts) -> Result<Option<Self>> {
        tx.record("SELECT record FROM ksef_invoices WHERE claim = ?", [claim(facts)])
    }

    pub fn insert(&self, tx: &Tx) -> Result<()> {
        let claim = self.filed().map(|(_, facts)| claim(facts));
        let row = (self.id, self.session, self.final_at, self.shown, claim, serde_json::to_string(self)?);
        tx.execute("INSERT INTO ksef_invoices VALUES (?, ?, ?, ?, ?, ?)", row).map(drop)
    }

    pub fn filed(&self) -> Option<(&str, &Facts)> {
        self.ksef_number.as_deref().zip(self.facts.as_ref())
    }

    pub fn mode(&self) -> &'static str {
        if self.marked_offline { "Offline" } else { "Online" }
    }
}

fn claim(facts: &Facts) -> String {
    format!("{} {} {}", facts.seller, facts.invoice_type, facts.number)
}
