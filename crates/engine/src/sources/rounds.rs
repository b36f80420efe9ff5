//! A server's own catching up, so that a missed event is no missed deadline.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use kwit_core::waits::between;
use kwit_store::{AlertKind, AlertSubject, LinkName, Tx};

use super::CatchUp;
use crate::{Engine, Error, Result, TenantScope, monitoring::NewAlert};

/// Stripe allows an account as few as 10,000 reads a month, and this takes about 700 of them.
const PERIOD: Duration = Duration::from_secs(3600);
const LINKS_AT_ONCE: usize = 4;
/// A source that gives no answer for less than this is not worth an alert.
const PATIENCE: Duration = Duration::from_secs(3 * 3600);
const ALERT_INTERVAL: Duration = Duration::from_secs(24 * 3600);

/// Begins the link's next period, unless one is running, and says whether it did. Of several nodes, one does.
pub(super) fn begin_period(tx: &mut Tx<'_>, name: &LinkName) -> Result<bool> {
    Ok(tx.count_occurrence(&sign(name), PERIOD)? == 1)
}

fn sign(name: &LinkName) -> String {
    format!("catch-up:{} {}", name.source, name.client)
}

impl Engine {
    /// Catches up with each link whose period is over.
    pub(crate) async fn catch_up_with_sources(&self) -> Result<()> {
        let due = self.read(|engine, tx| {
            let mut due = Vec::new();
            for source in engine.networks.sources.iter().map(|it| it.name()) {
                for client in tx.linked_clients(source)? {
                    let name = LinkName { client, source: source.to_owned() };
                    if tx.occurrences(&sign(&name))? == 0 && !tx.client_is_disabled(&name.client)? {
                        due.push(name);
                    }
                }
            }
            Ok(due)
        });
        let round = |name: LinkName| async move {
            let client = name.client.clone();
            if let Err(error) = self.round(name).await {
                tracing::warn!(%client, code = error.slug(), "a catch-up is left for the next period");
            }
        };
        stream::iter(due.await?).for_each_concurrent(LINKS_AT_ONCE, round).await;
        Ok(())
    }

    async fn round(&self, name: LinkName) -> Result<()> {
        let asked = name.clone();
        if !self.write(move |_, tx| Ok(tx.lock_link(&asked)?.is_some() && begin_period(tx, &asked)?)).await? {
            return Ok(());
        }
        let sources = self.sources(&TenantScope::Operator);
        let (code, needs_person) =
            match sources.catch_up(name.client.clone(), &name.source, CatchUp::default()).await {
                Ok(_) => return Ok(()),
                Err(Error::CredentialRefused(problem)) => (problem.code, true),
                Err(error) if error.slug() == "network-unavailable" => (error.slug().to_owned(), false),
                Err(error) => return Err(error),
            };
        self.change(move |engine, tx| {
            let Some(link) = tx.lock_link(&name)? else { return Ok(()) };
            if !needs_person && link.caught_up_at.is_some_and(|at| between(at, tx.now()) < PATIENCE) {
                return Ok(());
            }
            let (source, topic) = (engine.source(&name.source)?, format!("failed-{}", sign(&name)));
            let message = format!(
                "Kwit cannot ask {} for the documents whose events were missed: {code}.",
                source.title()
            );
            let (client, channel) = (Some(name.client), Some(source.channel()));
            let about = AlertSubject { client, channel, code: Some(code), ..AlertSubject::default() };
            engine.raise_once(
                tx,
                &topic,
                ALERT_INTERVAL,
                NewAlert { kind: AlertKind::CatchUpFailed, message, about },
            )
        })
        .await
    }
}
