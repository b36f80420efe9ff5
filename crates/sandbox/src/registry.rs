//! Builds the types that span all networks from the list in `networks/mod.rs`.

/// Takes one line for each network:
///
/// ```text
/// module::Simulator { routes: OwnRoute, effects: OwnEffect, ledger: field of LedgerRow }
/// ```
///
/// `effects` and `ledger` may be left out. `field` names the network's list in the ledger. The
/// macro defines `Route`, `NetworkEffect`, `Ledger` and `simulators()`.
macro_rules! register {
    ($(
        $module:ident::$name:ident {
            routes: $route:ident $(, effects: $effect:ident)? $(, ledger: $list:ident of $row:ident)?
        }
    )*) => {
        use serde::de::VariantAccess;
        use serde::{Deserialize, Serialize, Serializer};

        use $crate::error::Result;
        use $crate::faults::effect_json;
        use $crate::merged_enum;
        use $crate::simulator::{LedgerRow, OwnEffect, OwnRoute, Simulator};
        use $crate::store::Tx;
        use $crate::{Call, Effect, EffectType, Network};

        $(pub use $module::*;)*

        pub(crate) fn simulators() -> Vec<Box<dyn Simulator>> {
            vec![$(Box::<$module::$name>::default()),*]
        }

        pub(crate) const NETWORKS: &[&[Network]] = &[$($route::NETWORKS),*];

        /// An operation of any network, as faults select it and the ledger names it. A network's
        /// own route converts into it, and can be compared with it.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        #[serde(untagged)]
        pub enum Route {
            $($name($route)),*
        }

        impl Route {
            pub fn network(self) -> Network {
                match self { $(Self::$name(route) => route.network()),* }
            }

            /// Whether it hands a document over, or opens, fills or closes a session.
            pub fn is_write(self) -> bool {
                match self { $(Self::$name(route) => route.is_write()),* }
            }

            pub(crate) fn is_outage_feed(self) -> bool {
                match self { $(Self::$name(route) => route.is_outage_feed()),* }
            }

            pub(crate) fn json_names() -> Vec<&'static str> {
                [$(merged_enum::variant_names($route::deserialize)),*].concat()
            }

            pub(crate) fn read_variant<'de, A: VariantAccess<'de>>(name: &str, variant: A) -> Result<Self, A::Error> {
                $(if merged_enum::variant_names($route::deserialize).contains(&name) {
                    return $route::deserialize(merged_enum::resume(name, variant)).map(Self::$name);
                })*
                Err(serde::de::Error::unknown_variant(name, &[]))
            }
        }

        impl std::fmt::Debug for Route {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                match self { $(Self::$name(route) => route.fmt(formatter)),* }
            }
        }

        $(
            impl From<$route> for Route {
                fn from(route: $route) -> Self {
                    Self::$name(route)
                }
            }

            impl PartialEq<$route> for Route {
                fn eq(&self, route: &$route) -> bool {
                    *self == Self::$name(*route)
                }
            }
        )*

        /// An effect that only one network has. Each network's own enum converts into [`Effect`].
        #[derive(Clone, Debug, PartialEq)]
        pub enum NetworkEffect {
            $($($name($effect),)?)*
        }

        impl NetworkEffect {
            pub(crate) fn validation_error(&self) -> Option<&'static str> {
                match self { $($(Self::$name(effect) => $effect::validation_error(effect),)?)* }
            }

            pub(crate) fn applies_to_every_call(&self) -> bool {
                match self { $($(Self::$name(effect) => $effect::applies_to_every_call(effect),)?)* }
            }

            pub(crate) fn json_names() -> Vec<&'static str> {
                [$($(effect_json::names::<$effect>(),)?)*].concat()
            }

            pub(crate) fn read_variant<'de, A: VariantAccess<'de>>(name: &str, variant: A) -> Result<Self, A::Error> {
                $($(if effect_json::names::<$effect>().contains(&name) {
                    return effect_json::read(name, variant).map(Self::$name);
                })?)*
                Err(serde::de::Error::unknown_variant(name, &[]))
            }
        }

        impl Serialize for NetworkEffect {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match self { $($(Self::$name(effect) => effect_json::write::<$effect, S>(effect, serializer),)?)* }
            }
        }

        $($(
            impl From<$effect> for Effect {
                fn from(effect: $effect) -> Self {
                    Self::Network(NetworkEffect::$name(effect))
                }
            }

            impl EffectType for $effect {
                fn of(effect: &Effect) -> Option<&Self> {
                    match effect {
                        Effect::Network(NetworkEffect::$name(effect)) => Some(effect),
                        _ => None,
                    }
                }
            }
        )?)*

        /// Every call, and for each network the documents that it took in. Each list is in the
        /// order in which things happened.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub struct Ledger {
            $($(pub $list: Vec<$row>,)?)*
            pub calls: Vec<Call>,
        }

        impl Ledger {
            pub(crate) fn read(tx: &Tx) -> Result<Self> {
                Ok(Self { $($($list: $row::read_all(tx)?,)?)* calls: $crate::ledger::calls(tx)? })
            }

            /// The [`LedgerRow::count`] of each network.
            pub(crate) fn count_documents(tx: &Tx) -> Result<Vec<(u32, u32)>> {
                Ok(vec![$($($row::count(tx)?,)?)*])
            }
        }
    };
}

pub(crate) use register;
