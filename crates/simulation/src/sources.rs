//! The clock, randomness and wire that a world passes in.

use std::sync::Mutex;

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;
use kwit_core::{Clock, Random};
use kwit_networks::{Wire, WireError};
use kwit_sandbox::{Dropped, Sandbox};
use tokio::time::Instant;

/// Follows the runtime's time, paused or not.
#[derive(Clone, Copy)]
pub(crate) struct RuntimeClock {
    pub start: Timestamp,
    pub started: Instant,
}

impl Clock for RuntimeClock {
    fn now(&self) -> Timestamp {
        self.start + self.started.elapsed()
    }
}

pub(crate) struct Seeded(pub Mutex<fastrand::Rng>);

impl Random for Seeded {
    fn fill(&self, bytes: &mut [u8]) {
        self.0.lock().unwrap().fill(bytes);
    }
}

pub(crate) struct SandboxWire {
    pub sandbox: Sandbox,
    /// Each way.
    pub latency: std::time::Duration,
}

#[async_trait]
impl Wire for SandboxWire {
    async fn exchange(&self, request: http::Request<Bytes>) -> Result<http::Response<Bytes>, WireError> {
        tokio::time::sleep(self.latency).await;
        let reply = self.sandbox.call(request).await;
        tokio::time::sleep(self.latency).await;
        reply.map_err(|dropped| match dropped {
            Dropped::Refused => WireError::Unreachable("connection refused".to_owned()),
            Dropped::Reset => WireError::Broken("connection reset".to_owned()),
        })
    }
}
