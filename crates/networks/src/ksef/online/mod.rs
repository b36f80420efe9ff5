//! Sending one invoice at a time, through a session that is kept open for the next.

mod fence;

use std::time::Duration;

use kwit_core::{
    connector::{Halt, Member, Outcome, Permit, Prepared, Shipment, ShipmentReport},
    waits::{self, after, between},
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::fence::Search;
pub use self::fence::close;
use super::{
    api::{
        Call, CallError, Client, KsefError, code, json,
        replies::{Referenced, Row, Session},
        routes,
    },
    auth::{self, public_keys},
    crypto::{SessionKey, base64, hash_of},
    duplicates::{self, Duplicate},
    problems,
    state::OpenSession,
    verdict::{self, Verdict},
};
use crate::{
    saved::{Unreadable, decode_or_new, encode},
    transport::{Failure, halted_outcome},
};

/// KSeF closes a session after twelve hours.
const SESSION_LIFE: Duration = Duration::from_secs(12 * 3600);
/// A session is not used this close to its end, unless it never had longer.
const SESSION_MARGIN: Duration = Duration::from_secs(600);
/// How long new sessions are checked after KSeF has denied having one, and how long each is given.
const CHECK_SESSIONS_FOR: Duration = Duration::from_secs(3600);
const SESSION_APPEARS_WITHIN: Duration = Duration::from_secs(120);
const FIRST_POLL: Duration = Duration::from_millis(300);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Progress {
    key: Option<SessionKey>,
    earlier_sessions: Vec<String>,
    /// The session's count when its list was last read in full without finding the invoice.
    searched: Option<usize>,
    /// The invoice's reference, if it was learnt from the list.
    reference: Option<String>,
    duplicates: Vec<Duplicate>,
}

pub async fn prepare(client: &mut Client<'_>, members: &[Member]) -> Result<Prepared, Halt> {
    let now = client.now();
    let is_new_to = |open: &OpenSession| members.iter().all(|m| !m.tried_sessions.contains(&open.reference));
    if !client.state.usable_session(now).is_some_and(is_new_to) {
        client.state.retire_open(now);
        client.state.open = Some(open(client).await?);
    }
    await_session(client).await?;
    auth::access_token(client).await?;

    let now = client.now();
    let open = client.state.open.as_mut().ok_or(Halt::WaitUntil(now))?;
    (open.invoices, open.used_at) = (open.invoices + 1, now);
    Ok(Prepared {
        session: Some(open.reference.clone()),
        progress: encode(&Progress {
            key: Some(open.key.clone()),
            earlier_sessions: duplicates::earlier_sessions(members),
            ..Progress::default()
        }),
        meter: routes::SEND.meter(&client.context),
    })
}

async fn open(client: &mut Client<'_>) -> Result<OpenSession, Halt> {
    let key = SessionKey::generate()?;
    let opened: Referenced =
        public_keys::open_session(client, &routes::OPEN_ONLINE, "/sessions/online", &key, json!({})).await?;
    let now = client.now();
    let life =
        opened.valid_until.map_or(SESSION_LIFE, |end| client.state.time_left(now, end).min(SESSION_LIFE));
    let use_until = after(now, life.saturating_sub(SESSION_MARGIN).max(SESSION_MARGIN));
    Ok(OpenSession { reference: opened.reference_number, key, use_until, used_at: now, invoices: 0 })
}

/// KSeF sometimes denies a session for seconds after opening it. An invoice gets one try in each
/// session, so while that goes on, it would only ever meet new ones.
async fn await_session(client: &mut Client<'_>) -> Result<(), Halt> {
    let wary = client.state.check_sessions_until.is_some_and(|until| client.now() < until);
    let Some(open) = client.state.open.as_ref().filter(|open| wary && open.invoices == 0) else {
        return Ok(());
    };
    let (reference, age) = (open.reference.clone(), between(open.used_at, client.now()));
    let problem = match client.session(&reference).await {
        Ok(session) if session.status.code == Session::OPEN => return Ok(()),
        Ok(session) => problems::unavailable(problems::quote(problems::session_failed(), &session.status)),
        Err(error) if error.code() != Some(code::NO_SESSION) => return Err(error.into()),
        Err(_) if age < SESSION_APPEARS_WITHIN => {
            return Err(Halt::WaitUntil(after(
                client.now(),
                waits::poll(age, client.account.random.fraction()),
            )));
        }
        Err(error) => error.into(),
    };
    client.state.retire_open(client.now());
    Err(problem)
}

pub async fn dispatch(client: &mut Client<'_>, shipment: &Shipment, permit: Permit) -> ShipmentReport {
    let (Some(member), Some(session)) = (shipment.members.first(), &shipment.session) else {
        return ShipmentReport::default();
    };
    let sent = match request(client, shipment, member, session).await {
        Ok(call) => client.commit(permit, &call, json::<Referenced>).await,
        Err(halt) => Err(halt.into()),
    };
    let outcome = match sent {
        Ok(sent) => Outcome::Pending { reference: Some(sent.reference_number) },
        Err(CallError::Refused(refusal)) => refused(client, session, &refusal),
        Err(CallError::Failed(Failure::Unclear(problem))) => Outcome::Unknown(*problem),
        Err(CallError::Failed(Failure::Unreachable(problem))) => Outcome::NotSent(*problem),
        Err(CallError::Failed(Failure::Halted(halt))) => halted_outcome(halt),
    };
    ShipmentReport {
        outcomes: vec![(member.id, outcome)],
        progress: None,
        again_at: Some(after(client.now(), FIRST_POLL)),
    }
}

async fn request(
    client: &Client<'_>,
    shipment: &Shipment,
    member: &Member,
    session: &str,
) -> Result<Call, Halt> {
    let document = client.account.documents.load(&[member.id]).await?.pop();
    let (Some(document), Ok(Progress { key: Some(key), .. })) = (document, decode_or_new(&shipment.progress))
    else {
        return Err(problems::local_fault("the document or its session key is missing"));
    };
    let encrypted = key.encrypt(document.to_vec())?;
    let mut body = json!({
        "invoiceHash": base64(member.sha256.0),
        "invoiceSize": document.len(),
        "encryptedInvoiceHash": hash_of(&encrypted),
        "encryptedInvoiceSize": encrypted.len(),
        "encryptedInvoiceContent": base64(&encrypted),
        "offlineMode": member.lot.offline || member.replaces.is_some(),
    });
    if let Some(rejected) = member.replaces {
        body["hashOfCorrectedInvoice"] = base64(rejected.0).into();
    }
    Ok(Call::to(&routes::SEND, format!("/sessions/online/{session}/invoices")).json(&body))
}

/// Classifies KSeF's refusal of a send, and mends what can be mended.
fn refused(client: &mut Client<'_>, session: &str, refusal: &KsefError) -> Outcome {
    let now = client.now();
    match (refusal.status, refusal.code) {
        (401, _) | (_, Some(code::SESSION_SUSPENDED | code::SESSION_FULL)) => {}
        // Opening the next session shows whether it is the credential, which then holds them all.
        (403, _) => client.state.tokens = None,
        (_, Some(code::NO_SESSION)) => {
            client.state.check_sessions_until = Some(after(now, CHECK_SESSIONS_FOR))
        }
        // The session may have failed for a key that KSeF could not decrypt.
        (_, Some(code::WRONG_STATE | code::KEY_WITHDRAWN)) => client.state.doubts_keys = true,
        (_, Some(code::ALREADY_CORRECTED | code::NOT_CORRECTABLE)) => {
            return Outcome::Refused(refusal.explain(problems::correction_refused()));
        }
        (_, Some(code::UNREADABLE | code::INVALID_INPUT | code::WRONG_SIZE | code::WRONG_HASH)) => {
            return Outcome::Failed(refusal.explain(problems::not_taken()));
        }
        _ => return Outcome::Unknown(refusal.explain(problems::unconfirmed())),
    }
    client.state.retire(session, now);
    Outcome::NotSent(refusal.explain(problems::not_taken()))
}

/// Asks for the invoice's status or, if its reference never arrived, searches for it.
pub async fn follow(client: &mut Client<'_>, shipment: &Shipment) -> Result<ShipmentReport, Halt> {
    let mut report = ShipmentReport::default();
    let Some(member) = shipment.unsettled().next() else { return Ok(report) };
    let Some(session) = &shipment.session else {
        report.outcomes.push((member.id, Outcome::Unsettleable(problems::session_lost())));
        return Ok(report);
    };
    let Ok(mut progress) = decode_or_new::<Progress>(&shipment.progress) else {
        return Ok(Unreadable.report(shipment));
    };

    if progress.duplicates.is_empty() {
        let found = match member.reference.as_ref().or(progress.reference.as_ref()) {
            Some(reference) => status(client, session, reference, member).await.map(Search::Found),
            None => fence::search(client, shipment, session, member, &mut progress).await,
        };
        let verdict = match found {
            Ok(Search::Found(row)) => {
                progress.reference = Some(row.reference_number.clone());
                verdict::of(&row, member.sha256, client.now())
            }
            Ok(Search::Absent) => Verdict::Plain(Outcome::Failed(problems::absent())),
            Ok(Search::Undecided) => Verdict::Plain(Outcome::Unknown(problems::unconfirmed())),
            Err(error) => Verdict::Plain(verdict::session_denied(client, error, shipment)?),
        };
        match verdict {
            Verdict::Duplicate(duplicate) => progress.duplicates.push(duplicate),
            Verdict::Plain(outcome) => {
                if matches!(outcome, Outcome::Failed(_) | Outcome::Doubtful(_)) {
                    // The session or its key may be at fault, and the invoice needs another anyway.
                    client.state.retire(session, client.now());
                    client.state.doubts_keys = true;
                }
                report.outcomes.push((member.id, outcome));
                // Doubling keeps a full hour of sends within the quota for statuses.
                let age = between(shipment.dispatched_at, client.now());
                let wait = waits::poll(age * 2, client.account.random.fraction());
                report.again_at = (age < Duration::from_secs(60)).then(|| after(client.now(), wait));
            }
        }
    }
    duplicates::settle(client, shipment, &progress.earlier_sessions, &mut progress.duplicates, &mut report)
        .await?;
    report.progress = Some(encode(&progress));
    Ok(report)
}

async fn status(
    client: &mut Client<'_>,
    session: &str,
    reference: &str,
    member: &Member,
) -> Result<Box<Row>, CallError> {
    let call = Call::to(&routes::INVOICE_STATUS, format!("/sessions/{session}/invoices/{reference}"));
    // A row for other bytes is no verdict on these.
    let row = client
        .call(&call, |reply| json::<Box<Row>>(reply).filter(|row| row.hash() == Some(member.sha256)))
        .await;
    // This call has no code for a missing session, so the session's own status has to tell.
    if row.as_ref().is_err_and(|error| error.code() == Some(code::INVALID_INPUT)) {
        client.session(session).await?;
    }
    row
}
