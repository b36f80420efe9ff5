//! Asking for an export, and following it until its package is ready.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    connector::{Extent, Fetch, Gap, Halt},
    waits::{self, Backoff, after, between},
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    SmallDownload,
    package::{self, Package, Part},
    range::Range,
};
use crate::{
    ksef::{
        Ksef,
        api::{
            Call, CallError, Client, code, json,
            replies::{Referenced, Status, instant},
            routes,
        },
        auth::public_keys,
        crypto::SessionKey,
        problems,
    },
    saved::encode,
};

const LONGEST_POLL: Duration = Duration::from_secs(60);
/// An export files nothing, so one that never ends can simply be asked for again, which often helps. The
/// patience grows, since abandoned ones count towards the ten that may be under way.
const PATIENCE: Backoff = Backoff::seconds(20 * 60, 6 * 3600);

const READY: i64 = 200;
const EXPIRED: i64 = 210;
const BAD_KEY: i64 = 415;
const PAST_THE_MARK: i64 = 420;
const UNKNOWN_ERROR: i64 = 500;
const CANCELLED: i64 = 550;

/// An export that KSeF has taken on.
#[derive(Serialize, Deserialize)]
pub struct Export {
    reference: String,
    key: SessionKey,
    range: Range,
    started_at: Timestamp,
}

#[derive(Deserialize)]
struct ExportStatus {
    status: Status,
    package: Option<Summary>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    invoice_count: usize,
    parts: Option<Vec<Part>>,
    is_truncated: bool,
    #[serde(default, deserialize_with = "instant")]
    last_permanent_storage_date: Option<Timestamp>,
    #[serde(default, deserialize_with = "instant")]
    permanent_storage_hwm_date: Option<Timestamp>,
}

impl Export {
    pub async fn start(client: &mut Client<'_>, range: Range) -> Result<Fetch, Halt> {
        let (key, request) = (SessionKey::generate()?, json!({"filters": range.filters()}));
        let started = public_keys::call_under(client, &routes::EXPORT, "/invoices/exports", &key, request);
        match started.await {
            Ok(Referenced { reference_number: reference, .. }) => {
                Ok(Self { reference, key, range, started_at: client.now() }.pending(client))
            }
            Err(CallError::Refused(refusal)) if refusal.code == Some(code::ROLE_NOT_ALLOWED) => {
                Err(problems::credential_refused(refusal.explain(problems::role_not_allowed()), false))
            }
            Err(CallError::Refused(refusal)) if refusal.code == Some(code::TOO_MANY_EXPORTS) => {
                Err(problems::unavailable(refusal.explain(problems::too_many_exports())))
            }
            Err(error) if error.code() == Some(code::PAST_THE_MARK) => {
                Ok(SmallDownload::ready(Vec::new(), range.too_early()))
            }
            Err(error) => Err(error.into()),
        }
    }

    pub async fn follow(self, ksef: &Ksef, client: &mut Client<'_>) -> Result<Fetch, Halt> {
        let call = Call::to(&routes::EXPORT_STATUS, format!("/invoices/exports/{}", self.reference));
        let ExportStatus { status, package } = match client.call(&call, json).await {
            Err(CallError::Refused(refusal))
                if refusal.status == 410 || refusal.code == Some(code::NO_EXPORT) =>
            {
                return Ok(Fetch::Lapsed(refusal.explain(problems::export_lapsed())));
            }
            status => status?,
        };
        let lapsed = || Ok(Fetch::Lapsed(problems::quote(problems::export_lapsed(), &status)));
        match (status.code, package) {
            (READY, Some(summary)) => self.collect(ksef, client, summary).await,
            (READY, None) => {
                Err(problems::unavailable(problems::senseless("a finished export has no package")))
            }
            (PAST_THE_MARK, _) => Ok(SmallDownload::ready(Vec::new(), self.range.too_early())),
            (BAD_KEY, _) => {
                client.state.doubts_keys = true;
                lapsed()
            }
            (EXPIRED | UNKNOWN_ERROR | CANCELLED, _) => lapsed(),
            _ if between(self.started_at, client.now()) > PATIENCE.exact(client.state.stuck_exports) => {
                client.state.stuck_exports += 1;
                lapsed()
            }
            _ => Ok(self.pending(client)),
        }
    }

    fn pending(&self, client: &Client<'_>) -> Fetch {
        let wait = waits::poll(between(self.started_at, client.now()), client.account.random.fraction());
        Fetch::Pending { progress: encode(self), again_at: after(client.now(), wait.min(LONGEST_POLL)) }
    }

    async fn collect(self, ksef: &Ksef, client: &mut Client<'_>, summary: Summary) -> Result<Fetch, Halt> {
        let Self { key, range, .. } = self;
        client.state.stuck_exports = 0;
        let covered = range.covered(summary.permanent_storage_hwm_date, client.state.ksef_time(client.now()));
        let extent = match summary.last_permanent_storage_date {
            _ if !summary.is_truncated => covered,
            Some(last) if last > range.from => Extent { until: last, more: true, gap: None },
            // A whole package of one instant would come again for ever. Asking for that instant
            // alone shows whether it has more.
            Some(_) => match range.first_instant() {
                Some(instant) => return Self::start(client, instant).await,
                None => {
                    Extent { gap: Some(Gap { from: range.from, problem: problems::crowded() }), ..covered }
                }
            },
            None => {
                return Err(problems::unavailable(problems::senseless(
                    "a package is cut and does not say where",
                )));
            }
        };
        let parts = summary.parts.unwrap_or_default();
        if parts.is_empty() && summary.invoice_count == 0 {
            return Ok(SmallDownload::ready(Vec::new(), extent));
        }
        let file = package::download(client, &ksef.memory_budget, parts, &key).await?;
        let package =
            Package::open(file, ksef.environment, summary.invoice_count, range.from, extent).await?;
        Ok(Fetch::Ready(Box::new(package)))
    }
}
