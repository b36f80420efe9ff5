//! Copying a SQLite store while it is in use.

use std::path::Path;

use jiff::Timestamp;

use super::{Connection, Intent, Sqlite, Vault};
use crate::{Error, Result, Tx};

/// Writes a snapshot of the store in `from` to the new file `to`, and marks the copy as restored.
/// Writers to the store are not blocked meanwhile.
pub(crate) fn copy_marked(from: &Path, to: &Path, vault: &Vault, now: Timestamp) -> Result<()> {
    let name = to.to_str().ok_or_else(|| Error::Database("the backup's path is not UTF-8".to_owned()))?;
    Sqlite::open(from, Intent::Read)?.run("VACUUM INTO ?1", params![name])?;

    let mut copy = Sqlite::open(to, Intent::Write)?;
    copy.begin(Intent::Write)?;
    Tx::new(&mut copy, vault, now).mark_restored(now)?;
    copy.commit()?;
    // Folds the log in, so that the one file is the whole store.
    copy.script("PRAGMA journal_mode = DELETE")
}
