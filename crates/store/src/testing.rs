//! Fresh databases for tests, so that one suite runs on both engines.

use std::sync::atomic::{AtomicU32, Ordering};

use kwit_core::Secret;

use crate::{
    Location, Upgrade,
    db::{Connection, Intent, Postgres},
};

/// Declares `name::sqlite` and `name::postgres` for each `async fn name(database: Database)`.
#[macro_export]
macro_rules! on_both_engines {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn sqlite() {
                super::$name($crate::testing::Database::sqlite()).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs PostgreSQL at $KWIT_TEST_POSTGRES"]
            async fn postgres() {
                super::$name($crate::testing::Database::postgres()).await;
            }
        }
    )+};
}

/// For opening a store that needs no upgrade.
pub const NO_UPGRADE: Upgrade<'static> = Upgrade {
    readers: crate::Readers {
        sent: |_| unreachable!("the store is of the latest format"),
        received: |_, _, _| unreachable!("the store is of the latest format"),
    },
    progress: &|_, _| {},
};

/// An empty database that is removed when this is dropped.
pub struct Database {
    pub location: Location,
    schema: Option<String>,
    _folder: Option<tempfile::TempDir>,
}

impl Database {
    pub fn sqlite() -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        Self {
            location: Location::Sqlite(folder.path().join("kwit.db")),
            schema: None,
            _folder: Some(folder),
        }
    }

    /// A schema of its own, on the server that `KWIT_TEST_POSTGRES` names.
    pub fn postgres() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let schema = format!("test_{}_{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        administer(format!("DROP SCHEMA IF EXISTS {schema} CASCADE; CREATE SCHEMA {schema}"))
            .expect("a new schema");
        let url = format!("{}?options=-csearch_path%3D{schema}", server());
        Self { location: Location::Postgres(Secret::new(url)), schema: Some(schema), _folder: None }
    }

    /// The `database_url` setting that names it.
    pub fn url(&self) -> String {
        match &self.location {
            Location::Sqlite(path) => format!("sqlite://{}", path.display()),
            Location::Postgres(url) => url.expose().clone(),
            Location::Memory => String::new(),
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let Some(schema) = &self.schema {
            let _ = administer(format!("DROP SCHEMA {schema} CASCADE"));
        }
    }
}

fn server() -> String {
    std::env::var("KWIT_TEST_POSTGRES").expect("KWIT_TEST_POSTGRES names a PostgreSQL server")
}

/// On a thread of its own, since a connection cannot be driven from inside a test's runtime.
fn administer(sql: String) -> crate::Result<()> {
    let url = server();
    let run = move || {
        let mut connection = Postgres::patient(&url)?;
        connection.begin(Intent::Write)?;
        connection.script(&sql)?;
        connection.commit()
    };
    std::thread::spawn(run).join().expect("the thread ends")
}
