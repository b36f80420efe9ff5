//! The stream of events, for those who would rather ask than be called.

use kwit_store::{EventFilter, EventPage, Paging};

use crate::{Engine, Reach, Result};

impl Engine {
    /// Oldest first. Whoever follows the cursor misses none and meets none twice.
    pub async fn events(&self, reach: &Reach, mut filter: EventFilter, paging: Paging) -> Result<EventPage> {
        filter.client = reach.narrow(filter.client)?;
        self.read(move |_, tx| Ok(tx.events(&filter, &paging)?)).await
    }
}
