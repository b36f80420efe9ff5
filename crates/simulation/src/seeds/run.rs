//! One run: a storm, a calm in which Kwit must settle by itself, and a person who then retries
//! what is left.

use std::time::Duration;

use kwit_core::{ClientId, Invoice, Sha256, State};
use kwit_engine::{
    CareFilter, ClientSettings, CredentialStatus, Decision, EventFilter, Format, IntakeOptions,
    NewCredential, Paging, Resolution, SeenInvoice, Submission, TenantScope,
};
use kwit_sandbox::FaultId;
use tokio::time::{Instant, sleep, sleep_until};

use super::{
    Network,
    dice::Dice,
    judge::{self, Findings},
    nodes::Cluster,
    plot::{Event, Plot},
    record::{Case, Record},
};
use crate::World;

/// Enough for a session to run out, every retry wait and the whole budget.
const PATIENCE: Duration = Duration::from_secs(3 * 24 * 3600);
const ALL: &TenantScope = &TenantScope::Operator;

struct Run<'a> {
    cluster: &'a Cluster,
    network: &'a dyn Network,
    faults: Vec<(&'static str, FaultId)>,
}

pub async fn play(seed: u64, network: &dyn Network) -> (Findings, Record) {
    let dice = Dice::new(seed);
    let plot = Plot::new(seed, &dice, network);
    let world = World::new(plot.setup.clone()).await;
    enrol(&world, &plot, network).await;
    let script = |(name, fault)| (name, world.sandbox.script(fault).unwrap());
    let faults = network.faults(&dice, &plot).into_iter().map(script).collect();

    let (start, storm) = (Instant::now(), Duration::from_secs(plot.storm.into()));
    let cluster = Cluster::new(world, dice, plot.nodes, storm);
    let nodes: Vec<_> = (0..plot.nodes).map(|node| tokio::spawn(cluster.clone().keep_alive(node))).collect();
    let run = Run { cluster: &cluster, network, faults };
    for (at, event) in &plot.events {
        sleep_until(start + *at).await;
        run.act(&plot, event).await;
    }
    sleep_until(start + storm).await;
    cluster.world.sandbox.clear_faults().unwrap();
    run.outwait_stragglers().await;

    let mut findings = Findings::default();
    let mut record = run.settle(|record| judge::loose_ends(record, network, false)).await;
    let mut loose = judge::loose_ends(&record, network, false);
    if loose.is_empty() && run.run_background_jobs(&record).await {
        record = run.settle(|record| judge::loose_ends(record, network, true)).await;
        loose = judge::loose_ends(&record, network, true);
    }
    if nodes.iter().any(|node| node.is_finished()) {
        findings.broken.push("a node spun, panicked or stopped".to_owned());
    }
    findings.broken.extend(loose);
    judge::judge(&record, network, &mut findings);
    cluster.disband();
    (findings, record)
}

async fn enrol(world: &World, plot: &Plot, network: &dyn Network) {
    for filer in &plot.filers {
        let client = filer.client.clone();
        if client != ClientId::local() {
            world.engine.clients(ALL).create(client.clone(), ClientSettings::default()).await.unwrap();
        }
        if filer.has_credential {
            let credential = NewCredential { client: Some(client), ..network.credential(&filer.seller) };
            world.engine.credentials(ALL).put(None, credential).await.unwrap();
        }
    }
}

fn decision() -> Decision {
    Decision { actor: "operator".to_owned(), note: None }
}

impl Run<'_> {
    async fn act(&self, plot: &Plot, event: &Event) {
        let (Cluster { world, dice, .. }, engine) = (self.cluster, self.cluster.any_engine());
        let recent = || {
            let log = self.cluster.log();
            log.acknowledged.iter().rev().nth(dice.pick(&[0, 0, 1, 2])).map(|&(id, _)| id)
        };
        let refusal = match (event, recent()) {
            (&Event::HandIn { filer, ref number, mode, offline }, _) => {
                let bytes = self.network.document(&plot.filers[filer].seller, number, filer, world.today());
                let sha256 = Sha256::of(&bytes);
                let options = IntakeOptions {
                    client: Some(plot.filers[filer].client.clone()),
                    mode: Some(mode),
                    issued_offline: Some(offline),
                    ..IntakeOptions::default()
                };
                let submission = Submission { format: Format::of(&bytes), bytes, options, name: None };
                let taken = engine.intake(ALL).submit(submission, None).await.unwrap();
                self.cluster.log().acknowledged.push((taken.invoice.id, sha256));
                None
            }
            (Event::Cancel, Some(id)) => {
                let refusal = engine.invoices(ALL).cancel(id, decision()).await.err();
                if refusal.is_some() && world.invoice(id).await.invoice.state.is_under_way() {
                    self.cluster.log().refused_cancels.push(world.now());
                }
                refusal
            }
            (Event::Retry, Some(id)) => engine.invoices(ALL).retry(id, decision()).await.err(),
            (Event::Elsewhere, Some(id)) => {
                let seen = world.invoice(id).await.invoice;
                if !seen.state.is_under_way() && seen.state != State::Blocked {
                    return;
                }
                self.cluster.log().resolved.push(id);
                let seen = SeenInvoice { id, version: Some(seen.version) };
                engine.invoices(ALL).resolve(seen, Resolution::Elsewhere, decision()).await.err()
            }
            (Event::Reopen, _) => {
                let Some(id) = self.cluster.log().resolved.pop() else { return };
                engine.invoices(ALL).reopen(id, decision()).await.err()
            }
            (_, None) => None,
        };
        assert!(refusal.as_ref().is_none_or(|error| !error.is_ours()), "{refusal:?}");
    }

    /// A frozen node or a slow wire may still hold a request, which can yet break a promise.
    async fn outwait_stragglers(&self) {
        sleep(self.cluster.world.setup.config.lease * 6).await;
    }

    /// The record once it has no loose ends, or when patience runs out.
    async fn settle(&self, loose_ends: impl Fn(&Record) -> Vec<String>) -> Record {
        let (start, mut wait) = (Instant::now(), Duration::from_secs(30));
        loop {
            let record = self.record().await;
            if loose_ends(&record).is_empty() || start.elapsed() > PATIENCE {
                return record;
            }
            sleep(wait).await;
            wait = (wait * 3).min(PATIENCE / 12);
        }
    }

    /// Does what a person would about the care list, and says whether there was anything to do.
    async fn run_background_jobs(&self, record: &Record) -> bool {
        let (engine, mut busy) = (self.cluster.any_engine(), false);
        for credential in engine.credentials(ALL).list(None, Paging::default()).await.unwrap().items {
            while engine.credentials(ALL).get(credential.id).await.unwrap().status
                == CredentialStatus::Refused
            {
                busy = true;
                // A pause from the storm may still be running.
                if engine.credentials(ALL).test(credential.id).await.is_err() {
                    sleep(Duration::from_secs(600)).await;
                }
            }
        }
        for case in
            record.cases.iter().filter(|case| matches!(case.state(), State::Blocked | State::DeadLetter))
        {
            busy |= engine.invoices(ALL).retry(case.detail.invoice.id, decision()).await.is_ok();
        }
        busy
    }

    async fn record(&self) -> Record {
        let world = &self.cluster.world;
        loop {
            // Nodes work between these reads, so they are one picture only if nothing has changed.
            let before = self.cases().await;
            let tallies = world.engine.monitoring(ALL).summary(None, false).await.unwrap().states;
            let ids = before.iter().map(|case| case.detail.invoice.id).collect();
            let after = world.engine.invoices(ALL).by_ids(ids).await.unwrap();
            if before.iter().zip(&after).any(|(case, invoice)| case.detail.invoice.version != invoice.version)
            {
                continue;
            }
            let scripted = world.sandbox.faults().unwrap();
            let named =
                |&(name, id): &(_, FaultId)| (name, scripted.iter().find(|it| it.id == id).unwrap().clone());
            return Record {
                latency: world.setup.latency,
                log: self.cluster.log().clone(),
                cases: before,
                setup: world.setup.clone(),
                tallies,
                ledger: world.sandbox.ledger().unwrap(),
                faults: self.faults.iter().map(named).collect(),
            };
        }
    }

    /// An invoice that has gone missing panics here.
    async fn cases(&self) -> Vec<Case> {
        let (world, acknowledged) = (&self.cluster.world, self.cluster.log().acknowledged.clone());
        let care =
            world.engine.care(ALL).list(CareFilter::default(), Paging::first(1000)).await.unwrap().items;
        let mut cases = Vec::new();
        for (id, sha256) in acknowledged {
            let detail = world.invoice(id).await;
            // Asking for a receipt that is not there would hurry it, and could hide a stall.
            let receipt = match detail.invoice.receipt_ready {
                true => Some(world.engine.invoices(ALL).receipt(id).await.unwrap().bytes),
                false => None,
            };
            let on_care_list = care.iter().any(|entry| entry.invoice.as_ref().is_some_and(|it| it.id == id));
            cases.push(Case { sha256, detail, receipt, on_care_list, events: Vec::new() });
        }
        // After the invoices, so that a change in between makes the caller read everything again.
        let events =
            world.engine.webhooks(ALL).events(EventFilter::default(), Paging::first(1000)).await.unwrap();
        for event in events.items.iter().filter(|event| event.kind.as_str().starts_with("invoice.")) {
            let invoice: Invoice = serde_json::from_str(event.data.get()).unwrap();
            if let Some(case) = cases.iter_mut().find(|case| case.detail.invoice.id == invoice.id) {
                case.events.push((event.timestamp, invoice));
            }
        }
        cases
    }
}
