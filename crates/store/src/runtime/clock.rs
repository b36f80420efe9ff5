//! The store's time, and noticing that it has been set.
//!
//! Each transaction compares its time with a clock that is never set. If the two have moved apart, it
//! does no work until the stored waits have been shifted by as much (see `waits`). All processes on a store
//! notice the same step, so the store counts the steps, and only the first to notice one shifts.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use jiff::Timestamp;
use kwit_core::Clock;
use serde::{Deserialize, Serialize};

use crate::{
    Result, Tx,
    db::{DatabaseTime, Json},
};

/// Microseconds, as times are stored.
pub(super) type Micros = i64;
const SECOND: Micros = 1_000_000;

/// Anything less is taken for drift.
const SMALLEST_STEP: Micros = SECOND / 4;
/// A reading that took no longer than this is good enough to compare the next ones with.
const PRECISE: Micros = SECOND / 20;
const MARK_EVERY: Micros = 10 * SECOND;

/// Work that was under way at a step back still stores due times by the old clock. They are looked for
/// this long afterwards.
const SWEEPS: [Micros; 3] = [2 * SECOND, 15 * SECOND, 120 * SECOND];

/// The name of the [`Mark`] among the settings.
const MARK: &str = "clock";

pub(crate) struct StoreClock {
    clock: Arc<dyn Clock>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The lead of the latest reading, if the database has a clock of its own.
    database_lead: Option<Micros>,
    /// `None` until the store has been opened.
    agreed: Option<Agreed>,
    /// This and the next go by the steady clock.
    mark_at: Micros,
    /// When, and for which step.
    sweeps: Vec<(Micros, Micros)>,
}

/// The clock that the stored waits go by.
#[derive(Clone, Copy)]
pub(crate) struct Agreed {
    lead: Lead,
    steps: u64,
}

/// How far the store's time is ahead of the steady clock. Reading it takes time, so only bounds are known.
#[derive(Clone, Copy)]
struct Lead {
    least: Micros,
    most: Micros,
}

#[derive(Clone, Copy)]
pub(crate) struct Reading {
    pub time: Timestamp,
    lead: Lead,
}

/// What the store keeps of its clock, for other processes and for the next start.
#[derive(Serialize, Deserialize)]
struct Mark {
    steps: u64,
    time: Micros,
    /// Which start of which machine wrote it, and how long after that start.
    uptime: Option<(String, Micros)>,
}

impl Lead {
    /// 0 unless the clock has surely been set. It errs forward, which only lengthens a wait.
    fn step_to(self, later: Self) -> Micros {
        let is_step = later.least - self.most >= SMALLEST_STEP || self.least - later.most >= SMALLEST_STEP;
        if is_step { later.most - self.least } else { 0 }
    }

    fn width(self) -> Micros {
        self.most - self.least
    }
}

impl StoreClock {
    pub fn new(clock: Arc<dyn Clock>) -> Self {
        Self { clock, state: Mutex::default() }
    }

    pub fn now(&self) -> Timestamp {
        let lead = self.state().database_lead;
        timestamp(lead.map_or_else(|| self.clock.now().as_microsecond(), |lead| self.steady() + lead))
    }

    pub fn read(&self, database: Option<DatabaseTime>) -> Reading {
        let (before, time, after) = match database {
            Some(DatabaseTime { time, asked }) => {
                let after = self.steady();
                self.state().database_lead = Some(time.as_microsecond() - after);
                (after - micros(asked.elapsed()), time.as_microsecond(), after)
            }
            None => (self.steady(), self.clock.now().as_microsecond(), self.steady()),
        };
        Reading { time: timestamp(time), lead: Lead { least: time - after, most: time - before } }
    }

    /// Whether [`Self::correct`] has to run before a transaction may use this reading.
    pub fn needs_correction(&self, reading: Reading) -> bool {
        let (steady, mut state) = (self.steady(), self.state());
        let Some(agreed) = &mut state.agreed else { return false };
        if agreed.lead.step_to(reading.lead) != 0 {
            return true;
        }
        if reading.lead.width() <= agreed.lead.width().max(PRECISE) {
            agreed.lead = reading.lead;
        }
        state.sweeps.iter().any(|&(at, _)| at <= steady)
    }

    /// The present clock, if the stored waits go by it. It writes nothing.
    pub fn check(&self, tx: &mut Tx<'_>) -> Result<Option<Agreed>> {
        let (present, step) = self.measure(tx)?;
        Ok((step == 0).then_some(present))
    }

    /// Brings the stored waits in line with the present clock. No other write may be under way, and
    /// [`Self::agree`] must follow the commit.
    pub fn correct(&self, tx: &mut Tx<'_>) -> Result<Agreed> {
        let (mut present, step) = self.measure(tx)?;
        if step != 0 {
            tracing::warn!(
                seconds = step as f64 / 1e6,
                "the clock has been set, and all waits are moved with it"
            );
            tx.shift_waits(step)?;
            present.steps += 1;
            self.write_mark(tx, present)?;
        }
        let steady = self.steady();
        let due: Vec<_> = self.state().sweeps.extract_if(.., |&mut (at, _)| at <= steady).collect();
        for (_, step) in due {
            tx.shift_stragglers(step, steady + present.lead.least)?;
        }
        Ok(present)
    }

    pub fn agree(&self, present: Agreed) {
        let (steady, mut state) = (self.steady(), self.state());
        let step = state.agreed.replace(present).map_or(0, |was| was.lead.step_to(present.lead));
        // By a later sweep, a wait that is only this much too long has ended anyway.
        let needed = SWEEPS.into_iter().filter(|&wait| wait < -step);
        state.sweeps.extend(needed.map(|wait| (steady + wait, step)));
    }

    /// Renews the mark now and then. It is called at the end of a write whose reading needed no correction.
    pub fn leave_mark(&self, tx: &mut Tx<'_>, reading: Reading) -> Result<()> {
        let steady = self.steady();
        {
            let mut state = self.state();
            if state.agreed.is_none() || steady < state.mark_at {
                return Ok(());
            }
            state.mark_at = steady + MARK_EVERY;
        }
        // Another node may have counted a step that came before this one started.
        let steps = read_mark(tx)?.map_or(0, |mark| mark.steps);
        self.state().agreed.iter_mut().for_each(|agreed| agreed.steps = steps);
        self.write_mark(tx, Agreed { lead: reading.lead, steps })
    }

    /// The present clock, and how far it has stepped from the one that the stored waits go by.
    fn measure(&self, tx: &mut Tx<'_>) -> Result<(Agreed, Micros)> {
        let (mark, uptime) = (read_mark(tx)?, self.clock.uptime());
        let reading = self.read(tx.connection.time()?);
        let present = Agreed { lead: reading.lead, steps: mark.as_ref().map_or(0, |mark| mark.steps) };
        let since_mark = mark.as_ref().map(|mark| reading.time.as_microsecond() - mark.time);
        let step = match (self.state().agreed, mark.and_then(|mark| mark.uptime).zip(uptime).zip(since_mark))
        {
            (Some(agreed), _) if agreed.steps == present.steps => agreed.lead.step_to(present.lead),
            // A step forward while Kwit was stopped shows only against the machine's uptime.
            (None, Some((((boot, then), now), since_mark))) if boot == now.boot => {
                (since_mark - (micros(now.elapsed) - then)).max(0)
            }
            _ => 0,
        };
        // Time cannot have run backwards since the mark. That shows a step back while Kwit was stopped.
        let step = since_mark.map_or(step, |since_mark| step.min(since_mark));
        Ok((present, if step.abs() < SMALLEST_STEP { 0 } else { step }))
    }

    fn write_mark(&self, tx: &mut Tx<'_>, Agreed { lead, steps }: Agreed) -> Result<()> {
        let time = self.steady() + lead.least;
        let uptime = self.clock.uptime().map(|it| (it.boot, micros(it.elapsed)));
        tx.run(
            "INSERT INTO settings VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = ?2",
            params![MARK, Json(&Mark { steps, time, uptime })],
        )
    }

    fn steady(&self) -> Micros {
        micros(self.clock.steady())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn read_mark(tx: &mut Tx<'_>) -> Result<Option<Mark>> {
    tx.row("SELECT value FROM settings WHERE name = ?1", params![MARK], |row| row.json())
}

fn micros(span: Duration) -> Micros {
    span.as_micros().try_into().unwrap_or(Micros::MAX)
}

fn timestamp(time: Micros) -> Timestamp {
    Timestamp::from_microsecond(time).unwrap_or(Timestamp::MAX)
}
