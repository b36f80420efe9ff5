//! Keeps the limiter and the planner up to date with KSeF's own limits.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use kwit_core::{
    connector::{Halt, Limits},
    quota::Window,
    waits::{after, between},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    ZONE,
    api::{Call, Client, json, routes},
    auth,
};
use crate::transport::Reply;

/// A session's receipt holds this many on one page, so Kwit stays within it even if allowed more.
pub const MAX_INVOICES: u32 = 10_000;
const FRESH_FOR: Duration = Duration::from_secs(3600);
const RETRY_AFTER: Duration = Duration::from_secs(300);

/// How many invoices a session of each kind takes.
#[derive(Serialize, Deserialize)]
pub struct SessionLimits {
    pub online: u32,
    pub batch: u32,
    pub read_at: Option<Timestamp>,
}

impl Default for SessionLimits {
    fn default() -> Self {
        Self { online: MAX_INVOICES, batch: MAX_INVOICES, read_at: None }
    }
}

/// Reads whatever is stale. Only a failed login halts: without new limits, the old ones serve.
pub async fn refresh(client: &mut Client<'_>) -> Result<(), Halt> {
    let now = client.now();
    if client.state.limits_retry_at.is_some_and(|at| now < at) {
        return Ok(());
    }
    let rates_read_at = client.account.quota.limits_read_at(client.context.as_str()).await?;
    let (rates, caps) = (is_stale(rates_read_at, now), is_stale(client.state.caps.read_at, now));
    if !rates && !caps {
        return Ok(());
    }
    auth::access_token(client).await?;
    let rates = if rates { read_rates(client).await } else { Ok(()) };
    let caps = if caps { read_session_limits(client).await } else { Ok(()) };
    client.state.limits_retry_at = match rates.and(caps) {
        Ok(()) => None,
        Err(Halt::Interrupted) => return Err(Halt::Interrupted),
        Err(_) => Some(after(client.now(), RETRY_AFTER)),
    };
    Ok(())
}

/// For calls that open no session. As above, the old limits serve if the new ones cannot be had.
pub async fn refresh_rates(client: &mut Client<'_>) -> Result<(), Halt> {
    if is_stale(client.account.quota.limits_read_at(client.context.as_str()).await?, client.now()) {
        auth::access_token(client).await?;
        if let Err(Halt::Interrupted) = read_rates(client).await {
            return Err(Halt::Interrupted);
        }
    }
    Ok(())
}

async fn read_rates(client: &mut Client<'_>) -> Result<(), Halt> {
    let read = |reply: &Reply| json(reply).map(windows).filter(|limits| !limits.is_empty());
    let mut limits = client.call(&Call::to(&routes::RATE_LIMITS, "/rate-limits"), read).await?;
    let quota = client.account.quota;
    if let Some(per_address) = limits.remove_entry(routes::ANONYMOUS.name) {
        quota.set_limits("", Limits::from([per_address])).await?;
    }
    quota.set_limits(client.context.as_str(), limits).await
}

async fn read_session_limits(client: &mut Client<'_>) -> Result<(), Halt> {
    let caps: Value = client.call(&Call::to(&routes::CONTEXT_LIMITS, "/limits/context"), json).await?;
    let cap = |kind: &str| {
        let stated = caps[kind]["maxInvoices"].as_u64().and_then(|cap| u32::try_from(cap).ok());
        stated.map_or(MAX_INVOICES, |cap| cap.clamp(1, MAX_INVOICES))
    };
    client.state.caps = SessionLimits {
        online: cap("onlineSession"),
        batch: cap("batchSession"),
        read_at: Some(client.now()),
    };
    Ok(())
}

/// A negative figure means no limit. A group with no figure at all keeps its published limits.
fn windows(groups: BTreeMap<String, Value>) -> Limits {
    let read = |(group, rates): (String, Value)| {
        let stated: Vec<_> = [("perSecond", 1), ("perMinute", 60), ("perHour", 3600)]
            .into_iter()
            .filter_map(|(name, seconds)| Some((seconds, rates[name].as_i64()?)))
            .collect();
        let window = |&(seconds, calls): &(u32, i64)| Some(Window { seconds, calls: calls.try_into().ok()? });
        (!stated.is_empty()).then(|| (group, stated.iter().filter_map(window).collect()))
    };
    groups.into_iter().filter_map(read).collect()
}

fn is_stale(read_at: Option<Timestamp>, now: Timestamp) -> bool {
    let is_night = |at: Timestamp| at.in_tz(ZONE).is_ok_and(|local| !(6..20).contains(&local.hour()));
    read_at.is_none_or(|at| between(at, now) >= FRESH_FOR || is_night(at) != is_night(now))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_go_stale_hourly_and_as_the_night_starts_and_ends() {
        let at = |time: &str| format!("2026-12-23T{time}:00+01:00").parse().unwrap();
        let stale = |read, now| is_stale(Some(at(read)), at(now));
        assert!(!stale("12:00", "12:59") && !stale("20:00", "20:30"));
        assert!(stale("12:00", "13:00") && stale("19:59", "20:00") && stale("05:59", "06:00"));
        assert!(is_stale(None, at("12:00")));
    }

    #[test]
    fn minus_one_is_no_limit_and_strange_groups_do_no_harm() {
        let reply =
            r#"{"new":{"perSecond":5,"perMinute":-1,"perHour":9},"global":{"perSecond":-1},"odd":null}"#;
        let expected = [("global", vec![]), ("new", vec![Window::per_second(5), Window::per_hour(9)])];
        assert_eq!(
            windows(serde_json::from_str(reply).unwrap()),
            expected.map(|(k, v)| (k.to_owned(), v)).into()
        );
    }
}
