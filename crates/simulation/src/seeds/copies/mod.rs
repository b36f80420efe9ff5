//! A run of copies. Through a storm, a seller files in KSeF and has its buyers sent their invoices, by mail and
//! on Peppol.

mod faults;
mod judge;

use std::time::Duration;

use kwit_core::{CopyRecipient, CopyState, Invoice, InvoiceCopy, InvoiceId, State};
use kwit_engine::{CopyOutcome, Decision, Format, IntakeOptions, Resolution, Submission, TenantScope};
use tokio::time::{Instant, sleep};

use super::{dice::Dice, judge::Findings, nodes::Cluster};
use crate::{
    Setup, World,
    sales::{Buyer, cancellation, sale},
};

const ALL: &TenantScope = &TenantScope::Operator;
const HOUR: Duration = Duration::from_secs(3600);
/// Few, since each is a PDF to draw.
const MOST_INVOICES: usize = 8;

struct Run<'a> {
    cluster: &'a Cluster,
    /// A correction has its original's buyer.
    sold: Vec<(InvoiceId, Buyer)>,
    findings: Findings,
}

pub async fn play(seed: u64) -> (Findings, usize, Vec<String>) {
    let dice = Dice::new(seed);
    let mut setup =
        Setup { seed, latency: Duration::from_millis(dice.pick(&[5, 40, 300])), ..Setup::default() };
    setup.start += dice.seconds(0..=86_400);
    let (world, storm) = (World::new(setup).await, dice.seconds(300..=900));
    let script = |(name, fault)| (name, world.sandbox.script(fault).unwrap());
    let faults: Vec<_> = faults::draw(&dice).into_iter().map(script).collect();
    let count = dice.pick(&[1, 2, 2]);
    let cluster = Cluster::new(world, dice, count, storm);
    let nodes: Vec<_> = (0..count).map(|node| tokio::spawn(cluster.clone().keep_alive(node))).collect();

    let (mut run, start) =
        (Run { cluster: &cluster, sold: Vec::new(), findings: Findings::default() }, Instant::now());
    while start.elapsed() < storm {
        run.act().await;
        sleep(cluster.dice.seconds(0..=cluster.dice.pick(&[1, 10, 200]))).await;
    }
    cluster.world.sandbox.clear_faults().unwrap();
    // A decision lets the corrections behind it go.
    for _ in 0..4 {
        sleep(HOUR * 2).await;
        if !run.attend().await {
            break;
        }
    }
    run.findings.require(!nodes.iter().any(|node| node.is_finished()), || {
        "a node spun, panicked or stopped".to_owned()
    });
    run.judge(&faults).await;
    cluster.disband();
    let trace = run.trace().await;
    (run.findings, run.sold.len(), trace)
}

fn decision() -> Decision {
    Decision { actor: "operator".to_owned(), note: None }
}

impl Run<'_> {
    async fn act(&mut self) {
        let (Cluster { world, dice, .. }, engine) = (self.cluster, self.cluster.any_engine());
        let (number, latest) = (format!("FV/{}", self.sold.len()), self.sold.last().copied());
        let (invoice, buyer, options) = match (dice.roll(0..=9), latest) {
            _ if self.sold.len() == MOST_INVOICES => return,
            (0, Some((id, _))) => return drop(engine.invoices(ALL).cancel(id, decision()).await),
            (1..=3, Some((id, buyer))) => {
                let original = world.invoice(id).await.invoice;
                if !original.corrects.is_empty()
                    || !original.state.is_under_way() && original.state != State::Accepted
                {
                    return;
                }
                (cancellation(&original.number, &number, world.today()), buyer, IntakeOptions::default())
            }
            _ => {
                let buyer = dice.pick(&[Buyer::Domestic, Buyer::Consumer, Buyer::Consumer, Buyer::Belgian]);
                let is_mailed = buyer != Buyer::Belgian || dice.chance(0.3);
                let options = IntakeOptions {
                    copy_to_email: is_mailed
                        .then(|| CopyRecipient::Address("buyer@buyer.example".parse().unwrap())),
                    issued_offline: Some(dice.chance(0.3)),
                    ..IntakeOptions::default()
                };
                (sale(buyer, &number, world.today()), buyer, options)
            }
        };
        let submission =
            Submission { bytes: invoice.to_string().into(), format: Format::Json, options, name: None };
        self.sold.push((engine.intake(ALL).submit(submission, None).await.unwrap().invoice.id, buyer));
    }

    /// A person looks each blocked copy up in the logs, and says what is there. Gives whether there was any.
    async fn attend(&mut self) -> bool {
        let (engine, mut is_busy) = (self.cluster.any_engine(), false);
        let copies = self.invoices().await.into_iter().flat_map(|it| it.copies);
        for copy in copies.filter(|it| it.state == CopyState::Blocked).collect::<Vec<_>>() {
            is_busy = true;
            self.judge_blocked(&copy).await;
            let (seen, arrival) = ((copy.id, Some(copy.version)), self.arrivals(&copy).pop());
            match copy.delivery {
                Some(id) => {
                    let word = arrival
                        .map_or(Resolution::NotFiled, |(_, network_id)| Resolution::Filed { network_id });
                    engine.invoices(ALL).resolve(id, word, decision()).await.map(drop)
                }
                None if copy.is_in_doubt() => {
                    let word = if arrival.is_some() { CopyOutcome::Sent } else { CopyOutcome::NotSent };
                    engine.copies(ALL).resolve(seen, word, decision()).await.map(drop)
                }
                None => engine.copies(ALL).retry(seen, None, decision()).await.map(drop),
            }
            .unwrap();
        }
        is_busy
    }

    async fn invoices(&self) -> Vec<Invoice> {
        let ids = self.sold.iter().map(|&(id, _)| id).collect();
        self.cluster.world.engine.invoices(ALL).by_ids(ids).await.unwrap()
    }

    async fn trace(&self) -> Vec<String> {
        let calls = self.cluster.world.sandbox.ledger().unwrap().calls.into_iter();
        let mut events: Vec<_> = calls
            .map(|call| (call.at, format!("call    {:?} {:?} {:?}", call.route, call.status, call.faults)))
            .collect();
        events.extend(self.cluster.log().blows.iter().map(|blow| (blow.at, format!("{blow:?}"))));
        for it in self.invoices().await {
            events.push((it.updated_at, format!("kwit    {} is {}", it.number, it.state)));
            for InvoiceCopy { updated_at, channel, state, problem, .. } in it.copies {
                let code = problem.map(|it| it.code);
                events.push((
                    updated_at,
                    format!("kwit    its copy {channel:?} of {} is {state}: {code:?}", it.number),
                ));
            }
        }
        events.sort_by_key(|&(at, _)| at);
        events.iter().map(|(at, line)| format!("{} {line}", at.strftime("%a %T%.3f"))).collect()
    }
}
