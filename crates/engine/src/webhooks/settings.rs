//! What a user gives to make a webhook, or to change one.

use kwit_store::{Audience, EventKind};
use serde::{Deserialize, Deserializer};
use utoipa::ToSchema;

use crate::null_as_default;

/// A new webhook.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WebhookSettings {
    /// A client's name or, with the operator's key, `*` for all. If left out, all that the key
    /// reaches. It cannot be changed later.
    #[schema(value_type = Option<String>)]
    pub client: Option<Audience>,
    pub url: String,
    /// Every type, if left out or empty.
    #[serde(default)]
    pub events: Vec<EventKind>,
    #[serde(default)]
    pub disabled: bool,
}

/// Changes to a webhook. A field that is left out stays as it was.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WebhookChanges {
    /// It cannot be changed, so it can only repeat the webhook's own.
    #[schema(value_type = Option<String>)]
    pub client: Option<Audience>,
    #[serde(default, deserialize_with = "never_null")]
    #[schema(nullable = false)]
    pub url: Option<String>,
    /// Null or empty for every type.
    #[serde(default, deserialize_with = "null_as_default")]
    pub events: Option<Vec<EventKind>>,
    /// `false` or null enables it.
    #[serde(default, deserialize_with = "null_as_default")]
    pub disabled: Option<bool>,
}

fn never_null<'de, D: Deserializer<'de>>(field: D) -> Result<Option<String>, D::Error> {
    String::deserialize(field).map(Some)
}
