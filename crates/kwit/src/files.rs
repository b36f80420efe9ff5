//! Saving what the engine writes in pieces.

use std::{io::Write, path::Path};

use anyhow::{Context, Result};
use bytes::Bytes;
use futures_util::{TryStreamExt, stream::BoxStream};
use kwit_engine::{TableFile, TableFormat};

use crate::exit::usage;

/// Saves a file, which gets its name only once it is whole. `-` is the standard output.
pub async fn save(pieces: BoxStream<'static, kwit_engine::Result<Bytes>>, path: &Path) -> Result<()> {
    if path == Path::new("-") {
        return write(pieces, &mut std::io::stdout()).await;
    }
    let unwritable = || format!("{} cannot be written", path.display());
    // Renaming a file over a pipe or a device would destroy it.
    if path.metadata().is_ok_and(|it| !it.is_file()) {
        let mut pipe = std::fs::File::options().write(true).open(path).with_context(unwritable)?;
        return write(pieces, &mut pipe).await;
    }
    let folder = std::path::absolute(path)?.parent().map(Path::to_owned).with_context(unwritable)?;
    let mut file = tempfile::NamedTempFile::new_in(folder).with_context(unwritable)?;
    write(pieces, &mut file).await?;
    file.persist(path).map(drop).with_context(unwritable)
}

async fn write(
    mut pieces: BoxStream<'static, kwit_engine::Result<Bytes>>,
    to: &mut impl Write,
) -> Result<()> {
    while let Some(piece) = pieces.try_next().await? {
        to.write_all(&piece)?;
    }
    Ok(to.flush()?)
}

/// The flags of a command that can write its list as a table.
#[derive(clap::Args, Clone)]
pub struct TableFlags {
    /// Write a file: xlsx for a spreadsheet, csv, or csv-pl with semicolons and decimal commas [default: by --output's extension]
    #[arg(long)]
    format: Option<TableFormat>,
    /// Where to write it: a file, a folder, or - for standard output [default: a name that tells what is in it]
    #[arg(long, short, value_name = "FILE")]
    output: Option<std::path::PathBuf>,
}

impl TableFlags {
    /// `None` if no file is asked for.
    pub fn format(&self) -> Result<Option<TableFormat>> {
        let Some(path) = &self.output else { return Ok(self.format) };
        let by_extension: Option<TableFormat> =
            path.extension().and_then(|it| it.to_str()?.to_lowercase().parse().ok());
        match (self.format, by_extension) {
            (Some(asked), Some(named)) if asked.extension() != named.extension() => {
                Err(usage(format!("--format is {asked}, but --output names a {named} file")))
            }
            (Some(format), _) | (None, Some(format)) => Ok(Some(format)),
            (None, None) if path.is_dir() => Ok(Some(TableFormat::Xlsx)),
            (None, None) => {
                Err(usage("--output must be a folder, or end in .xlsx or .csv; or give --format"))
            }
        }
    }

    /// Says where the file is, unless it has gone to the standard output.
    pub async fn save(&self, file: TableFile, out: crate::output::Output) -> Result<()> {
        let path = match &self.output {
            Some(folder) if folder.is_dir() => folder.join(&file.file_name),
            Some(path) => path.clone(),
            None => file.file_name.into(),
        };
        save(file.pieces, &path).await?;
        if path != Path::new("-") {
            out.show(&serde_json::json!({"file": path.to_string_lossy()}), || path.display().to_string());
        }
        Ok(())
    }
}
