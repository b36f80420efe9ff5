//! Keeps long computations off the threads that serve calls.

use kwit_core::connector::Halt;
use tokio::runtime::{Handle, RuntimeFlavor};

/// Runs `work` on a blocking thread. On a single-threaded runtime it runs in place, since another
/// thread would make a simulation's order of events differ from run to run.
pub(crate) async fn offload<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Halt> {
    if Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread {
        return Ok(work());
    }
    tokio::task::spawn_blocking(work).await.map_err(|_| Halt::Interrupted)
}
