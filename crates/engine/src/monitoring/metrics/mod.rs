//! Metrics in Prometheus' text format. `gauges` are read from the store, so every node gives the
//! same; `counters` are this node's own since it started.

mod counters;
mod gauges;
mod writer;

pub(crate) use self::counters::{Counters, WaitCause};
use self::writer::MetricsWriter;
use super::Monitoring;
use crate::Result;

impl Monitoring<'_> {
    /// They cover every client, so they are the operator's alone.
    pub async fn metrics(self) -> Result<String> {
        self.tenant.require_operator()?;
        let mut out = MetricsWriter::new(self.engine.config.environment);
        self.engine.write_gauges(&mut out).await?;
        self.engine.counters.write(&mut out, &self.engine.config.egress);
        Ok(out.finish())
    }
}
