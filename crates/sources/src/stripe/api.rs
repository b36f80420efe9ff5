//! Calls to Stripe's API.

use std::time::Duration;

use bytes::Bytes;
use http::{
    Method, Request,
    header::{AUTHORIZATION, CONTENT_TYPE},
};
use kwit_core::{
    Problem,
    billing::{SourceKind, Stop},
};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::objects::{Customer, Document, Item, List, TaxRate, is_id};
use crate::{
    Result, ServiceClient,
    client::{Stopwatch, fault},
    person,
};

pub(super) const VERSION: &str = "2026-07-29.dahlia";
pub(super) const PAGE: (&str, &str) = ("limit", "100");

const SERVICE: &str = "Stripe";
const NOT_FOUND: &str = "stripe-not-found";
/// As many as a JSON invoice may have.
const MAX_LINES: usize = 10_000;
/// Before each call. A link makes one at a time, so it stays under Stripe's lowest limit of 25 a second.
const PACE: Duration = Duration::from_millis(50);

pub(super) struct Api<'a> {
    pub client: &'a ServiceClient,
    pub url: &'a str,
    pub key: String,
    pub clock: Stopwatch,
}

pub(super) fn collection(kind: SourceKind) -> &'static str {
    match kind {
        SourceKind::Invoice => "invoices",
        SourceKind::CreditNote => "credit_notes",
    }
}

impl Api<'_> {
    /// With only its first lines.
    pub async fn document(&self, kind: SourceKind, id: &str) -> Result<Document> {
        let path = path(collection(kind), id)?;
        let document: Document = self.get(&path, &[]).await?;
        if document.shipping_cost.as_ref().is_some_and(|shipping| shipping.taxes.is_none()) {
            return self.get(&path, &[("expand[]", "shipping_cost.taxes")]).await;
        }
        Ok(document)
    }

    /// Adds every further page of lines.
    pub async fn complete(&self, kind: SourceKind, document: &mut Document) -> Result<()> {
        let (path, lines) = (path(collection(kind), &document.head.id)? + "/lines", &mut document.lines);
        while lines.has_more {
            let after = lines.data.last().map(|line| ("starting_after", line.id.as_str()));
            let mut page: List<Item> =
                self.get(&path, &Vec::from_iter([PAGE].into_iter().chain(after))).await?;
            if page.has_more && page.data.is_empty() {
                return Err(fault(SERVICE, "an empty page of lines"));
            }
            lines.has_more = page.has_more;
            lines.data.append(&mut page.data);
            if lines.data.len() > MAX_LINES {
                let message = format!("It has more than {MAX_LINES} lines.");
                return Err(person("invalid-invoice", message, "File it by hand, and resolve this."));
            }
        }
        Ok(())
    }

    pub async fn tax_rate(&self, id: &str) -> Result<TaxRate> {
        self.get(&path("tax_rates", id)?, &[]).await
    }

    /// `None` if Stripe no longer has it. A refusal is an error, or a business would pass for a consumer.
    pub async fn customer(&self, id: &str) -> Result<Option<Customer>> {
        match self.get(&path("customers", id)?, &[("expand[]", "tax_ids")]).await {
            Err(Stop::Person(problem)) if problem.code == NOT_FOUND => Ok(None),
            read => read.map(Some),
        }
    }

    /// Stripe keeps the other keys.
    pub async fn set_metadata(&self, kind: SourceKind, id: &str, key: &str, value: &str) -> Result<()> {
        let body = encode(&[(&format!("metadata[{key}]"), value)]);
        self.call::<IgnoredAny>(Method::POST, &path(collection(kind), id)?, body).await.map(drop)
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)]) -> Result<T> {
        let target = if query.is_empty() { path.to_owned() } else { format!("{path}?{}", encode(query)) };
        self.call(Method::GET, &target, String::new()).await
    }

    async fn call<T: DeserializeOwned>(&self, method: Method, target: &str, body: String) -> Result<T> {
        tokio::time::sleep(PACE).await;
        let verb = if method == Method::GET { "read" } else { "write" };
        let request = Request::builder()
            .method(method)
            .uri(format!("{}/{target}", self.url))
            .header(AUTHORIZATION, format!("Bearer {}", self.key))
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .header("stripe-version", VERSION);
        let reply = self.client.call(SERVICE, request.body(Bytes::from(body)), self.clock).await?;
        let status = reply.status().as_u16();
        let foreign = || fault(SERVICE, &format!("HTTP {status}, not in its own words"));
        if reply.status().is_success() {
            let reader = &mut serde_json::Deserializer::from_slice(reply.body());
            return serde_path_to_error::deserialize(reader).map_err(|error| match error.inner().is_data() {
                true => unreadable(&error.path().to_string()),
                false => foreign(),
            });
        }
        let error = serde_json::from_slice::<Value>(reply.body()).ok().filter(|it| it["error"].is_object());
        let words = error.ok_or_else(foreign)?["error"]["message"].as_str().unwrap_or_default().to_owned();
        let what = target.split('?').next().unwrap_or_default();
        // The words of a 401 or 403 quote part of the key, so they are not kept.
        let problem = match status {
            401 => Problem::new(
                "stripe-key-refused",
                "Stripe does not accept the API key.",
                "Store a new `api_key`.",
            ),
            403 => Problem::new(
                "stripe-key-refused",
                format!("The API key may not {verb} `{}`.", what.split('/').next().unwrap_or_default()),
                "Give the key that permission in Stripe, and try again.",
            ),
            404 => Problem::new(
                NOT_FOUND,
                format!("Stripe has no `{what}` for this API key."),
                "Check that the key and the signing secret are of one account and mode.",
            ),
            409 => return Err(fault(SERVICE, "HTTP 409")),
            _ => Problem::new(
                "stripe-refused",
                format!("Stripe refused to {verb} `{what}`."),
                "Put that right and run it again.",
            )
            .quoting(status, words),
        };
        Err(Stop::Person(Box::new(problem)))
    }
}

fn path(collection: &str, id: &str) -> Result<String> {
    if is_id(id) { Ok(format!("{collection}/{id}")) } else { Err(unreadable("id")) }
}

pub(super) fn unreadable(field: &str) -> Stop {
    let message = format!("Stripe's object lacks a field, or has one that Kwit cannot read, at `{field}`.");
    person(
        "stripe-unreadable",
        message,
        "File it by hand and resolve this, and report the field to Kwit's maintainers.",
    )
}

fn encode(pairs: &[(&str, &str)]) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}
