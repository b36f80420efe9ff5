//! Shorthands for passing values to queries, and for storing types.

/// The values for a query's placeholders, in order.
macro_rules! params {
    ($($value:expr),* $(,)?) => {
        &[$($crate::db::ToValue::to_value(&$value)),*]
    };
}

/// Stores types as the text that they display as and parse from.
macro_rules! stored_as_text {
    ($($name:ty),+ $(,)?) => {$(
        impl $crate::db::ToValue for $name {
            fn to_value(&self) -> $crate::db::Value<'_> {
                $crate::db::Value::Text(self.to_string().into())
            }
        }

        impl $crate::db::FromValue for $name {
            fn from_value(value: $crate::db::Value<'_>) -> Option<Self> {
                value.as_text()?.parse().ok()
            }
        }
    )+};
}

/// Declares the type of one table's row keys.
macro_rules! row_key {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub i64);

        impl $crate::db::ToValue for $name {
            fn to_value(&self) -> $crate::db::Value<'_> {
                $crate::db::Value::Int(self.0)
            }
        }

        impl $crate::db::FromValue for $name {
            fn from_value(value: $crate::db::Value<'_>) -> Option<Self> {
                i64::from_value(value).map(Self)
            }
        }
    };
}
