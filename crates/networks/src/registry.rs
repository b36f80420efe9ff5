//! How a network is registered, and how the registered networks are turned into connectors.

use std::{any::Any, sync::Arc};

use kwit_core::{
    Environment,
    connector::{Connector, Lookup, OutageFeed},
    mail::Mailer,
    spec::ChannelSpec,
};

use crate::{Dial, MailSettings, NETWORKS, SettingsReader, Transport};

/// A network's entry in [`NETWORKS`].
pub(crate) struct Network {
    /// One for each of its channels.
    pub specs: &'static [&'static ChannelSpec],
    pub read_settings: fn(&mut SettingsReader<'_>) -> Result<AnySettings, String>,
}

type AnySettings = Arc<dyn Connect>;

/// A network's settings, from which its connectors are made.
pub(crate) trait Connect: Any + Send + Sync {
    /// Adds a connector for each of the network's channels, and any lookup or outage feed.
    fn connect(&self, links: &Links<'_>, mail: &MailSettings, connections: &mut Connections);
}

/// The ways in which connectors reach the outside.
pub struct Links<'a> {
    pub environment: Environment,
    /// For the addresses that the operator has chosen.
    pub transport: Transport,
    /// For addresses that come from a directory. Outside the sandbox it must call public hosts only.
    pub guarded: Transport,
    /// Makes the way to reach mail relays. Its argument says whether private addresses are allowed.
    pub dial: &'a dyn Fn(bool) -> Arc<dyn Dial>,
}

/// What the engine is given of all networks.
pub struct Connections {
    pub connectors: Vec<Arc<dyn Connector>>,
    pub lookups: Vec<Arc<dyn Lookup>>,
    pub outage_feeds: Vec<Arc<dyn OutageFeed>>,
    pub mailer: Arc<dyn Mailer>,
}

/// The description of every channel, in the order of registration.
pub fn specs() -> impl Iterator<Item = &'static ChannelSpec> {
    NETWORKS.iter().flat_map(|network| network.specs).copied()
}

/// The settings of every network, and of mail.
#[derive(Clone)]
pub struct NetworkSettings {
    networks: Vec<AnySettings>,
    pub mail: MailSettings,
}

impl NetworkSettings {
    /// The error names the setting that is wrong.
    pub fn read(reader: &mut SettingsReader<'_>) -> Result<Self, String> {
        let networks =
            NETWORKS.iter().map(|network| (network.read_settings)(reader)).collect::<Result<_, _>>()?;
        Ok(Self { networks, mail: MailSettings::read(reader)? })
    }

    pub fn connect(&self, links: &Links<'_>) -> Connections {
        let (connectors, lookups, outage_feeds) = Default::default();
        let mut connections =
            Connections { connectors, lookups, outage_feeds, mailer: self.mail.mailer(links) };
        self.networks.iter().for_each(|network| network.connect(links, &self.mail, &mut connections));
        connections
    }

    /// One network's settings, found by their type. Panics if `T` belongs to no network.
    pub fn get<T: Any>(&self) -> &T {
        let found = self.networks.iter().find_map(|network| (&**network as &dyn Any).downcast_ref());
        found.expect("the type is the settings of a registered network")
    }

    /// As [`Self::get`], for changing them.
    #[expect(private_bounds, reason = "only this crate's networks have settings here")]
    pub fn get_mut<T: Connect + Clone>(&mut self) -> &mut T {
        // Clones share their settings, so this one first takes a copy of its own.
        let copy = Arc::new(self.get::<T>().clone());
        let found = self.networks.iter_mut().find(|network| (&***network as &dyn Any).is::<T>()).and_then(
            |network| {
                *network = copy;
                (Arc::get_mut(network)? as &mut dyn Any).downcast_mut()
            },
        );
        found.expect("the type is the settings of a registered network")
    }
}
