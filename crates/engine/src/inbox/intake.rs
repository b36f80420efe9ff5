//! Putting a document into a client's inbox, where no network has said what the client is on it.

use bytes::Bytes;
use jiff::Timestamp;
use kwit_core::{
    ClientId, Finding, Id, Party, TaxId,
    connector::{Arrival, InboxRole, MediaType, Parcel, Particulars, Receipt},
};
use kwit_documents::received::{self, MAX_BYTES};
use kwit_store::{Delivered, ReceivedInvoice, Recipient, Tx};

use super::Inbox;
use crate::{
    Engine, Error, Result, TenantScope,
    runtime::{WhenBusy, Work},
    tenants::disabled_client,
};

/// A thing that was asked to be added.
#[derive(Debug, Clone)]
pub struct Added<T> {
    pub item: T,
    /// Otherwise it was there already.
    pub is_new: bool,
}

/// A client's inbox, locked for this transaction.
pub(super) struct OpenInbox<'a> {
    engine: &'a Engine,
    taxpayers: Vec<TaxId>,
}

impl Engine {
    pub(super) fn open_inbox(&self, tx: &mut Tx<'_>, client: &ClientId) -> Result<OpenInbox<'_>> {
        tx.lock_inbox(client)?;
        Ok(OpenInbox { engine: self, taxpayers: tx.taxpayers_of(client)? })
    }
}

impl OpenInbox<'_> {
    /// Says how many of its documents are new.
    pub fn store(&self, tx: &mut Tx<'_>, to: &Recipient, parcel: Parcel) -> Result<u64> {
        let documents = parcel.arrivals.into_iter().map(|it| self.with_role(it)).collect();
        let now = tx.now();
        Ok(tx.receive(to, Delivered { documents, envelope: parcel.envelope }, || {
            Id::new(now, &*self.engine.random)
        })?)
    }

    fn own(&self, party: &Party) -> Option<&TaxId> {
        self.taxpayers.iter().find(|own| party.tax_id.as_ref().is_some_and(|id| id.is_same_taxpayer(own)))
    }

    /// A buyer can issue an invoice in its supplier's name, which the supplier then receives.
    fn with_role(&self, mut arrival: Arrival) -> (InboxRole, Arrival) {
        let Particulars { seller, buyer, warnings, .. } = &mut arrival.particulars;
        match (self.own(buyer), self.own(seller), &buyer.tax_id) {
            (None, Some(_), _) => return (InboxRole::Seller, arrival),
            (None, None, Some(other)) if !self.taxpayers.is_empty() => {
                let message = format!("it is made out to {other}, which is none of this client's tax ids");
                warnings.insert(0, Finding::warning("other-buyer", message));
            }
            _ => {}
        }
        (InboxRole::Buyer, arrival)
    }
}

impl Inbox<'_> {
    /// Takes a supplier's invoice that came another way.
    pub async fn add(self, client: Option<ClientId>, file: Bytes) -> Result<Added<ReceivedInvoice>> {
        let (client, now) = (self.tenant.owner(client)?, self.engine.now());
        check_size(&file)?;
        let work = Work::long(TenantScope::Client(client.clone()));
        let (arrival, envelope) =
            self.engine.on_validator(work, WhenBusy::Wait, move || unwrap(file, now)).await??;
        let added = self.engine.change(move |engine, tx| {
            if tx.client(&client)?.ok_or_else(|| Error::UnknownClient(client.clone()))?.disabled {
                return Err(disabled_client(&client));
            }
            let (inbox, sha256) = (engine.open_inbox(tx, &client)?, arrival.sha256);
            if let Some(item) = tx.received_with_hash(&client, sha256)? {
                return Ok(Added { item, is_new: false });
            }
            let taxpayer = inbox.own(&arrival.particulars.buyer).cloned();
            let to = Recipient { client: client.clone(), channel: None, taxpayer };
            inbox.store(tx, &to, Parcel { arrivals: vec![arrival], envelope, status: None })?;
            let item = tx
                .received_with_hash(&client, sha256)?
                .ok_or(Error::Internal("an invoice was not stored"))?;
            Ok(Added { item, is_new: true })
        });
        added.await
    }
}

pub(super) fn check_size(file: &[u8]) -> Result<()> {
    if file.len() <= MAX_BYTES {
        return Ok(());
    }
    let message = format!("a received file may have at most {} MB", MAX_BYTES / 1_000_000);
    Err(Error::InvalidInvoice(vec![Finding::error("too-large", message)]))
}

/// People also save an invoice as it came: in ANAF's signed ZIP, or in its Peppol envelope.
fn unwrap(file: Bytes, now: Timestamp) -> Result<(Arrival, Option<Receipt>)> {
    let in_zip = || Some((received::open_signed_zip(&file)?, MediaType::Zip));
    let in_envelope = || Some((received::open_envelope(&file, now).ok()?.document, MediaType::Xml));
    let (document, envelope) = match if file.starts_with(b"PK") { in_zip() } else { in_envelope() } {
        Some((document, kind)) => (document, Some(Receipt { media_type: kind.to_string(), bytes: file })),
        None => (file.into(), None),
    };
    match received::objection(&document) {
        Some(objection) => Err(Error::InvalidInvoice(vec![objection])),
        None => Ok((received::arrival_by_hash(document, Particulars::default(), now), envelope)),
    }
}
