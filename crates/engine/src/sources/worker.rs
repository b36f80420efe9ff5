//! The worker for sources. It leases a link for one document at a time, so that clients take turns.

use std::time::Duration;

use jiff::Timestamp;
use kwit_store::Tx;
use tokio_util::sync::CancellationToken;

use super::job::Job;
use crate::{
    Engine, Result,
    runtime::{WorkQueue, work_through},
};

const LINKS_AT_ONCE: usize = 8;
const SHORTEST_IDLE_POLL: Duration = Duration::from_secs(1);

/// The links that have a document due.
struct Links;

impl WorkQueue for Links {
    const NAME: &'static str = "sources";
    /// The document, and the number of its link's lease.
    type Claim = (Job, i64);

    fn next_due(_: &Engine, tx: &mut Tx<'_>) -> Result<Option<Timestamp>> {
        Ok(tx.next_link_due()?.map(|(_, at)| at))
    }

    fn claim(engine: &Engine, tx: &mut Tx<'_>) -> Result<Option<(Job, i64)>> {
        let Some((name, _)) = tx.next_link_due()?.filter(|&(_, at)| at <= tx.now()) else { return Ok(None) };
        let Some(link) = tx.lock_link(&name)? else { return Ok(None) };
        let Some(record) = tx.due_source_document(&name)? else { return Ok(None) };
        let Some(lease) = tx.lease_link(&name, engine.config.lease)? else { return Ok(None) };
        Ok(Some((Job::load(tx, link, record)?, lease)))
    }

    async fn woken(engine: &Engine) {
        engine.wake_sources.notified().await;
    }

    fn idle_poll(engine: &Engine) -> Duration {
        engine.config.idle_poll.max(SHORTEST_IDLE_POLL)
    }
}

impl Engine {
    /// Works on the sources' documents for as long as it is polled. Each step is one transaction,
    /// so it may be dropped anywhere.
    pub async fn follow_sources(&self) {
        let work = |(job, lease): (Job, i64)| async move {
            let document = job.record.document.id.clone();
            if let Err(error) = self.step(job, lease).await {
                tracing::warn!(document, %error, "a source's document is left until its lease ends");
            }
        };
        let never = CancellationToken::new();
        work_through::<Links, _>(self, LINKS_AT_ONCE, &never, work).await;
    }
}
