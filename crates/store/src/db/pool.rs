//! Threads that each own a connection and run transactions from one queue.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Mutex, PoisonError, mpsc},
    thread::JoinHandle,
};

use jiff::Timestamp;

use super::{Connection, Intent};
use crate::{Error, Result};

/// One caller's transaction.
pub(crate) trait Job: Send {
    fn intent(&self) -> Intent;

    /// Does the work, and says whether to keep what it wrote.
    fn work(&mut self, connection: &mut dyn Connection, database_time: Option<Timestamp>) -> bool;

    /// Answers the caller, once the fate of the commit is known.
    fn answer(self: Box<Self>, commit: Result<()>);
}

pub(crate) struct Pool {
    queue: Option<mpsc::Sender<Box<dyn Job>>>,
    threads: Vec<JoinHandle<()>>,
}

impl Pool {
    /// With a `group` above one, jobs that are waiting share a commit, and so a disk sync.
    pub fn start(connections: Vec<Box<dyn Connection>>, group: usize) -> Result<Self> {
        let (queue, jobs) = mpsc::channel::<Box<dyn Job>>();
        let jobs = Arc::new(Mutex::new(jobs));
        let start = |mut connection: Box<dyn Connection>| {
            let jobs = Arc::clone(&jobs);
            let next_group = move || {
                let jobs = jobs.lock().unwrap_or_else(PoisonError::into_inner);
                let first = jobs.recv().ok()?;
                Some(std::iter::once(first).chain(jobs.try_iter()).take(group).collect())
            };
            std::thread::Builder::new().name("store".into()).spawn(move || {
                while let Some(group) = next_group() {
                    run_together(connection.as_mut(), group);
                }
            })
        };
        let threads = connections.into_iter().map(start).collect::<Result<_, _>>();
        Ok(Self { queue: Some(queue), threads: threads.map_err(|error| Error::Database(error.to_string()))? })
    }

    pub fn submit(&self, job: Box<dyn Job>) {
        // A job that cannot be queued is dropped, which its caller sees.
        let _ = self.queue.as_ref().map(|queue| queue.send(job));
    }
}

impl Drop for Pool {
    /// Waits for the connections to close, so that SQLite folds its log into the main file.
    fn drop(&mut self) {
        self.queue = None;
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
