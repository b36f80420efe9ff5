//! Reading the query and the path. Whatever no part of a route takes is an error that names it.

use axum::{
    extract::{FromRequestParts, Path},
    http::request::Parts,
};
use jiff::{Timestamp, civil::Date};
use kwit_core::{Allow, ClientId, Metadata};
use kwit_engine::{Error, Paging, without_value};
use serde::de::DeserializeOwned;

use super::{ApiError, Reply};

/// Declares a group of parameters, once for both the parser and the OpenAPI document.
macro_rules! query {
    ($(#[$meta:meta])* $vis:vis struct $name:ident { $($(#[$($each:tt)*])* $field:ident: $outer:ident $(<$inner:ident>)?,)+ }) => {
        $(#[$meta])*
        #[derive(utoipa::IntoParams)]
        #[into_params(parameter_in = Query)]
        $vis struct $name {
            $($(#[$($each)*])* pub $field: $outer $(<$inner>)?,)+
        }

        impl $crate::http::query::FromQuery for $name {
            fn take(query: &mut $crate::http::query::Query) -> $crate::http::Reply<Self> {
                Ok(Self { $($field: $crate::http::query::Field::take(query, stringify!($field))?,)+ })
            }
        }
    };
}

/// Makes parameters of types that serde reads from a string.
macro_rules! text_parameters {
    ($($name:ty),+ $(,)?) => {$(
        impl $crate::http::query::Parameter for $name {
            fn read(text: &str) -> Result<Self, String> {
                $crate::http::query::from_text(text)
            }
        }
    )+};
}

query! {
    pub struct Pages {
        /// The `next` of the page before.
        cursor: Option<String>,
        /// How many items a page has at most. The default is 100, and more than 1,000 counts as 1,000.
        limit: Option<u32>,
    }
}

impl From<Pages> for Paging {
    fn from(Pages { cursor, limit }: Pages) -> Self {
        Self { cursor, limit }
    }
}

query! {
    pub struct OfClient {
        /// With the operator's key: keeps to this client, and spends its budget.
        client: Option<ClientId>,
    }
}

/// The parameters that have not been taken yet.
pub struct Query {
    pairs: Vec<(String, String)>,
    known: Vec<&'static str>,
}

/// A group of parameters, or a tuple of groups.
pub trait FromQuery: Sized {
    fn take(query: &mut Query) -> Reply<Self>;
}

/// One parameter, required or not.
pub trait Field: Sized {
    fn take(query: &mut Query, name: &'static str) -> Reply<Self>;
}

/// A parameter's value. The error says what was expected, and never quotes the text.
pub trait Parameter: Sized {
    fn read(text: &str) -> Result<Self, String>;
}

impl Query {
    pub fn of(parts: &Parts) -> Self {
        let text = parts.uri.query().unwrap_or_default();
        Self { pairs: form_urlencoded::parse(text.as_bytes()).into_owned().collect(), known: Vec::new() }
    }

    pub fn client(&self) -> Option<ClientId> {
        self.pairs.iter().find(|(name, _)| name == "client").and_then(|(_, value)| value.parse().ok())
    }

    pub fn read<Q: FromQuery>(mut self) -> Reply<Q> {
        let taken = Q::take(&mut self)?;
        let Some((name, _)) = self.pairs.first() else { return Ok(taken) };
        let name: String = name.chars().take(40).collect();
        let known = if self.known.is_empty() { "none".to_owned() } else { self.known.join(", ") };
        Err(ApiError::bad_parameter(format!("Unknown parameter `{name}`. This route takes: {known}.")))
    }

    fn value<T: Parameter>(&mut self, name: &'static str) -> Reply<Option<T>> {
        self.known.push(name);
        let mut given = self.pairs.extract_if(.., |(each, _)| each == name).map(|(_, text)| text);
        let Some(text) = given.next() else { return Ok(None) };
        let value = match given.next() {
            Some(_) => Err("it is given more than once".to_owned()),
            None if text.contains('\0') => Err("it has a NUL character".to_owned()),
            None => T::read(&text),
        };
        value.map(Some).map_err(|why| ApiError::bad_parameter(format!("Parameter `{name}`: {why}.")))
    }
}

impl FromQuery for () {
    fn take(_: &mut Query) -> Reply<Self> {
        Ok(())
    }
}

impl<A: FromQuery, B: FromQuery> FromQuery for (A, B) {
    fn take(query: &mut Query) -> Reply<Self> {
        Ok((A::take(query)?, B::take(query)?))
    }
}

impl<T: Parameter> Field for Option<T> {
    fn take(query: &mut Query, name: &'static str) -> Reply<Self> {
        query.value(name)
    }
}

impl<T: Parameter> Field for T {
    fn take(query: &mut Query, name: &'static str) -> Reply<Self> {
        query.value(name)?.ok_or_else(|| ApiError::bad_parameter(format!("Parameter `{name}` is required.")))
    }
}

/// A JSON object, or `name[key]=value` for each entry, or both.
impl Field for Option<Metadata> {
    fn take(query: &mut Query, name: &'static str) -> Reply<Self> {
        let not_labels = |_| {
            ApiError::bad_parameter(format!(
                "Parameter `{name}`: expected a JSON object whose values are strings."
            ))
        };
        let text = query.value::<String>(name)?;
        let mut labels: Self =
            text.map(|text| serde_json::from_str(&text)).transpose().map_err(not_labels)?;
        query.pairs.retain(|(each, value)| {
            let key = each.strip_prefix(name).and_then(|rest| rest.strip_prefix('[')?.strip_suffix(']'));
            key.map(|key| labels.get_or_insert_default().insert(key.to_owned(), value.clone())).is_none()
        });
        Ok(labels)
    }
}

/// Ids with commas between them, or the parameter once for each.
impl Field for Option<Allow> {
    fn take(query: &mut Query, name: &'static str) -> Reply<Self> {
        query.known.push(name);
        Ok(Some(query.pairs.extract_if(.., |(each, _)| each == name).map(|(_, text)| text).collect()))
    }
}

pub fn from_text<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_value(text.into()).map_err(|error| without_value(&error.to_string()))
}

text_parameters!(
    String,
    ClientId,
    kwit_core::Channel,
    kwit_core::Id,
    kwit_core::InvoiceId,
    kwit_core::Month,
    kwit_core::Replaced,
    kwit_core::State,
    kwit_core::TaxId,
);

/// A bare `?dry_run` is true.
impl Parameter for bool {
    fn read(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "" | "true" | "1" => Ok(true),
            "false" | "0" => Ok(false),
            _ => Err("expected `true` or `false`".to_owned()),
        }
    }
}

impl Parameter for u32 {
    fn read(text: &str) -> Result<Self, String> {
        match text.parse::<Self>() {
            Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => Ok(Self::MAX),
            parsed => parsed.map_err(|_| "expected a whole number".to_owned()),
        }
    }
}

impl Parameter for Date {
    fn read(text: &str) -> Result<Self, String> {
        let date = text.parse().ok().filter(|_| text.len() == "2026-12-23".len());
        date.ok_or_else(|| "expected a date such as 2026-12-23".to_owned())
    }
}

impl Parameter for Timestamp {
    fn read(text: &str) -> Result<Self, String> {
        // The `+` of an offset arrives as a space unless it was escaped.
        let instant = text.parse().or_else(|_| text.replace(' ', "+").parse());
        instant.map_err(|_| "expected an instant such as 2026-12-23T09:00:00Z".to_owned())
    }
}

/// The id in a route's path. One that is not well formed names nothing.
pub struct PathId<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for PathId<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Reply<Self> {
        let found = Path::from_request_parts(parts, state).await;
        found.map(|Path(id)| Self(id)).map_err(|_| Error::NotFound("id").into())
    }
}
