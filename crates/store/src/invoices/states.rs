//! Writing where an invoice stands: to `outbox` while it needs anything, and to `verdicts` afterwards.

use std::sync::LazyLock;

use kwit_core::{CareForecast, State};

use super::InvoiceRecord;
use crate::{
    Result, Tx,
    db::{Json, Value, insert_sql},
};

/// The columns that both tables have.
pub(super) const SHARED: &str = "state, version, updated_at, problem, extended_deadline_at, network_id, proof, \
    accepted_at, marked_offline, receipt_ready, shipment, session, attempts, failures, unsent_rounds, handed_at, \
    maybe_filed, owns_number, superseded";
/// The other columns of `outbox` that a change simply overwrites.
const WAITS: &str =
    "next_attempt_at, block_reason, awaits, trouble_since, open_deadline_at, care_kind, care_code";

/// The new `look_at` of a row in `outbox` whose cause for care has changed. `CARE_AT` and `CHECK_AT` stand
/// for those of its forecast.
pub(crate) const NEXT_LOOK: &str =
    "CASE WHEN outbox.look_at <= CARE_AT OR CARE_AT IS NULL THEN outbox.look_at
    WHEN CARE_AT > CHECK_AT THEN CARE_AT ELSE CHECK_AT END";

pub(crate) static ADD_VERDICT: LazyLock<String> =
    LazyLock::new(|| insert_sql("verdicts", &format!("invoice, {SHARED}, late_issue_date")));

static SAVE_VERDICT: LazyLock<String> = LazyLock::new(|| {
    let changed = overwriting(&format!("{SHARED}, late_issue_date"));
    format!("{} ON CONFLICT (invoice) DO UPDATE SET {changed}", *ADD_VERDICT)
});

static ADD_TO_OUTBOX: LazyLock<String> = LazyLock::new(|| {
    let fixed = "account, client, channel, lot, issue_date, deadline_at, created_at";
    insert_sql(
        "outbox",
        &format!("invoice, {SHARED}, {WAITS}, {fixed}, care_at, look_at, stage_told, care_told"),
    )
});

/// When an invoice's cause for care or its deadline is new, the record of which alerts were raised is reset,
/// so that they are raised again.
static SAVE_TO_OUTBOX: LazyLock<String> = LazyLock::new(|| {
    let same_cause =
        "outbox.care_kind = excluded.care_kind AND outbox.care_code IS NOT DISTINCT FROM excluded.care_code";
    let same_deadline = "outbox.open_deadline_at IS NOT DISTINCT FROM excluded.open_deadline_at";
    let next_look = NEXT_LOOK.replace("CARE_AT", "excluded.care_at").replace("CHECK_AT", "excluded.look_at");
    format!(
        "{} ON CONFLICT (invoice) DO UPDATE SET {},
             care_at = CASE WHEN {same_cause} AND ({same_deadline} OR excluded.care_code IS NOT NULL)
                 THEN outbox.care_at ELSE excluded.care_at END,
             look_at = CASE WHEN NOT ({same_deadline}) THEN excluded.look_at
                 WHEN {same_cause} THEN outbox.look_at ELSE {next_look} END,
             stage_told = CASE WHEN {same_deadline} THEN outbox.stage_told ELSE 0 END,
             care_told = CASE WHEN {same_cause} THEN outbox.care_told ELSE 0 END",
        *ADD_TO_OUTBOX,
        overwriting(&format!("{SHARED}, {WAITS}")),
    )
});

fn overwriting(columns: &str) -> String {
    columns.split(", ").map(|column| format!("{column} = excluded.{column}")).collect::<Vec<_>>().join(", ")
}

impl Tx<'_> {
    pub(super) fn add_state(&mut self, record: &InvoiceRecord) -> Result<()> {
        let forecast = self.forecast(record);
        let sql = if forecast.is_some() { &ADD_TO_OUTBOX } else { &ADD_VERDICT };
        with_row(record, forecast, |row| self.append(sql, row))
    }

    /// `stored` is the state that its row has so far.
    pub(super) fn save_state(&mut self, record: &InvoiceRecord, stored: State) -> Result<()> {
        self.read_ahead.forget(record.key);
        let forecast = self.forecast(record);
        if forecast.is_none() {
            self.run("DELETE FROM outbox WHERE invoice = ?1", params![record.key])?;
        } else if matches!(stored, State::Accepted | State::Rejected | State::Cancelled | State::Resolved) {
            self.run("DELETE FROM verdicts WHERE invoice = ?1", params![record.key])?;
        }
        let sql = if forecast.is_some() { &SAVE_TO_OUTBOX } else { &SAVE_VERDICT };
        with_row(record, forecast, |row| self.run(sql, row))
    }

    fn forecast<'r>(&self, record: &'r InvoiceRecord) -> Option<CareForecast<'r>> {
        CareForecast::of(&record.invoice, record.delivery.handed_at, record.delivery.superseded, self.now())
    }
}

/// Hands `write` the row for `outbox` or, with no forecast, that for `verdicts`.
fn with_row(
    record: &InvoiceRecord,
    forecast: Option<CareForecast<'_>>,
    write: impl FnOnce(&[Value<'_>]) -> Result<()>,
) -> Result<()> {
    let InvoiceRecord { invoice: it, delivery: d, .. } = record;
    let problem = Json(&it.problem);
    macro_rules! shared_and {
        ($($more:expr),+) => {
            params![
                record.key, it.state, it.version, it.updated_at, problem, it.extended_deadline_at, it.network_id,
                it.proof, it.accepted_at, it.marked_offline, it.receipt_ready, d.shipment, d.session, d.attempts,
                d.failures, d.unsent_rounds, d.handed_at, d.maybe_filed, d.owns_number, d.superseded, $($more),+
            ]
        };
    }
    match forecast {
        Some(CareForecast { kind, code, care_at, check_at }) => write(shared_and![
            it.next_attempt_at,
            d.block_reason,
            d.awaits,
            d.trouble_since,
            it.open_deadline(),
            kind,
            code,
            record.account,
            it.client,
            it.channel,
            record.lot,
            it.issue_date,
            it.deadline_at,
            it.created_at,
            care_at,
            check_at,
            0_u32,
            false
        ]),
        None => {
            let is_late = it.accepted_at.zip(it.deadline_at).is_some_and(|(at, deadline)| at >= deadline);
            write(shared_and![is_late.then_some(it.issue_date)])
        }
    }
}
