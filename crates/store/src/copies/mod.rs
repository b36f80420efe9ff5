//! Copies of invoices for their buyers. Whoever changes one locks its row first, and before that any account.

mod care;
mod following;
mod lanes;

use std::collections::BTreeMap;

use jiff::Timestamp;
use kwit_core::{ClientId, CopyState, Id, InvoiceCopy};

pub use self::{
    care::CopyTrouble,
    lanes::{Lane, LaneLease, LaneName},
};
use crate::{
    EventKind, InvoiceKey, InvoiceRecord, Packed, Page, Paging, Result, Tx,
    db::{Conditions, Json, List, ToValue, Unpacked, Value},
};

stored_as_text!(CopyState);

/// A copy with its bookkeeping.
#[derive(Debug, Clone)]
pub struct CopyRecord {
    pub key: i64,
    pub invoice: InvoiceKey,
    pub copy: InvoiceCopy,
    /// Nobody asked for it: it follows a copy of the invoice that its own corrects.
    pub is_inherited: bool,
    /// It is blocked until its client can send mail, and then goes by itself.
    pub awaits_setup: bool,
    /// Its mail was ended with no answer, or a store that this one was restored in place of may have sent it.
    pub maybe_sent: bool,
    /// How often the relay has deferred it.
    pub failures: u32,
    /// When a worker next looks at it.
    pub due_at: Option<Timestamp>,
    pub held_up_since: Option<Timestamp>,
}

/// Which copies a list shows.
#[derive(Debug, Clone, Default)]
pub struct CopyFilter {
    pub client: Option<ClientId>,
    pub state: Option<CopyState>,
}

impl CopyRecord {
    pub fn lane(&self) -> LaneName {
        let lane = if self.copy.channel.is_some() { Lane::Channel } else { Lane::Mail };
        LaneName { client: self.copy.client.clone(), lane }
    }

    pub fn care_at(&self) -> Option<Timestamp> {
        self.copy.care_at(self.held_up_since)
    }

    pub fn code(&self) -> Option<&str> {
        self.copy.problem.as_ref().map(|it| it.code.as_str())
    }
}

impl Tx<'_> {
    /// `document` is for a second channel. The invoice must be saved as having copies.
    pub fn add_copy(&mut self, record: &CopyRecord, document: Option<&Packed>) -> Result<()> {
        let (it, lane) = (&record.copy, record.lane());
        self.add_lane(&lane)?;
        self.run(
            "INSERT INTO copies (id, invoice, client, lane, copy, state, code, is_inherited, awaits_setup, maybe_sent,
                 failures, due_at, care_at, document)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, 0, 0, 0, ?9, ?10, ?11)",
            params![
                it.id, record.invoice, it.client, lane.lane, Json(it), it.state, record.code(), record.is_inherited,
                record.due_at, record.care_at(), document
            ],
        )
    }

    /// Saves a change as a new version. It is published if the state is new, and is not a step on the way.
    pub fn change_copy(&mut self, record: &mut CopyRecord, state: CopyState) -> Result<()> {
        let (is_new, it) = (record.copy.state != state, &mut record.copy);
        (it.state, it.version, it.updated_at) = (state, it.version + 1, self.now());
        record.awaits_setup &= state == CopyState::Blocked;
        let is_over = matches!(state, CopyState::Sent | CopyState::Cancelled | CopyState::Resolved);
        record.due_at = record.due_at.filter(|_| !is_over);
        let it = &record.copy;
        self.run(
            "UPDATE copies SET copy = ?2, state = ?3, code = ?4, is_inherited = ?5, awaits_setup = ?6, maybe_sent = ?7,
                 failures = ?8, due_at = ?9, held_up_since = ?10, care_at = ?11
             WHERE key = ?1",
            params![
                record.key, Json(it), state, record.code(), record.is_inherited, record.awaits_setup, record.maybe_sent,
                record.failures, record.due_at, record.held_up_since, record.care_at()
            ],
        )?;
        if is_new && (is_over || state == CopyState::Blocked) {
            self.publish(format!("{}-{}", it.id, it.version), Some(&it.client), EventKind::CopyUpdated, it)?;
        }
        Ok(())
    }

    /// For a look that found nothing new.
    pub fn postpone_copy(&mut self, key: i64, due_at: Option<Timestamp>) -> Result<()> {
        self.run("UPDATE copies SET due_at = ?2 WHERE key = ?1", params![key, due_at])
    }

    /// From here on the copy's state follows that of `delivery`, which has its document.
    pub fn hand_copy_over(&mut self, record: &mut CopyRecord, delivery: &InvoiceRecord) -> Result<()> {
        self.run(
            "UPDATE copies SET delivery = ?2, document = NULL WHERE key = ?1",
            params![record.key, delivery.key],
        )?;
        (record.copy.delivery, record.due_at, record.maybe_sent) = (Some(delivery.invoice.id), None, false);
        self.mirror_delivery(record, &delivery.invoice)
    }

    pub fn copy_document(&mut self, key: i64) -> Result<Option<Vec<u8>>> {
        Ok(self.value::<Unpacked>("SELECT document FROM copies WHERE key = ?1", params![key])?.map(|it| it.0))
    }

    /// For a correction that is written anew once its original has a number.
    pub fn replace_copy_document(&mut self, invoice: InvoiceKey, document: &Packed) -> Result<()> {
        self.run(
            "UPDATE copies SET document = ?2 WHERE invoice = ?1 AND document IS NOT NULL",
            params![invoice, document],
        )
    }

    pub fn copy(&mut self, id: Id) -> Result<Option<CopyRecord>> {
        Ok(self.copies_where("id = ?1", params![id])?.pop())
    }

    pub fn lock_copy(&mut self, key: i64) -> Result<Option<CopyRecord>> {
        Ok(self.copies_where("key = ?1 {lock}", params![key])?.pop())
    }

    /// It waits for none, and so cannot deadlock. Those that are locked are left out.
    pub fn lock_free_copies(&mut self, keys: &[i64]) -> Result<Vec<CopyRecord>> {
        self.copies_where("key {in ?1} ORDER BY key {skip_locked}", params![List(keys)])
    }

    /// Newest first.
    pub fn copies(&mut self, filter: &CopyFilter, paging: &Paging) -> Result<Page<InvoiceCopy>> {
        let mut conditions = Conditions::default();
        conditions.add("key < ?", [Value::Int(paging.key()?.unwrap_or(i64::MAX))]);
        filter.client.iter().for_each(|client| conditions.add("client = ?", [client.to_value()]));
        filter.state.iter().for_each(|state| conditions.add("state = ?", [state.to_value()]));
        // This repeats the condition of a partial index, so that the planner uses it.
        if filter.state.is_some_and(|state| state != CopyState::Sent) {
            conditions.add("state <> 'sent'", []);
        }
        conditions.params.push(Value::Int(paging.rows() as i64));
        let condition = format!("{} ORDER BY key DESC LIMIT ?{}", conditions.sql(), conditions.params.len());
        let found = self.copies_where(&condition, &conditions.params)?;
        Ok(paging.page(found, |it| it.key.to_string()).map(|it| it.copy))
    }

    /// Gives their copies to those of the invoices that have any.
    pub(crate) fn fill_in_copies(&mut self, records: &mut [InvoiceRecord]) -> Result<()> {
        let with_copies = records.iter_mut().filter(|it| it.has_copies);
        let mut by_key: BTreeMap<_, _> = with_copies.map(|it| (it.key, &mut it.invoice.copies)).collect();
        if by_key.is_empty() {
            return Ok(());
        }
        let keys: Vec<_> = by_key.keys().copied().collect();
        for found in self.copies_where("invoice {in ?1} ORDER BY key + 0", params![List(&keys)])? {
            by_key.entry(found.invoice).and_modify(|copies| copies.push(found.copy));
        }
        Ok(())
    }

    fn copies_where(&mut self, condition: &str, params: &[Value<'_>]) -> Result<Vec<CopyRecord>> {
        let sql = format!(
            "SELECT key, invoice, copy, is_inherited, awaits_setup, maybe_sent, failures, due_at, held_up_since
             FROM copies WHERE {condition}"
        );
        self.rows(&sql, params, |row| {
            Ok(CopyRecord {
                key: row.take()?,
                invoice: row.take()?,
                copy: row.json()?,
                is_inherited: row.take()?,
                awaits_setup: row.take()?,
                maybe_sent: row.take()?,
                failures: row.take()?,
                due_at: row.take()?,
                held_up_since: row.take()?,
            })
        })
    }
}
