//! The exit status, which scripts rely on.

use std::fmt;

use crate::output::note;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// All accepted or valid.
    Done = 0,
    /// Something was refused, rejected or blocked.
    Refused = 1,
    /// Wrong usage or settings.
    Usage = 2,
    UnderWay = 3,
}

/// An error in how Kwit was called or set up, as against one in what it was given.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

pub fn usage(message: impl Into<String>) -> anyhow::Error {
    Usage(message.into()).into()
}

/// Prints the error that ended a command.
pub fn report(error: &anyhow::Error) -> Exit {
    note(format_args!("kwit: {error:#}"));
    if let Some(kwit_engine::Error::CredentialRefused(problem)) = error.downcast_ref() {
        problem.network_message.iter().for_each(|words| note(format_args!("The network said: {words}")));
        note(&problem.next_step);
    }
    if error.is::<Usage>() { Exit::Usage } else { Exit::Refused }
}
