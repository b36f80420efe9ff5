//! The one call that needs no login and costs no taxpayer any quota.

use bytes::Bytes;
use kwit_core::connector::{Halt, Probe, Quota};
use serde::de::IgnoredAny;

use super::api::{json, routes};
use crate::{
    Transport,
    transport::{QuotaCharge, Reply, header, unreachable},
};

pub async fn ask(transport: &Transport, url: &str, quota: &dyn Quota) -> Result<Probe, Halt> {
    let request = http::Request::get(format!("{url}/security/public-key-certificates")).body(Bytes::new());
    let request = request.map_err(|error| unreachable(&error.to_string()))?;
    let read = |reply: &Reply| {
        json::<Vec<IgnoredAny>>(reply).filter(|keys| reply.status().is_success() && !keys.is_empty())?;
        let parser = jiff::fmt::rfc2822::DateTimeParser::new();
        let time = header(reply, "date").and_then(|date| parser.parse_timestamp(date).ok());
        Some(Probe { address: url.to_owned(), time })
    };
    Ok(transport.call("probe", quota, QuotaCharge::Take(routes::probe()), request, read).await?)
}
