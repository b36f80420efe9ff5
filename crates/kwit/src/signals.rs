//! Stopping on Ctrl-C or SIGTERM.

use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::{exit::Exit, output::note};

/// Cancelled by the first signal, so that the calls under way can finish. A second one ends the
/// process at once, which loses nothing but leaves those calls to be reconciled.
pub fn stop_token() -> std::io::Result<CancellationToken> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let stop = CancellationToken::new();
    let stopping = stop.clone();
    tokio::spawn(async move {
        let mut next = async || {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
        };
        next().await;
        tracing::info!("stopping once the calls under way have finished");
        stopping.cancel();
        next().await;
        exit_at_once();
    });
    Ok(stop)
}

/// Ends the process `limit` from now, whatever it is waiting for. That is as safe as a second signal.
pub fn exit_after(limit: Duration) {
    // On a thread of its own, since the runtime waits for the store's connections as it shuts down.
    std::thread::spawn(move || {
        std::thread::sleep(limit);
        exit_at_once();
    });
}

fn exit_at_once() {
    note("kwit: stopped at once; the next run asks the network about any call that was cut off");
    std::process::exit(Exit::UnderWay as i32);
}
