//! `kwit clients export`.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use clap::Args;
use kwit_core::ClientId;
use kwit_engine::{ClientExport, Engine, ExportSummary, FilePart, TenantScope};
use serde::Serialize;
use tokio::task::block_in_place;

use crate::{
    exit::{Exit, usage},
    output::{Output, note},
    progress::Progress,
    signals,
};

/// The folder, inside the one that was asked for, that has the files until all are on disk.
const INCOMPLETE: &str = "INCOMPLETE";

#[derive(Args)]
pub struct Arguments {
    name: ClientId,
    /// A new or empty folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

#[derive(Serialize)]
struct Exported<'a> {
    folder: &'a str,
    #[serde(flatten)]
    summary: &'a ExportSummary,
}

pub async fn run(Arguments { name, folder }: Arguments, engine: &Engine, out: Output) -> Result<Exit> {
    let mut export = engine.clients(&TenantScope::Operator).export(name).await?;
    let (stop, progress) = (signals::stop_token()?, Progress::new("Exporting", "invoices"));
    let mut files = Files::begin(&folder)?;
    let unwritable = || format!("{} cannot be written, so nothing was exported", folder.display());
    while let Some(parts) = export.next_parts().await.context("nothing was exported")? {
        if stop.is_cancelled() {
            bail!("stopped, so nothing was exported");
        }
        block_in_place(|| parts.iter().try_for_each(|part| files.write(part))).with_context(unwritable)?;
        let ExportSummary { exported, expected, .. } = export.summary();
        super::show_progress(&progress, exported.sent + exported.received, *expected);
    }
    block_in_place(|| files.end())
        .with_context(|| format!("the export in {} could not be finished", folder.display()))?;

    let summary = export.summary();
    summary.missing.notes().iter().for_each(note);
    out.show(&Exported { folder: &folder.to_string_lossy(), summary }, || {
        format!(
            "{} has the export of `{}`: {}. To check it, run `sha256sum -c {}` there.",
            folder.display(),
            summary.client,
            super::in_words(summary.exported),
            ClientExport::SUMS_FILE
        )
    });
    Ok(Exit::Done)
}

/// An export's files on their way to disk. Dropping it removes those that are not yet in place.
struct Files {
    folder: PathBuf,
    incomplete: PathBuf,
    /// Opened before anything is written, since a sync reports only the failures that have happened since.
    handle: File,
    /// The file that has begun and not ended.
    open: Option<File>,
}

impl Files {
    fn begin(folder: &Path) -> Result<Self> {
        let incomplete = folder.join(INCOMPLETE);
        let unusable = |error: io::Error| usage(format!("{} cannot be used: {error}", folder.display()));
        if incomplete.exists() {
            return Err(usage(format!(
                "{} has an export that is still being made, or was cut short; empty it, or give a new folder",
                folder.display()
            )));
        }
        match fs::read_dir(folder).map(|mut entries| entries.next().is_some()) {
            Ok(true) => {
                return Err(usage(format!(
                    "{} is not empty; give each export a new folder",
                    folder.display()
                )));
            }
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(unusable(error)),
            _ => {}
        }
        make_folders(folder).map_err(unusable)?;
        let handle = File::open(folder).map_err(unusable)?;
        // This fails for the second of two exports that begin together.
        fs::DirBuilder::new().mode(0o700).create(&incomplete).map_err(unusable)?;
        Ok(Self { folder: folder.to_owned(), incomplete, handle, open: None })
    }

    fn write(&mut self, part: &FilePart) -> io::Result<()> {
        let mut file = self.open.take().map_or_else(|| create(&self.incomplete.join(&part.name)), Ok)?;
        file.write_all(&part.bytes)?;
        self.open = (!part.ends_file).then_some(file);
        Ok(())
    }

    /// The client may be erased next, so all must be on disk. The list of hashes gets its place last.
    fn end(&self) -> io::Result<()> {
        sync_all_files(&self.handle)?;
        let names = fs::read_dir(&self.incomplete)?.map(|entry| Ok(entry?.file_name()));
        let mut names = names.collect::<io::Result<Vec<_>>>()?;
        names.sort_by_key(|name| name == ClientExport::SUMS_FILE);
        for name in names {
            fs::rename(self.incomplete.join(&name), self.folder.join(&name))?;
        }
        fs::remove_dir(&self.incomplete)?;
        self.handle.sync_all()
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.incomplete);
    }
}

/// For its owner only, since the folder may be anyone's.
fn create(path: &Path) -> io::Result<File> {
    let create = || File::options().write(true).create_new(true).mode(0o600).open(path);
    match (create(), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            make_folders(folder).and_then(|()| create())
        }
        (created, _) => created,
    }
}

fn make_folders(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// One call for the whole file system, since one for each file would take far longer than the export.
fn sync_all_files(_folder: &File) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::fs::syncfs(_folder)?;
    #[cfg(not(target_os = "linux"))]
    rustix::fs::sync();
    Ok(())
}
