//! Erasing a client. It is shut in one transaction and then deleted in pieces, between which others write.

use std::time::Duration;

use kwit_core::{ClientId, Problem};
use kwit_store::{Holdings, Piece, Tx};
use serde::{Deserialize, Serialize};
use tokio::time::sleep;
use utoipa::ToSchema;

use super::obstacles::{RECEIPTS_WANTED, WORKER_BUSY, obstacles};
use crate::{Clients, Engine, Error, Result, TenantScope, tenants::find_client};

/// A worker's turn is waited for in this many steps of this length.
const WORKER_WAITS: u32 = 50;
const WORKER_WAIT: Duration = Duration::from_millis(200);

/// Another process finds SQLite's lock by trying for it, so the lock must stay free for a moment.
const BETWEEN_PIECES: Duration = Duration::from_millis(3);

/// The word to erase a client.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EraseRequest {
    /// The client's name, typed again.
    #[schema(required = true, nullable = false)]
    pub confirm: Option<String>,
    /// Erase it although Kwit is still asking a network for receipts, as after the client has withdrawn its login.
    #[serde(default)]
    pub give_up_receipts: bool,
}

/// What erasing a client would remove, and what stands in the way.
#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub struct ErasurePlan {
    #[serde(flatten)]
    pub holdings: Holdings,
    /// Its invoices that have a verdict and are still on the care list, such as rejected ones. They are erased too.
    pub needing_care: u64,
    /// An erasure has begun, and asking again finishes it.
    pub begun: bool,
    /// The work that is under way, each with its next step. Empty if the client can be erased.
    pub obstacles: Vec<Problem>,
}

/// An erasure that has begun, so that its client can no longer be used.
#[must_use]
pub struct Erasure {
    engine: Engine,
    client: ClientId,
    /// What was left to erase when it was asked for.
    pub holdings: Holdings,
}

pub(crate) fn client_erased() -> Error {
    let message = "The client is being erased, or has just been. `kwit clients erase NAME` finishes an erasure that was cut short.";
    Error::conflict("client-erased", message)
}

impl ErasurePlan {
    fn read(tx: &mut Tx<'_>, tenant: &TenantScope, name: &ClientId) -> Result<Self> {
        let client = match find_client(tx, tenant, name) {
            Err(Error::NotFound(_)) if *tenant == TenantScope::Operator && tx.is_unscrubbed(name)? => {
                return Ok(Self { begun: true, ..Self::default() });
            }
            found => found?,
        };
        tenant.require_operator()?;
        if *name == ClientId::local() {
            let message = "`local` always exists, and has the installation's own alerts, so it cannot be erased. It can be \
                           exported. To be rid of all that Kwit has, delete the store.";
            return Err(Error::conflict("client-in-use", message));
        }
        Ok(Self {
            holdings: tx.holdings(name)?,
            needing_care: tx.decided_in_care(name)?,
            begun: client.erasing,
            obstacles: if client.erasing { Vec::new() } else { obstacles(tx, &client)? },
        })
    }

    /// Whether the only obstacles are those that `give_up_receipts` passes over.
    pub fn waits_only_for_receipts(&self) -> bool {
        self.check(false).is_err() && self.check(true).is_ok()
    }

    /// The refusal that an erasure would meet, unless all that it needs is to wait a moment for a worker.
    pub fn check(&self, give_up_receipts: bool) -> Result<()> {
        refuse(self.obstacles.iter().filter(|it| it.code != WORKER_BUSY), give_up_receipts)
    }
}

fn refuse<'a>(obstacles: impl IntoIterator<Item = &'a Problem>, give_up_receipts: bool) -> Result<()> {
    let binding = obstacles.into_iter().filter(|it| !(give_up_receipts && it.code == RECEIPTS_WANTED));
    let lines: String = binding.map(|it| format!("\n- {} {}", it.message, it.next_step)).collect();
    if lines.is_empty() {
        return Ok(());
    }
    Err(Error::conflict(
        "work-under-way",
        format!("The client has work under way, so nothing was erased.{lines}"),
    ))
}

impl Clients<'_> {
    pub async fn erasure_plan(self, name: ClientId) -> Result<ErasurePlan> {
        let (tenant, of) = (self.tenant.clone(), self.tenant.acting_for(Some(&name)));
        self.engine.long_read(of, move |_, tx| ErasurePlan::read(tx, &tenant, &name)).await
    }

    /// Shuts the client for good, or takes up an erasure that was cut short.
    pub async fn begin_erasure(self, name: ClientId, request: EraseRequest) -> Result<Erasure> {
        let EraseRequest { confirm, give_up_receipts } = request;
        let mut waits = 0;
        loop {
            let plan = self.erasure_plan(name.clone()).await?;
            if confirm.as_deref().map(str::trim) != Some(name.as_str()) {
                let message =
                    format!("Nothing was erased. To confirm, give the client's name exactly: `{name}`.");
                return Err(Error::invalid("not-confirmed", message));
            }
            plan.check(give_up_receipts)?;
            // Shutting it stops all other writers for a moment, so that is tried only when it is likely to work.
            let shut = match refuse(&plan.obstacles, give_up_receipts) {
                Ok(()) if !plan.begun => self.shut(name.clone(), give_up_receipts).await,
                refusal => refusal,
            };
            match shut {
                Ok(()) => {
                    return Ok(Erasure {
                        engine: self.engine.clone(),
                        client: name,
                        holdings: plan.holdings,
                    });
                }
                Err(error) if error.is_ours() || waits == WORKER_WAITS => return Err(error),
                Err(_) => waits += 1,
            }
            sleep(WORKER_WAIT).await;
        }
    }

    async fn shut(self, name: ClientId, give_up_receipts: bool) -> Result<()> {
        let shut = self.engine.store.write_alone(move |tx| {
            let client = find_client(tx, &TenantScope::Operator, &name)?;
            if !client.erasing {
                refuse(&obstacles(tx, &client)?, give_up_receipts)?;
                tx.begin_erasure(&name)?;
            }
            Ok(())
        });
        shut.await
    }
}

impl Erasure {
    /// Deletes the rest. `progress` hears how many invoices have gone. It may be dropped at any point.
    pub async fn finish(self, progress: impl Fn(u64)) -> Result<()> {
        self.engine.erase_rows(self.client, progress).await?;
        self.engine.scrub().await
    }

    /// Finishes it as a task of its own, which goes on if the caller hangs up. Says whether it ended within `patience`.
    pub async fn finish_in_background(self, patience: Duration) -> Result<bool> {
        let task = tokio::spawn(async move {
            self.finish(|_| {}).await.inspect_err(|error| tracing::warn!(%error, "an erasure was cut short"))
        });
        let Ok(ended) = tokio::time::timeout(patience, task).await else { return Ok(false) };
        ended.map_err(|_| Error::Internal("an erasure was cut short"))?.map(|()| true)
    }
}

impl Engine {
    async fn erase_rows(&self, client: ClientId, progress: impl Fn(u64)) -> Result<()> {
        let (mut last, mut invoices) = (Piece::default(), 0);
        loop {
            let name = client.clone();
            let Some(piece) = self.read(move |_, tx| Ok(tx.next_piece(&name, &last)?)).await? else { break };
            let name = client.clone();
            // Another process may have finished meanwhile, and a new client may have the name by now.
            let erased = self.write(move |_, tx| match tx.lock_erasure(&name)? {
                true => Ok(tx.erase_piece(&name, &piece).map(|()| Some(piece))?),
                false => Ok(None),
            });
            let Some(piece) = erased.await? else { return Ok(()) };
            invoices += piece.invoices;
            progress(invoices);
            last = piece;
            sleep(BETWEEN_PIECES).await;
        }
        let ended = self.store.write_alone(move |tx| match tx.lock_erasure(&client)? {
            true => Ok(tx.end_erasure(&client)?),
            false => Ok(()),
        });
        ended.await
    }

    async fn scrub(&self) -> Result<()> {
        let erased = self.read(|_, tx| Ok(tx.unscrubbed()?)).await?;
        if erased.is_empty() {
            return Ok(());
        }
        self.store.scrub().await?;
        self.write(move |_, tx| Ok(tx.note_scrubbed(&erased)?)).await
    }

    /// Finishes the erasures that were cut short, and forgets the calls of erased clients that count no more. A server
    /// does it as it starts, and then every hour.
    pub async fn carry_on_erasures(&self) {
        let carried_on = async {
            let (clients, has_calls) =
                self.read(|_, tx| Ok((tx.clients_being_erased()?, tx.has_hidden_calls()?))).await?;
            for client in clients {
                self.erase_rows(client, |_| {}).await?;
            }
            while has_calls && self.write(|_, tx| Ok(tx.forget_hidden_calls()?)).await? {}
            self.scrub().await
        };
        if let Err(error) = carried_on.await {
            tracing::warn!(%error, "an erasure could not be finished, and is tried again in an hour");
        }
    }
}
