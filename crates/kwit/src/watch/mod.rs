//! Watched folders: `kwit serve` takes invoices from them, and puts the results back.
//!
//! A round locks the folder, and then:
//!
//! 1. `arrivals` finds the files that have stopped changing and are `whole`.
//! 2. `sweep`, now and then, sees what people have done about refused files.
//! 3. `claims` moves each file out of the program's reach, and `take` hands it in and puts it in its place.
//! 4. `results` writes what has become of the invoices.
//!
//! Every step is a rename or a transaction, and can be repeated, so a round may be cut off anywhere.

mod arrivals;
mod claims;
mod dir;
mod entries;
mod layout;
mod names;
mod reasons;
mod results;
mod sweep;
mod take;
mod trouble;
mod watcher;
mod whole;

use std::io;

use anyhow::Result;
use kwit_engine::{ConnectionShare, Engine, Error, TenantScope};
use tokio::{runtime::Handle, sync::oneshot};
use tokio_util::sync::CancellationToken;

pub use self::layout::inspect;
use self::watcher::Watcher;
use crate::{
    exit::usage,
    settings::{Watch, overlap},
};

/// Refuses settings that cannot work. A folder that is not there is no such fault, since it may be mounted later.
pub async fn prepare(engine: &Engine, watches: &[Watch]) -> Result<()> {
    if let Some(fault) = faults_in_settings(engine, watches).await?.into_iter().next() {
        return Err(usage(fault));
    }
    Ok(engine.forget_mistaken_folders(watches.iter().map(Watch::shown_path).collect()).await?)
}

/// What only the store and the file system can show.
pub async fn faults_in_settings(engine: &Engine, watches: &[Watch]) -> Result<Vec<String>> {
    let real_paths = watches.iter().filter_map(|it| Some((it.path.canonicalize().ok()?, it)));
    let mut faults = Vec::from_iter(overlap(real_paths));
    for watch in watches {
        let (path, client) = (watch.shown_path(), watch.client());
        match engine.clients(&TenantScope::Operator).get(client.clone()).await {
            Err(Error::NotFound(_)) => faults.push(format!(
                "the watched folder {path} is for the client `{client}`, and there is none of that name. Create it with \
                 `kwit clients create {client}`, or mend `[[watch]]`"
            )),
            found => drop(found?),
        }
        let labels = kwit_engine::faults_in_options(&watch.options);
        faults.extend(labels.into_iter().map(|it| format!("the watched folder {path}: {}", it.message)));
    }
    Ok(faults)
}

/// Watches one folder until `stop`. It has a thread of its own, so a share that hangs holds up nothing else.
pub async fn run(engine: Engine, watch: Watch, stop: CancellationToken) -> io::Result<()> {
    let (runtime, (done, ended)) = (Handle::current(), oneshot::channel());
    std::thread::Builder::new().name("watch".to_owned()).spawn(move || {
        let share = ConnectionShare::Intake(watch.options.client.clone());
        runtime.block_on(stop.run_until_cancelled(share.apply(Watcher::new(engine, watch).run())));
        let _ = done.send(());
    })?;
    ended.await.map_err(|_| io::Error::other("the watcher of a folder has failed"))
}
