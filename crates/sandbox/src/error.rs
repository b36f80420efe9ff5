/// Why the sandbox itself could not do something. What a simulated network refuses is a reply.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the sandbox's state could not be read or written: {0}")]
    State(#[from] rusqlite::Error),
    #[error("the sandbox's state holds a record that this version cannot read: {0}")]
    Record(#[from] serde_json::Error),
    #[error("the sandbox's state file was written by another version; delete it")]
    Version,
    #[error("the sandbox could not use a file: {0}")]
    Io(#[from] std::io::Error),
    #[error("the sandbox could not make or load a key: {0}")]
    Key(String),
    /// A fault or an announcement that makes no sense.
    #[error("{0}")]
    Script(String),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
