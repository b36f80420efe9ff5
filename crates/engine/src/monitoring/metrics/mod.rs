//! Metrics in Prometheus' text format. `gauges` are read from the store, so every node gives the
//! same; `counters` are this node's own since it started.

mod counters;
mod gauges;
mod writer;

pub(crate) use self::counters::{Counters, Refusal};
use self::writer::Sheet;
use crate::{Engine, Reach, Result};

impl Engine {
    /// They cover every client, so they are the operator's alone.
    pub async fn metrics(&self, reach: &Reach) -> Result<String> {
        reach.require_operator()?;
        let mut sheet = Sheet::new(self.config.environment);
        self.write_gauges(&mut sheet).await?;
        self.counters.write(&mut sheet, &self.config.egress);
        Ok(sheet.finish())
    }
}
