//! Whether each folder works, as its watchers report it.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    ClientId, Id, Problem,
    waits::{after, between},
};
use kwit_store::{FolderRecord, IgnoredFiles, Tx, WatchedFolder};

use crate::{Engine, Result};

/// A folder that nobody has reported on for this long needs a person.
const UNATTENDED_AFTER: Duration = Duration::from_secs(300);

/// What a watcher has found at its path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FolderReport {
    pub path: String,
    pub client: ClientId,
    /// The folder's id and its file system, if it could be opened.
    pub found: Option<(Id, String)>,
    pub problem: Option<Problem>,
    pub ignored: IgnoredFiles,
}

impl FolderReport {
    /// How often a watcher reports when nothing changes.
    pub const EVERY: Duration = Duration::from_secs(20);
}

impl Engine {
    pub async fn report_on_folder(&self, report: FolderReport) -> Result<()> {
        self.write(move |engine, tx| {
            tx.lock_folder(&report.path)?;
            let known = tx.folders_at(&report.path)?;
            let id = report.found.as_ref().map(|found| found.0).or(known.first().map(|it| it.folder.id));
            let id = id.unwrap_or_else(|| Id::named(&report.path));
            let (own, others): (Vec<_>, Vec<_>) = known.into_iter().partition(|it| it.folder.id == id);
            if let Some((_, device)) = &report.found {
                others.into_iter().try_for_each(|other| engine.see_to_predecessor(tx, other, device))?;
            }
            engine.save_report(tx, id, own.into_iter().next(), report)
        })
        .await
    }

    /// The file system that the folder at `path` was last found on.
    pub async fn last_device_of(&self, path: String) -> Result<Option<String>> {
        self.read(move |_, tx| Ok(tx.folders_at(&path)?.into_iter().find_map(|it| it.device))).await
    }

    /// Forgets the paths that were never found and are no longer among `paths`, as after a typing mistake.
    pub async fn forget_mistaken_folders(&self, paths: Vec<String>) -> Result<()> {
        let mut mistaken = self.read(|_, tx| Ok(tx.folders_never_found()?)).await?;
        mistaken.retain(|it| !paths.contains(&it.folder.path));
        for record in mistaken {
            self.write(move |_, tx| Ok(tx.remove_folder(record.folder.id)?)).await?;
        }
        Ok(())
    }

    fn save_report(
        &self,
        tx: &mut Tx<'_>,
        id: Id,
        was: Option<FolderRecord>,
        report: FolderReport,
    ) -> Result<()> {
        let (FolderReport { path, client, found, problem, ignored }, now) = (report, tx.now());
        if problem.is_some() && was.as_ref().is_some_and(|was| self.works_elsewhere(was, now)) {
            return Ok(());
        }
        let troubled_since = was.as_ref().filter(|was| was.folder.problem.is_some()).map(|was| was.care_at);
        let (worked_at, device) = was.map(|was| (was.worked_at, was.device)).unwrap_or_default();
        let client = tx.client(&client)?.map_or_else(ClientId::local, |it| it.name);
        Ok(tx.save_folder(&FolderRecord {
            key: 0,
            care_at: if problem.is_some() {
                troubled_since.unwrap_or(now)
            } else {
                after(now, UNATTENDED_AFTER)
            },
            worked_at: if problem.is_some() { worked_at } else { Some(now) },
            node: self.node,
            device: found.map(|found| found.1).or(device),
            folder: WatchedFolder { id, path, client, problem, looked_at: now, ignored },
        })?)
    }

    /// Another folder is now at the path where `was` used to be.
    fn see_to_predecessor(&self, tx: &mut Tx<'_>, mut was: FolderRecord, device: &str) -> Result<()> {
        const REPLACED: &str = "folder-replaced";
        if self.works_elsewhere(&was, tx.now()) {
            return Ok(());
        }
        if was.device.as_ref().is_none_or(|it| it == device) && !tx.folder_has_work(was.folder.id)? {
            return Ok(tx.remove_folder(was.folder.id)?);
        }
        if was.code() == REPLACED {
            return Ok(());
        }
        let message = format!(
            "Another folder is now at {}. Kwit watches that one, and cannot reach the files and results of the one before.",
            was.folder.path
        );
        let next_step = format!(
            "If a disk or share is not mounted, mount it. If the folder was made anew, run `kwit folders forget {}`.",
            was.folder.id
        );
        (was.folder.problem, was.care_at) = (Some(Problem::new(REPLACED, message, next_step)), tx.now());
        Ok(tx.save_folder(&was)?)
    }

    /// One node's trouble with a folder needs nobody while another node serves it.
    fn works_elsewhere(&self, record: &FolderRecord, now: Timestamp) -> bool {
        record.node != self.node
            && record.folder.problem.is_none()
            && record.worked_at.is_some_and(|at| between(at, now) < FolderReport::EVERY * 3 / 2)
    }
}

/// With the problem of being unattended, which no watcher is there to report.
pub(crate) fn shown_folder(record: FolderRecord, now: Timestamp) -> WatchedFolder {
    let mut folder = record.folder;
    if folder.problem.is_none() && record.care_at <= now {
        let message = format!(
            "No server has looked at the folder {} since {:.0}, so its files are not taken.",
            folder.path, folder.looked_at
        );
        let next_step = format!(
            "Check that `kwit serve` runs with this folder in its settings, and that its disk answers. If it is no \
             longer meant to be watched, run `kwit folders forget {}`.",
            folder.id
        );
        folder.problem = Some(Problem::new(FolderRecord::UNATTENDED, message, next_step));
    }
    folder
}
