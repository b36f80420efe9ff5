//! What a person can do about a dropped file or a folder.

use kwit_core::Id;
use kwit_store::{Action, CareFilter, Change, FileRecord, FileState, Tx, WatchedFile};

use super::{Folders, find};
use crate::{CareRetried, Decision, Engine, Error, Result, TenantScope};

const RETRIES_AT_ONCE: usize = 200;

impl Folders<'_> {
    /// Has the watcher check a refused file again as it is, under today's settings.
    pub async fn retry(self, id: Id, decision: Decision) -> Result<WatchedFile> {
        let (tenant, change) = (self.tenant.clone(), decision.into_change(Action::Retried)?);
        self.engine.write(move |_, tx| decide(tx, &tenant, id, change, ask_for_retry)).await
    }

    /// Takes a file off the care list. Its invoice stays unfiled.
    pub async fn dismiss(self, id: Id, decision: Decision) -> Result<WatchedFile> {
        let (tenant, change) = (self.tenant.clone(), decision.into_change(Action::Resolved)?);
        let dismiss = |record: &mut FileRecord| {
            if !record.file.state.needs_care() {
                let message = format!("The file is {}, and is not on the care list.", record.file.state);
                return Err(Error::conflict("not-dismissable", message));
            }
            (record.file.state, record.wants_retry) = (FileState::Dismissed, false);
            Ok(())
        };
        self.engine.write(move |_, tx| decide(tx, &tenant, id, change, dismiss)).await
    }

    /// Takes a folder off the lists. One that a server still watches comes back.
    pub async fn forget(self, id: Id) -> Result<()> {
        self.tenant.require_operator()?;
        self.engine
            .write(move |_, tx| {
                let record = tx.watched_folder(id)?.ok_or(Error::NotFound("folder"))?;
                tx.lock_folder(&record.folder.path)?;
                Ok(tx.remove_folder(id)?)
            })
            .await
    }
}

impl Engine {
    /// `filter` has been narrowed to the caller's client.
    pub(crate) async fn retry_files_in_care(
        &self,
        filter: CareFilter,
        change: Change,
        total: &mut CareRetried,
    ) -> Result<()> {
        let asked = filter.clone();
        total.skipped += self.read(move |_, tx| Ok(tx.folders_in_care(&asked)?.len() as u64)).await?;
        let mut after = None;
        loop {
            let asked = filter.clone();
            let mut listed =
                self.read(move |_, tx| Ok(tx.files_in_care(&asked, after, RETRIES_AT_ONCE)?)).await?;
            let Some(last) = listed.last() else { return Ok(()) };
            after = Some((last.file.deadline_at.map_or(i64::MAX, |at| at.as_microsecond()), last.key));
            // In one order, so that two retries cannot deadlock on the folders' locks.
            listed.sort_by(|one, other| one.dropped.folder_path.cmp(&other.dropped.folder_path));
            let (change, mut sum) = (change.clone(), *total);
            let retried = self.write(move |_, tx| {
                for record in listed {
                    match decide(tx, &TenantScope::Operator, record.file.id, change.clone(), ask_for_retry) {
                        Ok(_) => sum.retried += 1,
                        Err(Error::Conflict { .. } | Error::NotFound(_)) => sum.skipped += 1,
                        Err(error) => return Err(error),
                    }
                }
                Ok(sum)
            });
            *total = retried.await?;
        }
    }
}

fn decide(
    tx: &mut Tx<'_>,
    tenant: &TenantScope,
    id: Id,
    change: Change,
    apply: impl FnOnce(&mut FileRecord) -> Result<()>,
) -> Result<WatchedFile> {
    let path = find(tx, tenant, id)?.dropped.folder_path;
    tx.lock_folder(&path)?;
    let mut record = find(tx, tenant, id)?;
    apply(&mut record)?;
    (record.file.decided_by, record.file.note, record.file.updated_at) =
        (change.actor, change.note, tx.now());
    tx.save_file(&record)?;
    Ok(record.file)
}

fn ask_for_retry(record: &mut FileRecord) -> Result<()> {
    let message = match record.file.state {
        FileState::Refused => {
            record.wants_retry = true;
            return Ok(());
        }
        FileState::Waiting => "Kwit takes it by itself once the cause is gone.".to_owned(),
        state => format!("The file is {state}. To hand it in again, drop it again."),
    };
    Err(Error::conflict("not-retryable", message))
}
