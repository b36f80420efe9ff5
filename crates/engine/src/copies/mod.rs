//! Copies for the buyer: by mail, or on a second channel.
//!
//! Intake notes a copy beside its invoice, and the store queues it in the transaction that accepts the invoice.
//! The `worker` then asks for its `readiness`, and either does the `mailing` or hands it to its `second_channel`,
//! where it travels like any invoice.

mod decisions;
mod mailing;
mod message;
mod readiness;
mod second_channel;
mod setup;
mod worker;

use jiff::Timestamp;
use kwit_core::{
    Channel, CopyRecipient, CopyState, EmailAddress, Id, Invoice, InvoiceCopy, InvoiceId, Language, Problem,
    State,
};
use kwit_documents::Addressee;
use kwit_store::{Action, CopyFilter, CopyRecord, InvoiceRecord, Page, Paging, Tx};
use serde::Deserialize;
use utoipa::ToSchema;

pub use self::decisions::CopyOutcome;
pub(crate) use self::{readiness::is_outage_announced, setup::retest_setup};
use crate::{Added, Decision, Engine, Error, Result, TenantScope, invoices::within};

/// Of one invoice.
const MOST_COPIES: usize = 20;

/// A copy by mail that is asked for after intake.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCopy {
    /// An address, or `buyer` for the one on the invoice.
    #[schema(value_type = String, example = "buyer@example.com")]
    pub email: CopyRecipient,
    /// The default is the buyer's.
    pub lang: Option<Language>,
    /// Mail it even if that address has been sent this invoice before.
    #[serde(default)]
    pub again: bool,
}

/// Where a copy is to go.
#[derive(Debug, Clone)]
pub(crate) enum Destination {
    /// With no address if the invoice has none.
    Mail(Option<EmailAddress>, Language),
    Channel(Channel),
}

/// The copies of a tenant's invoices.
#[derive(Clone, Copy)]
pub struct Copies<'a> {
    engine: &'a Engine,
    tenant: &'a TenantScope,
}

impl Engine {
    pub fn copies<'a>(&'a self, tenant: &'a TenantScope) -> Copies<'a> {
        Copies { engine: self, tenant }
    }

    /// A copy that waits for its invoice, or is queued if that is accepted. It is not stored yet.
    pub(crate) fn new_copy(&self, invoice: &InvoiceRecord, to: Destination, now: Timestamp) -> CopyRecord {
        let it = &invoice.invoice;
        let (email, lang, channel) = match to {
            Destination::Mail(email, lang) => (email, Some(lang), None),
            Destination::Channel(channel) => (None, None, Some(channel)),
        };
        let state = if it.may_be_copied() { CopyState::Queued } else { CopyState::Waiting };
        let may_go = state == CopyState::Queued || channel.is_none() && it.has_offline_codes();
        let copy = InvoiceCopy {
            id: Id::new(now, &*self.random),
            version: 1,
            client: it.client.clone(),
            invoice: it.id,
            number: it.number.clone(),
            email,
            channel,
            lang,
            state,
            problem: None,
            delivery: None,
            network_id: None,
            relay_reply: None,
            sent_offline: false,
            sent_at: None,
            decided_by: None,
            decision_note: None,
            created_at: now,
            updated_at: now,
        };
        CopyRecord {
            key: 0,
            invoice: invoice.key,
            copy,
            is_inherited: false,
            awaits_setup: false,
            maybe_sent: false,
            failures: 0,
            due_at: may_go.then_some(now),
            held_up_since: None,
        }
    }

    /// Adds a copy to a stored invoice, whose account is locked.
    fn add_later_copy(
        &self,
        tx: &mut Tx<'_>,
        invoice: &mut InvoiceRecord,
        record: &CopyRecord,
    ) -> Result<()> {
        if invoice.invoice.copies.len() >= MOST_COPIES {
            return Err(Error::conflict(
                "not-copyable",
                format!("An invoice has at most {MOST_COPIES} copies."),
            ));
        }
        invoice.has_copies = true;
        tx.save_details(invoice)?;
        Ok(tx.add_copy(record, None)?)
    }
}

impl Copies<'_> {
    /// Newest first.
    pub async fn list(self, mut filter: CopyFilter, paging: Paging) -> Result<Page<InvoiceCopy>> {
        filter.client = self.tenant.narrow(filter.client)?;
        self.engine.read(move |_, tx| Ok(tx.copies(&filter, &paging)?)).await
    }

    pub async fn get(self, id: Id) -> Result<InvoiceCopy> {
        let tenant = self.tenant.clone();
        self.engine.read(move |_, tx| Ok(find(tx, &tenant, id)?.copy)).await
    }

    /// Asking twice mails once, unless `again` is set and the first has gone.
    pub async fn request(
        self,
        id: InvoiceId,
        new: NewCopy,
        decision: Decision,
    ) -> Result<Added<InvoiceCopy>> {
        let (tenant, change) = (self.tenant.clone(), decision.into_change(Action::Retried)?);
        let (invoice, file) = self.engine.invoices(self.tenant).document(id).await?;
        let addressee =
            self.engine.on_file(&invoice.client, file, Addressee::read).await?.ok_or(UNREADABLE)?;
        let email = address_of(&new.email, &addressee)
            .ok_or_else(|| Error::invalid("no-address", no_address().message))?;
        let lang = new.lang.unwrap_or(addressee.language());
        let added = self.engine.change(move |engine, tx| {
            let mut invoice = within(&tenant, tx.lock_invoice(id)?)?;
            tx.check_not_erased(&invoice.invoice.client)?;
            check_copyable(&invoice.invoice)?;
            let stands = |it: &&InvoiceCopy| match it.state {
                _ if it.email.as_ref() != Some(&email) => false,
                CopyState::Cancelled | CopyState::Resolved => false,
                CopyState::Sent => !new.again,
                _ => true,
            };
            if let Some(same) = invoice.invoice.copies.iter().rfind(stands) {
                return Ok(Added { item: same.clone(), is_new: false });
            }
            let mut record = engine.new_copy(&invoice, Destination::Mail(Some(email), lang), tx.now());
            (record.copy.decided_by, record.copy.decision_note) = (change.actor, change.note);
            engine
                .add_later_copy(tx, &mut invoice, &record)
                .map(|()| Added { item: record.copy, is_new: true })
        });
        added.await
    }
}

const UNREADABLE: Error = Error::Internal("a stored document could not be read");

fn find(tx: &mut Tx<'_>, tenant: &TenantScope, id: Id) -> Result<CopyRecord> {
    tx.copy(id)?.filter(|it| tenant.covers(&it.copy.client)).ok_or(Error::NotFound("copy"))
}

fn check_copyable(invoice: &Invoice) -> Result<()> {
    let message = match (invoice.copy_of, invoice.state) {
        (Some(sale), _) => format!("This is itself a copy. Ask for one of invoice {sale}."),
        (None, state @ (State::Rejected | State::Cancelled | State::Resolved)) => {
            format!("The invoice is {state}, so the buyer gets no copy of it.")
        }
        _ => return Ok(()),
    };
    Err(Error::conflict("not-copyable", message))
}

pub(crate) fn address_of(recipient: &CopyRecipient, addressee: &Addressee) -> Option<EmailAddress> {
    match recipient {
        CopyRecipient::Address(address) => Some(address.clone()),
        CopyRecipient::Buyer => addressee.email.as_deref()?.parse().ok(),
    }
}

pub(crate) fn no_address() -> Problem {
    Problem::new(
        "no-address",
        "The invoice gives no mail address for the buyer that Kwit can use.",
        "Retry the copy with an address, or get the PDF to the buyer another way and resolve the copy.",
    )
}
