//! The steps that a shipment's members take together: into `sending`, `submitted` and `accepted`.
//!
//! Each is a few statements for the whole set. Its time is written once, on the shipment, and the members'
//! attempts and histories are read from there. Only the row by which lists find an invoice is rewritten.
//! A member that anything else has happened to is left out, and the caller changes it by itself.

use std::collections::BTreeMap;

use jiff::{Timestamp, civil::Date};
use kwit_core::{
    AttemptReason, CareForecast, CareKind, ClientId, State,
    connector::{Acceptance, Lot},
};

use super::attempts::{ATTEMPTS, OUTCOME};
use crate::{
    AccountKey, Error, EventKind, InvoiceKey, Result, ShipmentKey, ShipmentRecord, Tx,
    db::List,
    invoices::{ADD_VERDICT, NEXT_LOOK, ReadAhead},
};

/// How far a shipment has got, and who is still with it.
struct Convoy {
    account: AccountKey,
    session: Option<String>,
    dispatched_at: Timestamp,
    /// That of the members.
    state: State,
    /// Those whose attempt has no outcome of its own, in the order of their keys.
    members: Vec<Member>,
}

struct Member {
    key: InvoiceKey,
    /// Its version when it entered `sending`.
    sent_as: u32,
    has_copies: bool,
    /// `None` if it has changed by itself since the shipment's last step.
    unchanged: Option<Unchanged>,
}

struct Unchanged {
    lot: Lot,
    maybe_filed: bool,
    issue_date: Date,
    deadline_at: Option<Timestamp>,
    extended_deadline_at: Option<Timestamp>,
}

/// The version at which an invoice is sent if nothing happened to it in the queue.
const SENT_AT_ONCE: u32 = 2;

/// SQLite keeps a copy in memory of every page that one statement changes.
const DELETED_AT_ONCE: usize = 1000;

impl Tx<'_> {
    /// Records the next attempt of each of these queued invoices, and moves them to `sending`. Says whether
    /// it is the first attempt of any.
    pub fn send_together(
        &mut self,
        account: AccountKey,
        shipment: &ShipmentRecord,
        keys: &[InvoiceKey],
    ) -> Result<bool> {
        self.read_ahead = ReadAhead::default();
        let sql = format!(
            "SELECT invoice, state, lot, version, attempts, created_at, open_deadline_at, CASE WHEN attempts > 0 THEN (
                 SELECT {OUTCOME} FROM {ATTEMPTS} WHERE a.invoice = outbox.invoice AND number = outbox.attempts
             ) END FROM outbox WHERE invoice {{in ?1}}"
        );
        let now = self.now();
        let queued: Vec<(InvoiceKey, Lot, u32, u32, AttemptReason, CareForecast<'_>)> =
            self.rows(&sql, params![List(keys)], |row| {
                let (key, state, lot, version, attempts) =
                    (row.take()?, row.take()?, row.take()?, row.take()?, row.take()?);
                let forecast = CareForecast::undecided(row.take()?, row.take()?, Some(now), now);
                let reason = AttemptReason::after(row.take()?).filter(|_| state == State::Queued);
                Ok((
                    key,
                    lot,
                    version,
                    attempts,
                    reason.ok_or(Error::IllegalMove(state, State::Sending))?,
                    forecast,
                ))
            })?;
        if queued.len() != keys.len() {
            return Err(Error::Corrupt("a queued invoice"));
        }

        let has_first = queued.iter().any(|&(.., reason, _)| reason == AttemptReason::First);
        let mut by_forecast = BTreeMap::<_, Vec<_>>::new();
        for (key, lot, version, attempts, reason, forecast) in queued {
            self.append(
                "INSERT INTO attempts (shipment, invoice, number, version, reason, outcome) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                params![shipment.key, key, attempts + 1, version + 1, reason, "shipment"],
            )?;
            self.tally(account, lot, State::Queued, -1);
            self.tally(account, lot, State::Sending, 1);
            by_forecast.entry((forecast.care_at, forecast.check_at)).or_default().push(key);
        }
        let sql = format!(
            "UPDATE outbox SET state = 'sending', version = version + 1, updated_at = ?2, handed_at = ?2, shipment = ?3,
                 session = ?4, attempts = attempts + 1, problem = NULL, care_kind = ?5, care_at = ?6, care_told = 0,
                 look_at = {}
             WHERE invoice {{in ?1}}",
            NEXT_LOOK.replace("CARE_AT", "?6").replace("CHECK_AT", "?7")
        );
        by_forecast.into_iter().try_for_each(|((care_at, check_at), keys)| {
            self.run(
                &sql,
                params![
                    List(&keys),
                    now,
                    shipment.key,
                    shipment.session,
                    CareKind::Undecided,
                    care_at,
                    check_at
                ],
            )
        })?;
        Ok(has_first)
    }

    /// Moves members that the network has taken in to `submitted`. `pending` is in ascending order. It gives
    /// those for which nothing is left to record, in the same order.
    pub fn submit_together(
        &mut self,
        shipment: ShipmentKey,
        pending: &[InvoiceKey],
    ) -> Result<Vec<InvoiceKey>> {
        let Some(Convoy { account, state, members, .. }) = self.convoy(shipment)? else {
            return Ok(Vec::new());
        };
        let (mut along, mut apart) = (Vec::new(), Vec::new());
        for Member { key, unchanged, .. } in members {
            match unchanged.filter(|_| pending.binary_search(&key).is_ok()) {
                Some(Unchanged { lot, .. }) => {
                    self.tally(account, lot, state, -1);
                    self.tally(account, lot, State::Submitted, 1);
                    along.push(key);
                }
                None => apart.push(key),
            }
        }
        if state == State::Submitted || along.is_empty() {
            return Ok(along);
        }
        self.leave_behind(shipment, state, &apart)?;
        self.run("UPDATE shipments SET submitted_at = ?2 WHERE key = ?1", params![shipment, self.now()])?;
        // An invoice may stay pending for as long as the network takes, so `retry.budget` stops running.
        self.run(
            "UPDATE outbox SET state = 'submitted', version = version + 1, updated_at = ?2, trouble_since = NULL,
                 unsent_rounds = 0
             WHERE invoice {in ?1}",
            params![List(&along), self.now()],
        )?;
        Ok(along)
    }

    /// Accepts members that have gone the usual way from their arrival on, and wants their receipts from
    /// `receipts_at`. No acceptance may have a reference or a receipt. It gives those that it has accepted,
    /// in ascending order.
    pub fn accept_together(
        &mut self,
        shipment: ShipmentKey,
        client: &ClientId,
        acceptances: &BTreeMap<InvoiceKey, &Acceptance>,
        receipts_at: Timestamp,
    ) -> Result<Vec<InvoiceKey>> {
        let Some(Convoy { account, session, dispatched_at, state, members }) = self.convoy(shipment)? else {
            return Ok(Vec::new());
        };
        let version = SENT_AT_ONCE + 1 + u32::from(state == State::Submitted);
        let (mut along, mut apart, mut with_copies, now) = (Vec::new(), Vec::new(), Vec::new(), self.now());
        for Member { key, sent_as, has_copies, unchanged } in members {
            let usual = unchanged.filter(|it| sent_as == SENT_AT_ONCE && !it.lot.copy);
            let Some((it, yes)) = usual.zip(acceptances.get(&key)) else {
                apart.push(key);
                continue;
            };
            let late_issue_date =
                it.deadline_at.filter(|&deadline| yes.at >= deadline).map(|_| it.issue_date);
            // It has had one attempt, with no failure and no problem, so it still owns its number.
            let (none, attempts, failures) = (None::<i64>, 1_u32, 0_u32);
            self.append(
                &ADD_VERDICT,
                params![
                    key,
                    State::Accepted,
                    version,
                    now,
                    none,
                    it.extended_deadline_at,
                    yes.network_id,
                    yes.proof,
                    yes.at,
                    yes.marked_offline,
                    false,
                    none,
                    yes.session.as_ref().or(session.as_ref()),
                    attempts,
                    failures,
                    failures,
                    dispatched_at,
                    it.maybe_filed,
                    true,
                    false,
                    late_issue_date,
                ],
            )?;
            self.want_receipt(account, key, yes.receipt_hint.as_ref(), receipts_at)?;
            match has_copies {
                true => with_copies.push(key),
                false => self.publish_accepted(client, EventKind::InvoiceAccepted, key, version),
            }
            self.tally(account, it.lot, state, -1);
            self.tally(account, it.lot, State::Accepted, 1);
            along.push(key);
        }
        if !along.is_empty() {
            self.leave_behind(shipment, state, &apart)?;
            self.run("UPDATE shipments SET accepted_at = ?2 WHERE key = ?1", params![shipment, now])?;
            for some in along.chunks(DELETED_AT_ONCE) {
                self.run("DELETE FROM outbox WHERE invoice {in ?1}", params![List(some)])?;
            }
        }
        self.follow_acceptances(&with_copies).map(|()| along)
    }

    /// `None` once the shipment has taken its last step.
    fn convoy(&mut self, shipment: ShipmentKey) -> Result<Option<Convoy>> {
        self.read_ahead = ReadAhead::default();
        let convoy = self.row(
            "SELECT account, session, dispatched_at, CASE WHEN submitted_at IS NULL THEN 'sending' ELSE 'submitted' END
             FROM shipments WHERE key = ?1 AND accepted_at IS NULL",
            params![shipment],
            |row| {
                let (account, session, dispatched_at, state) = (row.take()?, row.take()?, row.take()?, row.take()?);
                Ok(Convoy { account, session, dispatched_at, state, members: Vec::new() })
            },
        )?;
        let Some(convoy) = convoy else { return Ok(None) };
        let members = self.rows(
            "SELECT a.invoice, a.version, (SELECT COUNT(*) FROM copies c WHERE c.invoice = a.invoice),
                 CASE WHEN o.version = a.version + ?2 THEN lot END, maybe_filed, issue_date, deadline_at, extended_deadline_at
             FROM attempts a {outbox_of a.invoice}
             WHERE a.shipment = ?1 AND outcome = 'shipment' ORDER BY a.invoice",
            params![shipment, convoy.state == State::Submitted],
            |row| {
                let (key, sent_as, has_copies) = (row.take()?, row.take()?, row.take::<u32>()? > 0);
                let Some(lot) = row.take()? else { return Ok(Member { key, sent_as, has_copies, unchanged: None }) };
                let unchanged = Unchanged {
                    lot,
                    maybe_filed: row.take()?,
                    issue_date: row.take()?,
                    deadline_at: row.take()?,
                    extended_deadline_at: row.take()?,
                };
                Ok(Member { key, sent_as, has_copies, unchanged: Some(unchanged) })
            },
        )?;
        Ok(Some(Convoy { members, ..convoy }))
    }

    /// Gives these members' attempts the outcome that they have so far, before the shipment moves on from `state`.
    fn leave_behind(&mut self, shipment: ShipmentKey, state: State, members: &[InvoiceKey]) -> Result<()> {
        let outcome = if state == State::Submitted { "pending" } else { "sending" };
        let sql = "UPDATE attempts SET outcome = ?3 WHERE shipment = ?1 AND invoice {in ?2}";
        self.run(sql, params![shipment, List(members), outcome])
    }
}
