//! Metrics in Prometheus' text format. `gauges` are read from the store, so every node gives the
//! same; `counters` are this node's own since it started.

mod counters;
mod gauges;
mod writer;

pub(crate) use self::counters::{Counters, WaitCause};
use self::writer::MetricsWriter;
use super::Monitoring;
use crate::Result;

/// How many quotas, backlogs, credentials or kinds of call have series of their own. It keeps the page
/// under a megabyte, however many sellers there are.
const MOST_LISTED: usize = 300;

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
