//! The seeded simulation. One number decides the taxpayers, invoices, faults, crashes and freezes
//! of a run, and the sandbox's ledger then judges it.
//!
//! `run` plays a `plot` on `nodes` that can be struck at any `await`, `witness` sees what their
//! connectors do, and `judge` holds the `record` against the promises. All that is particular to one
//! network is behind [`Network`]. Some seeds play `neighbours` instead, which judges how long a client waited.
//! Some also play `receiving`, which judges an inbox and the answers to it, or `copies`, which judges
//! what buyers were sent.

mod anaf;
mod as4;
mod copies;
mod dice;
mod fr_pa;
mod judge;
mod ksef;
mod mail_witness;
mod neighbours;
mod nodes;
mod plot;
mod receiving;
mod record;
mod routes;
mod run;
mod witness;

use std::{
    collections::BTreeMap,
    ops::Range,
    panic::catch_unwind,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use jiff::{Timestamp, civil::Date};
use kwit_engine::NewCredential;
use kwit_sandbox::Fault;

use self::{
    dice::Dice,
    judge::Findings,
    plot::Plot,
    record::{Case, Record},
};

/// Seeds take these in turn.
const NETWORKS: &[&dyn Network] = &[&ksef::Ksef, &fr_pa::FrPa, &anaf::Anaf, &routes::Routes, &as4::As4];

/// One seed in this many is of `neighbours`. It shares no factor with the number of networks.
const NEIGHBOURS_EVERY: u64 = 21;
/// One seed in this many goes on to play `receiving`.
const RECEIVING_EVERY: u64 = 4;
/// One in this many goes on to play `copies`.
const COPIES_EVERY: u64 = 8;

/// One channel's part in a run.
trait Network: Sync {
    /// Draws the channel's own settings.
    fn configure(&self, _: &Dice, _: &mut crate::Setup) {}

    /// A different seller for each index.
    fn seller(&self, index: usize) -> String;

    fn credential(&self, seller: &str) -> NewCredential;

    /// Whether every seller has its own, and none the sandbox's stand-in.
    fn needs_credentials(&self) -> bool {
        false
    }

    /// A valid invoice. Each `variant` of one number has other bytes.
    fn document(&self, seller: &str, number: &str, variant: usize, issued: Date) -> Vec<u8>;

    /// Faults for the plot's storm, each with the name that it is counted under.
    fn faults(&self, dice: &Dice, plot: &Plot) -> Vec<(&'static str, Fault)>;

    /// Every name that [`Network::faults`] can give.
    fn fault_names(&self) -> Vec<&'static str>;

    /// Whether the ledger shows an injected cause for an invoice being rejected or blocked. Once a
    /// person has `attended` to it, that must be a cause which a retry cannot remove.
    fn explains(&self, record: &Record, case: &Case, attended: bool) -> bool;

    /// Whether its credential was refused in words after which only a person may try it again.
    fn refused_for_good(&self, record: &Record, case: &Case) -> bool;

    /// Whether an accepted invoice's own receipt is there to be fetched.
    fn has_receipt(&self, record: &Record, case: &Case) -> bool;

    /// Whether the network has sent, or will send, a status that Kwit is still to hear.
    fn has_more_to_say(&self, _: &Record, _: &Case) -> bool {
        false
    }

    /// Holds the run against the ledger.
    fn judge(&self, record: &Record, findings: &mut Findings);

    /// The network's side of the trace.
    fn trace(&self, record: &Record) -> Vec<(Timestamp, String)>;
}

/// How often each rare branch was reached. One that never was is listed with 0.
pub type Branches = BTreeMap<String, u64>;

/// What one or many seeds showed.
#[derive(Debug, Default)]
pub struct Tally {
    pub seeds: u64,
    pub invoices: usize,
    pub branches: Branches,
    /// The promises broken, by seed.
    pub failures: BTreeMap<u64, Vec<String>>,
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.seeds += other.seeds;
        self.invoices += other.invoices;
        self.failures.extend(other.failures);
        for (branch, count) in other.branches {
            *self.branches.entry(branch).or_default() += count;
        }
    }
}

/// Runs one seed, and tells all that happened in it, a line for each event.
pub fn replay(seed: u64) -> (Tally, Vec<String>) {
    play(seed, true)
}

/// Runs the seeds on every core. No more are begun once `enough_failures` have failed.
pub fn run(seeds: Range<u64>, enough_failures: usize) -> Tally {
    let (next, total) = (AtomicU64::new(seeds.start), Mutex::new(Tally::default()));
    let work = || {
        loop {
            let seed = next.fetch_add(1, Ordering::Relaxed);
            if seed >= seeds.end || total.lock().unwrap().failures.len() >= enough_failures {
                return;
            }
            let panicked = || Tally {
                seeds: 1,
                failures: [(seed, vec!["panic".to_owned()])].into(),
                ..Tally::default()
            };
            let tally = catch_unwind(|| play(seed, false).0).unwrap_or_else(|_| panicked());
            total.lock().unwrap().add(tally);
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| (0..cores).for_each(|_| drop(scope.spawn(work))));
    total.into_inner().unwrap()
}

fn play(seed: u64, traced: bool) -> (Tally, Vec<String>) {
    let (mut findings, mut invoices, mut trace) = if seed % NEIGHBOURS_EVERY == NEIGHBOURS_EVERY - 1 {
        crate::in_virtual_time(neighbours::play(seed, seed / NEIGHBOURS_EVERY))
    } else {
        let network = NETWORKS[seed as usize % NETWORKS.len()];
        let (findings, record) = crate::in_virtual_time(run::play(seed, network));
        (findings, record.cases.len(), if traced { record.trace(network) } else { Vec::new() })
    };
    let receiving = (seed % RECEIVING_EVERY == RECEIVING_EVERY - 1)
        .then(|| crate::in_virtual_time(receiving::play(seed, seed / RECEIVING_EVERY)));
    let copies = (seed % COPIES_EVERY == 1).then(|| crate::in_virtual_time(copies::play(seed)));
    for (more, count, lines) in receiving.into_iter().chain(copies) {
        findings.broken.extend(more.broken);
        findings.branches.extend(more.branches);
        invoices += count;
        trace.extend(lines);
    }
    let Findings { broken, branches } = findings;
    let failures = (!broken.is_empty()).then_some((seed, broken)).into_iter().collect();
    (Tally { seeds: 1, invoices, branches, failures }, trace)
}
