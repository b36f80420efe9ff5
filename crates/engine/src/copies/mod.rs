//! Copies for the buyer: by mail, or on a second channel.
//!
//! Intake notes a copy beside its invoice, and the store queues it in the transaction that accepts the invoice.
//! The `worker` then asks for its `readiness`, and either does the `mailing` or hands it to its `second_channel`,
//! where it travels like any invoice.

mod decisions;
mod followers;
mod mailing;
mod message;
mod readiness;
mod second_channel;
mod setup;
mod worker;

use jiff::Timestamp;
use kwit_core::{
    Channel, CopyRecipient, CopyState, EmailAddress, Id, Invoice, InvoiceCopy, InvoiceId, Language, Problem,
    Proof,
};
use kwit_documents::Addressee;
use kwit_store::{Action, CopyFilter, CopyRecord, InvoiceRecord, Page, Paging, Tx};
use serde::Deserialize;
use utoipa::ToSchema;

pub use self::decisions::CopyOutcome;
use self::followers::Address;
pub(crate) use self::{
    followers::taken_over, readiness::is_outage_announced, second_channel::withdrawn_sale,
    setup::retest_setup, worker::CopyWork,
};
use crate::{
    Added, Decision, Engine, Error, Result, TenantScope, invoices::within, tenants::disabled_client,
};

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
        let goes_by_mail = self.engine.spec(invoice.channel)?.meaning_of(Proof::MailRelay).is_some();
        if goes_by_mail && addressee.gets_pdf_at(&email) && !new.again {
            let message =
                "The invoice itself is mailed to that address as a PDF. To mail it once more, say `again`.";
            return Err(Error::conflict("already-mailed", message));
        }
        let lang = new.lang.unwrap_or(addressee.language());
        let added = self.engine.change(move |engine, tx| {
            let invoice = within(&tenant, tx.lock_invoice(id)?)?;
            tx.check_not_erased(&invoice.invoice.client)?;
            if tx.client_is_disabled(&invoice.invoice.client)? {
                return Err(disabled_client(&invoice.invoice.client));
            }
            check_copyable(&invoice.invoice)?;
            engine.mail_to(
                tx,
                invoice,
                &Address { email, lang, wrong: None, was_delivered: false, change },
                new.again,
            )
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
        (None, state) if state.is_given_up() => {
            format!("The invoice is {state}, so the buyer gets no copy of it.")
        }
        _ => return Ok(()),
    };
    Err(Error::conflict("not-copyable", message))
}

pub(crate) fn address_of(recipient: &CopyRecipient, addressee: &Addressee) -> Option<EmailAddress> {
    match recipient {
        CopyRecipient::Address(address) => Some(address.clone()),
        CopyRecipient::Buyer => {
            addressee.email.as_deref()?.parse().ok().filter(EmailAddress::has_full_domain)
        }
    }
}

pub(crate) fn no_address() -> Problem {
    Problem::new(
        "no-address",
        "The invoice gives no mail address for the buyer, or one that is not a single whole address such as invoices@example.com.",
        "Retry the copy with an address, or get the PDF to the buyer another way and resolve the copy.",
    )
}
