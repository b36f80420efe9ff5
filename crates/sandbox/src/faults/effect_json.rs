//! An effect in JSON, where the common effects and each network's own share one namespace.

use std::sync::LazyLock;

use serde::de::VariantAccess;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::merged_enum::{self, MergedEnum, variant_names};
use crate::simulator::OwnEffect;
use crate::{Effect, NetworkEffect};

// `Effect` has `#[serde(remote = "Self")]`. That turns its derived code, which covers the common
// effects, into the inherent functions `Effect::serialize` and `Effect::deserialize` used below.

impl Serialize for Effect {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Network(effect) => effect.serialize(serializer),
            common => Effect::serialize(common, serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Effect {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        merged_enum::deserialize(deserializer)
    }
}

impl MergedEnum for Effect {
    fn names() -> &'static [&'static str] {
        static NAMES: LazyLock<Vec<&str>> =
            LazyLock::new(|| [variant_names(Effect::deserialize), &NetworkEffect::json_names()].concat());
        &NAMES
    }

    fn read<'de, A: VariantAccess<'de>>(name: &'static str, variant: A) -> Result<Self, A::Error> {
        if variant_names(Effect::deserialize).contains(&name) {
            Effect::deserialize(merged_enum::resume(name, variant))
        } else {
            NetworkEffect::read_variant(name, variant).map(Self::Network)
        }
    }
}

/// The names that one network's effects add to the namespace.
pub(crate) fn names<E: OwnEffect>() -> Vec<&'static str> {
    E::JSON_KEY.map_or_else(|| variant_names(E::deserialize).to_vec(), |key| vec![key])
}

/// Reads one network's effect, after `name` was found among its [`names`].
pub(crate) fn read<'de, E: OwnEffect, A: VariantAccess<'de>>(name: &str, variant: A) -> Result<E, A::Error> {
    match E::JSON_KEY {
        Some(_) => variant.newtype_variant(),
        None => E::deserialize(merged_enum::resume(name, variant)),
    }
}

pub(crate) fn write<E: OwnEffect, S: Serializer>(effect: &E, serializer: S) -> Result<S::Ok, S::Error> {
    match E::JSON_KEY {
        Some(key) => serializer.collect_map([(key, effect)]),
        None => effect.serialize(serializer),
    }
}
