//! What a seed has in store: who files what and when, and how rough it gets.

use std::time::Duration;

use kwit_core::{ClientId, Mode};

use super::{Network, dice::Dice};
use crate::Setup;

pub struct Plot {
    pub setup: Setup,
    pub nodes: usize,
    pub filers: Vec<Filer>,
    /// Faults, crashes and freezes stop after this many seconds.
    pub storm: u32,
    /// In order of time since the start.
    pub events: Vec<(Duration, Event)>,
}

/// One client that files for one seller.
pub struct Filer {
    pub client: ClientId,
    pub seller: String,
    /// Without a credential of its own, the sandbox's stand-in serves.
    pub has_credential: bool,
}

pub enum Event {
    HandIn {
        filer: usize,
        number: String,
        mode: Mode,
        offline: bool,
    },
    /// A person cancels one of the latest invoices, whatever its state.
    Cancel,
    Retry,
    /// A person says that one of the latest invoices, which is under way or blocked, was dealt with elsewhere.
    Elsewhere,
    /// A person takes that word back.
    Reopen,
}

impl Plot {
    pub fn new(seed: u64, dice: &Dice, network: &dyn Network) -> Self {
        let mut setup =
            Setup { seed, latency: Duration::from_millis(dice.pick(&[5, 40, 300])), ..Setup::default() };
        network.configure(dice, &mut setup);
        // Any time of day, so that runs cross midnight and the night limits.
        setup.start += dice.seconds(0..=86_400);
        setup.config.retry_budget = Duration::from_secs(dice.pick(&[120, 1800, 86_400]));
        setup.config.headroom = dice.pick(&[0.0, 0.1, 0.1]);
        if dice.chance(0.3) {
            setup.config.retry_waits = [1, 2, 3, 5, 8].map(Duration::from_secs).to_vec();
        }
        let storm = if dice.chance(0.02) { dice.roll(6 * 3600..=8 * 3600) } else { dice.roll(300..=1200) };

        let filer = |client: &str, index| Filer {
            client: client.parse().unwrap(),
            seller: network.seller(index),
            has_credential: dice.chance(0.5) || network.needs_credentials(),
        };
        let mut filers: Vec<_> = (0..dice.pick(&[1, 1, 2, 3])).map(|index| filer("local", index)).collect();
        let shared = dice.chance(0.4);
        filers.extend(shared.then(|| filer("second", 0)));

        let mut events = Vec::new();
        for wave in 0..dice.roll(2..=5) {
            let (at, filer) = (dice.seconds(0..=storm / 2), dice.index(filers.len()));
            let (mode, offline) = (dice.pick(&[Mode::Online, Mode::Batch, Mode::Auto]), dice.chance(0.1));
            // Twelve outrun a second's quota, and thirty-five a minute's.
            let size = if dice.chance(0.01) { 35 } else { dice.pick(&[1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 12]) };
            let gap = Duration::from_millis(dice.pick(&[0, 0, 30, 2000]));
            for place in 0..size {
                let (at, number) = (at + gap * place, format!("FV/{wave}/{place}"));
                if shared && filer == 0 && dice.chance(0.15) {
                    let rival =
                        Event::HandIn { filer: filers.len() - 1, number: number.clone(), mode, offline };
                    events.push((at + dice.seconds(0..=1), rival));
                }
                events.push((at, Event::HandIn { filer, number, mode, offline }));
            }
            for decision in [Event::Cancel, Event::Retry] {
                if dice.chance(0.3) {
                    events.push((at + dice.seconds(0..=dice.pick(&[1, 5, 150])), decision));
                }
            }
            if dice.chance(0.2) {
                let decided_at = at + dice.seconds(0..=dice.pick(&[1, 5, 150]));
                events.push((decided_at, Event::Elsewhere));
                events.extend(dice.chance(0.4).then(|| (decided_at + dice.seconds(0..=30), Event::Reopen)));
            }
        }
        events.sort_by_key(|&(at, _)| at);
        Self { setup, nodes: dice.pick(&[1, 2, 2, 3]), filers, storm, events }
    }
}
