//! The keychain port.

use std::time::Duration;

use async_trait::async_trait;
use kwit_core::{
    Sha256,
    connector::{Halt, Keychain, KeychainLock, Keys},
    waits::{after, after_fault},
};

use super::AccountPorts;
use crate::{Error, Result, quota::longest_call};

/// A renewal is one call, so the lock is usually free again at once.
const LOOK_AGAIN: Duration = Duration::from_millis(250);

/// Rotated tokens exist nowhere else, so a failing store is tried for some minutes.
const SAVE_TRIES: u32 = 10;

impl AccountPorts {
    fn keychain_name(&self) -> Result<Sha256> {
        let connector = self.limiter.engine.connector(self.limiter.channel)?;
        connector.keychain_name(&self.login.material).ok_or(Error::Internal("the credential has no keychain"))
    }
}

#[async_trait]
impl Keychain for AccountPorts {
    async fn keys(&self) -> Result<Option<Keys>, Halt> {
        let name = self.keychain_name()?;
        Ok(self.limiter.engine.read(move |_, tx| Ok(tx.keychain(name)?)).await?)
    }

    async fn lock(&self) -> Result<KeychainLock, Halt> {
        let (engine, name) = (&self.limiter.engine, self.keychain_name()?);
        let lock = engine.write(move |engine, tx| Ok(tx.lock_keychain(name, longest_call(&engine.config))?));
        lock.await?.ok_or_else(|| Halt::WaitUntil(after(engine.now(), LOOK_AGAIN)))
    }

    async fn unlock(&self, lock: KeychainLock, keys: Option<Keys>) -> Result<(), Halt> {
        let (engine, name) = (&self.limiter.engine, self.keychain_name()?);
        let mut tries = 0;
        loop {
            let saved = keys.clone();
            tries += 1;
            match engine.write(move |_, tx| Ok(tx.unlock_keychain(name, lock.number, saved.as_ref())?)).await
            {
                Err(error) if keys.is_some() && tries < SAVE_TRIES => {
                    tracing::warn!(%error, "new tokens could not be stored yet");
                    tokio::time::sleep(after_fault(tries, 0.0)).await;
                }
                done => return Ok(done?),
            }
        }
    }
}
