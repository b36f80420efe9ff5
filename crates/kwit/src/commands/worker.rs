//! Working on the store like any other node, until what a command has asked for is done.

use std::time::Duration;

use anyhow::Result;
use indicatif::ProgressBar;
use kwit_engine::{Engine, Role};
use tokio_util::sync::CancellationToken;

const LOOK_EVERY: Duration = Duration::from_millis(100);

pub async fn work_while(
    engine: &Engine,
    (doing, timeout): (&'static str, Duration),
    stop: &CancellationToken,
    is_awaited: impl AsyncFn() -> Result<bool>,
) -> Result<()> {
    let (worker, done) = (engine.clone(), stop.child_token());
    let worker_stop = done.clone();
    let working = tokio::spawn(async move { worker.deliver(Role::OneShot, &worker_stop).await });
    let progress = ProgressBar::new_spinner().with_message(doing);
    let watching = async {
        // The worker logs a store that is down, and carries on when it is back.
        while is_awaited().await.unwrap_or(true) {
            progress.tick();
            tokio::time::sleep(LOOK_EVERY).await;
        }
    };
    let _ = tokio::time::timeout(timeout, stop.run_until_cancelled(watching)).await;
    done.cancel();
    progress.finish_and_clear();
    Ok(working.await?)
}
