//! Billing systems: each client's link to one, and the documents that it has announced.

mod care;
mod documents;
mod links;

pub use self::{
    care::SourceAlarm,
    documents::{SourceDocument, SourceFilter, SourceRecord, SourceState},
    links::{LinkName, LinkRecord},
};
use crate::{Result, Tx};

impl Tx<'_> {
    pub fn source_fact(&mut self, name: &str) -> Result<Option<String>> {
        self.value("SELECT value FROM source_facts WHERE name = ?1", params![name])
    }

    /// The first value stands.
    pub fn keep_source_fact(&mut self, name: &str, value: &str) -> Result<()> {
        self.run("INSERT INTO source_facts VALUES (?1, ?2) ON CONFLICT DO NOTHING", params![name, value])
    }
}
