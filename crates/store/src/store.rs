//! Opening a store and running transactions on it.

use std::{
    path::PathBuf,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicI64, Ordering},
    },
};

use jiff::Timestamp;
use kwit_core::{Clock, Environment, Secret};
use tokio::sync::oneshot;

use crate::{
    Error, Result, SecretKey, Tx, Upgrade,
    db::{Connection, Intent, Job, MigrationStep, Pool, Postgres, Sqlite, Vault, run_together},
};

const SQLITE_READERS: usize = 3;
const SQLITE_GROUP: usize = 128;
const POSTGRES_READERS: usize = 4;
const POSTGRES_WRITERS: usize = 6;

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
            Self::Postgres(url) => Postgres::name(url.expose()),
            Self::Memory => "memory".to_owned(),
        }
    }
}

/// A handle on the store. Clones share their connections.
#[derive(Clone)]
pub struct Store {
    runner: Arc<Runner>,
    shared: Arc<Shared>,
}

enum Runner {
    Threads { readers: Pool, writers: Pool },
    Inline(Mutex<Sqlite>),
}

struct Shared {
    vault: Vault,
    clock: Arc<dyn Clock>,
    /// How far the database's clock is ahead of this node's, in microseconds.
    skew: AtomicI64,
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
                readers: pool(SQLITE_READERS, 1, || Sqlite::open(path, Intent::Read))?,
            },
            Location::Postgres(url) => Runner::Threads {
                writers: pool(POSTGRES_WRITERS, 1, || Postgres::new(url.expose()))?,
                readers: pool(POSTGRES_READERS, 1, || Postgres::new(url.expose()))?,
            },
            Location::Memory => Runner::Inline(Mutex::new(Sqlite::in_memory()?)),
        };
        let shared = Shared { vault: Vault::new(key)?, clock, skew: AtomicI64::new(0) };
        let store = Self { runner: Arc::new(runner), shared: Arc::new(shared) };
        store.migrate(environment, upgrade).await?;
        Ok(store)
    }

    async fn migrate(&self, environment: Environment, upgrade: Upgrade<'_>) -> Result<()> {
        let Upgrade { read_figures, progress } = upgrade;
        let total = self.read(|tx| tx.check_not_moved().and_then(|()| tx.invoices_to_convert())).await?;
        let mut done = 0;
        loop {
            if total > 0 {
                progress(done, total);
            }
            let step = self.write(move |tx| {
                let step = tx.migrate(read_figures)?;
                tx.check_identity(environment).map(|()| step)
            });
            match step.await {
                Ok(MigrationStep::Converted(invoices)) => done += invoices,
                Ok(MigrationStep::Done) => return Ok(()),
                Err(error @ Error::Database(_)) if total > 0 => {
                    return Err(Error::UpgradeStopped(Box::new(error)));
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// The time that all nodes share: PostgreSQL's, or else the clock that was passed in.
    pub fn now(&self) -> Timestamp {
        self.shared.now(None)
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

    async fn transact<T, E>(&self, intent: Intent, work: Work<T, E>) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        let (reply, answer) = oneshot::channel();
        let job = Box::new(Call {
            intent,
            shared: Arc::clone(&self.shared),
            work: Some(work),
            result: None,
            reply,
        });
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
        answer.await.unwrap_or_else(|_| Err(Error::Database("the transaction was abandoned".into()).into()))
    }
}

impl Shared {
    /// Whole microseconds, as they are stored.
    fn now(&self, database_time: Option<Timestamp>) -> Timestamp {
        let local = self.clock.now().as_microsecond();
        if let Some(time) = database_time {
            self.skew.store(time.as_microsecond() - local, Ordering::Relaxed);
            return time;
        }
        Timestamp::from_microsecond(local + self.skew.load(Ordering::Relaxed)).unwrap_or(Timestamp::MAX)
    }
}

type Work<T, E> = Box<dyn FnOnce(&mut Tx<'_>) -> Result<T, E> + Send>;

struct Call<T, E> {
    intent: Intent,
    shared: Arc<Shared>,
    work: Option<Work<T, E>>,
    result: Option<Result<T, E>>,
    reply: oneshot::Sender<Result<T, E>>,
}

impl<T: Send, E: From<Error> + Send> Job for Call<T, E> {
    fn intent(&self) -> Intent {
        self.intent
    }

    fn work(&mut self, connection: &mut dyn Connection, database_time: Option<Timestamp>) -> bool {
        let mut tx = Tx::new(connection, &self.shared.vault, self.shared.now(database_time));
        self.result = self.work.take().map(|work| {
            let value = work(&mut tx)?;
            tx.finish()?;
            Ok(value)
        });
        matches!(self.result, Some(Ok(_)))
    }

    fn answer(self: Box<Self>, commit: Result<()>) {
        let Self { result, reply, .. } = *self;
        if let Some(result) = commit.map_or_else(|error| Some(Err(error.into())), |()| result) {
            let _ = reply.send(result);
        }
    }
}
