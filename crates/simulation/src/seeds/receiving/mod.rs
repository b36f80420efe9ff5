//! A run of the other direction. Through a storm, a buyer fetches and answers, and its seller hears the
//! answers and reports payments.

mod faults;
mod judge;

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{BuyerAnswer, InvoiceId, InvoiceResponse, ResponseState, Sha256, State};
use kwit_engine::{
    Decision, NewAnswer, NewPayment, Paging, ResponseFilter, ResponseOutcome, SyncOptions, TenantScope,
};
use tokio::time::{Instant, sleep};

use super::{dice::Dice, judge::Findings, nodes::Cluster};
use crate::{Setup, Trade, Way, World};

const WAYS: [Way; 6] = [Way::FrPa, Way::Anaf, Way::Peppyrus, Way::FrPa, Way::Mailbox, Way::Peppyrus];
const ALL: &TenantScope = &TenantScope::Operator;
const HOUR: Duration = Duration::from_secs(3600);

struct Run<'a> {
    cluster: &'a Cluster,
    trade: Trade<'a>,
    /// What the seller sent through Kwit before the storm.
    sold: Vec<InvoiceId>,
    /// Each document that is on its way to the buyer, with a time by which the network had it.
    sent: Vec<(Sha256, Timestamp)>,
    findings: Findings,
}

/// `turn` picks the way.
pub async fn play(seed: u64, turn: u64) -> (Findings, usize, Vec<String>) {
    let dice = Dice::new(seed);
    let way = WAYS[turn as usize % WAYS.len()];
    let mut setup =
        Setup { seed, latency: Duration::from_millis(dice.pick(&[5, 40, 300])), ..Setup::default() };
    setup.start += dice.seconds(0..=86_400);
    let world = World::new(setup).await;
    let (sold, sent) = sell_in_calm(Trade::open(&world, way).await, dice.roll(1..=3)).await;

    let storm = dice.seconds(900..=2400);
    let script = |(name, fault)| (name, world.sandbox.script(fault).unwrap());
    let faults: Vec<_> = faults::draw(&dice, way).into_iter().map(script).collect();
    let count = dice.pick(&[1, 2, 2]);
    let cluster = Cluster::new(world, dice, count, storm);
    let nodes: Vec<_> = (0..count).map(|node| tokio::spawn(cluster.clone().keep_alive(node))).collect();

    let trade = Trade { world: &cluster.world, way };
    let (mut run, start) =
        (Run { cluster: &cluster, trade, sold, sent, findings: Findings::default() }, Instant::now());
    while start.elapsed() < storm {
        run.act().await;
        sleep(cluster.dice.seconds(0..=cluster.dice.pick(&[1, 30, 400]))).await;
        run.judge_claim().await;
    }
    cluster.world.sandbox.clear_faults().unwrap();
    run.settle().await;
    // A decision lets the responses behind it go, and one of those may be blocked in turn.
    while run.attend().await {
        run.settle().await;
    }

    run.findings.require(!nodes.iter().any(|node| node.is_finished()), || {
        "a node spun, panicked or stopped".to_owned()
    });
    run.judge(&faults).await;
    cluster.disband();
    let trace = run.trace().await;
    (run.findings, run.sent.len(), trace)
}

async fn sell_in_calm(trade: Trade<'_>, count: u32) -> (Vec<InvoiceId>, Vec<(Sha256, Timestamp)>) {
    let (node, mut sold, mut sent) = (trade.world.start(), Vec::new(), Vec::new());
    for place in 0..count {
        let invoice = trade.world.verdict(trade.sell(&format!("S{place}")).await, HOUR).await.invoice;
        assert_eq!(invoice.state, State::Accepted);
        sold.push(invoice.id);
        sent.push((invoice.sha256.unwrap(), trade.world.now()));
    }
    node.stop().await;
    (sold, sent)
}

impl Run<'_> {
    async fn act(&mut self) {
        let (Cluster { world, dice, .. }, engine) = (self.cluster, self.cluster.any_engine());
        let refusal = match dice.roll(0..=9) {
            0..=2 => {
                for _ in 0..dice.pick(&[1, 1, 2, 5]) {
                    let document = self.trade.document(&format!("N{}", self.sent.len()));
                    self.sent.push((Sha256::of(document.as_bytes()), world.now()));
                    self.trade.supply(document, 1, Duration::ZERO);
                }
                None
            }
            3 | 4 => engine.inbox(ALL).sync_now(None, SyncOptions::default()).await.err(),
            5 | 6 if self.trade.way == Way::FrPa => {
                let payment = NewPayment {
                    // Some are repeats, as from a caller that has lost the reply.
                    reference: dice.roll(0..=3).to_string(),
                    amount: "10.01".parse().unwrap(),
                    date: "2027-02-01".parse().unwrap(),
                    note: None,
                };
                engine.responses(ALL).add_payment(dice.pick(&self.sold), payment, "seller").await.err()
            }
            _ => {
                let received = self.trade.received().await;
                let Some(invoice) = received.get(dice.index(received.len().clamp(1, 4))) else { return };
                use BuyerAnswer::*;
                let status = dice.pick(&[Disputed, Disputed, Accepted, Accepted, Paid, Refused]);
                let reason_code =
                    self.trade.way.reason_code().filter(|_| matches!(status, Disputed | Refused));
                let answer = NewAnswer { status, reason_code: reason_code.map(str::to_owned), reason: None };
                engine.responses(ALL).answer(invoice.id, answer, "buyer").await.err()
            }
        };
        assert!(
            refusal.as_ref().is_none_or(|error| ["already-answered", "not-payable"].contains(&error.slug())),
            "{refusal:?}"
        );
    }

    /// Longer than any pause or late request, and then until nothing is under way.
    async fn settle(&self) {
        sleep(HOUR * 2).await;
        for _ in 0..24 {
            if !self.responses().await.iter().any(|it| it.state.is_under_way() && !it.attempts.is_empty()) {
                break;
            }
            sleep(HOUR).await;
        }
        self.cluster.any_engine().inbox(ALL).sync_now(None, SyncOptions::default()).await.unwrap();
        sleep(HOUR).await;
    }

    /// A person looks each blocked response up at the network, and says what is there. Gives whether to go on.
    async fn attend(&mut self) -> bool {
        let blocked: Vec<_> =
            self.responses().await.into_iter().filter(|it| it.state == ResponseState::Blocked).collect();
        for response in &blocked {
            self.judge_blocked(response).await;
            let outcome = match self.copies(response).await {
                0 if self.is_for_a_refused_invoice(response).await && !response.is_unsettled() => {
                    ResponseOutcome::Cancelled
                }
                0 => ResponseOutcome::NotSent,
                _ => ResponseOutcome::Sent,
            };
            let decision = Decision { actor: "operator".to_owned(), note: None };
            let engine = self.cluster.any_engine();
            engine
                .responses(ALL)
                .resolve(response.id, Some(response.version), outcome, decision)
                .await
                .unwrap();
        }
        !blocked.is_empty() && self.findings.broken.is_empty()
    }

    async fn is_for_a_refused_invoice(&self, payment: &InvoiceResponse) -> bool {
        let Some(id) = payment.invoice else { return false };
        self.cluster.world.invoice(id).await.invoice.state == State::Rejected
    }

    async fn responses(&self) -> Vec<InvoiceResponse> {
        let all =
            self.cluster.world.engine.responses(ALL).list(ResponseFilter::default(), Paging::first(1000));
        all.await.unwrap().items
    }

    async fn trace(&self) -> Vec<String> {
        let calls = self.cluster.world.sandbox.ledger().unwrap().calls.into_iter().map(|call| {
            let line =
                format!("call    {:?} {:?} {:?} {:?}", call.context, call.route, call.status, call.faults);
            (call.at, line)
        });
        let mut events: Vec<_> = calls.collect();
        events.extend(self.cluster.log().blows.iter().map(|blow| (blow.at, format!("{blow:?}"))));
        for it in self.responses().await {
            events.push((
                it.updated_at,
                format!("kwit    {:?} for {:?} is {}: {:?}", it.code, it.number, it.state, it.attempts),
            ));
        }
        events.sort_by_key(|&(at, _)| at);
        events.iter().map(|(at, line)| format!("{} {line}", at.strftime("%a %T%.3f"))).collect()
    }
}
