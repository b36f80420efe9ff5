//! An invoice's row.

use std::{borrow::Cow, sync::LazyLock};

use jiff::{Timestamp, civil::Date};
use kwit_core::{
    Amount, Amounts, Booking, Corrected, FilingCheck, Finding, Invoice, InvoiceId, Metadata, Mode, Party, Qr,
    Sha256, connector::Lot, words,
};
use serde::{Deserialize, Serialize};

use crate::{
    AccountKey, AccountName, Error, Result, ShipmentKey,
    db::{FromValue, Row, ToValue, Value},
};

row_key! {
    /// An invoice's row. Keys grow in the order of intake.
    InvoiceKey
}

words! {
    /// What a `blocked` invoice waits for.
    pub enum BlockReason {
        /// A credential that works.
        Credential = "credential",
        /// A permission at the network, which a new credential may bring.
        Permission = "permission",
        /// The network, after `retry.budget` was spent.
        Network = "network",
        /// An original that the network accepts.
        Original = "original",
        Person = "person",
    }
}
stored_as_text!(BlockReason);

/// An invoice with all that users do not see.
#[derive(Debug, Clone)]
pub struct InvoiceRecord {
    pub key: InvoiceKey,
    pub account: AccountKey,
    pub lot: Lot,
    /// Of what was handed in: the XML, or the JSON in its canonical form.
    pub content_hash: Sha256,
    pub size: u32,
    pub invoice: Invoice,
    pub booking: Booking,
    pub delivery: Delivery,
    /// Only then are its copies looked for.
    pub has_copies: bool,
}

/// The engine's bookkeeping for one invoice.
#[derive(Debug, Clone, Default)]
pub struct Delivery {
    pub block_reason: Option<BlockReason>,
    /// The original whose number this correction waits for.
    pub awaits: Option<InvoiceKey>,
    /// The shipment of its unsettled attempt. No change of state clears this, not even a person's
    /// decision; only settling the attempt does.
    pub shipment: Option<ShipmentKey>,
    /// The session of its latest attempt or, once accepted, of the accepted copy.
    pub session: Option<String>,
    pub attempts: u32,
    /// Since it was taken in or a person retried it.
    pub failures: u32,
    /// Calls in a row that sent nothing.
    pub unsent_rounds: u32,
    /// When its latest attempt began.
    pub handed_at: Option<Timestamp>,
    /// Its first 429 or unknown outcome, from which `retry.budget` runs.
    pub trouble_since: Option<Timestamp>,
    /// An attempt ended without proof that it filed nothing.
    pub maybe_filed: bool,
    /// False once it has been rejected or cancelled.
    pub owns_number: bool,
    /// It was rejected, and another invoice has taken its place.
    pub superseded: bool,
}

/// What is only ever shown, kept as one JSON column.
#[derive(Serialize, Deserialize)]
pub(super) struct Details<'a> {
    seller_name: Cow<'a, Option<String>>,
    buyer: Cow<'a, Party>,
    currency: Cow<'a, str>,
    total: Amount,
    amounts: Cow<'a, Option<Amounts>>,
    due_date: Option<Date>,
    #[serde(default)]
    booking: Cow<'a, Booking>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    corrects: Cow<'a, [Corrected]>,
    #[serde(default, skip_serializing_if = "Metadata::is_empty")]
    metadata: Cow<'a, Metadata>,
    qr: Cow<'a, Qr>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    warnings: Cow<'a, [Finding]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    technical_correction_of: Option<(Option<InvoiceId>, Sha256)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    filing_check: Option<FilingCheck>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_copies: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    copy_of: Option<InvoiceId>,
}

impl<'a> Details<'a> {
    pub fn of(record: &'a InvoiceRecord) -> Self {
        let it = &record.invoice;
        Self {
            seller_name: Cow::Borrowed(&it.seller.name),
            buyer: Cow::Borrowed(&it.buyer),
            currency: Cow::Borrowed(&it.currency),
            total: it.total,
            amounts: Cow::Borrowed(&it.amounts),
            due_date: it.due_date,
            booking: Cow::Borrowed(&record.booking),
            corrects: Cow::Borrowed(&it.corrects),
            metadata: Cow::Borrowed(&it.metadata),
            qr: Cow::Borrowed(&it.qr),
            warnings: Cow::Borrowed(&it.warnings),
            technical_correction_of: it.replaces_sha256.map(|hash| (it.technical_correction_of, hash)),
            filing_check: it.filing_check,
            has_copies: record.has_copies,
            copy_of: it.copy_of,
        }
    }
}

impl InvoiceRecord {
    pub fn account_name(&self) -> Result<AccountName> {
        let it = &self.invoice;
        let seller = it.seller.tax_id.clone().ok_or(Error::Corrupt("an invoice's seller"))?;
        Ok(AccountName { client: it.client.clone(), channel: it.channel, seller })
    }

    /// Whether it was handed in as these bytes, or as JSON that made them.
    pub fn has_content(&self, hash: Sha256) -> bool {
        self.content_hash == hash || self.invoice.sha256 == Some(hash)
    }
}

/// Joins where each invoice stands, as `o` and `v`, to `invoices i`. Exactly one of the two has a row.
pub(crate) const STATES: &str = "{outbox_of i.key} LEFT JOIN verdicts v ON v.invoice = i.key";

/// What [`read`] takes, from `invoices i` and [`STATES`].
pub(crate) static COLUMNS: LazyLock<String> = LazyLock::new(|| {
    let shared = super::states::SHARED.split(", ").map(|column| format!("COALESCE(o.{column}, v.{column})"));
    format!(
        "i.key, i.account, i.lot, content_hash, size, details, i.id, i.client, external_id, upload_id, i.channel, number,
         i.kind, i.issue_date, seller, sha256, i.deadline_at, i.created_at, next_attempt_at, block_reason, awaits,
         trouble_since, {}",
        shared.collect::<Vec<_>>().join(", ")
    )
});

/// It leaves the invoice's copies out.
pub(crate) fn read(row: &mut Row<'_>, now: Timestamp) -> Result<InvoiceRecord> {
    let (key, account, lot, content_hash, size): (_, _, Lot, _, _) =
        (row.take()?, row.take()?, row.take()?, row.take()?, row.take()?);
    let details: Details<'_> = row.json()?;
    let (technical_correction_of, replaces_sha256) = details.technical_correction_of.unzip();
    let (id, client, external_id, upload_id) = (row.take()?, row.take()?, row.take()?, row.take()?);
    let (channel, number, kind, issue_date) = (row.take()?, row.take()?, row.take()?, row.take()?);
    let (seller, sha256, deadline_at, created_at) = (row.take()?, row.take()?, row.take()?, row.take()?);
    let (next_attempt_at, block_reason, awaits, trouble_since) =
        (row.take()?, row.take()?, row.take()?, row.take()?);
    let mut invoice = Invoice {
        state: row.take()?,
        version: row.take()?,
        updated_at: row.take()?,
        problem: row.json()?,
        extended_deadline_at: row.take()?,
        network_id: row.take()?,
        proof: row.take()?,
        accepted_at: row.take()?,
        marked_offline: row.take()?,
        receipt_ready: row.take()?,
        id,
        client,
        external_id,
        upload_id,
        channel,
        number,
        kind,
        issue_date,
        seller: Party { tax_id: seller, name: details.seller_name.into_owned() },
        sha256,
        deadline_at,
        created_at,
        next_attempt_at,
        buyer: details.buyer.into_owned(),
        currency: details.currency.into_owned(),
        total: details.total,
        amounts: details.amounts.into_owned(),
        due_date: details.due_date,
        corrects: details.corrects.into_owned(),
        metadata: details.metadata.into_owned(),
        qr: details.qr.into_owned(),
        warnings: details.warnings.into_owned(),
        technical_correction_of: technical_correction_of.flatten(),
        replaces_sha256,
        filing_check: details.filing_check,
        copies: Vec::new(),
        copy_of: details.copy_of,
        mode: lot.mode,
        issued_offline: lot.offline,
        late: false,
    };
    invoice.late = invoice.is_late(now);
    let delivery = Delivery {
        shipment: row.take()?,
        session: row.take()?,
        attempts: row.take()?,
        failures: row.take()?,
        unsent_rounds: row.take()?,
        handed_at: row.take()?,
        maybe_filed: row.take()?,
        owns_number: row.take()?,
        superseded: row.take()?,
        block_reason,
        awaits,
        trouble_since,
    };
    Ok(InvoiceRecord {
        key,
        account,
        lot,
        content_hash,
        size,
        invoice,
        booking: details.booking.into_owned(),
        delivery,
        has_copies: details.has_copies,
    })
}

pub(crate) const OFFLINE_BIT: i64 = 1 << 2;
const ATTACHMENT_BIT: i64 = 1 << 3;
const TECHNICAL_CORRECTION_BIT: i64 = 1 << 4;
pub(super) const COPY_BIT: i64 = 1 << 5;

/// The condition that the row of `invoices` or `outbox` called `alias` is an invoice, and not a copy's delivery.
pub(crate) fn is_no_copy(alias: &str) -> String {
    format!("{alias}.lot & {COPY_BIT} = 0")
}

/// A lot as one number: the mode in the low two bits, then one bit for each flag.
pub(super) fn lot_code(lot: Lot) -> i64 {
    let mode = match lot.mode {
        Mode::Auto => 0,
        Mode::Online => 1,
        Mode::Batch => 2,
    };
    let bit = |is_set, bit| if is_set { bit } else { 0 };
    mode | bit(lot.offline, OFFLINE_BIT)
        | bit(lot.attachment, ATTACHMENT_BIT)
        | bit(lot.technical_correction, TECHNICAL_CORRECTION_BIT)
        | bit(lot.copy, COPY_BIT)
}

impl ToValue for Lot {
    fn to_value(&self) -> Value<'_> {
        Value::Int(lot_code(*self))
    }
}

impl FromValue for Lot {
    fn from_value(value: Value<'_>) -> Option<Self> {
        let code = i64::from_value(value)?;
        let mode = *[Mode::Auto, Mode::Online, Mode::Batch].get(usize::try_from(code & 3).ok()?)?;
        Some(Self {
            mode,
            offline: code & OFFLINE_BIT != 0,
            attachment: code & ATTACHMENT_BIT != 0,
            technical_correction: code & TECHNICAL_CORRECTION_BIT != 0,
            copy: code & COPY_BIT != 0,
        })
    }
}
