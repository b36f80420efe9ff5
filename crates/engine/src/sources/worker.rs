//! The loop that leases a link for one document at a time, so that clients take turns.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use kwit_core::waits::between;
use kwit_store::LinkName;
use tokio::time::{sleep, timeout};

use super::job::Job;
use crate::{Engine, Result};

const LINKS_AT_ONCE: usize = 8;
/// How often an idle node looks for documents that another process has noted.
const IDLE_POLL: Duration = Duration::from_secs(1);
/// After another node has got there first.
const RACE_REST: Duration = Duration::from_millis(10);

impl Engine {
    /// Works on the sources' documents for as long as it is polled. Each step is one transaction,
    /// so it may be dropped anywhere.
    pub async fn follow_sources(&self) {
        let jobs = stream::unfold((), |()| async { Some((self.next_job().await, ())) });
        let work = |(job, lease): (Job, i64)| async move {
            let document = job.record.document.id.clone();
            if let Err(error) = self.step(job, lease).await {
                tracing::warn!(document, %error, "a source's document is left until its lease ends");
            }
        };
        jobs.for_each_concurrent(LINKS_AT_ONCE, work).await;
    }

    async fn next_job(&self) -> (Job, i64) {
        let idle = IDLE_POLL.max(self.config.idle_poll);
        loop {
            // A read first, so that an idle node never takes the write lock.
            let claimed = match self.read(|_, tx| Ok(tx.next_link_due()?)).await {
                Ok(Some((name, at))) if at <= self.now() => self.claim(name).await,
                Ok(next) => {
                    let wait = next.map_or(idle, |(_, at)| between(self.now(), at).min(idle));
                    let _ = timeout(wait, self.wake_sources.notified()).await;
                    continue;
                }
                Err(error) => Err(error),
            };
            match claimed {
                Ok(Some(job)) => return job,
                Ok(None) => sleep(RACE_REST).await,
                Err(error) => {
                    tracing::warn!(%error, "no source's document can be claimed");
                    sleep(idle).await;
                }
            }
        }
    }

    async fn claim(&self, name: LinkName) -> Result<Option<(Job, i64)>> {
        self.write(move |engine, tx| {
            let Some(link) = tx.lock_link(&name)? else { return Ok(None) };
            let Some(record) = tx.due_source_document(&name)? else { return Ok(None) };
            let Some(lease) = tx.lease_link(&name, engine.config.lease)? else { return Ok(None) };
            Ok(Some((Job::load(tx, link, record)?, lease)))
        })
        .await
    }
}
