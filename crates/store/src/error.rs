//! What can go wrong in the store. No message quotes a stored value.

use kwit_core::{Environment, State};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// The disk is full, the server is down, or the like. The transaction may be tried again.
    #[error("the database failed: {0}")]
    Database(String),
    #[error("the store holds a value that cannot be read as {0}")]
    Corrupt(&'static str),
    #[error("this store belongs to the `{stored}` environment and cannot be opened as `{asked}`")]
    WrongEnvironment { stored: String, asked: Environment },
    #[error("`secret_key` is not the key that this store's secrets were encrypted with")]
    WrongSecretKey,
    #[error("this store was written by a newer Kwit (format {0}); upgrade Kwit to open it")]
    TooNew(i64),
    #[error("the upgrade of the store stopped, and carries on from there at the next start: {0}")]
    UpgradeStopped(Box<Error>),
    #[error(
        "the store has to be upgraded, and an earlier Kwit is still working on it; stop that first, or wait a minute if it was killed"
    )]
    EarlierReleaseRunning,
    #[error("the upgrade of the store has not finished; run `kwit status` first, which finishes it")]
    UpgradeUnfinished,
    #[error("this store has been moved to {0}; set `database_url` to that database")]
    Moved(String),
    #[error("a move to this database has not finished; run `kwit move` again")]
    MoveUnfinished,
    #[error("{0} cannot be used: {1}")]
    Unusable(String, String),
    #[error("another Kwit process is using {0}; stop it first")]
    InUse(String),
    #[error("{0} has a store in it already; give an empty database")]
    TargetNotEmpty(String),
    #[error(
        "the copy of the table `{table}` differs from the original: {copied} rows went, and {arrived} were read back"
    )]
    CopyDiffers { table: &'static str, copied: u64, arrived: u64 },
    /// Another worker has taken the account over.
    #[error("the lease is lost")]
    LeaseLost,
    #[error("the client has been erased, or is being erased")]
    ClientErased,
    /// A bug, stopped before it could be stored.
    #[error("an invoice cannot go from {0} to {1}")]
    IllegalMove(State, State),
    #[error("the cursor is not one that this list gave out")]
    BadCursor,
}
