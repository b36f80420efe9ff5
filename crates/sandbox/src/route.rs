//! How a fault names a network or a route. The `Route` enum itself is built in `registry`.

use std::sync::LazyLock;

use serde::de::VariantAccess;
use serde::{Deserialize, Deserializer, Serialize};

use crate::Route;
use crate::merged_enum::{self, MergedEnum};
use crate::networks::NETWORKS;

/// One of the simulated networks, by its name in JSON. Each network's folder adds a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Network(pub(crate) &'static str);

impl MergedEnum for Network {
    fn names() -> &'static [&'static str] {
        static NAMES: LazyLock<Vec<&str>> =
            LazyLock::new(|| NETWORKS.concat().iter().map(|network| network.0).collect());
        &NAMES
    }

    fn read<'de, A: VariantAccess<'de>>(name: &'static str, variant: A) -> Result<Self, A::Error> {
        variant.unit_variant().map(|()| Self(name))
    }
}

impl<'de> Deserialize<'de> for Network {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        merged_enum::deserialize(deserializer)
    }
}

impl MergedEnum for Route {
    fn names() -> &'static [&'static str] {
        static NAMES: LazyLock<Vec<&str>> = LazyLock::new(Route::json_names);
        &NAMES
    }

    fn read<'de, A: VariantAccess<'de>>(name: &'static str, variant: A) -> Result<Self, A::Error> {
        Self::read_variant(name, variant)
    }
}

impl<'de> Deserialize<'de> for Route {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        merged_enum::deserialize(deserializer)
    }
}
