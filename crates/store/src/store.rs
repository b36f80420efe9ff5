//! Opening a store and running transactions on it.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use jiff::Timestamp;
use kwit_core::{Clock, Environment, Secret};
use tokio::sync::oneshot;

use crate::{
    ConnectionShare, Error, Result, SecretKey, Tx, Upgrade,
    db::{
        Connection, DatabaseTime, Intent, Job, MigrationStep, Pool, Postgres, Server, Sqlite, Vault,
        run_together,
    },
    leaving::scrub,
    runtime::StoreClock,
};

const READERS: usize = 4;
const SQLITE_GROUP: usize = 128;
const POSTGRES_WRITERS: usize = 6;

const REQUEST_PATIENCE: Duration = Duration::from_secs(9);

/// A clock that is set again each time must not keep a transaction from running.
const CLOCK_CORRECTIONS: u32 = 3;

/// Where a store is kept.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Location {
    Sqlite(PathBuf),
    /// A `postgres://` URL, which may hold a password.
    Postgres(Secret<String>),
    /// SQLite in memory and on the caller's own thread, so that a simulation replays exactly.
    Memory,
}

impl Location {
    /// Its URL, without any user or password.
    pub fn name(&self) -> String {
        match self {
            Self::Sqlite(path) => {
                format!("sqlite://{}", std::path::absolute(path).as_ref().unwrap_or(path).display())
            }
            Self::Postgres(url) => Server::name(url.expose()),
            Self::Memory => "memory".to_owned(),
        }
    }

    /// Whether it is on another machine, whose certificate is not checked.
    pub fn is_exposed(&self) -> bool {
        matches!(self, Self::Postgres(url) if Server::new(url.expose()).is_ok_and(|it| it.is_exposed()))
    }
}

/// A handle on the store. Clones share their connections.
#[derive(Clone)]
pub struct Store {
    runner: Arc<Runner>,
    shared: Arc<Shared>,
    is_remote: bool,
    is_new_copy: bool,
}

enum Runner {
    Threads { readers: Pool, writers: Pool },
    Inline(Mutex<Sqlite>),
}

struct Shared {
    vault: Vault,
    clock: StoreClock,
    /// SQLite's, unless it is in memory.
    file: Option<PathBuf>,
}

impl Store {
    /// Opens or creates the store and brings its format up to date. It is refused if it belongs to
    /// another environment or secret key, or has been moved.
    pub async fn open(
        location: &Location,
        environment: Environment,
        key: &SecretKey,
        clock: Arc<dyn Clock>,
        upgrade: Upgrade<'_>,
    ) -> Result<Self> {
        fn pool<C: Connection + 'static>(
            size: usize,
            group: usize,
            open: impl Fn() -> Result<C>,
        ) -> Result<Pool> {
            let connections = (0..size).map(|_| Ok(Box::new(open()?) as Box<dyn Connection>));
            Pool::start(connections.collect::<Result<_>>()?, group)
        }
        let runner = match location {
            Location::Sqlite(path) => Runner::Threads {
                writers: pool(1, SQLITE_GROUP, || Sqlite::open(path, Intent::Write))?,
                readers: pool(READERS, 1, || Sqlite::open(path, Intent::Read))?,
            },
            Location::Postgres(url) => {
                let server = Arc::new(Server::new(url.expose())?);
                Runner::Threads {
                    writers: pool(POSTGRES_WRITERS, 1, || Ok(Postgres::new(&server)))?,
                    readers: pool(READERS, 1, || Ok(Postgres::new(&server)))?,
                }
            }
            Location::Memory => Runner::Inline(Mutex::new(Sqlite::in_memory()?)),
        };
        let file = if let Location::Sqlite(path) = location { Some(path.clone()) } else { None };
        let shared = Shared { vault: Vault::new(key)?, clock: StoreClock::new(clock), file };
        let is_remote = matches!(location, Location::Postgres(_));
        let mut store =
            Self { runner: Arc::new(runner), shared: Arc::new(shared), is_remote, is_new_copy: false };
        store.is_new_copy = store.migrate(environment, upgrade).await?;
        let shared = Arc::clone(&store.shared);
        match store.read(move |tx| shared.clock.check(tx)).await? {
            Some(present) => store.shared.clock.agree(present),
            None => store.correct_clock().await?,
        }
        Ok(store)
    }

    /// Says whether the store has turned out to be a copy.
    async fn migrate(&self, environment: Environment, upgrade: Upgrade<'_>) -> Result<bool> {
        let Upgrade { readers, progress } = upgrade;
        let total = self.read(|tx| tx.check_not_moved().and_then(|()| tx.invoices_to_convert())).await?;
        let mut done = 0;
        loop {
            if total > 0 {
                progress(done, total);
            }
            let step = self.write(move |tx| {
                let step = tx.migrate(readers)?;
                tx.check_identity(environment)?;
                let is_copy = matches!(step, MigrationStep::Done) && tx.notice_copy()?;
                Ok((step, is_copy))
            });
            match step.await {
                Ok((MigrationStep::Converted(invoices), _)) => done += invoices,
                Ok((MigrationStep::Done, is_copy)) => return Ok(is_copy),
                Err(error @ Error::Database(_)) if total > 0 => {
                    return Err(Error::UpgradeStopped(Box::new(error)));
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Whether opening it showed that it has been copied or restored since it was last opened.
    pub fn is_new_copy(&self) -> bool {
        self.is_new_copy
    }

    /// The time that all nodes share: PostgreSQL's, or else the clock that was passed in.
    pub fn now(&self) -> Timestamp {
        self.shared.clock.now()
    }

    /// Runs `work` on one snapshot.
    pub async fn read<T, E>(
        &self,
        work: impl FnOnce(&mut Tx<'_>) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        self.transact(Intent::Read, Box::new(work)).await
    }

    /// Runs `work` as a transaction. `Ok` means that it is on disk; an error from `work` undoes it.
    ///
    /// Once begun it runs to its end, even if the caller stops waiting.
    pub async fn write<T, E>(
        &self,
        work: impl FnOnce(&mut Tx<'_>) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        self.transact(Intent::Write, Box::new(work)).await
    }

    /// Like [`Store::write`], but does not wait for the disk. It is for what may be lost in a power cut.
    pub async fn write_unsynced<T, E>(
        &self,
        work: impl FnOnce(&mut Tx<'_>) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        self.transact(Intent::WriteUnsynced, Box::new(work)).await
    }

    /// Like [`Store::write`], but it begins once all writes under way have ended, and later ones wait for it.
    pub async fn write_alone<T, E>(
        &self,
        work: impl FnOnce(&mut Tx<'_>) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        self.transact(Intent::WriteAlone, Box::new(work)).await
    }

    /// Clears SQLite's files of the bytes of all rows that have been deleted so far. It does nothing on PostgreSQL.
    pub async fn scrub(&self) -> Result<()> {
        let Some(file) = self.shared.file.clone() else { return Ok(()) };
        let scrubbed = tokio::task::spawn_blocking(move || scrub(&file)).await;
        scrubbed.map_err(|_| Error::Database("the scrub was cut short".into()))?
    }

    /// Runs `work` as a write, and then undoes it whatever its result.
    pub async fn write_and_roll_back<T, E>(
        &self,
        work: impl FnOnce(&mut Tx<'_>) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        struct Undone<T, E>(Result<T, E>);
        impl<T, E: From<Error>> From<Error> for Undone<T, E> {
            fn from(error: Error) -> Self {
                Self(Err(error.into()))
            }
        }
        let Err(Undone(result)) = self.write(|tx| Err::<std::convert::Infallible, _>(Undone(work(tx)))).await;
        result
    }

    /// Within a request on PostgreSQL, gives up on `work` before the caller would. A server that hangs on its disk,
    /// or a frozen session, may look as if it were at work. What has been sent may still be carried out.
    pub async fn in_time<T, E: From<Error>>(&self, work: impl Future<Output = Result<T, E>>) -> Result<T, E> {
        if !self.is_remote || !ConnectionShare::is_for_a_request() {
            return work.await;
        }
        let late = |_| Err(Error::Database("the server did not answer in time".into()).into());
        tokio::time::timeout(REQUEST_PATIENCE, work).await.unwrap_or_else(late)
    }

    async fn transact<T, E>(&self, intent: Intent, mut work: Work<T, E>) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        let mut corrections_left = CLOCK_CORRECTIONS;
        loop {
            work = match self.run(intent, corrections_left > 0, work).await {
                Outcome::Done(result) => return result,
                Outcome::ClockWasSet(work) => work,
            };
            corrections_left = match Box::pin(self.correct_clock()).await {
                Ok(()) => corrections_left - 1,
                // With the disk full, invoices can still be read.
                Err(_) if intent == Intent::Read => 0,
                Err(error) => return Err(error.into()),
            };
        }
    }

    async fn correct_clock(&self) -> Result<()> {
        let shared = Arc::clone(&self.shared);
        let correct = Box::new(move |tx: &mut Tx<'_>| shared.clock.correct(tx));
        if let Outcome::Done(present) = self.run(Intent::WriteAlone, false, correct).await {
            self.shared.clock.agree(present?);
        }
        Ok(())
    }

    async fn run<T, E>(&self, intent: Intent, checks_clock: bool, work: Work<T, E>) -> Outcome<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        let (reply, answer) = oneshot::channel();
        let shared = Arc::clone(&self.shared);
        let job = Box::new(Call { intent, checks_clock, shared, work: Some(work), outcome: None, reply });
        match (&*self.runner, intent) {
            (Runner::Threads { readers, .. }, Intent::Read) => readers.submit(job),
            (Runner::Threads { writers, .. }, _) => writers.submit(job),
            (Runner::Inline(connection), _) => {
                // The two yields are where a simulation crashes or freezes a worker.
                tokio::task::yield_now().await;
                run_together(&mut *connection.lock().unwrap_or_else(PoisonError::into_inner), vec![job]);
                tokio::task::yield_now().await;
            }
        }
        let abandoned = |_| Error::Database("the transaction was abandoned".into());
        let outcome = self.in_time(async { answer.await.map_err(abandoned) }).await;
        outcome.unwrap_or_else(|error| Outcome::Done(Err(error.into())))
    }
}

type Work<T, E> = Box<dyn FnOnce(&mut Tx<'_>) -> Result<T, E> + Send>;

enum Outcome<T, E> {
    Done(Result<T, E>),
    /// The work has not begun.
    ClockWasSet(Work<T, E>),
}

struct Call<T, E> {
    intent: Intent,
    checks_clock: bool,
    shared: Arc<Shared>,
    work: Option<Work<T, E>>,
    outcome: Option<Outcome<T, E>>,
    reply: oneshot::Sender<Outcome<T, E>>,
}

impl<T: Send, E: From<Error> + Send> Job for Call<T, E> {
    fn intent(&self) -> Intent {
        self.intent
    }

    fn work(&mut self, connection: &mut dyn Connection, time: Option<DatabaseTime>) -> bool {
        let Shared { vault, clock, .. } = &*self.shared;
        let reading = clock.read(time);
        if self.checks_clock && clock.needs_correction(reading) {
            self.outcome = self.work.take().map(Outcome::ClockWasSet);
            return false;
        }
        let mut tx = Tx::new(connection, vault, reading.time);
        let result = self.work.take().map(|work| {
            let value = work(&mut tx)?;
            tx.finish()?;
            if self.checks_clock && self.intent != Intent::Read {
                clock.leave_mark(&mut tx, reading)?;
            }
            Ok(value)
        });
        self.outcome = result.map(Outcome::Done);
        matches!(self.outcome, Some(Outcome::Done(Ok(_))))
    }

    fn answer(self: Box<Self>, commit: Result<()>) {
        let Self { outcome, reply, .. } = *self;
        if let Some(outcome) =
            commit.map_or_else(|error| Some(Outcome::Done(Err(error.into()))), |()| outcome)
        {
            let _ = reply.send(outcome);
        }
    }
}
