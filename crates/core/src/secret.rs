//! A value that must not reach a log.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Hides its value from `Debug` and has no `Display`.
///
/// It does serialise, since secrets are stored as JSON that the store encrypts. Never put one in
/// a type that the API returns, except to show it once.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Secret<T>(T);

impl<T> Secret<T> {
    pub fn new(value: T) -> Self {
        Self(value)
    }

    pub fn expose(&self) -> &T {
        &self.0
    }
}

impl<T> fmt::Debug for Secret<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[secret]")
    }
}
