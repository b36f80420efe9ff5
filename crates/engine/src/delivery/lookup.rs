//! Who can receive what. A directory is asked only when the store has no answer that still holds.

use kwit_core::{
    Channel,
    connector::{Lookup, Participant},
};

use crate::{Engine, Error, Result, quota::Limiter};

impl Engine {
    /// The stored answer. It calls no one.
    pub async fn known_participant(&self, channel: Channel, id: &str) -> Result<Option<Participant>> {
        let subject = subject(&self.directory(channel, id)?.1);
        let stored = self.read(move |_, tx| Ok(tx.cached_response(channel, &subject)?)).await?;
        Ok(stored.and_then(|answer| serde_json::from_slice(&answer).ok()))
    }

    /// Asks the directory, and stores its answer.
    pub async fn look_up(&self, channel: Channel, id: &str) -> Result<Participant> {
        let (directory, id) = self.directory(channel, id)?;
        let quota = Limiter::unleased(self, channel);
        let found = directory.find(&id, &quota, self.now()).await.map_err(Error::LookupFailed)?;
        let answer = serde_json::to_vec(&found).map_err(|_| Error::Internal("an answer is not JSON"))?;
        let until = found.expires_at;
        self.write_unsynced(move |tx| Ok(tx.cache_response(channel, &subject(&id), &answer, until)?)).await?;
        Ok(found)
    }

    /// The channel's directory, and its spelling of `id`.
    fn directory(&self, channel: Channel, id: &str) -> Result<(&dyn Lookup, String)> {
        let found = self.networks.lookups.iter().find(|lookup| lookup.channel() == channel);
        let directory = found.ok_or(Error::NotFound("directory"))?;
        let id = directory.read_id(id).map_err(|message| Error::invalid("invalid-participant", message))?;
        Ok((&**directory, id))
    }
}

fn subject(id: &str) -> String {
    format!("participant {id}")
}
