//! Reads a finished batch: acceptances from its UPO, the rest from its list of failures.
//!
//! Results are matched by hash. The full list is the fallback for whatever those two leave out.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use jiff::Timestamp;
use kwit_core::{
    InvoiceId, Sha256,
    connector::{Halt, Outcome, Shipment, ShipmentReport},
    waits::{self, after, between},
};
use serde::{Deserialize, Serialize};

use crate::ksef::{
    api::{CallError, Client, List, replies::Session},
    duplicates::Duplicate,
    problems, upo,
    verdict::{self, Verdict},
};

/// The UPO may come a little after the final status. For a large batch it is worth waiting for,
/// since the list costs a call for each thousand.
const UPO_PATIENCE: Duration = Duration::from_secs(30);
const ONE_PAGE: usize = 1000;
const SHORTEST_WAIT: Duration = Duration::from_millis(500);

/// How far the reading has got.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    final_since: Option<Timestamp>,
    upo_read: bool,
    /// Where to carry on after a wait for quota.
    cursor: Option<(List, Option<String>)>,
    pub duplicates: Vec<Duplicate>,
}

impl Reading {
    pub fn has_only_duplicates_left(&self, shipment: &Shipment) -> bool {
        !self.duplicates.is_empty() && self.unexplained(shipment).is_empty()
    }

    fn unexplained(&self, shipment: &Shipment) -> BTreeMap<Sha256, InvoiceId> {
        let mut open: BTreeMap<_, _> =
            shipment.unsettled().map(|member| (member.sha256, member.id)).collect();
        for duplicate in &self.duplicates {
            open.remove(&duplicate.sha256);
        }
        open
    }
}

pub async fn read(
    client: &mut Client<'_>,
    shipment: &Shipment,
    reference: &str,
    session: &Session,
    reading: &mut Reading,
    report: &mut ShipmentReport,
) -> Result<(), Halt> {
    let mut open = reading.unexplained(shipment);
    let code = session.status.code;
    let quote = |problem| problems::quote(problem, &session.status);
    let has_verdicts = matches!(code, Session::PROCESSED | Session::NONE_VALID | Session::UNKNOWN_ERROR);
    if !has_verdicts && session.accepted() == 0 {
        match code {
            Session::TOO_MANY => (client.state.caps.read_at, client.state.limits_retry_at) = (None, None),
            Session::BAD_KEY => client.state.doubts_keys = true,
            _ => {}
        }
        end_all(open, &Outcome::Failed(quote(problems::session_failed())), report);
        return Ok(());
    }

    let waited = between(*reading.final_since.get_or_insert(client.now()), client.now());
    if !reading.upo_read && !session.upo_pages().is_empty() {
        match upo::archive_session(client, reference, session).await {
            Ok(entries) => {
                reading.upo_read = true;
                let now = client.now();
                report.outcomes.reserve(entries.len());
                for entry in entries {
                    if let Some(id) = open.remove(&entry.sha256) {
                        report.outcomes.push((id, Outcome::Accepted(Box::new(entry.acceptance(now)))));
                    }
                }
            }
            Err(Halt::Interrupted) => return Err(Halt::Interrupted),
            Err(_) => {}
        }
    }

    let upo_missing = !reading.upo_read && code == Session::PROCESSED;
    let wait = waits::poll(waited * 2, client.account.random.fraction()).max(SHORTEST_WAIT);
    if upo_missing && open.len() > ONE_PAGE && waited < UPO_PATIENCE {
        report.again_at = Some(after(client.now(), wait));
        return Ok(());
    }
    if upo_missing {
        client.state.await_receipt(reference, true, client.now());
    }

    let first = if reading.upo_read || code == Session::NONE_VALID { List::Failed } else { List::All };
    let resumed = reading.cursor.is_some();
    reading.cursor.get_or_insert((first, None));
    let listed = read_lists(client, reference, &mut open, reading, report).await;
    report.again_at = Some(after(client.now(), wait));
    match listed {
        // A session that broke down may never list them. The copies' 440 will tell.
        Ok(_) if code == Session::UNKNOWN_ERROR => {
            end_all(open, &Outcome::Doubtful(quote(problems::unknown_error())), report)
        }
        Ok(rows) if !resumed && rows > 0 && rows == session.taken() => {
            end_all(open, &Outcome::Failed(problems::absent()), report)
        }
        Ok(_) => {}
        Err(error) => match error.into() {
            Halt::WaitUntil(at) | Halt::Throttled(at) => report.again_at = Some(at),
            Halt::Interrupted => return Err(Halt::Interrupted),
            halt @ Halt::Credential { .. } if report.outcomes.is_empty() => return Err(halt),
            Halt::Credential { .. } | Halt::Unavailable(_) | Halt::Deferred(_) => {}
        },
    }
    Ok(())
}

fn end_all(open: BTreeMap<Sha256, InvoiceId>, outcome: &Outcome, report: &mut ShipmentReport) {
    report.outcomes.extend(open.into_values().map(|id| (id, outcome.clone())));
}

/// Reads on from the cursor until nothing is open or the full list has ended. Returns how many
/// different invoices it saw in the full list.
async fn read_lists(
    client: &mut Client<'_>,
    reference: &str,
    open: &mut BTreeMap<Sha256, InvoiceId>,
    reading: &mut Reading,
    report: &mut ShipmentReport,
) -> Result<usize, CallError> {
    let mut seen = BTreeSet::new();
    while let Some((list, from)) = reading.cursor.clone().filter(|_| !open.is_empty()) {
        let page = client.page(reference, list, from).await.inspect_err(|error| {
            if matches!(error, CallError::Refused(_)) {
                // The page's token may have gone stale.
                reading.cursor = None;
            }
        })?;
        for row in &page.invoices {
            let Some(sha256) = row.hash() else { continue };
            if list == List::All {
                seen.insert(sha256);
            }
            let Some(id) = open.remove(&sha256) else { continue };
            match verdict::of(row, sha256, client.now()) {
                Verdict::Plain(outcome) => report.outcomes.push((id, outcome)),
                Verdict::Duplicate(duplicate) => reading.duplicates.push(duplicate),
            }
        }
        reading.cursor = match (page.continuation_token, list) {
            (Some(next), _) => Some((list, Some(next))),
            (None, List::Failed) => Some((List::All, None)),
            (None, List::All) => None,
        };
    }
    reading.cursor = None;
    Ok(seen.len())
}
