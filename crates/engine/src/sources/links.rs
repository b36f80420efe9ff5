//! Connecting a client to a source.

use jiff::Timestamp;
use kwit_core::{
    ClientId,
    billing::{Link, Source, Stop},
};
use kwit_store::{CareFilter, Client, LinkRecord, SourceState};
use serde_json::Value;

use super::{Sources, link_name, not_connected, rounds};
use crate::{Error, Result};

impl Sources<'_> {
    /// Stores the settings, unless the source refuses the secrets, and gives them back without
    /// those. A setting that is left out stays as it was, and null clears it. What was held up is
    /// run again; what was skipped stays so.
    pub async fn connect(self, client: ClientId, source: &str, given: Value) -> Result<Value> {
        let (name, source) = (link_name(self.tenant, client, source)?, self.engine.source(source)?);
        let asked = name.clone();
        let (client, former) =
            self.engine.read(move |_, tx| Ok((tx.client(&asked.client)?, tx.link(&asked)?))).await?;
        let trial = configure(source, &given, former.as_ref(), client, self.engine.now())?;
        match source.try_out(&trial, self.engine.now()).await {
            Ok(()) => {}
            Err(Stop::Person(problem)) => return Err(Error::CredentialRefused(problem)),
            Err(_) if former.is_some_and(|it| it.link.secrets.expose() != trial.secrets.expose()) => {
                let message = format!(
                    "{} gave no answer, so the new secrets could not be tried. Nothing was changed; try again later.",
                    source.title()
                );
                return Err(Error::conflict("network-unavailable", message));
            }
            Err(_) => {
                tracing::warn!(client = %name.client, source = name.source, "a source's key is stored untested")
            }
        }
        self.engine
            .change_sources(move |engine, tx| {
                // Someone may have changed other settings during the trial, and those must stay too.
                let (latest, client) = (tx.lock_link(&name)?, tx.client(&name.client)?);
                let link =
                    configure(engine.source(&name.source)?, &given, latest.as_ref(), client, tx.now())?;
                tx.save_link(&name, &link)?;
                if latest.is_none() {
                    // That leaves time for a dry run before a server files all since the start date.
                    rounds::begin_period(tx, &name)?;
                }
                let filter = CareFilter { client: Some(name.client.clone()), ..CareFilter::default() };
                for mut record in tx.source_documents_in_care(&filter, None, usize::MAX)? {
                    let it = &record.document;
                    if it.source == name.source
                        && !matches!(it.state, SourceState::Waiting | SourceState::Resolved)
                    {
                        engine.run_again(tx, &mut record)?;
                    }
                }
                Ok(link.settings)
            })
            .await
    }

    pub async fn settings(self, client: ClientId, source: &str) -> Result<Value> {
        let name = link_name(self.tenant, client, source)?;
        self.engine.read(move |_, tx| Ok(tx.link(&name)?.ok_or_else(not_connected)?.link.settings)).await
    }

    /// Its documents stay, and its invoices are still delivered.
    pub async fn disconnect(self, client: ClientId, source: &str) -> Result<()> {
        let name = link_name(self.tenant, client, source)?;
        self.engine
            .write(move |_, tx| {
                tx.lock_link(&name)?.ok_or_else(not_connected)?;
                Ok(tx.remove_link(&name)?)
            })
            .await
    }

    /// The clients that are connected to a source.
    pub async fn connected_clients(self, source: &'static str) -> Result<Vec<ClientId>> {
        let mut clients = self.engine.read(move |_, tx| Ok(tx.linked_clients(source)?)).await?;
        clients.retain(|client| self.tenant.covers(client));
        Ok(clients)
    }
}

fn configure(
    source: &dyn Source,
    given: &Value,
    former: Option<&LinkRecord>,
    client: Option<Client>,
    now: Timestamp,
) -> Result<Link> {
    let seller = client.ok_or(Error::NotFound("client"))?.seller_defaults;
    let link = source.configure(given.clone(), former.map(|it| &it.link), seller, now);
    link.map_err(|message| Error::invalid("invalid-request", message))
}
