//! Sending: plan, prepare, commit the attempts, dispatch, record.

use std::sync::Arc;

use jiff::Timestamp;
use kwit_core::{
    ClientId, InvoiceId, Problem, State,
    breaker::{Access, FAULTS_TO_OPEN},
    connector::{
        Backlog, Halt, Load, Lot, Member, Outcome, Permit, Plan, Prepared, STEP_TIME, Shipment,
        ShipmentReport,
    },
    waits::after_fault,
};
use kwit_store::{
    AccountKey, Action, BlockReason, InvoiceKey, InvoiceRecord, Picked, ShipmentKey, ShipmentRecord, Tx,
};
use tokio::time::timeout;

use super::{
    outcomes::{Followed, throttled},
    restore, rivals,
    turn::Turn,
};
use crate::{
    Result,
    copies::withdrawn_sale,
    invoices::{block_reopened, blocking, renumbering},
    monitoring::WaitCause,
    quota::{GrantDecision, Limiter},
    runtime::{BySize, Share},
};

/// The invoices that make the next shipment. There are none if all that were picked had to be put aside.
pub(super) struct Next {
    pub keys: Arc<[InvoiceKey]>,
    members: Vec<Member>,
    method: &'static str,
}

/// How the sending of one shipment ended.
pub(super) struct Sent {
    pub was_prepared: bool,
    pub answer: Result<Answer, Halt>,
}

/// What the irreversible call shows about the network.
pub(super) enum Answer {
    /// It was not made, and the invoices wait for a cause of their own.
    PutAside,
    /// The network took the invoices, or refused them in its own words.
    Clear,
    Throttled,
    Failed,
}

impl Answer {
    fn of(report: &ShipmentReport) -> Self {
        let trouble = report.outcomes.iter().find_map(|(_, outcome)| match outcome {
            Outcome::Pending { .. }
            | Outcome::Delayed { .. }
            | Outcome::Accepted(_)
            | Outcome::Rejected(_)
            | Outcome::Refused(_)
            | Outcome::NumberClash(_) => None,
            Outcome::Throttled => Some(Self::Throttled),
            _ => Some(Self::Failed),
        });
        trouble.unwrap_or(Self::Clear)
    }
}

enum Commit {
    Done(ShipmentRecord, Box<Permit>),
    WaitUntil(Timestamp),
    /// A member was cancelled, was issued offline or met a rival since it was picked.
    Stale,
}

impl Turn<'_> {
    pub async fn send(&mut self) -> Result<(), Halt> {
        let backing_off_until = self.account.send_at.filter(|&at| at > self.engine.now());
        self.due(backing_off_until);
        let round = self.keep_in_flight(backing_off_until.is_none()).await;
        if round.has_prepared {
            self.credential_works().await?;
        }
        if round.has_progressed {
            (self.account.faults, self.account.send_at) = (0, None);
        }
        match round.halt {
            Some(halt) => self.halt_sending(halt).await?,
            None if round.has_more => self.due_now(),
            None => {}
        }
        Ok(())
    }

    /// Has sending go on once the cause of `halt` may have passed.
    async fn halt_sending(&mut self, halt: Halt) -> Result<(), Halt> {
        let fault = matches!(halt, Halt::Unavailable(_));
        self.account.faults += u32::from(fault);
        let at = self.wait_after(halt, after_fault(self.account.faults, self.engine.jitter()))?;
        // Otherwise each new arrival would cut the back-off short.
        self.account.send_at = fault.then_some(at);
        self.due(Some(at));
        // A login is several calls, and those that work keep a breaker from counting those that fail.
        if fault && self.account.faults == FAULTS_TO_OPEN {
            let limiter = self.ports.limiter.clone();
            let alert = move |_: &_, tx: &mut Tx<'_>| match limiter.is_outage(tx)? {
                true => Ok(()),
                false => limiter.alert_on_failing_seller(tx),
            };
            self.commit(alert).await?;
        }
        Ok(())
    }

    /// `None` if no invoice is ready but those that are `taken`, which are being prepared.
    pub(super) async fn next_to_send(&self, taken: Vec<InvoiceKey>) -> Result<Option<Next>, Halt> {
        let Some(load) = self.plan().await? else { return Ok(None) };
        Ok(self.pick(load, taken).await?)
    }

    pub(super) async fn send_one(&self, next: Next) -> Sent {
        let Ok(_room) = timeout(STEP_TIME, self.room_in_memory(&next.members)).await else {
            return Sent { was_prepared: false, answer: Ok(Answer::PutAside) };
        };
        let prepared = self.connector.prepare(self.ports.account(), next.method, &next.members).await;
        let was_prepared = prepared.is_ok();
        let answer = match prepared {
            Ok(prepared) => self.hand_over(next, Arc::new(prepared)).await,
            Err(Halt::Deferred(deferral)) => {
                self.defer(next.keys, *deferral).await.map(|()| Answer::PutAside)
            }
            Err(halt) => self.note_setback(&next.keys, &halt).await.and(Err(halt)),
        };
        Sent { was_prepared, answer }
    }

    /// An invoice that travels alone is in memory several times over until its call ends, so large ones take turns.
    async fn room_in_memory(&self, members: &[Member]) -> Option<Share<ClientId>> {
        let [only] = members else { return None };
        let bytes = Some(only.size as usize).filter(|&bytes| bytes > BySize::<ClientId>::SMALL_BYTES)?;
        Some(self.engine.large_in_flight.acquire(self.account.name.client.clone(), bytes).await)
    }

    async fn hand_over(&self, next: Next, prepared: Arc<Prepared>) -> Result<Answer, Halt> {
        let Next { keys, members, method } = next;
        let (record, permit) = match self.record_attempts(&keys, &members, method, &prepared).await {
            Ok(Some(recorded)) => recorded,
            unrecorded => {
                self.connector.abandon(&prepared);
                return unrecorded.map(|_| Answer::PutAside);
            }
        };
        drop(prepared);

        let (shipment, session) = (record.key.0, &record.session);
        tracing::info!(shipment, method, session, invoices = keys.len(), "dispatching");
        let shipment = Followed::new(record, keys.iter().copied().zip(members).collect());
        let mut report = self.connector.dispatch(self.ports.account(), &shipment.shipment, permit).await;
        add_unknowns(&mut report, &shipment.shipment);
        let answer = Answer::of(&report);
        self.record(shipment, report).await.map(|()| answer)
    }

    async fn plan(&self) -> Result<Option<Load>, Halt> {
        let (account, limiter) = (self.lease().account, self.ports.limiter.clone());
        let seen = self.engine.read(move |_, tx| {
            let backlog = Backlog { piles: tx.piles(account)?, last_arrival: tx.last_arrival(account)? };
            Ok((backlog, limiter.held_back(tx, &[Access::Dispatch])?))
        });
        match seen.await? {
            (backlog, _) if backlog.piles.is_empty() => Ok(None),
            // Nothing is prepared, and no quota spent, for a call that could not go.
            (_, Some((_, until))) => {
                self.ports.limiter.count_wait(WaitCause::Breaker);
                Err(Halt::WaitUntil(until))
            }
            (backlog, None) => match self.connector.plan(self.ports.account(), &backlog).await {
                Ok(Plan::Ship(load)) => Ok(Some(load)),
                Ok(Plan::WaitUntil(until)) => Err(Halt::WaitUntil(until)),
                Err(halt @ Halt::Unavailable(_)) => {
                    let lots = backlog.piles.iter().map(|pile| pile.lot).collect();
                    let first = Load { method: "", lots, max_invoices: blocking::CHUNK, max_bytes: u64::MAX };
                    let first = self.engine.read(move |_, tx| Ok(tx.pick(account, &first, &[])?)).await?;
                    self.note_setback(&first.iter().map(|it| it.key).collect(), &halt).await.and(Err(halt))
                }
                Err(halt) => Err(halt),
            },
        }
    }

    async fn pick(&self, load: Load, taken: Vec<InvoiceKey>) -> Result<Option<Next>> {
        let (account, name) = (self.lease().account, self.account.name.clone());
        let copies_are_harmless = self.connector.proves().duplicates;
        self.commit(move |engine, tx| {
            let mut picked = tx.pick(account, &load, &taken)?;
            if picked.is_empty() {
                return Ok(None);
            }
            let waiting =
                rivals::defer(engine, tx, &name, &picked.iter().map(|it| it.key).collect::<Vec<_>>())?;
            picked.retain(|it| !waiting.contains(&it.key));

            // The others are not read in full.
            let has_a_past = |it: &Picked| !it.is_fresh || it.lot.technical_correction || it.lot.copy;
            let unusual: Vec<_> = picked.iter().filter(|it| has_a_past(it)).map(|it| it.key).collect();
            let (reopened, mut sessions) = (tx.reopened_among(&unusual)?, tx.tried_sessions(&unusual)?);
            tx.read_ahead(unusual);
            let (mut keys, mut members) =
                (Vec::with_capacity(picked.len()), Vec::with_capacity(picked.len()));
            for it in picked {
                let mut member = fresh_member(it);
                if has_a_past(&it) {
                    let mut record = tx.invoice_at(it.key)?;
                    if block_if_stopped(tx, &mut record, reopened.contains(&it.key))?
                        || !copies_are_harmless && restore::block_if_maybe_sent(engine, tx, &mut record)?
                    {
                        continue;
                    }
                    member.restored = !copies_are_harmless && engine.predates_restore(tx, &record)?;
                    member.replaces = record.invoice.replaces_sha256;
                    member.tried_sessions = sessions.remove(&it.key).unwrap_or_default();
                    member.maybe_filed = record.delivery.maybe_filed;
                }
                keys.push(it.key);
                members.push(member);
            }
            Ok(Some(Next { keys: keys.into(), members, method: load.method }))
        })
        .await
    }

    /// Shows on the waiting invoices why they have not gone, and starts their budget after a 429.
    async fn note_setback(&self, keys: &Arc<[InvoiceKey]>, halt: &Halt) -> Result<(), Halt> {
        let (problem, is_429) = match halt {
            Halt::Throttled(_) => (throttled(), true),
            Halt::Unavailable(problem) => (Problem::clone(problem), false),
            _ => return Ok(()),
        };
        let keys = Arc::clone(keys);
        let noted = self.commit(move |_, tx| {
            tx.read_ahead(keys.iter().copied());
            for &key in keys.iter() {
                let mut record = tx.invoice_at(key)?;
                let known = record.invoice.problem.as_ref().is_some_and(|known| known.code == problem.code);
                if record.invoice.state == State::Queued && !known {
                    record.invoice.problem = Some(problem.clone());
                    record.delivery.trouble_since =
                        record.delivery.trouble_since.or(is_429.then_some(tx.now()));
                    tx.change_invoice(&mut record, State::Queued, Action::Held)?;
                }
            }
            Ok(())
        });
        Ok(noted.await?)
    }

    /// The commit between prepare and dispatch. `None` abandons what was prepared.
    async fn record_attempts(
        &self,
        keys: &Arc<[InvoiceKey]>,
        members: &[Member],
        method: &'static str,
        prepared: &Arc<Prepared>,
    ) -> Result<Option<(ShipmentRecord, Permit)>, Halt> {
        let lots: Arc<[Lot]> = members.iter().map(|member| member.lot).collect();
        let mut round = 0;
        loop {
            let (limiter, keys, lots, prepared) =
                (self.ports.limiter.clone(), Arc::clone(keys), Arc::clone(&lots), Arc::clone(prepared));
            let (account, name) = (self.lease().account, self.account.name.clone());
            let commit = self.commit(move |engine, tx| {
                let queued = tx.still_queued(&keys)?;
                let is_as_picked = keys.iter().zip(&*lots).all(|(key, lot)| queued.get(key) == Some(lot));
                if !is_as_picked || !rivals::defer(engine, tx, &name, &keys)?.is_empty() {
                    return Ok(Commit::Stale);
                }
                commit_attempts(tx, &limiter, account, &keys, method, &prepared)
            });
            match commit.await? {
                Commit::Done(record, permit) => return Ok(Some((record, *permit))),
                Commit::Stale => return Ok(None),
                Commit::WaitUntil(until) if self.ports.limiter.slept_until(until, round).await => round += 1,
                Commit::WaitUntil(until) => return Err(Halt::WaitUntil(until)),
            }
        }
    }
}

/// Blocks an invoice that has come back to the queue although a decision stands in its way. Says whether it did.
fn block_if_stopped(tx: &mut Tx<'_>, record: &mut InvoiceRecord, is_reopened: bool) -> Result<bool> {
    let problem = match renumbering::unsent_problem(tx, record)? {
        None => withdrawn_sale(tx, &record.invoice)?,
        found => found,
    };
    match problem {
        Some(problem) => blocking::block(tx, record, BlockReason::Person, problem).map(|()| true),
        None if is_reopened && record.delivery.attempts > 0 => block_reopened(tx, record).map(|()| true),
        None => Ok(false),
    }
}

fn commit_attempts(
    tx: &mut Tx<'_>,
    limiter: &Limiter,
    account: AccountKey,
    keys: &[InvoiceKey],
    method: &str,
    prepared: &Prepared,
) -> Result<Commit> {
    let grant = match limiter.take_in(tx, prepared.meter.clone())? {
        GrantDecision::Granted(grant) => grant,
        GrantDecision::WaitUntil(until) => return Ok(Commit::WaitUntil(until)),
    };
    let mut shipment = ShipmentRecord {
        key: ShipmentKey::default(),
        method: method.to_owned(),
        session: prepared.session.clone(),
        progress: prepared.progress.clone(),
        in_flight: true,
        faults: 0,
        dispatched_at: tx.now(),
    };
    tx.add_shipment(account, &mut shipment)?;
    if tx.send_together(account, &shipment, keys)? {
        limiter.engine.expect_statuses(tx, limiter.channel, account)?;
    }
    #[expect(clippy::disallowed_methods, reason = "this is the commit that records the attempts")]
    Ok(Commit::Done(shipment, Permit::issue(grant).into()))
}

fn fresh_member(Picked { id, sha256, size, lot, .. }: Picked) -> Member {
    Member {
        id,
        sha256,
        size,
        lot,
        replaces: None,
        tried_sessions: Vec::new(),
        maybe_filed: false,
        restored: false,
        reference: None,
        settled: false,
        withdrawn: false,
    }
}

/// Reports as unknown each member that the report leaves out, since it may have been filed.
pub(super) fn add_unknowns(report: &mut ShipmentReport, shipment: &Shipment) {
    let mut reported: Vec<InvoiceId> = report.outcomes.iter().map(|&(id, _)| id).collect();
    reported.sort_unstable();
    let unknown = Problem::new(
        "outcome-unknown",
        "The call that hands the invoice over was cut short, so it may or may not have arrived.",
        "Nothing: Kwit asks the network before it sends anything again.",
    );
    let silent = shipment.unsettled().filter(|member| reported.binary_search(&member.id).is_err());
    report.outcomes.extend(silent.map(|member| (member.id, Outcome::Unknown(unknown.clone()))));
}
