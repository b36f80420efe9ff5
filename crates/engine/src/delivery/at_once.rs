//! A connector's call that a person is waiting for. No later turn would repeat it.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{connector::Halt, waits::between};

use crate::Engine;

impl Engine {
    /// Repeats `call` after each wait that ends before `deadline`, and pauses for at least `shortest`.
    pub(crate) async fn sit_out_waits<T, F: Future<Output = Result<T, Halt>>>(
        &self,
        deadline: Timestamp,
        shortest: Duration,
        call: impl Fn() -> F,
    ) -> Result<T, Halt> {
        loop {
            match call().await {
                Err(Halt::WaitUntil(until)) if until.max(self.now()) < deadline => {
                    tokio::time::sleep(between(self.now(), until).max(shortest)).await;
                }
                result => return result,
            }
        }
    }
}
