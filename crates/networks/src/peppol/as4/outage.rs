//! One access point's outage. Invoices for it wait without using up tries, and without each
//! meeting an unknown outcome, until a harmless call shows that it is back.

use std::time::Duration;

use bytes::Bytes;
use http::Request;
use jiff::Timestamp;
use kwit_core::{
    connector::{Account, Deferral, Halt, Meter},
    waits::after,
};
use serde::{Deserialize, Serialize};

use super::problems;
use crate::{
    Transport,
    peppol::lookup::{self, Endpoint},
    transport::{Failure, QuotaCharge, Reply},
};

/// How long a failed probe answers for the invoices that follow.
const REST: Duration = Duration::from_secs(30);
/// Some receivers may never answer a GET well, so after this long a message is tried all the same.
const LONGEST_DOUBT: Duration = Duration::from_secs(2 * 3600);

#[derive(Serialize, Deserialize)]
struct Suspicion {
    probe_at: Timestamp,
    until: Timestamp,
    cause: String,
}

pub fn meter(to: &Endpoint) -> Meter {
    lookup::meter("as4", &to.url)
}

fn subject(to: &Endpoint) -> String {
    format!("outage {}", to.url)
}

/// Has the next message probe first.
pub async fn suspect(account: Account<'_>, to: &Endpoint) -> Result<(), Halt> {
    let now = account.now();
    note(account, to, &Suspicion { probe_at: now, until: after(now, LONGEST_DOUBT), cause: String::new() })
        .await
}

async fn note(account: Account<'_>, to: &Endpoint, suspicion: &Suspicion) -> Result<(), Halt> {
    account.cache.keep(&subject(to), serde_json::to_vec(suspicion).unwrap_or_default(), suspicion.until).await
}

/// Defers the invoice while `to` is down or has asked for a pause.
pub async fn wait_out(transport: &Transport, account: Account<'_>, to: &Endpoint) -> Result<(), Halt> {
    let paused = |until| {
        Halt::Deferred(
            Deferral::Until(problems::unavailable(&to.name, "It asked Kwit to wait."), until).into(),
        )
    };
    if let Some(until) = account.quota.outlook(&meter(to)).await?.paused_until {
        return Err(paused(until));
    }
    let noted = account.cache.recall(&subject(to)).await?;
    let Some(suspicion) = noted.and_then(|it| serde_json::from_slice::<Suspicion>(&it).ok()) else {
        return Ok(());
    };
    if account.now() < suspicion.probe_at {
        return Err(Halt::later(problems::unavailable(&to.name, &suspicion.cause)));
    }
    let Ok(request) = Request::get(&to.url).body(Bytes::new()) else { return Ok(()) };
    // Receivers answer a GET in many ways. Only a gateway's own errors mean that none is there.
    let read = |reply: &Reply| (!matches!(reply.status().as_u16(), 502..=504)).then_some(());
    let (cause, until) = match transport
        .call("peppol_probe", account.quota, QuotaCharge::Take(meter(to)), request, read)
        .await
    {
        Ok(()) => return account.cache.forget(&subject(to)).await,
        Err(Failure::Halted(Halt::WaitUntil(until) | Halt::Throttled(until))) => return Err(paused(until)),
        Err(Failure::Halted(halt)) => return Err(halt),
        Err(Failure::Unreachable(problem)) => (problem.message, after(account.now(), LONGEST_DOUBT)),
        Err(Failure::Unclear(problem)) => (problem.message, suspicion.until),
    };
    let suspicion = Suspicion { probe_at: after(account.now(), REST), until, cause };
    note(account, to, &suspicion).await?;
    Err(Halt::later(problems::unavailable(&to.name, &suspicion.cause)))
}
