//! What every type of the model can do: be read, be written canonically, and describe itself.

use serde_json::{Value, json, value::RawValue};

use super::{Definitions, Members, Properties, Reader};
use crate::model::report::quoted;

/// No list of an invoice is longer. Sums rely on this bound to stay far from overflow.
const MAX_ENTRIES: usize = 10_000;

/// The value of one JSON field.
pub(crate) trait Field: Sized {
    /// `None` means that the fault has been reported.
    fn read(raw: &RawValue, reader: &mut Reader) -> Option<Self>;

    /// What leaving the field out means, or `None` if it is required.
    fn when_absent() -> Option<Self> {
        None
    }

    /// The one spelling of this value. Null when it says no more than leaving it out would, which
    /// is what lets a release add optional fields without changing any invoice's hash.
    fn canonical(&self) -> Value;

    fn schema(definitions: &mut Definitions) -> Value;

    fn is_given(&self) -> bool {
        !self.canonical().is_null()
    }
}

/// A value that is spelled as a JSON string or number.
pub(crate) trait Scalar: Sized + ToString {
    /// Completes "must be ...".
    const EXPECTED: &'static str;

    /// The error completes a sentence that starts with the field's name.
    fn parse(text: &str) -> Result<Self, String>;

    fn describe() -> Value;
}

/// The fields of a JSON object. The invoice's top level holds two such sets.
pub(crate) trait Record: Sized {
    fn take(members: &mut Members<'_>, reader: &mut Reader) -> Option<Self>;

    fn properties(properties: &mut Properties<'_>);
}

impl<T: Scalar> Field for T {
    fn read(raw: &RawValue, reader: &mut Reader) -> Option<Self> {
        let text = reader.scalar(raw, T::EXPECTED)?;
        T::parse(text.trim()).map_err(|fault| reader.fault("json-value", fault)).ok()
    }

    fn canonical(&self) -> Value {
        self.to_string().into()
    }

    fn schema(_: &mut Definitions) -> Value {
        T::describe()
    }
}

impl Field for bool {
    fn read(raw: &RawValue, reader: &mut Reader) -> Option<Self> {
        let value = raw.get().trim_matches('"').to_ascii_lowercase().parse().ok();
        value.or_else(|| reader.wrong_type(raw, "true or false"))
    }

    fn when_absent() -> Option<Self> {
        Some(false)
    }

    fn canonical(&self) -> Value {
        if *self { true.into() } else { Value::Null }
    }

    fn schema(_: &mut Definitions) -> Value {
        json!({"type": "boolean"})
    }
}

impl<T: Field> Field for Option<T> {
    fn read(raw: &RawValue, reader: &mut Reader) -> Option<Self> {
        T::read(raw, reader).map(Some)
    }

    fn when_absent() -> Option<Self> {
        Some(None)
    }

    fn canonical(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::canonical)
    }

    fn schema(definitions: &mut Definitions) -> Value {
        T::schema(definitions)
    }
}

impl<T: Field> Field for Vec<T> {
    fn read(raw: &RawValue, reader: &mut Reader) -> Option<Self> {
        let Ok(entries) = serde_json::from_str::<Vec<&RawValue>>(raw.get()) else {
            return reader.wrong_type(raw, "a list in square brackets");
        };
        if entries.len() > MAX_ENTRIES {
            let fault = format!("has {} entries; the limit is {MAX_ENTRIES}", entries.len());
            reader.fault("json-value", fault);
            return None;
        }
        let read = |(index, raw)| reader.within(index, |reader| T::read(raw, reader));
        // Collected in two steps, so that one bad entry does not hide the next.
        let values: Vec<Option<T>> = entries.into_iter().enumerate().map(read).collect();
        values.into_iter().collect()
    }

    fn when_absent() -> Option<Self> {
        Some(Vec::new())
    }

    fn canonical(&self) -> Value {
        // An object with nothing in it still holds its place in a list.
        let entry = |value: &T| Some(value.canonical()).filter(|v| !v.is_null()).unwrap_or_else(|| json!({}));
        if self.is_empty() { Value::Null } else { self.iter().map(entry).collect() }
    }

    fn schema(definitions: &mut Definitions) -> Value {
        json!({"type": "array", "items": T::schema(definitions)})
    }
}

/// Finds one of a list of words, whatever its case and its spaces or hyphens.
pub(crate) fn word<T: Copy>(text: &str, all: &[T], spelling: fn(T) -> &'static str) -> Result<T, String> {
    let letters = |word: &str| word.replace([' ', '-', '_'], "").to_lowercase();
    let wanted = letters(text);
    all.iter().copied().find(|each| letters(spelling(*each)) == wanted).ok_or_else(|| {
        let words: Vec<_> = all.iter().map(|each| spelling(*each)).collect();
        format!("is {}, which is not one of: {}", quoted(text), words.join(", "))
    })
}

/// Makes fields of enums that were declared with [`kwit_core::words`].
macro_rules! word_fields {
    ($($name:ty),+) => {$(
        impl $crate::model::json::Scalar for $name {
            const EXPECTED: &'static str = "a word in quotes";

            fn parse(text: &str) -> Result<Self, String> {
                $crate::model::json::word(text, Self::ALL, Self::as_str)
            }

            fn describe() -> serde_json::Value {
                let words: Vec<_> = Self::ALL.iter().map(|word| word.as_str()).collect();
                serde_json::json!({"type": "string", "enum": words})
            }
        }
    )+};
}

/// Declares a JSON object. Its doc comments are published as the schema's descriptions.
///
/// An object whose fields may all be left out may itself be left out. `then` names a method that
/// settles spellings which depend on more than one field.
macro_rules! record {
    (
        $(#[doc = $about:literal])+
        struct $name:ident { $($(#[doc = $doc:literal])+ $field:ident: $type:ty,)+ }
        $(then $tidy:ident)?
    ) => {
        $(#[doc = $about])+
        #[derive(Debug, Clone, PartialEq, Eq)]
        pub(crate) struct $name {
            $($(#[doc = $doc])+ pub(crate) $field: $type,)+
        }

        const _: () = {
            use serde_json::{Map, Value, value::RawValue};
            use $crate::model::json::{Definitions, Field, Members, Properties, Reader, Record};

            impl Record for $name {
                fn take(members: &mut Members<'_>, reader: &mut Reader) -> Option<Self> {
                    $(let $field = members.take(stringify!($field).trim_start_matches("r#"), reader);)+
                    Some(Self { $($field: $field?,)+ }$(.$tidy())?)
                }

                fn properties(properties: &mut Properties<'_>) {
                    $(properties.add::<$type>(stringify!($field).trim_start_matches("r#"), concat!($($doc),+));)+
                }
            }

            impl Field for $name {
                fn read(raw: &RawValue, reader: &mut Reader) -> Option<Self> {
                    reader.object(raw, Self::take)
                }

                fn when_absent() -> Option<Self> {
                    Some(Self { $($field: Field::when_absent()?,)+ })
                }

                fn canonical(&self) -> Value {
                    let given: Map<_, _> = [$((stringify!($field), self.$field.canonical()),)+]
                        .into_iter()
                        .filter(|(_, value)| !value.is_null())
                        .map(|(name, value)| (name.trim_start_matches("r#").to_owned(), value))
                        .collect();
                    if given.is_empty() { Value::Null } else { given.into() }
                }

                fn schema(definitions: &mut Definitions) -> Value {
                    definitions.refer(stringify!($name), concat!($($about),+), Self::properties)
                }
            }
        };
    };
}
