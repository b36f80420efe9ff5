//! Reads several enums from JSON as if they were one.
//!
//! Routes and effects are declared by each network, but a fault names them in one flat namespace.
//! Serde's `untagged` would accept the same input, but on a mistake it says only that no variant
//! matched. This keeps the usual errors, which name the wrong field or list the valid names.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::EnumAccessDeserializer;
use serde::de::{DeserializeSeed, EnumAccess, Error, IntoDeserializer, VariantAccess, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};

/// A type whose variants in JSON come from several places.
pub(crate) trait MergedEnum: Sized {
    fn names() -> &'static [&'static str];

    /// Reads the rest of the variant `name`, which is one of [`MergedEnum::names`].
    fn read<'de, A: VariantAccess<'de>>(name: &'static str, variant: A) -> Result<Self, A::Error>;
}

pub(crate) fn deserialize<'de, T: MergedEnum, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    deserializer.deserialize_enum(std::any::type_name::<T>(), T::names(), EnumVisitor(PhantomData))
}

/// The names in JSON of an enum's variants. `deserialize` is the enum's derived function.
pub(crate) fn variant_names<T>(deserialize: fn(NameProbe) -> Result<T, Names>) -> &'static [&'static str] {
    deserialize(NameProbe).err().map_or(&[], |names| names.0)
}

/// Lets an enum's derived `deserialize` take over after the variant's name has been read.
pub(crate) fn resume<'de, A: VariantAccess<'de>>(
    name: &str,
    variant: A,
) -> impl Deserializer<'de, Error = A::Error> {
    EnumAccessDeserializer::new(NamedVariant { name, variant })
}

struct EnumVisitor<T>(PhantomData<T>);

impl<'de, T: MergedEnum> Visitor<'de> for EnumVisitor<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an enum")
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<T, A::Error> {
        let (name, variant) = access.variant_seed(OneOf(T::names()))?;
        T::read(name, variant)
    }
}

/// Reads a variant's name, and refuses one that is not listed.
struct OneOf(&'static [&'static str]);

impl<'de> DeserializeSeed<'de> for OneOf {
    type Value = &'static str;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for OneOf {
    type Value = &'static str;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("variant identifier")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Self::Value, E> {
        self.0.iter().copied().find(|known| *known == name).ok_or_else(|| E::unknown_variant(name, self.0))
    }
}

struct NamedVariant<'a, A> {
    name: &'a str,
    variant: A,
}

impl<'de, A: VariantAccess<'de>> EnumAccess<'de> for NamedVariant<'_, A> {
    type Error = A::Error;
    type Variant = A;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, A), A::Error> {
        Ok((seed.deserialize(self.name.into_deserializer())?, self.variant))
    }
}

/// A derived `deserialize` tells its deserializer the names of the variants. This deserializer
/// reads nothing, and fails with those names as its error.
pub(crate) struct NameProbe;

#[derive(Debug, thiserror::Error)]
#[error("the variants are {0:?}")]
pub(crate) struct Names(&'static [&'static str]);

impl Error for Names {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self(&[])
    }
}

impl<'de> Deserializer<'de> for NameProbe {
    type Error = Names;

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        _: V,
    ) -> Result<V::Value, Names> {
        Err(Names(names))
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Names> {
        Err(Names(&[]))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::MergedEnum;
    use crate::{Effect, Network, Route};

    #[test]
    fn no_two_networks_use_the_same_name() {
        for names in [Network::names(), Route::names(), Effect::names()] {
            let mut seen = BTreeSet::new();
            let repeated: Vec<_> = names.iter().filter(|name| !seen.insert(*name)).collect();
            assert!(!names.is_empty() && repeated.is_empty(), "{repeated:?}");
        }
    }
}
