//! The seats for work that keeps a core busy: checking and writing documents, drawing PDFs, packing
//! exports and opening keys.

use std::time::Duration;

use bytes::Bytes;
use kwit_core::ClientId;
use kwit_documents::is_pdf;
use kwit_store::Tx;

use super::{BySize, FairSemaphore, offload};
use crate::{Engine, Error, Result, TenantScope};

/// A dry run waits this long for a validator before it is told to come back.
const DRY_RUN_PATIENCE: Duration = Duration::from_millis(250);

pub(crate) struct Validators {
    seats: BySize<TenantScope>,
    /// Fewer than the store has readers, so that short reads always find one.
    long_reads: FairSemaphore<TenantScope>,
}

/// Whose work it is, and how many bytes it goes through.
#[derive(Clone)]
pub(crate) struct Work {
    pub of: TenantScope,
    pub bytes: usize,
}

/// What to do when no validator is free.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum WhenBusy {
    Wait,
    Refuse,
}

impl Work {
    /// A PDF may unpack to any size.
    pub fn on_files<'a>(of: TenantScope, files: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let size = |file: &[u8]| if is_pdf(file) { usize::MAX } else { file.len() };
        Self { of, bytes: files.into_iter().map(size).fold(0, usize::saturating_add) }
    }

    /// Work that may take long, whatever the size of its input.
    pub fn long(of: TenantScope) -> Self {
        Self { of, bytes: usize::MAX }
    }
}

impl Default for Validators {
    /// A lone client has every core, and one more seat is left for the others.
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            seats: BySize { small: FairSemaphore::new(cores, 1), large: FairSemaphore::new(cores, 1) },
            long_reads: FairSemaphore::new(1, 1),
        }
    }
}

impl Engine {
    pub(crate) async fn on_validator<T: Send + 'static>(
        &self,
        work: Work,
        when_busy: WhenBusy,
        run: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        let seat = self.validators.seats.for_bytes(work.bytes).acquire(work.of, 1);
        let seat = match when_busy {
            WhenBusy::Wait => seat.await,
            WhenBusy::Refuse => {
                tokio::time::timeout(DRY_RUN_PATIENCE, seat).await.map_err(|_| Error::Busy)?
            }
        };
        // The seat moves into the work, which runs on even if the caller hangs up.
        offload(move || (run(), drop(seat)).0).await
    }

    /// Work on one of a client's files, which waits for its seat.
    pub(crate) async fn on_file<T: Send + 'static>(
        &self,
        client: &ClientId,
        file: Bytes,
        run: impl FnOnce(&[u8]) -> T + Send + 'static,
    ) -> Result<T> {
        let work = Work::on_files(TenantScope::Client(client.clone()), [&file[..]]);
        self.on_validator(work, WhenBusy::Wait, move || run(&file)).await
    }

    /// A read that may parse large documents or go through many rows.
    pub(crate) async fn long_read<T: Send + 'static>(
        &self,
        of: TenantScope,
        run: impl FnOnce(&Engine, &mut Tx<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let read = async {
            let seat = self.validators.long_reads.acquire(of, 1).await;
            self.read(move |engine, tx| (run(engine, tx), drop(seat)).0).await
        };
        self.store.in_time(read).await
    }
}
