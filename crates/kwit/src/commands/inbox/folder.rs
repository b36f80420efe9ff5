//! Saving received invoices as files.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use kwit_core::{Channel, connector::MediaType};
use kwit_engine::{Engine, ReceivedInvoice, TenantScope, received_file_stem};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::{
    exit::usage,
    output::{Output, note},
};

pub struct Folder {
    path: PathBuf,
    with_pdf: bool,
    saved: u64,
    there: u64,
}

#[derive(Serialize)]
struct Saved<'a> {
    file: &'a str,
    #[serde(flatten)]
    invoice: &'a ReceivedInvoice,
}

impl Folder {
    pub fn open(path: PathBuf, with_pdf: bool) -> Result<Self> {
        std::fs::create_dir_all(&path).map_err(|error| usage(format!("{}: {error}", path.display())))?;
        Ok(Self { path, with_pdf, saved: 0, there: 0 })
    }

    /// Prints a row for each document that was not there.
    pub async fn save(
        &mut self,
        engine: &Engine,
        invoices: &[ReceivedInvoice],
        out: Output,
        stop: &CancellationToken,
    ) -> Result<()> {
        for invoice in invoices.iter().take_while(|_| !stop.is_cancelled()) {
            let stem = received_file_stem(invoice);
            let kind = invoice.particulars.media_type;
            let original = self.path.join(format!("{stem}.{}", kind.extension()));
            let pdf =
                self.path.join(format!("{stem}{}.pdf", if kind == MediaType::Pdf { "_copy" } else { "" }));
            if self.with_pdf && !pdf.exists() {
                match engine.inbox(&TenantScope::Operator).pdf(invoice.id, None).await {
                    Ok((_, bytes)) => self.write(&pdf, &bytes)?,
                    Err(error) if error.slug() == "no-readable-copy" => {
                        note(format_args!(
                            "warning: {} is of a form that Kwit cannot draw",
                            invoice.network_id.as_ref().unwrap_or(&stem)
                        ));
                    }
                    Err(error) => return Err(error.into()),
                }
            }
            // For ANAF, the signed ZIP is the legal original.
            let envelope = self.path.join(format!("{stem}_envelope.zip"));
            if invoice.has_envelope
                && invoice.channel.is_none_or(|it| it == Channel::RoEfactura)
                && !envelope.exists()
            {
                let (_, it) = engine.inbox(&TenantScope::Operator).envelope(invoice.id).await?;
                if it.media_type == MediaType::Zip.as_str() {
                    self.write(&envelope, &it.bytes)?;
                }
            }
            if original.exists() {
                self.there += 1;
                continue;
            }
            self.write(&original, &engine.inbox(&TenantScope::Operator).document(invoice.id).await?.1)?;
            self.saved += 1;
            let file = original.to_string_lossy();
            out.show(&Saved { file: &file, invoice }, || file.to_string());
        }
        Ok(())
    }

    /// A file gets its name only once it is whole.
    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let written = || {
            let mut file = tempfile::NamedTempFile::new_in(&self.path)?;
            file.write_all(bytes)?;
            file.persist(path)?;
            anyhow::Ok(())
        };
        written().with_context(|| format!("{} cannot be written", path.display()))
    }

    pub fn sum_up(&self) {
        note(format_args!("{} saved, {} there already", self.saved, self.there));
    }
}
