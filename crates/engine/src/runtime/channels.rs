//! What the connectors say about their channels.

use kwit_core::{Channel, connector::InboxRole, deadline::Calendar, spec::ChannelSpec};

use crate::{Engine, Result};

impl Engine {
    /// The description of every channel that this engine delivers through.
    pub fn specs(&self) -> impl Iterator<Item = &'static ChannelSpec> {
        self.networks.connectors.iter().map(|connector| connector.spec())
    }

    pub fn spec(&self, channel: Channel) -> Result<&'static ChannelSpec> {
        Ok(self.connector(channel)?.spec())
    }

    /// Those that a credential of the channel can fetch invoices in.
    pub fn sync_roles_of(&self, channel: Channel) -> &'static [InboxRole] {
        self.connector(channel).map_or(&[], |connector| connector.inbox().roles())
    }

    /// The channel's business days, with the operator's extra holidays. `None` if it has no deadline.
    pub fn calendar(&self, channel: Channel) -> Option<Calendar<'_>> {
        let extra_holidays = self.config.extra_holidays.get(&channel).map_or(&[][..], Vec::as_slice);
        Calendar::new(self.spec(channel).ok()?, extra_holidays)
    }
}
