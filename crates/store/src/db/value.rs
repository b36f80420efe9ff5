//! The three kinds of column that the schema uses, and how Rust's types map to them.

use std::borrow::Cow;

use jiff::Timestamp;
use kwit_core::{Sha256, TaxId};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Error, Result};

#[derive(Debug, Clone)]
pub(crate) enum Value<'a> {
    Null,
    Int(i64),
    Text(Cow<'a, str>),
    Bytes(Cow<'a, [u8]>),
    /// Only ever a parameter.
    List(Vec<Value<'static>>),
}

impl Value<'_> {
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Int(number) => Value::Int(number),
            Self::Text(text) => Value::Text(text.into_owned().into()),
            Self::Bytes(bytes) => Value::Bytes(bytes.into_owned().into()),
            Self::List(values) => Value::List(values),
        }
    }

    /// About how many bytes it takes.
    pub fn size(&self) -> usize {
        match self {
            Self::Null | Self::Int(_) => 8,
            Self::Text(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            Self::List(values) => values.iter().map(Value::size).sum(),
        }
    }
}

/// A result row, read from left to right.
pub(crate) struct Row<'a> {
    cells: &'a dyn Fn(usize) -> Option<Value<'a>>,
    at: usize,
}

impl<'a> Row<'a> {
    pub fn new(cells: &'a dyn Fn(usize) -> Option<Value<'a>>) -> Self {
        Self { cells, at: 0 }
    }

    /// The next column.
    pub fn take<T: FromValue>(&mut self) -> Result<T> {
        self.at += 1;
        (self.cells)(self.at - 1).and_then(T::from_value).ok_or(Error::Corrupt(std::any::type_name::<T>()))
    }

    /// The next column, whatever it holds.
    pub fn value(&mut self) -> Result<Value<'a>> {
        self.at += 1;
        (self.cells)(self.at - 1).ok_or(Error::Corrupt("a column"))
    }

    /// The next column, which holds JSON or is null.
    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.take::<Json<T>>().map(|json| json.0)
    }
}

pub(crate) trait ToValue {
    fn to_value(&self) -> Value<'_>;
}

pub(crate) trait FromValue: Sized {
    fn from_value(value: Value<'_>) -> Option<Self>;
}

impl<T: ToValue + ?Sized> ToValue for &T {
    fn to_value(&self) -> Value<'_> {
        (**self).to_value()
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::to_value)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value<'_>) -> Option<Self> {
        match value {
            Value::Null => Some(None),
            value => T::from_value(value).map(Some),
        }
    }
}

macro_rules! stored_as_int {
    ($($name:ty),+) => {$(
        impl ToValue for $name {
            fn to_value(&self) -> Value<'_> {
                Value::Int((*self).try_into().unwrap_or(i64::MAX))
            }
        }

        impl FromValue for $name {
            fn from_value(value: Value<'_>) -> Option<Self> {
                match value {
                    Value::Int(number) => number.try_into().ok(),
                    _ => None,
                }
            }
        }
    )+};
}

stored_as_int!(i64, u32, u64, usize);

impl ToValue for bool {
    fn to_value(&self) -> Value<'_> {
        Value::Int((*self).into())
    }
}

impl FromValue for bool {
    fn from_value(value: Value<'_>) -> Option<Self> {
        i64::from_value(value).map(|flag| flag != 0)
    }
}

impl ToValue for Timestamp {
    fn to_value(&self) -> Value<'_> {
        // Rounded up, so that nothing comes due before the instant that was asked for.
        let micros = self.as_microsecond() + i64::from(self.subsec_nanosecond() % 1000 > 0);
        Value::Int(micros.min(Timestamp::MAX.as_second() * 1_000_000))
    }
}

impl FromValue for Timestamp {
    fn from_value(value: Value<'_>) -> Option<Self> {
        Timestamp::from_microsecond(i64::from_value(value)?).ok()
    }
}

impl ToValue for str {
    fn to_value(&self) -> Value<'_> {
        // PostgreSQL's text cannot hold NUL. Intake refuses it, so this meets only search terms
        // and networks' words.
        Value::Text(if self.contains('\0') { self.replace('\0', "\u{fffd}").into() } else { self.into() })
    }
}

impl ToValue for String {
    fn to_value(&self) -> Value<'_> {
        self.as_str().to_value()
    }
}

impl FromValue for String {
    fn from_value(value: Value<'_>) -> Option<Self> {
        value.as_text().map(str::to_owned)
    }
}

impl ToValue for TaxId {
    fn to_value(&self) -> Value<'_> {
        self.as_str().to_value()
    }
}

impl FromValue for TaxId {
    fn from_value(value: Value<'_>) -> Option<Self> {
        value.as_text().map(TaxId::new)
    }
}

impl ToValue for [u8] {
    fn to_value(&self) -> Value<'_> {
        Value::Bytes(self.into())
    }
}

impl ToValue for Vec<u8> {
    fn to_value(&self) -> Value<'_> {
        self.as_slice().to_value()
    }
}

impl FromValue for Vec<u8> {
    fn from_value(value: Value<'_>) -> Option<Self> {
        match value {
            Value::Bytes(bytes) => Some(bytes.into_owned()),
            _ => None,
        }
    }
}

impl ToValue for Sha256 {
    fn to_value(&self) -> Value<'_> {
        self.0.as_slice().to_value()
    }
}

impl FromValue for Sha256 {
    fn from_value(value: Value<'_>) -> Option<Self> {
        match value {
            Value::Bytes(bytes) => bytes.as_ref().try_into().ok().map(Self),
            _ => None,
        }
    }
}

/// Stored as JSON text; JSON's null is SQL's.
pub(crate) struct Json<T>(pub T);

impl<T: Serialize> ToValue for Json<T> {
    fn to_value(&self) -> Value<'_> {
        let text = serde_json::to_string(&self.0).ok().filter(|text| text != "null");
        text.map_or(Value::Null, |text| Value::Text(text.into()))
    }
}

impl<T: DeserializeOwned> FromValue for Json<T> {
    fn from_value(value: Value<'_>) -> Option<Self> {
        serde_json::from_str(value.as_text().unwrap_or("null")).ok().map(Self)
    }
}

/// Numbers or texts, for `{in ?1}`.
pub(crate) struct List<'a, T>(pub &'a [T]);

impl<T: ToValue> ToValue for List<'_, T> {
    fn to_value(&self) -> Value<'_> {
        Value::List(self.0.iter().map(|it| it.to_value().into_owned()).collect())
    }
}
