//! All that a client has, as files that are made a piece at a time.
//!
//! It holds no transaction open, so a slow reader costs the store nothing. The list of hashes comes last.

mod invoices;
mod lists;
mod settings;
mod summary;
mod sums;
mod zip;

use std::collections::VecDeque;

use bytes::Bytes;
use futures_util::{TryStreamExt, stream::BoxStream};
use jiff::Timestamp;
use kwit_core::ClientId;
use kwit_pdf::Logo;
use kwit_store::{Client, Tx};
use serde::Serialize;

pub use self::summary::{ExportSummary, Missing};
use self::{invoices::Place, sums::Sums};
use super::client_erased;
use crate::{
    Clients, Engine, Error, Result, TenantScope,
    runtime::{WhenBusy, Work},
};

/// A file, or a part of a long one. A file's parts follow each other.
#[derive(Debug, Clone)]
pub struct FilePart {
    /// A relative path of plain ASCII, with `/` between its folders. No two files have the same, even if case is ignored.
    pub name: String,
    pub modified_at: Timestamp,
    pub bytes: Bytes,
    pub ends_file: bool,
}

/// An export under way.
pub struct ClientExport {
    engine: Engine,
    client: Client,
    stage: Stage,
    sums: Sums,
    summary: ExportSummary,
}

/// A file that is written as it is read.
struct LongFile {
    name: String,
    parts: BoxStream<'static, Result<Bytes>>,
}

enum Stage {
    /// With the logo, if it has one.
    Settings(Bytes, Option<Logo>),
    Invoices(Place),
    Tables(VecDeque<LongFile>),
    Sums,
    Ended,
}

impl Clients<'_> {
    /// Reads the settings at once, so that most faults show before anything has been written.
    pub async fn export(self, name: ClientId) -> Result<ClientExport> {
        let client = self.get(name).await?;
        if client.erasing {
            return Err(client_erased());
        }
        let (engine, settings) = (self.engine.clone(), settings::read(self.engine, &client).await?);
        let name = client.name.clone();
        let logo = if client.has_logo { Some(self.logo(name.clone()).await?) } else { None };
        let expected = engine.read(move |_, tx| Ok(tx.holdings(&name)?)).await?;
        let summary =
            ExportSummary::new(client.name.clone(), engine.now(), expected, settings.unfinished_syncs());
        Ok(ClientExport {
            engine,
            client,
            stage: Stage::Settings(json(&settings)?, logo),
            sums: Sums::default(),
            summary,
        })
    }
}

impl ClientExport {
    /// The name of the file that comes last, and without which an export is not whole.
    pub const SUMS_FILE: &str = "SHA256SUMS";

    /// Of what has been given so far.
    pub fn summary(&self) -> &ExportSummary {
        &self.summary
    }

    /// Some more files, or `None` at the end. After an error, what came before is not the whole.
    pub async fn next_parts(&mut self) -> Result<Option<Vec<FilePart>>> {
        let parts = match std::mem::replace(&mut self.stage, Stage::Ended) {
            Stage::Settings(bytes, logo) => {
                self.stage = Stage::Invoices(Place::default());
                let logo = logo.map(|it| {
                    self.part(
                        &it.media_type().replace("image/", "logo."),
                        Bytes::copy_from_slice(it.bytes()),
                        true,
                    )
                });
                [self.part("settings.json", bytes, true)].into_iter().chain(logo).collect()
            }
            Stage::Invoices(place) => self.invoices(place).await?,
            Stage::Tables(files) => self.tables(files).await?,
            Stage::Sums => {
                let bytes = self.sums.next_part()?;
                let has_ended = bytes.is_empty();
                self.stage = if has_ended { Stage::Ended } else { Stage::Sums };
                return Ok(Some(vec![self.part(Self::SUMS_FILE, bytes, has_ended)]));
            }
            Stage::Ended => return Ok(None),
        };
        let (work, mut sums) = (self.work_on(&parts), std::mem::take(&mut self.sums));
        let hash = move || sums.add(&parts).map(|()| (sums, parts));
        let (sums, parts) = self.engine.on_validator(work, WhenBusy::Wait, hash).await??;
        self.sums = sums;
        Ok(Some(parts))
    }

    async fn invoices(&mut self, place: Place) -> Result<Vec<FilePart>> {
        let (client, mut summary) = (self.client.clone(), self.summary.clone());
        let piece = self.engine.read(move |_, tx| {
            check_still_there(tx, &client)?;
            Ok((invoices::piece(tx, place, &mut summary)?, summary))
        });
        let ((files, next), summary) = piece.await?;
        self.summary = summary;
        self.stage = match next {
            Some(place) => Stage::Invoices(place),
            None => Stage::Tables(lists::all(&self.engine, &self.client.name).await?),
        };
        Ok(files)
    }

    async fn tables(&mut self, mut files: VecDeque<LongFile>) -> Result<Vec<FilePart>> {
        let Some(mut file) = files.pop_front() else { return self.sum_up().await };
        let bytes = file.parts.try_next().await?;
        let part = self.part(&file.name, bytes.clone().unwrap_or_default(), bytes.is_none());
        if !part.ends_file {
            files.push_front(file);
        }
        self.stage = Stage::Tables(files);
        Ok(vec![part])
    }

    async fn sum_up(&mut self) -> Result<Vec<FilePart>> {
        let client = self.client.clone();
        let present = self.engine.read(move |_, tx| {
            check_still_there(tx, &client)?;
            Ok(tx.holdings(&client.name)?)
        });
        self.summary.end(present.await?);
        self.stage = Stage::Sums;
        let notes: String = self.summary.missing.notes().into_iter().map(|note| note + "\r\n").collect();
        let left_out = (!notes.is_empty()).then(|| self.part("LEFT-OUT.txt", notes.into(), true));
        Ok(left_out.into_iter().chain([self.part("export.json", json(&self.summary)?, true)]).collect())
    }

    fn part(&self, name: &str, bytes: Bytes, ends_file: bool) -> FilePart {
        FilePart { name: name.to_owned(), modified_at: self.summary.begun_at, bytes, ends_file }
    }

    fn work_on(&self, parts: &[FilePart]) -> Work {
        Work {
            of: TenantScope::Client(self.client.name.clone()),
            bytes: parts.iter().map(|it| it.bytes.len()).sum(),
        }
    }
}

/// An export that an erasure overtakes must fail, and must not go on with a new client of the same name.
fn check_still_there(tx: &mut Tx<'_>, client: &Client) -> Result<()> {
    tx.client(&client.name)?
        .filter(|it| it.created_at == client.created_at)
        .map(drop)
        .ok_or_else(client_erased)
}

const UNWRITABLE: Error = Error::Internal("a record cannot be written as JSON");

fn json(value: &impl Serialize) -> Result<Bytes> {
    serde_json::to_vec_pretty(value).map(Bytes::from).map_err(|_| UNWRITABLE)
}
