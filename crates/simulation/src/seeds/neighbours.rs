//! Seeds in which one client is healthy and its neighbours fail, are slow or come as a crowd. The judge holds
//! how long the healthy client's KSeF invoices waited against the promise.

use std::time::Duration;

use jiff::SignedDuration;
use kwit_core::{ClientId, InvoiceId, State, waits::between};
use kwit_engine::{ClientSettings, IntakeOptions, TenantScope};
use kwit_sandbox::{Effect, Fault, KsefRoute, Network};
use tokio::time::{Instant, sleep, sleep_until};

use super::{dice::Dice, judge::Findings};
use crate::{Node, Setup, World, fa3, french, nip, romanian};

/// From handing a healthy invoice in to its acceptance.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const STORM: u32 = 240;
/// For the neighbours' own invoices, once the faults have ended.
const PATIENCE: Duration = Duration::from_secs(6 * 3600);
const ALL: &TenantScope = &TenantScope::Operator;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Trouble {
    /// KSeF answers 500 to their sends.
    Failing,
    /// KSeF is slow for the sellers of one client.
    Slow,
    /// ANAF or a French platform is slow for all.
    SlowNetwork,
    /// More new sellers than KSeF lets log in from one address within the promised wait.
    Crowd,
}

const TROUBLES: [Trouble; 4] = [Trouble::Failing, Trouble::Slow, Trouble::SlowNetwork, Trouble::Crowd];

struct Street {
    world: World,
    dice: Dice,
    trace: Vec<String>,
    invoices: Vec<InvoiceId>,
    sellers: usize,
}

/// What the run showed, its number of invoices, and its trace. `round` counts the seeds of this kind.
pub async fn play(seed: u64, round: u64) -> (Findings, usize, Vec<String>) {
    let dice = Dice::new(seed);
    let mut setup = Setup { seed, latency: Duration::from_millis(dice.pick(&[5, 40])), ..Setup::default() };
    setup.start += dice.seconds(0..=86_400);
    setup.config.concurrency = dice.pick(&[2, 2, 8, 32]);
    // Other nodes find new work only by polling.
    setup.config.idle_poll = Duration::from_secs(1);
    let world = World::new(setup).await;
    let mut nodes = vec![world.start()];
    nodes.extend(dice.chance(0.3).then(|| Node::start(world.another_engine())));
    let mut street = Street { world, dice, trace: Vec::new(), invoices: Vec::new(), sellers: 0 };

    let mut troubles = vec![TROUBLES[round as usize % TROUBLES.len()], street.dice.pick(&TROUBLES)];
    troubles.dedup();
    let (client, seller) = (street.client("healthy").await, nip(0));
    let is_known = street.dice.chance(0.6);
    let mut healthy = Vec::new();
    if is_known {
        healthy.push(street.hand_in(&client, fa3(&seller, "FIRST", street.world.today())).await);
        // Its access token lasts for a quarter of an hour.
        sleep(Duration::from_secs(street.dice.pick(&[10, 1000]))).await;
    }
    // Among many clients who are all in line for a login, a newcomer is one of the crowd.
    let may_be_many = is_known || !troubles.contains(&Trouble::Crowd);
    for &trouble in &troubles {
        street.begin(trouble, may_be_many).await;
    }

    let start = Instant::now();
    let mut times: Vec<_> = [1, 10, 60, STORM].map(|latest| street.dice.seconds(0..=latest)).into();
    times.sort_unstable();
    for (serial, at) in times.into_iter().enumerate() {
        sleep_until(start + at).await;
        let bytes = fa3(&seller, &format!("HEALTHY/{serial}"), street.world.today());
        healthy.push(street.hand_in(&client, bytes).await);
        sleep(LONGEST_WAIT).await;
    }
    street.world.sandbox.clear_faults().unwrap();

    let mut findings = Findings::default();
    for trouble in TROUBLES {
        findings.count(format!("neighbours: {trouble:?}"), troubles.iter().filter(|&&it| it == trouble));
    }
    street.judge(&healthy, &mut findings).await;
    (findings, street.invoices.len(), street.trace)
}

impl Street {
    async fn begin(&mut self, trouble: Trouble, may_be_many: bool) {
        let (sellers, is_one_client) = match trouble {
            Trouble::Failing => (self.dice.pick(&[5, 20]), !may_be_many || self.dice.chance(0.5)),
            Trouble::Slow => (self.world.setup.config.concurrency.min(8) * 8 + 4, true),
            Trouble::SlowNetwork => (40, self.dice.chance(0.5)),
            Trouble::Crowd => (90, !may_be_many || self.dice.chance(0.5)),
        };
        let slow = Effect::SlowReply { by: SignedDuration::from_secs(self.dice.pick(&[8, 25])) };
        let (today, is_french) = (self.world.today(), self.dice.chance(0.5));
        self.trace.push(format!("{trouble:?}: {sellers} sellers, of one client: {is_one_client}"));
        if trouble == Trouble::SlowNetwork {
            let network = if is_french { Network::FR_PA } else { Network::ANAF };
            self.script(Fault::new(slow.clone()).at(network));
        }
        let mut client = None;
        for _ in 0..sellers {
            self.sellers += 1;
            let (index, seller) = (self.sellers, nip(self.sellers));
            let client = match client.take().filter(|_| is_one_client) {
                Some(same) => client.insert(same),
                None => client.insert(self.client(&format!("neighbour-{index}")).await),
            };
            let bytes = match trouble {
                Trouble::SlowNetwork if is_french => french::invoice(&french::siren(index), "N-1", today),
                Trouble::SlowNetwork => romanian::invoice(&romanian::cif(index), "N-1", today).into_bytes(),
                _ => fa3(&seller, "N/1", today),
            };
            match trouble {
                Trouble::Failing => {
                    let error = Effect::HttpError { status: 500, html: false, after_effect: false };
                    self.script(Fault::new(error).on(KsefRoute::SendInvoice).for_context(seller));
                }
                Trouble::Slow => self.script(Fault::new(slow.clone()).for_context(seller)),
                Trouble::SlowNetwork | Trouble::Crowd => {}
            }
            self.hand_in(client, bytes).await;
        }
    }

    async fn judge(&mut self, healthy: &[InvoiceId], findings: &mut Findings) {
        let end = Instant::now() + PATIENCE;
        for &id in &self.invoices {
            let detail = self.world.verdict(id, end.saturating_duration_since(Instant::now())).await;
            let (invoice, tries) = (&detail.invoice, detail.attempts.len());
            let accepted = detail.history.iter().find(|entry| entry.state == State::Accepted);
            let wait = accepted.map(|entry| between(invoice.created_at, entry.at));
            let line = format!(
                "{} {} of {}, handed in at {:.3}, is {} after {wait:.3?} and {tries} attempts",
                invoice.channel, invoice.number, invoice.client, invoice.created_at, invoice.state
            );
            if healthy.contains(&id) {
                let is_in_time = wait.is_some_and(|wait| wait <= LONGEST_WAIT);
                findings.require(is_in_time && tries == 1, || format!("held up: {line}"));
            } else {
                findings.require(wait.is_some(), || format!("left behind: {line}"));
            }
            self.trace.push(line);
        }
        let throttled = self.world.sandbox.totals().unwrap().throttled;
        findings.require(throttled == 0, || format!("earned: {throttled} answers of 429"));
    }

    async fn client(&self, name: &str) -> ClientId {
        let client: ClientId = name.parse().unwrap();
        self.world.engine.clients(ALL).create(client.clone(), ClientSettings::default()).await.unwrap();
        client
    }

    async fn hand_in(&mut self, client: &ClientId, bytes: Vec<u8>) -> InvoiceId {
        let options = IntakeOptions { client: Some(client.clone()), ..IntakeOptions::default() };
        let id = self.world.hand_in(bytes, options).await.unwrap().invoice.id;
        self.invoices.push(id);
        id
    }

    fn script(&self, fault: Fault) {
        self.world.sandbox.script(fault).unwrap();
    }
}
