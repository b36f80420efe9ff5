//! Lists that come a page at a time.

use serde::Serialize;
use utoipa::ToSchema;

use crate::{Error, Result};

/// Which page is wanted.
#[derive(Debug, Clone, Default)]
pub struct Paging {
    /// The `next` of the page before.
    pub cursor: Option<String>,
    pub limit: Option<u32>,
}

impl Paging {
    pub const DEFAULT_LIMIT: u32 = 100;
    pub const MAX_LIMIT: u32 = 1000;

    pub fn first(limit: u32) -> Self {
        Self { cursor: None, limit: Some(limit) }
    }

    pub fn size(&self) -> usize {
        self.limit.unwrap_or(Self::DEFAULT_LIMIT).clamp(1, Self::MAX_LIMIT) as usize
    }

    /// How many rows to ask for: one more than fit, to learn whether a page follows.
    pub(crate) fn rows(&self) -> usize {
        self.size() + 1
    }

    /// For lists in the order of a text id.
    pub(crate) fn after_text(&self) -> &str {
        self.cursor.as_deref().unwrap_or_default()
    }

    /// For lists in the order of a row key.
    pub(crate) fn key(&self) -> Result<Option<i64>> {
        let cursor = self.cursor.as_deref().filter(|cursor| !cursor.is_empty());
        cursor.map(|cursor| cursor.parse().map_err(|_| Error::BadCursor)).transpose()
    }

    pub(crate) fn page<T>(&self, mut items: Vec<T>, cursor_of: impl Fn(&T) -> String) -> Page<T> {
        let more = items.len() > self.size();
        items.truncate(self.size());
        Page { next: items.last().filter(|_| more).map(cursor_of), items }
    }
}

/// One page of a list.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The `cursor` for the next page, or null on the last.
    pub next: Option<String>,
}

impl<T> Page<T> {
    pub fn map<U>(self, change: impl FnMut(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(change).collect(), next: self.next }
    }
}
