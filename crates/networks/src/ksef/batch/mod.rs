//! Sending many invoices as one archive.
//!
//! Only the close makes KSeF process a batch, so opening and uploading are preparation and the
//! close is the irreversible call. Once it may have been made, the only ways on are to repeat it or
//! to see the session end; these invoices never go into a second batch before that.

mod archive;
mod results;

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, TryStreamExt, stream};
use http::StatusCode;
use jiff::Timestamp;
use kwit_core::{
    connector::{Halt, Member, Outcome, Permit, Prepared, Shipment, ShipmentReport},
    waits::{self, after, between},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::archive::MAX_BYTES;
use self::{archive::Archive, results::Reading};
use super::{
    api::{
        Call, CallError, Client, code, empty,
        replies::{OpenedBatch, Session, UploadLink},
        routes,
    },
    auth::{self, public_keys},
    crypto::SessionKey,
    duplicates, problems, verdict,
};
use crate::{
    offload::offload,
    saved::{Unreadable, decode_or_new, encode},
    transport::{Failure, Reply},
};

const PARALLEL_UPLOADS: usize = 4;
/// An upload has no effect but to store the part, so repeating it is safe, and far cheaper than
/// another of the hour's few batches.
const UPLOAD_RETRY_WAITS_MS: [u64; 2] = [200, 800];
/// For how long a status of "open" after a confirmed close is put down to delay.
const STATUS_LAG: Duration = Duration::from_secs(10);
const PROCESSING: i64 = 150;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Progress {
    /// Kept until the session is past needing it.
    package: Option<Package>,
    earlier_sessions: Vec<String>,
    /// When a repeated close got through. Processing starts then, and so does the polling's back-off.
    closed_at: Option<Timestamp>,
    reading: Reading,
}

/// All that it takes to upload the batch again. No call returns the links a second time.
#[derive(Serialize, Deserialize)]
struct Package {
    key: SessionKey,
    declaration: Value,
    links: Vec<UploadLink>,
}

pub async fn prepare(client: &mut Client<'_>, members: &[Member]) -> Result<Prepared, Halt> {
    // Packing is wasted on an account that cannot log in.
    auth::access_token(client).await?;
    let key = SessionKey::generate()?;
    let archive = Archive::pack(client.account.documents, members, &key).await?;
    let declaration = archive.declaration();
    let request =
        json!({"batchFile": declaration, "offlineMode": members.iter().any(|member| member.lot.offline)});
    let opened: OpenedBatch =
        public_keys::open_session(client, &routes::OPEN_BATCH, "/sessions/batch", &key, request).await?;

    let package = Package { key, declaration, links: opened.part_upload_requests };
    upload(client, archive, &package.links).await?;
    auth::access_token(client).await?;
    Ok(Prepared {
        session: Some(opened.reference_number),
        progress: encode(&Progress {
            package: Some(package),
            earlier_sessions: duplicates::earlier_sessions(members),
            ..Progress::default()
        }),
        meter: routes::CLOSE_BATCH.meter(&client.context),
    })
}

async fn upload(client: &Client<'_>, archive: Archive, links: &[UploadLink]) -> Result<(), Halt> {
    let archive = Arc::new(archive);
    let uploads: Vec<_> = (1..=archive.part_count())
        .map(|ordinal| upload_part(client, archive.clone(), links, ordinal))
        .collect();
    stream::iter(uploads).buffered(PARALLEL_UPLOADS).try_collect().await
}

async fn upload_part(
    client: &Client<'_>,
    archive: Arc<Archive>,
    links: &[UploadLink],
    ordinal: usize,
) -> Result<(), Halt> {
    let unusable =
        || problems::unavailable(problems::senseless("a part of the batch has no usable upload link"));
    let link = links.iter().find(|link| link.ordinal_number == ordinal).ok_or_else(unusable)?;
    let part = offload(move || archive.part(ordinal)).await??;
    let mut waits = UPLOAD_RETRY_WAITS_MS.into_iter();
    loop {
        let mut request = http::Request::builder().method(link.method.as_str()).uri(link.url.expose());
        for (name, value) in link.headers.iter().flatten() {
            request = request.header(name, value.as_deref().unwrap_or_default());
        }
        let request = request.body(part.clone()).map_err(|_| unusable())?;
        // A 200 here has been a firewall's page, with nothing stored.
        let read = |reply: &Reply| match reply.status() {
            StatusCode::CREATED => Some(true),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Some(false),
            _ => None,
        };
        match (client.follow(&routes::UPLOAD_LINK, request, read).await, waits.next()) {
            (Ok(true), _) => return Ok(()),
            (Ok(false), _) => return Err(problems::unavailable(problems::upload_refused())),
            (Err(failure @ Failure::Halted(_)), _) | (Err(failure), None) => return Err(failure.into()),
            (Err(_), Some(wait)) => tokio::time::sleep(Duration::from_millis(wait)).await,
        }
    }
}

pub async fn dispatch(client: &mut Client<'_>, shipment: &Shipment, permit: Permit) -> ShipmentReport {
    let Some(session) = &shipment.session else { return ShipmentReport::default() };
    // Whatever kept this close from counting, the batch stands ready and the close is repeated.
    let outcome = match client.commit(permit, &close(session), empty).await {
        Ok(()) => {
            // Processing may begin while the close is still being answered, so the first wait runs from its start.
            let wait = waits::poll(Duration::ZERO, client.account.random.fraction());
            let again_at = Some(after(shipment.dispatched_at, wait));
            return ShipmentReport { again_at, ..for_all(shipment, &Outcome::Pending { reference: None }) };
        }
        Err(CallError::Refused(refusal)) => Outcome::Unknown(refusal.explain(problems::unconfirmed())),
        Err(CallError::Failed(Failure::Unclear(problem))) => Outcome::Unknown(*problem),
        Err(CallError::Failed(_)) => Outcome::Unknown(problems::unconfirmed()),
    };
    for_all(shipment, &outcome)
}

fn close(session: &str) -> Call {
    Call::to(&routes::CLOSE_BATCH, format!("/sessions/batch/{session}/close"))
}

fn for_all(shipment: &Shipment, outcome: &Outcome) -> ShipmentReport {
    let outcomes = shipment.unsettled().map(|member| (member.id, outcome.clone())).collect();
    ShipmentReport { outcomes, ..ShipmentReport::default() }
}

/// Reads the session's status and acts on it. `doubted` says that its members stand as unknown.
pub async fn follow(
    client: &mut Client<'_>,
    shipment: &Shipment,
    doubted: bool,
) -> Result<ShipmentReport, Halt> {
    let Some(reference) = &shipment.session else {
        return Ok(for_all(shipment, &Outcome::Unsettleable(problems::session_lost())));
    };
    let Ok(mut progress) = decode_or_new::<Progress>(&shipment.progress) else {
        return Ok(Unreadable.report(shipment));
    };
    let mut report = ShipmentReport::default();

    if !progress.reading.has_only_duplicates_left(shipment) {
        let session = match client.session(reference).await {
            Ok(session) => session,
            Err(error) => {
                return Ok(for_all(shipment, &verdict::session_denied(client, error, shipment)?));
            }
        };
        let age = between(progress.closed_at.unwrap_or(shipment.dispatched_at), client.now());
        let just_closed = !doubted && age < STATUS_LAG;
        match session.status.code {
            Session::OPEN if just_closed => return Ok(next_look(client, age, report)),
            // A close would file them. Left open, the session runs out and files nothing.
            Session::OPEN if shipment.unsettled().all(|member| member.withdrawn) => {
                return Ok(next_look(client, age, report));
            }
            Session::OPEN => {
                let outcome = close_again(client, shipment, reference, &progress).await?;
                let mut report = for_all(shipment, &outcome);
                if matches!(outcome, Outcome::Pending { .. }) && progress.closed_at.is_none() {
                    progress.closed_at = Some(client.now());
                    report.progress = Some(encode(&progress));
                    report = next_look(client, Duration::ZERO, report);
                }
                return Ok(report);
            }
            PROCESSING if doubted => return Ok(for_all(shipment, &Outcome::Pending { reference: None })),
            PROCESSING => return Ok(next_look(client, age, report)),
            _ if session.is_final() => progress.package = None,
            _ => {
                let problem = problems::quote(problems::unknown_status(), &session.status);
                return Ok(for_all(shipment, &Outcome::Unknown(problem)));
            }
        }
        results::read(client, shipment, reference, &session, &mut progress.reading, &mut report).await?;
    }

    let rows_due_at = report.again_at;
    duplicates::settle(
        client,
        shipment,
        &progress.earlier_sessions,
        &mut progress.reading.duplicates,
        &mut report,
    )
    .await?;
    report.again_at = report.again_at.into_iter().chain(rows_due_at).min();
    report.progress = Some(encode(&progress));
    Ok(report)
}

fn next_look(client: &Client<'_>, age: Duration, report: ShipmentReport) -> ShipmentReport {
    let wait = waits::poll(age, client.account.random.fraction());
    ShipmentReport { again_at: Some(after(client.now(), wait)), ..report }
}

async fn close_again(
    client: &mut Client<'_>,
    shipment: &Shipment,
    reference: &str,
    progress: &Progress,
) -> Result<Outcome, Halt> {
    let mut closed = client.call(&close(reference), empty).await;
    let lacks_a_part = |error: &CallError| matches!(error.code(), Some(code::PART_MISSING | code::PART_SIZE));
    if let Some(package) = progress.package.as_ref().filter(|_| closed.as_ref().is_err_and(lacks_a_part)) {
        let archive = Archive::pack(client.account.documents, &shipment.members, &package.key).await?;
        // Another version of Kwit may compress differently. The session is then left to run out,
        // as it is when the links have expired.
        if archive.declaration() == package.declaration
            && upload(client, archive, &package.links).await.is_ok()
        {
            closed = client.call(&close(reference), empty).await;
        }
    }
    match closed {
        Ok(()) => Ok(Outcome::Pending { reference: None }),
        // An earlier close got there after all, or the session has run out. Its status will tell.
        Err(CallError::Refused(refusal)) if refusal.status == 400 => {
            Ok(Outcome::Unknown(refusal.explain(problems::unconfirmed())))
        }
        Err(error) => Err(error.into()),
    }
}
