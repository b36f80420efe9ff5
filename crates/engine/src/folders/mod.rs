//! Watched folders: what is known of them and of their files.
//!
//! The engine touches no file. The watcher in `kwit serve` does that, and keeps its books here through a
//! [`FolderLedger`]. People see and decide through [`Folders`].

mod alerts;
mod decisions;
mod health;
mod ledger;
mod mending;
mod results;

use kwit_core::{ClientId, Id};
use kwit_store::{FileFilter, FileRecord, Page, Paging, Tx, WatchedFile, WatchedFolder};

pub(crate) use self::health::shown_folder;
pub use self::{
    health::FolderReport,
    ledger::{FileEntry, FileFacts, FileOutcome, FileProgress, FolderLedger, Placement, not_this_folders},
    results::{OwedResults, ResultKind},
};
use crate::{Engine, Error, Result, TenantScope};

/// A tenant's watched folders, and the files that were dropped into them.
#[derive(Clone, Copy)]
pub struct Folders<'a> {
    engine: &'a Engine,
    tenant: &'a TenantScope,
}

impl Engine {
    pub fn folders<'a>(&'a self, tenant: &'a TenantScope) -> Folders<'a> {
        Folders { engine: self, tenant }
    }
}

impl Folders<'_> {
    pub async fn list(self, client: Option<ClientId>, paging: Paging) -> Result<Page<WatchedFolder>> {
        let only = self.tenant.narrow(client)?;
        self.engine
            .read(move |_, tx| {
                Ok(tx.watched_folders(only.as_ref(), &paging)?.map(|it| shown_folder(it, tx.now())))
            })
            .await
    }

    /// Newest first.
    pub async fn files(self, mut filter: FileFilter, paging: Paging) -> Result<Page<WatchedFile>> {
        filter.client = self.tenant.narrow(filter.client)?;
        let of = self.tenant.acting_for(filter.client.as_ref());
        self.engine
            .long_read(of, move |_, tx| Ok(tx.watched_files(&filter, &paging)?.map(|it| it.file)))
            .await
    }

    pub async fn file(self, id: Id) -> Result<WatchedFile> {
        let tenant = self.tenant.clone();
        self.engine.read(move |_, tx| Ok(find(tx, &tenant, id)?.file)).await
    }
}

fn find(tx: &mut Tx<'_>, tenant: &TenantScope, id: Id) -> Result<FileRecord> {
    tx.watched_file(id)?.filter(|it| tenant.covers(&it.file.client)).ok_or(Error::NotFound("file"))
}
