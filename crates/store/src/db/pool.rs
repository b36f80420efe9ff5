//! Threads that each own a connection and run transactions from one queue.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread::JoinHandle,
};

use super::{Connection, DatabaseTime, Intent, queue::FairQueue};
use crate::{ConnectionShare, Error, Result};

/// One caller's transaction.
pub(crate) trait Job: Send {
    fn intent(&self) -> Intent;

    /// Does the work, and says whether to keep what it wrote.
    fn work(&mut self, connection: &mut dyn Connection, time: Option<DatabaseTime>) -> bool;

    /// Answers the caller, once the fate of the commit is known.
    fn answer(self: Box<Self>, commit: Result<()>);
}

pub(crate) struct Pool {
    line: Arc<Line>,
    threads: Vec<JoinHandle<()>>,
}

struct Line {
    state: Mutex<LineState>,
    changed: Condvar,
    group: usize,
}

struct LineState {
    queue: FairQueue<Box<dyn Job>>,
    is_closed: bool,
}

impl Pool {
    /// With a `group` above one, jobs that are waiting share a commit, and so a disk sync.
    pub fn start(connections: Vec<Box<dyn Connection>>, group: usize) -> Result<Self> {
        let state = Mutex::new(LineState { queue: FairQueue::new(connections.len()), is_closed: false });
        let line = Arc::new(Line { state, changed: Condvar::new(), group });
        let mut pool = Self { line, threads: Vec::new() };
        for mut connection in connections {
            let line = Arc::clone(&pool.line);
            let thread = std::thread::Builder::new().name("store".into()).spawn(move || {
                let mut finished = None;
                while let Some((share, jobs)) = line.next(finished) {
                    run_together(connection.as_mut(), jobs);
                    finished = Some(share);
                }
            });
            pool.threads.push(thread.map_err(|error| Error::Database(error.to_string()))?);
        }
        Ok(pool)
    }

    pub fn submit(&self, job: Box<dyn Job>) {
        // Jobs that share a commit all go at once, so they need not take turns.
        let share = if self.line.group > 1 { ConnectionShare::Node } else { ConnectionShare::current() };
        self.line.state().queue.push(share, job);
        self.line.changed.notify_one();
    }
}

impl Line {
    /// Waits for jobs. `None` once the pool is closed and none is left for this thread.
    fn next(&self, finished: Option<ConnectionShare>) -> Option<(ConnectionShare, Vec<Box<dyn Job>>)> {
        let mut state = self.state();
        finished.iter().for_each(|share| state.queue.finish(share));
        let is_idle = |state: &mut LineState| !state.is_closed && !state.queue.can_start();
        let mut state = self.changed.wait_while(state, is_idle).unwrap_or_else(PoisonError::into_inner);
        let started = state.queue.start(self.group);
        if state.queue.can_start() {
            self.changed.notify_one();
        }
        started
    }

    fn state(&self) -> MutexGuard<'_, LineState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Pool {
    /// Waits for the connections to close, so that SQLite folds its log into the main file.
    fn drop(&mut self) {
        self.line.state().is_closed = true;
        self.line.changed.notify_all();
        // A job may hold the last handle on the store, and a thread cannot wait for itself.
        let others =
            self.threads.drain(..).filter(|thread| thread.thread().id() != std::thread::current().id());
        others.for_each(|thread| drop(thread.join()));
    }
}

/// Runs jobs in one transaction. One that fails is undone alone.
pub(crate) fn run_together(connection: &mut dyn Connection, mut jobs: Vec<Box<dyn Job>>) {
    let commit = transact(connection, &mut jobs);
    if commit.is_err() {
        connection.roll_back();
    }
    for job in jobs {
        job.answer(commit.clone());
    }
}

fn transact(connection: &mut dyn Connection, jobs: &mut [Box<dyn Job>]) -> Result<()> {
    let time = connection.begin(jobs.iter().map(|job| job.intent()).max().unwrap_or(Intent::Read))?;
    // A bug in one job must not take the store's only writer with it.
    let work = |job: &mut Box<dyn Job>, connection: &mut dyn Connection| {
        catch_unwind(AssertUnwindSafe(|| job.work(connection, time))).unwrap_or(false)
    };
    if let [only] = jobs {
        if !work(only, connection) {
            connection.roll_back();
            return Ok(());
        }
    } else {
        for job in jobs {
            connection.run("SAVEPOINT job", &[])?;
            if !work(job, connection) {
                // This fails if the whole transaction was lost, and then so does every job.
                connection.run("ROLLBACK TO job", &[])?;
            }
            connection.run("RELEASE job", &[])?;
        }
    }
    connection.commit()
}
