//! What the store works out, gathers or writes as a set must look as if each invoice had been written by itself.

mod arrivals;
mod batches;
mod clock;
mod distant;
mod search;
mod shares;

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{InvoiceId, Mode};
use kwit_engine::{Format, IntakeOptions, Submission, TenantScope, Upload};
use kwit_simulation::{SELLER, Setup, World, fa3};
use kwit_store::Location;

const ALL: &TenantScope = &TenantScope::Operator;

/// In real time.
async fn world_at(location: &Location) -> World {
    let mut setup = Setup { location: location.clone(), start: Timestamp::now(), ..Setup::default() };
    setup.config.idle_poll = Duration::from_millis(50);
    World::new(setup).await
}

fn submission(bytes: Vec<u8>, options: IntakeOptions) -> Submission {
    Submission { format: Format::of(&bytes), bytes, options, name: None }
}

/// Hands in `FV/0` and so on, to go as one batch.
async fn upload(world: &World, count: usize) -> Vec<InvoiceId> {
    let (upload, mut ids) = (world.engine.intake(ALL).begin_upload(false), Vec::new());
    let options = IntakeOptions { mode: Some(Mode::Batch), ..IntakeOptions::default() };
    for serials in (0..count).collect::<Vec<_>>().chunks(Upload::CHUNK_INVOICES) {
        let files = serials.iter().map(|serial| fa3(SELLER, &format!("FV/{serial}"), world.today()));
        let checked = upload.check(files.map(|bytes| submission(bytes, options.clone())).collect()).await;
        ids.extend(
            upload.store(checked.unwrap()).await.unwrap().into_iter().map(|it| it.unwrap().invoice.id),
        );
    }
    upload.finish().await.unwrap();
    ids
}

async fn finish(world: &World, ids: &[InvoiceId], with_receipts: bool) {
    let mut watch = world.engine.watch(ids, with_receipts).await.unwrap();
    let all = async {
        while watch.left() > 0 {
            watch.advance().await.unwrap();
        }
    };
    tokio::time::timeout(Duration::from_secs(240), all).await.unwrap();
}
