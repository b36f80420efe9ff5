//! The stream of events, for those who would rather ask than be called.

use kwit_store::{EventFilter, EventPage, Paging};

use super::Webhooks;
use crate::Result;

impl Webhooks<'_> {
    /// Oldest first. Whoever follows the cursor misses none and meets none twice.
    pub async fn events(self, mut filter: EventFilter, paging: Paging) -> Result<EventPage> {
        filter.client = self.tenant.narrow(filter.client)?;
        self.engine.read(move |_, tx| Ok(tx.events(&filter, &paging)?)).await
    }
}
