//! What the connectors say about their channels.

use kwit_core::{Channel, deadline::Calendar, spec::ChannelSpec};

use crate::{Engine, Result};

impl Engine {
    /// The description of every channel that this engine delivers through.
    pub fn specs(&self) -> impl Iterator<Item = &'static ChannelSpec> {
        self.networks.connectors.iter().map(|connector| connector.spec())
    }

    pub fn spec(&self, channel: Channel) -> Result<&'static ChannelSpec> {
        Ok(self.connector(channel)?.spec())
    }

    /// Whether received invoices can be fetched from the channel.
    pub fn has_inbox(&self, channel: Channel) -> bool {
        self.connector(channel).is_ok_and(|connector| connector.inbox().is_some())
    }

    /// The channel's business days, with the operator's extra holidays. `None` if it has no deadline.
    pub fn calendar(&self, channel: Channel) -> Option<Calendar<'_>> {
        let extra_holidays = self.config.extra_holidays.get(&channel).map_or(&[][..], Vec::as_slice);
        Calendar::new(self.spec(channel).ok()?, extra_holidays)
    }
}
