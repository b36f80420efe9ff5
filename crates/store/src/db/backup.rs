//! Copying a SQLite store while it is in use.

use std::path::Path;

use jiff::Timestamp;
use kwit_core::Environment;

use super::{Connection, Intent, Sqlite, Vault, migrations::SETS_OLD_TABLES_ASIDE};
use crate::{Error, Result, SecretKey, Tx};

/// Writes a snapshot of the store in `from` to the new file `to`, and marks the copy as being behind the
/// networks. It blocks the caller, but no writer. A store of an earlier release is not upgraded, so that
/// its backup is a way back.
pub fn back_up(
    from: &Path,
    to: &Path,
    environment: Environment,
    key: &SecretKey,
    now: Timestamp,
) -> Result<()> {
    let name = to.to_str().ok_or_else(|| Error::Database("the backup's path is not UTF-8".to_owned()))?;
    Sqlite::open(from, Intent::Read)?.run("VACUUM INTO ?1", params![name])?;

    let (mut copy, vault) = (Sqlite::open(to, Intent::Write)?, Vault::new(key)?);
    copy.begin(Intent::Write)?;
    let mut tx = Tx::new(&mut copy, &vault, now);
    tx.check_not_moved()?;
    tx.check_identity(environment)?;
    match tx.format()? {
        SETS_OLD_TABLES_ASIDE => return Err(Error::UpgradeUnfinished),
        ..SETS_OLD_TABLES_ASIDE => tx.mark_old_format_restored(now)?,
        _ => tx.mark_restored(now)?,
    }
    copy.commit()?;
    // Folds the log in, so that the one file is the whole store.
    copy.script("PRAGMA journal_mode = DELETE")
}
