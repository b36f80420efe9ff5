//! State that belongs to a login and not to an account, such as tokens that rotate.

use async_trait::async_trait;
use jiff::Timestamp;

use super::Halt;
use crate::Secret;

/// What a login has become since its credential was uploaded.
#[derive(Debug, Clone)]
pub struct Keys {
    /// Grows with each rotation. Keys never give way to an earlier generation, so a holder that
    /// was frozen past its lock can still save what it was given, and can undo nothing.
    pub generation: u32,
    /// Opaque to the engine, and encrypted at rest.
    pub state: Secret<Vec<u8>>,
    /// When a person would have to log in again. Every credential on the keychain shows it.
    pub expires_at: Timestamp,
}

/// The sole right to renew a login, for as long as one call can take.
#[derive(Debug)]
pub struct KeychainLock {
    pub number: i64,
    /// As they were when the lock was taken.
    pub keys: Option<Keys>,
}

/// Shared by every account, node and trial whose credential has the same
/// [`keychain_name`](super::Connector::keychain_name). It needs no lease, and a trial's saves are
/// as durable as a worker's, even if the credential is then not stored.
#[async_trait]
pub trait Keychain: Send + Sync {
    async fn keys(&self) -> Result<Option<Keys>, Halt>;

    /// [`Halt::WaitUntil`] while another holds it.
    async fn lock(&self) -> Result<KeychainLock, Halt>;

    /// Saves `keys`, if any, and gives the lock back.
    async fn unlock(&self, lock: KeychainLock, keys: Option<Keys>) -> Result<(), Halt>;
}
