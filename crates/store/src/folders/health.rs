//! How each folder was when a server last looked at it.

use jiff::Timestamp;
use kwit_core::{CareKind, ClientId, Id, Problem};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    CareFilter, Page, Paging, Result, Tx,
    db::{Json, Value},
};

/// A folder that `kwit serve` takes invoices from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct WatchedFolder {
    pub id: Id,
    pub path: String,
    /// `local` for a folder whose invoices go to several clients.
    pub client: ClientId,
    /// Null while it works.
    pub problem: Option<Problem>,
    /// When a server last reported on it.
    pub looked_at: Timestamp,
    pub ignored: IgnoredFiles,
}

/// The files that lie in a folder and are not taken for invoices.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct IgnoredFiles {
    pub count: u64,
    /// The first few, by name.
    pub files: Vec<IgnoredFile>,
}

/// A file that is left where it is, and why.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct IgnoredFile {
    pub name: String,
    pub reason: String,
}

#[derive(Debug, Clone)]
pub struct FolderRecord {
    pub key: i64,
    pub folder: WatchedFolder,
    /// When its problem began or, with none, when it will count as unattended.
    pub care_at: Timestamp,
    /// The last look that found no problem.
    pub worked_at: Option<Timestamp>,
    /// The node that looked last.
    pub node: Id,
    /// The file system that it was on, as that node numbers them.
    pub device: Option<String>,
}

impl FolderRecord {
    pub const UNATTENDED: &str = "folder-unattended";

    /// What the care list files it under.
    pub fn code(&self) -> &str {
        self.folder.problem.as_ref().map_or(Self::UNATTENDED, |problem| &problem.code)
    }
}

impl Tx<'_> {
    /// Whoever changes folders or their files locks the path first.
    pub fn lock_folder(&mut self, path: &str) -> Result<()> {
        self.connection.exclude(&format!("folder {path}"))
    }

    pub fn watched_folder(&mut self, id: Id) -> Result<Option<FolderRecord>> {
        Ok(self.folders_where("id = ?1", params![id])?.pop())
    }

    /// The one that was looked at last comes first.
    pub fn folders_at(&mut self, path: &str) -> Result<Vec<FolderRecord>> {
        self.folders_where("path = ?1 ORDER BY looked_at DESC", params![path])
    }

    pub fn watched_folders(
        &mut self,
        only: Option<&ClientId>,
        paging: &Paging,
    ) -> Result<Page<FolderRecord>> {
        let found = self.folders_where(
            "client = COALESCE(?1, client) AND key > ?2 ORDER BY key LIMIT ?3",
            params![only, paging.key()?.unwrap_or(0), paging.rows()],
        )?;
        Ok(paging.page(found, |record| record.key.to_string()))
    }

    /// In the order of their keys.
    pub fn folders_in_care(&mut self, filter: &CareFilter) -> Result<Vec<FolderRecord>> {
        if filter.kind.is_some_and(|kind| kind != CareKind::Folder) {
            return Ok(Vec::new());
        }
        let mut found = self.folders_where(
            "care_at <= ?1 AND client = COALESCE(?2, client) ORDER BY key",
            params![self.now(), filter.client],
        )?;
        found.retain(|record| filter.code.as_ref().is_none_or(|code| code == record.code()));
        Ok(found)
    }

    /// Those that no server has ever found, such as a mistyped path.
    pub fn folders_never_found(&mut self) -> Result<Vec<FolderRecord>> {
        self.folders_where("device IS NULL", &[])
    }

    pub fn save_folder(&mut self, record: &FolderRecord) -> Result<()> {
        let FolderRecord { folder: it, care_at, worked_at, node, device, .. } = record;
        let (problem, ignored) = (Json(&it.problem), Json(&it.ignored));
        self.run(
            "INSERT INTO watched_folders (id, path, client, problem, care_at, looked_at, worked_at, node, device, ignored)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT (id) DO UPDATE SET client = ?3, problem = ?4,
                 care_at = ?5, looked_at = ?6, worked_at = ?7, node = ?8, device = ?9, ignored = ?10",
            params![it.id, it.path, it.client, problem, care_at, it.looked_at, worked_at, node, device, ignored],
        )
    }

    /// Its files stay, so that it carries on if it comes back.
    pub fn remove_folder(&mut self, id: Id) -> Result<()> {
        self.run("DELETE FROM watched_folders WHERE id = ?1", params![id])
    }

    fn folders_where(&mut self, condition: &str, params: &[Value<'_>]) -> Result<Vec<FolderRecord>> {
        let sql = format!(
            "SELECT key, id, path, client, problem, looked_at, ignored, care_at, worked_at, node, device
             FROM watched_folders WHERE {condition}"
        );
        self.rows(&sql, params, |row| {
            Ok(FolderRecord {
                key: row.take()?,
                folder: WatchedFolder {
                    id: row.take()?,
                    path: row.take()?,
                    client: row.take()?,
                    problem: row.json()?,
                    looked_at: row.take()?,
                    ignored: row.json()?,
                },
                care_at: row.take()?,
                worked_at: row.take()?,
                node: row.take()?,
                device: row.take()?,
            })
        })
    }
}
