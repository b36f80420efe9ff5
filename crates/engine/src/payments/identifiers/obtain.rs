//! Getting a request's identifier from a network that would make a new one each time it is asked.
//!
//! The network is always searched first, which also covers a restored backup. A call is recorded before it
//! is made, and no other follows until a search has found nothing that began after the call could still arrive.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    connector::{Creation, Halt, Quota},
    waits::after,
};
use kwit_store::IdentifierRequest;

use super::request::Request;
use crate::{
    Added, Engine, Error, Result,
    delivery::AccountPorts,
    payments::network::{PATIENCE, come_back, halted},
    quota::longest_call,
};

const FIRST_WAIT: Duration = Duration::from_secs(1);

impl Engine {
    pub(super) async fn obtain_identifier(&self, request: &Request) -> Result<Added<String>> {
        if let Some(item) = self.progress_of(request).await?.identifier {
            return Ok(Added { item, is_new: false });
        }
        let network = self.identifier_network()?.1;
        let ports = self.identifier_ports(&request.client, &request.buyer).await?;
        let (deadline, mut wait, mut has_called) = (after(self.now(), PATIENCE), FIRST_WAIT, false);
        loop {
            let seen = self.progress_of(request).await?;
            if let Some(item) = seen.identifier {
                return Ok(Added { item, is_new: has_called });
            }
            let searched_at = self.now();
            let mut found =
                self.ask_network(deadline, || network.find(ports.account(), &request.covered)).await?;
            let unsettled_until = seen.unsettled_until.filter(|&until| searched_at <= until);
            if found.is_none() && unsettled_until.is_none() {
                match self.call_for_identifier(request, &seen, &ports, deadline).await? {
                    Some(Creation::Made(identifier)) => (found, has_called) = (Some(identifier), true),
                    Some(Creation::Unknown(_)) => {
                        has_called = true;
                        continue;
                    }
                    Some(Creation::Refused(problem)) => {
                        let said =
                            problem.network_message.map(|it| format!(" It says: {it}.")).unwrap_or_default();
                        let message = format!("{}{said} {}", problem.message, problem.next_step);
                        return Err(Error::conflict("identifier-refused", message));
                    }
                    Some(Creation::NotMade(Halt::WaitUntil(at))) if at < deadline => {}
                    Some(Creation::NotMade(halt)) => return Err(halted(halt)),
                    None => {}
                }
            }
            if let Some(identifier) = found {
                let stands = self.write(move |_, tx| Ok(tx.settle_identifier(&seen, &identifier)?)).await?;
                return Ok(Added { item: stands.ok_or(Error::NotFound("invoice"))?, is_new: has_called });
            }
            if after(self.now(), wait) > deadline {
                let cause = "The network has been asked for this identifier and has not answered. Kwit makes no \
                             second one while the first may still appear.";
                return Err(come_back(cause, unsettled_until));
            }
            tokio::time::sleep(wait).await;
            wait *= 2;
        }
    }

    async fn progress_of(&self, request: &Request) -> Result<IdentifierRequest> {
        let (client, fingerprint) = (request.client.clone(), request.fingerprint());
        let found = self.read(move |_, tx| Ok(tx.identifier_request(&client, fingerprint)?)).await?;
        found.ok_or(Error::NotFound("invoice"))
    }

    /// `None` if somebody else has begun a call since the request was `seen`.
    async fn call_for_identifier(
        &self,
        request: &Request,
        seen: &IdentifierRequest,
        ports: &AccountPorts,
        deadline: Timestamp,
    ) -> Result<Option<Creation>> {
        let network = self.identifier_network()?.1;
        // The grant comes first, since its short life is what bounds how late the call can be made.
        let meter = network.meter(ports.account()).map_err(halted)?;
        let grant = self.ask_network(deadline, || ports.limiter.take(meter.clone())).await?;
        let (begun, entry) = (seen.clone(), grant.entry);
        let may_call = self.write(move |engine, tx| {
            let may_call = tx.begin_identifier_call(&begun, after(tx.now(), longest_call(&engine.config)))?;
            entry.filter(|_| !may_call).map(|entry| tx.return_grant(entry)).transpose()?;
            Ok(may_call)
        });
        if !may_call.await? {
            return Ok(None);
        }
        let creation = network.create(ports.account(), &request.covered, grant).await;
        if let Creation::Refused(_) | Creation::NotMade(_) = creation {
            let ended = seen.clone();
            self.write(move |_, tx| Ok(tx.end_identifier_call(&ended)?)).await?;
        }
        Ok(Some(creation))
    }
}
