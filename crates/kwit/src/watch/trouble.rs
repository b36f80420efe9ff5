//! Why a round did not get through, in words for the care list.

use std::io::{self, ErrorKind};

use kwit_core::Problem;
use kwit_engine::Error;

pub type Result<T, E = Trouble> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Trouble {
    Files(io::Error),
    Engine(Error),
    Known(Box<Problem>),
}

impl From<io::Error> for Trouble {
    fn from(error: io::Error) -> Self {
        Self::Files(error)
    }
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}

impl Trouble {
    pub fn known(code: &str, message: String, next_step: &str) -> Self {
        Self::Known(Box::new(Problem::new(code, message, next_step)))
    }

    pub fn problem(self, path: &str) -> Problem {
        let (cause, (code, next_step)) = match self {
            Self::Known(problem) => return *problem,
            Self::Files(error) => (error.to_string(), advice(error.kind())),
            // The store's own words are for the log, and may name its address.
            Self::Engine(error) => {
                (error.slug().to_owned(), ("folder-failing", "See the server's log. Kwit keeps trying."))
            }
        };
        Problem::new(code, format!("Kwit cannot work in the watched folder {path}: {cause}."), next_step)
    }
}

fn advice(kind: ErrorKind) -> (&'static str, &'static str) {
    match kind {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            ("folder-full", "Make room on its disk. Kwit then carries on by itself.")
        }
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => (
            "folder-not-writable",
            "Let Kwit's user read and write the folder and all in it. Under systemd, name it in `ReadWritePaths`.",
        ),
        ErrorKind::NotADirectory | ErrorKind::IsADirectory | ErrorKind::CrossesDevices => (
            "folder-failing",
            "Check that `taken`, `results`, `refused` and `.kwit` in it are plain folders on its own disk, not links or \
             files, and that no folder has a result's name.",
        ),
        _ => ("folder-failing", "Check its disk or share. Kwit keeps trying."),
    }
}

/// Lets work go on past a failure, so that one file does not hold up the others, and keeps the first.
#[derive(Default)]
pub struct FirstTrouble(Option<Trouble>);

impl FirstTrouble {
    pub fn note<T>(&mut self, result: Result<T, impl Into<Trouble>>) -> Option<T> {
        result.map_err(|trouble| _ = self.0.get_or_insert(trouble.into())).ok()
    }

    pub fn finish(self) -> Result<()> {
        self.0.map_or(Ok(()), Err)
    }
}
